//! Sweeps the rows of tiles that need it.
//!
//! Each such strip is copied, with the rows above and below it, end to end with the others into one column of
//! words; its west and east neighbours go into columns beside that. The tape then runs over many strips at once.

use std::array::from_fn;
use std::ops::Range;
use std::sync::Arc;

use smallvec::SmallVec;

use super::sweep::{Part, Scratch, Supply, Sweep};
use crate::engine::planes::store::atlas::{Atlas, Place, TILE_WORDS};
use crate::engine::planes::store::field::{Field, Patch};
use crate::engine::planes::store::space::{Form, Space};
use crate::geometry::Point;
use crate::sheet::{Square, bit_span};

/// Strips start and end on multiples of this many rows, so that they are copied as whole vectors.
const BAND_ROWS: usize = 8;
type Band = [u64; BAND_ROWS];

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
            let mut changes = Changes::new(west);
            for (plane, &output) in planes.iter_mut().zip(&tape.outputs) {
                changes.copy(
                    &slots[output + at..][..range.len()],
                    &mut plane[range.start - start..range.end - start],
                );
            }
            changes.list(range.start, patches);
            at += range.len() + 2 * halo;
        }
    }
}

/// What changed in one strip, gathered lane by lane so that the copy needs no branch.
struct Changes {
    /// The columns at the west side, and at the east. A change there wakes the next tile.
    sides: [u64; 2],
    columns: Band,
    /// A bit for each row that changed: anywhere, at the west side, and at the east.
    rows: [Band; 3],
}

impl Changes {
    #[inline(always)]
    fn new(west: u64) -> Self {
        Self { sides: [west, west.reverse_bits()], columns: [0; BAND_ROWS], rows: [[0; BAND_ROWS]; 3] }
    }

    #[inline(always)]
    fn copy(&mut self, new: &[u64], old: &mut [u64]) {
        let mut bits: Band = from_fn(|row| 1 << row);
        for (old, &new) in old.as_chunks_mut::<BAND_ROWS>().0.iter_mut().zip(new.as_chunks::<BAND_ROWS>().0) {
            let was = std::mem::replace(old, new);
            let changed: Band = from_fn(|row| was[row] ^ new[row]);
            self.columns = from_fn(|row| self.columns[row] | changed[row]);
            for (rows, part) in self.rows.iter_mut().zip([u64::MAX, self.sides[0], self.sides[1]]) {
                *rows = from_fn(|row| rows[row] | if changed[row] & part != 0 { bits[row] } else { 0 });
            }
            bits = from_fn(|row| bits[row] << BAND_ROWS);
        }
    }

    /// Each side that changed gets a patch of its own, of just its rows.
    #[inline(always)]
    fn list(&self, start: usize, patches: &mut Vec<Patch>) {
        let joined = |band: &Band| band.iter().fold(0, |all, word| all | word);
        let (columns, [west, east]) = (joined(&self.columns), self.sides);
        for (rows, part) in self.rows.iter().zip([!(west | east), west, east]) {
            if columns & part != 0 {
                patches.push(patch(start, joined(rows), columns & part));
            }
        }
    }
}

