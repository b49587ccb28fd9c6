# Run these with `inlay test examples/machineset`.
name: fills in the cluster's name and region
object: machineset.yaml
cluster: infrastructure.yaml
settings: settings.yaml
expect:
  warnings: []
  contains:
    metadata:
      labels:
        machine.openshift.io/cluster-api-cluster: heron-7kq2x
    spec:
      selector:
        matchLabels:
          machine.openshift.io/cluster-api-cluster: heron-7kq2x
          machine.openshift.io/cluster-api-machineset: worker-a
      template:
        spec:
          providerSpec:
            value:
              iamInstanceProfile: {id: heron-7kq2x-worker-profile}
              instanceType: m6i.xlarge
              placement: {availabilityZone: eu-west-1a, region: eu-west-1}
              tags:
                - {name: kubernetes.io/cluster/heron-7kq2x, value: owned}
---
name: fits another cluster
object: machineset.yaml
cluster:
  apiVersion: config.openshift.io/v1
  kind: Infrastructure
  metadata: {name: cluster}
  status:
    infrastructureName: egret-m4v9z
    platformStatus: {aws: {region: us-east-2}}
settings: settings.yaml
expect:
  contains:
    spec:
      template:
        spec:
          providerSpec:
            value:
              subnet:
                filters:
                  - values: [egret-m4v9z-subnet-private-us-east-2a]
---
name: is refused where there is no Infrastructure
object: machineset.yaml
settings: settings.yaml
expect:
  reject: Infrastructure cluster was not found
---
name: fills in every placeholder, if the Infrastructure is shared and the requester may read it
settings: settings.yaml
object: machineset.yaml
user: gitops
cluster:
  - infrastructure.yaml
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRole
    metadata: {name: read-infrastructure}
    rules:
      - {apiGroups: [config.openshift.io], resources: [infrastructures], resourceNames: [cluster], verbs: [get]}
  - apiVersion: rbac.authorization.k8s.io/v1
    kind: ClusterRoleBinding
    metadata: {name: read-infrastructure}
    roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: read-infrastructure}
    subjects: [{kind: User, name: gitops}, {kind: User, name: "inlay:namespace:openshift-machine-api"}]
expect:
  warnings: []
  contains:
    metadata: &labelled
      labels: &cluster {machine.openshift.io/cluster-api-cluster: heron-7kq2x}
    spec:
      selector: {matchLabels: *cluster}
      template:
        metadata: *labelled
        spec:
          providerSpec:
            value:
              iamInstanceProfile: {id: heron-7kq2x-worker-profile}
              instanceType: m6i.xlarge
              placement: {availabilityZone: eu-west-1a, region: eu-west-1}
              securityGroups:
                - filters: [{name: "tag:Name", values: [heron-7kq2x-node]}]
                - filters: [{name: "tag:Name", values: [heron-7kq2x-lb]}]
              subnet:
                filters: [{name: "tag:Name", values: [heron-7kq2x-subnet-private-eu-west-1a]}]
              tags: [{name: kubernetes.io/cluster/heron-7kq2x, value: owned}]
---
name: is refused on a cluster that is not on AWS
settings: settings.yaml
object: machineset.yaml
cluster:
  apiVersion: config.openshift.io/v1
  kind: Infrastructure
  metadata: {name: cluster}
  status: {infrastructureName: heron-7kq2x, platformStatus: {type: None}}
expect: {reject: region}
