rules:
- name: always-pull
  targetObjectRef: {apiVersion: v1, kind: Pod}
  forEach: containers
  defaults: |
    imagePullPolicy: Always
