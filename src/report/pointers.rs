//! Puts the fields that a step has patched into its trace.

use inlay_budget::Budget;
use inlay_json::Json;

use crate::object::condense::condense;
use crate::object::secrecy::Secrets;
use crate::object::{diff, path};
use crate::problem::Problem;
use crate::trace::Step;
use crate::undo::Undone;

/// A trace comes back in an annotation, so each of its lists is kept to this many bytes.
const MOST_BYTES: usize = 8192;

/// What a step did, as [paths](path).
pub(crate) struct Fields<'f> {
    /// The fields that the step's patch names.
    pub named: Vec<String>,
    /// The object before and after the step.
    pub run: (&'f Json, &'f Json),
    /// The fields that the step leaves different from the sent object.
    pub changed: Vec<String>,
    /// What was undone of the step's last run.
    pub undone: Vec<&'f Undone<'f>>,
    pub secrets: &'f Secrets,
}

/// Records `fields` in `step` as JSON pointers into `result`, or into `sent` for removed fields.
pub(crate) fn record_fields(
    step: &mut Step,
    fields: Fields<'_>,
    (sent, result): (&Json, &Json),
) -> Result<(), Problem> {
    // Asking for a trace must not make a request run into a limit.
    let budget = &Budget::times(4);
    let Fields {
        named: mut sets,
        run,
        changed,
        undone,
        secrets,
    } = fields;
    let has_secret_keys = secrets.has_keys || undone.iter().any(|it| it.has_secret_keys());
    let pointers = |fields: &[String], objects: &[&Json], is_each: bool| {
        let mut found = Vec::new();
        for field in fields {
            let field = if has_secret_keys {
                path::outermost_field(field)
            } else {
                field
            };
            for object in objects {
                let pointer = path::to_pointer(object, field, budget)?.filter(|it| !it.is_empty());
                let is_found = pointer.is_some();
                found.extend(pointer);
                if is_found && !is_each {
                    break;
                }
            }
        }
        condense(&found, MOST_BYTES, budget)
    };
    sets.extend(diff::fields(run.0, run.1, budget)?);
    let mut secret = Vec::from_iter(
        undone
            .iter()
            .flat_map(|it| it.secret_fields())
            .map(str::to_owned),
    );
    for field in sets.iter().filter(|_| secrets.is_any()) {
        let shown = secrets.shown(field);
        if shown != field {
            secret.push(
                path::ancestor(field, path::depth(shown) + 1)
                    .unwrap_or(field)
                    .to_owned(),
            );
        } else if let Some(value) = path::find(run.1, field, budget)?
            && !secrets.is_public_value(value, budget)?
        {
            secret.push(field.clone());
        }
    }
    step.changed = pointers(&changed, &[result, sent], false)?;
    step.sets = pointers(&sets, &[result, sent], false)?;
    step.secret = pointers(&secret, &[result, sent], true)?;
    Ok(())
}
