//! A value, and an object's members.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::fmt;
use std::ops::Range;
use std::rc::Rc;

use inlay_budget::{Budget, Limit};
use serde::Serialize;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::buffer::Buffer;
use crate::quoting::{push_quoted, quoted, quoted_json, quoted_size};
use crate::{Error, bytes, split, tree_size};

const ASSEMBLED_SIZE: usize = 96;
const MOST_MEMBERS_SEARCHED_IN_ORDER: usize = 12;

/// An immutable JSON value. Clones share its text and whatever of it has been split.
#[derive(Clone)]
pub struct Json(Rc<Node>);

/// The type of a JSON value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// `null`.
    Null,
    /// `true` or `false`.
    Boolean,
    /// A number.
    Number,
    /// A string.
    String,
    /// A list.
    List,
    /// An object.
    Object,
}

enum Node {
    /// Valid JSON with no space around it.
    Text(Text, OnceCell<Children>),
    /// An object or a list put together from other values, and the length of its text.
    Assembled(Children, usize),
}

enum Children {
    Members(Members),
    Items(Vec<Json>),
}

/// A part of a shared buffer.
struct Text {
    buffer: Rc<Buffer>,
    range: Range<usize>,
}

impl Text {
    /// All of `text` but the space around it.
    fn whole(text: String) -> Self {
        let end = text.trim_ascii_end().len();
        Self {
            range: text.len() - text.trim_ascii_start().len()..end,
            buffer: Rc::new(Buffer::new(text)),
        }
    }

    fn as_str(&self) -> &str {
        self.buffer.text.get(self.range.clone()).unwrap_or_default()
    }

    fn children(&self, budget: &Budget) -> Result<Children, Error> {
        let (buffer, range) = (&self.buffer, self.range.clone());
        let child = |range| {
            let buffer = Rc::clone(buffer);
            Json::from_text(Self { buffer, range })
        };
        if self.as_str().starts_with('[') {
            return split::items(buffer, range, child, budget).map(Children::Items);
        }
        Ok(Children::Members(
            match split::members(buffer, range, child, budget)? {
                (members, true) => Members(members),
                (members, false) => members.into_iter().collect(),
            },
        ))
    }
}

impl Json {
    /// Checks that `text` is JSON and keeps it, without a copy.
    pub fn parse(text: String) -> Result<Self, Error> {
        serde_json::from_str::<&RawValue>(&text)?;
        Ok(Self::from_text(Text::whole(text)))
    }

    /// A list that shares `items`.
    pub fn list(items: &[Json], budget: &Budget) -> Result<Self, Limit> {
        budget.allocate(ASSEMBLED_SIZE + size_of::<u64>() * items.len())?;
        // Each item is followed by a comma or the closing bracket.
        let sizes = items.iter().map(|item| item.size().saturating_add(1));
        let size = sizes.fold(1, usize::saturating_add).max("[]".len());
        let items = Children::Items(items.to_vec());
        Ok(Self(Rc::new(Node::Assembled(items, size))))
    }

    /// A string.
    pub fn string(text: &str) -> Self {
        Self::from_text(Text::whole(quoted(text)))
    }

    /// A string that holds `value` as JSON, as an annotation does.
    pub fn string_holding(value: &impl Serialize) -> Result<Self, Error> {
        Ok(Self::from_text(Text::whole(quoted_json(value)?)))
    }

    fn from_text(text: Text) -> Self {
        Self(Rc::new(Node::Text(text, OnceCell::new())))
    }

    /// The value's type.
    pub fn kind(&self) -> Kind {
        let text = match &*self.0 {
            Node::Text(text, _) => text,
            Node::Assembled(Children::Members(_), _) => return Kind::Object,
            Node::Assembled(Children::Items(_), _) => return Kind::List,
        };
        match text.buffer.text.as_bytes().get(text.range.start) {
            Some(b'{') => Kind::Object,
            Some(b'[') => Kind::List,
            Some(b'"') => Kind::String,
            Some(b't' | b'f') => Kind::Boolean,
            Some(b'n') | None => Kind::Null,
            Some(_) => Kind::Number,
        }
    }

