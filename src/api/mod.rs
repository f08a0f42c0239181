//! The public API: [`Rules`](rules::Rules), the [`World`](world::World)s that they make, and the ways to open both.

#[cfg(test)]
mod differential;
pub mod load;
pub mod options;
pub mod rules;
pub mod shipped;
pub mod world;