#[inline(always)]
fn patch(start: usize, rows: u64, columns: u64) -> Patch {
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
        for band in 0..length / BAND_ROWS {
            (west[band], middle[band], east[band]) = (from[0][band], from[1][band], from[2][band]);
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

/// Where a field differs from its background.
pub fn contents(atlas: &Atlas, field: &Field, patches: &mut Vec<Patch>) {
    for start in (1..atlas.count()).map(|tile| tile * TILE_WORDS) {
        let (mut rows, mut columns) = (0u64, 0);
        for plane in field.planes() {
            let words = &plane[start..][..TILE_WORDS];
            let any = words.iter().fold(0, |any, word| any | word);
            if any != 0 {
                columns |= any;
                rows |= words.iter().rev().fold(0, |rows, &word| rows << 1 | u64::from(word != 0));
            }
        }
        patches.extend((rows != 0).then(|| patch(start, rows, columns)));
    }
}

/// Collects the rows of each tile that must be computed, adding tiles as they are reached.
#[derive(Default)]
pub struct Marks {
    /// For each tile, a bit for each band that is wanted.
    bands: Vec<u8>,
    /// The tiles that have any, in the first `count` places.
    tiles: Vec<u32>,
    count: usize,
}

/// The atlas has no room for another tile.
pub struct Full;

impl Marks {
    /// Sets `work` to the strips that read any of the patches, and all of the tiles at `places`.
    pub fn affected<'a>(
        &mut self,
        space: &mut Arc<Space>,
        patches: impl Iterator<Item = &'a Patch>,
        reach: Point,
        places: impl Iterator<Item = Place>,
        work: &mut Vec<Range<usize>>,
    ) -> Result<(), Full> {
        let capacity = space.plane_words() / TILE_WORDS;
        self.bands.resize(capacity, 0);
        self.tiles.resize(capacity, 0);
        let outcome = self.collect(space, patches, [reach[0] as i32, reach[1] as i32], places);
        work.extend(self.tiles[..std::mem::take(&mut self.count)].iter().map(|&tile| {
            let (start, bands) = (tile as usize * TILE_WORDS, std::mem::take(&mut self.bands[tile as usize]));
            start + BAND_ROWS * bands.trailing_zeros() as usize
                ..start + TILE_WORDS - BAND_ROWS * bands.leading_zeros() as usize
        }));
        outcome
    }

    fn collect<'a>(
        &mut self,
        space: &mut Arc<Space>,
        patches: impl Iterator<Item = &'a Patch>,
        [across, down]: [i32; 2],
        places: impl Iterator<Item = Place>,
    ) -> Result<(), Full> {
        for Patch { words, columns } in patches {
            let (tile, first) = (words.start / TILE_WORDS, (words.start % TILE_WORDS) as i32);
            let (top, bottom) = (first - down, first + words.len() as i32 + down);
            let (west, east) =
                (columns.trailing_zeros() as i32 - across, 63 - columns.leading_zeros() as i32 + across);
            if (top | (bottom - 1) | west | east) >> 6 == 0 {
                self.mark(tile, top as usize..bottom as usize);
                continue;
            }
            for row in top >> 6..(bottom + 63) >> 6 {
                for column in west >> 6..(east >> 6) + 1 {
                    let other = match atlas(space).beside(tile, [column, row]) {
                        0 => {
                            let [x, y] = atlas(space).place(tile);
                            add(space, [x + column, y + row])?
                        }
                        other => other,
                    };
                    self.mark(other, (top - 64 * row).max(0) as usize..(bottom - 64 * row).min(64) as usize);
                }
            }
        }
        for place in places {
            let tile = Some(atlas(space).find(place))
                .filter(|&tile| tile != 0)
                .map_or_else(|| add(space, place), Ok)?;
            self.mark(tile, 0..TILE_WORDS);
        }
        Ok(())
    }

    #[inline]
    fn mark(&mut self, tile: usize, rows: Range<usize>) {
        self.tiles[self.count] = tile as u32;
        self.count += usize::from(self.bands[tile] == 0);
        self.bands[tile] |= ((1u32 << rows.end.div_ceil(BAND_ROWS)) - (1 << (rows.start / BAND_ROWS))) as u8;
    }
}

#[inline]
fn atlas(space: &Space) -> &Atlas {
    let Form::Tiled(atlas) = &space.form else { unreachable!("only tiles are marked") };
    atlas
}

#[cold]
pub fn add(space: &mut Arc<Space>, place: Place) -> Result<usize, Full> {
    let Form::Tiled(atlas) = &mut Arc::make_mut(space).form else { unreachable!("only an atlas has tiles") };
    atlas.add(place).ok_or(Full)
}
