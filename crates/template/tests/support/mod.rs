//! Renders templates for the tests, with a host that records what it is asked.
#![allow(
    dead_code,
    clippy::unwrap_used,
    reason = "each test file uses a part of this test code"
)]

use std::fs;
use std::path::Path;

use inlay_budget::Budget;
use inlay_json::Json;
use inlay_template::{Error, Host, HostFunction, Rendering, Template, Value};

pub const HOST_FUNCTIONS: &[HostFunction] = &[
    HostFunction {
        name: "lookup",
        min_arguments: 4,
        max_arguments: None,
        takes_integers: false,
    },
    HostFunction {
        name: "request",
        min_arguments: 0,
        max_arguments: Some(0),
        takes_integers: false,
    },
];

/// Finds nothing, and refuses the namespace `forbidden`.
#[derive(Default)]
pub struct TestHost {
    pub isolates_tpl: bool,
    /// Each call as its name and arguments, and whether it was made within `tpl`.
    pub calls: Vec<(String, bool)>,
}

impl Host for TestHost {
    fn call(
        &mut self,
        name: &str,
        arguments: &[&str],
        _: &[Option<String>],
        within_tpl: bool,
    ) -> Result<Value, String> {
        self.calls
            .push(([&[name], arguments].concat().join(" "), within_tpl));
        match arguments {
            [_, _, "forbidden", ..] => Err("the read is not allowed".to_owned()),
            [_, kind, namespace, name, ..] => Ok(Value::not_found(&format!(
                "{kind} {namespace}/{name} was not found"
            ))),
            _ => Ok(Value::map([("operation", "CREATE".into())])),
        }
    }

    fn member(&mut self, receiver: &Value, name: &str) -> Option<Value> {
        match name {
            "Object" => Some(receiver.clone()),
            "GetName" => receiver.get("metadata")?.get("name"),
            _ => None,
        }
    }

    fn isolates_tpl(&self) -> bool {
        self.isolates_tpl
    }
}

pub fn render_with(
    source: &str,
    data: &str,
    host: &mut TestHost,
    budget: &Budget,
) -> Result<Rendering, Error> {
    let dot = Value::from_json(&Json::parse(data.to_owned()).unwrap(), budget).with_host_members();
    Template::parse(source, HOST_FUNCTIONS, budget)?.render(dot, host, budget)
}

pub fn render(source: &str, data: &str) -> Result<Rendering, Error> {
    render_with(source, data, &mut TestHost::default(), &Budget::new())
}

pub fn repository_file(path: &str) -> String {
    fs::read_to_string(
        Path::new(env!("CARGO_MANIFEST_DIR"))
            .join("../..")
            .join(path),
    )
    .unwrap()
}

pub fn cases<T: serde::de::DeserializeOwned>(file: &str) -> Vec<T> {
    let text = repository_file(&format!("test_data/cases/{file}"));
    text.lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

/// Every name in patch-operator's function map.
pub fn function_names() -> Vec<String> {
    let list = repository_file("test_data/cases/function-names.txt");
    let lines = list.lines().filter(|line| !line.starts_with('#'));
    lines
        .filter_map(|line| line.split('\t').next())
        .map(str::to_owned)
        .collect()
}
