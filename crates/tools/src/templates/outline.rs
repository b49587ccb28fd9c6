//! The shape of a template's output, as far as its own text shows it.

use std::ops::Range;

use inlay_budget::Budget;
use inlay_yaml::{Content, Node, Scalar};

const BLOCK_OPENERS: [&str; 5] = ["if", "with", "range", "define", "block"];
const SILENT_KEYWORDS: [&str; 4] = ["else", "end", "break", "continue"];

/// A template that parses, cut into its actions and its text.
pub(crate) struct Outline<'a> {
    pub actions: Vec<Action<'a>>,
    /// The template with each action replaced by filler of the same length, so offsets agree.
    pub text: String,
    /// That text as YAML, if it is valid.
    pub tree: Option<Node>,
}

/// One `{{ }}`.
pub(crate) struct Action<'a> {
    /// With its braces.
    pub range: Range<usize>,
    /// What stands between them, trimmed. It is empty for a comment.
    pub code: &'a str,
    /// Where that starts in the template.
    pub code_start: usize,
    /// The code that opened each block which is open after this action, outermost first.
    blocks: Vec<&'a str>,
}

impl Action<'_> {
    /// Whether an offset in the template is inside one of this action's strings.
    pub fn is_in_string(&self, offset: usize) -> bool {
        let before = self.code.get(..offset.saturating_sub(self.code_start));
        code_length(&format!("{}}}}}", before.unwrap_or_default())).is_none()
    }
}

impl<'a> Outline<'a> {
    pub fn of(source: &'a str) -> Self {
        let (mut actions, mut text, mut blocks) = (Vec::new(), String::new(), Vec::new());
        while let Some((range, code)) = next_action(source, text.len()) {
            text.push_str(source.get(text.len()..range.start).unwrap_or_default());
            let (code_start, code) = (code.start, source.get(code).unwrap_or_default());
            let code = if code.starts_with("/*") { "" } else { code };
            match keyword(code) {
                "end" => drop(blocks.pop()),
                opener if BLOCK_OPENERS.contains(&opener) => blocks.push(code),
                _ => {}
            }
            let line_before = text.rsplit('\n').next().unwrap_or_default();
            let line_after = source.get(range.end..).and_then(|rest| rest.lines().next());
            // An action on a line of its own may print any number of keys or items.
            let fills_its_line =
                line_before.trim().is_empty() && line_after.unwrap_or_default().trim().is_empty();
            let filler = if prints(code) && !fills_its_line {
                "x"
            } else {
                " "
            };
            text.push_str(&filler.repeat(range.len()));
            actions.push(Action {
                range,
                code,
                code_start,
                blocks: blocks.clone(),
            });
        }
        text.push_str(source.get(text.len()..).unwrap_or_default());
        let tree = inlay_yaml::parse(&text, &Budget::new()).ok().flatten();
        Self {
            actions,
            text,
            tree,
        }
    }

    /// The action that holds an offset or, in text, the last one before it.
    pub fn action_at(&self, offset: usize) -> Option<&Action<'a>> {
        let started = self
            .actions
            .partition_point(|action| action.range.start <= offset);
        self.actions.get(started.checked_sub(1)?)
    }

    /// The code that opened each block around an offset, outermost first.
    pub fn blocks_at(&self, offset: usize) -> &[&'a str] {
        self.action_at(offset).map_or(&[], |action| &action.blocks)
    }

    /// Each name that follows a keyword such as `define`, with the offset of that keyword.
    pub fn names_after(&self, wanted: &'static str) -> impl Iterator<Item = (usize, &'a str)> {
        let actions = self
            .actions
            .iter()
            .filter(move |action| keyword(action.code) == wanted);
        actions
            .filter_map(|action| Some((action.code_start, action.code.split(['"', '`']).nth(1)?)))
    }

    /// The names of its definitions.
    pub fn defined_names(&self) -> impl Iterator<Item = &'a str> {
        let definitions = self.names_after("define").chain(self.names_after("block"));
        definitions.map(|(_, name)| name)
    }

    /// Whether dot at an offset is still what the template was given.
    pub fn has_root_dot_at(&self, offset: usize) -> bool {
        self.blocks_at(offset)
            .iter()
            .all(|opener| keyword(opener) == "if")
    }

    /// The scalar that an offset is in, with its span.
    pub fn scalar_at(&self, offset: usize) -> Option<(&Scalar, &Range<usize>)> {
        let mut node = self.tree.as_ref()?;
        loop {
            let holds = |child: &&Node| child.span.contains(&offset);
            node = match &node.content {
                Content::Scalar(scalar) => return Some((scalar, &node.span)),
                Content::Sequence(items) => items.iter().find(holds)?,
                Content::Mapping(entries) => entries
                    .iter()
                    .flat_map(|it| [&it.key, &it.value])
                    .find(holds)?,
            };
        }
    }
}

pub(crate) fn keyword(code: &str) -> &str {
    code.split(|c: char| !c.is_ascii_alphanumeric())
        .next()
        .unwrap_or_default()
}

/// The value under a key of a map.
pub(crate) fn member<'n>(map: &'n Node, key: &str) -> Option<&'n Node> {
    let Content::Mapping(entries) = &map.content else {
        return None;
    };
    entries
        .iter()
        .rfind(|entry| text_of(&entry.key) == key)
        .map(|entry| &entry.value)
}

/// A scalar's text; empty for anything else.
pub(crate) fn text_of(node: &Node) -> &str {
    match &node.content {
        Content::Scalar(scalar) => &scalar.text,
        _ => "",
    }
}

/// Whether an action with this code has output.
pub(crate) fn prints(code: &str) -> bool {
    let after_variable = code.strip_prefix('$').map(|rest| {
        rest.trim_start_matches(|c: char| c.is_alphanumeric() || c == '_')
            .trim_start()
    });
    let assigns =
        after_variable.is_some_and(|rest| rest.starts_with(":=") || rest.starts_with('='));
    let mut keywords = BLOCK_OPENERS.iter().chain(&SILENT_KEYWORDS);
    !assigns && !code.is_empty() && !keywords.any(|word| *word == keyword(code))
}

/// The bytes of the first action at or after `from`, and those of its code.
fn next_action(source: &str, from: usize) -> Option<(Range<usize>, Range<usize>)> {
    let start = from + source.get(from..)?.find("{{")?;
    let inside = source.get(start + 2..)?;
    let length = code_length(inside)?;
    let code = inside.get(..length)?;
    let unmarked = code
        .strip_prefix('-')
        .filter(|rest| rest.starts_with(char::is_whitespace));
    let code = unmarked.unwrap_or(code).trim_start();
    let code_start = start + 2 + length - code.len();
    let code = code.strip_suffix('-').unwrap_or(code).trim_end();
    Some((
        start..start + length + 4,
        code_start..code_start + code.len(),
    ))
}

/// The bytes up to the closing braces. Braces in a string or a comment do not count.
fn code_length(inside: &str) -> Option<usize> {
    let (mut closer, mut chars) = (None, inside.char_indices().peekable());
    while let Some((at, c)) = chars.next() {
        let next = chars.peek().map(|(_, next)| *next);
        match (closer, c, next) {
            (None, '}', Some('}')) => return Some(at),
            (None, '"' | '\'' | '`', _) => closer = Some(c),
            (None, '/', Some('*')) => closer = Some('*'),
            (Some('"' | '\''), '\\', _) => drop(chars.next()),
            (Some('*'), '*', Some('/')) => closer = None,
            (Some(quote), _, _) if quote == c && quote != '*' => closer = None,
            _ => {}
        }
    }
    None
}
