# The policy's settings. Kubewarden cannot tell a policy a custom kind's plural or scope, and
# both are needed to ask whether it is shared, and who may read it.
lookups:
  kinds:
    - apiVersion: config.openshift.io/v1
      kind: Infrastructure
      resource: infrastructures
      namespaced: false
    # This entry saves `inlay manifest` from guessing the plural for the RBAC of the CRD.
    - apiVersion: machine.openshift.io/v1beta1
      kind: MachineSet
      resource: machinesets
      namespaced: true
