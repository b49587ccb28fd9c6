//! A verb of `printf` with its flags, and the padding that they ask for.

use inlay_budget::Limit;

use crate::flaw::FlawKind;
use crate::utf8::characters;
use crate::writer::Writer;

#[derive(Clone, Copy)]
pub(super) struct Spec {
    pub(super) verb: char,
    pub(super) plus: bool,
    pub(super) minus: bool,
    pub(super) sharp: bool,
    pub(super) space: bool,
    pub(super) zero: bool,
    /// `%#v`.
    pub(super) go_syntax: bool,
    pub(super) width: usize,
    pub(super) precision: Option<usize>,
}

impl Spec {
    /// `%v`.
    pub(super) const PLAIN: Self = Self {
        verb: 'v',
        plus: false,
        minus: false,
        sharp: false,
        space: false,
        zero: false,
        go_syntax: false,
        width: 0,
        precision: None,
    };

    pub(super) fn leaves_text_as_it_is(&self) -> bool {
        matches!(self.verb, 's' | 'v')
            && !self.go_syntax
            && self.width == 0
            && self.precision.is_none()
    }

    pub(super) fn pads_with_zeros(&self) -> bool {
        self.zero && !self.minus
    }

    pub(super) fn without_zeros(&self) -> Self {
        Self {
            zero: false,
            ..*self
        }
    }

    /// What stands before a number.
    pub(super) fn sign(&self, is_negative: bool) -> &'static str {
        match (is_negative, self.plus, self.space) {
            (true, ..) => "-",
            (_, true, _) => "+",
            (.., true) => " ",
            _ => "",
        }
    }

    /// Writes `text`, filled out to the width in characters.
    pub(super) fn pad(&self, out: &mut Writer<'_>, text: &[u8]) -> Result<(), Limit> {
        if self.width == 0 {
            return out.push(text);
        }
        out.budget().scan(self.width.min(text.len()) * 2)?;
        let length = characters(text).take(self.width).count();
        self.around(out, length, &|out| out.push(text))
    }

    /// Fills out to the width what `write` writes, which is `length` characters.
    pub(super) fn around(
        &self,
        out: &mut Writer<'_>,
        length: usize,
        write: &dyn Fn(&mut Writer<'_>) -> Result<(), Limit>,
    ) -> Result<(), Limit> {
        let padding = self.width.saturating_sub(length);
        if self.minus {
            write(out)?;
            return out.fill(b' ', padding);
        }
        out.fill(if self.zero { b'0' } else { b' ' }, padding)?;
        write(out)
    }

    /// Starts one of Go's complaints about a verb, such as `%!d(MISSING)`.
    pub(super) fn write_complaint(
        &self,
        out: &mut Writer<'_>,
        complaint: &str,
    ) -> Result<(), Limit> {
        out.formatting.flag(FlawKind::BadFormat);
        out.push("%!")?;
        out.push_char(self.verb)?;
        out.push(complaint)
    }
}
