//! HashLife, for any rule that is a cellular automaton on a line or a plane. The idea is Bill Gosper's, from
//! "Exploiting regularities in large cellular spaces", 1984.
//!
//! [`Hybrid`] is an engine that wraps the plane engine, and keeps each slot either there or as a [`Tree`]. A run
//! makes an [`automaton`] of its rule and a [`universe`] of its slots, which jumps for as long as [`pace`] finds that
//! it pays. What a tree cannot answer, or do, brings the world back to planes.

mod automaton;
mod flight;
mod formula;
mod gates;
mod handover;
mod index;
mod measure;
mod memo;
mod pace;
mod parents;
mod raster;
mod stepper;
mod store;
mod stride;
mod universe;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::FxHashMap;

use self::flight::Flight;
use self::pace::Pace;
use super::Tuning;
use crate::base::memory::Budget;
use crate::engine::planes::Planes;
use crate::engine::{FieldEngine, Outcome, Snapshot, Vars};
use crate::grid::geometry::{Grid, Point, Rect};
use crate::grid::sheet::{Sheet, tile_of};
use crate::grid::tree::Tree;
use crate::ir::semantics::pointwise::Pointwise;
use crate::ir::semantics::scalar;
use crate::ir::{BatchId, Node, NodeId, Program, RuleId, SlotId, VarId};

type Trees = BTreeMap<SlotId, Tree>;

pub struct Hybrid {
    program: Arc<Program>,
    budget: Budget,
    tuning: Tuning,
    /// Has every slot that is in neither the trees nor the flight.
    planes: Planes,
    /// Where the flight has a slot too, the flight's is newer.
    trees: Trees,
    /// That of a run which is not complete.
    flight: Option<Box<Flight>>,
    /// That of the last run. This world or any copy of it may go on with it, and so with what it has worked out.
    parked: Arc<Mutex<Option<Box<Flight>>>>,
    /// Without one, every run is HashLife's.
    pace: Option<Pace>,
}

/// A snapshot of a world that has trees. Any other is the plane engine's own.
struct WithTrees(Snapshot, Trees);

impl Hybrid {
    /// With `is_forced`, a run that HashLife cannot take is an error.
    pub fn new(
        program: Arc<Program>,
        planes: Planes,
        budget: Budget,
        tuning: Tuning,
        is_forced: bool,
    ) -> Self {
        let pace = (!is_forced).then(Pace::default);
        Self {
            program,
            budget,
            tuning,
            planes,
            trees: Trees::new(),
            flight: None,
            parked: Arc::default(),
            pace,
        }
    }

    #[inline]
    fn has_trees(&self) -> bool {
        self.flight.is_some() || !self.trees.is_empty()
    }

    /// A slot's cells, unless it is on planes.
    fn tree(&self, slot: SlotId) -> Option<&Tree> {
        let in_flight = self.flight.as_ref().and_then(|flight| {
            flight.slots().position(|own| own == slot).map(|position| &flight.trees()[position])
        });
        in_flight.or(self.trees.get(&slot))
    }

    fn as_tree(&self, slot: SlotId) -> Outcome<Tree> {
        match self.tree(slot) {
            Some(tree) => Ok(tree.clone()),
            None => Ok(Tree::from_sheet(&self.planes.load(slot)?, &self.budget)?),
        }
    }

    fn all_trees(&self) -> Trees {
        let in_flight =
            self.flight.iter().flat_map(|flight| flight.slots().zip(flight.trees().iter().cloned()));
        self.trees.clone().into_iter().chain(in_flight).collect()
    }

    /// Takes the flight away, and keeps its cells.
    fn end_flight(&mut self) -> Option<Box<Flight>> {
        self.flight.as_ref()?;
        self.trees = self.all_trees();
        self.flight.take()
    }

    /// Parks a flight or none, and returns the one that was there.
    fn park(&self, flight: Option<Box<Flight>>) -> Option<Box<Flight>> {
        std::mem::replace(&mut self.parked.lock().unwrap_or_else(PoisonError::into_inner), flight)
    }

