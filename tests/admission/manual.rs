//! Runs every example of the manual's pages on values, templates, patches and refusals.

use serde_json::{Value, json};

use crate::harness::*;

const VALUES: &str = include_str!("../../docs/values.md");
const TEMPLATES: &str = include_str!("../../docs/templates.md");
const PATCHES: &str = include_str!("../../docs/patches.md");
const REFUSALS: &str = include_str!("../../docs/refusals.md");
const CERTIFICATE: &str = "-----BEGIN CERTIFICATE-----\nMIIB\n-----END CERTIFICATE-----\n";

/// The texts of the page's fenced blocks. Naming them all keeps a new one from going untested.
fn examples<const N: usize>(page: &str) -> [&str; N] {
    let fenced = page.split("```").skip(1).step_by(2);
    let texts = fenced.map(|block| block.split_once('\n').unwrap().1.trim_end());
    let texts: Vec<&str> = texts.collect();
    texts.try_into().expect("the page has other examples now")
}

/// The cells of the rows of the first table under a heading.
fn table<'p>(page: &'p str, heading: &str) -> Vec<Vec<&'p str>> {
    let section = page.split_once(&format!("# {heading}\n")).unwrap().1;
    let lines = section.lines().skip_while(|line| !line.starts_with('|'));
    let rows = lines.take_while(|line| line.starts_with('|')).skip(2);
    let cells = |row: &'p str| row.split(" | ").map(|it| it.trim_matches(['|', ' ', '`']));
    let rows: Vec<_> = rows.map(|row| cells(row).collect()).collect();
    assert!(!rows.is_empty());
    rows
}

fn world() -> World {
    let info = json!({"domain": "example.com", "account": "012345", "ca.crt": CERTIFICATE});
    World::holding([
        source("ConfigMap", "platform", "cluster-info", info),
        source("Secret", "platform", "login", json!({"user": "cm9vdA=="})),
        json!({
            "apiVersion": "config.openshift.io/v1", "kind": "Infrastructure",
            "metadata": {"name": "cluster"}, "status": {"infrastructureName": "heron"},
        }),
    ])
    .with_settings("lookups: {acrossNamespaces: Always}")
}

fn admit(object: &Value, patch_type: &str, patch: &str) -> Answer {
    world().create(ADMIN, &object.patched_by(patch).annotated(TYPE, patch_type))
}

fn spec_after(object: &Value, patch_type: &str, patch: &str) -> Value {
    admit(object, patch_type, patch).object()["spec"].take()
}

fn pod(spec: &str) -> Value {
    object("v1", "Pod", json!({"spec": yaml(spec)}))
}

#[test]
fn the_page_on_values_is_true() {
    let [exact, typed, if_absent, pasted] = examples(VALUES);
    let data = admit(&config_map(json!({})), "", exact).object()["data"].take();
    assert_eq!(data, json!({"account": "012345", "ca.crt": CERTIFICATE}));

    let object = admit(&deployment(), "", typed).object();
    assert_eq!(object["metadata"]["labels"]["replicas"], "3");
    assert_eq!(object["spec"]["replicas"], 3);

    for (sent, stored) in [("{a: b}", "{a: b, team: none}"), ("{team: a}", "{team: a}")] {
        let object = deployment().with("metadata.labels", yaml(sent));
        let object = admit(&object, "", if_absent).object();
        assert_eq!(object["metadata"]["labels"], yaml(stored));
    }

    let object = widget(json!({})).annotated("options", "{debug: true}");
    assert_eq!(
        spec_after(&object, "", pasted),
        yaml("options: {debug: true}")
    );
    let mut world = world().with_settings(&one_rule(&object, json!({"patch": pasted})));
    let object = world.create(ADMIN, &object).object();
    assert_eq!(object["spec"]["options"], "{debug: true}");
}

#[test]
fn the_page_on_templates_is_true() {
    #[rustfmt::skip]
    let [
        first, dot, settings, call, types, misspelt, missing, with_default, bad_format, complaint,
        warning, redacted, appending, quantities, images,
    ] = examples(TEMPLATES);
    let empty = widget(json!({}));
    assert_eq!(
        spec_after(&empty, "", first),
        yaml("{host: app.example.com, replicas: 1}")
    );
    let labelled = empty.with("metadata.labels", yaml("app.kubernetes.io/name: web"));
    assert_eq!(
        admit(&labelled, "", dot).object()["metadata"]["labels"]["copy"],
        "app-web"
    );
    let answer = world()
        .with_settings(settings)
        .create(ADMIN, &empty.patched_by(call));
    assert_eq!(answer.object()["spec"]["host"], "shop.example.com");
    assert_eq!(
        spec_after(&widget(json!({"replicas": 2})), "", types)["bar"],
        "xx"
    );
    admit(&empty, "", misspelt).assert_refused(&[missing]);
    assert_eq!(spec_after(&empty, "", with_default)["team"], "none");
    admit(&empty, "", bad_format).assert_refused(&[complaint]);
    admit(&empty, "", warning).assert_warned(&[redacted]);
    let own = pod("containers: [{name: a, securityContext: {capabilities: {drop: [SYS_ADMIN]}}}]");
    let rule = one_rule(&own, json!({"forEach": "containers", "patch": appending}));
    let appended = world().with_settings(&rule).create(ADMIN, &own).object();
    let drop = &appended["spec"]["containers"][0]["securityContext"]["capabilities"]["drop"];
    assert_eq!(*drop, json!(["SYS_ADMIN", "NET_RAW"]));
    let limited = |memory| {
        pod(&format!(
            "containers: [{{resources: {{limits: {{memory: {memory}}}}}}}]"
        ))
    };
    let rule = one_rule(
        &own,
        json!({"forEach": "containers", "validate": quantities}),
    );
    let mut checking = world().with_settings(&rule);
    checking
        .create(ADMIN, &limited("2048Mi"))
        .assert_unchanged();
    checking
        .create(ADMIN, &limited("3G"))
        .assert_refused(&["exceeds 2Gi"]);
    let pod = pod("containers: [{name: a, image: redis}, {name: b, image: quay.io/b}]");
    let annotations = admit(&pod, "", images).object()["metadata"]["annotations"].take();
    assert_eq!(annotations["registries"], "docker.io;quay.io;");
}

#[test]
fn images_are_split_as_the_table_says() {
    for row in table(TEMPLATES, "Images and paths") {
        let cells: Vec<String> = row
            .iter()
            .map(|cell| cell.replace("...", &"0".repeat(64)).replace("empty", ""))
            .collect();
        let patch = format!("spec: {{{{ parseImage {:?} | toJson }}}}", cells[0]);
        let expected = json!({
            "registry": cells[1], "repository": cells[2], "tag": cells[3], "digest": cells[4],
        });
        assert_eq!(spec_after(&widget(json!({})), "", &patch), expected);
    }
}

#[test]
fn the_page_on_patches_is_true() {
    #[rustfmt::skip]
    let [
        annotated, strategic, merge, operations, apply, defaults, tokens, rules, bad_ports,
        wrong_type, misspelt, unknown,
    ] = examples(PATCHES);
    let object = deployment().with(
        "metadata.annotations",
        yaml(annotated)["metadata"]["annotations"].take(),
    );
    assert_eq!(
        world().create(ADMIN, &object).object()["spec"]["replicas"],
        3
    );

    let two = pod("{hostname: a, containers: [{name: app, args: [--slow]}, {name: debugger}]}");
    let left = yaml("[{name: app, args: [--fast]}]");
    assert_eq!(spec_after(&two, "", strategic)["containers"], left);
    assert_eq!(
        spec_after(&two, "merge", merge),
        yaml("containers: [{name: only, image: web}]")
    );
    let once = admit(&deployment(), "json", operations).object();
    let twice = world()
        .update(ADMIN, &once, &once.with("spec.replicas", 2))
        .object();
    let args = &twice["spec"]["template"]["spec"]["containers"][0]["args"];
    assert_eq!(*args, json!(["serve", "--fast"]));

    let dns = pod("containers: [{name: app, ports: [{containerPort: 53}]}]");
    let both = yaml("[{containerPort: 53}, {containerPort: 53, protocol: UDP}]");
    assert_eq!(
        spec_after(&dns, "apply", apply)["containers"][0]["ports"],
        both
    );

    let root = pod("{securityContext: {runAsNonRoot: false}, volumes: [{name: tmp}]}");
    let volumes = yaml("[{name: tmp}, {name: ca, configMap: {name: ca-bundle}}]");
    let filled = root.with("spec.volumes", volumes);
    assert_eq!(spec_after(&root, "defaults", defaults), filled["spec"]);

    let placeholders = widget(yaml("__CLUSTER_ID__/role: [__CLUSTER_ID__-worker]"));
    assert_eq!(
        spec_after(&placeholders, "replace", tokens),
        yaml("heron/role: [heron-worker]")
    );

    let mounts = pod("volumes: [{name: a, hostPath: {path: /} }, {name: b, emptyDir: {} }]");
    let object = world().with_settings(rules).create(ADMIN, &mounts).object();
    assert_eq!(object["spec"], yaml("volumes: [{name: b, emptyDir: {} }]"));

    admit(&two, "", bad_ports).assert_refused(&[wrong_type]);
    admit(&two, "", misspelt).assert_warned(&[unknown]);
}

#[test]
fn built_in_lists_are_ordered_as_the_table_says() {
    let containers = |names: &str| {
        let list: Value = names
            .split(", ")
            .map(|name| json!({"name": name}))
            .collect();
        json!({"containers": list})
    };
    for row in table(PATCHES, "Built-in lists") {
        let sent = object("v1", "Pod", json!({"spec": containers(row[0])}));
        let patch = format!("{:#}", json!({"spec": containers(row[1])}));
        assert_eq!(spec_after(&sent, "", &patch), containers(row[2]));
    }
}

#[test]
fn tokens_match_as_the_table_says() {
    for row in table(PATCHES, "Replace") {
        for text in row[0]
            .split("`, `")
            .map(|cell| cell.split('`').next().unwrap())
        {
            let spec = spec_after(&widget(json!({"a": text})), "replace", "REGION: x\nZONE: y");
            assert_eq!(spec["a"] == text, row[1].starts_with("It stays"), "{text}");
        }
    }
}

#[test]
fn the_page_on_refusals_is_true() {
    let [patch, message] = examples(REFUSALS);
    assert_eq!(admit(&widget(json!({})), "", patch).message(), message);
}
