//! One entry of `rules`.

use inlay_patch::PatchType;
use serde::de::Error;
use serde::{Deserialize, Deserializer};

use crate::language::Selector;
use crate::language::decoding::{map, map_or_default, maps, one_or_many, or_default};
use crate::problem::Origin;
use inlay_kubernetes::Operation;

/// The `forEach` that names a Pod's containers and init containers.
pub const EACH_CONTAINER: &str = "containers";
/// The annotation in which rules record how to take their changes back.
pub const RULES_RECEIPT: &str = "inlay/receipt";

/// An administrator's patch and check for some objects.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields, expecting = "a rule")]
#[non_exhaustive]
pub struct Rule {
    /// Its name in messages and in the audit log.
    pub name: String,
    /// The objects that it is for.
    #[serde(deserialize_with = "map")]
    pub target_object_ref: TargetRef,
    /// Selects by the labels of the object's namespace.
    #[serde(default, deserialize_with = "map_or_default")]
    pub namespace_selector: Selector,
    operations: Option<Vec<Operation>>,
    /// The requests that it leaves alone.
    #[serde(default, deserialize_with = "map_or_default")]
    pub exclude: Exclude,
    /// What to do if it cannot be carried out.
    #[serde(default, deserialize_with = "or_default")]
    pub failure_policy: FailurePolicy,
    /// Whether it acts, or only says what it would do.
    #[serde(default, deserialize_with = "or_default")]
    pub mode: RuleMode,
    /// Whether the controller creates the object in each selected namespace. It implies `follow`.
    #[serde(default, deserialize_with = "or_default")]
    pub create: bool,
    /// Whether a rule for Pods also runs on the pod templates of workloads.
    #[serde(default, deserialize_with = "or_default")]
    pub pod_templates: bool,
    /// Whether the controller brings the rule to objects that exist already.
    #[serde(default, deserialize_with = "or_default")]
    pub follow: bool,
    /// The items that its templates run on, one by one: [`EACH_CONTAINER`] or a JSONPath.
    pub for_each: Option<String>,
    /// A template for a map from token to text.
    pub replace: Option<String>,
    /// A template for the values of fields that are absent or null.
    pub defaults: Option<String>,
    /// The type of its patch.
    #[serde(default, deserialize_with = "patch_type")]
    pub patch_type: PatchType,
    /// A template whose dot is the object.
    pub patch: Option<String>,
    /// A template whose dot is a list: the object, then each source.
    pub patch_template: Option<String>,
    /// The sources of `patch_template`.
    #[serde(default, deserialize_with = "maps")]
    pub source_object_refs: Vec<SourceRef>,
    /// A template that checks the final object.
    pub validate: Option<String>,
}

/// The objects that a rule is for. An empty field matches every object.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields, expecting = "a map")]
#[non_exhaustive]
pub struct TargetRef {
    /// Their `apiVersion`, which may be `*` or `GROUP/*`.
    pub api_version: String,
    /// Their kinds, each of which may be `*`.
    #[serde(rename = "kind", deserialize_with = "one_or_many")]
    pub kinds: Vec<String>,
    /// The subresource, such as `status`. It is empty for the object itself.
    #[serde(default, deserialize_with = "or_default")]
    pub subresource: String,
    /// Their namespace, in which `*` is any text.
    #[serde(default, deserialize_with = "or_default")]
    pub namespace: String,
    /// Their name, in which `*` is any text.
    #[serde(default, deserialize_with = "or_default")]
    pub name: String,
    /// Selects by their labels.
    #[serde(default, deserialize_with = "map_or_default")]
    pub label_selector: Selector,
    /// Selects by their annotations.
    #[serde(default, deserialize_with = "map_or_default")]
    pub annotation_selector: Selector,
}

impl TargetRef {
    /// Whether it names Pods, and no other kind.
    pub(super) fn is_only_for_pods(&self) -> bool {
        self.api_version == "v1" && self.kinds.iter().all(|kind| kind == "Pod")
    }
}

