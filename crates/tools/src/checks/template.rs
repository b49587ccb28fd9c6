//! Checks one template, wherever it stands.

use std::collections::BTreeSet;
use std::ops::Range;

use inlay_budget::Budget;
use inlay_patch::PatchType;
use inlay_policy::settings::Lookups;
use inlay_policy::{check_repeats, parse_template};
use inlay_template::{Position, Template};

use super::defaulted::{self, Subject};
use super::reach::cannot_exist;
use super::unset::{self, Dot};
use super::{escapes, repeats};
use crate::input::Place;
use crate::output::diagnostic::{Diagnostic, Severity};
use crate::templates::definitions::Definitions;
use crate::templates::outline::Outline;
use crate::templates::reads::{lookups, shared_lookups};

/// How a template is run.
#[derive(Clone, Copy)]
pub(super) struct Usage<'a> {
    /// `None` if its output changes nothing.
    pub patch_type: Option<PatchType>,
    pub subject: Subject<'a>,
    pub dot: Dot,
    pub runs_on_create: bool,
    /// Whether it may be run on its own result, with nothing taken back first.
    pub runs_again: bool,
    pub runs_on_update: bool,
    /// The lookup settings, if a controller creates the object and so only public reads work.
    pub only_public: Option<&'a Lookups>,
    /// `None` if the settings were not given, so that any definition may exist.
    pub definitions: Option<&'a Definitions>,
}

/// Findings of one severity, each at its place in the template.
type Found = Vec<(Position, String)>;

pub(super) fn check_template(source: &str, place: &Place, usage: Usage<'_>) -> Vec<Diagnostic> {
    let located = |severity, position, message| {
        Diagnostic::new(severity, message).at(place.in_template(position))
    };
    let template = match parse_template(source, &Budget::new()) {
        Ok(template) => template,
        Err(problem) => return vec![located(Severity::Error, problem.position, problem.message)],
    };
    let outline = Outline::of(source);
    let mut errors = Vec::from_iter(
        invalid_yaml(source, &template, &outline).filter(|_| usage.patch_type.is_some()),
    );
    if usage.patch_type != Some(PatchType::Defaults)
        && let Err(problem) = check_repeats(&template)
    {
        return vec![located(Severity::Error, problem.position, problem.message)];
    }
    let mut warnings = doubts(&template, &outline, usage);
    let (none, mut of_definitions) = (Definitions::default(), Vec::new());
    let definitions = usage.definitions.unwrap_or(&none);
    for lookup in lookups(template, definitions) {
        let Some(read) = &lookup.read else { continue };
        if let Some(fault) = cannot_exist(&read.kind) {
            // A definition's own faults are reported once, with the settings.
            errors.extend((!lookup.is_shared).then_some((lookup.position, fault)));
        } else if usage
            .only_public
            .is_some_and(|settings| !read.is_public(settings, true))
        {
            let message = format!(
                "a controller creates these objects, so their patch reads only what lookups.public \
                 lists; add this {} there, or move the patch to the workload",
                read.kind.kind,
            );
            match lookup.is_shared {
                true => of_definitions
                    .push(Diagnostic::warning(message).at(lookup.location(place, definitions))),
                false => warnings.push((lookup.position, message)),
            }
        }
    }
    let errors = errors
        .into_iter()
        .map(|(at, message)| located(Severity::Error, Some(at), message));
    let warnings = warnings
        .into_iter()
        .map(|(at, message)| located(Severity::Warning, Some(at), message));
    errors.chain(warnings).chain(of_definitions).collect()
}

/// Checks the reads in the setting `templates`.
pub(crate) fn check_definitions(definitions: &Definitions) -> Vec<Diagnostic> {
    let faults = shared_lookups(definitions)
        .into_iter()
        .filter_map(|lookup| {
            let error = Diagnostic::error(cannot_exist(&lookup.read?.kind)?);
            Some(
                error
                    .at(definitions.locate(lookup.position)?)
                    .about("settings, templates"),
            )
        });
    faults.collect()
}

/// A template with no action in it is its own rendering, so its YAML can be checked too.
fn invalid_yaml(
    source: &str,
    template: &Template,
    outline: &Outline<'_>,
) -> Option<(Position, String)> {
    if !outline.actions.is_empty() || outline.tree.is_some() {
        return None;
    }
    let error = inlay_yaml::parse(source, &Budget::new()).err()?;
    Some((
        template.locate(error.offset()).position,
        format!("the patch is not valid YAML: {}", error.message()),
    ))
}

fn doubts(template: &Template, outline: &Outline<'_>, usage: Usage<'_>) -> Found {
    let mut spans: Vec<(Range<usize>, String)> = Vec::new();
    if usage.runs_on_create {
        spans.extend(unset::on_create(outline, usage.dot).map(|(span, field)| {
            (span, format!("{field} is not set yet when an object is created; guard this with an if, or use the name"))
        }));
    }
    // A template that calls `request` or `oldObject` is never undone, so it meets its own output.
    let mut of_history = ["request", "oldObject"].iter();
    let runs_again = usage.runs_again
        || (usage.runs_on_update && of_history.any(|name| !template.calls(name).is_empty()));
    let appends = match usage.patch_type {
        Some(PatchType::Json) if runs_again => repeats::in_json_patch(outline),
        Some(PatchType::Strategic | PatchType::Merge | PatchType::Apply) if runs_again => {
            repeats::in_functions(template, outline)
        }
        _ => Vec::new(),
    };
    let message = "this appends its item again each time that the patch runs, so the patch is not \
        idempotent; guard it with an if that looks for the item";
    spans.extend(appends.into_iter().map(|span| (span, message.to_owned())));
    if usage.patch_type == Some(PatchType::Defaults) {
        spans.extend(defaulted::find(outline, usage.subject).into_iter().map(|(span, path)| {
            (span, format!("the API server has defaulted {path} before any webhook, so this default never applies; set it with a patch"))
        }));
    }
    let position = |span: Range<usize>| Position {
        length: span.len(),
        ..template.locate(span.start).position
    };
    let mut found: Found = spans
        .into_iter()
        .map(|(span, message)| (position(span), message))
        .collect();
    if usage.patch_type.is_some() {
        found.extend(escapes::find(template, outline));
    }
    found.extend(
        usage
            .definitions
            .into_iter()
            .flat_map(|shared| undefined_calls(template, outline, shared)),
    );
    found
}

fn undefined_calls(template: &Template, outline: &Outline<'_>, shared: &Definitions) -> Found {
    let own: BTreeSet<&str> = outline.defined_names().collect();
    let included = template.calls("include").into_iter();
    let included =
        included.filter_map(|call| Some((call.position, call.arguments.into_iter().next()??)));
    let invoked = outline
        .names_after("template")
        .map(|(offset, name)| (template.locate(offset).position, name.to_owned()));
    let undefined = included
        .chain(invoked)
        .filter(|(_, name)| !own.contains(name.as_str()) && !shared.names.contains(name));
    let found = undefined.map(|(position, name)| {
        let known = own
            .iter()
            .copied()
            .chain(shared.names.iter().map(String::as_str));
        let advice = match inlay_suggest::nearest(&name, known) {
            Some(meant) => format!("did you mean {meant:?}?"),
            None => "give the settings that define it".to_owned(),
        };
        (
            position,
            format!("neither this template nor the setting templates defines {name:?}; {advice}"),
        )
    });
    found.collect()
}
