//! The nodes that no circuit can compute, because they read cells at any distance or none at all.

pub mod gather;
pub mod generate;
pub mod group;
mod lanes;
pub mod ray;
pub mod reduce;
pub mod search;
