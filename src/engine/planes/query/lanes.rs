//! Between planes and a number for each cell, which is how a query that goes cell by cell sees a field.

use std::sync::Arc;

use crate::base::memory::{Budget, Claim, OutOfMemory};
use crate::engine::planes::board::{Attempt, Board};
use crate::engine::store::depth::rounded;
use crate::engine::store::field::Field;
use crate::grid::geometry::{self, ORIGIN, Point};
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

/// A field's value at every bit, in bytes if those will hold it.
pub enum Values {
    Narrow(Lanes<u8>),
    Wide(Lanes),
}

impl Values {
    pub fn of(board: &Board, field: &Field) -> Attempt<Self> {
        Ok(if !field.is_signed() && field.depth() <= 8 {
            Self::Narrow(bytes(board, field)?)
        } else {
            Self::Wide(spread(
                board,
                #[inline(always)]
                |at| unpacked(field, at),
                |value| value,
            )?)
        })
    }

    #[inline(always)]
    pub fn get(&self, index: usize) -> i64 {
        match self {
            Self::Narrow(lanes) => lanes.values[index].into(),
            Self::Wide(lanes) => lanes.values[index],
        }
    }
}

/// For a field of at most 8 bits, with no sign.
fn bytes(board: &Board, field: &Field) -> Attempt<Lanes<u8>> {
    const LOW_BITS: u64 = u64::from_le_bytes([1; 8]);
    let space = &board.state.space;
    let mut lanes = Lanes::new(space.plane_words() * 64, 0, &board.budget)?;
    let words = &mut lanes.values.as_chunks_mut::<64>().0[..space.span(&space.grid.extent()).end];
    // A bit of a byte to each of eight bytes.
    let spread =
        |byte: u8| (((u64::from(byte) * LOW_BITS) & 0x8040_2010_0804_0201) + 0x7f * LOW_BITS) >> 7 & LOW_BITS;
    board.workers.tuning.level.vectorise(
        #[inline(always)]
        || {
            for (at, lanes) in words.iter_mut().enumerate() {
                let mut eights = [field.background as u64 * LOW_BITS; 8];
                for (bit, plane) in field.planes().enumerate() {
                    eights
                        .iter_mut()
                        .zip(plane[at].to_le_bytes())
                        .for_each(|(eight, byte)| *eight ^= spread(byte) << bit);
                }
                lanes
                    .as_chunks_mut()
                    .0
                    .iter_mut()
                    .zip(eights)
                    .for_each(|(lanes, eight)| *lanes = eight.to_le_bytes());
            }
        },
    );
    Ok(lanes)
}

/// The values at the bits of one word.
#[inline(always)]
pub fn unpacked(field: &Field, at: usize) -> [i64; 64] {
    let mut values = [field.background; 64];
    for index in 0..field.depth() {
        let (word, worth) = (field.plane(index)[at], field.worth(index));
        if word != 0 {
            for (lane, value) in values.iter_mut().enumerate() {
                *value ^= if word & 1 << lane != 0 { worth } else { 0 };
            }
        }
    }
    values
}

/// Lanes for every bit of the space, from those of each word.
#[inline(always)]
pub fn spread<T: Clone + Default>(
    board: &Board,
    word: impl Fn(usize) -> [i64; 64],
    narrow: impl Fn(i64) -> T,
) -> Attempt<Lanes<T>> {
    let space = &board.state.space;
    let mut lanes = Lanes::new(space.plane_words() * 64, T::default(), &board.budget)?;
    let words = &mut lanes.values.as_chunks_mut::<64>().0[..space.span(&space.grid.extent()).end];
    board.workers.tuning.level.vectorise(
        #[inline(always)]
        || {
            for (at, lanes) in words.iter_mut().enumerate() {
                lanes.iter_mut().zip(&word(at)).for_each(|(lane, &value)| *lane = narrow(value));
            }
        },
    );
    Ok(lanes)
}

/// The widest margin of the window in which one of the fields is wrong.
pub fn slack_of(fields: &[Arc<Field>]) -> Point {
    fields.iter().filter_map(|field| field.slack).fold(ORIGIN, geometry::farthest)
}

/// The range of a query's field, given one that covers its values.
pub fn range_for(values: Interval) -> Interval {
    if Interval::BOOL.covers(values) { Interval::BOOL } else { rounded(values.hull(Interval::exactly(0))) }
}

/// A field whose values lie in `range`. `word` is given each word and its bits that are cells, and
/// sets their values or else says that all are 0.
#[inline(always)]
pub fn packed(
    board: &Board,
    range: Interval,
    mut word: impl FnMut((usize, u64), &mut [i64; 64]) -> bool,
) -> Attempt<Field> {
    let (space, range) = (&board.state.space, range_for(range));
    let (mut field, mut values) = (Field::new(space, range, 0, &board.budget)?, [0; 64]);
    let mut planes: Vec<&mut [u64]> = field.planes_mut().collect();
    board.workers.tuning.level.vectorise(
        #[inline(always)]
        || {
            space.each_mask(
                &space.grid.extent(),
                #[inline(always)]
                |at, mask| {
                    if word((at, mask), &mut values) {
                        pack(&values, &mut planes, at, mask);
                    }
                },
            )
        },
    );
    Ok(field)
}

#[inline(always)]
pub fn pack(values: &[i64; 64], planes: &mut [&mut [u64]], at: usize, mask: u64) {
    for (bit, plane) in planes.iter_mut().enumerate() {
        let mut word = 0;
        (0..64).for_each(|lane| word |= if values[lane] & 1 << bit != 0 { 1 << lane } else { 0 });
        plane[at] = word & mask;
    }
}

/// A field with a value for every cell of the space, which on an endless grid has this slack.
pub fn packed_lanes(board: &mut Board, Lanes { values, .. }: &Lanes, slack: Point) -> Attempt<Arc<Field>> {
    let (low, high) = board.workers.tuning.level.vectorise(
        #[inline(always)]
        || values.iter().fold((0, 0), |(low, high), &value| (value.min(low), value.max(high))),
    );
    let field = packed(board, Interval::new(low, high), |(at, ..), word| {
        *word = values.as_chunks().0[at];
        true
    })?;
    Ok(board.finished(field, Some(slack)))
}
