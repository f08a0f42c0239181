//! What a pattern is, and what it leaves behind: still lifes, oscillators and spaceships, under any rule.
//!
//! [`identify`] follows a whole world until it repeats. [`census`] waits until a world has fallen apart into pieces
//! that each repeat and never meet, and [`separate`]s those into objects. Both try cells out in a [`lab`].

mod apgcode;
mod cells;
mod census;
mod identify;
mod lab;
mod names;
mod separate;

pub use self::census::{Census, census};
pub use self::identify::{Behaviour, Identity, identify};
pub use self::names::common_name;
