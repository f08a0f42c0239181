//! Numbers for a window of cells, as other programs hold them: one after another, in reading order.
//!
//! A [`Sheet`] holds one bit of 64 cells in each word, so the way in and out is a transposition. It goes eight cells at
//! a time, by a multiplication that gathers one bit from each of eight bytes, or spreads eight bits over them.

use std::array::from_fn;
use std::fmt;
use std::ops::{Range, RangeInclusive};
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::base::{Budget, Error, ErrorKind};
use crate::grid::geometry::{Point, Rect};
use crate::grid::number::Number;
use crate::grid::sheet::{Sheet, Square, bit_span, deepen};
use crate::grid::window::Window;

/// The lowest bit of each byte.
const ONES: u64 = 0x0101_0101_0101_0101;

/// A whole number for each cell of a [`Window`], to be put in a layer. Cloning it is cheap.
#[derive(Clone)]
pub struct Array {
    /// What a message calls it.
    pub(crate) name: String,
    pub(crate) window: Window,
    /// On a background of 0.
    pub(crate) cells: Arc<Sheet>,
    /// From the lowest value to the highest.
    values: RangeInclusive<i64>,
}

impl Array {
    /// The values of a window's cells in reading order, which is NumPy's: `x` changes fastest, then `y`, `z` and `w`.
    /// It fails if they are too few or too many, or if one is not a whole number that fits an `i64`.
    pub fn new<T: Number>(window: Window, values: &[T]) -> Result<Self, Error> {
        if values.len() as u64 != window.rect.volume() {
            let message = format!("a window of {window} cells cannot take {} values", values.len());
            return Err(Error::usage(message));
        }
        let mut packer = Packer::new("the array", Budget::default());
        let rows = values.chunks((window.rect.size()[0] as usize).max(1));
        window.rect.rows().zip(rows).try_for_each(|(start, row)| packer.add(start, row))?;
        Ok(packer.finish(window))
    }

    /// The cells that it has values for.
    pub fn window(&self) -> Window {
        self.window
    }

    /// The array for a grid of so many dimensions. For a line, one column is laid down as a row, since that is how
    /// NumPy and spreadsheets write a list.
    pub(crate) fn along(&self, dimensions: usize, budget: &Budget) -> Result<Self, Error> {
        let (rect, mut packer) = (self.window.rect, Packer::new(&self.name, budget.clone()));
        if dimensions > 1 || rect != Rect::flat(0, 0, 1, rect.high[1]) {
            return Ok(self.clone());
        }
        rect.cells().try_for_each(|cell| packer.add([cell[1], 0, 0, 0], &[self.cells.get(cell)]))?;
        Ok(packer.finish(Window { rect: Rect::flat(0, 0, rect.high[1], 1), dimensions }))
    }

    /// The first cell whose value is outside a range, with that value.
    pub(crate) fn stray(&self, range: RangeInclusive<i64>) -> Option<(Point, i64)> {
        if range.contains(self.values.start()) && range.contains(self.values.end()) {
            return None;
        }
        let rect = self.window.rect;
        let values = rect.rows().flat_map(|start| self.cells.row(start, rect.high[0]));
        rect.cells().zip(values).find(|(_, value)| !range.contains(value))
    }

    /// Overwrites the window's cells in a sheet.
    pub(crate) fn paste(&self, sheet: &mut Sheet, budget: &Budget) -> Result<(), Error> {
        let (rect, background) = (self.window.rect, sheet.background());
        for [left, y, z, w] in rect.rows() {
            for x in (left & !63..rect.high[0]).step_by(64) {
                let (mask, own) = (bit_span(left - x, rect.high[0] - x), self.cells.tile([x, y, z, w]));
                let depth = own.len().max(bits(background));
                for (bit, square) in sheet.tile_mut([x, y, z, w], depth).iter_mut().enumerate() {
                    let word = own.get(bit).map_or(0, |own| own[y as usize & 63]);
                    let word = if background >> bit & 1 == 1 { !word } else { word };
                    square[y as usize & 63] = square[y as usize & 63] & !mask | word & mask;
                }
            }
            budget.allows(sheet.bytes())?;
        }
        Ok(())
    }
}

