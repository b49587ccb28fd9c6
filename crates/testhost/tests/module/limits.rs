//! A runaway template is refused with the name of a limit, in bounded memory. Large inputs pass.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;
use std::{fs, thread};

use inlay_testhost::{Backend, HostCall, MemoryCluster, Outcome, Request};
use serde_json::json;

use crate::support::{
    Admit, Expect, PATCH_TYPE, annotated, check_cases, creating, path, policy, printing,
};

const MAX_MEMORY: usize = 128 << 20;

#[track_caller]
fn assert_small(outcome: &Outcome) {
    let peak = outcome.trace.peak_memory.unwrap();
    assert!(peak < MAX_MEMORY, "the instance grew to {} MiB", peak >> 20);
}

#[track_caller]
fn assert_stopped(request: &Request, limit: &str) -> Outcome {
    let outcome = policy().cluster(MemoryCluster::new([])).admit(request);
    outcome.assert_refused(&[limit, "limit exceeded"]);
    assert_small(&outcome);
    outcome
}

#[test]
fn every_runaway_is_stopped_by_its_limit() {
    let entries = fs::read_dir(path("test_data/cases")).unwrap();
    let mut files: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    files.retain(|file| {
        file.file_name()
            .unwrap()
            .to_string_lossy()
            .starts_with("runaways")
    });
    assert!(!files.is_empty());
    for file in files {
        check_cases(&file, |case| {
            let request = creating(case["template"].as_str().unwrap());
            assert_stopped(&request, case["limit"].as_str().unwrap());
        });
    }
}

#[test]
fn a_template_that_prints_a_few_values_for_5000_items_passes() {
    let mut object = annotated(
        r#"data:
{{- range $index, $host := splitList "," .data.hosts }}
  {{ $host }}: "{{ $index }} {{ upper $host }} {{ printf "%s.%s" $host $.metadata.namespace }}"
{{- end }}"#,
    );
    let hosts: Vec<_> = (0..5000).map(|index| format!("host-{index}")).collect();
    object["data"] = json!({"hosts": hosts.join(",")});
    let outcome = policy().admit(&Request::create(object.clone()));
    for (index, host) in hosts.iter().enumerate() {
        object["data"][host] = json!(format!("{index} HOST-{index} {host}.shop"));
    }
    assert_eq!(outcome.admitted(), object);
    assert_small(&outcome);
}

#[test]
fn deep_yaml_is_stopped() {
    assert_stopped(
        &creating(&format!("data: {}", "[".repeat(50_000))),
        "nesting",
    );
    assert_stopped(&creating(&"{a: ".repeat(20_000)), "nesting limit");
}

#[test]
fn a_json_patch_may_hold_10000_operations() {
    let with_operations = |count: usize| {
        let operation = "- {op: add, path: /data/key, value: text}";
        let mut object = annotated(&format!(
            "{{{{ range {count} }}}}\n{operation}{{{{ end }}}}"
        ));
        object["metadata"]["annotations"][PATCH_TYPE] = json!("application/json-patch+json");
        Request::create(object)
    };
    assert_eq!(
        policy().admit(&with_operations(10_000)).admitted()["data"]["key"],
        "text"
    );
    assert_stopped(&with_operations(10_001), "operations limit");
}

#[test]
fn the_patched_object_may_take_half_of_what_kubewarden_takes() {
    let with_text = |length: usize| {
        let mut object = annotated("data:\n  copy: {{ .data.text }}");
        object["data"]["text"] = json!("x".repeat(length));
        Request::create(object)
    };
    let data = &policy().admit(&with_text(500_000)).admitted()["data"];
    assert!(data["copy"] == data["text"]);
    let outcome = policy().admit(&with_text(520_000));
    outcome.assert_refused(&["too large to be updated later"]);
    assert_stopped(&with_text(1_100_000), "object size limit");
}

fn reading(count: usize) -> Request {
    let read = r#"{{ lookup "v1" "ConfigMap" "shop" (print "source-" .) | len }}"#;
    printing(&format!("{{{{ range {count} }}}}{read}{{{{ end }}}}"))
}

/// An empty cluster that takes `delay(n)` milliseconds to answer its nth call, counted from 0.
fn slow_cluster(delay: fn(usize) -> u64) -> impl Backend {
    let calls = AtomicUsize::new(0);
    move |call: &HostCall| {
        let number = calls.fetch_add(1, Ordering::Relaxed);
        thread::sleep(Duration::from_millis(delay(number)));
        MemoryCluster::new([]).answer(call)
    }
}

#[test]
fn one_host_call_may_take_longer_than_the_lookup_timeout() {
    let first_is_slow = slow_cluster(|number| if number == 0 { 900 } else { 0 });
    let outcome = policy().cluster(first_is_slow).admit(&reading(2));
    assert_eq!(outcome.printed(), "00");
}

/// After five calls, the four that count have taken 1,000 ms. A busy machine only ends it sooner.
#[test]
fn a_run_of_slow_host_calls_is_stopped_by_the_lookup_timeout() {
    let policy = policy().cluster(slow_cluster(|_| 250));
    let outcome = policy.admit(&reading(10));
    outcome.assert_refused(&["time limit exceeded"]);
    assert!(outcome.calls().len() <= 5, "{:?}", outcome.calls());
}

#[test]
fn a_longer_lookup_timeout_lets_slow_host_calls_finish() {
    let settings = json!({"lookups": {"timeoutMilliseconds": 20_000}});
    let policy = policy().settings(settings);
    let outcome = policy.cluster(slow_cluster(|_| 250)).admit(&reading(3));
    assert_eq!(outcome.printed(), "000");
}

#[test]
fn a_request_may_make_100_reads() {
    let outcome = policy()
        .cluster(MemoryCluster::new([]))
        .admit(&reading(100));
    assert_eq!(outcome.printed(), "0".repeat(100));
    let calls = assert_stopped(&reading(101), "reads limit").calls();
    assert_eq!(
        calls.iter().filter(|call| call.starts_with("get")).count(),
        100
    );
}
