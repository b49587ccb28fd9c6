//! The functions that neither Sprig nor Helm has.
#![cfg(test)]

mod support;

use serde_json::json;
use support::render;

fn parse_image(image: &str) -> Option<String> {
    let template = "{{ with parseImage .image }}{{ .registry }} {{ .repository }} {{ .tag }} {{ .digest }}{{ end }}";
    let rendered = render(template, &json!({"image": image}).to_string());
    rendered
        .ok()
        .map(|rendered| rendered.text.trim().to_owned())
}

/// The expected values follow the grammar and the normalisation of distribution/reference.
#[test]
fn an_image_is_normalised_as_container_runtimes_do() {
    let digest = format!("sha256:{}", "a1".repeat(32));
    for (image, parts) in [
        ("redis", "docker.io library/redis latest"),
        ("redis:7.2-alpine", "docker.io library/redis 7.2-alpine"),
        ("bitnami/redis", "docker.io bitnami/redis latest"),
        ("docker.io/redis", "docker.io library/redis latest"),
        ("index.docker.io/redis", "docker.io library/redis latest"),
        (
            "registry-1.docker.io/redis",
            "registry-1.docker.io redis latest",
        ),
        ("localhost/a", "localhost a latest"),
        ("localhost:5000", "docker.io library/localhost 5000"),
        ("host:5000/a/b__c--d.e:_V1", "host:5000 a/b__c--d.e _V1"),
        ("Host/a", "Host a latest"),
        ("[::1]:5000/a", "[::1]:5000 a latest"),
        ("[::1]/a", "[::1] a latest"),
        ("quay.io/a@DIGEST", "quay.io a  DIGEST"),
        ("a:1@DIGEST", "docker.io library/a 1 DIGEST"),
    ] {
        let [image, parts] = [image, parts].map(|text| text.replace("DIGEST", &digest));
        assert_eq!(parse_image(&image), Some(parts));
    }
    for image in [
        "",
        "Redis",
        "a b",
        "a:",
        "a:-1",
        "a:1:2",
        "a/",
        "/a",
        "a//b",
        "a___b",
        "a.-b",
        "-a.io/b",
        "a.io:x/b",
        "a@",
        "a@sha256:12",
        "a:1/b:2/c",
        "https://a.io/b",
        &"a1".repeat(32),
        &"a".repeat(256),
    ] {
        assert_eq!(parse_image(image), None, "{image}");
    }
}

#[test]
fn json_path_gives_every_match() {
    let data = json!({"spec": {
        "containers": [{"name": "a", "image": "a:1", "port": 80}, {"name": "b", "image": "b:1", "port": 443}],
        "initContainers": [{"name": "i", "image": "i:1"}],
    }});
    for (pipeline, expected) in [
        (
            r#"jsonPath ".spec.containers[*].image" ."#,
            json!(["a:1", "b:1"]),
        ),
        (r#"jsonPath "{..image}" ."#, json!(["a:1", "b:1", "i:1"])),
        (
            r#".spec | jsonPath `$.containers[?(@.name=="b")].port`"#,
            json!([443]),
        ),
        (
            r#"jsonPath "[?(@.port<100)].name" .spec.containers"#,
            json!(["a"]),
        ),
        (
            r#"jsonPath ".spec.containers[-1:]['name','port']" ."#,
            json!(["b", 443]),
        ),
        (r#"jsonPath ".a[1]" (dict "a" (list 1 2))"#, json!([2])),
        (r#"jsonPath ".spec.volumes[*]" ."#, json!([])),
        (r#"jsonPath ".a" .absent"#, json!([])),
    ] {
        let rendered = render(&format!("{{{{ {pipeline} | toJson }}}}"), &data.to_string());
        assert_eq!(rendered.unwrap().text, expected.to_string(), "{pipeline}");
    }
    let error = render("{{ jsonPath .path . }}", r#"{"path":".a[hunter2"}"#).unwrap_err();
    assert!(error.message().contains("not a JSONPath") && !error.message().contains("hunter2"));
    let cycle = r#"{{ $d := dict }}{{ $_ := set $d "a" $d }}{{ jsonPath "..b" $d }}"#;
    assert!(
        render(cycle, "{}")
            .unwrap_err()
            .message()
            .contains("limit exceeded")
    );
}

#[test]
fn a_blank_image_is_of_no_registry() {
    assert_eq!(parse_image(" ").as_deref(), Some(""));
}

/// The expected values follow the definition of a quantity in Kubernetes' API reference.
#[test]
fn quantities_compare_by_their_amounts() {
    for (pipeline, expected) in [
        (r#"quantity "500m""#, "0.5"),
        (r#"quantity "1.5Ki""#, "1536"),
        (r#"quantity "-.5k""#, "-500"),
        ("quantity 2", "2"),
        (r#"compareQuantities "1Gi" "1024Mi""#, "0"),
        (r#"compareQuantities "1G" "1Gi""#, "-1"),
        (r#"compareQuantities "1E" "1E3""#, "1"),
        (r#"compareQuantities "12e-3" "12m""#, "0"),
        (r#"compareQuantities "0.1n" "1n""#, "0"),
        (r#"compareQuantities "9007199254740993" "8Pi""#, "1"),
        (r#"compareQuantities 0.1 "100m""#, "0"),
        (r#"gt (quantity "2") (quantity "1500m")"#, "true"),
    ] {
        let rendered = render(&format!("{{{{ {pipeline} }}}}"), "{}");
        assert_eq!(rendered.unwrap().text, expected, "{pipeline}");
    }
    for text in ["", "Mi", "1GB", "1K", "1 Gi", "1.2.3", "--1", "1e", "1e99"] {
        let data = json!({"q": text}).to_string();
        assert!(render("{{ quantity .q }}", &data).is_err(), "{text}");
    }
    let error = render("{{ quantity .cpu }}", "{}").unwrap_err();
    assert!(error.message().contains(r#"no key "cpu""#), "{error}");
}

#[test]
fn append_missing_adds_only_what_the_list_lacks() {
    let data = json!({"drop": ["A", "A"], "tolerations": [{"key": "k", "seconds": 30}]});
    for (arguments, expected) in [
        (r#".drop "B" "A" "B""#, json!(["A", "A", "B"])),
        (r#".absent.drop "A""#, json!(["A"])),
        (
            r#".tolerations (dict "seconds" 30 "key" "k") (fromJson `{"key":"k","seconds":30}`)"#,
            data["tolerations"].clone(),
        ),
        (r#"(list 1 "x") "1" false"#, json!([1, "x", "1", false])),
    ] {
        let template = format!("{{{{ appendMissing {arguments} | toJson }}}}");
        let rendered = render(&template, &data.to_string());
        assert_eq!(rendered.unwrap().text, expected.to_string(), "{arguments}");
    }
}
