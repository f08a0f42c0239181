//! One way's picture, arranged to say quickly which anchors a changed cell concerns, and whether it fits at those.

use super::formula::Formula;
use super::journal::Change;
use super::tally::Tally;
use crate::engine::FieldEngine;
use crate::grid::geometry::{AXES, Grid, Point, Rect, Seam, add, farthest, negate};
use crate::ir::{SlotId, Test, Way};

pub struct Picture {
    tests: Vec<Test>,
    readers: Vec<Reader>,
    /// The tests that their readers do not decide: sets of characters over several layers.
    loose: Vec<Test>,
    /// The farthest that it or its weight reads, on any axis.
    reach: i64,
    /// The cells that concern only anchors which read nothing at or beyond an edge.
    inland: Rect,
}

/// One layer of one test.
struct Reader {
    slot: SlotId,
    offset: Point,
    /// The values with which the test may pass: a bit for each below 64, and the others.
    small: u64,
    large: Vec<i64>,
    is_loose: bool,
}

impl Reader {
    #[inline(always)]
    fn allows(&self, value: i64) -> bool {
        if (0..64).contains(&value) { self.small >> value & 1 == 1 } else { self.large.contains(&value) }
    }
}

/// Brings a tally of a picture's matches up to date with the cells as they are now.
pub struct Update<'a> {
    pub picture: &'a Picture,
    pub tally: &'a mut Tally,
    /// With the values of its scalars. Without one, every place where the picture fits weighs 1.
    pub weight: Option<(&'a mut Formula, &'a [i64])>,
    pub grid: &'a Grid,
    pub cells: &'a dyn FieldEngine,
}

impl Picture {
    pub fn new(way: &Way, weight_reach: Point, grid: &Grid) -> Self {
        let is_loose = |test: &Test| test.symbols.len() > 1 && test.symbols[0].values.len() > 1;
        let mut readers = Vec::new();
        for test in &way.tests {
            for (at, &(slot, _)) in test.symbols.first().iter().flat_map(|own| &own.values).enumerate() {
                let values = test.symbols.iter().map(|symbol| symbol.values[at].1);
                let (small, large): (Vec<i64>, _) = values.partition(|value| (0..64).contains(value));
                let small = small.into_iter().fold(0, |bits, value| bits | 1 << value);
                readers.push(Reader { slot, offset: test.offset, small, large, is_loose: is_loose(test) });
            }
        }
        let mut reach = way.tests.iter().map(|test| test.offset).fold(weight_reach, farthest);
        let most = reach.into_iter().fold(0, i64::max);
        if grid.shape.seam != Seam::Plain {
            reach[..2].fill(most);
        }
        let loose = way.tests.iter().filter(|test| is_loose(test)).cloned().collect();
        let inland = grid.extent().grown(reach.map(|side| -2 * side));
        Self { tests: way.tests.clone(), readers, loose, reach: most, inland }
    }

    pub fn slots(&self) -> impl Iterator<Item = SlotId> {
        self.readers.iter().map(|reader| reader.slot)
    }
}

impl Update<'_> {
    /// Takes in the changes since the tally was right, and says whether it could.
    #[inline]
    pub fn follow(&mut self, changes: &[Change]) -> bool {
        let Rect { low, high } = self.picture.inland;
        changes.iter().all(|change| {
            match (0..AXES).fold(true, |is, a| is & (low[a] <= change.cell[a]) & (change.cell[a] < high[a])) {
                true => self.take_in::<true>(change),
                false if self.grid.shape.seam == Seam::Plain => self.take_in::<false>(change),
                false => return self.take_in_near_seam(change.cell),
            }
            true
        })
    }

    #[inline(always)]
    fn take_in<const IS_INLAND: bool>(&mut self, &Change { slot, cell, old, new }: &Change) {
        let (picture, grid) = (self.picture, self.grid);
        let anchor_of = |offset: Point| {
            let point = add(cell, negate(offset));
            if IS_INLAND { Some(point) } else { grid.locate(point) }
        };
        for reader in &picture.readers {
            let (did, does) = (reader.allows(old), reader.allows(new));
            if reader.slot == slot
                && (did != does || (does && reader.is_loose))
                && let Some(anchor) = anchor_of(reader.offset)
            {
                // If a cell that fails here passes again by now, a later change says so.
                if does { self.look::<IS_INLAND>(anchor) } else { self.tally.remove(anchor) }
            }
        }
        for at in 0..self.weight.as_ref().map_or(0, |weight| weight.0.reads.len()) {
            let read = self.weight.as_ref().map(|weight| weight.0.reads[at]).filter(|read| read.0 == slot);
            if let Some(anchor) = read.and_then(|read| anchor_of(read.1)) {
                self.look::<IS_INLAND>(anchor);
            }
        }
    }

    /// Across a shift or a twist, the way back to an anchor is not the offset's opposite, so this looks at all that are
    /// near. It gives up at a corner, where two such seams meet.
    #[cold]
    fn take_in_near_seam(&mut self, cell: Point) -> bool {
        let (grid, reach) = (self.grid, self.picture.reach);
        if (0..2).all(|axis| cell[axis].min(grid.size[axis] - 1 - cell[axis]) < 2 * reach)
            || grid.size[0].min(grid.size[1]) < 4 * reach
        {
            return false;
        }
        let near = Rect::cell(cell).grown([reach, reach, 0, 0]).cells();
        near.filter_map(|point| grid.locate(point)).for_each(|anchor| self.look::<false>(anchor));
        true
    }

    /// Finds out afresh whether an anchor has a match.
    #[inline]
    fn look<const IS_INLAND: bool>(&mut self, anchor: Point) {
        let (picture, grid, cells) = (self.picture, self.grid, self.cells);
        let passes = |test: &Test| {
            let cell = grid.locate(add(anchor, test.offset));
            cell.is_some_and(|cell| test.passes(|slot| cells.cell(slot, cell)))
        };
        let allows = |reader: &Reader| reader.allows(cells.cell(reader.slot, add(anchor, reader.offset)));
        let fits = match IS_INLAND {
            true => picture.readers.iter().all(allows) && picture.loose.iter().all(passes),
            false => picture.tests.iter().all(passes),
        };
        let weight = match &mut self.weight {
            Some((formula, scalars)) if fits => formula.at(anchor, scalars, grid, cells) as u32,
            _ => fits.into(),
        };
        if weight == 0 { self.tally.remove(anchor) } else { self.tally.set(anchor, weight) }
    }
}
