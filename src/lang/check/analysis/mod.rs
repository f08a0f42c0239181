//! What is found out beside the program: warnings, notes for `explain`, and whether a condition can hold.

pub mod hazard;
pub mod lint;
mod satisfy;
pub mod trace;
