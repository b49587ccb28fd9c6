//! One run of an annotation's or a rule's templates.

use std::collections::BTreeSet;

use inlay_budget::Budget;
use inlay_json::Json;
use inlay_patch::Schema;
use inlay_template::{Flaw, Position, Rendered, Rendering, Secrecy, Template, Value};

use super::masks::Masks;
use super::object_copies::ObjectCopies;
use super::renderer::Renderer;
use crate::gate::Rights;
use crate::language::{may_call_definitions, parse_template};
use crate::object::metadata::{LAST_APPLIED, text_at};
use crate::object::secrecy::Secrets;
use crate::problem::{Cause, Origin, Problem};
use crate::request::Request;
use crate::settings::RawSettings;

/// The most `invalid` calls that a refusal reports.
pub(crate) const MOST_INVALID: usize = 50;

/// Where a Secret has its data. kubectl's annotation holds a copy of it.
const SECRET: Secrecy = Secrecy::Fields(&[
    ("data", Secrecy::Values),
    ("stringData", Secrecy::Values),
    (
        "metadata",
        Secrecy::Fields(&[(
            "annotations",
            Secrecy::Fields(&[(LAST_APPLIED, Secrecy::Secret)]),
        )]),
    ),
]);

pub(super) fn secrecy_of_object(is_secret: bool) -> Secrecy {
    if is_secret { SECRET } else { Secrecy::Public }
}

pub(crate) struct Run<'c, 'a> {
    pub renderer: &'c mut Renderer<'a>,
    pub budget: Budget,
    pub rights: Rights<'c>,
    /// The template that is running.
    pub origin: Origin,
    pub scope: Scope,
    /// Whether [`Notes::named`] is filled in.
    pub lists_named_fields: bool,
    /// Whether the object may hold what an earlier `replace` has made, as that was not undone.
    pub removes_twins: bool,
    /// Whether the template that is running is for defaults.
    pub(super) is_in_defaults: bool,
    pub notes: Notes,
    /// Why a function failed. The evaluator carries only its words.
    pub(super) failed_call: Option<Problem>,
    pub(super) masks: Masks,
    pub(super) object_copies: ObjectCopies,
}

/// A field of some defaults whose value is made from random ones.
pub(super) struct GeneratedField {
    pub path: String,
    /// The indexes of the random values that it holds. It is empty if it was made from unknown ones.
    pub draws: BTreeSet<usize>,
}

/// The object as the templates see it, and the part of it that they are run on.
pub(crate) struct Scope {
    /// What the function `object` gives.
    pub object: Json,
    /// What the function `oldObject` gives.
    pub old_object: Option<Json>,
    /// The schema of `object`, if that is not of the request's kind.
    pub schema: Option<Schema>,
    /// The JSON pointer to the pod template that `object` stands for, or the empty one.
    pub pod_template: String,
    /// The JSON pointer to an item of `object`, or the empty one.
    pub item: String,
}

/// What a run leaves besides its result. The caller decides whether any of it counts.
#[derive(Default)]
pub(crate) struct Notes {
    pub warnings: Vec<Problem>,
    /// `FIELD: MESSAGE` for each call of `invalid`, up to one more than is reported.
    pub invalid: Vec<String>,
    /// The fields that the patches name, whether or not they had to change them.
    pub named: Vec<String>,
    /// Those of them where `defaults` left the object's own value.
    pub unused_defaults: BTreeSet<String>,
    /// Each token of a `replace`, with its text.
    pub tokens: Vec<(String, String)>,
    /// Those of them that the object held.
    pub replaced_tokens: BTreeSet<String>,
    /// Whether the run has read the object other than through dot.
    pub has_read_object: bool,
    /// Whether a template has called `request` or `oldObject`.
    pub has_used_history: bool,
    pub(super) has_read_secret: bool,
    /// The result of each call of a random function.
    pub(super) draws: Vec<String>,
    pub(super) generated: Vec<GeneratedField>,
    pub secrets: Secrets,
}

impl Notes {
    /// The fields whose values are the patches'.
    pub fn set_fields(&self) -> Vec<String> {
        let named = self.named.iter();
        named
            .filter(|field| !self.unused_defaults.contains(*field))
            .cloned()
            .collect()
    }
}

impl<'c, 'a> Run<'c, 'a> {
    pub fn new(
        renderer: &'c mut Renderer<'a>,
        rights: Rights<'c>,
        origin: Origin,
        budget: &Budget,
    ) -> Self {
        let request = renderer.request;
        let scope = Scope {
            object: request.sent.clone(),
            old_object: request.stored.clone(),
            schema: None,
            pod_template: String::new(),
            item: String::new(),
        };
        Self {
            renderer,
            scope,
            lists_named_fields: false,
            removes_twins: true,
            is_in_defaults: false,
            budget: budget.clone(),
            rights,
            origin,
            notes: Notes::default(),
            failed_call: None,
            masks: Masks::default(),
            object_copies: ObjectCopies::default(),
        }
    }

    pub fn request(&self) -> &'a Request<'a> {
        self.renderer.request
    }

    pub fn settings(&self) -> &'a RawSettings<'a> {
        self.renderer.settings
    }

    /// A copy of the scope's item for one template.
    pub fn item_dot(&self, item: &Json) -> Value {
        let is_secret = self.request().kind.is("", "Secret");
        let secrecy = if is_secret {
            Secrecy::Secret
        } else {
            Secrecy::Public
        };
        Value::from_secret_json(item, secrecy, &self.budget).into_subject(&self.budget)
    }

