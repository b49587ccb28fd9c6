//! Takes a sent object back to what its requester wrote.
//!
//! A recorded place whose sent value equals the stored one goes back to what was there before the
//! run. Any other sent value is the requester's.

use std::collections::BTreeMap;
use std::rc::Rc;

use inlay_budget::Budget;
use inlay_json::{Json, Kind, Members};
use inlay_patch::token;

use super::claims::Claims;
use super::record::{Before, Change, Mode, Record, Step};
use super::spans::{self, Found, Spans};
use super::undone::{Action, Taken, Undone};
use crate::object::{path, secret};
use crate::problem::Problem;

/// Others write into these maps unseen by the policy, so an undo never removes one whole.
const SHARED_MAPS: [&str; 3] = ["/metadata", "/labels", "/annotations"];
/// What no undo may change, whatever a record says.
const IDENTITY: [&str; 5] = [
    "/apiVersion",
    "/kind",
    "/metadata/name",
    "/metadata/namespace",
    "/metadata/managedFields",
];

/// A value's place in the sent object.
#[derive(Clone, Default)]
pub(super) struct Place {
    pub path: String,
    /// Its index, if it is a list's item.
    pub index: Option<usize>,
    /// Whether the path has a name that was made from a Secret.
    pub is_secret: bool,
    /// Whether it lies in an addition of which the manifest has nothing.
    pub is_unclaimed: bool,
}

impl Place {
    pub fn child(&self, step: &str, index: Option<usize>, is_secret: bool) -> Self {
        Self {
            path: path::join(&self.path, step),
            index,
            is_secret: self.is_secret || is_secret,
            is_unclaimed: self.is_unclaimed,
        }
    }
}

pub(super) struct Walk<'w, 'r> {
    pub record: &'r Record,
    pub tokens: Vec<&'r str>,
    /// The whole of the sent object.
    pub sent: &'w Json,
    pub claims: &'w Claims,
    pub undone: Undone<'r>,
    pub budget: &'w Budget,
}

impl Record {
    /// Undoes the run in `sent`, wherever `sent` still has the `stored` value.
    pub fn undo<'r>(
        &'r self,
        (stored, sent): (&Json, &Json),
        claims: &Claims,
        budget: &Budget,
    ) -> Result<Undone<'r>, Problem> {
        let undone = Undone::nothing(self, sent);
        let Some(changes) = &self.changes else {
            return Ok(undone);
        };
        let mut walk = Walk {
            record: self,
            tokens: self.tokens.iter().map(String::as_str).collect(),
            sent,
            claims,
            undone,
            budget,
        };
        let object = walk.within(changes, Some(stored), Some(sent), &Place::default())?;
        let mut object = object.unwrap_or_else(|| sent.clone());
        for field in IDENTITY {
            if !path::same_at(field, sent, &object, budget)? {
                let value = path::find(sent, field, budget)?.cloned();
                object = path::with(&object, field, value, budget)?;
            }
        }
        walk.undone.object = object;
        Ok(walk.undone)
    }
}

