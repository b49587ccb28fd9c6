//! What a schema says of one field: its type, and how it merges if it is a list.

use std::borrow::Cow;

use inlay_json::Json;

/// [`Expects`](crate::Expects), with the finer points that the type check needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shape {
    String,
    Int32,
    Int64,
    Number,
    Boolean,
    StringOrInteger,
    StringOrNumber,
    List,
    Map,
    Anything,
}

/// How a patch's list merges with the object's list.
pub(crate) enum ListType<'s> {
    /// The patch's list replaces the object's list.
    Whole,
    /// Equal items are the same item.
    Set,
    /// Items with equal keys are the same item.
    Keyed(Vec<Key<'s>>),
}

/// A field that tells a list's items apart.
pub(crate) struct Key<'s> {
    pub(crate) name: Cow<'s, str>,
    pub(crate) default: Option<Json>,
}
