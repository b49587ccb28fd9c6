apiVersion: redhatcop.redhat.io/v1alpha1
kind: Patch
metadata:
  name: shop
  namespace: shop
spec:
  patches:
    region:
      targetObjectRef: {apiVersion: v1, kind: ConfigMap, namespace: shop, name: app}
      sourceObjectRefs:
      - {apiVersion: v1, kind: ConfigMap, namespace: platform, name: facts}
      patchTemplate: |
        data:
          region: {{ (index . 1).data.region }}
