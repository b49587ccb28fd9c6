//! Builds the dot of a `patchTemplate`: the object, then each of `sourceObjectRefs`.

use inlay_json::Json;
use inlay_template::{Secrecy, Value};

use super::FieldPath;
use crate::cluster::Reference;
use crate::functions::absence;
use crate::gate::{Found, Redaction};
use crate::problem::Problem;
use crate::run::Run;
use crate::settings::{Rule, SourceRef};

pub(super) fn dot(run: &mut Run<'_, '_>, rule: &Rule, object: &Json) -> Result<Value, Problem> {
    let mut values = vec![run.dot(object)];
    for (index, source) in rule.source_object_refs.iter().enumerate() {
        let mut render = |field: &str, template: &str| {
            run.origin = rule.origin(&SourceRef::path(index, field));
            let template = run.parse(template)?;
            let rendering = run.render_checked(&template, run.dot(object))?;
            let redacted = rendering.has_secrets().then(|| rendering.redacted_text());
            let redacted = redacted.map(|text| text.trim().to_owned());
            Ok::<_, Problem>((rendering.rendered.text.trim().to_owned(), redacted))
        };
        let (namespace, redacted_namespace) = render("namespace", &source.namespace)?;
        let (name, redacted_name) = render("name", &source.name)?;
        let wanted = Reference::new(&source.api_version, &source.kind, &namespace, &name);
        let redaction = Redaction([None, None, redacted_namespace, redacted_name]);
        run.origin = rule.origin(&format!("sourceObjectRefs[{index}]"));
        let value = read(run, wanted, &redaction, &source.field_path);
        values.push(value.map_err(|problem| run.own(problem))?);
    }
    Ok(Value::list(values))
}

fn read(
    run: &mut Run<'_, '_>,
    wanted: Reference,
    redaction: &Redaction,
    field_path: &str,
) -> Result<Value, Problem> {
    if wanted.is_list() {
        return Err(Problem::new("the name is empty"));
    }
    let is_secret = wanted.is_secret();
    let (shown, found) = run.read(wanted, redaction, run.rights)?;
    let Found::Object(source) = found else {
        let advice = "for an optional source, use lookup or failurePolicy: Ignore";
        return Err(Problem::new(absence(&shown)).so(advice));
    };
    let budget = &run.context.budget;
    let Some(part) = FieldPath::parse(field_path)?.first_in(&source, budget)? else {
        let message = format!("{shown} has nothing at the fieldPath {field_path}");
        return Err(Problem::new(message));
    };
    // An object holds its own name, and any part of a Secret may be its data.
    let value = if !redaction.is_empty() || (is_secret && !part.is_same_node(&source)) {
        Value::from_secret_json(&part, Secrecy::Secret, budget).with_host_members()
    } else {
        run.copy_of(&part, is_secret)
    };
    Ok(value.into_source(&shown.to_string(), budget))
}
