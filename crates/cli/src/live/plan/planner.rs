//! Plans many objects side by side, and again those that read what the controller changes.

use std::cell::RefCell;
use std::collections::BTreeSet;

use anyhow::{Result, bail};
use futures::{StreamExt, stream};
use inlay_cluster::{Client, Discovery, Live, SelectedObject};
use inlay_kubernetes::Reference;
use inlay_tools::policy::Policy;
use inlay_tools::preview::forecast::{Consequence, Effect};
use inlay_tools::simulate::overlay::{Edit, Overlay, covers};
use inlay_tools::simulate::{Authorizer, Simulator, User};
use serde_json::Value;

/// The longest chain of followed objects that read one another.
const MOST_ROUNDS: usize = 20;

pub struct Planner<'a> {
    pub installed: &'a Simulator,
    pub new: &'a Simulator,
    pub client: &'a Client,
    pub discovery: &'a Discovery,
    pub live: RefCell<&'a mut Live>,
    /// The objects of `--cluster`.
    pub what_if: Overlay,
    /// The objects as the controller will have left them.
    pub changed_now: Overlay,
    /// The shares that come with the new settings.
    pub granted: Authorizer,
    pub writer: User,
    pub shows_secrets: bool,
}

/// The plan for one object.
pub struct Planned {
    pub name: Reference,
    pub consequences: Vec<Consequence>,
    /// What the new settings read for it and its Pods.
    pub reads: BTreeSet<Reference>,
    /// Whether a patch or a rule is for it or its Pods, today or with the new settings.
    pub is_acted_on: bool,
    /// The object as the controller writes it, if it does.
    pub written_now: Option<Value>,
}

impl Planned {
    pub fn new(name: &Reference) -> Self {
        Self {
            name: name.clone(),
            consequences: Vec::new(),
            reads: BTreeSet::new(),
            is_acted_on: false,
            written_now: None,
        }
    }

    pub fn is_unknown(&self) -> bool {
        let mut all = self.consequences.iter();
        all.any(|it| it.effect == Effect::Unknown)
    }
}

impl Planner<'_> {
    pub async fn plan(
        &mut self,
        targets: &[SelectedObject],
        concurrency: usize,
    ) -> Result<Vec<Planned>> {
        let mut all = Vec::from_iter(targets.iter().map(|it| Planned::new(&it.reference)));
        let mut changed: Option<Vec<Reference>> = None;
        for _ in 0..MOST_ROUNDS {
            let is_due = |planned: &Planned| {
                let is_read = |it: &Reference| planned.reads.iter().any(|read| covers(read, it));
                changed.as_ref().is_none_or(|all| all.iter().any(is_read))
            };
            let due = all.iter_mut().zip(targets).filter(|it| is_due(it.0));
            stream::iter(due)
                .for_each_concurrent(concurrency, async |(planned, target)| {
                    *planned = self.plan_object(target).await;
                })
                .await;
            let news = all.iter().filter(|it| match it.written_now.clone() {
                Some(object) => self.changed_now.set(&it.name, Edit::Replace(object)),
                None => self.changed_now.unset(&it.name),
            });
            let news = Vec::from_iter(news.map(|it| it.name.clone()));
            if news.is_empty() {
                return Ok(all);
            }
            changed = Some(news);
        }
        let names = Vec::from_iter(changed.iter().flatten().map(Reference::to_string));
        bail!(
            "the controller would never finish, since these change one another in a loop: {}",
            names.join(", ")
        )
    }

    /// Whether the rule is written the same in the new settings and in the installed ones.
    pub fn is_same_rule(&self, name: &str) -> bool {
        Policy::rule_in(&self.installed.policies, name) == Policy::rule_in(&self.new.policies, name)
    }

    /// The new policies, and then the installed ones.
    pub fn policies(&self) -> impl Iterator<Item = &Policy> {
        self.new.policies.iter().chain(&self.installed.policies)
    }
}
