//! Sweeps the parts of tiles that need it, one step at a time or several in one visit.
//!
//! Their [windows](super::window) are copied end to end into a column, and the routine runs over many at once. Each step spoils a rim
//! of a window, so for several steps it takes in more. Where a rule reads too far for one word, whole words go in columns side by side.

use smallvec::SmallVec;

use super::leap::Stream;
use super::window::{WIDEST_RIM, Window, cut};
use super::{Scratch, Share, Sweep, blocks};
use crate::engine::backend::tape::link::Tape;
use crate::engine::backend::tape::simd::{Changes, Stencil};
use crate::engine::backend::{CHUNK_WORDS, Linked, Stretch, Supply, Tuning};
use crate::engine::circuit::netlist::Netlist;
use crate::engine::store::atlas::{Atlas, TILE_WORDS};
use crate::engine::store::field::Patch;
use crate::grid::sheet::bit_span;

/// As [`sweep`] spells out. More steps would widen each window by more than they save.
const VISIT_STEPS: usize = 4;
/// With more instructions, the rims cost more than the copying that a visit spares.
const MOST_VISITING_INSTRUCTIONS: usize = 64;

/// What a netlist runs as on tiles.
pub fn tape(netlist: &Netlist, tuning: &Tuning) -> Tape {
    let column_words = (6 * (TILE_WORDS + 2 * netlist.reach[1] as usize)).next_multiple_of(16) + 8;
    Tape::columns(netlist, column_words, netlist.reach[0] as usize > WIDEST_RIM, tuning)
}

impl Linked {
    /// How many steps are best taken in each visit to a tile.
    pub fn visit_steps(&self) -> usize {
        let is_near = self.reach.iter().all(|reach| reach * VISIT_STEPS <= WIDEST_RIM);
        if is_near && self.tape.instruction_count <= MOST_VISITING_INSTRUCTIONS { VISIT_STEPS } else { 1 }
    }

    /// How many columns lie on each side of the middle one.
    fn sides(&self) -> usize {
        if self.reach[0] > WIDEST_RIM { self.reach[0].div_ceil(64) } else { 0 }
    }

    /// Where the middle column starts within the room for one plane's windows, and the words of that room.
    pub(super) fn room(&self) -> (usize, usize) {
        let (tape, side) = (&self.tape, self.sides() * self.tape.block_words);
        let before = tape.margins.0.max(side).next_multiple_of(CHUNK_WORDS);
        let after = tape.margins.1.max(side) + CHUNK_WORDS;
        (before, (before + tape.block_words + after).next_multiple_of(CHUNK_WORDS))
    }

    /// The most words that a visit holds back for so many strips, with so many words in all.
    pub(super) fn held_words(&self, strips: usize, words: usize) -> usize {
        2 * self.tape.outputs.len() * (words + strips * 2 * VISIT_STEPS * self.reach[1])
    }
}

/// As many windows as a block holds.
#[derive(Clone, Copy)]
struct Batch<'a> {
    sweep: &'a Sweep<'a>,
    windows: &'a [Window],
    /// The rows before and after each window's own, and the columns of a tile whose changes reach the next one.
    rim: usize,
    edges: [u64; 2],
    /// Where the windows lie, in the room of any plane.
    stretch: Stretch,
}

/// Takes a step of some strips, or with streams a visit's steps. A visit writes the step before its last to the planes,
/// and holds the last one back for [`finish_visit`], since other windows have yet to read what that replaces.
#[inline(always)]
pub(super) fn sweep(sweep: &Sweep, atlas: &Atlas, Share { work, planes, start, scratch }: Share) {
    let (Sweep { job, .. }, Scratch { routine, results, gathered, windows, held, patches }) =
        (sweep, scratch);
    let (tape, (middle, room)) = (&job.linked.tape, job.linked.room());
    let [across, rim] = job.linked.reach.map(|reach| reach * job.streams.map_or(1, |_| VISIT_STEPS));
    cut(work, job.columns, across, windows);
    let total: usize = windows.iter().map(|window| window.rows + 2 * rim).sum();
    if job.streams.is_some() && held.len() < planes.len() * total {
        held.resize(planes.len() * total, 0);
    }
    let (mut rest, mut done, west) = (&windows[..], 0, bit_span(0, across.min(32) as i64));
    while !rest.is_empty() {
        let (mut count, mut words) = (0, 0);
        while let Some(window) = rest.get(count).filter(|it| words + it.rows + 2 * rim <= tape.block_words) {
            (count, words) = (count + 1, words + window.rows + 2 * rim);
        }
        let stretch = Stretch { from: middle, to: middle, words };
        let batch =
            Batch { sweep, windows: &rest[..count], rim, edges: [west, west.reverse_bits()], stretch };
        let mut supplies = SmallVec::<[Supply; 16]>::new();
        for (&supply, own) in job.supplies.iter().zip(gathered.chunks_exact_mut(room)) {
            supplies.push(batch.gather(atlas, supply, own));
        }
        let mut results = results.chunks_exact_mut(room);
        let mut odd = blocks(tape, &mut results);
        sweep.routine.run(&supplies, &mut odd, stretch, routine);
        if let Some(streams) = job.streams {
            let (mut even, mut last) = (blocks(tape, &mut results), SmallVec::<[_; 8]>::new());
            held.chunks_exact_mut(total).take(planes.len()).for_each(|plane| last.push(&mut plane[done..]));
            batch.step((streams, &supplies), &odd, (&mut even, middle), routine);
            batch.step((streams, &supplies), &even, (&mut odd, middle), routine);
            batch.step((streams, &supplies), &odd, (&mut last, 0), routine);
            batch.keep_visit((&mut even, &odd, &last), (planes, start), patches);
        } else {
            batch.keep_step(&odd, (planes, start), patches);
        }
        (rest, done) = (&rest[count..], done + words);
    }
}

