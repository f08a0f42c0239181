//! The compiling back end: a netlist as loops of vector code, with its values in registers.
//!
//! A [`schedule`] decides what each loop computes, as [`vector`] operations, [`registers`] finds room for their values, and
//! the [`machine`] encodes them: x86-64 or 64-bit Arm.
//!
//! Two facts make running it sound. A [`Level`] exists only if the CPU has its instructions. And every address is
//! a [`Place`], whose offsets are recorded here, and checked against each buffer before the code touches any.
#![allow(unsafe_code)]

#[cfg_attr(target_arch = "x86_64", path = "x86.rs")]
#[cfg_attr(target_arch = "aarch64", path = "arm.rs")]
mod machine;
mod registers;
mod relay;
mod schedule;
#[cfg(test)]
mod tests;
mod vector;

use std::sync::Arc;

use memmap2::Mmap;
use smallvec::SmallVec;

use self::machine::Entry;
use self::registers::VECTOR_BYTES;
use self::schedule::{Columns, Schedule};
use self::vector::{FIRST_SOURCE, Place, SCRATCH, Target};
use super::tape::link::Tape;
use super::{CHUNK_WORDS, Level, Relay, Routine, Stretch, Supply};
use crate::engine::circuit::gates::Source;
use crate::engine::circuit::netlist::Netlist;

#[repr(align(64))]
struct Constants([[u64; CHUNK_WORDS]; 2]);

static CONSTANTS: Constants = Constants([[0; CHUNK_WORDS], [u64::MAX; CHUNK_WORDS]]);

pub struct Native {
    code: Mmap,
    /// For the stretches that are too short for the code.
    tape: Arc<Tape>,
    vector_words: usize,
    columns: Option<Columns>,
    /// The most words that one call may cover.
    most_words: usize,
    block_words: usize,
    /// For each buffer, the words that are touched before a block's start and after its end.
    margins: Vec<(usize, usize)>,
    /// The words of scratch that the loops use for their own purposes, and then those that they pass values in.
    spill_words: usize,
    shared_words: usize,
}

impl Native {
    /// `None` if the CPU or the netlist is not one that code is made for, or the system refuses to run any.
    pub fn new(netlist: &Netlist, tape: &Arc<Tape>) -> Option<Self> {
        let target = Target::of(tape.level)?;
        let schedules = Schedule::candidates(netlist, tape, target);
        Self::from_schedule(&schedules.min_by_key(|schedule| schedule.cost(tape, target))?, tape, target)
    }

    fn from_schedule(schedule: &Schedule, tape: &Arc<Tape>, target: Target) -> Option<Self> {
        let mut margins = vec![(0, 0); FIRST_SOURCE + tape.sources.len() + tape.outputs.len()];
        for pass in &schedule.passes {
            for place in pass.places() {
                if let Place::Plane { buffer, offset } = place {
                    let (before, after) = &mut margins[buffer];
                    *before = offset.min(0).unsigned_abs().max(*before);
                    *after = (offset + pass.extra as isize).max(0).unsigned_abs().max(*after);
                }
            }
        }
        let (code, spills) = machine::encode(schedule, target)?;
        let spill_words = (schedule.rings.0 * schedule.rings.1 + spills) * VECTOR_BYTES / 8;
        let is_blocked = schedule.passes.len() > 1;
        let (before, after) = margins[SCRATCH];
        Some(Self {
            code,
            tape: tape.clone(),
            vector_words: target.words,
            columns: schedule.columns,
            most_words: if is_blocked { schedule::block_words(tape) } else { usize::MAX },
            block_words: schedule.columns.map_or(tape.block_words(), |columns| columns.block_words),
            spill_words: spill_words + before.next_multiple_of(CHUNK_WORDS),
            shared_words: if is_blocked { schedule::block_words(tape) + after } else { 0 },
            margins,
        })
    }
}

/// An Arm CPU may still hold instructions that were once at these addresses.
#[cfg(all(target_arch = "aarch64", any(target_os = "linux", target_os = "macos")))]
pub(super) fn clear_cache(code: &[u8]) -> Option<()> {
    let range = code.as_ptr_range();
    // SAFETY: the range is mapped, and clearing a cache changes no memory.
    unsafe { clear_cache::clear_cache(range.start, range.end) }.then_some(())
}

impl Target {
    fn of(level: Level) -> Option<Self> {
        let (words, has_funnel) = level.native_vectors()?;
        Some(Self { words, has_funnel })
    }
}

impl Routine for Native {
    fn scratch_words(&self) -> usize {
        self.tape.scratch_words().max(self.spill_words + self.shared_words)
    }

    fn block_words(&self) -> usize {
        self.block_words
    }

    fn relay(&self, mut relay: Relay, scratch: &mut [u64]) {
        if !self.try_relay(&mut relay, scratch) {
            relay.leg_by_leg(self, scratch);
        }
    }

    fn run(&self, supplies: &[Supply], planes: &mut [&mut [u64]], stretch: Stretch, scratch: &mut [u64]) {
        let Stretch { from, to, words } = stretch;
        if words < self.vector_words
            || self.columns.is_some_and(|columns| !words.is_multiple_of(columns.stride))
        {
            return self.tape.run(supplies, planes, stretch, scratch);
        }
        let (sources, fits) =
            (&self.tape.sources, |does: bool| assert!(does, "native code overran a buffer"));
        fits(supplies.len() == sources.len() && planes.len() == self.tape.outputs.len());
        fits(self.spill_words + self.shared_words <= scratch.len());
        let start = |buffer: usize, at: usize, length: usize| {
            let (before, after) = self.margins[buffer];
            fits(before <= at && at.saturating_add(words).saturating_add(after) <= length);
            at
        };
        let (spills, mut done) = (scratch.as_mut_ptr(), 0);
        while done < words {
            // A last block that would be shorter than a vector starts early.
            let at = done.min(words - self.vector_words);
            let count = self.most_words.min(words - at);
            let mut buffers = SmallVec::<[*const u64; 32]>::new();
            buffers.push(spills.wrapping_add(self.spill_words));
            CONSTANTS.0.iter().for_each(|vector| buffers.push(vector.as_ptr()));
            for (supply, source) in supplies.iter().zip(sources) {
                buffers.push(match (*supply, source) {
                    (Supply::Constant(value), Source::Scalar { .. }) => {
                        CONSTANTS.0[usize::from(value)].as_ptr()
                    }
                    (Supply::Plane(plane), Source::Field { .. } | Source::Mask(_)) => {
                        plane.as_ptr().wrapping_add(start(buffers.len(), from, plane.len()) + at)
                    }
                    _ => return self.tape.run(supplies, planes, stretch, scratch),
                });
            }
            for plane in planes.iter_mut() {
                let first = start(buffers.len(), to, plane.len()) + at;
                buffers.push(plane[first..].as_mut_ptr());
            }
            // SAFETY: the pages hold a whole function of this signature, for a level that the CPU has. It touches
            // each plane only within the block and its margins, which `start` has found to lie in the plane, and
            // writes only to the outputs and to the words of scratch that have been tested above. The block is at
            // least a vector long, and is whole rows if the code goes down columns.
            unsafe {
                std::mem::transmute::<*const u8, Entry>(self.code.as_ptr())(
                    buffers.as_ptr(),
                    8 * count,
                    spills,
                )
            }
            done = at + count;
        }
        if let Some(Columns { stride, cell_words, clears_tail: true, .. }) = self.columns {
            for plane in planes {
                for tail in cell_words..stride {
                    plane[to + tail..to + words].iter_mut().step_by(stride).for_each(|word| *word = 0);
                }
            }
        }
    }
}
