//! Renders the templates of one annotation or rule, and locates each problem in its template.

use inlay_budget::Budget;
use inlay_json::Json;
use inlay_patch::Schema;
use inlay_template::{Flaw, Position, Rendering, Secrecy, Template, Value};

use super::context::Context;
use super::masks::Masks;
use super::object_copies::ObjectCopies;
use crate::gate::Rights;
use crate::language::{may_call_definitions, parse_template};
use crate::object::metadata::{LAST_APPLIED, text_at};
use crate::problem::{Cause, Origin, Problem};
use crate::request::Request;
use crate::settings::RawSettings;

/// The most `invalid` calls that a refusal reports.
pub(crate) const MOST_INVALID: usize = 50;

/// The secret fields of a Secret. kubectl's last-applied annotation holds a copy of the data.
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

pub(crate) struct Renderer<'c, 'a> {
    pub context: &'c mut Context<'a>,
    pub budget: Budget,
    pub rights: Rights<'c>,
    /// The template that is running.
    pub origin: Origin,
    pub scope: Scope,
    /// Only defaults may call the random functions.
    pub may_call_random: bool,
    pub calls: Calls,
    /// The caller decides whether these warnings reach the requester.
    pub warnings: Vec<Problem>,
    /// Why a function failed. Kept here because the evaluator passes on only the message.
    pub(super) failed_call: Option<Problem>,
    pub(super) masks: Masks,
    pub(super) object_copies: ObjectCopies,
}

/// The object as the templates see it, and the part of it that they run on.
pub(crate) struct Scope {
    /// What the function `object` gives.
    pub object: Json,
    /// What the function `oldObject` gives.
    pub old_object: Option<Json>,
    /// The schema of `object` when its kind differs from the request's, as for a pod template.
    pub schema: Option<Schema>,
    /// The JSON pointer to the pod template that `object` stands for. Empty if there is none.
    pub pod_template: String,
    /// The JSON pointer to the current `forEach` item in `object`. Empty if there is none.
    pub item: String,
}

/// What is known from the functions that the templates have called.
#[derive(Default)]
pub(crate) struct Calls {
    /// `FIELD: MESSAGE` for each call of `invalid`, up to one more than is reported.
    pub invalid: Vec<String>,
    /// Whether the object was read other than through dot.
    pub has_read_object: bool,
    /// Whether `request` or `oldObject` was called.
    pub has_used_history: bool,
    pub has_read_secret: bool,
    /// The result of each call of a random function.
    pub draws: Vec<String>,
}

impl<'c, 'a> Renderer<'c, 'a> {
    pub fn new(
        context: &'c mut Context<'a>,
        rights: Rights<'c>,
        origin: Origin,
        budget: &Budget,
    ) -> Self {
        let request = context.request;
        let scope = Scope {
            object: request.sent.clone(),
            old_object: request.stored.clone(),
            schema: None,
            pod_template: String::new(),
            item: String::new(),
        };
        Self {
            context,
            scope,
            may_call_random: false,
            budget: budget.clone(),
            rights,
            origin,
            calls: Calls::default(),
            warnings: Vec::new(),
            failed_call: None,
            masks: Masks::default(),
            object_copies: ObjectCopies::default(),
        }
    }

    pub fn request(&self) -> &'a Request<'a> {
        self.context.request
    }

