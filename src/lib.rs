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
//! [`World::read`] and [`World::write`] move a layer's cells in bulk, and [`Rules::world_from`] starts from an [`Array`].
//! [`Options::cancel_when`] lets a caller end a run.
//!
//! [`tools`] formats a rule file, runs its examples and explains a cell. The default feature, `cli`, is the `ca`
//! command with its terminal dependencies. A library user can leave it out.
// Pattern writers and the like have only the command to call them.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

// The parser that pest derives names this crate.
extern crate alloc;

// The layers. Each imports only from those above it here, and `lang` and `engine` not from each other.
// `docs/architecture.md` is the tour.

mod base; // Errors, limits, text, memory and threads

mod grid; // Shapes of grids, and sheets of cells

mod ir; // The core program, and what it means

mod engine; // Carries out the core program's actions on fields
mod lang; // A rule file's text in, the core program out

mod run; // Statements, runs and trials, on either engine

mod formats; // Grids, patterns, rulestrings, saves and pictures

mod api; // `Rules` and `World`, and the ways to open both

pub mod tools; // The formatter, examples and `explain`

// The `ca` command. It is public only for `main.rs`, and no part of the API.
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;

pub use api::{Engine, Layer, Options, Rules, World};
pub use base::{Error, ErrorKind, Remedy};
pub use grid::{array::Array, number::Number, window::Window};
pub use ir::Decimal;
pub use run::value::Value;
