//! Refuses a template that uses more of a listed object than `lookups.kinds[].fields` names.

use std::collections::BTreeMap;

use inlay_kubernetes::{GroupVersionKind, Reference};
use inlay_template::{Fetched, Overreach, REDACTED};

use crate::problem::Problem;
use crate::settings::Lookups;

/// The field masks of the lists that a run has read.
#[derive(Default)]
pub(super) struct Masks {
    by_kind: BTreeMap<GroupVersionKind, Fetched>,
    /// Whether to redact computed keys in messages, because the run has seen a Secret's data.
    pub hides_keys: bool,
}

impl Masks {
    /// Returns the fields that are fetched for the items of `list`, or `None` if all are.
    pub fn of(&mut self, list: &Reference, lookups: &Lookups) -> Option<Fetched> {
        let entry = lookups
            .entry(list)
            .filter(|it| it.named_fields().is_some())?;
        let fetched = self.by_kind.entry(list.group_version_kind());
        let new = || Fetched::new(entry.mask().iter().flat_map(|mask| mask.kept()));
        Some(fetched.or_insert_with(new).clone())
    }

    pub fn check(&self) -> Result<(), Problem> {
        let mut masks = self.by_kind.iter();
        match masks.find_map(|(kind, mask)| Some((&kind.kind, mask.overreach()?))) {
            Some((kind, overreach)) => Err(Problem::new(self.explain(kind, overreach))),
            None => Ok(()),
        }
    }

    fn explain(&self, kind: &str, overreach: &Overreach) -> String {
        let fields = format!("the fields of {kind} in lookups.kinds");
        let (used, needed) = match overreach {
            Overreach::Whole(path) if path.is_empty() => ("uses all".to_owned(), String::new()),
            Overreach::Whole(path) => (format!("uses all of .{path}"), path.clone()),
            Overreach::Key {
                within,
                key,
                is_written,
            } => {
                let is_hidden = self.hides_keys && !is_written;
                let key = if is_hidden { REDACTED } else { key };
                let path = format!("{within}.{key}").trim_start_matches('.').to_owned();
                // A mask cannot name a key that has a dot.
                let is_nameable = !is_hidden && !key.contains('.');
                let needed = if is_nameable { &path } else { within };
                (format!("reads .{path}"), needed.clone())
            }
        };
        let cure = match needed.as_str() {
            "" => "use only fields that are named there".to_owned(),
            needed => format!("add {needed} to them"),
        };
        format!(
            "the template {used} of a listed {kind}, which is more than {fields} fetch; {cure}, \
             or get the object by name"
        )
    }
}
