//! Reductions along a ray, in three ways: bools by doubling over whole planes, other values in one pass along each
//! line, and by walking from each cell where the asking cell matters or the line has no simple shape.

use std::sync::Arc;

use super::lanes::{Lanes, all_unpacked, packed_window, unpacked};
use crate::engine::planes::board::{Attempt, Board};
use crate::engine::store::field::{Buffer, Field};
use crate::engine::store::layout::{Layout, bit, set_bit};
use crate::grid::geometry::{self, AXES, Edge, ORIGIN, Point, Seam};
use crate::grid::sheet::set_bits;
use crate::ir::semantics::ray::RayFormula;
use crate::ir::semantics::scalar;
use crate::ir::{Fold, Interval, NodeId, Nodes, Reduction};

#[derive(Clone, Copy)]
pub struct Ray<'a> {
    pub layout: &'a Layout,
    pub reduction: Reduction,
    pub step: Point,
    pub overflows: bool,
    /// Whether all that is wanted is whether the result is odd.
    pub is_parity: bool,
}

impl Ray<'_> {
    fn crosses(&self, edge: Edge) -> bool {
        (0..AXES).any(|axis| self.step[axis] != 0 && self.layout.grid.shape.edges[axis] == edge)
    }

    fn finish(&self, total: i128) -> i64 {
        if self.is_parity { total as i64 & 1 } else { scalar::folded(total, self.overflows) }
    }

    /// What to walk with from each cell, if the ray cannot be followed along lines.
    pub fn formula(&self, nodes: &Nodes, value: NodeId, stop: NodeId) -> Option<RayFormula> {
        let asks_here = nodes.facts(value).has_here || nodes.facts(stop).has_here;
        let is_mixed = self.crosses(Edge::Endless) && (self.crosses(Edge::Wall) || self.crosses(Edge::Wrap));
        let is_odd = is_mixed || self.layout.grid.shape.seam != Seam::Plain || self.step == ORIGIN;
        (asks_here || is_odd).then(|| RayFormula::new(nodes, value, stop))
    }

    pub fn walked(
        self,
        board: &mut Board,
        mut formula: RayFormula,
        there: &[Arc<Field>],
        here: &[Arc<Field>],
    ) -> Attempt<Arc<Field>> {
        let Self { layout, reduction, step, .. } = self;
        let ((lanes, _), (here, slack)) = (all_unpacked(board, there)?, all_unpacked(board, here)?);
        let mut result = Lanes::new(layout.plane_words * 64, 0, &board.budget)?;
        let read = |field: usize, cell: Point| {
            if layout.window.contains(cell) {
                lanes[field].values[layout.index(cell)]
            } else {
                there[field].background
            }
        };
        for cell in layout.window.cells() {
            formula.ask_at(|field| here[field].values[layout.index(cell)]);
            let total = formula.walk(&layout.grid, reduction, (cell, step), &layout.window, read);
            result.values[layout.index(cell)] = self.finish(total);
        }
        packed_window(board, &result.values, layout, slack)
    }

    pub fn along_lines(self, board: &mut Board, value: &Field, stop: &Field) -> Attempt<Arc<Field>> {
        let Self { layout, reduction, step, overflows, is_parity } = self;
        let is_bool = value.range == Interval::BOOL && stop.range == Interval::BOOL && !overflows;
        let ends_plainly = !self.crosses(Edge::Wrap)
            && (!self.crosses(Edge::Endless) || value.background == reduction.start);
        if is_bool
            && ends_plainly
            && (is_parity || reduction == Reduction::ANY || reduction == Reduction::ALL)
        {
            return self.doubled(board, value, stop);
        }
        let beyond = match (self.crosses(Edge::Endless), stop.background) {
            (false, _) => reduction.start.into(),
            (true, 0) => reduction.endless(value.background),
            (true, _) => value.background.into(),
        };
        let (values, stops) = (unpacked(board, value)?, unpacked(board, stop)?);
        let mut result = Lanes::new(layout.plane_words * 64, 0, &board.budget)?;
        each_line(layout, step, |line, is_loop| {
            let cell = |index: usize| (i128::from(values.values[index]), stops.values[index] != 0);
            let then = |(first, stopped): (i128, bool), (rest, stops): (i128, bool)| {
                if stopped { (first, true) } else { (reduction.join(first, rest), stops) }
            };
            // Round a loop, a ray goes on from the line's start up to its own cell.
            let mut laps = vec![(i128::from(reduction.start), false)];
            (0..line.len() * usize::from(is_loop)).for_each(|at| laps.push(then(laps[at], cell(line[at]))));
            let mut onward = (if is_loop { reduction.start.into() } else { beyond }, false);
            for (at, &index) in line.iter().enumerate().rev() {
                result.values[index] = self.finish(then(onward, laps[if is_loop { at } else { 0 }]).0);
                onward = then(cell(index), onward);
            }
        });
        packed_window(board, &result.values, layout, ORIGIN)
    }

    /// After each round, `found` covers twice as many cells of the ray, and `open` is where it goes on past them.
    fn doubled(self, board: &mut Board, value: &Field, stop: &Field) -> Attempt<Arc<Field>> {
        let Self { layout, reduction, step, .. } = self;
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
    to.zip(from.windows(2)).for_each(|(to, pair)| *to = pair[0] >> skew | pair[1] << 1 << (63 - skew));
}

/// Visits the bits of each line of cells that a step runs through, and says whether the line is a loop.
fn each_line(layout: &Layout, step: Point, mut visit: impl FnMut(&[usize], bool)) {
    let next = |cell: Point, step: Point| {
        layout.grid.locate(geometry::add(cell, step)).filter(|&cell| layout.window.contains(cell))
    };
    let (mut seen, mut line) = (vec![0; layout.plane_words], Vec::new());
    for is_loop in [false, true] {
        layout.each_word(&layout.window, |at, [x, y, z, w], mask| {
            for column in set_bits(mask & !seen[at]) {
                let mut cell = Some([x + column as i64, y, z, w])
                    .filter(|&cell| is_loop || next(cell, geometry::negate(step)).is_none());
                line.clear();
                while let Some(here) = cell.filter(|&cell| !bit(&seen, layout.index(cell))) {
                    line.push(layout.index(here));
                    set_bit(&mut seen, layout.index(here), true);
                    cell = next(here, step);
                }
                if !line.is_empty() {
                    visit(&line, is_loop);
                }
            }
        });
    }
}
