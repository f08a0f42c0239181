//! Maps a circuit to the operations that a back end has: three-input gates, slides and adders.
//!
//! Wide tables are built from gates, a gate takes in the gates that feed it while it has inputs to spare, and a
//! parity and a majority of the same wires become one adder. The result holds for any layout of the planes.

use rustc_hash::FxHashMap;

use super::gates::{Circuit, Gate, RowOffset, Shuffle, Source, Wire, Wires, flatten};
use super::truth::{self, A, B, C, MAJORITY, PARITY, Recipe, Table};
use crate::grid::geometry::{self, ORIGIN, Point, Rect};

/// One operation. Its operands and results are values, which are numbered as the circuit's gates were.
#[derive(Clone, Debug)]
pub struct Operation {
    pub operator: Operator,
    pub operands: Wires,
    pub results: [u32; 2],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Source(Source),
    Gate(u8),
    Slide(i64),
    Add,
    /// An adder whose last operand is inverted for the carry.
    Borrow,
    /// An adder of a cell and those so far to its west and east.
    AddRow(i64),
    Far(Point),
    Rejoin,
    Shuffle {
        shuffle: usize,
        back: bool,
    },
}

impl Operator {
    /// Whether the operation needs its whole operand at once.
    pub fn is_global(self) -> bool {
        matches!(self, Self::Far(_) | Self::Rejoin | Self::Shuffle { .. })
    }
}

pub struct Netlist {
    /// Operands first.
    pub operations: Vec<Operation>,
    /// None is inverted, or a source.
    pub outputs: Vec<Wire>,
    /// For each value, the offsets from an output's cell at which it is needed.
    pub needed: Vec<Rect>,
    pub shuffles: Vec<Shuffle>,
    /// How far past the grid's edge any value is needed.
    pub reach: Point,
    /// Whether some operation needs its whole operand at once.
    pub is_global: bool,
    /// Whether it reads a mask, which is not uniform on an endless grid.
    pub has_masks: bool,
}

impl Netlist {
    pub fn new(mut circuit: Circuit, outputs: &[Wire]) -> Self {
        let (mut gates, mut outputs) = (narrow(&mut circuit, outputs), outputs.to_vec());
        // An output that is not plainly a gate's gets one of its own.
        for output in &mut outputs {
            if output.inverted || output.gate == 0 || matches!(gates[output.gate as usize], Gate::Source(_)) {
                let (table, wires) = flatten(A, &[*output], |_| None).expect("there is one wire");
                gates.push(Gate::Logic(table, wires));
                *output = Wire::to(gates.len() as u32 - 1);
            }
        }
        // A shuffle reads the scratch buffer, so a source is copied there first.
        for index in 0..gates.len() {
            if let Gate::Shuffle { wire, shuffle, back } = gates[index]
                && matches!(gates[wire.gate as usize], Gate::Source(_))
            {
                gates.push(Gate::Logic(
                    if wire.inverted { !A } else { A },
                    [Wire { inverted: false, ..wire }][..].into(),
                ));
                gates[index] = Gate::Shuffle { wire: Wire::to(gates.len() as u32 - 1), shuffle, back };
            }
        }
        absorb(&mut gates, &outputs);
        let operations = operations(&gates, &outputs);
        let operators = || operations.iter().map(|operation| operation.operator);
        let mut netlist = Self {
            is_global: operators().any(Operator::is_global),
            has_masks: operators().any(|operator| matches!(operator, Operator::Source(Source::Mask(_)))),
            operations,
            outputs,
            needed: vec![Rect::EMPTY; gates.len()],
            shuffles: circuit.shuffles,
            reach: ORIGIN,
        };
        netlist.find_needs();
        netlist
    }

    /// The same for cells that all lie in one row, where `distance` says how far along it an offset leads.
    pub fn in_one_row(&self, distance: impl Fn(Point) -> i64) -> Self {
        let (mut operations, mut slides) = (Vec::new(), FxHashMap::default());
        let mut slid = |operations: &mut Vec<Operation>, wire: Wire| {
            if wire.rows == RowOffset(0) {
                return wire;
            }
            let (by, next) = (distance(wire.rows.offset()), (self.needed.len() + slides.len()) as u32);
            let gate = *slides.entry((wire.gate, by)).or_insert_with(|| {
                let operands = [Wire::to(wire.gate)][..].into();
                operations.push(Operation { operator: Operator::Slide(by), operands, results: [next; 2] });
                next
            });
            Wire::to(gate).flipped(wire.inverted)
        };
        for Operation { operator, operands, results } in &self.operations {
            let operator = match *operator {
                Operator::Far(offset) => Operator::Far([distance(offset), 0, 0, 0]),
                other => other,
            };
            let operands = operands.iter().map(|&wire| slid(&mut operations, wire)).collect();
            operations.push(Operation { operator, operands, results: *results });
        }
        let outputs = self.outputs.iter().map(|&wire| slid(&mut operations, wire)).collect();
        let (needed, shuffles) = (vec![Rect::EMPTY; self.needed.len() + slides.len()], self.shuffles.clone());
        let mut netlist = Self { operations, outputs, needed, shuffles, reach: ORIGIN, ..*self };
        netlist.find_needs();
        netlist
    }

