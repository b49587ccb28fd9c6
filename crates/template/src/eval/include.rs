//! Runs other templates: `template`, `include` and `tpl`.

use std::rc::Rc;
use std::{iter, mem};

use inlay_budget::{Limit, MAX_NESTING};
use inlay_suggest::nearest;

use super::output::Output;
use super::{Definitions, Evaluator, Scope};
use crate::Library;
use crate::error::{Error, Result};
use crate::syntax::{self, Invocation, Node, Origin, Tree};
use crate::value::{Str, Value};

/// The steps of starting a template.
const CALL_STEPS: usize = 4;

/// The tree that holds a definition.
enum Holder<'t> {
    Own(&'t Tree),
    Shared(Rc<Tree>),
}

impl Holder<'_> {
    fn definition(&self, name: &[u8]) -> (&Tree, &[Node]) {
        let tree = match self {
            Self::Own(tree) => *tree,
            Self::Shared(tree) => tree,
        };
        let definition = tree.definitions.get(name);
        (tree, definition.map_or(&[], |it| &it.body))
    }
}

impl<'a> Evaluator<'a> {
    pub(super) fn invoke(&mut self, invocation: &Invocation, scope: &Scope<'_>) -> Result<()> {
        let holder = self.find(&invocation.name, scope.definitions)?;
        let (tree, body) = holder.definition(&invocation.name);
        let dot = &match &invocation.data {
            Some(pipeline) => self.pipeline(pipeline, scope)?,
            None => Value::missing(),
        };
        self.run(
            body,
            &Scope {
                tree,
                dot,
                ..*scope
            },
        )
    }

    pub(super) fn include(&mut self, name: &Str, data: &Value, scope: &Scope<'_>) -> Result<Value> {
        let holder = self.find(name, scope.definitions)?;
        let (tree, body) = holder.definition(name);
        let output = self.capture(
            body,
            &Scope {
                tree,
                dot: &data.clone().unwrapped(),
                ..*scope
            },
        )?;
        // Under `tpl`, return one piece, so that its text is never trusted as the template's own.
        if self.within_tpl {
            output.into_one_piece()
        } else {
            output.into_pieces()
        }
    }

    pub(super) fn tpl(&mut self, text: &Str, data: &Value, scope: &Scope<'_>) -> Result<Value> {
        let tree = &*self.parse_tpl_text(text)?;
        let dot = &if self.host.isolates_tpl() {
            data.deep_copy(self.budget)?
        } else {
            data.clone()
        }
        .unwrapped();
        let definitions = &Definitions {
            tree,
            outer: Some(scope.definitions),
        };
        let was_within_tpl = mem::replace(&mut self.within_tpl, true);
        let output = self.capture(
            &tree.body,
            &Scope {
                tree,
                definitions,
                dot,
            },
        );
        self.within_tpl = was_within_tpl;
        self.leaving_tpl(output)?.into_one_piece()
    }

    fn parse_tpl_text(&self, text: &Str) -> Result<Box<Tree>> {
        self.budget.scan(text.len())?;
        let source = text
            .as_str()
            .ok_or_else(|| Error::evaluation("the text is not valid UTF-8"))?;
        self.leaving_tpl(
            syntax::parse(source, Origin::TplText, self.host_functions, self.budget).map(Box::new),
        )
    }

    /// Only the outermost call reports a place in its text, so that messages stay short.
    fn leaving_tpl<T>(&self, outcome: Result<T>) -> Result<T> {
        outcome.map_err(|error| {
            if self.within_tpl {
                error.without_tpl_place()
            } else {
                error.leaving_tpl()
            }
        })
    }

    fn capture(&mut self, body: &[Node], scope: &Scope<'_>) -> Result<Box<Output<'a>>> {
        let outer = mem::replace(&mut self.output, Output::new(self.context.writer()));
        self.run(body, scope)?;
        Ok(mem::replace(&mut self.output, outer))
    }

    fn run(&mut self, body: &[Node], scope: &Scope<'_>) -> Result<()> {
        self.budget.steps(CALL_STEPS)?;
        self.template_depth += 1;
        if self.template_depth > MAX_NESTING {
            return Err(self.budget.exceed(Limit::Nesting).into());
        }
        let outer_base = self
            .variables
            .enter_template(scope.dot.clone(), self.budget)?;
        self.nodes(body, scope)?;
        self.variables.leave_template(outer_base);
        self.template_depth -= 1;
        Ok(())
    }

    /// Finds the definition of `name`: the innermost that is not blank, or else a blank one, or
    /// else the library's.
    fn find<'t>(&self, name: &[u8], definitions: &'t Definitions<'t>) -> Result<Holder<'t>> {
        let mut found = None;
        for tree in definitions.trees() {
            self.budget
                .steps(1 + tree.definitions.len().max(1).ilog2() as usize)?;
            self.budget.scan(name.len())?;
            if let Some(definition) = tree.definitions.get(name) {
                found = Some(Holder::Own(tree));
                if !definition.is_blank {
                    break;
                }
            }
        }
        if let (None, Some(library)) = (&found, self.library) {
            found = library
                .find(name, self.host_functions, self.budget)?
                .map(Holder::Shared);
        }
        found.ok_or_else(|| undefined(name, definitions, self.library))
    }
}

impl<'t> Definitions<'t> {
    fn trees(&'t self) -> impl Iterator<Item = &'t Tree> {
        iter::successors(Some(self), |definitions| definitions.outer)
            .map(|definitions| definitions.tree)
    }
}

#[cold]
fn undefined(name: &[u8], definitions: &Definitions<'_>, library: Option<&Library>) -> Error {
    let quotable = definitions
        .trees()
        .filter(|tree| tree.origin == Origin::Template);
    let known = quotable
        .flat_map(|tree| tree.definitions.keys().map(|name| &**name))
        .chain(library.into_iter().flat_map(Library::known_names))
        .filter_map(|name| str::from_utf8(name).ok());
    let advice = nearest(&String::from_utf8_lossy(name), known)
        .map(|near| format!("; did you mean \"{near}\"?"));
    Error::evaluation(format!(
        "no template of this name is defined{}",
        advice.unwrap_or_default()
    ))
}
