//! A rectangle of cells, as the library's users name one.

use std::fmt;

use crate::base::Error;
use crate::grid::geometry::{AXES, ORIGIN, Rect};
use crate::grid::tree::MAX_POSITION;

/// A rectangle of cells, of one to four dimensions. It displays as its size, such as `80 by 40`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Window {
    /// On the axes that are not used, it has the one cell at 0.
    pub(crate) rect: Rect,
    pub(crate) dimensions: usize,
}

impl Window {
    /// From a first cell, so many cells along each axis, in the order `x`, `y`, `z`, `w`. Coordinates that `origin`
    /// lacks are 0. It fails if there is no axis or more than four, or if a cell lies past ±(2⁶² − 1).
    pub fn new(origin: &[i64], size: &[usize]) -> Result<Self, Error> {
        let dimensions = size.len().max(origin.len());
        if size.is_empty() || dimensions > AXES {
            let count = if size.is_empty() { 0 } else { dimensions };
            return Err(Error::usage(format!("cells lie along 1 to {AXES} axes, and these have {count}")));
        }
        let mut rect = Rect::cell(ORIGIN);
        for axis in 0..dimensions {
            let (low, side) = (origin.get(axis).copied().unwrap_or(0), size.get(axis).copied().unwrap_or(1));
            let high = low.checked_add_unsigned(side as u64).filter(|&high| high <= MAX_POSITION + 1);
            let too_far =
                || Error::usage(format!("the window reaches past coordinate {MAX_POSITION}, the maximum"));
            (rect.low[axis], rect.high[axis]) =
                (low, high.filter(|_| low >= -MAX_POSITION).ok_or_else(too_far)?);
        }
        Ok(Self { rect, dimensions })
    }

    /// So many columns and rows, from a top left cell.
    pub fn flat(x: i64, y: i64, width: usize, height: usize) -> Result<Self, Error> {
        Self::new(&[x, y], &[width, height])
    }

    /// The first cell, with a coordinate for each axis.
    pub fn origin(&self) -> &[i64] {
        &self.rect.low[..self.dimensions]
    }

    /// The number of cells along each axis, `x` first. An array's shape in NumPy is the reverse.
    pub fn size(&self) -> Vec<u64> {
        self.rect.size()[..self.dimensions].iter().map(|&side| side as u64).collect()
    }

    /// The smallest window that covers both.
    pub fn hull(&self, other: &Self) -> Self {
        Self { rect: self.rect.hull(&other.rect), dimensions: self.dimensions.max(other.dimensions) }
    }
}

impl fmt::Display for Window {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.size().iter().map(u64::to_string).collect::<Vec<_>>().join(" by "))
    }
}
