//! Loops of the run over a list, a range, a line or the cells of a mask, and when a constant list is worth one.

use super::Series;
use super::form::Form;
use crate::grid::geometry::MAX_COORDINATE;
use crate::ir::{Loop, Stmt};
use crate::lang::check::prelude::*;
use crate::lang::check::scope::{Context, Within};
use crate::lang::faults::Faults;

/// What a loop goes through.
#[derive(Clone)]
pub struct Passes {
    pub count: NodeId,
    source: Source,
}

#[derive(Clone)]
enum Source {
    /// From this number on.
    Numbers(NodeId),
    Line([crate::ir::Cell; 2]),
    Series(Series),
    /// Each is both a point and the mask of that cell.
    Cells(Series),
}

impl<'a> Checker<'a> {
    /// Whether only the run knows a list's length or its items' places, or it is too long to spell out.
    pub fn needs_loop(&mut self, list: &Value, span: Span) -> Lowered<bool> {
        Ok(match list {
            Value::Series(_) | Value::Line(_) | Value::Cells(_) | Value::Text(_) => true,
            Value::Cases(_) => list.is_sequence(),
            Value::Range(..) if !self.is_constant(list) => true,
            Value::List(list)
                if list
                    .items
                    .iter()
                    .any(|item| matches!(item, Value::Range(..)) && !self.is_constant(item)) =>
            {
                true
            }
            _ => list.is_list() && self.length(list, span)? > Limit::Entries.most() as u128,
        })
    }

    pub fn passes(&mut self, list: &Value, span: Span) -> Lowered<Passes> {
        let (count, source) = match *list {
            Value::Range(low, high) => {
                let (low, high) =
                    (self.scalar(low, "a loop's range", span)?, self.scalar(high, "a loop's range", span)?);
                let steps = self.checked(Op::Sub, high, low, span);
                let count = self.checked(Op::Add, steps, NodeId::TRUE, span);
                (self.nodes.clamped(count, Interval::new(0, i64::MAX)), Source::Numbers(low))
            }
            Value::Line(ends) => {
                let steps = self.line_steps(ends);
                (self.nodes.with_constant(Op::Add, steps, 1), Source::Line(ends))
            }
            Value::Cells(mask) => {
                let cells = self.located(mask.node, span)?;
                (cells.length, Source::Cells(cells))
            }
            _ => {
                let series = self.as_series(list, span)?;
                (series.length, Source::Series(series))
            }
        };
        Ok(Passes { count: self.scalar(Term::int(count), "a loop's list", span)?, source })
    }

    /// The cells of a mask, as points in reading order.
    pub fn located(&mut self, mask: NodeId, span: Span) -> Lowered<Series> {
        self.in_run("`cells`", span)?;
        let axes = self.grid.shape.dimensions;
        let column = |_| {
            self.column(
                "cells".into(),
                Role::Scratch,
                crate::ir::Type::Int,
                Interval::new(-MAX_COORDINATE, MAX_COORDINATE),
            )
        };
        let table = super::Table {
            form: Form::Point(axes),
            columns: (0..axes).map(column).collect(),
            life: super::Life::Scope,
        };
        let locate = Stmt::Locate { mask, lists: table.lists().collect(), span };
        self.pending.push(crate::lang::check::emit::pending::Pending::Stmt(locate));
        Ok(Series::whole(table.into()))
    }

    /// Fails where there is no run to leave a statement to.
    pub fn in_run(&mut self, what: &str, span: Span) -> Lowered<()> {
        match self.context.within {
            Within::Drawing => Err(self.advise(
                span,
                format!("{what} is not allowed in `draw`"),
                "store the result with a top-level `let`, and draw that",
            )),
            Within::Declaration => Err(self.not_constant(span)),
            Within::Script | Within::Rule => Ok(()),
        }
    }

    /// The item of a pass.
    pub fn item_of(&mut self, passes: &Passes, pass: NodeId) -> Value {
        match &passes.source {
            &Source::Numbers(low) => Term::int(self.nodes.binary(Op::Add, low, pass)).into(),
            &Source::Line(ends) => self.along_line(ends, pass),
            Source::Series(series) => self.item(series, pass),
            Source::Cells(cells) => {
                let parts = self.row(&cells.table, pass);
                self.one_cell(std::array::from_fn(|axis| parts.get(axis).copied().unwrap_or(NodeId::FALSE)))
            }
        }
    }

