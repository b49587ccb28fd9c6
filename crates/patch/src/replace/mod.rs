//! Replaces tokens in every string and key of an object. Parts without tokens are not parsed.

mod tokens;
mod typing;

use std::collections::BTreeSet;
use std::rc::Rc;

use inlay_budget::{Budget, Limit, MAX_NESTING};
use inlay_json::{Json, Kind, Members, pointer};

pub(crate) use self::tokens::Tokens;
use self::typing::Typed;
use crate::node::{ENTRY_SIZE, charge_list, charge_map};
use crate::path::{Dotted, steps_of};
use crate::{Error, Patched, Schema};

/// This field holds base64 in every kind that has it, so a token could occur there by chance.
const BASE64_FIELD: &str = "/caBundle";
/// A pointer with this ending stands for the values of a map, but not for its keys.
const EVERY_VALUE: &str = "/*";

const USUAL_POINTER: usize = 128;

/// Replaces `tokens` in `object`. `prefix` is the JSON pointer to `object`, used only in messages.
pub(crate) fn apply(
    object: &Json,
    tokens: &Tokens,
    left_alone: &[String],
    prefix: &str,
    schema: &Schema,
    budget: &Budget,
) -> Result<Patched, Error> {
    let depth = |pointer: &String| pointer.bytes().filter(|&byte| byte == b'/').count();
    let mut walk = Walk {
        tokens,
        left_alone,
        deepest_left_alone: left_alone.iter().map(depth).max().unwrap_or_default(),
        prefix,
        budget,
        pointer: String::with_capacity(USUAL_POINTER),
        depth: 0,
        changed: Vec::new(),
        found: BTreeSet::new(),
        depends_on_schema: false,
    };
    let replaced = match walk.may_hold_token(object)? {
        true => walk.value(object, schema)?,
        false => None,
    };
    let is_changed = !walk.changed.is_empty();
    let result = replaced.unwrap_or_else(|| object.clone());
    Ok(Patched {
        replaced_tokens: walk.found.into_iter().map(str::to_owned).collect(),
        depends_on_schema: walk.depends_on_schema,
        replaced_at: walk.changed,
        ..Patched::new(result, is_changed, budget)?
    })
}

struct Walk<'w> {
    tokens: &'w Tokens,
    left_alone: &'w [String],
    deepest_left_alone: usize,
    prefix: &'w str,
    budget: &'w Budget,
    /// The JSON pointer to the current value, with the keys as they were before replacement.
    pointer: String,
    depth: usize,
    changed: Vec<String>,
    found: BTreeSet<&'w str>,
    depends_on_schema: bool,
}

