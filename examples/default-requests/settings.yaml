# Requests for the containers that state none. A container with a limit is left out: Kubernetes
# takes the limit for its request, and refuses a request above the limit. The rule is for Pods
# alone, which already have the defaults of their namespace's LimitRange. A template does not.
rules:
  - name: default-requests
    targetObjectRef: {apiVersion: v1, kind: Pod}
    exclude: {namespaces: [kube-*]}
    forEach: containers
    defaults: |
      {{- $limits := (.resources | default dict).limits }}
      resources:
        requests:
          {{- if not $limits.cpu }}
          cpu: 100m
          {{- end }}
          {{- if not $limits.memory }}
          memory: 128Mi
          {{- end }}
