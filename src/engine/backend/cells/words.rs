//! Compiles whole fields of a grid so small that its few words cost less in registers than a kernel takes to start.

use rustc_hash::FxHashMap;

use super::code::{Bitwise, Instruction as I, Place, Register};
use super::compile::Compiler;
use crate::base::recursion::deeper;
use crate::engine::circuit::formula::{Logic, adder, formula};
use crate::engine::circuit::gates::{Source, Wire};
use crate::engine::circuit::netlist::{Netlist, Operation, Operator};
use crate::engine::circuit::plan::{Given, Plan};
use crate::engine::circuit::task::{Input, Task};
use crate::engine::circuit::truth::{A, B, C};
use crate::engine::store::depth::depth_of;
use crate::grid::geometry::{self, AXES, Edge, Grid, Point, Seam};
use crate::grid::sheet::bit_span;
use crate::ir::{BatchId, Interval, Node, NodeId, Op, Reduction, SlotId};

const MOST_WORDS: u64 = 16;
const MOST_BITS: usize = 8;

/// A grid to compile for, and the most instructions that a procedure may take there.
#[derive(Clone, Copy)]
pub struct SmallGrid {
    pub grid: Grid,
    most_instructions: usize,
}

impl SmallGrid {
    pub fn of(grid: Grid, most_instructions: usize) -> Option<Self> {
        let is_plain = !grid.shape.is_endless() && grid.shape.seam == Seam::Plain;
        let words = || {
            (grid.extent().volume() / grid.size[0].max(1) as u64)
                .saturating_mul((grid.size[0] as u64).div_ceil(64))
        };
        (is_plain && words() <= MOST_WORDS).then_some(Self { grid, most_instructions })
    }

    /// The first cell of each word.
    fn words(self) -> impl Iterator<Item = Point> {
        self.grid.extent().cells().filter(|cell| cell[0] % 64 == 0)
    }
}

fn is_narrow(range: Interval) -> bool {
    range.low >= 0 && depth_of(range) <= MOST_BITS
}

