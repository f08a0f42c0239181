//! A world's cells as a list, which is easy to move, compare and take apart.

use std::hash::Hash;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::grid::geometry::{self, ORIGIN, Point, Rect, reading_order};
use crate::ir::Op;

/// A cell where a layer is not its background.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Cell {
    /// Its position among the layers that are followed.
    pub layer: usize,
    pub at: Point,
    /// The value `^` the background.
    pub bits: i64,
}

/// Layer by layer, in reading order.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Cells(pub Vec<Cell>);

impl Cells {
    pub fn bounds(&self) -> Rect {
        let first = self.0.first().map_or(Rect::EMPTY, |cell| Rect::cell(cell.at));
        self.0.iter().fold(first, |Rect { low, high }, Cell { at, .. }| Rect {
            low: std::array::from_fn(|axis| low[axis].min(at[axis])),
            high: std::array::from_fn(|axis| high[axis].max(at[axis] + 1)),
        })
    }

    pub fn places(&self) -> impl Iterator<Item = [i64; 2]> {
        self.0.iter().map(|cell| [cell.at[0], cell.at[1]])
    }

    pub fn moved(mut self, offset: Point) -> Self {
        if offset != ORIGIN {
            self.0.iter_mut().for_each(|cell| cell.at = geometry::add(cell.at, offset));
        }
        self
    }

    /// Each cell where a function puts it.
    pub fn mapped(&self, place: impl Fn(Point) -> Point) -> Self {
        let mut cells: Vec<Cell> = self.0.iter().map(|&cell| Cell { at: place(cell.at), ..cell }).collect();
        cells.sort_unstable_by_key(|cell| (cell.layer, reading_order(cell.at)));
        Self(cells)
    }

    pub fn only(&self, is_kept: impl Fn([i64; 2]) -> bool) -> Self {
        Self(self.0.iter().copied().filter(|cell| is_kept([cell.at[0], cell.at[1]])).collect())
    }

    pub fn digest(&self) -> i64 {
        self.0.iter().fold(0, |digest: i64, &Cell { layer, at: [x, y, z, w], bits }| {
            let rest = bits.wrapping_add((layer as i64) << 20).wrapping_add(z << 34).wrapping_add(w << 49);
            digest.wrapping_add(Op::Mix.apply(Op::Mix.apply(0, x ^ y << 32), rest))
        })
    }
}

/// The places within a distance of one, on both axes.
pub fn around([x, y]: [i64; 2], distance: i64) -> impl Iterator<Item = [i64; 2]> {
    (y - distance..=y + distance).flat_map(move |y| (x - distance..=x + distance).map(move |x| [x, y]))
}

/// Numbers the connected groups of some points, in the order of their first ones, and says how many there are.
pub fn groups<P: Copy + Eq + Hash, I: Iterator<Item = P>>(
    points: &[P],
    neighbours: impl Fn(P) -> I,
) -> (FxHashMap<P, usize>, usize) {
    let (mut left, mut labels, mut count) =
        (FxHashSet::from_iter(points.iter().copied()), FxHashMap::default(), 0);
    for &first in points {
        let mut pending: Vec<P> = left.take(&first).into_iter().collect();
        count += pending.len();
        while let Some(point) = pending.pop() {
            labels.insert(point, count - 1);
            pending.extend(neighbours(point).filter(|other| left.remove(other)));
        }
    }
    (labels, count)
}
