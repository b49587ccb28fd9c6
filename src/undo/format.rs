//! A record's changes as JSON. Clusters store this, so every later release must read it.

use std::fmt::{self, Write};

use serde::de::{Error, IgnoredAny, MapAccess, Visitor};
use serde::ser::SerializeMap;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::record::{Before, Change, Position, Step};

impl Serialize for Change {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(None)?;
        match &self.before {
            Before::Same => {}
            // Most changes are added scalars, so those are the empty map.
            Before::Nothing if self.within.is_empty() => {}
            Before::Nothing => map.serialize_entry("added", &true)?,
            Before::NoList(items) => map.serialize_entry("items", items)?,
            Before::Replaced { was, size, became } => {
                map.serialize_entry("was", was)?;
                map.serialize_entry("size", size)?;
                if let Some(became) = became {
                    map.serialize_entry("became", became)?;
                }
            }
            Before::Removed { was, at } => {
                map.serialize_entry("removed", was)?;
                if let Some(at) = at {
                    map.serialize_entry("at", at)?;
                }
            }
            Before::Spliced(spans) => map.serialize_entry("text", spans)?,
        }
        if let Some(key) = &self.key {
            map.serialize_entry("key", key)?;
        }
        if !self.order.is_empty() {
            map.serialize_entry("order", &self.order)?;
        }
        let mut key = String::new();
        for (step, change) in &self.within {
            key.clear();
            step.write_to(&mut key);
            map.serialize_entry(&key, change)?;
        }
        map.end()
    }
}

impl<'de> Deserialize<'de> for Change {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(ChangeVisitor)
    }
}

struct ChangeVisitor;

impl<'de> Visitor<'de> for ChangeVisitor {
    type Value = Change;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a change")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Change, A::Error> {
        let mut change = Change::default();
        let (mut was, mut removed, mut size, mut became, mut at) = (None, None, 0, None, None);
        while let Some(name) = map.next_key::<String>()? {
            match name.as_str() {
                "added" => change.before = map.next_value().map(|IgnoredAny| Before::Nothing)?,
                "items" => change.before = Before::NoList(map.next_value()?),
                "text" => change.before = Before::Spliced(map.next_value()?),
                "was" => was = Some(map.next_value()?),
                "removed" => removed = Some(map.next_value()?),
                "size" => size = map.next_value()?,
                "became" => became = map.next_value()?,
                "at" => at = map.next_value()?,
                "key" => change.key = map.next_value()?,
                "order" => change.order = map.next_value()?,
                step => {
                    let step = Step::parse(step).ok_or_else(|| A::Error::custom("not a step"))?;
                    change.within.push((step, map.next_value()?));
                }
            }
        }
        change.before = match (was, removed) {
            (Some(was), _) => Before::Replaced { was, size, became },
            (_, Some(was)) => Before::Removed { was, at },
            _ if change == Change::default() => Before::Nothing,
            _ => change.before,
        };
        Ok(change)
    }
}

impl Step {
    /// `/NAME`, or `@INDEX/OF/SIZE` and then `=KEY` or `#DIGEST`.
    fn write_to(&self, text: &mut String) {
        match self {
            Self::Named(name) => {
                text.reserve(1 + name.len());
                text.push('/');
                text.push_str(name);
            }
            Self::Placed(it) => {
                // Writing to a string cannot fail.
                let _ = write!(text, "@{}/{}/{}", it.index, it.of, it.size);
                text.extend(it.key.is_some().then_some('='));
                text.push_str(
                    it.key
                        .as_deref()
                        .or(it.digest.as_deref())
                        .unwrap_or_default(),
                );
            }
        }
    }

    fn parse(text: &str) -> Option<Self> {
        if let Some(name) = text.strip_prefix('/') {
            return Some(Self::Named(name.into()));
        }
        let text = text.strip_prefix('@')?;
        let (numbers, rest) = text.split_at_checked(text.find(['=', '#']).unwrap_or(text.len()))?;
        let mut numbers = numbers.split('/').map(|number| number.parse().ok());
        Some(Self::from(Position {
            index: numbers.next()??,
            of: numbers.next()??,
            size: numbers.next()??,
            key: rest.strip_prefix('=').map(str::to_owned),
            digest: rest.starts_with('#').then(|| rest.to_owned()),
        }))
    }
}
