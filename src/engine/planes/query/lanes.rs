//! Between planes and a number for each cell, which is how a query that goes cell by cell sees a field.

use std::sync::Arc;

use crate::base::memory::{Budget, Claim, OutOfMemory};
use crate::engine::planes::board::{Attempt, Board};
use crate::engine::store::depth::rounded;
use crate::engine::store::field::Field;
use crate::engine::store::layout::Layout;
use crate::grid::geometry::{self, ORIGIN, Point};
use crate::grid::sheet::set_bits;
use crate::ir::Interval;

/// A value for each bit of a plane.
pub struct Lanes<T = i64> {
    pub values: Vec<T>,
    _claim: Claim,
}

impl<T: Clone> Lanes<T> {
    pub fn new(count: usize, value: T, budget: &Budget) -> Result<Self, OutOfMemory> {
        let claim = budget.claim((count as u64).saturating_mul(size_of::<T>() as u64))?;
        Ok(Self { values: vec![value; count], _claim: claim })
    }
}

/// A field's value at every bit.
pub fn unpacked(board: &Board, field: &Field) -> Attempt<Lanes> {
    let mut lanes = Lanes::new(board.state.space.plane_words() * 64, field.background, &board.budget)?;
    for (index, plane) in field.planes().enumerate() {
        let worth = field.worth(index);
        for (&word, lanes) in plane.iter().zip(lanes.values.as_chunks_mut::<64>().0) {
            set_bits(word).for_each(|at| lanes[at] ^= worth);
        }
    }
    Ok(lanes)
}

/// The values of some fields, and the widest margin of the window in which one of them is wrong.
pub fn all_unpacked(board: &Board, fields: &[Arc<Field>]) -> Attempt<(Vec<Lanes>, Point)> {
    let slack = fields.iter().filter_map(|field| field.slack).fold(ORIGIN, geometry::farthest);
    Ok((fields.iter().map(|field| unpacked(board, field)).collect::<Attempt<_>>()?, slack))
}

/// A field with these values at the bits of `cells`, and 0 elsewhere. `range` covers them all.
pub fn packed<T: Copy + Into<i64>>(
    board: &Board,
    values: &[T],
    cells: &[u64],
    range: Interval,
) -> Attempt<Field> {
    let range =
        if Interval::BOOL.covers(range) { Interval::BOOL } else { rounded(range.hull(Interval::exactly(0))) };
    let mut field = Field::new(&board.state.space, range, 0, &board.budget)?;
    let mut planes: Vec<&mut [u64]> = field.planes_mut().collect();
    board.workers.tuning.level.vectorise(
        #[inline(always)]
        || {
            let words = values.as_chunks::<64>().0.iter().zip(cells).enumerate();
            for (at, (values, &mask)) in words.filter(|(_, (_, mask))| **mask != 0) {
                for (group, planes) in planes.chunks_mut(8).enumerate() {
                    let bytes = values.map(|value| (value.into() >> (8 * group)) as u8);
                    let eights: [u64; 8] =
                        std::array::from_fn(|index| u64::from_le_bytes(bytes.as_chunks().0[index]));
                    for (bit, plane) in planes.iter_mut().enumerate() {
                        // The product gathers the lowest bit of each byte into its highest byte.
                        let gathered = eights.map(|eight| {
                            ((eight >> bit & 0x0101_0101_0101_0101).wrapping_mul(0x0102_0408_1020_4080) >> 56)
                                as u8
                        });
                        plane[at] = u64::from_le_bytes(gathered) & mask;
                    }
                }
            }
        },
    );
    Ok(field)
}

/// As `packed`, for every cell of a dense window.
pub fn packed_window(
    board: &mut Board,
    values: &[i64],
    layout: &Layout,
    slack: Point,
) -> Attempt<Arc<Field>> {
    let (low, high) = values.iter().fold((0, 0), |(low, high), &value| (value.min(low), value.max(high)));
    let cells = board.mask(layout.window, false)?;
    let field = packed(board, values, cells.plane(0), Interval::new(low, high))?;
    Ok(board.finished(field, Some(slack)))
}
