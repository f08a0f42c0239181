//! The built-in functions that make a list, a text or a point, or that take one item of a list.

use crate::ir::Stmt;
use crate::lang::check::prelude::*;
use crate::lang::check::series::form::Form;
use crate::lang::resolve::builtin::Function;
use crate::lang::syntax::{Call, Over};

impl<'a> Checker<'a> {
    pub fn listing(&mut self, function: Function, call: &'a Call, span: Span) -> Lowered<Value> {
        let first = &call.arguments[0];
        self.nodes.span = span;
        match (function, &call.over) {
            (Function::First, Over::Each(binders)) => {
                return self.first_passing(first, binders, call.filter.as_ref(), span);
            }
            (Function::First | Function::Values, _) => {
                return self.in_reading_order(function == Function::First, call, span);
            }
            (Function::Print, _) => {
                return Err(self.advise(span, "`print` has no value", "it is a statement of its own"));
            }
            _ => {}
        }
        let values = self.apart(|this| this.values_of(&call.arguments))?;
        let values: Vec<Operand> = values.iter().map(|(value, span)| (value, *span)).collect();
        match function {
            Function::Place => self.as_condition(values[0].0, first.span).map(|mask| self.place_of(mask)),
            Function::Pick => self.pick(values[0], span),
            Function::Sorted => self.sorted(values[0], values.get(1).copied()),
            _ => self.text(&values, "", span).map(Value::Series),
        }
    }

    pub fn print(&mut self, call: &'a Call, span: Span) -> Lowered<()> {
        self.plain_call(call, span)?;
        self.unmasked("`print` is not allowed", span)?;
        let values = self.values_of(&call.arguments)?;
        self.say(None, &values.iter().map(|(value, span)| (value, *span)).collect::<Vec<_>>(), span)
    }

    /// Reports or prints the text of some values.
    pub fn say(&mut self, name: Option<String>, values: &[Operand], span: Span) -> Lowered<()> {
        let text = self.text(values, " ", span)?.table.lists().next().ok_or(Stop::Failed)?;
        self.flush(false);
        self.out.push(Stmt::Say { name, text });
        Ok(())
    }

    /// One item of a list, or one cell of a mask, by chance. It is absent if there is none.
    fn pick(&mut self, (from, place): Operand, span: Span) -> Lowered<Value> {
        let list = match from.is_sequence() {
            true => from.clone(),
            false => Value::Series(self.as_condition(from, place).and_then(|mask| self.located(mask, span))?),
        };
        let (passes, key) = (self.passes(&list, place)?, self.next_key());
        (self.draws.ordinal, self.script.is_stepwise) = (self.draws.ordinal + 1, true);
        // Pinned worlds depend on this. No loop has a pass of -2, so no other draw has this hash.
        let (luck, count) =
            (self.nodes.with_constant(Op::Mix, key, -2), self.nodes.with_constant(Op::Max, passes.count, 1));
        let (position, known) =
            (self.nodes.binary(Op::Mod, luck, count), self.nodes.binary(Op::Lt, NodeId::FALSE, passes.count));
        let item = self.item_of(&passes, position);
        Ok(self.where_known(item, known, span))
    }

    /// `values(f where mask)`, or only the first of them or of a list.
    fn in_reading_order(&mut self, is_first: bool, call: &'a Call, span: Span) -> Lowered<Value> {
        let (mark, place) = (self.pending.len(), call.arguments[0].span);
        let mut mask = call
            .filter
            .as_ref()
            .map_or(Ok(NodeId::TRUE), |filter| self.unasked(|this| this.condition(filter)))?;
        let value = self.guarded(mask, |this| this.unasked(|this| this.expr(&call.arguments[0])))?;
        self.set_apart(mark);
        if is_first && call.filter.is_none() && value.is_sequence() {
            let passes = self.passes(&value, place)?;
            let (item, known) = (
                self.item_of(&passes, NodeId::FALSE),
                self.nodes.binary(Op::Lt, NodeId::FALSE, passes.count),
            );
            return Ok(self.where_known(item, known, span));
        }
        let (form, parts, known) = match self.vector(&value).filter(|_| !value.is_term()) {
            Some(vector) => (self.form_of(&value, place)?, vector.cell.to_vec(), vector.known),
            None => self
                .as_term(&value, "a field", place)
                .map(|term| (Form::Term(term.ty), vec![term.node], term.known))?,
        };
        mask = self.nodes.and(mask, known);
        let at = |this: &mut Self, point: &Value| {
            let cell = this.as_vector((point, span))?.cell;
            let parts: Vec<NodeId> = parts.iter().map(|&part| this.read_at(part, cell)).collect();
            Ok(this.assemble(&form, &mut parts.into_iter()))
        };
        if is_first {
            let (point, known) = (self.place_of(mask), self.nodes.anywhere(mask));
            return at(self, &point).map(|value| self.where_known(value, known, span));
        }
        self.aside(span, |this| {
            let (passes, series) = (
                this.passes(&Value::Cells(Term::bool(mask)), span)?,
                this.series("values", Role::Scratch, form.clone(), span),
            );
            this.each_item(&passes, span, |this, cell, _| {
                at(this, &cell).and_then(|item| this.push(&series, &item, span))
            })?;
            Ok(Value::Series(series))
        })
    }
}
