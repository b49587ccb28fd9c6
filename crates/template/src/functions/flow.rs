//! How provenance flows from a function's arguments to its result.

use inlay_budget::{Budget, Limit};

use crate::flaw::FlawKind;
use crate::value::{Data, Map, Provenance, Value};
use crate::{Flaw, PieceKind, Serialiser};

/// No longer text is kept in a redacted form, since a message would not show it.
pub(crate) const LONGEST_REDACTED: usize = 4096;

/// What a function's result owes to its arguments.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Flow {
    /// The default: it is made from all that is in them. A boolean is the answer to a question, so
    /// it has no flaws.
    Computing,
    /// Like `Computing`, and it holds their text, so a message can show the parts that are public.
    Printing,
    /// Like `Computing`, and it does not matter in what notation they were written.
    Hashing,
    /// It is, counts or holds parts of them. Those parts keep their own provenance.
    Selecting,
    /// The function passes provenance on by itself.
    SelfTracing,
}

impl Flow {
    /// The provenance that `function` gives to its `result`.
    pub(super) fn provenance(
        self,
        function: &str,
        arguments: &[Value],
        result: &Value,
        budget: &Budget,
    ) -> Result<Provenance, Limit> {
        let mut provenance = match (self, &result.0) {
            (Self::SelfTracing, _) => return Ok(Provenance::default()),
            (Self::Selecting, _) => return Ok(selected_from(arguments, function, result, budget)),
            (_, Data::Bool(_)) if arguments.iter().any(|it| it.1.is_secret()) => {
                return Ok(Provenance::secret());
            }
            (_, Data::Bool(_)) => return Ok(Provenance::default()),
            _ => made_from(arguments, function, budget)?,
        };
        if !can_hold_null(result) {
            for null in arguments.iter().filter(|it| it.is_nil() && !it.is_absent()) {
                provenance.inherit(&null.flaw_of_using(function, budget), budget);
            }
        }
        if replaces_invalid_bytes(arguments, result, budget)? {
            let flaw = Flaw::of(FlawKind::MangledBytes, function);
            provenance.inherit(&Provenance::flawed(flaw), budget);
        }
        if !provenance.flaws().is_empty() {
            let is_serialised = result.as_string().is_some_and(|it| it.is_from_serialiser());
            provenance.change(budget, |marks| self.ease(&mut marks.flaws, is_serialised));
        }
        Ok(provenance)
    }

    /// Go's notation for a map or a list does no harm once a function has hashed or rewritten it.
    fn ease(self, flaws: &mut Vec<Flaw>, is_serialised: bool) {
        use FlawKind::{ListNotation, MapNotation, SingleItemList};
        match self {
            Self::Hashing => {
                flaws.retain(|it| !matches!(it.kind, SingleItemList | ListNotation | MapNotation));
            }
            Self::Computing if !is_serialised => flaws
                .iter_mut()
                .for_each(|flaw| flaw.is_error &= flaw.kind != ListNotation),
            _ => {}
        }
    }
}

/// The provenance of what `function` makes from all that is in `values`.
pub(crate) fn made_from(
    values: &[Value],
    function: &str,
    budget: &Budget,
) -> Result<Provenance, Limit> {
    let mut provenance = Provenance::default();
    for value in values {
        value.for_each_part(budget, &mut |part| {
            provenance.inherit(&part.provenance(budget), budget);
            if part.is_absent() || part.as_map().is_some_and(is_absent_object) {
                provenance.inherit(&part.flaw_of_using(function, budget), budget);
            }
        })?;
    }
    Ok(provenance)
}

/// The provenance of a `result` that `function` picked from, or by, `arguments`.
pub(super) fn selected_from(
    arguments: &[Value],
    function: &str,
    result: &Value,
    budget: &Budget,
) -> Provenance {
    let mut provenance = Provenance::default();
    for argument in arguments {
        let theirs = argument.provenance(budget);
        if argument.is_nil() {
            if !result.is_true() {
                provenance.inherit(&argument.flaw_of_using(function, budget), budget);
            }
        } else if !argument.holds_values() {
            provenance.inherit_from_key(&theirs, budget);
        } else if !theirs.is_empty() && (argument.is_true() || !result.is_true()) {
            // An empty list or map has added nothing to a result that is not empty.
            provenance.inherit(&theirs, budget);
        }
    }
    provenance
}

fn is_absent_object(map: &Map) -> bool {
    map.not_found_description().is_some() && map.is_empty()
}

fn can_hold_null(result: &Value) -> bool {
    use Serialiser::{Json, Yaml};
    let pieces = result.as_string().map_or(&[][..], |text| text.pieces());
    matches!(pieces, [only] if matches!(only.kind, PieceKind::Serialised(Json | Yaml)))
}

/// Whether `result` has U+FFFD where an argument has bytes that are not UTF-8.
fn replaces_invalid_bytes(
    arguments: &[Value],
    result: &Value,
    budget: &Budget,
) -> Result<bool, Limit> {
    let has_replacement = |text: &[u8]| {
        memchr::memchr_iter(0xef, text)
            .any(|at| text.get(at..at + 3) == Some("\u{fffd}".as_bytes()))
    };
    // A joined string is not read before it has to be, and its writer has flagged what it changed.
    let text = result.as_string().filter(|text| !text.is_joined());
    if !text.is_some_and(|text| has_replacement(text)) {
        return Ok(false);
    }
    let (mut has_invalid, mut length) = (false, 0);
    for argument in arguments {
        argument.for_each_part(budget, &mut |part| {
            if let Some(text) = part.as_string().filter(|_| !has_invalid) {
                has_invalid = text.as_str().is_none();
                length += text.len();
            }
        })?;
    }
    budget.scan(length)?;
    Ok(has_invalid)
}
