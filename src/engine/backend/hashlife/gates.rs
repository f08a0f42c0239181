//! Steps a small square with the rule's own circuit, as the plane engine would: all of one step is one netlist.
//!
//! What lies beyond the square is not known, so each step spoils a further rim as wide as the rule's radius. The
//! middle, which is all that is wanted, stays right.

use std::ops::Range;
use std::sync::Arc;

use smallvec::SmallVec;

use super::automaton::{Automaton, constant, index_of, is_lookup};
use super::raster::Raster;
use super::store::{Id, Store};
use crate::base::memory::{Budget, Claim, OutOfMemory};
use crate::engine::backend::tape::link::Tape;
use crate::engine::backend::{CHUNK_WORDS, DISPATCH_WORDS, Feed, Linked, Relay, Routine, Tuning};
use crate::engine::circuit::gates::{Circuit, Source, Wire};
use crate::engine::circuit::lower::Lowering;
use crate::engine::circuit::netlist::Netlist;
use crate::engine::circuit::number::{Bits, Number};
use crate::grid::geometry::Grid;
use crate::grid::sheet::bit_span;
use crate::ir::analysis::locality::Obstacle;
use crate::ir::{Action, Interval, Node, Program};

pub const LEAF_LEVEL: u32 = crate::grid::tree::TILE_LEVEL - 1;

/// The inputs of a netlist.
const STATE: usize = 0;
const POSITION: usize = 1;
/// How many low bits of each coordinate a rule may read.
const POSITION_BITS: usize = 4;

/// A look-up becomes a case for each position.
const MOST_CASES: u64 = 1 << 17;

pub struct Gates {
    /// Each with its number of outputs: the planes, and then, if a check can fail, the cells where it does.
    phases: Vec<(Linked, usize)>,
    /// The square and a spare one, which have a plane for each output.
    squares: [Raster; 2],
    leaf: Vec<u64>,
    legs: Vec<Range<usize>>,
    positions: Raster,
    scratch: Vec<u64>,
    _claim: Claim,
}

/// One step as a netlist, from the planes of one phase to those of the next.
pub fn netlist(
    program: &Program,
    grid: Grid,
    automaton: &Automaton,
    phase: usize,
) -> Result<Netlist, Obstacle> {
    let mut lowering = Lowering::new(program, grid);
    // A square has few rows, so it is best to sum them first, as for long ones.
    lowering.circuit.has_long_rows = true;
    let [now, next] = [phase, automaton.next_phase(phase)].map(|phase| &automaton.phases[phase]);
    let number = |lowering: &mut Lowering, input, planes: Range<usize>, flips: i64, range: Interval| {
        let wire =
            |(at, bit)| lowering.circuit.source(Source::Field { input, bit }).flipped(flips >> at & 1 == 1);
        let bits: Bits = planes.enumerate().map(wire).collect();
        range.value().map_or_else(|| Number::from_bits(&bits, range), Number::constant)
    };
    for (layer, &background) in automaton.layers.iter().zip(&now.backgrounds) {
        let value = number(&mut lowering, STATE, layer.planes.clone(), background, layer.range);
        lowering.slots.insert(layer.slot, value);
    }
    for (batch, vars) in &now.batches {
        let (actions, nodes) = (&program.batches[batch.index()], &program.nodes);
        // Assigning nothing forgets what was worked out from the last batch's scalars.
        lowering.assign(Vec::new());
        for id in nodes.reachable(actions.iter().flat_map(Action::nodes), |id| nodes.facts(id).is_field) {
            if let Node::Coordinate(axis) = nodes[id] {
                // Only its remainder matters.
                let (spacing, first) = (automaton.spacing[axis], axis * POSITION_BITS);
                let (planes, range) =
                    (first..first + spacing.ilog2() as usize, Interval::new(0, spacing - 1));
                let value = number(&mut lowering, POSITION, planes, 0, range);
                lowering.leaves.insert(id, value);
            } else if !nodes.facts(id).is_field {
                lowering.leaves.insert(id, Number::constant(constant(program, id, vars)));
            }
        }
        for action in actions {
            for id in nodes.reachable(action.nodes(), |_| true).into_iter().filter(|&id| is_lookup(nodes, id))
            {
                let index = lowering.number(index_of(nodes, id));
                let Interval { low, high } = index.range();
                if high.abs_diff(low) >= MOST_CASES {
                    let reason =
                        "looks up a position of too wide a range, in a rule that is too long to remember";
                    return Err(Obstacle { reason, span: nodes.facts(id).span });
                }
                let items = (low..=high).map(|at| Number::constant(nodes[id].pointwise(|_| at).unwrap_or(0)));
                let item =
                    choose(&mut lowering.circuit, &index.minus(&Number::constant(low)), items.collect());
                lowering.leaves.insert(id, item);
            }
            match action {
                Action::Assign(pairs, _) => {
                    let changes = pairs.iter().map(|&(slot, id)| (slot, lowering.number(id))).collect();
                    lowering.assign(changes);
                }
                Action::Move(movement) => {
                    lowering.movement(movement, constant(program, movement.rotation, vars), None)
                }
                Action::Check(check) => {
                    let fails = lowering.truth(check.failing);
                    lowering.failing = lowering.circuit.or(lowering.failing, fails);
                }
                Action::Drop(_) => {}
            }
        }
    }
    let mut outputs = Vec::new();
    for (layer, &background) in automaton.layers.iter().zip(&next.backgrounds) {
        let bits = lowering.circuit.bits(&lowering.slot(layer.slot), layer.planes.len());
        outputs.extend(bits.iter().enumerate().map(|(at, bit)| bit.flipped(background >> at & 1 == 1)));
    }
    outputs.resize(automaton.planes, Wire::FALSE);
    outputs.extend(Some(lowering.failing).filter(|&failing| failing != Wire::FALSE));
    Ok(Netlist::new(lowering.circuit, &outputs))
}

