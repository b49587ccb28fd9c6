#!/usr/bin/env bats
# The Helm chart installs what `inlay manifest --any-kind` writes for the same settings.

load helpers
load manual

setup_file() { start_without_inlay; }

teardown_file() { remove_inlay; }

setup() { cd "$BATS_TEST_TMPDIR"; }

# meaning FILE prints its objects, without what is only a matter of order or grouping.
meaning() {
  kubectl patch --local -f "$1" --type merge -p '{}' -o json | jq --slurp --sort-keys '
    def rights: [.[] | {group: .apiGroups[], resource: .resources[], verb: .verbs[], name: (.resourceNames // [null])[]}] | unique;
    def telling: map(select(length > 2)) | sort_by(.apiVersion, .kind);
    map(if .rules then .rules |= rights else . end
      | if .spec then
          .spec.contextAwareResources |= sort_by(.apiVersion, .kind)
          | .spec.settings.lookups.kinds |= (. // [] | telling)
        else . end)
    | sort_by(.kind, .metadata.namespace)'
}

# agree RELEASE SETTINGS [KEY=VALUE...] compares the two, with each value as the flag of that name.
agree() {
  local flags=() values=() pair
  for pair in "${@:3}"; do
    values+=(--set "$pair")
    flags+=("--$(sed 's/[A-Z]/-\L&/' <<<"${pair%%=*}")" "${pair#*=}")
  done
  echo "$2" >settings.yaml
  "$INLAY" manifest --any-kind --name "$1" --settings settings.yaml "${flags[@]}" >manifest.yaml
  helm template "$1" "$ROOT/chart" -f <(echo "settings: $2") "${values[@]}" >chart.yaml
  meaning manifest.yaml >expected.json
  grep -q ClusterAdmissionPolicy expected.json
  meaning chart.yaml | diff expected.json -
}

@test "it gives what manifest gives" {
  agree inlay '{lookups: {kinds: [{apiVersion: v1, kind: ConfigMap}]}}'
  helm template inlay "$ROOT/chart" | diff chart.yaml -
  agree inlay '{lookups: {kinds: []}}' module=file:///inlay.wasm
  agree other '{
    annotations: {key: example.com/patch, prune: true}, fieldValidation: Strict, templates: "{{ define `a` }}1{{ end }}",
    lookups: {
      timeoutMilliseconds: 7000, acrossNamespaces: Never,
      kinds: [
        {apiVersion: v1, kind: ConfigMap}, {apiVersion: v1, kind: Namespace}, {apiVersion: v1, kind: ServiceAccount},
        {apiVersion: v1, kind: Node, list: true, fields: [status.addresses]},
        {apiVersion: example.com/v1, kind: Mouse, resource: mice, namespaced: true, list: true},
        {apiVersion: config.openshift.io/v1, kind: Infrastructure, resource: infrastructures, namespaced: false}],
      public: [
        {apiVersion: config.openshift.io/v1, kind: Infrastructure, name: cluster},
        {apiVersion: v1, kind: Secret, namespace: platform, name: ca},
        {apiVersion: v1, kind: Secret, name: login},
        {apiVersion: v1, kind: Service, namespace: "0123"}]}}' \
    module=registry.example.com/inlay:v2 policyServer=own serviceAccount=cattle-kubewarden-system/own
}

@test "it refuses settings that it cannot install, or that would stop the policy server" {
  while IFS='|' read -r settings words; do
    run helm template inlay "$ROOT/chart" -f <(echo "settings: $settings")
    [[ $status != 0 ]] || fail "not refused: $settings"
    said "$words"
  done <<'END'
{rules: []}|rules
{controller: {serviceAccount: a/b}}|controller
{lookup: {}}|lookup
{annotations: {enabled: false}}|enabled
{annotations: {key: "it's"}}|key
{lookups: {public: [{apiVersion: example.com/v1, kind: Mouse}]}}|with its plural
{lookups: {kinds: [{apiVersion: v1, kind: Node, fields: [a]}]}}|add list: true
{lookups: {kinds: [{apiVersion: v1, kind: Node}, {apiVersion: v1, kind: Node}]}}|twice
END
}

@test "its schema is that of the settings" {
  jq -f "$ROOT/scripts/chart-schema.jq" "$ROOT/settings.schema.json" | diff - "$ROOT/chart/values.schema.json" ||
    fail "run make chart-schema"
}

@test "installed as its README says, it patches an object, and Helm removes it again" {
  cp -r "$ROOT/chart" .
  namespace charted
  open_page chart/README.md
  follow_to_end
  kubectl -n charted create configmap facts --from-literal region=north
  create_config_map admin charted app '{{ fromConfigMap `charted` `facts` `region` }}'
  holds charted configmap/app .data.value north
  helm uninstall inlay -n kubewarden
  [[ -z $(kubectl get clusteradmissionpolicies,clusterroles -l app.kubernetes.io/part-of=inlay -o name) ]]
}
