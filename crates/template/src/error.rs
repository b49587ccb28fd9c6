//! What went wrong, and where.

use std::fmt;
use std::ops::Range;

use inlay_budget::Limit;

/// The most bytes of an expression that a message quotes.
const EXCERPT_LENGTH: usize = 160;

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a template could not be parsed or rendered.
#[derive(Clone, Debug)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug)]
struct Details {
    kind: ErrorKind,
    message: String,
    site: Site,
}

#[derive(Clone, Copy, Debug)]
enum Site {
    Unknown,
    Template(Position),
    /// In the shared definitions, and the call in the template that led there.
    Library(Position, Option<Position>),
    /// In text given to `tpl`, which may be a Secret's and is never quoted.
    TplText(Position),
}

/// The sort of failure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// The template does not parse.
    Syntax,
    /// An expression has no value.
    Evaluation,
    /// The template called `fail`.
    Fail,
    /// A host function failed.
    Host,
    /// The request has met a limit.
    Limit(Limit),
}

/// A place in a template's source.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    /// The line, from 1.
    pub line: usize,
    /// The column in characters, from 1.
    pub column: usize,
    /// The offset in bytes.
    pub offset: usize,
    /// The expression's length in bytes.
    pub length: usize,
}

impl Position {
    pub(crate) fn of(span: Range<usize>, source: &str) -> Self {
        let offset = source.floor_char_boundary(span.start);
        let before = source.get(..offset).unwrap_or_default();
        let line_so_far = before.rsplit('\n').next().unwrap_or_default();
        Self {
            line: 1 + before.matches('\n').count(),
            column: 1 + line_so_far.chars().count(),
            offset,
            length: span.len(),
        }
    }
}

impl Error {
    /// The sort of failure.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// One line that names the expression and the cause. It holds no run-time value, other than
    /// what the template gave to `fail` or `required`.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// Where it happened: in the template or, if [`Error::is_in_library`], in the shared text.
    pub fn position(&self) -> Option<Position> {
        match self.0.site {
            Site::Template(position) | Site::Library(position, _) => Some(position),
            Site::Unknown | Site::TplText(_) => None,
        }
    }

    /// Whether it happened in the text of a [`Library`](crate::Library).
    pub fn is_in_library(&self) -> bool {
        matches!(self.0.site, Site::Library(..))
    }

    /// For an error in shared text, the call in the template that led there.
    pub fn call_position(&self) -> Option<Position> {
        match self.0.site {
            Site::Library(_, call) => call,
            _ => None,
        }
    }

    #[cold]
    pub(crate) fn new(kind: ErrorKind, message: &str) -> Self {
        Self(Box::new(Details {
            kind,
            message: message.replace(is_line_break, " "),
            site: Site::Unknown,
        }))
    }

    /// A failed expression. `cause` quotes neither a value nor the template: the evaluator adds
    /// the expression and its position.
    pub(crate) fn evaluation(cause: impl AsRef<str>) -> Self {
        Self::new(ErrorKind::Evaluation, cause.as_ref())
    }

    /// Whether a function that turns its own failures into a value may do so with this one.
    pub(crate) fn is_recoverable(&self) -> bool {
        self.0.kind == ErrorKind::Evaluation
    }

    pub(crate) fn is_placed(&self) -> bool {
        !matches!(self.0.site, Site::Unknown)
    }

    /// Adds a remark to the cause.
    pub(crate) fn because(mut self, remark: &str) -> Self {
        self.0.message = format!("{}: {}", self.0.message, remark.replace(is_line_break, " "));
        self
    }

    /// Places the error at an expression of the template, unless it has a place.
    #[cold]
    pub(crate) fn in_template(mut self, span: Range<usize>, source: &str) -> Self {
        match self.0.site {
            Site::Unknown => {
                self.quote(&span, source);
                self.0.site = Site::Template(Position::of(span, source));
            }
            Site::Library(position, None) => {
                self.0.site = Site::Library(position, Some(Position::of(span, source)));
            }
            _ => {}
        }
        self
    }

    /// Places the error at an expression of the shared text, unless it has a place.
    #[cold]
    pub(crate) fn in_library(mut self, span: Range<usize>, source: &str) -> Self {
        if !self.is_placed() {
            self.quote(&span, source);
            self.0.site = Site::Library(Position::of(span, source), None);
        }
        self
    }

    fn quote(&mut self, span: &Range<usize>, source: &str) {
        let expression = excerpt(source.get(span.clone()).unwrap_or_default());
        let speaks_for_itself = matches!(self.0.kind, ErrorKind::Fail | ErrorKind::Limit(_));
        if !speaks_for_itself && !expression.is_empty() {
            self.0.message = format!("`{expression}`: {}", self.0.message);
        }
    }

    /// Places the error in text given to `tpl`, unless it has a place.
    #[cold]
    pub(crate) fn in_tpl_text(mut self, span: Range<usize>, source: &str) -> Self {
        if !self.is_placed() {
            self.0.site = Site::TplText(Position::of(span, source));
        }
        self
    }

    /// Moves a place in `tpl` text into the message, so that the `tpl` call can take its place.
    #[cold]
    pub(crate) fn leaving_tpl(mut self) -> Self {
        if let Site::TplText(Position { line, column, .. }) = self.0.site {
            self.0.message +=
                &format!(" (at line {line}, column {column} of the text given to tpl)");
        }
        self.without_tpl_place()
    }

    /// Forgets a place in `tpl` text. Such text is a value, so its syntax is not the template's.
    #[cold]
    pub(crate) fn without_tpl_place(mut self) -> Self {
        if let Site::TplText(_) = self.0.site {
            self.0.site = Site::Unknown;
        }
        if self.0.kind == ErrorKind::Syntax {
            self.0.kind = ErrorKind::Evaluation;
        }
        self
    }

    /// The limit that is this error's true cause, at the same place.
    #[cold]
    pub(crate) fn replaced_by(&self, limit: Limit) -> Self {
        if self.0.kind == ErrorKind::Limit(limit) {
            return self.clone();
        }
        let mut error = Self::from(limit);
        error.0.site = self.0.site;
        error
    }
}

fn is_line_break(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}' | '\u{2029}')
}

/// Puts text on one line, without its middle if it is long.
pub(crate) fn excerpt(text: &str) -> String {
    let one_line = |text: &str| {
        let lines = text
            .split(is_line_break)
            .map(str::trim)
            .filter(|line| !line.is_empty());
        lines.collect::<Vec<_>>().join(" ")
    };
    if text.len() <= EXCERPT_LENGTH {
        return one_line(text);
    }
    let start = text.get(..text.floor_char_boundary(EXCERPT_LENGTH / 2));
    let end = text.get(text.ceil_char_boundary(text.len() - EXCERPT_LENGTH / 2)..);
    [start, end]
        .map(|part| one_line(part.unwrap_or_default()))
        .join(" ... ")
}

impl From<Limit> for Error {
    #[cold]
    fn from(limit: Limit) -> Self {
        Self::new(ErrorKind::Limit(limit), &limit.to_string())
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(Position { line, column, .. }) = self.position() {
            let text = if self.is_in_library() {
                " of the shared templates"
            } else {
                ""
            };
            write!(f, "line {line}, column {column}{text}: ")?;
        }
        f.write_str(self.message())
    }
}

impl std::error::Error for Error {}
