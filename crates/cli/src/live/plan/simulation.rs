//! One simulated admission, and how its result is shown without the values of Secrets.

use inlay_cluster::{Error, Traced};
use inlay_policy::trace::{Reason, Step, Subject, Trace};
use inlay_tools::objects::fields::Fields;
use inlay_tools::preview::forecast::{Consequence, Effect};
use inlay_tools::simulate::changes::{changed_fields, without_bookkeeping};
use inlay_tools::simulate::overlay::{Overlaid, Overlay};
use inlay_tools::simulate::{Admission, Request};
use serde_json::Value;

use super::planner::{Planned, Planner};
use crate::live::secrets::Secrets;
use crate::live::sources::Sources;

/// Which settings admit a request.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
    /// The installed ones, on the cluster as it is.
    Installed,
    /// The new ones, on the cluster as it would be.
    New,
}

/// Why an object could not be planned.
pub enum Doubt {
    Request(Error),
    Because(Vec<String>),
}

/// What the API server makes of a patched object.
pub enum Verdict {
    /// The object with its defaults and other webhooks' changes, and the warnings.
    Accepted(Value, Vec<String>),
    Refused(Error),
    /// It could not be asked, for this reason.
    Unchecked(String),
}

impl From<Error> for Doubt {
    fn from(error: Error) -> Self {
        Self::Request(error)
    }
}

impl Verdict {
    pub fn of(answer: Result<Traced, Error>) -> Self {
        match answer {
            Ok(traced) if traced.is_changed() => {
                Self::Unchecked("an installed policy patches the object back".into())
            }
            Ok(traced) => Self::Accepted(traced.content(), traced.warnings),
            Err(error) if error.is_verdict() => Self::Refused(error),
            Err(error) => Self::Unchecked(error.without_values()),
        }
    }
}

pub fn unchecked(reason: &str) -> String {
    format!("the API server has not checked this, and may refuse it: {reason}")
}

impl Planner<'_> {
    /// `to_come` holds objects that will exist by the time of the request.
    pub fn admit(
        &self,
        side: Side,
        request: &Request,
        to_come: &Overlay,
        planned: &mut Planned,
    ) -> Result<Admission, Doubt> {
        let (simulator, overlays) = match side {
            Side::Installed => (self.installed, vec![to_come]),
            Side::New => (self.new, vec![to_come, &self.changed_now, &self.what_if]),
        };
        let mut sources = Sources {
            live: &mut self.live.borrow_mut(),
            granted: (side == Side::New).then_some(&self.granted),
        };
        let mut cluster = Overlaid::new(&mut sources, &overlays, &request.object.value);
        let admission = simulator.send(request, &mut cluster);
        if side == Side::New {
            planned.reads.append(&mut cluster.reads);
        }
        let failures = sources.take_failures();
        if !failures.is_empty() {
            return Err(Doubt::Because(failures));
        }
        let admission = admission.map_err(|faults| Doubt::Because(vec![faults.to_string()]))?;
        planned.is_acted_on |= is_acted_on(&admission);
        Ok(admission)
    }

    /// What is shown of an object, and compared.
    pub fn content(&self, object: &Value) -> Value {
        without_bookkeeping(object.clone(), self.policies())
    }

    /// The fields that differ. `traces` tell which of them are made from Secrets.
    pub fn diff(&self, traces: &Trace, before: &Value, after: &Value) -> String {
        let (mut before, mut after) = (self.content(before), self.content(after));
        if !self.shows_secrets {
            Secrets::new(Some(traces), &[&before, &after]).mask(&mut before, &mut after);
        }
        changed_fields(&before, &after)
    }

    /// The API server's words about an object, unless they may quote a Secret.
    pub fn words_of(&self, error: &Error, traces: &Trace, object: &Value) -> String {
        let is_secret = object.is("", "Secret") || traces.steps().any(|it| !it.secret.is_empty());
        let words = match is_secret && !self.shows_secrets {
            true => error.without_values().replace("inlay diff ", ""),
            false => error.to_string(),
        };
        format!("the API server refuses it: {words}")
    }

    pub fn warnings_of(&self, warnings: &[String], traces: &Trace, object: &Value) -> Vec<String> {
        let secrets = Secrets::new(Some(traces), &[object]);
        let shown = warnings.iter().map(|warning| match self.shows_secrets {
            true => warning.clone(),
            false => secrets.without_copies(warning),
        });
        shown
            .map(|it| format!("the API server warns: {it}"))
            .collect()
    }
}

pub fn is_acted_on(admission: &Admission) -> bool {
    let is_active = |step: &Step| {
        step.ran()
            || step.reason == Reason::OnlyWarns
            || step.failure.is_some()
            || !step.changed.is_empty()
    };
    admission.object.is_none() || admission.trace.steps().any(is_active)
}

pub fn joined<'a>(traces: impl IntoIterator<Item = &'a Trace>) -> Trace {
    let policies = traces.into_iter().flat_map(|it| it.policies.clone());
    Vec::from_iter(policies).into()
}

/// The subjects of the steps that `is_meant`, each once.
pub fn subjects(trace: &Trace, is_meant: impl Fn(&Step) -> bool) -> Vec<Subject> {
    let mut all = Vec::new();
    for step in trace.steps().filter(|step| is_meant(step)) {
        if !all.contains(&step.subject) {
            all.push(step.subject.clone());
        }
    }
    all
}

pub fn changers(trace: &Trace) -> Vec<Subject> {
    subjects(trace, |step| !step.changed.is_empty())
}

/// The policy's refusal, if it refuses.
pub fn refusal(effect: Effect, new: &Admission, today: &Admission) -> Option<Consequence> {
    let mut refusal = said(effect, new, new.refusals().map(|it| it.message.clone()))?;
    if today.object.is_none() {
        let remark = "the installed settings refuse it too";
        refusal.messages.push(remark.into());
    }
    Some(refusal)
}

/// The patches that fail or are held while the request passes, and the warnings that are new.
pub fn remarks(new: &Admission, today: &Admission) -> Vec<Consequence> {
    let has_failed = |step: &Step| step.failure.is_some() || !step.held.is_empty();
    let warnings = new.warnings().map(|it| it.message.clone());
    let failed = subjects(&new.trace, has_failed);
    if !failed.is_empty() {
        return vec![Consequence::new(Effect::Fails, failed, warnings.collect())];
    }
    let news = warnings.filter(|new| !today.warnings().any(|old| old.message == *new));
    Vec::from_iter(said(Effect::Warned, new, news))
}

/// The policy starts each message with the rule or the annotation that it is about.
fn said(
    effect: Effect,
    admission: &Admission,
    messages: impl Iterator<Item = String>,
) -> Option<Consequence> {
    let messages = Vec::from_iter(messages);
    let is_named = |step: &Step| {
        let subject = step.subject.to_string();
        messages.iter().any(|it| it.starts_with(&subject))
    };
    let by = subjects(&admission.trace, is_named);
    (!messages.is_empty()).then(|| Consequence::new(effect, by, messages))
}
