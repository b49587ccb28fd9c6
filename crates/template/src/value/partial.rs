//! Objects of which only some fields were fetched.
//!
//! To a template, a field that was not fetched would look absent. So every use of an unfetched
//! field is recorded, and the host refuses the rendering.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::rc::Rc;

use crate::error::excerpt;

/// The fields that were fetched of an object or a nested map. Clones share one [`Overreach`].
#[derive(Clone)]
pub struct Fetched(Rc<Level>);

struct Level {
    /// The dotted path to this map, which is empty for the object.
    path: String,
    /// `None` for a field that was fetched whole.
    fields: BTreeMap<Box<[u8]>, Option<Fetched>>,
    overreach: Rc<OnceCell<Overreach>>,
}

/// A template's use of more than was fetched.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Overreach {
    /// The template looked up `key` in the map at the dotted path `within`.
    Key {
        /// Empty for the object itself.
        within: String,
        /// The key, truncated if it is long.
        key: String,
        /// Whether the key is written in the template. A computed key may come from a Secret.
        is_written: bool,
    },
    /// The template used the whole map at this dotted path, or the whole object if it is empty.
    Whole(String),
}

impl Fetched {
    /// Takes dotted paths, which pass through lists.
    pub fn new<'p>(paths: impl IntoIterator<Item = &'p str>) -> Self {
        Self::at(String::new(), paths.into_iter().collect(), &Rc::default())
    }

    fn at(path: String, paths: Vec<&str>, overreach: &Rc<OnceCell<Overreach>>) -> Self {
        let mut rests: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
        for path in paths {
            let (field, rest) = path.split_once('.').unwrap_or((path, ""));
            rests.entry(field).or_default().push(rest);
        }
        let fields = rests.into_iter().map(|(field, rests)| {
            let below = format!("{path}.{field}").trim_start_matches('.').to_owned();
            let part = (!rests.contains(&"")).then(|| Self::at(below, rests, overreach));
            (field.as_bytes().into(), part)
        });
        Self(Rc::new(Level {
            fields: fields.collect(),
            path,
            overreach: Rc::clone(overreach),
        }))
    }

    /// The first use of more than was fetched, which makes the rendering's result unsound.
    pub fn overreach(&self) -> Option<&Overreach> {
        self.0.overreach.get()
    }

    pub(super) fn has(&self, key: &[u8]) -> bool {
        self.0.fields.contains_key(key)
    }

    /// What was fetched of a field, unless that is all of it.
    pub(super) fn part(&self, key: &[u8]) -> Option<&Self> {
        self.0.fields.get(key)?.as_ref()
    }

    pub(super) fn note_absent(&self, key: &[u8], is_written: bool) {
        if !self.has(key) {
            self.0.overreach.get_or_init(|| Overreach::Key {
                within: self.0.path.clone(),
                key: excerpt(&String::from_utf8_lossy(key)),
                is_written,
            });
        }
    }

    pub(super) fn note_whole(&self) {
        let whole = || Overreach::Whole(self.0.path.clone());
        self.0.overreach.get_or_init(whole);
    }
}
