//! Reads one case, and admits its object.

use inlay_kubernetes::Cluster;
use inlay_policy::settings::RULES_RECEIPT;
use serde_json::Value;

use super::expectation::Expectation;
use super::matching::{difference, without_annotations};
use super::section::{Files, Section};
use super::selection::Selection;
use crate::input::Document;
use crate::objects::fields::map_under;
use crate::output::diagnostic::Result;
use crate::policy::Policy;
use crate::simulate::{Action, Admission, Offline, Request, Simulator, User, WithNamespace};

const KEYS: [&str; 14] = [
    "name",
    "why",
    "operation",
    "subresource",
    "object",
    "oldObject",
    "select",
    "cluster",
    "rbac",
    "settings",
    "namespace",
    "user",
    "groups",
    "expect",
];

/// How the result differs from what the case expects.
pub(super) fn run(document: &Document, files: &mut Files<'_>) -> Result<Vec<String>> {
    let case = Section::new(document, &KEYS)?;
    let selection: Selection = case.value("select")?.unwrap_or_default();
    let inputs = case.objects("object", files)?;
    let (Some(mut object), Some(expect)) = (
        selection.pick(&case, "object", &inputs)?,
        document.child("expect"),
    ) else {
        return Err(document.error("a case needs object and expect").into());
    };
    let expectation = Expectation::read(&expect, &selection, files)?;
    let mut stored = selection.pick(&case, "oldObject", &case.objects("oldObject", files)?)?;
    let objects = case.objects("cluster", files)?;
    let described = objects.iter().chain(&inputs);
    let mut simulator = Simulator::of_sources(
        Policy::all(case.documents("settings", files)?)?,
        case.value("namespace")?,
        inputs.clone(),
        described.flat_map(|it| it.describing()).chain(&stored),
    );
    simulator.seed = Some(0);
    let mut cluster = Offline::of_sources(objects, &simulator);
    if let Some(authorizer) = case.authorizer(&simulator, files)? {
        cluster.authorize_by(authorizer);
    }
    for object in stored.iter_mut().chain([&mut object]) {
        simulator.prepare(&mut object.value);
    }
    let groups: Vec<String> = case.value("groups")?.unwrap_or_default();
    let user = User::new(case.value::<String>("user")?.as_deref(), &groups);
    let mut request = Request::new(
        object,
        action(&case, stored.map(|stored| stored.value))?,
        user,
    );
    if let Some(subresource) = case.value::<String>("subresource")? {
        let located = |fault| {
            document
                .error(format!("subresource: {fault}"))
                .at(document.place.child("subresource").location())
        };
        request.aim_at(subresource.parse().map_err(located)?);
    }

    let mut admission = simulator.admit(&request, &mut cluster)?;
    let created = create(&request, &mut admission, &simulator, &mut cluster)?;
    let mut mismatches = expectation.mismatches(&request.object.value, &admission, &simulator);
    if admission.object.is_some() {
        mismatches.extend(expectation.mismatches_of_created(&created));
    }
    if expectation.is_idempotent {
        mismatches.extend(change_on_second_run(
            &request,
            &admission,
            &simulator,
            &mut cluster,
        )?);
    }
    cluster.check_reads()?;
    if !mismatches.is_empty() {
        let warnings = admission.warnings().map(|warning| warning.to_string());
        mismatches.extend(warnings);
    }
    Ok(mismatches)
}

/// The objects that rules create in an admitted Namespace. If one is refused, so is the case's.
fn create(
    request: &Request,
    admission: &mut Admission,
    simulator: &Simulator,
    cluster: &mut dyn Cluster,
) -> Result<Vec<Value>> {
    let is_write = !matches!(request.action, Action::Delete) && request.subresource.is_none();
    let Some(admitted) = admission.object.clone().filter(|_| is_write) else {
        return Ok(Vec::new());
    };
    let (admitted, mut created) = (request.object.with_value(admitted), Vec::new());
    for (_, request) in simulator.creations(&admitted) {
        let mut made =
            simulator.admit(&request, &mut WithNamespace::new(&admitted.value, cluster))?;
        admission.findings.append(&mut made.findings);
        match made.object {
            Some(object) => created.push(object),
            None => admission.object = None,
        }
    }
    Ok(created)
}

fn action(case: &Section<'_>, stored: Option<Value>) -> Result<Action> {
    match (case.value::<String>("operation")?.as_deref(), stored) {
        (None | Some("CREATE"), None) => Ok(Action::Create),
        (None | Some("UPDATE"), Some(stored)) => Ok(Action::Update(stored)),
        (Some("DELETE"), None) => Ok(Action::Delete),
        _ => {
            let message = "operation is CREATE, UPDATE or DELETE; UPDATE needs oldObject, and the others take none";
            Err(case.0.error(message).into())
        }
    }
}

/// Sends the admitted object again in such a way that every patch runs on it, and describes what
/// changes. A CREATE loses its receipt, and an UPDATE asks for a refresh.
fn change_on_second_run(
    first: &Request,
    admission: &Admission,
    simulator: &Simulator,
    cluster: &mut dyn Cluster,
) -> Result<Option<String>> {
    let Some(admitted) = &admission.object else {
        return Ok(None);
    };
    let all_keys = || {
        simulator
            .policies
            .iter()
            .map(|policy| &policy.settings.annotations)
    };
    let bookkeeping: Vec<String> = all_keys()
        .flat_map(|keys| [keys.receipt_key(), keys.refresh_key()])
        .chain([RULES_RECEIPT.to_owned()])
        .collect();
    let result = without_annotations(admitted.clone(), &bookkeeping);
    let (object, action) = match first.action {
        Action::Delete => return Ok(None),
        Action::Create => (result.clone(), Action::Create),
        Action::Update(_) => {
            let mut refreshed = admitted.clone();
            for policy in simulator
                .policies
                .iter()
                .filter(|policy| policy.runs_annotation_of(admitted))
            {
                let annotations = refreshed
                    .get_mut("metadata")
                    .and_then(|it| map_under(it, "annotations"));
                let key = policy.settings.annotations.refresh_key();
                annotations.map(|annotations| annotations.insert(key, "second run".into()));
            }
            (refreshed, Action::Update(admitted.clone()))
        }
    };
    let second = simulator.send(&first.with(object, action), cluster)?;
    let mut findings = admission.findings.iter().chain(&second.findings);
    let reported =
        findings.find(|finding| finding.is_not_idempotent() || finding.diagnostic.is_error());
    let changed = second.object.clone().and_then(|object| {
        let object = without_annotations(object, &bookkeeping);
        difference(("admitted once", &result), ("admitted twice", &object))
    });
    let detail = changed.or_else(|| reported.map(|finding| finding.diagnostic.to_string()));
    Ok(detail.map(|detail| format!("the result is not idempotent\n{detail}")))
}
