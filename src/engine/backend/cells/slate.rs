//! The tiles of a slot that have been read or written one cell at a time, with the latest few close at hand.

use rustc_hash::FxHashMap;

use crate::base::memory::{Budget, OutOfMemory};
use crate::grid::geometry::Point;
use crate::grid::sheet::{Sheet, corner_of};

const ROWS: usize = 64;
/// A tile that is found empty is remembered only among the first so many, so that a long walk takes no memory.
const MOST_EMPTY: usize = 4096;
const FEW_TILES: usize = 8;

/// A walker stays among a few tiles, and tiles that are near each other have different places here.
pub type Recents = [Recent; 64];
pub const NO_RECENTS: Recents = [Recent { corner: [1; 4], start: 0, is_written: false }; 64];

#[derive(Clone, Copy)]
#[repr(align(32))]
pub struct Recent {
    pub corner: [i32; 4],
    /// The tile's first word.
    pub start: usize,
    pub is_written: bool,
}

#[derive(Clone)]
pub struct Slate {
    pub background: i64,
    /// How many bits of `value ^ background` each cell has.
    pub depth: usize,
    /// For each row of each tile, a word for each bit. The first tile is empty, and stands for all that are.
    pub words: Vec<u64>,
    pub recent: Recents,
    /// By corner: a tile's position among the others, and whether it is in `written`.
    tiles: FxHashMap<Point, (usize, bool)>,
    /// The corners of the tiles that have been written since the engine last had them.
    written: Vec<Point>,
}

#[inline(always)]
fn key_of([x, y, z, w]: Point) -> ([i32; 4], usize) {
    ([x as i32 & !63, y as i32 & !63, z as i32, w as i32], ((x >> 6) + (y >> 6 << 3) + 5 * z) as usize & 63)
}

impl Slate {
    pub fn new(background: i64) -> Self {
        let (tiles, written) = Default::default();
        Self { background, depth: 1, words: vec![0; ROWS], recent: NO_RECENTS, tiles, written }
    }

    pub fn is_written(&self) -> bool {
        !self.written.is_empty()
    }

    pub fn is_small(&self) -> bool {
        self.tiles.len() * self.depth <= 4 * FEW_TILES
    }

    /// The bits of `value ^ background` that there is no room for.
    #[inline(always)]
    pub fn excess(&self) -> u64 {
        u64::MAX << (self.depth - 1) << 1
    }

    #[inline(always)]
    fn value(&self, start: usize, [x, y, ..]: Point) -> i64 {
        let words = &self.words[start + (y as usize & 63) * self.depth..][..self.depth];
        self.background ^ words.iter().rev().fold(0, |value, word| value << 1 | (word >> (x & 63) & 1) as i64)
    }

    /// A cell, if its tile is here.
    pub fn look(&self, cell: Point) -> Option<i64> {
        Some(self.value(self.tiles.get(&corner_of(cell))?.0 * ROWS * self.depth, cell))
    }

    /// A cell, if its tile is close at hand.
    #[inline(always)]
    pub fn get(&self, cell: Point) -> Option<i64> {
        let (corner, place) = key_of(cell);
        (self.recent[place].corner == corner).then(|| self.value(self.recent[place].start, cell))
    }

    /// Sets a cell, if it is [ready](Self::ready) for that.
    #[inline(always)]
    pub fn set(&mut self, cell @ [x, y, ..]: Point, value: i64) -> Option<()> {
        let ((corner, place), mut bits) = (key_of(cell), (value ^ self.background) as u64);
        let recent = &self.recent[place];
        if recent.corner != corner || !recent.is_written || bits & self.excess() != 0 {
            return None;
        }
        for word in &mut self.words[recent.start + (y as usize & 63) * self.depth..][..self.depth] {
            (*word, bits) = (*word & !(1 << (x & 63)) | (bits & 1) << (x & 63), bits >> 1);
        }
        Some(())
    }

    /// One bit of the row of a cell, whose tile is close at hand.
    pub fn word(&mut self, cell: Point, bit: usize) -> &mut u64 {
        &mut self.words[self.recent[key_of(cell).1].start + (cell[1] as usize & 63) * self.depth + bit]
    }

    fn tile(&self, corner: &Point) -> Option<&[u64]> {
        Some(&self.words[self.tiles.get(corner)?.0 * ROWS * self.depth..][..ROWS * self.depth])
    }

