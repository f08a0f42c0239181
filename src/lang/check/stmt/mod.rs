//! Lowers statements. Those that drive a whole run are in [`script`].

pub mod assign;
mod movement;
mod part;
pub mod repeat;
mod rewrite;
mod run;
pub mod script;

use super::emit::store::Storing;
use super::expr::choice::Arm;
use super::prelude::*;
use crate::ir::note::Event;
use crate::ir::{self, Problem};
use crate::lang::resolve::builtin::{Builtin, Function, Word};
use crate::lang::resolve::names::{Kind, Target};
use crate::lang::syntax::{Block, DefBody, Expr, ExprKind, Operator, Require, Stmt, StmtKind};

impl<'a> Checker<'a> {
    /// Lowers each statement, whatever errors the others have.
    pub fn statements(&mut self, statements: &'a [Stmt]) -> Lowered<()> {
        for statement in statements {
            let rotations = std::mem::take(&mut self.context.rotations);
            let is_tunable = std::mem::take(&mut self.bindings.is_tunable);
            let _ = self.descend(statement.span, |this| this.statement(statement));
            self.pending.clear();
            self.bindings.is_tunable |= is_tunable;
            self.context.rotations = rotations;
            self.spend(0, Cost::Expression, statement.span)?;
        }
        Ok(())
    }

    pub fn block(&mut self, block: &'a Block) -> Lowered<()> {
        self.scope(|this| this.statements(&block.statements))
    }

    fn statement(&mut self, statement: &'a Stmt) -> Lowered<()> {
        let span = statement.span;
        self.forget_trace();
        self.nodes.span = span;
        match &statement.kind {
            StmtKind::Let(name, value) => self.let_statement(name, value, span),
            StmtKind::Var(name, value) => self.var_statement(name, value),
            StmtKind::Assign(assign) => self.in_each_rotation(span, &mut |this| this.assign(assign, span)),
            StmtKind::Move(movement) => {
                self.in_each_rotation(span, &mut |this| this.movement(movement, span))
            }
            StmtKind::Expr(expr) => self.in_each_rotation(span, &mut |this| this.effect(expr)),
            StmtKind::Require(require) => {
                self.in_each_rotation(span, &mut |this| this.require(require, span))
            }
            StmtKind::Where(mask, body, otherwise) => self.where_block(mask, body, otherwise.as_ref()),
            StmtKind::If(arms, otherwise) => self.branches(arms, otherwise.as_ref(), NodeId::TRUE),
            StmtKind::For(binders, body) => self.for_block(binders, body, span),
            StmtKind::While(test, body) => self.while_block(test, body, span),
            StmtKind::Settle(body) => self.settle(body, span),
            StmtKind::Rewrite(rewrite) => self.rewrite(rewrite),
            StmtKind::Rotate(order) => self.rotate(order, span),
            StmtKind::Run(run) => self.run(run, span),
            StmtKind::Report(report) => self.report(report, span),
            StmtKind::Show => self.show(span),
            StmtKind::Grid(grid) => self.restate_grid(grid, span),
            StmtKind::Def(_) | StmtKind::Graph(_) => Ok(()),
            StmtKind::Edge(_) => Err(self.fail(span, "an `edge` belongs in a `graph`")),
            _ => {
                let word = self.faults.source.text[span.range()].split(|c: char| !c.is_alphabetic()).next();
                Err(self.fail(
                    span,
                    format!("`{}` belongs at the top level of the file", word.unwrap_or_default()),
                ))
            }
        }
    }

    /// Tries `lower`. If it reads an order as a list, undoes it and gives that order.
    fn attempt<T>(&mut self, lower: &mut dyn FnMut(&mut Self) -> Lowered<T>) -> Lowered<Result<T, usize>> {
        let (mark, ordinal) = (self.pending.len(), self.draws.ordinal);
        match lower(self) {
            Err(Stop::Rotation(order)) => {
                self.pending.truncate(mark);
                self.draws.ordinal = ordinal;
                Ok(Err(order))
            }
            other => other.map(Ok),
        }
    }

    /// Lowers something once for each rotation of an order, with the same draws each time. `lower` is told where
    /// its rotation is in force.
    fn assuming<T>(
        &mut self,
        order: usize,
        span: Span,
        mut lower: impl FnMut(&mut Self, NodeId) -> Lowered<T>,
    ) -> Lowered<Vec<T>> {
        let (first, mut last, mut results) = (self.draws.ordinal, self.draws.ordinal, Vec::new());
        for rotation in 0..self.declared.orders[order].items.len() {
            let when =
                self.nodes.with_constant(Op::Eq, self.declared.orders[order].rotation, rotation as i64);
            self.context.rotations.push((order, rotation));
            self.draws.ordinal = first;
            let result = self.descend(span, |this| lower(this, when));
            self.context.rotations.pop();
            last = last.max(self.draws.ordinal);
            results.push(result?);
        }
        self.draws.ordinal = last;
        Ok(results)
    }

