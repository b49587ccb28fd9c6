//! The library against small servers on loopback. `cluster-tests/` has it against a real one.

#![allow(
    clippy::indexing_slicing,
    clippy::panic,
    clippy::unwrap_used,
    reason = "a test fails by panicking"
)]

mod connection;
mod discovery;
mod live;
mod rollout;
mod server;
