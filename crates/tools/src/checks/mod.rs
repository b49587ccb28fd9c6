//! Finds what cannot work in annotations, rules and policies, without rendering anything.
//!
//! An error is something that never works. A warning is something that is rarely meant.

mod annotations;
mod escapes;
mod outline;
mod reach;
mod repeats;
mod rules;
mod template;
mod webhook;

pub(crate) use annotations::check_object;
pub(crate) use rules::{check_rule, check_rule_of_locker};
pub(crate) use webhook::check_webhook;
