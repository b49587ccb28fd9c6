//! Modules import one way, and no two files of the product import each other.

use std::collections::{BTreeMap, BTreeSet};

use crate::files::{text, under};

/// The words that follow each `prefix` in the code of a file, before its tests.
fn named_after(prefix: &str, file: &str) -> BTreeSet<String> {
    let source = text(file);
    let code = source
        .split("#[cfg(test)]\nmod tests")
        .next()
        .unwrap()
        .lines();
    let code: String = code
        .filter(|line| !line.trim_start().starts_with("//"))
        .collect();
    let is_in_word = |character: char| character.is_alphanumeric() || character == '_';
    let first_word = |text: &str| {
        text.trim_start()
            .chars()
            .take_while(|it| is_in_word(*it))
            .collect()
    };
    let words = code
        .split(prefix)
        .skip(1)
        .flat_map(|rest| match rest.strip_prefix('{') {
            Some(group) => group
                .split('}')
                .next()
                .unwrap()
                .split(',')
                .map(first_word)
                .collect(),
            None => vec![first_word(rest)],
        });
    words.filter(|word: &String| !word.is_empty()).collect()
}

#[test]
fn a_module_of_the_policy_imports_only_from_those_before_it() {
    assert_layered("src", ["problem", "guest"]);
}

#[test]
fn a_module_of_the_tools_imports_only_from_those_before_it() {
    assert_layered("crates/tools/src", ["output", "install"]);
}

fn assert_layered(folder: &str, [first, last]: [&str; 2]) {
    let library = format!("{folder}/lib.rs");
    let root = text(&library);
    let declared = root.lines().filter_map(|line| {
        line.trim_start_matches("pub ")
            .strip_prefix("mod ")?
            .strip_suffix(';')
    });
    let layers: Vec<&str> = declared.collect();
    assert_eq!((layers.first(), layers.last()), (Some(&first), Some(&last)));
    for file in under(folder, ".rs").iter().filter(|file| **file != library) {
        let own = file
            .strip_prefix(folder)
            .unwrap()
            .split(['/', '.'])
            .nth(1)
            .unwrap();
        let before = layers.split(|layer| *layer == own).next().unwrap();
        for imported in named_after("crate::", file) {
            assert!(
                imported == own || before.contains(&imported.as_str()),
                "{file} imports {imported}"
            );
        }
    }
}

#[test]
fn no_two_files_import_each_other() {
    let mut imports: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    for file in [under("src", ".rs"), under("crates", ".rs")].concat() {
        let (folder, name) = file.rsplit_once('/').unwrap();
        let folder = if name == "mod.rs" {
            folder.rsplit_once('/').unwrap().0
        } else {
            folder
        };
        let mut siblings = named_after("super::", &file);
        if folder.ends_with("/src") {
            siblings.extend(named_after("crate::", &file));
        }
        imports.insert(
            file.clone(),
            siblings
                .iter()
                .map(|sibling| format!("{folder}/{sibling}.rs"))
                .collect(),
        );
    }
    for (file, siblings) in &imports {
        for sibling in siblings {
            let back = imports.get(sibling);
            assert!(
                back.is_some() || !file.starts_with("src/"),
                "{file} imports from its parent: {sibling}"
            );
            assert!(
                sibling == file || back.is_none_or(|back| !back.contains(file)),
                "{file} and {sibling} import each other"
            );
        }
    }
}
