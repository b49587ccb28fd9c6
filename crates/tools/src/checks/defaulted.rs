//! Finds `defaults` that never apply, because the API server has filled the field before any webhook.

use std::ops::Range;

use inlay_kubernetes::GroupVersionKind;
use inlay_patch::is_built_in_group;
use inlay_policy::settings::EACH_CONTAINER;
use inlay_yaml::{Content, Node};

use crate::templates::outline::{Outline, member, text_of};

/// A field on each line, after its owner: a kind, any `container`, or any Pod or pod `template`.
/// `cluster-tests/defaulted.bats` checks the list against a real API server.
const DEFAULTED: &str = include_str!("defaulted.txt");
const POD_TEMPLATES: [&str; 2] = ["spec.template.", "spec.jobTemplate.spec.template."];
const CONTAINER_LISTS: [&str; 2] = ["spec.containers.", "spec.initContainers."];
/// A container or probe with one of these keys can be added whole, so its defaults do apply.
const SIGNS_OF_A_WHOLE: [&str; 5] = ["image", "exec", "grpc", "httpGet", "tcpSocket"];

/// What some `defaults` are for.
#[derive(Clone, Copy)]
pub(super) struct Subject<'a> {
    pub kinds: &'a [GroupVersionKind],
    /// The rule's `forEach`.
    pub for_each: Option<&'a str>,
    /// Whether the rule also runs on pod templates, which lack the defaults that only Pods get.
    pub is_also_template: bool,
}

/// The span and the path of each key whose field is always set already.
pub(super) fn find(outline: &Outline<'_>, subject: Subject<'_>) -> Vec<(Range<usize>, String)> {
    let (mut fields, prefix) = (Vec::new(), subject.prefix());
    if let Some(root) = &outline.tree {
        collect_fields(root, "", &mut fields);
    }
    fields.retain(|(_, path)| {
        let path = format!("{prefix}{path}");
        let mut kinds = subject
            .kinds
            .iter()
            .filter(|kind| is_built_in_group(&kind.group));
        kinds.any(|kind| subject.is_defaulted(&kind.kind, &path))
    });
    fields
}

impl Subject<'_> {
    /// The fields that lead to the root of the defaults, each followed by a dot.
    fn prefix(&self) -> String {
        match self.for_each {
            None => String::new(),
            Some(EACH_CONTAINER) => "spec.containers.".to_owned(),
            Some(json_path) => {
                let outside_brackets = json_path.split(['[', ']']).step_by(2);
                let fields = outside_brackets.flat_map(|part| part.split(['.', '{', '}', '$']));
                fields
                    .filter(|field| !field.is_empty())
                    .flat_map(|field| [field, "."])
                    .collect()
            }
        }
    }

    fn is_defaulted(&self, kind: &str, path: &str) -> bool {
        let after =
            |prefixes: [&str; 2], path| prefixes.iter().find_map(|it| str::strip_prefix(path, it));
        let in_pod = after(POD_TEMPLATES, path)
            .or((kind == "Pod" || self.for_each.is_some()).then_some(path));
        let in_container = in_pod.and_then(|path| after(CONTAINER_LISTS, path));
        let mut entries = DEFAULTED.lines().filter_map(|line| line.split_once(' '));
        entries.any(|(owner, field)| match owner {
            "container" => in_container == Some(field),
            "template" => in_pod == Some(field),
            _ => owner == kind && field == path && !self.is_also_template,
        })
    }
}

/// Paths leave out the indexes of lists.
fn collect_fields(node: &Node, prefix: &str, found: &mut Vec<(Range<usize>, String)>) {
    match &node.content {
        Content::Scalar(_) => {}
        Content::Sequence(items) => items
            .iter()
            .for_each(|item| collect_fields(item, prefix, found)),
        Content::Mapping(_)
            if !prefix.is_empty()
                && SIGNS_OF_A_WHOLE
                    .iter()
                    .any(|key| member(node, key).is_some()) => {}
        Content::Mapping(entries) => {
            for entry in entries {
                let path = format!("{prefix}{}", text_of(&entry.key));
                collect_fields(&entry.value, &format!("{path}."), found);
                found.push((entry.key.span.clone(), path));
            }
        }
    }
}
