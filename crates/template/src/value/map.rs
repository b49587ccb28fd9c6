//! Go's maps with string keys: a change shows through every alias.

use std::cell::{Cell, Ref, RefCell, RefMut};
use std::collections::BTreeMap;
use std::rc::{Rc, Weak};

use inlay_budget::{Budget, Limit};
use inlay_json::{Json, Members};

use super::unread::{Unread, mended};
use super::{Fetched, Provenance, VALUE_SIZE, Value, release};

/// The memory charged for a map with its first node.
pub(crate) const MAP_SIZE: usize = 448;
/// The memory charged for an entry, in nodes that may be half full.
pub(crate) const ENTRY_SIZE: usize = 64;
/// Bytes of keys that are compared in the time of one step.
const COMPARED_BYTES_PER_STEP: usize = 16;

/// How many members are read singly before the whole map is split into `entries`.
const MOST_PICKED: usize = 4;

pub(crate) type Key = Rc<[u8]>;
type Entries = BTreeMap<Key, Slot>;

/// A shared, mutable map, sorted by key.
#[derive(Clone)]
pub(crate) struct Map(Rc<Node>);

/// A handle that does not keep a map alive.
pub(crate) struct WeakMap(Weak<Node>);

/// The type of a map's values.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum MapType {
    #[default]
    Any,
    Strings,
}

#[derive(Clone)]
enum Slot {
    Unread(Json),
    Read(Value),
}

#[derive(Default)]
struct Node {
    map_type: MapType,
    is_nil: bool,
    has_host_members: Cell<bool>,
    /// Whether `entries` has all that `source` holds.
    is_split: Cell<bool>,
    /// Whether a template has looked into `source`.
    is_read: Cell<bool>,
    /// The members that were read singly before the map was split.
    picked: RefCell<Vec<(Key, Value)>>,
    not_found: Option<Rc<str>>,
    source: Option<Unread>,
    entries: RefCell<Entries>,
    /// The provenance that the map got by being changed, which shows through every alias.
    acquired: RefCell<Provenance>,
}

impl Map {
    pub(crate) fn new(map_type: MapType) -> Self {
        Self::build(|node| node.map_type = map_type)
    }

    /// Go's nil map: empty, `null` in JSON, and not to be written to.
    pub(crate) fn nil() -> Self {
        Self::build(|node| node.is_nil = true)
    }

    pub(super) fn not_found(description: &str) -> Self {
        Self::build(|node| node.not_found = Some(description.into()))
    }

    pub(super) fn unread(source: Unread) -> Self {
        Self::build(|node| node.source = Some(source))
    }

    fn build(fill: impl FnOnce(&mut Node)) -> Self {
        let mut node = Node::default();
        fill(&mut node);
        Self(Rc::new(node))
    }

    pub(crate) fn len(&self) -> usize {
        if let Some(fetched) = self.fetched() {
            fetched.note_whole();
        }
        self.held()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.held() == 0 && self.len() == 0
    }

    /// The number of entries in memory, for charges. Unlike `len`, this does not count as using the
    /// whole of a partly fetched map.
    pub(crate) fn held(&self) -> usize {
        match self.unsplit() {
            Some((source, members)) if source.fetched.is_none() => members.len(),
            _ => self.slots().len(),
        }
    }

    /// The members as JSON, while the map is not split. Most maps are only asked for a key or two.
    fn unsplit(&self) -> Option<(&Unread, &Members)> {
        let source = self.0.source.as_ref().filter(|_| !self.0.is_split.get())?;
        self.0.is_read.set(true);
        Some((source, source.members()?))
    }

    pub(crate) fn is_from_json(&self) -> bool {
        self.0.source.is_some()
    }

    fn fetched(&self) -> Option<&Fetched> {
        self.0.source.as_ref()?.fetched.as_ref()
    }

    /// Records that a result depends on `key` being absent.
    pub(crate) fn note_absent(&self, key: &[u8], is_written: bool) {
        if let Some(fetched) = self.fetched() {
            fetched.note_absent(key, is_written);
        }
    }

