//! Runs one rule's templates on an object, on its pod template, or on each of its items.

use inlay_budget::Budget;
use inlay_json::{Json, JsonPath, Kind, Match};
use inlay_patch::Schema;
use inlay_template::{Template, Value};
use inlay_values::Form;

use super::ledger::Ledger;
use super::selection::Selected;
use super::{pod_template, sources};
use crate::gate::Rights;
use crate::object::path;
use crate::object::pod::{self, debugging};
use crate::problem::Problem;
use crate::render::{Applied, Notes, Renderer, Run};
use crate::settings::EACH_CONTAINER;

/// Where `forEach: containers` looks, in a Pod and in a workload.
const POD_SPECS: [&str; 4] = [
    "/template/spec",
    "/spec",
    "/spec/template/spec",
    "/spec/jobTemplate/spec/template/spec",
];

pub(super) struct Execution<'e, 'a> {
    pub run: Run<'e, 'a>,
    selected: &'e Selected,
}

impl<'e, 'a> Execution<'e, 'a> {
    pub fn new(renderer: &'e mut Renderer<'a>, selected: &'e Selected, budget: &Budget) -> Self {
        let run = Run::new(
            renderer,
            Rights::Administrator,
            selected.rule.origin(""),
            budget,
        );
        Self { run, selected }
    }

    /// `object` after the rule's `replace`, `defaults` and `patch`. It is the same node if they
    /// change nothing.
    pub fn patch(&mut self, object: &Json, ledger: &mut Ledger<'_>) -> Result<Json, Problem> {
        let rule = &self.selected.rule;
        let steps = [
            ("replace", &rule.replace, Form::Tokens),
            ("defaults", &rule.defaults, Form::Defaults),
            ("patch", &rule.patch, Form::Patch(rule.patch_type)),
            (
                "patchTemplate",
                &rule.patch_template,
                Form::Patch(rule.patch_type),
            ),
        ];
        let mut object = object.clone();
        if self.is_mirror_pod()? {
            return Ok(object);
        }
        for (field, source, form) in steps {
            let Some(source) = source else {
                continue;
            };
            let before = ledger.before_step(&mut self.run, form, &object)?;
            let after = self.step(field, source, form, &before)?;
            object = ledger.after_step(&mut self.run, form, (before, after))?;
        }
        Ok(object)
    }

    fn step(
        &mut self,
        field: &str,
        source: &str,
        form: Form,
        object: &Json,
    ) -> Result<Json, Problem> {
        let rule = &self.selected.rule;
        let subject = self.show(object)?;
        let sources =
            (field == "patchTemplate").then(|| sources::read_all(&mut self.run, rule, &subject));
        let sources = sources.transpose()?;
        self.run.origin = rule.origin(field);
        let template = self.run.parse(source)?;
        let Some(patched) = self.patch_subject(&template, form, sources.as_deref(), &subject)?
        else {
            return Ok(object.clone());
        };
        let patched = match &self.selected.kind.pod_template {
            Some(pointer) => pod_template::put_back(object, pointer, patched, &self.run.budget)?,
            None => patched,
        };
        self.run.as_stored(form, object, patched)
    }

    pub fn validate(&mut self, source: &str, object: &Json) -> Result<(), Problem> {
        if self.is_mirror_pod()? {
            return Ok(());
        }
        let subject = self.show(object)?;
        self.run.origin = self.selected.rule.origin("validate");
        let template = self.run.parse(source)?;
        let Some(items) = self.items(&subject)? else {
            return self.run.render(&template, self.run.dot(&subject)).map(drop);
        };
        for item in items {
            self.run.scope.item = item.pointer;
            let rendered = self.run.render(&template, self.run.item_dot(&item.value));
            rendered.map_err(|problem| self.about_item(problem, &item.value))?;
        }
        Ok(())
    }

    /// What the templates left besides their result, and the refusal for their calls of `invalid`.
    pub fn finish(self) -> (Notes, Option<Problem>) {
        let invalidity = self.run.invalidity();
        let origin = self.selected.rule.origin("");
        (
            self.run.notes,
            invalidity.map(|refusal| refusal.about(&origin)),
        )
    }

    /// The Pod runs whatever becomes of its mirror, which a change or a refusal would only hide.
    fn is_mirror_pod(&self) -> Result<bool, Problem> {
        let request = self.run.request();
        Ok(request.kind.is("", "Pod")
            && pod::is_mirror(&request.sent, &request.requester.username, &self.run.budget)?)
    }

