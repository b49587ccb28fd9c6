# examples/machineset with a merge patch that names each field, for tests and benchmarks of
# patches. Go has nothing to compare `replace` with.
apiVersion: machine.openshift.io/v1beta1
kind: MachineSet
metadata:
  name: worker-a
  namespace: openshift-machine-api
  labels:
    machine.openshift.io/cluster-api-cluster: __CLUSTER_ID__
  annotations:
    # A merge patch replaces lists whole. The default type would read the CRD to learn how they merge.
    redhat-cop.redhat.io/patch-type: application/merge-patch+json
    redhat-cop.redhat.io/patch: |
      {{- $cluster := (lookup "config.openshift.io/v1" "Infrastructure" "" "cluster").status }}
      {{- $id := $cluster.infrastructureName }}
      {{- $region := $cluster.platformStatus.aws.region }}
      metadata:
        labels:
          machine.openshift.io/cluster-api-cluster: {{ $id }}
      spec:
        selector:
          matchLabels:
            machine.openshift.io/cluster-api-cluster: {{ $id }}
        template:
          metadata:
            labels:
              machine.openshift.io/cluster-api-cluster: {{ $id }}
          spec:
            providerSpec:
              value:
                iamInstanceProfile:
                  id: {{ $id }}-worker-profile
                placement:
                  availabilityZone: {{ $region }}a
                  region: {{ $region }}
                securityGroups:
                  - filters:
                      - name: tag:Name
                        values:
                          - {{ $id }}-node
                  - filters:
                      - name: tag:Name
                        values:
                          - {{ $id }}-lb
                subnet:
                  filters:
                    - name: tag:Name
                      values:
                        - {{ $id }}-subnet-private-{{ $region }}a
                tags:
                  - name: kubernetes.io/cluster/{{ $id }}
                    value: owned
spec:
  replicas: 2
  selector:
    matchLabels:
      machine.openshift.io/cluster-api-cluster: __CLUSTER_ID__
      machine.openshift.io/cluster-api-machineset: worker-a
  template:
    metadata:
      labels:
        machine.openshift.io/cluster-api-cluster: __CLUSTER_ID__
        machine.openshift.io/cluster-api-machine-role: worker
        machine.openshift.io/cluster-api-machine-type: worker
        machine.openshift.io/cluster-api-machineset: worker-a
    spec:
      lifecycleHooks: {}
      metadata:
        labels:
          node-role.kubernetes.io/worker: ""
      providerSpec:
        value:
          apiVersion: machine.openshift.io/v1beta1
          kind: AWSMachineProviderConfig
          ami:
            id: ami-0123456789abcdef0
          blockDevices:
            - ebs:
                encrypted: true
                iops: 0
                volumeSize: 120
                volumeType: gp3
          credentialsSecret:
            name: aws-cloud-credentials
          deviceIndex: 0
          iamInstanceProfile:
            id: __CLUSTER_ID__-worker-profile
          instanceType: m6i.xlarge
          metadataServiceOptions:
            authentication: Required
          placement:
            availabilityZone: __ZONE__
            region: __REGION__
          securityGroups:
            - filters:
                - name: tag:Name
                  values:
                    - __CLUSTER_ID__-node
            - filters:
                - name: tag:Name
                  values:
                    - __CLUSTER_ID__-lb
          subnet:
            filters:
              - name: tag:Name
                values:
                  - __CLUSTER_ID__-subnet-private-__ZONE__
          tags:
            - name: kubernetes.io/cluster/__CLUSTER_ID__
              value: owned
          userDataSecret:
            name: worker-user-data