/// The item at a position: each bit of that, from the lowest, halves the items.
fn choose(circuit: &mut Circuit, position: &Number, mut items: Vec<Number>) -> Number {
    for bit in circuit.bits(position, items.len().next_power_of_two().ilog2() as usize) {
        items = items.chunks(2).map(|pair| circuit.select(bit, &pair[pair.len() - 1], &pair[0])).collect();
    }
    items.swap_remove(0)
}

impl Gates {
    /// From the netlist of each phase.
    pub fn new(
        automaton: &Automaton,
        netlists: Vec<Netlist>,
        tuning: &Tuning,
        budget: &Budget,
    ) -> Result<Self, OutOfMemory> {
        let (level, side) = (automaton.base_level, 1usize << automaton.base_level);
        let (mut phases, mut margin, mut planes, mut scratch_words) = (Vec::new(), CHUNK_WORDS, 0, 0);
        for netlist in netlists.into_iter().map(Arc::new) {
            let tape = Tape::square(&netlist, side, tuning);
            margin = margin.max(tape.margins.0).max(tape.margins.1);
            (planes, scratch_words) =
                (planes.max(tape.outputs.len()), scratch_words.max(tape.scratch_words()));
            phases.push((Linked::over(&netlist, tape, tuning), netlist.outputs.len()));
        }
        let plane_words = side * side / 64 + 2 * margin;
        let _claim =
            budget.claim(8 * ((2 * planes + 2 * POSITION_BITS) * plane_words + scratch_words) as u64)?;
        let mut positions = Raster::new(level, 2 * POSITION_BITS, margin);
        for bit in 0..POSITION_BITS {
            let columns = (0..64).fold(0, |word, x| word | (x >> bit & 1) << x);
            positions.plane_mut(bit).fill(columns);
            // A tree lies one row lower than the grid.
            for (y, row) in (1u64..).zip(positions.plane_mut(POSITION_BITS + bit).chunks_mut(side / 64)) {
                row.fill((y >> bit & 1).wrapping_neg());
            }
        }
        let squares = [(); 2].map(|()| Raster::new(level, planes, margin));
        let leaf = vec![0; automaton.planes << (2 * LEAF_LEVEL - 6)];
        Ok(Self { phases, squares, leaf, legs: Vec::new(), positions, scratch: Vec::new(), _claim })
    }

    /// As [`Stepper::step`](super::stepper::Stepper::step).
    #[inline(always)]
    pub fn step(
        &mut self,
        automaton: &Automaton,
        store: &mut Store,
        quarters: [Id; 4],
        phase: usize,
        steps: usize,
    ) -> Option<Id> {
        self.squares[0].paint(store, quarters);
        if steps > 0 {
            self.plan(automaton, steps);
            self.run(automaton, phase)?;
        }
        let square = &self.squares[steps % 2];
        Some(square.cut(store, &mut self.leaf, square.side / 2, [square.side / 4; 2]))
    }

