//! Errors point at their place in the file, in `lint` and in `preview`.

use serde_json::json;

use crate::support::{Folder, PATCH, config_map, object};

fn annotated(scalar: &str) -> String {
    format!(
        "# first\n---\napiVersion: v1\nkind: Secret\nmetadata:\n  annotations:\n    {PATCH}: {scalar}"
    )
}

/// The text above the carets.
fn underlined(stderr: &str) -> String {
    let lines: Vec<&str> = stderr.lines().collect();
    let carets = lines
        .iter()
        .position(|line| line.ends_with('^'))
        .expect(stderr);
    let pairs = lines[carets - 1].chars().zip(lines[carets].chars());
    pairs
        .filter(|(_, mark)| *mark == '^')
        .map(|(c, _)| c)
        .collect()
}

#[test]
fn a_block_of_any_layout_gives_the_true_line_and_column() {
    for (scalar, place) in [
        ("|\n      data:\n        é: {{ nope }}\n", "in:9:15"),
        (
            "|- # why\n\n           data:\n\n             é: {{ nope }}",
            "in:11:20",
        ),
        (
            "&anchor |2+\n        data:\n          é: {{ nope }}\n\n",
            "in:9:17",
        ),
    ] {
        for text in [
            annotated(scalar),
            format!("\u{feff}{}", annotated(scalar).replace('\n', "\r\n")),
        ] {
            for command in ["lint in", "preview in"] {
                let run = Folder::new()
                    .file("in", &text)
                    .run(command)
                    .exits(1)
                    .says(place);
                assert_eq!(underlined(&run.stderr), "nope");
                assert!(!run.stderr.contains('\u{1b}'));
            }
        }
    }
}

#[test]
fn other_scalars_give_their_start_and_a_line_of_the_template() {
    let mut secret = object("v1", "Secret", "s", "data:\n  a: {{ nope }}");
    secret["stringData"] = json!({"password": "hunter2"});
    for (text, place) in [
        (annotated("\"data:\\n  a: {{ nope }}\""), "in:7:33"),
        (
            annotated(">\n      data:\n        a: {{ nope }}"),
            "in:7:33",
        ),
        (format!("{}\n{secret}", config_map("first", "")), "in:2:"),
    ] {
        let run = Folder::new()
            .file("in", text)
            .run("lint in")
            .exits(1)
            .says(place);
        let run = run.says("2 |   a: {{ nope }}");
        assert_eq!(underlined(&run.stderr), "nope");
        assert!(!run.stderr.contains("hunter2"));
    }
}

#[test]
fn a_rule_is_found_in_its_settings_file() {
    let policy = "\
apiVersion: policies.kubewarden.io/v1
kind: ClusterAdmissionPolicy
spec:
  settings:
    rules:
      - name: first
        targetObjectRef: {apiVersion: v1, kind: Pod}
        patch: '{}'
      - name: second
        targetObjectRef: {apiVersion: v1, kind: ConfigMap}
        patch: |
          data:
            a: {{ .absent }}
";
    let folder = Folder::new()
        .file("in", config_map("app", ""))
        .file("policy", policy)
        .file("unparsed", policy.replace(".absent", "absent"))
        .file("misspelt", policy.replace("patch: '", "pach: '"));
    let run = folder
        .run("preview in --settings policy")
        .exits(1)
        .says("policy:13:19");
    assert_eq!(underlined(&run.stderr), ".absent");
    folder
        .run("preview in --settings unparsed")
        .exits(2)
        .says("unparsed:13:19");
    folder
        .run("lint unparsed misspelt")
        .exits(1)
        .says("unparsed:13:19")
        .says("misspelt:8:9");
}

#[test]
fn lint_reports_every_fault() {
    let mut typed = config_map("typed", "");
    typed["metadata"]["annotations"][format!("{PATCH}-type")] = "merged".into();
    let mut unquoted = config_map("unquoted", "");
    unquoted["metadata"]["annotations"][PATCH] = json!({"data": {}});
    let objects = json!([
        typed,
        unquoted,
        object("v1", "Pod", "plain", "a: b\n c: d"),
        object("v1", "Pod", "open", "{{ if .x }}\n"),
    ]);
    let run = Folder::new()
        .file("in", objects)
        .run("lint in")
        .exits(1)
        .says("4 errors");
    run.says("unknown patch type")
        .says("write `|`")
        .says("not valid YAML")
        .says("Pod open");
}

#[test]
fn lint_takes_the_key_from_the_settings_and_leaves_other_policies_alone() {
    let other = "{apiVersion: policies.kubewarden.io/v1, kind: ClusterAdmissionPolicy, spec: {settings: {x: 1}}}";
    let folder = Folder::new()
        .file(
            "in/app.yaml",
            annotated("'{{ nope }}'").replace(PATCH, "example.com/patch"),
        )
        .file("in/other.yaml", other)
        .file("settings", "annotations: {key: example.com/patch}");
    folder
        .run("lint in")
        .exits(0)
        .says("no errors in 0 annotations");
    folder.run("lint in settings").exits(1).says("nope");
}
