//! Keys and scalars: filled with what was printed, then typed.

use inlay_patch::{Expects, PatchType};
use inlay_template::PieceKind;
use inlay_yaml::{Node, Scalar, Style};
use serde_json::Value;

use super::Walk;
use crate::fill::fill;
use crate::mask::{MARKER, Slot};
use crate::nodes::scalar;
use crate::paste::{self, Context};
use crate::{Author, Error, typing};

impl<'d, 'r> Walk<'d, 'r> {
    pub(super) fn key(&mut self, node: &Node) -> Result<String, Error> {
        let masked = self.masked;
        self.has_secret_keys |= masked.is_secret(&node.span);
        let unreadable = |error| masked.yaml_error(&error, node.span.start);
        let not_text = || masked.error("a key must be text", node.span.start);
        let scalar = scalar(node).ok_or_else(not_text)?;
        if self.masked.slots_in(&node.span).is_empty() {
            self.budget.allocate(2 * scalar.text.len())?;
            if self.patch_type == PatchType::Replace {
                return Ok(scalar.text.clone());
            }
            return scalar.key().map_err(unreadable);
        }
        let key = match self.serialised_value(node)? {
            Some(Value::String(text)) => text,
            Some(Value::Array(_) | Value::Object(_) | Value::Null) => return Err(not_text()),
            _ => self.filled(node, scalar)?,
        };
        self.refuse_directive(&key, self.masked.source_of(node.span.start))?;
        Ok(key)
    }

    pub(super) fn scalar(
        &mut self,
        node: &Node,
        scalar: &Scalar,
        expects: Expects,
        context: Context,
    ) -> Result<Value, Error> {
        let masked = self.masked;
        let unreadable = |error| masked.yaml_error(&error, node.span.start);
        let slots = masked.slots_in(&node.span);
        if slots.is_empty() {
            self.budget.allocate(scalar.text.len())?;
            self.budget.steps(4)?;
            return match scalar.resolve().map_err(unreadable)? {
                Value::Number(_) | Value::Bool(_) if self.patch_type == PatchType::Replace => {
                    Ok(scalar.text.as_str().into())
                }
                value => Ok(value),
            };
        }
        if let Some(value) = self.serialised_value(node)? {
            return Ok(value);
        }
        let text = self.filled(node, scalar)?;
        if scalar.tag.is_some() {
            let (style, tag) = (scalar.style, scalar.tag.clone());
            return Scalar { text, style, tag }.resolve().map_err(unreadable);
        }
        if scalar.style != Style::Plain || expects == Expects::String {
            return Ok(text.into());
        }
        self.bare(node, text, expects, context)
    }

    /// Types printed text that is not in quotes or a block scalar.
    fn bare(
        &mut self,
        node: &Node,
        text: String,
        expects: Expects,
        context: Context,
    ) -> Result<Value, Error> {
        self.budget.steps(16)?;
        self.budget.scan(4 * text.len())?;
        let may_paste = self.author == Author::Annotation && paste::may_be_yaml(&text);
        self.guessed |=
            expects == Expects::Anything && (may_paste || typing::literal(&text).is_some());
        let lone = self.lone_slot(node);
        let was_string = lone.is_none_or(|slot| slot.piece.kind != PieceKind::Scalar);
        if let Some(value) = typing::typed(&text, was_string, expects) {
            return Ok(value);
        }
        let is_yaml = match expects {
            Expects::Map | Expects::List => true,
            Expects::StringOrInteger | Expects::StringOrNumber => false,
            _ => may_paste && paste::is_yaml(node, context, self.masked, self.budget)?,
        };
        if is_yaml {
            self.paste(self.masked.slots_in(&node.span));
        }
        Ok(text.into())
    }

    pub(super) fn paste(&mut self, slots: &[Slot<'_>]) {
        if self.author == Author::Annotation {
            self.to_paste.extend(slots.iter().map(|slot| slot.index));
        }
    }

    /// Returns the slot if `node` is a plain scalar that holds one marker and nothing else.
    pub(super) fn lone_slot(&self, node: &Node) -> Option<&'d Slot<'r>> {
        let is_marker =
            |it: &Scalar| it.text == MARKER && it.style == Style::Plain && it.tag.is_none();
        scalar(node).filter(|scalar| is_marker(scalar))?;
        self.masked.slots_in(&node.span).first()
    }

    fn filled(&self, node: &Node, scalar: &Scalar) -> Result<String, Error> {
        let source = self.source(node);
        // Skip a block scalar's header: a value printed in its comment is not part of the scalar.
        let header = match scalar.style {
            Style::Literal | Style::Folded => source.find('\n').unwrap_or(source.len()),
            _ => 0,
        };
        let slots = self
            .masked
            .slots_in(&(node.span.start + header..node.span.end));
        fill(scalar, source, slots, self.budget).map_err(|error| {
            let source = self.masked.source_of(node.span.start);
            error.at(source)
        })
    }
}
