//! The ways to cut a netlist into loops. They differ in what becomes of a value that is read at several offsets.
//!
//! - Along the words: it is computed again for each offset.
//! - In passes: an earlier loop stores it for a whole block.
//! - Down columns one vector wide: it is computed once for each row, and kept for the rows below in registers, or
//!   if those run out, in a ring.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::vector::{Code, FIRST_SOURCE, Op, Place, SCRATCH, Target, Value, ZEROS};
use crate::base::recursion::deeper;
use crate::engine::backend::CHUNK_WORDS;
use crate::engine::backend::tape::link::{Tape, extent};
use crate::engine::circuit::gates::{Source, Wire};
use crate::engine::circuit::netlist::{Netlist, Operation, Operator};
use crate::grid::geometry::{self, AXES, Edge, ORIGIN, Point};

/// A longer loop would be fetched more slowly than a tape runs.
const MOST_OPS: usize = 20_000;
/// A value that is kept for more rows than this goes in a ring, since each row moves every carried register.
const MOST_CARRIED_ROWS: usize = 2;
/// The words of all planes together that going down columns aims to keep in the first-level cache.
const COLUMN_CACHE_WORDS: usize = 2400;
const SECOND_CACHE_WORDS: usize = 100_000;

#[derive(Default)]
pub struct Schedule {
    pub passes: Vec<Pass>,
    pub columns: Option<Columns>,
    /// How many registers are carried from row to row.
    pub carried: usize,
    /// How many rings there are, and the vectors in each, which is a power of two.
    pub rings: (usize, usize),
}

#[derive(Default)]
pub struct Pass {
    /// Runs at the top of each column.
    pub prologue: Vec<Op>,
    pub body: Vec<Op>,
    /// How many more words than the block has it covers.
    pub extra: usize,
}

#[derive(Clone, Copy)]
pub struct Columns {
    pub stride: usize,
    /// The words of a row that hold cells. The others are not computed.
    pub cell_words: usize,
    /// Whether those others are to be 0, as beyond a wall.
    pub clears_tail: bool,
    /// Whether the planes are too large for the second-level cache.
    pub prefetches: bool,
    pub block_words: usize,
}

/// A value of the netlist at an offset, whose first entry counts words.
type Instance = (u32, Point);

/// The most words that one run of several passes covers.
pub fn block_words(tape: &Tape) -> usize {
    tape.block_words.next_multiple_of(CHUNK_WORDS)
}

impl Pass {
    pub fn places(&self) -> impl Iterator<Item = Place> {
        self.prologue.iter().chain(&self.body).filter_map(Op::place)
    }

    /// So many of the buffers that it touches most. `None` if an offset is too long for an instruction.
    pub fn busiest_buffers(&self, most: usize) -> Option<Vec<usize>> {
        let mut counts = FxHashMap::<usize, usize>::default();
        for place in self.places() {
            match place {
                Place::Plane { offset, .. } if i32::try_from(8 * offset).is_err() => return None,
                Place::Plane { buffer, .. } | Place::Constant { buffer } => {
                    *counts.entry(buffer).or_default() += 1
                }
                _ => {}
            }
        }
        let mut buffers: Vec<usize> = counts.keys().copied().collect();
        buffers.sort_unstable_by_key(|buffer| (std::cmp::Reverse(counts[buffer]), *buffer));
        buffers.truncate(most);
        Some(buffers)
    }
}

impl Schedule {
    pub fn candidates(netlist: &Netlist, tape: &Tape, target: Target) -> impl Iterator<Item = Self> + use<> {
        let planner = (!netlist.is_global).then(|| Planner::new(netlist, tape, target));
        planner
            .map(|planner| [planner.down_columns(), planner.in_passes(), planner.along()])
            .into_iter()
            .flatten()
            .flatten()
    }

    /// For a block.
    pub fn cost(&self, tape: &Tape, target: Target) -> usize {
        let (cost, block) = (|ops: &[Op]| ops.iter().map(Op::cost).sum::<usize>(), block_words(tape));
        let of = |pass: &Pass| match self.columns {
            None => cost(&pass.body) * (block + pass.extra),
            Some(Columns { stride, cell_words, block_words, .. }) => {
                let row = cost(&pass.body) + cost(&pass.prologue) * stride / block_words;
                row * cell_words.next_multiple_of(target.words) * block / stride
            }
        };
        self.passes.iter().map(of).sum()
    }
}

struct Planner<'a> {
    netlist: &'a Netlist,
    tape: &'a Tape,
    target: Target,
    /// For each value, the position of its operation.
    makers: Vec<usize>,
}

/// One loop's code, as it is being written.
struct Writer<'a> {
    planner: &'a Planner<'a>,
    code: Code,
    known: FxHashMap<Instance, Value>,
    /// Where an instance is found that this code is not to compute.
    kept: &'a dyn Fn(Instance) -> Option<Place>,
    /// The loop's first word, counted from the block's; or `None` if it is the only loop.
    start: Option<isize>,
}

