//! `parseImage` and `jsonPath`.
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
