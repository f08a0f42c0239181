//! The rule language: text in, a core program out, or else every independent error.

pub mod check;
mod faults;
#[cfg(feature = "cli")]
pub mod fmt;
mod resolve;
pub mod syntax;