impl<'a> Planner<'a> {
    fn new(netlist: &'a Netlist, tape: &'a Tape, target: Target) -> Self {
        let mut makers = vec![0; netlist.needed.len()];
        for (index, operation) in netlist.operations.iter().enumerate() {
            operation.results.iter().for_each(|&result| makers[result as usize] = index);
        }
        Self { netlist, tape, target, makers }
    }

    fn writer<'b>(&'b self, kept: &'b dyn Fn(Instance) -> Option<Place>, start: Option<isize>) -> Writer<'b> {
        Writer { planner: self, code: Code::new(self.target), known: FxHashMap::default(), kept, start }
    }

    /// Whether rows are one word each, beyond which nothing that is read matters.
    fn is_one_column(&self) -> bool {
        self.tape.steps[0] == 0
    }

    /// What an operation reads, from its own position.
    fn reads(&self, operation: &Operation) -> SmallVec<[Instance; 3]> {
        let columns = match operation.operator {
            _ if self.is_one_column() => 0..=0,
            Operator::Slide(distance) => distance >> 6..=(distance + 63) >> 6,
            Operator::AddRow(_) => -1..=1,
            _ => 0..=0,
        };
        let at = |wire: &Wire, column: i64| (wire.gate, geometry::add(wire.rows.offset(), [column, 0, 0, 0]));
        operation
            .operands
            .iter()
            .flat_map(|wire| columns.clone().map(move |column| at(wire, column)))
            .collect()
    }

    fn words(&self, at: Point) -> isize {
        (0..AXES).map(|axis| at[axis] as isize * self.tape.steps[axis]).sum()
    }

    fn source(&self, value: u32) -> Option<Source> {
        let operator = self.netlist.operations[self.makers[value as usize]].operator;
        if let Operator::Source(source) = operator { Some(source) } else { None }
    }

    /// Whether any bit of a word counts. A slide reads two words, and a slide of that may need only one.
    fn matters(&self, (value, at): Instance) -> bool {
        let needed = &self.netlist.needed[value as usize];
        (needed.low[0] >> 6..=(needed.high[0] + 62) >> 6).contains(&at[0])
    }

    fn along(&self) -> Option<Schedule> {
        let mut writer = self.writer(&|_| None, None);
        writer.outputs()?;
        Some(Schedule {
            passes: vec![Pass { body: writer.finish(), ..Pass::default() }],
            ..Schedule::default()
        })
    }

    fn in_passes(&self) -> Option<Schedule> {
        // A pass is known by how many must follow it, and by the words before and after the block that it covers.
        type Key = (usize, (isize, isize));
        const LAST: Key = (0, (0, 0));
        let operations = &self.netlist.operations;
        let mut uses = vec![SmallVec::<[(Key, Point); 2]>::new(); operations.len()];
        self.netlist
            .outputs
            .iter()
            .for_each(|wire| uses[self.makers[wire.gate as usize]].push((LAST, wire.rows.offset())));
        // Each pass's operations, with the last pass that reads each.
        let mut stored = BTreeMap::from([(LAST, Vec::new())]);
        for (index, operation) in operations.iter().enumerate().rev() {
            // A slide of a source costs less to repeat than to store.
            let is_cheap = matches!(operation.operator, Operator::Slide(_))
                && self.source(operation.operands[0].gate).is_some();
            if is_cheap || operation.operands.is_empty() {
                continue;
            }
            let (readers, (mut pass, mut at)) = (uses[index].iter().map(|&(pass, _)| pass), uses[index][0]);
            if uses[index].iter().any(|&other| other != (pass, at)) {
                let words = extent(self.tape.steps, &self.netlist.needed[operation.results[0] as usize]);
                (pass, at) = ((readers.clone().max()?.0 + 1, words), ORIGIN);
                stored.entry(pass).or_default().push((index, readers.min()?));
            }
            for (value, offset) in self.reads(operation) {
                uses[self.makers[value as usize]].push((pass, geometry::add(at, offset)));
            }
        }

        let halo = stored.keys().map(|(_, (low, high))| (high - low) as usize).max()?;
        let slot_words = (((block_words(self.tape) + halo).div_ceil(CHUNK_WORDS) + 1) | 1) * CHUNK_WORDS;
        // For each slot, the last pass that reads it; and for each stored value, where its block starts.
        let (mut slots, mut homes) = (Vec::<Key>::new(), FxHashMap::<u32, isize>::default());
        let mut passes = Vec::new();
        for (&pass @ (_, (low, high)), made) in stored.iter().rev() {
            let kept = |(value, at): Instance| {
                Some(Place::Plane { buffer: SCRATCH, offset: homes.get(&value)? + low + self.words(at) })
            };
            let (mut writer, mut new) = (self.writer(&kept, Some(low)), BTreeMap::new());
            for &(index, reader) in made.iter().rev() {
                for value in operations[index].results {
                    if new.contains_key(&value) {
                        continue;
                    }
                    let slot = slots.iter().position(|&last| last > pass).unwrap_or(slots.len());
                    slots.resize(slots.len().max(slot + 1), LAST);
                    slots[slot] = reader;
                    let offset = (slot * slot_words) as isize;
                    writer.store(Place::Plane { buffer: SCRATCH, offset }, (value, ORIGIN))?;
                    new.insert(value, offset - low);
                }
            }
            if pass == LAST {
                writer.outputs()?;
            }
            passes.push(Pass { body: writer.finish(), extra: (high - low) as usize, ..Pass::default() });
            homes.extend(new);
        }
        Some(Schedule { passes, ..Schedule::default() })
    }

