# The account that applies the annotated manifests must be allowed to:
#   get configmaps named facts in namespace upgrade-facts
# The account that applies this file must be allowed to:
#   get, create, patch clusteradmissionpolicies.policies.kubewarden.io
#   get, create, patch clusterrolebindings.rbac.authorization.k8s.io
#   get, create, patch, escalate, bind clusterroles.rbac.authorization.k8s.io
#   get, create, patch serviceaccounts in namespace inlay
#   get, create, patch deployments.apps in namespace inlay
#   get, create, patch rolebindings.rbac.authorization.k8s.io in namespace inlay
#   get, create, patch, escalate, bind roles.rbac.authorization.k8s.io in namespace inlay
#   get, create, patch rolebindings.rbac.authorization.k8s.io in namespace kubewarden
#   get, create, patch, escalate, bind roles.rbac.authorization.k8s.io in namespace kubewarden
#   get, create, patch rolebindings.rbac.authorization.k8s.io in namespace upgrade-facts
#   get, create, patch, escalate, bind roles.rbac.authorization.k8s.io in namespace upgrade-facts
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/part-of: inlay
  name: inlay-reader
rules:
- apiGroups:
  - authorization.k8s.io
  resources:
  - subjectaccessreviews
  verbs:
  - create
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/part-of: inlay
  name: inlay-reader
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: inlay-reader
subjects:
- kind: ServiceAccount
  name: policy-server
  namespace: kubewarden
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  labels:
    app.kubernetes.io/part-of: inlay
  name: inlay-reader
  namespace: kubewarden
rules:
- apiGroups:
  - ""
  resourceNames:
  - inlay-receipt-key
  resources:
  - secrets
  verbs:
  - get
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  labels:
    app.kubernetes.io/part-of: inlay
  name: inlay-reader
  namespace: kubewarden
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: inlay-reader
subjects:
- kind: ServiceAccount
  name: policy-server
  namespace: kubewarden
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  labels:
    app.kubernetes.io/part-of: inlay
  name: inlay-reader
  namespace: upgrade-facts
rules:
- apiGroups:
  - ""
  resourceNames:
  - facts
  resources:
  - configmaps
  verbs:
  - get
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  labels:
    app.kubernetes.io/part-of: inlay
  name: inlay-reader
  namespace: upgrade-facts
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: inlay-reader
subjects:
- kind: ServiceAccount
  name: policy-server
  namespace: kubewarden
---
apiVersion: policies.kubewarden.io/v1
kind: ClusterAdmissionPolicy
metadata:
  labels:
    app.kubernetes.io/part-of: inlay
  name: inlay-annotations
spec:
  backgroundAudit: false
  contextAwareResources:
  - apiVersion: v1
    kind: ConfigMap
  - apiVersion: v1
    kind: Secret
  matchConditions:
  - expression: (object != null && has(object.metadata) && has(object.metadata.annotations)
      && ('redhat-cop.redhat.io/patch' in object.metadata.annotations || 'redhat-cop.redhat.io/patch-receipt'
      in object.metadata.annotations)) || (oldObject != null && has(oldObject.metadata)
      && has(oldObject.metadata.annotations) && ('redhat-cop.redhat.io/patch' in oldObject.metadata.annotations
      || 'redhat-cop.redhat.io/patch-receipt' in oldObject.metadata.annotations))
    name: annotated
  module: registry://registry.example.com/policies/inlay:v0.1.0
  mutating: true
  policyServer: default
  rules:
  - apiGroups:
    - apps
    apiVersions:
    - v1
    operations:
    - CREATE
    - UPDATE
    resources:
    - deployments
  - apiGroups:
    - apps
    apiVersions:
    - v1
    operations:
    - CREATE
    - UPDATE
    resources:
    - replicasets
  settings:
    annotations:
      enabled: true
      key: redhat-cop.redhat.io/patch
    controller:
      receiptKey: kubewarden/inlay-receipt-key
      serviceAccount: inlay/inlay-controller
  timeoutEvalSeconds: 5
  timeoutSeconds: 10
---
apiVersion: policies.kubewarden.io/v1
kind: ClusterAdmissionPolicy
metadata:
  labels:
    app.kubernetes.io/part-of: inlay
  name: inlay-rules
