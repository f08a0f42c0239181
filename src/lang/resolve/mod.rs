//! Ties each name in a syntax tree to what it stands for.

pub mod builtin;
pub mod names;
mod walk;
