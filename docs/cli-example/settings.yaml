rules:
- name: team-label
  targetObjectRef: {apiVersion: v1, kind: ConfigMap, namespace: shop}
  defaults: |
    metadata: {labels: {team: shop}}
- name: bank-label
  targetObjectRef: {apiVersion: v1, kind: ConfigMap, namespace: bank}
  defaults: |
    metadata: {labels: {team: bank}}
