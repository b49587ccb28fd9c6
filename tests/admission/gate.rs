//! Who may read what: each point of the gate, from its allowed and its refused side.

use inlay_kubernetes::{AccessReview, Cluster, ClusterError, Extent, Reference};
use inlay_policy::admit;
use serde_json::{Value, json};

use crate::harness::*;

const LISTS: &str = "lookups: {kinds: [{apiVersion: v1, kind: ConfigMap, list: true}, \
    {apiVersion: v1, kind: Secret, list: true}]}";

fn world() -> World {
    let cluster_scoped = |api_version: &str, kind: &str| json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": "one"}});
    World::holding([
        source("ConfigMap", "shop", "facts", json!({"key": "own"})),
        source("ConfigMap", "platform", "facts", json!({"key": "shared"})),
        source(
            "Secret",
            "shop",
            "login",
            json!({"key": "b3duLXNlY3JldA=="}),
        ),
        source(
            "Secret",
            "bank",
            "login",
            json!({"key": "YmFuay1zZWNyZXQ="}),
        ),
        cluster_scoped("v1", "Node"),
        cluster_scoped("example.com/v1", "Region"),
        widget(json!({})),
    ])
}

/// An object whose patch tells whether `lookup` finds anything for these arguments.
fn looking_up(arguments: &str) -> Value {
    config_map(json!({})).patched_by(&format!(
        "data:\n  found: {{{{ not (empty (lookup {arguments})) }}}}"
    ))
}

#[track_caller]
fn assert_found(answer: &Answer) {
    assert_eq!(answer.object()["data"]["found"], "true");
}

const OWN_CONFIG: &str = r#""v1" "ConfigMap" "shop" "facts""#;
const SHARED_CONFIG: &str = r#""v1" "ConfigMap" "platform" "facts""#;
const OTHER_SECRET: &str = r#""v1" "Secret" "bank" "login""#;

#[test]
fn a_read_is_reviewed_for_exactly_its_verb_resource_namespace_and_name() {
    let mut world = world();
    assert_found(&world.create(TENANT, &looking_up(OWN_CONFIG)));
    assert_eq!(
        world.calls,
        [
            "can_i get configmaps shop/facts",
            "get ConfigMap shop/facts"
        ]
    );

    let answer = world.create(TENANT, &looking_up(SHARED_CONFIG));
    answer.assert_refused(&[
        "\"tenant\"",
        "resources: [configmaps]",
        "verbs: [get]",
        "platform",
    ]);
    assert_eq!(
        world.calls,
        [
            "can_i get configmaps platform/facts as inlay:namespace:shop",
            "can_i get configmaps platform/facts"
        ]
    );
}

#[test]
fn a_refusal_does_not_tell_whether_the_object_exists() {
    let present = world().create(TENANT, &looking_up(SHARED_CONFIG));
    let absent = World::default().create(TENANT, &looking_up(SHARED_CONFIG));
    assert_eq!(present.message(), absent.message());
}

#[test]
fn every_function_that_reads_goes_through_the_gate() {
    for call in [
        r#"fromConfigMap "platform" "facts" "key""#,
        r#"fromSecret "shop" "login" "key""#,
        r#"tpl `{{ fromSecret "shop" "login" "key" }}` ."#,
    ] {
        let object = config_map(json!({})).patched_by(&format!("data: {{a: '{{{{ {call} }}}}'}}"));
        world()
            .create(COLLEAGUE, &object)
            .assert_refused(&["may not get"]);
        assert_ne!(world().create(ADMIN, &object).object()["data"]["a"], "");
    }
}

#[test]
fn what_is_public_needs_no_review() {
    let public =
        "lookups: {public: [{apiVersion: v1, kind: ConfigMap, namespace: platform, name: facts}]}";
    let mut world = world().with_settings(public);
    assert_found(&world.create(COLLEAGUE, &looking_up(SHARED_CONFIG)));
    assert_eq!(world.calls, ["get ConfigMap platform/facts"]);
    for other in [
        OWN_CONFIG,
        r#""v1" "ConfigMap" "platform" "other""#,
        r#""v1" "Secret" "platform" "facts""#,
    ] {
        world
            .create(COLLEAGUE, &looking_up(other))
            .assert_refused(&["lookups.public"]);
    }
}

