//! A field that a patch adds and the schema does not know.

use std::fmt;

use inlay_budget::Budget;

use crate::path::{Dotted, Quoted};
use crate::{Error, PathStep, Schema, is_directive};

/// The cost of comparing a name with one field name of the schema.
const STEPS_PER_NAME: usize = 8;

/// A field that a patch adds and the schema does not know. It displays as one line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UnknownField {
    path: Vec<PathStep>,
    patch_path: Vec<PathStep>,
    near_name: Option<String>,
}

impl UnknownField {
    /// Where in the patch document the field stands. Empty if that is not known.
    pub fn patch_path(&self) -> &[PathStep] {
        &self.patch_path
    }

    pub(super) fn new(path: Vec<PathStep>) -> Self {
        Self {
            path,
            patch_path: Vec::new(),
            near_name: None,
        }
    }

    pub(super) fn explain(
        &mut self,
        name: &str,
        patch_path: Vec<PathStep>,
        parent: &Schema,
        budget: &Budget,
    ) -> Result<(), Error> {
        self.patch_path = patch_path;
        let known = parent.field_names();
        budget.steps(known.len() * STEPS_PER_NAME)?;
        self.near_name = inlay_suggest::nearest(name, known).map(str::to_owned);
        Ok(())
    }
}

impl fmt::Display for UnknownField {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "unknown field {}", Dotted(&self.path))?;
        match (&self.near_name, self.path.last()) {
            (_, Some(PathStep::Key(key))) if is_directive(key) => {
                f.write_str("; only a strategic merge patch has directives")
            }
            (Some(name), _) => write!(f, "; did you mean {}?", Quoted(name)),
            _ => Ok(()),
        }
    }
}
