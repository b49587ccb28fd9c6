//! From a template to a patched object: render, read YAML, apply, check.

use inlay_json::Json;
use inlay_patch::{Patch, PatchType, Patched, Schema};
use inlay_template::{REDACTED, Rendering, Template, Value};
use inlay_values::{Author, Document, Form};

use crate::gate::Rights;
use crate::problem::Problem;
use crate::run::Run;
use crate::settings::FieldValidation;

/// The most unknown fields that one patch reports.
const MOST_UNKNOWN_FIELDS: usize = 10;
/// No longer text is quoted as a patch type.
const LONGEST_TYPE: usize = 100;

/// The patch type with this name, as an annotation or a rule gives it. Empty is the default.
pub fn patch_type(name: &str) -> Result<PatchType, Problem> {
    match name.trim() {
        "" => Ok(PatchType::default()),
        name => {
            let name = name.get(..name.floor_char_boundary(LONGEST_TYPE));
            Ok(name.unwrap_or_default().parse()?)
        }
    }
}

impl Run<'_, '_> {
    /// Renders a patch and applies it. Gives `None` if that changes nothing.
    pub fn patch(
        &mut self,
        template: &Template,
        patch_type: PatchType,
        dot: Value,
        object: &Json,
    ) -> Result<Option<Patched>, Problem> {
        let rendering = self.render_checked(template, dot)?;
        let (patched, doubts) = self
            .apply(template, &rendering, patch_type, object)
            .map_err(|problem| self.own(problem))?;
        let doubts: Vec<Problem> = match self.context.field_validation {
            FieldValidation::Ignore => Vec::new(),
            _ => doubts.into_iter().map(|doubt| self.own(doubt)).collect(),
        };
        if self.context.field_validation == FieldValidation::Strict
            && let Some(refusal) = doubts
                .iter()
                .cloned()
                .reduce(|all, next| all.so(&next.message))
        {
            return Err(refusal.so("fieldValidation is Strict"));
        }
        self.notes.warnings.extend(doubts);
        Ok(patched.filter(|patched| !patched.changed.is_empty()))
    }

    /// Also gives what `fieldValidation` is about.
    fn apply(
        &mut self,
        template: &Template,
        rendering: &Rendering,
        patch_type: PatchType,
        object: &Json,
    ) -> Result<(Option<Patched>, Vec<Problem>), Problem> {
        let author = match self.rights {
            Rights::Administrator => Author::Rule,
            _ => Author::Annotation,
        };
        let budget = self.context.budget.clone();
        let at = |problem: Problem, offset: Option<usize>| {
            problem.at(offset.map(|offset| template.position(offset)))
        };
        let located = |error: inlay_values::Error| at(error.clone().into(), error.offset());
        let document = Document::parse(template, rendering, author, &budget).map_err(located)?;
        let read = |schema: &Schema| {
            let reading = document.read(Form::Patch(patch_type), schema, object, &budget);
            reading.map_err(located)
        };
        let mut known = self.context.known_schema().cloned();
        let mut schema = known.clone().unwrap_or_else(Schema::schemaless);
        let mut reading = read(&schema)?;
        if known.is_none() && reading.guessed {
            schema = known.insert(self.context.read_schema()?).clone();
            reading = read(&schema)?;
        }
        if reading.value.is_null() {
            return Ok((None, Vec::new()));
        }
        let has_secret_keys = reading.has_secret_keys;
        self.notes.has_secret_keys |= has_secret_keys;
        let refusal = |error: inlay_patch::Error| {
            let source = document.source_of(error.patch_path());
            match has_secret_keys {
                true => at(Problem::of(error.without_names(), error.limit()), source),
                false => at(error.into(), source),
            }
        };
        let patch = Patch::new(patch_type, reading.value).map_err(refusal)?;
        let is_strict = self.context.field_validation == FieldValidation::Strict;
        if known.is_none() && (is_strict || patch.needs_schema()) {
            schema = self.context.read_schema()?;
        }
        let patched = patch.apply(object, &schema, &budget).map_err(refusal)?;
        let mut doubts: Vec<Problem> = reading.repeated_keys.into_iter().map(located).collect();
        let unknown = patched.unknown_fields.iter().take(MOST_UNKNOWN_FIELDS);
        doubts.extend(unknown.map(|field| {
            let problem = match has_secret_keys {
                true => Problem::new(format!("unknown field {REDACTED}")),
                false => Problem::new(field.to_string()),
            };
            at(problem, document.source_of(field.patch_path()))
        }));
        Ok((Some(patched), doubts))
    }
}
