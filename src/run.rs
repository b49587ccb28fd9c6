//! One run of an annotation's or a rule's templates.

use std::collections::BTreeSet;

use inlay_json::Json;
use inlay_template::{Flaw, Rendered, Rendering, Secrecy, Template, Value};

use crate::cluster::Reference;
use crate::context::Context;
use crate::functions::parse_template;
use crate::gate::Rights;
use crate::metadata::text_at;
use crate::problem::{Cause, Origin, Problem};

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
const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";

pub(crate) struct Run<'c, 'a> {
    pub context: &'c mut Context<'a>,
    pub rights: Rights<'c>,
    /// The template that is running.
    pub origin: Origin,
    pub notes: Notes,
}

/// What a run leaves besides its result. The caller decides whether any of it counts.
#[derive(Default)]
pub(crate) struct Notes {
    pub warnings: Vec<Problem>,
    /// `FIELD: MESSAGE` for each call of `invalid`, up to one more than is reported.
    pub invalid: Vec<String>,
    /// What was read by names that anyone may see.
    pub reads: BTreeSet<Reference>,
    /// What was read by a name made from a Secret's data. Those parts are redacted.
    pub secret_reads: BTreeSet<Reference>,
    /// Whether the patch made a key or a path from a Secret's data, so that none may be shown.
    pub has_secret_keys: bool,
}

impl<'c, 'a> Run<'c, 'a> {
    pub fn new(context: &'c mut Context<'a>, rights: Rights<'c>, origin: Origin) -> Self {
        Self {
            context,
            rights,
            origin,
            notes: Notes::default(),
        }
    }

    /// A copy of the admitted `object` for one template, in both spellings of dot.
    pub fn dot(&self, object: &Json) -> Value {
        let is_secret = self.context.request.kind.is("", "Secret");
        self.copy_of(object, is_secret)
            .into_subject(&self.context.budget)
    }

    /// A copy of any object for one template.
    pub fn copy_of(&self, object: &Json, is_secret: bool) -> Value {
        let secrecy = if is_secret { SECRET } else { Secrecy::Public };
        Value::from_secret_json(object, secrecy, &self.context.budget).with_host_members()
    }

    pub fn parse(&self, source: &str) -> Result<Template, Problem> {
        parse_template(source, &self.context.budget).map_err(|problem| self.own(problem))
    }

    /// Renders a template whose text is not used.
    pub fn render(&mut self, template: &Template, dot: Value) -> Result<Rendered, Problem> {
        let budget = self.context.budget.clone();
        let rendered = template.render(dot, self, &budget);
        rendered.map_err(|error| self.own(error.into()))
    }

    /// Renders a template whose text is used, so the flaws of its values refuse or warn.
    pub fn render_checked(
        &mut self,
        template: &Template,
        dot: Value,
    ) -> Result<Rendering, Problem> {
        let budget = self.context.budget.clone();
        let rendering = template.render_traced(dot, self, &budget);
        let rendering = rendering.map_err(|error| self.own(error.into()))?;
        let problem = |flaw: &Flaw| {
            let position = flaw.source().map(|offset| template.position(offset));
            self.own(Problem::new(flaw.message()).at(position))
        };
        if let Some(flaw) = rendering.flaws.iter().find(|flaw| flaw.is_error()) {
            return Err(problem(flaw));
        }
        let warnings: Vec<Problem> = rendering.flaws.iter().map(problem).collect();
        self.notes.warnings.extend(warnings);
        Ok(rendering)
    }

    /// Makes a problem this run's. After a limit, whatever went wrong is down to that.
    pub fn own(&self, problem: Problem) -> Problem {
        match self.context.budget.check() {
            Err(limit) if problem.cause != Cause::Limit => {
                Problem::from(limit).at(problem.position)
            }
            _ => problem,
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
        let Context {
            request,
            sent,
            budget,
            ..
        } = &*self.context;
        let name = |key| text_at(sent, ["metadata", key], budget).ok();
        let name = name("name")
            .filter(|name| !name.is_empty())
            .or_else(|| name("generateName"));
        let (kind, name) = (&request.kind.kind, name.unwrap_or_default());
        let problem = Problem::new(format!("{kind} \"{name}\" is invalid: {errors}"));
        Some(problem.caused_by(Cause::Invalid).about(&self.origin))
    }

    /// Passes the run's warnings on, and gives what it read.
    pub fn finish(self) -> BTreeSet<Reference> {
        for warning in self.notes.warnings {
            self.context.warn(warning);
        }
        self.notes.reads
    }
}
