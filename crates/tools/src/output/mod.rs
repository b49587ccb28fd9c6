//! Turns results and faults into text.

pub mod diagnostic;
pub mod format;
