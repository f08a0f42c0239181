//! A task, compiled for what is known of its inputs.
//!
//! Ranges, backgrounds, rotations and most scalars are built in, so each gets a plan of its own, on demand.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::gates::{Source, Wire};
use super::lower::Lowering;
use super::netlist::Netlist;
use super::number::{Bits, Number};
use super::task::{Input, Root, Task};
use crate::base::diagnostic::Span;
use crate::engine::store::depth::{depth_of, stored_range};
use crate::engine::{Fault, Outcome};
use crate::grid::geometry::{Edge, Grid, ORIGIN, Rect, negate};
use crate::ir::semantics::horizon::Formula;
use crate::ir::{Action, Interval, Node, NodeId, Program, SlotId};

/// What a plan assumes of an input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Given {
    Field { range: Interval, background: i64 },
    Scalar(Interval),
    Region(Rect),
}

/// A field that a plan makes.
#[derive(Clone, Copy, Debug)]
pub struct PlannedField {
    pub purpose: Purpose,
    pub range: Interval,
    pub background: i64,
    /// Whether the range is to be narrowed to the values that turn up.
    pub is_trimmed: bool,
}

impl PlannedField {
    #[inline]
    pub fn slot(&self) -> Option<SlotId> {
        if let Purpose::Slot(slot) = self.purpose { Some(slot) } else { None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Root,
    Slot(SlotId),
    /// The cells where a check fails.
    Failing,
}

pub struct Plan {
    pub given: Vec<Given>,
    /// Its outputs are the planes of these fields, in order.
    pub netlist: Arc<Netlist>,
    pub outputs: Vec<PlannedField>,
    /// On an endless grid, where outputs may differ from their backgrounds though no input does.
    pub rect: Rect,
    /// Rectangles that cover those cells more closely.
    pub pieces: Vec<Rect>,
    pub dropped: Vec<SlotId>,
}

/// Follows the backgrounds of an endless grid through a task.
struct Backgrounds<'a> {
    program: &'a Program,
    grid: Grid,
    slots: FxHashMap<SlotId, i64>,
    leaves: FxHashMap<NodeId, Interval>,
    pieces: Vec<Rect>,
}

impl Backgrounds<'_> {
    fn of(&mut self, id: NodeId, span: Span) -> Outcome<i64> {
        if !self.grid.shape.is_endless() {
            return Ok(0);
        }
        let given = |leaf: NodeId| match self.program.nodes[leaf] {
            Node::Load(slot) => Interval::exactly(self.slots[&slot]),
            _ => self.leaves[&leaf],
        };
        let formula = Formula::of(&self.program.nodes, id);
        let horizon = formula.horizon(&self.grid, given).ok_or_else(|| Fault::not_uniform(span))?;
        let pieces = formula.pieces(&self.grid, given, horizon);
        self.pieces.extend(pieces);
        Ok(horizon.background)
    }
}

impl Plan {
    /// Whether the last output is the cells where a check fails.
    pub fn can_fail(&self) -> bool {
        self.outputs.last().is_some_and(|output| output.purpose == Purpose::Failing)
    }

    /// The position among the netlist's outputs of a slot's lowest plane, if the slot is written.
    pub fn first_plane_of(&self, slot: SlotId) -> Option<usize> {
        let position = self.outputs.iter().position(|output| output.slot() == Some(slot))?;
        Some(self.outputs[..position].iter().map(|output| depth_of(output.range)).sum())
    }

