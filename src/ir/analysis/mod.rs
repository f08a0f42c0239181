//! Questions about a program that are answered without running it.

pub mod effects;
#[allow(dead_code)]
pub mod locality;