    /// The members, if this is an object. Only the first call is charged.
    pub fn members(&self, budget: &Budget) -> Result<Option<&Members>, Error> {
        Ok(match self.children(Kind::Object, budget)? {
            Some(Children::Members(members)) => Some(members),
            _ => None,
        })
    }

    /// The items, if this is a list. Only the first call is charged.
    pub fn items(&self, budget: &Budget) -> Result<Option<&[Json]>, Error> {
        Ok(match self.children(Kind::List, budget)? {
            Some(Children::Items(items)) => Some(items),
            _ => None,
        })
    }

    /// The member `key`, if this is an object that has it.
    pub fn get(&self, key: &str, budget: &Budget) -> Result<Option<&Json>, Error> {
        Ok(self.members(budget)?.and_then(|members| members.get(key)))
    }

    /// The value that a path of keys leads to.
    pub fn at<'k>(
        &self,
        keys: impl IntoIterator<Item = &'k str>,
        budget: &Budget,
    ) -> Result<Option<&Json>, Error> {
        let mut current = self;
        for key in keys {
            match current.get(key, budget)? {
                Some(member) => current = member,
                None => return Ok(None),
            }
        }
        Ok(Some(current))
    }

    /// The string, if this is one. It is borrowed unless it holds an escape.
    pub fn as_str(&self) -> Option<Cow<'_, str>> {
        let Node::Text(text, _) = &*self.0 else {
            return None;
        };
        let inside = text.as_str().strip_prefix('"')?.strip_suffix('"')?;
        if bytes::contains(inside, b'\\') {
            serde_json::from_str(text.as_str()).ok().map(Cow::Owned)
        } else {
            Some(Cow::Borrowed(inside))
        }
    }

    /// Reads all of the value into a tree, charged before it is built.
    pub fn to_value(&self, budget: &Budget) -> Result<Value, Error> {
        budget.scan(self.size().saturating_mul(2))?;
        let text = self.text();
        let size = tree_size(&text).map_err(|limit: Limit| budget.exceed(limit))?;
        budget.allocate(size)?;
        // Charge for the time to allocate, place and later free each part.
        budget.scan(size)?;
        Ok(serde_json::from_str(&text)?)
    }

    /// The value as JSON text.
    pub fn text(&self) -> Cow<'_, str> {
        match &*self.0 {
            Node::Text(text, _) => Cow::Borrowed(text.as_str()),
            Node::Assembled(..) => {
                let mut text = String::with_capacity(self.size());
                self.write_to(&mut text);
                Cow::Owned(text)
            }
        }
    }

    /// The length of [`Json::text`], without writing it.
    pub fn size(&self) -> usize {
        match &*self.0 {
            Node::Text(text, _) => text.range.len(),
            Node::Assembled(_, size) => *size,
        }
    }

    /// Appends [`Json::text`] to `out`.
    pub fn write_to(&self, out: &mut String) {
        let members = match &*self.0 {
            Node::Text(text, _) => return out.push_str(text.as_str()),
            Node::Assembled(Children::Members(members), _) => members,
            Node::Assembled(Children::Items(items), _) => {
                out.push('[');
                for (index, item) in items.iter().enumerate() {
                    if index > 0 {
                        out.push(',');
                    }
                    item.write_to(out);
                }
                return out.push(']');
            }
        };
        out.push('{');
        for (index, (key, value)) in members.iter().enumerate() {
            if index > 0 {
                out.push(',');
            }
            push_quoted(out, key);
            out.push(':');
            value.write_to(out);
        }
        out.push('}');
    }

    /// Whether both are the very same node, which implies that they are equal.
    pub fn is_same_node(&self, other: &Json) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }

    /// The text, unless the value was put together from others.
    pub fn as_text(&self) -> Option<&str> {
        match &*self.0 {
            Node::Text(text, _) => Some(text.as_str()),
            Node::Assembled(..) => None,
        }
    }

    fn children(&self, wanted: Kind, budget: &Budget) -> Result<Option<&Children>, Error> {
        match &*self.0 {
            Node::Text(text, children) if self.kind() == wanted => {
                if let Some(children) = children.get() {
                    return Ok(Some(children));
                }
                let found = text.children(budget)?;
                Ok(Some(children.get_or_init(|| found)))
            }
            Node::Assembled(children, _) => Ok(Some(children)),
            Node::Text(..) => Ok(None),
        }
    }
}

