//! Checks one template, wherever it stands.

use std::ops::Range;

use inlay_budget::Budget;
use inlay_patch::{PatchType, check_kind};
use inlay_policy::parse_template;
use inlay_policy::settings::Lookups;
use inlay_template::{Position, Template};

use super::outline::{Outline, keyword};
use super::{escapes, repeats};
use crate::diagnostic::{Diagnostic, Severity};
use crate::input::Place;
use crate::reads::lookups;

/// How a template reads what the API server fills in only after admission, with the field's name.
const UNSET_ON_CREATE: [(&str, &str); 3] = [
    (".metadata.uid", "metadata.uid"),
    (".GetUID", "metadata.uid"),
    (".metadata.creationTimestamp", "metadata.creationTimestamp"),
];
/// A condition with one of these words may tell a CREATE from an UPDATE.
const SIGNS_OF_A_GUARD: [&str; 5] = ["uid", "UID", "creationTimestamp", "operation", "oldObject"];

/// How a template is run.
#[derive(Clone, Copy)]
pub(super) struct Usage<'a> {
    /// `None` if its output is not a patch.
    pub patch_type: Option<PatchType>,
    pub dot: Dot,
    pub runs_on_create: bool,
    pub runs_on_update: bool,
    /// The settings, if it runs for a controller and so reads only what they make public.
    pub only_public: Option<&'a Lookups>,
}

/// Where a template finds the admitted object.
#[derive(Clone, Copy)]
pub(super) enum Dot {
    Object,
    /// Dot is a list that starts with the object.
    ObjectFirst,
    Other,
}

pub(super) fn check_template(source: &str, place: &Place, usage: Usage<'_>) -> Vec<Diagnostic> {
    let located = |severity, position, message| {
        Diagnostic::new(severity, message).at(place.in_template(position))
    };
    let template = match parse_template(source, &Budget::new()) {
        Ok(template) => template,
        Err(problem) => return vec![located(Severity::Error, problem.position, problem.message)],
    };
    let (mut errors, mut warnings) = check_reads(&template, usage);
    let outline = Outline::of(source);
    let position = |span: Range<usize>| Position {
        length: span.len(),
        ..template.position(span.start)
    };
    if usage.runs_on_create {
        warnings.extend(unset_on_create(&outline, usage.dot).map(|(span, field)| {
            let message = format!("{field} is not set yet when an object is created; guard this with an if, or use the name");
            (position(span), message)
        }));
    }
    if let Some(patch_type) = usage.patch_type {
        // A patch with no action in it is its own rendering, so its YAML can be checked too.
        if outline.actions.is_empty()
            && outline.tree.is_none()
            && let Err(error) = inlay_yaml::parse(source, &Budget::new())
        {
            errors.push((
                template.position(error.offset()),
                format!("the patch is not valid YAML: {}", error.message()),
            ));
        }
        warnings.extend(escapes::find(&template, &outline));
        let appends = match patch_type {
            _ if !usage.runs_on_update => Vec::new(),
            PatchType::Json => repeats::in_json_patch(&outline),
            _ => repeats::in_functions(&template, &outline),
        };
        let message = "this appends its item again each time that the patch runs, so the patch is not \
            idempotent; guard it with an if that looks for the item";
        warnings.extend(
            appends
                .into_iter()
                .map(|span| (position(span), message.to_owned())),
        );
    }
    let findings = [(Severity::Error, errors), (Severity::Warning, warnings)].into_iter();
    let findings = findings.flat_map(|(severity, found)| {
        found
            .into_iter()
            .map(move |(at, message)| (severity, at, message))
    });
    findings
        .map(|(severity, at, message)| located(severity, Some(at), message))
        .collect()
}

type Found = Vec<(Position, String)>;

/// The errors, and the warnings.
fn check_reads(template: &Template, usage: Usage<'_>) -> (Found, Found) {
    let (mut errors, mut warnings) = (Vec::new(), Vec::new());
    for lookup in lookups(template) {
        let Some(read) = lookup.read else { continue };
        if let Err(fault) = check_kind(&read.kind.api_version, &read.kind.kind) {
            errors.push((lookup.position, fault.to_string()));
        } else if usage
            .only_public
            .is_some_and(|settings| !read.is_public(settings, true))
        {
            let message = format!(
                "a controller creates these objects, so their patch reads only what lookups.public \
                 lists; add this {} there, or move the patch to the workload",
                read.kind.kind,
            );
            warnings.push((lookup.position, message));
        }
    }
    (errors, warnings)
}

fn unset_on_create<'a>(
    outline: &'a Outline<'_>,
    dot: Dot,
) -> impl Iterator<Item = (Range<usize>, &'static str)> + 'a {
    let unguarded = outline.actions.iter().filter(|action| {
        let mut conditions = outline.blocks_at(action.code_start).iter();
        !conditions.any(|opener| SIGNS_OF_A_GUARD.iter().any(|sign| opener.contains(sign)))
            && keyword(action.code) != "else"
            && !action.code.contains("default ")
    });
    unguarded.flat_map(move |action| {
        UNSET_ON_CREATE.iter().filter_map(move |(path, field)| {
            let (before, _) = action.code.split_once(path)?;
            let start = action.code_start + before.len();
            is_the_object(before, dot, outline.has_root_dot_at(start))
                .then(|| (start..start + path.len(), *field))
        })
    })
}

/// Whether a field that follows `before` is read from the admitted object.
fn is_the_object(before: &str, dot: Dot, has_root_dot: bool) -> bool {
    let before = before.strip_suffix(".Object").unwrap_or(before);
    let ends_with_any = |ends: &[&str]| ends.iter().any(|end| before.ends_with(end));
    match dot {
        Dot::Object => {
            before.ends_with('$')
                || (has_root_dot && (before.is_empty() || before.ends_with([' ', '('])))
        }
        Dot::ObjectFirst => {
            ends_with_any(&["(index $ 0)", "(first $)"])
                || (has_root_dot && ends_with_any(&["(index . 0)", "(first .)"]))
        }
        Dot::Other => false,
    }
}
