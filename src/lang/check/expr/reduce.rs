//! Reductions: nine ways to fold, each over the grid, neighbours, a ray, a list, cells, or cells with one key.
//!
//! Every form first makes a [`Part`]. Where a part is filtered out or absent, it gives the fold's starting value.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::operator::OVERFLOW;
use crate::grid::geometry::{AXES, Edge, ORIGIN, Point};
use crate::ir::semantics::pointwise::renumbered;
use crate::ir::{Decimal, DecimalOp, Fold, Neighbourhood, Reduction};
use crate::lang::check::emit::pending::Pending;
use crate::lang::check::prelude::*;
use crate::lang::check::stmt::repeat::UNROLLED;
use crate::lang::resolve::builtin::Reducer;
use crate::lang::syntax::{Binder, Call, Expr, Over, RayEnd};

/// One thing to fold, and where it counts.
#[derive(Clone, Copy)]
pub struct Part {
    pub value: NodeId,
    /// In the total of a `mean`, how many things counted.
    pub keep: NodeId,
    /// Only a scalar is.
    pub is_decimal: bool,
}

impl Part {
    /// A bool or a whole number that always counts.
    pub fn whole(value: NodeId) -> Self {
        Self { value, keep: NodeId::TRUE, is_decimal: false }
    }

    /// The two sums that a mean divides.
    pub fn of_mean(self) -> [Self; 2] {
        [Self { keep: NodeId::TRUE, ..self }, Self::whole(self.keep)]
    }
}

impl Reducer {
    /// The fold for values in a range.
    pub fn reduction(self, range: Interval) -> Reduction {
        match self {
            Self::Count | Self::Sum | Self::Mean => Reduction::SUM,
            Self::Any | Self::None => Reduction::ANY,
            Self::All => Reduction::ALL,
            Self::Product => Reduction::PRODUCT,
            Self::Min => Reduction { fold: Fold::Min, start: range.high },
            Self::Max => Reduction { fold: Fold::Max, start: range.low },
        }
    }

    pub fn op(self) -> Op {
        match self {
            Self::Count | Self::Sum | Self::Mean => Op::Add,
            Self::Any | Self::None => Op::Or,
            Self::All => Op::And,
            Self::Product => Op::Mul,
            Self::Min => Op::Min,
            Self::Max => Op::Max,
        }
    }

    /// How decimals are joined and what starts them, unless their codes will do.
    pub fn of_decimals(self) -> Option<(DecimalOp, Reduction)> {
        match self {
            Self::Sum => Some((DecimalOp::Add, Reduction::SUM)),
            Self::Product => {
                Some((DecimalOp::Mul, Reduction { start: Decimal::ONE.0, ..Reduction::PRODUCT }))
            }
            _ => None,
        }
    }

    /// Whether the fold of nothing is absent.
    pub fn needs_one(self) -> bool {
        matches!(self, Self::Min | Self::Max)
    }

    fn takes(self) -> Ty {
        if matches!(self, Self::Count | Self::Any | Self::All | Self::None) { Ty::Bool } else { Ty::Int }
    }
}

