//! A patch, and the stages of applying it: merge, compare, check, write.

use inlay_budget::{Budget, Limit, MAX_OPERATIONS};
use inlay_json::{Json, Kind};
use serde_json::Value;

use crate::node::{Node, describe};
use crate::path::steps_of;
use crate::replace::Tokens;
use crate::rfc::operation::Operation;
use crate::{
    Error, PatchType, Patched, Schema, apply, changes, check, defaults, document, replace, rfc,
    strategic, write,
};

/// A change to an object.
#[derive(Clone, Debug)]
pub struct Patch(Change);

#[derive(Clone, Debug)]
enum Change {
    Merge(PatchType, Value),
    Replace {
        tokens: Tokens,
        left_alone: Vec<String>,
    },
}

impl Patch {
    /// Checks that `document` has the shape of a patch of this type. Null is a patch that changes
    /// nothing, except as a merge patch, where it would replace the object.
    pub fn new(patch_type: PatchType, mut document: Value) -> Result<Self, Error> {
        if patch_type == PatchType::Replace {
            let (tokens, left_alone) = (Tokens::new(document)?, Vec::new());
            return Ok(Self(Change::Replace { tokens, left_alone }));
        }
        document::normalize(&mut document, 0)?;
        match (patch_type, &document) {
            (PatchType::Json, Value::Array(operations)) => {
                if operations.len() > MAX_OPERATIONS {
                    return Err(Limit::Operations.into());
                }
                for (index, operation) in operations.iter().enumerate() {
                    Operation::read(index, operation)?;
                }
            }
            (PatchType::Strategic | PatchType::Merge | PatchType::Apply, Value::Object(_))
            | (PatchType::Strategic | PatchType::Json | PatchType::Apply, Value::Null) => {}
            (PatchType::Defaults, Value::Object(_) | Value::Null) => defaults::check(&document)?,
            _ => return Err(wrong_shape(patch_type, Node::Given(&document).kind())),
        }
        Ok(Self(Change::Merge(patch_type, document)))
    }

    /// Makes a `Replace` patch skip these JSON pointers, which are relative to the patch's target.
    /// A pointer that ends in `/*` skips the values of a map, but not its keys.
    #[must_use]
    pub fn leaving_alone(mut self, pointers: Vec<String>) -> Self {
        if let Change::Replace { left_alone, .. } = &mut self.0 {
            *left_alone = pointers;
        }
        self
    }

    /// Marks the document as an edited copy of the object, as `toJson .spec | replace` prints. A
    /// list that has kept its length has then lost no item, even if the items' names differ.
    pub fn rewriting(
        mut self,
        target: &Json,
        schema: &Schema,
        budget: &Budget,
    ) -> Result<Self, Error> {
        if let Change::Merge(PatchType::Strategic, document) = &mut self.0 {
            strategic::allow_renaming(document, target, schema, budget)?;
        }
        Ok(self)
    }

    /// The patch document, or `None` for a `Replace` patch.
    pub fn document(&self) -> Option<&Value> {
        match &self.0 {
            Change::Merge(_, document) => Some(document),
            Change::Replace { .. } => None,
        }
    }

    /// Whether a custom resource's schema could change how this patch merges. If not,
    /// [`Schema::schemaless`] gives the same object, though it checks types only in `metadata`.
    pub fn needs_schema(&self) -> bool {
        let Change::Merge(patch_type, document) = &self.0 else {
            return false;
        };
        let members = document.as_object().into_iter().flatten();
        let mut own_fields = members.filter(|(key, _)| *key != "metadata");
        match patch_type {
            PatchType::Strategic | PatchType::Defaults => own_fields.any(strategic::depends_on_crd),
            // Any map may be atomic, and any field nullable.
            PatchType::Apply => own_fields
                .any(|(_, value)| value.is_object() || value.is_array() || value.is_null()),
            PatchType::Merge | PatchType::Json | PatchType::Replace => false,
        }
    }

