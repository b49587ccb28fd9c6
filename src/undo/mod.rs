//! Records how to undo a patch's run, and undoes it at the next update.
//!
//! A patch never meets its own output: an update is first taken back to what the requester wrote.
//! `docs/receipt.md` describes the record.

mod align;
mod claims;
mod deleted_rule;
mod format;
mod graft;
mod locate;
mod overruled;
mod places;
mod record;
mod recording;
pub(crate) mod repetition;
mod reverting;
mod reverting_lists;
mod rules_receipt;
mod spans;
mod undone;

pub(crate) use claims::Claims;
pub use deleted_rule::{TakenBack, take_back_rule};
pub(crate) use overruled::Overruling;
pub(crate) use record::{Generated, Mode, Record, UNRECORDED};
pub(crate) use recording::{EarlierValues, FieldTest, Recorder};
pub(crate) use rules_receipt::{RuleEntry, RulesReceipt};
pub(crate) use undone::Undone;
