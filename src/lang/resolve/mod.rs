//! Ties each name in a syntax tree to what it stands for.

pub mod builtin;
mod foreign;
pub mod names;
mod walk;
