//! Reads the format of `printf`, and reports its faults in the text as Go does.

use super::spec::Spec;
use super::value::{write_argument, write_with_type};
use crate::error::Result;
use crate::flaw::FlawKind;
use crate::utf8::first_character;
use crate::value::Value;
use crate::writer::Writer;

/// Go ignores a width or a precision beyond this.
const LARGEST_COUNT: usize = 1_000_000;
const VERB_STEPS: usize = 2;

struct Printer<'a, 'w> {
    out: &'a mut Writer<'w>,
    format: &'a [u8],
    arguments: &'a [Value],
    next: usize,
    /// Whether any verb has named its argument, as `%[2]d` does.
    is_reordered: bool,
    has_bad_index: bool,
    /// Remembered so that a format full of `%[` is not searched again for each.
    has_closing_bracket: bool,
}

pub(crate) fn printf(out: &mut Writer<'_>, format: &[u8], arguments: &[Value]) -> Result<()> {
    let mut printer = Printer {
        out,
        format,
        arguments,
        next: 0,
        is_reordered: false,
        has_bad_index: false,
        has_closing_bracket: true,
    };
    loop {
        let length = printer
            .format
            .iter()
            .take_while(|&&byte| byte != b'%')
            .count();
        let text = printer.take(length);
        printer.out.push(text)?;
        if !printer.eat(b'%') {
            return printer.write_extra_arguments();
        }
        printer.verb()?;
    }
}

impl<'a> Printer<'a, '_> {
    fn take(&mut self, length: usize) -> &'a [u8] {
        let (taken, rest) = self
            .format
            .split_at_checked(length)
            .unwrap_or((self.format, &[]));
        self.format = rest;
        taken
    }

    fn eat(&mut self, byte: u8) -> bool {
        self.format.first() == Some(&byte) && !self.take(1).is_empty()
    }

    fn complain(&mut self, complaint: &str) -> Result<()> {
        self.out.formatting.flag(FlawKind::BadFormat);
        Ok(self.out.push(complaint)?)
    }

    fn verb(&mut self) -> Result<()> {
        self.out.budget().steps(VERB_STEPS)?;
        self.has_bad_index = false;
        let mut spec = self.flags();
        let mut follows_index = self.width(&mut spec)?;
        if self.format.len() > 1 && self.eat(b'.') {
            self.has_bad_index |= follows_index;
            follows_index = self.precision(&mut spec)?;
        }
        if !follows_index {
            self.index();
        }
        let Some((verb, length)) = first_character(self.format) else {
            return self.complain("%!(NOVERB)");
        };
        self.take(length);
        spec.verb = verb;
        if matches!(verb, 'v' | 'w') {
            spec = Spec {
                go_syntax: spec.sharp,
                sharp: false,
                plus: false,
                ..spec
            };
        }
        match self.arguments.get(self.next) {
            _ if verb == '%' => Ok(self.out.push("%")?),
            _ if self.has_bad_index => Ok(spec.write_complaint(self.out, "(BADINDEX)")?),
            None => Ok(spec.write_complaint(self.out, "(MISSING)")?),
            Some(argument) => {
                self.next += 1;
                write_argument(self.out, argument, &spec)
            }
        }
    }

    fn flags(&mut self) -> Spec {
        let mut spec = Spec::PLAIN;
        loop {
            match self.format.first() {
                Some(b'#') => spec.sharp = true,
                Some(b'0') => spec.zero = true,
                Some(b'+') => spec.plus = true,
                Some(b'-') => spec.minus = true,
                Some(b' ') => spec.space = true,
                _ => return spec,
            }
            self.take(1);
        }
    }

    /// Reads the width, and tells whether an index is the last thing read.
    fn width(&mut self, spec: &mut Spec) -> Result<bool> {
        let follows_index = self.index();
        if !self.eat(b'*') {
            let width = self.count();
            self.has_bad_index |= follows_index && width.is_some();
            spec.width = width.unwrap_or(0);
            return Ok(follows_index);
        }
        match self.count_argument() {
            Some((is_negative, width)) => {
                *spec = Spec {
                    width,
                    minus: spec.minus || is_negative,
                    ..*spec
                }
            }
            None => self.complain("%!(BADWIDTH)")?,
        }
        Ok(false)
    }

    /// Reads the precision, and tells whether an index is the last thing read.
    fn precision(&mut self, spec: &mut Spec) -> Result<bool> {
        let follows_index = self.index();
        if !self.eat(b'*') {
            spec.precision = Some(self.count().unwrap_or(0));
            return Ok(follows_index);
        }
        match self.count_argument() {
            Some((false, precision)) => spec.precision = Some(precision),
            _ => self.complain("%!(BADPREC)")?,
        }
        Ok(false)
    }

    /// Reads digits. A number that is far too large swallows the rest of the format.
    fn count(&mut self) -> Option<usize> {
        let length = self
            .format
            .iter()
            .take_while(|byte| byte.is_ascii_digit())
            .count();
        let count = parse_count(self.take(length));
        if length > 0 && count.is_none() {
            self.format = &[];
        }
        count
    }

    /// The sign and the size of the argument that `*` takes.
    fn count_argument(&mut self) -> Option<(bool, usize)> {
        let argument = self.arguments.get(self.next)?;
        self.next += 1;
        let number = argument.as_integer()?;
        let count = usize::try_from(number.unsigned_abs()).ok()?;
        (count <= LARGEST_COUNT).then_some((number < 0, count))
    }

    /// Reads `[n]` if it is next, and tells whether it was well formed.
    fn index(&mut self) -> bool {
        if !self.eat(b'[') {
            return false;
        }
        self.is_reordered = true;
        let may_close = self.has_closing_bracket && self.format.len() > 1;
        let end = may_close
            .then(|| memchr::memchr(b']', self.format))
            .flatten();
        self.has_closing_bracket = end.is_some();
        let ordinal = end.and_then(|end| parse_count(self.take(end + 1).get(..end)?));
        match ordinal.filter(|ordinal| (1..=self.arguments.len()).contains(ordinal)) {
            Some(ordinal) => self.next = ordinal - 1,
            None => self.has_bad_index = true,
        }
        ordinal.is_some()
    }

    fn write_extra_arguments(mut self) -> Result<()> {
        let extra = self.arguments.get(self.next..).unwrap_or_default();
        if self.is_reordered || extra.is_empty() {
            return Ok(());
        }
        for (index, argument) in extra.iter().enumerate() {
            self.complain(if index == 0 { "%!(EXTRA " } else { ", " })?;
            write_with_type(self.out, argument, &Spec::PLAIN)?;
        }
        Ok(self.out.push(")")?)
    }
}

fn parse_count(digits: &[u8]) -> Option<usize> {
    let count = digits.iter().try_fold(0, |sum, &digit| {
        let digit = char::from(digit).to_digit(10)?;
        (sum <= LARGEST_COUNT).then(|| sum * 10 + digit as usize)
    });
    count.filter(|_| !digits.is_empty())
}
