//! Compares the engine with what Go, Sprig and Helm answered.

mod support;

use std::collections::BTreeMap;

use inlay_template::ErrorKind;
use serde::Deserialize;
use serde_json::value::RawValue;

#[derive(Deserialize)]
struct Case {
    name: String,
    #[serde(alias = "function")]
    feature: String,
    template: String,
    data: Box<RawValue>,
    /// None if Go fails, or prints `<no value>`.
    output: Option<String>,
    /// Whether Go fails to parse the template.
    #[serde(default)]
    syntax: bool,
    /// Whether Go stops at a call of `fail`.
    #[serde(default)]
    fail: bool,
}

impl Case {
    fn expected(&self) -> Result<&str, ErrorKind> {
        match &self.output {
            // This function is refused by name, whatever Go makes of it.
            _ if self.syntax || self.feature == "derivePassword" => Err(ErrorKind::Syntax),
            _ if self.fail => Err(ErrorKind::Fail),
            output => output.as_deref().ok_or(ErrorKind::Evaluation),
        }
    }
}

fn check(file: &str) {
    let cases: Vec<Case> = support::cases(file);
    assert!(!cases.is_empty());
    let mut failures: BTreeMap<&str, Vec<String>> = BTreeMap::new();
    for case in &cases {
        let actual = support::render(&case.template, case.data.get()).map(|rendered| rendered.text);
        let expected = case.expected();
        if actual.as_deref().map_err(|error| error.kind()) != expected {
            let actual = actual.map_err(|error| format!("{:?}: {error}", error.kind()));
            let failure = format!(
                "  {}: {}\n    expected {expected:?}\n    got {actual:?}",
                case.name, case.template
            );
            failures.entry(&case.feature).or_default().push(failure);
        }
    }
    let report: Vec<String> = failures
        .iter()
        .map(|(feature, failed)| {
            format!("{feature}: {} failed\n{}", failed.len(), failed.join("\n"))
        })
        .collect();
    assert!(report.is_empty(), "\n{}", report.join("\n"));
}

#[test]
fn the_language_agrees_with_go() {
    check("templates.jsonl");
}

#[test]
fn functions_agree_with_sprig_and_helm() {
    check("functions.jsonl");
}

#[test]
fn functions_agree_with_sprig_on_awkward_input() {
    check("functions-more.jsonl");
}

#[test]
fn the_language_and_core_functions_agree_with_go_on_awkward_input() {
    check("templates-more.jsonl");
}
