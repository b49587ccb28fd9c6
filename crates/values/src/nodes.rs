//! Questions about the nodes of a parsed document.

use inlay_yaml::{Content, Node, Scalar, Style};

pub(crate) fn scalar(node: &Node) -> Option<&Scalar> {
    match &node.content {
        Content::Scalar(scalar) => Some(scalar),
        _ => None,
    }
}

/// Whether `node` is a plain scalar: neither quoted nor a block.
pub(crate) fn is_bare(node: &Node) -> bool {
    scalar(node).is_some_and(|scalar| scalar.style == Style::Plain)
}

/// Whether nothing at all was written for a value.
pub(crate) fn is_blank(node: &Node) -> bool {
    is_bare(node) && scalar(node).is_some_and(|scalar| scalar.text.is_empty())
}
