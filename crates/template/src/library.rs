//! Definitions that many templates share.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;
use std::fmt;
use std::rc::Rc;

use inlay_budget::Budget;

use crate::HostFunction;
use crate::error::Result;
use crate::syntax::{self, Outline, Tree};

/// Text with `define` blocks that templates can call, as in a Helm chart's `_helpers.tpl`.
///
/// Nothing is read until a template calls a name that it does not define itself, and then only
/// that definition is parsed. Clones share what has been parsed, so give all their templates the
/// same host functions.
#[derive(Clone, Default)]
pub struct Library(Rc<Shared>);

#[derive(Default)]
struct Shared {
    source: Rc<str>,
    outline: OnceCell<Outline>,
    /// The definitions that have been reached, by their offsets.
    parsed: RefCell<BTreeMap<usize, Rc<Tree>>>,
}

impl Library {
    /// Keeps `source`, without reading it.
    pub fn new(source: &str) -> Self {
        Self(Rc::new(Shared {
            source: source.into(),
            ..Shared::default()
        }))
    }

    /// Parses all of the text, and fails at its first fault.
    ///
    /// A function that is refused, such as `now`, is no fault until a template reaches its call.
    pub fn check(&self, host_functions: &[HostFunction], budget: &Budget) -> Result<()> {
        syntax::check_library(&self.0.source, host_functions, budget)
    }

    pub(crate) fn source(&self) -> &str {
        &self.0.source
    }

    /// The tree that defines `name`. A blank definition gives way to any other.
    pub(crate) fn find(
        &self,
        name: &[u8],
        host_functions: &[HostFunction],
        budget: &Budget,
    ) -> Result<Option<Rc<Tree>>> {
        let outline = self.outline(budget)?;
        budget.steps(2 + outline.len().max(1).ilog2() as usize)?;
        let mut found = None;
        for &offset in outline.get(name).into_iter().flatten() {
            let tree = self.definition_at(offset, host_functions, budget)?;
            match tree.definitions.get(name) {
                Some(definition) if definition.is_blank => found = Some(tree),
                Some(_) => return Ok(Some(tree)),
                None => {}
            }
        }
        Ok(found)
    }

    /// The names that it defines, once a search has needed them.
    pub(crate) fn known_names(&self) -> impl Iterator<Item = &[u8]> {
        let outline = self.0.outline.get().into_iter();
        outline.flat_map(Outline::keys).map(|name| &**name)
    }

    fn outline(&self, budget: &Budget) -> Result<&Outline> {
        if let Some(outline) = self.0.outline.get() {
            return Ok(outline);
        }
        let outline = syntax::outline(&self.0.source, budget)?;
        Ok(self.0.outline.get_or_init(|| outline))
    }

    fn definition_at(
        &self,
        offset: usize,
        host_functions: &[HostFunction],
        budget: &Budget,
    ) -> Result<Rc<Tree>> {
        budget.steps(2)?;
        if let Some(tree) = self.0.parsed.borrow().get(&offset) {
            return Ok(Rc::clone(tree));
        }
        let tree = Rc::new(syntax::parse_definition(
            &self.0.source,
            offset,
            host_functions,
            budget,
        )?);
        self.0.parsed.borrow_mut().insert(offset, Rc::clone(&tree));
        Ok(tree)
    }
}

impl fmt::Debug for Library {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Library").field(&self.0.source).finish()
    }
}
