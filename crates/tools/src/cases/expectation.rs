//! What a case expects, and how a result differs from it.

use inlay_policy::settings::RULES_RECEIPT;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::matching::{Lists, difference, project, without_annotations};
use super::section::{Files, Section};
use super::selection::Selection;
use crate::input::Document;
use crate::objects::fields::Fields;
use crate::output::diagnostic::{Diagnostic, Result};
use crate::output::format::counted;
use crate::simulate::{Admission, Simulator, fold_string_data};

const KEYS: [&str; 8] = [
    "creates",
    "object",
    "contains",
    "includes",
    "unchanged",
    "reject",
    "warnings",
    "idempotent",
];

pub(super) struct Expectation {
    outcome: Outcome,
    /// Texts that the warnings must hold. With none, there must be no warning.
    warnings: Option<Vec<String>>,
    /// A part of each object that rules create in the Namespace, in the order of the rules.
    creates: Option<Vec<Map<String, Value>>>,
    /// Whether a second run on the result must change nothing.
    pub is_idempotent: bool,
}

enum Outcome {
    Object(Value),
    Part(Value, Lists),
    Unchanged,
    /// Texts that the refusal must hold.
    Reject(Vec<String>),
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a text or a list of texts")]
enum Texts {
    One(String),
    Many(Vec<String>),
}

impl Expectation {
    pub fn read(document: &Document, selection: &Selection, files: &mut Files<'_>) -> Result<Self> {
        let expect = Section::new(document, &KEYS)?;
        let texts = |key| -> Result<_> {
            Ok(expect.value(key)?.map(|texts| match texts {
                Texts::One(text) => vec![text],
                Texts::Many(texts) => texts,
            }))
        };
        let part = |key, lists| -> Result<_> {
            Ok(expect
                .value(key)?
                .map(|part| Outcome::Part(Value::Object(part), lists)))
        };
        let object = selection.pick(&expect, "object", &expect.objects("object", files)?)?;
        let outcomes = [
            object.map(|object| Outcome::Object(object.value)),
            part("contains", Lists::Whole)?,
            part("includes", Lists::Some)?,
            (expect.value("unchanged")? == Some(true)).then_some(Outcome::Unchanged),
            texts("reject")?.map(Outcome::Reject),
        ];
        let creates: Option<Vec<_>> = expect.value("creates")?;
        let admitted = creates
            .as_ref()
            .map(|_| Outcome::Part(Map::new().into(), Lists::Whole));
        let mut outcomes = outcomes.into_iter().flatten();
        let (Some(outcome), None) = (outcomes.next().or(admitted), outcomes.next()) else {
            let message = "expect needs exactly one of object, contains, includes, unchanged: true and reject";
            return Err(document.error(message).into());
        };
        let idempotent: Option<bool> = expect.value("idempotent")?;
        if idempotent.is_some_and(|is| !is || matches!(outcome, Outcome::Reject(_))) {
            let message = "idempotent can only be true, and only for an object that is admitted";
            return Err(document.error(message).into());
        }
        Ok(Self {
            outcome,
            creates,
            warnings: texts("warnings")?,
            is_idempotent: idempotent.is_some(),
        })
    }

    /// How the objects that rules create differ from the expected ones.
    pub fn mismatches_of_created(&self, created: &[Value]) -> Vec<String> {
        match &self.creates {
            None => Vec::new(),
            Some(parts) if parts.len() != created.len() => {
                let titles = created.iter().map(|it| format!("\n{}", it.title()));
                let (expected, found) = (counted(parts.len(), "created object"), created.len());
                vec![format!(
                    "expected {expected}, and rules create {found}{}",
                    String::from_iter(titles)
                )]
            }
            Some(parts) => {
                let compare = |(part, object): (&Map<_, _>, &Value)| {
                    let mismatch = compare_part(part.clone().into(), object, Lists::Whole)?;
                    Some(format!("{}: {mismatch}", object.title()))
                };
                parts.iter().zip(created).filter_map(compare).collect()
            }
        }
    }

    pub fn mismatches(
        &self,
        sent: &Value,
        admission: &Admission,
        simulator: &Simulator,
    ) -> Vec<String> {
        let refusals = || listed(admission.refusals());
        let of_outcome = match (&self.outcome, &admission.object) {
            (Outcome::Reject(texts), None) => lacking(texts, admission.refusals())
                .map(|text| format!("expected a refusal that says {text:?}{}", refusals())),
            (Outcome::Reject(_), Some(_)) => {
                Some("expected a refusal, but the object is admitted".into())
            }
            (_, None) => Some(format!("the object is refused{}", refusals())),
            (Outcome::Part(part, lists), Some(object)) => {
                compare_part(part.clone(), object, *lists)
            }
            (Outcome::Unchanged, Some(object)) => compare_whole(sent.clone(), object, simulator),
            (Outcome::Object(expected), Some(object)) => {
                compare_whole(expected.clone(), object, simulator)
            }
        };
        let of_warnings = self
            .warnings
            .as_ref()
            .and_then(|texts| match texts.is_empty() {
                true => admission
                    .warnings()
                    .next()
                    .map(|_| "expected no warning".to_owned()),
                false => lacking(texts, admission.warnings())
                    .map(|text| format!("expected a warning that says {text:?}")),
            });
        of_outcome.into_iter().chain(of_warnings).collect()
    }
}

/// The first text that none of the diagnostics holds.
fn lacking<'t, 'd>(
    texts: &'t [String],
    found: impl Iterator<Item = &'d Diagnostic> + Clone,
) -> Option<&'t String> {
    texts.iter().find(|text| {
        !found
            .clone()
            .any(|each| each.message.contains(text.as_str()))
    })
}

fn listed<'d>(found: impl Iterator<Item = &'d Diagnostic>) -> String {
    found.map(|each| format!("\n{each}")).collect()
}

/// Receipts are left aside.
fn compare_whole(mut expected: Value, admitted: &Value, simulator: &Simulator) -> Option<String> {
    simulator.prepare(&mut expected);
    let policies = simulator.policies.iter();
    let receipts: Vec<String> = policies
        .map(|each| each.settings.annotations.receipt_key())
        .chain([RULES_RECEIPT.to_owned()])
        .collect();
    compare(
        &without_annotations(expected, &receipts),
        &without_annotations(admitted.clone(), &receipts),
    )
}

/// An admitted Secret has no `stringData`, so what is expected there is looked for in `data`.
fn compare_part(mut part: Value, admitted: &Value, lists: Lists) -> Option<String> {
    if let Some(plain) = part
        .map_mut("/stringData")
        .filter(|_| admitted.is("", "Secret"))
    {
        plain.retain(|_, value| !value.is_null());
        fold_string_data(&mut part);
    }
    compare(&part, &project(admitted, &part, lists))
}

fn compare(expected: &Value, admitted: &Value) -> Option<String> {
    let diff = difference(("expected", expected), ("admitted", admitted))?;
    Some(format!(
        "the admitted object is not the expected one\n{diff}"
    ))
}
