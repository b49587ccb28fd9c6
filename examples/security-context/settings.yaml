# Defaults that meet the restricted Pod Security Standard. They forbid nothing: what a Pod states
# stays. Kubernetes refuses these fields on Windows, and the first one beside privileges.
rules:
  - name: security-context
    targetObjectRef: {apiVersion: v1, kind: Pod}
    namespaceSelector:
      matchLabels: {pod-security.kubernetes.io/enforce: restricted}
    podTemplates: true
    forEach: containers
    defaults: |
      {{- $pod := object.spec }}
      {{- if not (or .securityContext.privileged (eq ($pod.os.name | default "linux") "windows")) }}
      securityContext:
        allowPrivilegeEscalation: false
        capabilities: {drop: [ALL]}
        {{- if not (hasKey ($pod.securityContext | default dict) "runAsNonRoot") }}
        runAsNonRoot: true
        {{- end }}
        {{- if not $pod.securityContext.seccompProfile }}
        seccompProfile: {type: RuntimeDefault}
        {{- end }}
      {{- end }}