    /// Lowers a statement, which must read all its expressions before it emits anything.
    pub fn in_each_rotation(
        &mut self,
        span: Span,
        lower: &mut dyn FnMut(&mut Self) -> Lowered<()>,
    ) -> Lowered<()> {
        self.forget_trace();
        let Err(order) = self.attempt(lower)? else { return Ok(()) };
        let blocks =
            self.assuming(order, span, |this, _| this.controlled(|this| this.in_each_rotation(span, lower)))?;
        let choice = self.by_rotation(self.declared.orders[order].rotation, 0, blocks);
        self.out.block.extend(choice);
        Ok(())
    }

    /// Picks one block by bisection. The first is for the rotation `first`.
    fn by_rotation(&mut self, rotation: NodeId, first: usize, mut blocks: Vec<ir::Block>) -> ir::Block {
        if blocks.len() <= 1 {
            return blocks.pop().unwrap_or_default();
        }
        let (middle, late) = (first + blocks.len() / 2, blocks.split_off(blocks.len() / 2));
        let condition = self.nodes.with_constant(Op::Lt, rotation, middle as i64);
        let (then, otherwise) =
            (self.by_rotation(rotation, first, blocks), self.by_rotation(rotation, middle, late));
        vec![ir::Stmt::If { condition, then, otherwise }]
    }

    /// Lowers a value, as a choice between the rotations of any order that it reads as a list.
    pub fn for_any_rotation(
        &mut self,
        span: Span,
        lower: &mut dyn FnMut(&mut Self) -> Lowered<Value>,
    ) -> Lowered<Value> {
        let order = match self.attempt(lower)? {
            Ok(value) => return Ok(value),
            Err(order) => order,
        };
        let arm = |this: &mut Self, when| {
            Ok(Arm { when, value: this.guarded(when, |this| this.for_any_rotation(span, lower))?, span })
        };
        let arms = self.assuming(order, span, arm)?;
        self.choose(arms)
    }

    /// The value of an expression that heads a statement.
    pub fn head(&mut self, expr: &'a Expr) -> Lowered<Value> {
        self.for_any_rotation(expr.span, &mut |this| this.expr(expr))
    }

    pub fn head_condition(&mut self, expr: &'a Expr) -> Lowered<NodeId> {
        let value = self.head(expr)?;
        self.as_condition(&value, expr.span)
    }

    /// An expression that stands as a statement.
    fn effect(&mut self, expr: &'a Expr) -> Lowered<()> {
        let (name, arguments) = match &expr.kind {
            ExprKind::Trial(trial) => {
                return self.trial(trial, &trial.body.statements, None, expr.span).map(|_| self.flush(false));
            }
            _ if self.names.is(expr, Builtin::Word(Word::Break)) => return self.break_statement(expr.span),
            ExprKind::Call(call)
                if self.names.target(&call.name) == Target::Builtin(Builtin::Function(Function::Print)) =>
            {
                return self.print(call, expr.span);
            }
            ExprKind::Name(name) => (Some(name), &[][..]),
            ExprKind::Call(call) => (Some(&call.name), &call.arguments[..]),
            _ => (None, &[][..]),
        };
        let declared = name
            .and_then(|name| self.names.declaration(name))
            .map(|id| (id, self.names.declarations[id].kind));
        let hint = match (declared, &expr.kind) {
            (Some((id, Kind::Def(def))), _) if let DefBody::Block(body) = &def.body => {
                if let ExprKind::Call(call) = &expr.kind {
                    self.plain_call(call, expr.span)?;
                }
                let mut values = self.arguments(def, arguments, expr.span)?;
                return self.scope(|this| {
                    values.iter_mut().for_each(|value| {
                        *value = value.take().map(|value| this.absent_where_failing(value))
                    });
                    for (value, name) in values.iter_mut().zip(&def.parameters) {
                        *value = value
                            .as_ref()
                            .map(|value| this.store(value, Storing::scratch(&name.text, expr.span)))
                            .transpose()?;
                    }
                    this.calling((id, def), (values, Home::Stored), expr.span, |this| this.block(body))
                });
            }
            _ if name.is_some_and(|name| self.names.target(name) == Target::Unknown) => {
                return Err(Stop::Failed);
            }
            (Some((id, Kind::Rule(_))), _) => self.how_to_run(&self.names.declarations[id].name.text),
            (_, ExprKind::Binary(Operator::Equal, ..)) => "one `=` assigns".into(),
            _ => "assign it, or print it with `report name = …`".into(),
        };
        Err(self.advise(expr.span, "this value is not used", hint))
    }

