//! Reductions over the cells that share a key, and reads at computed coordinates. Both go cell by cell.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::lanes::{Lanes, Values, packed, slack_of, unpacked};
use crate::base::diagnostic::Span;
use crate::engine::Fault;
use crate::engine::planes::board::{Attempt, Board};
use crate::engine::store::field::{Field, is_zero};
use crate::engine::store::layout::Layout;
use crate::grid::geometry::{AXES, ORIGIN, Rect};
use crate::grid::sheet::set_bits;
use crate::ir::semantics::scalar;
use crate::ir::{Interval, Reduction};

/// What a group may take, in a list and a table that are both moving to twice their size.
const GROUP_BYTES: u64 = 112;

/// The cells that can add to a group's total.
pub fn occupied(board: &Board, reduction: Reduction, value: &Field, span: Span) -> Attempt<Rect> {
    match &board.state.space {
        space if !space.grid.shape.is_endless() => Ok(space.grid.extent()),
        _ if value.background != reduction.start => Err(Fault::endless(span).into()),
        space => Ok(value.bounds(space, &value.rect)),
    }
}

/// The groups so far, each with a number from 1. Any other key has 0.
enum Groups {
    /// By key, where keys are few enough. Cells near each other mostly have keys that are.
    Listed(Lanes<u32>),
    Hashed(FxHashMap<i64, u32>),
}

impl Groups {
    fn new(board: &Board, key: &Field) -> Attempt<Self> {
        let depth = key.planes().rposition(|plane| !is_zero(plane)).map_or(0, |top| top + 1);
        let (count, bits) = (1u64 << depth.min(32), 64 * board.state.space.plane_words() as u64);
        // The list must leave room for the rest.
        let is_short = depth < 32 && count <= 2 * bits && board.budget.allows(16 * count).is_ok();
        Ok(match is_short && key.background == 0 && !key.is_signed() {
            true => Self::Listed(Lanes::new(count as usize, 0, &board.budget)?),
            false => Self::Hashed(FxHashMap::default()),
        })
    }

    #[inline(always)]
    fn get(&self, key: i64) -> u32 {
        match self {
            Self::Listed(numbers) => numbers.values[key as usize],
            Self::Hashed(numbers) => numbers.get(&key).copied().unwrap_or(0),
        }
    }

    #[inline(always)]
    fn entry(&mut self, key: i64) -> &mut u32 {
        match self {
            Self::Listed(numbers) => &mut numbers.values[key as usize],
            Self::Hashed(numbers) => numbers.entry(key).or_default(),
        }
    }
}

pub fn per(
    board: &mut Board,
    (reduction, overflows): (Reduction, bool),
    [value, key]: [&Field; 2],
    occupied: &Rect,
) -> Attempt<Arc<Field>> {
    let (mut groups, mut totals) = (Groups::new(board, key)?, vec![i128::from(reduction.start)]);
    let (mut claim, mut fits) = (board.budget.reserve(), Ok(()));
    // Neighbours mostly share a key, so each run of one is looked up once.
    board.workers.tuning.level.vectorise(
        #[inline(always)]
        || {
            board.state.space.each_mask(
                occupied,
                #[inline(always)]
                |at, mask| {
                    if totals.len() + 64 > totals.capacity() && fits.is_ok() {
                        fits = claim.grow_to((totals.capacity() + 64) as u64 * GROUP_BYTES);
                    }
                    let is_neutral = value.background == reduction.start;
                    let adding = if is_neutral {
                        value.planes().fold(0, |bits, plane| bits | plane[at])
                    } else {
                        mask
                    };
                    if mask & adding == 0 || fits.is_err() {
                        return;
                    }
                    let mut columns = set_bits(mask & adding).peekable();
                    let (keys, values) = (unpacked(key, at), unpacked(value, at));
                    while let Some(&first) = columns.peek() {
                        let number = groups.entry(keys[first]);
                        if *number == 0 {
                            *number = totals.len() as u32;
                            totals.push(reduction.start.into());
                        }
                        let total = &mut totals[*number as usize];
                        while let Some(column) = columns.next_if(|&column| keys[column] == keys[first]) {
                            *total = reduction.join(*total, values[column].into());
                        }
                    }
                },
            )
        },
    );
    fits?;
    let totals: Vec<i64> = totals.into_iter().map(|total| scalar::folded(total, overflows)).collect();
    let range = totals
        .iter()
        .fold(Interval::exactly(totals[0]), |range, &total| range.hull(Interval::exactly(total)));
    let mut last = (0, totals[groups.get(0) as usize]);
    let field = packed(
        board,
        range,
        #[inline(always)]
        |(at, mask), results| {
            let keys = unpacked(key, at);
            for column in set_bits(mask) {
                if matches!(groups, Groups::Listed(_)) || keys[column] != last.0 {
                    last = (keys[column], totals[groups.get(keys[column]) as usize]);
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
        |(at, mask), results| {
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
                let bits = layout.pitch[axis] as i64;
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
