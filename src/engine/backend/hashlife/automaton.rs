//! A rule as HashLife needs it: the planes of a cell's state, and the phases that its steps go through.
//!
//! A plane holds `value ^ background`, so empty space stays empty under any rule. The backgrounds are part of the
//! phase, with the variables and the remainder of `step`. Sooner or later the phases go round in a cycle.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::base::memory::{Budget, OutOfMemory};
use crate::engine::Vars;
use crate::engine::store::depth::depth_of;
use crate::grid::geometry::{Edge, Grid, Point};
use crate::grid::tree::{TILE_LEVEL, Tree};
use crate::ir::analysis::effects::Effects;
use crate::ir::analysis::locality::{self, LAST_LOCAL_STEP, Obstacle, locality};
use crate::ir::semantics::horizon::{Formula, is_local};
use crate::ir::semantics::scalar;
use crate::ir::{Action, BatchId, Interval, Node, NodeId, Nodes, Program, Role, RuleId, SlotId, VarId};

const MOST_PHASES: usize = 1024;
/// The square that is stepped cell by cell is four times as wide.
const MOST_RADIUS: i64 = 512;
/// That square lies at a multiple of this on each axis.
const ALIGNMENT: i64 = 16;

pub struct Automaton {
    pub rule: RuleId,
    pub layers: Vec<Layer>,
    pub planes: usize,
    pub radius: Point,
    pub spacing: Point,
    pub phases: Vec<Phase>,
    /// The phase that follows the last.
    cycle_start: usize,
    /// The phases are right up to this step.
    pub last_step: i64,
    /// The level of the squares that the rule itself steps.
    pub base_level: u32,
}

/// A slot's share of the planes.
pub struct Layer {
    pub slot: SlotId,
    pub range: Interval,
    pub planes: Range<usize>,
}

impl Layer {
    /// The layer's `value ^ background`, from all the planes of a cell.
    pub fn bits_in(&self, state: u64) -> i64 {
        let (bits, depth) = ((state >> self.planes.start) as i64, self.planes.len());
        if self.range.low < 0 { bits << (64 - depth) >> (64 - depth) } else { bits & ((1 << depth) - 1) }
    }

    /// The other way round, with 0 in the planes of other layers.
    pub fn state_of(&self, bits: i64) -> u64 {
        (bits as u64 & ((1 << self.planes.len()) - 1)) << self.planes.start
    }
}

pub struct Phase {
    pub vars: Vars,
    pub batches: Vec<(BatchId, Vars)>,
    /// For each layer, as the step begins.
    pub backgrounds: Vec<i64>,
}

/// The value of a scalar that reads no cells.
pub fn constant(program: &Program, id: NodeId, vars: &Vars) -> i64 {
    scalar::evaluate(&program.nodes, id, vars, &mut |_| Err(())).expect("a local rule has no totals")
}

/// Whether a node is a field that reads only its own cell, but that no circuit has gates for.
pub fn is_lookup(nodes: &Nodes, id: NodeId) -> bool {
    nodes.facts(id).is_field && !is_local(nodes, id) && nodes[id].pointwise(|_| 0).is_some()
}

/// A look-up's one operand.
pub fn index_of(nodes: &Nodes, lookup: NodeId) -> NodeId {
    let mut index = lookup;
    nodes[lookup].operands(|operand| index = operand);
    index
}

impl Automaton {
    /// The rule from a world's present step on. `background` gives a slot's.
    pub fn new(
        program: &Program,
        grid: &Grid,
        id: RuleId,
        vars: &Vars,
        background: impl Fn(SlotId) -> i64,
    ) -> Result<Self, Obstacle> {
        let (rule, shape) = (&program.rules[id.index()], grid.shape);
        let refuse = |reason, span| Err(Obstacle { reason, span });
        if shape.dimensions > 2 {
            return refuse("has more than two dimensions", program.grid_span);
        } else if shape.edges[..shape.dimensions].iter().any(|&edge| edge != Edge::Endless) {
            return refuse("has edges", program.grid_span);
        }
        let reads_step = Effects::of(program, &[&rule.body], None).reads(program).contains(&VarId::STEP);
        let mut vars = vars.clone();
        vars[VarId::STEP.index()] *= i64::from(reads_step);
        let local = locality(program, rule, &vars)?;
        let reach = local.radius[0].max(local.radius[1]);
        if reach > MOST_RADIUS {
            return refuse("reads cells more than 512 away in one step", rule.span);
        } else if local.spacing.iter().any(|spacing| ALIGNMENT % spacing != 0) {
            return refuse("repeats across the grid, at a distance that does not divide 16", rule.span);
        }
        let (mut layers, mut planes) = (Vec::new(), 0);
        for &slot in &local.slots {
            let (range, first) = (program.slot(slot).range, planes);
            planes += depth_of(range);
            layers.push(Layer { slot, range, planes: first..planes });
        }

        let mut backgrounds: Vec<i64> = layers.iter().map(|layer| background(layer.slot)).collect();
        let (mut phases, mut seen) = (Vec::new(), FxHashMap::default());
        let cycle_start = loop {
            let turn = phases.len() % local.phases.len();
            if let Some(earlier) = seen.insert((turn, backgrounds.clone()), phases.len()) {
                break earlier;
            } else if phases.len() == MOST_PHASES {
                return refuse("does not bring the background round again soon enough", rule.span);
            }
            let locality::Phase { vars, batches } = local.phases[turn].clone();
            let mut slots = layers.iter().map(|layer| layer.slot).zip(backgrounds.iter().copied()).collect();
            batches.iter().try_for_each(|(batch, vars)| follow(program, grid, *batch, vars, &mut slots))?;
            let next = layers.iter().map(|layer| slots[&layer.slot]).collect();
            phases.push(Phase { vars, batches, backgrounds: std::mem::replace(&mut backgrounds, next) });
        };
        Ok(Self {
            rule: id,
            layers,
            planes: planes.max(1),
            radius: local.radius,
            spacing: local.spacing,
            phases,
            cycle_start,
            last_step: if reads_step { LAST_LOCAL_STEP } else { i64::MAX },
            base_level: (4 * reach as u64).next_power_of_two().ilog2().max(TILE_LEVEL),
        })
    }