    fn require(&mut self, require: &'a Require, span: Span) -> Lowered<()> {
        let cells = require.filter.as_ref().map_or(Ok(NodeId::TRUE), |filter| self.condition(filter))?;
        let holds = self.guarded(cells, |this| this.condition(&require.condition))?;
        let message = match &require.message {
            Some(text) => self.copied(&text.value),
            None => format!("the rules require {}", self.quoted(require.condition.span)),
        };
        let span = span.to(require.filter.as_ref().unwrap_or(&require.condition).span);
        let failing = self.nodes.and_not(cells, holds);
        self.trace_statement(span, Event::Require(failing));
        self.forbid_with(failing, None, Problem { message, span, hint: None, is_requirement: true });
        self.flush(true);
        Ok(())
    }

    fn where_block(&mut self, mask: &'a Expr, body: &'a Block, otherwise: Option<&'a Block>) -> Lowered<()> {
        let Some(holds) = tolerate(self.head_condition(mask))? else {
            return [body].into_iter().chain(otherwise).try_for_each(|block| self.block(block));
        };
        self.observe(mask.span, holds, NodeId::TRUE);
        self.trace_statement(mask.span, Event::Test("where"));
        self.flush(true);
        let outer = self.mask();
        let inner = self.nodes.and(outer, holds);
        self.shallow([inner], mask.span)?;
        let then = |this: &mut Self| this.masked(inner, mask.span, |this| this.block(body));
        let Some(otherwise) = otherwise else { return then(self) };
        let rest = self.nodes.and_not(outer, holds);
        self.masked(rest, mask.span, |this| then(this).and_then(|()| this.block(otherwise)))
    }

    /// The arms of an `if`. `rest` is where no earlier one holds, which only the warnings need.
    fn branches(
        &mut self,
        arms: &'a [(Expr, Block)],
        otherwise: Option<&'a Block>,
        rest: NodeId,
    ) -> Lowered<()> {
        let [(test, body), later @ ..] = arms else {
            return otherwise.map_or(Ok(()), |block| self.block(block));
        };
        let Some(condition) = tolerate(self.branch_condition(test))? else {
            self.block(body)?;
            return self.descend(test.span, |this| this.branches(later, otherwise, rest));
        };
        self.observe(test.span, condition, rest);
        self.trace_statement(test.span, Event::Test("if"));
        self.flush(false);
        let rest = if self.lints.is_some() { self.nodes.and_not(rest, condition) } else { rest };
        let others = |this: &mut Self| this.descend(test.span, |this| this.branches(later, otherwise, rest));
        match condition {
            NodeId::TRUE => self.block(body),
            NodeId::FALSE => others(self),
            _ => {
                let (then, otherwise) = (self.controlled(|this| this.block(body))?, self.controlled(others)?);
                self.out.push(ir::Stmt::If { condition, then, otherwise });
                Ok(())
            }
        }
    }

    fn branch_condition(&mut self, test: &'a Expr) -> Lowered<NodeId> {
        let condition = self.head_condition(test)?;
        if self.nodes.is_field(condition) {
            let hint = "`where mask { … }` acts cell by cell, and `any(…)` or `all(…)` gives one value";
            let message = "an `if` block needs one value, but this has one at every cell";
            return Err(self.advise(test.span, message, self.points_hint(condition).unwrap_or(hint)));
        }
        Ok(condition)
    }

    fn rotate(&mut self, order: &'a Expr, span: Span) -> Lowered<()> {
        let order = match self.expr(order)? {
            Value::Order(order) => order,
            other => return Err(self.mismatch("an order", &other, order.span)),
        };
        self.unmasked("an order cannot rotate", span)?;
        let (var, length) = (self.declared.orders[order].var, self.declared.orders[order].items.len() as i64);
        let next = self.nodes.binary(Op::Add, self.declared.orders[order].rotation, NodeId::TRUE);
        let next = self.nodes.with_constant(Op::Mod, next, length);
        self.flush(false);
        self.out.push(ir::Stmt::Set(vec![(var, next)]));
        Ok(())
    }
}
