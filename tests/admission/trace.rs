//! The trace that a dry run can ask for.

use inlay_policy::trace::{ANNOTATION, Access, Reason, Rights, Subject, TRACE_MANAGER, Trace};
use serde_json::{Value, json};

use crate::harness::*;

const RULES: &str = "
rules:
- {name: first, targetObjectRef: {apiVersion: v1, kind: ConfigMap}, patch: 'data: {by: rule, same: x}'}
- {name: elsewhere, targetObjectRef: {apiVersion: v1, kind: ConfigMap, namespace: other}, validate: x}
";

fn world() -> World {
    World::holding([source("Secret", "shop", "db", json!({"name": "aGlkZGVu"}))])
}

fn manifest() -> Value {
    config_map(json!({"same": "x"})).patched_by(
        r#"{{ $name := fromSecret "shop" "db" "name" | b64dec }}
data: {a: {{ $name }}, b: "{{ empty (lookup "v1" "ConfigMap" "shop" $name) }}"}"#,
    )
}

fn asking(user: &str, object: &Value) -> Value {
    request("CREATE", user, object, None)
        .with("dryRun", true)
        .with("options.fieldManager", TRACE_MANAGER)
}

fn text(answer: &Answer) -> String {
    answer.object()["metadata"]["annotations"][ANNOTATION]
        .as_str()
        .unwrap()
        .to_owned()
}

#[test]
fn both_policies_say_what_ran_and_why_and_show_no_value() {
    let annotated = world().send(asking(TENANT, &manifest())).object();
    let mut rules = world().with_settings(&format!("annotations: {{enabled: false}}{RULES}"));
    let text = text(&rules.send(asking(TENANT, &annotated)));
    assert!(
        !text.contains("hidden") && !text.contains("aGlkZGVu"),
        "{text}"
    );
    let trace = Trace::parse(&text).unwrap();
    let [annotation, first, elsewhere] = trace.steps().collect::<Vec<_>>()[..] else {
        panic!("{text}");
    };
    assert_eq!(trace.policies.len(), 2);
    assert_eq!(
        (annotation.reason, &annotation.rights),
        (
            Reason::Applied,
            &Some(Rights::Shares("inlay:namespace:shop".to_owned()))
        )
    );
    let reads = annotation.reads.iter().map(|read| {
        (
            read.source.as_ref().map(ToString::to_string),
            read.access,
            read.found,
        )
    });
    let expected = [
        (
            Some("Secret shop/db".to_owned()),
            Access::Reviewed,
            Some(true),
        ),
        (None, Access::Reviewed, Some(false)),
    ];
    assert_eq!(reads.collect::<Vec<_>>(), expected);
    assert_eq!(annotation.changed, ["/data/a", "/data/b"]);
    assert_eq!(first.subject, Subject::Rule("first".to_owned()));
    assert_eq!(
        json!([first.changed, first.sets]),
        json!([["/data/by"], ["/data/by", "/data/same"]])
    );
    assert_eq!(
        (elsewhere.reason, elsewhere.ran()),
        (Reason::OtherNamespace, false)
    );
}

#[test]
fn a_refusal_comes_back_in_the_trace() {
    let answer = world().send(asking(COLLEAGUE, &manifest()));
    assert_eq!(answer.object().without_annotation(ANNOTATION), manifest());
    let policy = Trace::parse(&text(&answer)).unwrap().policies.remove(0);
    assert_holds(&policy.refusals[0], &["may not get Secret shop/db"]);
    assert_eq!(policy.steps[0].reads[0].access, Access::Denied);
}

#[test]
fn a_real_write_gets_no_trace_and_stores_none() {
    let real = |user| asking(user, &manifest().annotated(ANNOTATION, "{}")).with("dryRun", false);
    assert_eq!(
        world().send(real(TENANT)).object()["metadata"]["annotations"].get(ANNOTATION),
        None
    );
    world()
        .send(real(COLLEAGUE))
        .assert_refused(&["may not get"]);
}
