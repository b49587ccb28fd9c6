//! An object without its last run, and what must be carried over into the next run's result.

use std::collections::{BTreeMap, BTreeSet};

use inlay_budget::Budget;
use inlay_json::{Json, Kind};

use super::claims::Claims;
use super::graft::{Carry, Graft, in_sent_order, own_part};
use super::locate::Located;
use super::record::{Change, Mode, Record, UNRECORDED};
use crate::object::path;
use crate::problem::Problem;

pub(crate) struct Undone<'r> {
    pub object: Json,
    pub mode: Mode,
    /// Whether the run printed anything that was made from a Secret.
    is_secret: bool,
    pub(super) taken: Vec<Taken<'r>>,
    /// The text that had replaced each restored token, or `None` if the token had several texts.
    texts: BTreeMap<String, Option<String>>,
    /// The tokens whose texts could not be found again.
    pub lost_tokens: BTreeSet<String>,
    /// Whether something else of the run could not be found again, and so may still be there.
    pub is_incomplete: bool,
}

/// One thing that an undo has done.
pub(super) struct Taken<'r> {
    pub path: String,
    /// The index in the sent list, for an item.
    pub index: Option<usize>,
    /// Whether the path may not be shown.
    pub is_secret: bool,
    pub action: Action<'r>,
}

pub(super) enum Action<'r> {
    /// An addition is gone, and with it whatever others have put into it.
    Removed {
        sent: Json,
        written: &'r Change,
        is_edited: bool,
    },
    Restored {
        sent: Option<Json>,
        earlier: Json,
    },
    /// A key in the path was renamed back to the form that holds its token.
    Renamed,
    /// The list was sent with these items, of which those at the indexes `own` were added.
    Ordered {
        items: Vec<Json>,
        own: Vec<usize>,
        key: Option<&'r str>,
    },
}

impl<'r> Undone<'r> {
    pub(super) fn nothing(record: &Record, object: &Json) -> Self {
        Self {
            object: object.clone(),
            mode: record.mode,
            is_secret: record.secret,
            taken: Vec::new(),
            texts: BTreeMap::new(),
            lost_tokens: BTreeSet::new(),
            is_incomplete: false,
        }
    }

    pub(super) fn found<T>(&mut self, located: Located<T>) -> Option<T> {
        self.is_incomplete |= matches!(located, Located::Lost);
        located.at()
    }

    pub(super) fn note_text(&mut self, token: &str, text: &str) {
        match self.texts.get_mut(token) {
            Some(known) => drop(known.take_if(|known| known != text)),
            None => self.note_likely_text(token, text),
        }
    }

    pub(super) fn note_likely_text(&mut self, token: &str, text: &str) {
        let entry = self.texts.entry(token.to_owned());
        entry.or_insert_with(|| Some(text.to_owned()));
    }

    /// Each restored token with the text that it had, unless it had several.
    pub fn texts(&self) -> impl Iterator<Item = (&String, Option<&String>)> {
        self.texts
            .iter()
            .map(|(token, text)| (token, text.as_ref()))
    }

    /// Takes out again what the undo has brought back, if the manifest has just dropped it. An
    /// apply cannot remove a field that the stored object has under another name, or not at all.
    pub fn follow_manifest(
        &mut self,
        (then, now): (&Claims, &Claims),
        budget: &Budget,
    ) -> Result<(), Problem> {
        for taken in self.taken.iter().rev() {
            if matches!(
                taken.action,
                Action::Renamed | Action::Restored { sent: None, .. }
            ) && now.has_dropped(then, &self.object, &taken.path)?
            {
                self.object = path::with(&self.object, &taken.path, None, budget)?;
            }
        }
        Ok(())
    }

    /// The paths at which a stand-in was restored, as the earlier text was not recorded.
    pub fn unrecorded(&self) -> impl Iterator<Item = &str> {
        let is_unrecorded = |taken: &&Taken<'_>| matches!(&taken.action, Action::Restored { earlier, .. } if earlier.text().contains(UNRECORDED));
        self.taken.iter().filter(is_unrecorded).map(Taken::shown)
    }

    /// The paths of all that was undone.
    pub fn fields(&self) -> impl Iterator<Item = &str> {
        let all = self
            .taken
            .iter()
            .filter(|it| !matches!(it.action, Action::Ordered { .. }));
        all.map(|taken| taken.path.as_str())
    }

    /// The undone paths that may have held a Secret's data.
    pub fn secret_fields(&self) -> impl Iterator<Item = &str> {
        self.fields().filter(|_| self.is_secret)
    }

    pub fn has_secret_keys(&self) -> bool {
        self.taken
            .iter()
            .any(|it| it.is_secret && it.index.is_none())
    }

    /// The paths of the additions that are gone, each with whether it is secret.
    pub fn additions(&self) -> impl Iterator<Item = (&str, bool)> {
        let all = self.taken.iter();
        let removed = all.filter(|taken| matches!(taken.action, Action::Removed { .. }));
        removed.map(|taken| (taken.path.as_str(), taken.is_secret))
    }