    fn find_needs(&mut self) {
        let (needed, cell) = (&mut self.needed, Rect::cell(ORIGIN));
        let need = |needed: &mut [Rect], wire: Wire, rect: Rect| {
            needed[wire.gate as usize] = needed[wire.gate as usize].hull(&rect.moved(wire.rows.offset()));
        };
        self.outputs.iter().for_each(|&output| need(needed, output, cell));
        for operation in self.operations.iter().rev() {
            let [first, second] = operation.results.map(|result| result as usize);
            let own = needed[first].hull(&needed[second]);
            (needed[first], needed[second]) = (own, own);
            self.reach = geometry::farthest(self.reach, geometry::farthest(own.low, own.high.map(|c| c - 1)));
            let read = match operation.operator {
                Operator::Slide(distance) => own.moved([distance, 0, 0, 0]),
                Operator::AddRow(distance) => own.grown([distance, 0, 0, 0]),
                operator if operator.is_global() => cell,
                _ => own,
            };
            operation.operands.iter().for_each(|&wire| need(needed, wire, read));
        }
    }
}

/// The gates that the outputs need, operands first, each as late as it can be.
fn live<'a>(count: usize, operands: impl Fn(u32) -> &'a [Wire], outputs: &[Wire]) -> Vec<u32> {
    let (mut order, mut seen) = (Vec::with_capacity(count.min(256)), vec![false; count]);
    let mut pending: Vec<(u32, bool)> = outputs.iter().rev().map(|wire| (wire.gate, false)).collect();
    while let Some((gate, is_ready)) = pending.pop() {
        if is_ready {
            order.push(gate);
        } else if !std::mem::replace(&mut seen[gate as usize], true) {
            pending.push((gate, true));
            pending.extend(operands(gate).iter().rev().map(|wire| (wire.gate, false)));
        }
    }
    order
}

/// The circuit's gates, with each table of four or five wires built from gates of three.
fn narrow(circuit: &mut Circuit, outputs: &[Wire]) -> Vec<Gate> {
    let mut built = Vec::new();
    for gate in live(circuit.gate_count(), |gate| circuit.gate(gate).operands(), outputs) {
        if let Gate::Logic(table, wires) = circuit.gate(gate).clone()
            && wires.len() > 3
        {
            let operands = std::array::from_fn(|index| wires.get(index).copied().unwrap_or(Wire::FALSE));
            built
                .push((gate, build(circuit, truth::cheapest(table, circuit.unmet_settings(gate)), operands)));
        }
    }
    let mut gates: Vec<Gate> =
        (0..circuit.gate_count() as u32).map(|gate| circuit.gate(gate).clone()).collect();
    for (gate, wire) in built {
        let (table, wires) = circuit
            .flatten(A, &[wire], |wire| circuit.gate(wire.gate).operands().len() <= 3)
            .expect("a gate has few wires");
        gates[gate as usize] = Gate::Logic(table, wires);
    }
    gates
}

fn build(circuit: &mut Circuit, table: Table, mut wires: [Wire; truth::MOST_VARIABLES]) -> Wire {
    if truth::support(table).count() <= 3 {
        return circuit.plain_logic(table, &wires);
    }
    match truth::recipe(table).1 {
        Recipe::Split(variable) => {
            let [no, yes] =
                [false, true].map(|value| build(circuit, truth::fix(table, variable, value), wires));
            circuit.plain_logic(truth::choose(A, B, C), &[wires[variable], yes, no])
        }
        Recipe::Replace { gates, rest } => {
            let old = wires;
            gates
                .into_iter()
                .flatten()
                .for_each(|(variable, gate)| wires[variable] = circuit.plain_logic(gate, &old));
            build(circuit, rest, wires)
        }
    }
}

fn readers(gates: &[Gate], order: &[u32], outputs: &[Wire]) -> Vec<u32> {
    let mut readers = vec![0; gates.len()];
    let operands = order.iter().flat_map(|&gate| gates[gate as usize].operands());
    operands.chain(outputs).for_each(|wire| readers[wire.gate as usize] += 1);
    readers
}

