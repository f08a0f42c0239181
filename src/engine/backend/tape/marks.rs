//! Finds the strips of tiles that a sweep must compute: those near what has changed.

use std::ops::Range;
use std::sync::Arc;

use super::tiled::{BAND_ROWS, patch};
use crate::engine::planes::store::atlas::{Atlas, Place, TILE_WORDS};
use crate::engine::planes::store::field::{Field, Patch};
use crate::engine::planes::store::space::{Form, Space};
use crate::grid::geometry::Point;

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
