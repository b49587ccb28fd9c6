//! Runs one rule's templates on an object, on its pod template, or on each of its items.

use inlay_budget::Budget;
use inlay_json::{Json, JsonPath, Kind, Match};
use inlay_patch::{PatchType, Schema};
use inlay_template::{Template, Value};

use super::ledger::Ledger;
use super::selection::Selected;
use super::{pod_template, sources};
use crate::gate::Rights;
use crate::object::path;
use crate::object::pod::{self, debugging};
use crate::patching::{Applied, Effects, Patcher};
use crate::problem::Problem;
use crate::render::{Calls, Context, Renderer};
use crate::settings::EACH_CONTAINER;

/// Where `forEach: containers` looks, in a Pod and in a workload.
const POD_SPECS: [&str; 4] = [
    "/template/spec",
    "/spec",
    "/spec/template/spec",
    "/spec/jobTemplate/spec/template/spec",
];

pub(super) struct RuleRun<'e, 'a> {
    pub patcher: Patcher<'e, 'a>,
    selected: &'e Selected,
}

/// What a rule's run produces besides the patched object.
#[derive(Default)]
pub(super) struct Finished {
    /// The refusal for the templates' calls of `invalid`.
    pub refusal: Option<Problem>,
    pub warnings: Vec<Problem>,
    pub calls: Calls,
    pub effects: Effects,
}

impl<'e, 'a> RuleRun<'e, 'a> {
    pub fn new(context: &'e mut Context<'a>, selected: &'e Selected, budget: &Budget) -> Self {
        let renderer = Renderer::new(
            context,
            Rights::Administrator,
            selected.rule.origin(""),
            budget,
        );
        Self {
            patcher: Patcher::new(renderer),
            selected,
        }
    }

    /// `object` after the rule's `replace`, `defaults` and `patch`. It is the same node if they
    /// change nothing.
    pub fn patch(&mut self, object: &Json, ledger: &mut Ledger<'_>) -> Result<Json, Problem> {
        let rule = &self.selected.rule;
        let steps = [
            ("replace", &rule.replace, PatchType::Replace),
            ("defaults", &rule.defaults, PatchType::Defaults),
            ("patch", &rule.patch, rule.patch_type),
            ("patchTemplate", &rule.patch_template, rule.patch_type),
        ];
        let mut object = object.clone();
        if self.is_mirror_pod()? {
            return Ok(object);
        }
        for (field, source, patch_type) in steps {
            let Some(source) = source else {
                continue;
            };
            let before = ledger.before_step(&mut self.patcher, patch_type, &object)?;
            let after = self.step(field, source, patch_type, &before)?;
            object = ledger.after_step(&mut self.patcher, patch_type, (before, after))?;
        }
        Ok(object)
    }

    fn step(
        &mut self,
        field: &str,
        source: &str,
        patch_type: PatchType,
        object: &Json,
    ) -> Result<Json, Problem> {
        let rule = &self.selected.rule;
        let subject = self.show(object)?;
        let sources = (field == "patchTemplate")
            .then(|| sources::read_all(&mut self.patcher.renderer, rule, &subject));
        let sources = sources.transpose()?;
        self.patcher.renderer.origin = rule.origin(field);
        let template = self.patcher.renderer.parse(source)?;
        let Some(patched) =
            self.patch_subject(&template, patch_type, sources.as_deref(), &subject)?
        else {
            return Ok(object.clone());
        };
        let patched = match &self.selected.kind.pod_template {
            Some(pointer) => {
                pod_template::put_back(object, pointer, patched, &self.patcher.renderer.budget)?
            }
            None => patched,
        };
        self.patcher.as_stored(patch_type, object, patched)
    }

    pub fn validate(&mut self, source: &str, object: &Json) -> Result<(), Problem> {
        if self.is_mirror_pod()? {
            return Ok(());
        }
        let subject = self.show(object)?;
        self.patcher.renderer.origin = self.selected.rule.origin("validate");
        let template = self.patcher.renderer.parse(source)?;
        let Some(items) = self.items(&subject)? else {
            return self
                .patcher
                .renderer
                .render(&template, self.patcher.renderer.dot(&subject))
                .map(drop);
        };
        for item in items {
            self.patcher.renderer.scope.item = item.pointer;
            let rendered = self
                .patcher
                .renderer
                .render(&template, self.patcher.renderer.item_dot(&item.value));
            rendered.map_err(|problem| self.about_item(problem, &item.value))?;
        }
        Ok(())
    }

