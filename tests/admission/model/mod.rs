//! Random histories of one Deployment, with the four promises of `docs/life-cycle.md` checked at
//! every step. `HISTORIES=100000` runs more of them.

mod cluster;
mod history;
mod manifests;
mod server;

use std::collections::BTreeMap;

use history::History;

const STEPS: usize = 40;

#[test]
fn every_history_keeps_the_four_promises() {
    let histories = std::env::var("HISTORIES").map_or(120, |count| count.parse().unwrap());
    let mut outcomes = BTreeMap::new();
    for seed in 0..histories {
        let mut history = History::new(seed);
        for _ in 0..STEPS {
            *outcomes.entry(history.step()).or_insert(0) += 1;
        }
    }
    // A history in which every request is refused would keep most of the promises too.
    for action in [
        "apply",
        "placeholder",
        "undo",
        "copy",
        "restore",
        "refresh",
        "follow",
    ] {
        assert!(outcomes[&(action, true)] > histories / 8, "{outcomes:?}");
    }
}
