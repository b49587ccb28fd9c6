//! The cases in `examples/`, which `inlay test` runs natively. Here more is checked: a requester
//! has only the rights that the case's cluster gives, and a policy only the kinds that it lists.
//! Every source is shared.

use std::fs;
use std::path::Path;

use inlay_testhost::{MemoryCluster, Policy, Request, User, read_objects};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::support::{Admit, Expect, path, policy, shared_with, without_receipt};

/// As much of the format in `docs/cli.md` as the examples use.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
struct Case {
    name: String,
    operation: String,
    user: Option<String>,
    object: Value,
    old_object: Value,
    cluster: Value,
    settings: Value,
    expect: Expectation,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Expectation {
    object: Value,
    contains: Option<Value>,
    creates: Option<Vec<Value>>,
    unchanged: bool,
    reject: Option<Value>,
    warnings: Option<Vec<String>>,
}

#[test]
fn every_case_of_every_example_passes() {
    for entry in fs::read_dir(path("examples")).unwrap() {
        let folder = entry.unwrap().path();
        // Kustomize and Helm make its objects, so `cluster-tests/fleet.bats` tests it.
        if folder.ends_with("fleet") {
            continue;
        }
        let cases = cases_in(&folder);
        assert!(!cases.is_empty(), "{}", folder.display());
        for case in cases {
            eprintln!("{}: {}", folder.display(), case.name);
            check(&case, &folder);
        }
    }
}

fn cases_in(folder: &Path) -> Vec<Case> {
    let files = fs::read_dir(folder)
        .unwrap()
        .map(|file| file.unwrap().path());
    let files = files.filter(|file| file.to_string_lossy().ends_with(".test.yaml"));
    let documents = files.flat_map(|file| read_objects(file).unwrap());
    let cases: Vec<_> = documents.flat_map(|cases| each(&cases).to_vec()).collect();
    let mut cases = yaml_serde::to_value(cases).unwrap();
    cases.apply_merge().unwrap();
    serde_json::from_value(json!(cases)).unwrap()
}

/// Too large for a case file.
#[test]
fn a_machine_pools_template_may_have_256_kib_of_annotations_and_many_labels() {
    let example = |file| read_objects(path("examples/machinepool").join(file)).unwrap();
    let policy = configured(example("policy.yaml").remove(0))
        .cluster(MemoryCluster::new(example("cluster.yaml")));
    let labels: Value = (0..100)
        .map(|n| (format!("example.com/l{n}"), "v"))
        .collect();
    let with_bytes = |bytes: usize| {
        let mut pool = example("machinepool.yaml").remove(0);
        let annotations = json!({"a": "x".repeat(bytes - 3), "b": "x"});
        pool["spec"]["template"]["metadata"] =
            json!({"labels": labels, "annotations": annotations});
        policy.admit(&Request::create(pool))
    };
    assert_eq!(with_bytes(256 * 1024).admitted()["spec"]["replicas"], 1);
    with_bytes(256 * 1024 + 1).assert_refused(&["metadata.annotations: must not exceed"]);
}

fn check(case: &Case, folder: &Path) {
    let one = |given| documents(given, folder).into_iter().next();
    let object = one(&case.object).unwrap();
    let request = match (case.operation.as_str(), one(&case.old_object)) {
        ("DELETE", _) => Request::delete(object.clone()),
        (_, Some(stored)) => Request::update(stored, object.clone()),
        (_, None) => Request::create(object.clone()),
    };
    let user = (case.user.as_ref()).map_or_else(User::admin, |name| User::new(name, &[]));
    let policy = configured(one(&case.settings).unwrap_or_default())
        .cluster(shared_with(&object, documents(&case.cluster, folder)));
    assert_eq!(policy.validate_settings().unwrap(), Ok(()));
    let outcome = policy.admit(&request.by(&user));

    let expect = &case.expect;
    if let Some(texts) = &expect.reject {
        let texts: Vec<_> = each(texts).iter().filter_map(Value::as_str).collect();
        outcome.assert_refused(&texts);
    } else if let Some(part) = &expect.contains {
        assert_contains(&outcome.admitted(), part);
    } else if let Some(parts) = &expect.creates {
        let settings = one(&case.settings).unwrap();
        for part in parts {
            let cluster = documents(&case.cluster, folder);
            assert_contains(&created(part, &settings, outcome.admitted(), cluster), part);
        }
    } else if expect.unchanged {
        assert!(outcome.response.allowed, "{}", outcome.message());
        assert!(!outcome.returned_object);
    } else {
        let expected = without_receipt(one(&expect.object).unwrap());
        assert_eq!(outcome.admitted(), expected);
    }
    if let Some(texts) = &expect.warnings {
        let said = outcome.warnings().join("\n");
        assert_eq!(said.is_empty(), texts.is_empty(), "{said}");
        assert!(texts.iter().all(|text| said.contains(text)), "{said}");
    }
}

/// What the module makes of the controller's empty object of this kind.
fn created(part: &Value, settings: &Value, namespace: Value, mut cluster: Vec<Value>) -> Value {
    let mut rules = each(&settings["rules"]).iter();
    let rule = rules
        .find(|it| it["targetObjectRef"]["kind"] == part["kind"])
        .unwrap();
    let target = &rule["targetObjectRef"];
    let labels = json!({"inlay/created-by": rule["name"], "inlay/not filled in": ""});
    let metadata = json!({"name": target["name"], "namespace": namespace["metadata"]["name"], "labels": labels});
    let empty =
        json!({"apiVersion": target["apiVersion"], "kind": target["kind"], "metadata": metadata});
    cluster.push(namespace);
    let policy = configured(settings.clone()).cluster(MemoryCluster::new(cluster));
    let object = policy.admit(&Request::create(empty)).admitted();
    assert_eq!(
        object["metadata"]["labels"],
        json!({"inlay/created-by": rule["name"]})
    );
    object
}

/// The module under bare settings, or under a ClusterAdmissionPolicy.
fn configured(given: Value) -> Policy {
    let Some(spec) = given.get("spec") else {
        return policy().settings(given);
    };
    let kinds = each(&spec["contextAwareResources"]).iter().cloned();
    let kinds = kinds.map(|kind| serde_json::from_value(kind).unwrap());
    (policy().settings(spec["settings"].clone())).granted_kinds(kinds)
}

fn each(one_or_many: &Value) -> &[Value] {
    match one_or_many {
        Value::Null => &[],
        Value::Array(many) => many,
        one => std::slice::from_ref(one),
    }
}

/// A case gives documents in place, or by the path of their file.
fn documents(given: &Value, folder: &Path) -> Vec<Value> {
    let read = |entry: &Value| match entry.as_str() {
        Some(file) => read_objects(folder.join(file)).unwrap(),
        None => vec![entry.clone()],
    };
    each(given).iter().flat_map(read).collect()
}

/// A map may have more keys, a list no more items. Null stands for absent.
fn assert_contains(whole: &Value, part: &Value) {
    match (whole, part) {
        (Value::Object(_), Value::Object(part)) => {
            (part.iter()).for_each(|(key, part)| assert_contains(&whole[key], part));
        }
        (Value::Array(whole), Value::Array(part)) if whole.len() == part.len() => {
            (whole.iter().zip(part)).for_each(|(whole, part)| assert_contains(whole, part));
        }
        _ => assert_eq!(whole, part),
    }
}
