//! Copies a strip of rows, and finds those that change. The compiler makes poor work of this as plain code.

#[cfg(target_arch = "aarch64")]
use super::vector::arm;
#[cfg(target_arch = "x86_64")]
use super::vector::x86;
use super::vector::{Vector, plain};
use super::{CHUNK_WORDS, InstructionSet, Level};

/// What changed in up to 64 rows of one word each.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Changes {
    pub columns: u64,
    /// A bit for each row that changed: anywhere, and then within each of two sets of columns.
    pub rows: [u64; 3],
}

type Chunks<'a> = &'a [[u64; CHUNK_WORDS]];

impl Level {
    /// Copies whole chunks of `new` over `old`, and adds the differences to `changes`.
    #[inline(always)]
    pub fn copy_noting(self, new: &[u64], old: &mut [u64], sides: [u64; 2], changes: &mut Changes) {
        let (new, old) = (new.as_chunks().0, old.as_chunks_mut().0);
        // SAFETY: a level exists only if the CPU has the features that its arm enables.
        unsafe {
            match self.0 {
                #[cfg(target_arch = "x86_64")]
                InstructionSet::Avx512Funnel | InstructionSet::Avx512 => x86::with_avx512(
                    #[inline(always)]
                    || copy::<x86::Avx512>(new, old, sides, changes),
                ),
                #[cfg(target_arch = "x86_64")]
                InstructionSet::Avx2 => x86::with_avx2(
                    #[inline(always)]
                    || copy::<x86::Avx2>(new, old, sides, changes),
                ),
                #[cfg(target_arch = "aarch64")]
                InstructionSet::Neon => copy::<arm::Neon>(new, old, sides, changes),
                InstructionSet::Portable => copy::<plain::Portable>(new, old, sides, changes),
            }
        }
    }
}

/// # Safety
/// The CPU has `V`'s features.
#[inline(always)]
unsafe fn copy<V: Vector>(
    new: Chunks,
    old: &mut [[u64; CHUNK_WORDS]],
    sides: [u64; 2],
    changes: &mut Changes,
) {
    // SAFETY: the caller promises the features. Each access lies within a chunk, which is whole vectors.
    unsafe {
        let [west, east] =
            [V::load([sides[0]; CHUNK_WORDS].as_ptr()), V::load([sides[1]; CHUNK_WORDS].as_ptr())];
        let (mut unchanged, mut rows, mut row) = (V::zero().not(), changes.rows, 0u32);
        for (new, old) in new.iter().zip(old) {
            for part in 0..CHUNK_WORDS / V::WORDS {
                let (from, to) = (new.as_ptr().add(part * V::WORDS), old.as_mut_ptr().add(part * V::WORDS));
                let changed = V::load(from).xor(V::load(to));
                V::load(from).store(to);
                unchanged = unchanged.and(changed.not());
                rows[0] |= changed.nonzero_words().wrapping_shl(row);
                rows[1] |= changed.and(west).nonzero_words().wrapping_shl(row);
                rows[2] |= changed.and(east).nonzero_words().wrapping_shl(row);
                row += V::WORDS as u32;
            }
        }
        *changes = Changes { columns: changes.columns | unchanged.not().any_word(), rows };
    }
}
