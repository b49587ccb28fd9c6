//! Each link of the manual leads to a file of the repository, and to a heading that is there.

use std::path::Path;

use crate::files::{text, under};

fn pages() -> Vec<String> {
    let others = ["README.md", "fuzz/README.md"].map(str::to_owned);
    [
        under("docs", ".md"),
        under("examples", ".md"),
        others.into(),
    ]
    .concat()
}

/// The lines outside fenced blocks.
fn prose(page: &str) -> impl Iterator<Item = &str> {
    let mut is_fenced = false;
    page.lines().filter(move |line| {
        let is_fence = line.trim_start().starts_with("```");
        is_fenced ^= is_fence;
        !is_fence && !is_fenced
    })
}

fn links(page: &str) -> impl Iterator<Item = &str> {
    let starts = prose(page).flat_map(|line| line.split("](").skip(1));
    let targets = starts.filter_map(|start| Some(start.split_once(')')?.0));
    targets.filter(|target| !target.starts_with("https://"))
}

/// The anchors that GitHub gives a page's headings.
fn anchors(page: &str) -> Vec<String> {
    let anchor = |heading: &str| {
        let words = heading.trim_start_matches('#').trim().to_lowercase();
        let is_dropped = |letter: char| !letter.is_alphanumeric() && !" -_".contains(letter);
        words.replace(is_dropped, "").replace(' ', "-")
    };
    let headings = prose(page).filter(|line| line.starts_with('#'));
    headings.map(anchor).collect()
}

fn leads_somewhere(page: &str, link: &str) -> bool {
    let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
    let page = Path::new(env!("CARGO_MANIFEST_DIR")).join(page);
    let target = match file {
        "" => page,
        _ => page.parent().unwrap().join(file),
    };
    let has_anchor = || anchors(&text(target.to_str().unwrap())).contains(&anchor.to_owned());
    target.exists() && (anchor.is_empty() || has_anchor())
}

#[test]
fn every_link_leads_somewhere() {
    let mut broken = Vec::new();
    for page in pages() {
        let content = text(&page);
        let dead = links(&content).filter(|link| !leads_somewhere(&page, link));
        broken.extend(dead.map(|link| format!("{page}: {link}")));
    }
    assert!(broken.is_empty(), "{}", broken.join("\n"));
}

#[test]
fn a_missing_file_or_heading_is_noticed() {
    assert!(leads_somewhere("docs/cli.md", "../README.md#inlay"));
    for link in ["absent.md", "#absent", "../README.md#absent"] {
        assert!(!leads_somewhere("docs/cli.md", link), "{link}");
    }
}

#[test]
fn the_readme_lists_every_page() {
    let readme = text("README.md");
    for page in under("docs", ".md") {
        assert!(links(&readme).any(|link| link == page), "{page}");
    }
}