    /// `result` with the values that defaults first gave, and its items where they were. Another
    /// order would roll a workload out.
    pub fn keep_places(&self, mut result: Json, budget: &Budget) -> Result<Json, Problem> {
        if self.mode == Mode::Defaults {
            result = self.carry(result, Carry::FirstValues, &mut Vec::new(), budget)?;
        }
        for taken in &self.taken {
            if let Action::Ordered { items, own, key } = &taken.action
                && let Some(list) = path::find(&result, &taken.path, budget)?
                && let Some(new) = list.items(budget)?
                && let Some(ordered) = in_sent_order((items, new), own, *key, budget)?
            {
                result = path::with(&result, &taken.path, Some(ordered), budget)?;
            }
        }
        Ok(result)
    }

    /// `result`, with others' edits restored inside the additions that the new run made again.
    pub fn with_others_work(&self, result: Json, budget: &Budget) -> Result<Json, Problem> {
        let mut result = self.carry(result, Carry::Others, &mut Vec::new(), budget)?;
        for taken in &self.taken {
            // An item that the request edits is wanted, whatever the patch now says.
            if let Action::Removed {
                sent,
                is_edited: true,
                ..
            } = &taken.action
                && path::find(&result, &taken.path, budget)?.is_none()
            {
                result = taken.insert(&result, sent, budget)?;
            }
        }
        Ok(result)
    }

    /// Restores the sent values in `result` wherever the new run left the undo's work untouched.
    /// `named` has the paths that the new run names. Also gives the restored additions, each with
    /// whether its path is secret.
    pub fn put_back(
        &self,
        result: Json,
        named: &[String],
        budget: &Budget,
    ) -> Result<(Json, Vec<(String, bool)>), Problem> {
        let mut left = Vec::new();
        let mut result = self.carry(result, Carry::Rest, &mut left, budget)?;
        let is_named = |field: &str| named.iter().any(|it| path::is_within(field, it));
        budget.steps(self.taken.len() * named.len() / 4)?;
        let mut unnamed: Vec<&Taken<'_>> =
            self.taken.iter().filter(|it| !is_named(&it.path)).collect();
        // Items go back in the order of their indexes, and before what lies in them.
        unnamed.sort_by_key(|taken| (path::depth(&taken.path), taken.index));
        for taken in unnamed {
            let found = path::find(&result, &taken.path, budget)?;
            match &taken.action {
                Action::Removed { sent, written, .. }
                    if taken.made_again(&result, sent, written, budget)?.is_none() =>
                {
                    result = taken.insert(&result, sent, budget)?;
                    left.push((taken.path.clone(), taken.is_secret));
                }
                Action::Restored { sent, earlier } if path::same(found, Some(earlier), budget)? => {
                    result = path::with(&result, &taken.path, sent.clone(), budget)?;
                }
                _ => {}
            }
        }
        Ok((result, left))
    }

    fn carry(
        &self,
        mut result: Json,
        carry: Carry,
        left: &mut Vec<(String, bool)>,
        budget: &Budget,
    ) -> Result<Json, Problem> {
        for taken in &self.taken {
            let Action::Removed { sent, written, .. } = &taken.action else {
                continue;
            };
            if carry != Carry::FirstValues && !matches!(sent.kind(), Kind::Object | Kind::List) {
                continue;
            }
            let Some((field, new)) = taken.made_again(&result, sent, written, budget)? else {
                continue;
            };
            // The API server's defaults for an earlier value may not suit the new one.
            if carry == Carry::Others
                && taken.index.is_none()
                && !own_part(sent, written, budget)?.equals(&new, budget)?
            {
                continue;
            }
            let mut graft = Graft {
                carry,
                left: Vec::new(),
                budget,
            };
            let merged = graft.value(&new, sent, written, &field)?;
            left.extend(graft.left.into_iter().map(|it| (it, taken.is_secret)));
            if !merged.equals(&new, budget)? {
                result = path::with(&result, &field, Some(merged), budget)?;
            }
        }
        Ok(result)
    }
}

impl Taken<'_> {
    fn shown(&self) -> &str {
        match self.is_secret {
            true => path::outermost_field(&self.path),
            false => &self.path,
        }
    }

    /// The path and the value of this addition in `result`.
    fn made_again(
        &self,
        result: &Json,
        sent: &Json,
        written: &Change,
        budget: &Budget,
    ) -> Result<Option<(String, Json)>, Problem> {
        let mut field = self.path.clone();
        if let Some(list) = path::parent(&self.path).filter(|_| path::is_by_digest(&self.path)) {
            let own = own_part(sent, written, budget)?;
            field = path::join(list, &path::step_by_digest(&own, budget)?);
        }
        let found = path::find(result, &field, budget)?.cloned();
        Ok(found.map(|value| (field, value)))
    }

    /// `object` with `value` in this place, unless the item that held the place is gone.
    fn insert(&self, object: &Json, value: &Json, budget: &Budget) -> Result<Json, Problem> {
        let parent = path::parent(&self.path).unwrap_or_default();
        if let Some(item) = path::innermost_item(parent)
            && path::find(object, item, budget)?.is_none()
        {
            return Ok(object.clone());
        }
        let Some(index) = self.index else {
            return path::with(object, &self.path, Some(value.clone()), budget);
        };
        let list = path::find(object, parent, budget)?.map(|list| list.items(budget));
        let mut items = list.transpose()?.flatten().unwrap_or_default().to_vec();
        items.insert(index.min(items.len()), value.clone());
        path::with(object, parent, Some(Json::list(&items, budget)?), budget)
    }
}
