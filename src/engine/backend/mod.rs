//! What runs a netlist.

pub mod tape;
