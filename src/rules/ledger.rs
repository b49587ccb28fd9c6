//! Tracks one rule's changes to an object: undoes its last run, and records the current run.

use inlay_budget::Budget;
use inlay_json::Json;
use inlay_patch::PatchType;

use crate::object::{digest, path};
use crate::patching::{Patcher, generated, immutability, tokens};
use crate::problem::Problem;
use crate::settings::Rule;
use crate::undo::repetition::{Past, Repetition};
use crate::undo::{Claims, Generated, Mode, Record, Recorder, RuleEntry, Undone};

fn digest_of(rule: &Rule) -> String {
    let templates = [
        &rule.replace,
        &rule.defaults,
        &rule.patch,
        &rule.patch_template,
    ];
    digest::short(templates.map(|it| it.as_deref().unwrap_or_default()))
}

pub(super) struct Ledger<'l> {
    /// The rule's receipt entry from its last run.
    pub last: Option<&'l RuleEntry>,
    /// The changes of the last run that have been undone.
    pub undone: Vec<Undone<'l>>,
    /// The stored object without the additions of this rule and the later ones.
    stored: Json,
    /// The digest of the rule's templates. `None` if this run is not recorded.
    digest: Option<String>,
    /// Whether the object may hold earlier additions of the rule that `last` does not list.
    may_repeat: bool,
    claims: &'l Claims,
    budget: &'l Budget,
    pub records: Vec<Record>,
    generated: Generated,
    /// Whether the run has done more than its records can undo.
    pub has_overwritten: bool,
    /// The immutable fields that the run would have changed.
    pub held: Vec<String>,
    /// The object as it was before the rule's tokens were brought back.
    with_texts: Json,
}

impl<'l> Ledger<'l> {
    /// Returns a ledger that neither undoes nor records anything.
    pub fn none(object: &Json, claims: &'l Claims, budget: &'l Budget) -> Self {
        Self {
            last: None,
            undone: Vec::new(),
            stored: object.clone(),
            digest: None,
            may_repeat: false,
            claims,
            budget,
            records: Vec::new(),
            generated: Generated::default(),
            has_overwritten: true,
            held: Vec::new(),
            with_texts: object.clone(),
        }
    }

