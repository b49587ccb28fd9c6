# The form that Rancher shows for the chart's values.
questions:
  - {variable: module, label: The module's OCI reference, type: string, required: true}
  - {variable: policyServer, label: PolicyServer, type: string, required: true, default: default}
  - variable: serviceAccount
    label: The PolicyServer's account, as NAMESPACE/NAME
    type: string
    required: true
    default: cattle-kubewarden-system/policy-server
  - variable: settings.lookups.acrossNamespaces
    label: What an annotation may read outside its namespace, if that is shared with it
    type: enum
    options: [Always, ExceptSecrets, Never]
    default: ExceptSecrets
