//! Calls, and the built-in functions that are neither reductions nor searches.

use std::ops::RangeInclusive;

use super::choice::Arm;
use super::operator::OVERFLOW;
use crate::grid::geometry::AXES;
use crate::lang::check::prelude::*;
use crate::lang::resolve::builtin::{Builtin, Function};
use crate::lang::resolve::names::{Kind, Target};
use crate::lang::syntax::{Call, Expr, ExprKind, Operator, Over};

/// Clamping to this changes no size or magnitude, but lets their ranges show that they are not negative.
const NOT_NEGATIVE: Interval = Interval::new(0, i64::MAX);

impl<'a> Checker<'a> {
    pub fn arity(
        &mut self,
        name: &str,
        given: usize,
        wanted: RangeInclusive<usize>,
        span: Span,
    ) -> Lowered<()> {
        if wanted.contains(&given) {
            return Ok(());
        }
        let most = counted(*wanted.end(), "argument");
        let wanted =
            if wanted.start() == wanted.end() { most } else { format!("{} to {most}", wanted.start()) };
        Err(self.fail(span, format!("{} takes {wanted}, and this gives {given}", quote(name))))
    }

    /// Fails if a call has a clause that only a reduction may have.
    pub fn plain_call(&mut self, call: &Call, span: Span) -> Lowered<()> {
        let function = if let Target::Builtin(Builtin::Function(function)) = self.names.target(&call.name) {
            Some(function)
        } else {
            None
        };
        let takes_filter = matches!(function, Some(Function::Offsets | Function::Values | Function::First));
        let is_first = function == Some(Function::First) && matches!(call.over, Over::Each(_));
        if is_first || (matches!(call.over, Over::Unstated) && (call.filter.is_none() || takes_filter)) {
            return Ok(());
        }
        let hint = "`around`, `along`, `for`, `per` and `where` go in count, any, all, none, sum, product, mean, min and max";
        Err(self.advise(span, format!("{} is not a reduction", quote(&call.name.text)), hint))
    }

    pub fn call(&mut self, call: &'a Call, span: Span) -> Lowered<Value> {
        let (name, arguments) = (&call.name.text, &call.arguments[..]);
        let builtin = match self.names.target(&call.name) {
            Target::Unknown => return Err(Stop::Failed),
            Target::Builtin(Builtin::Reduce(reducer)) => {
                return self.reduce(reducer, call, span);
            }
            Target::Builtin(builtin) => builtin,
            Target::Declared(id) => {
                let kind = self.names.declarations[id].kind;
                let Kind::Def(def) = kind else {
                    let message = format!("{} is {}, so it cannot be called", quote(name), kind.noun());
                    return Err(match kind {
                        Kind::Rule(_) => self.advise(call.name.span, message, self.how_to_run(name)),
                        _ => self.fail(call.name.span, message),
                    });
                };
                self.plain_call(call, span)?;
                return self.formula(id, def, arguments, span);
            }
        };
        self.plain_call(call, span)?;
        let wanted = match builtin {
            Builtin::Query(query) => query.arity()..=query.arity(),
            Builtin::Function(Function::Known | Function::Sorted | Function::Round) => 1..=2,
            Builtin::Function(Function::Text | Function::Print) => 1..=Limit::Entries.most(),
            Builtin::Function(Function::Turn | Function::Line) => 2..=2,
            Builtin::Function(Function::At) => 1..=AXES,
            Builtin::Function(Function::Sample) => 2..=AXES + 1,
            Builtin::Function(_) | Builtin::Neighbours(_) | Builtin::Size(_) => 1..=1,
            _ => return Err(self.fail(call.name.span, format!("`{name}` is not a function"))),
        };
        self.arity(name, arguments.len(), wanted, span)?;
        match builtin {
            Builtin::Query(query) => self.search(query, arguments, span),
            Builtin::Function(function) => self.function(function, call, span),
            Builtin::Neighbours(lattice) => {
                let radius = self.constant(&arguments[0])?;
                self.neighbours(lattice, radius, span)
            }
            _ => {
                let axis = if let Builtin::Size(axis) = builtin { axis.into() } else { 0 };
                Ok(Term::int(self.extents(&arguments[0])?.get(axis).copied().unwrap_or(NodeId::TRUE)).into())
            }
        }
    }

