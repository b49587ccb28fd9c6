//! Runs the built `inlay` as its users do. What needs a cluster is in `cluster-tests/cli.bats`.

#![cfg(test)]

mod cases;
mod diagnostics;
mod import;
mod input;
mod lint;
mod manifest;
mod manual;
mod preview;
mod support;
mod webhooks;
