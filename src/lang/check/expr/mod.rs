//! Lowers an expression to a [`Value`], leaving its checks pending.

mod call;
pub mod chance;
pub mod choice;
mod decimal;
mod graph;
pub mod index;
mod list;
mod listing;
mod neighbourhood;
pub mod operator;
pub mod part;
mod point;
mod reduce;
mod spatial;

use super::prelude::*;
use crate::grid::geometry::{AXES, Edge, Point};
use crate::lang::resolve::builtin::{self, Builtin, Function};
use crate::lang::syntax::{Def, DefBody, Expr, ExprKind, Name};

impl<'a> Checker<'a> {
    pub fn expr(&mut self, expr: &'a Expr) -> Lowered<Value> {
        let value = self.descend(expr.span, |this| this.traced(expr, |this| this.expr_kind(expr)))?;
        match value {
            Value::Term(term) => self.shallow([term.node, term.known], expr.span).map(|()| value),
            Value::Point(vector) => self.shallow(vector.cell, expr.span).map(|()| value),
            _ => Ok(value),
        }
    }

    /// Keeps the core program within the limit on depth, whatever the file's own nesting.
    pub fn shallow(&mut self, nodes: impl IntoIterator<Item = NodeId>, span: Span) -> Lowered<()> {
        let is_deep =
            nodes.into_iter().any(|node| self.nodes.facts(node).depth as usize > Limit::Depth.most());
        if is_deep { Err(self.halt(Limit::Depth, span)) } else { Ok(()) }
    }

    fn expr_kind(&mut self, expr: &'a Expr) -> Lowered<Value> {
        let span = expr.span;
        match &expr.kind {
            ExprKind::Int(value) => Ok(self.int(*value).into()),
            ExprKind::Decimal(value) => Ok(self.decimal(*value).into()),
            ExprKind::Text(text) => Ok(Value::Text(self.copied(text).into())),
            ExprKind::Name(name) => self.name(name),
            ExprKind::Group(inner) => self.expr(inner),
            ExprKind::Offset(coordinates) => self.tuple(coordinates, span),
            ExprKind::List(entries) => {
                self.within(Limit::Entries, entries.len() as u128, span)?;
                let items = entries.iter().map(|entry| self.expr(entry)).collect::<Lowered<_>>()?;
                self.list(items, span)
            }
            ExprKind::ListOf(value, binders, filter) => self.list_of(value, binders, filter.as_deref(), span),
            ExprKind::Not(operand) => {
                let operand = self.condition(operand)?;
                Ok(Term::bool(self.nodes.not(operand)).into())
            }
            ExprKind::Negate(operand) => {
                let operand = self.expr(operand)?;
                self.negate(&operand, span)
            }
            ExprKind::Binary(operator, left, right) => self.binary(*operator, left, right, span),
            ExprKind::Shift(value, offset) => {
                let offsets = self.expr(offset)?;
                if self.is_far_shift(&offsets) {
                    let (cell, mark) = (self.as_cell((&offsets, offset.span))?, self.pending.len());
                    let term = self.unasked(|this| this.term(value))?;
                    self.nodes.span = span;
                    return self
                        .read_elsewhere(term, mark, |this, node| this.slid(node, cell))
                        .map(Value::Term);
                }
                let offsets = self.directions(&offsets, offset.span)?;
                self.cases(&offsets, span, &mut |this, case| {
                    let offset = this.as_offset(case, offset.span)?;
                    this.shifted(value, offset, span)
                })
            }
            ExprKind::Index(value, index) => {
                let (mark, indexed) = (self.pending.len(), self.expr(value)?);
                self.cases(&indexed, span, &mut |this, case| {
                    this.index((case, value.span), index, mark, span)
                })
            }
            ExprKind::Member(value, name) => {
                let whole = self.expr(value)?;
                self.cases(&whole, span, &mut |this, case| this.member((case, value.span), name))
            }
            ExprKind::Call(call) => self.call(call, span),
            ExprKind::If(_) => self.conditional(expr),
            ExprKind::Match(subject, arms) => {
                let subjects = self.expr(subject)?;
                self.cases(&subjects, span, &mut |this, case| this.matching(case, subject.span, arms))
            }
            ExprKind::Trial(trial) => self.trial_value(trial, span),
        }
    }

    pub fn formula(&mut self, id: usize, def: &'a Def, arguments: &'a [Expr], span: Span) -> Lowered<Value> {
        let DefBody::Formula(formula) = &def.body else {
            let message = format!("{} is a block of statements, so it has no value", quote(&def.name.text));
            return Err(self.advise(span, message, "call it as a statement of its own"));
        };
        let arguments = self.arguments(def, arguments, span)?;
        self.calling((id, def), (arguments, Home::Loose), span, |this| this.expr(formula))
    }

