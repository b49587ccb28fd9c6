apiVersion: v2
name: inlay-annotations
description: Fills cluster-specific values into annotated Kubernetes objects, as a Kubewarden policy
version: 0.1.0
# Webhooks have matchConditions by default from this release on.
kubeVersion: ">= 1.28.0-0"
keywords: [kubewarden, patch, template, gitops]
annotations:
  artifacthub.io/license: Apache-2.0
  catalog.cattle.io/display-name: Inlay
  catalog.cattle.io/release-name: inlay
