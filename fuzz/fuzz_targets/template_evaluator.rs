//! Any template gives pieces that cover its text, or an error that points into it.
#![no_main]

use inlay_fuzz::{HOST_FUNCTIONS, check_error, small_budget};
use inlay_json::Json;
use inlay_template::{Host, Rendering, Template, Value};

/// The keys that the conformance cases use, since their templates are the first corpus.
const DATA: &str = r#"{
    "s": "hello", "e": "", "u": "héllo ☃", "i": 3, "f": 1.5, "t": true, "no": false, "null": null,
    "big": 9007199254740993, "l": ["a", "b", "c"], "el": [], "nums": [1, 2, 3], "em": {},
    "m": {"a": 1, "b": 2}, "mixed": [1, "two", 2.5, true, null, ["x"], {"k": "v"}],
    "obj": {"kind": "Pod", "metadata": {"name": "web", "labels": {"app": "shop"}}}
}"#;

struct EmptyCluster {
    isolates_tpl: bool,
}

impl Host for EmptyCluster {
    fn call(
        &mut self,
        _: &str,
        _: &[&str],
        _: &[Option<String>],
        within_tpl: bool,
    ) -> Result<Value, String> {
        if within_tpl {
            return Err("the read is not allowed".to_owned());
        }
        Ok(Value::not_found("the object was not found"))
    }

    fn member(&mut self, receiver: &Value, name: &str) -> Option<Value> {
        (name == "Object").then(|| receiver.clone())
    }

    fn isolates_tpl(&self) -> bool {
        self.isolates_tpl
    }
}

fn check_pieces(Rendering { text, pieces, .. }: &Rendering, source: &str) {
    let mut end = 0;
    for piece in pieces {
        assert_eq!(piece.range.start, end);
        assert!(text.get(piece.range.clone()).is_some());
        assert!(source.is_char_boundary(piece.source));
        end = piece.range.end;
    }
    assert_eq!(end, text.len());
}

libfuzzer_sys::fuzz_target!(|source: &str| {
    let budget = small_budget();
    let Ok(template) = Template::parse(source, HOST_FUNCTIONS, &budget) else {
        return;
    };
    let data = Json::parse(DATA.to_owned()).expect("the data is JSON");
    let dot = Value::from_json(&data, &budget).with_host_members();
    let mut host = EmptyCluster {
        isolates_tpl: source.len().is_multiple_of(2),
    };
    match template.render(dot, &mut host, &budget) {
        Ok(rendered) => {
            assert_eq!(budget.check(), Ok(()));
            check_pieces(&rendered, source);
        }
        Err(error) => check_error(&error, source),
    }
});
