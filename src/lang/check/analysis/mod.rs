//! What is found out beside the program: warnings, notes for `explain`, and whether a condition can hold.

pub mod describe;
pub mod hazard;
pub mod lint;
mod satisfy;
pub mod trace;
mod unmatched;
