//! The reductions that give each cell its own result: over its neighbours, along its ray, or over the cells with its key.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::operator::OVERFLOW;
use super::part::Part;
use crate::grid::geometry::{AXES, Edge, Point};
use crate::ir::semantics::pointwise::renumbered;
use crate::ir::{Fold, Neighbourhood, Reduction};
use crate::lang::check::prelude::*;
use crate::lang::resolve::builtin::Reducer;
use crate::lang::syntax::{Call, Expr, RayEnd};

impl<'a> Checker<'a> {
    /// Fails unless a part can be folded at each cell.
    fn of_cells(&mut self, part: Part, span: Span) -> Lowered<Part> {
        let hint = "reduce whole numbers, and then scale the result, as in `0.5 * sum(n around moore)`";
        if part.is_decimal {
            Err(self.advise(span, "`around`, `along` and `per` take no decimals", hint))
        } else {
            Ok(part)
        }
    }

    pub(super) fn around(
        &mut self,
        reducer: Reducer,
        call: &'a Call,
        neighbourhood: &Arc<Neighbourhood>,
        span: Span,
    ) -> Lowered<Term> {
        let mark = self.pending.len();
        let part = self.asked(|this| this.part(reducer, call))?;
        self.carry(mark, |this, value| {
            Ok(this.window(Reducer::Any, Part::whole(value), neighbourhood, span)?.value)
        })?;
        if self.grid.shape.can_leave(neighbourhood.radius()) {
            let any = || Node::Window {
                reduction: Reduction::ANY,
                value: NodeId::TRUE,
                neighbourhood: neighbourhood.clone(),
            };
            self.guard_scalars(mark, |this| this.nodes.add(any()));
        }
        let total = self.window(reducer, part, neighbourhood, span)?;
        self.finish(reducer, total, span)
    }

    /// One window node if the engines have it, and else a shift for each neighbour.
    fn window(
        &mut self,
        reducer: Reducer,
        part: Part,
        neighbourhood: &Arc<Neighbourhood>,
        span: Span,
    ) -> Lowered<Part> {
        let part = self.of_cells(part, span)?;
        let (count, range) = (neighbourhood.count(), self.nodes.range(part.value));
        let may_overflow =
            reducer == Reducer::Sum && range.apply(Op::MulOverflows, Interval::exactly(count)).high != 0;
        let has_here = self.nodes.facts(part.value).has_here || self.nodes.facts(part.keep).has_here;
        if !(has_here || may_overflow || reducer == Reducer::Product || count == 0) {
            let stays = |&([x, y, z, w], length): &(Point, i64)| {
                !self.grid.shape.can_leave([0.clamp(x, x + length - 1), y, z, w])
            };
            let is_never_empty = neighbourhood.runs.iter().any(stays);
            let window =
                |reduction, value| Node::Window { reduction, value, neighbourhood: neighbourhood.clone() };
            return Ok(self.fold_with(reducer, part, is_never_empty, span, window));
        }
        self.within(Limit::Entries, count as u128, span)?;
        let order = self.nodes.reachable([part.value, part.keep], |id| {
            self.nodes.facts(id).has_here && !matches!(self.nodes[id], Node::Here(_))
        });
        let (mut parts, mut seen) = (Vec::new(), FxHashMap::default());
        for offset in neighbourhood.offsets() {
            self.spend(order.len(), Cost::Expression, span)?;
            for &id in &order {
                let node = match self.nodes[id] {
                    Node::Here(asked) => asked,
                    _ if !self.nodes.is_field(id) => id,
                    _ if !self.nodes.facts(id).has_here => self.shift(id, offset),
                    ref other => self.nodes.add(renumbered(other, |operand| seen[&operand])),
                };
                seen.insert(id, node);
            }
            let is_on_grid = self.shift(NodeId::TRUE, offset);
            parts.push(Part {
                value: seen[&part.value],
                keep: self.nodes.and(is_on_grid, seen[&part.keep]),
                ..part
            });
        }
        self.fold_parts(reducer, &parts, span)
    }

    pub(super) fn along(
        &mut self,
        reducer: Reducer,
        call: &'a Call,
        step: Point,
        end: Option<&'a RayEnd>,
        span: Span,
    ) -> Lowered<Term> {
        let mark = self.pending.len();
        let (part, stop) = self.asked(|this| {
            let stop = end.map_or(Ok(NodeId::FALSE), |end| this.condition(&end.stop))?;
            let counts =
                if end.is_some_and(|end| !end.is_included) { this.nodes.not(stop) } else { NodeId::TRUE };
            let part = this.guarded(counts, |this| this.part(reducer, call))?;
            Ok((Part { keep: this.nodes.and(part.keep, counts), ..part }, stop))
        })?;
        let is_endless =
            (0..AXES).any(|axis| step[axis] != 0 && self.grid.shape.edges[axis] == Edge::Endless);
        let ray = |reduction, value, overflows| Node::Ray { reduction, value, stop, step, overflows };
        let total = self.scan(reducer, part, mark, (false, is_endless), span, ray)?;
        self.guard_scalars(mark, |this| this.shift(NodeId::TRUE, step));
        self.finish(reducer, total, span)
    }

    pub(super) fn per(
        &mut self,
        reducer: Reducer,
        call: &'a Call,
        key: &'a Expr,
        span: Span,
    ) -> Lowered<Term> {
        let key = self.unasked(|this| this.term(key))?;
        let mark = self.pending.len();
        let part = self.guarded(key.known, |this| this.unasked(|this| this.part(reducer, call)))?;
        let part = Part { keep: self.nodes.and(part.keep, key.known), ..part };
        let per = |reduction, value, overflows| Node::Per { reduction, value, key: key.node, overflows };
        let total = self.scan(reducer, part, mark, (true, false), span, per)?;
        self.guard(mark, key.known);
        let term = self.finish(reducer, total, span)?;
        Ok(Term { known: self.nodes.and(term.known, key.known), ..term })
    }

    /// A ray or a `per`, with the checks since `mark` carried along it and its own check for overflow.
    fn scan(
        &mut self,
        reducer: Reducer,
        part: Part,
        mark: usize,
        (is_never_empty, is_endless): (bool, bool),
        span: Span,
        node: impl Fn(Reduction, NodeId, bool) -> Node,
    ) -> Lowered<Part> {
        let part = self.of_cells(part, span)?;
        self.nodes.span = span;
        self.carry(mark, |this, failing| Ok(this.nodes.add(node(Reduction::ANY, failing, false))))?;
        let total = self
            .fold_with(reducer, part, is_never_empty, span, |reduction, value| node(reduction, value, false));
        let (reduction, range) = (reducer.reduction(Interval::FULL), self.nodes.range(total.value));
        let may_overflow = is_endless || range.low == i64::MIN || range.high == i64::MAX;
        if matches!(reduction.fold, Fold::Sum | Fold::Product) && may_overflow {
            let value = self.neutral(part, reduction);
            let overflows = self.nodes.add(node(reduction, value, true));
            self.forbid(
                overflows,
                span,
                if is_endless {
                    "this ray has no end, or its total does not fit in 64 bits"
                } else {
                    OVERFLOW
                },
            );
        }
        Ok(total)
    }
}
