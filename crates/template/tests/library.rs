//! Definitions that templates share.
#![cfg(test)]

mod support;

use inlay_budget::{Budget, Limit};
use inlay_template::{Error, ErrorKind, Library, PieceKind, Template, Value};
use support::{HOST_FUNCTIONS, TestHost};

const SHARED: &str = r#"# Text between definitions is ignored.
{{/* Usage: {{ define "name" }}a comment{{ end }} */}}
{{- define "quoted" -}} {{ "}} {{ define \"name\" }}" }}{{ `{{ define "name" }}` | len }} {{- end }}
{{ define "name" }}shared{{ end }}
{{- define `greeting` -}}
  hello {{ include "name" . }}
{{- end -}}
{{ define "layout" }}<{{ block "inner" . }}default{{ end }}>{{ end }}
{{ define "read" }}{{ len (lookup "v1" "Secret" "shop" "db") }}{{ end }}
{{ define "reads" }}{{ template "read" }}{{ end }}
{{ define "password" }}{{ if .old }}{{ .old }}{{ else }}{{ randAlphaNum 8 }}{{ end }}{{ end }}
{{ define "forever" }}{{ include "forever" . }}{{ end }}
{{ define "unused" }}{{ lookup "v1" "Node" "" "a" }}{{ end }}"#;

fn template(source: &str, library: &Library, budget: &Budget) -> Template {
    Template::parse(source, HOST_FUNCTIONS, budget)
        .unwrap()
        .with_library(library)
}

fn render(source: &str, library: &Library, budget: &Budget) -> Result<String, Error> {
    let rendered =
        template(source, library, budget).render(Value::map([]), &mut TestHost::default(), budget);
    rendered.map(|rendered| rendered.text)
}