impl From<&RawValue> for Json {
    fn from(raw: &RawValue) -> Self {
        Self::from_text(Text::whole(raw.get().to_owned()))
    }
}

impl From<&Value> for Json {
    fn from(value: &Value) -> Self {
        match value {
            Value::String(text) => Self::string(text),
            // A tree's keys are strings, so this cannot fail. It is faster than `Display`.
            _ => Self::from_text(Text::whole(
                serde_json::to_string(value).unwrap_or_default(),
            )),
        }
    }
}

impl From<Members> for Json {
    fn from(members: Members) -> Self {
        // Each member adds a colon, and a comma or the closing brace.
        let sizes = members
            .iter()
            .map(|(key, value)| value.size().saturating_add(quoted_size(key) + 2));
        let size = sizes.fold(1, usize::saturating_add).max("{}".len());
        Self(Rc::new(Node::Assembled(Children::Members(members), size)))
    }
}

impl fmt::Debug for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text())
    }
}

/// An object's members, sorted by key as Go writes them. If a key repeats, the last value wins.
#[derive(Clone, Debug, Default)]
pub struct Members(Vec<(Rc<str>, Json)>);

impl Members {
    /// The value of `key`.
    pub fn get(&self, key: &str) -> Option<&Json> {
        self.0.get(self.index_of(key)?).map(|(_, value)| value)
    }

    /// Where [`Members::iter`] gives `key`.
    pub fn index_of(&self, key: &str) -> Option<usize> {
        // A linear search is faster in a small map, because most keys already differ in length.
        match self.0.len() <= MOST_MEMBERS_SEARCHED_IN_ORDER {
            true => self
                .0
                .iter()
                .position(|(known, _)| bytes::is_same(known, key)),
            false => self.position(key).ok(),
        }
    }

    /// The keys and values, in order.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&Rc<str>, &Json)> {
        self.0.iter().map(|(key, value)| (key, value))
    }

    /// Whether `other` has exactly the same keys.
    pub fn has_same_keys(&self, other: &Self) -> bool {
        let mut pairs = self.iter().zip(other.iter());
        self.len() == other.len()
            && pairs
                .all(|((one, _), (other, _))| Rc::ptr_eq(one, other) || bytes::is_same(one, other))
    }

    /// The number of members.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether there are no members.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Sets `key`, or removes it if `value` is `None`. For many changes, `collect` is faster.
    pub fn set(&mut self, key: &str, value: Option<Json>) {
        let replaced = match self.position(key) {
            Ok(index) => index..index + 1,
            Err(index) => index..index,
        };
        self.0
            .splice(replaced, value.map(|value| (key.into(), value)));
    }

    fn position(&self, key: &str) -> Result<usize, usize> {
        self.0
            .binary_search_by(|(known, _)| bytes::order(known, key))
    }
}

impl FromIterator<(Rc<str>, Json)> for Members {
    fn from_iter<I: IntoIterator<Item = (Rc<str>, Json)>>(members: I) -> Self {
        let mut members: Vec<_> = members.into_iter().collect();
        if !members.is_sorted_by(|a, b| bytes::order(&a.0, &b.0).is_lt()) {
            members.sort_by(|a, b| a.0.cmp(&b.0));
            members.dedup_by(|later, kept| {
                let repeated = later.0 == kept.0;
                if repeated {
                    std::mem::swap(later, kept);
                }
                repeated
            });
        }
        Self(members)
    }
}
