# Inlay's entry on Artifact Hub. `make artifacthub` copies the annotations' rules, kinds and form
# from metadata.yml and questions-ui.yml; a test holds the rest to metadata.yml.
version: 0.1.0
name: inlay
displayName: Inlay
createdAt: "2026-12-25T00:00:00Z"
description: Fills cluster-specific values into Kubernetes objects as they are admitted
license: Apache-2.0
homeURL: https://example.com/inlay
containersImages:
  - name: policy
    image: registry.example.com/policies/inlay:v0.1.0
keywords: [patch, template, lookup, gitops, openshift, patch-operator]
links:
  - name: source
    url: https://example.com/inlay
install: |
  Inlay runs as a ClusterAdmissionPolicy under Kubewarden 1.35 or later. The `inlay` command writes
  that policy, and the RBAC that it needs, from the manifests that you want patched:
  ```console
  inlay manifest manifests/ --module registry://registry.example.com/policies/inlay:v0.1.0 | kubectl apply -f -
  ```
maintainers:
  - name: The Inlay authors
    email: inlay@example.com
provider:
  name: The Inlay authors
recommendations:
  - url: https://artifacthub.io/packages/helm/kubewarden/kubewarden-controller
annotations:
  kubewarden/mutation: "true"
  kubewarden/resources: "*"
  kubewarden/rules: |
    - apiGroups: [""]
      apiVersions: [v1]
      resources: [configmaps, persistentvolumeclaims, secrets, serviceaccounts, services]
      operations: [CREATE, UPDATE]
    - apiGroups: [apps]
      apiVersions: [v1]
      resources: [daemonsets, deployments, statefulsets]
      operations: [CREATE, UPDATE]
    - apiGroups: [cert-manager.io]
      apiVersions: [v1]
      resources: [certificates, clusterissuers, issuers]
      operations: [CREATE, UPDATE]
    - apiGroups: [machine.openshift.io]
      apiVersions: [v1beta1]
      resources: [machinesets]
      operations: [CREATE, UPDATE]
    - apiGroups: [networking.k8s.io]
      apiVersions: [v1]
      resources: [ingresses]
      operations: [CREATE, UPDATE]
    - apiGroups: [route.openshift.io]
      apiVersions: [v1]
      resources: [routes]
      operations: [CREATE, UPDATE]
  kubewarden/contextAwareResources: |
    - {apiVersion: v1, kind: ConfigMap}
    - {apiVersion: v1, kind: Namespace}
    - {apiVersion: v1, kind: Secret}
    - {apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition}
    - {apiVersion: config.openshift.io/v1, kind: DNS}
    - {apiVersion: config.openshift.io/v1, kind: Infrastructure}
    - {apiVersion: config.openshift.io/v1, kind: Ingress}
    - {apiVersion: config.openshift.io/v1, kind: Proxy}
  kubewarden/questions-ui: |
    questions:
      - variable: annotations.enabled
        label: Run annotations
        tooltip: Whether the patches that objects carry in an annotation run.
        group: Annotations
        type: boolean
        default: true
      - variable: annotations.key
        label: Annotation key
        tooltip: The annotation that holds the template.
        group: Annotations
        type: string
        default: redhat-cop.redhat.io/patch
      - variable: annotations.prune
        label: Prune
        tooltip: Whether a field that only an earlier patch added is removed when the patch changes.
        group: Annotations
        type: boolean
        default: false
      - variable: lookups.timeoutMilliseconds
        label: Time for reads
        tooltip: The milliseconds that a request's reads may take, not counting the slowest one.
        group: Lookups
        type: int
        default: 750
      - variable: lookups.acrossNamespaces
        label: Reads across namespaces
        tooltip: What an annotation may read outside its object's namespace, if that is shared with it.
        group: Lookups
        type: enum
        options: [Always, ExceptSecrets, Never]
        default: ExceptSecrets
      - variable: lookups.kinds
        label: Kinds
        tooltip: The plural and scope of custom kinds, and which kinds may be listed.
        group: Lookups
        type: sequence[
        default: []
        sequence_questions:
          - {variable: apiVersion, label: API version, type: string, required: true}
          - {variable: kind, label: Kind, type: string, required: true}
          - {variable: resource, label: Plural as RBAC names it, type: string}
          - {variable: namespaced, label: Namespaced, type: boolean}
          - {variable: list, label: May be listed, type: boolean, default: false}
          - {variable: fields, label: Fields that a list fetches, type: "array["}
      - variable: lookups.public
        label: Public objects
        tooltip: Objects that every template may read, whoever makes the request.
        group: Lookups
        type: sequence[
        default: []
        sequence_questions:
          - {variable: apiVersion, label: API version, type: string, required: true}
          - {variable: kind, label: Kind, type: string, required: true}
          - {variable: namespace, label: Namespace (all if unset), type: string}
          - {variable: name, label: Name (all if unset), type: string}
      - variable: fieldValidation
        label: Field validation
        tooltip: What to do when a patch adds an unknown field or repeats a key.
        group: Patches
        type: enum
        options: [Strict, Warn, Ignore]
        default: Warn
      - variable: templates
        label: Shared definitions
        tooltip: Template definitions that every rule and annotation can call.
        group: Patches
        type: multiline
      - variable: podTemplateKinds
        label: Further kinds with a pod template
        tooltip: The kinds besides Kubernetes' own workloads that a rule with podTemplates runs on.
        group: Patches
        type: sequence[
        default: []
        sequence_questions:
          - {variable: apiVersion, label: API version, type: string, required: true}
          - {variable: kind, label: Kind, type: string, required: true}
          - {variable: path, label: Path to the template, type: string, required: true}
      - variable: controller.serviceAccount
        label: Service account
        tooltip: The controller's service account, as NAMESPACE/NAME. Leave it unset if there is no controller.
        group: Controller
        type: string
      - variable: controller.maxRollouts
        label: Rollouts at once
        tooltip: How many workloads may be rolling out at once for one change.
        group: Controller
        type: int
        default: 5
      - variable: controller.namespaces
        label: Namespaces
        tooltip: Further namespaces whose annotated objects it follows, or * for all.
        group: Controller
        type: array[
      - variable: rules
        label: Rules
        tooltip: The administrator's patches and checks, in order.
        group: Patches
        type: sequence[
        default: []
        sequence_questions:
          - {variable: name, label: Name, type: string, required: true}
          - variable: targetObjectRef
            label: Target objects
            type: map[
            required: true
            subquestions:
              - {variable: apiVersion, label: API version, type: string, required: true, default: ""}
              - {variable: kind, label: Kind, type: string, required: true, default: ""}
              - {variable: subresource, label: Subresource, type: string, default: ""}
              - {variable: namespace, label: Namespace, type: string, default: ""}
              - {variable: name, label: Name, type: string, default: ""}
              - {variable: labelSelector, label: Label selector, type: "map[", default: {}}
              - {variable: annotationSelector, label: Annotation selector, type: "map[", default: {}}
          - variable: namespaceSelector
            label: Namespace selector
            type: map[
            subquestions:
              - {variable: matchLabels, label: Labels, type: "map[", default: {}}
              - {variable: matchExpressions, label: Expressions, type: "sequence[", default: []}
          - {variable: operations, label: "Operations (CREATE, UPDATE, DELETE)", type: "array["}
          - variable: exclude
            label: Requests to leave alone
            type: map[
            subquestions:
              - {variable: namespaces, label: Namespaces, type: "array[", default: []}
              - {variable: names, label: Names, type: "array[", default: []}
              - {variable: users, label: Users, type: "array[", default: []}
              - {variable: groups, label: Groups, type: "array[", default: []}
          - {variable: failurePolicy, label: Failure policy, type: enum, options: [Fail, Ignore], default: Fail}
          - {variable: podTemplates, label: Also on pod templates, type: boolean, default: false}
          - {variable: mode, label: Mode, type: enum, options: [Enforce, Warn], default: Enforce}
          - {variable: create, label: Created by the controller, type: boolean, default: false}
          - {variable: follow, label: Followed by the controller, type: boolean, default: false}
          - {variable: forEach, label: For each (containers or a JSONPath), type: string}
          - {variable: replace, label: Tokens to replace, type: multiline}
          - {variable: defaults, label: Defaults, type: multiline}
          - variable: patchType
            label: Patch type
            type: enum
            options:
              - strategic
              - merge
              - json
              - apply
              - application/strategic-merge-patch+json
              - application/merge-patch+json
              - application/json-patch+json
              - application/apply-patch+yaml
            default: application/strategic-merge-patch+json
          - {variable: patch, label: Patch (dot is the object), type: multiline}
          - {variable: patchTemplate, label: Or a patch-operator template (dot is a list), type: multiline}
          - variable: sourceObjectRefs
            label: Sources of the patch-operator template
            type: sequence[
            default: []
            sequence_questions:
              - {variable: apiVersion, label: API version, type: string, required: true, default: ""}
              - {variable: kind, label: Kind, type: string, required: true, default: ""}
              - {variable: namespace, label: Namespace, type: string, default: ""}
              - {variable: name, label: Name, type: string, required: true, default: ""}
              - {variable: fieldPath, label: Field path, type: string, default: ""}
          - {variable: validate, label: Check of the final object, type: multiline}
