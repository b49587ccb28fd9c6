//! What a JSONPath needs of the values that it walks.

use inlay_budget::Budget;

use crate::{Error, Json, Kind, pointer};

/// A value that a [`JsonPath`](crate::JsonPath) can select from. Clones should be cheap.
pub trait Tree: Clone {
    /// The value of `key`, if this is a map that has it.
    fn member(&self, key: &str, budget: &Budget) -> Result<Option<Self>, Error>;

    /// A map's values, in the order of their keys. Any other value has none.
    fn member_values(&self, budget: &Budget) -> Result<Vec<Self>, Error>;

    /// A list's items. Any other value has none.
    fn list_items(&self, budget: &Budget) -> Result<Vec<Self>, Error>;

    /// The value as JSON, if it is a string, a number or a boolean.
    fn scalar(&self) -> Option<Json>;

    /// Whether the value is null.
    fn is_null(&self) -> bool;
}

/// A value that a JSONPath has selected.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Match {
    /// The JSON pointer to the value.
    pub pointer: String,
    /// The selected value.
    pub value: Json,
}

impl Tree for Json {
    fn member(&self, key: &str, budget: &Budget) -> Result<Option<Self>, Error> {
        Ok(self.get(key, budget)?.cloned())
    }

    fn member_values(&self, budget: &Budget) -> Result<Vec<Self>, Error> {
        let members = self.members(budget)?.into_iter().flat_map(|all| all.iter());
        Ok(members.map(|(_, value)| value.clone()).collect())
    }

    fn list_items(&self, budget: &Budget) -> Result<Vec<Self>, Error> {
        Ok(self.items(budget)?.unwrap_or_default().to_vec())
    }

    fn scalar(&self) -> Option<Json> {
        matches!(self.kind(), Kind::String | Kind::Number | Kind::Boolean).then(|| self.clone())
    }

    fn is_null(&self) -> bool {
        self.kind() == Kind::Null
    }
}

impl Match {
    fn child(&self, token: &str, value: &Json, budget: &Budget) -> Result<Self, Error> {
        budget.allocate(2 * (self.pointer.len() + token.len()))?;
        let mut pointer = self.pointer.clone();
        pointer::push(&mut pointer, token);
        let value = value.clone();
        Ok(Self { pointer, value })
    }
}

impl Tree for Match {
    fn member(&self, key: &str, budget: &Budget) -> Result<Option<Self>, Error> {
        let member = self.value.get(key, budget)?;
        member.map(|it| self.child(key, it, budget)).transpose()
    }

    fn member_values(&self, budget: &Budget) -> Result<Vec<Self>, Error> {
        let members = self
            .value
            .members(budget)?
            .into_iter()
            .flat_map(|all| all.iter());
        members
            .map(|(key, value)| self.child(key, value, budget))
            .collect()
    }

    fn list_items(&self, budget: &Budget) -> Result<Vec<Self>, Error> {
        let items = self.value.items(budget)?.unwrap_or_default().iter();
        items
            .enumerate()
            .map(|(index, item)| self.child(&index.to_string(), item, budget))
            .collect()
    }

    fn scalar(&self) -> Option<Json> {
        self.value.scalar()
    }

    fn is_null(&self) -> bool {
        self.value.is_null()
    }
}
