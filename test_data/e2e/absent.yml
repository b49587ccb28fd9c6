- type: Exchange
  request: |
    !KubernetesCanI
    request:
      groups:
      - inlay:namespaces
      resource_attributes:
        group: config.openshift.io
        name: other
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
        name: other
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
    name: other
    namespace: null
    disable_cache: true
    field_masks: null
  response:
    type: Error
    message: Cannot find config.openshift.io/v1/Infrastructure named 'other' inside of namespace 'None'
