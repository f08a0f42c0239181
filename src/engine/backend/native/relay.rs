//! Runs native code many times between two small sets of planes, where testing the buffers each time would cost as
//! much as the code.

use smallvec::SmallVec;

use super::vector::FIRST_SOURCE;
use super::{CONSTANTS, Entry, Native};
use crate::engine::backend::{Feed, Relay};
use crate::engine::circuit::gates::Source;

impl Native {
    /// Says whether it has carried the relay out. It declines one that does not go in whole blocks.
    pub(super) fn try_relay(&self, relay: &mut Relay, scratch: &mut [u64]) -> bool {
        let Relay { feeds, sides, legs } = relay;
        let is_block =
            |leg: &std::ops::Range<usize>| (self.vector_words..=self.most_words).contains(&leg.len());
        let is_plane = |source: &Source| !matches!(source, Source::Scalar { .. });
        if self.columns.is_some() || !legs.iter().all(is_block) || !self.tape.sources.iter().all(is_plane) {
            return false;
        }
        let fits = |does: bool| assert!(does, "native code overran a buffer");
        let outputs = self.tape.outputs.len();
        fits(feeds.len() == self.tape.sources.len() && self.spill_words + self.shared_words <= scratch.len());
        let (from, to) =
            legs.iter().fold((usize::MAX, 0), |(from, to), leg| (from.min(leg.start), to.max(leg.end)));
        let spills = scratch.as_mut_ptr();
        let mut starts = [SmallVec::<[(*const u64, usize); 8]>::new(), SmallVec::new()];
        for (starts, side) in starts.iter_mut().zip(sides) {
            side.iter_mut().for_each(|plane| starts.push((plane.as_mut_ptr(), plane.len())));
        }
        // Each plane's start, for the legs that go out and for those that come back.
        let mut tables = [SmallVec::<[*const u64; 16]>::new(), SmallVec::new()];
        for (side, table) in tables.iter_mut().enumerate() {
            let read = feeds.iter().map(|feed| match *feed {
                Feed::Own(plane) => starts[side][plane],
                Feed::Fixed(plane) => (plane.as_ptr(), plane.len()),
            });
            let planes = read.chain(starts[1 - side][..outputs].iter().copied());
            for ((start, length), &(before, after)) in planes.zip(&self.margins[FIRST_SOURCE..]) {
                fits(before <= from && to.saturating_add(after) <= length);
                table.push(start);
            }
        }
        let mut buffers = SmallVec::<[*const u64; 32]>::new();
        buffers.push(spills.wrapping_add(self.spill_words));
        CONSTANTS.0.iter().for_each(|vector| buffers.push(vector.as_ptr()));
        buffers.extend_from_slice(&tables[0]);
        let (buffers, tables) = (&mut buffers[..], [&tables[0][..], &tables[1][..]]);
        for (at, leg) in legs.iter().enumerate() {
            for (buffer, start) in buffers[FIRST_SOURCE..].iter_mut().zip(tables[at % 2]) {
                // The code reads these one by one, so they are best written so.
                *buffer = std::hint::black_box(start.wrapping_add(leg.start));
            }
            // SAFETY: as in `run`. Each leg is one block of at least a vector, and lies between `from` and `to`, which
            // with its margins have been found to lie in every plane. The two sides are borrowed apart.
            unsafe {
                std::mem::transmute::<*const u8, Entry>(self.code.as_ptr())(
                    buffers.as_ptr(),
                    8 * leg.len(),
                    spills,
                )
            }
        }
        true
    }
}
