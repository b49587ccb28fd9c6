//! What one run did to the object, and how that goes into the receipt.

use inlay_budget::Budget;
use inlay_json::{Json, Kind};
use inlay_template::Value;
use inlay_values::Form;

use super::guard::{MOST_BYTES, NEW_ITEM};
use super::receipt::Receipt;
use super::replacement::Replacements;
use crate::object::condense::{OVERHEAD, condense};
use crate::object::diff::{self, ChangeKind};
use crate::object::path;
use crate::problem::Problem;
use crate::render::Notes;

/// Others put their own members into these maps, so they never count as the patch's.
const SHARED_MAPS: [&str; 2] = ["/labels", "/annotations"];

#[derive(Default)]
pub(super) struct Footprint {
    /// What the run changed.
    pub changed: Vec<String>,
    /// What the patch names, changed or not.
    pub named: Vec<String>,
    /// What an update may not change without running the patch.
    guarded: Vec<String>,
    added: Vec<String>,
    reads_object: bool,
    replacements: Replacements,
}

/// One pass of the patch over an object.
pub(super) struct Pass {
    pub given: Json,
    pub result: Json,
    /// The value that the template was given.
    pub dot: Value,
    pub notes: Notes,
}

impl Pass {
    pub fn has_read_object(&self) -> bool {
        self.dot.was_read() || self.notes.has_read_object
    }
}

impl Footprint {
    pub fn of(pass: &Pass, form: Form, budget: &Budget) -> Result<Self, Problem> {
        let Pass {
            given,
            result,
            dot,
            notes,
        } = pass;
        let mut footprint = Self {
            reads_object: pass.has_read_object(),
            named: notes.named.clone(),
            ..Self::default()
        };
        for change in diff::between(given, result, budget)? {
            let is_shared = path::depth(&change.path) < 2
                || SHARED_MAPS.iter().any(|map| change.path.ends_with(map));
            if change.kind == ChangeKind::Added
                || (change.kind == ChangeKind::AddedParent && !is_shared)
            {
                footprint.added.push(change.path.clone());
            }
            if change.kind != ChangeKind::AddedParent {
                footprint.changed.push(change.path);
            }
        }
        match form {
            Form::Patch(_) => footprint.guard_fields(dot, given, budget)?,
            // A token is guarded wherever it turns up, and a field that no longer holds one is free.
            Form::Tokens => match Replacements::of(notes) {
                Some(replacements) => footprint.replacements = replacements,
                None => footprint.reads_object = true,
            },
            // Anyone may put a value in a default's place, and the next run fills what they remove.
            _ => footprint.reads_object = true,
        }
        if notes.has_secret_keys {
            footprint.hide_keys();
        }
        Ok(footprint)
    }

    fn guard_fields(&mut self, dot: &Value, given: &Json, budget: &Budget) -> Result<(), Problem> {
        for field in &self.changed {
            // A template that reads a list may well patch each of its items, a new one too.
            if let Seen::List(list) = seen(dot, given, field, budget)? {
                self.guarded.push(path::join(&list, NEW_ITEM));
            }
            self.guarded.push(field.clone());
        }
        for field in &self.named {
            // A field that the template read and left as it was is not the patch's to keep.
            if matches!(seen(dot, given, field, budget)?, Seen::No) {
                self.guarded.push(field.clone());
            }
        }
        Ok(())
    }

    /// For a patch whose keys are made from a Secret: no path may go below the object's own fields.
    fn hide_keys(&mut self) {
        for field in self.guarded.iter_mut().chain(&mut self.changed) {
            *field = path::outermost_field(field).to_owned();
        }
        self.added.clear();
    }

    /// A template may print a field only while it is absent or a placeholder, so what earlier runs
    /// of the same patch recorded stays.
    pub fn record(
        &self,
        receipt: &mut Receipt,
        result: &Json,
        is_from_manifest: bool,
        budget: &Budget,
    ) -> Result<(), Problem> {
        let mut guarded = self.guarded.clone();
        let mut added = self.added.clone();
        let mut gone = Vec::new();
        for field in std::mem::take(&mut receipt.added) {
            match path::find(result, &field, budget)? {
                Some(_) => added.push(field),
                None => gone.push(field),
            }
        }
        for field in &receipt.paths {
            if !receipt.is_complete() {
                guarded.push(path::from_pointer(result, field, budget)?);
            } else if !gone.contains(field) {
                guarded.push(field.clone());
            }
        }
        receipt.paths = condense(&guarded, MOST_BYTES, budget)?;
        receipt.added = outermost_that_fit(added);
        self.replacements.record(receipt, is_from_manifest);
        receipt.reads_object |= self.reads_object;
        receipt.mark_complete();
        Ok(())
    }
}

/// How much of a field a template has read.
enum Seen {
    No,
    Field,
    /// The list with this path, which holds the field.
    List(String),
}

fn seen(dot: &Value, object: &Json, field: &str, budget: &Budget) -> Result<Seen, Problem> {
    let (mut value, mut json) = (dot.clone(), Some(object));
    for (depth, step) in path::steps(field).enumerate() {
        if json.is_some_and(|json| json.kind() == Kind::List) {
            let list = path::ancestor(field, depth).unwrap_or_default();
            return Ok(Seen::List(list.to_owned()));
        }
        let Some(member) = value.member_if_read(&step) else {
            return Ok(Seen::No);
        };
        json = json
            .map(|json| json.get(&step, budget))
            .transpose()?
            .flatten();
        value = member;
    }
    Ok(Seen::Field)
}

/// A parent cannot stand for these paths, since it may hold what the patch did not add.
pub(super) fn outermost_that_fit(mut paths: Vec<String>) -> Vec<String> {
    paths.sort_by(|one, other| (path::depth(one), one).cmp(&(path::depth(other), other)));
    paths.dedup();
    let mut size = 0;
    paths.retain(|path| {
        size += path.len() + OVERHEAD;
        size <= MOST_BYTES
    });
    paths
}
