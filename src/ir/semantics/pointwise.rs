//! Evaluates the pointwise nodes above some inputs, again and again for other values of those.

use crate::ir::{Interval, Node, NodeId, Nodes};

/// Nodes copied out of the program and numbered from 0: the inputs, then the operations on them.
pub struct Pointwise {
    /// Those that read the asking cell of a ray come last.
    pub inputs: Vec<NodeId>,
    steps: Vec<Node>,
    /// One for each input, then for each step.
    pub values: Vec<i64>,
    roots: Vec<usize>,
}

impl Pointwise {
    /// Follows the roots down through the pointwise nodes for which `enter` holds.
    pub fn new(nodes: &Nodes, roots: &[NodeId], enter: impl Fn(NodeId) -> bool) -> Self {
        let enter = |id: NodeId| nodes[id].is_pointwise() && enter(id);
        let rank = |id: NodeId| (if enter(id) { 2 } else { nodes.facts(id).has_here.into() }, id);
        let mut parts: Vec<(u8, NodeId)> =
            nodes.reachable(roots.to_vec(), enter).into_iter().map(rank).collect();
        parts.sort_unstable();
        let at = |id: NodeId| parts.binary_search(&rank(id)).unwrap_or_default();
        let (inputs, steps) = parts.split_at(parts.partition_point(|part| part.0 < 2));
        Self {
            inputs: inputs.iter().map(|part| part.1).collect(),
            steps: steps.iter().map(|part| renumbered(&nodes[part.1], |id| NodeId(at(id) as u32))).collect(),
            values: vec![0; parts.len()],
            roots: roots.iter().map(|&root| at(root)).collect(),
        }
    }

    pub fn cost(&self) -> usize {
        self.values.len()
    }

    /// Computes every step from the inputs' `values`, and gives the value of each root by its position.
    #[inline]
    pub fn run(&mut self) -> impl Fn(usize) -> i64 {
        for (step, at) in self.steps.iter().zip(self.inputs.len()..) {
            self.values[at] = step.pointwise(|operand| self.values[operand.index()]).unwrap_or(0);
        }
        |root| self.values[self.roots[root]]
    }

    /// The value of the first root.
    pub fn evaluate(&mut self, mut input: impl FnMut(NodeId) -> i64) -> i64 {
        self.inputs.iter().zip(&mut self.values).for_each(|(&id, value)| *value = input(id));
        self.run()(0)
    }

    /// The range of the first root.
    pub fn range(&self, nodes: &Nodes, input: impl Fn(NodeId) -> Interval) -> Interval {
        let mut ranges: Vec<Interval> = self.inputs.iter().copied().map(input).collect();
        for step in &self.steps {
            ranges.push(nodes.range_from(step, |operand| ranges[operand.index()]));
        }
        ranges[self.roots[0]]
    }
}

/// A pointwise node with other operands.
pub fn renumbered(node: &Node, of: impl Fn(NodeId) -> NodeId) -> Node {
    match *node {
        Node::Not(a) => Node::Not(of(a)),
        Node::Binary(op, a, b) => Node::Binary(op, of(a), of(b)),
        Node::Select(condition, a, b) => Node::Select(of(condition), of(a), of(b)),
        Node::Member(a, ref set) => Node::Member(of(a), set.clone()),
        Node::Item { ref list, index, range, is_uniform } => {
            Node::Item { list: list.clone(), index: of(index), range, is_uniform }
        }
        _ => node.clone(),
    }
}