/// Lets each gate take in its operands' gates: first those that only it reads, which then vanish, then those with
/// one other reader. A gate that adds no wires is always taken in.
fn absorb(gates: &mut [Gate], outputs: &[Wire]) {
    let order = live(gates.len(), |gate| gates[gate as usize].operands(), outputs);
    let (mut readers, mut dropped) = (readers(gates, &order, outputs), Vec::<Wire>::new());
    for most_readers in [1, 2] {
        for &gate in &order {
            while let (1.., Gate::Logic(table, wires)) = (readers[gate as usize], &gates[gate as usize]) {
                let adds_nothing = |wire: &Wire| {
                    gates[wire.gate as usize]
                        .operands()
                        .iter()
                        .all(|inner| wires.contains(&inner.offset_by(wire.rows)))
                };
                let merged = wires
                    .iter()
                    .filter(|wire| readers[wire.gate as usize] <= most_readers || adds_nothing(wire))
                    .find_map(|opened| {
                        let Gate::Logic(inner, inner_wires) = &gates[opened.gate as usize] else {
                            return None;
                        };
                        // With no wire in common, every one of both would matter.
                        let is_shared = |inner: &Wire| wires.contains(&inner.offset_by(opened.rows));
                        if wires.len() + inner_wires.len() > 4 && !inner_wires.iter().any(is_shared) {
                            return None;
                        }
                        let merged = flatten(*table, wires, |wire| {
                            (wire == opened).then_some((*inner, inner_wires.as_slice()))
                        });
                        merged.filter(|(_, wires)| wires.len() <= 3)
                    });
                let Some((table, wires)) = merged else { break };
                wires.iter().for_each(|wire| readers[wire.gate as usize] += 1);
                dropped.extend(
                    std::mem::replace(&mut gates[gate as usize], Gate::Logic(table, wires)).operands(),
                );
                while let Some(wire) = dropped.pop() {
                    readers[wire.gate as usize] -= 1;
                    if readers[wire.gate as usize] == 0 {
                        dropped.extend(gates[wire.gate as usize].operands());
                    }
                }
            }
        }
    }
}

/// The operations of the live gates, with adders found.
fn operations(gates: &[Gate], outputs: &[Wire]) -> Vec<Operation> {
    let order = live(gates.len(), |gate| gates[gate as usize].operands(), outputs);
    let mut parities: FxHashMap<&[Wire], u32> = FxHashMap::default();
    for &gate in &order {
        if let Gate::Logic(PARITY, wires) = &gates[gate as usize] {
            parities.insert(wires, gate);
        }
    }
    let mut made: Vec<Option<Operation>> = vec![None; gates.len()];
    let mut owners: Vec<u32> = (0..gates.len() as u32).collect();
    for &gate in &order {
        let own = &gates[gate as usize];
        let mut operation =
            Operation { operator: Operator::Rejoin, operands: own.operands().into(), results: [gate; 2] };
        operation.operator = match *own {
            Gate::Source(source) => Operator::Source(source),
            Gate::Slide(_, distance) => Operator::Slide(distance),
            Gate::Far(_, offset) => Operator::Far(offset),
            Gate::Rejoin(_) => Operator::Rejoin,
            Gate::Shuffle { shuffle, back, .. } => Operator::Shuffle { shuffle, back },
            Gate::Logic(table, ref wires) => match adder(gates, table, wires)
                .and_then(|adder| Some((adder, parities.remove(wires.as_slice())?)))
            {
                Some(((operator, operands), parity)) => {
                    (operation.operands, operation.results[0], owners[parity as usize]) =
                        (operands, parity, gate);
                    operator
                }
                None => Operator::Gate(table as u8),
            },
        };
        made[gate as usize] = Some(operation);
    }
    // An adder's sum is made by its carry's operation.
    let carries: Vec<Wire> = owners.iter().map(|&owner| Wire::to(owner)).collect();
    let operands = |gate: u32| match &made[gate as usize] {
        Some(operation) if owners[gate as usize] == gate => operation.operands.as_slice(),
        _ => std::slice::from_ref(&carries[gate as usize]),
    };
    let order = live(gates.len(), operands, outputs);
    order
        .into_iter()
        .filter(|&gate| owners[gate as usize] == gate)
        .filter_map(|gate| made[gate as usize].take())
        .collect()
}

/// The adder whose carry this gate is, if it is one.
fn adder(gates: &[Gate], table: Table, wires: &[Wire]) -> Option<(Operator, Wires)> {
    let &[a, b, c] = wires else { return None };
    if table != MAJORITY {
        let borrows = [([!A, B, C], [b, c, a]), ([A, !B, C], [a, c, b]), ([A, B, !C], [a, b, c])];
        return borrows
            .iter()
            .find(|(inputs, _)| truth::apply(MAJORITY, inputs) == table)
            .map(|(_, wires)| (Operator::Borrow, wires[..].into()));
    }
    let slid = |wire: Wire| match gates[wire.gate as usize] {
        Gate::Slide(inner, distance)
            if inner.gate == a.gate && wire.rows == a.rows && inner.rows == RowOffset(0) =>
        {
            Some(distance)
        }
        _ => None,
    };
    Some(match (slid(b), slid(c)) {
        (Some(west), Some(east)) if west == -east && east.abs() < 64 => {
            (Operator::AddRow(east.abs()), wires[..1].into())
        }
        _ => (Operator::Add, wires.into()),
    })
}