    /// For each value and each column that it is read in, the first and the last of the rows that one row reads.
    /// Only the last is computed then. Operands come first.
    fn histories(&self) -> Option<Vec<(Instance, usize)>> {
        let mut rows = vec![BTreeMap::<Point, (i64, i64)>::new(); self.makers.len()];
        let need = |rows: &mut [BTreeMap<Point, (i64, i64)>], (value, [x, y, z, w]): Instance| {
            let (first, last) = rows[value as usize].entry([x, 0, z, w]).or_insert((y, y));
            (*first, *last) = (y.min(*first), y.max(*last));
        };
        self.netlist.outputs.iter().for_each(|wire| need(&mut rows, (wire.gate, wire.rows.offset())));
        let (mut histories, mut count) = (Vec::new(), 0);
        for operation in self.netlist.operations.iter().rev() {
            let [first, second] = operation.results;
            for value in [Some(first), (second != first).then_some(second)].into_iter().flatten() {
                for ([x, _, z, w], (first, last)) in std::mem::take(&mut rows[value as usize]) {
                    let at = [x, last, z, w];
                    if self.source(value).is_some() || self.matters((value, at)) {
                        histories.extend((first < last).then_some(((value, at), (last - first) as usize)));
                        self.reads(operation)
                            .into_iter()
                            .for_each(|(value, by)| need(&mut rows, (value, geometry::add(at, by))));
                        count = Some(count + 1).filter(|&count| count < MOST_OPS)?;
                    }
                }
            }
        }
        histories.reverse();
        Some(histories)
    }

    fn down_columns(&self) -> Option<Schedule> {
        let layout = self.tape.layout.as_ref()?;
        let (stride, cell_words) = (layout.stride(), (layout.window.size()[0] as usize).div_ceil(64));
        if cell_words < self.target.words {
            return None;
        }
        let (mut histories, mut schedule) = (self.histories()?, Schedule::default());
        // Each history's place for the row before. Sources come last, since they can be read again.
        let mut places = FxHashMap::<Instance, (i64, Place)>::default();
        let column = |(value, [x, _, z, w]): Instance| (value, [x, 0, z, w]);
        for is_source in [false, true] {
            for &(instance, depth) in
                histories.iter().filter(|((value, _), _)| self.source(*value).is_some() == is_source)
            {
                if depth <= MOST_CARRIED_ROWS && schedule.carried + depth <= self.target.registers() * 3 / 8 {
                    places.insert(column(instance), (instance.1[1], Place::Carried(schedule.carried)));
                    schedule.carried += depth;
                } else if !is_source {
                    places.insert(
                        column(instance),
                        (instance.1[1], Place::Ring { ring: schedule.rings.0, age: 1 }),
                    );
                    schedule.rings =
                        (schedule.rings.0 + 1, schedule.rings.1.max((depth + 1).next_power_of_two()));
                }
            }
        }
        histories.retain(|&(instance, _)| places.contains_key(&column(instance)));
        let place = |instance: Instance| match *places.get(&column(instance))? {
            (last, Place::Ring { ring, .. }) => {
                Some(Place::Ring { ring, age: (last - instance.1[1]) as usize })
            }
            (last, Place::Carried(first)) if instance.1[1] < last => {
                Some(Place::Carried(first + (last - instance.1[1] - 1) as usize))
            }
            _ => None,
        };
        let earlier =
            |instance: Instance| place(instance).filter(|place| !matches!(place, Place::Ring { age: 0, .. }));
        let above =
            |(value, at): Instance, rows: usize| (value, geometry::add(at, [0, -(rows as i64), 0, 0]));

        let (mut prologue, mut body) = (self.writer(&|_| None, None), self.writer(&earlier, None));
        for &(instance, depth) in &histories {
            (1..=depth)
                .rev()
                .try_for_each(|age| prologue.store(place(above(instance, age))?, above(instance, age)))?;
            if let Some(ring) = place(instance) {
                body.store(ring, instance)?;
            }
        }
        body.outputs()?;
        // Readers first and the oldest row first, so that no register is overwritten before it has been passed on.
        for &(instance, depth) in histories.iter().rev().filter(|&&(instance, _)| place(instance).is_none()) {
            (1..=depth)
                .rev()
                .try_for_each(|age| body.store(place(above(instance, age))?, above(instance, age - 1)))?;
        }

        let (prologue, body) = (prologue.finish(), body.finish());
        let planes = self.tape.sources.len() + self.tape.outputs.len();
        let rows = (COLUMN_CACHE_WORDS / planes.max(1) / stride)
            .max(16)
            .max(12 * prologue.len() / body.len().max(1));
        let prefetches = planes * layout.plane_words > SECOND_CACHE_WORDS;
        let clears_tail = layout.grid.shape.edges[0] != Edge::Wrap;
        schedule.columns =
            Some(Columns { stride, cell_words, clears_tail, prefetches, block_words: rows * stride });
        schedule.passes.push(Pass { prologue, body, extra: 0 });
        Some(schedule)
    }
}