    /// The actions of every phase.
    pub fn actions<'a>(&self, program: &'a Program) -> impl Iterator<Item = &'a Action> {
        self.phases
            .iter()
            .flat_map(|phase| &phase.batches)
            .flat_map(|(batch, _)| &program.batches[batch.index()])
    }

    /// How many steps ahead a square of this level knows its middle.
    pub fn span(&self, level: u32) -> u128 {
        let steps = (1 << self.base_level) / 4 / self.radius[0].max(self.radius[1]).max(1);
        (steps as u128) << (level - self.base_level)
    }

    #[inline]
    pub fn next_phase(&self, phase: usize) -> usize {
        if phase + 1 < self.phases.len() { phase + 1 } else { self.cycle_start }
    }

    pub fn phase_after(&self, phase: usize, steps: u128) -> usize {
        let (later, period) = (phase as u128 + steps, self.phases.len() - self.cycle_start);
        match later.checked_sub(self.cycle_start as u128) {
            Some(within) => self.cycle_start + (within % period as u128) as usize,
            None => later as usize,
        }
    }

    /// The variables that outlast a step, but for `step`, each with its position and its value in a phase.
    pub fn vars(&self, program: &Program, phase: usize) -> impl Iterator<Item = (usize, i64)> {
        let all = self.phases[phase].vars.iter().copied().enumerate();
        all.filter(|&(at, _)| {
            at != VarId::STEP.index() && (at < VarId::BUILT_IN || program.vars[at].role != Role::Scratch)
        })
    }

    /// One tree with all the planes, from one for each layer.
    pub fn pack(&self, trees: &[Tree], budget: &Budget) -> Result<Tree, OutOfMemory> {
        Tree::combine(trees, 0, budget, |tiles| {
            let mut planes = vec![[0; 64]; self.planes];
            for (layer, tile) in self.layers.iter().zip(tiles) {
                planes[layer.planes.clone()].iter_mut().zip(*tile).for_each(|(plane, bits)| *plane = *bits);
            }
            planes
        })
    }

    /// A tree for each layer, from one with all the planes.
    pub fn unpack(&self, cells: &Tree, phase: usize, budget: &Budget) -> Result<Vec<Tree>, OutOfMemory> {
        let tree = |(layer, &background): (&Layer, &i64)| {
            Tree::combine(std::slice::from_ref(cells), background, budget, |tiles| {
                let mut squares: Vec<_> = layer
                    .planes
                    .clone()
                    .map(|plane| tiles[0].get(plane).copied().unwrap_or([0; 64]))
                    .collect();
                if let (Some(&sign), true) = (squares.last(), layer.range.low < 0) {
                    squares.resize(64, sign);
                }
                squares
            })
        };
        self.layers.iter().zip(&self.phases[phase].backgrounds).map(tree).collect()
    }
}

/// Takes the backgrounds of some slots through a batch.
fn follow(
    program: &Program,
    grid: &Grid,
    batch: BatchId,
    vars: &Vars,
    slots: &mut FxHashMap<SlotId, i64>,
) -> Result<(), Obstacle> {
    for action in &program.batches[batch.index()] {
        let nodes = &program.nodes;
        let with = |id: NodeId, lookups: &FxHashMap<NodeId, Option<i64>>| {
            let given = |leaf: NodeId| match (&nodes[leaf], lookups.get(&leaf)) {
                (Node::Load(slot), _) => Interval::exactly(slots[slot]),
                (_, Some(found)) => found.map_or(nodes.range(leaf), Interval::exactly),
                _ => Interval::exactly(constant(program, leaf, vars)),
            };
            let horizon = Formula::of(nodes, id).horizon(grid, given);
            horizon.filter(|horizon| horizon.rect.is_empty()).map(|horizon| horizon.background)
        };
        let mut lookups = FxHashMap::default();
        for id in nodes.reachable(action.nodes(), |_| true).into_iter().filter(|&id| is_lookup(nodes, id)) {
            let found = with(index_of(nodes, id), &lookups).and_then(|index| nodes[id].pointwise(|_| index));
            lookups.insert(id, found);
        }
        let background = |id: NodeId| with(id, &lookups);
        let fails = |span| Obstacle { reason: "is going to fail on the background", span };
        match action {
            Action::Assign(pairs, span) => {
                let values: Option<Vec<_>> =
                    pairs.iter().map(|&(slot, id)| Some((slot, background(id)?))).collect();
                slots.extend(values.ok_or(fails(*span))?);
            }
            Action::Check(check) if background(check.failing) != Some(0) => {
                return Err(fails(check.problem.span));
            }
            Action::Move(movement) if background(movement.movers) != Some(0) => {
                return Err(fails(movement.span));
            }
            _ => {}
        }
    }
    Ok(())
}
