//! A small square of cells as rows of bits, which is how rules step them and how trees hold tiles.
//!
//! A leaf's plane has `side² / 64` words, and row `y` is in word `y % words`, after the rows that come before it there.
//! So a band of rows goes to a raster or from it with one shift of each word.

use std::hint::black_box;

use super::store::{Id, Store};
use crate::grid::sheet::Square;

pub struct Raster {
    words: Vec<u64>,
    pub side: usize,
    pub row_words: usize,
    pub planes: usize,
    /// The words on both sides of each plane, which a rule may read.
    pub margin: usize,
    /// A plane with its margins.
    plane_words: usize,
    /// Where the first plane's margin starts, at the start of a cache line.
    start: usize,
}

impl Raster {
    /// A blank square, with at least `margin` spare words on both sides of each plane.
    pub fn new(level: u32, planes: usize, margin: usize) -> Self {
        let (side, margin) = (1usize << level, margin.next_multiple_of(8));
        let row_words = side.div_ceil(64);
        let plane_words = side * row_words + 2 * margin;
        let words = vec![0u64; planes * plane_words + 8];
        let start = words.as_ptr().align_offset(64).min(8);
        Self { words, side, row_words, planes, margin, plane_words, start }
    }

    #[inline(always)]
    pub fn plane(&self, plane: usize) -> &[u64] {
        &self.with_margins(plane)[self.margin..][..self.side * self.row_words]
    }

    #[inline(always)]
    pub fn plane_mut(&mut self, plane: usize) -> &mut [u64] {
        &mut self.words[self.start + plane * self.plane_words + self.margin..][..self.side * self.row_words]
    }

    #[inline(always)]
    pub fn with_margins(&self, plane: usize) -> &[u64] {
        &self.words[self.start + plane * self.plane_words..][..self.plane_words]
    }

    #[inline(always)]
    pub fn each_with_margins(&mut self) -> impl Iterator<Item = &mut [u64]> {
        self.words[self.start..].chunks_exact_mut(self.plane_words).take(self.planes)
    }

    /// The planes of a tile that has no margins.
    pub fn squares(&self) -> &[Square] {
        self.words[self.start..][..64 * self.planes].as_chunks().0
    }

    #[inline(always)]
    pub fn clear(&mut self) {
        (0..self.planes).for_each(|plane| self.plane_mut(plane).fill(0));
    }

    /// Replaces the cells by those of four nodes, each of half the raster's side.
    #[inline(always)]
    pub fn paint(&mut self, store: &Store, quarters: [Id; 4]) {
        if (self.side, store.leaf_level) != (64, 5) {
            self.clear();
            return self.paint_nodes(store, quarters, self.side / 2, [0, 0]);
        }
        // Any planes that the leaves lack are left alone.
        for half in 0..2 {
            let [west, east] = [0, 1].map(|side| store.words(quarters[2 * half + side]).as_chunks::<16>().0);
            for (plane, (west, east)) in west.iter().zip(east).enumerate() {
                // Left to itself, the compiler makes vectors across the leaves, and not along them.
                let (west, east, mask) = (*black_box(west), *black_box(east), u64::from(u32::MAX));
                let rows = &mut self.plane_mut(plane)[32 * half..][..32];
                for row in 0..16 {
                    rows[row] = west[row] & mask | east[row] << 32;
                    rows[16 + row] = west[row] >> 32 | east[row] & !mask;
                }
            }
        }
    }

    fn paint_nodes(&mut self, store: &Store, quarters: [Id; 4], side: usize, [x, y]: [usize; 2]) {
        for (corner, id) in quarters.into_iter().enumerate().filter(|&(_, id)| id != 0) {
            let at = [x + corner % 2 * side, y + corner / 2 * side];
            if side == 1 << store.leaf_level {
                self.paint_leaf(store.words(id), side, at);
            } else {
                self.paint_nodes(store, store.children(id), side / 2, at);
            }
        }
    }

    fn paint_leaf(&mut self, leaf: &[u64], side: usize, [x, y]: [usize; 2]) {
        let (band, mask, row_words) = (side * side / 64, (1 << side) - 1, self.row_words);
        for plane in 0..leaf.len() / band {
            let words = &leaf[plane * band..][..band];
            let rows = &mut self.plane_mut(plane)[y * row_words + x / 64..][..(side - 1) * row_words + 1];
            for index in 0..64 / side {
                for (row, word) in words.iter().enumerate() {
                    rows[(index * band + row) * row_words] |= (word >> (index * side) & mask) << (x % 64);
                }
            }
        }
    }

    /// The node of the square of this side whose top left is at `x` and `y`. `leaf` is room for one leaf.
    #[inline(always)]
    pub fn cut(&self, store: &mut Store, leaf: &mut [u64], side: usize, at: [usize; 2]) -> Id {
        match (side, store.leaf_level, self.row_words) {
            (32, 5, 1) => {
                for (plane, words) in leaf.as_chunks_mut::<16>().0.iter_mut().enumerate() {
                    let rows: [u64; 32] =
                        *black_box(self.plane(plane)[at[1]..].first_chunk().unwrap_or(&[0; 32]));
                    for row in 0..16 {
                        words[row] = rows[row] >> at[0] & u64::from(u32::MAX) | rows[16 + row] >> at[0] << 32;
                    }
                }
            }
            _ if side == 1 << store.leaf_level => self.cut_leaf(leaf, side, at),
            _ => return self.cut_branch(store, leaf, side / 2, at),
        }
        store.leaf(leaf)
    }

    fn cut_branch(&self, store: &mut Store, leaf: &mut [u64], half: usize, [x, y]: [usize; 2]) -> Id {
        let corners = [[x, y], [x + half, y], [x, y + half], [x + half, y + half]];
        let children = corners.map(|at| self.cut(store, leaf, half, at));
        store.join(children)
    }

    fn cut_leaf(&self, leaf: &mut [u64], side: usize, [x, y]: [usize; 2]) {
        let (band, mask, row_words) = (side * side / 64, (1 << side) - 1, self.row_words);
        for plane in 0..leaf.len() / band {
            let words = &mut leaf[plane * band..][..band];
            let rows = &self.plane(plane)[y * row_words + x / 64..][..(side - 1) * row_words + 1];
            for (row, word) in words.iter_mut().enumerate() {
                let cells = |index: usize| rows[(index * band + row) * row_words] >> (x % 64) & mask;
                *word = (0..64 / side).fold(0, |word, index| word | cells(index) << (index * side));
            }
        }
    }
}
