//! Finds unguarded appends. Unless a receipt takes the item back, each run adds it again.

use std::ops::Range;

use inlay_template::Template;
use inlay_yaml::{Content, Node};

use crate::templates::outline::{Outline, keyword, member, text_of};

const APPENDERS: [&str; 5] = ["append", "mustAppend", "prepend", "mustPrepend", "concat"];
const DEDUPLICATORS: [&str; 4] = ["uniq", "mustUniq", "without", "mustWithout"];

/// The spans of a JSON patch's paths that add an item to a list.
pub(super) fn in_json_patch(outline: &Outline<'_>) -> Vec<Range<usize>> {
    let Some(Content::Sequence(operations)) = outline.tree.as_ref().map(|tree| &tree.content)
    else {
        return Vec::new();
    };
    let appends = operations.iter().filter_map(|operation| {
        let path = member(operation, "path")?;
        let (list, index) = text_of(path).rsplit_once('/')?;
        let adds_item = matches!(field(operation, "op"), "add" | "copy")
            && (index == "-" || index.parse::<usize>().is_ok());
        let is_repeated = adds_item
            && !is_guarded(outline, path.span.start)
            && !operations.iter().any(|other| resets(other, list));
        is_repeated.then(|| path.span.clone())
    });
    appends.collect()
}

/// The spans of calls that print a list of the object, with more items, back into its own field.
pub(super) fn in_functions(template: &Template, outline: &Outline<'_>) -> Vec<Range<usize>> {
    if DEDUPLICATORS
        .iter()
        .any(|name| !template.calls(name).is_empty())
    {
        return Vec::new();
    }
    let calls = APPENDERS.iter().flat_map(|name| template.calls(name));
    let appends = calls.filter_map(|call| {
        let offset = call.position.offset;
        let action = outline
            .action_at(offset)
            .filter(|_| !is_guarded(outline, offset))?;
        let key = outline
            .text
            .get(..action.range.start)?
            .trim_end()
            .strip_suffix(':')?;
        let key = key
            .trim_end_matches('"')
            .rsplit(|c: char| !c.is_alphanumeric())
            .next()?;
        let mut operands = action
            .code
            .split(|c: char| c.is_whitespace() || "()|".contains(c));
        let reads_own_field = operands.any(|operand| {
            let is_of_object = operand.starts_with("$.")
                || (operand.starts_with('.') && outline.has_root_dot_at(offset));
            is_of_object && operand.rsplit('.').next() == Some(key)
        });
        reads_own_field.then(|| offset..offset + call.position.length)
    });
    appends.collect()
}

/// Whether a block guards the offset. A definition counts, since its caller may be guarded. A
/// `range` counts only if the template skips items with `continue` or `break`.
fn is_guarded(outline: &Outline<'_>, offset: usize) -> bool {
    let skips_items = || {
        outline
            .actions
            .iter()
            .any(|action| matches!(action.code, "continue" | "break"))
    };
    outline
        .blocks_at(offset)
        .iter()
        .any(|opener| keyword(opener) != "range" || skips_items())
}

/// Whether an operation sets the whole list anew, or takes an item out of it.
fn resets(operation: &Node, list: &str) -> bool {
    let path = field(operation, "path");
    match field(operation, "op") {
        "add" | "replace" | "copy" => format!("{list}/").starts_with(&format!("{path}/")),
        "remove" => path
            .rsplit_once('/')
            .is_some_and(|(parent, _)| parent == list),
        _ => false,
    }
}

fn field<'n>(operation: &'n Node, key: &str) -> &'n str {
    member(operation, key).map_or("", text_of)
}
