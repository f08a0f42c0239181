//! The drawn cells within a rectangle, a word at a time, so that painting skips whatever is empty or out of sight.

use crate::grid::geometry::{Point, Rect, add};
use crate::grid::sheet::{Sheet, Square, bit_span};

/// One row of a tile.
pub struct Strip<'a> {
    /// Its westmost cell.
    pub start: Point,
    /// The cells in the rectangle that differ from the background. There is at least one.
    pub marked: u64,
    squares: &'a [Square],
    background: i64,
}

impl Strip<'_> {
    /// The position of a cell's glyph.
    pub fn glyph(&self, column: usize) -> usize {
        let bits = self.squares.iter().rev().map(|square| square[self.start[1] as usize & 63] >> column & 1);
        bits.fold(0, |value, bit| value << 1 | bit as usize) ^ self.background as usize
    }
}

pub fn strips(sheet: &Sheet, rect: Rect) -> impl Iterator<Item = Strip<'_>> {
    let background = sheet.background();
    sheet.tiles().flat_map(move |(corner @ [x, _, z, w], squares)| {
        let seen = rect.intersection(&Rect { low: corner, high: add(corner, [64, 64, 1, 1]) });
        let columns = bit_span(seen.low[0] - x, seen.high[0] - x);
        (seen.low[1]..seen.high[1]).filter_map(move |y| {
            let marked = squares.iter().fold(0, |word, square| word | square[y as usize & 63]) & columns;
            (marked != 0).then_some(Strip { start: [x, y, z, w], marked, squares, background })
        })
    })
}
