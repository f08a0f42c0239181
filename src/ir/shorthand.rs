//! Shorthands that build nodes from nodes. None of them can fail, or leaves a check.

use super::{Interval, Node, NodeId, Nodes, Op, Reduction};

impl Nodes {
    pub fn and_not(&mut self, a: NodeId, b: NodeId) -> NodeId {
        let unless = self.not(b);
        self.and(a, unless)
    }

    /// An operation whose second operand is a constant.
    pub fn with_constant(&mut self, op: Op, node: NodeId, value: i64) -> NodeId {
        let value = self.constant(value);
        self.binary(op, node, value)
    }

    /// A scalar: whether the condition holds at any cell.
    pub fn anywhere(&mut self, condition: NodeId) -> NodeId {
        if self.is_field(condition) { self.add(Node::Reduce(Reduction::ANY, condition)) } else { condition }
    }

    pub fn joined(&mut self, op: Op, nodes: &[NodeId], start: NodeId) -> NodeId {
        balanced(nodes, start, &mut |a, b| self.binary(op, a, b))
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
        self.select(is_early, early, late)
    }

    /// Where a node is not in a range.
    pub fn outside(&mut self, node: NodeId, range: Interval) -> NodeId {
        if range.covers(self.range(node)) {
            return NodeId::FALSE;
        }
        let is_inside = self.member(node, [range]);
        self.not(is_inside)
    }

    /// The nearest value within a range.
    pub fn clamped(&mut self, mut node: NodeId, range: Interval) -> NodeId {
        if self.range(node).low < range.low {
            node = self.with_constant(Op::Max, node, range.low);
        }
        if self.range(node).high > range.high {
            node = self.with_constant(Op::Min, node, range.high);
        }
        node
    }
}

/// Folds nodes as a balanced tree, so that a long list makes no deep one.
pub fn balanced(nodes: &[NodeId], start: NodeId, join: &mut dyn FnMut(NodeId, NodeId) -> NodeId) -> NodeId {
    let [_, _, ..] = nodes else { return nodes.first().copied().unwrap_or(start) };
    let (early, late) = nodes.split_at(nodes.len() / 2);
    let (early, late) = (balanced(early, start, join), balanced(late, start, join));
    join(early, late)
}