    /// Applies the patch to `object`, whose schema is `schema`.
    pub fn apply(&self, object: &Json, schema: &Schema, budget: &Budget) -> Result<Patched, Error> {
        let patched = self.run(object, None, schema, budget);
        // A CRD that ran out of budget looks like no schema, so the result cannot be trusted.
        budget.check()?;
        patched
    }

    /// Applies the patch to a part of an object, which lies at `pointer` and has `schema`.
    ///
    /// Gives `None` for a strategic merge patch with `$patch: delete` at its root.
    /// [`with_items`](crate::with_items) puts items back.
    pub fn apply_to_item(
        &self,
        item: &Json,
        pointer: &str,
        schema: &Schema,
        budget: &Budget,
    ) -> Result<Option<Patched>, Error> {
        if let Change::Merge(PatchType::Strategic, document) = &self.0
            && strategic::is_deletion(document)
        {
            return Ok(None);
        }
        let patched = self.run(item, Some(pointer), schema, budget);
        budget.check()?;
        patched.map(Some)
    }

    /// `item_at` is the pointer to `target`, unless that is the whole object.
    fn run(
        &self,
        target: &Json,
        item_at: Option<&str>,
        schema: &Schema,
        budget: &Budget,
    ) -> Result<Patched, Error> {
        let takes_any_item = match &self.0 {
            Change::Merge(_, document) => !document.is_object(),
            Change::Replace { .. } => true,
        };
        if target.kind() != Kind::Object && !(takes_any_item && item_at.is_some()) {
            let found = describe(target.kind());
            return Err(Error::new(format!(
                "only a map can be patched, not {found}"
            )));
        }
        let check_envelope = |result: &Node| match item_at {
            None => check::envelope(&Node::Kept(target), result, budget),
            Some(_) => Ok(()),
        };
        let prefix = item_at.unwrap_or_default();
        let (patch_type, document) = match &self.0 {
            Change::Merge(patch_type, document) => (*patch_type, document),
            Change::Replace { tokens, left_alone } => {
                let patched = replace::apply(target, tokens, left_alone, prefix, schema, budget)?;
                if patched.is_changed {
                    check_envelope(&Node::Moved(&patched.object))?;
                }
                return Ok(patched);
            }
        };
        let result = merge(patch_type, Node::Kept(target), document, schema, budget)?;
        if !changes::is_changed(target, &result, budget)? {
            return Patched::new(target.clone(), false, budget);
        }
        check_envelope(&result)?;
        let prefix = &steps_of(prefix);
        let unknown_fields =
            check::against_schema(target, &result, document, prefix, schema, budget)?;
        Ok(Patched {
            unknown_fields,
            ..Patched::new(write::to_json(&result, budget)?, true, budget)?
        })
    }
}

fn merge<'a>(
    patch_type: PatchType,
    object: Node<'a>,
    document: &'a Value,
    schema: &Schema,
    budget: &Budget,
) -> Result<Node<'a>, Error> {
    match (patch_type, document) {
        (_, Value::Null) => Ok(object),
        (_, Value::Array(operations)) => rfc::json::apply(object, operations, budget),
        (PatchType::Defaults, _) => defaults::fill(object, document, schema, budget),
        (PatchType::Strategic, _) => strategic::merge(object, document, schema, budget),
        (PatchType::Apply, _) => apply::merge(object, document, schema, budget),
        _ => rfc::merge::apply(object, document, budget),
    }
}

fn wrong_shape(patch_type: PatchType, found: Kind) -> Error {
    if patch_type == PatchType::Defaults {
        return Error::new(format!("defaults must be a map, not {}", describe(found)));
    }
    let (expected, other_kind, other_type) = match patch_type {
        PatchType::Json => ("a list of operations", Kind::Object, PatchType::Strategic),
        _ => ("a map", Kind::List, PatchType::Json),
    };
    let mut message = format!(
        "a patch of type {} must be {expected}, not {}",
        patch_type.media_type(),
        describe(found)
    );
    if found == other_kind {
        message += &format!(
            "; change the patch, or its type to {}",
            other_type.media_type()
        );
    }
    Error::new(message)
}