    /// Charges one search for `key`.
    pub(crate) fn charge_search(&self, key: &[u8], budget: &Budget) -> Result<(), Limit> {
        let size = self
            .unsplit()
            .map_or_else(|| self.held(), |(_, members)| members.len());
        let levels = size.max(1).ilog2() as usize;
        budget.steps((1 + levels * 2 / 3).saturating_mul(1 + key.len() / COMPARED_BYTES_PER_STEP))
    }

    pub(crate) fn get(&self, key: &[u8]) -> Option<Value> {
        let value = self.get_held(key);
        if value.is_none() {
            self.note_absent(key, false);
        }
        value
    }

    /// Like `get`, but does not note an absent key. The caller must call `note_absent` if needed.
    pub(crate) fn get_held(&self, key: &[u8]) -> Option<Value> {
        if let Some((source, members)) = self.unsplit() {
            if let Some(value) = self.get_if_read(key) {
                return Some(value);
            }
            let json = members.get(str::from_utf8(key).ok()?)?;
            let mut picked = self.0.picked.borrow_mut();
            if picked.len() < MOST_PICKED {
                source.charge_pick(key)?;
                let value = source
                    .is_fetched(key)
                    .then(|| Value::member_of(source, key, json))?;
                picked.push((key.into(), value.clone()));
                return Some(value);
            }
        }
        self.slots().get_mut(key).map(|slot| self.read(key, slot))
    }

    pub(crate) fn contains(&self, key: &[u8]) -> bool {
        let is_there = self.slots().contains_key(key);
        if !is_there {
            self.note_absent(key, false);
        }
        is_there
    }

    /// Sets a key. For a map that the template can already reach, use `Context::store` instead,
    /// because the new value could create a cycle.
    pub(crate) fn insert(&self, key: Key, value: Value) {
        self.slots().insert(key, Slot::Read(value));
    }

    pub(crate) fn remove(&self, key: &[u8]) {
        self.slots().remove(key);
    }

    pub(crate) fn keys(&self) -> Vec<Key> {
        if let Some(fetched) = self.fetched() {
            fetched.note_whole();
        }
        self.held_keys()
    }

    pub(super) fn held_keys(&self) -> Vec<Key> {
        self.slots().keys().cloned().collect()
    }

    /// The entries as they are now, in order.
    pub(crate) fn entries(&self, budget: &Budget) -> Result<Vec<(Key, Value)>, Limit> {
        budget.steps(1 + self.len())?;
        budget.allocate(self.len() * VALUE_SIZE)?;
        let mut slots = self.slots();
        let entries = slots
            .iter_mut()
            .map(|(key, slot)| (Rc::clone(key), self.read(key, slot)))
            .collect();
        budget.check()?;
        Ok(entries)
    }

    /// The values that have been read or set.
    pub(super) fn read_values(&self) -> Vec<Value> {
        let entries = self.0.entries.borrow();
        let read = entries.values().filter_map(|slot| match slot {
            Slot::Read(value) => Some(value.clone()),
            Slot::Unread(_) => None,
        });
        let picked = self.0.picked.borrow();
        read.chain(picked.iter().map(|(_, value)| value.clone()))
            .collect()
    }

    pub(super) fn is_read(&self) -> bool {
        self.0.is_read.get()
    }

    pub(super) fn get_if_read(&self, key: &[u8]) -> Option<Value> {
        if let Some((_, value)) = self.0.picked.borrow().iter().find(|it| *it.0 == *key) {
            return Some(value.clone());
        }
        match self.0.entries.borrow().get(key)? {
            Slot::Read(value) => Some(value.clone()),
            Slot::Unread(_) => None,
        }
    }

