//! Lists in a large cluster: `lookups.kinds[].fields`, selectors, and refusals for size.

use inlay_kubernetes::ClusterError;
use inlay_policy::settings::Settings;
use serde_json::{Value, json};

use crate::harness::{ADMIN, Answer, Edit, World, assert_holds, config_map, source};

const NODES: &str = r#"(lookup "v1" "Node" "" "").items"#;

fn settings(kind: &str, fields: Value) -> String {
    let entry = json!({"apiVersion": "v1", "kind": kind, "list": true, "fields": fields});
    json!({"lookups": {"kinds": [entry]}}).to_string()
}

fn node(index: usize, padding: usize) -> Value {
    json!({
        "apiVersion": "v1", "kind": "Node",
        "metadata": {"name": format!("n{index}"), "labels": {"zone": "a"}},
        "spec": {"podCIDR": "10.0.0.0/24", "unschedulable": true},
        "status": {
            "addresses": [{"type": "InternalIP", "address": format!("ip{index}")}],
            "images": [{"names": ["a".repeat(padding)]}],
        },
    })
}

fn print(world: &mut World, template: &str) -> Answer {
    let patch = format!("data:\n  printed: \"{template}\"");
    world.create(ADMIN, &config_map(json!({})).patched_by(&patch))
}

fn printed(answer: &Answer) -> Value {
    answer.object()["data"]["printed"].clone()
}

fn for_each_node(fields: &[&str], body: &str) -> Answer {
    let world = World::holding([node(0, 1)]);
    let mut world = world.with_settings(&settings("Node", json!(fields)));
    print(
        &mut world,
        &format!("{{{{ range {NODES} }}}}{body}{{{{ end }}}}"),
    )
}

