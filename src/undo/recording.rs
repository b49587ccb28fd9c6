//! Makes the record of a run by comparing the object before it and after it.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use inlay_budget::{Budget, Limit, MAX_NESTING};
use inlay_json::{Json, Kind, Members, pointer};
use inlay_patch::ITEM_KEYS;
use serde_json::Value;

use super::align;
use super::record::{Before, Change, Mode, Position, Record, Step, UNRECORDED, size};
use super::spans::{self, Spans};
use crate::object::secrecy::Secrets;
use crate::object::{path, secret};
use crate::problem::Problem;

/// A longer text is recorded by the parts that changed.
const LONGEST_WHOLE_TEXT: usize = 256;
/// Earlier text beyond this is recorded only if the template reads it.
const MOST_UNREAD_BYTES: usize = 4096;
/// A list without keys that gains more items than this is recorded as a whole.
const MOST_ADDED_ITEMS: usize = 200;
/// An object keeps the name that it was created with.
const NAME: &str = "/metadata/name";

/// Answers a question about the field at a [path](path).
pub(crate) type FieldTest<'t> = &'t dyn Fn(&str) -> bool;

/// What is known of a run.
pub(crate) struct Recorder<'r> {
    pub mode: Mode,
    /// Each token of a `replace`, with its text.
    pub tokens: &'r [(String, String)],
    pub secrets: &'r Secrets,
    pub is_secret_object: bool,
    /// Whether defaults fill this list item by item.
    pub has_keyed_items: FieldTest<'r>,
    /// If `None`, only additions and replaced tokens are recorded.
    pub earlier_values: Option<EarlierValues<'r>>,
    pub budget: &'r Budget,
}

/// Decides which overwritten and removed values are kept.
pub(crate) struct EarlierValues<'r> {
    /// Text that appears in the patch itself is not secret.
    pub patch_text: &'r str,
    /// Text that the last record already holds is not secret either.
    pub last_record: Option<&'r Record>,
    /// Whether the value comes from a manifest, and so is not left from an earlier run.
    pub is_manifests: FieldTest<'r>,
    /// Whether the value may be the work of a run that was not undone.
    pub may_be_patched: FieldTest<'r>,
    /// Whether all of the last run was undone.
    pub is_undone: bool,
    pub is_read: FieldTest<'r>,
}

struct Walk<'w> {
    run: &'w Recorder<'w>,
    tokens: Vec<&'w str>,
    texts: BTreeMap<&'w str, &'w str>,
    known: BTreeSet<&'w str>,
    /// Leads to the value that is being compared.
    path: String,
    depth: usize,
    has_left_out: bool,
}

type Within = Vec<(Step, Change)>;

impl Recorder<'_> {
    /// Records the run, and tells whether the run did more than the record can undo.
    pub fn record(&self, before: &Json, after: &Json) -> Result<(Record, bool), Problem> {
        let pairs = self.tokens.iter();
        let texts: BTreeMap<&str, &str> = pairs.map(|(token, text)| (&**token, &**text)).collect();
        let last = self.earlier_values.as_ref().and_then(|it| it.last_record);
        let mut walk = Walk {
            run: self,
            tokens: texts.keys().copied().collect(),
            texts,
            known: last.map(Record::earlier_texts).unwrap_or_default(),
            path: String::with_capacity(128),
            depth: 0,
            has_left_out: false,
        };
        let record = Record {
            mode: self.mode,
            changes: walk.change(Some(before), after)?,
            tokens: walk.tokens.iter().map(|&token| token.to_owned()).collect(),
            secret: self.secrets.is_any(),
        };
        Ok((record, walk.has_left_out))
    }
}