#[test]
fn only_a_public_entry_without_a_name_opens_a_list() {
    let settings = |entry: &str| {
        format!(
            "lookups: {{kinds: [{{apiVersion: v1, kind: ConfigMap, list: true}}], \
         public: [{{apiVersion: v1, kind: ConfigMap, {entry}}}]}}"
        )
    };
    let list = looking_up(r#""v1" "ConfigMap" "platform" """#);
    let mut open = world().with_settings(&settings("namespace: platform"));
    assert_found(&open.create(COLLEAGUE, &list));
    let everywhere = looking_up(r#""v1" "ConfigMap" "" """#);
    open.create(COLLEAGUE, &everywhere)
        .assert_refused(&["may not list"]);
    let mut named = world().with_settings(&settings("namespace: platform, name: facts"));
    named
        .create(COLLEAGUE, &list)
        .assert_refused(&["may not list"]);
}

#[test]
fn by_default_a_secret_elsewhere_must_be_public_even_for_an_administrator() {
    let mut world = world().with_settings(LISTS);
    assert_found(&world.create(ADMIN, &looking_up(r#""v1" "Secret" "shop" "login""#)));
    assert_found(&world.create(ADMIN, &looking_up(SHARED_CONFIG)));
    for read in [
        OTHER_SECRET,
        r#""v1" "Secret" "bank" """#,
        r#""v1" "Secret" "" """#,
    ] {
        world
            .create(ADMIN, &looking_up(read))
            .assert_refused(&["acrossNamespaces"]);
        assert_eq!(world.calls, [""; 0]);
    }
    let public =
        "lookups: {public: [{apiVersion: v1, kind: Secret, namespace: bank, name: login}]}";
    assert_found(
        &world
            .with_settings(public)
            .create(TENANT, &looking_up(OTHER_SECRET)),
    );
}

#[test]
fn a_namespace_has_no_secrets_of_its_own() {
    let namespace = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "bank"}});
    let namespace = namespace.patched_by(r#"{{ $_ := fromSecret "bank" "login" "key" }}"#);
    world()
        .create(ADMIN, &namespace)
        .assert_refused(&["acrossNamespaces"]);
}

#[test]
fn always_leaves_it_to_the_review() {
    let mut world = world().with_settings("lookups: {acrossNamespaces: Always}");
    assert_found(&world.create(ADMIN, &looking_up(OTHER_SECRET)));
    world
        .create(TENANT, &looking_up(OTHER_SECRET))
        .assert_refused(&["may not get"]);
}

#[test]
fn never_leaves_the_own_namespace_and_what_is_public() {
    let settings =
        "lookups: {acrossNamespaces: Never, public: [{apiVersion: example.com/v1, kind: Region}]}";
    let mut world = world().with_settings(settings);
    assert_found(&world.create(ADMIN, &looking_up(OWN_CONFIG)));
    assert_found(&world.create(ADMIN, &looking_up(r#""example.com/v1" "Region" "" "one""#)));
    for read in [
        SHARED_CONFIG,
        r#""v1" "Node" "" "one""#,
        r#""v1" "Node" "shop" "one""#,
    ] {
        world
            .create(ADMIN, &looking_up(read))
            .assert_refused(&["is Never"]);
    }
}

#[test]
fn names_are_validated_before_any_call() {
    let mut world = world();
    let long = "a".repeat(254);
    for (part, arguments) in [
        ("name", r#""v1" "ConfigMap" "shop" "two words""#),
        ("name", r#""v1" "ConfigMap" "shop" "a/b""#),
        ("name", r#""v1" "ConfigMap" "shop" "what?""#),
        ("name", r#""v1" "ConfigMap" "shop" "100%""#),
        ("name", r#""v1" "ConfigMap" "shop" "..""#),
        ("name", &format!(r#""v1" "ConfigMap" "shop" "{long}""#)),
        ("namespace", r#""v1" "ConfigMap" "Shop" "facts""#),
        ("kind", r#""v1" "Config Map" "shop" "facts""#),
        ("apiVersion", r#""/v1" "Secret" "shop" "facts""#),
        ("apiVersion", r#""a/b/v1" "ConfigMap" "shop" "facts""#),
    ] {
        let answer = world.create(ADMIN, &looking_up(arguments));
        answer.assert_refused(&[&format!("the {part} is not valid")]);
        assert_eq!(world.calls, [""; 0]);
    }
    let role = looking_up(r#""rbac.authorization.k8s.io/v1" "ClusterRole" "" "system:node""#);
    assert_eq!(
        world.create(ADMIN, &role).object()["data"]["found"],
        "false"
    );
}

struct Answering(Value);

impl Cluster for Answering {
    fn get(&mut self, _: &Reference) -> Result<String, ClusterError> {
        Ok(self.0.to_string())
    }

    fn list(&mut self, _: &Reference, extent: Extent<'_>) -> Result<String, ClusterError> {
        extent.cut(json!({"items": [self.0]}).to_string())
    }

    fn can_i(&mut self, _: &AccessReview<'_>) -> Result<bool, ClusterError> {
        Ok(true)
    }
}

#[test]
fn the_reply_must_be_what_was_asked_for() {
    let reply_for = |arguments: &str, reply: &Value| {
        let request = request("CREATE", ADMIN, &looking_up(arguments), None);
        let payload = json!({"request": request, "settings": yaml(LISTS)}).to_string();
        admit(payload.as_bytes(), &mut Answering(reply.clone())).to_reply()
    };
    let list = r#""v1" "ConfigMap" "shop" """#;
    let right = source("ConfigMap", "shop", "facts", json!({}));
    assert_holds(&reply_for(OWN_CONFIG, &right), &[r#""found":"true""#]);
    assert_holds(&reply_for(list, &right), &[r#""found":"true""#]);
    for (read, wrong) in [
        (OWN_CONFIG, right.with("metadata.name", "other")),
        (OWN_CONFIG, right.with("metadata.namespace", "bank")),
        (OWN_CONFIG, right.with("metadata.namespace", Value::Null)),
        (OWN_CONFIG, right.with("kind", "Secret")),
        (OWN_CONFIG, json!([])),
        (list, right.with("metadata.namespace", "bank")),
        (list, right.with("kind", "Secret")),
    ] {
        assert_holds(&reply_for(read, &wrong), &["not what was asked for"]);
    }
}

#[test]
fn a_cluster_scoped_kind_is_reviewed_at_cluster_scope() {
    let node = looking_up(r#""v1" "Node" "shop" "one""#);
    let mut world = world();
    world
        .create(TENANT, &node)
        .assert_refused(&["ClusterRoleBinding"]);
    assert_eq!(
        world.calls,
        [
            "can_i get nodes /one as inlay:namespace:shop",
            "can_i get nodes /one"
        ]
    );
    assert_found(&world.create(ADMIN, &node));
}

#[test]
fn an_unknown_scope_is_found_by_a_get_without_a_namespace() {
    let settings = "lookups: {kinds: [{apiVersion: example.com/v1, kind: Region, resource: regions}, \
        {apiVersion: example.com/v1, kind: Widget, resource: widgets}]}";
    let mut world = world().with_settings(settings);
    let region = looking_up(r#""example.com/v1" "Region" "shop" "one""#);
    world
        .create(TENANT, &region)
        .assert_refused(&["may not get"]);
    assert_eq!(
        world.calls[1..],
        [
            "get Region inlay-scope-probe",
            "can_i get regions /one as inlay:namespace:shop",
            "can_i get regions /one"
        ]
    );
    assert_found(&world.create(
        TENANT,
        &looking_up(r#""example.com/v1" "Widget" "shop" "app""#),
    ));
}

#[test]
fn a_plural_is_stated_or_confirmed_but_never_guessed() {
    let lookup = looking_up(r#""example.com/v1" "Widget" "shop" "app""#);
    let mut world = world();
    world
        .create(TENANT, &lookup)
        .assert_refused(&["lookups.kinds", "kind: Widget"]);
    assert_eq!(world.calls.last().unwrap(), "can_i get * shop/app");
    assert_found(&world.create(ADMIN, &lookup));

    let crd = yaml(
        "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, \
         metadata: {name: widgets.example.com}, \
         spec: {group: example.com, scope: Namespaced, names: {kind: Widget, plural: widgets}}}",
    );
    world.objects.push(crd.with("spec.names.kind", "Gadget"));
    world
        .create(TENANT, &lookup)
        .assert_refused(&["lookups.kinds"]);
    world.objects.push(crd);
    assert_found(&world.create(TENANT, &lookup));
    assert_eq!(world.calls[1], "can_i get widgets shop/app");

    let stated = "lookups: {kinds: [{apiVersion: example.com/v1, kind: Widget, resource: things, namespaced: true}]}";
    let mut world = world.with_settings(stated);
    assert_found(&world.create(TENANT, &lookup));
    assert_eq!(
        world.calls,
        ["can_i get things shop/app", "get Widget shop/app"]
    );
}

#[test]
fn only_kinds_that_opt_in_are_listed_by_rules_too() {
    let list = looking_up(r#""v1" "ConfigMap" "shop" """#);
    let mut closed = world();
    closed.create(ADMIN, &list).assert_refused(&["list: true"]);
    assert_eq!(closed.calls, [""; 0]);
    let rule = one_rule(
        &list,
        json!({"patch": list["metadata"]["annotations"][PATCH]}),
    );
    let answer = closed
        .with_settings(&rule)
        .create(ADMIN, &config_map(json!({})));
    answer.assert_refused(&["rule \"only\"", "list: true"]);

    let mut open = world().with_settings(LISTS);
    assert_found(&open.create(TENANT, &list));
    assert_eq!(open.calls[0], "can_i list configmaps shop/");
    open.create(COLLEAGUE, &list)
        .assert_refused(&["verbs: [list]"]);
}

#[test]
fn some_requests_get_only_public_reads() {
    let own = looking_up(OWN_CONFIG);
    let owned = own.with("metadata.ownerReferences", json!([{"controller": true}]));
    let scoped = |scopes: Value| {
        let extra = json!({"scopes.authorization.openshift.io": scopes});
        request("CREATE", ADMIN, &own, None).with("userInfo.extra", extra)
    };
    let by = |user: &str| request("CREATE", user, &own, None);
    let narrowed = [
        by("system:kube-controller-manager"),
        by("system:node:one"),
        by("system:serviceaccount:kube-system:job-controller"),
        by("system:serviceaccount:openshift-infra:build-controller"),
        by(""),
        scoped(json!(["user:info"])),
    ];
    let public = "lookups: {public: [{apiVersion: v1, kind: ConfigMap, name: facts}]}";
    for request in narrowed {
        let mut closed = world();
        closed
            .send(request.clone())
            .assert_refused(&["only public reads"]);
        assert_eq!(closed.calls, [""; 0]);
        assert_found(&closed.with_settings(public).send(request));
    }
    for request in [
        request("CREATE", ADMIN, &owned, None),
        by("system:serviceaccount:gitops:applier"),
        scoped(json!(["user:info", "user:full"])),
    ] {
        assert_found(&world().send(request));
    }
}

#[test]
fn a_repeated_read_is_one_call_and_free() {
    let reading = |names: usize| {
        let body = r#"{{ $_ := lookup "v1" "ConfigMap" "shop" (print "n" .) }}"#.repeat(3);
        config_map(json!({})).patched_by(&format!("{{{{ range {names} }}}}{body}{{{{ end }}}}"))
    };
    let mut world = world();
    assert_eq!(
        world
            .create(TENANT, &reading(100))
            .object()
            .receipt()
            .reads
            .len(),
        100
    );
    assert_eq!(world.calls.len(), 200);
    world
        .create(TENANT, &reading(101))
        .assert_refused(&["reads limit"]);
}

#[test]
fn each_failed_call_refuses_and_says_what_would_fix_it() {
    let capability = ClusterError::CapabilityNotGranted("kubernetes/can_i".into());
    for (failing, error, cure) in [
        (
            "ConfigMap",
            ClusterError::KindNotGranted,
            "{apiVersion: v1, kind: ConfigMap} to its contextAwareResources",
        ),
        (
            "ConfigMap",
            ClusterError::Forbidden,
            "resources: [configmaps]",
        ),
        (
            "ConfigMap",
            ClusterError::Failed("no route".into()),
            "no route",
        ),
        ("ConfigMap", ClusterError::OutOfTime, "time limit"),
        ("can_i", ClusterError::Forbidden, "subjectaccessreviews"),
        ("can_i", capability, "kubernetes/can_i"),
        ("can_i", ClusterError::KindAbsent, "try again"),
    ] {
        let mut world = world();
        world.failing.push((failing, error));
        world
            .create(ADMIN, &looking_up(OWN_CONFIG))
            .assert_refused(&[cure]);
    }
    let nowhere = looking_up(r#""v1" "ConfigMap" "" "facts""#);
    world()
        .create(TENANT, &nowhere)
        .assert_refused(&["give a namespace"]);
}

#[test]
fn a_rule_reads_without_a_review_except_from_tpl() {
    let target = config_map(json!({"text": r#"{{ fromSecret "bank" "login" "key" }}"#}));
    let rule = |patch: &str| world().with_settings(&one_rule(&target, json!({"patch": patch})));
    let mut direct = rule(r#"data: {a: '{{ fromSecret "bank" "login" "key" }}'}"#);
    assert_eq!(
        direct.create(COLLEAGUE, &target).object()["data"]["a"],
        "YmFuay1zZWNyZXQ="
    );
    assert_eq!(direct.calls, ["get Secret bank/login"]);

    // The rule's own read must not open the same one to the text.
    let mut indirect =
        rule(r#"{{ $_ := fromSecret "bank" "login" "key" }}data: {a: '{{ tpl .data.text . }}'}"#);
    indirect
        .create(TENANT, &target)
        .assert_refused(&["may not read"]);
    let own = target.with("data.text", r#"{{ fromConfigMap "shop" "facts" "key" }}"#);
    assert_eq!(indirect.create(TENANT, &own).object()["data"]["a"], "own");
    indirect
        .create(COLLEAGUE, &own)
        .assert_refused(&["may not get"]);
}