    pub fn finish(self) -> Finished {
        let Patcher {
            renderer, effects, ..
        } = self.patcher;
        let origin = self.selected.rule.origin("");
        Finished {
            refusal: renderer.invalidity().map(|it| it.about(&origin)),
            warnings: renderer.warnings,
            calls: renderer.calls,
            effects,
        }
    }

    /// Rules skip mirror Pods: the static Pod runs anyway, and a refusal would only hide it.
    fn is_mirror_pod(&self) -> Result<bool, Problem> {
        let request = self.patcher.renderer.request();
        Ok(request.kind.is("", "Pod")
            && pod::is_mirror(
                &request.sent,
                &request.requester.username,
                &self.patcher.renderer.budget,
            )?)
    }

    /// Returns the object as the rule sees it, and makes that the renderer's scope.
    fn show(&mut self, object: &Json) -> Result<Json, Problem> {
        let (request, budget) = (
            self.patcher.renderer.request(),
            self.patcher.renderer.budget.clone(),
        );
        let scope = &mut self.patcher.renderer.scope;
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
        patch_type: PatchType,
        sources: Option<&[sources::Source]>,
        subject: &Json,
    ) -> Result<Option<Json>, Problem> {
        let with_sources = |renderer: &Renderer<'_, '_>, dot: Value| match sources {
            Some(sources) => sources::dot(renderer, dot, sources),
            None => dot,
        };
        let Some(items) = self.items(subject)? else {
            let dot = with_sources(&self.patcher.renderer, self.patcher.renderer.dot(subject));
            return Ok(
                match self.patcher.apply(template, patch_type, dot, subject)? {
                    Applied::Changed(patched) => Some(patched),
                    Applied::Unchanged | Applied::Removed => None,
                },
            );
        };
        let mut changes = Vec::new();
        for Match { pointer, value, .. } in items {
            self.patcher.renderer.scope.item.clone_from(&pointer);
            let dot = with_sources(
                &self.patcher.renderer,
                self.patcher.renderer.item_dot(&value),
            );
            let applied = self.patcher.apply(template, patch_type, dot, &value);
            match applied.map_err(|problem| self.about_item(problem, &value))? {
                Applied::Unchanged => {}
                Applied::Changed(patched) => changes.push((pointer, Some(patched))),
                Applied::Removed => changes.push((pointer, None)),
            }
        }
        if changes.is_empty() {
            return Ok(None);
        }
        if patch_type == PatchType::Replace {
            let without_twins = self.patcher.without_twins()?;
            if !without_twins.is_same_node(subject) {
                // Removing twins has shifted the items, so patch them again.
                self.patcher.renderer.scope.object = without_twins.clone();
                let again = self.patch_subject(template, patch_type, sources, &without_twins)?;
                return Ok(again.or(Some(without_twins)));
            }
        }
        let patched = inlay_patch::with_items(subject, &changes, &self.patcher.renderer.budget);
        Ok(Some(
            patched
                .map_err(|error| self.patcher.renderer.attribute(error.into()))?
                .object,
        ))
    }

    fn about_item(&self, problem: Problem, item: &Json) -> Problem {
        let field = self.patcher.renderer.real_field("");
        problem.followed_by(&match item.kind() {
            Kind::List => {
                format!("the item is the list {field}, so for each of its items add [*] to forEach")
            }
            _ => format!("the item is {field}"),
        })
    }

    /// What `forEach` names in `subject`, if the rule has it.
    fn items(&self, subject: &Json) -> Result<Option<Vec<Match>>, Problem> {
        let (request, budget) = (
            self.patcher.renderer.request(),
            &self.patcher.renderer.budget,
        );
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
                let template = self
                    .patcher
                    .renderer
                    .settings()
                    .pod_template_of(self.patcher.renderer.request().kind);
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
