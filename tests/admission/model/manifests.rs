//! The manifests in the model's Git, and what each must become.

use serde_json::{Value, json};

use crate::harness::*;

pub const PLACEHOLDER: &str = "PLACEHOLDER";
/// Only the administrator may read it, and no template of theirs does.
pub const PRIVATE: &str = "private";
pub const VALUES: &str = "spec.template.metadata.annotations";
pub const LIST: &str = "spec.template.spec.tolerations";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Manifest {
    Unpatched,
    SetsA,
    SetsAWithComment,
    SetsBAndAddsA,
    RangesOverValues,
    Appends,
    ReplacesToken,
    /// Reads the private source as soon as the administrator's request runs it.
    Trap,
}

use Manifest::*;

impl Manifest {
    pub const ALL: [Self; 8] = [
        Unpatched,
        SetsA,
        SetsAWithComment,
        SetsBAndAddsA,
        RangesOverValues,
        Appends,
        ReplacesToken,
        Trap,
    ];

    pub fn of(object: &Value) -> Self {
        let patch = &object["metadata"]["annotations"][PATCH];
        let has_patch = |it: &Self| &it.object()["metadata"]["annotations"][PATCH] == patch;
        Self::ALL.into_iter().find(has_patch).unwrap()
    }

    pub fn object(self) -> Value {
        let read = |name: &str| format!(r#"{{{{ fromConfigMap "shop" "{name}" "value" }}}}"#);
        let values =
            |lines: &str| format!("spec:\n template:\n  metadata:\n   annotations:\n    {lines}");
        let (a, b, private) = (read("a"), read("b"), read(PRIVATE));
        let object = deployment()
            .with(&format!("{VALUES}.x"), PLACEHOLDER)
            .with(LIST, json!([{"value": "own"}]));
        let ranging = format!(
            "{{{{- range $key, $value := .{VALUES} }}}}{{{{ if eq $value \"{PLACEHOLDER}\" }}}}\n    {{{{ $key }}}}: {a}{{{{ end }}}}{{{{ end }}}}"
        );
        let append = format!(
            "[{{op: add, path: /{}/-, value: {{value: \"{a}\"}}}}]",
            LIST.replace('.', "/")
        );
        let trap = format!(
            r#"x: {{{{ if eq request.userInfo.username "{ADMIN}" }}}}{private}{{{{ else }}}}harmless{{{{ end }}}}"#
        );
        match self {
            Unpatched => object,
            SetsA => object.patched_by(&values(&format!("x: {a}"))),
            SetsAWithComment => object.patched_by(&values(&format!("x: {a} # The first source."))),
            SetsBAndAddsA => object.patched_by(&values(&format!("x: {b}\n    added: {a}"))),
            RangesOverValues => object.patched_by(&values(&ranging)),
            Appends => object
                .with(&format!("{VALUES}.x"), "plain")
                .patched_by(&append)
                .annotated(TYPE, "json"),
            ReplacesToken => object
                .patched_by(&format!("{PLACEHOLDER}: {b}"))
                .annotated(TYPE, "replace"),
            Trap => object.patched_by(&values(&trap)),
        }
    }

    pub fn sources(self) -> &'static [&'static str] {
        match self {
            Unpatched | Trap => &[],
            SetsBAndAddsA => &["a", "b"],
            ReplacesToken => &["b"],
            _ => &["a"],
        }
    }

    /// The value `x` and the list, when the sources hold `a` and `b`.
    pub fn result(self, a: &str, b: &str) -> (Value, Value) {
        let x = match self {
            Unpatched => PLACEHOLDER,
            SetsA | SetsAWithComment | RangesOverValues => a,
            SetsBAndAddsA | ReplacesToken => b,
            Appends => "plain",
            Trap => "harmless",
        };
        let list = match self {
            Appends => json!([{"value": "own"}, {"value": a}]),
            _ => json!([{"value": "own"}]),
        };
        (x.into(), list)
    }

    /// Whether the patch fills a placeholder in the value with this key.
    pub fn fills(self, key: &str) -> bool {
        match self {
            Unpatched | Appends => false,
            RangesOverValues | ReplacesToken => true,
            _ => key == "x",
        }
    }
}