impl<'a> Checker<'a> {
    pub fn reduce(&mut self, reducer: Reducer, call: &'a Call, span: Span) -> Lowered<Value> {
        let is_bare = matches!(call.over, Over::Unstated) && call.filter.is_none();
        if reducer.needs_one() && is_bare && call.arguments.len() > 1 {
            let numbers = self.values_of(&call.arguments)?;
            if numbers.iter().any(|number| number.0.is_decimal()) {
                return self.extreme(reducer, &numbers, span);
            }
            let terms = numbers.iter().map(|(number, place)| self.as_type(number, Ty::Int, *place));
            let terms = terms.collect::<Lowered<Vec<_>>>()?;
            return self.fold_terms(reducer, &terms, span).map(Value::Term);
        }
        self.arity(&call.name.text, call.arguments.len(), 1..=1, span)?;
        Ok(match &call.over {
            Over::Unstated => self.over_grid(reducer, call, span)?.into(),
            Over::Per(_) | Over::Around(_) | Over::Along(..) if reducer == Reducer::Mean => {
                let hint =
                    "divide a `sum` by a `count`, or compare them, as in `2 * count(a around moore) > 8`";
                return Err(self.advise(
                    span,
                    "`mean` gives one value, so it runs over the grid or a list",
                    hint,
                ));
            }
            Over::Per(key) => self.per(reducer, call, key, span)?.into(),
            Over::Each(binders) => {
                let mut parts = Vec::new();
                self.gather(reducer, call, binders, &mut parts)?;
                let total = self.fold_parts(reducer, &parts, span)?;
                self.finish(reducer, total, span)?.into()
            }
            Over::Around(neighbours) => {
                let lists = self.expr(neighbours)?;
                self.cases(&lists, span, &mut |this, list| {
                    let neighbourhood = this.as_neighbourhood((list, neighbours.span))?;
                    this.around(reducer, call, &neighbourhood, span).map(Value::Term)
                })?
            }
            Over::Along(direction, end) => {
                const NO_RAY: &str = "a ray cannot go along `HERE`";
                let given = self.expr(direction)?;
                let is_decided_late = matches!(given, Value::Point(_)) && !self.is_constant(&given);
                let steps = self.directions(&given, direction.span)?;
                self.cases(&steps, span, &mut |this, step| match this.as_offset(step, direction.span)? {
                    ORIGIN if !is_decided_late => Err(this.fail(direction.span, NO_RAY)),
                    ORIGIN => {
                        this.forbid(NodeId::TRUE, direction.span, NO_RAY);
                        this.along(reducer, call, [1, 0, 0, 0], end.as_ref(), span).map(Value::Term)
                    }
                    step => this.along(reducer, call, step, end.as_ref(), span).map(Value::Term),
                })?
            }
        })
    }

    /// The filter of a call, and its value where that holds, unless it is known to hold nowhere.
    fn filtered(&mut self, call: &'a Call) -> Lowered<(NodeId, Option<Value>)> {
        let keep = call.filter.as_ref().map_or(Ok(NodeId::TRUE), |filter| self.condition(filter))?;
        let value = (keep != NodeId::FALSE).then(|| self.guarded(keep, |this| this.expr(&call.arguments[0])));
        Ok((keep, value.transpose()?))
    }

    fn part(&mut self, reducer: Reducer, call: &'a Call) -> Lowered<Part> {
        let (keep, value) = self.filtered(call)?;
        self.as_part(reducer, value.as_ref(), keep, call.arguments[0].span)
    }

    fn as_part(
        &mut self,
        reducer: Reducer,
        value: Option<&Value>,
        keep: NodeId,
        span: Span,
    ) -> Lowered<Part> {
        let term = match (reducer, value) {
            (_, None) => Term::bool(NodeId::FALSE),
            (Reducer::Count, Some(Value::Term(Term { ty: Ty::Int, .. }))) => {
                let hint = "`sum` adds numbers up, and `count(n > 0 …)` counts where a test holds";
                return Err(self.advise(span, "`count` takes a bool, and this is a number", hint));
            }
            (_, Some(value)) if value.is_decimal() && reducer.takes() == Ty::Int => {
                self.as_decimal(value, span)?
            }
            (_, Some(value)) => self.as_type(value, reducer.takes(), span)?,
        };
        let (keep, is_decimal) = (self.nodes.and(keep, term.known), term.ty == Ty::Decimal);
        if is_decimal && self.nodes.is_field(keep) {
            return Err(self.decimal_field(span));
        }
        let counts = if reducer == Reducer::Mean { keep } else { NodeId::TRUE };
        Ok(Part { value: self.nodes.select(counts, term.node, NodeId::FALSE), keep, is_decimal })
    }

    /// A part's value where it counts, and elsewhere what leaves the fold as it is.
    pub fn neutral(&mut self, part: Part, reduction: Reduction) -> NodeId {
        if reduction == Reduction::ALL
            && Interval::BOOL.covers(self.nodes.range(part.value))
            && part.keep != NodeId::TRUE
        {
            let is_skipped = self.nodes.not(part.keep);
            return self.nodes.or(is_skipped, part.value);
        }
        let start = self.nodes.constant(reduction.start);
        self.nodes.select(part.keep, part.value, start)
    }

