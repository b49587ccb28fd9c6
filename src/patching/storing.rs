//! Adjusts a patch's result so that Kubernetes stores what was meant, or refuses the result.

use inlay_budget::Budget;
use inlay_json::Json;
use inlay_kubernetes::{Operation, POD_CONTROLLERS, Reference};
use inlay_patch::PatchType;

use super::patcher::Patcher;
use crate::gate::{Found, Redaction, Rights};
use crate::object::metadata::{self, text_at};
use crate::object::pod::{computed, debugging, resources, windows};
use crate::object::{path, secret, selector};
use crate::problem::{Cause, Problem};
use crate::render::absence;

const LABELS: &str = "/metadata/labels";

impl Patcher<'_, '_> {
    /// Returns the patch's result as the API server would store it, for later steps to work on.
    /// Returns the same node as `given` if no change remains.
    pub fn as_stored(
        &mut self,
        patch_type: PatchType,
        given: &Json,
        patched: Json,
    ) -> Result<Json, Problem> {
        let fitted = self.fit_to_store(patch_type, given, patched.clone());
        let fitted = fitted.map_err(|problem| self.renderer.attribute(problem))?;
        let is_undone =
            !fitted.is_same_node(&patched) && fitted.equals(given, &self.renderer.budget)?;
        Ok(if is_undone { given.clone() } else { fitted })
    }

    fn fit_to_store(
        &mut self,
        patch_type: PatchType,
        given: &Json,
        mut patched: Json,
    ) -> Result<Json, Problem> {
        let (request, budget) = (self.renderer.request(), &self.renderer.budget.clone());
        if !path::same_at("/metadata/managedFields", given, &patched, budget)? {
            return Err(Problem::new(
                "a patch cannot change metadata.managedFields, which the API server keeps; leave it out",
            ));
        }
        let name = |object| text_at(object, ["metadata", "name"], budget);
        if request.operation == Operation::Create
            && !name(given)?.is_empty()
            && name(given)? != name(&patched)?
        {
            return Err(Problem::new(
                "a patch cannot change metadata.name, since the manifest would never find its \
                 object again; write the final name in the manifest, with no token in it",
            ));
        }
        if request.kind.is("", "Secret") {
            return secret::fold_string_data(patched, budget);
        }
        let is_pod = request.kind.is("", "Pod");
        let pod = is_pod.then(String::new).or_else(|| request.pod_template());
        let Some(pod) = pod else {
            return Ok(patched);
        };
        if patch_type == PatchType::Defaults {
            let spec = format!("{pod}/spec");
            patched = resources::keep_within_pod(&spec, given, patched, budget)?;
            patched = windows::without_linux_defaults(&spec, given, patched, budget)?;
        }
        match request.operation {
            _ if is_pod => self.fit_pod(given, patched),
            // On an update, the check of immutable fields protects the selected labels instead.
            Operation::Create => {
                self.keep_selected(&patched.clone(), &(pod + LABELS), given, patched)
            }
            _ => Ok(patched),
        }
    }

    fn fit_pod(&mut self, given: &Json, mut patched: Json) -> Result<Json, Problem> {
        let (request, budget) = (self.renderer.request(), &self.renderer.budget.clone());
        if request.operation == Operation::Create {
            patched = computed::drop_stale(given, patched, budget)?;
            if let Some(unmounted) = computed::unmount_token(given, &patched, budget)? {
                patched = unmounted;
                self.renderer.add_warning(Problem::new(
                    "the patch sets automountServiceAccountToken to false, so the volume that the \
                     API server had added for the token is removed",
                ));
            }
        }
        match (&request.stored, request.subresource) {
            (Some(stored), debugging::SUBRESOURCE) => {
                debugging::keep_earlier(stored, given, patched, budget)
            }
            _ => self.keep_with_controller(given, patched),
        }
    }

    /// Keeps the labels by which the Pod's controller selects it. Otherwise the controller would
    /// release the Pod and create another, forever.
    fn keep_with_controller(&mut self, given: &Json, patched: Json) -> Result<Json, Problem> {
        let budget = &self.renderer.budget.clone();
        let Some(owner) = metadata::controller(given, budget)? else {
            return Ok(patched);
        };
        if path::same_at(LABELS, given, &patched, budget)? {
            return Ok(patched);
        }
        let [api_version, kind, name] =
            ["apiVersion", "kind", "name"].map(|key| text_at(owner, [key], budget));
        let owner = Reference::new(
            &api_version?,
            &kind?,
            self.renderer.request().namespace,
            &name?,
        );
        // Few selectors exclude a label, so adding one is allowed even if the owner cannot be read.
        let needs_proof = !keeps_labels(given, &patched, budget)?;
        if !needs_proof && !POD_CONTROLLERS.contains(&(&owner.api_version, &owner.kind)) {
            return Ok(patched);
        }
        let controller =
            match self
                .renderer
                .read(owner, &Redaction::default(), Rights::Administrator)
            {
                Ok((_, Found::Object(controller))) => Ok(controller),
                Ok((owner, _)) => Err(Problem::new(absence(&owner))),
                Err(problem) => Err(problem),
            };
        let controller = match controller {
            Ok(controller) => controller,
            Err(problem) if !needs_proof && problem.cause != Cause::Limit => return Ok(patched),
            Err(problem) => {
                let message = format!(
                    "the patch changes a label by which the Pod's controller may select it, and \
                     that cannot be checked: {}",
                    problem.message
                );
                return Err(Problem { message, ..problem });
            }
        };
        self.keep_selected(&controller, LABELS, given, patched)
    }

    fn keep_selected(
        &mut self,
        workload: &Json,
        labels: &str,
        given: &Json,
        patched: Json,
    ) -> Result<Json, Problem> {
        let (patched, kept) =
            selector::keep_selected(workload, labels, given, patched, &self.renderer.budget)?;
        if !kept.is_empty() {
            self.renderer.add_warning(Problem::new(format!(
                "the workload selects its Pods by {}, so the patch leaves that as it is; change \
                 the workload's selector and template",
                kept.join(", ")
            )));
        }
        Ok(patched)
    }
}

fn keeps_labels(given: &Json, patched: &Json, budget: &Budget) -> Result<bool, Problem> {
    let labels = path::find(given, LABELS, budget)?.map(|it| it.members(budget));
    for (key, _) in labels
        .transpose()?
        .flatten()
        .into_iter()
        .flat_map(|it| it.iter())
    {
        if !path::same_at(&path::join(LABELS, key), given, patched, budget)? {
            return Ok(false);
        }
    }
    Ok(true)
}