    pub fn settings(&self) -> &'a RawSettings<'a> {
        self.context.request.settings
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

    /// Copies the admitted `object` for one template. `.metadata` and `.Object.metadata` both work.
    pub fn dot(&self, object: &Json) -> Value {
        let is_secret = self.context.request.kind.is("", "Secret");
        self.copy_of(object, is_secret).into_subject(&self.budget)
    }

    /// A copy of any object for one template.
    pub fn copy_of(&self, object: &Json, is_secret: bool) -> Value {
        let secrecy = secrecy_of_object(is_secret);
        Value::from_secret_json(object, secrecy, &self.budget).with_host_members()
    }

    pub fn is_schema_known(&self) -> bool {
        self.scope.schema.is_some() || self.context.known_schema().is_some()
    }

    /// Returns the schema of the scope's item or object. Reads a CRD for an item or if `is_needed`.
    pub fn schema(&mut self, is_needed: bool) -> Result<Schema, Problem> {
        let whole = match self.scope.schema.as_ref().or(self.context.known_schema()) {
            Some(known) => known.clone(),
            // Only the schema tells what type an item has, so an item always needs the CRD.
            None if is_needed || !self.scope.item.is_empty() => {
                self.context.read_schema(&self.budget)?
            }
            None => self.context.schema_so_far(),
        };
        Ok(whole.at_pointer(&self.scope.item))
    }

    pub fn parse(&mut self, source: &str) -> Result<Template, Problem> {
        let template =
            parse_template(source, &self.budget).map_err(|problem| self.attribute(problem))?;
        if !may_call_definitions(source) {
            return Ok(template);
        }
        Ok(match self.context.library()? {
            Some(library) => template.with_library(library),
            None => template,
        })
    }

    /// Renders a template, and then refuses or warns of any flawed value that it printed.
    pub fn render_checked(
        &mut self,
        template: &Template,
        dot: Value,
    ) -> Result<Rendering, Problem> {
        let rendering = self.render(template, dot)?;
        self.check_flaws(template, rendering)
    }

    /// Renders a template without checking the printed values for flaws.
    pub fn render(&mut self, template: &Template, dot: Value) -> Result<Rendering, Problem> {
        let budget = self.budget.clone();
        self.object_copies.start_template();
        let rendering = template.render(dot, self, &budget);
        self.check_masks()?;
        rendering.map_err(|error| self.failure(error))
    }

    /// Fails for a printed value that cannot be stored, and warns of a doubtful one.
    pub fn check_flaws(
        &mut self,
        template: &Template,
        rendering: Rendering,
    ) -> Result<Rendering, Problem> {
        let problem = |flaw: &Flaw| {
            self.attribute(located(
                Problem::new(flaw.message()),
                template,
                flaw.source(),
            ))
        };
        if let Some(flaw) = rendering.flaws.iter().find(|flaw| flaw.is_error()) {
            return Err(problem(flaw));
        }
        let warnings: Vec<Problem> = rendering.flaws.iter().map(problem).collect();
        self.warnings.extend(warnings);
        Ok(rendering)
    }

    /// Fails if the template used a field that was not fetched. Call this before reporting a
    /// rendering error, which the missing field may have caused.
    fn check_masks(&mut self) -> Result<(), Problem> {
        self.masks.hides_keys |= self.request().kind.is("", "Secret");
        self.masks
            .check()
            .map_err(|problem| self.attribute(problem))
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
        self.attribute(problem.caused_by(cause))
    }

    /// Sets the running template as the problem's origin, and redacts secret keys in the message.
    /// If a limit has been reached, reports that limit instead, because it is the real cause.
    pub fn attribute(&self, mut problem: Problem) -> Problem {
        problem.message = self.context.secret_keys.redact(problem.message);
        let Err(limit) = self.budget.check() else {
            return problem.about(&self.origin);
        };
        match self.context.gate.refusal_for_size(limit) {
            Some(refusal) => refusal.at(problem.position),
            None if problem.cause == Cause::Limit => problem,
            None => Problem::from(limit).at(problem.position),
        }
        .about(&self.origin)
    }

    /// Adds a warning about the running template.
    pub fn add_warning(&mut self, warning: Problem) {
        self.warnings.push(warning.about(&self.origin));
    }

    /// The refusal for what the templates called `invalid`, worded as the API server would.
    pub fn invalidity(&self) -> Option<Problem> {
        let errors = match self.calls.invalid.as_slice() {
            [] => return None,
            [only] => only.clone(),
            all if all.len() <= MOST_INVALID => format!("[{}]", all.join(", ")),
            all => format!("[{}, and more]", all.get(..MOST_INVALID)?.join(", ")),
        };
        let request = self.context.request;
        let name = |key| text_at(&request.sent, ["metadata", key], &self.budget).ok();
        let name = name("name")
            .filter(|name| !name.is_empty())
            .or_else(|| name("generateName"));
        let (kind, name) = (&request.kind.kind, name.unwrap_or_default());
        let problem = Problem::new(format!("{kind} \"{name}\" is invalid: {errors}"));
        Some(problem.caused_by(Cause::Invalid).about(&self.origin))
    }
}

/// Gives the problem the line and column of `offset` in `template`.
pub(crate) fn located(problem: Problem, template: &Template, offset: Option<usize>) -> Problem {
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
