# The module's OCI reference.
module: registry.example.com/policies/inlay:v0.1.0
# The PolicyServer that runs the policy.
policyServer: default
# That server's account, as NAMESPACE/NAME. Under Rancher it is cattle-kubewarden-system/policy-server.
serviceAccount: kubewarden/policy-server
# Inlay's settings, without `rules` and `controller`.
settings:
  lookups:
    # The kinds that templates may read. The chart lets the policy server get their objects, or only
    # the public ones if `public` names any of that kind.
    kinds:
      - {apiVersion: v1, kind: ConfigMap}
