//! Keeps a list of paths short, for a receipt or a trace.

use std::collections::BTreeSet;

use inlay_budget::Budget;

use super::path::{ancestor, depth};
use crate::problem::Problem;

/// What a path takes in a JSON list besides its text: quotes and a comma.
pub(crate) const OVERHEAD: usize = 3;

/// Drops the paths that lie below other paths. If the rest exceed `most_bytes`, parents replace
/// their children.
pub(crate) fn condense(
    all: &[String],
    most_bytes: usize,
    budget: &Budget,
) -> Result<Vec<String>, Problem> {
    budget.steps(all.len() * all.len().max(1).ilog2() as usize)?;
    let mut paths: BTreeSet<&str> = all.iter().map(String::as_str).collect();
    drop_covered(&mut paths, budget)?;
    if size(paths.iter().copied()) > most_bytes {
        let deepest = paths.iter().map(|path| depth(path)).max().unwrap_or(0);
        // Collapse large groups of siblings first, so that a few paths elsewhere stay exact.
        for smallest_family in [most_bytes / 4, 0] {
            for level in (0..deepest).rev() {
                collapse(&mut paths, level, (smallest_family, most_bytes), budget)?;
            }
        }
    }
    Ok(paths.into_iter().map(str::to_owned).collect())
}

fn drop_covered(paths: &mut BTreeSet<&str>, budget: &Budget) -> Result<(), Problem> {
    budget.scan(size(paths.iter().copied()))?;
    // In sorted order, the paths that start with a prefix come directly after that prefix.
    let mut prefixes: Vec<&str> = Vec::new();
    paths.retain(|path| {
        while prefixes.pop_if(|last| !path.starts_with(*last)).is_some() {}
        let ends_step = |prefix: &&str| path.as_bytes().get(prefix.len()) == Some(&b'/');
        let is_covered = prefixes.iter().any(ends_step);
        prefixes.push(path);
        !is_covered
    });
    Ok(())
}

/// Replaces paths by their ancestors at `level`, where that saves most, until they fit.
fn collapse(
    paths: &mut BTreeSet<&str>,
    level: usize,
    (smallest_family, most_bytes): (usize, usize),
    budget: &Budget,
) -> Result<(), Problem> {
    let mut total = size(paths.iter().copied());
    budget.scan(total)?;
    budget.steps(8 * paths.len())?;
    let below: Vec<(&str, &str)> = paths
        .iter()
        .filter_map(|&path| Some((ancestor(path, level)?, path)))
        .collect();
    // Sorted paths with a common prefix are neighbours.
    let mut families: Vec<(usize, &[(&str, &str)])> = below
        .chunk_by(|one, next| one.0 == next.0)
        .map(|family| (size(family.iter().map(|member| member.1)), family))
        .filter(|(size, _)| *size >= smallest_family)
        .collect();
    families.sort_by_key(|(size, _)| std::cmp::Reverse(*size));
    for (family_size, family) in families {
        let Some(&(parent, _)) = family.first().filter(|_| total > most_bytes) else {
            break;
        };
        for (_, path) in family {
            paths.remove(path);
        }
        paths.insert(parent);
        total = total - family_size + parent.len() + OVERHEAD;
    }
    Ok(())
}

fn size<'p>(paths: impl Iterator<Item = &'p str>) -> usize {
    paths.map(|path| path.len() + OVERHEAD).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_parent_covers_its_children_and_stands_for_too_many() {
        let condensed = |paths: Vec<String>| condense(&paths, 2048, &Budget::new()).unwrap();
        let few = ["/a/b", "/a", "/ab", "/a-b", "/a"].map(str::to_owned);
        assert_eq!(condensed(few.to_vec()), ["/a", "/a-b", "/ab"]);
        let many = (0..500).map(|key| format!("/data/{key}"));
        assert_eq!(
            condensed(many.chain(["/x/y".to_owned()]).collect()),
            ["/data", "/x/y"]
        );
    }
}
