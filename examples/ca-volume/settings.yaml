# Mounts the ConfigMap `trust` of the Pod's namespace in every container. examples/ca-bundle makes
# that ConfigMap. The volume is optional, so a Pod starts without it.
rules:
  - name: ca-volume
    targetObjectRef: {apiVersion: v1, kind: Pod}
    exclude: {namespaces: [kube-*]}
    podTemplates: true
    defaults: |
      spec:
        volumes:
          - name: company-ca
            configMap: {name: trust, optional: true}
  - name: ca-mount
    targetObjectRef: {apiVersion: v1, kind: Pod}
    exclude: {namespaces: [kube-*]}
    podTemplates: true
    forEach: containers
    defaults: |
      volumeMounts:
        - {name: company-ca, mountPath: /etc/company-ca}
