//! Divides the rules among as few policies as their webhooks allow.
//!
//! A webhook has one `namespaceSelector`, and its `matchConditions` cannot see a namespace's
//! labels. So rules with different selectors need policies of their own. Yet all the rules for
//! one object must run in one policy, in order, with every `validate` last. So the policies for a
//! kind get selectors that do not overlap, and each holds every rule that can match there.
//!
//! Rules for different API versions of a kind are the exception. The API server converts a request
//! only if the webhook does not list its version, so those rules go in successive policies.
//!
//! A rule takes back what it added when a namespace loses its label, and no selector finds such a
//! namespace. So one more policy, with no selector, is sent the updates of objects that have the
//! rules' receipt, and the others are not.

use std::collections::{BTreeMap, BTreeSet};

use inlay_kubernetes::GroupVersionKind;
use inlay_kubernetes::wildcard::ANY;
use inlay_policy::settings::{FailurePolicy, RuleMode};

use super::conditions::{self, Clause};
use crate::objects::fields::NAMESPACE_NAME_LABEL;
use crate::objects::kinds::{Kinds, overlaps};
use crate::objects::selector::Selector;
use crate::policy::LocatedRule;

/// Past this many policies for one kind, a single one with a wider selector is written.
const MOST_REGIONS: usize = 8;

/// A rule with what decides its policy.
pub(super) struct Member<'a> {
    pub rule: &'a LocatedRule<'a>,
    pub clauses: Vec<Clause>,
    /// The updates in which it may have something to take back, whatever their labels.
    pub receipt_clauses: Vec<Clause>,
    /// Its position in the settings.
    index: usize,
    /// The part of the rule's `namespaceSelector` that the clauses do not already cover.
    selector: Selector,
}

impl Member<'_> {
    /// Whether a write may skip the rule. A check's `invalid` refuses under any `failurePolicy`.
    pub fn may_be_skipped(&self) -> bool {
        let rule = self.rule.rule;
        // A rule that generates values must run, or `kubectl replace` would drop those values.
        rule.mode == RuleMode::Warn
            || (rule.failure_policy == FailurePolicy::Ignore
                && rule.validate.is_none()
                && !self.rule.target.may_generate())
    }

    pub fn kinds(&self) -> impl Iterator<Item = &GroupVersionKind> {
        self.rule.kinds.iter().map(|each| &each.kind)
    }
}

/// The rules of one policy.
pub(super) struct Part<'a> {
    pub members: Vec<&'a Member<'a>>,
    pub region: Region,
    pub receipts: Receipts,
    /// Whether writes go ahead while the policy server is down.
    pub fails_open: bool,
    /// Policies of a later round run later. There are several only for several API versions.
    pub round: usize,
}

/// Whether a policy is sent the updates of objects that have the rules' receipt.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Receipts {
    Too,
    Only,
    Never,
}

/// The namespaces that one policy is responsible for.
#[derive(Clone, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Region {
    pub selector: Selector,
    /// Whether another policy takes the cluster-scoped objects, which match every selector.
    pub is_namespaced_only: bool,
}