    fn function(&mut self, function: Function, call: &'a Call, span: Span) -> Lowered<Value> {
        let (first, rest) = (&call.arguments[0], &call.arguments[1..]);
        let term = match function {
            Function::Abs => {
                let value = self.expr(first)?;
                if value.is_decimal() {
                    return self.of_code(function, (&value, first.span));
                }
                let term = self.as_type(&value, Ty::Int, first.span)?;
                let opposite = self.numbers(Operator::Subtract, Term::int(NodeId::FALSE), term, span);
                let larger = self.nodes.binary(Op::Max, term.node, opposite.node);
                Term { node: self.nodes.clamped(larger, NOT_NEGATIVE), ..term }
            }
            Function::Odd | Function::Even => {
                let term = self.number(first)?;
                let is_odd = self.nodes.with_constant(Op::Mod, term.node, 2);
                Term::bool(if function == Function::Odd {
                    self.nodes.and(term.known, is_odd)
                } else {
                    self.nodes.and_not(term.known, is_odd)
                })
            }
            Function::Sign => {
                let (value, step) = (self.expr(first)?, Interval::new(-1, 1));
                if value.is_decimal() {
                    return self.of_code(function, (&value, first.span));
                } else if let (false, Some(vector)) = (value.is_term(), self.vector(&value)) {
                    let cell = vector.cell.map(|node| self.nodes.clamped(node, step));
                    return Ok(self.point(cell, vector.known));
                }
                let term = self.as_type(&value, Ty::Int, first.span)?;
                Term { node: self.nodes.clamped(term.node, step), ..term }
            }
            Function::Sqrt | Function::Exp | Function::Log | Function::Round | Function::Floor => {
                return self.decimal_function(function, &call.arguments, span);
            }
            Function::Chance => {
                let probability = self.expr(first)?;
                if probability.is_term() && !probability.is_decimal() {
                    self.whole_quotient(first, "for a probability")?;
                }
                return self.chance((&probability, first.span), span);
            }
            Function::Line => {
                let ends = self.values_of(&call.arguments)?;
                return self.line([0, 1].map(|at| (&ends[at].0, ends[at].1)));
            }
            Function::Place
            | Function::Pick
            | Function::Values
            | Function::First
            | Function::Sorted
            | Function::Text
            | Function::Print => {
                return self.listing(function, call, span);
            }
            Function::Known => return self.known(first, rest.first()),
            Function::Here => self.here(first, span)?,
            Function::At => {
                let (cell, known) = self.cell(&call.arguments)?;
                let is_there = self.at(cell);
                Term::bool(self.nodes.and(is_there, known))
            }
            Function::Sample => self.sample(first, rest, span)?,
            Function::Bounds => {
                let mask = self.apart(|this| this.condition(first))?;
                self.nodes.span = span;
                let sides = (0..self.grid.shape.dimensions)
                    .flat_map(|axis| [false, true].map(|high| Node::Bound { mask, axis, high }));
                return Ok(Value::Bounds(sides.map(|side| Term::int(self.nodes.add(side))).collect()));
            }
            Function::Area => {
                let extents = self.extents(first)?;
                Term::int(crate::ir::balanced(&extents, NodeId::TRUE, &mut |a, b| {
                    self.checked(Op::Mul, a, b, span)
                }))
            }
            Function::Cells => {
                return Ok(Value::Cells(Term::bool(self.apart(|this| this.condition(first))?)));
            }
            _ => return self.constant_function(function, call, span),
        };
        Ok(term.into())
    }

    /// The functions whose first argument is known before the run, or is a choice between values that are.
    fn constant_function(&mut self, function: Function, call: &'a Call, span: Span) -> Lowered<Value> {
        let first = &call.arguments[0];
        let value = self.expr(first)?;
        let degrees = match function {
            Function::Turn => self.constant(&call.arguments[1])?,
            Function::Left => -90,
            _ => 90,
        };
        self.cases(&value, span, &mut |this, case| match (function, &call.filter) {
            (Function::Length, _)
                if this.needs_loop(case, first.span)? && !(case.is_list() && this.is_constant(case)) =>
            {
                Ok(Term::int(this.passes(case, first.span)?.count).into())
            }
            (Function::Random, _) if let Value::Series(series) = case => {
                let is_empty = this.nodes.with_constant(Op::Eq, series.length, 0);
                this.forbid(is_empty, first.span, "the list is empty");
                let position = this.draw_below(series.length);
                Ok(this.item(series, position))
            }
            (Function::Turn | Function::Left | Function::Right, _) if let Value::Point(vector) = *case => {
                this.turned(vector, degrees, span)
            }
            (Function::Random, _) => this.random((case, first.span)),
            (Function::Offsets, Some(test)) => this.offsets((case, first.span), test, span),
            (Function::Offsets, None) => Err(this.advise(
                span,
                "`offsets` needs a test",
                "write `offsets(moore(5) where x * x + y * y <= 25)`",
            )),
            (Function::Length, _) => match i64::try_from(this.length(case, first.span)?) {
                Ok(length) => Ok(this.int(length).into()),
                Err(_) => Err(this.fail(span, OVERFLOW)),
            },
            _ => this.map_offsets(case, first.span, &mut |this, offset| this.turn(offset, degrees, span)),
        })
    }

    /// Catches `chance(1 / 3)`, which would silently be `chance(0)`, and the like.
    pub fn whole_quotient(&mut self, number: &Expr, purpose: &str) -> Lowered<()> {
        let ExprKind::Binary(Operator::Divide, ..) = number.kind else { return Ok(()) };
        let hint = "make one side a decimal, as in `1.0 / 3`";
        Err(self.advise(
            number.span,
            format!("`/` on whole numbers rounds down, which is no use {purpose}"),
            hint,
        ))
    }

