//! Reductions as loops of the run.

use crate::ir::{Action, Decimal, Stmt, Total};
use crate::lang::check::expr::part::Part;
use crate::lang::check::prelude::*;
use crate::lang::resolve::builtin::Reducer;

impl Checker<'_> {
    /// Folds a part over the items of a list: a scalar into a total, and a field into a slot. Decimals round at each
    /// step, so they are folded into a variable, in order.
    pub fn fold_passes(
        &mut self,
        reducer: Reducer,
        (list, span): Operand,
        part: impl FnOnce(&mut Self, Value) -> Lowered<Part>,
    ) -> Lowered<Part> {
        let passes = self.passes(list, span)?;
        let (mut totals, mut starts, mut firsts) = (Vec::new(), Vec::new(), Vec::new());
        let body = |this: &mut Self, item| {
            let part = part(this, item)?;
            this.script.has_read_cells = !this.nodes.reads([part.value, part.keep]).0.is_empty();
            let (mut steps, is_field) =
                (Vec::new(), this.nodes.is_field(part.value) || this.nodes.is_field(part.keep));
            let (mut sets, is_ordered) = (Vec::new(), part.is_decimal && !reducer.needs_one());
            let mut fold = |this: &mut Self, reducer: Reducer, part: Part| {
                let decimals = reducer.of_decimals().filter(|_| part.is_decimal);
                let reduction =
                    decimals.map_or_else(|| reducer.reduction(this.nodes.range(part.value)), |pair| pair.1);
                let value = this.neutral(part, reduction);
                if is_ordered {
                    let range = if part.is_decimal { Decimal::CODES } else { Interval::FULL };
                    let (var, read) = this.var("total".into(), Role::Scratch, Ty::Int, range);
                    firsts.push((var, this.nodes.constant(reduction.start)));
                    sets.push((var, this.join(reducer, part.is_decimal, [read, value], span)));
                    return read;
                }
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
            let [value, keep] = match reducer {
                Reducer::Mean => part.of_mean().map(|part| fold(this, Reducer::Sum, part)),
                _ if reducer.needs_one() => {
                    [fold(this, reducer, part), fold(this, Reducer::Any, Part::whole(part.keep))]
                }
                _ => [fold(this, reducer, part), NodeId::TRUE],
            };
            this.flush(is_field);
            if is_field {
                this.out.act(Action::Assign(steps, span));
            }
            this.out.block.extend(is_ordered.then_some(Stmt::Set(sets)));
            Ok(Part { value, keep, ..part })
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
            this.out.block.extend((!firsts.is_empty()).then_some(Stmt::Set(firsts)));
            this.out.push(Stmt::Loop(crate::ir::Loop { totals, ..each }));
            Ok(total)
        })
    }
}
