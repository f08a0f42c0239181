//! One module for each command, with its `Arguments` and its `run`.

pub mod check;
pub mod completions;
pub mod diff;
pub mod explain;
pub mod fmt;
pub mod lsp;
pub mod objects;
pub mod run;
pub mod shipped;
pub mod sweep;
pub mod test;
pub mod watch;
