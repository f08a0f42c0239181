//! What runs a netlist.
//!
//! A back end links a netlist to the shape of a space, which gives a [`Routine`] that computes any run of words.
//! [`sweep`] takes a routine over the rows that need it, on any number of threads, and returns what changed.

pub mod sweep;
pub mod tape;
mod tuning;

use self::tape::link::Tape;
pub use self::tape::simd::{CHUNK_WORDS, Level};
pub use self::tuning::Tuning;
use super::circuit::gates::Source;
use super::circuit::netlist::Netlist;
use super::store::atlas::TILE_WORDS;
use super::store::space::Form;

/// What one of a netlist's sources reads.
#[derive(Clone, Copy)]
pub enum Supply<'a> {
    Plane(&'a [u64]),
    Constant(bool),
}

/// Some words to compute: they start at `from` in the supplies, and at `to` in the planes that take the outputs.
#[derive(Clone, Copy)]
pub struct Stretch {
    pub from: usize,
    pub to: usize,
    pub words: usize,
}

/// A netlist as one back end has linked it.
pub trait Routine: Send + Sync {
    /// The working memory that a run needs.
    fn scratch_words(&self) -> usize;

    /// Writes each output to its plane, and nothing beyond the stretch. What it leaves in padding means nothing.
    fn run(&self, supplies: &[Supply], planes: &mut [&mut [u64]], stretch: Stretch, scratch: &mut [u64]);
}

/// A netlist that is ready to run in one space.
pub struct Linked {
    tape: Tape,
    /// How many cells to the side, and up or down, it reads.
    reach: [usize; 2],
}

impl Linked {
    pub fn new(netlist: &Netlist, form: &Form, tuning: &Tuning) -> Self {
        let reach = [netlist.reach[0] as usize, netlist.reach[1] as usize];
        let tape = match form {
            Form::Dense(layout) => Tape::dense(netlist, layout, tuning),
            Form::Tiled(_) => {
                Tape::strips(netlist, (6 * (TILE_WORDS + 2 * reach[1])).next_multiple_of(16) + 8, tuning)
            }
        };
        Self { tape, reach }
    }

    /// What each supply must be.
    pub fn sources(&self) -> &[Source] {
        &self.tape.sources
    }

    /// The routine with which to compute so many more words.
    pub fn routine(&self, _words: usize) -> &dyn Routine {
        &self.tape
    }
}
