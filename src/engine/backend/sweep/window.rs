//! The part of a tile that a sweep copies out: some rows, each cut to one word that has the wanted cells and those that
//! they read.

use std::ops::Range;

use crate::engine::backend::Level;
use crate::engine::backend::tape::simd::{Changes, Stencil};
use crate::engine::store::atlas::{Atlas, TILE_WORDS};
use crate::engine::store::dirty::patch;
use crate::engine::store::field::Patch;
use crate::grid::sheet::{Square, bit_span};

/// Half a tile and this many cells on each side fill a word.
pub const WIDEST_RIM: usize = 16;

#[derive(Clone, Copy)]
pub struct Window {
    /// The tile's first word that is wanted, and how many are.
    start: usize,
    pub rows: usize,
    /// The column of the window's lowest bit, which may lie in the tile to the west, and the columns that are wanted.
    offset: i32,
    columns: u64,
}

impl Window {
    #[inline(always)]
    pub fn stencil(&self) -> Stencil {
        Stencil { turn: self.offset as u32 & 63, columns: self.columns }
    }

    #[inline(always)]
    pub fn words(&self, first: usize) -> Range<usize> {
        self.start - first..self.start - first + self.rows
    }

    /// A change at a side wakes the next tile, so each side gets a patch of just its own rows.
    #[inline(always)]
    pub fn note(&self, changes: Changes, [west, east]: [u64; 2], patches: &mut Vec<Patch>) {
        for (rows, part) in changes.rows.into_iter().zip([!(west | east), west, east]) {
            if changes.columns & part != 0 {
                patches.push(patch(self.start, rows, changes.columns & part));
            }
        }
    }

    /// Copies its rows, with `rim` more before and after them, from the tiles `across` further east.
    #[inline(always)]
    pub fn gather(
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
pub fn cut(work: &[Range<usize>], wanted: &[u64], rim: usize, windows: &mut Vec<Window>) {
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
