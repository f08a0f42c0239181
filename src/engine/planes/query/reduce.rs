//! Scalars that sum up a field, mostly by counting the bits of its planes.

use crate::base::diagnostic::Span;
use crate::engine::planes::cache::{Kept, Key};
use crate::engine::planes::store::field::{Buffer, Field};
use crate::engine::planes::{Attempt, Planes};
use crate::engine::{Fault, Vars};
use crate::grid::geometry::Rect;
use crate::ir::{Fold, Interval, Node, NodeId, Reduction};

impl Planes {
    /// The value of a `Reduce` or a `Bound`.
    pub fn total(&mut self, id: NodeId, vars: &Vars) -> Attempt<i64> {
        let span = self.program.nodes.facts(id).span;
        match self.program.nodes[id] {
            // This is quicker to answer than to look up.
            Node::Reduce(Reduction::ANY, value) if self.program.nodes.range(value) == Interval::BOOL => {
                crate::base::recursion::deeper(|| self.any(value, span, vars)).map(i64::from)
            }
            Node::Reduce(reduction, value) => {
                let compute = |engine: &mut Self| {
                    let field = engine.uniform(value, span, vars)?;
                    engine.reduce(reduction, &field, span).map(Kept::Scalar)
                };
                let Kept::Scalar(total) = self.kept(Key::Node(id), id, vars, compute)? else {
                    unreachable!("a total is a scalar")
                };
                Ok(total)
            }
            Node::Bound { mask, axis, high } => self
                .bounds(mask, span, vars)
                .map(|(rect, _)| if high { rect.high[axis] } else { rect.low[axis] }),
            _ => unreachable!("only these scalars read a field"),
        }
    }

    /// The rectangle that a mask must be.
    #[inline]
    pub fn region(&mut self, mask: NodeId, span: Span, vars: &Vars) -> Attempt<Rect> {
        let (rect, is_full) = self.bounds(mask, span, vars)?;
        if is_full { Ok(rect) } else { Err(Fault::not_rectangle(span).into()) }
    }

    /// The smallest rectangle around a mask's cells, and whether they fill it.
    #[inline]
    fn bounds(&mut self, mask: NodeId, span: Span, vars: &Vars) -> Attempt<(Rect, bool)> {
        let compute = |engine: &mut Self| {
            let field = engine.uniform(mask, span, vars)?;
            if field.background != 0 {
                return Err(Fault::endless(span).into());
            }
            let rect = field.bounds(&engine.state.space, &field.rect);
            Ok(Kept::Bounds(
                rect,
                field.planes().take(1).map(|plane| engine.count(plane, &rect)).sum::<u64>() == rect.volume(),
            ))
        };
        let Kept::Bounds(rect, is_full) = self.kept(Key::Bounds(mask), mask, vars, compute)? else {
            unreachable!("bounds are kept as such")
        };
        Ok((rect, is_full))
    }

    /// How many cells are set in a plane, all of which lie in `rect`.
    fn count(&self, plane: &[u64], rect: &Rect) -> u64 {
        let space = &self.state.space;
        self.tuning.level.vectorise(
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

    fn reduce(&mut self, reduction: Reduction, field: &Field, span: Span) -> Attempt<i64> {
        let mut total = i128::from(reduction.start);
        if self.state.space.grid.shape.is_endless() {
            total = reduction.join(total, reduction.endless(field.background));
            i64::try_from(total).map_err(|_| Fault::endless(span))?;
        }
        match reduction.fold {
            Fold::Sum => {
                let planes = field.planes().enumerate();
                total += planes
                    .map(|(bit, plane)| {
                        i128::from(field.worth(bit)) * i128::from(self.count(plane, &field.rect))
                    })
                    .sum::<i128>();
            }
            Fold::Product => self.state.space.each_word(&field.rect, |at, _, mask| {
                total = crate::grid::sheet::set_bits(mask)
                    .fold(total, |total, bit| reduction.join(total, field.value(at * 64 + bit).into()));
            }),
            Fold::Min | Fold::Max => {
                total = reduction.join(total, self.extreme(field, reduction.fold == Fold::Max)?.into())
            }
        }
        Ok(crate::engine::narrow(total, span)?)
    }

    /// The greatest or least value: from the highest bit down, keeps the cells that have the better bit, if any do.
    fn extreme(&mut self, field: &Field, is_greatest: bool) -> Attempt<i64> {
        let words = self.state.space.span(&field.rect);
        let mut cells = Buffer::new(words.len(), &self.budget)?;
        match self.state.space.layout().map(|layout| layout.window) {
            Some(window) => cells.copy_from_slice(&self.mask(window, false)?.plane(0)[words.clone()]),
            None => cells.fill(u64::MAX),
        }
        let mut stored = 0;
        for (bit, plane) in field.planes().enumerate().rev().filter(|_| !words.is_empty()) {
            let wanted = (is_greatest == (field.worth(bit) > 0)) != (field.background >> bit & 1 == 1);
            let (plane, flip) = (&plane[words.clone()], u64::from(!wanted).wrapping_neg());
            let is_met = cells.iter().zip(plane).any(|(cells, word)| cells & (word ^ flip) != 0);
            if is_met {
                cells.iter_mut().zip(plane).for_each(|(cells, word)| *cells &= word ^ flip);
            }
            stored ^= if is_met == wanted { field.worth(bit) } else { 0 };
        }
        Ok(stored ^ field.background)
    }
}
