//! From nodes and actions to a netlist: lower to a circuit, then map it to the operations that a back end has.

pub mod formula;
pub mod gates;
pub mod lower;
mod movement;
pub mod netlist;
pub mod number;
pub mod plan;
mod table;
pub mod task;
#[cfg(test)]
mod tests;
pub mod truth;
mod window;
