//! The manifests and rules in the model's Git, and what each must become.

use serde_json::{Value, json};

use super::cluster::{KEYS, PRIVATE, Sources};
use crate::harness::*;

pub const PLACEHOLDER: &str = "PLACEHOLDER";
pub const VALUES: &str = "spec.template.metadata.annotations";
pub const CONTAINERS: &str = "/spec/template/spec/containers";

/// A second policy has these.
pub const RULES: &str = r#"
annotations: {enabled: false}
controller: {serviceAccount: inlay/controller}
rules:
- name: sidecar
  targetObjectRef: {apiVersion: v1, kind: Pod, labelSelector: {matchLabels: {logs: ship}}}
  podTemplates: true
  follow: true
  patch: 'spec: {containers: [{name: shipper, image: "shipper:1", args: [--all]}]}'
- name: proxy
  targetObjectRef: {apiVersion: v1, kind: Pod}
  podTemplates: true
  follow: true
  forEach: containers
  patch: |
    {{- with (lookup "v1" "ConfigMap" "platform" "proxy").data.value }}
    env: [{name: PROXY, value: {{ . }} }]
    {{- end }}
- name: defaults
  targetObjectRef: {apiVersion: v1, kind: Pod}
  podTemplates: true
  follow: true
  forEach: containers
  defaults: |
    env: [{name: LEVEL, value: info}]
    {{- if not (.resources | default dict).limits }}
    resources: {requests: {cpu: 100m}}
    {{- end }}
- name: tokens
  targetObjectRef: {apiVersion: apps/v1, kind: Deployment}
  follow: true
  replace: 'PROXY-HOST: {{ fromConfigMap "platform" "proxy" "value" | default "none" }}'
"#;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Patch {
    Unpatched,
    Strategic,
    CopiesKeys,
    Merge,
    Apply,
    Appends,
    RemovesArgument,
    Defaults,
    Replace,
    NamedBySecret,
    PrefixesImage,
    /// Reads what was never shared.
    Trap,
}

use Patch::*;

impl Patch {
    pub const ALL: [Self; 12] = [
        Unpatched,
        Strategic,
        CopiesKeys,
        Merge,
        Apply,
        Appends,
        RemovesArgument,
        Defaults,
        Replace,
        NamedBySecret,
        PrefixesImage,
        Trap,
    ];

    pub fn of(object: &Value) -> Self {
        let patch = object["metadata"]["annotations"][PATCH].as_str();
        let has_patch = |it: &Self| it.text().map(|it| it.1).as_deref() == patch;
        Self::ALL.into_iter().find(has_patch).unwrap()
    }