impl Walk<'_> {
    fn under<T>(
        &mut self,
        step: &str,
        visit: impl FnOnce(&mut Self) -> Result<T, Problem>,
    ) -> Result<T, Problem> {
        if self.depth >= MAX_NESTING {
            return Err(self.run.budget.exceed(Limit::Nesting).into());
        }
        self.run
            .budget
            .allocate(step.len() + size_of::<(Step, Change)>())?;
        let length = self.path.len();
        pointer::push(&mut self.path, step);
        self.depth += 1;
        let result = visit(self);
        self.depth -= 1;
        self.path.truncate(length);
        result
    }

    /// Two scalars must be known to differ.
    fn change(&mut self, before: Option<&Json>, after: &Json) -> Result<Option<Change>, Problem> {
        let budget = self.run.budget;
        let before = before.filter(|before| before.kind() != Kind::Null);
        let mut change = Change::of(before.map_or(Before::Nothing, |_| Before::Same));
        if let Some(before) = before.filter(|before| {
            before.kind() != after.kind() || !matches!(after.kind(), Kind::Object | Kind::List)
        }) {
            return Ok(self.replaced(before, after)?.map(Change::of));
        }
        if let Some(new) = after.members(budget)? {
            let old = before.map(|it| it.members(budget)).transpose()?.flatten();
            change.within = self.members(old.unwrap_or(&Members::default()), new)?;
        } else if let Some(new) = after.items(budget)? {
            let old = before.map(|it| it.items(budget)).transpose()?.flatten();
            let is_long = new.len() > old.map_or(0, <[_]>::len) + MOST_ADDED_ITEMS
                && self.run.mode != Mode::Json;
            let is_default = self.run.mode == Mode::Defaults && before.is_none();
            if (is_long || is_default) && !(self.run.has_keyed_items)(&self.path) {
                return Ok(match before {
                    Some(before) => self.replaced(before, after)?.map(Change::of),
                    None => Some(Change::of(Before::NoList(new.len()))),
                });
            }
            self.items(old.unwrap_or_default(), new, &mut change)?;
        }
        Ok(Some(change).filter(|change| *change != Change::default()))
    }

    fn members(&mut self, old: &Members, new: &Members) -> Result<Within, Problem> {
        let budget = self.run.budget;
        budget.steps(2 * (old.len() + new.len()))?;
        let (mut within, mut renamed) = (Vec::new(), BTreeMap::new());
        for (key, value, _) in old.beside(new).filter(|(.., kept)| kept.is_none()) {
            match self.new_key(key, (old, new), &renamed)? {
                Some(new_key) => drop(renamed.insert(new_key, (&**key, value))),
                None => {
                    let removed = self.under(key, |walk| walk.removed(value, None))?;
                    within.extend(removed.map(|it| (Step::Named(Rc::clone(key)), it)));
                }
            }
        }
        for (index, (key, value, own)) in new.beside(old).enumerate() {
            let earlier = own.is_none().then(|| renamed.get(&**key)).flatten();
            let (old_key, before) = (
                earlier.map(|it| it.0.to_owned()),
                own.or(earlier.map(|it| it.1)),
            );
            let change = match may_differ(before, value, budget)? {
                true => self.under(key, |walk| walk.change(before, value))?,
                false => None,
            };
            if change.is_none() && old_key.is_none() {
                continue;
            }
            let step = match self.run.secrets.hides_key(key, own.is_none()) {
                true => Step::from(Position {
                    index,
                    of: new.len(),
                    size: key.len(),
                    ..Position::default()
                }),
                false => Step::Named(Rc::clone(key)),
            };
            let change = change.unwrap_or_default();
            // Most maps lead to one change, and a list would start with room for four.
            within.reserve_exact(usize::from(within.is_empty()));
            within.push((
                step,
                Change {
                    key: old_key,
                    ..change
                },
            ));
        }
        Ok(within)
    }

    /// The key that a `replace` has made of `key`.
    fn new_key<'m>(
        &self,
        key: &str,
        (old, new): (&Members, &'m Members),
        taken: &BTreeMap<&str, (&str, &Json)>,
    ) -> Result<Option<&'m str>, Problem> {
        let mut found = None;
        for (name, _) in new.iter().filter(|_| !self.tokens.is_empty()) {
            self.run.budget.steps(2)?;
            if old.get(name).is_some() || taken.contains_key(&**name) {
                continue;
            }
            let edits = spans::of_tokens((key, name), &self.tokens, &self.texts, self.run.budget)?;
            let is_likely =
                |(_, token, text): &spans::Edit<'_>| self.texts.get(token) == Some(text);
            match edits {
                Some(edits) if edits.iter().all(is_likely) => return Ok(Some(name)),
                Some(_) => found = found.or(Some(&**name)),
                None => {}
            }
        }
        Ok(found)
    }

    fn items(&mut self, old: &[Json], new: &[Json], list: &mut Change) -> Result<(), Problem> {
        let budget = self.run.budget;
        // A token may be in an item's key, but `replace` moves no item.
        let is_in_place = self.run.mode == Mode::Replace && old.len() == new.len();
        let key = path::item_key(&[if is_in_place { new } else { old }, new], budget)?;
        let pairs = match is_in_place {
            true => (0..old.len()).map(Some).collect(),
            false => align::items((old, new), key, budget)?,
        };
        let step_to = |item: &Json, index: usize| match key {
            Some(key) => path::step_by_key(item, key, budget),
            None => Ok(index.to_string()),
        };
        let mut earlier = vec![None; new.len()];
        for (index, (item, pair)) in old.iter().zip(&pairs).enumerate() {
            if let Some(place) = pair.and_then(|it| earlier.get_mut(it)) {
                *place = Some(item);
                continue;
            }
            let step = step_to(item, index)?;
            let removed = self.under(&step, |it| it.removed(item, Some(index)))?;
            let step = match key {
                Some(_) => Step::Named(step.into()),
                None => Step::from(Position {
                    index,
                    of: old.len(),
                    ..Position::default()
                }),
            };
            list.within.extend(removed.map(|it| (step, it)));
        }
        // The removed items were not recorded, so the items that replaced them cannot be undone.
        if key.is_none() && pairs.contains(&None) && self.run.earlier_values.is_none() {
            return Ok(());
        }
        for (index, (item, before)) in new.iter().zip(earlier).enumerate() {
            if !may_differ(before, item, budget)? {
                continue;
            }
            let step = step_to(item, index)?;
            let change = self.under(&step, |walk| walk.change(before, item))?;
            let Some(mut change) = change else {
                continue;
            };
            if change.is_added() {
                // An undo removes an item's key only by removing the whole item.
                let is_key =
                    |step: &Step| matches!(step, Step::Named(name) if Some(&**name) == key);
                change.within.retain(|(step, _)| !is_key(step));
            }
            let step =
                self.item_step((before, item), key.map(|it| (it, step)), (index, new.len()))?;
            list.within
                .reserve_exact(usize::from(list.within.is_empty()));
            list.within.push((step, change));
        }
        if let Some(key) = key.filter(|_| !pairs.iter().flatten().is_sorted()) {
            self.has_left_out |= self.run.earlier_values.is_none();
            for item in old.iter().filter(|_| self.run.earlier_values.is_some()) {
                let step = path::step_by_key(item, key, budget)?;
                let name = step.split_once('=').map_or("", |(_, name)| name);
                list.order
                    .extend((!self.run.secrets.hides(name, false)).then_some(step.clone()));
            }
        }
        Ok(())
    }

    fn item_step(
        &self,
        (before, item): (Option<&Json>, &Json),
        keyed: Option<(&str, String)>,
        (index, of): (usize, usize),
    ) -> Result<Step, Problem> {
        let (secrets, budget) = (self.run.secrets, self.run.budget);
        let mut position = Position {
            index,
            of,
            ..Position::default()
        };
        let Some((key, step)) = keyed else {
            position.size = size(item);
            if secrets.is_public_value(item, budget)? {
                position.digest = Some(path::step_by_digest(item, budget)?);
            }
            return Ok(position.into());
        };
        if !secrets.is_any() {
            return Ok(Step::Named(step.into()));
        }
        let name = item.get(key, budget)?;
        let earlier = before.map(|it| it.get(key, budget)).transpose()?.flatten();
        let is_new = !path::same(earlier, name, budget)?;
        if !secrets.hides(step.split_once('=').map_or("", |(_, name)| name), is_new) {
            return Ok(Step::Named(step.into()));
        }
        (position.size, position.key) = (name.map_or(0, size), Some(key.to_owned()));
        Ok(position.into())
    }

    fn replaced(&mut self, before: &Json, after: &Json) -> Result<Option<Before>, Problem> {
        let (run, budget) = (self.run, self.run.budget);
        if self.path == NAME {
            return Ok(None);
        }
        let is_encoded = run.is_secret_object && self.path.starts_with("/data/");
        let text = |value| secret::text_of(value, is_encoded, budget);
        let (old, new) = (text(before)?, text(after)?);
        let is_public = |text: &str| !self.is_in_secret() && !run.secrets.hides(text, true);
        if let (Some(old), Some(new), Mode::Replace) = (&old, &new, run.mode)
            && let Some(edits) = spans::of_tokens((old, new), &self.tokens, &self.texts, budget)?
        {
            let spans = Spans::new(new, &edits, is_encoded, is_public);
            return Ok(Some(Before::Spliced(spans)));
        }
        let replaced = |was, became| {
            Some(Before::Replaced {
                was,
                size: size(after),
                became,
            })
        };
        if old.as_deref().is_some_and(|old| self.tokens.contains(&old)) {
            return Ok(replaced(before.to_value(budget)?, None));
        }
        let Some(earlier) = &run.earlier_values else {
            self.has_left_out = true;
            return Ok(None);
        };
        let is_read = (earlier.is_read)(&self.path);
        // An earlier run's value may be a Secret's, and so may one that a secret value overwrites.
        let is_doubtful = !run.secrets.is_public_value(after, budget)?
            || (!is_read && (earlier.may_be_patched)(&self.path));
        let is_secret = self.is_in_secret() || (is_doubtful && !(earlier.is_manifests)(&self.path));
        if let (Some(old), Some(new), false) = (&old, &new, is_secret)
            && old.len().max(new.len()) > LONGEST_WHOLE_TEXT
            && (is_read || old.len() > LONGEST_WHOLE_TEXT)
        {
            let edits = spans::of_lines(old, new, budget)?;
            if is_read || edits.iter().map(|it| it.1.len()).sum::<usize>() <= MOST_UNREAD_BYTES {
                let spans = Spans::new(new, &edits, false, is_public);
                return Ok(Some(Before::Spliced(spans)));
            }
        }
        let became = new.filter(|new| is_read && is_public(new));
        let was = self.kept(before, is_secret, earlier)?;
        Ok(replaced(was, became.map(String::from)))
    }

    fn removed(&mut self, value: &Json, at: Option<usize>) -> Result<Option<Change>, Problem> {
        let Some(earlier) = &self.run.earlier_values else {
            self.has_left_out = true;
            return Ok(None);
        };
        let is_secret = self.is_in_secret() || (!earlier.is_undone && self.run.secrets.is_any());
        let was = self.kept(value, is_secret, earlier)?;
        Ok(Some(Change::of(Before::Removed { was, at })))
    }

    fn is_in_secret(&self) -> bool {
        self.run.is_secret_object && secret::may_hold_data(&self.path)
    }

    /// An earlier value as the record may hold it.
    fn kept(
        &self,
        value: &Json,
        is_secret: bool,
        earlier: &EarlierValues<'_>,
    ) -> Result<Value, Problem> {
        let is_too_large = value.size() > MOST_UNREAD_BYTES && !(earlier.is_read)(&self.path);
        let mut value = match value.as_str() {
            Some(text) => self.run.budget.allocate(text.len()).map(|()| text.into())?,
            None => value.to_value(self.run.budget)?,
        };
        let mut pending = Vec::from_iter((is_secret || is_too_large).then_some(&mut value));
        while let Some(value) = pending.pop() {
            match value {
                Value::String(text) if !self.may_keep(text, is_secret, earlier)? => {
                    *text = format!("{UNRECORDED}{}", text.len());
                }
                Value::Array(items) => pending.extend(items),
                Value::Object(members) => {
                    // A patch finds an item by its key.
                    let is_key = |key: &str| !self.is_in_secret() && ITEM_KEYS.contains(&key);
                    let others = members.iter_mut().filter(|(key, _)| !is_key(key));
                    pending.extend(others.map(|(_, member)| member));
                }
                _ => {}
            }
        }
        Ok(value)
    }

    fn may_keep(
        &self,
        text: &str,
        is_secret: bool,
        earlier: &EarlierValues<'_>,
    ) -> Result<bool, Problem> {
        if text.len() > LONGEST_WHOLE_TEXT {
            return Ok(false);
        }
        self.run.budget.scan(earlier.patch_text.len())?;
        let is_written = |text: &str| earlier.patch_text.contains(text);
        Ok(!is_secret
            || self.known.contains(text)
            || is_written(text)
            || (self.is_in_secret() && secret::decode(text).is_some_and(|it| is_written(&it))))
    }
}

/// A map or a list that a patch has opened is not compared, since the walk into it does that.
fn may_differ(before: Option<&Json>, after: &Json, budget: &Budget) -> Result<bool, Problem> {
    Ok(match before {
        Some(before) if before.is_same_node(after) => false,
        Some(before) if after.as_text().is_some() => !before.equals(after, budget)?,
        _ => true,
    })
}
