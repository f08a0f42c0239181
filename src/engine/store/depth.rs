//! How many planes the values of a range take.

use crate::ir::{Interval, Storage};

/// A slot with more bits than this keeps only the planes that its values need.
const WIDEST_FIXED_SLOT: usize = 8;

/// How many bits the values from `low` to `high` take, with a sign bit only if one is negative.
pub fn width(low: i128, high: i128) -> usize {
    let magnitude = |value: i128| (128 - value.max(0).leading_zeros()) as usize;
    if low < 0 { 1 + magnitude(high).max(magnitude(!low)) } else { magnitude(high) }
}

#[inline]
pub fn depth_of(range: Interval) -> usize {
    if range == Interval::BOOL { 1 } else { width(range.low.into(), range.high.into()) }
}

/// The values that so many bits hold.
pub fn range_of(depth: usize, is_signed: bool) -> Interval {
    let size = 1i128 << depth;
    if is_signed { Interval::clamped(-size / 2, size / 2 - 1) } else { Interval::clamped(0, size - 1) }
}

/// One of a few ranges that covers this one, so that a value's growth calls for few plans.
pub fn rounded(range: Interval) -> Interval {
    range_of(depth_of(range).max(1).next_multiple_of(4), range.low < 0)
}

/// The range in which a slot's values are stored, given one that covers them, and whether it is to be trimmed.
pub fn stored_range(slot: &Storage, values: Interval) -> (Interval, bool) {
    if depth_of(slot.range) <= WIDEST_FIXED_SLOT { (slot.range, false) } else { (rounded(values), true) }
}
