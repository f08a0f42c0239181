//! Counts, totals and bounds of a tree, in time that follows its distinct parts.

use std::convert::Infallible;

use super::{Folded, MAX_POSITION, TILE_LEVEL, TOP_LEVEL, Tree};
use crate::grid::geometry::{AXES, Edge, Grid, Point, Rect, Shape};
use crate::grid::sheet::Square;

/// The cells of some tiles that are not background in all of them.
fn occupied(tiles: &[&[Square]]) -> Square {
    let squares = tiles.iter().copied().flatten();
    squares.fold([0; 64], |any, square| std::array::from_fn(|row| any[row] | square[row]))
}

/// Calls `visit` with each distinct list of values that a cell has in some tiles, and with the cells that have it.
/// It leaves out the list of their backgrounds.
pub fn values(tiles: &[&[Square]], backgrounds: &[i64], mut visit: impl FnMut(&[i64], &Square)) {
    let (mut left, mut values) = (occupied(tiles), backgrounds.to_vec());
    while let Some(row) = left.iter().position(|&word| word != 0) {
        let (column, mut cells) = (left[row].trailing_zeros(), left);
        values.copy_from_slice(backgrounds);
        for (tile, value) in tiles.iter().zip(&mut values) {
            for (index, square) in tile.iter().enumerate() {
                let bit = square[row] >> column & 1;
                *value ^= (bit << index) as i64;
                cells.iter_mut().zip(square).for_each(|(cells, word)| *cells &= word ^ bit.wrapping_sub(1));
            }
        }
        visit(&values, &cells);
        left.iter_mut().zip(cells).for_each(|(left, cells)| *left ^= cells);
    }
}

fn count(cells: &Square) -> u32 {
    cells.iter().map(|word| word.count_ones()).sum()
}

impl Tree {
    /// As [`Self::fold`], for a value that every part has.
    fn measure<T: Copy + Default>(&self, mut value: impl FnMut(Folded<T>) -> T) -> T {
        let Ok(root) = self.fold(|part| Ok::<T, Infallible>(value(part)));
        root
    }

    fn sum(&self, of_tile: impl Fn(&[Square]) -> usize) -> u128 {
        self.measure(|part| match part {
            Folded::Tile(squares) => of_tile(squares) as u128,
            Folded::Branch(_, sums) => sums.iter().sum(),
        })
    }

    /// How many cells differ from the background.
    pub fn count(&self) -> u128 {
        self.sum(|squares| count(&occupied(&[squares])) as usize)
    }

    /// How many squares a sheet of the same cells would have, but for the tree's shift by a row.
    pub fn squares_in_sheet(&self) -> u64 {
        self.sum(<[Square]>::len).try_into().unwrap_or(u64::MAX)
    }

    /// Joins what `of` gives for each value other than the background, and for its number of cells in one tile.
    pub fn total<T: Copy>(&self, of: impl Fn(i64, u32) -> T, join: impl Fn(T, T) -> T) -> Option<T> {
        self.measure(|part| match part {
            Folded::Tile(squares) => {
                let mut totals = Vec::new();
                values(&[squares], &[self.background], |value, cells| {
                    totals.push(of(value[0], count(cells)))
                });
                totals.into_iter().reduce(&join)
            }
            Folded::Branch(_, totals) => totals.into_iter().flatten().reduce(&join),
        })
    }

    /// The top left cell of the root.
    pub(super) fn corner(&self) -> [i64; 2] {
        [-(1 << (self.level - 1)), 1 - (1 << (self.level - 1))]
    }

    /// The smallest rectangle around the cells that differ from the background.
    pub fn bounds(&self) -> Rect {
        // The first and the last column and row of each part, counted from its corner.
        let sides = self.measure::<Option<[[i64; 2]; 2]>>(|part| match part {
            Folded::Tile(squares) => {
                let rows = occupied(&[squares]);
                let columns = rows.iter().fold(0, |columns, word| columns | word);
                let top = rows.iter().position(|&word| word != 0)? as i64;
                let bottom = rows.iter().rposition(|&word| word != 0)? as i64;
                Some([[columns.trailing_zeros().into(), top], [columns.ilog2().into(), bottom]])
            }
            Folded::Branch(level, children) => {
                let moved = children.into_iter().zip(0i64..).filter_map(|(sides, corner)| {
                    let by = [corner % 2, corner / 2].map(|half| half << (level - 1));
                    Some(sides?.map(|[x, y]| [x + by[0], y + by[1]]))
                });
                moved.reduce(|[low, high], [first, last]| {
                    [[0, 1].map(|a| low[a].min(first[a])), [0, 1].map(|a| high[a].max(last[a]))]
                })
            }
        });
        let [x, y] = self.corner();
        sides.map_or(Rect::EMPTY, |[[left, top], [right, bottom]]| Rect {
            low: [x + left, y + top, 0, 0],
            high: [x + right + 1, y + bottom + 1, 1, 1],
        })
    }

    /// Whether a grid of this shape is a line or a plane, and has every cell.
    pub fn suits(&self, shape: Shape) -> bool {
        let bounds = self.bounds();
        shape == Shape::new(shape.dimensions.min(2), Edge::Endless)
            && Grid { shape, size: [1; AXES] }.frame(&bounds).covers(&bounds)
    }

    /// Whether no cell lies beyond [`MAX_POSITION`]. The widest root has a column and a row more than that.
    pub fn is_within_reach(&self) -> bool {
        self.level < TOP_LEVEL || {
            let Rect { low, high } = self.bounds();
            low[0] >= -MAX_POSITION && high[1] <= MAX_POSITION + 1
        }
    }

    pub fn get(&self, cell: Point) -> i64 {
        self.row(cell, cell[0] + 1).next().unwrap_or(self.background)
    }

    /// The values of a row's cells from `start` up to column `end`, with one descent for each tile.
    pub fn row(&self, [left, y, ..]: Point, end: i64) -> impl Iterator<Item = i64> {
        let corner = self.corner();
        (left & !63..end).step_by(64).flat_map(move |x| {
            let [across, down] =
                [x.wrapping_sub(corner[0]), y.wrapping_sub(corner[1])].map(|side| side as u64);
            let root = if (across | down) >> self.level == 0 { self.root } else { 0 };
            let quarter = |level: u32| ((across >> level & 1) + 2 * (down >> level & 1)) as usize;
            let tile =
                (TILE_LEVEL..self.level).rev().fold(root, |id, level| self.children(id)[quarter(level)]);
            (left.max(x) - x..(end - x).min(64)).map(move |column| {
                let bits = self.squares(tile).iter().map(|square| square[down as usize & 63] >> column & 1);
                self.background ^ bits.rev().fold(0, |value, bit| value << 1 | bit) as i64
            })
        })
    }
}
