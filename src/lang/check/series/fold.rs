//! Reductions as loops of the run.

use crate::ir::{Action, Stmt, Total};
use crate::lang::check::expr::reduce::Part;
use crate::lang::check::prelude::*;
use crate::lang::resolve::builtin::Reducer;

impl Checker<'_> {
    /// Folds a part over the items of a list: a scalar into a total, and a field into a slot.
    pub fn fold_passes(
        &mut self,
        reducer: Reducer,
        (list, span): Operand,
        part: impl FnOnce(&mut Self, Value) -> Lowered<Part>,
    ) -> Lowered<Part> {
        let passes = self.passes(list, span)?;
        let (mut totals, mut starts) = (Vec::new(), Vec::new());
        let body = |this: &mut Self, item| {
            let part = part(this, item)?;
            this.script.has_read_cells = !this.nodes.reads([part.value, part.keep]).0.is_empty();
            let (mut steps, is_field) =
                (Vec::new(), this.nodes.is_field(part.value) || this.nodes.is_field(part.keep));
            let mut fold = |this: &mut Self, reducer: Reducer, part: Part| {
                let reduction = reducer.reduction(this.nodes.range(part.value));
                let value = this.neutral(part, reduction);
                let range = this
                    .nodes
                    .range_from(&Node::Reduce(reduction, value), |operand| this.nodes.range(operand));
                if !is_field {
                    let (into, read) = this.var("total".into(), Role::Scratch, Ty::Int, range);
                    totals.push(Total { reduction, value, into });
                    return read;
                }
                let (slot, load) = this.slot("total".into(), Role::Scratch, Ty::Int, range);
                this.out.scratch.push(slot);
                starts.push((slot, this.nodes.constant(reduction.start)));
                steps.push((slot, this.checked(reducer.op(), load, value, span)));
                load
            };
            let value = fold(this, reducer, part);
            let keep = if reducer.needs_one() {
                fold(this, Reducer::Any, Part { value: part.keep, keep: NodeId::TRUE })
            } else {
                NodeId::TRUE
            };
            this.flush(is_field);
            if is_field {
                this.out.act(Action::Assign(steps, span));
            }
            Ok(Part { value, keep })
        };
        let (each, total) = self.aside(span, |this| {
            this.context.is_parallel = true;
            this.looped(passes.count, span, |this, _, pass| {
                let item = this.item_of(&passes, pass);
                this.nested(|this| body(this, item))
            })
        })?;
        self.aside(span, |this| {
            if !starts.is_empty() {
                this.out.act(Action::Assign(starts, span));
            }
            this.out.push(Stmt::Loop(crate::ir::Loop { totals, ..each }));
            Ok(total)
        })
    }
}
