//! Whether a condition can hold, where ranges alone cannot decide.

use crate::ir::semantics::pointwise::Pointwise;
use crate::lang::check::prelude::*;

/// The most evaluations that a file's [`Checker::can_hold`] questions may cost together.
const TOTAL_EFFORT: u64 = 1 << 25;
/// A value with a wider range is not tried; what is computed from it is taken as free instead.
const WIDEST: u64 = 1024;

impl Checker<'_> {
    /// Whether a condition may hold. It is `false` only if trying every value of what the condition reads shows
    /// that, within so many evaluations of nodes.
    pub fn can_hold(&mut self, condition: NodeId, most_effort: u64) -> bool {
        if self.fuel.effort > TOTAL_EFFORT {
            return condition != NodeId::FALSE;
        }
        let nodes = &self.nodes;
        let width = |id: NodeId| nodes.range(id).high.abs_diff(nodes.range(id).low).saturating_add(1);
        let mut probe = Pointwise::new(nodes, &[condition], |id| {
            let mut is_narrow = true;
            nodes[id].operands(|operand| is_narrow &= width(operand) <= WIDEST);
            is_narrow
        });
        let (cases, cost) =
            (probe.inputs.iter().copied().map(width).fold(1, u64::saturating_mul), probe.cost() as u64);
        self.fuel.effort += 32 * cost;
        cases.saturating_mul(cost) > most_effort
            || (0..cases).any(|mut case| {
                self.fuel.effort += cost;
                let digit = |id| {
                    let value = nodes.range(id).low + (case % width(id)) as i64;
                    case /= width(id);
                    value
                };
                probe.evaluate(digit) != 0
            })
    }
}
