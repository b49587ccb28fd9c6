//! Reads a rendered template as a patch document.

use inlay_json::Json;
use inlay_patch::{PatchType, Schema};
use inlay_template::{Rendering, Template};
use inlay_values::{Author, Document, Reading};

use crate::gate::Rights;
use crate::problem::Problem;
use crate::render::{Renderer, located};

/// A rendered patch, which knows where in its template each part was printed.
pub(super) struct Printed<'p> {
    template: &'p Template,
    document: Document<'p>,
}

impl<'p> Printed<'p> {
    pub fn parse(
        renderer: &Renderer<'_, '_>,
        template: &'p Template,
        rendering: &'p Rendering,
        patch_type: PatchType,
    ) -> Result<Self, Problem> {
        let author = match renderer.rights {
            Rights::Administrator => Author::Rule,
            _ => Author::Annotation,
        };
        let document = Document::parse(template, rendering, patch_type, author, &renderer.budget);
        let document = document.map_err(|error| unreadable(error, template))?;
        Ok(Self { template, document })
    }

    /// A custom resource's CRD is read only if a value's type depends on it.
    pub fn read(&self, renderer: &mut Renderer<'_, '_>, target: &Json) -> Result<Reading, Problem> {
        let budget = renderer.budget.clone();
        let read = |schema: Schema| {
            let reading = self.document.read(&schema, target, &budget);
            reading.map_err(|error| self.problem(error))
        };
        let is_known = renderer.is_schema_known();
        match read(renderer.schema(false)?)? {
            reading if reading.guessed && !is_known => read(renderer.schema(true)?),
            reading => Ok(reading),
        }
    }

    pub fn problem(&self, error: inlay_values::Error) -> Problem {
        unreadable(error, self.template)
    }

    /// Places a problem where the part of the patch at `path` was printed.
    pub fn locate(&self, problem: Problem, path: &[inlay_patch::PathStep]) -> Problem {
        located(problem, self.template, self.document.source_of(path))
    }
}

fn unreadable(error: inlay_values::Error, template: &Template) -> Problem {
    let offset = error.offset();
    located(error.into(), template, offset)
}
