//! The types that the table of built-in kinds is made of.

/// API version, kind, plural, whether it is namespaced, and its type. Sorted.
pub(super) type Kind = (
    &'static str,
    &'static str,
    &'static str,
    bool,
    &'static Type,
);

pub(super) enum Type {
    /// No schema: anything goes, maps merge and lists are replaced.
    Any,
    /// A field that its object's schema lacks. It merges like [`Type::Any`].
    Unknown,
    /// What a CRD stores as it comes, nulls included. It merges like [`Type::Any`].
    Preserved,
    /// An object with no schema, of which only the fields of every object are known.
    Schemaless,
    Text,
    Int32,
    Int64,
    Number,
    Boolean,
    StringOrInteger,
    StringOrNumber,
    /// The items, and how they merge under a strategic merge patch and under apply.
    List(&'static Type, &'static (Merges, Merges)),
    Map(&'static Type),
    /// Fields, sorted by name.
    Object(&'static [(&'static str, &'static Type)]),
    /// A map that apply replaces whole.
    Atomic(&'static Type),
    /// A map that a strategic merge patch replaces whole.
    Replaced(&'static Type),
}

pub(super) enum Merges {
    Whole,
    Set,
    /// The keys' names, each with its default as JSON.
    Keyed(&'static [(&'static str, Option<&'static str>)]),
}

pub(super) const WHOLE: (Merges, Merges) = (Merges::Whole, Merges::Whole);

impl Type {
    /// The type without the markers that say how it merges.
    pub(super) fn bare(&self) -> &Self {
        match self {
            Self::Atomic(inner) | Self::Replaced(inner) => inner.bare(),
            bare => bare,
        }
    }

    pub(super) fn is_atomic(&self) -> bool {
        matches!(self, Self::Atomic(_) | Self::Replaced(Self::Atomic(_)))
    }

    pub(super) fn fields(&self) -> &[(&'static str, &'static Type)] {
        match self.bare() {
            Self::Object(fields) => fields,
            _ => &[],
        }
    }

    pub(super) fn item(&self) -> &'static Self {
        match self {
            Self::List(item, _) => item,
            Self::Preserved => &Self::Preserved,
            _ => &Self::Any,
        }
    }
}
