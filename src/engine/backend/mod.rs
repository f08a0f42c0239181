//! What runs a netlist.
//!
//! A back end links a netlist to the shape of a space, which gives a [`Routine`] that computes any run of words.
//! [`sweep`] takes a routine over the rows that need it, on any number of threads, and returns what changed.

#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
mod assembly;
pub mod cells;
pub mod hashlife;
pub mod matcher;
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
mod native;
mod relay;
pub mod sweep;
pub mod tape;
mod tuning;

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};

pub use self::relay::{Feed, Relay};
use self::tape::link::Tape;
pub use self::tape::simd::{CHUNK_WORDS, Level};
pub use self::tuning::{Tier, Tuning};
use super::circuit::gates::Source;
use super::circuit::netlist::Netlist;
use super::store::space::Form;

/// Compiling takes as long as a tape does for so many words times instructions, and then for so many more words.
const COMPILING_WORK: (usize, usize) = (1_000_000, 12_000);
/// Starting an instruction takes as long as running it on so many words.
const DISPATCH_WORDS: usize = 32;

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

    /// How many words, in whole rows, it is best given at a time.
    fn block_words(&self) -> usize;

    /// Writes each output to its plane, and nothing beyond the stretch. What it leaves in padding means nothing.
    fn run(&self, supplies: &[Supply], planes: &mut [&mut [u64]], stretch: Stretch, scratch: &mut [u64]);

    /// Runs once for each leg.
    fn relay(&self, relay: Relay, scratch: &mut [u64]) {
        relay.leg_by_leg(self, scratch);
    }
}

/// A netlist that is ready to run in one space. It starts as a tape, and is compiled once that has done enough work.
pub struct Linked {
    tape: Arc<Tape>,
    netlist: Arc<Netlist>,
    /// How many cells to the side, and up or down, it reads.
    reach: [usize; 2],
    tier: Tier,
    /// The words that the tape has yet to cover first.
    patience: AtomicUsize,
    native: OnceLock<Option<Box<dyn Routine>>>,
}

impl Linked {
    pub fn new(netlist: &Arc<Netlist>, form: &Form, tuning: &Tuning) -> Self {
        let tape = match form {
            Form::Dense(layout) if layout.is_packed() => {
                let netlist = Arc::new(netlist.in_one_row(|offset| layout.distance(offset) as i64));
                return Self::over(&netlist, Tape::dense(&netlist, layout, tuning), tuning);
            }
            Form::Dense(layout) => Tape::dense(netlist, layout, tuning),
            Form::Tiled(_) => sweep::tiled::tape(netlist, tuning),
        };
        Self::over(netlist, tape, tuning)
    }

    /// From the netlist's tape, for words that are laid out in any way.
    pub fn over(netlist: &Arc<Netlist>, tape: Tape, tuning: &Tuning) -> Self {
        let patience = match tuning.tier {
            Tier::Tape => usize::MAX,
            Tier::Native => 0,
            Tier::Either => COMPILING_WORK.0 / (tape.instruction_count + 1) + COMPILING_WORK.1,
        };
        let (reach, native) = ([netlist.reach[0] as usize, netlist.reach[1] as usize], OnceLock::new());
        Self {
            tape: Arc::new(tape),
            netlist: netlist.clone(),
            reach,
            tier: tuning.tier,
            patience: patience.into(),
            native,
        }
    }

    /// What each supply must be.
    pub fn sources(&self) -> &[Source] {
        &self.tape.sources
    }

    /// Notes that about so many more words are to be computed, so that there is no waiting if they will repay compiling.
    pub fn expect(&self, words: u64) {
        if self.tier == Tier::Either && words / 4 > self.patience.load(Relaxed) as u64 {
            self.patience.store(0, Relaxed);
        }
    }

    /// The routine with which to compute so many more words.
    #[inline]
    pub fn routine(&self, words: usize) -> &dyn Routine {
        if let Some(left) = self.patience.load(Relaxed).checked_sub(words + DISPATCH_WORDS) {
            self.patience.store(left, Relaxed);
            return &*self.tape;
        }
        self.patience.store(0, Relaxed);
        self.native.get_or_init(|| self.compile()).as_deref().unwrap_or(&*self.tape)
    }

    #[cold]
    fn compile(&self) -> Option<Box<dyn Routine>> {
        cfg_select! {
            any(target_arch = "x86_64", target_arch = "aarch64") => Some(Box::new(native::Native::new(&self.netlist, &self.tape)?)),
            _ => {
                let _ = &self.netlist;
                None
            }
        }
    }
}
