//! Tells a write that only labels or annotates a workload, and so must not restart its Pods.

use inlay_budget::Budget;
use inlay_json::Json;

use crate::language::texts_that_may_run;
use crate::object::metadata::{self, LAST_APPLIED};
use crate::object::{diff, path};
use crate::problem::Problem;
use crate::request::Request;
use crate::settings::{RULES_RECEIPT, RawSettings};

/// These have a pod template, but a change of it restarts nothing.
const WITHOUT_ROLLOUTS: [&str; 4] = ["CronJob", "Job", "ReplicaSet", "ReplicationController"];

/// An update of a workload that changes some of its metadata, and nothing else.
pub(crate) struct Relabelling {
    /// The JSON pointer to the pod template.
    template: String,
    /// The field of `metadata` and the key in it, for each change.
    changes: Vec<(String, String)>,
}

impl Relabelling {
    /// A refresh is none: it changes nothing, or one of Inlay's own annotations.
    pub fn of(request: &Request<'_>, budget: &Budget) -> Result<Option<Self>, Problem> {
        let settings = request.settings;
        let rolls_out = !WITHOUT_ROLLOUTS.contains(&request.kind.kind.as_str());
        let stored = request
            .updated()
            .filter(|_| rolls_out && !request.is_unattended);
        let Some((stored, template)) =
            stored.and_then(|it| Some((it, settings.pod_template_of(request.kind)?)))
        else {
            return Ok(None);
        };
        if metadata::differ_besides(&["metadata"], stored, &request.sent, budget)? {
            return Ok(None);
        }
        let keys = &settings.annotations;
        let own = [
            keys.key.clone(),
            keys.type_key(),
            keys.refresh_key(),
            keys.regenerate_key(),
        ];
        let written = |object: &Json| {
            let without = |object: Json, field| {
                path::with(&object, &path::join("/metadata", field), None, budget)
            };
            metadata::BOOKKEEPING
                .into_iter()
                .try_fold(object.clone(), without)
        };
        let mut changes = Vec::new();
        let (old, new) = (written(stored)?, written(&request.sent)?);
        // Each way round, so that a map that has gone is named by its keys too.
        for field in [
            diff::fields(&old, &new, budget)?,
            diff::fields(&new, &old, budget)?,
        ]
        .concat()
        {
            let mut steps = path::steps(&field).skip(1).map(String::from);
            let (section, key) = (
                steps.next().unwrap_or_default(),
                steps.next().unwrap_or_default(),
            );
            if own.contains(&key) {
                return Ok(None);
            }
            if ![RULES_RECEIPT, LAST_APPLIED, &keys.receipt_key()].contains(&key.as_str()) {
                changes.push((section, key));
            }
        }
        Ok((!changes.is_empty()).then_some(Self { template, changes }))
    }

    /// Whether storing `result` would start a rollout.
    pub fn would_roll_out(
        &self,
        sent: &Json,
        result: &Json,
        budget: &Budget,
    ) -> Result<bool, Problem> {
        Ok(!path::same_at(&self.template, sent, result, budget)?)
    }

    pub fn changes_key(&self, is_wanted: impl Fn(&str, &str) -> bool) -> bool {
        self.changes
            .iter()
            .any(|(section, key)| is_wanted(section, key))
    }

    /// Whether a template may read what has changed: it has the key, or uses the map as a whole.
    pub fn may_be_read_by(&self, template: &str, settings: &RawSettings<'_>) -> bool {
        let texts = texts_that_may_run(template, settings.definitions());
        texts.into_iter().any(|text| {
            self.changes_key(|section, key| {
                let (field, getter) = (
                    format!(".{section}"),
                    format!(".get{}", section.to_lowercase()),
                );
                let text = text.replace("\\\"", "\"");
                let lower = text.to_lowercase();
                let mut uses = text
                    .split(&field)
                    .skip(1)
                    .chain(lower.split(&getter).skip(1));
                let is_whole =
                    |rest: &str| !rest.starts_with('.') && !rest.trim_start().starts_with('"');
                let has_key = !key.is_empty()
                    && [format!(".{key}"), format!("\"{key}\"")]
                        .iter()
                        .any(|it| text.contains(it));
                has_key || uses.any(is_whole)
            })
        })
    }

    pub fn warning() -> Problem {
        Problem::new(
            "the pod template is out of date, and stays so, as this write changes only metadata; \
             `inlay refresh` or the next apply rolls the workload out",
        )
    }
}
