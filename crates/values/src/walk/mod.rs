//! Turns the parsed tree into the patch, walking the schema beside it.

mod scalars;
mod serialised;

use std::collections::BTreeSet;

use inlay_budget::Budget;
use inlay_json::Json;
use inlay_patch::{Expects, ITEM_KEYS, PatchType, PathStep, Schema, is_directive};
use inlay_template::{PieceKind, REDACTED, Template};
use inlay_yaml::{Content, Entry, Node};
use serde_json::map::Entry as Place;
use serde_json::{Map, Value};

use crate::mask::Masked;
use crate::nodes::{is_bare, is_blank, scalar};
use crate::parsed::Parsed;
use crate::paste::Context;
use crate::placeholders::{self, Placeholder, Reason};
use crate::serialised::Shape;
use crate::{Author, Error};

/// The memory charged for a value in its container, and for a map's first allocation.
const VALUE_SIZE: usize = 96;
const MAP_SIZE: usize = 448;
const MOST_REPEATED_KEYS: usize = 10;

/// A document's value under one schema.
#[derive(Debug)]
#[non_exhaustive]
pub struct Reading {
    /// Null if the template printed nothing.
    pub value: Value,
    /// The keys that a map has more than once.
    pub repeated_keys: Vec<Error>,
    /// Whether a fuller schema could have given another value.
    pub guessed: bool,
    /// Whether a key, a list item's name, a token's text or a JSON patch's path was made from a
    /// Secret's data. If so, no message may name a path.
    pub has_secret_keys: bool,
}

/// What a node is to the patch.
enum Guide {
    Field(Schema),
    /// A JSON patch, for an object of this schema.
    Operations(Schema),
    Operation(Schema),
    /// A map from token to text.
    Tokens,
    /// An operation's `op`, `path` or `from`, or a token's text.
    Text,
}

pub(crate) struct Walk<'d, 'r> {
    template: &'d Template,
    masked: &'d Masked<'r>,
    author: Author,
    patch_type: PatchType,
    budget: &'d Budget,
    repeated_keys: Vec<Error>,
    guessed: bool,
    has_secret_keys: bool,
    to_paste: Vec<usize>,
    placeholders: Vec<Placeholder>,
}

impl<'d, 'r> Walk<'d, 'r> {
    pub fn new(
        template: &'d Template,
        parsed: &'d Parsed<'r>,
        patch_type: PatchType,
        budget: &'d Budget,
    ) -> Self {
        Self {
            template,
            masked: &parsed.masked,
            author: parsed.plan.author,
            patch_type,
            budget,
            repeated_keys: Vec::new(),
            guessed: false,
            has_secret_keys: false,
            to_paste: Vec::new(),
            placeholders: Vec::new(),
        }
    }

    /// Returns the reading, and the pieces that turned out to be YAML. If there are any, the caller
    /// must paste them, then parse and read again.
    pub fn read(
        mut self,
        root: Option<&Node>,
        schema: &Schema,
        target: &Json,
    ) -> Result<(Reading, Vec<usize>), Error> {
        let guide = match self.patch_type {
            PatchType::Json => Guide::Operations(schema.clone()),
            PatchType::Replace => Guide::Tokens,
            _ => Guide::Field(schema.clone()),
        };
        let mut value = Value::Null;
        if let Some(root) = root {
            // Under `forEach` the root is an item.
            self.note_secret_item_key(root);
            value = self.value(root, &guide, Context::Block)?;
            self.note_serialised_text(root, &value, &guide);
        }
        if value.as_str().is_some_and(|text| text.trim().is_empty()) {
            value = Value::Null;
        } else {
            placeholders::resolve(
                &self.placeholders,
                &mut value,
                self.patch_type,
                target,
                self.budget,
            )?;
        }
        let reading = Reading {
            value,
            repeated_keys: self.repeated_keys,
            guessed: self.guessed,
            has_secret_keys: self.has_secret_keys,
        };
        Ok((reading, self.to_paste))
    }

