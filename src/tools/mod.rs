//! Aids to writing rules, which any front end can offer.
//!
//! ```
//! use cellrule::{Options, Rules, tools};
//!
//! let (life, options) = (Rules::shipped("life")?, Options::default());
//! let question = tools::Question { cell: [0, 0, 0, 0], ..Default::default() };
//! assert!(tools::explain(&life, Some("###"), question, &options)?.contains("went from true to false"));
//! assert_eq!(tools::format("layer  a,b")?, "layer a, b\n");
//! # Ok::<(), cellrule::Error>(())
//! ```

pub(crate) mod check;
pub(crate) mod example;
pub(crate) mod explain;
pub(crate) mod lsp;
#[cfg(feature = "cli")]
pub(crate) mod objects;
#[cfg(any(test, feature = "playground"))]
#[doc(hidden)]
pub mod playground;
pub(crate) mod timeline;

pub use self::check::check;
pub use self::example::{test_examples, update_examples};
pub use self::explain::{Question, explain};
use crate::base::{Error, Source};

/// The text of a rule file in the one layout. It fails if the text does not parse.
pub fn format(text: &str) -> Result<String, Error> {
    crate::lang::fmt::format(&Source::of("<rules>", text)).map_err(Error::rules)
}
