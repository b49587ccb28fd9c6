//! The manual's commands that need no cluster work as they are written.

use std::fs;

use crate::support::{Folder, Run, in_repository};

#[test]
fn each_command_on_the_examples_succeeds() {
    for page in ["README.md", "docs/recipes.md", "docs/rules.md"] {
        let text = fs::read_to_string(in_repository(page))
            .unwrap()
            .replace("\\\n", "");
        let commands = text.lines().filter_map(|line| line.strip_prefix("inlay "));
        let commands: Vec<&str> = commands.filter(|line| line.contains("examples")).collect();
        assert!(!commands.is_empty(), "{page}");
        for command in commands {
            let (arguments, folder) = (command.split(" > ").next().unwrap(), Folder::new());
            Run::of(folder.command(arguments).current_dir(in_repository(""))).exits(0);
        }
    }
}

/// A `console` block shows standard output, or else standard error. `...` stands for any lines.
#[test]
fn each_console_block_shows_what_the_command_prints() {
    let page = fs::read_to_string(in_repository("docs/cli.md")).unwrap();
    let blocks: Vec<&str> = page.split("```console\n$ inlay ").skip(1).collect();
    assert!(!blocks.is_empty());
    for block in blocks {
        let (arguments, shown) = block.split_once("```").unwrap().0.split_once('\n').unwrap();
        let folder = Folder::new();
        let run = Run::of(
            folder
                .command(arguments)
                .current_dir(in_repository("docs/cli-example")),
        )
        .exits(0);
        let printed = if run.stdout.is_empty() {
            run.stderr
        } else {
            run.stdout
        };
        let mut parts = shown.split("...\n");
        let first = parts.next().unwrap();
        let rest = parts.try_fold(printed.strip_prefix(first), |rest, part| {
            Some(Some(rest?.split_once(part)?.1))
        });
        assert!(
            rest.flatten()
                .is_some_and(|rest| rest.is_empty() || shown.contains("...\n")),
            "inlay {arguments}:\n{printed}"
        );
    }
}
