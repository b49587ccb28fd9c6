//! Where a value came from: the object that it was read from, whether it holds a Secret's data,
//! and its flaws.
//!
//! An item or a member inherits its container's provenance when it is read, and `functions::flow`
//! passes the arguments' provenance to a function's result. A condition passes nothing on to the
//! branch that it chooses.

use std::rc::Rc;

use inlay_budget::Budget;

use crate::Flaw;

/// What a message shows in place of a Secret's data.
pub const REDACTED: &str = "[redacted]";
/// The memory charged for a new provenance, and for each flaw in it.
const MARKS_SIZE: usize = 96;
const FLAW_SIZE: usize = 48;

/// A value's provenance. Most values have none, which needs no allocation.
#[derive(Clone, Default)]
pub(crate) struct Provenance(Option<Rc<Marks>>);

#[derive(Clone, Default)]
pub(crate) struct Marks {
    pub(crate) source: Option<Source>,
    pub(crate) is_secret: bool,
    /// For a partly secret string: the text with its secret parts replaced by [`REDACTED`].
    pub(crate) redacted: Option<Rc<[u8]>>,
    pub(crate) flaws: Vec<Flaw>,
}

/// What a value was read from.
#[derive(Clone)]
pub(crate) enum Source {
    /// The object that the template is about, whose fields are often absent.
    Subject,
    /// Another object, as a message names it.
    Named(Rc<str>),
}

impl From<Marks> for Provenance {
    fn from(marks: Marks) -> Self {
        let is_empty = marks.source.is_none() && !marks.is_secret && marks.flaws.is_empty();
        Self((!is_empty).then(|| Rc::new(marks)))
    }
}

impl Provenance {
    pub(crate) fn secret() -> Self {
        Marks {
            is_secret: true,
            ..Marks::default()
        }
        .into()
    }

    pub(crate) fn flawed(flaw: Flaw) -> Self {
        Marks {
            flaws: vec![flaw],
            ..Marks::default()
        }
        .into()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_none()
    }

    pub(crate) fn source(&self) -> Option<&Source> {
        self.0.as_ref()?.source.as_ref()
    }

    pub(crate) fn is_secret(&self) -> bool {
        self.0.as_ref().is_some_and(|marks| marks.is_secret)
    }

    pub(crate) fn redacted(&self) -> Option<&Rc<[u8]>> {
        self.0.as_ref()?.redacted.as_ref()
    }

    pub(crate) fn flaws(&self) -> &[Flaw] {
        self.0.as_ref().map_or(&[], |marks| &marks.flaws)
    }

    /// Adds `other` to this provenance. If a limit is reached, the budget keeps the error.
    #[inline]
    pub(crate) fn inherit(&mut self, other: &Self, budget: &Budget) {
        let Some(theirs) = &other.0 else { return };
        match &self.0 {
            None if theirs.redacted.is_none() => self.0 = Some(Rc::clone(theirs)),
            Some(ours) if ours.covers(theirs) => {}
            _ => self.change(budget, |ours| ours.absorb(theirs)),
        }
    }

    /// Adds the secrecy and flaws, but not the source, of a key or argument that chose this value.
    pub(crate) fn inherit_from_key(&mut self, other: &Self, budget: &Budget) {
        if other.is_secret() || !other.flaws().is_empty() {
            let mut other = other.clone();
            other.change(budget, |marks| marks.source = None);
            self.inherit(&other, budget);
        }
    }

    #[cold]
    pub(crate) fn change(&mut self, budget: &Budget, change: impl FnOnce(&mut Marks)) {
        let mut marks = self.0.as_deref().cloned().unwrap_or_default();
        change(&mut marks);
        if budget
            .allocate(MARKS_SIZE + marks.flaws.len() * FLAW_SIZE)
            .is_ok()
        {
            *self = marks.into();
        }
    }
}

impl Marks {
    fn covers(&self, other: &Self) -> bool {
        !self.yields_source_to(other)
            && (!other.is_secret || (self.is_secret && self.redacted.is_none()))
            && other.flaws.iter().all(|flaw| self.flaws.contains(flaw))
    }

    fn yields_source_to(&self, other: &Self) -> bool {
        matches!(
            (&self.source, &other.source),
            (None, Some(_)) | (Some(Source::Subject), Some(Source::Named(_)))
        )
    }

    fn absorb(&mut self, other: &Self) {
        if self.yields_source_to(other) {
            self.source = other.source.clone();
        }
        if other.is_secret {
            (self.is_secret, self.redacted) = (true, None);
        }
        for flaw in &other.flaws {
            flaw.add_to(&mut self.flaws);
        }
    }
}
