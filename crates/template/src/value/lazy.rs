//! Turns JSON into values one level at a time. If a limit is reached, the budget keeps the error.

use inlay_budget::Budget;
use inlay_json::{Json, Kind};

use super::unread::{Secrecy, Unread, mended};
use super::{Fetched, List, Map, STRING_SIZE, VALUE_SIZE, Value};

/// The memory charged for a list or a map that has not been read.
const UNREAD_SIZE: usize = 80;

pub(super) fn read(
    json: &Json,
    secrecy: Secrecy,
    fetched: Option<&Fetched>,
    budget: &Budget,
) -> Value {
    let mut value = try_read(json, secrecy, fetched, budget).unwrap_or_else(Value::nil);
    match secrecy {
        Secrecy::Public => {}
        Secrecy::Values | Secrecy::Fields(_) if json.kind() == Kind::Object => {}
        _ => value.1.change(budget, |marks| marks.is_secret = true),
    }
    value
}

fn try_read(
    json: &Json,
    secrecy: Secrecy,
    fetched: Option<&Fetched>,
    budget: &Budget,
) -> Option<Value> {
    let unread = || {
        budget.allocate(UNREAD_SIZE).ok()?;
        Some(Unread {
            json: json.clone(),
            secrecy,
            fetched: fetched.cloned(),
            budget: budget.clone(),
        })
    };
    Some(match json.kind() {
        Kind::Null => Value::nil(),
        Kind::Boolean => (json.text() == "true").into(),
        Kind::Number => {
            let text = json.text();
            budget.scan(text.len()).ok()?;
            match text.parse::<i64>() {
                Ok(whole) => whole.into(),
                Err(_) => text.parse::<f64>().ok()?.into(),
            }
        }
        Kind::String => {
            budget.scan(json.size()).ok()?;
            budget.allocate(STRING_SIZE + json.size()).ok()?;
            match json.as_str() {
                Some(text) => text.as_ref().into(),
                None => mended(json, budget)?.as_str()?.as_ref().into(),
            }
        }
        Kind::List => List::unread(unread()?).into(),
        Kind::Object => Map::unread(unread()?).into(),
    })
}

impl Value {
    pub(super) fn member_of(map: &Unread, key: &[u8], json: &Json) -> Self {
        let fetched = map.fetched.as_ref().and_then(|it| it.part(key));
        read(json, map.secrecy.of_member(key), fetched, &map.budget)
    }

    pub(super) fn items_of(list: &Unread) -> Option<Vec<Self>> {
        let items = list.json.items(&list.budget).ok()??;
        list.charge_split(items.len(), items.len() * VALUE_SIZE)?;
        let read = |item| read(item, Secrecy::Public, list.fetched.as_ref(), &list.budget);
        Some(items.iter().map(read).collect())
    }
}
