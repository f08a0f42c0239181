//! Reductions: nine ways to fold, each over the grid, a list, or what [`spatial`](super::spatial) gives each cell.

use super::part::Part;
use crate::grid::geometry::ORIGIN;
use crate::lang::check::emit::pending::Pending;
use crate::lang::check::prelude::*;
use crate::lang::check::stmt::repeat::UNROLLED;
use crate::lang::resolve::builtin::Reducer;
use crate::lang::syntax::{Binder, Call, Over};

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

    pub(super) fn part(&mut self, reducer: Reducer, call: &'a Call) -> Lowered<Part> {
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
}
