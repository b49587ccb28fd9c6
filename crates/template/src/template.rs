//! A parsed template.

use std::collections::BTreeSet;
use std::fmt;
use std::rc::Rc;

use inlay_budget::Budget;

use crate::syntax::{self, LIBRARY_OFFSET, Origin, Tree};
use crate::{Call, Error, Host, HostFunction, Library, Position, Rendering, Value, eval};

/// A parsed template, with its definitions.
pub struct Template {
    tree: Tree,
    host_functions: Vec<HostFunction>,
    library: Option<Library>,
}

/// A place in a template, or in the shared text that it calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Location {
    /// The line and column.
    pub position: Position,
    /// Whether they are those of the [`Library`]'s text.
    pub is_in_library: bool,
}

impl Template {
    /// Parses `source`, which may call `host_functions` besides the built-in ones.
    pub fn parse(
        source: &str,
        host_functions: &[HostFunction],
        budget: &Budget,
    ) -> Result<Self, Error> {
        Ok(Self {
            tree: syntax::parse(source, Origin::Template, host_functions, budget)?,
            host_functions: host_functions.to_vec(),
            library: None,
        })
    }

    /// Lets the template call the definitions of `library`. Its own definitions come first, also
    /// for the calls that shared ones make.
    #[must_use]
    pub fn with_library(self, library: &Library) -> Self {
        let library = Some(library.clone());
        Self { library, ..self }
    }

    /// Renders the template.
    ///
    /// Give each call a `dot` of its own, and let the host hand out new values: a template may
    /// change the maps in them, and those that could then be part of a cycle are left empty.
    pub fn render(
        &self,
        dot: Value,
        host: &mut dyn Host,
        budget: &Budget,
    ) -> Result<Rendering, Error> {
        eval::render(
            &self.tree,
            &self.host_functions,
            self.library.as_ref(),
            dot,
            host,
            budget,
        )
    }

    /// The calls of the function `name`, such as `lookup` or `tpl`, in the order of the source.
    pub fn calls(&self, name: &str) -> Vec<Call> {
        syntax::calls(&self.tree, name)
    }

    /// Like [`Template::calls`], and then the calls in the shared definitions that the template
    /// reaches, each with `true`.
    ///
    /// A definition that is reached only by a computed name, or from text given to `tpl`, is not
    /// followed. The calls of `include` and `tpl` tell whether there may be any.
    pub fn reachable_calls(&self, name: &str, budget: &Budget) -> Result<Vec<(Call, bool)>, Error> {
        let mut shared = Vec::new();
        for tree in self.reachable_definitions(budget)? {
            shared.extend(syntax::calls(&tree, name));
        }
        shared.sort_by_key(|call| call.position.offset);
        let own = self.calls(name).into_iter().map(|call| (call, false));
        Ok(own
            .chain(shared.into_iter().map(|call| (call, true)))
            .collect())
    }

    fn reachable_definitions(&self, budget: &Budget) -> Result<Vec<Rc<Tree>>, Error> {
        let mut trees: Vec<Rc<Tree>> = Vec::new();
        let Some(library) = &self.library else {
            return Ok(trees);
        };
        let mut seen: BTreeSet<_> = self.tree.definitions.keys().cloned().collect();
        let mut pending = syntax::called_templates(&self.tree);
        while let Some(name) = pending.pop() {
            if seen.insert(name.clone())
                && let Some(tree) = library.find(&name, &self.host_functions, budget)?
                && !trees.iter().any(|known| Rc::ptr_eq(known, &tree))
            {
                pending.extend(syntax::called_templates(&tree));
                trees.push(tree);
            }
        }
        Ok(trees)
    }

    /// The source from the offset that a [`Piece`](crate::Piece) gives, to the end of that text.
    pub fn source_from(&self, offset: usize) -> &str {
        let (source, offset) = self.text_at(offset);
        source.get(offset..).unwrap_or_default()
    }

    /// Where the offset that a [`Piece`](crate::Piece) or a [`Flaw`](crate::Flaw) gives lies.
    pub fn locate(&self, offset: usize) -> Location {
        let (source, within) = self.text_at(offset);
        Location {
            position: Position::of(within..within, source),
            is_in_library: within != offset,
        }
    }

    fn text_at(&self, offset: usize) -> (&str, usize) {
        match (&self.library, offset.checked_sub(LIBRARY_OFFSET)) {
            (Some(library), Some(within)) => (library.source(), within),
            _ => (&self.tree.source, offset),
        }
    }
}

impl fmt::Debug for Template {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Template").field(&self.tree.source).finish()
    }
}
