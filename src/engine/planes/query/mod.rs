//! The nodes that no circuit can compute, because they read cells at any distance or none at all.

mod generate;
mod graph;
mod group;
mod ray;
mod reduce;
pub mod search;
