apiVersion: apps/v1
kind: Deployment
metadata:
  name: store
  annotations:
    redhat-cop.redhat.io/patch: |
      spec:
        template:
          spec:
            containers:
              - name: web
                env:
                  - name: PUBLIC_URL
                    value: https://store.{{ include "fleet.domain" . }}
spec:
  selector:
    matchLabels: {app: store}
  template:
    metadata:
      labels: {app: store}
    spec:
      containers:
        - name: web
          image: registry.example.com/store:1.4
