//! A byte buffer that pays for its memory before it grows.

use std::cell::Cell;

use inlay_budget::{Budget, Limit, MAX_MEMORY};

use crate::error::Result;
use crate::flaw::FlawKind;
use crate::utf8::{characters, is_invalid};
use crate::value::{Str, Value};

const FIRST_CAPACITY: usize = 32;
/// The memory charged for a long string's place in a joining writer, and for the text before it.
const PARTS_SIZE: usize = 64;
const ESCAPE_STEPS: usize = 2;

/// Writes a character, given also the bytes that spell it.
pub(crate) type Escape<'e> = dyn Fn(&mut Writer<'_>, char, &[u8]) -> Result<(), Limit> + 'e;

type Write<'w> = dyn Fn(&mut Writer<'_>, &Value) -> Result<()> + 'w;

/// What all the writers of one rendering share.
pub(crate) struct Formatting {
    /// See [`Host::keeps_values_exact`](crate::Host::keeps_values_exact).
    pub(crate) keeps_values_exact: bool,
    /// Whether the arguments of the running call are stand-ins for secret values of any type.
    pub(crate) is_redacting: Cell<bool>,
    /// What is wrong with the text of the running call or action.
    flaw: Cell<Option<FlawKind>>,
}

impl Formatting {
    pub(crate) fn new(keeps_values_exact: bool) -> Self {
        Self {
            keeps_values_exact,
            is_redacting: Cell::default(),
            flaw: Cell::default(),
        }
    }

    /// Reports that Go's result for the running call is not what an author would mean.
    pub(crate) fn flag(&self, flaw: FlawKind) {
        self.flaw.set(self.flaw.get().max(Some(flaw)));
    }

    pub(crate) fn take_flaw(&self) -> Option<FlawKind> {
        self.flaw.take()
    }
}

/// Builds a string whose size is not known beforehand.
pub(crate) struct Writer<'a> {
    budget: &'a Budget,
    pub(crate) formatting: &'a Formatting,
    bytes: Vec<u8>,
    /// For a joining writer: the text before `bytes`.
    parts: Option<Vec<Str>>,
}

impl<'a> Writer<'a> {
    pub(crate) fn new(budget: &'a Budget, formatting: &'a Formatting) -> Self {
        Self {
            budget,
            formatting,
            bytes: Vec::new(),
            parts: None,
        }
    }

    /// A writer that joins long strings without copying them. Only [`Writer::finish`] gives its text.
    pub(crate) fn joining(self) -> Self {
        let parts = Some(Vec::new());
        Self { parts, ..self }
    }

    /// Another empty writer.
    pub(crate) fn scratch(&self) -> Self {
        Self::new(self.budget, self.formatting)
    }

    pub(crate) fn budget(&self) -> &'a Budget {
        self.budget
    }

    pub(crate) fn as_bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub(crate) fn len(&self) -> usize {
        self.bytes.len()
    }

    #[inline]
    pub(crate) fn push(&mut self, bytes: impl AsRef<[u8]>) -> Result<(), Limit> {
        self.push_bytes(bytes.as_ref())
    }

    pub(crate) fn push_string(&mut self, text: &Str) -> Result<(), Limit> {
        if self.parts.is_none() || !text.is_long() {
            return self.push(text);
        }
        self.end_part()?;
        self.parts.get_or_insert_default().push(text.clone());
        Ok(())
    }

    fn end_part(&mut self) -> Result<(), Limit> {
        self.budget.allocate(PARTS_SIZE + self.bytes.len())?;
        if !self.bytes.is_empty() {
            let part = self.bytes.as_slice().into();
            self.parts.get_or_insert_default().push(part);
            self.bytes.clear();
        }
        Ok(())
    }

    pub(crate) fn push_char(&mut self, character: char) -> Result<(), Limit> {
        self.push(character.encode_utf8(&mut [0; 4]))
    }

    /// Appends `prefix`, then `code` as `digits` lower-case hexadecimal digits.
    pub(crate) fn push_hexadecimal(
        &mut self,
        prefix: &str,
        code: u32,
        digits: u32,
    ) -> Result<(), Limit> {
        self.push(prefix)?;
        (0..digits)
            .rev()
            .filter_map(|place| char::from_digit(code >> (4 * place) & 0xf, 16))
            .try_for_each(|digit| self.push_char(digit))
    }

    /// Flags the text if this item of [`characters`] is a byte that is not UTF-8.
    pub(crate) fn flag_if_invalid(&self, character: char, spelling: &[u8]) {
        if is_invalid(character, spelling) {
            self.formatting.flag(FlawKind::MangledBytes);
        }
    }

    /// Appends `text`. Each character that starts with a byte that is not plain goes to `escape`.
    pub(crate) fn push_escaped(
        &mut self,
        mut text: &[u8],
        is_plain: impl Fn(u8) -> bool,
        escape: &Escape<'_>,
    ) -> Result<(), Limit> {
        self.budget.scan(text.len())?;
        loop {
            let length = text.iter().take_while(|&&byte| is_plain(byte)).count();
            let (plain, rest) = text.split_at_checked(length).unwrap_or_default();
            self.push(plain)?;
            let Some((character, spelling)) = characters(rest).next() else {
                return Ok(());
            };
            self.budget.steps(ESCAPE_STEPS)?;
            escape(self, character, spelling)?;
            text = rest.get(spelling.len()..).unwrap_or_default();
        }
    }

    /// Has `write` append each of the values, with `separator` between them.
    pub(crate) fn push_separated(
        &mut self,
        values: &[Value],
        separator: &[u8],
        write: &Write<'_>,
    ) -> Result<()> {
        for (index, value) in values.iter().enumerate() {
            if index > 0 {
                self.push(separator)?;
            }
            write(self, value)?;
        }
        Ok(())
    }

    /// Appends `byte`, `count` times.
    pub(crate) fn fill(&mut self, byte: u8, count: usize) -> Result<(), Limit> {
        self.reserve(count)?;
        self.bytes.resize(self.bytes.len() + count, byte);
        Ok(())
    }

    /// Makes room for `more` bytes.
    #[inline]
    pub(crate) fn reserve(&mut self, more: usize) -> Result<(), Limit> {
        if more > self.bytes.capacity() - self.bytes.len() {
            self.grow(more)?;
        }
        Ok(())
    }

    pub(crate) fn into_bytes(self) -> Vec<u8> {
        self.bytes
    }

    /// Copies the text into a string, which its receiver pays for. If that could not be done, no
    /// copy is made and the next charge fails.
    pub(crate) fn finish(mut self) -> Str {
        if self.parts.as_ref().is_some_and(|parts| !parts.is_empty()) {
            let ended = self.end_part();
            let parts = self.parts.unwrap_or_default();
            let joined = ended.and_then(|()| Str::joined(parts, self.budget));
            return joined.unwrap_or_default();
        }
        if self.budget.memory_spent() + self.len() > MAX_MEMORY {
            self.budget.exceed(Limit::Memory);
            return Str::default();
        }
        self.bytes.into()
    }

    fn push_bytes(&mut self, bytes: &[u8]) -> Result<(), Limit> {
        self.reserve(bytes.len())?;
        self.bytes.extend_from_slice(bytes);
        Ok(())
    }

    fn grow(&mut self, more: usize) -> Result<(), Limit> {
        let needed = self.bytes.len().saturating_add(more);
        let capacity = needed.max(self.bytes.capacity() * 2).max(FIRST_CAPACITY);
        self.budget.allocate(capacity)?;
        self.bytes.reserve_exact(capacity - self.bytes.len());
        Ok(())
    }
}
