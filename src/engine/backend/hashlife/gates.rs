//! Steps a small square with the rule's own circuit, as the plane engine would: all of one step is one netlist.
//!
//! What lies beyond the square is not known, so each step spoils a further rim as wide as the rule's radius. The
//! middle, which is all that is wanted, stays right.

use smallvec::SmallVec;

use super::automaton::{Automaton, constant};
use super::raster::Raster;
use crate::base::memory::{Budget, OutOfMemory};
use crate::engine::backend::Tuning;
use crate::engine::backend::tape::link::Tape;
use crate::engine::backend::tape::simd::CHUNK_WORDS;
use crate::engine::circuit::gates::{Source, Wire};
use crate::engine::circuit::lower::Lowering;
use crate::engine::circuit::netlist::Netlist;
use crate::engine::circuit::number::{Bits, Number};
use crate::engine::store::field::Buffer;
use crate::grid::geometry::Grid;
use crate::grid::sheet::bit_span;
use crate::ir::{Action, Interval, Node, Program};

/// The inputs of a netlist.
const STATE: usize = 0;
const POSITION: usize = 1;
/// How many low bits of each coordinate a rule may read.
const POSITION_BITS: usize = 4;

pub struct Gates {
    /// The outputs of each are the planes, and then, if a check can fail, the cells where it does.
    phases: Vec<Tape>,
    /// It has a plane for each output.
    spare: Raster,
    positions: Raster,
    scratch: Buffer,
}

/// One step as a netlist, from the planes of one phase to those of the next.
pub fn netlist(program: &Program, grid: Grid, automaton: &Automaton, phase: usize) -> Netlist {
    let mut lowering = Lowering::new(program, grid);
    let [now, next] = [phase, automaton.next_phase(phase)].map(|phase| &automaton.phases[phase]);
    let number =
        |lowering: &mut Lowering, input, planes: std::ops::Range<usize>, flips: i64, range: Interval| {
            let wire = |(at, bit)| {
                lowering.circuit.source(Source::Field { input, bit }).flipped(flips >> at & 1 == 1)
            };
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
    Netlist::new(lowering.circuit, &outputs)
}

impl Gates {
    /// From the netlist of each phase.
    pub fn new(
        automaton: &Automaton,
        netlists: &[Netlist],
        tuning: &Tuning,
        budget: &Budget,
    ) -> Result<Self, OutOfMemory> {
        let (level, side) = (automaton.base_level, 1usize << automaton.base_level);
        let phases: Vec<_> = netlists.iter().map(|netlist| Tape::square(netlist, side, tuning)).collect();
        let most = |of: fn(&Tape) -> usize| phases.iter().map(of).max().unwrap_or(0);
        let margin = most(|tape| tape.margins.0.max(tape.margins.1)).max(CHUNK_WORDS);
        budget
            .allows(((2 * automaton.planes + 2 * POSITION_BITS) * (side * side / 8 + 16 * margin)) as u64)?;
        let mut positions = Raster::new(level, 2 * POSITION_BITS, margin);
        for bit in 0..POSITION_BITS {
            let columns = (0..64).fold(0, |word, x| word | (x >> bit & 1) << x);
            positions.plane_mut(bit).fill(columns);
            // A tree lies one row lower than the grid.
            for (y, row) in (1u64..).zip(positions.plane_mut(POSITION_BITS + bit).chunks_mut(side / 64)) {
                row.fill((y >> bit & 1).wrapping_neg());
            }
        }
        Ok(Self {
            scratch: Buffer::new(most(|tape| tape.slot_words), budget)?,
            spare: Raster::new(level, most(|tape| tape.outputs.len()), margin),
            positions,
            phases,
        })
    }

    /// A square to step.
    pub fn raster(&self) -> Raster {
        Raster::new(self.spare.side.ilog2(), self.spare.planes, self.spare.margin)
    }

    /// Takes so many steps, unless a check fails in the middle of the square.
    #[inline(always)]
    pub fn step(
        &mut self,
        automaton: &Automaton,
        cells: &mut Raster,
        mut phase: usize,
        steps: usize,
    ) -> bool {
        let (side, row_words, margin) = (cells.side, cells.row_words, cells.margin);
        // Only the chunks of words that cells can have spread to, and that the middle will need, are computed.
        let (mut first, mut end, reach) = (usize::MAX, 0, automaton.radius[1] as usize * row_words);
        for plane in 0..automaton.planes {
            for (at, chunk) in cells.plane(plane).as_chunks::<CHUNK_WORDS>().0.iter().enumerate() {
                if chunk.iter().fold(0, |any, word| any | word) != 0 {
                    (first, end) = (first.min(at * CHUNK_WORDS), end.max((at + 1) * CHUNK_WORDS));
                }
            }
        }
        self.spare.clear();
        let (mut own, mut spare) = (Planes::new(), Planes::new());
        cells.each_with_margins().for_each(|plane| own.push(plane));
        self.spare.each_with_margins().for_each(|plane| spare.push(plane));
        let (mut now, mut next) = (&mut own[..], &mut spare[..]);
        for step in 1..=steps {
            let rim = side / 4 * row_words - (steps - step) * reach;
            let from = first.saturating_sub(step * reach).max(rim) / CHUNK_WORDS * CHUNK_WORDS;
            let to = (end + step * reach).min(side * row_words - rim).next_multiple_of(CHUNK_WORDS);
            if from < to {
                let (tape, at, words) = (&self.phases[phase], margin + from, to - from);
                let feed = |index: usize| match tape.sources[index] {
                    Source::Field { input: STATE, bit } => &*now[bit],
                    Source::Field { bit, .. } => self.positions.with_margins(bit),
                    _ => unreachable!("a local rule on a plane reads no mask, and its scalars are built in"),
                };
                tape.run_block(&mut self.scratch, (feed, at), Some((&mut *next, at)), words);
                for (plane, &output) in tape.outputs.iter().enumerate() {
                    if tape.is_sunk.get(plane) != Some(&true) {
                        next[plane][at..][..words].copy_from_slice(&self.scratch[output..][..words]);
                    }
                }
                if tape.outputs.len() > automaton.planes
                    && has_middle(&next[automaton.planes][margin..], side)
                {
                    return false;
                }
            }
            (now, next, phase) = (next, now, automaton.next_phase(phase));
        }
        drop((own, spare));
        if steps % 2 == 1 {
            std::mem::swap(cells, &mut self.spare);
        }
        true
    }
}

type Planes<'a> = SmallVec<[&'a mut [u64]; 8]>;

/// Whether any cell in the middle of a square plane is set.
fn has_middle(plane: &[u64], side: usize) -> bool {
    let columns = |x: i64| bit_span(side as i64 / 4 - x, side as i64 / 4 * 3 - x);
    let has_any = |row: &[u64]| row.iter().zip(0..).any(|(word, at)| word & columns(64 * at) != 0);
    plane.chunks(side / 64).skip(side / 4).take(side / 2).any(has_any)
}
