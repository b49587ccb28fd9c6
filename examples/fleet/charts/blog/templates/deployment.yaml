apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
  namespace: {{ .Release.Namespace }}
  annotations:
    redhat-cop.redhat.io/patch-type: replace
    redhat-cop.redhat.io/patch: |
      CLUSTER-REGION: {{`{{ include "fleet.region" . }}`}}
spec:
  selector:
    matchLabels: {app: {{ .Release.Name }}}
  template:
    metadata:
      labels: {app: {{ .Release.Name }}}
    spec:
      containers:
        - name: web
          image: {{ .Values.image }}
          args: [--bucket=blog-media-CLUSTER-REGION]
          envFrom:
            - configMapRef: {name: {{ .Release.Name }}}