    pub fn builtin(&mut self, builtin: Builtin, name: &Name) -> Lowered<Value> {
        Ok(match builtin {
            Builtin::Truth(truth) => Term::bool(if truth { NodeId::TRUE } else { NodeId::FALSE }).into(),
            Builtin::Direction(east, south) => Value::Offset(builtin::direction(east, south)),
            Builtin::Coordinate(axis) => Term::int(self.coordinate(axis.into())).into(),
            Builtin::Size(axis) => {
                self.bindings.is_tunable = true;
                Term::int(self.size(axis.into())).into()
            }
            Builtin::Step => Term::int(self.step()).into(),
            Builtin::Border => Term::bool(self.border(name.span)?).into(),
            Builtin::Neighbours(lattice) => self.neighbours(lattice, 1, name.span)?,
            Builtin::Word(word) => {
                return Err(
                    self.fail(name.span, format!("`{}` has a meaning only {}", name.text, word.home()))
                );
            }
            Builtin::Reduce(_) | Builtin::Query(_) | Builtin::Function(_) => {
                let hint = match builtin {
                    Builtin::Function(Function::Left) => {
                        "`left(d)` turns a direction, and `W` is to the left".into()
                    }
                    Builtin::Function(Function::Right) => {
                        "`right(d)` turns a direction, and `E` is to the right".into()
                    }
                    _ => format!("write `{}(…)`, with no space before the `(`", name.text),
                };
                return Err(self.advise(name.span, format!("`{}` is a function", name.text), hint));
            }
        })
    }

    pub fn coordinate(&mut self, axis: usize) -> NodeId {
        if axis < self.grid.shape.dimensions { self.nodes.add(Node::Coordinate(axis)) } else { NodeId::FALSE }
    }

    pub fn step(&mut self) -> NodeId {
        self.script.reads_time = true;
        self.nodes.var(VarId::STEP, Interval::new(0, i64::MAX))
    }

    /// The first and the last cells on each axis that has an end.
    fn border(&mut self, span: Span) -> Lowered<NodeId> {
        let (shape, mut sides) = (self.grid.shape, Vec::new());
        for axis in (0..shape.dimensions).filter(|&axis| shape.edges[axis] != Edge::Endless) {
            let (coordinate, size) = (self.coordinate(axis), self.size(axis));
            let last = self.nodes.binary(Op::Sub, size, NodeId::TRUE);
            sides.extend([NodeId::FALSE, last].map(|side| self.nodes.binary(Op::Eq, coordinate, side)));
        }
        if sides.is_empty() {
            return Err(self.fail(span, "a plane has no border"));
        }
        Ok(self.nodes.joined(Op::Or, &sides, NodeId::FALSE))
    }

    fn tuple(&mut self, coordinates: &'a [Expr], span: Span) -> Lowered<Value> {
        if coordinates.len() > AXES {
            return Err(self
                .fail(span, format!("an offset has {} coordinates; the most is {AXES}", coordinates.len())));
        }
        let (cell, known) = self.cell(coordinates)?;
        Ok(self.point(cell, known))
    }

    /// A direction, or a point if it is too long for one.
    pub fn offset(&mut self, offset: [i128; AXES], span: Span) -> Lowered<Value> {
        if offset.iter().any(|&c| i64::try_from(c).is_err()) {
            return Err(self.fail(span, operator::OVERFLOW));
        }
        let cell = offset.map(|c| self.nodes.constant(c as i64));
        Ok(self.point(cell, NodeId::TRUE))
    }

    pub fn shift(&mut self, node: NodeId, offset: Point) -> NodeId {
        self.nodes.shift(node, offset, &self.grid.shape)
    }

    fn shifted(&mut self, value: &'a Expr, offset: Point, span: Span) -> Lowered<Value> {
        let mark = self.pending.len();
        let term = self.unasked(|this| this.term(value))?;
        let shifted = self.read_elsewhere(term, mark, |this, node| this.shift(node, offset))?;
        self.guard_scalars(mark, |this| this.shift(NodeId::TRUE, offset));
        self.watch_shift(term, offset, shifted, span);
        Ok(shifted.into())
    }

    /// A term as `read` finds it at some other cell, where nothing is absent off the grid.
    /// The checks since `mark` follow.
    pub fn read_elsewhere(
        &mut self,
        term: Term,
        mark: usize,
        mut read: impl FnMut(&mut Self, NodeId) -> NodeId,
    ) -> Lowered<Term> {
        self.carry(mark, |this, failing| Ok(read(this, failing)))?;
        let mut known = term.known;
        if known != NodeId::TRUE {
            let absent = self.nodes.not(known);
            let absent = read(self, absent);
            known = self.nodes.not(absent);
        }
        Ok(Term { node: read(self, term.node), known, ty: term.ty })
    }
}
