//! A whole plan, as text and as JSON.

use std::collections::{BTreeMap, BTreeSet};

use inlay_kubernetes::Reference;
use serde_json::{Value, json};

use super::effect::{Consequence, Effect};
use crate::output::format::{counted, printable};

/// The row of the objects that are in no namespace.
const CLUSTER: &str = "(cluster)";

/// What new settings would do.
#[derive(Default)]
pub struct Forecast {
    /// Each object that a policy acts on, today or with the new settings.
    pub objects: BTreeMap<Reference, Vec<Consequence>>,
    /// Whether some kinds or objects could not be searched.
    pub is_incomplete: bool,
}

impl Forecast {
    /// Whether it is known that no object changes or is refused.
    pub fn is_quiet(&self) -> bool {
        let mut all = self.objects.values().flatten();
        !self.is_incomplete
            && all.all(|it| matches!(it.effect, Effect::Warned | Effect::MadeByAnother))
    }

    /// Every consequence with its object, the most urgent first.
    pub(super) fn consequences(&self) -> Vec<(&Reference, &Consequence)> {
        let objects = self.objects.iter();
        let all = objects.flat_map(|(object, all)| all.iter().map(move |it| (object, it)));
        let mut all = Vec::from_iter(all);
        all.sort_by_key(|(object, it)| (it.effect, &object.namespace));
        all
    }

    /// How many objects have each effect, by namespace.
    fn counts(&self) -> BTreeMap<&str, BTreeMap<Effect, usize>> {
        let mut counts = BTreeMap::<_, BTreeMap<_, _>>::new();
        for (object, consequences) in &self.objects {
            for effect in BTreeSet::from_iter(consequences.iter().map(|it| it.effect)) {
                let row = counts.entry(object.namespace.as_str()).or_default();
                *row.entry(effect).or_default() += 1;
            }
        }
        counts
    }

    /// The counts under their headings, or no row if nothing happens.
    pub(super) fn table(&self) -> Vec<Vec<String>> {
        let counts = self.counts();
        let effects = BTreeSet::from_iter(counts.values().flat_map(BTreeMap::keys));
        let headings = effects.iter().map(|effect| effect.heading());
        let headings = ["namespace"].into_iter().chain(headings).map(str::to_owned);
        let rows = counts.iter().map(|(namespace, row)| {
            let name = if namespace.is_empty() {
                CLUSTER
            } else {
                namespace
            };
            let cells = effects
                .iter()
                .map(|it| row.get(it).unwrap_or(&0).to_string());
            [name.to_owned()].into_iter().chain(cells).collect()
        });
        let headings = (!counts.is_empty()).then(|| headings.collect());
        headings.into_iter().chain(rows).collect()
    }

    pub(super) fn summary(&self) -> String {
        let affected = self.objects.values().filter(|it| !it.is_empty()).count();
        let caveat = match self.is_incomplete {
            true => "; the plan is incomplete, since not everything could be searched",
            false => "",
        };
        format!(
            "{}: {affected} affected, {} unchanged{caveat}",
            counted(self.objects.len(), "object"),
            self.objects.len() - affected
        )
    }

    /// For a terminal.
    pub fn to_text(&self) -> String {
        let mut text = String::new();
        for (object, consequence) in self.consequences() {
            text += &format!("@@ {object} {consequence}\n");
            let lines = consequence.messages.iter().flat_map(|it| it.lines());
            text.extend(lines.map(|line| format!("# {line}\n")));
            text += &format!("{}\n", consequence.diff);
        }
        let table = self.table();
        let width = |column| {
            let cells = table.iter().filter_map(|row| row.get(column));
            cells.map(String::len).max().unwrap_or(0)
        };
        let widths = Vec::from_iter((0..table.first().map_or(0, Vec::len)).map(width));
        for row in &table {
            let cells = row.iter().zip(&widths);
            let cells = Vec::from_iter(cells.map(|(cell, width)| format!("{cell:width$}")));
            text += &format!("{}\n", cells.join("   ").trim_end());
        }
        printable(&format!("{text}{}\n", self.summary()))
    }

    /// For programs.
    pub fn to_json(&self) -> Value {
        let affected = self.objects.iter().filter(|(_, all)| !all.is_empty());
        let affected = affected.map(|(object, all)| json!({"object": object, "effects": all}));
        json!({
            "objects": Vec::from_iter(affected),
            "unchanged": self.objects.values().filter(|all| all.is_empty()).count(),
            "namespaces": self.counts(),
            "complete": !self.is_incomplete,
        })
    }
}