impl Walk<'_> {
    /// A value that an earlier patch assembled has no text to search, so it may hold a token.
    fn may_hold_token(&self, value: &Json) -> Result<bool, Limit> {
        self.budget.steps(1)?;
        match (value.kind(), value.as_text()) {
            (Kind::Null | Kind::Boolean | Kind::Number, _) => Ok(false),
            (_, Some(text)) => self.tokens.may_be_in_json(text, self.budget),
            (_, None) => Ok(true),
        }
    }

    /// The new value, if it differs.
    fn value(&mut self, value: &Json, schema: &Schema) -> Result<Option<Json>, Error> {
        let budget = self.budget;
        if self.is_left_alone() {
            return Ok(None);
        }
        if let Some(members) = value.members(budget)? {
            return self.map(members, schema);
        }
        if let Some(items) = value.items(budget)? {
            return self.list(items, &schema.item());
        }
        budget.scan(value.size())?;
        let text = value
            .as_str()
            .ok_or_else(|| self.error("this string is not valid Unicode"))?;
        if self.pointer.ends_with(BASE64_FIELD) && !self.tokens.has(&text, budget)? {
            return Ok(None);
        }
        let Some(replaced) = self.tokens.replace(&text, &mut self.found, budget)? else {
            return Ok(None);
        };
        self.record()?;
        budget.scan(replaced.len())?;
        budget.allocate(ENTRY_SIZE + 2 * replaced.len())?;
        if self.tokens.has(&text, budget)? {
            self.depends_on_schema |= typing::may_be_typed(&replaced);
            match typing::typed(&replaced, schema, budget)? {
                Typed::Value(value) => return Ok(Some(value)),
                Typed::Misfit(message) => return Err(self.error(&message)),
                Typed::Text => {}
            }
        }
        Ok(Some(Json::string(&replaced)))
    }

    fn list(&mut self, items: &[Json], schema: &Schema) -> Result<Option<Json>, Error> {
        charge_list(items.len(), self.budget)?;
        let recorded = self.changed.len();
        let mut replaced = Vec::with_capacity(items.len());
        for (index, item) in items.iter().enumerate() {
            let new = match self.may_hold_token(item)? {
                true => self.under(&index.to_string(), |walk| walk.value(item, schema))?,
                false => None,
            };
            replaced.push(new.unwrap_or_else(|| item.clone()));
        }
        if self.changed.len() == recorded {
            return Ok(None);
        }
        Ok(Some(Json::list(&replaced, self.budget)?))
    }

    fn map(&mut self, members: &Members, schema: &Schema) -> Result<Option<Json>, Error> {
        charge_map(members.len(), self.budget)?;
        let recorded = self.changed.len();
        let mut replaced = Vec::with_capacity(members.len());
        let mut renamed = Vec::new();
        for (key, member) in members.iter() {
            let before = self.changed.len();
            let new_key = self.key(key, schema)?;
            let new = match self.may_hold_token(member)? {
                true => self.under(key, |walk| walk.value(member, &schema.field(key)))?,
                false => None,
            };
            if let Some(new_key) = &new_key {
                // Record the member's old and new keys, instead of the changes inside it.
                self.changed.truncate(before);
                self.under(key, Self::record)?;
                self.under(new_key, Self::record)?;
                renamed.push((key, Rc::clone(new_key)));
            }
            let key = new_key.unwrap_or_else(|| Rc::clone(key));
            replaced.push((key, new.unwrap_or_else(|| member.clone())));
        }
        self.refuse_collision(members, &renamed)?;
        let has_changed = self.changed.len() > recorded;
        Ok(has_changed.then(|| replaced.into_iter().collect::<Members>().into()))
    }

    /// Returns the new key, if it differs. Keys that lead to a `left_alone` field stay.
    fn key(&mut self, key: &str, schema: &Schema) -> Result<Option<Rc<str>>, Error> {
        if !self.tokens.may_be_in(key, self.budget)? {
            return Ok(None);
        }
        let mut found = BTreeSet::new();
        let Some(replaced) = self.tokens.replace(key, &mut found, self.budget)? else {
            return Ok(None);
        };
        if self.under(key, |walk| Ok(walk.leads_to_left_alone()))? {
            return Ok(None);
        }
        self.depends_on_schema = true;
        if schema.declares(key) {
            let message = "a token would rename this field; choose a token that is no field's \
                name, or set the field with a patch";
            return self.under(key, |walk| Err(walk.error(message)));
        }
        self.found.extend(found);
        Ok(Some(replaced.into()))
    }

    fn is_left_alone(&self) -> bool {
        let parent = || self.pointer.rsplit_once('/').map(|(parent, _)| parent);
        let covers = |pointer: &String| match pointer.strip_suffix(EVERY_VALUE) {
            Some(map) => {
                self.pointer.as_bytes().get(map.len()) == Some(&b'/') && parent() == Some(map)
            }
            None => *pointer == self.pointer,
        };
        self.depth <= self.deepest_left_alone && self.left_alone.iter().any(covers)
    }

    fn leads_to_left_alone(&self) -> bool {
        let mut rests = self
            .left_alone
            .iter()
            .filter_map(|it| it.strip_prefix(&self.pointer));
        rests.any(|rest| rest.is_empty() || rest.starts_with('/'))
    }

    fn refuse_collision(
        &mut self,
        members: &Members,
        renamed: &[(&Rc<str>, Rc<str>)],
    ) -> Result<(), Error> {
        if renamed.is_empty() {
            return Ok(());
        }
        charge_list(4 * renamed.len(), self.budget)?;
        let gone: BTreeSet<&str> = renamed.iter().map(|(old, _)| &***old).collect();
        let mut taken = BTreeSet::new();
        for (old, new) in renamed {
            let collides =
                !taken.insert(new) || (members.get(new).is_some() && !gone.contains(&**new));
            let message = if collides {
                "with its tokens replaced this key collides with another in its map; remove one of them"
            } else if self.under(new, |walk| Ok(walk.leads_to_left_alone()))? {
                "with its tokens replaced this key would be one that replace may not set"
            } else {
                continue;
            };
            return self.under(old, |walk| Err(walk.error(message)));
        }
        Ok(())
    }

    fn under<T>(
        &mut self,
        token: &str,
        visit: impl FnOnce(&mut Self) -> Result<T, Error>,
    ) -> Result<T, Error> {
        if self.depth >= MAX_NESTING {
            return Err(self.budget.exceed(Limit::Nesting).into());
        }
        self.budget
            .steps(3 + self.left_alone.len() / 4 + token.len() / 4)?;
        let length = self.pointer.len();
        pointer::push(&mut self.pointer, token);
        self.depth += 1;
        let result = visit(self);
        self.depth -= 1;
        self.pointer.truncate(length);
        result
    }

    fn record(&mut self) -> Result<(), Error> {
        self.budget.allocate(ENTRY_SIZE + self.pointer.len())?;
        self.changed.push(self.pointer.clone());
        Ok(())
    }

    fn error(&self, message: &str) -> Error {
        let path = steps_of(&format!("{}{}", self.prefix, self.pointer));
        Error::new(message).named(Dotted(&path).to_string())
    }
}
