//! Merges maps into the first, which changes. Inner maps are shared, not copied, as in Sprig.

use super::flow::selected_from;
use super::{Context, Rest, Traced};
use crate::error::{Error, Result};
use crate::value::{Depth, MAP_SIZE, Map, MapType, Provenance, Value};

functions! {
    "merge" | "mustMerge" => merge: self_charging + self_tracing,
    "mergeOverwrite" | "mustMergeOverwrite" => merge_overwrite: self_charging + self_tracing,
}

fn merge(
    context: &Context,
    target: Traced<Map>,
    Rest(sources): Rest<Traced<Map>>,
) -> Result<Value> {
    Merger {
        context,
        overwrites: false,
    }
    .all(target, &sources)
}

fn merge_overwrite(
    context: &Context,
    target: Traced<Map>,
    Rest(sources): Rest<Traced<Map>>,
) -> Result<Value> {
    Merger {
        context,
        overwrites: true,
    }
    .all(target, &sources)
}

struct Merger<'a> {
    context: &'a Context,
    overwrites: bool,
}

impl Merger<'_> {
    fn all(
        &self,
        Traced(mut target, mut result): Traced<Map>,
        sources: &[Traced<Map>],
    ) -> Result<Value> {
        let budget = &self.context.budget;
        for Traced(source, whole) in sources {
            let provenance = whole.provenance(budget);
            if !source.is_nil() {
                if target.is_nil() {
                    budget.allocate(MAP_SIZE)?;
                    target = Map::new(MapType::Any);
                    result = Value::from(target.clone());
                }
                self.one(&target, source, &provenance, Depth::default())?;
            }
        }
        if result.is_nil() {
            let nil = Value::from(target);
            let provenance = selected_from(&[result], "merge", &nil, budget);
            return Ok(nil.inheriting(&provenance, budget));
        }
        Ok(result)
    }

    fn one(&self, target: &Map, source: &Map, provenance: &Provenance, depth: Depth) -> Result<()> {
        let budget = &self.context.budget;
        let depth = depth.deeper(budget)?;
        // The keys come from the source too. Its flaws stay with its values.
        if !provenance.is_empty() && !source.is_empty() {
            let mut of_keys = provenance.clone();
            if !of_keys.flaws().is_empty() {
                of_keys.change(budget, |marks| marks.flaws.clear());
            }
            target.acquire(&of_keys, budget);
        }
        for (key, new) in source.entries(budget)? {
            let new = new.inheriting(provenance, budget);
            target.charge_search(&key, budget)?;
            let old = target.get(&key).unwrap_or_else(Value::missing);
            if let (Some(inner), Some(map)) =
                (old.as_map().filter(|old| !old.is_nil()), new.as_map())
            {
                self.one(inner, map, &new.provenance(budget), depth)?;
            }
            if !self.replaces(&old, &new) {
                continue;
            }
            if target.map_type() == MapType::Strings && source.map_type() == MapType::Any {
                return Err(Error::evaluation(
                    "only the result of split can be merged into another",
                ));
            }
            self.context.store(target, key, new)?;
        }
        Ok(())
    }

    fn replaces(&self, old: &Value, new: &Value) -> bool {
        if new.is_nil() {
            return self.overwrites;
        }
        !old.is_true() || (self.overwrites && new.as_map().is_none())
    }
}
