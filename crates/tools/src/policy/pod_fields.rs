//! Finds the parts of a Pod whose change can matter to a rule. In doubt, all of them do.

use inlay_policy::settings::{EACH_CONTAINER, Rule};
use inlay_yaml::{Content, Node};

use crate::templates::outline::{Outline, member, prints};

pub(crate) const SPEC: &str = "spec";
/// What an update can change: `spec`, and these fields of `metadata`.
const MUTABLE: [&str; 5] = [
    SPEC,
    "labels",
    "annotations",
    "finalizers",
    "ownerReferences",
];
/// Through these functions a template sees more than dot.
const WIDER_VIEWS: [&str; 4] = ["object", "oldObject", "request", "tpl"];

/// Those of [`MUTABLE`] that the rule's templates may read or set.
pub(super) fn used_by(rule: &Rule, definitions: &str) -> Vec<&'static str> {
    let is_within_spec = rule.for_each.as_deref().map(|path| {
        path == EACH_CONTAINER || path.trim_start_matches(['{', '$']).starts_with(".spec.")
    });
    let mut used = Vec::new();
    for (field, source) in rule.templates() {
        let outline = Outline::of(source);
        let mut calls = operands(&outline).map(|(_, operand)| operand);
        let calls_definitions = calls.any(|name| matches!(name, "include" | "template"));
        let is_opaque = sees_beyond_dot(&outline)
            || (calls_definitions && sees_beyond_dot(&Outline::of(definitions)))
            || match is_within_spec {
                Some(is_within_spec) => !is_within_spec,
                None => {
                    field == "replace"
                        || reads_whole(&outline)
                        || (field != "validate" && !names_what_it_sets(&outline, source))
                }
            };
        used.extend(MUTABLE.into_iter().filter(|part| {
            // A check that failed for the stored Pod still refuses any change of its `spec`.
            let is_on_spec = field == "validate" || is_within_spec.is_some();
            is_opaque
                || (*part == SPEC && is_on_spec)
                || (is_within_spec.is_none() && source.contains(part))
        }));
    }
    used
}

/// Each word of the template's actions, with the offset of its action.
fn operands<'a>(outline: &Outline<'a>) -> impl Iterator<Item = (usize, &'a str)> {
    outline.actions.iter().flat_map(|action| {
        let words = action
            .code
            .split(|c: char| c.is_whitespace() || "()|=,".contains(c));
        words.map(|word| (action.range.start, word))
    })
}

fn sees_beyond_dot(outline: &Outline<'_>) -> bool {
    operands(outline)
        .any(|(_, operand)| WIDER_VIEWS.contains(&operand.split('.').next().unwrap_or_default()))
}

/// Whether it takes the Pod or its `metadata` as a value, or calls a method of it.
fn reads_whole(outline: &Outline<'_>) -> bool {
    // After `else`, dot is what it was before its block.
    let has_else = operands(outline).any(|(_, operand)| operand == "else");
    operands(outline).any(|(start, operand)| {
        let has_root_dot = has_else || start == 0 || outline.has_root_dot_at(start - 1);
        let field = operand.trim_start_matches(['$', '.']);
        operand == "$"
            || (operand == "." && has_root_dot)
            || operand.ends_with(".metadata")
            || (field != operand && field.starts_with(char::is_uppercase))
    })
}

/// Whether the keys of the patch and of its `metadata` stand in its text.
fn names_what_it_sets(outline: &Outline<'_>, source: &str) -> bool {
    let has_written_keys = |node: &Node| match &node.content {
        Content::Mapping(entries) => entries.iter().all(|entry| {
            source.get(entry.key.span.clone()) == outline.text.get(entry.key.span.clone())
        }),
        _ => false,
    };
    let mut printing = outline.actions.iter().filter(|action| prints(action.code));
    printing.all(|action| outline.scalar_at(action.range.start).is_some())
        && outline.tree.as_ref().is_some_and(|root| {
            has_written_keys(root) && member(root, "metadata").is_none_or(has_written_keys)
        })
}
