//! Files in and out: grids, numbers, patterns, rulestrings, saves and pictures.

pub mod cell;
pub mod excerpt;
pub mod golly;
pub mod grid_text;
pub mod numbers;
pub mod picture;
#[cfg(feature = "cli")]
pub mod plot;
pub mod rulestring;
pub mod save;
pub mod sections;
pub mod sniff;
pub mod stream;
pub mod table;

/// No pattern format has a way to write more states than this.
pub const MAX_STATES: usize = 256;
