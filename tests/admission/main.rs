//! The admission code, run natively against a cluster in memory.
#![allow(
    clippy::expect_used,
    clippy::indexing_slicing,
    clippy::panic,
    clippy::unwrap_used,
    reason = "a test fails by panicking"
)]

mod custom_resources;
mod deleted_rule;
mod functions;
mod gate;
mod generated;
mod harness;
mod host_calls;
mod large_lists;
mod life_cycle;
mod manual;
mod messages;
mod model;
mod pods;
mod properties;
mod receipt;
mod results;
mod rollouts;
mod rules;
mod rules_undo;
mod settings;
mod shares;
mod sources;
mod stand_aside;
mod token_fields;
mod trace;
mod undo;
mod values;
mod warn_mode;
mod ways_round;
