//! Questions about a program that are answered without running it.

pub mod confine;
pub mod effects;
pub mod late;
pub mod locality;
