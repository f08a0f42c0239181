//! Sweeps the rows of tiles that need it.
//!
//! Each such strip is copied, with the rows above and below it, end to end with the others into one column of
//! words; its west and east neighbours go into columns beside that. The tape then runs over many strips at once.

use std::ops::Range;

use smallvec::SmallVec;

use super::simd::{CHUNK_WORDS, Changes};
use super::sweep::{Part, Scratch, Supply, Sweep};
use crate::engine::planes::store::atlas::{Atlas, TILE_WORDS};
use crate::engine::planes::store::field::Patch;
use crate::grid::sheet::{Square, bit_span};

/// Strips start and end on multiples of this many rows, so that they are copied as whole vectors.
pub const BAND_ROWS: usize = CHUNK_WORDS;

/// The words in a column of strips, for a tape that reads so many rows up or down.
pub fn column_words(rows: usize) -> usize {
    (6 * (TILE_WORDS + 2 * rows)).next_multiple_of(16) + 8
}

/// Where the middle column starts within a source's strips, and the words that those take.
pub fn strip_place(sweep: &Sweep) -> (usize, usize) {
    let (tape, side) = (sweep.tape, sweep.reach[0].div_ceil(64) * sweep.tape.block_words);
    let before = tape.margins.0.max(side).next_multiple_of(8);
    (before, (before + tape.block_words + tape.margins.1.max(side) + sweep.reach[1]).next_multiple_of(8))
}

pub fn sweep(sweep: &Sweep, atlas: &Atlas, part: Part) {
    sweep.tuning.level.vectorise(
        #[inline(always)]
        || sweep_batches(sweep, atlas, part),
    );
}

#[inline(always)]
fn sweep_batches(sweep: &Sweep, atlas: &Atlas, Part { mut work, planes, start, scratch }: Part) {
    let (tape, [across, halo]) = (sweep.tape, sweep.reach);
    let (Scratch { slots, constants, strips, patches }, (middle, strip_words)) =
        (scratch, strip_place(sweep));
    let (sides, west) = (across.div_ceil(64), bit_span(0, across.min(32) as i64));
    let (east, slots) = (west.reverse_bits(), &mut **slots);
    while !work.is_empty() {
        let (mut count, mut used) = (0, 0);
        while let Some(range) =
            work.get(count).filter(|range| used + range.len() + 2 * halo <= tape.block_words)
        {
            (count, used) = (count + 1, used + range.len() + 2 * halo);
        }
        let batch;
        (batch, work) = work.split_at(count);

        let (mut feeds, mut rest) = (SmallVec::<[&[u64]; 8]>::new(), &mut **strips);
        for supply in sweep.supplies {
            let own;
            (own, rest) = rest.split_at_mut(strip_words);
            match *supply {
                Supply::Constant(value) => feeds.push(&constants[usize::from(value)]),
                Supply::Plane(plane) => {
                    let (tiles, columns) =
                        (plane.as_chunks().0, &mut own[middle - sides * tape.block_words..]);
                    match (sides, halo) {
                        (1, 1) => gather_near(atlas, tiles, batch, columns, tape.block_words),
                        _ => gather(atlas, tiles, batch, [sides, halo], columns, tape.block_words),
                    }
                    feeds.push(&own[middle + halo - tape.margins.0..]);
                }
            }
        }
        tape.run(
            sweep.tuning.level,
            None,
            slots,
            (|index| feeds[index], tape.margins.0),
            None,
            used - 2 * halo,
        );

        let mut at = 0;
        for range in batch {
            let mut changes = Changes::default();
            for (plane, &output) in planes.iter_mut().zip(&tape.outputs) {
                let old = &mut plane[range.start - start..range.end - start];
                sweep.tuning.level.copy_noting(
                    &slots[output + at..][..old.len()],
                    old,
                    [west, east],
                    &mut changes,
                );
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

/// The patch of a strip from word `start`, given a bit for each row and for each column.
#[inline(always)]
pub fn patch(start: usize, rows: u64, columns: u64) -> Patch {
    Patch {
        words: start + rows.trailing_zeros() as usize..start + 64 - rows.leading_zeros() as usize,
        columns,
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
        let mut to = [&mut *west, &mut *middle, &mut *east].map(|column| &mut column[at..][..length + 2]);
        for (column, to) in to.iter_mut().enumerate() {
            to[0] = tiles[near[above + column] as usize][first.wrapping_sub(1) % TILE_WORDS];
            to[length + 1] = tiles[near[below + column] as usize][(first + length) % TILE_WORDS];
        }
        // One loop for all three, since how long it runs is hard to predict.
        let from =
            [3, 4, 5].map(|side| tiles[near[side] as usize][first..][..length].as_chunks::<BAND_ROWS>().0);
        let [west, middle, east] = to.map(|to| to[1..=length].as_chunks_mut::<BAND_ROWS>().0);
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