impl Compiler<'_> {
    /// Carries out a batch a word at a time. If that cannot be done, the procedure is of no use.
    pub fn act_in_words(&mut self, small: SmallGrid, batch: BatchId) -> Option<()> {
        let [task] = <[_; 1]>::try_from(Task::split(self.program, batch)).ok()?;
        let (plan, mut planes) = self.planes(small, task)?;
        if plan.can_fail() {
            let failing = planes.pop()?.into_iter().reduce(|a, b| self.bitwise(Logic::Or.into(), a, b))?;
            // The engine within says what has failed, and where.
            let passes = self.emit(I::If(failing, false, 0));
            self.emit(I::Act(batch));
            self.land([passes]);
        }
        let mut planes = planes.into_iter();
        for slot in plan.outputs.iter().filter_map(|output| output.slot()) {
            let range = Some(self.program.slot(slot).range).filter(|&range| is_narrow(range))?;
            for (bit, words) in (0..depth_of(range) as u8).zip(&mut planes) {
                for (first, word) in small.words().zip(words) {
                    let place = self.place(first);
                    self.emit(I::WriteWord(slot, place, bit, word));
                }
            }
            self.known.forget_slot(slot);
        }
        Some(())
    }

    /// A sum of small numbers, or whether a bool holds anywhere or everywhere.
    pub fn total_in_words(
        &mut self,
        small: SmallGrid,
        reduction: Reduction,
        field: NodeId,
    ) -> Option<Register> {
        let (nodes, range) = (&self.program.nodes, self.program.nodes.range(field));
        let is_logic = [Reduction::ANY, Reduction::ALL].contains(&reduction) && Interval::BOOL.covers(range);
        if !is_logic && (reduction != Reduction::SUM || !is_narrow(range)) {
            return None;
        }
        let (plan, planes) =
            self.planes(small, Task::fields(nodes, vec![field.into()], false, nodes.facts(field).span))?;
        is_narrow(plan.outputs[0].range).then_some(())?;
        let (zero, mut total) = (self.constant(0), None);
        for words in planes.into_iter().rev() {
            total = total.map(|total| self.apply(Op::Add, total, total));
            for word in words {
                let count = self.bitwise(Bitwise::Count, word, zero);
                total = Some(total.map_or(count, |total| self.apply(Op::Add, total, count)));
            }
        }
        let (total, all) = (total?, self.constant(small.grid.extent().volume() as i64));
        Some(match reduction {
            Reduction::SUM => total,
            Reduction::ANY => self.apply(Op::Lt, zero, total),
            _ => self.apply(Op::Eq, total, all),
        })
    }

    /// A task's plan, and each word of each of its planes.
    fn planes(
        &mut self,
        small: SmallGrid,
        (task, inputs): (Task, Vec<Input>),
    ) -> Option<(Plan, Vec<Vec<Register>>)> {
        let (program, size) = (self.program, small.grid.size);
        let field = |range: Interval| Some(Given::Field { range, background: 0 });
        let given = inputs.iter().map(|&input| match input {
            Input::Slot(slot) if is_narrow(program.slot(slot).range) => field(program.slot(slot).range),
            Input::Leaf(id) if let Node::Coordinate(axis) = program.nodes[id] => {
                field(Interval::new(0, size[axis] - 1))
            }
            Input::Scalar(id) => Some(Given::Scalar(program.nodes.range(id))),
            _ => None,
        });
        let given = given.collect::<Option<_>>().filter(|_| !matches!(task, Task::Findings(_)))?;
        let plan = Plan::new(program, (small.grid, false), &task, &inputs, given).ok()?;
        let netlist = &*plan.netlist;
        let makers =
            netlist.operations.iter().flat_map(|operation| operation.results.map(|value| (value, operation)));
        let (makers, (known, read)) = (makers.collect(), Default::default());
        let mut writer = Writer { compiler: self, small, inputs: &inputs, makers, known, read };
        let planes = writer.outputs(netlist)?;
        Some((plan, planes))
    }

    fn place(&mut self, cell: Point) -> Place {
        cell.map(|coordinate| self.constant(coordinate))
    }

    /// Folds constants, and reuses an equal instruction.
    fn bitwise(&mut self, op: Bitwise, a: Register, b: Register) -> Register {
        let [p, q] = [a, b].map(|register| self.code.constants.get(&register).copied());
        match (op, p, q) {
            (_, Some(p), Some(q)) => self.constant(op.apply(p, q)),
            (Bitwise::Logic(Logic::And), Some(0), _) | (Bitwise::Logic(Logic::And), _, Some(-1)) => a,
            (Bitwise::Logic(Logic::And), Some(-1), _)
            | (Bitwise::Logic(Logic::And | Logic::AndNot), _, Some(0)) => b,
            (Bitwise::Logic(_), Some(0), _) => b,
            (Bitwise::Logic(_) | Bitwise::Up | Bitwise::Down, _, Some(0)) => a,
            _ if let Some(&same) = self.words.get(&(op, a, b)) => same,
            _ => {
                let result = self.result(|to| I::Bitwise(to, op, a, b));
                *self.words.entry((op, a, b)).or_insert(result)
            }
        }
    }
}

/// Writes the instructions of one netlist.
struct Writer<'a, 'b> {
    compiler: &'a mut Compiler<'b>,
    small: SmallGrid,
    inputs: &'a [Input],
    makers: FxHashMap<u32, &'a Operation>,
    /// The 64 cells of a value from some cell on.
    known: FxHashMap<(u32, Point), Register>,
    /// The words of slots, by their bit.
    read: FxHashMap<(SlotId, Place, usize), Register>,
}

impl Writer<'_, '_> {
    fn outputs(&mut self, netlist: &Netlist) -> Option<Vec<Vec<Register>>> {
        self.compiler.words.clear();
        let (small, width) = (self.small, self.small.grid.size[0]);
        let mut word = |wire: Wire, first: Point| {
            let word = self.wire(wire, first)?;
            Some(self.with(Logic::And.into(), word, bit_span(0, width - first[0]) as i64))
        };
        netlist.outputs.iter().map(|&wire| small.words().map(|first| word(wire, first)).collect()).collect()
    }

    fn with(&mut self, op: Bitwise, a: Register, constant: i64) -> Register {
        let b = self.compiler.constant(constant);
        self.compiler.bitwise(op, a, b)
    }

    fn logic(&mut self, logic: Logic, a: Register, b: Register) -> Register {
        self.compiler.bitwise(logic.into(), a, b)
    }