    fn value(&mut self, node: &Node, guide: &Guide, context: Context) -> Result<Value, Error> {
        self.budget.allocate(VALUE_SIZE)?;
        let opens_flow = || self.source(node).starts_with(['[', '{']);
        let inner = |flow: Context| match context {
            Context::Block if !opens_flow() => Context::Block,
            _ => flow,
        };
        match &node.content {
            Content::Scalar(scalar) => self.scalar(node, scalar, guide.expects(), context),
            Content::Sequence(items) => self.list(items, &guide.item(), inner(Context::FlowItem)),
            Content::Mapping(entries) => self.map(entries, guide, inner(Context::FlowMember)),
        }
    }

    fn list(&mut self, items: &[Node], guide: &Guide, context: Context) -> Result<Value, Error> {
        let mut values = Vec::with_capacity(items.len());
        for item in items {
            let holds_items = self.lone_slot(item).map(|slot| slot.shape) == Some(Shape::Items);
            self.note_secret_item_key(item);
            let noted = self.placeholders.len();
            let value = self.value(item, guide, context)?;
            self.note_serialised_text(item, &value, guide);
            self.place_under(noted, || values.len().into())?;
            match value {
                Value::Array(items) if holds_items => values.extend(items),
                value => values.push(value),
            }
        }
        Ok(Value::Array(values))
    }

    fn map(&mut self, entries: &[Entry], guide: &Guide, context: Context) -> Result<Value, Error> {
        self.budget.allocate(MAP_SIZE)?;
        let mut members = Map::new();
        let mut inherited = BTreeSet::new();
        let mut previous = None;
        for entry in entries {
            let mut add = |walk: &mut Self, (key, value): (String, Value)| match members.entry(key)
            {
                Place::Vacant(place) => {
                    inherited.extend(entry.merged.then(|| place.key().clone()));
                    place.insert(value);
                }
                Place::Occupied(mut place) => {
                    if !entry.merged && !inherited.remove(place.key()) {
                        walk.note_repeated(place.key(), entry);
                    }
                    place.insert(value);
                }
            };
            match self.serialised_members(entry, previous)? {
                Some(all) => all.into_iter().for_each(|member| add(self, member)),
                None => {
                    let member = self.member(entry, entries, guide, context)?;
                    add(self, member);
                }
            }
            previous = Some(entry);
        }
        Ok(Value::Object(members))
    }

    fn member(
        &mut self,
        entry: &Entry,
        siblings: &[Entry],
        guide: &Guide,
        context: Context,
    ) -> Result<(String, Value), Error> {
        let key = self.key(&entry.key)?;
        // In `{ {{ $pairs }} }` the pairs have become one key with no value.
        if context != Context::Block
            && is_blank(&entry.value)
            && is_bare(&entry.key)
            && key.contains(':')
        {
            self.paste(self.masked.slots_in(&entry.key.span));
        }
        let guide = match guide {
            Guide::Field(schema) => Guide::Field(schema.field(self.field_name(&key))),
            Guide::Operation(schema) if key == "value" => {
                let path = self.path_among(siblings)?;
                let last = path.rsplit('/').next().unwrap_or_default();
                self.has_secret_keys |=
                    ITEM_KEYS.contains(&last) && self.masked.is_secret(&entry.value.span);
                self.note_secret_item_key(&entry.value);
                Guide::Field(schema.at_pointer(&path))
            }
            // A token's text can become a part of a key.
            Guide::Operation(_) | Guide::Operations(_) | Guide::Tokens => {
                self.has_secret_keys |= self.masked.is_secret(&entry.value.span);
                Guide::Text
            }
            Guide::Text => Guide::Text,
        };
        let noted = self.placeholders.len();
        let value = self.value(&entry.value, &guide, context)?;
        if self.printed_nothing(entry, &value) {
            self.note(Reason::PrintedNothing, &entry.key, &guide);
        }
        self.note_serialised_text(&entry.value, &value, &guide);
        self.place_under(noted, || key.as_str().into())?;
        Ok((key, value))
    }

    /// Notes a list item whose key is secret, because paths show that key, as in `env/name=TOKEN`.
    fn note_secret_item_key(&mut self, item: &Node) {
        let Content::Mapping(entries) = &item.content else {
            return;
        };
        let may_be_item_key = |key: &Node| {
            scalar(key).is_some_and(|key| ITEM_KEYS.contains(&key.text.as_str()))
                || !self.masked.slots_in(&key.span).is_empty()
        };
        self.has_secret_keys |= entries.iter().any(|Entry { key, value, .. }| {
            self.masked.is_secret(&value.span) && scalar(value).is_some() && may_be_item_key(key)
        });
    }

