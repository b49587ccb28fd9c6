//! When the API server lets a field change.

use inlay_budget::Budget;
use inlay_json::{Json, Kind, Members};

use crate::object::quantity::amount;
use crate::object::{metadata, path};
use crate::problem::Problem;

/// What must hold for a field to change. Paths start from the object.
#[derive(Clone, Copy)]
pub(super) enum Condition {
    Never,
    /// One of these holds.
    Either(&'static [Condition]),
    /// The field has no stored value.
    Unset,
    /// The stored object has nothing at this path.
    Lacks(&'static str),
    /// The stored object has something at this path.
    Has(&'static str),
    /// The stored object has this text or boolean at this path.
    Was(&'static str, &'static str),
    /// The opposite of `Was`.
    WasNot(&'static str, &'static str),
    /// The result has this text at this path.
    Becomes(&'static str, &'static str),
    /// The opposite of `Becomes`.
    BecomesNot(&'static str, &'static str),
    /// In the result, the field equals the value at this path.
    Equals(&'static str),
    /// The number does not grow, and stays set.
    Falls,
    /// The quantity is no less than the stored one.
    Grows,
    /// The quantity is above the stored object's at this path.
    Exceeds(&'static str),
    /// The map or list loses nothing. Only the named field of an existing item may change.
    OnlyGains(&'static str),
    /// The list gains no item.
    OnlyLoses,
    /// The list keeps its first item.
    KeepsFirst,
    /// The node selector's terms, if there are any, only gain requirements at their ends.
    Narrows,
}

/// What a patch has made of one field.
pub(super) struct Change<'c> {
    pub field: &'c str,
    pub stored: &'c Json,
    pub patched: &'c Json,
    pub budget: &'c Budget,
}

impl<'c> Change<'c> {
    pub fn meets(&self, conditions: &[Condition]) -> Result<bool, Problem> {
        all(conditions, |condition| self.holds(*condition))
    }

    fn holds(&self, condition: Condition) -> Result<bool, Problem> {
        let budget = self.budget;
        let stored = |at| self.value(self.stored, at);
        let patched = |at| self.value(self.patched, at);
        let (old, new) = (stored(self.field)?, patched(self.field)?);
        Ok(match condition {
            Condition::Never => false,
            Condition::Either(ways) => !all(ways, |way| Ok(!self.holds(*way)?))?,
            Condition::Unset => old.is_none(),
            Condition::Lacks(at) => stored(at)?.is_none(),
            Condition::Has(at) => stored(at)?.is_some(),
            Condition::Was(at, text) => is(stored(at)?, text),
            Condition::WasNot(at, text) => !is(stored(at)?, text),
            Condition::Becomes(at, text) => is(patched(at)?, text),
            Condition::BecomesNot(at, text) => !is(patched(at)?, text),
            Condition::Equals(at) => path::same(new, patched(at)?, budget)?,
            Condition::Falls => new.is_some() && amount(new) <= amount(old),
            Condition::Grows => amount(new) >= amount(old),
            Condition::Exceeds(at) => amount(new) > amount(stored(at)?),
            Condition::OnlyGains(free) => self.is_part(old, new, free)?,
            Condition::OnlyLoses => self.is_part(new, old, "")?,
            Condition::KeepsFirst => {
                path::same(self.items(old)?.first(), self.items(new)?.first(), budget)?
            }
            Condition::Narrows => self.narrows(old, new)?,
        })
    }

    fn value(&self, object: &'c Json, at: &str) -> Result<Option<&'c Json>, Problem> {
        let found = path::find(object, at, self.budget)?;
        Ok(found.filter(|it| it.kind() != Kind::Null))
    }

    fn items(&self, list: Option<&'c Json>) -> Result<&'c [Json], Problem> {
        list.map_or(Ok(&[]), |list| metadata::items_at(list, [], self.budget))
    }

    /// Whether `whole` has each member or item of `part`.
    fn is_part(
        &self,
        part: Option<&'c Json>,
        whole: Option<&'c Json>,
        free: &str,
    ) -> Result<bool, Problem> {
        let budget = self.budget;
        let members = part.map(|it| it.members(budget)).transpose()?.flatten();
        let has_member = |(key, value): (&std::rc::Rc<str>, &Json)| {
            let other = whole.map(|it| it.get(key, budget)).transpose()?.flatten();
            path::same(Some(value), other, budget)
        };
        let others = self.items(whole)?;
        let lacks_item = |item| {
            all(others, |other| {
                metadata::differ_besides(&[free], item, other, budget)
            })
        };
        Ok(
            all(members.into_iter().flat_map(Members::iter), has_member)?
                && all(self.items(part)?, |item| Ok(!lacks_item(item)?))?,
        )
    }

    fn narrows(&self, old: Option<&'c Json>, new: Option<&'c Json>) -> Result<bool, Problem> {
        let budget = self.budget;
        let list = |holder: Option<&'c Json>, key| {
            holder.map_or(Ok(&[][..]), |it| metadata::items_at(it, [key], budget))
        };
        let (old, new) = (
            list(old, "nodeSelectorTerms")?,
            list(new, "nodeSelectorTerms")?,
        );
        let extends = |(old, new): (&'c Json, &'c Json)| {
            all(["matchExpressions", "matchFields"], |key| {
                let (old, new) = (list(Some(old), key)?, list(Some(new), key)?);
                let same = |(old, new)| path::same(Some(old), Some(new), budget);
                Ok(old.len() <= new.len() && all(old.iter().zip(new), same)?)
            })
        };
        Ok(old.is_empty() || (old.len() == new.len() && all(old.iter().zip(new), extends)?))
    }
}

fn all<T>(
    items: impl IntoIterator<Item = T>,
    holds: impl Fn(T) -> Result<bool, Problem>,
) -> Result<bool, Problem> {
    for item in items {
        if !holds(item)? {
            return Ok(false);
        }
    }
    Ok(true)
}

fn is(value: Option<&Json>, text: &str) -> bool {
    value.is_some_and(|it| it.as_str().unwrap_or_else(|| it.text()) == text)
}