    /// The plane engine, with the whole world on it.
    #[inline]
    fn planes(&mut self) -> Outcome<&mut Planes> {
        if self.has_trees() {
            self.lay_out()?;
        }
        Ok(&mut self.planes)
    }

    #[cold]
    fn lay_out(&mut self) -> Outcome {
        self.end_flight();
        self.park(None);
        self.pace.iter_mut().for_each(Pace::give_up);
        while let Some((&slot, tree)) = self.trees.first_key_value() {
            let sheet = self.sheet(tree)?;
            self.planes.store(slot, &sheet)?;
            self.trees.remove(&slot);
        }
        Ok(())
    }

    fn sheet(&self, tree: &Tree) -> Outcome<Sheet> {
        crate::engine::sheet_of(tree, &self.planes.grid(), &self.program, &self.budget)
    }

    /// The plane engine, with all that a node reads on it.
    #[inline]
    fn planes_for(&mut self, node: NodeId) -> Outcome<&mut Planes> {
        if self.reads_trees(node) { self.planes() } else { Ok(&mut self.planes) }
    }

    #[inline]
    fn reads_trees(&self, node: NodeId) -> bool {
        self.has_trees() && self.program.nodes.reads([node]).0.iter().any(|&slot| self.tree(slot).is_some())
    }
}

impl FieldEngine for Hybrid {
    fn act(&mut self, batch: BatchId, vars: &Vars) -> Outcome {
        self.planes()?.act(batch, vars)
    }

    fn advance(&mut self, rule: RuleId, most: u64, goal: Option<NodeId>, vars: &mut Vars) -> u64 {
        if self.has_trees() { 0 } else { self.planes.advance(rule, most, goal, vars) }
    }

    fn settle(&mut self, batch: BatchId, pass: VarId, most: u64, vars: &Vars) -> (u64, bool) {
        if self.has_trees() { (0, false) } else { self.planes.settle(batch, pass, most, vars) }
    }

    fn jump(&mut self, rule: RuleId, steps: u64, vars: &mut Vars) -> Outcome<Option<u64>> {
        self.run(rule, steps, vars)
    }

    fn aggregate(&mut self, node: NodeId, vars: &Vars) -> Outcome<i64> {
        if self.has_trees()
            && let Node::Reduce(_, field) | Node::Bound { mask: field, .. } = self.program.nodes[node]
            && let Some(tree) = self.read_tree(field, vars)?
        {
            return measure::aggregate(&self.program.nodes, node, &tree);
        }
        self.planes_for(node)?.aggregate(node, vars)
    }

    fn read(&mut self, node: NodeId, within: Option<Rect>, vars: &Vars) -> Outcome<Sheet> {
        match (self.read_tree(node, vars)?, within) {
            (Some(tree), None) => self.sheet(&tree),
            (Some(tree), Some(rect)) => {
                let rect = rect.intersection(&self.planes.grid().frame(&rect));
                self.budget.allows(if tree.background() == 0 { 0 } else { rect.volume() })?;
                Ok(tree.to_sheet(&rect, &self.budget)?.rebased(0, &rect))
            }
            (None, _) => self.planes_for(node)?.read(node, within, vars),
        }
    }

    fn read_tree(&mut self, node: NodeId, vars: &Vars) -> Outcome<Option<Tree>> {
        if !self.reads_trees(node) {
            return Ok(None);
        }
        let program = self.program.clone();
        let mut formula = Pointwise::new(&program.nodes, &[node], |id| program.nodes.facts(id).is_field);
        let (mut trees, mut scalars) = (Vec::new(), FxHashMap::default());
        for &id in &formula.inputs {
            match program.nodes[id] {
                Node::Load(slot) => trees.push(self.as_tree(slot)?),
                _ if program.nodes.facts(id).is_field => return Ok(None),
                _ => {
                    _ = scalars.insert(
                        id,
                        scalar::evaluate(&program.nodes, id, vars, &mut |id| self.aggregate(id, vars))?,
                    )
                }
            }
        }
        if let (Node::Load(_), [tree]) = (&program.nodes[node], &trees[..]) {
            return Ok(Some(tree.clone()));
        }
        let value = |slots: &[i64]| {
            let mut slots = slots.iter();
            formula.evaluate(|id| *scalars.get(&id).or_else(|| slots.next()).expect("each slot has a tree"))
        };
        Ok(Some(Tree::map(&trees, &self.budget, value)?))
    }