    /// The type and the template.
    fn text(self) -> Option<(&'static str, String)> {
        let read = |name: &str| format!(r#"{{{{ fromConfigMap "platform" "{name}" "value" }}}}"#);
        let (a, b, private) = (read("a"), read("b"), read(PRIVATE));
        let login = r#"{{ fromSecret "shop" "login" "value" | b64dec }}"#;
        let template = |values: &str, spec: &str| {
            format!("spec:\n template:\n  metadata:\n   annotations: {values}\n  spec: {spec}")
        };
        let web = |fields: &str| format!("{{containers: [{{name: web, {fields} }}] }}");
        let keys = format!(r#"{{{{ toJson (lookup "v1" "ConfigMap" "shop" "{KEYS}").data }}}}"#);
        Some(match self {
            Unpatched => return None,
            Strategic => (
                "strategic",
                template(
                    &format!("{{x: {a} }}"),
                    &web(&format!("env: [{{name: ADDED, value: {b} }}]")),
                ),
            ),
            CopiesKeys => ("strategic", template(&keys, "{}")),
            Merge => (
                "merge",
                template(
                    &format!("{{x: {b}, gone: null}}"),
                    &format!("{{tolerations: [{{value: {a} }}] }}"),
                ),
            ),
            Apply => (
                "apply",
                template(&format!("{{x: {a} }}"), &web(&format!("workingDir: {a}"))),
            ),
            Appends => (
                "json",
                format!(
                    "- {{op: add, path: {CONTAINERS}/0/args/-, value: {login} }}\n\
                 - {{op: add, path: {CONTAINERS}/-, value: {{name: helper, image: {a} }} }}"
                ),
            ),
            RemovesArgument => (
                "json",
                format!("- {{op: remove, path: {CONTAINERS}/0/args/1}}"),
            ),
            Defaults => (
                "defaults",
                template("{}", &web(&format!("env: [{{name: FIRST, value: {a} }}]"))),
            ),
            Replace => ("replace", format!("{PLACEHOLDER}: {b}\nLOGIN: {login}")),
            NamedBySecret => (
                "strategic",
                template(
                    &format!("{{x: {login} }}"),
                    &web(&format!("env: [{{name: {login}, value: v}}]")),
                ),
            ),
            PrefixesImage => (
                "strategic",
                template(
                    "{}",
                    &web(&format!(
                        "image: \"{a}/{{{{ (index .spec.template.spec.containers 0).image }}}}\""
                    )),
                ),
            ),
            Trap => ("strategic", template(&format!("{{x: {private} }}"), "{}")),
        })
    }

    /// `object` with this patch in place of its own.
    pub fn on(self, object: &Value) -> Value {
        match self.text() {
            Some((patch_type, text)) => object.patched_by(&text).annotated(TYPE, patch_type),
            None => object.without_annotation(PATCH).without_annotation(TYPE),
        }
    }

    pub fn sources(self) -> &'static [&'static str] {
        match self {
            Unpatched | RemovesArgument => &[],
            Strategic | Merge => &["a", "b"],
            CopiesKeys => &[KEYS],
            Apply | Defaults | PrefixesImage => &["a"],
            Appends => &["a", "login"],
            Replace => &["b", "login"],
            NamedBySecret => &["login"],
            Trap => &[PRIVATE],
        }
    }

    /// The source whose value it puts in the place of the placeholder `x`.
    pub fn fills(self) -> Option<&'static str> {
        match self {
            Strategic | Apply => Some("a"),
            Merge | Replace => Some("b"),
            NamedBySecret => Some("login"),
            Trap => Some(PRIVATE),
            _ => None,
        }
    }

    /// The arguments of the container `web`.
    pub fn arguments(self, sources: &Sources) -> Value {
        let login = sources.value("login");
        match self {
            Appends => json!(["serve", "--debug", "--user=LOGIN", login]),
            RemovesArgument => json!(["serve", "--user=LOGIN"]),
            Replace => json!(["serve", "--debug", format!("--user={login}")]),
            _ => json!(["serve", "--debug", "--user=LOGIN"]),
        }
    }
}

/// One commit of the Deployment's manifest.
#[derive(Clone, Copy, Debug)]
pub struct Manifest {
    pub patch: Patch,
    /// Each bit gives it one more feature.
    pub features: u8,
}

impl Manifest {
    pub fn object(self) -> Value {
        let has = |bit: u8| self.features & (1 << bit) != 0;
        let mut env = vec![json!({"name": "OWN", "value": "http://PROXY-HOST/"})];
        if self.patch == Replace {
            env.push(json!({"name": "PLACEHOLDER-NAME", "value": "v"}));
        }
        env.extend(
            has(0).then(|| json!({"name": "LEVEL", "valueFrom": {"fieldRef": {"fieldPath": "f"}}})),
        );
        let mut web = json!({
            "name": "web", "image": if has(1) { "web:2" } else { "web:1" }, "env": env,
            "args": ["serve", "--debug", "--user=LOGIN"],
        });
        if has(2) {
            web["resources"] = json!({"limits": {"cpu": "50m"}});
        }
        let mut object = deployment()
            .with("spec.template.spec.containers.0", web)
            .with(VALUES, json!({"x": PLACEHOLDER, "gone": "soon"}))
            .with(
                "spec.template.metadata.labels.logs",
                if has(3) { "ship" } else { "keep" },
            );
        if self.patch == Replace && has(4) {
            object = object.with("metadata.labels.cluster/PLACEHOLDER", "owned");
        }
        self.patch.on(&object)
    }
}
