//! Reductions along a ray, in three ways: bools by doubling over whole planes, other values in one pass along each
//! line, and by walking from each cell where the asking cell matters or the line has no simple shape.

use std::sync::Arc;

use crate::engine::Vars;
use crate::engine::planes::store::field::{Buffer, Field, Lanes};
use crate::engine::planes::store::layout::{Layout, bit, set_bit};
use crate::engine::planes::{Attempt, Planes};
use crate::grid::geometry::{self, AXES, Edge, ORIGIN, Point, Rect, Seam};
use crate::grid::sheet::set_bits;
use crate::ir::semantics::ray::RayFormula;
use crate::ir::semantics::scalar;
use crate::ir::{Fold, Interval, Node, NodeId, Reduction};

impl Planes {
    /// The ray's result, or only whether that is odd.
    pub(super) fn ray(&mut self, id: NodeId, is_parity: bool, vars: &Vars) -> Attempt<Arc<Field>> {
        let program = self.program.clone();
        let (nodes, span) = (&program.nodes, program.nodes.facts(id).span);
        let Node::Ray { reduction, value, stop, step, overflows } = nodes[id] else {
            unreachable!("this is a ray")
        };
        let layout = self.layout_over(Rect::EMPTY)?;
        let shape = layout.grid.shape;
        let crosses = |edge: Edge| (0..AXES).any(|axis| step[axis] != 0 && shape.edges[axis] == edge);
        let finish =
            |total: i128| if is_parity { total as i64 & 1 } else { scalar::folded(total, overflows) };

        let asks_here = nodes.facts(value).has_here || nodes.facts(stop).has_here;
        let is_mixed = crosses(Edge::Endless) && (crosses(Edge::Wall) || crosses(Edge::Wrap));
        if asks_here || is_mixed || shape.seam != Seam::Plain || step == ORIGIN {
            let mut formula = RayFormula::new(nodes, value, stop);
            let there: Vec<_> =
                formula.there.iter().map(|&id| self.uniform(id, span, vars)).collect::<Attempt<_>>()?;
            let lanes: Vec<_> =
                there.iter().map(|field| field.lanes(&self.budget)).collect::<Result<_, _>>()?;
            let (here, slack) = self.raw_lanes(&formula.here, Rect::EMPTY, vars)?;
            let mut result = Lanes::new(layout.plane_words * 64, 0, &self.budget)?;
            for cell in layout.window.cells() {
                formula.ask_at(|field| here[field].values[layout.index(cell)]);
                let total =
                    formula.walk(&layout.grid, reduction, (cell, step), &layout.window, |field, other| {
                        if layout.window.contains(other) {
                            lanes[field].values[layout.index(other)]
                        } else {
                            there[field].background
                        }
                    });
                result.values[layout.index(cell)] = finish(total);
            }
            return self.packed_window(&result.values, &layout, slack);
        }

        let (value, stop) = (self.uniform(value, span, vars)?, self.uniform(stop, span, vars)?);
        let is_bool = value.range == Interval::BOOL && stop.range == Interval::BOOL && !overflows;
        let ends_plainly =
            !crosses(Edge::Wrap) && (!crosses(Edge::Endless) || value.background == reduction.start);
        if is_bool
            && ends_plainly
            && (is_parity || reduction == Reduction::ANY || reduction == Reduction::ALL)
        {
            return self.doubled(&layout, reduction, [&value, &stop], step);
        }
        let beyond = match (crosses(Edge::Endless), stop.background) {
            (false, _) => reduction.start.into(),
            (true, 0) => reduction.endless(value.background),
            (true, _) => value.background.into(),
        };
        let (values, stops) = (value.lanes(&self.budget)?, stop.lanes(&self.budget)?);
        let mut result = Lanes::new(layout.plane_words * 64, 0, &self.budget)?;
        each_line(&layout, step, |line, is_loop| {
            let cell = |index: usize| (i128::from(values.values[index]), stops.values[index] != 0);
            let then = |(first, stopped): (i128, bool), (rest, stops): (i128, bool)| {
                if stopped { (first, true) } else { (reduction.join(first, rest), stops) }
            };
            // Round a loop, a ray goes on from the line's start up to its own cell.
            let mut laps = vec![(i128::from(reduction.start), false)];
            (0..line.len() * usize::from(is_loop)).for_each(|at| laps.push(then(laps[at], cell(line[at]))));
            let mut onward = (if is_loop { reduction.start.into() } else { beyond }, false);
            for (at, &index) in line.iter().enumerate().rev() {
                result.values[index] = finish(then(onward, laps[if is_loop { at } else { 0 }]).0);
                onward = then(cell(index), onward);
            }
        });
        self.packed_window(&result.values, &layout, ORIGIN)
    }

    /// After each round, `found` covers twice as many cells of the ray, and `open` is where it goes on past them.
    fn doubled(
        &mut self,
        layout: &Layout,
        reduction: Reduction,
        [value, stop]: [&Field; 2],
        step: Point,
    ) -> Attempt<Arc<Field>> {
        let (window, words) = (layout.window, layout.plane_words);
        let (inside, stepping) = (
            self.mask(window, false)?,
            self.mask(window.intersection(&window.moved(geometry::negate(step))), false)?,
        );
        let mut field = Field::new(&self.state.space, Interval::BOOL, 0, &self.budget)?;
        let (mut open, mut ahead) = (Buffer::new(words, &self.budget)?, Buffer::new(words, &self.budget)?);
        let flip = |flipped: bool| u64::from(flipped).wrapping_neg();
        let (is_parity, is_all) = (reduction.fold == Fold::Sum, reduction.fold == Fold::Min);
        for found in field.planes_mut() {
            self.tuning.level.vectorise(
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
        Ok(self.finished(field, Some(ORIGIN)))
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
