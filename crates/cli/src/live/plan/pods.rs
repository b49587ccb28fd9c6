//! What becomes of the next Pod of a workload, today and with the new settings.

use inlay_policy::trace::{Step, Subject, Trace};
use inlay_tools::input::Document;
use inlay_tools::objects::fields::Fields;
use inlay_tools::preview::forecast::{Consequence, Effect, Workload};
use inlay_tools::simulate::overlay::{Edit, Overlay};
use inlay_tools::simulate::{Action, Admission, Request};
use serde_json::Value;

use super::planner::{Planned, Planner};
use super::simulation::{
    Doubt, Side, Verdict, is_acted_on, joined, refusal, remarks, subjects, unchecked,
};

/// What differs between two dry runs of one Pod.
const SET_ANEW: [&str; 4] = ["name", "generateName", "uid", "creationTimestamp"];
/// The API server ends the name of this volume with random letters.
const TOKEN_VOLUME: &str = "kube-api-access-";

impl Planner<'_> {
    /// `stored` is the workload today, and `current` is it after the controller's write.
    pub async fn plan_pods(
        &self,
        (stored, current): (&Value, &Value),
        of_workload: &Trace,
        planned: &mut Planned,
    ) -> Result<(), Doubt> {
        let [Some(old), Some(new)] = [stored, current].map(|it| Workload::of(it, self.policies()))
        else {
            return Ok(());
        };
        if !new.makes_pods() {
            return Ok(());
        }
        let mut today = self.next_pod(Side::Installed, &old, false, planned).await?;
        let mut next = self.next_pod(Side::New, &new, false, planned).await?;
        // Most workloads meet no rule, and cost no dry run.
        if !is_acted_on(&today) && !is_acted_on(&next) && !old.is_changed_in(current) {
            return Ok(());
        }
        today = self.next_pod(Side::Installed, &old, true, planned).await?;
        next = self.next_pod(Side::New, &new, true, planned).await?;
        let Some(after) = &next.object else {
            let refused = refusal(Effect::PodsRefused, &next, &today);
            planned.consequences.extend(refused);
            return Ok(());
        };
        for mut remark in remarks(&next, &today) {
            remark
                .messages
                .insert(0, "this is about its next Pods".into());
            planned.consequences.push(remark);
        }
        let unpatched = old.next_pod().unwrap_or_default().0;
        let before = today.object.as_ref().unwrap_or(&unpatched);
        if today.object.is_some() && self.content(before) == self.content(after) {
            return Ok(());
        }
        let of_template = in_template(of_workload, &new.pointer);
        let traces = joined([&of_template, &today.trace, &next.trace]);
        let by = self.differing((before, &today.trace), (after, &next.trace));
        let mut consequence = Consequence::new(Effect::NextPodsChange, by, Vec::new());
        consequence.diff = self.diff(&traces, before, after);
        match self.ask_about_pod(after).await {
            Verdict::Accepted(_, warnings) => {
                consequence.messages = self.warnings_of(&warnings, &traces, after);
            }
            Verdict::Unchecked(reason) => consequence.messages.push(unchecked(&reason)),
            Verdict::Refused(error) => {
                consequence.effect = Effect::PodsRefused;
                consequence
                    .messages
                    .push(self.words_of(&error, &traces, after));
                if let Verdict::Refused(_) = self.ask_about_pod(before).await {
                    let remark = "it refuses the Pod that the installed settings give too";
                    consequence.messages.push(remark.into());
                }
            }
        }
        if today.object.is_none() {
            let remark = "the installed settings refuse its Pods";
            consequence.messages.push(remark.into());
        }
        // Do not report Pod changes that merely follow a reported change of the template.
        let is_told = |by: &Subject| {
            let mut told = planned.consequences.iter();
            told.any(|it| it.effect <= Effect::ChangesNow && it.by.contains(by))
        };
        let is_implied = old.is_changed_in(current) && consequence.by.iter().all(is_told);
        if !is_implied || consequence.effect == Effect::PodsRefused {
            planned.consequences.push(consequence);
        }
        Ok(())
    }

    /// The admission of the next Pod, or of the Job before it if that is refused.
    async fn next_pod(
        &self,
        side: Side,
        workload: &Workload<'_>,
        has_defaults: bool,
        planned: &mut Planned,
    ) -> Result<Admission, Doubt> {
        let create = |object: Value, maker: &Workload<'_>| {
            let object = Document::named(&object.title(), object);
            Request::new(object, Action::Create, maker.controller())
        };
        let mut to_come = Overlay::default();
        let of_job = match workload.next_job() {
            Some(job) => Some(self.admit(side, &create(job, workload), &to_come, planned)?),
            None => None,
        };
        let job = of_job.as_ref().map(|it| it.object.as_ref());
        let job = job.map(|job| Workload::of(job?, self.policies()));
        let maker = job.as_ref().map_or(Some(workload), Option::as_ref);
        let Some((maker, (mut pod, owner))) = maker.and_then(|it| Some((it, it.next_pod()?)))
        else {
            return Ok(of_job.unwrap_or_default());
        };
        to_come.set(&owner.reference(), Edit::Replace(owner));
        if has_defaults && let Verdict::Accepted(defaulted, _) = self.ask_about_pod(&pod).await {
            pod = as_sent_to_webhooks(defaulted, &pod);
        }
        let mut admission = self.admit(side, &create(pod, maker), &to_come, planned)?;
        if let Some(of_job) = &of_job {
            let of_template = in_template(&of_job.trace, &maker.pointer);
            admission.trace = joined([&of_template, &admission.trace]);
        }
        Ok(admission)
    }

    async fn ask_about_pod(&self, pod: &Value) -> Verdict {
        let mut nameless = pod.clone();
        // Use `generateName`, since a StatefulSet's Pod of this name already exists.
        if let Some(metadata) = nameless.map_mut("/metadata")
            && let Some(name) = metadata.remove("name")
        {
            metadata.insert("generateName".into(), name);
        }
        Verdict::of(match self.discovery.find("pods") {
            Ok(pods) => {
                pods.propose_create(self.client, pod.namespace(), nameless)
                    .await
            }
            Err(error) => Err(error),
        })
    }

    /// The rules and annotations that set a field in which the two Pods differ. Those that are
    /// unchanged and run on both Pods are left out, unless no other is left.
    fn differing(&self, today: (&Value, &Trace), next: (&Value, &Trace)) -> Vec<Subject> {
        let sets_a_difference = |step: &Step| {
            let mut fields = step.changed.iter();
            fields.any(|field| today.0.pointer(field) != next.0.pointer(field))
        };
        let all = subjects(&joined([next.1, today.1]), sets_a_difference);
        let is_bystander = |subject: &Subject| {
            let runs_in =
                |trace: &Trace| trace.steps().any(|it| it.subject == *subject && it.ran());
            let is_same = !matches!(subject, Subject::Rule(name) if !self.is_same_rule(name));
            let reads = next.1.steps().filter(|it| it.subject == *subject);
            let mut reads = reads
                .flat_map(|it| &it.reads)
                .filter_map(|it| it.source.as_ref());
            is_same
                && runs_in(today.1)
                && runs_in(next.1)
                && !reads.any(|it| self.what_if.touches(it) || self.changed_now.touches(it))
        };
        let causes = Vec::from_iter(all.iter().filter(|it| !is_bystander(it)).cloned());
        if causes.is_empty() { all } else { causes }
    }
}

