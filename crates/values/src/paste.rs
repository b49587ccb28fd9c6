//! Decides which printed text is parsed as YAML, as it would be under patch-operator.
//!
//! A rule's printed text never is. There, pasting only drops empty values that break the syntax.

use inlay_budget::{Budget, Limit};
use inlay_yaml::{Content, Node};

use crate::mask::{Masked, Plan, Slot, Treatment, split_at_markers};
use crate::parsed::Parsed;
use crate::{Author, Error};

/// The YAML context that a scalar stands in.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Context {
    Block,
    /// In `[...]`.
    FlowItem,
    /// In `{...}`.
    FlowMember,
}

/// Parses the text, pasting more pieces only if parsing fails.
pub(crate) fn until_it_parses<'r>(
    mut plan: Plan<'r>,
    budget: &Budget,
) -> Result<Parsed<'r>, Error> {
    let mut error = match Parsed::of(plan.clone(), budget) {
        Ok(parsed) => return Ok(parsed),
        Err(error) if budget.check().is_err() => return Err(error),
        Err(error) => error,
    };
    let (empty, line_starters) = pieces_that_break_yaml(&plan);
    let mut changed = plan.paste(&empty);
    if plan.author == Author::Annotation && !line_starters.is_empty() {
        let structural = outside_scalars(&plan, line_starters, budget);
        changed |= plan.paste(&structural);
    }
    if changed {
        match Parsed::of(plan.clone(), budget) {
            Ok(parsed) => return Ok(parsed),
            Err(later) => error = later,
        }
    }
    let all: Vec<usize> = (0..plan.treatments.len()).collect();
    if plan.author == Author::Annotation
        && plan.paste(&all)
        && let Ok(parsed) = Parsed::of(plan, budget)
    {
        return Ok(parsed);
    }
    budget.check()?;
    Err(error)
}

/// Returns the masked pieces that may have broken parsing: empty pieces that are not a whole value,
/// and pieces that begin a line and look like YAML.
fn pieces_that_break_yaml(plan: &Plan<'_>) -> (Vec<usize>, Vec<usize>) {
    let (mut empty, mut line_starters) = (Vec::new(), Vec::new());
    let mut last = '\n';
    for (index, (piece, &treatment)) in plan
        .rendering
        .pieces
        .iter()
        .zip(&plan.treatments)
        .enumerate()
    {
        let text = plan.text_of(piece);
        if treatment == Treatment::Paste {
            last = text.chars().rfind(|&c| c != ' ').unwrap_or(last);
        } else if text.is_empty() {
            let rest = plan
                .rendering
                .text
                .get(piece.range.end..)
                .unwrap_or_default();
            let next = rest.chars().take(8).find(|&c| c != ' ').unwrap_or('\n');
            let is_whole = ":-[{,".contains(last) && "\r\n,]}#".contains(next);
            if !is_whole && next != ':' {
                empty.push(index);
            }
        } else {
            if last == '\n' && (has_block_structure(text) || text.starts_with([' ', '#', '\n'])) {
                line_starters.push(index);
            }
            last = 'x';
        }
    }
    (empty, line_starters)
}

/// Returns the `pieces` that do not appear to be inside a quoted or block scalar.
fn outside_scalars(plan: &Plan<'_>, mut pieces: Vec<usize>, budget: &Budget) -> Vec<usize> {
    let mut probe = plan.clone();
    probe.treat(&pieces, Treatment::Probe);
    if let Ok(Parsed {
        masked,
        root: Some(root),
        ..
    }) = Parsed::of(probe, budget)
    {
        let mut inside = Vec::new();
        collect_slots(&root, &masked, &mut inside);
        inside.sort_unstable();
        pieces.retain(|index| inside.binary_search(index).is_err());
    }
    pieces
}

fn collect_slots(node: &Node, masked: &Masked<'_>, found: &mut Vec<usize>) {
    match &node.content {
        Content::Scalar(_) => found.extend(masked.slots_in(&node.span).iter().map(|s| s.index)),
        Content::Sequence(items) => {
            for item in items {
                collect_slots(item, masked, found);
            }
        }
        Content::Mapping(entries) => {
            for entry in entries {
                collect_slots(&entry.value, masked, found);
            }
        }
    }
}

fn has_block_structure(text: &str) -> bool {
    text.trim_start().starts_with("- ")
        || text.ends_with(':')
        || [": ", ":\n", ":\r"]
            .iter()
            .any(|key_end| text.contains(key_end))
}

/// Whether a bare scalar with `text` might be more than a string if its values were pasted.
pub(crate) fn may_be_yaml(text: &str) -> bool {
    text.trim_start()
        .starts_with(['[', '{', '"', '\'', '|', '>'])
        || has_block_structure(text)
        || text.contains(',')
}

/// Whether pasting the values of a bare scalar gives a map, a list, list items or a quoted
/// string, and disturbs nothing around it.
pub(crate) fn is_yaml(
    node: &Node,
    context: Context,
    masked: &Masked<'_>,
    budget: &Budget,
) -> Result<bool, Limit> {
    let source = masked.text_in(node.span.clone());
    let text = pasted(source, masked.slots_in(&node.span));
    budget.scan(4 * text.len())?;
    budget.allocate(3 * text.len())?;
    let opens = text.trim_start().starts_with(['[', '{', '"', '\'']);
    let trial = match context {
        Context::FlowItem if opens || text.contains(',') || text.contains(": ") => {
            format!("[{text}]")
        }
        Context::FlowMember if opens => format!("{{key: {text}}}"),
        Context::FlowItem | Context::FlowMember => return Ok(false),
        Context::Block => {
            let before = masked.text_in(0..node.span.start);
            let line = before.rsplit('\n').next().unwrap_or_default();
            let follows_key = !line.trim_matches([' ', '-']).is_empty();
            let opens_block = text.starts_with(['|', '>']) && text.contains('\n');
            let is_block = has_block_structure(&text) && (!follows_key || text.starts_with('\n'));
            if !(opens || opens_block || is_block) {
                return Ok(false);
            }
            format!("{line}{text}")
        }
    };
    let parses = inlay_yaml::parse(&trial, budget).is_ok();
    budget.check().map(|()| parses)
}

fn pasted(source: &str, slots: &[Slot<'_>]) -> String {
    let values = slots.iter().map(|slot| slot.text).chain([""]);
    let parts = split_at_markers(source).zip(values);
    parts.flat_map(|(part, value)| [part, value]).collect()
}
