//! Aids to writing rules, which any front end can offer.

pub mod example;
pub mod explain;
