//! What one kernel is to do, and what must be worked out before it runs.

use std::ops::Range;

use rustc_hash::FxHashSet;

use crate::base::diagnostic::Span;
use crate::grid::geometry::{ORIGIN, Point};
use crate::ir::semantics::horizon::is_local;
use crate::ir::{
    Action, BatchId, Finding, Interval, Node, NodeId, Nodes, Op, Program, Reduction, Role, SlotId,
};

/// Fusing more than this many writes saves little, and their reach adds up.
const MOST_FUSED_WRITES: usize = 32;

#[derive(Clone, Debug)]
pub enum Task {
    /// Some actions of a batch. Its results are the slots that they leave changed.
    Actions(BatchId, Range<usize>),
    /// An assignment of nothing but what searches have found, which needs no circuit.
    Findings(Vec<(SlotId, NodeId)>),
    /// Some fields, which on an endless grid must be uniform unless the task `is_raw`.
    Fields { roots: Vec<Root>, is_raw: bool, span: Span },
}

/// A field to compute. With a step, it is a bool that is made false wherever that step would leave a finite grid.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Root {
    pub node: NodeId,
    pub step: Point,
}

impl From<NodeId> for Root {
    fn from(node: NodeId) -> Self {
        Self { node, step: ORIGIN }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Input {
    Slot(SlotId),
    /// A field that no circuit computes.
    Leaf(NodeId),
    Scalar(NodeId),
    /// The scalar that says which choice of a move comes first.
    Rotation(NodeId),
    /// The rectangle of a mask that movers wrap in.
    Region(NodeId, Span),
}

impl Input {
    pub fn slot(self) -> Option<SlotId> {
        if let Self::Slot(slot) = self { Some(slot) } else { None }
    }

    /// The node that is worked out for it.
    pub fn node(self) -> Option<NodeId> {
        match self {
            Self::Slot(_) => None,
            Self::Leaf(id) | Self::Scalar(id) | Self::Rotation(id) | Self::Region(id, _) => Some(id),
        }
    }
}

/// Two kinds of node that are far cheaper whole than their first operand is by itself.
pub enum Shortcut {
    /// A random number is below a scalar: the first few of its bits nearly always decide.
    Chance { key: NodeId, bits: u32, below: NodeId },
    /// A ray passes an odd number of cells where a bool holds: one plane in place of a count.
    Parity(NodeId),
}

pub fn shortcut(nodes: &Nodes, id: NodeId) -> Option<Shortcut> {
    let Node::Binary(op, a, b) = nodes[id] else { return None };
    match (op, &nodes[a], nodes.value(b)) {
        (Op::Lt, &Node::Random { key, bits }, _) if !nodes.is_field(b) => {
            Some(Shortcut::Chance { key, bits, below: b })
        }
        (Op::Mod, &Node::Ray { reduction: Reduction::SUM, value, overflows: false, .. }, Some(2)) => {
            (nodes.range(value) == Interval::BOOL).then_some(Shortcut::Parity(a))
        }
        _ => None,
    }
}

/// Whether a circuit computes the node from its operands.
pub fn is_wired(nodes: &Nodes, id: NodeId) -> bool {
    is_local(nodes, id) && shortcut(nodes, id).is_none()
}

/// What an action assigns, if that is only uniform fields that searches have found, each to a `let` of its range.
fn findings<'a>(program: &Program, action: &'a Action) -> Option<&'a [(SlotId, NodeId)]> {
    let Action::Assign(pairs, _) = action else { return None };
    let is_finding = |&(slot, id): &(SlotId, NodeId)| {
        matches!(program.nodes[id], Node::Found(_, finding, _) if finding != Finding::Region)
            && program.slot(slot).range.covers(program.nodes.range(id))
            && program.slot(slot).role != Role::Declared
    };
    pairs.iter().all(is_finding).then_some(pairs)
}

