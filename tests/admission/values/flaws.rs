//! What is made from a missing value, or holds one of Go's complaints, is not stored.

use serde_json::{Value, json};

use crate::harness::*;

const PRELUDE: &str = r#"{{ $cm := lookup "v1" "ConfigMap" "shop" "facts" }}{{ $gone := lookup "v1" "ConfigMap" "shop" "gone" }}{{ define "show" }}{{ toString .v }}{{ end }}{{ define "other" }}{{ .w }}{{ end }}"#;

/// Ways to make text from the value `X`.
const USES: [&str; 29] = [
    r#"printf "%s-worker" X"#,
    r#"printf "%v" X"#,
    "X | toYaml",
    "X | toJson",
    "X | int",
    "X | quote",
    "X | squote",
    "X | toString | upper | trunc 3",
    "X | toString | sha256sum",
    "X | float64 | ceil",
    "add 1 X",
    "max 1 X",
    r#"cat "a" X"#,
    r#"join "," X"#,
    r#"join "," (list "a" X)"#,
    r#"dict "a" (list (dict "b" X)) | toJson"#,
    r#"dict X 1 | keys | first"#,
    r#"append (list 1) X | toJson"#,
    r#"set (dict) "a" X | toJson"#,
    r#"(merge (dict) (dict "a" (int X))).a"#,
    r#"include "show" (dict "v" X)"#,
    r#"tpl "{{ int .v }}" (dict "v" X)"#,
    r#"index (list "a" "b") (int X)"#,
    r#"X | toString | splitList "," | first"#,
    r#"(dict "a" (int X) | toJson | fromJson).a"#,
    r#"keys X | join ",""#,
    r#"pick X "a" | toJson"#,
    r#"get X "a""#,
    r#"jsonPath ".a" X | join ",""#,
];

fn world() -> World {
    let data = json!({
        "zone": "b", "count": "4", "plain": "not base64!", "doc": "{oops", "binary": "/u3+7Q==",
        "json": r#"{"rows": 2500000, "id": 9007199254740993, "none": null}"#,
        "odd": "%!d(string=4) map[a:b] <nil> illegal base64 data at input byte 3 \u{fffd}",
    });
    World::holding([source("ConfigMap", "shop", "facts", data)])
}

/// Stores what `body` prints, by an annotation and by a rule.
fn answers(body: &str) -> [Answer; 2] {
    let patch = format!("{PRELUDE}data:\n  out: |-\n    <{body}>");
    let object = config_map(json!({}));
    let settings = one_rule(&object, json!({"patch": patch}));
    [
        world().create(ADMIN, &object.patched_by(&patch)),
        world().with_settings(&settings).create(ADMIN, &object),
    ]
}

#[track_caller]
fn assert_refused(pipeline: &str, parts: &[&str]) {
    println!("{pipeline}");
    for answer in answers(&format!("{{{{ {pipeline} }}}}")) {
        answer.assert_refused(parts);
    }
}

#[track_caller]
fn assert_stores(body: &str, expected: &str) {
    for answer in answers(body) {
        let stored: Value = format!("<{expected}>").into();
        assert_eq!(answer.object()["data"]["out"], stored, "{body}");
        assert_eq!(answer.warnings(), [""; 0], "{body}");
    }
}