    fn load(&self, slot: SlotId) -> Outcome<Sheet> {
        self.tree(slot).map_or_else(|| self.planes.load(slot), |tree| self.sheet(tree))
    }

    fn load_tile(&self, slot: SlotId, cell: Point) -> Outcome<Sheet> {
        match self.tree(slot) {
            Some(tree) => {
                Ok(tree.to_sheet(&tile_of(cell).intersection(&self.planes.grid().extent()), &self.budget)?)
            }
            None => self.planes.load_tile(slot, cell),
        }
    }

    fn store_tiles(&mut self, slot: SlotId, tiles: &Sheet) -> Outcome {
        match self.tree(slot) {
            Some(_) => crate::engine::rewrite(self, slot, |sheet| sheet.overlay(tiles)),
            None => {
                self.end_flight();
                self.planes.store_tiles(slot, tiles)
            }
        }
    }

    fn write(&mut self, slot: SlotId, cell: Point, value: i64) -> Outcome {
        self.planes()?.write(slot, cell, value)
    }

    fn load_tree(&self, slot: SlotId) -> Option<Tree> {
        self.tree(slot).cloned()
    }

    fn cell(&self, slot: SlotId, cell: Point) -> i64 {
        match self.tree(slot) {
            Some(tree) => tree.get(cell),
            None => self.planes.cell(slot, cell),
        }
    }

    fn store(&mut self, slot: SlotId, sheet: &Sheet) -> Outcome {
        self.end_flight();
        self.trees.remove(&slot);
        self.planes.store(slot, sheet)
    }

    fn store_tree(&mut self, slot: SlotId, tree: &Tree) -> Outcome<bool> {
        self.end_flight();
        self.trees.insert(slot, tree.clone());
        self.planes.release([slot]).map(|()| true)
    }

    fn reset(&mut self, grid: Grid) -> Outcome {
        (self.trees, self.flight) = Default::default();
        self.planes.reset(grid)
    }

    fn snapshot(&self) -> Snapshot {
        let planes = self.planes.snapshot();
        if self.has_trees() { Box::new(WithTrees(planes, self.all_trees())) } else { planes }
    }

    fn restore(&mut self, snapshot: Snapshot) {
        let WithTrees(planes, trees) =
            snapshot.downcast().map_or_else(|own| WithTrees(own, Trees::new()), |it| *it);
        (self.trees, self.flight) = (trees, None);
        self.planes.restore(planes);
    }

    fn has_layers_of(&mut self, snapshot: &mut Snapshot) -> Outcome<bool> {
        if snapshot.is::<WithTrees>() {
            let mut then = self.forked(false);
            then.restore(std::mem::replace(snapshot, Box::new(())));
            let laid_out = then.planes().map(drop);
            *snapshot = then.snapshot();
            laid_out?;
        }
        self.planes()?.has_layers_of(snapshot)
    }

    fn fork(&self, threaded: bool) -> Box<dyn FieldEngine> {
        Box::new(self.forked(threaded))
    }
}

impl Hybrid {
    fn forked(&self, threaded: bool) -> Self {
        Self {
            program: self.program.clone(),
            budget: self.budget.clone(),
            tuning: self.tuning,
            planes: self.planes.forked(threaded),
            trees: self.all_trees(),
            flight: None,
            parked: self.parked.clone(),
            pace: self.pace.clone(),
        }
    }
}