    pub(super) fn acquired(&self) -> Ref<'_, Provenance> {
        self.0.acquired.borrow()
    }

    /// Records the provenance of something that has changed the map's keys.
    pub(crate) fn acquire(&self, provenance: &Provenance, budget: &Budget) {
        self.0.acquired.borrow_mut().inherit(provenance, budget);
    }

    pub(crate) fn map_type(&self) -> MapType {
        self.0.map_type
    }

    pub(crate) fn is_nil(&self) -> bool {
        self.0.is_nil
    }

    pub(crate) fn is_same(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }

    /// Whether nothing else holds this map, as when a function has just made it.
    pub(crate) fn is_new(&self) -> bool {
        Rc::strong_count(&self.0) == 1
    }

    pub(crate) fn has_host_members(&self) -> bool {
        self.0.has_host_members.get()
    }

    pub(super) fn ask_host_for_members(&self) {
        self.0.has_host_members.set(true);
    }

    /// Describes the object that was not found, if this empty map stands for one.
    pub(crate) fn not_found_description(&self) -> Option<&str> {
        self.0.not_found.as_deref()
    }

    pub(crate) fn downgrade(&self) -> WeakMap {
        WeakMap(Rc::downgrade(&self.0))
    }

    /// A map of the same kind, whose values that have been read are passed through `copy`.
    pub(super) fn copy_with(
        &self,
        budget: &Budget,
        copy: &mut dyn FnMut(&Value) -> Result<Value, Limit>,
    ) -> Result<Self, Limit> {
        // `slots` marks this map as read, so the host knows even if only the copy is used.
        budget.allocate(MAP_SIZE + self.slots().len() * ENTRY_SIZE)?;
        let mut entries = self.0.entries.borrow().clone();
        for slot in entries.values_mut() {
            if let Slot::Read(value) = slot {
                *value = copy(value)?;
            }
        }
        Ok(Self(Rc::new(Node {
            has_host_members: self.0.has_host_members.clone(),
            is_split: self.0.is_split.clone(),
            is_read: self.0.is_read.clone(),
            picked: RefCell::default(),
            not_found: self.0.not_found.clone(),
            source: self.0.source.clone(),
            entries: entries.into(),
            acquired: self.0.acquired.clone(),
            ..*self.0
        })))
    }

    pub(super) fn type_name(&self) -> &'static str {
        match self.0.map_type {
            MapType::Any => "map[string]interface {}",
            MapType::Strings => "map[string]string",
        }
    }

    /// Drops this handle. If it was the last, the values go to `pending` instead of being dropped.
    pub(super) fn release_into(self, pending: &mut Vec<Value>) {
        if let Some(node) = Rc::into_inner(self.0) {
            pending.extend(node.take_containers());
        }
    }

    /// Borrows the entries, splitting the map first if needed. This cannot panic: no borrow
    /// outlives a method of this type, and none is held while another map is borrowed.
    fn slots(&self) -> RefMut<'_, Entries> {
        let mut slots = self.0.entries.borrow_mut();
        if let Some(source) = &self.0.source
            && !self.0.is_split.replace(true)
        {
            self.0.is_read.set(true);
            *slots = entries_of(source).unwrap_or_default();
            let picked = self.0.picked.take().into_iter();
            slots.extend(picked.map(|(key, value)| (key, Slot::Read(value))));
        }
        slots
    }

    fn read(&self, key: &[u8], slot: &mut Slot) -> Value {
        let value = match (&*slot, &self.0.source) {
            (Slot::Read(value), _) => return value.clone(),
            (Slot::Unread(json), Some(source)) => Value::member_of(source, key, json),
            (Slot::Unread(_), None) => Value::nil(),
        };
        *slot = Slot::Read(value.clone());
        value
    }
}

fn entries_of(source: &Unread) -> Option<Entries> {
    let split = |json: &Json| {
        let members = json.members(&source.budget).ok()??;
        source.charge_split(members.len(), MAP_SIZE + members.len() * ENTRY_SIZE)?;
        let entries = members
            .iter()
            .filter(|(key, _)| source.is_fetched(key.as_bytes()))
            .map(|(key, member)| (Key::from(key.clone()), Slot::Unread(member.clone())));
        Some(entries.collect())
    };
    split(&source.json).or_else(|| split(&mended(&source.json, &source.budget)?))
}

impl WeakMap {
    /// Empties the map if it is still alive, which frees any cycle through it.
    pub(crate) fn clear(&self) {
        if let Some(node) = self.0.upgrade() {
            release::all(node.take_containers().collect());
        }
    }
}

impl Node {
    fn take_containers(&self) -> impl Iterator<Item = Value> + use<> {
        let picked = self.picked.take().into_iter();
        self.entries
            .take()
            .into_values()
            .chain(picked.map(|(_, value)| Slot::Read(value)))
            .filter_map(|slot| match slot {
                Slot::Read(value) if value.holds_values() => Some(value),
                _ => None,
            })
    }
}

impl Drop for Node {
    fn drop(&mut self) {
        release::all(self.take_containers().collect());
    }
}
