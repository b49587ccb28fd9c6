//! Puts a trace into words: what ran and why, what it read, and which fields it set.
//!
//! A trace holds no value, and neither does anything made here.

mod explanation;
mod field;

pub use explanation::Explanation;
