//! A value, as text or put together from others.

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
use crate::{Error, SortedMembers, bytes, split, tree_size};

const ASSEMBLED_SIZE: usize = 96;

/// An immutable JSON value. Clones share its text and whatever of it has been split.
#[derive(Clone)]
pub struct Json(Rc<Node>);

/// An object's members.
pub type Members = SortedMembers<Json>;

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

struct Node {
    kind: Kind,
    /// Holds valid JSON at `range`, with no space around it. An object or a list that was put
    /// together from other values has no buffer, and only the length of its range counts.
    buffer: Option<Rc<Buffer>>,
    range: Range<usize>,
    children: OnceCell<Children>,
}

enum Children {
    Members(Members),
    Items(Vec<Json>),
}

impl Json {
    /// Checks that `text` is JSON and keeps it, without a copy.
    pub fn parse(text: String) -> Result<Self, Error> {
        serde_json::from_str::<&RawValue>(&text)?;
        Ok(Self::whole(text))
    }

    /// A list that shares `items`.
    pub fn list(items: &[Json], budget: &Budget) -> Result<Self, Limit> {
        budget.allocate(ASSEMBLED_SIZE + size_of::<u64>() * items.len())?;
        // Each item is followed by a comma or the closing bracket.
        let sizes = items.iter().map(|item| item.size().saturating_add(1));
        let size = sizes.fold(1, usize::saturating_add).max("[]".len());
        Ok(Self::assembled(
            Kind::List,
            Children::Items(items.to_vec()),
            size,
        ))
    }

    /// A string.
    pub fn string(text: &str) -> Self {
        Self::whole(quoted(text))
    }

    /// A string that holds `value` as JSON, as an annotation does.
    pub fn string_holding(value: &impl Serialize) -> Result<Self, Error> {
        Ok(Self::whole(quoted_json(value)?))
    }

    /// All of `text` but the space around it.
    fn whole(text: String) -> Self {
        let range = text.len() - text.trim_ascii_start().len()..text.trim_ascii_end().len();
        Self::part(Rc::new(Buffer::new(text)), range)
    }

    fn part(buffer: Rc<Buffer>, range: Range<usize>) -> Self {
        let kind = match buffer.text.as_bytes().get(range.start) {
            Some(b'{') => Kind::Object,
            Some(b'[') => Kind::List,
            Some(b'"') => Kind::String,
            Some(b't' | b'f') => Kind::Boolean,
            Some(b'n') | None => Kind::Null,
            Some(_) => Kind::Number,
        };
        Self(Rc::new(Node {
            kind,
            buffer: Some(buffer),
            range,
            children: OnceCell::new(),
        }))
    }

    fn assembled(kind: Kind, children: Children, size: usize) -> Self {
        Self(Rc::new(Node {
            kind,
            buffer: None,
            range: 0..size,
            children: children.into(),
        }))
    }

    /// The value's type.
    #[inline]
    pub fn kind(&self) -> Kind {
        self.0.kind
    }

    /// The members, if this is an object. Only the first call is charged.
    #[inline]
    pub fn members(&self, budget: &Budget) -> Result<Option<&Members>, Error> {
        Ok(match self.children(Kind::Object, budget)? {
            Some(Children::Members(members)) => Some(members),
            _ => None,
        })
    }

    /// The items, if this is a list. Only the first call is charged.
    #[inline]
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
        let Node {
            kind: Kind::String,
            buffer: Some(buffer),
            range,
            ..
        } = &*self.0
        else {
            return None;
        };
        let inside = buffer.text.get(range.start + 1..range.end - 1)?;
        if bytes::contains(inside, b'\\') {
            serde_json::from_str(self.as_text()?).ok().map(Cow::Owned)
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
        if let Some(text) = self.as_text() {
            return Cow::Borrowed(text);
        }
        let mut text = String::with_capacity(self.size());
        self.write_to(&mut text);
        Cow::Owned(text)
    }

    /// The length of [`Json::text`], without writing it.
    #[inline]
    pub fn size(&self) -> usize {
        self.0.range.len()
    }

    /// Appends [`Json::text`] to `out`.
    pub fn write_to(&self, out: &mut String) {
        match self.0.children.get().filter(|_| self.0.buffer.is_none()) {
            None => out.push_str(self.as_text().unwrap_or_default()),
            Some(Children::Items(items)) => {
                out.push('[');
                for (index, item) in items.iter().enumerate() {
                    if index > 0 {
                        out.push(',');
                    }
                    item.write_to(out);
                }
                out.push(']');
            }
            Some(Children::Members(members)) => {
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
        }
    }

    /// Whether both are the very same node, which implies that they are equal.
    pub fn is_same_node(&self, other: &Json) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }

    /// The text, unless the value was put together from others.
    pub fn as_text(&self) -> Option<&str> {
        self.0.buffer.as_ref()?.text.get(self.0.range.clone())
    }

    #[inline]
    fn children(&self, wanted: Kind, budget: &Budget) -> Result<Option<&Children>, Error> {
        match self.0.children.get() {
            None if self.0.kind == wanted => self.split(budget),
            children => Ok(children),
        }
    }

    fn split(&self, budget: &Budget) -> Result<Option<&Children>, Error> {
        let Node {
            kind,
            buffer: Some(buffer),
            range,
            children,
        } = &*self.0
        else {
            return Ok(None);
        };
        let child = |range| Self::part(Rc::clone(buffer), range);
        let found = match kind {
            Kind::List => Children::Items(split::items(buffer, range.clone(), child, budget)?),
            _ => Children::Members(split::members(buffer, range.clone(), child, budget)?),
        };
        Ok(Some(children.get_or_init(|| found)))
    }
}

impl From<&RawValue> for Json {
    fn from(raw: &RawValue) -> Self {
        Self::whole(raw.get().to_owned())
    }
}

impl From<&Value> for Json {
    fn from(value: &Value) -> Self {
        match value {
            Value::String(text) => Self::string(text),
            // A tree's keys are strings, so this cannot fail. It is faster than `Display`.
            _ => Self::whole(serde_json::to_string(value).unwrap_or_default()),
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
        Self::assembled(Kind::Object, Children::Members(members), size)
    }
}

impl fmt::Debug for Json {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text())
    }
}
