apiVersion: v1
kind: Service
metadata:
  name: store
spec:
  selector: {app: store}
  ports:
    - {name: http, port: 80, targetPort: 8080}