impl<'r> Walk<'_, 'r> {
    /// The value as it was before the run.
    pub fn value(
        &mut self,
        change: &'r Change,
        (stored, sent): (Option<&Json>, Option<&Json>),
        place: &Place,
    ) -> Result<Option<Json>, Problem> {
        self.budget
            .allocate(place.path.len() + size_of::<Taken<'_>>())?;
        let earlier = match (&change.before, stored.zip(sent)) {
            (Before::Same, _) => return self.within(change, stored, sent, place),
            (Before::Nothing | Before::NoList(_), Some((stored, sent))) => {
                return self.added(change, (stored, sent), place);
            }
            _ if !path::same(stored, sent, self.budget)? => None,
            (Before::Removed { was, .. }, None) => Some(Json::from(was)),
            (Before::Replaced { was, became, .. }, _) => {
                // The stored value may have been written while the policy was down.
                let text = stored.and_then(Json::as_str).unwrap_or_default();
                let is_own = became.as_ref().is_none_or(|became| text.contains(became));
                if let (Some(token), Some(stored), true) = (was.as_str(), stored, is_own)
                    && self.tokens.contains(&token)
                {
                    self.undone.note_text(token, &stored.text());
                }
                is_own.then(|| Json::from(was))
            }
            (Before::Spliced(spans), Some((stored, _))) => self.text(spans, stored)?,
            _ => None,
        };
        let Some(earlier) = earlier else {
            return Ok(sent.cloned());
        };
        self.budget.allocate(earlier.size())?;
        let action = Action::Restored {
            sent: sent.cloned(),
            earlier: earlier.clone(),
        };
        self.log(place, action);
        Ok(Some(earlier))
    }

    pub fn log(&mut self, place: &Place, action: Action<'r>) {
        self.undone.taken.push(Taken {
            path: place.path.clone(),
            index: place.index,
            is_secret: place.is_secret,
            action,
        });
    }

    fn text(&mut self, spans: &Spans, stored: &Json) -> Result<Option<Json>, Problem> {
        let budget = self.budget;
        let Some(text) = secret::text_of(stored, spans.base64, budget)? else {
            return Ok(None);
        };
        budget.scan(text.len() * self.tokens.len() / 4)?;
        let found = spans.find(&text, budget)?;
        let is_inserted = |&(at, token): &(usize, &str)| {
            let Found::Edits(edits) = &found else {
                return false;
            };
            let last = edits.partition_point(|edit| edit.0 <= at).checked_sub(1);
            last.and_then(|it| edits.get(it))
                .is_some_and(|(start, _, is)| at + token.len() <= start + is.len())
        };
        // A run replaces every token, so a leftover one was written while the policy was down.
        if !token::find_all(&text, &self.tokens).iter().all(is_inserted) {
            return Ok(None);
        }
        let edits = match found {
            Found::Edits(edits) => edits,
            Found::Nothing => return Ok(None),
            Found::Unknown if self.tokens.is_empty() => {
                self.undone.is_incomplete = true;
                return Ok(None);
            }
            Found::Unknown => {
                let tokens = spans.earlier_texts().map(str::to_owned);
                self.undone.lost_tokens.extend(tokens);
                return Ok(None);
            }
        };
        for (_, token, text) in edits.iter().filter(|_| !self.tokens.is_empty()) {
            self.undone.note_text(token, text);
        }
        let earlier = spans::undo(&text, &edits, budget)?;
        Ok(Some(secret::value_of(earlier, spans.base64)))
    }

    fn added(
        &mut self,
        change: &'r Change,
        (stored, sent): (&Json, &Json),
        place: &Place,
    ) -> Result<Option<Json>, Problem> {
        let budget = self.budget;
        let is_unkeyed = place.index.is_some() && path::is_by_digest(&place.path);
        let is_claimed = match (place.is_unclaimed, is_unkeyed) {
            (true, _) => false,
            (_, true) => self.claims.names_in_set(self.sent, &place.path)?,
            (_, false) => self.claims.names(self.sent, &place.path)?,
        };
        let is_edited = !stored.equals(sent, budget)?;
        let goes_whole = match (&change.before, sent.items(budget)?) {
            (Before::NoList(length), items) => !is_edited && items.map(<[_]>::len) == Some(*length),
            (_, Some(_)) => false,
            _ if sent.kind() != Kind::Object => !is_edited,
            _ if place.index.is_some() => {
                !is_edited || self.is_still_own(change, (stored, sent), is_unkeyed)?
            }
            _ => {
                let is_shared = SHARED_MAPS.iter().any(|map| place.path.ends_with(map));
                !is_edited && !is_shared && path::depth(&place.path) > 1
            }
        };
        if goes_whole && !is_claimed {
            let sent = sent.clone();
            self.log(
                place,
                Action::Removed {
                    sent,
                    written: change,
                    is_edited,
                },
            );
            return Ok(None);
        }
        let place = Place {
            is_unclaimed: !is_claimed,
            ..place.clone()
        };
        let rest = self.within(change, Some(stored), Some(sent), &place)?;
        let is_empty =
            |rest: &Json| rest.size() == 2 && matches!(rest.kind(), Kind::Object | Kind::List);
        let has_emptied = |rest: &Json| is_empty(rest) && (!is_edited || !is_empty(sent));
        Ok(rest.filter(|rest| is_claimed || !has_emptied(rest)))
    }

    /// Whether an edited item is still the one that the run added, as a sidecar is after
    /// `kubectl set env`. A default gives way to any edit.
    fn is_still_own(
        &self,
        change: &Change,
        (stored, sent): (&Json, &Json),
        is_unkeyed: bool,
    ) -> Result<bool, Problem> {
        let mut has_own_value = self.record.mode == Mode::Json;
        for (step, _) in &change.within {
            let Step::Named(name) = step else {
                continue;
            };
            match (stored.get(name, self.budget)?, sent.get(name, self.budget)?) {
                (Some(_), None) => return Ok(false),
                (Some(old), Some(new)) => has_own_value |= old.equals(new, self.budget)?,
                _ => {}
            }
        }
        Ok(has_own_value && !is_unkeyed && self.record.mode != Mode::Defaults)
    }

    fn within(
        &mut self,
        change: &'r Change,
        stored: Option<&Json>,
        sent: Option<&Json>,
        place: &Place,
    ) -> Result<Option<Json>, Problem> {
        let budget = self.budget;
        let undone = match (stored, sent) {
            // The API server drops a map or a list that the run left empty.
            (None, None) if change.holds_items() => self.items(change, (&[], &[]), place)?,
            (None, None) => {
                self.members(change, (&Members::default(), &Members::default()), place)?
            }
            (Some(stored), Some(sent)) => {
                if let Some(maps) = stored.members(budget)?.zip(sent.members(budget)?) {
                    self.members(change, maps, place)?
                } else if let Some(lists) = stored.items(budget)?.zip(sent.items(budget)?) {
                    self.items(change, lists, place)?
                } else {
                    None
                }
            }
            _ => None,
        };
        Ok(undone.or_else(|| sent.cloned()))
    }

    /// `None` if nothing is undone.
    fn members(
        &mut self,
        change: &'r Change,
        (stored, sent): (&Members, &Members),
        place: &Place,
    ) -> Result<Option<Json>, Problem> {
        let mut edits = BTreeMap::<Rc<str>, Option<Json>>::new();
        for (step, child) in &change.within {
            let Some(name) = self.undone.found(step.member(stored, self.budget)?) else {
                continue;
            };
            let values = (stored.get(&name), sent.get(&name));
            let inner = place.child(&name, None, matches!(step, Step::Placed(_)));
            let earlier = self.value(child, values, &inner)?;
            if let (Some(key), (Some(_), Some(_))) = (&child.key, values) {
                let no_texts = BTreeMap::new();
                let texts = spans::of_tokens((key, &name), &self.tokens, &no_texts, self.budget)?;
                for (_, token, text) in texts.into_iter().flatten() {
                    self.undone.note_likely_text(token, text);
                }
                // An apply merges the manifest's key into a map that has the replaced one.
                if sent.get(key).is_none() {
                    self.log(&place.child(key, None, false), Action::Renamed);
                    edits.insert(key.as_str().into(), earlier);
                }
                edits.insert(name, None);
            } else if !is_same_node(earlier.as_ref(), values.1) {
                edits.insert(name, earlier);
            }
        }
        if edits.is_empty() {
            return Ok(None);
        }
        self.budget
            .allocate((sent.len() + edits.len()) * 4 * size_of::<usize>())?;
        let kept = sent.iter().filter(|(key, _)| !edits.contains_key(*key));
        let kept: Vec<_> = kept.map(|(key, it)| (key.clone(), it.clone())).collect();
        let edited = edits.into_iter().filter_map(|(key, it)| Some((key, it?)));
        Ok(Some(
            kept.into_iter().chain(edited).collect::<Members>().into(),
        ))
    }
}

fn is_same_node(one: Option<&Json>, other: Option<&Json>) -> bool {
    match (one, other) {
        (Some(one), Some(other)) => one.is_same_node(other),
        (one, other) => one.is_none() && other.is_none(),
    }
}
