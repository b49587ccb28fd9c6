//! The admission code, run natively against a cluster in memory.
#![allow(
    clippy::indexing_slicing,
    clippy::panic,
    clippy::unwrap_used,
    reason = "a test fails by panicking"
)]

mod custom_resources;
mod functions;
mod gate;
mod harness;
mod life_cycle;
mod manual;
mod messages;
mod properties;
mod receipt;
mod rules;
mod settings;
mod sources;
mod values;
