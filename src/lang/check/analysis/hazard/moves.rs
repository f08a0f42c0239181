//! A move that can never happen: only a cell that is not blank moves, and only to one that is.

use super::Hazard;
use crate::base::diagnostic::Span;
use crate::base::wording::quote;
use crate::grid::geometry::ORIGIN;
use crate::ir::semantics::pointwise::Pointwise;
use crate::ir::{Choice, Collision, Interval, Move, Node, NodeId};
use crate::lang::check::Checker;

/// The most evaluations of nodes that the question whether there are movers may cost.
const EFFORT: u64 = 1 << 10;

impl Checker<'_> {
    /// Notes one expansion of a move, whose `where` came to `filter`. It is warned of if none of them can happen.
    pub fn watch_move(&mut self, movement: &Move, filter: NodeId, span: Span) {
        match self.hazards.afford(1).then(|| self.obstacle(movement, filter)).flatten() {
            Some(hazard) => self.hazards.add(span, hazard),
            None => _ = self.hazards.found.insert(span, None),
        }
    }

    fn obstacle(&mut self, movement: &Move, filter: NodeId) -> Option<Hazard> {
        let slot = &self.out.slots[movement.layer.index()];
        let (name, blank) = (quote(&slot.name), slot.blank());
        let load = self.nodes.load(movement.layer, slot.range);
        if filter != NodeId::TRUE && self.nodes.reads([filter]).0.contains(&movement.layer) {
            let is_blank = self.nodes.with_constant(crate::ir::Op::Eq, load, blank);
            let movers = self.nodes.and_not(filter, is_blank);
            if !self.can_hold(movers, EFFORT) {
                let message = format!(
                    "this move can never happen: no cell where {name} is not blank passes its `where`"
                );
                return Some(Hazard::new(
                    message,
                    "only cells that are not blank move; a blank is 0, false or an enum's first name",
                ));
            }
        }
        if movement.collision == Collision::Merge || movement.leaving {
            return None;
        }
        let (nodes, mut effort) = (&self.nodes, 0);
        let mut range = |root: NodeId, input: &mut dyn FnMut(NodeId) -> Interval| {
            let formula = Pointwise::new(nodes, &[root], |_| true);
            let inputs: Vec<(NodeId, Interval)> = formula.inputs.iter().map(|&id| (id, input(id))).collect();
            effort += formula.cost();
            formula.range(nodes, |id| inputs[inputs.partition_point(|input| input.0 < id)].1)
        };
        let at_blank = |id: NodeId| if id == load { Interval::exactly(blank) } else { nodes.range(id) };
        let is_refused = |choice: &Choice| {
            let mut at_target = |id: NodeId| match nodes[id] {
                Node::Shift(value, step) if step == choice.step && movement.region.is_none() => {
                    Pointwise::new(nodes, &[value], |_| true).range(nodes, at_blank)
                }
                _ => nodes.range(id),
            };
            let mut fails = |test| nodes.is_field(test) && range(test, &mut at_target).high == 0;
            choice.step == ORIGIN || fails(choice.when) || fails(movement.movers)
        };
        let is_blocked = movement.choices.iter().all(is_refused)
            || (nodes.is_field(movement.into) && range(movement.into, &mut { at_blank }).high == 0);
        self.hazards.afford(effort);
        // A move by `HERE` alone is what a param or a loop may well come to.
        (is_blocked && movement.choices.iter().any(|choice| choice.step != ORIGIN)).then(|| {
            Hazard::new(
                format!("this move can never happen: {name} must be blank at the target, which its clauses rule out"),
                "to trade places, give each kind a layer of its own, as in `move sand by S into water swapping water`",
            )
        })
    }
}
