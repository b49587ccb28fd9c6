apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: store
resources:
  - deployment.yaml
  - service.yaml
  - ingress.yaml
