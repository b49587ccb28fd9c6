//! From a template to a patched object: render, read YAML, apply, check.

use inlay_json::Json;
use inlay_patch::{Patch, Patched, Schema};
use inlay_template::{Flaw, REDACTED, Rendering, Template, Value};
use inlay_values::{Author, Document, Form, Reading};

use super::named;
use super::run::{Run, located};
use crate::gate::Rights;
use crate::object::secret;
use crate::problem::Problem;
use crate::settings::FieldValidation;

/// The most unknown fields that one patch reports.
const MOST_UNKNOWN_FIELDS: usize = 10;

/// What a patch has made of an object or an item.
pub(crate) enum Applied {
    Unchanged,
    Changed(Json),
    /// Only an item can be removed.
    Removed,
}

impl Run<'_, '_> {
    /// Renders a patch and applies it to `target`, which is the scope's item or else its object.
    pub fn apply(
        &mut self,
        template: &Template,
        form: Form,
        dot: Value,
        target: &Json,
    ) -> Result<Applied, Problem> {
        self.is_in_defaults = form == Form::Defaults;
        let rendering = self.render_traced(template, dot);
        self.is_in_defaults = false;
        let rendering = rendering?;
        // A rewrite of each image passes over one that is yet to be filled in.
        if !self.scope.item.is_empty() && rendering.flaws.iter().any(Flaw::is_of_blank_image) {
            return Ok(Applied::Unchanged);
        }
        let rendering = self.check_flaws(template, rendering)?;
        let mut doubts = Vec::new();
        let applied = self.apply_rendering(template, &rendering, form, target, &mut doubts);
        let applied = applied.map_err(|problem| self.own(problem))?;
        let doubts: Vec<Problem> = doubts.into_iter().map(|doubt| self.own(doubt)).collect();
        match self.renderer.settings.field_validation {
            FieldValidation::Ignore => {}
            FieldValidation::Warn => self.notes.warnings.extend(doubts),
            FieldValidation::Strict => {
                if let Some(all) = doubts
                    .into_iter()
                    .reduce(|all, next| all.followed_by(&next.message))
                {
                    return Err(all.followed_by("fieldValidation is Strict"));
                }
            }
        }
        Ok(applied)
    }

    /// Adds what `fieldValidation` is about to `doubts`.
    fn apply_rendering(
        &mut self,
        template: &Template,
        rendering: &Rendering,
        form: Form,
        target: &Json,
        doubts: &mut Vec<Problem>,
    ) -> Result<Applied, Problem> {
        let author = match self.rights {
            Rights::Administrator => Author::Rule,
            _ => Author::Annotation,
        };
        let budget = self.budget.clone();
        let document = Document::parse(template, rendering, form, author, &budget)
            .map_err(|error| unreadable(error, template))?;
        let mut reading = self.read_document(&document, template, target)?;
        if reading.value.is_null() {
            return Ok(Applied::Unchanged);
        }
        // A token's text becomes part of any key that holds the token.
        let has_secret_keys =
            reading.has_secret_keys || (form == Form::Tokens && rendering.has_secrets());
        self.notes.secrets.has_keys |= has_secret_keys;
        if rendering.has_secrets() {
            let (printed, redacted) = (&rendering.rendered.text, rendering.redacted_text());
            budget.allocate(printed.len() + redacted.len())?;
            self.notes.secrets.note(printed, &redacted);
        }
        if form == Form::Defaults && !self.notes.draws.is_empty() {
            self.note_generated(&reading.value)?;
        }
        if form == Form::Defaults && self.request().kind.is("", "Secret") {
            secret::keep_existing_keys(&mut reading.value, target, &budget)?;
        }
        // Such an operation reads the object without the template's help.
        let operations = reading.value.as_array().into_iter().flatten();
        self.notes.has_read_object |= operations.into_iter().any(|it| it.get("from").is_some());
        doubts.extend(
            reading
                .repeated_keys
                .into_iter()
                .map(|error| unreadable(error, template)),
        );
        let refusal = |error: inlay_patch::Error| {
            let source = document.source_of(error.patch_path());
            match has_secret_keys {
                true => located(
                    Problem::of(error.without_names(), error.limit()),
                    template,
                    source,
                ),
                false => located(error.into(), template, source),
            }
        };
        if has_secret_keys {
            self.renderer.secret_keys.note(rendering, &budget)?;
        }
        if form != Form::Tokens && self.scope.item.is_empty() {
            self.refuse_tokens(&reading.value, target)?;
        }
        let patch = match form {
            Form::Patch(patch_type) => Patch::new(patch_type, reading.value),
            Form::Tokens => return self.replace(reading.value, target, &refusal),
            _ => Patch::defaults(reading.value),
        };
        let patch = patch.map_err(refusal)?;
        let is_strict = self.renderer.settings.field_validation == FieldValidation::Strict;
        let schema = self.schema(is_strict || patch.needs_schema())?;
        let patch = match rendering.has_rewritten_text() {
            true => patch.rewriting(target, &schema, &budget).map_err(refusal)?,
            false => patch,
        };
        let Some(patched) = self.merge(&patch, target, &schema).map_err(refusal)? else {
            return Ok(Applied::Removed);
        };
        let unknown = patched.unknown_fields.iter().take(MOST_UNKNOWN_FIELDS);
        doubts.extend(unknown.map(|field| {
            let problem = match has_secret_keys {
                true => Problem::new(format!("unknown field {REDACTED}")),
                false => Problem::new(field.to_string()),
            };
            located(problem, template, document.source_of(field.patch_path()))
        }));
        if let Some(document) = patch.document().filter(|_| self.lists_named_fields) {
            let named = named::fields(document, (form, &schema), &patched.object, &budget)?;
            self.notes.named.extend(self.real_paths(named.all));
            self.notes
                .unused_defaults
                .extend(self.real_paths(named.unused_defaults));
        }
        Ok(match patched.changed.is_empty() {
            true => Applied::Unchanged,
            false => Applied::Changed(patched.object),
        })
    }

