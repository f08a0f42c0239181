//! Reductions over the cells that share a key, and reads at computed coordinates. Both go cell by cell.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::lanes::{Values, packed, slack_of, unpacked};
use crate::base::diagnostic::Span;
use crate::engine::Fault;
use crate::engine::planes::board::{Attempt, Board};
use crate::engine::store::field::Field;
use crate::engine::store::layout::Layout;
use crate::grid::geometry::{AXES, ORIGIN, Rect};
use crate::grid::sheet::set_bits;
use crate::ir::semantics::scalar;
use crate::ir::{Interval, Reduction};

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
    (reduction, overflows): (Reduction, bool),
    [value, key]: [&Field; 2],
    occupied: &Rect,
) -> Attempt<Arc<Field>> {
    let (mut totals, mut claim, mut fits) =
        (FxHashMap::<i64, i128>::default(), board.budget.reserve(), Ok(()));
    // Neighbours mostly share a key, so each run of one is looked up once.
    board.workers.tuning.level.vectorise(
        #[inline(always)]
        || {
            board.state.space.each_word(
                occupied,
                #[inline(always)]
                |at, _, mask| {
                    // A full table moves to one of twice its size.
                    if totals.len() + 64 > totals.capacity() && fits.is_ok() {
                        fits = claim
                            .grow_to(((totals.capacity() + 64) * size_of::<(i64, i128)>() * 7 / 2) as u64);
                    }
                    let is_neutral = value.background == reduction.start;
                    let adding = if is_neutral {
                        value.planes().fold(0, |bits, plane| bits | plane[at])
                    } else {
                        mask
                    };
                    let mut columns = set_bits(if fits.is_ok() { mask & adding } else { 0 }).peekable();
                    let (keys, values) = (unpacked(key, at), unpacked(value, at));
                    while let Some(&first) = columns.peek() {
                        let total = totals.entry(keys[first]).or_insert(reduction.start.into());
                        while let Some(column) = columns.next_if(|&column| keys[column] == keys[first]) {
                            *total = reduction.join(*total, values[column].into());
                        }
                    }
                },
            )
        },
    );
    fits?;
    let result =
        |total: Option<&i128>| scalar::folded(total.copied().unwrap_or(reduction.start.into()), overflows);
    let range = totals.values().fold(Interval::exactly(result(None)), |range, total| {
        range.hull(Interval::exactly(result(Some(total))))
    });
    let mut last = (0, result(totals.get(&0)));
    let field = packed(
        board,
        range,
        #[inline(always)]
        |(at, _, mask), results| {
            let keys = unpacked(key, at);
            for column in set_bits(mask) {
                if keys[column] != last.0 {
                    last = (keys[column], result(totals.get(&keys[column])));
                }
                results[column] = last.1;
            }
            true
        },
    )?;
    Ok(board.finished(field, Some(key.slack.unwrap_or(ORIGIN))))
}

/// The value at given coordinates: the constants, and in turn the `varying` ones where there is none.
pub fn sample(
    board: &mut Board,
    layout: &Layout,
    value: &Field,
    constants: [Option<i64>; AXES],
    varying: &[Arc<Field>],
) -> Attempt<Arc<Field>> {
    let (values, window, extent) = (Values::of(board, value)?, layout.window, layout.grid.extent());
    let field = packed(
        board,
        value.range,
        #[inline(always)]
        |(at, _, mask), results| {
            // Often a whole word reads one cell.
            let is_even = |plane: &[u64]| plane[at] & mask == 0 || !plane[at] & mask == 0;
            if varying.iter().all(|field| field.planes().all(is_even)) {
                let (mut varying, first) = (varying.iter(), at * 64 + mask.trailing_zeros() as usize);
                let cell =
                    constants.map(|known| known.or_else(|| Some(varying.next()?.value(first))).unwrap_or(0));
                let found = match window.contains(cell) {
                    true => values.get(layout.index(cell)),
                    false => value.background * i64::from(extent.contains(cell)),
                };
                results.fill(found);
                return found != 0;
            }
            let (mut indices, mut varying) = ([64 * layout.body.start as i64; 64], varying.iter());
            let (mut off_grid, mut off_window) = (0u64, 0u64);
            for (axis, constant) in constants.into_iter().enumerate() {
                let field = constant.is_none().then(|| varying.next()).flatten();
                let cells =
                    if let Some(field) = field { unpacked(field, at) } else { [constant.unwrap_or(0); 64] };
                let bits = if axis == 0 { 1 } else { 64 * layout.steps[axis] as i64 };
                let is_off = |rect: &Rect, c: i64| u64::from((c < rect.low[axis]) | (c >= rect.high[axis]));
                for lane in 0..64 {
                    off_grid |= is_off(&extent, cells[lane]) << lane;
                    off_window |= is_off(&window, cells[lane]) << lane;
                    indices[lane] = indices[lane]
                        .wrapping_add(cells[lane].wrapping_sub(window.low[axis]).wrapping_mul(bits));
                }
            }
            results.fill(0);
            set_bits(mask & off_window & !off_grid).for_each(|lane| results[lane] = value.background);
            set_bits(mask & !off_window & !off_grid)
                .for_each(|lane| results[lane] = values.get(indices[lane] as usize));
            true
        },
    )?;
    Ok(board.finished(field, Some(slack_of(varying))))
}
