//! Turns patch-operator's `Patch` and `ResourceLocker` resources into rules.

mod locked;
mod locker;
mod resource;
mod rule;

use serde_json::{Value, json};

use crate::input::Document;
use crate::objects::fields::Fields;
use crate::objects::kinds::Kinds;
use crate::output::diagnostic::{Diagnostic, Result};
use resource::GROUP;
pub(crate) use resource::{Converter, is_importable};

const NOT_FOLLOWED: &str = "nothing reconciles: a rule runs when its target is written, not when a source changes; \
    run `inlay refresh` for targets that exist and after a source has changed, or import with --follow";
const FOLLOWED: &str = "the rules follow their sources only if the settings also have a controller, which \
    `inlay manifest` then installs";
const FAILURES: &str = "as under the operator, a patch that fails blocks no write: each rule has failurePolicy: \
    Ignore, and is skipped with a warning while its source is missing";
const CREATED: &str = "the rules with create: true keep the locked resources only if the settings also have a \
    controller; stop the operator before you delete a ResourceLocker, or it deletes them";

/// The result of an import.
pub struct Imported {
    /// Settings with a rule for each patch that can work.
    pub settings: Value,
    /// An error for each patch that is left out, and what else does not carry over.
    pub findings: Vec<Diagnostic>,
}

/// Imports the Patches and ResourceLockers among `objects`. It fails if there is none.
///
/// With `follow`, the rules ask the controller to keep their targets up to date.
pub fn import(objects: &[Document], follow: bool) -> Result<Imported> {
    if !objects.iter().any(is_importable) {
        let message = format!("there is no Patch or ResourceLocker of {GROUP} in the input");
        return Err(Diagnostic::error(message).into());
    }
    let kinds = Kinds::new([], objects.iter().map(|object| &object.value));
    let mut converter = Converter::new(&kinds);
    objects
        .iter()
        .filter(|each| is_importable(each))
        .for_each(|each| converter.add(each));
    // A Pod is patched only when it is created, so there is nothing to follow.
    let followed = converter.rules.iter_mut().filter(|rule| {
        follow
            && rule.get("create").is_none()
            && !rule
                .get("targetObjectRef")
                .is_some_and(|target| target.is("", "Pod"))
    });
    for rule in followed.filter_map(Value::as_object_mut) {
        rule.insert("follow".into(), true.into());
    }
    let notes = [if follow { FOLLOWED } else { NOT_FOLLOWED }, FAILURES];
    let creating = converter
        .rules
        .iter()
        .filter(|rule| rule.get("create").is_some())
        .count();
    if creating == 0 || creating < converter.rules.len() {
        converter.findings.extend(notes.map(Diagnostic::note));
    }
    converter
        .findings
        .extend((creating > 0).then(|| Diagnostic::warning(CREATED)));
    Ok(Imported {
        settings: json!({"rules": converter.rules}),
        findings: converter.findings,
    })
}