    /// A custom resource's CRD is read only if a value's type depends on it.
    fn read_document(
        &mut self,
        document: &Document<'_>,
        template: &Template,
        target: &Json,
    ) -> Result<Reading, Problem> {
        let budget = self.budget.clone();
        let read = |schema: Schema| {
            document
                .read(&schema, target, &budget)
                .map_err(|error| unreadable(error, template))
        };
        let is_known = self.is_schema_known();
        match read(self.schema(false)?)? {
            reading if reading.guessed && !is_known => read(self.schema(true)?),
            reading => Ok(reading),
        }
    }

    pub(super) fn is_schema_known(&self) -> bool {
        self.scope.schema.is_some() || self.renderer.known_schema().is_some()
    }

    /// The schema of the scope's item or object. Unless `is_needed`, no CRD is read for it.
    pub(super) fn schema(&mut self, is_needed: bool) -> Result<Schema, Problem> {
        let whole = match self.scope.schema.as_ref().or(self.renderer.known_schema()) {
            Some(known) => known.clone(),
            // A patch cannot tell what it needs of an item whose place in the schema is not known.
            None if is_needed || !self.scope.item.is_empty() => {
                self.renderer.read_schema(&self.budget)?
            }
            None => self.renderer.schema_so_far(),
        };
        Ok(whole.at_pointer(&self.scope.item))
    }

    pub(super) fn merge(
        &self,
        patch: &Patch,
        target: &Json,
        schema: &Schema,
    ) -> Result<Option<Patched>, inlay_patch::Error> {
        match self.scope.item.as_str() {
            "" => patch.apply(target, schema, &self.budget).map(Some),
            pointer => patch.apply_to_item(target, pointer, schema, &self.budget),
        }
    }

    /// Where the `fields` of the scope's item are in the stored object.
    pub(super) fn real_paths(&self, fields: Vec<String>) -> Vec<String> {
        let prefix = format!("{}{}", self.scope.pod_template, self.scope.item);
        let is_secret = self.request().kind.is("", "Secret");
        let real = |field: String| match field.strip_prefix("/stringData") {
            Some(rest) if is_secret => format!("/data{rest}"),
            _ if prefix.is_empty() => field,
            _ => format!("{prefix}{field}"),
        };
        fields.into_iter().map(real).collect()
    }
}

fn unreadable(error: inlay_values::Error, template: &Template) -> Problem {
    let offset = error.offset();
    located(error.into(), template, offset)
}
