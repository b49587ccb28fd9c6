//! Rendered text that has been parsed, and can be read under any schema.

use inlay_budget::Budget;
use inlay_json::Json;
use inlay_patch::{PatchType, PathStep, Schema};
use inlay_template::{Rendering, Template};
use inlay_yaml::{Content, Node};

use crate::mask::{Plan, Treatment};
use crate::nodes::scalar;
use crate::parsed::Parsed;
use crate::walk::Walk;
use crate::{Author, Error, Reading, paste, token_text};

/// What a template rendered, parsed as one YAML document.
pub struct Document<'r> {
    template: &'r Template,
    patch_type: PatchType,
    parsed: Parsed<'r>,
}

impl<'r> Document<'r> {
    /// Parses what `template` rendered. The caller handles the rendering's flaws.
    pub fn parse(
        template: &'r Template,
        rendering: &'r Rendering,
        patch_type: PatchType,
        author: Author,
        budget: &Budget,
    ) -> Result<Self, Error> {
        let mut plan = Plan::new(rendering, author);
        if patch_type == PatchType::Replace {
            plan.treat(&token_text::shaped_pieces(&plan), Treatment::Verbatim);
        }
        let parsed = paste::until_it_parses(plan, budget)?;
        Ok(Self {
            template,
            patch_type,
            parsed,
        })
    }

    /// Reads the document for `target`, an object or a part of one, whose schema is `schema`.
    pub fn read(&self, schema: &Schema, target: &Json, budget: &Budget) -> Result<Reading, Error> {
        let walk = |parsed: &Parsed<'_>| {
            Walk::new(self.template, parsed, self.patch_type, budget).read(
                parsed.root.as_ref(),
                schema,
                target,
            )
        };
        let (mut reading, mut to_paste) = walk(&self.parsed)?;
        let mut plan = self.parsed.plan.clone();
        // This loop ends: each round pastes at least one more piece, and is charged to the budget.
        while plan.paste(&to_paste) {
            let pasted = paste::until_it_parses(plan, budget)?;
            let guessed = reading.guessed;
            (reading, to_paste) = walk(&pasted)?;
            reading.guessed |= guessed;
            plan = pasted.plan;
        }
        Ok(reading)
    }

    /// Returns the template offset of the value at `path`, or of its nearest existing ancestor.
    pub fn source_of(&self, path: &[PathStep]) -> Option<usize> {
        let mut node = self.parsed.root.as_ref()?;
        let mut offset = None;
        for step in path {
            let Some((label, child)) = child(node, step) else {
                break;
            };
            (offset, node) = (Some(label.span.start), child);
        }
        self.parsed.masked.source_of(offset?)
    }
}

/// Returns the child at `step`, preceded by the node that locates it: its key, or the item itself.
fn child<'n>(node: &'n Node, step: &PathStep) -> Option<(&'n Node, &'n Node)> {
    match (&node.content, step) {
        (Content::Sequence(items), PathStep::Index(index)) => {
            items.get(*index).map(|item| (item, item))
        }
        (Content::Mapping(entries), PathStep::Key(name)) => entries
            .iter()
            .rfind(|entry| scalar(&entry.key).is_some_and(|key| key.text == *name))
            .map(|entry| (&entry.key, &entry.value)),
        _ => None,
    }
}