    fn wire(&mut self, wire: Wire, first: Point) -> Option<Register> {
        let (grid, mut first) = (self.small.grid, geometry::add(first, wire.rows.offset()));
        for axis in (0..AXES).filter(|&axis| grid.shape.edges[axis] == Edge::Wrap) {
            first[axis] = first[axis].rem_euclid(grid.size[axis]);
        }
        if !self.known.contains_key(&(wire.gate, first)) {
            // Constants take no instructions, but they do take time.
            let work = self.compiler.code.instructions.len().max(self.known.len() / 4);
            let operation =
                self.makers.get(&wire.gate).copied().filter(|_| work < self.small.most_instructions)?;
            let results = deeper(|| self.compute(operation, first))?;
            self.known.extend(operation.results.map(|value| (value, first)).into_iter().zip(results));
        }
        self.known.get(&(wire.gate, first)).copied()
    }

    fn compute(
        &mut self,
        Operation { operator, operands, .. }: &Operation,
        first: Point,
    ) -> Option<[Register; 2]> {
        let zero = self.compiler.constant(0);
        let mut read = |index: usize, across: i64| match operands.get(index) {
            Some(&wire) => self.wire(wire, geometry::add(first, [across, 0, 0, 0])),
            None => Some(zero),
        };
        let inputs = match *operator {
            Operator::Source(source) => return Some([self.source(source, first); 2]),
            Operator::Slide(by) => return Some([read(0, by)?; 2]),
            Operator::AddRow(by) => [read(0, -by)?, read(0, by)?, read(0, 0)?],
            Operator::Gate(_) | Operator::Add | Operator::Borrow => [read(0, 0)?, read(1, 0)?, read(2, 0)?],
            Operator::Far(_) | Operator::Rejoin | Operator::Shuffle { .. } => return None,
        };
        if let Operator::Gate(table) = *operator {
            return Some([self.gate(table, inputs); 2]);
        }
        Some(adder(inputs, *operator == Operator::Borrow, |logic, a, b| self.logic(logic, a, b)))
    }

    fn gate(&mut self, table: u8, inputs: [Register; 3]) -> Register {
        match ([A, B, C].iter().position(|&input| input as u8 == table), formula(table)) {
            (Some(input), _) => inputs[input],
            (_, Some((logic, tables))) => {
                let [a, b] = tables.map(|table| self.gate(table, inputs));
                self.logic(logic, a, b)
            }
            _ => self.compiler.constant(-i64::from(table != 0)),
        }
    }

    fn source(&mut self, source: Source, first: Point) -> Register {
        let (grid, nodes) = (self.small.grid, &self.compiler.program.nodes);
        let cell = |column: i64| grid.locate(geometry::add(first, [column, 0, 0, 0]));
        let word = |holds: &dyn Fn(Point) -> bool| {
            (0..64).fold(0, |word, at| word | i64::from(cell(at).is_some_and(holds)) << at)
        };
        let (input, bit) = match source {
            Source::Mask(rect) => return self.compiler.constant(word(&|cell| rect.contains(cell))),
            Source::Field { input, bit } | Source::Scalar { input, bit } => (self.inputs[input], bit),
        };
        match input {
            Input::Leaf(id) if let Node::Coordinate(axis) = nodes[id] => {
                self.compiler.constant(word(&|cell| cell[axis] >> bit & 1 == 1))
            }
            Input::Slot(slot) => {
                // No cell is wanted that lies further on than the row is long.
                let (mut word, mut column, wanted) = (self.compiler.constant(0), 0, grid.size[0].min(64));
                while column < wanted {
                    let Some([x, y, z, w]) = cell(column) else {
                        column += 1;
                        continue;
                    };
                    let (place, piece) =
                        (self.compiler.place([x & !63, y, z, w]), (64 - x % 64).min(grid.size[0] - x));
                    let read = || self.compiler.result(|to| I::ReadWord(to, slot, place, bit as u8));
                    let own = *self.read.entry((slot, place, bit)).or_insert_with(read);
                    let moved = self.with(Bitwise::Down, own, x % 64);
                    let moved = self.with(Bitwise::Up, moved, column);
                    (word, column) = (self.logic(Logic::Or, word, moved), column + piece);
                }
                word
            }
            _ => {
                let (scalar, zero) =
                    (self.compiler.scalar(input.node().expect("it is no slot")), self.compiler.constant(0));
                let moved = self.with(Bitwise::Down, scalar, bit as i64);
                let own = self.with(Logic::And.into(), moved, 1);
                self.compiler.apply(Op::Sub, zero, own)
            }
        }
    }
}
