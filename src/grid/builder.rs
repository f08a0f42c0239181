//! Builds a flat [`Sheet`] a word at a time, for the readers of grids and patterns.
//!
//! Tiles wait in a hash map, where finding one costs a fraction of what it does in the sheet's ordered map.

use rustc_hash::FxHashMap;

use crate::grid::sheet::{Sheet, Square, deepen};

#[derive(Debug, Default)]
pub struct SheetBuilder {
    /// Keyed by the tile's column and row.
    tiles: FxHashMap<(i64, i64), Vec<Square>>,
    squares: u64,
}

impl SheetBuilder {
    /// Sets bits in the 64 cells of row `y` that start at `x`. `words[n]` is bit `n` of each cell.
    pub fn add(&mut self, x: i64, y: i64, words: &[u64]) {
        let shift = x & 63;
        self.add_to_tile(x >> 6, y, words, |word| word << shift);
        if shift != 0 {
            self.add_to_tile((x >> 6) + 1, y, words, |word| word >> (64 - shift));
        }
    }

    fn add_to_tile(&mut self, column: i64, y: i64, words: &[u64], aligned: impl Fn(u64) -> u64) {
        let Some(highest) = words.iter().rposition(|&word| aligned(word) != 0) else { return };
        let squares = self.tiles.entry((column, y >> 6)).or_default();
        self.squares += deepen(squares, highest + 1);
        squares.iter_mut().zip(words).for_each(|(square, &word)| square[y as usize & 63] |= aligned(word));
    }

    /// As `add`, for the 64 rows that start at `y`.
    pub fn add_tile(&mut self, x: i64, y: i64, squares: &[Square]) {
        let mut words = vec![0; squares.len()];
        for row in 0..64 {
            words.iter_mut().zip(squares).for_each(|(word, square)| *word = square[row]);
            self.add(x, y + row as i64, &words);
        }
    }

    /// About how much memory the builder holds.
    pub fn bytes(&self) -> u64 {
        self.squares * size_of::<Square>() as u64 + self.tiles.len() as u64 * 96
    }

    /// The cells, on a background of 0.
    pub fn finish(self) -> Sheet {
        let mut sheet = Sheet::new(0);
        for ((column, row), squares) in self.tiles {
            sheet.tile_mut([column << 6, row << 6, 0, 0], squares.len()).copy_from_slice(&squares);
        }
        sheet
    }
}

/// A flat sheet on a background of 0, moved by an offset. Each tile is freed as soon as it has moved.
pub fn moved(sheet: Sheet, [right, down]: [i64; 2]) -> Sheet {
    if [right, down] == [0, 0] {
        return sheet;
    }
    let mut builder = SheetBuilder::default();
    sheet.into_tiles().for_each(|([x, y, ..], squares)| builder.add_tile(x + right, y + down, &squares));
    builder.finish()
}