    /// Folds a part with `fold`, which makes the node for a reduction of a value.
    fn fold_with(
        &mut self,
        reducer: Reducer,
        part: Part,
        is_never_empty: bool,
        span: Span,
        fold: impl Fn(Reduction, NodeId) -> Node,
    ) -> Part {
        if reducer == Reducer::Mean {
            self.nodes.span = span;
            let [value, keep] =
                [part.value, part.keep].map(|node| self.nodes.add(fold(Reduction::SUM, node)));
            return Part { value, keep, ..part };
        }
        let reduction = reducer.reduction(self.nodes.range(part.value));
        let value = self.neutral(part, reduction);
        self.nodes.span = span;
        let has_value = !reducer.needs_one() || (is_never_empty && part.keep == NodeId::TRUE);
        let keep = if has_value { NodeId::TRUE } else { self.nodes.add(fold(Reduction::ANY, part.keep)) };
        Part { value: self.nodes.add(fold(reduction, value)), keep, ..part }
    }

    /// The result of a fold, whose `keep` says where it is not absent.
    fn finish(&mut self, reducer: Reducer, total: Part, span: Span) -> Lowered<Term> {
        let sum = Term::new(total.value, if total.is_decimal { Ty::Decimal } else { Ty::Int });
        Ok(match reducer {
            Reducer::None => Term::bool(self.nodes.not(total.value)),
            Reducer::Any | Reducer::All => Term::bool(total.value),
            Reducer::Mean => {
                let (sum, count) = (
                    self.as_decimal(&sum.into(), span)?,
                    self.as_decimal(&Term::int(total.keep).into(), span)?,
                );
                let known = self.nodes.binary(Op::Lt, NodeId::FALSE, total.keep);
                self.calculated(DecimalOp::Div, sum, Term { known, ..count }, span)
            }
            _ => Term { known: total.keep, ..sum },
        })
    }

    pub fn fold_terms(&mut self, reducer: Reducer, terms: &[Term], span: Span) -> Lowered<Term> {
        let parts: Vec<Part> = terms
            .iter()
            .map(|term| Part { value: term.node, keep: term.known, is_decimal: term.ty == Ty::Decimal })
            .collect();
        let total = self.fold_parts(reducer, &parts, span)?;
        self.finish(reducer, total, span)
    }

    pub fn fold_parts(&mut self, reducer: Reducer, parts: &[Part], span: Span) -> Lowered<Part> {
        self.spend(parts.len(), Cost::Part, span)?;
        let (is_decimal, mut parts) = (parts.iter().any(|part| part.is_decimal), parts.to_vec());
        for part in parts.iter_mut().filter(|part| is_decimal && !part.is_decimal) {
            let counted = self.nodes.select(part.keep, part.value, NodeId::FALSE);
            let value = if reducer == Reducer::Mean { part.value } else { counted };
            *part =
                Part { value: self.as_decimal(&Term::int(value).into(), span)?.node, is_decimal, ..*part };
        }
        if reducer == Reducer::Mean {
            let (values, counts): (Vec<_>, Vec<_>) = parts.iter().map(|part| part.of_mean().into()).unzip();
            let count = self.fold_parts(Reducer::Sum, &counts, span)?.value;
            return Ok(Part { keep: count, ..self.fold_parts(Reducer::Sum, &values, span)? });
        }
        let range = parts.iter().map(|part| self.nodes.range(part.value)).reduce(Interval::hull);
        let decimals = reducer.of_decimals().filter(|_| is_decimal);
        let reduction =
            decimals.map_or_else(|| reducer.reduction(range.unwrap_or(Interval::BOOL)), |pair| pair.1);
        let values: Vec<NodeId> = parts.iter().map(|&part| self.neutral(part, reduction)).collect();
        let start = self.nodes.constant(reduction.start);
        let value =
            crate::ir::balanced(&values, start, &mut |a, b| self.join(reducer, is_decimal, [a, b], span));
        let keeps = || parts.iter().map(|part| part.keep).collect::<Vec<_>>();
        Ok(Part {
            value,
            keep: if reducer.needs_one() {
                self.nodes.joined(Op::Or, &keeps(), NodeId::FALSE)
            } else {
                NodeId::TRUE
            },
            is_decimal,
        })
    }

