//! The choices that affect only speed. Tests shrink them, so that small worlds take the paths of large ones.

use super::Level;
use crate::engine::store::space::Thresholds;

/// Which back end runs a netlist. A tape serves wherever native code cannot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tier {
    Tape,
    Native,
    /// A tape at first, and native code once that will repay compiling it.
    Either,
}

impl Tier {
    /// The tier that `CA_TIER` names. The error is a name that is none.
    pub fn chosen() -> Result<Self, String> {
        match &*std::env::var_os("CA_TIER").unwrap_or_default().to_string_lossy() {
            "" => Ok(Self::Either),
            "tape" => Ok(Self::Tape),
            "native" => Ok(Self::Native),
            other => Err(other.into()),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Tuning {
    pub level: Level,
    pub tier: Tier,
    /// The words that a block's slots, feeds and outputs aim to take together.
    pub cache_words: usize,
    /// With fewer words than this in a block, dispatch would cost more than the cache saves.
    pub smallest_block_words: usize,
    /// Words times instructions below which a sweep is not worth waking a thread for.
    pub shared_work: usize,
    /// A dense space of no more words than this is one block, and what changes in it is not worth listing.
    pub small_words: usize,
    /// From this many words in a row, a block of a tape holds only a few rows.
    pub long_row_words: usize,
    /// Steps are taken several at once only on planes of more words than this.
    pub leap_words: usize,
    pub forms: Thresholds,
    /// HashLife steps a rule of more operations than this cell by cell, if it can.
    pub hashlife_gates: usize,
    /// Rays and groups keep to tiles if a window would have so many times their cells.
    pub sparsity: u64,
    /// A rule on a small grid is taken a word at a time if that needs no more instructions than this.
    pub word_instructions: usize,
}

impl Tuning {
    /// As measured on Zen 5 and Skylake: two thirds of the first-level cache, and about 50 µs of work for a thread.
    pub fn new(level: Level, tier: Tier) -> Self {
        Self {
            level,
            tier,
            cache_words: if level.has_large_cache() { 4096 } else { 2560 },
            smallest_block_words: 192,
            shared_work: 1_000_000,
            small_words: 768,
            long_row_words: if is_compiled(level, tier) { usize::MAX } else { 48 },
            leap_words: 8192,
            forms: Thresholds { dense_cells: 1 << 16, loose_rows: 768 },
            hashlife_gates: 400,
            sparsity: 16,
            word_instructions: 400,
        }
    }

    /// Whether hot register code becomes native, as kernels do.
    pub fn compiles_registers(&self) -> bool {
        cfg!(target_arch = "x86_64") && is_compiled(self.level, self.tier)
    }
}

fn is_compiled(level: Level, tier: Tier) -> bool {
    tier != Tier::Tape && level.native_vectors().is_some()
}
