//! Finds what cannot work in annotations, rules and policies, without rendering anything.
//!
//! An error is something that never works. A warning is something that is rarely meant.

mod annotations;
mod defaulted;
mod escapes;
mod for_each;
mod near_misses;
mod reach;
mod repeats;
mod rules;
mod template;
mod unset;
mod webhook;

pub(crate) use annotations::{check_object, check_own_kind};
pub(crate) use near_misses::near_misses;
pub(crate) use rules::{RuleChecker, follows_without_controller};
pub(crate) use template::check_definitions;
pub(crate) use webhook::check_webhook;
