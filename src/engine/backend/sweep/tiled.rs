//! Sweeps the parts of tiles that need it, one step at a time or several in one visit.
//!
//! A window is some rows of a tile, each cut to one word that has the wanted cells and those that they read. Windows
//! are copied end to end into a column, and the routine runs over many at once. Each step spoils a rim of a window, so
//! for several steps it takes in more. Where a rule reads too far for one word, whole words go in columns side by side.

use std::ops::Range;

use smallvec::SmallVec;

use super::leap::Stream;
use super::{Scratch, Share, Sweep, blocks};
use crate::engine::backend::tape::link::Tape;
use crate::engine::backend::tape::simd::{Changes, Stencil};
use crate::engine::backend::{CHUNK_WORDS, Level, Linked, Stretch, Supply, Tuning};
use crate::engine::circuit::netlist::Netlist;
use crate::engine::store::atlas::{Atlas, TILE_WORDS};
use crate::engine::store::dirty::patch;
use crate::engine::store::field::Patch;
use crate::grid::sheet::{Square, bit_span};

/// Half a tile and this many cells on each side fill a word.
const WIDEST_RIM: usize = 16;
/// More steps would widen each window by more than they save.
const VISIT_STEPS: usize = 4;
/// With more instructions, the rims cost more than the copying that a visit spares.
const MOST_VISITING_INSTRUCTIONS: usize = 64;

#[derive(Clone, Copy)]
pub(super) struct Window {
    /// The tile's first word that is wanted, and how many are.
    start: usize,
    rows: usize,
    /// The column of the window's lowest bit, which may lie in the tile to the west, and the columns that are wanted.
    offset: i32,
    columns: u64,
}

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

impl Window {
    #[inline(always)]
    fn stencil(&self) -> Stencil {
        Stencil { turn: self.offset as u32 & 63, columns: self.columns }
    }

    #[inline(always)]
    fn words(&self, first: usize) -> Range<usize> {
        self.start - first..self.start - first + self.rows
    }

    /// A change at a side wakes the next tile, so each side gets a patch of just its own rows.
    #[inline(always)]
    fn note(&self, changes: Changes, [west, east]: [u64; 2], patches: &mut Vec<Patch>) {
        for (rows, part) in changes.rows.into_iter().zip([!(west | east), west, east]) {
            if changes.columns & part != 0 {
                patches.push(patch(self.start, rows, changes.columns & part));
            }
        }
    }

    /// Copies its rows, with `rim` more before and after them, from the tiles `across` further east.
    #[inline(always)]
    fn gather(
        &self,
        (atlas, tiles): (&Atlas, &[Square]),
        across: i32,
        rim: usize,
        mut to: &mut [u64],
        level: Level,
    ) {
        let (tile, by) = (self.start / TILE_WORDS, self.offset as u32 & 63);
        let (west, mut row) = (across + (self.offset >> 6), (self.start % TILE_WORDS) as i32 - rim as i32);
        if across == 0 && row >= 0 && row as usize + to.len() <= TILE_WORDS {
            let near = &atlas.around(tile)[if west < 0 { 3..5 } else { 4..6 }];
            let (low, high) = (&tiles[near[0] as usize], &tiles[if by == 0 { 0 } else { near[1] as usize }]);
            return level.copy_across(to, [&low[row as usize..], &high[row as usize..]], by);
        }
        while !to.is_empty() {
            let (first, low) = ((row & 63) as usize, atlas.beside(tile, [west, row >> 6]));
            let high = if by == 0 { 0 } else { atlas.beside(tile, [west + 1, row >> 6]) };
            let piece;
            (piece, to) = to.split_at_mut(to.len().min(TILE_WORDS - first));
            level.copy_across(piece, [&tiles[low][first..], &tiles[high][first..]], by);
            row += piece.len() as i32;
        }
    }
}

/// The windows of the strips, if each needs so many more columns on both sides.
#[inline(always)]
fn cut(work: &[Range<usize>], wanted: &[u64], rim: usize, windows: &mut Vec<Window>) {
    windows.clear();
    for strip in work {
        let (start, rows, columns) = (strip.start, strip.len(), wanted[strip.start / TILE_WORDS]);
        let mut add = |offset: i32, columns: u64| windows.push(Window { start, rows, offset, columns });
        if rim > WIDEST_RIM {
            add(0, u64::MAX);
        } else if (columns.trailing_zeros() + columns.leading_zeros()) as usize >= 2 * rim {
            add(columns.trailing_zeros() as i32 - rim as i32, columns);
        } else {
            add(-(WIDEST_RIM as i32), bit_span(0, 32));
            add(WIDEST_RIM as i32, bit_span(32, 64));
        }
    }
}

