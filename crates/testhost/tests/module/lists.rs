//! A template sees a list as a get would show its items, whatever the host's quirks.

use inlay_testhost::{HostCall, MemoryCluster, Outcome, Policy, Right};
use serde_json::{Value, json};

use crate::support::{Admit, Expect, alice, object, policy, printing};

fn cluster() -> MemoryCluster {
    let labelled = |(namespace, name, tier): (&str, &str, &str)| {
        let mut service = object("v1", "Service", namespace, name);
        service["metadata"]["labels"] = json!({"tier": tier});
        service
    };
    let services = [
        ("shop", "web", "front"),
        ("shop", "api", "back"),
        ("shop", "db", "back"),
        ("shop-2", "api", "back"),
        ("blog", "web", "front"),
    ];
    let others = [
        object("v1", "Node", "", "birch"),
        object("zoo.test/v1", "Pen", "shop", "north"),
    ];
    MemoryCluster::new(services.map(labelled).into_iter().chain(others)).sharing_all()
}

fn listing(cluster: MemoryCluster) -> Policy {
    let kinds: Value = json!([
        {"apiVersion": "v1", "kind": "Service", "list": true},
        {"apiVersion": "v1", "kind": "Node", "list": true},
        {"apiVersion": "zoo.test/v1", "kind": "Pen", "resource": "pens", "namespaced": true, "list": true},
        {"apiVersion": "missing.test/v1", "kind": "Widget", "resource": "widgets", "namespaced": true, "list": true},
    ]);
    policy()
        .settings(json!({"lookups": {"kinds": kinds}}))
        .cluster(cluster)
}

fn each_item(arguments: &str, body: &str) -> String {
    format!("{{{{ range (lookup {arguments}).items }}}}{body};{{{{ end }}}}")
}

fn list(arguments: &str, body: &str) -> Outcome {
    listing(cluster()).admit(&printing(&each_item(arguments, body)))
}

const PLACE: &str = "{{ .metadata.namespace }}/{{ .metadata.name }}";

