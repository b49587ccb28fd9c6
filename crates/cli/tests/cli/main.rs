//! Runs the built `inlay` as its users do. What needs a cluster is in `cluster-tests/cli.bats`.

#![cfg(test)]

mod cases;
mod controller;
mod creating;
mod definitions;
mod diagnostics;
mod explain;
mod fleet;
mod generated;
mod import;
mod input;
mod lint;
mod manifest;
mod manual;
mod preview;
mod shares;
mod support;
mod targets;
mod webhooks;
