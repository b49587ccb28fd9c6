//! The previews of a fleet, with what several clusters have in common told once.

use std::collections::BTreeMap;

use super::member::ClusterPreview;
use crate::cases::{Outcome, Report, Suite, junit_report};
use crate::output::diagnostic::Diagnostic;
use crate::output::format::{counted, printable};

/// Each distinct finding, after the names of the clusters that have it.
pub fn shared_findings(clusters: &[ClusterPreview]) -> Vec<Diagnostic> {
    let groups = group(clusters, |cluster| {
        let of_objects = cluster.objects.iter().flat_map(|it| &it.findings);
        let findings = cluster.findings.iter().chain(of_objects);
        findings.map(|it| (it.message.as_str(), it)).collect()
    });
    let findings = groups
        .into_iter()
        .flat_map(|(whose, findings)| findings.into_iter().map(move |it| it.clone().about(&whose)));
    findings.collect()
}

/// Each distinct change, under the names of the clusters that have it.
pub fn shared_changes(clusters: &[ClusterPreview]) -> String {
    let groups = group(clusters, |cluster| {
        let changes = cluster.changes.iter();
        changes.map(|it| (it.as_str(), it.as_str())).collect()
    });
    let sections = groups.into_iter();
    let sections = sections.map(|(whose, changes)| format!("In {whose}:\n{}\n", changes.concat()));
    sections.collect()
}

/// The distinct items, by the clusters that have them. The largest group comes first.
fn group<'a, T>(
    clusters: &'a [ClusterPreview],
    items_of: impl Fn(&'a ClusterPreview) -> Vec<(&'a str, T)>,
) -> Vec<(String, Vec<T>)> {
    let mut owners = BTreeMap::<&str, (usize, T, Vec<&str>)>::new();
    for cluster in clusters {
        for (text, item) in items_of(cluster) {
            let order = owners.len();
            let (.., names) = owners.entry(text).or_insert((order, item, Vec::new()));
            if names.last() != Some(&cluster.name.as_str()) {
                names.push(&cluster.name);
            }
        }
    }
    let mut owned = Vec::from_iter(owners.into_values());
    owned.sort_by_key(|(order, ..)| *order);
    let mut groups = BTreeMap::<_, Vec<T>>::new();
    for (_, item, names) in owned {
        let others = clusters.len() - names.len();
        groups.entry((others, names)).or_default().push(item);
    }
    let described =
        groups.into_iter().map(
            |((others, names), items)| match others == 0 && names.len() > 1 {
                true => (format!("all {}", counted(names.len(), "cluster")), items),
                false => (printable(&names.join(", ")), items),
            },
        );
    described.collect()
}

/// A JUnit report with a suite for each cluster, and a case for each object.
pub fn junit(clusters: &[ClusterPreview]) -> String {
    let case = |name: &str, outcome, findings: &[Diagnostic]| {
        let errors = findings.iter().filter(|it| it.is_error());
        Report {
            name: name.to_owned(),
            outcome,
            detail: errors.map(|error| format!("{error}\n")).collect(),
        }
    };
    let suites = clusters.iter().map(|cluster| {
        let objects = cluster.objects.iter();
        let mut cases = Vec::from_iter(objects.map(|it| case(&it.title, it.outcome, &it.findings)));
        if cluster.findings.iter().any(Diagnostic::is_error) {
            cases.push(case("its files", Outcome::CouldNotRun, &cluster.findings));
        }
        let file = cluster.name.clone();
        Suite { file, cases }
    });
    junit_report(&Vec::from_iter(suites))
}
