//! What the commands share.

pub mod arguments;
pub mod destination;
pub mod monitor;
pub mod remedy;
pub mod rule_files;
pub mod side_by_side;
pub mod spool;
pub mod terminal;