#[test]
fn the_named_fields_and_metadata_can_be_read() {
    let fields = ["status.addresses.address", "spec.podCIDR", "spec.taints"];
    for (body, expected) in [
        (
            "{{ .kind }} {{ .GetName }} {{ .metadata.labels.zone }}",
            "Node n0 a",
        ),
        (
            "{{ range .status.addresses }}{{ .address }}{{ end }}",
            "ip0",
        ),
        (
            "{{ with .Object.spec }}{{ .podCIDR }}{{ end }}",
            "10.0.0.0/24",
        ),
        ("{{ if .spec.taints }}yes{{ else }}no{{ end }}", "no"),
        (r#"{{ dig "spec" "taints" "none" . }}"#, "none"),
        (
            r#"{{ jsonPath ".status.addresses[*].address" . | first }}"#,
            "ip0",
        ),
        (r#"{{ $n := set (deepCopy .) "own" "x" }}{{ $n.own }}"#, "x"),
        ("{{ (append list . | first).metadata.name }}", "n0"),
    ] {
        assert_eq!(printed(&for_each_node(&fields, body)), expected, "{body}");
    }
}

#[test]
fn any_use_of_another_field_is_refused_with_the_field_to_add() {
    let fields = ["status.addresses.address", "spec.taints"];
    for (body, needed) in [
        (
            "{{ if .spec.unschedulable }}x{{ end }}",
            "spec.unschedulable",
        ),
        (r#"{{ .spec.podCIDR | default "x" }}"#, "spec.podCIDR"),
        (r#"{{ .spec.podCIDR | required "x" }}"#, "spec.podCIDR"),
        (r#"{{ index . "spec" "podCIDR" }}"#, "spec.podCIDR"),
        (r#"{{ hasKey .spec "podCIDR" }}"#, "spec.podCIDR"),
        (r#"{{ dig "spec" "podCIDR" "x" . }}"#, "spec.podCIDR"),
        (r#"{{ pluck "podCIDR" .spec | len }}"#, "spec.podCIDR"),
        (r#"{{ jsonPath ".spec.podCIDR" . | len }}"#, "spec.podCIDR"),
        ("{{ (deepCopy .).status.images | len }}", "status.images"),
        (
            r#"{{ tpl "{{ if .spec.podCIDR }}{{ end }}" . }}"#,
            "spec.podCIDR",
        ),
        (
            "{{ range .status.addresses }}{{ .type }}{{ end }}",
            "status.addresses.type",
        ),
        ("{{ toJson .status | sha256sum }}", "status"),
        ("{{ toYaml .status | sha256sum }}", "status"),
        ("{{ len .status }}", "status"),
        ("{{ keys .status | len }}", "status"),
        ("{{ range .status }}x{{ end }}", "status"),
        ("{{ deepEqual .spec dict }}", "spec"),
        ("{{ if .spec }}x{{ end }}", "spec"),
        (r#"{{ index .spec "a.b" }}"#, "spec"),
    ] {
        let cure = format!("add {needed} to them");
        for_each_node(&fields, body).assert_refused(&["listed Node", "lookups.kinds", &cure]);
    }
    for_each_node(&fields, "{{ toJson . | len }}").assert_refused(&["uses all of a listed Node"]);
}

#[test]
fn a_field_covers_a_part_of_it_that_is_named_too() {
    let answer = for_each_node(&["spec.podCIDR", "spec"], "{{ .spec.unschedulable }}");
    assert_eq!(printed(&answer), "true");
}

#[test]
fn no_fields_means_all_and_a_get_is_always_whole() {
    assert_eq!(printed(&for_each_node(&[], "{{ len .spec }}")), "2");
    let got = r#"{{ len (lookup "v1" "Node" "" .metadata.name).spec }}"#;
    assert_eq!(printed(&for_each_node(&["metadata"], got)), "2");
}

#[test]
fn a_key_made_from_a_secret_is_not_shown() {
    let secret = source("Secret", "shop", "s", json!({"k": "aHVudGVyMg=="}));
    let mut world = World::holding([secret]).with_settings(&settings("Secret", json!(["type"])));
    let each = |body: &str| {
        format!(r#"{{{{ range (lookup "v1" "Secret" "shop" "").items }}}}{body}{{{{ end }}}}"#)
    };
    let by_secret = each(r#"{{ hasKey . (fromSecret "shop" "s" "k" | b64dec) }}"#);
    let answer = print(&mut world, &by_secret);
    answer.assert_refused(&["[redacted]"]);
    assert!(!answer.message().contains("hunter2"));
    print(&mut world, &each("{{ len .data }}")).assert_refused(&["add data to them"]);
}

#[test]
fn fields_that_the_host_would_misread_are_refused() {
    let problem = |settings: &str| Settings::from_json(settings).unwrap_err()[0].to_string();
    for path in [
        "", ".spec", "spec.", "a..b", "a[0].b", "a.*", "a, b", r"a\.b",
    ] {
        let problem = problem(&settings("Node", json!([path])));
        assert_holds(&problem, &["lookups.kinds[0]", "status.addresses.address"]);
    }
    let unlisted = settings("Node", json!(["spec"])).replace("true", "false");
    assert_holds(&problem(&unlisted), &["list: true"]);
}

#[test]
fn a_list_that_is_too_large_is_named_with_its_cure() {
    let template = format!("{{{{ len {NODES} }}}}");
    // The first is spent while it is read, and the second is left with the host.
    for (count, size) in [(230, "22.0 MiB"), (300, "28.7 MiB")] {
        let world = World::holding((0..count).map(|index| node(index, 100_000)));
        let mut world = world.with_settings(&settings("Node", Value::Null));
        print(&mut world, &template).assert_refused(&[
            "limit exceeded: reading every Node takes",
            size,
            "kind: Node, list: true, fields: [metadata]",
        ]);
        let mut world = world.with_settings(&settings("Node", json!(["spec"])));
        assert_eq!(printed(&print(&mut world, &template)), count.to_string());
    }
}

#[test]
fn a_few_fields_of_each_of_5000_nodes_can_be_read() {
    let labelled = |index| {
        let label = |it| {
            (
                format!("topology.example.com/label-{it}"),
                json!("a".repeat(40)),
            )
        };
        node(index, 9000).with("metadata.labels", (0..20).map(label).collect::<Value>())
    };
    let world = World::holding((0..5000).map(labelled));
    let mut world = world.with_settings(&settings("Node", json!(["status.addresses"])));
    let body = r#"{{ .metadata.name }}={{ (first .status.addresses).address }}/{{ index .metadata.labels "topology.example.com/label-7" | len }} "#;
    let answer = print(
        &mut world,
        &format!("{{{{ range {NODES} }}}}{body}{{{{ end }}}}"),
    );
    let mut expected: Vec<usize> = (0..5000).collect();
    expected.sort_by_key(usize::to_string);
    let expected: String = expected
        .iter()
        .map(|it| format!("n{it}=ip{it}/40 "))
        .collect();
    assert_eq!(printed(&answer), expected);
}

fn large_secrets(count: usize) -> World {
    let secret = |index: usize| {
        let data = json!({"large": "QUFB".repeat(25_000), "small": "QUFB"});
        let secret = source("Secret", "shop", &format!("s{index}"), data);
        secret.with("metadata.labels.index", index.to_string())
    };
    World::holding((0..count).map(secret)).with_settings(&settings("Secret", Value::Null))
}

fn selecting(selector: &str, body: &str) -> String {
    let list = format!(r#"(lookup "v1" "Secret" "shop" "" "{selector}").items"#);
    format!("[{{{{ range {list} }}}}{body}{{{{ end }}}}]")
}

#[test]
fn only_what_is_selected_from_a_large_list_is_read() {
    let mut world = large_secrets(300);
    let body = "{{ .metadata.name }}={{ .data.small | b64dec }};";
    assert_eq!(printed(&print(&mut world, &selecting("no", body))), "[]");
    let answer = print(&mut world, &selecting("index in (7, 120)", body));
    assert_eq!(printed(&answer), "[s120=AAA;s7=AAA;]");
    let gets = world.calls.iter().filter(|call| call.starts_with("get"));
    assert!(gets.eq(["get Secret shop/s120", "get Secret shop/s7"]));
}

#[test]
fn a_large_selection_is_read_as_a_list() {
    let mut world = large_secrets(60);
    let answer = print(&mut world, &selecting("index", "x"));
    assert_eq!(printed(&answer), format!("[{}]", "x".repeat(60)));
    assert!(!world.calls.iter().any(|call| call.starts_with("get")));
}

#[test]
fn without_the_right_to_get_a_list_is_read_whole_or_that_right_is_named() {
    let selected = |count| {
        let mut world = large_secrets(count);
        world.failing = vec![("get", ClusterError::Forbidden)];
        print(&mut world, &selecting("index=7", "{{ .metadata.name }}"))
    };
    assert_eq!(printed(&selected(60)), "[s7]");
    selected(300).assert_refused(&["every Secret in namespace shop", "account get beside list"]);
}
