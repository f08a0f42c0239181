//! From a sheet to a tree and back. A tree's tiles lie one row lower than a sheet's.

use rustc_hash::FxHashMap;

use super::{PartId, TILE_LEVEL, Tree, TreeBuilder};
use crate::base::memory::{Budget, OutOfMemory};
use crate::grid::geometry::{MAX_COORDINATE, Rect};
use crate::grid::sheet::{Sheet, Square};

/// 32 MB.
const MOST_WRITTEN_SQUARES: u64 = 1 << 16;

impl Tree {
    /// The cells of a flat sheet.
    pub fn from_sheet(sheet: &Sheet, budget: &Budget) -> Result<Self, OutOfMemory> {
        let tiles: FxHashMap<[i64; 2], &[Square]> =
            sheet.tiles().map(|([x, y, ..], squares)| ([x >> 6, y >> 6], squares)).collect();
        let (mut builder, mut placed, mut lowered) = (TreeBuilder::new(budget), Vec::new(), Vec::new());
        let above = tiles.keys().map(|&[x, y]| [x, y - 1]).filter(|place| !tiles.contains_key(place));
        for [x, y] in tiles.keys().copied().chain(above) {
            let [own, below] = [y, y + 1].map(|y| tiles.get(&[x, y]).copied().unwrap_or_default());
            lowered.clear();
            lowered.resize(own.len().max(below.len()), [0; 64]);
            lowered.iter_mut().zip(own).for_each(|(square, own)| square[..63].copy_from_slice(&own[1..]));
            lowered.iter_mut().zip(below).for_each(|(square, below)| square[63] = below[0]);
            placed.push(([x, y], builder.tile(&lowered)?));
        }
        for level in TILE_LEVEL + 1.. {
            let is_root = placed.iter().all(|(place, _)| place.iter().all(|side| matches!(side, -1 | 0)));
            let mut parents = FxHashMap::<[i64; 2], [PartId; 4]>::default();
            for (place, part) in placed.drain(..) {
                let [x, y] = place.map(|side| side + i64::from(is_root));
                parents.entry([x >> 1, y >> 1]).or_default()[(2 * (y & 1) + (x & 1)) as usize] = part;
            }
            for (place, children) in parents {
                placed.push((place, builder.branch(level, children)?));
            }
            if is_root {
                return builder.finish(placed.first().map_or(0, |root| root.1), level, sheet.background());
            }
        }
        unreachable!("halving any place leads to -1 or 0")
    }

    /// Whether a sheet can hold the cells, in no more than so many squares.
    pub fn fits_sheet(&self, squares: u64) -> bool {
        let Rect { low, high } = self.bounds();
        low.iter().chain(&high.map(|side| side - 1)).all(|side| side.abs() <= MAX_COORDINATE)
            && self.squares_in_sheet() <= squares
    }

    /// Whether the tree is to be drawn and written as it is. Any other gives the same bytes as its sheet.
    pub fn is_large(&self) -> bool {
        !self.fits_sheet(MOST_WRITTEN_SQUARES)
    }

    /// The cells `within` a rectangle, on the tree's background.
    pub fn to_sheet(&self, within: &Rect, budget: &Budget) -> Result<Sheet, OutOfMemory> {
        let is_whole = within.covers(&self.bounds());
        if is_whole {
            budget.allows(self.squares_in_sheet().saturating_mul(size_of::<Square>() as u64))?;
        }
        let mut sheet = Sheet::new(self.background);
        self.each_tile(within, &mut |id, [x, y]| {
            let squares = self.squares(id);
            let depth = |rows: std::ops::Range<usize>| {
                squares.iter().rposition(|square| square[rows.clone()].iter().any(|&word| word != 0))
            };
            if let Some(last) = depth(0..63) {
                let tile = sheet.tile_mut([x, y, 0, 0], last + 1).iter_mut();
                tile.zip(squares).for_each(|(to, from)| to[1..].copy_from_slice(&from[..63]));
            }
            if let Some(last) = depth(63..64) {
                let tile = sheet.tile_mut([x, y + 63, 0, 0], last + 1).iter_mut();
                tile.zip(squares).for_each(|(to, from)| to[0] = from[63]);
            }
            budget.allows(sheet.bytes())
        })?;
        if !is_whole {
            sheet.crop(within);
        }
        Ok(sheet)
    }

    /// Calls `visit` with each tile that has cells and meets a rectangle, and with its top left cell.
    fn each_tile<E>(
        &self,
        within: &Rect,
        visit: &mut impl FnMut(PartId, [i64; 2]) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut pending = vec![(self.root, self.level, self.corner())];
        while let Some((id, own, corner)) = pending.pop() {
            let last = i64::MAX >> (63 - own);
            let meets =
                |axis: usize| corner[axis] < within.high[axis] && within.low[axis] <= corner[axis] + last;
            if id == 0 || !(meets(0) && meets(1)) {
                continue;
            } else if own == TILE_LEVEL {
                visit(id, corner)?;
                continue;
            }
            for (at, child) in (0..4i64).rev().zip(self.children(id).into_iter().rev()) {
                let by = [at % 2, at / 2].map(|half| half << (own - 1));
                pending.push((child, own - 1, [corner[0] + by[0], corner[1] + by[1]]));
            }
        }
        Ok(())
    }
}