#[test]
fn a_shared_definition_is_reached_in_every_way_and_a_local_one_wins_locally() {
    let library = Library::new(SHARED);
    library.check(HOST_FUNCTIONS, &Budget::new()).unwrap();
    for (source, expected) in [
        (
            r#"{{ define "name" }}local{{ end }}{{ include "greeting" . }}"#,
            "hello local",
        ),
        (
            r#"{{ define "name" }}{{ end }}{{ include "greeting" . }}"#,
            "hello ",
        ),
        (r#"{{ template "greeting" }}"#, "hello shared"),
        (r#"{{ include (print "na" "me") . }}"#, "shared"),
        (r#"{{ tpl "{{ include \"name\" . }}" . }}"#, "shared"),
        (
            r#"{{ template "layout" }} {{ template "inner" }}"#,
            "<default> default",
        ),
        (r#"{{ template "quoted" }}"#, r#"}} {{ define "name" }}19"#),
        (r#"{{ include "password" (dict "old" "kept") }}"#, "kept"),
    ] {
        assert_eq!(
            render(source, &library, &Budget::new()).unwrap(),
            expected,
            "{source}"
        );
    }
}

#[test]
fn an_error_says_that_it_is_in_the_shared_text_and_where_that_was_called() {
    let library = Library::new(SHARED);
    let error = render("\n  {{ include \"password\" . }}", &library, &Budget::new()).unwrap_err();
    assert!(error.is_in_library());
    let (inside, call) = (error.position().unwrap(), error.call_position().unwrap());
    assert_eq!((inside.line, call.line, call.column), (11, 2, 6));
    assert!(
        error
            .to_string()
            .contains("of the shared templates: `randAlphaNum 8`: this function is not available")
    );

    let error = render(r#"{{ include "greting" . }}"#, &library, &Budget::new()).unwrap_err();
    assert!(!error.is_in_library() && error.message().ends_with("did you mean \"greeting\"?"));
    let error = render(r#"{{ include "forever" . }}"#, &library, &Budget::new()).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Limit(Limit::Nesting));
}

#[test]
fn a_piece_of_shared_text_is_located_there() {
    let budget = Budget::new();
    let template = template(
        r#"a {{ include "name" . }}"#,
        &Library::new(SHARED),
        &budget,
    );
    let rendered = template
        .render(Value::nil(), &mut TestHost::default(), &budget)
        .unwrap();
    assert_eq!(rendered.pieces[1].kind, PieceKind::Literal);
    let [own, shared] = [0, 1].map(|index| template.locate(rendered.pieces[index].source));
    assert!(!own.is_in_library && shared.is_in_library);
    assert_eq!((shared.position.line, shared.position.column), (4, 20));
}

#[test]
fn a_definition_called_from_tpl_text_has_no_more_rights_than_that_text() {
    let (budget, mut host) = (Budget::new(), TestHost::default());
    let source = r#"{{ include "read" . }}{{ tpl "{{ template \"read\" }}" . }}"#;
    template(source, &Library::new(SHARED), &budget)
        .render(Value::nil(), &mut host, &budget)
        .unwrap();
    let within_tpl: Vec<bool> = host.calls.iter().map(|call| call.1).collect();
    assert_eq!(within_tpl, [false, true]);
}

#[test]
fn a_request_parses_only_what_it_reaches() {
    let body =
        r#"{{ if .a }}{{ printf "%s-%s" .a .b | trunc 63 | trimSuffix "-" }}{{ end }}"#.repeat(4);
    let many: String = (0..200)
        .map(|n| format!("{{{{ define \"n{n}\" }}}}{body}{{{{ end }}}}\n"))
        .collect();
    let text = format!("{many}{{{{ define \"broken\" }}}}{{{{ if }}}}{{{{ end }}}}");
    let steps = |source: &str| {
        let budget = Budget::new();
        render(source, &Library::new(&text), &budget).unwrap();
        budget.steps_spent()
    };
    let whole = Budget::new();
    Library::new(&many).check(HOST_FUNCTIONS, &whole).unwrap();
    assert!(steps("{{ 1 }}") < 100);
    assert!(steps(r#"{{ include "n100" . }}"#) < whole.steps_spent() / 10);
    let error = render(
        r#"{{ include "broken" . }}"#,
        &Library::new(&text),
        &Budget::new(),
    );
    assert_eq!(error.unwrap_err().position().unwrap().line, 201);
}

#[test]
fn check_finds_what_can_never_work() {
    for (text, cause) in [
        (
            r#"{{ define "a" }}{{ uper . }}{{ end }}"#,
            "did you mean upper",
        ),
        (r#"{{ define "a" }}"#, "has no {{ end }}"),
        (
            r#"{{ define "a" }}1{{ end }}{{ define "a" }}2{{ end }}"#,
            "already defined",
        ),
        ("{{ $a := 1 }}", "inside a define"),
    ] {
        let error = Library::new(text)
            .check(HOST_FUNCTIONS, &Budget::new())
            .unwrap_err();
        assert!(
            error.is_in_library() && error.message().contains(cause),
            "{error}"
        );
    }
}

#[test]
fn calls_are_followed_into_the_definitions_that_are_reached() {
    let kinds = |source: &str| -> Vec<(String, bool)> {
        let budget = Budget::new();
        let calls =
            template(source, &Library::new(SHARED), &budget).reachable_calls("lookup", &budget);
        let kind = |(call, is_shared): (inlay_template::Call, bool)| {
            (call.arguments[1].clone().unwrap(), is_shared)
        };
        calls.unwrap().into_iter().map(kind).collect()
    };
    let source = r#"{{ lookup "v1" "Pod" "a" "b" }}{{ include "reads" . }}{{ include "read" . }}{{ include "forever" . }}"#;
    assert_eq!(
        kinds(source),
        [("Pod".into(), false), ("Secret".into(), true)]
    );
    assert_eq!(
        kinds(r#"{{ define "read" }}x{{ end }}{{ include "reads" . }}"#),
        []
    );
}
