# Makes each load balancer on AWS internal, unless its Service has the label example.com/public.
rules:
  - name: internal-load-balancer
    targetObjectRef:
      apiVersion: v1
      kind: Service
      labelSelector:
        matchExpressions: [{key: example.com/public, operator: DoesNotExist}]
    exclude: {namespaces: [kube-*]}
    patch: |
      {{- if eq (.spec.type | default "ClusterIP") "LoadBalancer" }}
      metadata:
        annotations:
          service.beta.kubernetes.io/aws-load-balancer-scheme: internal
      {{- end }}
