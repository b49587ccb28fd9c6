//! What the examples promise besides their cases.

use crate::files::{document, text, under};

#[test]
fn the_entry_of_the_patch_resource_stands_unchanged_in_the_rule() {
    let policy = document("examples/patch-entry/policy.yaml");
    let mut rule = policy["spec"]["settings"]["rules"][0].clone();
    let added = rule.as_object_mut().unwrap();
    let name = added.remove("name").unwrap();
    added.remove("failurePolicy");
    let patches = &document("examples/patch-entry/patch.yaml")["spec"]["patches"];
    assert_eq!(rule, patches[name.as_str().unwrap()]);
}

#[test]
fn every_example_has_cases_and_is_in_the_manual() {
    let page = text("docs/recipes.md");
    let mut files = under("examples", ".yaml");
    // The fleet is no recipe, and `cluster-tests/fleet.bats` tests it.
    files.retain(|file| !file.starts_with("examples/fleet/"));
    for file in files {
        let (folder, _) = file.rsplit_once('/').unwrap();
        assert!(!under(folder, ".test.yaml").is_empty(), "{folder}");
        assert!(page.contains(&format!("(../{folder})")), "{folder}");
    }
}
