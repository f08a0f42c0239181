//! An integer at every cell, in memory that follows the cells that differ from a background.
//!
//! This is how fields pass between files, engines and pictures. Cells are kept in tiles of 64 by 64. A tile
//! holds one square of 64 words for each bit of `value ^ background`: a word is a row, and its lowest bit is
//! the westmost cell.

use std::collections::BTreeMap;

use crate::grid::geometry::{Point, Rect, reading_order};

/// One bit of each cell of a tile.
pub type Square = [u64; 64];

#[derive(Clone, Debug, Default)]
pub struct Sheet {
    background: i64,
    /// Keyed by the tile's first cell, in reading order.
    tiles: BTreeMap<Point, Vec<Square>>,
    squares: u64,
}

/// Equal cells side by side in a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Run {
    pub start: Point,
    pub length: i64,
    pub value: i64,
}

/// The positions of a word's set bits, lowest first.
pub fn set_bits(mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let bit = (word != 0).then(|| word.trailing_zeros() as usize)?;
        word &= word - 1;
        Some(bit)
    })
}

/// A word whose bits from `low` up to `high` are set. Either may lie outside the word.
pub fn bit_span(low: i64, high: i64) -> u64 {
    let below = |bit: i64| if bit >= 64 { u64::MAX } else { (1 << bit.max(0)) - 1 };
    below(high) & !below(low)
}

/// The first cell of a cell's tile.
pub fn corner_of([x, y, z, w]: Point) -> Point {
    [x & !63, y & !63, z, w]
}

/// The cells of a cell's tile.
pub fn tile_of(cell: Point) -> Rect {
    let low @ [x, y, z, w] = corner_of(cell);
    Rect { low, high: [x + 64, y + 64, z + 1, w + 1] }
}

fn tile_key(cell: Point) -> Point {
    reading_order(corner_of(cell))
}

/// The cells of a tile's row that differ from the background.
fn occupied(squares: &[Square], row: usize) -> u64 {
    squares.iter().fold(0, |word, square| word | square[row])
}

fn difference(squares: &[Square], row: usize, column: usize) -> i64 {
    squares.iter().enumerate().fold(0, |value, (bit, square)| value | ((square[row] >> column & 1) << bit))
        as i64
}

/// Gives a tile at least `depth` squares, and says how many that added.
pub(super) fn deepen(squares: &mut Vec<Square>, depth: usize) -> u64 {
    let added = depth.saturating_sub(squares.len());
    squares.reserve_exact(added);
    squares.resize(squares.len() + added, [0; 64]);
    added as u64
}

impl Sheet {
    pub fn new(background: i64) -> Self {
        Self { background, ..Self::default() }
    }

    pub fn background(&self) -> i64 {
        self.background
    }

    /// About how much memory the sheet holds.
    pub fn bytes(&self) -> u64 {
        self.squares * size_of::<Square>() as u64 + self.tiles.len() as u64 * 96
    }

    pub fn get(&self, cell: Point) -> i64 {
        self.background ^ difference(self.tile(cell), cell[1] as usize & 63, cell[0] as usize & 63)
    }

    /// The squares of the tile that holds `cell`.
    pub fn tile(&self, cell: Point) -> &[Square] {
        self.tiles.get(&tile_key(cell)).map_or(&[], Vec::as_slice)
    }

    /// The values of a row's cells from `start` up to column `end`, with one look-up for each tile.
    pub fn row(&self, [left, y, z, w]: Point, end: i64) -> impl Iterator<Item = i64> {
        (left & !63..end).step_by(64).flat_map(move |x| {
            let squares = self.tile([x, y, z, w]);
            let columns = (left.max(x) - x) as usize..(end.min(x + 64) - x) as usize;
            columns.map(move |column| self.background ^ difference(squares, y as usize & 63, column))
        })
    }

    pub fn set(&mut self, cell: Point, value: i64) {
        self.fill(Run { start: cell, length: 1, value });
    }

