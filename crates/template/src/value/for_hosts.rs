//! Values that only a [`Host`](crate::Host) has reason to make.

use inlay_budget::{Budget, Limit};
use inlay_json::Json;

use super::{
    ENTRY_SIZE, Fetched, MAP_SIZE, Map, MapType, Secrecy, Source, Str, VALUE_SIZE, Value, lazy,
};
use crate::PieceKind;

impl Value {
    /// Like [`Value::from_json`]. No message shows what is made from the secret parts.
    pub fn from_secret_json(json: &Json, secrecy: Secrecy, budget: &Budget) -> Self {
        lazy::read(json, secrecy, None, budget)
    }

    /// Like [`Value::from_secret_json`], for an object of which only some fields were fetched.
    pub fn from_partial_json(
        json: &Json,
        secrecy: Secrecy,
        fetched: Option<&Fetched>,
        budget: &Budget,
    ) -> Self {
        lazy::read(json, secrecy, fetched, budget)
    }

    /// Marks a value as the object that the template is about. What a function makes from one of
    /// its absent fields has a [`Flaw`](crate::Flaw) that is a warning.
    #[must_use]
    pub fn into_subject(mut self, budget: &Budget) -> Self {
        self.1
            .change(budget, |marks| marks.source = Some(Source::Subject));
        self
    }

    /// Marks a value as read from another object, which messages call `name`. What a function
    /// makes from one of its absent fields has a [`Flaw`](crate::Flaw) that is an error.
    #[must_use]
    pub fn into_source(mut self, name: &str, budget: &Budget) -> Self {
        let source = Source::Named(name.into());
        self.1.change(budget, |marks| marks.source = Some(source));
        self
    }

    /// The result of a function that is called for its effect: an empty string that does not
    /// count as a printed value.
    pub fn nothing() -> Self {
        Str::default().marked(PieceKind::Literal).into()
    }

    pub(crate) fn is_nothing(&self) -> bool {
        let is_literal =
            |text: &Str| matches!(text.pieces(), [only] if only.kind == PieceKind::Literal);
        self.as_string()
            .is_some_and(|text| text.is_empty() && is_literal(text))
    }

    /// A missing value. Any error that it causes includes `reason`.
    pub fn missing_because(reason: &str, budget: &Budget) -> Result<Self, Limit> {
        budget.allocate(MAP_SIZE + reason.len())?;
        Self::absent(&Map::not_found(reason), Default::default(), false, budget)
    }

    /// Copies a map's string values into a Go `map[string]string`, where `index` gives the empty
    /// string for an absent key. Any other value gives an empty map.
    pub fn to_string_map(&self, budget: &Budget) -> Result<Self, Limit> {
        let entries = self.as_map().map(|map| map.entries(budget)).transpose()?;
        let entries = entries.unwrap_or_default();
        budget.allocate(MAP_SIZE + entries.len() * ENTRY_SIZE)?;
        let strings = Map::new(MapType::Strings);
        for (key, value) in entries {
            if value.as_string().is_some() {
                strings.charge_search(&key, budget)?;
                strings.insert(key, value);
            }
        }
        Ok(strings.into())
    }

    /// The items of a list. Any other value has no items.
    pub fn to_items(&self, budget: &Budget) -> Result<Vec<Self>, Limit> {
        let items = self.as_list().map_or(&[][..], |list| list.items());
        budget.allocate(items.len() * VALUE_SIZE)?;
        Ok(items.to_vec())
    }
}
