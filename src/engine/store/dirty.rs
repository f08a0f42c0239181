//! Finds the words that a sweep must compute: the rows, or the strips of tiles, near what has changed.

use std::ops::Range;
use std::sync::Arc;

use super::atlas::{Atlas, TILE_WORDS, places_in};
use super::field::{Field, Patch};
use super::layout::Layout;
use crate::grid::geometry::{Edge, Point, Rect, Seam};

/// A strip has a multiple of this many rows, so that it is copied as whole vectors.
const BAND_ROWS: usize = 8;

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
    let across = if layout.is_packed() { reach[0] } else { 0 };
    let halo = (layout.distance([across, reach[1], reach[2], reach[3]]) as usize).div_ceil(64);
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

/// Collects the rows and columns of each tile that must be computed, adding tiles as they are reached.
#[derive(Default)]
pub struct Marks {
    /// For each tile, a bit for each row that is wanted, and for each column. The columns outlast the collecting.
    rows: Vec<u64>,
    columns: Vec<u64>,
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
        self.rows.resize(atlas.capacity, 0);
        self.columns.resize(atlas.capacity, 0);
        self.tiles.resize(atlas.capacity, 0);
        let outcome = self.collect(atlas, patches, [reach[0] as i32, reach[1] as i32], filled);
        work.extend(self.tiles[..std::mem::take(&mut self.count)].iter().map(|&tile| {
            let rows = std::mem::take(&mut self.rows[tile as usize]);
            let (first, end) = (rows.trailing_zeros() as usize, 64 - rows.leading_zeros() as usize);
            let count = (end - first).next_multiple_of(BAND_ROWS);
            let start = tile as usize * TILE_WORDS + first.min(TILE_WORDS - count);
            start..start + count
        }));
        outcome
    }

    /// For each tile that has one of the latest strips, the columns that are wanted.
    pub fn columns(&self) -> &[u64] {
        &self.columns
    }

    /// Wants every column of those strips.
    pub fn widen(&mut self, work: &[Range<usize>]) {
        work.iter().for_each(|strip| self.columns[strip.start / TILE_WORDS] = u64::MAX);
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
                self.mark(tile, span(top, bottom - 1), span(west, east));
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
                    let rows = span((top - 64 * row).max(0), (bottom - 1 - 64 * row).min(63));
                    self.mark(other, rows, span((west - 64 * column).max(0), (east - 64 * column).min(63)));
                }
            }
        }
        for place in filled.into_iter().filter(|rect| !rect.is_empty()).flat_map(|rect| places_in(&rect)) {
            self.mark(Atlas::tile_at(atlas, place).ok_or(Full)?, u64::MAX, u64::MAX);
        }
        Ok(())
    }

    #[inline]
    fn mark(&mut self, tile: usize, rows: u64, columns: u64) {
        let is_first = self.rows[tile] == 0;
        self.tiles[self.count] = tile as u32;
        self.count += usize::from(is_first);
        self.rows[tile] |= rows;
        self.columns[tile] = columns | self.columns[tile] & u64::from(!is_first).wrapping_neg();
    }
}

/// The bits of a word from `first` to `last`, both included.
#[inline(always)]
fn span(first: i32, last: i32) -> u64 {
    u64::MAX << first & u64::MAX >> (63 - last)
}
