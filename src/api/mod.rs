//! The public API: [`Rules`], the [`World`]s that they make, and the ways to open both.

#[cfg(test)]
mod differential;
pub mod layer;
pub mod load;
pub mod options;
pub mod rules;
pub mod shipped;
pub mod world;

pub use {layer::Layer, options::Engine, options::Options, rules::Rules, world::World};
