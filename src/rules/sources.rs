//! Builds the dot of a `patchTemplate`: the object, then each of `sourceObjectRefs`.

use inlay_json::{Json, JsonPath};
use inlay_kubernetes::Reference;
use inlay_template::{Secrecy, Value};

use crate::gate::{Found, Redaction};
use crate::problem::Problem;
use crate::render::{Renderer, absence};
use crate::settings::{Rule, SourceRef};

/// The part of a source that its `fieldPath` names.
pub(super) struct Source {
    part: Json,
    /// The source's name in messages.
    name: String,
    is_whole_secret: bool,
    is_all_secret: bool,
}

pub(super) fn dot(renderer: &Renderer<'_, '_>, object: Value, sources: &[Source]) -> Value {
    let copies = sources.iter().map(|source| {
        let copy = match source.is_all_secret {
            true => Value::from_secret_json(&source.part, Secrecy::Secret, &renderer.budget)
                .with_host_members(),
            false => renderer.copy_of(&source.part, source.is_whole_secret),
        };
        copy.into_source(&source.name, &renderer.budget)
    });
    Value::list([object].into_iter().chain(copies).collect())
}

pub(super) fn read_all(
    renderer: &mut Renderer<'_, '_>,
    rule: &Rule,
    object: &Json,
) -> Result<Vec<Source>, Problem> {
    let mut sources = Vec::new();
    for (index, source) in rule.source_object_refs.iter().enumerate() {
        let mut render = |field: &str, template: &str| {
            renderer.origin = rule.origin(&SourceRef::path(index, field));
            let template = renderer.parse(template)?;
            let rendering = renderer.render_checked(&template, renderer.dot(object))?;
            let redacted = rendering.has_secrets().then(|| rendering.redacted_text());
            let redacted = redacted.map(|text| text.trim().to_owned());
            Ok::<_, Problem>((rendering.text.trim().to_owned(), redacted))
        };
        let (namespace, redacted_namespace) = render("namespace", &source.namespace)?;
        let (name, redacted_name) = render("name", &source.name)?;
        let wanted = Reference::new(&source.api_version, &source.kind, &namespace, &name);
        let redaction = Redaction([None, None, redacted_namespace, redacted_name]);
        renderer.origin = rule.origin(&format!("sourceObjectRefs[{index}]"));
        let source = read(renderer, wanted, &redaction, &source.field_path);
        sources.push(source.map_err(|problem| renderer.attribute(problem))?);
    }
    Ok(sources)
}

fn read(
    renderer: &mut Renderer<'_, '_>,
    wanted: Reference,
    redaction: &Redaction,
    field_path: &str,
) -> Result<Source, Problem> {
    if wanted.is_list() {
        return Err(Problem::new("the name is empty"));
    }
    let is_secret = wanted.is_secret();
    let (shown, found) = renderer.read(wanted, redaction, renderer.rights)?;
    let Found::Object(source) = found else {
        let advice = "for an optional source, use lookup or failurePolicy: Ignore";
        return Err(Problem::new(absence(&shown)).followed_by(advice));
    };
    let Some(part) = JsonPath::parse(field_path)?.first(&source, &renderer.budget)? else {
        let message = format!("{shown} has nothing at the fieldPath {field_path}");
        return Err(Problem::new(message));
    };
    Ok(Source {
        name: shown.to_string(),
        is_whole_secret: is_secret,
        // The source holds its name, which may be secret, and any part of a Secret may be its data.
        is_all_secret: !redaction.is_empty() || (is_secret && !part.is_same_node(&source)),
        part,
    })
}