    /// Overwrites a run of cells.
    pub fn fill(&mut self, Run { start: [left, y, z, w], length, value }: Run) {
        let bits = (value ^ self.background) as u64;
        for x in (left & !63..left + length).step_by(64) {
            if bits == 0 && !self.tiles.contains_key(&tile_key([x, y, z, w])) {
                continue;
            }
            let mask = bit_span(left - x, left + length - x);
            let depth = 64 - bits.leading_zeros() as usize;
            for (bit, square) in self.tile_mut([x, y, z, w], depth).iter_mut().enumerate() {
                let word = &mut square[y as usize & 63];
                *word = if bits >> bit & 1 == 1 { *word | mask } else { *word & !mask };
            }
        }
    }

    /// The squares of the tile that holds `cell`, at least `depth` of them.
    pub fn tile_mut(&mut self, cell: Point, depth: usize) -> &mut [Square] {
        let squares = self.tiles.entry(tile_key(cell)).or_default();
        self.squares += deepen(squares, depth);
        squares
    }

    /// Each tile's first cell and its squares, in reading order.
    pub fn tiles(&self) -> impl Iterator<Item = (Point, &[Square])> {
        self.tiles.iter().map(|(&key, squares)| (reading_order(key), squares.as_slice()))
    }

    /// As `tiles`, giving them up one by one.
    pub fn into_tiles(self) -> impl Iterator<Item = (Point, Vec<Square>)> {
        self.tiles.into_iter().map(|(key, squares)| (reading_order(key), squares))
    }

    /// Replaces each tile that another sheet, on the same background, has.
    pub fn overlay(&mut self, other: &Self) {
        for (&key, squares) in &other.tiles {
            self.squares += squares.len() as u64;
            self.squares -= self.tiles.insert(key, squares.clone()).map_or(0, |old| old.len() as u64);
        }
        self.tiles.retain(|_, squares| !squares.is_empty());
    }

    /// How many cells differ from the background.
    pub fn count(&self) -> u64 {
        let in_tile = |squares| (0..64).map(move |row| u64::from(occupied(squares, row).count_ones()));
        self.tiles().flat_map(|(_, squares)| in_tile(squares)).sum()
    }

    /// Some cell that has a value other than the background, if any has it.
    pub fn find(&self, value: i64) -> Option<Point> {
        let bits = (value ^ self.background) as u64;
        let deep_enough =
            self.tiles().filter(|(_, squares)| bits.checked_shr(squares.len() as u32).unwrap_or(0) == 0);
        deep_enough.flat_map(|tile| (0..64).map(move |row| (tile, row))).find_map(
            |(([x, y, z, w], squares), row)| {
                let flip = |bit: usize| (bits >> bit & 1).wrapping_sub(1);
                let matches = squares.iter().enumerate().map(|(bit, square)| square[row] ^ flip(bit));
                let column = set_bits(matches.fold(occupied(squares, row), |all, word| all & word)).next()?;
                Some([x + column as i64, y + row as i64, z, w])
            },
        )
    }

    /// The smallest rectangle around the cells that differ from the background.
    pub fn bounds(&self) -> Rect {
        self.tiles().fold(Rect::EMPTY, |bounds, ([x, y, z, w], squares)| {
            let used = squares
                .iter()
                .fold([0; 64], |used: Square, square| std::array::from_fn(|row| used[row] | square[row]));
            let columns = used.iter().fold(0, |columns, word| columns | word);
            let Some(top) = used.iter().position(|&word| word != 0) else { return bounds };
            let bottom = used.iter().rposition(|&word| word != 0).unwrap_or(top) + 1;
            let low = [x + i64::from(columns.trailing_zeros()), y + top as i64, z, w];
            let high = [x + 64 - i64::from(columns.leading_zeros()), y + bottom as i64, z + 1, w + 1];
            bounds.hull(&Rect { low, high })
        })
    }

    /// The cells that differ from the background, with their values, in reading order.
    pub fn cells(&self) -> impl Iterator<Item = (Point, i64)> {
        let mut tiles = self.tiles().peekable();
        let bands = std::iter::from_fn(move || {
            let mut band = vec![tiles.next()?];
            while let Some(tile) = tiles.next_if(|(corner, _)| corner[1..] == band[0].0[1..]) {
                band.push(tile);
            }
            Some(band)
        });
        let rows =
            bands.flat_map(|band| (0..64 * band.len()).map(move |i| (i / band.len(), band[i % band.len()])));
        rows.flat_map(move |(row, ([x, y, z, w], squares))| {
            set_bits(occupied(squares, row)).map(move |column| {
                (
                    [x + column as i64, y + row as i64, z, w],
                    self.background ^ difference(squares, row, column),
                )
            })
        })
    }

