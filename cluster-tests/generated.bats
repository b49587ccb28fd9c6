#!/usr/bin/env bats
# Passwords that are made once, labels that restart nothing, and rules that only warn.

load helpers

setup_file() {
  namespace generated
  kubectl -n generated create configmap facts --from-literal value=first
  export HELM_CACHE_HOME=$BATS_FILE_TMPDIR/helm HELM_CONFIG_HOME=$BATS_FILE_TMPDIR/helm
  "$INLAY" manifest --settings "$FIXTURES/generated.yaml" --any-kind --grant v1/ConfigMap >"$BATS_FILE_TMPDIR/install.yaml"
  install_policies "$BATS_FILE_TMPDIR/install.yaml"
}

teardown_file() { uninstall_policies; }

# manifest NAME [JQ-FILTER] prints the manual's Secret.
manifest() {
  kubectl patch --local -f "$ROOT/examples/generated-password/secret.yaml" --type merge -p '{}' -o json |
    jq --arg name "$1" ".metadata += {\$name, namespace: \"generated\"} | ${2:-.}"
}

password() { kubectl -n generated get secret "$1" -o json | jq -r '.data.password | @base64d'; }

@test "a password outlasts each way to apply, a restore and a dry run, and is made anew on request" {
  manifest database | as admin apply -f -
  first=$(password database)
  [[ $first =~ ^[A-Za-z0-9]{32}$ ]]
  for verb in apply 'apply --server-side --force-conflicts' replace; do
    manifest database '.metadata.labels.by = "someone"' | as admin $verb -f -
    [[ $(password database) == "$first" ]]
  done
  manifest database | as admin apply --server-side --force-conflicts -f -
  manifest database | kubectl diff --server-side -f -
  backup=$(kubectl -n generated get secret database -o json | jq 'del(.metadata.resourceVersion, .metadata.uid)')
  kubectl -n generated delete secret database
  as admin create -f - <<<"$backup"
  [[ $(password database) == "$first" ]]

  as admin -n generated annotate --overwrite secret database "$PATCH-regenerate=$(date +%s)"
  second=$(password database)
  [[ $second != "$first" && ${#second} == 32 ]]
  manifest database | as admin replace -f -
  [[ $(password database) == "$second" ]]
  as admin -n generated patch secret database -p '{"stringData": {"password": "by-hand"}}'
  manifest database | as admin apply --server-side -f -
  [[ $(password database) == by-hand ]]
}

@test "a password outlasts a Helm upgrade and a rollback" {
  cd "$BATS_TEST_TMPDIR"
  mkdir -p chart/templates
  echo '{apiVersion: v2, name: chart, version: 1.0.0}' >chart/Chart.yaml
  echo '{{ .Files.Get "secret.json" }}' >chart/templates/secret.yaml
  for server_side in true false; do
    name=helm-$server_side
    manifest "$name" >chart/secret.json
    helm install "$name" chart -n generated --server-side="$server_side"
    first=$(password "$name")
    manifest "$name" '.data.user = "b3RoZXI=" | .metadata.annotations[] |= sub("32"; "40")' >chart/secret.json
    helm upgrade "$name" chart -n generated
    [[ $(password "$name") == "$first" ]]
    helm rollback "$name" 1 -n generated
    [[ $(password "$name") == "$first" && ${#first} == 32 ]]
  done
}

@test "a label starts no rollout, and the refresh annotation does" {
  patch='spec: {template: {metadata: {annotations: {a: {{ fromConfigMap "generated" "facts" "value" }} }}}}'
  kubectl -n generated create deployment web --image web --replicas 0 --dry-run=client -o json |
    jq --arg key "$PATCH" --arg patch "$patch" '.metadata.annotations[$key] = $patch' | as admin create -f -
  kubectl -n generated patch configmap facts -p '{"data": {"value": "second"}}'
  output=$(as admin -n generated label deployment web team=a)
  said "out of date"
  holds generated deployment/web .spec.template.metadata.annotations.a first
  as admin -n generated annotate deployment web "$PATCH-refresh=1"
  holds generated deployment/web .spec.template.metadata.annotations.a second
}

@test "a rule that only warns changes nothing" {
  output=$(as admin -n generated create serviceaccount robot)
  said on-trial "would change /automountServiceAccountToken"
  holds generated serviceaccount/robot .automountServiceAccountToken null
}
