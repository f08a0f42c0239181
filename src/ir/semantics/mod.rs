//! The definitions that both engines share, since there is only one way to state them.

pub mod cell;
pub mod horizon;
pub mod pointwise;
pub mod ray;
pub mod rewrite;
pub mod scalar;