    /// Takes the additions of the `last` run out of both objects.
    pub fn open(
        rule: &Rule,
        (last, may_repeat): (Option<&'l RuleEntry>, bool),
        (stored, sent): (&mut Json, &mut Json),
        claims: &'l Claims,
        budget: &'l Budget,
    ) -> Result<Self, Problem> {
        let undone = last.map(|it| it.undo_additions((stored, sent), claims, budget));
        let undone = undone.transpose()?.unwrap_or_default();
        Ok(Self {
            last,
            may_repeat: may_repeat || undone.iter().any(|it| it.is_incomplete),
            undone,
            digest: Some(digest_of(rule)),
            has_overwritten: false,
            ..Self::none(stored, claims, budget)
        })
    }

    /// Prepares the object for one of the rule's templates. Tokens are restored only here, once the
    /// rule is certain to run, so that a skipped rule leaves no placeholder behind.
    pub fn before_step(
        &mut self,
        patcher: &mut Patcher<'_, '_>,
        patch_type: PatchType,
        object: &Json,
    ) -> Result<Json, Problem> {
        if patch_type == PatchType::Defaults {
            return generated::clear(
                patcher.renderer.request(),
                &self.last_generated(),
                object.clone(),
                self.budget,
            );
        }
        let mut records = self.last.iter().flat_map(|entry| &entry.undo);
        let replaced =
            records.find(|it| it.mode == Mode::Replace && patch_type == PatchType::Replace);
        patcher.removes_twins = replaced.is_none();
        let Some(record) = replaced else {
            return Ok(object.clone());
        };
        let mut undone = record.undo((&self.stored, object), self.claims, self.budget)?;
        if let Some(stored) = &patcher.renderer.request().stored {
            undone.follow_manifest((&self.claims.of(stored), self.claims), self.budget)?;
        }
        let before = undone.object.clone();
        self.with_texts = object.clone();
        self.undone.insert(0, undone);
        Ok(before)
    }

    /// Records what the template did, and returns the object for the next template.
    pub fn after_step(
        &mut self,
        patcher: &mut Patcher<'_, '_>,
        patch_type: PatchType,
        (mut before, mut after): (Json, Json),
    ) -> Result<Json, Problem> {
        let (mode, budget, request) = (
            Mode::of(patch_type),
            self.budget,
            patcher.renderer.request(),
        );
        let is_step = |it: &&Undone<'_>| it.mode.is_same_step(mode);
        let undone = self.undone.iter().find(is_step);
        let is_same_rule = self.last.map(|it| &it.digest) == self.digest.as_ref();
        if let Some(undone) = undone {
            after = undone.keep_places(after, budget)?;
            if !is_same_rule || patcher.renderer.calls.has_used_history {
                tokens::refill(
                    undone,
                    &patcher.effects,
                    &self.with_texts,
                    [&mut before, &mut after],
                    budget,
                )?;
            }
            for token in &undone.lost_tokens {
                patcher.renderer.add_warning(Problem::new(format!(
                    "the text for the token {token} was changed after the rule ran, and no longer \
                     follows its source there; apply the object's manifest again"
                )));
            }
        }
        let given = before.clone();
        if patch_type == PatchType::Defaults {
            let known = (&self.last_generated(), &patcher.effects);
            self.generated = generated::keep(
                patcher.renderer.request(),
                known,
                (&mut before, &mut after),
                budget,
            )?;
        }
        if given.is_same_node(&after) && undone.is_none() {
            return Ok(after);
        }
        if self.may_repeat && request.stored.is_some() {
            let hides_paths = patcher.effects.secrets.is_any();
            let repetition = Repetition {
                past: Past::History,
                mode,
                is_read: &|_| true,
                hides_paths,
                budget,
            };
            (before, after) = repetition.remove(&self.stored, (&before, &after))?;
        }
        let (mut after, held) = immutability::hold(request, &given, after, budget)?;
        let warning = immutability::warning(&held);
        warning
            .into_iter()
            .for_each(|it| patcher.renderer.add_warning(it));
        self.held.extend(held);
        if self.digest.is_some() {
            let (record, has_overwritten) = record(patcher, mode, (&before, &after), budget)?;
            self.has_overwritten |= has_overwritten;
            self.records
                .extend(Some(record).filter(|it| !it.is_empty()));
        }
        if let Some(undone) = undone {
            after = undone.with_others_work(after, budget)?;
        }
        Ok(
            if after.size() == given.size() && after.equals(&given, budget)? {
                given
            } else {
                after
            },
        )
    }

    fn last_generated(&self) -> Generated {
        self.last.map(|it| it.generated.clone()).unwrap_or_default()
    }

    /// Copies the rule's generated values from the stored object, so that a failed run loses none.
    pub fn with_generated(&self, mut object: Json) -> Result<Json, Problem> {
        for field in self.last.iter().flat_map(|it| &it.generated.fields) {
            if path::find(&object, field, self.budget)?.is_none() {
                object = path::copy_into(&object, &self.stored, field, self.budget)?;
            }
        }
        Ok(object)
    }

    /// Returns `object` with the additions of the last run put back.
    pub fn put_back(&self, mut object: Json) -> Result<Json, Problem> {
        for undone in self.undone.iter().filter(|it| it.mode != Mode::Replace) {
            object = undone.put_back(object, &[], self.budget)?.0;
        }
        Ok(object)
    }

    /// `object` without the additions of the last run, but with the items that the request edits.
    pub fn take_back(&self, mut object: Json) -> Result<Json, Problem> {
        for undone in self.undone.iter().filter(|it| it.mode != Mode::Replace) {
            object = undone.with_others_work(object, self.budget)?;
        }
        Ok(object)
    }

    /// The rule's entry in the receipt, if there is anything to undo.
    pub fn entry(&self, rule: &Rule) -> Option<RuleEntry> {
        Some(RuleEntry {
            name: rule.name.clone(),
            digest: self
                .digest
                .clone()
                .filter(|_| !self.records.is_empty() || !self.generated.is_empty())?,
            generated: self.generated.clone(),
            undo: self.records.clone(),
        })
    }
}

fn record(
    patcher: &Patcher<'_, '_>,
    mode: Mode,
    (before, after): (&Json, &Json),
    budget: &Budget,
) -> Result<(Record, bool), Problem> {
    let tokens = if mode == Mode::Replace {
        &patcher.effects.tokens[..]
    } else {
        &[]
    };
    if !tokens.is_empty() {
        tokens::check_none_is_secret(&patcher.effects)
            .map_err(|problem| patcher.renderer.attribute(problem))?;
    }
    let schema = patcher
        .renderer
        .scope
        .schema
        .clone()
        .unwrap_or_else(|| patcher.renderer.context.schema_so_far());
    let has_keyed_items = |pointer: &str| {
        let in_scope = pointer.strip_prefix(&patcher.renderer.scope.pod_template);
        in_scope.is_some_and(|it| schema.at_pointer(it).has_keyed_items())
    };
    let recorder = Recorder {
        mode,
        tokens,
        secrets: &patcher.effects.secrets,
        is_secret_object: patcher.renderer.request().kind.is("", "Secret"),
        has_keyed_items: &has_keyed_items,
        earlier_values: None,
        budget,
    };
    let (record, has_overwritten) = recorder.record(before, after)?;
    let leaves_token =
        !tokens.is_empty() && tokens::check_none_is_in_text(&patcher.effects).is_err();
    Ok((record, has_overwritten || leaves_token))
}
