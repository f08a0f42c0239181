//! Leaves that fetch each cell's value from elsewhere: from a list, or from a cell some way off.

use std::array::from_fn;
use std::sync::Arc;

use super::lanes::{pack, range_for, unpacked};
use crate::engine::planes::board::{Attempt, Board};
use crate::engine::store::field::Field;
use crate::engine::store::layout::funnel;
use crate::grid::geometry::{AXES, Edge, Point, negate};
use crate::ir::Interval;

/// The item at each cell's index, or else `beyond`. `range` covers them all.
pub fn items(
    board: &mut Board,
    index: &Field,
    items: &[i64],
    range: Interval,
    beyond: i64,
) -> Attempt<Arc<Field>> {
    let (space, item) = (&board.state.space, |at: i64| items.get(at as usize).copied().unwrap_or(beyond));
    let has_background = space.grid.shape.is_endless() && index.slack.is_none();
    let background = if has_background { item(index.background) } else { 0 };
    let mut field = Field::new(space, range_for(range), background, &board.budget)?;
    let mut planes: Vec<&mut [u64]> = field.planes_mut().collect();
    board.workers.tuning.level.vectorise(
        #[inline(always)]
        || {
            space.each_mask(
                &index.rect,
                #[inline(always)]
                |at, mask| {
                    if !has_background || index.planes().any(|plane| plane[at] != 0) {
                        let mut values = unpacked(index, at);
                        values.iter_mut().for_each(|value| *value = item(*value) ^ background);
                        pack(&values, &mut planes, at, mask);
                    }
                },
            );
        },
    );
    field.rect = index.rect;
    Ok(board.finished(field, index.slack))
}

/// The value at the cell that lies an offset away, which on a wrapping axis is less than a lap forwards.
pub fn slid(board: &mut Board, value: &Field, offset: Point) -> Attempt<Arc<Field>> {
    let (space, grid) = (&board.state.space, board.state.space.grid);
    let source =
        if grid.shape.is_endless() { grid.frame(&value.bounds(space, &value.rect)) } else { grid.extent() };
    let rect = grid.frame(&source.moved(negate(offset)));
    let layout = board.layout_over(rect)?;
    let mut field = Field::new(space, value.range, value.background, &board.budget)?;
    let wraps = |axis: usize| grid.shape.edges[axis] == Edge::Wrap;
    // The cells that look across a wrapping edge find theirs a lap back.
    for laps in (0..1 << AXES).filter(|laps| (0..AXES).all(|axis| laps >> axis & 1 == 0 || wraps(axis))) {
        let offset: Point = from_fn(|axis| offset[axis] - grid.size[axis] * (laps >> axis & 1));
        let cells = source.moved(negate(offset)).intersection(&layout.window);
        if cells.is_empty() {
            continue;
        }
        let (words, masks, distance) = (layout.span(&cells), layout.masks(&cells), layout.distance(offset));
        // The words at both ends of the rows may have no cells, and their sources may lie off the plane.
        let first = masks.iter().position(|&mask| mask != 0).unwrap_or(0);
        let masks = &masks[first..masks.iter().rposition(|&mask| mask != 0).map_or(0, |last| last + 1)];
        let (start, by) = (words.start + first, distance as u32 & 63);
        for (plane, from) in field.planes_mut().zip(value.planes()) {
            let from = &from[start.wrapping_add_signed(distance >> 6)..][..masks.len() + 1];
            board.workers.tuning.level.vectorise(
                #[inline(always)]
                || {
                    for ((to, mask), (low, high)) in
                        plane[start..].iter_mut().zip(masks).zip(from.iter().zip(&from[1..]))
                    {
                        *to |= mask & funnel(*low, *high, by);
                    }
                },
            );
        }
    }
    field.rect = rect;
    Ok(board.finished(field, None))
}
