//! A rule language for grid worlds, and its interpreter.
//!
//! [`Rules`] is a checked rule file. It makes a [`World`] from the text of a grid, and a world steps, answers for
//! its cells, and displays as its rows, so `insta::assert_snapshot!(world)` pins a state.
//!
//! ```
//! let rules = cellrule::Rules::shipped("life")?;
//! let mut world = rules.world(".#.\n..#\n###")?;
//! world.step(4)?;
//! assert_eq!(world.get("alive", 3, 3)?.as_bool(), Some(true));
//! insta::assert_snapshot!(world, @".#.\n..#\n###");
//! # Ok::<(), cellrule::Error>(())
//! ```
//!
//! [`World::run`] carries out a file's own runs, and returns its reports.
//!
//! ```
//! use cellrule::{Rules, Value};
//!
//! let rules = Rules::parse(r##"
//!     grid box
//!     layer wet
//!     legend { "." blank, "~" wet }
//!     rule flood { wet = wet or any(wet around cardinal) }
//!     run flood until all(wet)
//!     report minutes = step
//! "##)?;
//! assert_eq!(rules.world("~...\n....")?.run()?, [("minutes".to_owned(), Value::Int(4))]);
//! # Ok::<(), cellrule::Error>(())
//! ```
//!
//! The default feature, `cli`, is the `ca` command with its terminal and picture dependencies. A library user can
//! leave it out.
//!
//! Inside, text goes through `syntax` and `check` to a core `program`, which the `script` runs on either `engine`.
//! Only `syntax` sees pest, only `cli` touches the terminal, a checked program always lowers, and no stage knows any
//! world by name. `docs/architecture.md` is the tour.
// Saves, pattern writers and the like have only the command to call them.
#![cfg_attr(not(feature = "cli"), allow(dead_code))]

// The parser that pest derives names this crate.
extern crate alloc;

mod check;
// Public only for `main.rs`. It is no part of the API.
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
mod diagnostic;
mod engine;
mod error;
#[cfg(feature = "cli")]
mod example;
#[cfg(feature = "cli")]
mod explain;
#[cfg(feature = "cli")]
mod format;
mod frame;
mod geometry;
mod grid_text;
mod impostor;
mod limits;
mod load;
mod memory;
mod pattern;
#[cfg(feature = "cli")]
mod picture;
mod program;
mod rules;
mod rulestring;
mod save;
mod script;
mod sheet;
mod sheet_builder;
mod shipped;
mod stack;
mod syntax;
mod text;
mod threads;
mod value;
mod world;

pub use error::{Error, ErrorKind};
pub use rules::Rules;
pub use value::Value;
pub use world::{Engine, Options, World};
