//! A parsed template.

use std::fmt;

use inlay_budget::Budget;

use crate::syntax::{self, Origin, Tree};
use crate::{Call, Error, Host, HostFunction, Position, Rendered, Rendering, Value, eval};

/// A parsed template, with its definitions.
pub struct Template {
    tree: Tree,
    host_functions: Vec<HostFunction>,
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
        })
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
    ) -> Result<Rendered, Error> {
        Ok(self.render_traced(dot, host, budget)?.rendered)
    }

    /// Like [`Template::render`], and also tells which printed values are flawed or secret.
    pub fn render_traced(
        &self,
        dot: Value,
        host: &mut dyn Host,
        budget: &Budget,
    ) -> Result<Rendering, Error> {
        eval::render(&self.tree, &self.host_functions, dot, host, budget)
    }

    /// The calls of the function `name`, such as `lookup` or `tpl`, in the order of the source.
    pub fn calls(&self, name: &str) -> Vec<Call> {
        syntax::calls(&self.tree, name)
    }

    /// The source from a byte offset to its end.
    pub fn source_from(&self, offset: usize) -> &str {
        self.tree.source.get(offset..).unwrap_or_default()
    }

    /// The line and column of a byte offset in the source.
    pub fn position(&self, offset: usize) -> Position {
        Position::of(offset..offset, &self.tree.source)
    }
}

impl fmt::Debug for Template {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Template").field(&self.tree.source).finish()
    }
}
