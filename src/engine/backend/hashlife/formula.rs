//! One step of a rule at one cell, as a list of operations on the cells around it.

use indexmap::IndexSet;
use rustc_hash::FxHashMap;

use super::automaton::{Automaton, constant};
use crate::base::recursion::deeper;
use crate::engine::Vars;
use crate::grid::geometry::{self, ORIGIN, Point};
use crate::ir::semantics::pointwise::renumbered;
use crate::ir::{Action, Fold, Node, NodeId, Op, Program, SlotId};

const MOST_OPERATIONS: usize = 20_000;

pub struct CellStep {
    /// The cells that it reads, from its own, which comes first.
    pub offsets: Vec<Point>,
    /// Operands are positions in this list.
    operations: Vec<Operation>,
    /// For each layer, its next value.
    results: Vec<NodeId>,
    failing: Vec<NodeId>,
}

enum Operation {
    Read { offset: usize, layer: usize },
    Pointwise(Node),
}

impl CellStep {
    /// Unless the phase moves cells, reads a coordinate, or is very long.
    pub fn of(program: &Program, automaton: &Automaton, phase: usize) -> Option<Self> {
        let batches = automaton.phases[phase].batches.iter();
        let actions: Vec<_> = batches
            .flat_map(|(batch, vars)| program.batches[batch.index()].iter().map(move |action| (action, vars)))
            .collect();
        let (offsets, operations, known) = ([ORIGIN].into(), Vec::new(), FxHashMap::default());
        let mut writer = Writer { program, automaton, actions: &actions, offsets, operations, known };
        let mut failing = Vec::new();
        for (at, (action, _)) in actions.iter().enumerate() {
            match action {
                Action::Check(check) => failing.push(writer.value(check.failing, at, ORIGIN)?),
                Action::Move(_) => return None,
                _ => {}
            }
        }
        let results = automaton.layers.iter().map(|layer| writer.slot(layer.slot, actions.len(), ORIGIN));
        let results = results.collect::<Option<_>>()?;
        Some(Self {
            offsets: writer.offsets.into_iter().collect(),
            operations: writer.operations,
            results,
            failing,
        })
    }

    /// Each layer's next value, unless a check fails. `read` gives a layer's value at one of the offsets.
    pub fn run(
        &self,
        values: &mut Vec<i64>,
        read: impl Fn(usize, usize) -> i64,
    ) -> Option<impl Iterator<Item = i64>> {
        values.clear();
        for operation in &self.operations {
            values.push(match operation {
                &Operation::Read { offset, layer } => read(offset, layer),
                Operation::Pointwise(node) => node.pointwise(|operand| values[operand.index()]).unwrap_or(0),
            });
        }
        let values = &*values;
        self.failing
            .iter()
            .all(|id| values[id.index()] == 0)
            .then(|| self.results.iter().map(|id| values[id.index()]))
    }
}

struct Writer<'a> {
    program: &'a Program,
    automaton: &'a Automaton,
    actions: &'a [(&'a Action, &'a Vars)],
    offsets: IndexSet<Point>,
    operations: Vec<Operation>,
    known: FxHashMap<(NodeId, usize, Point), NodeId>,
}

impl Writer<'_> {
    fn push(&mut self, operation: Operation) -> Option<NodeId> {
        self.operations.push(operation);
        (self.operations.len() <= MOST_OPERATIONS).then_some(NodeId(self.operations.len() as u32 - 1))
    }

    /// A slot at some cell, after so many of the actions.
    fn slot(&mut self, slot: SlotId, done: usize, offset: Point) -> Option<NodeId> {
        let written =
            self.actions[..done].iter().enumerate().rev().find_map(|(at, (action, _))| match action {
                Action::Assign(pairs, _) => pairs.iter().find(|pair| pair.0 == slot).map(|pair| (pair.1, at)),
                _ => None,
            });
        if let Some((id, at)) = written {
            return self.value(id, at, offset);
        }
        let layer = self.automaton.layers.iter().position(|layer| layer.slot == slot)?;
        let offset = self.offsets.insert_full(offset).0;
        self.push(Operation::Read { offset, layer })
    }

    /// A node at some cell, after so many of the actions.
    fn value(&mut self, id: NodeId, done: usize, offset: Point) -> Option<NodeId> {
        if let Some(&known) = self.known.get(&(id, done, offset)) {
            return Some(known);
        }
        let value = deeper(|| self.work_out(id, done, offset))?;
        self.known.insert((id, done, offset), value);
        Some(value)
    }

    fn work_out(&mut self, id: NodeId, done: usize, offset: Point) -> Option<NodeId> {
        let (program, vars): (_, &Vars) = (self.program, self.actions[done].1);
        let node = match &program.nodes[id] {
            _ if !program.nodes.facts(id).is_field => Node::Const(constant(program, id, vars)),
            &Node::Load(slot) => return self.slot(slot, done, offset),
            &Node::Shift(value, by) => return self.value(value, done, geometry::add(offset, by)),
            Node::Window { reduction, value, neighbourhood } => {
                let op = match reduction.fold {
                    Fold::Sum => Op::Add,
                    Fold::Product => Op::Mul,
                    Fold::Min => Op::Min,
                    Fold::Max => Op::Max,
                };
                let start = self.push(Operation::Pointwise(Node::Const(reduction.start)))?;
                return neighbourhood.offsets().try_fold(start, |total, by| {
                    let next = self.value(*value, done, geometry::add(offset, by))?;
                    self.push(Operation::Pointwise(Node::Binary(op, total, next)))
                });
            }
            node => {
                node.pointwise(|_| 0)?;
                let mut operands = Vec::new();
                node.operands(|operand| operands.push(operand));
                operands.into_iter().try_for_each(|operand| self.value(operand, done, offset).map(drop))?;
                renumbered(node, |operand| self.known[&(operand, done, offset)])
            }
        };
        self.push(Operation::Pointwise(node))
    }
}