    /// A copy of the admitted `object` for one template, in both spellings of dot.
    pub fn dot(&self, object: &Json) -> Value {
        let is_secret = self.renderer.request.kind.is("", "Secret");
        self.copy_of(object, is_secret).into_subject(&self.budget)
    }

    /// A copy of any object for one template.
    pub fn copy_of(&self, object: &Json, is_secret: bool) -> Value {
        let secrecy = secrecy_of_object(is_secret);
        Value::from_secret_json(object, secrecy, &self.budget).with_host_members()
    }

    pub fn parse(&mut self, source: &str) -> Result<Template, Problem> {
        let template = parse_template(source, &self.budget).map_err(|problem| self.own(problem))?;
        if !may_call_definitions(source) {
            return Ok(template);
        }
        Ok(match self.renderer.library()? {
            Some(library) => template.with_library(library),
            None => template,
        })
    }

    /// Renders a template whose text is not used.
    pub fn render(&mut self, template: &Template, dot: Value) -> Result<Rendered, Problem> {
        let budget = self.budget.clone();
        self.object_copies.start_template();
        let rendered = template.render(dot, self, &budget);
        self.check_masks()?;
        rendered.map_err(|error| self.failure(error))
    }

    /// Renders a template whose text is used, so the flaws of its values refuse or warn.
    pub fn render_checked(
        &mut self,
        template: &Template,
        dot: Value,
    ) -> Result<Rendering, Problem> {
        let rendering = self.render_traced(template, dot)?;
        self.check_flaws(template, rendering)
    }

    pub(super) fn render_traced(
        &mut self,
        template: &Template,
        dot: Value,
    ) -> Result<Rendering, Problem> {
        let budget = self.budget.clone();
        self.object_copies.start_template();
        let rendering = template.render_traced(dot, self, &budget);
        self.check_masks()?;
        rendering.map_err(|error| self.failure(error))
    }

    pub(super) fn check_flaws(
        &mut self,
        template: &Template,
        rendering: Rendering,
    ) -> Result<Rendering, Problem> {
        let problem = |flaw: &Flaw| {
            self.own(located(
                Problem::new(flaw.message()),
                template,
                flaw.source(),
            ))
        };
        if let Some(flaw) = rendering.flaws.iter().find(|flaw| flaw.is_error()) {
            return Err(problem(flaw));
        }
        let warnings: Vec<Problem> = rendering.flaws.iter().map(problem).collect();
        self.notes.warnings.extend(warnings);
        Ok(rendering)
    }

    /// Comes before the rendering's own error, which a field that was not fetched may have caused.
    fn check_masks(&mut self) -> Result<(), Problem> {
        self.masks.hides_keys |= self.request().kind.is("", "Secret");
        self.masks.check().map_err(|problem| self.own(problem))
    }

    fn failure(&mut self, error: inlay_template::Error) -> Problem {
        let in_library = error.position().filter(|_| error.is_in_library());
        let call = error.call_position();
        let mut problem = Problem::from(error);
        if let Some(position) = in_library {
            problem = in_templates(problem, position).at(call);
        }
        let cause = self
            .failed_call
            .take()
            .map_or(problem.cause, |call| call.cause);
        self.own(problem.caused_by(cause))
    }

    /// Makes a problem this run's. After a limit, whatever went wrong is down to that.
    pub fn own(&self, mut problem: Problem) -> Problem {
        problem.message = self.renderer.secret_keys.redact(problem.message);
        let Err(limit) = self.budget.check() else {
            return problem.about(&self.origin);
        };
        match self.renderer.gate.refusal_for_size(limit) {
            Some(refusal) => refusal.at(problem.position),
            None if problem.cause == Cause::Limit => problem,
            None => Problem::from(limit).at(problem.position),
        }
        .about(&self.origin)
    }

    /// The refusal for what the templates called `invalid`, worded as the API server would.
    pub fn invalidity(&self) -> Option<Problem> {
        let errors = match self.notes.invalid.as_slice() {
            [] => return None,
            [only] => only.clone(),
            all if all.len() <= MOST_INVALID => format!("[{}]", all.join(", ")),
            all => format!("[{}, and more]", all.get(..MOST_INVALID)?.join(", ")),
        };
        let request = self.renderer.request;
        let name = |key| text_at(&request.sent, ["metadata", key], &self.budget).ok();
        let name = name("name")
            .filter(|name| !name.is_empty())
            .or_else(|| name("generateName"));
        let (kind, name) = (&request.kind.kind, name.unwrap_or_default());
        let problem = Problem::new(format!("{kind} \"{name}\" is invalid: {errors}"));
        Some(problem.caused_by(Cause::Invalid).about(&self.origin))
    }
}

/// Places a problem at an offset that `template` has given.
pub(super) fn located(problem: Problem, template: &Template, offset: Option<usize>) -> Problem {
    match offset.map(|offset| template.locate(offset)) {
        Some(location) if location.is_in_library => in_templates(problem, location.position),
        location => problem.at(location.map(|location| location.position)),
    }
}

fn in_templates(problem: Problem, Position { line, column, .. }: Position) -> Problem {
    let message = format!(
        "in the settings' templates, line {line}, column {column}: {}",
        problem.message
    );
    Problem { message, ..problem }
}