    /// Whether another slate plainly has other cells in one of the first few tiles that this one has.
    pub fn contradicts(&self, other: &Self) -> bool {
        let differs = |corner: &Point| other.tile(corner).is_some_and(|tile| Some(tile) != self.tile(corner));
        (self.depth, self.background) == (other.depth, other.background)
            && self.tiles.keys().take(FEW_TILES).any(differs)
    }

    /// Brings a cell's tile close at hand, if it is here.
    pub fn recall(&mut self, cell: Point) -> bool {
        self.tiles.get(&corner_of(cell)).copied().map(|tile| self.note(cell, tile)).is_some()
    }

    fn note(&mut self, cell: Point, (position, is_written): (usize, bool)) {
        let (corner, place) = key_of(cell);
        self.recent[place] = Recent { corner, start: position * ROWS * self.depth, is_written };
    }

    /// Takes in a cell's tile, which is all that the sheet has.
    pub fn admit(&mut self, cell: Point, sheet: &Sheet, budget: &Budget) -> Result<(), OutOfMemory> {
        let mut position = 0;
        if let Some((_, squares)) = sheet.tiles().next() {
            self.deepen(squares.len(), budget)?;
            position = self.add_tile(budget)?;
            for (row, words) in self.words[position * ROWS * self.depth..].chunks_mut(self.depth).enumerate()
            {
                words.iter_mut().zip(squares).for_each(|(word, square)| *word = square[row]);
            }
        }
        if position > 0 || self.tiles.len() < MOST_EMPTY {
            self.tiles.insert(corner_of(cell), (position, false));
        }
        self.note(cell, (position, false));
        Ok(())
    }

    /// Readies a cell, whose tile has been recalled or admitted, to take a value.
    pub fn ready(&mut self, cell: Point, value: i64, budget: &Budget) -> Result<(), OutOfMemory> {
        self.deepen(64 - (value ^ self.background).leading_zeros() as usize, budget)?;
        let (position, is_written) = self.tiles.get(&corner_of(cell)).copied().unwrap_or_default();
        let tile = (if position == 0 { self.add_tile(budget)? } else { position }, true);
        self.written.extend((!is_written).then(|| corner_of(cell)));
        self.tiles.insert(corner_of(cell), tile);
        self.note(cell, tile);
        Ok(())
    }

    fn add_tile(&mut self, budget: &Budget) -> Result<usize, OutOfMemory> {
        let (start, words) = (self.words.len(), ROWS * self.depth);
        // The engine is handed a copy.
        budget.allows(2 * 8 * (start + words) as u64)?;
        self.words.resize(start + words, 0);
        Ok(start / words)
    }

    /// Gives each cell at least so many bits, and for wide numbers some to grow into.
    pub fn deepen(&mut self, depth: usize, budget: &Budget) -> Result<(), OutOfMemory> {
        if depth > self.depth {
            let depth = if depth > 4 { depth.next_multiple_of(4) } else { depth };
            let length = self.words.len() / self.depth * depth;
            budget.allows(2 * 8 * length as u64)?;
            let mut words = vec![0; length];
            for (new, old) in words.chunks_mut(depth).zip(self.words.chunks(self.depth)) {
                new[..old.len()].copy_from_slice(old);
            }
            (self.words, self.depth, self.recent) = (words, depth, NO_RECENTS);
        }
        Ok(())
    }

    /// The tiles that have been written, the empty ones too.
    pub fn changes(&self) -> Sheet {
        let mut sheet = Sheet::new(self.background);
        for corner in &self.written {
            let words = self.tile(corner).expect("a written tile is kept");
            let is_used = |&bit: &usize| words[bit..].iter().step_by(self.depth).any(|&word| word != 0);
            let depth = (0..self.depth).rfind(is_used).map_or(0, |bit| bit + 1);
            for (bit, square) in sheet.tile_mut(*corner, depth).iter_mut().enumerate() {
                square
                    .iter_mut()
                    .zip(words[bit..].iter().step_by(self.depth))
                    .for_each(|(to, from)| *to = *from);
            }
        }
        sheet
    }

    /// Notes that the engine has the changes.
    pub fn forget_changes(&mut self) {
        for corner in self.written.drain(..) {
            self.tiles.entry(corner).and_modify(|tile| tile.1 = false);
            self.recent[key_of(corner).1].is_written = false;
        }
    }
}
