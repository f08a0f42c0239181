//! Sweeps the rows of tiles that need it.
//!
//! Each such strip is copied, with the rows above and below it, end to end with the others into one column of
//! words; its west and east neighbours go into columns beside that. The routine then runs over many strips at once.

use std::ops::Range;

use smallvec::SmallVec;

use super::{Scratch, Share, Sweep, blocks};
use crate::engine::backend::tape::simd::Changes;
use crate::engine::backend::{Linked, Stretch, Supply};
use crate::engine::store::atlas::{Atlas, TILE_WORDS};
use crate::engine::store::dirty::{BAND_ROWS, patch};
use crate::grid::sheet::{Square, bit_span};

/// Where the middle column starts within a source's strips, and the words that those take.
pub fn strip_place(Linked { tape, reach, .. }: &Linked) -> (usize, usize) {
    let side = reach[0].div_ceil(64) * tape.block_words;
    let before = tape.margins.0.max(side).next_multiple_of(8);
    (before, (before + tape.block_words + tape.margins.1.max(side) + reach[1]).next_multiple_of(8))
}

#[inline(always)]
pub(super) fn sweep(sweep: &Sweep, atlas: &Atlas, Share { mut work, planes, start, scratch }: Share) {
    let (tape, [across, halo]) = (&sweep.job.linked.tape, sweep.job.linked.reach);
    let (Scratch { routine, results, strips, patches }, (middle, strip_words)) =
        (scratch, strip_place(sweep.job.linked));
    let (sides, west) = (across.div_ceil(64), bit_span(0, across.min(32) as i64));
    let (east, mut results) = (west.reverse_bits(), blocks(tape, results));
    while !work.is_empty() {
        let (mut count, mut used) = (0, 0);
        while let Some(range) =
            work.get(count).filter(|range| used + range.len() + 2 * halo <= tape.block_words)
        {
            (count, used) = (count + 1, used + range.len() + 2 * halo);
        }
        let batch;
        (batch, work) = work.split_at(count);

        let (mut supplies, mut rest) = (SmallVec::<[Supply; 8]>::new(), &mut **strips);
        for &supply in sweep.job.supplies {
            let own;
            (own, rest) = rest.split_at_mut(strip_words);
            let Supply::Plane(plane) = supply else {
                supplies.push(supply);
                continue;
            };
            let (tiles, columns) = (plane.as_chunks().0, &mut own[middle - sides * tape.block_words..]);
            match (sides, halo) {
                (1, 1) => gather_near(atlas, tiles, batch, columns, tape.block_words),
                _ => gather(atlas, tiles, batch, [sides, halo], columns, tape.block_words),
            }
            supplies.push(Supply::Plane(own));
        }
        let stretch = Stretch { from: middle + halo, to: 0, words: used - 2 * halo };
        sweep.routine.run(&supplies, &mut results, stretch, routine);

        let mut at = 0;
        for range in batch {
            let mut changes = Changes::default();
            for (plane, new) in planes.iter_mut().zip(&results) {
                let old = &mut plane[range.start - start..range.end - start];
                sweep.level.copy_noting(&new[at..][..old.len()], old, [west, east], &mut changes);
            }
            // A change at a side wakes the next tile, so each side gets a patch of just its own rows.
            for (rows, part) in changes.rows.into_iter().zip([!(west | east), west, east]) {
                if changes.columns & part != 0 {
                    patches.push(patch(range.start, rows, changes.columns & part));
                }
            }
            at += range.len() + 2 * halo;
        }
    }
}

/// Copies each strip, with a row before and after it, and the same of the tiles on both sides.
#[inline(always)]
fn gather_near(
    atlas: &Atlas,
    tiles: &[Square],
    batch: &[Range<usize>],
    columns: &mut [u64],
    column_words: usize,
) {
    let (west, rest) = columns.split_at_mut(column_words);
    let (middle, east) = rest.split_at_mut(column_words);
    let mut at = 0;
    for range in batch {
        let (first, length) = (range.start % TILE_WORDS, range.len().min(TILE_WORDS));
        let near = atlas.around(range.start / TILE_WORDS);
        let (above, below) =
            (if first == 0 { 0 } else { 3 }, if first + length == TILE_WORDS { 6 } else { 3 });
        // These arrays are written out, because an array's `map` is not inlined here.
        let end = at + length + 2;
        let mut to = [&mut west[at..end], &mut middle[at..end], &mut east[at..end]];
        for (column, to) in to.iter_mut().enumerate() {
            to[0] = tiles[near[above + column] as usize][first.wrapping_sub(1) % TILE_WORDS];
            to[length + 1] = tiles[near[below + column] as usize][(first + length) % TILE_WORDS];
        }
        // One loop for all three, since how long it runs is hard to predict.
        let bands = |side: usize| tiles[near[side] as usize][first..][..length].as_chunks::<BAND_ROWS>().0;
        let (from, [west, middle, east]) = ([bands(3), bands(4), bands(5)], to);
        let west = west[1..=length].as_chunks_mut::<BAND_ROWS>().0;
        let middle = middle[1..=length].as_chunks_mut::<BAND_ROWS>().0;
        let east = east[1..=length].as_chunks_mut::<BAND_ROWS>().0;
        for (band, ((west, middle), east)) in west.iter_mut().zip(middle).zip(east).enumerate() {
            *west = from[0][band];
            *middle = from[1][band];
            *east = from[2][band];
        }
        at += length + 2;
    }
}

/// Copies each strip, with `halo` rows before and after it, and the same of the tiles up to `sides` away.
fn gather(
    atlas: &Atlas,
    tiles: &[Square],
    batch: &[Range<usize>],
    [sides, halo]: [usize; 2],
    columns: &mut [u64],
    column_words: usize,
) {
    let mut at = 0;
    for range in batch {
        let (tile, length) = (range.start / TILE_WORDS, range.len() + 2 * halo);
        for column in 0..2 * sides + 1 {
            let mut to = &mut columns[column * column_words + at..][..length];
            let mut row = (range.start % TILE_WORDS) as i32 - halo as i32;
            while !to.is_empty() {
                let from = &tiles[atlas.beside(tile, [column as i32 - sides as i32, row >> 6])]
                    [(row & 63) as usize..];
                let count = from.len().min(to.len());
                to[..count].copy_from_slice(&from[..count]);
                (to, row) = (&mut to[count..], row + count as i32);
            }
        }
        at += length;
    }
}
