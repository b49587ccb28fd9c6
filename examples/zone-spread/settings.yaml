# Spreads the Pods of a Deployment or StatefulSet over zones, unless it has constraints of its own.
rules:
  - name: zone-spread
    targetObjectRef:
      apiVersion: apps/v1
      kind: [Deployment, StatefulSet]
    exclude: {namespaces: [kube-*]}
    patch: |
      {{- if not .spec.template.spec.topologySpreadConstraints }}
      spec:
        template:
          spec:
            topologySpreadConstraints:
              - topologyKey: topology.kubernetes.io/zone
                maxSkew: 1
                whenUnsatisfiable: ScheduleAnyway
                labelSelector: {{ toJson .spec.selector }}
      {{- end }}
