//! Applies a `replace` patch, and refuses a map of tokens that was given another patch type.

use inlay_json::Json;
use inlay_patch::{Error, Expects, Patch, PatchType, Patched, Schema, is_directive};
use serde_json::Value;

use super::patcher::{Applied, Patcher};
use super::{tokens, twins};
use crate::gate::Rights;
use crate::object::path;
use crate::problem::Problem;

impl Patcher<'_, '_> {
    pub(super) fn replace(
        &mut self,
        map: Value,
        target: &Json,
        refusal: &dyn Fn(Error) -> Problem,
    ) -> Result<Applied, Problem> {
        let pairs = map.as_object().into_iter().flatten();
        let pairs =
            pairs.filter_map(|(token, text)| Some((token.clone(), text.as_str()?.to_owned())));
        self.effects.tokens.extend(pairs);
        let mut given = target.clone();
        let on_names = Patch::new(PatchType::Replace, map.clone()).map_err(refusal)?;
        let stored = self.renderer.scope.old_object.as_ref();
        // Under `forEach`, the caller removes twins from the whole object instead.
        if let Some(stored) =
            stored.filter(|_| self.removes_twins && self.renderer.scope.item.is_empty())
        {
            given = twins::remove(&on_names, stored, &given, &self.renderer.budget)?;
        }
        let schema = self.renderer.schema(false)?;
        let mut patched = self.replaced(map.clone(), &given, &schema, refusal)?;
        if patched.as_ref().is_some_and(|it| it.depends_on_schema)
            && !self.renderer.is_schema_known()
        {
            let schema = self.renderer.schema(true)?;
            patched = self.replaced(map, &given, &schema, refusal)?;
        }
        let Some(patched) = patched.filter(|patched| patched.is_changed) else {
            return Ok(Applied::Unchanged);
        };
        self.effects.replaced_tokens.extend(patched.replaced_tokens);
        Ok(Applied::Changed(patched.object))
    }

    fn replaced(
        &mut self,
        map: Value,
        target: &Json,
        schema: &Schema,
        refusal: &dyn Fn(Error) -> Problem,
    ) -> Result<Option<Patched>, Problem> {
        let (template, item) = (&self.renderer.scope.pod_template, &self.renderer.scope.item);
        let left_alone = tokens::left_alone(self.renderer.request(), template, item);
        let target = match item.is_empty() {
            true => self
                .renderer
                .context
                .decoded(target, &self.renderer.budget)?,
            false => target.clone(),
        };
        let patch = Patch::new(PatchType::Replace, map)
            .map_err(refusal)?
            .leaving_alone(left_alone);
        self.merge(&patch, &target, schema).map_err(refusal)
    }

    /// The scope's object without the twins of the items whose tokens have been replaced so far.
    pub fn without_twins(&self) -> Result<Json, Problem> {
        let stored = self.renderer.scope.old_object.as_ref();
        let Some(stored) = stored.filter(|_| self.removes_twins) else {
            return Ok(self.renderer.scope.object.clone());
        };
        let patch = Patch::new(
            PatchType::Replace,
            self.effects.tokens.iter().cloned().collect(),
        )?;
        twins::remove(
            &patch,
            stored,
            &self.renderer.scope.object,
            &self.renderer.budget,
        )
    }

    /// Fails if a top-level key of a merge `document` is really a token in `target`. The API server
    /// would drop that key as an unknown field, and store every placeholder.
    pub(super) fn refuse_tokens(&mut self, document: &Value, target: &Json) -> Result<(), Problem> {
        let schema = self.renderer.schema(false)?;
        let mut marks = serde_json::Map::new();
        for (key, value) in document.as_object().into_iter().flatten() {
            self.renderer.budget.steps(4)?;
            let is_text = value.is_string() || value.is_number() || value.is_boolean();
            if is_text
                && may_be_token(key, &schema)
                && path::child(target, key, &self.renderer.budget)?.is_none()
            {
                marks.insert(key.clone(), format!("{key}\0").into());
            }
        }
        if marks.is_empty() {
            return Ok(());
        }
        let marked = self.replaced(marks.into(), target, &Schema::schemaless(), &Problem::from)?;
        if marked.is_none_or(|it| it.replaced_tokens.is_empty()) {
            return Ok(());
        }
        let cure = match self.renderer.rights {
            Rights::Administrator => "move it to the rule's replace".to_owned(),
            _ => format!(
                "add the annotation {}: replace",
                self.renderer.settings().annotations.type_key()
            ),
        };
        Err(Problem::new(format!(
            "the patch is a map of tokens, since the object has one of its keys as text and not \
             as a field; {cure}"
        )))
    }
}

/// Whether `key` may be a token. Without a schema, a camelCase key is assumed to be a field.
fn may_be_token(key: &str, schema: &Schema) -> bool {
    let is_camel_case = key.starts_with(|it: char| it.is_ascii_lowercase())
        && key.chars().all(|it| it.is_ascii_alphanumeric());
    let field = schema.field(key);
    let is_open = field.expects() == Expects::Anything;
    !key.is_empty() && !is_directive(key) && (field.is_unknown() || (is_open && !is_camel_case))
}