    /// One step of a fold, with its checks.
    pub fn join(&mut self, reducer: Reducer, is_decimal: bool, [a, b]: [NodeId; 2], span: Span) -> NodeId {
        match reducer.of_decimals().filter(|_| is_decimal) {
            Some((op, _)) => {
                self.calculated(op, Term::new(a, Ty::Decimal), Term::new(b, Ty::Decimal), span).node
            }
            None => self.checked(reducer.op(), a, b, span),
        }
    }

    /// Fails unless a part can be folded at each cell.
    fn of_cells(&mut self, part: Part, span: Span) -> Lowered<Part> {
        let hint = "reduce whole numbers, and then scale the result, as in `0.5 * sum(n around moore)`";
        if part.is_decimal {
            Err(self.advise(span, "`around`, `along` and `per` take no decimals", hint))
        } else {
            Ok(part)
        }
    }

    /// Over the whole grid, or over the items of a list.
    fn over_grid(&mut self, reducer: Reducer, call: &'a Call, span: Span) -> Lowered<Term> {
        let (mark, place) = (self.pending.len(), call.arguments[0].span);
        let (keep, value) = self.unasked(|this| this.filtered(call))?;
        let total = match value {
            Some(list) if !list.is_term() && list.is_sequence() && self.needs_loop(&list, place)? => {
                let part = |this: &mut Self, item| this.as_part(reducer, Some(&item), keep, place);
                self.fold_passes(reducer, (&list, place), part)?
            }
            Some(list) if list.is_list() => {
                let items = self.items(&list, place)?;
                let parts = items.iter().map(|item| self.as_part(reducer, Some(item), keep, place));
                let parts = parts.collect::<Lowered<Vec<_>>>()?;
                self.fold_parts(reducer, &parts, span)?
            }
            Some(decimal) if decimal.is_decimal() && reducer.takes() == Ty::Int => {
                self.set_apart(mark);
                self.fold_cases(reducer, (&decimal, place), keep, span)?
            }
            _ => {
                let nearest = value
                    .as_ref()
                    .filter(|_| reducer == Reducer::Min)
                    .and_then(|value| self.up_to(value, keep));
                let part = self.as_part(reducer, nearest.or(value).as_ref(), keep, place)?;
                self.set_apart(mark);
                self.fold_with(reducer, part, true, span, Node::Reduce)
            }
        };
        self.finish(reducer, total, span)
    }

    fn gather(
        &mut self,
        reducer: Reducer,
        call: &'a Call,
        binders: &'a [Binder],
        parts: &mut Vec<Part>,
    ) -> Lowered<()> {
        let [binder, rest @ ..] = binders else {
            return self.part(reducer, call).map(|part| parts.push(part));
        };
        let (list, span) = (self.expr(&binder.list)?, binder.list.span);
        let as_loop = |this: &mut Self| {
            this.fold_passes(reducer, (&list, span), |this, item| {
                let mut parts = Vec::new();
                this.with_item(&binder.name, item, |this| this.gather(reducer, call, rest, &mut parts))?;
                this.fold_parts(reducer, &parts, span)
            })
        };
        if self.needs_loop(&list, span)? {
            return as_loop(self).map(|total| parts.push(total));
        }
        // Fields fuse when they are spelt out, and constants fold; but a total of each would be compiled for each.
        let sums_up =
            |this: &Self, total: &Part| !this.nodes.is_field(total.value) && this.script.has_read_cells;
        if self.length(&list, span)? > UNROLLED[1]
            && self.is_constant(&list)
            && let Some((block, total)) = self.instead_of_unrolling(as_loop, sums_up)
        {
            self.pending.extend(block.into_iter().map(Pending::Stmt));
            parts.push(total);
            return Ok(());
        }
        let mut items = self.items(&list, span)?.into_iter();
        items.try_for_each(|item| {
            self.with_item(&binder.name, item, |this| this.gather(reducer, call, rest, parts))
        })
    }

    fn around(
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

    fn along(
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

    fn per(&mut self, reducer: Reducer, call: &'a Call, key: &'a Expr, span: Span) -> Lowered<Term> {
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
