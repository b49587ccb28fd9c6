//! What a missing value remembers, so that a message can say why it is missing.

use std::rc::Rc;

use inlay_budget::{Budget, Limit};
use inlay_suggest::nearest;

use super::{Data, Key, Map, Provenance, Source, Value};
use crate::Flaw;
use crate::error::{Error, excerpt};
use crate::flaw::FlawKind;

const ABSENCE_SIZE: usize = 64;
/// The steps and the memory charged for building a flaw's message.
const FLAW_STEPS: usize = 60;
const FLAW_SIZE: usize = 256;
/// A flaw may never be shown, so only a small map is searched for a similar key.
const MOST_KEYS_SEARCHED_FOR_FLAW: usize = 64;

/// A key that a map did not have.
pub(crate) struct Absence {
    pub(super) map: Map,
    key: Key,
    /// Whether a message may quote the key.
    is_quotable: bool,
    /// The last field that the template went on to read from the missing value.
    wanted: Option<Key>,
}

impl Value {
    /// The missing value that `map` gives for `key`.
    pub(crate) fn absent(
        map: &Map,
        key: Key,
        is_quotable: bool,
        budget: &Budget,
    ) -> Result<Self, Limit> {
        budget.allocate(ABSENCE_SIZE)?;
        let absence = Absence {
            map: map.clone(),
            key,
            is_quotable,
            wanted: None,
        };
        Ok(Data::Missing(Some(Rc::new(absence))).into())
    }

    /// A field of this missing or null value, which is missing too.
    pub(crate) fn absent_field(
        self,
        name: &Key,
        is_quotable: bool,
        budget: &Budget,
    ) -> Result<Self, Limit> {
        if self.1.source().is_none() {
            return Ok(self);
        }
        let Some(absence) = self.absence() else {
            let missing = Self::absent(&Map::nil(), name.clone(), is_quotable, budget)?;
            return Ok(missing.inheriting(&self.1, budget));
        };
        budget.allocate(ABSENCE_SIZE)?;
        let further = Absence {
            map: absence.map.clone(),
            key: absence.key.clone(),
            is_quotable: absence.is_quotable,
            wanted: is_quotable.then(|| name.clone()),
        };
        Ok(Self(Data::Missing(Some(Rc::new(further))), self.1))
    }

    fn absence(&self) -> Option<&Absence> {
        match &self.0 {
            Data::Missing(absence) | Data::Nil(absence) => absence.as_deref(),
            _ => None,
        }
    }

    /// Whether the value stands for an absent key, as opposed to an explicit null.
    pub(crate) fn is_absent(&self) -> bool {
        self.absence().is_some()
    }

    /// Says why the value is missing, if it is missing and the reason is known.
    fn why_missing(&self, most_keys: usize) -> Option<String> {
        match &self.0 {
            Data::Map(map) => map.not_found_description().map(str::to_owned),
            _ => Some(self.absence()?.explanation(&self.1, most_keys)),
        }
    }

    /// Returns the flaw for passing this missing value, null or absent object to `function`.
    #[cold]
    pub(crate) fn flaw_of_using(&self, function: &str, budget: &Budget) -> Provenance {
        let keys = self.absence().map_or(0, |absence| absence.map.held());
        let searched = if keys > MOST_KEYS_SEARCHED_FOR_FLAW {
            0
        } else {
            keys
        };
        if budget.steps(FLAW_STEPS + 4 * searched).is_err() || budget.allocate(FLAW_SIZE).is_err() {
            return Provenance::default();
        }
        let source = match self.1.source() {
            Some(Source::Named(name)) => Some(name),
            _ => None,
        };
        let why = self.why_missing(MOST_KEYS_SEARCHED_FOR_FLAW);
        let why = why.unwrap_or_else(|| match source {
            Some(source) => format!("it is null in {source}"),
            None => "it is null".to_owned(),
        });
        let used = match function {
            "quote" | "squote" => "was quoted".to_owned(),
            "get" | "index" => format!("became an empty string in {function}"),
            _ => format!("was given to {function}"),
        };
        let message = format!(
            "a missing value {used} ({why}); use required or default, or test it with `if`"
        );
        // An absent object is documented to be an empty map, so using it whole is no error.
        let is_error = source.is_some() && self.is_nil();
        Provenance::flawed(Flaw::new(FlawKind::Missing, is_error, &message))
    }
}

impl Absence {
    fn explanation(&self, provenance: &Provenance, most_keys: usize) -> String {
        let quoted = |key: &Key| format!("\"{}\"", excerpt(&String::from_utf8_lossy(key)));
        let not_found = self.map.not_found_description();
        let mut explanation = match (not_found, provenance.source()) {
            (Some(description), _) => description.to_owned(),
            (_, Some(Source::Named(source))) if self.is_quotable => {
                format!("there is no key {} in {source}", quoted(&self.key))
            }
            (_, Some(Source::Named(source))) => format!("there is no such key in {source}"),
            _ if self.is_quotable => format!("there is no key {}", quoted(&self.key)),
            _ => "a map has no such key".to_owned(),
        };
        let is_of_object = not_found.is_some() && provenance.source().is_some();
        let first = Some(&self.key).filter(|_| is_of_object && self.is_quotable);
        let is_plain_reason = not_found.is_some() && self.key.is_empty();
        if let Some(wanted) = self.wanted.as_ref().or(first).filter(|_| !is_plain_reason) {
            explanation += &format!(", so {} cannot be read", quoted(wanted));
        }
        // A suggestion could reveal a secret key, or a key that resembles the secret.
        if !provenance.is_secret() && self.map.held() <= most_keys {
            let keys = self.map.held_keys();
            let keys = keys.iter().filter_map(|key| str::from_utf8(key).ok());
            if let Some(near) = nearest(&String::from_utf8_lossy(&self.key), keys) {
                explanation += &format!("; did you mean \"{near}\"?");
            }
        }
        explanation
    }
}

impl Error {
    /// Adds why one of the `values` that led to this error is missing or flawed, if one is.
    #[cold]
    pub(crate) fn explained_by(self, values: &[Value]) -> Self {
        if self.is_placed() || !self.is_recoverable() {
            return self;
        }
        match values
            .iter()
            .rev()
            .find_map(|it| it.why_missing(usize::MAX))
        {
            Some(reason) => self.because(&reason),
            None => self.explained_by_flaws(values),
        }
    }

    #[cold]
    pub(crate) fn explained_by_flaws(self, values: &[Value]) -> Self {
        match values.iter().find_map(|value| value.1.flaws().first()) {
            Some(flaw) => self.because(flaw.message()),
            None => self,
        }
    }
}
