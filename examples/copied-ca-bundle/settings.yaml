# Keeps a copy of the company's CA bundle in every namespace.
controller: {serviceAccount: inlay/inlay-controller}
rules:
  - name: ca-bundle
    create: true
    targetObjectRef: {apiVersion: v1, kind: ConfigMap, name: company-ca}
    exclude: {namespaces: [kube-*]}
    patch: |
      data:
        ca.crt: {{ fromConfigMap "platform" "trust" "ca.crt" }}