    fn known(&mut self, value: &'a Expr, default: Option<&'a Expr>) -> Lowered<Value> {
        let given = self.expr(value)?;
        let (given, known) = match given {
            Value::Point(vector) => (self.point(vector.cell, NodeId::TRUE), vector.known),
            _ => self
                .as_term(&given, "a bool, a number or an enum", value.span)
                .map(|term| (Term::new(term.node, term.ty).into(), term.known))?,
        };
        let term = Term { known, ..Term::bool(known) };
        let Some(default) = default else { return Ok(Term::bool(term.known).into()) };
        let absent = self.nodes.not(term.known);
        let arms = [
            (term.known, given, value.span),
            (absent, self.guarded(absent, |this| this.expr(default))?, default.span),
        ];
        let filler = if let Value::Term(filler) = arms[1].1 { self.fixed(filler) } else { None };
        let result = self.choose(arms.map(|(when, value, span)| Arm { when, value, span }).into())?;
        if let (Value::Term(filled), Some(filler), true) = (&result, filler, self.nodes.is_field(term.known))
        {
            self.watch_filled(filled.node, filler);
        }
        Ok(result)
    }

    fn here(&mut self, value: &'a Expr, span: Span) -> Lowered<Term> {
        if self.context.asker == 0 {
            let hint = "it belongs directly inside `around` or `along`, not within `@` or another reduction";
            return Err(self.advise(span, "`here` has no asking cell at this place", hint));
        }
        let mark = self.pending.len();
        let term = self.unasked(|this| this.term(value))?;
        self.read_elsewhere(term, mark, |this, node| {
            if this.nodes.is_field(node) { this.nodes.add(Node::Here(node)) } else { node }
        })
    }

    /// A cell's coordinates, from a point or from numbers, 0 where none is given; and where they are all known.
    pub fn cell(&mut self, coordinates: &'a [Expr]) -> Lowered<([NodeId; AXES], NodeId)> {
        let (mut cell, mut known) = ([NodeId::FALSE; AXES], NodeId::TRUE);
        for (node, coordinate) in cell.iter_mut().zip(coordinates) {
            let value = self.expr(coordinate)?;
            if let (1, false, Some(vector)) = (coordinates.len(), value.is_term(), self.vector(&value)) {
                return Ok((vector.cell, vector.known));
            }
            let term = self.as_type(&value, Ty::Int, coordinate.span)?;
            (*node, known) = (term.node, self.nodes.and(known, term.known));
        }
        Ok((cell, known))
    }

    pub fn at(&mut self, cell: [NodeId; AXES]) -> NodeId {
        (0..AXES).fold(NodeId::TRUE, |is_there, axis| {
            let coordinate = self.coordinate(axis);
            let is_level = self.nodes.binary(Op::Eq, coordinate, cell[axis]);
            self.nodes.and(is_there, is_level)
        })
    }

    fn sample(&mut self, value: &'a Expr, coordinates: &'a [Expr], span: Span) -> Lowered<Term> {
        let (cell, known) = self.unasked(|this| this.cell(coordinates))?;
        let mark = self.pending.len();
        let term = self.unasked(|this| this.term(value))?;
        self.nodes.span = span;
        let term = self.read_elsewhere(term, mark, |this, node| this.read_at(node, cell))?;
        self.guard(mark, known);
        Ok(Term { known: self.nodes.and(term.known, known), ..term })
    }

    /// A rectangle's size on each axis.
    fn extents(&mut self, rectangle: &'a Expr) -> Lowered<Vec<NodeId>> {
        match self.expr(rectangle)? {
            Value::Bounds(sides) => {
                let extent = |pair: &[Term]| {
                    let extent = self.nodes.binary(Op::Sub, pair[1].node, pair[0].node);
                    self.nodes.clamped(extent, NOT_NEGATIVE)
                };
                Ok(sides.chunks(2).map(extent).collect())
            }
            Value::Term(Term { ty: Ty::Bool, .. }) => {
                let hint =
                    "`bounds(mask)` is the rectangle around a mask, and `count(mask)` its number of cells";
                Err(self.advise(rectangle.span, "expected a rectangle, found a bool", hint))
            }
            other => Err(self.mismatch("a rectangle", &other, rectangle.span)),
        }
    }

    /// The cells of a rectangle.
    pub fn inside(&mut self, sides: &[Term]) -> NodeId {
        sides.chunks(2).enumerate().fold(NodeId::TRUE, |is_inside, (axis, pair)| {
            let coordinate = self.coordinate(axis);
            let [is_before, is_within] =
                [0, 1].map(|side| self.nodes.binary(Op::Lt, coordinate, pair[side].node));
            let is_between = self.nodes.and_not(is_within, is_before);
            self.nodes.and(is_inside, is_between)
        })
    }
}
