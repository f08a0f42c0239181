//! What any stage may need, and what knows nothing of grids: errors, limits, text, memory and threads.

pub mod diagnostic;
pub mod error;
pub mod limits;
pub mod memory;
pub mod recursion;
pub mod remedy;
pub mod text;
pub mod threads;
pub mod wording;

pub use diagnostic::{Diagnostic, Place, Source, Span};
pub use error::{Error, ErrorKind};
pub use memory::{Budget, Claim};
pub use remedy::Remedy;
pub use wording::*;