    /// The object as the rule sees it, which the run's functions then give too.
    fn show(&mut self, object: &Json) -> Result<Json, Problem> {
        let (request, budget) = (self.run.request(), self.run.budget.clone());
        let scope = &mut self.run.scope;
        scope.item.clear();
        scope.object = object.clone();
        if let Some(pointer) = &self.selected.kind.pod_template {
            let as_pod =
                |workload| pod_template::as_pod(workload, pointer, request.namespace, &budget);
            scope.object = as_pod(object)?;
            scope.old_object = request.stored.as_ref().map(as_pod).transpose()?;
            scope.schema = Schema::built_in("v1", "Pod");
            scope.pod_template.clone_from(pointer);
        }
        Ok(scope.object.clone())
    }

    fn patch_subject(
        &mut self,
        template: &Template,
        form: Form,
        sources: Option<&[sources::Source]>,
        subject: &Json,
    ) -> Result<Option<Json>, Problem> {
        let with_sources = |run: &Run<'_, '_>, dot: Value| match sources {
            Some(sources) => sources::dot(run, dot, sources),
            None => dot,
        };
        let Some(items) = self.items(subject)? else {
            let dot = with_sources(&self.run, self.run.dot(subject));
            return Ok(match self.run.apply(template, form, dot, subject)? {
                Applied::Changed(patched) => Some(patched),
                Applied::Unchanged | Applied::Removed => None,
            });
        };
        let mut changes = Vec::new();
        for Match { pointer, value, .. } in items {
            self.run.scope.item.clone_from(&pointer);
            let dot = with_sources(&self.run, self.run.item_dot(&value));
            let applied = self.run.apply(template, form, dot, &value);
            match applied.map_err(|problem| self.about_item(problem, &value))? {
                Applied::Unchanged => {}
                Applied::Changed(patched) => changes.push((pointer, Some(patched))),
                Applied::Removed => changes.push((pointer, None)),
            }
        }
        if changes.is_empty() {
            return Ok(None);
        }
        if form == Form::Tokens {
            let without_twins = self.run.without_twins()?;
            if !without_twins.is_same_node(subject) {
                // The items have moved, so their patches are made again.
                self.run.scope.object = without_twins.clone();
                let again = self.patch_subject(template, form, sources, &without_twins)?;
                return Ok(again.or(Some(without_twins)));
            }
        }
        let patched = inlay_patch::with_items(subject, &changes, &self.run.budget);
        Ok(Some(
            patched.map_err(|error| self.run.own(error.into()))?.object,
        ))
    }

    fn about_item(&self, problem: Problem, item: &Json) -> Problem {
        let field = self.run.real_field("");
        problem.followed_by(&match item.kind() {
            Kind::List => {
                format!("the item is the list {field}, so for each of its items add [*] to forEach")
            }
            _ => format!("the item is {field}"),
        })
    }

    /// What `forEach` names in `subject`, if the rule has it.
    fn items(&self, subject: &Json) -> Result<Option<Vec<Match>>, Problem> {
        let (request, budget) = (self.run.request(), &self.run.budget);
        let debugged = request
            .stored
            .as_ref()
            .filter(|_| request.subresource == debugging::SUBRESOURCE);
        let expressions = match self.selected.rule.for_each.as_deref() {
            None => return Ok(None),
            Some(EACH_CONTAINER) if debugged.is_some() => {
                vec![".spec.ephemeralContainers[*]".to_owned()]
            }
            Some(EACH_CONTAINER) => {
                let mut lists = Vec::new();
                let template = self.run.settings().pod_template_of(self.run.request().kind);
                let named = template.map(|template| format!("{template}/spec"));
                let named = named.as_deref().filter(|spec| !POD_SPECS.contains(spec));
                for spec in POD_SPECS.into_iter().chain(named) {
                    if path::find(subject, spec, budget)?.is_some() {
                        let spec = spec.replace('/', ".");
                        lists.extend(
                            ["initContainers", "containers"]
                                .map(|list| format!("{spec}.{list}[*]")),
                        );
                    }
                }
                lists
            }
            Some(expression) => vec![expression.to_owned()],
        };
        let mut items = Vec::new();
        for expression in expressions {
            items.extend(JsonPath::parse(&expression)?.matches(subject, budget)?);
        }
        items.retain(|item| item.value.kind() != Kind::Null);
        if let Some(stored) = debugged {
            let earlier = debugging::earlier(stored, subject, budget)?;
            let index = |pointer: &str| {
                path::steps(pointer.strip_prefix(debugging::LIST)?)
                    .next()?
                    .parse()
                    .ok()
            };
            items.retain(|item| index(&item.pointer).is_none_or(|it| !earlier.contains(&it)));
        }
        Ok(Some(items))
    }
}