pub(super) fn members<'a>(rules: &'a [LocatedRule<'a>], kinds: &Kinds) -> Vec<Member<'a>> {
    let members = rules.iter().enumerate().map(|(index, rule)| {
        let mut selector = rule.namespace_labels.clone();
        let is_needed = rule.only_namespace().is_none()
            && rule
                .kinds
                .iter()
                .any(|each| !kinds.is_cluster_scoped(&each.kind));
        selector
            .0
            .retain(|each| is_needed && each.key != NAMESPACE_NAME_LABEL);
        Member {
            rule,
            clauses: conditions::clauses(rule, kinds),
            receipt_clauses: conditions::receipt_clauses(rule, kinds),
            index,
            selector,
        }
    });
    members.collect()
}

/// The parts, in the order in which their policies must run.
pub(super) fn partition<'a>(members: &'a [Member<'a>], kinds: &Kinds) -> Vec<Part<'a>> {
    let mut parts = Vec::new();
    for (round, members) in rounds(members).into_iter().enumerate() {
        let may_all_be_skipped =
            |family: &Vec<&Member>| family.iter().all(|it| it.may_be_skipped());
        let (open, closed) = families(members).into_iter().partition(may_all_be_skipped);
        for families in [closed, open] {
            parts.extend(parts_of(families, round, kinds));
        }
    }
    // The policy with the most rules comes first, so that settings read back keep their order.
    parts.sort_by_key(|part| {
        (
            part.round,
            part.receipts == Receipts::Only,
            part.region.is_namespaced_only,
            usize::MAX - part.members.len(),
        )
    });
    parts
}

/// The parts for some families of one round.
fn parts_of<'a>(families: Vec<Vec<&'a Member<'a>>>, round: usize, kinds: &Kinds) -> Vec<Part<'a>> {
    let (mut by_region, mut anywhere) = (BTreeMap::<Region, Vec<&Member>>::new(), Vec::new());
    let all = families.concat();
    let fails_open = all.iter().all(|member| member.may_be_skipped());
    for family in families {
        if family
            .iter()
            .all(|member| ignores_namespace_selectors(member.rule, kinds))
        {
            anywhere.extend(family);
            continue;
        }
        for (region, members) in regions(family, kinds) {
            by_region.entry(region).or_default().extend(members);
        }
    }
    if !anywhere.is_empty() {
        let host = by_region.keys().find(|region| !region.is_namespaced_only);
        by_region
            .entry(host.cloned().unwrap_or_default())
            .or_default()
            .extend(anywhere);
    }
    let is_split = all.iter().any(|Member { rule, .. }| {
        rule.keeps_receipt()
            && !rule.namespace_labels.0.is_empty()
            && !ignores_namespace_selectors(rule, kinds)
    });
    let receipts = if is_split {
        Receipts::Never
    } else {
        Receipts::Too
    };
    let regional = by_region
        .into_iter()
        .map(|(region, members)| (region, members, receipts));
    // This policy has every rule, or a forged receipt would bypass the rules that it lacks.
    let for_receipts = is_split.then(|| (Region::default(), all, Receipts::Only));
    let parts = regional
        .chain(for_receipts)
        .map(|(region, mut members, receipts)| {
            members.sort_by_key(|member| member.index);
            Part {
                members,
                region,
                receipts,
                fails_open,
                round,
            }
        });
    parts.collect()
}

/// Whether it is only for cluster-scoped kinds other than Namespace.
pub(super) fn ignores_namespace_selectors(rule: &LocatedRule<'_>, kinds: &Kinds) -> bool {
    rule.kinds
        .iter()
        .all(|each| kinds.is_cluster_scoped(&each.kind) && !each.kind.is("", "Namespace"))
}

/// Puts each rule in the first round that keeps it after the earlier rules for its kinds, and
/// apart from those for other versions.
fn rounds<'a>(members: &'a [Member<'a>]) -> Vec<Vec<&'a Member<'a>>> {
    let mut latest = BTreeMap::<&GroupVersionKind, usize>::new();
    let mut rounds: Vec<Vec<&Member>> = Vec::new();
    for member in members {
        let bounds = member.kinds().flat_map(|own| {
            let earlier = latest.iter().filter(|(other, _)| overlap(own, other));
            earlier.map(move |(other, round)| round + usize::from(differ_in_version(own, other)))
        });
        let round = bounds.max().unwrap_or(0);
        latest.extend(member.kinds().map(|kind| (kind, round)));
        match rounds.get_mut(round) {
            Some(members) => members.push(member),
            None => rounds.push(vec![member]),
        }
    }
    rounds
}

fn overlap(one: &GroupVersionKind, other: &GroupVersionKind) -> bool {
    overlaps(one, &other.group, &other.kind) || (is_event(one) && is_event(other))
}

/// Two API groups serve the same Events, and the API server converts between them too.
fn is_event(kind: &GroupVersionKind) -> bool {
    overlaps(kind, "", "Event") || overlaps(kind, "events.k8s.io", "Event")
}

/// Whether one webhook for both would be sent a version that one of them is not for.
fn differ_in_version(one: &GroupVersionKind, other: &GroupVersionKind) -> bool {
    let lets_past = |rule: &GroupVersionKind, neighbour: &GroupVersionKind| match (
        &*rule.version,
        &*neighbour.version,
    ) {
        (ANY, _) => false,
        (_, ANY) => !Kinds::has_one_version(rule),
        _ => (&rule.group, &rule.version) != (&neighbour.group, &neighbour.version),
    };
    lets_past(one, other) || lets_past(other, one)
}

/// Groups rules so that no object can match rules of two groups.
fn families<'a>(members: Vec<&'a Member<'a>>) -> Vec<Vec<&'a Member<'a>>> {
    let mut families: Vec<(BTreeSet<&GroupVersionKind>, Vec<&Member>)> = Vec::new();
    for member in members {
        let mut related = families.extract_if(.., |(kinds, _)| {
            kinds
                .iter()
                .any(|other| member.kinds().any(|own| overlap(own, other)))
        });
        let mut family = related.next().unwrap_or_default();
        for (kinds, members) in related {
            family.0.extend(kinds);
            family.1.extend(members);
        }
        family.0.extend(member.kinds());
        family.1.push(member);
        families.push(family);
    }
    families.into_iter().map(|(_, members)| members).collect()
}

/// Cuts the namespaces that a family selects into regions that do not overlap.
fn regions<'a>(family: Vec<&'a Member<'a>>, kinds: &Kinds) -> Vec<(Region, Vec<&'a Member<'a>>)> {
    let mut kinds_of_family = family.iter().flat_map(|member| &member.rule.kinds);
    let is_namespaced = kinds_of_family.all(|each| kinds.stated_scope(&each.kind) == Some(true));
    let selectors = disjoint(&needed_selectors(&family)).unwrap_or_else(|| {
        vec![Selector::covering(
            family.iter().map(|member| member.selector.clone()),
        )]
    });
    let regions = selectors
        .into_iter()
        .enumerate()
        .map(|(position, selector)| {
            let takes_cluster_scoped = !is_namespaced && position == 0;
            let can_match =
                |member: &&Member| takes_cluster_scoped || selector.and(&member.selector).is_some();
            let members = family.iter().copied().filter(can_match).collect();
            let is_namespaced_only = !is_namespaced && position > 0;
            (
                Region {
                    selector,
                    is_namespaced_only,
                },
                members,
            )
        });
    regions.collect()
}

