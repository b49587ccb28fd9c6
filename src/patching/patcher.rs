//! From a template to a patched object: render, read the YAML, apply, check the fields.

use inlay_json::Json;
use inlay_patch::{Patch, PatchType, Patched, Schema};
use inlay_template::{Flaw, REDACTED, Rendering, Template, Value};

use super::effects::Effects;
use super::named;
use super::reading::Printed;
use crate::object::secret;
use crate::problem::Problem;
use crate::render::Renderer;
use crate::settings::FieldValidation;

/// The most unknown fields that one patch reports.
const MOST_UNKNOWN_FIELDS: usize = 10;

/// Runs the patches of one annotation or rule.
pub(crate) struct Patcher<'c, 'a> {
    pub renderer: Renderer<'c, 'a>,
    /// Whether [`Effects::named`] is filled in.
    pub lists_named_fields: bool,
    /// Whether to remove twins (see `twins`), as an earlier `replace` may not have been undone.
    pub removes_twins: bool,
    pub effects: Effects,
}

/// What a patch has made of an object or an item.
pub(crate) enum Applied {
    Unchanged,
    Changed(Json),
    /// Only an item can be removed.
    Removed,
}

impl<'c, 'a> Patcher<'c, 'a> {
    pub fn new(renderer: Renderer<'c, 'a>) -> Self {
        Self {
            renderer,
            lists_named_fields: false,
            removes_twins: true,
            effects: Effects::default(),
        }
    }

    /// Renders a patch and applies it to `target`, which is the scope's item or else its object.
    pub fn apply(
        &mut self,
        template: &Template,
        patch_type: PatchType,
        dot: Value,
        target: &Json,
    ) -> Result<Applied, Problem> {
        let Some(rendering) = self.render(template, patch_type, dot)? else {
            return Ok(Applied::Unchanged);
        };
        let mut doubts = Vec::new();
        let applied = self.apply_rendering((template, &rendering), patch_type, target, &mut doubts);
        let applied = applied.map_err(|problem| self.renderer.attribute(problem))?;
        self.validate_fields(doubts)?;
        Ok(applied)
    }

    /// Returns `None` if the current `forEach` item is to be skipped.
    fn render(
        &mut self,
        template: &Template,
        patch_type: PatchType,
        dot: Value,
    ) -> Result<Option<Rendering>, Problem> {
        let renderer = &mut self.renderer;
        renderer.may_call_random = patch_type == PatchType::Defaults;
        let rendering = renderer.render(template, dot);
        renderer.may_call_random = false;
        let rendering = rendering?;
        // A rule that rewrites each image leaves alone a container whose image is still blank.
        if !renderer.scope.item.is_empty() && rendering.flaws.iter().any(Flaw::is_of_blank_image) {
            return Ok(None);
        }
        renderer.check_flaws(template, rendering).map(Some)
    }