impl fmt::Debug for Array {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Array").field("window", &self.window).finish_non_exhaustive()
    }
}

/// Builds an array a row at a time, for readers that never hold all of a file's numbers.
pub struct Packer {
    name: String,
    budget: Budget,
    /// By their first cells. Finding one here costs a fraction of what it does in a sheet.
    tiles: FxHashMap<Point, Vec<Square>>,
    squares: u64,
    lowest: i64,
    highest: i64,
}

impl Packer {
    pub fn new(name: &str, budget: Budget) -> Self {
        let (name, tiles) = (name.into(), FxHashMap::default());
        Self { name, budget, tiles, squares: 0, lowest: i64::MAX, highest: i64::MIN }
    }

    /// Takes the values of the cells from `start` eastwards, which have had none yet.
    pub fn add<T: Number>(&mut self, [mut x, y, z, w]: Point, mut values: &[T]) -> Result<(), Error> {
        let Some(&first) = values.first() else { return Ok(()) };
        if let Some(index) = values.iter().position(|value| !value.is_whole()) {
            return Err(self.not_whole([x + index as i64, y, z, w], values[index]));
        }
        let lowest = values.iter().fold(first, |low, &value| if value < low { value } else { low });
        let highest = values.iter().fold(first, |high, &value| if value > high { value } else { high });
        (self.lowest, self.highest) = (self.lowest.min(lowest.to_i64()), self.highest.max(highest.to_i64()));
        let depth = bits(lowest.to_i64() | highest.to_i64());
        while !values.is_empty() {
            let (column, mut cells) = (x as usize & 63, [T::from_i64(0); 64]);
            let (part, rest) = values.split_at(values.len().min(64 - column));
            cells[column..][..part.len()].copy_from_slice(part);
            for low in (0..depth).step_by(8) {
                self.add_bytes(
                    [x & !63, y, z, w],
                    low..depth.min(low + 8),
                    cells.map(|it| (it.to_i64() >> low) as u8),
                )?;
            }
            (x, values) = (x + part.len() as i64, rest);
        }
        Ok(())
    }

    /// Sets up to eight bits of each cell in a tile's row.
    fn add_bytes(&mut self, [x, y, z, w]: Point, bits: Range<usize>, bytes: [u8; 64]) -> Result<(), Error> {
        let eights: [u64; 8] = from_fn(|index| u64::from_le_bytes(bytes.as_chunks().0[index]));
        if eights == [0; 8] {
            return Ok(());
        }
        let squares = self.tiles.entry([x, y & !63, z, w]).or_default();
        if squares.len() < bits.end {
            self.squares += deepen(squares, bits.end);
            self.budget.allows(self.squares * size_of::<Square>() as u64)?;
        }
        for (bit, square) in squares[bits].iter_mut().enumerate() {
            let gather = |eight: u64| (eight >> bit & ONES).wrapping_mul(0x0102_0408_1020_4080) >> 56;
            square[y as usize & 63] |= eights.iter().rev().fold(0, |word, &eight| word << 8 | gather(eight));
        }
        Ok(())
    }

    #[cold]
    fn not_whole(&self, cell: Point, value: impl fmt::Debug) -> Error {
        let axes = cell.iter().rposition(|&c| c != 0).map_or(0, |axis| axis + 1).max(2);
        let cell = cell[..axes].iter().map(i64::to_string).collect::<Vec<_>>().join(",");
        Error::new(ErrorKind::Input, format!("{} has {value:?} at cell {cell}", self.name))
            .with_hint("a layer holds whole numbers that fit in 64 bits, with a sign")
    }

