//! The shares that the input's patches need.
//!
//! A patch may be a tenant's text, so it never widens a share past what it names in full, and each
//! share that leaves a namespace is announced.

use std::collections::{BTreeMap, BTreeSet};

use inlay_budget::Budget;
use inlay_kubernetes::Reference;
use inlay_kubernetes::share::Recipient;
use inlay_policy::parse_template;
use inlay_policy::settings::AcrossNamespaces;
use serde_json::{Value, json};

use super::options::Options;
use super::rbac::{Access, Rbac};
use crate::input::Document;
use crate::objects::fields::{Fields, RBAC_GROUP};
use crate::objects::kinds::{DEFAULT_NAMESPACE, Kinds};
use crate::output::diagnostic::{Diagnostic, Location, Severity};
use crate::policy::Policy;
use crate::templates::reads::{Read, lookups, with_own_names};

/// Gathers what must be shared with whom.
pub(super) struct Shares<'a> {
    policy: &'a Policy,
    kinds: &'a Kinds,
    options: &'a Options,
    rights: BTreeMap<Recipient, Rbac>,
    /// The sources that the user must hear of, each with its first reader and all its recipients.
    announced: BTreeMap<String, (Severity, Location, BTreeSet<Recipient>)>,
    findings: Vec<Diagnostic>,
}

impl<'a> Shares<'a> {
    /// A patch in a pod template is left out: it runs for a controller, and reads what is public.
    pub fn of(
        objects: &[Document],
        policy: &'a Policy,
        kinds: &'a Kinds,
        options: &'a Options,
    ) -> Self {
        let mut shares = Self {
            policy,
            kinds,
            options,
            rights: BTreeMap::new(),
            announced: BTreeMap::new(),
            findings: Vec::new(),
        };
        let annotated = objects
            .iter()
            .filter(|object| policy.runs_annotation_of(&object.value));
        annotated.for_each(|object| shares.add_object(object));
        shares
    }

    fn add_object(&mut self, document: &Document) {
        let (key, definitions) = (
            &self.policy.settings.annotations.key,
            &self.policy.definitions,
        );
        let (mut object, given) = (document.value.clone(), self.options.namespace.as_deref());
        let namespace = given.unwrap_or(DEFAULT_NAMESPACE);
        self.kinds
            .put_in_scope(&mut object, namespace, given.is_some());
        let kind = object.kind();
        let recipient = Recipient::of(object.namespace(), &self.kinds.plural(&kind), &kind.group);
        let source = object.annotation(key).map_or("", |patch| patch.text(""));
        let [as_written, resolved] = [source, &with_own_names(source, &object)].map(|text| {
            let template = parse_template(text, &Budget::new());
            template.map_or(Vec::new(), |template| lookups(template, definitions))
        });
        let (place, mut is_shared) = (document.place.annotation(key), false);
        for (written, resolved) in as_written.iter().zip(resolved) {
            if let Some(read) = resolved.in_namespace(Some(object.namespace())).read {
                is_shared |=
                    self.add_read(&recipient, read, || written.location(&place, definitions));
            }
        }
        let is_placed = given.is_some()
            || !document.value.namespace().is_empty()
            || self.kinds.is_cluster_scoped(&kind);
        if is_shared && !is_placed {
            self.findings.push(document.warning(format!(
                "{} names no namespace, so what it reads is shared with {recipient}; give its \
                 namespace with -n, or its CRD if it has none",
                document.value.title()
            )));
        }
    }

    /// Whether a share was added.
    fn add_read(
        &mut self,
        recipient: &Recipient,
        mut read: Read,
        location: impl Fn() -> Location,
    ) -> bool {
        let lookups = &self.policy.settings.lookups;
        if self.kinds.is_cluster_scoped(&read.kind) {
            read.namespace = Some(String::new());
        }
        if read.is_public(lookups, false) {
            return false;
        }
        let mut warn = |message: String| {
            self.findings
                .push(Diagnostic::warning(message).at(location()))
        };
        if read.namespace.is_none() {
            warn(format!(
                "cannot tell the namespace of this {} before admission, so no other namespace's is \
                 shared with {recipient}; a refusal prints the commands that share it",
                read.kind.kind
            ));
            let Recipient::Namespace(own) = recipient else {
                return false;
            };
            read.namespace = Some(own.clone());
        }
        let source = Reference::new(
            &read.kind.api_version(),
            &read.kind.kind,
            read.namespace.as_deref().unwrap_or_default(),
            read.name.as_deref().unwrap_or_default(),
        );
        let is_needed = recipient.needs_share(&source) && !read.is_public(lookups, false);
        if !is_needed || source.fault().is_some() {
            return false;
        }
        let (is_own, is_wide) = (recipient.holds(&source), source.name.is_empty());
        let is_forbidden = match lookups.across_namespaces {
            AcrossNamespaces::Always => false,
            AcrossNamespaces::ExceptSecrets => source.is_secret(),
            AcrossNamespaces::Never => true,
        };
        if !is_own && is_forbidden {
            warn(format!(
                "lookups.acrossNamespaces keeps {source} from {recipient}, so it is not shared, and \
                 this read is refused; list it in lookups.public if every patch may read it"
            ));
            return false;
        }
        if !is_own && is_wide && source.is_secret() {
            warn(format!(
                "this needs {source}, and Secrets of another namespace are shared only by name; \
                 a refusal prints the commands that share what {recipient} asks for"
            ));
            return false;
        }
        let (access, name) = match read.is_list() {
            true => (Access::ListOnce, None),
            false => (Access::Get, read.name.as_deref()),
        };
        self.rights.entry(recipient.clone()).or_default().allow(
            &source.namespace,
            &read.kind.group,
            &self.kinds.plural(&read.kind),
            access,
            name,
        );
        if is_wide || !is_own {
            let severity = match is_wide || !source.namespace.is_empty() {
                true => Severity::Warning,
                false => Severity::Note,
            };
            let announced = self.announced.entry(source.to_string());
            let (.., recipients) =
                announced.or_insert_with(|| (severity, location(), BTreeSet::new()));
            recipients.insert(recipient.clone());
        }
        true
    }

    /// For each recipient, a role and its binding beside the sources.
    pub fn objects(&self) -> Vec<Value> {
        let written = self.rights.iter().filter(|_| self.options.writes_shares);
        let objects = written.flat_map(|(recipient, rights)| {
            let user = recipient.user();
            let subject = json!({"apiGroup": RBAC_GROUP, "kind": "User", "name": user});
            let (_, whom) = user.split_once(':').unwrap_or_default();
            rights.objects_for(&format!("{}-share:{whom}", self.options.name), &subject)
        });
        objects.collect()
    }

    /// Each share, as `with namespace shop: get secrets named login in namespace shop`.
    pub fn described(&self) -> Vec<String> {
        let lines = self.rights.iter().flat_map(|(recipient, rights)| {
            let rights = rights.rights().into_iter();
            rights.map(move |right| format!("with {recipient}: {right}"))
        });
        lines.collect()
    }

    pub fn findings(self) -> Vec<Diagnostic> {
        let announced = self.announced.into_iter();
        let announced = announced.filter(|_| self.options.writes_shares);
        let announced = announced.map(|(source, (severity, location, recipients))| {
            let recipients = Vec::from_iter(recipients.iter().map(Recipient::to_string));
            let message = format!(
                "the install shares {source} with {}, because a patch asks for it; --no-shares \
                 leaves that to its owner",
                recipients.join(", ")
            );
            Diagnostic::new(severity, message).at(location)
        });
        self.findings.into_iter().chain(announced).collect()
    }
}
