//! Finds the words that a sweep must compute: the rows, or the strips of tiles, near what has changed.

use std::ops::Range;
use std::sync::Arc;

use super::atlas::{Atlas, TILE_WORDS, places_in};
use super::field::{Field, Patch};
use super::layout::Layout;
use crate::grid::geometry::{Edge, Point, Rect, Seam};

/// Strips start and end on multiples of this many rows, so that they are copied as whole vectors.
pub const BAND_ROWS: usize = 8;

/// Whether cells that are near each other are near in memory too, or at its two ends.
pub fn can_skip(layout: &Layout) -> bool {
    let shape = layout.grid.shape;
    shape.seam == Seam::Plain && (shape.dimensions <= 2 || !shape.edges[1..].contains(&Edge::Wrap))
}

/// Sets `work` to the rows within `span` that read any of the patches.
pub fn rows<'a>(
    layout: &Layout,
    patches: impl Iterator<Item = &'a Patch>,
    reach: Point,
    span: Range<usize>,
    work: &mut Vec<Range<usize>>,
) {
    let halo = layout.distance([0, reach[1], reach[2], reach[3]]) as usize / 64;
    let (body, wraps) = (&layout.body, layout.grid.shape.edges[1] == Edge::Wrap);
    for Patch { words, .. } in patches {
        work.push(words.start.saturating_sub(halo)..words.end + halo);
        if wraps && (words.start < body.start + halo || words.end + halo > body.end) {
            work.extend([body.start..body.start + halo, body.end.saturating_sub(halo)..body.end]);
        }
    }
    work.iter_mut().for_each(|range| *range = range.start.max(span.start)..range.end.min(span.end));
    work.retain(|range| !range.is_empty());
    work.sort_unstable_by_key(|range| range.start);
    // A short gap costs less to compute than to stop for.
    work.dedup_by(|next, last| {
        let joins = next.start <= last.end + 2 * halo + 32;
        last.end = if joins { last.end.max(next.end) } else { last.end };
        joins
    });
}

/// The patch of a strip from word `start`, given a bit for each row and for each column.
#[inline(always)]
pub fn patch(start: usize, rows: u64, columns: u64) -> Patch {
    Patch {
        words: start + rows.trailing_zeros() as usize..start + 64 - rows.leading_zeros() as usize,
        columns,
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
    /// Sets `work` to the strips that read any of the patches, and all of the tiles that touch `filled`.
    pub fn strips<'a>(
        &mut self,
        atlas: &mut Arc<Atlas>,
        patches: impl Iterator<Item = &'a Patch>,
        reach: Point,
        filled: impl IntoIterator<Item = Rect>,
        work: &mut Vec<Range<usize>>,
    ) -> Result<(), Full> {
        self.bands.resize(atlas.capacity, 0);
        self.tiles.resize(atlas.capacity, 0);
        let outcome = self.collect(atlas, patches, [reach[0] as i32, reach[1] as i32], filled);
        work.extend(self.tiles[..std::mem::take(&mut self.count)].iter().map(|&tile| {
            let (start, bands) = (tile as usize * TILE_WORDS, std::mem::take(&mut self.bands[tile as usize]));
            start + BAND_ROWS * bands.trailing_zeros() as usize
                ..start + TILE_WORDS - BAND_ROWS * bands.leading_zeros() as usize
        }));
        outcome
    }

    fn collect<'a>(
        &mut self,
        atlas: &mut Arc<Atlas>,
        patches: impl Iterator<Item = &'a Patch>,
        [across, down]: [i32; 2],
        filled: impl IntoIterator<Item = Rect>,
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
                    let other = match atlas.beside(tile, [column, row]) {
                        0 => {
                            let [x, y] = atlas.place(tile);
                            Atlas::tile_at(atlas, [x + column, y + row]).ok_or(Full)?
                        }
                        other => other,
                    };
                    self.mark(other, (top - 64 * row).max(0) as usize..(bottom - 64 * row).min(64) as usize);
                }
            }
        }
        for place in filled.into_iter().filter(|rect| !rect.is_empty()).flat_map(|rect| places_in(&rect)) {
            self.mark(Atlas::tile_at(atlas, place).ok_or(Full)?, 0..TILE_WORDS);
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
