//! Copies strips of rows out of tiles and back, and finds what changes. The compiler makes poor work of this as plain code.

#[cfg(target_arch = "aarch64")]
use super::vector::arm;
#[cfg(target_arch = "x86_64")]
use super::vector::x86;
use super::vector::{Vector, plain};
use super::{CHUNK_WORDS, InstructionSet, Level};
use crate::engine::store::layout::funnel;

/// What changed in up to 64 rows of one word each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Changes {
    pub columns: u64,
    /// A bit for each row that changed: anywhere, and then within each of two sets of columns.
    pub rows: [u64; 3],
}

/// The columns of a row that are copied, once it has been rotated so many bits upwards.
#[derive(Clone, Copy)]
pub struct Stencil {
    pub turn: u32,
    pub columns: u64,
}

/// Calls an `unsafe` function that asks only for its vector's features, with the level's vector.
macro_rules! with_vector {
    ($level:expr, $function:ident $arguments:tt) => {
        // SAFETY: a level exists only if the CPU has the features that its arm enables.
        unsafe {
            match $level.0 {
                #[cfg(target_arch = "x86_64")]
                InstructionSet::Avx512Funnel | InstructionSet::Avx512 => x86::with_avx512(
                    #[inline(always)]
                    || $function::<x86::Avx512> $arguments,
                ),
                #[cfg(target_arch = "x86_64")]
                InstructionSet::Avx2 => x86::with_avx2(
                    #[inline(always)]
                    || $function::<x86::Avx2> $arguments,
                ),
                #[cfg(target_arch = "aarch64")]
                InstructionSet::Neon => $function::<arm::Neon> $arguments,
                InstructionSet::Portable => $function::<plain::Portable> $arguments,
            }
        }
    };
}

impl Level {
    /// Fills each word of `to` with the bits of `low` from `by` up, then the low bits of `high`. If `by` is 0, `high` must be too.
    #[inline(always)]
    pub fn copy_across(self, to: &mut [u64], [low, high]: [&[u64]; 2], by: u32) {
        let (low, high) = (&low[..to.len()], &high[..to.len()]);
        if to.len() >= CHUNK_WORDS {
            return with_vector!(self, across(to, low, high, by));
        }
        for at in 0..to.len().min(CHUNK_WORDS - 1) {
            to[at] = funnel(low[at], high[at], by);
        }
    }

    /// Copies whole chunks of `new` over `old`, and adds the differences to `changes`.
    #[inline(always)]
    pub fn copy_noting(
        self,
        new: &[u64],
        old: &mut [u64],
        through: Stencil,
        sides: [u64; 2],
        changes: &mut Changes,
    ) {
        with_vector!(self, noting(new, old, through, Some((sides, changes))))
    }

    /// Copies whole chunks of `new` over `old`.
    #[inline(always)]
    pub fn copy(self, new: &[u64], old: &mut [u64], through: Stencil) {
        with_vector!(self, noting(new, old, through, None))
    }
}

/// # Safety
/// The CPU has `V`'s features.
#[inline(always)]
unsafe fn across<V: Vector>(to: &mut [u64], low: &[u64], high: &[u64], by: u32) {
    assert!(to.len() >= V::WORDS && low.len() == to.len() && high.len() == to.len());
    let (mut at, last) = (0, to.len() - V::WORDS);
    loop {
        // SAFETY: the caller promises the features, and each slice has a whole vector from any word up to `last`.
        unsafe {
            let (low, high) = (V::load(low.as_ptr().add(at)), V::load(high.as_ptr().add(at)));
            V::slide(low, high, by).store(to.as_mut_ptr().add(at));
        }
        if at == last {
            return;
        }
        at = last.min(at + V::WORDS);
    }
}

/// # Safety
/// The CPU has `V`'s features.
#[inline(always)]
unsafe fn noting<V: Vector>(
    new: &[u64],
    old: &mut [u64],
    Stencil { turn, columns }: Stencil,
    notes: Option<([u64; 2], &mut Changes)>,
) {
    let (new, old) = (new.as_chunks::<CHUNK_WORDS>().0, old.as_chunks_mut::<CHUNK_WORDS>().0);
    let (sides, mut rows) =
        notes.as_ref().map_or(([0; 2], [0; 3]), |(sides, changes)| (*sides, changes.rows));
    // SAFETY: the caller promises the features. Each access lies within a chunk, which is whole vectors.
    unsafe {
        let (west, east, columns) = (V::splat(sides[0]), V::splat(sides[1]), V::splat(columns));
        let (mut unchanged, mut row) = (V::zero().not(), 0u32);
        for (new, old) in new.iter().zip(old) {
            for part in 0..CHUNK_WORDS / V::WORDS {
                let to = old.as_mut_ptr().add(part * V::WORDS);
                let (new, old) = (V::load(new.as_ptr().add(part * V::WORDS)), V::load(to));
                let changed = V::slide(new, new, turn.wrapping_neg() & 63).xor(old).and(columns);
                old.xor(changed).store(to);
                unchanged = unchanged.and(changed.not());
                rows[0] |= changed.nonzero_words().wrapping_shl(row);
                rows[1] |= changed.and(west).nonzero_words().wrapping_shl(row);
                rows[2] |= changed.and(east).nonzero_words().wrapping_shl(row);
                row += V::WORDS as u32;
            }
        }
        if let Some((_, changes)) = notes {
            *changes = Changes { columns: changes.columns | unchanged.not().any_word(), rows };
        }
    }
}
