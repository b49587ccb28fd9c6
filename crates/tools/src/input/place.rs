//! Finds a value, or a part of a template, in the file that it came from.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use inlay_budget::Budget;
use inlay_template::Position;
use inlay_yaml::{Content, Node, Scalar, Style};

use super::files::File;
use crate::output::diagnostic::{Excerpt, Location};

/// One request's budget can parse this much YAML, however dense, unless aliases multiply it.
const BYTES_PER_BUDGET: usize = 128 * 1024;

pub(super) fn budget_for(text: &str) -> Budget {
    Budget::times(1 + text.len() / BYTES_PER_BUDGET)
}

/// A path into one document of a file.
#[derive(Clone)]
pub struct Place {
    root: Arc<Root>,
    path: Vec<String>,
}

struct Root {
    file: Arc<File>,
    /// The text that the tree's offsets count from.
    span: Range<usize>,
    tree: OnceLock<Option<Node>>,
}

/// The longest part of a path that exists.
struct Reached<'a> {
    /// Where its key or item starts in the file.
    start: usize,
    /// Its value, if the whole path exists.
    node: Option<&'a Node>,
}

impl Place {
    /// The document in a span of a file. With no `tree`, the span is parsed when it is needed.
    pub(super) fn new(file: &Arc<File>, span: Range<usize>, tree: Option<Node>) -> Self {
        let (file, tree) = (
            Arc::clone(file),
            tree.map_or_else(OnceLock::new, |tree| Some(tree).into()),
        );
        Self {
            root: Arc::new(Root { file, span, tree }),
            path: Vec::new(),
        }
    }

    pub(super) fn of_text(name: &str, text: &str) -> Self {
        Self::new(
            &Arc::new(File::new(name.to_owned(), text)),
            0..text.len(),
            None,
        )
    }

    /// The place under a key or an index.
    pub fn child(&self, step: impl ToString) -> Self {
        let mut child = self.clone();
        child.path.push(step.to_string());
        child
    }

    /// The place under a path such as `rules[0].patch`.
    pub fn under(&self, path: &str) -> Self {
        let steps = path.split(['.', '[', ']']).filter(|step| !step.is_empty());
        steps.fold(self.clone(), |place, step| place.child(step))
    }

    /// The place of an object's annotation.
    pub fn annotation(&self, key: &str) -> Self {
        self.under("metadata.annotations").child(key)
    }

    /// The name of its file.
    pub fn file(&self) -> &str {
        &self.root.file.name
    }

    /// Its location or, if the path does not exist, that of the longest part that does.
    pub fn location(&self) -> Location {
        self.root.file.location(self.reach().start)
    }

    /// The location of a position in the template that stands here, or else of the template.
    pub fn in_template(&self, position: Option<Position>) -> Location {
        let found = position.and_then(|position| {
            let node = self.reach().node?;
            let Content::Scalar(scalar) = &node.content else {
                return None;
            };
            let start = self.root.span.start + node.span.start;
            Some(in_scalar(&self.root.file, start, scalar, position))
        });
        found.unwrap_or_else(|| self.location())
    }

    fn reach(&self) -> Reached<'_> {
        let Root { file, span, tree } = &*self.root;
        let tree = tree.get_or_init(|| {
            let text = file.text.get(span.clone())?;
            inlay_yaml::parse(text, &budget_for(text)).ok()?
        });
        let mut node = tree.as_ref();
        let mut start = node.map_or(0, |node| node.span.start);
        for step in &self.path {
            let found = node.and_then(|node| step_into(node, step));
            start = found.map_or(start, |(start, _)| start);
            node = found.map(|(_, node)| node);
        }
        let start = span.start + start;
        Reached { start, node }
    }
}

fn step_into<'n>(node: &'n Node, step: &str) -> Option<(usize, &'n Node)> {
    match &node.content {
        Content::Scalar(_) => None,
        Content::Sequence(items) => {
            let item = items.get(step.parse::<usize>().ok()?)?;
            Some((item.span.start, item))
        }
        Content::Mapping(entries) => {
            let is_step =
                |key: &Node| matches!(&key.content, Content::Scalar(key) if key.text == step);
            let entry = entries.iter().rfind(|entry| is_step(&entry.key))?;
            Some((entry.key.span.start, &entry.value))
        }
    }
}

/// `start` is where the scalar starts in the file.
fn in_scalar(file: &File, start: usize, scalar: &Scalar, position: Position) -> Location {
    // An error at the very end is shown on the last line that has text.
    let offset = position.offset.min(scalar.text.trim_end().len());
    let offset = scalar.text.floor_char_boundary(offset);
    let before = scalar.text.get(..offset).unwrap_or_default();
    let line_start = before.rfind('\n').map_or(0, |newline| newline + 1);
    let (number, line) = (
        1 + before.matches('\n').count(),
        line_at(&scalar.text, line_start),
    );
    let column = line.len().min(offset - line_start);
    let excerpt = |text: &str, column: usize, template_line| Excerpt {
        text: text.to_owned(),
        underlined: column..text.ceil_char_boundary(column + position.length.max(1)),
        template_line,
    };

    // Only in a `|` block is each line of the template a line of the file.
    let opening = file.location(start);
    let block_line = file.line_start(opening.line + number);
    let in_block = block_line
        .filter(|_| scalar.style == Style::Literal)
        .and_then(|start| {
            let text = line_at(&file.text, start);
            let column = text.strip_suffix(line)?.len() + column;
            Some((file.location(start + column), excerpt(text, column, None)))
        });
    let (location, excerpt) =
        in_block.unwrap_or_else(|| (opening, excerpt(line, column, Some(number))));
    Location {
        excerpt: Some(excerpt),
        ..location
    }
}

fn line_at(text: &str, start: usize) -> &str {
    let line = text.get(start..).and_then(|rest| rest.lines().next());
    line.unwrap_or_default()
}