    /// Replaces each value by its entry in `table`, where the values are the table's indices.
    pub fn translated(&self, table: &[i64]) -> Self {
        let mut result = Self::new(table[self.background as usize]);
        for (corner, squares) in self.tiles() {
            for (from, &to) in table.iter().enumerate() {
                let (from, to) = (from as i64 ^ self.background, (to ^ result.background) as u64);
                if to == 0 || from.checked_shr(squares.len() as u32).unwrap_or(0) != 0 {
                    continue;
                }
                let mut matching = [u64::MAX; 64];
                for (bit, square) in squares.iter().enumerate() {
                    let flip = if from >> bit & 1 == 1 { 0 } else { u64::MAX };
                    matching.iter_mut().zip(square).for_each(|(matches, word)| *matches &= word ^ flip);
                }
                let target = result.tile_mut(corner, 64 - to.leading_zeros() as usize);
                for bit in set_bits(to) {
                    target[bit].iter_mut().zip(&matching).for_each(|(word, matches)| *word |= matches);
                }
            }
        }
        result
    }

    /// Returns every cell outside `rect` to the background.
    pub fn crop(&mut self, rect: &Rect) {
        self.tiles.retain(|&key, squares| {
            let corner @ [x, y, ..] = reading_order(key);
            let kept = rect.intersection(&tile_of(corner));
            let columns = bit_span(kept.low[0] - x, kept.high[0] - x);
            for (word, row) in squares.iter_mut().flat_map(|square| square.iter_mut().zip(y..)) {
                *word &= if (kept.low[1]..kept.high[1]).contains(&row) { columns } else { 0 };
            }
            !kept.is_empty()
        });
        self.squares = self.tiles.values().map(|squares| squares.len() as u64).sum();
    }

    /// The same values within `rect`, on another background.
    pub fn rebased(&self, background: i64, rect: &Rect) -> Self {
        let mut result = Self::new(background);
        if background != self.background {
            rect.rows()
                .for_each(|start| result.fill(Run { start, length: rect.size()[0], value: self.background }));
        }
        for (corner, squares) in self.tiles() {
            let target = result.tile_mut(corner, squares.len()).as_flattened_mut();
            target.iter_mut().zip(squares.as_flattened()).for_each(|(word, bits)| *word ^= bits);
        }
        result.crop(rect);
        result
    }
}

impl PartialEq for Sheet {
    fn eq(&self, other: &Self) -> bool {
        let within = |a: &Self, b: &Self| {
            a.tiles.iter().all(|(key, squares)| {
                let twin = |bit: usize| b.tiles.get(key).and_then(|tile| tile.get(bit)).unwrap_or(&[0; 64]);
                squares.iter().enumerate().all(|(bit, square)| square == twin(bit))
            })
        };
        self.background == other.background && within(self, other) && within(other, self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_cross_tiles_and_come_in_reading_order() {
        let runs = [
            Run { start: [1_000_000, -70, 0, 0], length: 2, value: -5 },
            Run { start: [-3, 1, 0, 0], length: 200, value: 6 },
            Run { start: [-100, 2, 0, 0], length: 1, value: 0 },
        ];
        let mut sheet = Sheet::new(1);
        runs.iter().rev().for_each(|&run| sheet.fill(run));
        let cells = runs
            .iter()
            .flat_map(|run| (0..run.length).map(|x| ([run.start[0] + x, run.start[1], 0, 0], run.value)));
        assert!(sheet.cells().eq(cells));
        assert_eq!(sheet.count(), 203);
        assert_eq!(sheet.bounds(), Rect::flat(-100, -70, 1_000_102, 73));
    }

    #[test]
    fn translating_and_rebasing_keep_cells_in_place() {
        let mut sheet = Sheet::new(0);
        sheet.set([63, 0, 0, 0], 1);
        sheet.set([64, 0, 0, 0], 2);
        let rect = Rect::flat(62, 0, 4, 1);
        let result = sheet.translated(&[7, 0, 9]).rebased(0, &rect);
        assert_eq!(rect.cells().map(|cell| result.get(cell)).collect::<Vec<_>>(), [7, 0, 9, 7]);
        assert_eq!(result.count(), 3);
    }
}
