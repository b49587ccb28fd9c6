//! The answer to a request, and its form on the wire.

use std::fmt::Write;

use inlay_json::Json;
use serde_json::{Map, Value};

use crate::problem::Problem;
use crate::trace::PolicyTrace;

/// The audit annotation that names the rules which changed the object.
const RULES_AUDIT_KEY: &str = "rules";
/// The audit annotation that names the `Warn` rules that would have acted.
const WARNED_AUDIT_KEY: &str = "warned";

/// The answer to one admission request.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Verdict {
    /// Whether the object is admitted, and as what.
    pub outcome: Outcome,
    /// Warnings, each of one line.
    pub warnings: Vec<Problem>,
    /// The names of the rules that changed the object, in order.
    pub changed_by_rules: Vec<String>,
    /// The names of the rules of the mode `Warn` that would have changed or refused it.
    pub warned_by_rules: Vec<String>,
    /// What was done and why, if that was asked for.
    pub trace: Option<PolicyTrace>,
}

/// What becomes of the object.
#[derive(Clone, Debug)]
pub enum Outcome {
    /// The object is admitted as it was sent.
    Unchanged,
    /// The object is admitted in this patched form.
    Patched(Json),
    /// The request is refused, for one or more reasons.
    Refused(Vec<Problem>),
}

impl Verdict {
    pub(crate) fn unchanged() -> Self {
        Self {
            outcome: Outcome::Unchanged,
            warnings: Vec::new(),
            changed_by_rules: Vec::new(),
            warned_by_rules: Vec::new(),
            trace: None,
        }
    }

    pub(crate) fn refusal(problem: Problem) -> Self {
        Self {
            outcome: Outcome::Refused(vec![problem]),
            ..Self::unchanged()
        }
    }

    /// The reply to Kubewarden's `validate` call.
    ///
    /// Written by hand, because the SDK's response type would need the object parsed into a tree.
    pub fn to_reply(&self) -> String {
        let mut reply = String::new();
        let accepted = !matches!(self.outcome, Outcome::Refused(_));
        reply.push_str(if accepted {
            r#"{"accepted":true"#
        } else {
            r#"{"accepted":false"#
        });
        if !self.warnings.is_empty() {
            let warnings = self.warnings.iter().map(Problem::to_string).collect();
            push_member(&mut reply, "warnings", &warnings);
        }
        let audited = [
            (RULES_AUDIT_KEY, &self.changed_by_rules),
            (WARNED_AUDIT_KEY, &self.warned_by_rules),
        ];
        let audited = audited.into_iter().filter(|(_, names)| !names.is_empty());
        let audited: Map<_, _> = audited
            .map(|(key, names)| (key.to_owned(), names.join(",").into()))
            .collect();
        if !audited.is_empty() {
            push_member(&mut reply, "audit_annotations", &audited.into());
        }
        match &self.outcome {
            Outcome::Unchanged => {}
            Outcome::Refused(problems) => {
                push_member(&mut reply, "message", &one_per_line(problems).into());
            }
            Outcome::Patched(object) => {
                reply.push_str(r#","mutated_object":"#);
                reply.reserve_exact(object.size() + 1);
                object.write_to(&mut reply);
            }
        }
        reply.push('}');
        reply
    }
}

fn push_member(reply: &mut String, key: &str, value: &Value) {
    // Writing to a string cannot fail.
    let _ = write!(reply, r#","{key}":{value}"#);
}

pub(crate) fn one_per_line(problems: &[Problem]) -> String {
    let lines: Vec<String> = problems.iter().map(Problem::to_string).collect();
    lines.join("\n")
}
