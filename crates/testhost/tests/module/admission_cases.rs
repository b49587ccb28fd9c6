//! Sends each case of `test_data/cases/admission.jsonl` through the module.

use inlay_testhost::Request;
use serde::Deserialize;
use serde_json::Value;

use crate::support::{Admit, Expect, check_cases, path, policy, shared_with, without_receipt};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Case {
    operation: Operation,
    object: Value,
    #[serde(default)]
    old_object: Value,
    #[serde(default)]
    settings: Value,
    cluster: Vec<Value>,
    expect: Expectation,
}

#[derive(Deserialize)]
#[serde(rename_all = "UPPERCASE")]
enum Operation {
    Create,
    Update,
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Expectation {
    /// The stored object, apart from its receipt.
    Object(Value),
    /// Whether the stored object is the one that was sent, apart from its receipt.
    Unchanged(bool),
    /// Parts of the refusal's message.
    Reject(Vec<String>),
}

#[test]
fn every_admission_case_gives_its_expected_result() {
    let file = path("test_data/cases/admission.jsonl");
    check_cases(&file, |case| check(Case::deserialize(case).unwrap()));
}

fn check(case: Case) {
    let sent = case.object.clone();
    let request = match case.operation {
        Operation::Create => Request::create(case.object),
        Operation::Update => Request::update(case.old_object, case.object),
    };
    let policy = policy()
        .settings(case.settings)
        .cluster(shared_with(&sent, case.cluster));
    assert_eq!(policy.validate_settings().unwrap(), Ok(()));

    let outcome = policy.admit(&request);
    match case.expect {
        Expectation::Object(expected) => assert_eq!(outcome.admitted(), without_receipt(expected)),
        Expectation::Unchanged(expected) => {
            assert_eq!(outcome.admitted() == without_receipt(sent), expected);
        }
        Expectation::Reject(parts) => {
            outcome.assert_refused(&parts.iter().map(String::as_str).collect::<Vec<_>>());
        }
    }
    // The module sends an object back only if it changed it.
    assert_eq!(outcome.returned_object, outcome.response.patch.is_some());
}
