apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      initContainers:
        - {name: migrate, image: registry.example.com/migrate:1}
      containers:
        - name: web
          image: registry.example.com/web:1
          env:
            - {name: PORT, value: "8080"}