    /// Whether the entry has no value because its actions printed none.
    fn printed_nothing(&self, entry: &Entry, value: &Value) -> bool {
        if !is_bare(&entry.value) || scalar(&entry.value).is_some_and(|it| it.tag.is_some()) {
            return false;
        }
        if !is_blank(&entry.value) {
            let slots = self.masked.slots_in(&entry.value.span);
            let is_empty = value.is_null() || value.as_str().is_some_and(|it| it.trim().is_empty());
            return is_empty
                && !slots.is_empty()
                && slots.iter().all(|it| it.text.trim().is_empty());
        }
        let after_key = self
            .masked
            .text_in(entry.key.span.end..self.masked.text.len());
        let colon = self.masked.text.len() - after_key.trim_start().len();
        let source = self
            .masked
            .source_of(colon)
            .filter(|_| self.masked.is_literal(colon));
        source.is_none_or(|source| {
            placeholders::action_follows(self.template.source_from(source + 1), self.budget)
        })
    }

    /// In a rule, text that a function made from serialised text is one string.
    fn note_serialised_text(&mut self, node: &Node, value: &Value, guide: &Guide) {
        let slot = self.lone_slot(node).filter(|_| self.author == Author::Rule);
        if slot.is_some_and(|slot| slot.piece.kind == PieceKind::MadeFromSerialised)
            && value.as_str().is_some_and(|text| !text.trim().is_empty())
        {
            self.note(Reason::SerialisedText, node, guide);
        }
    }

    fn note(&mut self, reason: Reason, node: &Node, guide: &Guide) {
        self.placeholders.push(Placeholder {
            reason,
            expects: guide.expects(),
            source: self.masked.source_of(node.span.start),
            reversed_path: Vec::new(),
        });
    }

    /// Records that the placeholders from the index `first` on lie under `step`.
    fn place_under(&mut self, first: usize, step: impl Fn() -> PathStep) -> Result<(), Error> {
        for placeholder in self.placeholders.iter_mut().skip(first) {
            let step = step();
            let length = match &step {
                PathStep::Key(key) => key.len(),
                PathStep::Index(_) => 0,
            };
            self.budget.allocate(VALUE_SIZE + length)?;
            placeholder.reversed_path.push(step);
        }
        Ok(())
    }

    /// Returns the field that `key` refers to, such as `env` for `$setElementOrder/env`.
    fn field_name<'k>(&self, key: &'k str) -> &'k str {
        if self.patch_type != PatchType::Strategic || !is_directive(key) {
            return key;
        }
        key.split_once('/').map_or(key, |(_, field)| field)
    }

    fn path_among(&mut self, operation: &[Entry]) -> Result<String, Error> {
        self.budget.steps(operation.len())?;
        let is_path = |entry: &&Entry| scalar(&entry.key).is_some_and(|key| key.text == "path");
        let path = operation.iter().rfind(is_path);
        let path = path.map(|entry| self.value(&entry.value, &Guide::Text, Context::Block));
        let path = path.transpose()?.unwrap_or_default();
        Ok(path.as_str().unwrap_or_default().to_owned())
    }

    fn source(&self, node: &Node) -> &'d str {
        self.masked.text_in(node.span.clone())
    }

    fn note_repeated(&mut self, key: &str, entry: &Entry) {
        if self.repeated_keys.len() < MOST_REPEATED_KEYS {
            // Naming a public key that repeats a secret key would confirm a guess at the secret.
            let key = if self.has_secret_keys { REDACTED } else { key };
            let message = format!("the key \"{key}\" is repeated; keep one");
            let error = self.masked.error(message, entry.key.span.start);
            self.repeated_keys.push(error);
        }
    }
}

impl Guide {
    fn expects(&self) -> Expects {
        match self {
            Self::Field(schema) => schema.expects(),
            Self::Operations(_) => Expects::List,
            Self::Operation(_) | Self::Tokens => Expects::Map,
            Self::Text => Expects::String,
        }
    }

    fn item(&self) -> Self {
        match self {
            Self::Field(schema) => Self::Field(schema.item()),
            Self::Operations(schema) => Self::Operation(schema.clone()),
            Self::Operation(_) | Self::Tokens | Self::Text => Self::Text,
        }
    }
}
