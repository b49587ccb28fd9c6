//! The shared definitions of the setting `templates`.

use std::collections::BTreeSet;

use inlay_budget::Budget;
use inlay_policy::parse_template;
use inlay_template::{Library, Position, Template};

use super::outline::Outline;
use crate::input::{Document, Place};
use crate::objects::fields::Fields;
use crate::output::diagnostic::Location;

/// The `templates` of one or more documents of settings, put end to end.
#[derive(Default)]
pub(crate) struct Definitions {
    pub text: String,
    pub library: Library,
    pub names: BTreeSet<String>,
    /// Where each document's part starts in the text, and where it stands in its file.
    parts: Vec<(usize, Place)>,
}

impl Definitions {
    /// A text that several documents hold is taken once.
    pub fn of<'a>(settings: impl IntoIterator<Item = &'a Document>) -> Self {
        let (mut text, mut parts, mut seen) = (String::new(), Vec::new(), BTreeSet::new());
        for document in settings {
            let part = document.value.text("/templates");
            if !part.is_empty() && seen.insert(part) {
                parts.push((text.len(), document.place.child("templates")));
                text.push_str(part);
            }
        }
        Self {
            library: Library::new(&text),
            names: Outline::of(&text)
                .defined_names()
                .map(str::to_owned)
                .collect(),
            text,
            parts,
        }
    }

    /// A template that calls every definition, to find what any of them does.
    pub fn caller_of_all(&self) -> Option<Template> {
        let calls = self
            .names
            .iter()
            .map(|name| format!("{{{{ template `{name}` }}}}"));
        let caller = parse_template(&calls.collect::<String>(), &Budget::new()).ok()?;
        Some(caller.with_library(&self.library))
    }

    /// Where a position in the joined text stands in its file.
    pub fn locate(&self, position: Position) -> Option<Location> {
        let (start, place) = self
            .parts
            .iter()
            .rfind(|(start, _)| *start <= position.offset)?;
        let offset = position.offset - start;
        Some(place.in_template(Some(Position { offset, ..position })))
    }
}
