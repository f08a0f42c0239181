//! Compiles nodes: a scalar, or a field at one cell, from only the cells that it reads there.

use rustc_hash::FxHashMap;

use super::code::{Instruction as I, Place, Register};
use super::compile::Compiler;
use crate::base::recursion::deeper;
use crate::grid::geometry::{AXES, Point};
use crate::ir::{Fold, List, Node, NodeId, Nodes, Op, SlotId, VarId};

/// A wider window is left to the engine within, and so is a field that would take more nodes than `MOST_NODES`.
const MOST_NEIGHBOURS: i64 = 128;
const MOST_NODES: i64 = 4096;

/// The values that registers still hold, each with the variables and the slots that it has read, as bits that many share.
#[derive(Clone, Default)]
pub struct Known(FxHashMap<(NodeId, Option<Place>), (Register, u64)>);

fn var_bit(var: VarId) -> u64 {
    1 << (var.0 % 48)
}

fn slot_bit(slot: SlotId) -> u64 {
    1 << (48 + slot.0 % 16)
}

impl Known {
    /// A field at a cell goes too, since the cell's registers may be the variable's.
    pub fn forget_var(&mut self, var: VarId) {
        self.0.retain(|(_, place), (_, reads)| place.is_none() && *reads & var_bit(var) == 0);
    }

    pub fn forget_slot(&mut self, slot: SlotId) {
        self.0.retain(|_, (_, reads)| *reads & slot_bit(slot) == 0);
    }

    /// Keeps what has held since an earlier time, on whichever path the run has taken.
    pub fn keep_only(&mut self, before: &Self) {
        self.0.retain(|key, value| before.0.get(key) == Some(value));
    }
}

/// Whether the fields can be worked out at a cell from a few cells near it.
pub fn is_near(nodes: &Nodes, fields: Vec<NodeId>) -> bool {
    let mut costs = FxHashMap::<NodeId, i64>::default();
    let parts = nodes.reachable(fields, |id| nodes.is_field(id));
    parts.iter().all(|&id| {
        let mut cost = 1;
        match &nodes[id] {
            _ if !nodes.is_field(id) => return true,
            Node::Ray { .. } | Node::Per { .. } | Node::Found(..) => return false,
            Node::Window { neighbourhood, .. } if neighbourhood.count() > MOST_NEIGHBOURS => return false,
            node => node.operands(|operand| cost = cost.max(costs.get(&operand).copied().unwrap_or(1))),
        }
        // How many cells away from this one the costliest operand is read at.
        cost *= match &nodes[id] {
            Node::Window { neighbourhood, .. } => neighbourhood.count(),
            Node::Shift(..) | Node::Slide(..) | Node::Sample(..) => 2,
            _ => 1,
        };
        costs.insert(id, cost);
        cost <= MOST_NODES
    })
}

