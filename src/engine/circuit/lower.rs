//! Lowers nodes and actions to a circuit. Later actions read the wires that earlier ones assigned, so a whole
//! run of them becomes one circuit.

use rustc_hash::FxHashMap;

use super::gates::{Circuit, Wire};
use super::number::Number;
use crate::base::recursion::deeper;
use crate::engine::store::depth::width;
use crate::grid::geometry::Grid;
use crate::ir::{Interval, List, Node, NodeId, Op, Program, SlotId};

pub struct Lowering<'a> {
    pub program: &'a Program,
    pub circuit: Circuit,
    /// The values of the nodes that are worked out before the circuit runs.
    pub leaves: FxHashMap<NodeId, Number>,
    /// Each slot's value after the actions so far.
    pub slots: FxHashMap<SlotId, Number>,
    /// Where a check has failed.
    pub failing: Wire,
    numbers: FxHashMap<NodeId, Number>,
}

impl<'a> Lowering<'a> {
    pub fn new(program: &'a Program, grid: Grid) -> Self {
        let (leaves, slots, numbers) = Default::default();
        Self { program, circuit: Circuit::new(grid), leaves, slots, failing: Wire::FALSE, numbers }
    }

    pub fn slot(&self, slot: SlotId) -> Number {
        self.slots[&slot].clone()
    }

    pub fn assign(&mut self, changes: Vec<(SlotId, Number)>) {
        for (slot, number) in changes {
            // A value outside the slot's range has failed a check, so only the bits of the range matter.
            let (own, allowed) = (number.range(), self.program.slot(slot).range);
            let number = if allowed.covers(own) {
                number
            } else {
                let range = Interval::new(
                    own.low.clamp(allowed.low, allowed.high),
                    own.high.clamp(allowed.low, allowed.high),
                );
                Number::from_bits(
                    &self.circuit.bits(&number, width(range.low.into(), range.high.into())),
                    range,
                )
            };
            self.slots.insert(slot, number);
        }
        self.numbers.clear();
    }

    pub fn truth(&mut self, id: NodeId) -> Wire {
        let number = self.number(id);
        self.circuit.truth(&number)
    }

    pub fn number(&mut self, id: NodeId) -> Number {
        match self.program.nodes[id] {
            Node::Const(value) => return Number::constant(value),
            Node::Load(slot) => return self.slot(slot),
            _ => {}
        }
        if let Some(number) = self.leaves.get(&id).or_else(|| self.numbers.get(&id)) {
            return number.clone();
        }
        let number = deeper(|| self.lower(id));
        self.numbers.insert(id, number.clone());
        number
    }

    fn lower(&mut self, id: NodeId) -> Number {
        match &self.program.nodes[id] {
            &Node::Not(a) => Number::bit(!self.truth(a)),
            &Node::Binary(op, a, b) => {
                let (a, b) = (self.number(a), self.number(b));
                self.binary(op, &a, &b)
            }
            &Node::Select(condition, yes, no) => {
                let condition = self.truth(condition);
                if let Some(holds) = condition.value() {
                    return self.number(if holds { yes } else { no });
                }
                let (yes, no) = (self.number(yes), self.number(no));
                self.circuit.select(condition, &yes, &no)
            }
            Node::Member(value, set) => {
                let value = self.number(*value);
                Number::bit(self.circuit.member(&value, set))
            }
            &Node::Shift(value, offset) => {
                let value = self.number(value);
                self.circuit.map_bits(&value, |circuit, wire| circuit.shift(wire, offset))
            }
            Node::Window { reduction, value, neighbourhood } => {
                let value = self.number(*value);
                let total = self.circuit.window(*reduction, &value, neighbourhood);
                self.circuit.tamed(total)
            }
            &Node::Item { list: List::Fixed(ref items), index, range, .. } => {
                let index = self.number(index);
                self.circuit.look_up(items, &index, range.nearest(0))
            }
            _ => unreachable!("every other node is a leaf"),
        }
    }

    fn binary(&mut self, op: Op, a: &Number, b: &Number) -> Number {
        if let (Some(a), Some(b)) = (a.value(), b.value()) {
            return Number::constant(op.apply(a, b));
        }
        let (circuit, range) = (&mut self.circuit, a.range().apply(op, b.range()));
        if let Some(value) = range.value() {
            return Number::constant(value);
        }
        let are_bools = Interval::BOOL.covers(a.range().hull(b.range()));
        let exact = match op {
            Op::And | Op::Or | Op::Min | Op::Max if are_bools || matches!(op, Op::And | Op::Or) => {
                let (a, b) = (circuit.truth(a), circuit.truth(b));
                return Number::bit(if matches!(op, Op::And | Op::Min) {
                    circuit.and(a, b)
                } else {
                    circuit.or(a, b)
                });
            }
            Op::Eq => return Number::bit(circuit.equal(a, b)),
            Op::Lt => return Number::bit(circuit.less(a, b)),
            Op::Add | Op::AddOverflows => a.plus(b),
            Op::Sub | Op::SubOverflows => a.minus(b),
            Op::Mul | Op::MulOverflows => circuit.product(a, b),
            Op::Div => circuit.divide(a, b).0,
            Op::Mod => circuit.divide(a, b).1,
            Op::Min | Op::Max | Op::And | Op::Or => {
                let less = circuit.less(a, b);
                circuit.select(less.flipped(op == Op::Max), a, b)
            }
            Op::Mix | Op::Decimal(_) => unreachable!("keys and decimals are scalars"),
        };
        match op {
            Op::AddOverflows | Op::SubOverflows | Op::MulOverflows => Number::bit(circuit.overflows(&exact)),
            _ => circuit.tamed(exact).known_within(range),
        }
    }
}