    /// Lists the words for each step: the chunks that cells can have spread to, and that the middle will need.
    #[inline(always)]
    fn plan(&mut self, automaton: &Automaton, steps: usize) {
        let [cells, _] = &self.squares;
        let (side, row_words, margin) = (cells.side, cells.row_words, cells.margin);
        let (mut first, mut end, reach) = (usize::MAX, 0, automaton.radius[1] as usize * row_words);
        for plane in 0..automaton.planes {
            let chunks = cells.plane(plane).as_chunks::<CHUNK_WORDS>().0;
            let has_cells = |chunk: &[u64; CHUNK_WORDS]| chunk.iter().fold(0, |any, word| any | word) != 0;
            if let Some(at) = chunks.iter().position(has_cells) {
                first = first.min(at * CHUNK_WORDS);
                end = end.max((chunks.iter().rposition(has_cells).unwrap_or(at) + 1) * CHUNK_WORDS);
            }
        }
        let leg = |step: usize| {
            let rim = side / 4 * row_words - (steps - step) * reach;
            let from = first.saturating_sub(step * reach).max(rim) / CHUNK_WORDS * CHUNK_WORDS;
            let to = (end + step * reach).min(side * row_words - rim).next_multiple_of(CHUNK_WORDS);
            margin + from.min(to)..margin + to
        };
        self.legs.clear();
        for step in 1..steps + 1 {
            self.legs.push(leg(step));
        }
    }

    /// Takes those steps, unless a check fails in the middle of the square.
    #[inline(always)]
    fn run(&mut self, automaton: &Automaton, mut phase: usize) -> Option<()> {
        let [cells, spare] = &mut self.squares;
        let (side, margin) = (cells.side, cells.margin);
        spare.clear();
        (automaton.planes..cells.planes).for_each(|plane| cells.plane_mut(plane).fill(0));
        let (mut own, mut other) = (Planes::new(), Planes::new());
        cells.each_with_margins().for_each(|plane| own.push(plane));
        spare.each_with_margins().for_each(|plane| other.push(plane));
        let (mut now, mut next, mut left) = (own.as_mut_slice(), other.as_mut_slice(), self.legs.as_slice());
        while let Some(first) = left.first() {
            let &(ref linked, outputs) = &self.phases[phase];
            let is_steady = automaton.next_phase(phase) == phase && outputs == automaton.planes;
            let is_whole = is_steady && left.iter().all(|leg| !leg.is_empty());
            let (legs, later) = left.split_at(if is_whole { left.len() } else { 1 });
            if !first.is_empty() {
                let mut feeds = SmallVec::<[Feed; 16]>::new();
                for source in linked.sources() {
                    feeds.push(match *source {
                        Source::Field { input: STATE, bit } => Feed::Own(bit),
                        Source::Field { bit, .. } => Feed::Fixed(self.positions.with_margins(bit)),
                        _ => unreachable!(
                            "a local rule on a plane reads no mask, and its scalars are built in"
                        ),
                    });
                }
                let routine = linked.routine((first.len() + DISPATCH_WORDS) * legs.len());
                if self.scratch.len() < routine.scratch_words() + CHUNK_WORDS {
                    self.scratch.resize(routine.scratch_words() + CHUNK_WORDS, 0);
                }
                let aligned = self.scratch.as_ptr().align_offset(64).min(CHUNK_WORDS);
                let sides = [&mut now[..outputs], &mut next[..outputs]];
                routine.relay(Relay { feeds: &feeds, sides, legs }, &mut self.scratch[aligned..]);
                if outputs > automaton.planes && has_middle(&next[automaton.planes][margin..], side) {
                    return None;
                }
            }
            (now, next, left, phase) = (next, now, later, automaton.next_phase(phase));
        }
        Some(())
    }
}

type Planes<'a> = SmallVec<[&'a mut [u64]; 8]>;

/// Whether any cell in the middle of a square plane is set.
fn has_middle(plane: &[u64], side: usize) -> bool {
    let columns = |x: i64| bit_span(side as i64 / 4 - x, side as i64 / 4 * 3 - x);
    let has_any = |row: &[u64]| row.iter().zip(0..).any(|(word, at)| word & columns(64 * at) != 0);
    plane.chunks(side / 64).skip(side / 4).take(side / 2).any(has_any)
}