#[test]
fn what_is_made_from_a_sources_missing_value_is_refused() {
    for (missing, named) in [
        ("$gone.data.id", ["shop/gone", "\"id\""]),
        ("$cm.data.zome", ["shop/facts", "did you mean \"zone\""]),
        (r#"(index $cm.data "a.b")"#, ["shop/facts", "\"a.b\""]),
        (r#"(index $gone.data "a.b")"#, ["shop/gone", "\"a.b\""]),
        (
            r#"(fromConfigMap "shop" "gone" "id")"#,
            ["shop/gone", "\"id\""],
        ),
        (
            r#"(fromConfigMap "shop" "facts" "id")"#,
            ["shop/facts", "\"id\""],
        ),
        ("(fromJson $cm.data.json).cols", ["shop/facts", "\"cols\""]),
        ("(merge (dict) $cm.data).id", ["shop/facts", "\"id\""]),
    ] {
        for made in USES {
            let pipeline = made.replace('X', missing);
            // A field of a missing value is named after the last key, which here is `get`'s.
            let named = named.get(..if made.starts_with("get") { 1 } else { 2 });
            assert_refused(&pipeline, named.unwrap());
            assert_refused(&pipeline, &["use required or default"]);
        }
    }
}

#[test]
fn a_flaw_goes_through_variables_and_loops() {
    for body in [
        "{{ $n := int $gone.n }}{{ $m := add1 $n }}{{ $m }}",
        "{{ range list (int $gone.n) }}{{ . }}{{ end }}",
        r#"{{ range $k, $v := dict (toString $gone.n) 1 }}{{ $k }}{{ end }}"#,
        r#"{{ $d := dict }}{{ $_ := set $d (toString $gone.n) 1 }}{{ toJson $d }}"#,
        r#"{{ template "show" (dict "v" $gone.n) }}"#,
    ] {
        for answer in answers(body) {
            answer.assert_refused(&["shop/gone"]);
        }
    }
}

#[test]
fn asking_about_absence_works() {
    for (body, expected) in [
        ("{{ if $gone.data.id }}a{{ else }}b{{ end }}", "b"),
        (
            "{{ with $gone.data }}a{{ end }}{{ range $gone.data }}a{{ end }}",
            "",
        ),
        ("{{ range keys $gone.data }}a{{ end }}", ""),
        (r#"{{ $gone.data.id | default "x" | upper }}"#, "X"),
        ("{{ $gone.data.id | int | default 3 }}", "3"),
        (r#"{{ coalesce $gone.a $cm.data.b $cm.data.zone }}"#, "b"),
        (
            r#"{{ or $gone.a "x" }}{{ default (int $gone.a) "y" }}"#,
            "xy",
        ),
        (
            r#"{{ empty $gone.a }} {{ hasKey $gone.data "a" }} {{ eq $gone.a "x" }}"#,
            "true false false",
        ),
        (r#"{{ kindOf $gone.a }} {{ len $gone }}"#, "invalid 0"),
        (
            r#"{{ dig "data" "a" "" $gone }}{{ dig "a" "x" $gone.data }}"#,
            "x",
        ),
        (r#"{{ get $gone.data "a" | default "x" }}"#, "x"),
        (r#"{{ ternary (int $gone.a) 2 (gt (int $gone.a) 0) }}"#, "2"),
        (
            r#"{{ $unused := toYaml $gone.a }}{{ (dict "a" $gone.a "b" 1).b }}"#,
            "1",
        ),
        (r#"{{ include "other" (dict "v" $gone.a "w" 1) }}"#, "1"),
        (r#"{{ list $gone.a "x" | compact | join "," }}"#, "x"),
        (r#"{{ pluck "zone" $gone.data $cm.data | first }}"#, "b"),
        (
            r#"{{ merge (dict "a" 1) $gone.data | toJson }}"#,
            r#"{"a":1}"#,
        ),
        (r#"{{ keys (dict "a" $gone.a) | join "," }}"#, "a"),
        (r#"{{ index .metadata.labels "k" | default "x" }}"#, "x"),
        (r#"{{ index . "spec" "a" "b" | default "x" }}"#, "x"),
        (r#"{{ $n := dict }}{{ add1 (get $n $cm.data.zone) }}"#, "1"),
        (r#"{{ (fromJson $cm.data.doc).a | default "x" }}"#, "x"),
        (
            r#"{{ (merge (dict "a" 1) (fromJson $cm.data.doc)).a }}"#,
            "1",
        ),
        (r#"{{ (fromJson $cm.data.json).none | toJson }}"#, "null"),
    ] {
        assert_stores(body, expected);
    }
}

#[test]
fn each_use_of_the_objects_own_missing_field_warns() {
    for made in &USES[1..] {
        let body = format!("{{{{ {} }}}}", made.replace('X', ".spec.size"));
        for answer in answers(&body) {
            answer.object();
            answer.assert_warned(&["a missing value", "\"spec\""]);
        }
    }
    for answer in answers("{{ int .a }}{{ int .a }}{{ int oldObject.b }}") {
        assert_eq!(answer.warnings().len(), 3);
    }
}

#[test]
fn gos_complaints_are_refused() {
    for (pipeline, cause) in [
        (r#"printf "%d" $cm.data.count"#, "printf"),
        (r#"printf "%s %s" "a""#, "printf"),
        (r#"printf "a" 1 | b64enc"#, "printf"),
        (r#"printf "%s" .absent"#, "printf"),
        ("b64dec $cm.data.plain", "b64dec"),
        ("b32dec $cm.data.plain | sha1sum", "b32dec"),
        ("fromJson $cm.data.doc | toYaml", "fromJson"),
        ("(fromYaml $cm.data.doc).Error", "fromYaml"),
        ("fromYamlArray $cm.data.doc | first", "fromYamlArray"),
        ("toToml 1", "toToml"),
        (r#"float64 "NaN" | toJson"#, "toJson"),
        (r#"toDate "2006" "x""#, "toDate"),
        ("$cm.data", "toYaml"),
        ("quote $cm.data", "toYaml"),
        (r#"list (dict "a" 1) | join ",""#, "toYaml"),
        ("list 1 2", "join"),
        ("b64dec $cm.data.binary | quote", "UTF-8"),
        ("b64dec $cm.data.binary | toYaml", "UTF-8"),
        ("b64dec $cm.data.binary | list | toJson", "UTF-8"),
        ("b64dec $cm.data.binary | upper", "UTF-8"),
        ("(fromJson $cm.data.json).none | toString", "null"),
    ] {
        assert_refused(pipeline, &[cause]);
    }
}

#[test]
fn text_that_only_looks_like_a_complaint_is_stored() {
    let odd = world().objects[0]["data"]["odd"].clone();
    for body in [
        "{{ $cm.data.odd }}",
        r#"{{ printf "%s" $cm.data.odd | trim | b64enc | b64dec }}"#,
    ] {
        assert_stores(body, odd.as_str().unwrap());
    }
    assert_stores(
        r#"{{ (dict "a" "x\x7f\u0085y" | toYaml | fromYaml).a }}"#,
        "x\u{7f}\u{85}y",
    );
    assert_stores("{{ b64dec $cm.data.binary | b64enc }}", "/u3+7Q==");
    assert_stores(r#"{{ (fromJson "{\"Error\":1}").Error }}"#, "1");
    // The Adler-32 checksum of `map[]`.
    assert_stores("{{ toString dict | adler32sum }}", "101515767");
}

#[test]
fn text_that_is_no_number_warns_when_it_becomes_zero() {
    for answer in answers(r#"{{ int "500m" }}"#) {
        answer.assert_warned(&["int", "not a number"]);
    }
    assert_stores(r#"{{ int "0" }}{{ float64 "0.0" }}"#, "00");
}

#[test]
fn a_whole_number_arrives_in_digits() {
    let numbers = "{{ $n := fromJson $cm.data.json }}";
    for (body, expected) in [
        ("{{ $n.rows }}", "2500000"),
        (
            r#"{{ toString $n.rows }} {{ printf "%v" $n.rows }}"#,
            "2500000 2500000",
        ),
        ("{{ mulf 1024 1024 | quote }}", "\"1048576\""),
        (r#"{{ printf "%g" $n.rows }}"#, "2.5e+06"),
        ("{{ $n.id }}", "9007199254740993"),
    ] {
        assert_stores(&format!("{numbers}{body}"), expected);
    }
}

#[test]
fn a_kind_that_cannot_exist_is_refused_with_the_right_one() {
    let probe =
        |kind: &str| format!(r#"(lookup {kind} "shop" "facts").data.zone | default "none""#);
    for (kind, meant) in [
        (r#""v1" "configmaps""#, "ConfigMap in v1"),
        (r#""v1" "Configmap""#, "ConfigMap in v1"),
        (r#""v1" "ConfgMap""#, "ConfigMap in v1"),
        (r#""v1" "SecretList""#, "Secret in v1"),
        (r#""core/v1" "ConfigMap""#, "ConfigMap in v1"),
        (r#""v1" "Deployment""#, "Deployment in apps/v1"),
        (r#""apps/v1" "Job""#, "Job in batch/v1"),
        (r#""v1" "Route""#, "no kind \"Route\""),
    ] {
        assert_refused(&probe(kind), &[meant]);
    }
    for kind in [
        r#""policy/v1beta1" "PodSecurityPolicy""#,
        r#""batch/v1beta1" "CronJob""#,
        r#""extensions/v1beta1" "Ingress""#,
        r#""scheduling.k8s.io/v1alpha1" "Workload""#,
        r#""admissionregistration.k8s.io/v1" "MutatingAdmissionPolicy""#,
        r#""example.com/v1" "Deployment""#,
    ] {
        assert_stores(&format!("{{{{ {} }}}}", probe(kind)), "none");
    }
}

#[test]
fn request_object_gets_a_hint_to_use_dot() {
    for pipeline in [
        "request.object.metadata.name",
        "request.object.metadata.name | quote",
        ".request.object.metadata.name",
    ] {
        assert_refused(pipeline, &["the object is dot"]);
    }
}