spec:
  backgroundAudit: false
  contextAwareResources:
  - apiVersion: v1
    kind: ConfigMap
  matchConditions:
  - expression: '(request.kind.group == ''apps'' && request.kind.kind == ''Deployment''
      && request.operation in [''CREATE'', ''UPDATE''] && !has(request.subResource)
      && (has(request.namespace) ? request.namespace : '''') == ''upgrade'')'
    name: some-rule-matches
  module: registry://registry.example.com/policies/inlay:v0.1.0
  mutating: true
  namespaceSelector:
    matchExpressions:
    - key: kubernetes.io/metadata.name
      operator: In
      values:
      - upgrade
  policyServer: default
  rules:
  - apiGroups:
    - apps
    apiVersions:
    - v1
    operations:
    - CREATE
    - UPDATE
    resources:
    - deployments
  settings:
    annotations:
      enabled: false
    controller:
      receiptKey: kubewarden/inlay-receipt-key
      serviceAccount: inlay/inlay-controller
    rules:
    - follow: true
      name: region
      patch: |
        spec: {template: {metadata: {annotations: {region: {{ fromConfigMap "upgrade-facts" "facts" "value" }} }}}}
      targetObjectRef:
        apiVersion: apps/v1
        kind: Deployment
        namespace: upgrade
  timeoutEvalSeconds: 5
  timeoutSeconds: 10
---
apiVersion: v1
kind: ServiceAccount
metadata:
  labels:
    app.kubernetes.io/part-of: inlay
  name: inlay-controller
  namespace: inlay
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  labels:
    app.kubernetes.io/part-of: inlay
  name: inlay-controller
rules:
- apiGroups:
  - apiextensions.k8s.io
  resources:
  - customresourcedefinitions
  verbs:
  - list
  - watch
- apiGroups:
  - apps
  resources:
  - deployments
  verbs:
  - list
  - watch
- apiGroups:
  - apps
  resources:
  - deployments
  verbs:
  - patch
- apiGroups:
  - events.k8s.io
  resources:
  - events
  verbs:
  - create
- apiGroups:
  - policies.kubewarden.io
  resources:
  - clusteradmissionpolicies
  verbs:
  - list
  - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  labels:
    app.kubernetes.io/part-of: inlay
  name: inlay-controller
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: inlay-controller
subjects:
- kind: ServiceAccount
  name: inlay-controller
  namespace: inlay
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  labels:
    app.kubernetes.io/part-of: inlay
  name: inlay-controller
  namespace: inlay
rules:
- apiGroups:
  - coordination.k8s.io
  resources:
  - leases
  verbs:
  - create
- apiGroups:
  - coordination.k8s.io
  resourceNames:
  - inlay-controller
  resources:
  - leases
  verbs:
  - get
  - patch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  labels:
    app.kubernetes.io/part-of: inlay
  name: inlay-controller
  namespace: inlay
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: inlay-controller
subjects:
- kind: ServiceAccount
  name: inlay-controller
  namespace: inlay
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  labels:
    app.kubernetes.io/part-of: inlay
  name: inlay-controller
  namespace: kubewarden
rules:
- apiGroups:
  - ""
  resourceNames:
  - inlay-receipt-key
  resources:
  - secrets
  verbs:
  - list
  - watch
- apiGroups:
  - ""
  resourceNames:
  - inlay-receipt-key
  resources:
  - secrets
  verbs:
  - get
  - create
  - patch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  labels:
    app.kubernetes.io/part-of: inlay
  name: inlay-controller
  namespace: kubewarden
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: inlay-controller
subjects:
- kind: ServiceAccount
  name: inlay-controller
  namespace: inlay
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  labels:
    app.kubernetes.io/part-of: inlay
  name: inlay-controller
  namespace: upgrade-facts
rules:
- apiGroups:
  - ""
  resourceNames:
  - facts
  resources:
  - configmaps
  verbs:
  - list
  - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  labels:
    app.kubernetes.io/part-of: inlay
  name: inlay-controller
  namespace: upgrade-facts
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: inlay-controller
subjects:
- kind: ServiceAccount
  name: inlay-controller
  namespace: inlay
---
apiVersion: apps/v1
kind: Deployment
metadata:
  labels:
    app.kubernetes.io/instance: inlay
    app.kubernetes.io/name: inlay-controller
    app.kubernetes.io/part-of: inlay
  name: inlay-controller
  namespace: inlay
spec:
  selector:
    matchLabels:
      app.kubernetes.io/instance: inlay
      app.kubernetes.io/name: inlay-controller
  template:
    metadata:
      labels:
        app.kubernetes.io/instance: inlay
        app.kubernetes.io/name: inlay-controller
    spec:
      containers:
      - args:
        - controller
        - --address=$(POD_IP)
        - --port=8080
        env:
        - name: POD_IP
          valueFrom:
            fieldRef:
              fieldPath: status.podIP
        image: registry.example.com/policies/inlay-controller:v0.1.0
        livenessProbe:
          httpGet:
            path: /healthz
            port: metrics
        name: controller
        ports:
        - containerPort: 8080
          name: metrics
        readinessProbe:
          httpGet:
            path: /readyz
            port: metrics
        resources:
          limits:
            memory: 512Mi
          requests:
            cpu: 10m
            memory: 64Mi
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      serviceAccountName: inlay-controller
