//! The interpreting back end: a list of instructions, each of which runs over a whole block of words.

pub mod link;
pub mod simd;

use smallvec::SmallVec;

use self::link::Tape;
use self::simd::{CHUNK_WORDS, MOST_SINKS};
use super::{Routine, Stretch, Supply};

/// So many blocks share the work around them.
const BLOCKS_AT_ONCE: usize = 8;

impl Routine for Tape {
    fn scratch_words(&self) -> usize {
        self.slot_words + 2 * self.constant_words
    }

    fn block_words(&self) -> usize {
        BLOCKS_AT_ONCE * self.block_words
    }

    fn run(&self, supplies: &[Supply], planes: &mut [&mut [u64]], stretch: Stretch, scratch: &mut [u64]) {
        let (Stretch { from, to, words }, before) = (stretch, self.margins.0);
        let (slots, constants) = scratch.split_at_mut(self.slot_words);
        let (zeros, ones) = constants[..2 * self.constant_words].split_at_mut(self.constant_words);
        if !zeros.is_empty() {
            zeros.fill(0);
            ones.fill(u64::MAX);
        }
        // Results go straight into their planes where they can, which spoils a few words beyond the stretch.
        let has_room = planes.first().is_some_and(|plane| to + words + CHUNK_WORDS <= plane.len());
        let is_sunk = |index: usize| has_room && self.is_sunk.get(index) == Some(&true);
        let mut spoilt = SmallVec::<[[u64; CHUNK_WORDS]; MOST_SINKS]>::new();
        let beyond = planes.iter().take(MOST_SINKS).map_while(|plane| plane[to + words..].first_chunk());
        beyond.for_each(|&chunk| spoilt.push(chunk));
        let mut at = 0;
        while at < words {
            let count = self.block_words.min(words - at);
            let feed = |index: usize| match supplies[index] {
                Supply::Plane(plane) => &plane[from + at - before..],
                Supply::Constant(value) => {
                    if value {
                        &*ones
                    } else {
                        &*zeros
                    }
                }
            };
            self.run_block(slots, (feed, before), has_room.then_some((&mut *planes, to + at)), count);
            for (index, &output) in self.outputs.iter().enumerate().filter(|&(index, _)| !is_sunk(index)) {
                planes[index][to + at..][..count].copy_from_slice(&slots[output..][..count]);
            }
            at += count;
        }
        for (plane, chunk) in planes.iter_mut().zip(&spoilt) {
            plane[to + words..][..CHUNK_WORDS].copy_from_slice(chunk);
        }
    }
}