/// An object that a `patchTemplate` is given.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields, expecting = "a map")]
#[non_exhaustive]
pub struct SourceRef {
    /// Its `apiVersion`.
    pub api_version: String,
    /// Its kind.
    pub kind: String,
    /// A template for its namespace; dot is the target.
    #[serde(default, deserialize_with = "or_default")]
    pub namespace: String,
    /// A template for its name; dot is the target.
    pub name: String,
    /// The part of it to take, in kubectl's JSONPath; all of it, if empty.
    #[serde(default, deserialize_with = "or_default")]
    pub field_path: String,
}

/// The requests that a rule leaves alone. In each entry, `*` is any text.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a map")]
#[non_exhaustive]
pub struct Exclude {
    /// Those in these namespaces.
    #[serde(default, deserialize_with = "or_default")]
    pub namespaces: Vec<String>,
    /// Those for objects with these names.
    #[serde(default, deserialize_with = "or_default")]
    pub names: Vec<String>,
    /// Those by these users.
    #[serde(default, deserialize_with = "or_default")]
    pub users: Vec<String>,
    /// Those by members of these groups.
    #[serde(default, deserialize_with = "or_default")]
    pub groups: Vec<String>,
}

/// What to do about a rule that cannot be carried out.
#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Eq)]
#[serde(variant_identifier, expecting = "Fail or Ignore")]
pub enum FailurePolicy {
    /// Refuse the request.
    #[default]
    Fail,
    /// Skip the rule with a warning. Limits still refuse.
    Ignore,
}

/// Whether a rule acts.
#[derive(Clone, Copy, Debug, Default, Deserialize, PartialEq, Eq)]
#[serde(variant_identifier, expecting = "Enforce or Warn")]
pub enum RuleMode {
    /// It patches and refuses.
    #[default]
    Enforce,
    /// It changes and refuses nothing, and warns of what it would have done.
    Warn,
}

impl Rule {
    /// The operations that the rule runs on, as set or by default. The default differs between
    /// kinds, so for a rule with several, ask its [`Target`](crate::settings::Target).
    pub fn operations(&self) -> &[Operation] {
        self.operations_on(self.target_object_ref.is_only_for_pods())
    }

    pub(super) fn has_default_operations(&self) -> bool {
        self.operations.is_none()
    }

    pub(super) fn operations_on(&self, is_pod: bool) -> &[Operation] {
        match &self.operations {
            Some(operations) => operations,
            // Little of a Pod can change once it exists.
            None if is_pod && self.target_object_ref.subresource.is_empty() => &[Operation::Create],
            None => &[Operation::Create, Operation::Update],
        }
    }

    /// Whether it can change an object, and does not only check it.
    pub fn patches(&self) -> bool {
        [
            &self.replace,
            &self.defaults,
            &self.patch,
            &self.patch_template,
        ]
        .iter()
        .any(|it| it.is_some())
    }

    /// Each template of the rule, with its path in the rule.
    pub fn templates(&self) -> Vec<(String, &str)> {
        let own = [
            ("replace", &self.replace),
            ("defaults", &self.defaults),
            ("patch", &self.patch),
            ("patchTemplate", &self.patch_template),
            ("validate", &self.validate),
        ];
        let own = own
            .into_iter()
            .filter_map(|(field, source)| Some((field.to_owned(), source.as_deref()?)));
        let sources = self.source_object_refs.iter().enumerate();
        let sources = sources.flat_map(|(index, source)| {
            [("namespace", &source.namespace), ("name", &source.name)]
                .map(|(field, text)| (SourceRef::path(index, field), text.as_str()))
        });
        own.chain(sources).collect()
    }

    pub(crate) fn origin(&self, field: &str) -> Origin {
        Origin::Rule {
            name: self.name.clone(),
            field: field.to_owned(),
        }
    }
}

impl SourceRef {
    pub(crate) fn path(index: usize, field: &str) -> String {
        format!("sourceObjectRefs[{index}].{field}")
    }
}

fn patch_type<'de, D: Deserializer<'de>>(deserializer: D) -> Result<PatchType, D::Error> {
    let name: String = or_default(deserializer)?;
    crate::language::rule_patch_type(&name).map_err(|problem| D::Error::custom(problem.message))
}
