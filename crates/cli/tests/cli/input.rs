//! Files as people have them, and output that cannot be written.

use std::fs::File;

use serde_json::{Value, json};

use crate::support::{Folder, Run, config_map};

const PLAIN: &str = "\
apiVersion: v1
kind: ConfigMap
metadata:
  name: app
  annotations:
    redhat-cop.redhat.io/patch: |
      data:
        value: {{ .metadata.name }}
";

fn names(run: Run) -> Value {
    let objects = run.exits(0).documents();
    objects
        .iter()
        .map(|object| object["metadata"]["name"].clone())
        .collect()
}

fn named(name: &str) -> String {
    PLAIN.replace("name: app", &format!("name: {name}"))
}

#[test]
fn every_way_to_save_an_object_gives_the_same_result() {
    let expected = Folder::new()
        .file("in", PLAIN)
        .run("preview in -o json")
        .succeeds_quietly()
        .json();
    let mut sent = expected.clone();
    sent.as_object_mut().unwrap().remove("data");
    sent["metadata"]["annotations"]
        .as_object_mut()
        .unwrap()
        .remove(crate::support::RECEIPT);
    let mut untyped = sent.clone();
    untyped
        .as_object_mut()
        .unwrap()
        .retain(|key, _| key == "metadata");
    for text in [
        format!("\u{feff}{}", PLAIN.replace('\n', "\r\n")),
        format!("# a comment\n---\n---\n# Source: chart\n{PLAIN}...\n---\nnull\n---\n"),
        format!("\u{feff}{sent:#}")
            .replace("  ", "\t")
            .replace("\\n\t", "\\n  "),
        sent.to_string().replace('/', "\\/"),
        format!("{sent} # JSON is YAML too"),
        json!({"apiVersion": "v1", "kind": "List", "items": [sent]}).to_string(),
        json!({"apiVersion": "v1", "kind": "ConfigMapList", "items": [untyped]}).to_string(),
    ] {
        let run = Folder::new().file("in", &text).run("preview in -o json");
        assert_eq!(run.succeeds_quietly().json(), expected, "{text}");
    }
}

#[test]
fn a_folder_is_read_in_name_order_without_its_other_files() {
    let folder = Folder::new()
        .file("in/b.yml", named("b"))
        .file("in/a/deep.yaml", named("deep"))
        .file("in/.git/hidden.yaml", "{")
        .file("in/README.md", "{")
        .file("in/b.test.yaml", "{object: b.yml, expect: {contains: {}}}")
        .file("in/c.test.yaml", named("c"))
        .file("in/kustomization.yaml", "kind: Kustomization")
        .file("in/values.yaml", "replicas: 2");
    assert_eq!(
        names(folder.run("preview in").says("left out")),
        json!(["deep", "b", "c"])
    );
    folder
        .run("test in")
        .succeeds_quietly()
        .prints("1 case: 1 passed");
    folder
        .run("preview in/values.yaml")
        .exits(2)
        .says("it has no apiVersion");
}

#[test]
fn standard_input_is_read_once() {
    let folder = Folder::new().file("in", format!("{}---\n{}", named("a"), named("b")));
    let piped = |arguments| {
        Run::of(
            folder
                .command(arguments)
                .stdin(File::open(folder.path("in")).unwrap()),
        )
    };
    assert_eq!(names(piped("preview -")), json!(["a", "b"]));
    piped("preview - --cluster -").exits(2).says("only once");
}

#[test]
fn a_file_may_cost_more_than_a_request_but_aliases_may_not_multiply_it() {
    let dense = format!(
        "apiVersion: v1\nkind: Pod\nitems: [{}]\n---\n",
        "{},".repeat(10_000)
    );
    let levels = (1..12).map(|level| {
        format!(
            "l{level}: &l{level} [{}]\n",
            format!("*l{},", level - 1).repeat(9)
        )
    });
    let folder = Folder::new()
        .file("big", dense.repeat(12))
        .file("bomb", format!("l0: &l0 x\n{}", levels.collect::<String>()));
    folder.run("lint big").exits(0);
    folder
        .run("lint bomb")
        .exits(2)
        .says("its aliases repeat too much");
}

