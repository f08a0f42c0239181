//! Reductions over the cells that share a key, and reads at computed coordinates. Both go cell by cell.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::lanes::{Lanes, all_unpacked, packed_window, unpacked};
use crate::base::diagnostic::Span;
use crate::engine::Fault;
use crate::engine::planes::board::{Attempt, Board};
use crate::engine::store::field::Field;
use crate::engine::store::layout::Layout;
use crate::grid::geometry::{AXES, ORIGIN, Rect};
use crate::grid::sheet::set_bits;
use crate::ir::Reduction;
use crate::ir::semantics::scalar;

/// The cells that can add to a group's total.
pub fn occupied(board: &Board, reduction: Reduction, value: &Field, span: Span) -> Attempt<Rect> {
    match &board.state.space {
        space if !space.grid.shape.is_endless() => Ok(space.grid.extent()),
        _ if value.background != reduction.start => Err(Fault::endless(span).into()),
        space => Ok(value.bounds(space, &value.rect)),
    }
}

pub fn per(
    board: &mut Board,
    layout: &Layout,
    (reduction, overflows): (Reduction, bool),
    [value, key]: [&Field; 2],
    occupied: &Rect,
) -> Attempt<Arc<Field>> {
    let (mut keys, values) = (unpacked(board, key)?, unpacked(board, value)?);
    let (keys, slack) = (&mut keys.values, key.slack.unwrap_or(ORIGIN));
    let mut totals: FxHashMap<i64, i128> = FxHashMap::default();
    let (mut claim, mut fits) = (board.budget.reserve(), Ok(()));
    layout.each_word(occupied, |at, _, mask| {
        // A full table moves to one of twice its size.
        if totals.len() + 64 > totals.capacity() && fits.is_ok() {
            fits = claim.grow_to(((totals.capacity() + 64) * size_of::<(i64, i128)>() * 7 / 2) as u64);
        }
        for index in set_bits(if fits.is_ok() { mask } else { 0 }).map(|bit| at * 64 + bit) {
            let total = totals.entry(keys[index]).or_insert(reduction.start.into());
            *total = reduction.join(*total, values.values[index].into());
        }
    });
    fits?;
    for key in keys.iter_mut() {
        *key = scalar::folded(totals.get(key).copied().unwrap_or(reduction.start.into()), overflows);
    }
    packed_window(board, keys, layout, slack)
}

/// The value at given coordinates: the constants, and in turn the `varying` ones where there is none.
pub fn sample(
    board: &mut Board,
    layout: &Layout,
    value: &Field,
    constants: [Option<i64>; AXES],
    varying: &[Arc<Field>],
) -> Attempt<Arc<Field>> {
    let (values, (coordinates, slack)) = (unpacked(board, value)?, all_unpacked(board, varying)?);
    let mut result = Lanes::new(layout.plane_words * 64, 0, &board.budget)?;
    let extent = layout.grid.extent();
    layout.each_word(&layout.window, |at, _, mask| {
        for index in set_bits(mask).map(|bit| at * 64 + bit) {
            let mut varying = coordinates.iter().map(|lanes| lanes.values[index]);
            let other = constants.map(|constant| constant.or_else(|| varying.next()).unwrap_or(0));
            result.values[index] = match other {
                _ if !extent.contains(other) => 0,
                _ if !layout.window.contains(other) => value.background,
                _ => values.values[layout.index(other)],
            };
        }
    });
    packed_window(board, &result.values, layout, slack)
}
