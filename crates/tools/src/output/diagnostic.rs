//! Errors, warnings and notes, with their place in a file.

use std::fmt;
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use super::format::printable;

/// The result of work that can fail for several reasons at once.
pub type Result<T, E = Diagnostics> = std::result::Result<T, E>;

/// How serious a [`Diagnostic`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    /// Something cannot work.
    Error,
    /// Something is probably not what was meant.
    Warning,
    /// Something is worth knowing.
    Note,
}

/// One message for the user.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    /// How serious it is.
    pub severity: Severity,
    /// What is wrong, and what to do.
    pub message: String,
    /// Where it is, if that is in a file.
    pub location: Option<Box<Location>>,
}

/// A position in a file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Location {
    /// The file's name.
    pub file: String,
    /// The line, from 1.
    pub line: usize,
    /// The character in that line, from 1.
    pub column: usize,
    /// Only a template is ever quoted: any other line may hold a Secret's value.
    pub(crate) excerpt: Option<Excerpt>,
}

/// One line, with the bytes to underline.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Excerpt {
    pub text: String,
    pub underlined: Range<usize>,
    /// The line's number in the template, if the text is the template's and not the file's.
    pub template_line: Option<usize>,
}

impl Diagnostic {
    /// A diagnostic with no location.
    pub fn new(severity: Severity, message: impl Into<String>) -> Self {
        Self {
            severity,
            message: message.into(),
            location: None,
        }
    }

    /// An error with no location.
    pub fn error(message: impl Into<String>) -> Self {
        Self::new(Severity::Error, message)
    }

    /// A warning with no location.
    pub fn warning(message: impl Into<String>) -> Self {
        Self::new(Severity::Warning, message)
    }

    /// A note with no location.
    pub fn note(message: impl Into<String>) -> Self {
        Self::new(Severity::Note, message)
    }

    /// Gives it a location.
    pub fn at(self, location: Location) -> Self {
        let location = Some(Box::new(location));
        Self { location, ..self }
    }

    /// Puts what it is about in front of the message.
    pub fn about(self, subject: &str) -> Self {
        let message = format!("{subject}: {}", self.message);
        Self { message, ..self }
    }

    /// Whether it is an error.
    pub fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    /// Its text with a terminal's colours. `Display` gives it without.
    pub fn styled(&self) -> String {
        self.draw(&Renderer::styled())
    }

    fn draw(&self, renderer: &Renderer) -> String {
        let level = match self.severity {
            Severity::Error => Level::ERROR,
            Severity::Warning => Level::WARNING,
            Severity::Note => Level::NOTE,
        };
        let title = Group::with_title(level.primary_title(printable(&self.message)));
        match &self.location {
            Some(location) => renderer.render(&location.draw_under(title)),
            None => renderer.render(&[title]),
        }
    }
}

impl Location {
    fn draw_under<'a>(&'a self, title: Group<'a>) -> Vec<Group<'a>> {
        let file = printable(&self.file);
        let origin = Origin::path(file.clone()).line(self.line);
        let origin = origin.char_column(self.column);
        let Some(excerpt) = &self.excerpt else {
            return vec![title.element(origin)];
        };
        let caret = AnnotationKind::Primary.span(excerpt.underlined.clone());
        let snippet = Snippet::source(excerpt.text.as_str()).annotation(caret);
        match excerpt.template_line {
            None => vec![title.element(snippet.path(file).line_start(self.line))],
            Some(line) => {
                let heading = Level::NOTE.secondary_title("in the template");
                let excerpt = heading.element(snippet.line_start(line));
                vec![title.element(origin), excerpt]
            }
        }
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.draw(&Renderer::plain()))
    }
}

impl std::error::Error for Diagnostic {}

/// Several diagnostics as one error.
#[derive(Debug)]
pub struct Diagnostics(pub Vec<Diagnostic>);

impl Diagnostics {
    /// Fails if there is any diagnostic.
    pub fn check(found: impl IntoIterator<Item = Diagnostic>) -> Result<()> {
        let found = Vec::from_iter(found);
        found.is_empty().then_some(()).ok_or(Self(found))
    }
}

impl From<Diagnostic> for Diagnostics {
    fn from(only: Diagnostic) -> Self {
        Self(vec![only])
    }
}

impl fmt::Display for Diagnostics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|each| writeln!(f, "{each}"))
    }
}

impl std::error::Error for Diagnostics {}
