//! A small square of cells as rows of bits, which is how rules step them and how trees hold tiles.
//!
//! A leaf's plane has `side² / 64` words, and row `y` is in word `y % words`, after the rows that come before it there.
//! So a band of rows goes to a raster or from it with one shift of each word.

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
        match (self.side, store.leaf_level) {
            (64, 5) => self.paint_leaves::<32, 16>(store, quarters),
            (16, 3) => self.paint_leaves::<8, 1>(store, quarters),
            _ => {
                self.clear();
                self.paint_nodes(store, quarters, self.side / 2, [0, 0]);
            }
        }
    }

    /// For leaves of this side, and so many words in a plane. It leaves alone any planes that they lack.
    #[inline(always)]
    fn paint_leaves<const SIDE: usize, const BAND: usize>(&mut self, store: &Store, quarters: [Id; 4]) {
        for plane in 0..store.leaf_words() / BAND {
            let words = |corner: usize| store.words(quarters[corner]).as_chunks::<BAND>().0[plane];
            let (leaves, mask) = ([[words(0), words(1)], [words(2), words(3)]], (1 << SIDE) - 1);
            let bands = &mut self.plane_mut(plane).as_chunks_mut::<BAND>().0[..2 * 64 / SIDE];
            for (at, band) in bands.iter_mut().enumerate() {
                let ([west, east], shift) = (&leaves[at * SIDE / 64], at * SIDE % 64);
                for row in 0..BAND {
                    band[row] = west[row] >> shift & mask | (east[row] >> shift & mask) << SIDE;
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
            (32, 5, 1) => self.cut_leaf(leaf, 32, 1, at),
            (8, 3, 1) => self.cut_leaf(leaf, 8, 1, at),
            _ if side == 1 << store.leaf_level => self.cut_leaf(leaf, side, self.row_words, at),
            _ => return self.cut_branch(store, leaf, side / 2, at),
        }
        store.leaf(leaf)
    }

    fn cut_branch(&self, store: &mut Store, leaf: &mut [u64], half: usize, [x, y]: [usize; 2]) -> Id {
        let corners = [[x, y], [x + half, y], [x, y + half], [x + half, y + half]];
        let children = corners.map(|at| self.cut(store, leaf, half, at));
        store.join(children)
    }

    #[inline(always)]
    fn cut_leaf(&self, leaf: &mut [u64], side: usize, row_words: usize, [x, y]: [usize; 2]) {
        let (band, mask) = (side * side / 64, (1 << side) - 1);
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
