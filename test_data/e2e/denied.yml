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
      - system:authenticated
      resource_attributes:
        group: config.openshift.io
        name: cluster
        namespace: null
        resource: infrastructures
        subresource: null
        verb: get
        version: v1
      user: bob
    disable_cache: true
  response:
    type: Success
    payload: '{"allowed":false}'