impl Batch<'_> {
    /// Copies the windows of a supply's plane into some room.
    #[inline(always)]
    fn gather<'s>(&self, atlas: &Atlas, supply: Supply<'s>, room: &'s mut [u64]) -> Supply<'s> {
        let (Supply::Plane(plane), linked) = (supply, self.sweep.job.linked) else { return supply };
        let (sides, tiles) = (linked.sides() as isize, (atlas, plane.as_chunks().0));
        for column in -sides..sides + 1 {
            let mut at = self.stretch.from.wrapping_add_signed(column * linked.tape.block_words as isize);
            for window in self.windows {
                let to = &mut room[at..][..window.rows + 2 * self.rim];
                window.gather(tiles, column as i32, self.rim, to, self.sweep.level);
                at += to.len();
            }
        }
        Supply::Plane(room)
    }

    /// A later step of a visit, from the results of the one before. `first` is what the first step read.
    #[inline(always)]
    fn step(
        &self,
        (streams, first): (&[Stream], &[Supply]),
        from: &[&mut [u64]],
        (planes, to): (&mut [&mut [u64]], usize),
        scratch: &mut [u64],
    ) {
        let mut supplies = SmallVec::<[Supply; 16]>::new();
        for (stream, &first) in streams.iter().zip(first) {
            supplies.push(if let Stream::Output(index) = *stream {
                Supply::Plane(from[index])
            } else {
                first
            });
        }
        self.sweep.routine.run(&supplies, planes, Stretch { to, ..self.stretch }, scratch);
    }

    /// Writes a single step to the planes, which hold the words from `start` on, and notes what that changes.
    #[inline(always)]
    fn keep_step(
        &self,
        new: &[&mut [u64]],
        (planes, start): (&mut [&mut [u64]], usize),
        patches: &mut Vec<Patch>,
    ) {
        let mut at = self.stretch.to + self.rim;
        for window in self.windows {
            let mut changes = Changes::default();
            for (plane, new) in planes.iter_mut().zip(new) {
                let old = &mut plane[window.words(start)];
                self.sweep.level.copy_noting(&new[at..], old, window.stencil(), self.edges, &mut changes);
            }
            window.note(changes, self.edges, patches);
            at += window.rows + 2 * self.rim;
        }
    }

    /// Writes a visit's third step to the planes, and notes where its fourth differs from its second.
    #[inline(always)]
    fn keep_visit(
        &self,
        (second, third, fourth): (&mut Planes, &Planes, &Planes),
        (planes, start): (&mut [&mut [u64]], usize),
        patches: &mut Vec<Patch>,
    ) {
        let (level, middle, mut at) = (self.sweep.level, self.stretch.to, self.rim);
        for window in self.windows {
            // Those two are compared where they lie, in the window.
            let (stencil @ Stencil { turn, columns }, mut changes) = (window.stencil(), Changes::default());
            let within = Stencil { turn: 0, columns: columns.rotate_right(turn) };
            let edges = [self.edges[0].rotate_right(turn), self.edges[1].rotate_right(turn)];
            for (index, plane) in planes.iter_mut().enumerate() {
                level.copy(&third[index][middle + at..], &mut plane[window.words(start)], stencil);
                let old = &mut second[index][middle + at..][..window.rows];
                level.copy_noting(&fourth[index][at..], old, within, edges, &mut changes);
            }
            window.note(
                Changes { columns: changes.columns.rotate_left(turn), ..changes },
                self.edges,
                patches,
            );
            at += window.rows + 2 * self.rim;
        }
    }
}

type Planes<'a> = [&'a mut [u64]];

/// Writes the last step of a visit to the planes that it started from.
#[inline(always)]
pub(super) fn finish_visit(
    linked: &Linked,
    Scratch { windows, held, .. }: &Scratch,
    planes: &mut [&mut [u64]],
) {
    let (rim, mut at) = (linked.reach[1] * VISIT_STEPS, 0);
    for plane in planes {
        for window in windows {
            linked.tape.level.copy(&held[at + rim..], &mut plane[window.words(0)], window.stencil());
            at += window.rows + 2 * rim;
        }
    }
}
