//! Puts what a rule serialised into its patch, and keeps printed keys from being directives.

use inlay_patch::{PatchType, is_directive};
use inlay_template::PieceKind;
use inlay_yaml::{Entry, Node};
use serde_json::{Map, Value};

use super::Walk;
use crate::nodes::{is_bare, is_blank, scalar};
use crate::serialised::{self, STAND_IN_VALUE, Shape};
use crate::{Author, Error};

impl Walk<'_, '_> {
    /// The members that `toYaml` printed, if `entry` stands in for them.
    pub(super) fn serialised_members(
        &mut self,
        entry: &Entry,
        previous: Option<&Entry>,
    ) -> Result<Option<Map<String, Value>>, Error> {
        let mut slots = self.masked.slots_in(&entry.key.span).iter();
        if !slots.any(|slot| slot.shape == Shape::Entries) || !is_bare(&entry.key) {
            return Ok(None);
        }
        let masked = self.masked;
        let misplaced = |why: &str| masked.error(why, entry.key.span.start);
        // YAML allows a list at the same indentation as its key. A requester who sends a map
        // instead of that list could otherwise add sibling keys.
        if previous.is_some_and(|previous| is_blank(&previous.value)) {
            return Err(misplaced(
                "toYaml printed a map beside a key with no value; indent it under that key",
            ));
        }
        let stands_alone = scalar(&entry.value).is_some_and(|value| value.text == STAND_IN_VALUE);
        match self.serialised_value(&entry.key)? {
            Some(Value::Object(members)) if stands_alone => Ok(Some(members)),
            _ => Err(misplaced(
                "toYaml printed a map in the middle of other text; give it lines of its own",
            )),
        }
    }

    /// The value of a scalar that a serialiser printed whole in a rule.
    pub(super) fn serialised_value(&mut self, node: &Node) -> Result<Option<Value>, Error> {
        let slot = self.lone_slot(node).filter(|slot| !slot.is_verbatim);
        let Some(slot) = slot.filter(|_| self.author == Author::Rule) else {
            return Ok(None);
        };
        let PieceKind::Serialised(by) = slot.piece.kind else {
            return Ok(None);
        };
        let source = Some(slot.piece.source);
        let value = serialised::value(slot.piece, slot.text, by, self.budget);
        let value = value.map_err(|error| error.at(source))?;
        self.refuse_directives_in(&value, source)?;
        self.has_secret_keys |=
            (value.is_object() || value.is_array()) && self.masked.is_secret(&node.span);
        Ok(Some(value))
    }

    fn refuse_directives_in(&self, value: &Value, source: Option<usize>) -> Result<(), Error> {
        match value {
            Value::Array(items) => items
                .iter()
                .try_for_each(|item| self.refuse_directives_in(item, source)),
            Value::Object(members) => members.iter().try_for_each(|(key, member)| {
                self.refuse_directive(key, source)?;
                self.refuse_directives_in(member, source)
            }),
            _ => Ok(()),
        }
    }

    pub(super) fn refuse_directive(
        &self,
        printed_key: &str,
        source: Option<usize>,
    ) -> Result<(), Error> {
        if self.author == Author::Rule
            && self.patch_type == PatchType::Strategic
            && is_directive(printed_key)
        {
            let error = Error::new(
                "a printed key is a strategic merge directive such as $patch; in a rule, only the \
                 template's own text may be one",
            );
            return Err(error.at(source));
        }
        Ok(())
    }
}
