//! Random histories of one Deployment, with the promises of `docs/life-cycle.md` checked at every
//! step. `HISTORIES=100000` runs more of them, and `SEED=7` only one.

mod actions;
mod cluster;
mod history;
mod manifests;
mod passwords;
mod server;

use std::collections::BTreeMap;

use history::History;

const STEPS: usize = 40;

#[test]
fn every_history_keeps_the_promises() {
    let number = |name| std::env::var(name).ok().map(|it| it.parse().unwrap());
    let histories: u64 = number("HISTORIES").unwrap_or(60);
    let seeds = number("SEED").map_or(0..histories, |seed| seed..seed + 1);
    let (mut outcomes, mut comparisons) = (BTreeMap::new(), 0);
    for seed in seeds.clone() {
        let mut history = History::new(seed);
        for _ in 0..STEPS {
            *outcomes.entry(history.step()).or_insert(0) += 1;
        }
        comparisons += history.comparisons;
    }
    // A history in which every request is refused would keep most of the promises too.
    let histories = seeds.count();
    assert!(comparisons > 5 * (histories - 1), "{comparisons}");
    for (action, _) in actions::ALL
        .iter()
        .filter(|(name, _)| !["rotate", "share"].contains(name))
    {
        let changes = outcomes.get(&(*action, true)).copied().unwrap_or_default();
        assert!(changes >= histories / 8, "{action}: {outcomes:?}");
    }
}
