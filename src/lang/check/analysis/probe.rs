//! Evaluates a few pointwise nodes before the run, for tests that ranges alone cannot decide.

use rustc_hash::FxHashMap;

use crate::lang::check::Checker;
use crate::ir::{Interval, Node, NodeId, Nodes};

/// The most evaluations that a file's [`Checker::can_hold`] questions may cost together.
const TOTAL_EFFORT: u64 = 1 << 25;
/// A value with a wider range is not tried; what is computed from it is taken as free instead.
const WIDEST: u64 = 1024;

/// Nodes copied out of the program, operands first and numbered from 0.
pub struct Probe {
    ids: Vec<NodeId>,
    /// `None` for an input.
    computed: Vec<Option<Node>>,
    values: Vec<i64>,
}

impl Probe {
    /// Follows a node down through the pointwise nodes for which `enter` holds.
    pub fn new(nodes: &Nodes, root: NodeId, enter: impl Fn(NodeId) -> bool) -> Self {
        let enter = |id: NodeId| nodes[id].pointwise(|_| 0).is_some() && enter(id);
        let ids = nodes.reachable([root], enter);
        let positions: FxHashMap<NodeId, u32> = ids.iter().copied().zip(0..).collect();
        let copy = |&id: &NodeId| enter(id).then(|| renumbered(&nodes[id], |id| NodeId(positions[&id])));
        Self { computed: ids.iter().map(copy).collect(), values: vec![0; ids.len()], ids }
    }

    pub fn cost(&self) -> usize {
        self.ids.len()
    }

    pub fn inputs(&self) -> impl Iterator<Item = NodeId> {
        self.ids.iter().zip(&self.computed).filter(|(_, node)| node.is_none()).map(|(&id, _)| id)
    }

    /// Computes every node, and gives the root.
    pub fn evaluate(&mut self, mut input: impl FnMut(NodeId) -> i64) -> i64 {
        for (at, node) in self.computed.iter().enumerate() {
            let value = node.as_ref().and_then(|node| node.pointwise(|operand| self.values[operand.index()]));
            self.values[at] = value.unwrap_or_else(|| input(self.ids[at]));
        }
        self.values[self.ids.len() - 1]
    }

    /// The range of the root.
    pub fn range(&self, nodes: &Nodes, input: impl Fn(NodeId) -> Interval) -> Interval {
        let mut ranges: Vec<Interval> = Vec::with_capacity(self.ids.len());
        for (&id, node) in self.ids.iter().zip(&self.computed) {
            let computed =
                node.as_ref().map(|node| nodes.range_from(node, |operand| ranges[operand.index()]));
            ranges.push(computed.unwrap_or_else(|| input(id)));
        }
        ranges[self.ids.len() - 1]
    }
}

/// A pointwise node with other operands.
pub fn renumbered(node: &Node, of: impl Fn(NodeId) -> NodeId) -> Node {
    match *node {
        Node::Not(a) => Node::Not(of(a)),
        Node::Binary(op, a, b) => Node::Binary(op, of(a), of(b)),
        Node::Select(condition, a, b) => Node::Select(of(condition), of(a), of(b)),
        Node::Member(a, ref set) => Node::Member(of(a), set.clone()),
        _ => node.clone(),
    }
}

impl Checker<'_> {
    /// Whether a condition may hold. It is `false` only if trying every value of what the condition reads shows
    /// that, within so many evaluations of nodes.
    pub fn can_hold(&mut self, condition: NodeId, most_effort: u64) -> bool {
        if self.effort > TOTAL_EFFORT {
            return condition != NodeId::FALSE;
        }
        let nodes = &self.nodes;
        let width = |id: NodeId| nodes.range(id).high.abs_diff(nodes.range(id).low).saturating_add(1);
        let mut probe = Probe::new(nodes, condition, |id| {
            let mut is_narrow = true;
            nodes[id].operands(|operand| is_narrow &= width(operand) <= WIDEST);
            is_narrow
        });
        let (cases, cost) = (probe.inputs().map(width).fold(1, u64::saturating_mul), probe.cost() as u64);
        self.effort += 32 * cost;
        cases.saturating_mul(cost) > most_effort
            || (0..cases).any(|mut case| {
                self.effort += cost;
                let digit = |id| {
                    let value = nodes.range(id).low + (case % width(id)) as i64;
                    case /= width(id);
                    value
                };
                probe.evaluate(digit) != 0
            })
    }
}