#[test]
fn what_cannot_be_read_is_named_with_its_cause() {
    let wide = format!("\u{feff}{PLAIN}");
    let wide: Vec<u8> = wide.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let folder = Folder::new()
        .bytes("wide", &wide)
        .file("broken.yaml", "a: b\n  c: d\n")
        .file("broken.json", "{\"a\": ")
        .file("number", named("12"));
    folder
        .run("preview wide")
        .exits(2)
        .says("cannot read wide: it is not UTF-8");
    folder
        .run("preview absent")
        .exits(2)
        .says("cannot read absent");
    folder
        .run("preview broken.yaml")
        .exits(2)
        .says("broken.yaml:2:4");
    folder
        .run("preview broken.json")
        .exits(2)
        .says("not valid JSON");
    folder
        .run("preview number")
        .exits(2)
        .says("metadata.name must be a string")
        .says("number:4:3");
}

#[test]
fn any_text_survives_yaml_output() {
    for text in [
        "no",
        "a: b\n---\n c ",
        "\u{1b}[31m",
        "\u{7f}\u{85}\u{2028}😀",
    ] {
        let data = json!({ text: text });
        let object = json!({"apiVersion": "v1", "kind": "ConfigMap", "data": data});
        let run = Folder::new()
            .file("in", object)
            .run("preview in")
            .succeeds_quietly();
        assert_eq!(run.documents()[0]["data"], data);
    }
}

#[test]
fn a_closed_pipe_is_no_error() {
    let folder = Folder::new().file("in", PLAIN);
    for arguments in [
        "preview in",
        "preview in -o diff",
        "manifest in --service-account a/b",
        "completions zsh",
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        Run::of(folder.command(arguments).stdout(writer)).succeeds_quietly();
    }
}

#[test]
fn files_are_cut_into_documents_as_kubectl_cuts_them() {
    let unended = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: c}\ndata:\n  key: |\n    text";
    let joined = format!(
        "{}---\n\u{feff}{}\u{feff}---\n{unended}",
        named("a"),
        named("b")
    );
    let folder = Folder::new().file("in", joined);
    assert_eq!(names(folder.run("preview in")), json!(["a", "b", "c"]));
    assert_eq!(
        folder.run("preview in").documents()[2]["data"]["key"],
        "text\n"
    );
}

#[test]
fn comments_alone_are_an_empty_stream_but_no_text_at_all_is_a_failure() {
    let folder = Folder::new()
        .file("comments", "---\n# Source: chart\n")
        .file("nothing", "");
    assert_eq!(
        folder
            .run("preview comments")
            .exits(0)
            .says("no object")
            .stdout,
        ""
    );
    folder.run("lint comments").exits(0).says("0 annotations");
    folder.run("preview nothing").exits(2).says("no object");
    folder.run("lint nothing").exits(2).says("no objects");
}

#[test]
fn an_empty_file_beside_others_gets_a_warning() {
    let folder = Folder::new()
        .file("in", config_map("app", ""))
        .file("settings", "");
    for command in [
        "manifest in settings",
        "lint in settings",
        "preview in --settings settings",
    ] {
        folder.run(command).exits(0).says("settings is empty");
    }
}

#[test]
fn a_position_is_counted_from_the_start_of_a_file_of_several_documents() {
    let object = "apiVersion: v1\nkind: ConfigMap\n";
    let before =
        format!("%YAML 1.1\n---\n{object}...\n%YAML 1.1\n---\n{object}--- # third\n{object}");
    for (last, position) in [("metadata: []\n", "in:13:1"), ("a: b: c\n", "in:13:5")] {
        Folder::new()
            .file("in", format!("{before}{last}"))
            .run("preview in")
            .exits(2)
            .says(position);
    }
}