    /// Adds the repeated keys and the unknown fields to `doubts`.
    fn apply_rendering(
        &mut self,
        (template, rendering): (&Template, &Rendering),
        patch_type: PatchType,
        target: &Json,
        doubts: &mut Vec<Problem>,
    ) -> Result<Applied, Problem> {
        let printed = Printed::parse(&self.renderer, template, rendering, patch_type)?;
        let reading = printed.read(&mut self.renderer, target)?;
        let mut document = reading.value;
        if document.is_null() {
            return Ok(Applied::Unchanged);
        }
        doubts.extend(
            reading
                .repeated_keys
                .into_iter()
                .map(|it| printed.problem(it)),
        );
        // A token's text becomes part of any key that holds the token.
        let has_secret_keys = reading.has_secret_keys
            || (patch_type == PatchType::Replace && rendering.has_secrets());
        self.note_secrets(rendering, has_secret_keys)?;
        let refusal = |error: inlay_patch::Error| {
            let problem = match has_secret_keys {
                true => Problem::of(error.without_names(), error.limit()),
                false => Problem::of(&error, error.limit()),
            };
            printed.locate(problem, error.patch_path())
        };
        match patch_type {
            PatchType::Replace => return self.replace(document, target, &refusal),
            PatchType::Defaults => self.prepare_defaults(&mut document, target)?,
            // `copy` and `move` read the object without the template's help.
            _ => {
                let mut operations = document.as_array().into_iter().flatten();
                self.renderer.calls.has_read_object |=
                    operations.any(|it| it.get("from").is_some());
            }
        }
        if self.renderer.scope.item.is_empty() {
            self.refuse_tokens(&document, target)?;
        }

        let (budget, settings) = (&self.renderer.budget.clone(), self.renderer.settings());
        let mut patch = Patch::new(patch_type, document).map_err(refusal)?;
        let is_strict = settings.field_validation == FieldValidation::Strict;
        let schema = self.renderer.schema(is_strict || patch.needs_schema())?;
        if rendering.has_rewritten_text() {
            patch = patch.rewriting(target, &schema, budget).map_err(refusal)?;
        }
        let Some(patched) = self.merge(&patch, target, &schema).map_err(refusal)? else {
            return Ok(Applied::Removed);
        };
        for field in patched.unknown_fields.iter().take(MOST_UNKNOWN_FIELDS) {
            let problem = match has_secret_keys {
                true => Problem::new(format!("unknown field {REDACTED}")),
                false => Problem::new(field.to_string()),
            };
            doubts.push(printed.locate(problem, field.patch_path()));
        }
        if let Some(document) = patch.document().filter(|_| self.lists_named_fields) {
            let named = named::fields(document, (patch_type, &schema), &patched.object, budget)?;
            self.effects.named.extend(self.real_paths(named.all));
            self.effects
                .unused_defaults
                .extend(self.real_paths(named.unused_defaults));
        }
        Ok(match patched.is_changed {
            true => Applied::Changed(patched.object),
            false => Applied::Unchanged,
        })
    }

    fn note_secrets(
        &mut self,
        rendering: &Rendering,
        has_secret_keys: bool,
    ) -> Result<(), Problem> {
        let Renderer {
            context, budget, ..
        } = &mut self.renderer;
        if rendering.has_secrets() {
            let redacted = rendering.redacted_text();
            budget.allocate(rendering.text.len() + redacted.len())?;
            self.effects.secrets.note(&rendering.text, &redacted);
        }
        if has_secret_keys {
            self.effects.secrets.has_keys = true;
            context.secret_keys.note(rendering, budget)?;
        }
        Ok(())
    }

    fn prepare_defaults(
        &mut self,
        defaults: &mut serde_json::Value,
        target: &Json,
    ) -> Result<(), Problem> {
        if !self.renderer.calls.draws.is_empty() {
            self.note_generated(defaults)?;
        }
        if self.renderer.request().kind.is("", "Secret") {
            secret::keep_existing_keys(defaults, target, &self.renderer.budget)?;
        }
        Ok(())
    }

    /// Warns of the `doubts`, refuses them or drops them, as the setting `fieldValidation` says.
    fn validate_fields(&mut self, doubts: Vec<Problem>) -> Result<(), Problem> {
        let doubts = Vec::from_iter(doubts.into_iter().map(|it| self.renderer.attribute(it)));
        match self.renderer.settings().field_validation {
            FieldValidation::Ignore => {}
            FieldValidation::Warn => self.renderer.warnings.extend(doubts),
            FieldValidation::Strict => {
                let joined = |all: Problem, next: Problem| all.followed_by(&next.message);
                if let Some(all) = doubts.into_iter().reduce(joined) {
                    return Err(all.followed_by("fieldValidation is Strict"));
                }
            }
        }
        Ok(())
    }

    pub(super) fn merge(
        &self,
        patch: &Patch,
        target: &Json,
        schema: &Schema,
    ) -> Result<Option<Patched>, inlay_patch::Error> {
        let budget = &self.renderer.budget;
        match self.renderer.scope.item.as_str() {
            "" => patch.apply(target, schema, budget).map(Some),
            pointer => patch.apply_to_item(target, pointer, schema, budget),
        }
    }

    /// Where the `fields` of the scope's item are in the stored object.
    pub(super) fn real_paths(&self, fields: Vec<String>) -> Vec<String> {
        let scope = &self.renderer.scope;
        let prefix = format!("{}{}", scope.pod_template, scope.item);
        let is_secret = self.renderer.request().kind.is("", "Secret");
        let real = |field: String| match field.strip_prefix("/stringData") {
            Some(rest) if is_secret => format!("/data{rest}"),
            _ if prefix.is_empty() => field,
            _ => format!("{prefix}{field}"),
        };
        fields.into_iter().map(real).collect()
    }
}
