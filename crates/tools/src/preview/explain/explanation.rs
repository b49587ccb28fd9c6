//! The trace of one object, as text or as JSON.

use inlay_policy::trace::{Access, Read, Step, Trace};
use serde_json::{Value, json};

use super::field::Field;
use crate::output::diagnostic::Diagnostic;
use crate::output::format::printable;
use crate::preview::Previewed;
use crate::simulate::add_idle_steps;

/// What admission did with one object, or with one of its fields.
pub struct Explanation {
    title: String,
    object: Value,
    trace: Trace,
    field: Option<Field>,
    is_stored: bool,
}

impl Explanation {
    /// `object` is the admitted one or, if it is refused, the one that was sent.
    fn new(title: String, object: Value, trace: Trace) -> Self {
        Self {
            title,
            object,
            trace,
            field: None,
            is_stored: false,
        }
    }

    /// Explains a refresh's dry run. `expected` has the rules whose policy was not sent the object.
    pub fn of_stored(title: String, object: Value, mut trace: Trace, expected: Vec<Step>) -> Self {
        add_idle_steps(&mut trace, expected);
        Self {
            is_stored: true,
            ..Self::new(title, object, trace)
        }
    }

    /// Explains a previewed object, and then each object that a controller makes from it.
    pub fn of_preview(result: Previewed) -> Vec<Self> {
        let own = Self::new(
            result.title,
            result.admitted.unwrap_or(result.sent),
            result.trace,
        );
        let made = result.made_from_it.into_iter().flat_map(Self::of_preview);
        [own].into_iter().chain(made).collect()
    }

    /// Narrows explanations to the field at `path`. An object that lacks an item which the path
    /// picks by its key is left out, and it is an error if all do.
    pub fn of_field(all: Vec<Self>, path: &str) -> Result<Vec<Self>, Diagnostic> {
        let (mut narrowed, mut fault) = (Vec::new(), None);
        for each in all {
            match Field::find(path, &each.object) {
                Ok(field) => narrowed.push(each.narrowed_to(field)),
                Err(message) => {
                    fault = fault.or(Some(format!("{}: --field {path}: {message}", each.title)))
                }
            }
        }
        match fault.filter(|_| narrowed.is_empty()) {
            Some(fault) => Err(Diagnostic::error(fault)),
            None => Ok(narrowed),
        }
    }

    /// Leaves out the steps that ran and do not set the field. Those that did not run or failed are
    /// kept, since they might have set it.
    fn narrowed_to(mut self, field: Field) -> Self {
        for policy in &mut self.trace.policies {
            policy.steps.retain_mut(|step| {
                for pointers in [&mut step.changed, &mut step.sets, &mut step.held] {
                    pointers.retain(|pointer| field.overlaps(&Field::at_pointer(pointer)));
                }
                sets_something(step) || !step.ran() || step.failure.is_some()
            });
        }
        self.field = Some(field);
        self
    }

    /// Whether some policy refuses the object.
    pub fn is_refused(&self) -> bool {
        self.refusals().next().is_some()
    }

    /// For people.
    pub fn to_text(&self) -> String {
        let when = if self.is_stored {
            " by a refresh now"
        } else {
            ""
        };
        let verb = if self.is_stored { "would be " } else { "" };
        let mut lines = vec![format!("{}: {verb}{}{when}", self.title, self.outcome())];
        lines.extend(
            self.field
                .iter()
                .map(|field| format!("  {}", self.summary_of(field))),
        );
        for step in self.trace.steps() {
            lines.push(match &step.rights {
                Some(rights) => format!("  {} ran with {rights}: {}", step.subject, step.reason),
                None => format!("  {} did not run: {}", step.subject, step.reason),
            });
            lines.extend(self.details(step).map(|detail| format!("    {detail}")));
        }
        if self.trace.steps().next().is_none() && self.field.is_none() {
            lines.push("  it has no patch that a policy sees, and no rule is for it".to_owned());
        }
        lines.extend(
            self.refusals()
                .map(|refusal| format!("  refused: {refusal}")),
        );
        lines
            .iter()
            .map(|line| printable(line).replace('\n', "\n      ") + "\n")
            .collect()
    }

    /// For programs. Fields are JSON pointers.
    pub fn to_json(&self) -> Value {
        json!({
            "object": self.title,
            "outcome": self.outcome(),
            "field": self.field.as_ref().map(Field::pointer),
            "steps": Vec::from_iter(self.trace.steps()),
            "refusals": Vec::from_iter(self.refusals()),
        })
    }

    fn refusals(&self) -> impl Iterator<Item = &String> {
        self.trace
            .policies
            .iter()
            .flat_map(|policy| &policy.refusals)
    }

    fn outcome(&self) -> &'static str {
        if self.is_refused() {
            "refused"
        } else if self.trace.policies.iter().any(|policy| policy.changed) {
            "changed"
        } else {
            "unchanged"
        }
    }

    fn summary_of(&self, field: &Field) -> String {
        let path = field.path_in(&self.object);
        let setters = self.trace.steps().filter(|step| sets_something(step));
        let setters: Vec<String> = setters.map(|step| step.subject.to_string()).collect();
        match (setters.is_empty(), field.exists_in(&self.object)) {
            (false, _) => format!("{path} is set by {}", setters.join(", then by ")),
            (true, true) => format!("{path} is set by no patch that ran"),
            (true, false) => format!("{path} does not exist, and no patch that ran sets it"),
        }
    }

    fn details<'a>(&'a self, step: &'a Step) -> impl Iterator<Item = String> + 'a {
        let path = |pointer: &String| Field::at_pointer(pointer).path_in(&self.object);
        let changed: Vec<Field> = step
            .changed
            .iter()
            .map(|pointer| Field::at_pointer(pointer))
            .collect();
        let kept = step.sets.iter().filter(move |pointer| {
            let field = Field::at_pointer(pointer);
            !changed.iter().any(|changed| changed.overlaps(&field))
        });
        let reads = step.reads.iter().map(describe_read);
        reads
            .chain(
                step.changed
                    .iter()
                    .map(move |pointer| format!("changes {}", path(pointer))),
            )
            .chain(kept.map(move |pointer| {
                format!("sets {}, which has that value already", path(pointer))
            }))
            .chain(step.held.iter().map(move |pointer| {
                format!(
                    "would change {}, which is immutable and keeps its value",
                    path(pointer)
                )
            }))
            .chain(
                step.failure
                    .iter()
                    .map(|failure| format!("fails: {failure}")),
            )
    }
}

fn sets_something(step: &Step) -> bool {
    !step.changed.is_empty() || !step.sets.is_empty() || !step.held.is_empty()
}

fn describe_read(read: &Read) -> String {
    let source = read.source.as_ref();
    let source = source.map_or(
        "an object whose name comes from a Secret".to_owned(),
        ToString::to_string,
    );
    let access = match read.access {
        Access::Rule => "allowed, as for every rule",
        Access::Public => "allowed by lookups.public",
        Access::Reviewed => "allowed by an access review",
        Access::Denied => "denied",
        _ => "allowed",
    };
    let absence = if read.found == Some(false) {
        "; it does not exist"
    } else {
        ""
    };
    format!("reads {source}: {access}{absence}")
}