/// Takes a step of some strips, or with streams a visit's steps. A visit writes the step before its last to the planes,
/// and holds the last one back for [`finish_visit`], since other windows have yet to read what that replaces.
#[inline(always)]
pub(super) fn sweep(sweep: &Sweep, atlas: &Atlas, Share { work, planes, start, scratch }: Share) {
    let (Sweep { job, level, .. }, linked) = (sweep, sweep.job.linked);
    let (tape, sides, (middle, room)) = (&linked.tape, linked.sides(), linked.room());
    let [across, down] = linked.reach.map(|reach| reach * job.streams.map_or(1, |_| VISIT_STEPS));
    let west = bit_span(0, across.min(32) as i64);
    let (edges, Scratch { routine, results, gathered, windows, held, patches }) =
        ([west, west.reverse_bits()], scratch);
    cut(work, job.columns, across, windows);
    let total: usize = windows.iter().map(|window| window.rows + 2 * down).sum();
    if job.streams.is_some() && held.len() < planes.len() * total {
        held.resize(planes.len() * total, 0);
    }
    let (mut rest, mut done) = (&windows[..], 0);
    while !rest.is_empty() {
        let (mut count, mut words) = (0, 0);
        while let Some(window) = rest.get(count).filter(|it| words + it.rows + 2 * down <= tape.block_words) {
            (count, words) = (count + 1, words + window.rows + 2 * down);
        }
        let batch;
        (batch, rest) = rest.split_at(count);

        let mut supplies = SmallVec::<[Supply; 16]>::new();
        for (&supply, own) in job.supplies.iter().zip(gathered.chunks_exact_mut(room)) {
            let Supply::Plane(plane) = supply else {
                supplies.push(supply);
                continue;
            };
            for column in 0..2 * sides + 1 {
                let mut at = middle - sides * tape.block_words + column * tape.block_words;
                for window in batch {
                    let to = &mut own[at..][..window.rows + 2 * down];
                    window.gather(
                        (atlas, plane.as_chunks().0),
                        column as i32 - sides as i32,
                        down,
                        to,
                        *level,
                    );
                    at += to.len();
                }
            }
            supplies.push(Supply::Plane(own));
        }

        let (stretch, mut at) = (Stretch { from: middle, to: middle, words }, middle + down);
        let mut results = results.chunks_exact_mut(room);
        let mut odd = blocks(tape, &mut results);
        sweep.routine.run(&supplies, &mut odd, stretch, routine);
        let Some(streams) = job.streams else {
            for window in batch {
                let mut changes = Changes::default();
                for (plane, new) in planes.iter_mut().zip(&odd) {
                    level.copy_noting(
                        &new[at..],
                        &mut plane[window.words(start)],
                        window.stencil(),
                        edges,
                        &mut changes,
                    );
                }
                window.note(changes, edges, patches);
                at += window.rows + 2 * down;
            }
            continue;
        };

        let (mut even, mut last) =
            (blocks(tape, &mut results), blocks(tape, &mut held.chunks_exact_mut(total)));
        let mut step = |from: &[&mut [u64]], planes: &mut [&mut [u64]], to: usize| {
            let mut next = SmallVec::<[Supply; 16]>::new();
            for (stream, &first) in streams.iter().zip(&supplies) {
                next.push(if let Stream::Output(index) = *stream {
                    Supply::Plane(from[index])
                } else {
                    first
                });
            }
            sweep.routine.run(&next, planes, Stretch { to, ..stretch }, routine);
        };
        for later in (1..VISIT_STEPS).rev() {
            match later {
                1 => step(&odd, &mut last, done),
                _ if later % 2 == 1 => step(&odd, &mut even, middle),
                _ => step(&even, &mut odd, middle),
            }
        }
        for window in batch {
            // The last step is compared with the one two before it where both lie, in the window.
            let (stencil @ Stencil { turn, columns }, mut changes) = (window.stencil(), Changes::default());
            let within = Stencil { turn: 0, columns: columns.rotate_right(turn) };
            let turned = [edges[0].rotate_right(turn), edges[1].rotate_right(turn)];
            for (index, plane) in planes.iter_mut().enumerate() {
                level.copy(&odd[index][at..], &mut plane[window.words(start)], stencil);
                let (new, old) = (&last[index][done + at - middle..], &mut even[index][at..][..window.rows]);
                level.copy_noting(new, old, within, turned, &mut changes);
            }
            window.note(Changes { columns: changes.columns.rotate_left(turn), ..changes }, edges, patches);
            at += window.rows + 2 * down;
        }
        done += words;
    }
}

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