/// The Pod of a dry run, with the API server's defaults and nothing that is new each time.
fn as_sent_to_webhooks(mut defaulted: Value, pod: &Value) -> Value {
    if let Some(metadata) = defaulted.map_mut("/metadata") {
        for field in SET_ANEW {
            match pod.get("metadata").and_then(|it| it.get(field)) {
                Some(value) => metadata.insert(field.into(), value.clone()),
                None => metadata.remove(field),
            };
        }
    }
    defaulted.map_mut("").map(|pod| pod.remove("status"));
    let mut names = defaulted
        .items("/spec/volumes")
        .iter()
        .map(|it| it.text("/name"));
    let Some(random) = names.find(|name| name.starts_with(TOKEN_VOLUME)) else {
        return defaulted;
    };
    let text = defaulted
        .to_string()
        .replace(random, &format!("{TOKEN_VOLUME}xxxxx"));
    serde_json::from_str(&text).unwrap_or(defaulted)
}

/// A workload's trace, with its pointers into the template as pointers into a Pod.
fn in_template(trace: &Trace, template: &str) -> Trace {
    let mut trace = trace.clone();
    for step in trace.policies.iter_mut().flat_map(|it| &mut it.steps) {
        for pointers in [&mut step.secret, &mut step.changed] {
            let inner = pointers.iter().filter_map(|it| it.strip_prefix(template));
            *pointers = inner.map(str::to_owned).collect();
        }
    }
    trace
}