#[test]
fn items_are_sorted_by_namespace_and_name() {
    assert_eq!(
        list(r#""v1" "Service" "shop" """#, PLACE).printed(),
        "shop/api;shop/db;shop/web;"
    );
    assert_eq!(
        list(r#""v1" "Service" "" """#, PLACE).printed(),
        "blog/web;shop/api;shop/db;shop/web;shop-2/api;"
    );
}

#[test]
fn items_have_api_version_and_kind() {
    let typed = |arguments| list(arguments, "{{ .apiVersion }} {{ .kind }}").printed();
    assert_eq!(typed(r#""v1" "Service" "blog" """#), "v1 Service;");
    assert_eq!(
        typed(r#""zoo.test/v1" "Pen" "shop" """#),
        "zoo.test/v1 Pen;"
    );
}

#[test]
fn a_cluster_scoped_kind_is_listed_whatever_the_namespace() {
    let outcome = list(r#""v1" "Node" "shop" """#, "{{ .metadata.name }}");
    assert_eq!(outcome.printed(), "birch;");
    assert_eq!(
        outcome.calls(),
        [
            "can_i inlay:namespace:shop list nodes",
            "can_i admin list nodes",
            "list v1/Node"
        ]
    );
}

#[test]
fn an_absent_namespace_or_kind_has_no_items() {
    assert_eq!(list(r#""v1" "Service" "missing" """#, PLACE).printed(), "");
    assert_eq!(
        list(r#""missing.test/v1" "Widget" "shop" """#, PLACE).printed(),
        ""
    );
}

/// Each distinct list keeps a watcher in the host for ever.
#[test]
fn selectors_are_applied_in_the_module() {
    let selected =
        |selector| each_item(&format!(r#""v1" "Service" "shop" "" "{selector}""#), PLACE);
    let template = selected("tier=back") + &selected("tier notin (back)");
    let outcome = listing(cluster()).admit(&printing(&template));
    assert_eq!(outcome.printed(), "shop/api;shop/db;shop/web;");
    assert_eq!(
        outcome.calls(),
        ["can_i admin list services shop/", "list v1/Service shop/"]
    );
    let HostCall::List(sent) = &outcome.trace.exchanges[1].call else {
        panic!("no list came second");
    };
    assert_eq!((&sent.label_selector, &sent.field_selector), (&None, &None));
}

#[test]
fn a_right_in_one_namespace_does_not_list_them_all() {
    let policy = listing(cluster().allow("alice", Right::to("list", "services").within("blog")));
    let by_alice = |arguments| policy.admit(&printing(&each_item(arguments, PLACE)).by(&alice()));
    assert_eq!(
        by_alice(r#""v1" "Service" "blog" """#).printed(),
        "blog/web;"
    );
    let refused = by_alice(r#""v1" "Service" "" """#);
    refused.assert_refused(&["alice", "list"]);
    assert_eq!(
        refused.calls(),
        [
            "can_i inlay:namespace:shop list services",
            "can_i alice list services"
        ]
    );
}

#[test]
fn a_kind_without_list_true_is_never_listed() {
    let outcome = list(r#""v1" "ConfigMap" "shop" """#, PLACE);
    outcome.assert_refused(&["ConfigMap", "list: true"]);
    assert!(outcome.calls().iter().all(|call| !call.starts_with("list")));
}

fn masks_sent(outcome: &Outcome) -> Vec<Value> {
    let lists = outcome
        .trace
        .exchanges
        .iter()
        .filter_map(|it| match &it.call {
            HostCall::List(list) => Some(json!(list.field_masks)),
            _ => None,
        });
    lists.collect()
}

/// Given a field and a part of it, the host would keep only the part.
#[test]
fn the_settings_fields_are_the_hosts_masks() {
    let mut node = object("v1", "Node", "", "birch");
    node["spec"] = json!({"podCIDR": "10.0.0.0/24", "providerID": "i-1"});
    node["status"] = json!({"phase": "Running"});
    let kind = json!({"apiVersion": "v1", "kind": "Node", "list": true, "fields": ["spec.podCIDR", "spec"]});
    let policy = policy()
        .settings(json!({"lookups": {"kinds": [kind]}}))
        .cluster(MemoryCluster::new([node]).sharing_all());
    let each = |body| policy.admit(&printing(&each_item(r#""v1" "Node" "" """#, body)));
    let outcome = each("{{ .metadata.name }} {{ .spec.providerID }}");
    assert_eq!(outcome.printed(), "birch i-1;");
    assert_eq!(masks_sent(&outcome), [json!(["metadata", "spec"])]);
    each("{{ if .status.phase }}{{ end }}").assert_refused(&["add status to them"]);
}

#[test]
fn a_large_list_stays_with_the_host_and_what_is_selected_is_got() {
    let service = |index: usize| {
        let mut service = object("v1", "Service", "shop", &format!("s{index}"));
        service["metadata"]["labels"] = json!({"index": index.to_string()});
        service["metadata"]["managedFields"] = json!([{"manager": "helm"}]);
        service["spec"] = json!({"externalName": "a".repeat(100_000)});
        service
    };
    let policy = listing(MemoryCluster::new((0..300).map(service)));
    let body = "{{ len .spec.externalName }} {{ len .metadata.managedFields }} {{ len .metadata.annotations }}";
    let selected = policy.admit(&printing(&each_item(
        r#""v1" "Service" "shop" "" "index=7""#,
        body,
    )));
    assert_eq!(selected.printed(), "100000 0 0;");
    assert_eq!(masks_sent(&selected), [json!(null), json!(["metadata"])]);
    let whole = policy.admit(&printing(&each_item(r#""v1" "Service" "shop" """#, body)));
    whole.assert_refused(&["every Service in namespace shop takes 28.7 MiB", "fields"]);
    for outcome in [selected, whole] {
        assert!(outcome.trace.peak_memory.unwrap() < 8 << 20);
    }
}
