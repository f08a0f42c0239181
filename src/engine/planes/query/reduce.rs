//! Scalars that sum up a field, mostly by counting the bits of its planes.

use crate::base::diagnostic::Span;
use crate::engine::planes::board::{Attempt, Board};
use crate::engine::store::field::{Buffer, Field, is_zero};
use crate::engine::{Fault, narrow};
use crate::grid::geometry::Rect;
use crate::ir::{Fold, Reduction};

/// The smallest rectangle around a mask's cells, and whether they fill it.
pub fn bounds(board: &Board, mask: &Field, span: Span) -> Attempt<(Rect, bool)> {
    if mask.background != 0 {
        return Err(Fault::endless(span).into());
    }
    let rect = mask.bounds(&board.state.space, &mask.rect);
    Ok((rect, mask.planes().take(1).map(|plane| count(board, plane, &rect)).sum::<u64>() == rect.volume()))
}

/// How many cells are set in a plane, all of which lie in `rect`.
fn count(board: &Board, plane: &[u64], rect: &Rect) -> u64 {
    let space = &board.state.space;
    board.workers.tuning.level.vectorise(
        #[inline(always)]
        || {
            if !space.grid.shape.wraps() {
                return plane[space.span(rect)].iter().map(|word| u64::from(word.count_ones())).sum();
            }
            let mut count = 0;
            space.each_word(rect, |at, _, mask| count += u64::from((plane[at] & mask).count_ones()));
            count
        },
    )
}

pub fn total(board: &mut Board, reduction: Reduction, field: &Field, span: Span) -> Attempt<i64> {
    let mut total = i128::from(reduction.start);
    if board.state.space.grid.shape.is_endless() {
        total = reduction.join(total, reduction.endless(field.background));
        i64::try_from(total).map_err(|_| Fault::endless(span))?;
    }
    match reduction.fold {
        Fold::Sum => {
            let planes = field.planes().enumerate();
            total += planes
                .map(|(bit, plane)| {
                    i128::from(field.worth(bit)) * i128::from(count(board, plane, &field.rect))
                })
                .sum::<i128>();
        }
        Fold::Product => board.state.space.each_mask(&field.rect, |at, mask| {
            total = crate::grid::sheet::set_bits(mask)
                .fold(total, |total, bit| reduction.join(total, field.value(at * 64 + bit).into()));
        }),
        Fold::Min | Fold::Max => {
            total = reduction.join(total, extreme(board, field, reduction.fold == Fold::Max, None)?.into())
        }
    }
    Ok(narrow(total, span)?)
}

/// The least or greatest value where a bool holds, on a finite grid.
pub fn extreme_where(board: &mut Board, reduction: Reduction, field: &Field, mask: &Field) -> Attempt<i64> {
    if is_zero(&mask.plane(0)[board.state.space.span(&mask.rect)]) {
        return Ok(reduction.start);
    }
    let value = extreme(board, field, reduction.fold == Fold::Max, Some(mask))?;
    Ok(reduction.join(reduction.start.into(), value.into()) as i64)
}

/// The greatest or least value: from the highest bit down, keeps the cells that have the better bit, if any do.
fn extreme(board: &mut Board, field: &Field, is_greatest: bool, mask: Option<&Field>) -> Attempt<i64> {
    let words = board.state.space.span(&field.rect);
    let [mut cells, mut better] =
        [Buffer::new(words.len(), &board.budget)?, Buffer::new(words.len(), &board.budget)?];
    match board.state.space.layout().map(|layout| layout.window) {
        Some(window) => cells.copy_from_slice(&board.mask(window, false)?.plane(0)[words.clone()]),
        None => cells.fill(u64::MAX),
    }
    mask.inspect(|mask| {
        cells.iter_mut().zip(&mask.plane(0)[words.clone()]).for_each(|(cells, word)| *cells &= word)
    });
    let mut stored = 0;
    for (bit, plane) in field.planes().enumerate().rev().filter(|_| !words.is_empty()) {
        let wanted = (is_greatest == (field.worth(bit) > 0)) != (field.background >> bit & 1 == 1);
        let (plane, flip) = (&plane[words.clone()], u64::from(!wanted).wrapping_neg());
        let is_met = board.workers.tuning.level.vectorise(
            #[inline(always)]
            || {
                let mut any = 0;
                for (better, (cells, word)) in better.iter_mut().zip(cells.iter().zip(plane)) {
                    *better = cells & (word ^ flip);
                    any |= *better;
                }
                any != 0
            },
        );
        if is_met {
            std::mem::swap(&mut cells, &mut better);
        }
        stored ^= if is_met == wanted { field.worth(bit) } else { 0 };
    }
    Ok(stored ^ field.background)
}
