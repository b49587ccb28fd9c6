//! A JSONPath matches or fails. It never passes over a value in silence.
#![cfg(test)]

use inlay_budget::Budget;
use inlay_json::{Error, Json, JsonPath};
use serde_json::json;

/// The names of the matched items, joined.
fn names(path: &str) -> Result<String, Error> {
    let root = Json::from(&json!({"map": {"name": "m"}, "items": [
        {"name": "a", "port": 80, "add": ["NET_RAW", "SYS_ADMIN"], "also": ["X", "NET_RAW"]},
        {"name": "b", "port": "http", "add": ["NET_RAW"], "on": true},
        {"name": "c", "port": null},
    ]}));
    let path = JsonPath::parse(&format!("{path}.name")).unwrap();
    let found = path.select(&root, &Budget::new())?;
    Ok(found.iter().map(|it| it.as_str().unwrap()).collect())
}

#[test]
fn slices_and_filters_match_what_is_there() {
    for (path, expected) in [
        (".items[1:99]", "bc"),
        (".items[-99:2]", "ab"),
        (".items[-99:99:2]", "ac"),
        (".items[3:]", ""),
        (".items[2:1]", ""),
        (r#".items[?(@.add[*]=="SYS_ADMIN")]"#, "a"),
        (r#".items[?(@.add[*]!="NET_RAW")]"#, "a"),
        (".items[?(@.add[*]==@.also[*])]", "a"),
        (r#".items[?(@.port!="http")]"#, "a"),
        (".items[?(@.port!=80)]", "b"),
        (".items[?(@.port==80)]", "a"),
        ("..[?(@.on)]", "b"),
        (".absent[0]", ""),
    ] {
        assert_eq!(names(path).as_deref(), Ok(expected), "{path}");
    }
}

#[test]
fn what_has_no_clear_answer_fails() {
    for path in [
        r#".items[?(@.port=="80")]"#,
        r#".items[?(@.on!="true")]"#,
        ".items[?(@.port<1024)]",
        r#".items[?(@.add=="SYS_ADMIN")]"#,
        r#".map[?(@.name=="m")]"#,
        ".map[0]",
    ] {
        assert!(matches!(names(path), Err(Error::Path(_))), "{path}");
    }
}
