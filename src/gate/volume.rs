//! Counts what a request has read, so that a refusal for size can name the read and its cure.

use inlay_budget::Limit;
use inlay_kubernetes::Reference;

use crate::problem::Problem;

const MIB: usize = 1 << 20;
/// Less than this is a small part of the budget, and is not why a limit was met.
const NOTABLE_BYTES: usize = 2 * MIB;

#[derive(Default)]
pub(super) struct Volume {
    total: usize,
    largest: Option<Largest>,
    /// Whether a list was read whole because the policy server may not `get` the matching objects.
    lacks_gets: bool,
}

struct Largest {
    /// The read, with its secret parts redacted.
    read: Reference,
    bytes: usize,
    is_masked: bool,
}

impl Volume {
    pub fn add(&mut self, bytes: usize, is_masked: bool, shown: impl FnOnce() -> Reference) {
        self.total = self.total.saturating_add(bytes);
        if self.largest.as_ref().is_none_or(|it| it.bytes < bytes) {
            self.largest = Some(Largest {
                read: shown(),
                bytes,
                is_masked,
            });
        }
    }

    pub fn note_forbidden_gets(&mut self) {
        self.lacks_gets = true;
    }

    /// The refusal for `limit`, if the size of the reads is its likely cause.
    pub fn refusal(&self, limit: Limit) -> Option<Problem> {
        let name = match limit {
            Limit::Work => "work",
            Limit::Memory => "memory",
            _ => return None,
        };
        let largest = self.largest.as_ref();
        let largest = largest.filter(|_| self.total >= NOTABLE_BYTES)?;
        let (read, size) = (&largest.read, mebibytes(largest.bytes));
        let what = match self.total - largest.bytes {
            ..NOTABLE_BYTES => format!("reading {read} takes {size}"),
            _ => format!(
                "the request's reads take {}, and the largest, of {read}, takes {size}",
                mebibytes(self.total)
            ),
        };
        let cure = if self.lacks_gets {
            "grant the policy server's service account get beside list and watch, so that only \
             what a selector matches is read"
                .to_owned()
        } else {
            largest.cure()
        };
        Some(Problem {
            message: format!("{name} limit exceeded: {what}; {cure}"),
            ..limit.into()
        })
    }
}

impl Largest {
    fn cure(&self) -> String {
        let Reference {
            api_version, kind, ..
        } = &self.read;
        match (self.read.is_list(), self.is_masked) {
            (false, _) => "read fewer or smaller objects".to_owned(),
            (true, false) => format!(
                "in lookups.kinds, name the fields that templates use, as in {{apiVersion: \
                 {api_version}, kind: {kind}, list: true, fields: [metadata]}}, or get objects by \
                 name"
            ),
            (true, true) => format!(
                "name fewer fields for {kind} in lookups.kinds, do less with each item, or get \
                 objects by name"
            ),
        }
    }
}

fn mebibytes(bytes: usize) -> String {
    let tenths = bytes.div_ceil(MIB / 10);
    format!("{}.{} MiB", tenths / 10, tenths % 10)
}