fn inputs_of(nodes: &Nodes, roots: impl IntoIterator<Item = NodeId>) -> impl Iterator<Item = Input> {
    let mut parts = nodes.reachable(roots, |id| is_wired(nodes, id));
    // On an endless grid, a chance has a background only if its bound makes it certain.
    let bound = |&id: &NodeId| {
        if let Some(Shortcut::Chance { below, .. }) = shortcut(nodes, id) { Some(below) } else { None }
    };
    let bounds: Vec<NodeId> = parts.iter().filter_map(bound).collect();
    parts.extend(bounds);
    parts.sort_unstable();
    parts.dedup();
    parts.into_iter().filter(|&id| !is_wired(nodes, id)).filter_map(|id| match nodes[id] {
        Node::Const(_) => None,
        Node::Load(slot) => Some(Input::Slot(slot)),
        _ if nodes.facts(id).is_field => Some(Input::Leaf(id)),
        _ => Some(Input::Scalar(id)),
    })
}

fn action_inputs(nodes: &Nodes, action: &Action) -> Vec<Input> {
    let Action::Move(movement) = action else { return inputs_of(nodes, action.nodes()).collect() };
    let region = movement.region.map(|mask| Input::Region(mask, movement.span));
    let rotation = nodes.value(movement.rotation).is_none().then_some(Input::Rotation(movement.rotation));
    inputs_of(nodes, movement.fields())
        .chain(action.writes().into_iter().map(Input::Slot))
        .chain(region)
        .chain(rotation)
        .collect()
}

impl Task {
    /// Cuts a batch wherever an action needs something worked out from a slot that an earlier one wrote.
    pub fn split(program: &Program, batch: BatchId) -> Vec<(Self, Vec<Input>)> {
        let (actions, nodes) = (&program.batches[batch.index()], &program.nodes);
        let (mut tasks, mut start, mut inputs) = (Vec::new(), 0, Inputs::default());
        for (index, action) in actions.iter().enumerate() {
            if let Some(pairs) = findings(program, action) {
                let before = (Self::Actions(batch, start..index), std::mem::take(&mut inputs).list);
                tasks.extend((start < index).then_some(before));
                tasks.push((Self::Findings(pairs.to_vec()), Vec::new()));
                start = index + 1;
                continue;
            }
            let own = action_inputs(nodes, action);
            let worked_out = own.iter().copied().filter_map(Input::node);
            let is_stale = || nodes.reads(worked_out).0.iter().any(|slot| inputs.written.contains(slot));
            let is_full = inputs.writes >= MOST_FUSED_WRITES && !matches!(action, Action::Drop(_));
            if inputs.writes > 0 && (is_full || is_stale()) {
                tasks.push((Self::Actions(batch, start..index), std::mem::take(&mut inputs).list));
                start = index;
            }
            inputs.add(own, action);
        }
        tasks.extend(
            (start < actions.len()).then_some((Self::Actions(batch, start..actions.len()), inputs.list)),
        );
        tasks
    }

    /// One action by itself.
    pub fn single(program: &Program, batch: BatchId, index: usize) -> (Self, Vec<Input>) {
        let (action, mut inputs) = (&program.batches[batch.index()][index], Inputs::default());
        inputs.add(action_inputs(&program.nodes, action), action);
        (Self::Actions(batch, index..index + 1), inputs.list)
    }

    pub fn fields(nodes: &Nodes, roots: Vec<Root>, is_raw: bool, span: Span) -> (Self, Vec<Input>) {
        let inputs = inputs_of(nodes, roots.iter().map(|root| root.node)).collect();
        (Self::Fields { roots, is_raw, span }, inputs)
    }

    pub fn roots(&self) -> &[Root] {
        if let Self::Fields { roots, .. } = self { roots } else { &[] }
    }

    pub fn actions<'a>(&self, program: &'a Program) -> &'a [Action] {
        match self {
            Self::Actions(batch, range) => &program.batches[batch.index()][range.clone()],
            Self::Findings(_) | Self::Fields { .. } => &[],
        }
    }
}

/// The inputs of a run of actions, each once, less the slots that it writes before it reads them.
#[derive(Default)]
struct Inputs {
    list: Vec<Input>,
    seen: FxHashSet<Input>,
    written: FxHashSet<SlotId>,
    writes: usize,
}

impl Inputs {
    fn add(&mut self, inputs: Vec<Input>, action: &Action) {
        let is_new = |input: &Input| {
            !matches!(input, Input::Slot(slot) if self.written.contains(slot)) && self.seen.insert(*input)
        };
        self.list.extend(inputs.into_iter().filter(is_new));
        let written = action.writes();
        self.writes += usize::from(!written.is_empty());
        self.written.extend(written);
    }
}
