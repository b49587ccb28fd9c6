#!/usr/bin/env bats
# A user with the role `edit` does not get round a rule, under the install that `manifest` writes.

load helpers

setup_file() {
  namespace ways
  kubectl -n ways create rolebinding editor --clusterrole edit --user editor
  grant editor ways update,patch pods/ephemeralcontainers
  eventually kubectl -n ways get serviceaccount default
  kubectl -n ways run older --image other.example.com/web:1
  "$INLAY" manifest "$FIXTURES/ways-round.yaml" >"$BATS_FILE_TMPDIR/install.yaml"
  install_policies "$BATS_FILE_TMPDIR/install.yaml"
}

teardown_file() { uninstall_policies; }

edit() { as editor -n ways "$@"; }

@test "a Pod's check and its locked label hold through set image, label and debug" {
  edit run web --image own.example.com/web:1
  refused edit set image pod/web web=other.example.com/web:1
  refused edit debug web --image other.example.com/sh:1 --profile general
  said "ephemeralContainers[0].image"
  edit debug web --image own.example.com/sh:1 --profile general
  edit label --overwrite pod web team=mine
  edit label pod web team-
  holds ways pod/web .metadata.labels.team sales
}

@test "a Pod that is older than the rules can be labelled and debugged, and gets no worse" {
  edit label pod older seen=yes
  edit debug older --image own.example.com/sh:1 --profile general
  refused edit set image pod/older older=other.example.com/web:2
  edit set image pod/older older=own.example.com/web:2
}

@test "a limit on replicas holds through scale, and in the write that drops the selected label" {
  edit create deployment small --image own.example.com/web:1 --replicas 0
  edit patch deployment small -p '{"metadata": {"labels": {"tier": "small"}}, "spec": {"paused": true}}'
  refused edit scale deployment small --replicas 4
  said "at most 3"
  refused edit patch deployment small -p '{"metadata": {"labels": {"tier": null}}, "spec": {"replicas": 4}}'
  edit scale deployment small --replicas 1
}

@test "a made-up owner does not free a ReplicaSet" {
  kubectl -n ways create deployment own --image own.example.com/web:1 --replicas 0 --dry-run=client -o json |
    jq '.kind = "ReplicaSet" | del(.spec.strategy)
      | .metadata.ownerReferences = [{apiVersion: "apps/v1", kind: "Deployment", name: "none", uid: "1", controller: true}]' |
    edit create --dry-run=server -o json -f - >"$BATS_TEST_TMPDIR/admitted.json"
  [[ $(jq -r .spec.template.spec.nodeSelector.pool "$BATS_TEST_TMPDIR/admitted.json") == web ]]
}

@test "a locked finalizer goes only once the object is being deleted" {
  edit create configmap held
  edit patch configmap held -p '{"metadata": {"finalizers": null}}'
  holds ways configmap/held .metadata.finalizers '["example.com/keep"]'
  edit delete configmap held --wait=false
  edit patch configmap held -p '{"metadata": {"finalizers": null}}'
  run kubectl -n ways get configmap held
  said NotFound
}

@test "an eviction is checked as a deletion" {
  evict() {
    jq -n --arg name "$1" '{apiVersion: "policy/v1", kind: "Eviction", metadata: {$name, namespace: "ways"}}' |
      as editor create --raw "/api/v1/namespaces/ways/pods/$1/eviction" -f -
  }
  edit run kept --image own.example.com/web:1 --labels keep=true
  edit run spare --image own.example.com/web:1
  refused evict kept
  said "the Pod is kept"
  evict spare
}