    /// The array of a window, each of whose cells has been given a value.
    pub fn finish(self, window: Window) -> Array {
        let mut cells = Sheet::new(0);
        for (corner, squares) in self.tiles {
            cells.tile_mut(corner, squares.len()).copy_from_slice(&squares);
        }
        Array { name: self.name, window, cells: Arc::new(cells), values: self.lowest..=self.highest }
    }
}

/// How many squares a value needs. A negative one needs all 64.
fn bits(value: i64) -> usize {
    64 - value.leading_zeros() as usize
}

/// The values of a rectangle's cells: a sheet's `within` a part of it, and another `outside` that. Each must fit in a `T`.
pub fn unpack<T: Number>(sheet: &Sheet, rect: &Rect, within: &Rect, outside: i64) -> Vec<T> {
    let (background, mut values) = (sheet.background(), vec![T::from_i64(outside); rect.volume() as usize]);
    for start in within.rows().take_while(|_| background != outside) {
        values[rect.index(start)..][..within.size()[0] as usize].fill(T::from_i64(background));
    }
    for ([x, y, z, w], squares) in sheet.tiles() {
        let part = within.intersection(&Rect { low: [x, y, z, w], high: [x + 64, y + 64, z + 1, w + 1] });
        let (columns, mut index) =
            (part.size()[0] as usize, if part.is_empty() { 0 } else { rect.index(part.low) });
        for row in (part.low[1]..part.high[1]).map(|y| y as usize & 63) {
            let cells = if squares.len() <= 8 {
                bytes(squares, row).map(|byte| T::from_i64(background ^ i64::from(byte)))
            } else {
                let mut cells = [background; 64];
                for (squares, low) in squares.chunks(8).zip((0..).step_by(8)) {
                    cells
                        .iter_mut()
                        .zip(bytes(squares, row))
                        .for_each(|(cell, byte)| *cell ^= i64::from(byte) << low);
                }
                cells.map(T::from_i64)
            };
            values[index..][..columns].copy_from_slice(&cells[part.low[0] as usize & 63..][..columns]);
            index += rect.size()[0] as usize;
        }
    }
    values
}

/// A byte for each cell of a row, from up to eight squares.
fn bytes(squares: &[Square], row: usize) -> [u8; 64] {
    // Byte `n` keeps bit `n` of a copy, and adding 127 carries that to its top.
    let spread = |bits: u8| (((u64::from(bits) * ONES) & 0x8040_2010_0804_0201) + 0x7f * ONES) >> 7 & ONES;
    let (mut eights, mut bytes) = ([0; 8], [0; 64]);
    for (bit, square) in squares.iter().enumerate() {
        eights
            .iter_mut()
            .zip(square[row].to_le_bytes())
            .for_each(|(eight, bits)| *eight |= spread(bits) << bit);
    }
    bytes.copy_from_slice(eights.map(u64::to_le_bytes).as_flattened());
    bytes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn packing_and_unpacking_agree_with_single_cells_at_any_offset_and_depth() {
        for (left, width, shift) in [(0, 64, 63), (-70, 200, 60), (63, 2, 47), (5, 131, 0), (1, 1, 8)] {
            let window = Window::flat(left, -3, width, 70).unwrap();
            let noise =
                (1..=70 * width as u64).map(|n| (n.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> shift) as i64);
            let values: Vec<i64> = noise.collect();
            let (array, mut pasted) = (Array::new(window, &values).unwrap(), Sheet::new(-6));
            pasted.set([left - 1, 0, 0, 0], 9);
            array.paste(&mut pasted, &Budget::default()).unwrap();
            assert_eq!([-1, width as i64].map(|x| pasted.get([left + x, 0, 0, 0])), [9, -6]);
            for sheet in [&*array.cells, &pasted] {
                assert!(window.rect.cells().map(|cell| sheet.get(cell)).eq(values.iter().copied()));
                assert_eq!(unpack::<i64>(sheet, &window.rect, &window.rect, 7), values);
            }
        }
    }
}
