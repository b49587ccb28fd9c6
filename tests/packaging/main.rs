//! Holds the files that ship with the module to the code, and to each other.

#![cfg(test)]

mod examples;
mod files;
mod form;
mod layers;
mod links;
mod metadata;
mod schema;
mod snippets;
