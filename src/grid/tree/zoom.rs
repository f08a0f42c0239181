//! A tree as it looks from afar.

use super::{Folded, TILE_LEVEL, Tree, TreeBuilder};
use crate::base::memory::{Budget, OutOfMemory};
use crate::grid::geometry::Rect;
use crate::grid::sheet::Square;

/// Where the cells of a rectangle lie once a tree has been halved so many times.
pub fn halved_rect(rect: &Rect, times: u32) -> Rect {
    let moved = |[x, y, z, w]: [i64; 4]| [x >> times, ((y - 1) >> times) + 1, z, w];
    let last = moved(rect.high.map(|side| side - 1));
    Rect { low: moved(rect.low), high: last.map(|side| side + 1) }
}

/// A word's even bits, side by side.
fn even_bits(word: u64) -> u64 {
    let masks =
        [0x3333_3333_3333_3333, 0x0f0f_0f0f_0f0f_0f0f, 0x00ff_00ff_00ff_00ff, 0xffff_0000_ffff, 0xffff_ffff];
    (0..)
        .zip(masks)
        .fold(word & 0x5555_5555_5555_5555, |word, (step, mask)| (word | word >> (1 << step)) & mask)
}

/// Draws a tile at half its size, in one corner of another.
fn draw_halved(tile: &[Square], corner: usize, target: &mut Vec<Square>) {
    target.resize(target.len().max(tile.len()), [0; 64]);
    for row in 0..32 {
        let occupied = |row: usize| tile.iter().fold(0, |any, square| any | square[row]);
        let (upper, either) = (occupied(2 * row), occupied(2 * row) | occupied(2 * row + 1));
        for (square, target) in tile.iter().zip(target.iter_mut()) {
            let word = square[2 * row] | square[2 * row + 1] & !upper;
            target[corner / 2 * 32 + row] |= even_bits(word | word >> 1 & !either) << (corner % 2 * 32);
        }
    }
}

impl Tree {
    /// Each square of two by two as one cell, so many times over. The cell is background only if all four are,
    /// and otherwise has the value of one that is not.
    pub fn halved(&self, times: u32, budget: &Budget) -> Result<Self, OutOfMemory> {
        (0..times).try_fold(self.clone(), |tree, _| {
            let (tree, mut builder) = (tree.raised(TILE_LEVEL + 2), TreeBuilder::new(budget));
            let mut tiles = vec![&[][..]];
            let root = tree.fold(|part| match part {
                Folded::Tile(squares) => {
                    tiles.push(squares);
                    Ok(tiles.len() as u32 - 1)
                }
                Folded::Branch(level, quarters) if level == TILE_LEVEL + 1 => {
                    let mut tile = Vec::new();
                    (0..4)
                        .for_each(|corner| draw_halved(tiles[quarters[corner] as usize], corner, &mut tile));
                    builder.tile(&tile)
                }
                Folded::Branch(level, quarters) => builder.branch(level - 1, quarters),
            })?;
            builder.finish(root, tree.level - 1, tree.background)
        })
    }
}
