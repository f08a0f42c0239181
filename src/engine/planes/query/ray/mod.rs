//! Reductions along a ray: of bools by doubling over whole planes, of other values in one pass along each of the
//! [`lines`], and where neither will do, by walking from each cell.

mod lines;

use std::sync::Arc;

use super::lanes::{Lanes, Values, packed_lanes, slack_of};
use crate::engine::planes::board::{Attempt, Board};
use crate::engine::store::field::{Buffer, Field};
use crate::engine::store::layout::funnel;
use crate::grid::geometry::{self, AXES, Edge, ORIGIN, Point, Seam, Shape};
use crate::ir::semantics::ray::RayFormula;
use crate::ir::semantics::scalar;
use crate::ir::{Fold, Interval, Reduction};

pub struct Ray {
    pub shape: Shape,
    pub reduction: Reduction,
    pub step: Point,
    pub overflows: bool,
    /// Whether all that is wanted is whether the result is odd.
    pub is_parity: bool,
}

impl Ray {
    fn crosses(&self, edge: Edge) -> bool {
        (0..AXES).any(|axis| self.step[axis] != 0 && self.shape.edges[axis] == edge)
    }

    /// Whether a line can leave the window and yet end or come round, or there is no line.
    fn is_mixed(&self) -> bool {
        self.step == ORIGIN
            || self.crosses(Edge::Endless) && (self.crosses(Edge::Wall) || self.crosses(Edge::Wrap))
    }

    fn finish(&self, total: i128) -> i64 {
        if self.is_parity { total as i64 & 1 } else { scalar::folded(total, self.overflows) }
    }

    /// The result of a ray that does not read the asking cell, unless it has to be walked.
    pub fn folded(&self, board: &mut Board, value: &Field, stop: &Field) -> Attempt<Option<Arc<Field>>> {
        let is_neutral = !self.crosses(Edge::Endless) || value.background == self.reduction.start;
        let is_bool = value.range == Interval::BOOL && stop.range == Interval::BOOL && !self.overflows;
        let is_logic = self.is_parity || [Reduction::ANY, Reduction::ALL].contains(&self.reduction);
        if self.is_mixed() {
            Ok(None)
        } else if board.is_sparse() && is_neutral && stop.background == 0 {
            self.sparsely(board, value, stop).map(Some)
        } else if is_bool
            && is_logic
            && is_neutral
            && !self.crosses(Edge::Wrap)
            && self.shape.seam == Seam::Plain
        {
            self.doubled(board, value, stop).map(Some)
        } else {
            self.along_lines(board, value, stop)
        }
    }

    /// The result of any ray, given the formula's fields.
    pub fn walked(
        &self,
        board: &mut Board,
        mut formula: RayFormula,
        there: &[Arc<Field>],
        here: &[Arc<Field>],
    ) -> Attempt<Arc<Field>> {
        if self.has_few_kinds(there, here) {
            return self.by_kinds(board, formula, there, here);
        }
        let (layout, values) = (board.dense()?, there.iter().map(|field| Values::of(board, field)));
        let values: Vec<Values> = values.collect::<Attempt<_>>()?;
        let mut result = Lanes::new(layout.plane_words * 64, 0, &board.budget)?;
        let read = |field: usize, cell: Point| {
            if layout.window.contains(cell) {
                values[field].get(layout.index(cell))
            } else {
                there[field].background
            }
        };
        for cell in layout.window.cells() {
            formula.ask_at(|field| here[field].value(layout.index(cell)));
            let total = formula.walk(&layout.grid, self.reduction, (cell, self.step), &layout.window, read);
            result.values[layout.index(cell)] = self.finish(total);
        }
        packed_lanes(board, &result, slack_of(here))
    }

    /// After each round, `found` covers twice as many cells of the ray, and `open` is where it goes on past them.
    fn doubled(&self, board: &mut Board, value: &Field, stop: &Field) -> Attempt<Arc<Field>> {
        let (layout, reduction, step) = (board.dense()?, self.reduction, self.step);
        let (window, words) = (layout.window, layout.plane_words);
        let (inside, stepping) = (
            board.mask(window, false)?,
            board.mask(window.intersection(&window.moved(geometry::negate(step))), false)?,
        );
        let mut field = Field::new(&board.state.space, Interval::BOOL, 0, &board.budget)?;
        let (mut open, mut ahead) = (Buffer::new(words, &board.budget)?, Buffer::new(words, &board.budget)?);
        let flip = |flipped: bool| u64::from(flipped).wrapping_neg();
        let (is_parity, is_all) = (reduction.fold == Fold::Sum, reduction.fold == Fold::Min);
        for found in field.planes_mut() {
            board.workers.tuning.level.vectorise(
                #[inline(always)]
                || {
                    let mut distance = layout.distance(step);
                    for (to, from, flipped) in [(&mut *found, value, is_all), (&mut *open, stop, true)] {
                        shifted(to, from.plane(0), distance);
                        to.iter_mut().zip(stepping.plane(0)).for_each(|(word, mask)| {
                            *word = (*word ^ flip(flipped != (from.background != 0))) & mask
                        });
                    }
                    while open.iter().any(|&word| word != 0) {
                        shifted(&mut ahead, found, distance);
                        let pairs = found
                            .iter_mut()
                            .zip(ahead.iter().zip(open.iter()).map(|(ahead, open)| ahead & open));
                        pairs.for_each(|(found, more)| {
                            *found = if is_parity { *found ^ more } else { *found | more }
                        });
                        shifted(&mut ahead, &open, distance);
                        open.iter_mut().zip(ahead.iter()).for_each(|(open, ahead)| *open &= ahead);
                        distance *= 2;
                    }
                    found
                        .iter_mut()
                        .zip(inside.plane(0))
                        .for_each(|(word, mask)| *word = (*word ^ flip(is_all)) & mask);
                },
            );
        }
        Ok(board.finished(field, Some(ORIGIN)))
    }
}

/// Sets each bit to the one `distance` further on. Those with none keep what they had.
#[inline(always)]
fn shifted(to: &mut [u64], from: &[u64], distance: isize) {
    let (words, skew) = (distance >> 6, (distance & 63) as u32);
    let (to, from) = (
        to.iter_mut().skip(words.min(0).unsigned_abs()),
        from.get(words.max(0) as usize..).unwrap_or_default(),
    );
    to.zip(from.windows(2)).for_each(|(to, pair)| *to = funnel(pair[0], pair[1], skew));
}
