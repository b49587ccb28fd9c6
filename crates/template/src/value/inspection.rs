//! Tells a host, after a rendering, how far the template has looked into a value.

use super::{Map, Value};

impl Value {
    /// Whether the template has looked into this map, which was read from JSON.
    pub fn was_read(&self) -> bool {
        self.as_map().is_some_and(Map::is_read)
    }

    /// The item at `index`, if this is a list.
    pub fn item(&self, index: usize) -> Option<Self> {
        self.as_list()?.items().get(index).cloned()
    }

    /// The value of `key`, if the template has taken it from this map.
    pub fn member_if_read(&self, key: &str) -> Option<Self> {
        self.as_map()?.get_if_read(key.as_bytes())
    }
}
