//! The integration tests, as one binary.
#![cfg(feature = "cli")]

mod ca;
mod check_command;
mod classics;
mod diff;
mod docs;
mod editors;
mod errors;
mod examples;
mod explain;
mod fmt;
mod grids;
mod hashlife;
mod hazards;
mod hints;
mod language;
mod layout;
mod library_tools;
mod lsp;
mod objects;
mod output_files;
mod patterns;
mod pictures;
mod process;
mod puzzles;
mod released;
mod released_api;
mod rulestrings;
mod run;
mod run_limits;
mod saves;
mod shipped;
mod stepwise;
mod tables;
mod usage;
mod worlds;