/// The selectors of the rules that match some request which no rule with a wider selector matches.
/// The narrowest come first.
fn needed_selectors<'a>(family: &[&'a Member<'a>]) -> Vec<&'a Selector> {
    let mut by_selector = BTreeMap::<&Selector, BTreeSet<&Clause>>::new();
    for member in family {
        by_selector
            .entry(&member.selector)
            .or_default()
            .extend(&member.clauses);
    }
    let is_covered = |selector: &Selector, clause: &Clause| {
        let wider = by_selector
            .iter()
            .filter(|(other, _)| **other != selector && other.0.is_subset(&selector.0));
        let mut others = wider.flat_map(|(_, clauses)| clauses);
        others.any(|other| other.iter().all(|test| clause.contains(test)))
    };
    let needed = by_selector
        .iter()
        .filter(|(selector, clauses)| !clauses.iter().all(|it| is_covered(selector, it)));
    let mut needed: Vec<&Selector> = needed.map(|(selector, _)| *selector).collect();
    needed.sort_by_key(|selector| usize::MAX - selector.0.len());
    needed
}

/// Selectors that do not overlap, for the same namespaces. `None` if there would be too many, or
/// if a selector contradicts itself.
fn disjoint(selectors: &[&Selector]) -> Option<Vec<Selector>> {
    let mut parts = Vec::new();
    for (position, selector) in selectors.iter().enumerate() {
        let mut own = vec![Selector::default().and(selector)?];
        for earlier in selectors.iter().take(position) {
            own = own.iter().flat_map(|part| part.without(earlier)).collect();
        }
        parts.extend(own);
        if parts.len() > MOST_REGIONS {
            return None;
        }
    }
    Some(parts)
}
