//! Shorthands that build nodes from nodes. None of them can fail, or leaves a check.

use super::Checker;
use crate::ir::{Interval, Node, NodeId, Op, Reduction};

impl Checker<'_> {
    pub fn and(&mut self, a: NodeId, b: NodeId) -> NodeId {
        match (a, b) {
            (NodeId::TRUE, other) | (other, NodeId::TRUE) => other,
            _ => self.nodes.and(a, b),
        }
    }

    pub fn and_not(&mut self, a: NodeId, b: NodeId) -> NodeId {
        let unless = self.nodes.not(b);
        self.and(a, unless)
    }

    /// An operation whose second operand is a constant.
    pub fn with_constant(&mut self, op: Op, node: NodeId, value: i64) -> NodeId {
        let value = self.nodes.constant(value);
        self.nodes.binary(op, node, value)
    }

    /// A scalar: whether the condition holds at any cell.
    pub fn anywhere(&mut self, condition: NodeId) -> NodeId {
        if self.is_field(condition) {
            self.nodes.add(Node::Reduce(Reduction::ANY, condition))
        } else {
            condition
        }
    }

    /// Folds nodes as a balanced tree, so that a long list makes no deep one.
    pub fn folded(
        &mut self,
        nodes: &[NodeId],
        start: NodeId,
        join: &impl Fn(&mut Self, NodeId, NodeId) -> NodeId,
    ) -> NodeId {
        match *nodes {
            [] => start,
            [node] => node,
            _ => {
                let (early, late) = nodes.split_at(nodes.len() / 2);
                let (early, late) = (self.folded(early, start, join), self.folded(late, start, join));
                join(self, early, late)
            }
        }
    }

    pub fn joined(&mut self, op: Op, nodes: &[NodeId], start: NodeId) -> NodeId {
        self.folded(nodes, start, &|this, a, b| this.nodes.binary(op, a, b))
    }

    /// The value of the first pair whose condition holds, or else of the last.
    pub fn first_of(&mut self, pairs: &[(NodeId, NodeId)]) -> NodeId {
        let (early, late) = match *pairs {
            [] => return NodeId::FALSE,
            [(_, value)] => return value,
            _ => pairs.split_at(if pairs.len() <= 8 { 1 } else { pairs.len() / 2 }),
        };
        let is_early =
            self.joined(Op::Or, &early.iter().map(|pair| pair.0).collect::<Vec<_>>(), NodeId::FALSE);
        let (early, late) = (self.first_of(early), self.first_of(late));
        self.nodes.select(is_early, early, late)
    }

    /// Where a node is not in a range.
    pub fn outside(&mut self, node: NodeId, range: Interval) -> NodeId {
        if range.covers(self.nodes.range(node)) {
            return NodeId::FALSE;
        }
        let is_inside = self.nodes.member(node, [range]);
        self.nodes.not(is_inside)
    }

    /// The nearest value within a range.
    pub fn clamped(&mut self, mut node: NodeId, range: Interval) -> NodeId {
        if self.nodes.range(node).low < range.low {
            node = self.with_constant(Op::Max, node, range.low);
        }
        if self.nodes.range(node).high > range.high {
            node = self.with_constant(Op::Min, node, range.high);
        }
        node
    }
}