/// Each method gives `None` once the code has grown too long.
impl Writer<'_> {
    fn outputs(&mut self) -> Option<()> {
        let Planner { netlist, tape, .. } = self.planner;
        (FIRST_SOURCE + tape.sources.len()..).zip(&netlist.outputs).try_for_each(|(buffer, wire)| {
            self.store(Place::Plane { buffer, offset: 0 }, (wire.gate, wire.rows.offset()))
        })
    }

    fn store(&mut self, place: Place, instance: Instance) -> Option<()> {
        let value = self.value(instance)?;
        self.code.add(Op::Store(place, value));
        Some(())
    }

    fn finish(self) -> Vec<Op> {
        self.code.ops.into_iter().collect()
    }

    fn value(&mut self, instance @ (value, at): Instance) -> Option<Value> {
        let planner = self.planner;
        let place = match planner.source(value) {
            None if self.start.is_none() && !planner.is_one_column() && !planner.matters(instance) => {
                Some(ZEROS)
            }
            _ if let Some(place) = (self.kept)(instance) => Some(place),
            Some(source) => {
                let buffer = FIRST_SOURCE + planner.tape.sources.iter().position(|&other| other == source)?;
                let offset = self.start.unwrap_or(0) + planner.words(at);
                Some(if let Source::Scalar { .. } = source {
                    Place::Constant { buffer }
                } else {
                    Place::Plane { buffer, offset }
                })
            }
            None => None,
        };
        if let Some(place) = place {
            return Some(self.code.add(Op::Load(place)));
        }
        if !self.known.contains_key(&instance) && self.known.len().max(self.code.ops.len()) < MOST_OPS {
            let operation = &planner.netlist.operations[planner.makers[value as usize]];
            let results = deeper(|| self.compute(operation, at))?;
            self.known.extend(
                operation.results.into_iter().zip(results).map(|(value, result)| ((value, at), result)),
            );
        }
        self.known.get(&instance).copied()
    }

    fn compute(&mut self, operation: &Operation, at: Point) -> Option<[Value; 2]> {
        let mut operands = SmallVec::<[Value; 3]>::new();
        for (value, by) in self.planner.reads(operation) {
            operands.push(self.value((value, geometry::add(at, by)))?);
        }
        let code = &mut self.code;
        let first = operands.first().copied().unwrap_or_else(|| code.add(Op::Load(ZEROS)));
        let all @ [a, b, c] = [0, 1, 2].map(|index| operands.get(index).copied().unwrap_or(first));
        Some(match operation.operator {
            Operator::Gate(table) => [code.gate(table, all); 2],
            Operator::Slide(distance) if distance & 63 == 0 => [a; 2],
            Operator::Slide(distance) if self.planner.is_one_column() => {
                [code.add(Op::Shift(-distance as i8, a)); 2]
            }
            Operator::AddRow(by) if self.planner.is_one_column() => {
                let [west, east] = [by, -by].map(|by| code.add(Op::Shift(by as i8, a)));
                code.adder([west, east, a], false)
            }
            Operator::Slide(distance) => [code.slide((distance & 63) as u8, [a, b]); 2],
            Operator::Add | Operator::Borrow => code.adder(all, operation.operator == Operator::Borrow),
            Operator::AddRow(by) => {
                let (west, east) = (code.slide(64 - by as u8, [a, b]), code.slide(by as u8, [b, c]));
                code.adder([west, east, b], false)
            }
            Operator::Source(_) | Operator::Far(_) | Operator::Rejoin | Operator::Shuffle { .. } => {
                return None;
            }
        })
    }
}
