//! The annotated objects, and whether each has a receipt and the shares that its reads need.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use anyhow::Result;
use futures::{StreamExt, stream};
use inlay_cluster::{Metadata, Resource, RuleMatch, SelectedObject};
use inlay_kubernetes::Reference;
use inlay_kubernetes::share::Recipient;
use inlay_policy::Receipt;
use inlay_tools::output::format::counted;

use super::Installed;
use super::screen::Section;

const KINDS_AT_ONCE: usize = 8;
/// The stored objects that are tried for each policy.
const SAMPLES: usize = 8;

/// What the cluster's metadata tells.
#[derive(Default)]
pub struct Survey {
    pub annotated: Vec<Annotated>,
    /// By policy, some stored objects that it should be sent.
    pub samples: BTreeMap<usize, Vec<SelectedObject>>,
    /// By policy, what its receipts and its dry run show that it reads.
    pub reads: BTreeMap<usize, BTreeSet<Reference>>,
}

pub struct Annotated {
    pub object: SelectedObject,
    policy: usize,
    /// `None` if it has no receipt.
    reads: Option<Vec<Reference>>,
}

/// An object, and the policies that may be sent it, each with whether that is certain.
type Seen = (SelectedObject, Vec<(usize, bool)>, Option<Annotated>);

pub async fn survey(installed: &Installed, section: &mut Section) -> Survey {
    let kinds = installed
        .discovery
        .preferred()
        .filter(|it| it.can_be_refreshed());
    let lists = stream::iter(kinds).map(async |resource| {
        let keep = |object| look_at(installed, resource, &object);
        resource.list_metadata(&installed.client, keep).await
    });
    let (mut seen, mut errors) = (Vec::new(), Vec::new());
    for listed in lists.buffered(KINDS_AT_ONCE).collect::<Vec<_>>().await {
        match listed {
            Ok(listed) => seen.extend(listed),
            Err(error) => errors.push(error.to_string()),
        }
    }
    if !errors.is_empty() {
        let message = format!("cannot list {}", counted(errors.len(), "kind"));
        let cure = "run inlay status as one who may read the whole cluster, or try again";
        section.find_in(errors, message, cure);
    }
    let mut survey = Survey::default();
    for wants_certain in [true, false] {
        for (object, policies, _) in &seen {
            for (policy, _) in policies.iter().filter(|it| it.1 == wants_certain) {
                let samples = survey.samples.entry(*policy).or_default();
                samples.extend((samples.len() < SAMPLES).then(|| object.clone()));
            }
        }
    }
    survey.annotated = seen.into_iter().filter_map(|each| each.2).collect();
    for each in &survey.annotated {
        let reads = survey.reads.entry(each.policy).or_default();
        reads.extend(each.reads.iter().flatten().cloned());
    }
    survey
}

fn look_at(installed: &Installed, resource: &Arc<Resource>, metadata: &Metadata) -> Option<Seen> {
    let object = SelectedObject {
        resource: resource.clone(),
        reference: resource.reference_to(metadata),
    };
    let (install, all) = (&installed.install, || installed.policies.iter());
    let mut policies = Vec::new();
    for (rule, rule_match) in install.matching_rules(resource, metadata) {
        let policy = all().position(|it| it.settings.rules.iter().any(|it| it.name == rule.name));
        policies.extend(policy.map(|policy| (policy, rule_match == RuleMatch::Yes)));
    }
    policies.dedup();
    let patch = install
        .patches_of(resource, metadata)
        .max_by_key(|keys| keys.enabled);
    let annotated = patch.map(|keys| {
        let runs_it = |it: &inlay_tools::policy::Policy| {
            it.settings.annotations.enabled && it.settings.annotations.key == keys.key
        };
        let annotations = metadata.metadata.annotations.as_ref();
        let receipt = annotations.and_then(|all| Receipt::parse(all.get(&keys.receipt_key())?));
        Annotated {
            object: object.clone(),
            policy: all().position(runs_it).unwrap_or(usize::MAX),
            reads: receipt.map(|receipt| receipt.reads),
        }
    });
    policies.extend(annotated.as_ref().map(|it| (it.policy, true)));
    (!policies.is_empty()).then_some((object, policies, annotated))
}

pub async fn check(installed: &Installed, survey: &Survey, section: &mut Section) -> Result<()> {
    let (mut orphans, mut unpatched) = (Vec::new(), Vec::new());
    let mut shares = BTreeMap::<_, Vec<String>>::new();
    for each in &survey.annotated {
        let SelectedObject {
            resource,
            reference,
        } = &each.object;
        let (Some(policy), Some(reads)) = (installed.policies.get(each.policy), &each.reads) else {
            match each.reads {
                Some(_) => orphans.push(reference.to_string()),
                None => unpatched.push(reference.to_string()),
            }
            continue;
        };
        let recipient = Recipient::of(&reference.namespace, resource.plural(), resource.group());
        for read in reads.iter().filter(|read| read.fault().is_none()) {
            let kind = installed.resource(read);
            let scoped = kind.map(|kind| kind.reference(&read.namespace, &read.name));
            let is_public = policy.settings.lookups.is_public(read);
            if let Some(read) = scoped.filter(|it| !is_public && recipient.needs_share(it)) {
                let readers = shares.entry((recipient.clone(), read)).or_default();
                readers.push(reference.to_string());
            }
        }
    }
    if !orphans.is_empty() {
        let message = "these objects were patched, and no policy runs their annotation now";
        section.find_in(
            orphans,
            message,
            "give inlay manifest their manifests, and apply what it writes",
        );
    }
    if !unpatched.is_empty() {
        let message = "these objects have a patch and no receipt, so they may hold placeholders";
        let cure = "inlay refresh --annotated -A, which names the shares that are missing";
        section.find_in(unpatched, message, cure);
    }
    for ((recipient, read), readers) in shares {
        let Some(kind) = installed.resource(&read) else {
            continue;
        };
        let (user, groups) = (recipient.user(), recipient.groups());
        if !kind
            .allows(&installed.client, (&user, &groups), read.verb(), &read)
            .await?
        {
            let message =
                format!("{read} is not shared with {recipient}, and these objects read it");
            section.find_in(
                readers,
                message,
                recipient.commands(&read, kind.plural()).join("\n"),
            );
        }
    }
    if section.is_sound() {
        let count = counted(survey.annotated.len(), "annotated object");
        section.tell(format!("{count}; none lacks a receipt or a share"));
    }
    Ok(())
}
