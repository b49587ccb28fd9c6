- type: Exchange
  request: |
    !KubernetesCanI
    request:
      groups:
      - inlay:namespaces
      resource_attributes:
        group: config.openshift.io
        name: cluster
        namespace: null
        resource: infrastructures
        subresource: null
        verb: get
        version: v1
      user: inlay:namespace:openshift-machine-api
    disable_cache: true
  response:
    type: Success
    payload: '{"allowed":true,"reason":"RBAC: allowed by ClusterRoleBinding \"platform-team\" of ClusterRole \"read-infrastructure\" to User \"inlay:namespace:openshift-machine-api\""}'
- type: Exchange
  request: |
    !KubernetesCanI
    request:
      groups:
      - platform
      - system:authenticated
      resource_attributes:
        group: config.openshift.io
        name: cluster
        namespace: null
        resource: infrastructures
        subresource: null
        verb: get
        version: v1
      user: alice
    disable_cache: true
  response:
    type: Success
    payload: '{"allowed":true,"reason":"RBAC: allowed by ClusterRoleBinding \"platform-team\" of ClusterRole \"read-infrastructure\" to Group \"platform\""}'
- type: Exchange
  request: |
    !KubernetesGetResource
    api_version: config.openshift.io/v1
    kind: Infrastructure
    name: cluster
    namespace: null
    disable_cache: true
    field_masks: null
  response:
    type: Success
    payload: '{"apiVersion":"config.openshift.io/v1","kind":"Infrastructure","metadata":{"name":"cluster"},"spec":{"cloudConfig":{"name":""},"platformSpec":{"aws":{},"type":"AWS"}},"status":{"apiServerInternalURI":"https://api-int.heron.example.com:6443","apiServerURL":"https://api.heron.example.com:6443","controlPlaneTopology":"HighlyAvailable","infrastructureName":"heron-7kq2x","infrastructureTopology":"HighlyAvailable","platform":"AWS","platformStatus":{"aws":{"region":"eu-west-1"},"type":"AWS"}}}'