    /// A loop of so many passes, whose number is part of each draw's key. `body` gives its block from its pass.
    pub fn looped<T>(
        &mut self,
        count: NodeId,
        span: Span,
        body: impl FnOnce(&mut Self, VarId, NodeId) -> Lowered<(crate::ir::Block, T)>,
    ) -> Lowered<(Loop, T)> {
        let last = self.nodes.range(count).high.max(2) - 1;
        let (pass, read) = self.var("pass".into(), Role::Scratch, Ty::Int, Interval::new(0, last));
        self.out.frozen.insert(read);
        self.draws.passes.push(read);
        let lowered = body(self, pass, read);
        self.draws.passes.pop();
        let (body, result) = lowered?;
        Ok((Loop { count, pass, body, totals: Vec::new(), span }, result))
    }

    /// Lowers statements for an expression, and leaves them pending. No mask applies, and they cannot leave a loop.
    pub fn aside<T>(&mut self, span: Span, lower: impl FnOnce(&mut Self) -> Lowered<T>) -> Lowered<T> {
        self.in_run("a list or a text that the run builds", span)?;
        let Context { within, call, is_parallel, .. } = self.context;
        let rotations = self.context.rotations.clone();
        let context =
            Context { within, rotations, call, is_conditional: true, is_parallel, ..Context::default() };
        let flushed = |this: &mut Self| lower(this).inspect(|_| this.flush(false));
        let (block, result) = self.in_context(context, |this| this.nested(flushed))?;
        self.pending.extend(block.into_iter().map(crate::lang::check::emit::pending::Pending::Stmt));
        Ok(result)
    }

    /// Writes a loop whose body is lowered once, with each pass's item.
    pub fn each_item(
        &mut self,
        passes: &Passes,
        span: Span,
        body: impl FnOnce(&mut Self, Value, NodeId) -> Lowered<()>,
    ) -> Lowered<()> {
        self.flush(false);
        let (each, ()) = self.looped(passes.count, span, |this, _, pass| {
            let item = this.item_of(passes, pass);
            Ok((this.controlled(|this| body(this, item, pass).inspect(|()| this.flush(false)))?, ()))
        })?;
        self.out.push(Stmt::Loop(each));
        Ok(())
    }

    /// Lowers statements that `break` may leave.
    pub fn breakable<T>(&mut self, span: Span, lower: impl FnOnce(&mut Self) -> Lowered<T>) -> Lowered<T> {
        let (start, outer) = (self.out.block.len(), self.context.exit.replace(None));
        let result = lower(self);
        if let Some(pass) = std::mem::replace(&mut self.context.exit, outer).flatten() {
            let body = self.out.block.split_off(start);
            self.out.push(Stmt::Loop(Loop { count: NodeId::TRUE, pass, body, totals: Vec::new(), span }));
        }
        result
    }

    /// The statement that leaves the innermost [`Self::breakable`], if there is one.
    pub fn exit(&mut self) -> Option<Stmt> {
        let pass = self
            .context
            .exit?
            .unwrap_or_else(|| self.var("pass".into(), Role::Scratch, Ty::Int, Interval::BOOL).0);
        (self.context.exit, self.script.is_stepwise) = (Some(Some(pass)), true);
        Some(Stmt::Break(pass))
    }

    /// Tries to lower a loop over constants as a loop of the run. That is given up if it has an error, since its body
    /// may need each item as a constant; if it draws on chance as spelling it out would not; or unless it `suits`.
    pub fn instead_of_unrolling<T>(
        &mut self,
        lower: impl FnOnce(&mut Self) -> Lowered<T>,
        suits: impl FnOnce(&Self, &T) -> bool,
    ) -> Option<(crate::ir::Block, T)> {
        let muted = Faults::new(self.faults.source);
        let (faults, lints) = (std::mem::replace(&mut self.faults, muted), self.lints.clone());
        let (script, states) = (self.script.clone(), self.bindings.states.clone());
        let (ordinal, rules, scratch) = (self.draws.ordinal, self.out.rules.len(), self.out.scratch.len());
        self.script.is_stepwise = false;
        let lowered = self.nested(|this| lower(this).inspect(|_| this.flush(false))).ok();
        let is_sound = std::mem::replace(&mut self.faults, faults).is_empty();
        let is_same = self.script.is_stepwise
            || (self.draws.ordinal == ordinal && self.script.reports == script.reports);
        let kept = lowered.filter(|(_, result)| is_sound && is_same && suits(self, result));
        if kept.is_none() {
            (self.script, self.bindings.states, self.lints, self.draws.ordinal) =
                (script, states, lints, ordinal);
            self.out.rules.truncate(rules);
            self.out.scratch.truncate(scratch);
        } else {
            self.script.is_stepwise |= script.is_stepwise;
        }
        kept
    }
}
