#!/usr/bin/env bats
# A tenant's template reads what the tenant may read and its namespace was given, though the server may read everything.

load helpers

setup_file() {
  namespace team-a team-b
  for team in team-a team-b; do
    kubectl -n "$team" create secret generic token --from-literal "value=secret-of-$team"
    kubectl -n "$team" create configmap theme --from-literal "value=theme-of-$team"
  done
  grant alice team-a get,list,create configmaps,secrets,serviceaccounts,services
  grant auditor team-a create configmaps
  grant auditor team-b get secrets
  share team-a team-a get,list secrets
  install_annotations "$FIXTURES/across-namespaces.yaml"
}

teardown_file() { uninstall_policies; }

secret_of() { echo "{{ fromSecret \"$1\" \"${2:-token}\" \"value\" | b64dec }}"; }

secrets_of() {
  echo "{{ range (lookup \"v1\" \"Secret\" \"$1\" \"\").items }}{{ b64dec .data.value }}{{ end }}"
}

# reads USER TEMPLATE EXPECTED
reads() {
  local name=reader-$RANDOM-$RANDOM
  create_config_map "$1" team-a "$name" "$2"
  holds team-a "configmap/$name" .data.value "$3"
}

# may_not_read USER TEMPLATE
may_not_read() {
  refused create_config_map "$1" team-a reader "$2"
  not_said secret-of
}

@test "a tenant reads their own namespace, by name and by listing" {
  reads alice '{{ fromConfigMap "team-a" "theme" "value" }}' theme-of-team-a
  reads alice "$(secret_of team-a)" secret-of-team-a
  reads alice "$(secrets_of team-a)" secret-of-team-a
}

@test "another namespace's Secret is refused, by name and by listing, even to one who may read it" {
  for template in "$(secret_of team-b)" "$(secrets_of team-b)" "$(secrets_of '')"; do
    may_not_read alice "$template"
  done
  may_not_read auditor "$(secret_of team-b)"
  said acrossNamespaces
}

@test "with acrossNamespaces: Always, the share and the requester's right decide" {
  PATCH=example.com/patch
  may_not_read auditor "$(secret_of team-b)"
  said "not shared with namespace team-a"
  share team-a '*' get,list secrets
  for template in "$(secret_of team-b)" "$(secrets_of team-b)" "$(secrets_of '')"; do
    may_not_read alice "$template"
    said alice secrets
  done
  reads auditor "$(secret_of team-b)" secret-of-team-b
  may_not_read auditor "$(secrets_of team-b)"
  said auditor list
}

@test "another namespace's ConfigMap needs a share and the requester's right" {
  may_not_read admin '{{ fromConfigMap "team-b" "theme" "value" }}'
  said "not shared"
  share team-a team-b get configmaps
  may_not_read alice '{{ fromConfigMap "team-b" "theme" "value" }}'
  said alice configmaps team-b
}

@test "a refusal does not tell whether the object exists" {
  PATCH=example.com/patch
  may_not_read alice "$(secret_of team-b token)"
  local present=$output
  may_not_read alice "$(secret_of team-b other)"
  [[ ${output//other/token} == "${present//other/token}" ]]
}

@test "an absent object or kind is empty" {
  reads alice '{{ lookup "v1" "Secret" "team-a" "absent" | len }}' 0
  reads admin '{{ lookup "absent.example.com/v1" "Widget" "team-a" "absent" | len }}' 0
}

@test "what the server may not read is refused with the grant that it lacks" {
  may_not_read alice '{{ lookup "v1" "Service" "team-a" "web" | len }}'
  said Service contextAwareResources
  may_not_read alice '{{ lookup "v1" "ServiceAccount" "team-a" "default" | len }}'
  said serviceaccounts
}
