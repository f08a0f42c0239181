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

mod api;
mod base;
// Public only for `main.rs`. It is no part of the API.
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
mod engine;
mod formats;
mod grid;
mod ir;
mod lang;
mod run;
#[cfg(feature = "cli")]
mod tools;

pub use api::options::{Engine, Options};
pub use api::rules::Rules;
pub use api::world::World;
pub use base::error::{Error, ErrorKind};
pub use base::remedy::Remedy;
pub use run::value::Value;