    pub fn new(
        program: &Program,
        (grid, has_long_rows): (Grid, bool),
        task: &Task,
        inputs: &[Input],
        given: Vec<Given>,
    ) -> Outcome<Self> {
        let mut lowering = Lowering::new(program, grid);
        lowering.circuit.has_long_rows = has_long_rows;
        let (slots, leaves) = Default::default();
        let mut backgrounds = Backgrounds { program, grid, slots, leaves, pieces: Vec::new() };
        for (index, (&input, &given)) in inputs.iter().zip(&given).enumerate() {
            connect(&mut lowering, &mut backgrounds, index, input, given);
        }

        let (mut results, mut dropped) = (Vec::<(PlannedField, Number)>::new(), Vec::new());
        if let Task::Fields { roots, is_raw, span } = task {
            for &Root { node, step } in roots {
                let (background, mut number) =
                    (if *is_raw { 0 } else { backgrounds.of(node, *span)? }, lowering.number(node));
                if step != ORIGIN {
                    let staying = grid.extent().intersection(&grid.extent().moved(negate(step)));
                    let (holds, stays) =
                        (lowering.truth(node), lowering.circuit.source(Source::Mask(staying)));
                    number = Number::bit(lowering.circuit.and(holds, stays));
                }
                let range = number.range().hull(Interval::exactly(background));
                // A bool always has its plane, which spares its readers a case.
                let range = if Interval::BOOL.covers(range) { Interval::BOOL } else { range };
                results.push((
                    PlannedField { purpose: Purpose::Root, range, background, is_trimmed: false },
                    number,
                ));
            }
        }
        let (mut written, mut failing) = (Vec::new(), 0);
        for action in task.actions(program) {
            match action {
                Action::Assign(pairs, span) => {
                    let new: Vec<_> = pairs
                        .iter()
                        .map(|&(slot, id)| Ok((slot, backgrounds.of(id, *span)?)))
                        .collect::<Outcome<_>>()?;
                    backgrounds.slots.extend(new);
                    let changes = pairs.iter().map(|&(slot, id)| (slot, lowering.number(id))).collect();
                    lowering.assign(changes);
                }
                Action::Move(movement) => {
                    if backgrounds.of(movement.movers, movement.span)? != 0 {
                        return Err(Fault::endless(movement.span));
                    }
                    let known = |input| inputs.iter().position(|&other| other == input).map(|at| given[at]);
                    let rotation = match known(Input::Rotation(movement.rotation)) {
                        Some(Given::Scalar(value)) => value.low,
                        _ => program.nodes.value(movement.rotation).unwrap_or(0),
                    };
                    let region =
                        match movement.region.and_then(|mask| known(Input::Region(mask, movement.span))) {
                            Some(Given::Region(rect)) => Some(rect),
                            _ => None,
                        };
                    backgrounds.pieces.extend(region);
                    lowering.movement(movement, rotation, region);
                }
                Action::Check(check) => {
                    failing |= backgrounds.of(check.failing, check.problem.span)?;
                    let wire = lowering.truth(check.failing);
                    lowering.failing = lowering.circuit.or(lowering.failing, wire);
                }
                Action::Drop(slot) => {
                    written.retain(|other| other != slot);
                    dropped.push(*slot);
                }
            }
            written.extend(action.writes());
        }
        written.sort_unstable();
        written.dedup();
        dropped.retain(|slot| written.binary_search(slot).is_err());
        for slot in written {
            let (number, declared) = (lowering.slot(slot), program.slot(slot).range);
            let background = if grid.shape.is_endless() {
                backgrounds.slots[&slot].clamp(declared.low, declared.high)
            } else {
                0
            };
            let (range, is_trimmed) =
                stored_range(program.slot(slot), number.range().hull(Interval::exactly(background)));
            results
                .push((PlannedField { purpose: Purpose::Slot(slot), range, background, is_trimmed }, number));
        }
        if lowering.failing != Wire::FALSE || failing != 0 {
            let (purpose, range) = (Purpose::Failing, Interval::BOOL);
            let output = PlannedField { purpose, range, background: failing, is_trimmed: false };
            results.push((output, Number::bit(lowering.failing)));
        }

        let (mut circuit, mut wires) = (lowering.circuit, Vec::new());
        let has_walls = grid.shape.edges[..grid.shape.dimensions].contains(&Edge::Wall);
        for (output, number) in &results {
            for (index, bit) in circuit.bits(number, depth_of(output.range)).into_iter().enumerate() {
                let stored = bit.flipped(output.background >> index & 1 == 1);
                wires.push(if has_walls { circuit.clip(stored) } else { stored });
            }
        }
        let rect = backgrounds.pieces.iter().fold(Rect::EMPTY, |rect, piece| rect.hull(piece));
        let outputs = results.into_iter().map(|(output, _)| output).collect();
        Ok(Self {
            given,
            netlist: Netlist::new(circuit, &wires).into(),
            outputs,
            rect,
            pieces: backgrounds.pieces,
            dropped,
        })
    }
}

/// Gives an input its wires.
fn connect(lowering: &mut Lowering, backgrounds: &mut Backgrounds, index: usize, input: Input, given: Given) {
    let (range, far, source): (_, _, fn(usize, usize) -> Source) = match given {
        Given::Field { range, background } => {
            (range, Interval::exactly(background), |input, bit| Source::Field { input, bit })
        }
        Given::Scalar(range) => (range, range, |input, bit| Source::Scalar { input, bit }),
        Given::Region(_) => return,
    };
    let flips = if let Given::Field { background, .. } = given { background } else { 0 };
    let number = range.value().map(Number::constant).unwrap_or_else(|| {
        let bits = (0..depth_of(range))
            .map(|bit| lowering.circuit.source(source(index, bit)).flipped(flips >> bit & 1 == 1));
        Number::from_bits(&bits.collect::<Bits>(), range)
    });
    match input {
        Input::Slot(slot) => {
            lowering.slots.insert(slot, number);
            backgrounds.slots.insert(slot, far.low);
        }
        Input::Leaf(id) | Input::Scalar(id) => {
            lowering.leaves.insert(id, number);
            backgrounds.leaves.insert(id, far);
        }
        Input::Rotation(_) | Input::Region(..) => {}
    }
}
