//! A slot's cells while they are read and written one at a time: a sheet's tiles, with the latest few close at hand.

use rustc_hash::FxHashMap;

use crate::base::memory::{Budget, OutOfMemory};
use crate::grid::geometry::Point;
use crate::grid::sheet::{Sheet, Square};

/// A tile's first cell, with two coordinates to a word.
type Key = [u64; 2];

#[derive(Clone)]
pub struct Slate {
    background: i64,
    /// The first is empty, and stands for every tile that is missing.
    tiles: Vec<(Point, Vec<Square>)>,
    positions: FxHashMap<Key, usize>,
    /// A walker stays among a few tiles, and tiles that are near each other have different places here.
    recent: [(Key, usize); 64],
    squares: u64,
    /// Whether it has been written since the engine last had its cells.
    pub is_dirty: bool,
}

#[inline(always)]
fn key_of([x, y, z, w]: Point) -> (Key, usize) {
    let pair = |low: i64, high: i64| u64::from(low as u32) | (high as u64) << 32;
    ([pair(x & !63, y & !63), pair(z, w)], ((x >> 6) + (y >> 6 << 3) + 5 * z) as usize & 63)
}

impl Slate {
    pub fn of(sheet: Sheet) -> Self {
        let (background, squares) = (sheet.background(), sheet.bytes() / size_of::<Square>() as u64);
        let tiles: Vec<_> = [Default::default()].into_iter().chain(sheet.into_tiles()).collect();
        let positions = tiles.iter().enumerate().skip(1).map(|(at, tile)| (key_of(tile.0).0, at)).collect();
        Self { background, tiles, positions, recent: [([1; 2], 0); 64], squares, is_dirty: false }
    }

    pub fn sheet(&self) -> Sheet {
        let mut sheet = Sheet::new(self.background);
        for (corner, squares) in &self.tiles[1..] {
            sheet.tile_mut(*corner, squares.len()).copy_from_slice(squares);
        }
        sheet
    }

    #[inline(always)]
    fn position(&mut self, cell: Point) -> usize {
        let (key, place) = key_of(cell);
        if self.recent[place].0 != key {
            self.recent[place] = (key, self.look_up(key));
        }
        self.recent[place].1
    }

    #[inline(never)]
    fn look_up(&self, key: Key) -> usize {
        self.positions.get(&key).copied().unwrap_or(0)
    }

    #[inline(always)]
    fn value(&self, position: usize, cell: Point) -> i64 {
        let bit = |square: &Square| (square[cell[1] as usize & 63] >> (cell[0] & 63) & 1) as i64;
        match &self.tiles[position].1[..] {
            [only] => self.background ^ bit(only),
            squares => {
                self.background ^ squares.iter().rev().fold(0, |value, square| value << 1 | bit(square))
            }
        }
    }

    pub fn look(&self, cell: Point) -> i64 {
        self.value(self.look_up(key_of(cell).0), cell)
    }

    /// As `look`, and quicker for a cell near the last.
    #[inline(always)]
    pub fn get(&mut self, cell: Point) -> i64 {
        let position = self.position(cell);
        self.value(position, cell)
    }

    #[inline(always)]
    pub fn set(&mut self, cell: Point, value: i64, budget: &Budget) -> Result<(), OutOfMemory> {
        let (mut position, mut bits) = (self.position(cell), (value ^ self.background) as u64);
        let depth = 64 - bits.leading_zeros() as usize;
        if self.tiles[position].1.len() < depth {
            position = self.deepen(cell, depth, budget)?;
        }
        for square in &mut self.tiles[position].1 {
            let word = &mut square[cell[1] as usize & 63];
            (*word, bits) = (*word & !(1 << (cell[0] & 63)) | (bits & 1) << (cell[0] & 63), bits >> 1);
        }
        self.is_dirty = true;
        Ok(())
    }

    #[cold]
    fn deepen(
        &mut self,
        cell @ [x, y, z, w]: Point,
        depth: usize,
        budget: &Budget,
    ) -> Result<usize, OutOfMemory> {
        let (key, place) = key_of(cell);
        let position = *self.positions.entry(key).or_insert_with(|| {
            self.tiles.push(([x & !63, y & !63, z, w], Vec::new()));
            self.tiles.len() - 1
        });
        let squares = &mut self.tiles[position].1;
        self.squares += (depth - squares.len()) as u64;
        // The engine is handed a copy.
        budget.allows(2 * self.squares * size_of::<Square>() as u64)?;
        squares.reserve_exact(depth - squares.len());
        squares.resize(depth, [0; 64]);
        self.recent[place] = (key, position);
        Ok(position)
    }
}
