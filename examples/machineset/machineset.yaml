# Worker machines on AWS. The patch replaces every CLUSTER-ID, REGION and ZONE, so this one
# manifest fits any cluster.
apiVersion: machine.openshift.io/v1beta1
kind: MachineSet
metadata:
  name: worker-a
  namespace: openshift-machine-api
  labels:
    machine.openshift.io/cluster-api-cluster: CLUSTER-ID
  annotations:
    redhat-cop.redhat.io/patch-type: replace
    redhat-cop.redhat.io/patch: |
      {{- $cluster := (lookup "config.openshift.io/v1" "Infrastructure" "" "cluster").status }}
      CLUSTER-ID: {{ $cluster.infrastructureName }}
      REGION: {{ $cluster.platformStatus.aws.region }}
      ZONE: {{ $cluster.platformStatus.aws.region }}a
spec:
  replicas: 2
  selector:
    matchLabels:
      machine.openshift.io/cluster-api-cluster: CLUSTER-ID
      machine.openshift.io/cluster-api-machineset: worker-a
  template:
    metadata:
      labels:
        machine.openshift.io/cluster-api-cluster: CLUSTER-ID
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
            id: CLUSTER-ID-worker-profile
          instanceType: m6i.xlarge
          metadataServiceOptions:
            authentication: Required
          placement:
            availabilityZone: ZONE
            region: REGION
          securityGroups:
            - filters:
                - name: tag:Name
                  values:
                    - CLUSTER-ID-node
            - filters:
                - name: tag:Name
                  values:
                    - CLUSTER-ID-lb
          subnet:
            filters:
              - name: tag:Name
                values:
                  - CLUSTER-ID-subnet-private-ZONE
          tags:
            - name: kubernetes.io/cluster/CLUSTER-ID
              value: owned
          userDataSecret:
            name: worker-user-data