impl Compiler<'_> {
    pub fn result(&mut self, instruction: impl FnOnce(Register) -> I) -> Register {
        let register = self.fresh(1);
        self.emit(instruction(register));
        register
    }

    pub fn remember(&mut self, id: NodeId, place: Option<Place>, register: Register) {
        let (slots, vars) = self.program.nodes.reads([id]);
        let reads = slots
            .into_iter()
            .map(slot_bit)
            .chain(vars.into_iter().map(var_bit))
            .fold(0, |all, bit| all | bit);
        if self.known.0.len() < MOST_NODES as usize {
            self.known.0.insert((id, place), (register, reads));
        }
    }

    /// Whether a scalar asks nothing of the engine within, and so cannot fail.
    pub fn is_light(&self, scalar: NodeId) -> bool {
        let nodes = &self.program.nodes;
        nodes.reachable([scalar], |_| true).into_iter().all(|id| match nodes[id] {
            Node::Reduce(..) => self.small.is_some(),
            Node::Bound { .. } => false,
            Node::Peek(field, _) => is_near(nodes, vec![field]),
            _ => true,
        })
    }

    pub fn apply(&mut self, op: Op, a: Register, b: Register) -> Register {
        self.result(|to| match op {
            Op::Add => I::Add(to, a, b),
            Op::Sub => I::Sub(to, a, b),
            Op::Mul => I::Mul(to, a, b),
            Op::Min | Op::And => I::Min(to, a, b),
            Op::Max | Op::Or => I::Max(to, a, b),
            Op::Eq => I::Eq(to, a, b),
            Op::Lt => I::Lt(to, a, b),
            Op::Mod => I::Mod(to, a, b),
            _ => I::Apply(to, op, a, b),
        })
    }

    pub fn scalar(&mut self, id: NodeId) -> Register {
        self.value(id, None)
    }

    /// A field at a cell of the grid.
    pub fn at(&mut self, id: NodeId, place: Place) -> Register {
        self.value(id, Some(place).filter(|_| self.program.nodes.is_field(id)))
    }

    fn value(&mut self, id: NodeId, place: Option<Place>) -> Register {
        match (&self.program.nodes[id], place) {
            (&Node::Const(value), _) => self.constant(value),
            (&Node::Var(var), _) => self.var(var),
            (&Node::Coordinate(axis), Some(place)) => place[axis],
            _ if let Some(&(register, _)) = self.known.0.get(&(id, place)) => register,
            // The procedure is given up once the registers have run out.
            _ if self.free > usize::from(Register::MAX) => 0,
            _ => {
                let register = deeper(|| self.compute(id, place));
                self.remember(id, place, register);
                register
            }
        }
    }

    fn compute(&mut self, id: NodeId, place: Option<Place>) -> Register {
        let (nodes, here) = (&self.program.nodes, place.unwrap_or_default());
        let is_guard = matches!(nodes[id], Node::Select(..) | Node::Binary(Op::And | Op::Or, ..));
        match nodes[id] {
            // A guard decides whether the failure of a total counts.
            _ if is_guard && place.is_none() && !self.is_light(id) => self.heavy(|to| I::Scalar(to, id)),
            Node::Not(a) => {
                let a = self.at(a, here);
                self.result(|to| I::Not(to, a))
            }
            Node::Binary(op, a, b) => {
                let [a, b] = [a, b].map(|id| self.at(id, here));
                self.apply(op, a, b)
            }
            Node::Select(condition, a, b) => {
                let [condition, a, b] = [condition, a, b].map(|id| self.at(id, here));
                self.result(|to| I::Select(to, condition, a, b))
            }
            Node::Member(a, ref set) if let [only] = set[..] => {
                let (a, low, high) = (self.at(a, here), self.constant(only.low), self.constant(only.high));
                self.result(|to| I::Between(to, a, low, high))
            }
            Node::Item { list: List::Held(list), index, range, .. } => {
                let (index, beyond) = (self.at(index, here), self.constant(range.nearest(0)));
                self.result(|to| I::Item(to, list, index, beyond))
            }
            Node::Member(a, _) | Node::Item { index: a, .. } => {
                let a = self.at(a, here);
                self.result(|to| I::Pointwise(to, id, a))
            }
            Node::Length(list) => self.result(|to| I::Length(to, list)),
            Node::Load(slot) => self.result(|to| I::Read(to, slot, here)),
            Node::Random { key, bits } => {
                let key = self.scalar(key);
                self.result(|to| I::Random(to, key, bits as u8, here))
            }
            Node::Peek(field, cell) | Node::Sample(field, cell) => {
                let cell = cell.map(|id| self.at(id, here));
                self.is_stepwise = true;
                if !is_near(nodes, vec![field]) {
                    return self.heavy(|to| I::Field(to, field, cell));
                }
                let value = self.at(field, cell);
                if matches!(nodes[field], Node::Load(_)) {
                    return value;
                }
                let (is_on_grid, zero) = (self.result(|to| I::OnGrid(to, cell)), self.constant(0));
                self.result(|to| I::Select(to, is_on_grid, value, zero))
            }
            Node::Shift(value, offset) => self.neighbour(value, here, offset, 0),
            Node::Slide(value, offset) => {
                let offset = offset.map(|id| self.scalar(id));
                self.beside(value, here, offset, 0)
            }
            Node::Window { reduction, value, ref neighbourhood } => {
                let op = match reduction.fold {
                    Fold::Min => Op::Min,
                    Fold::Max => Op::Max,
                    Fold::Sum | Fold::Product => Op::Add,
                };
                neighbourhood.offsets().fold(self.constant(reduction.start), |total, offset| {
                    let part = self.neighbour(value, here, offset, reduction.start);
                    self.apply(op, total, part)
                })
            }
            Node::Reduce(reduction, field)
                if let Some(small) = self.small
                    && let Some(total) = self.total_in_words(small, reduction, field) =>
            {
                total
            }
            _ => self.heavy(|to| I::Scalar(to, id)),
        }
    }

    fn heavy(&mut self, instruction: impl FnOnce(Register) -> I) -> Register {
        self.is_heavy = true;
        self.result(instruction)
    }

    fn neighbour(&mut self, field: NodeId, from: Place, offset: Point, beyond: i64) -> Register {
        let offset = offset.map(|c| self.constant(c));
        self.beside(field, from, offset, beyond)
    }

    /// A field at the cell that lies an offset away, or else `beyond` if a wall is in the way.
    fn beside(&mut self, field: NodeId, from: Place, offset: Place, beyond: i64) -> Register {
        let first = self.fresh(AXES + 1);
        self.emit(I::Step(first, from, offset));
        let value = self.at(field, std::array::from_fn(|axis| first + axis as Register));
        let beyond = self.constant(beyond);
        self.result(|to| I::Select(to, first + AXES as Register, value, beyond))
    }
}
