//! The reference engine: an integer for each cell, and each definition carried out as it is written.
//!
//! It is slow on purpose. The plane engine is right when it agrees with this one.

mod field;
mod graph;
mod layer;
pub mod movement;
pub mod rewrite;

use std::sync::Arc;

use self::field::Evaluator;
use self::layer::Layer;
use super::{Fault, FieldEngine, Outcome, Snapshot, Vars};
use crate::base::memory::Budget;
use crate::grid::geometry::{Grid, ORIGIN, Point, Rect};
use crate::grid::sheet::Sheet;
use crate::ir::{Action, BatchId, Check, Move, NodeId, Program, Role, SlotId};

#[derive(Clone)]
pub struct Reference {
    program: Arc<Program>,
    budget: Budget,
    state: Layers,
}

#[derive(Clone)]
pub struct Layers {
    grid: Grid,
    slots: Vec<Arc<Layer>>,
}

impl Layers {
    fn blank(program: &Program, grid: Grid) -> Self {
        Self {
            grid,
            slots: program.slots.iter().map(|slot| Arc::new(Layer::uniform(slot.blank()))).collect(),
        }
    }
}

impl Reference {
    pub fn new(program: Arc<Program>, grid: Grid, budget: Budget) -> Self {
        Self { state: Layers::blank(&program, grid), program, budget }
    }

    fn evaluator<'a>(&'a self, vars: &'a Vars) -> Evaluator<'a> {
        Evaluator::new(&self.program, &self.state, vars, &self.budget)
    }

    /// What each mover would propose, and what would come of it.
    pub fn proposals(&self, movement: &Move, vars: &Vars) -> Outcome<Vec<movement::Proposal>> {
        movement::proposals(&mut self.evaluator(vars), movement)
    }

    pub fn carry_out(&mut self, action: &Action, vars: &Vars) -> Outcome {
        let mut evaluator = self.evaluator(vars);
        let changes = match action {
            Action::Assign(pairs, span) => {
                let values = pairs.iter().map(|&(slot, node)| Ok((slot, evaluator.uniform(node, *span)?)));
                values.collect::<Outcome<_>>()?
            }
            Action::Move(movement) => movement::carry_out(&mut evaluator, movement)?,
            Action::Check(check) => return test(&mut evaluator, check),
            Action::Drop(slot) => vec![(*slot, Arc::new(Layer::uniform(self.program.slot(*slot).blank())))],
        };
        for (slot, layer) in changes {
            self.state.slots[slot.index()] = layer;
        }
        Ok(())
    }
}

fn test(evaluator: &mut Evaluator, check: &Check) -> Outcome {
    let grid = evaluator.grid;
    let failing = evaluator.uniform(check.failing, check.problem.span)?;
    let cell = match failing.rect.cells().find(|&cell| failing.get(cell) != 0) {
        None if failing.background == 0 => return Ok(()),
        _ if failing.background != 0 => None,
        cell => cell,
    };
    let seen_at = cell.unwrap_or(super::beyond(grid, &failing.rect));
    let value = check.value.map(|node| evaluator.at(node, seen_at)).transpose()?;
    Err(Fault::failed(check, cell.filter(|_| evaluator.nodes.facts(check.failing).is_field), value))
}

impl FieldEngine for Reference {
    fn act(&mut self, batch: BatchId, vars: &Vars) -> Outcome {
        let program = self.program.clone();
        program.batches[batch.index()].iter().try_for_each(|action| self.carry_out(action, vars))?;
        let (grid, slots) = (&self.state.grid, &self.state.slots);
        let is_within = |layer: &Layer| {
            grid.extent().covers(&layer.rect) || grid.extent().covers(&layer.bounds(layer.background))
        };
        let mut lasting = slots.iter().zip(&program.slots).filter(|(_, slot)| slot.role != Role::Scratch);
        if lasting.all(|(layer, _)| is_within(layer)) {
            Ok(())
        } else {
            Err(Fault::too_far(program.grid_span))
        }
    }

    fn aggregate(&mut self, node: NodeId, vars: &Vars) -> Outcome<i64> {
        self.evaluator(vars).scalar(node)
    }

    fn read(&mut self, node: NodeId, within: Option<Rect>, vars: &Vars) -> Outcome<Sheet> {
        let mut evaluator = self.evaluator(vars);
        let Some(rect) = within else {
            return Ok(evaluator
                .uniform(node, self.program.nodes.facts(node).span)?
                .to_sheet(&self.state.grid));
        };
        let rect = rect.intersection(&self.state.grid.extent());
        let layer = evaluator.field(node, self.state.grid.frame(&rect))?;
        let mut sheet = Sheet::new(0);
        rect.cells().for_each(|cell| sheet.set(cell, layer.get(cell)));
        Ok(sheet)
    }

    fn load(&self, slot: SlotId) -> Outcome<Sheet> {
        Ok(self.state.slots[slot.index()].to_sheet(&self.state.grid))
    }

    fn cell(&self, slot: SlotId, cell: Point) -> i64 {
        self.state.slots[slot.index()].get(cell)
    }

    fn store(&mut self, slot: SlotId, sheet: &Sheet) -> Outcome {
        let rect = self.state.grid.frame(&sheet.bounds());
        let layer = Layer::new(&self.budget, rect, sheet.background(), |cell| sheet.get(cell))?;
        self.state.slots[slot.index()] = Arc::new(layer);
        Ok(())
    }

    fn write(&mut self, slot: SlotId, cell: Point, value: i64) -> Outcome {
        let layer = &mut self.state.slots[slot.index()];
        if !layer.rect.contains(cell) || Arc::get_mut(layer).is_none() {
            // Room to spare, so that a walker seldom has the layer copied.
            let room =
                if layer.rect.contains(cell) { ORIGIN } else { layer.rect.size().map(|side| side / 8) };
            let rect = self.state.grid.frame(&layer.rect.hull(&Rect::cell(cell).grown(room)));
            *layer = Arc::new(Layer::new(&self.budget, rect, layer.background, |cell| layer.get(cell))?);
        }
        Arc::get_mut(layer).expect("the layer has one owner now").set(cell, value);
        Ok(())
    }

    fn reset(&mut self, grid: Grid) -> Outcome {
        self.budget.allows(grid.frame(&Rect::EMPTY).volume().saturating_mul(8))?;
        self.state = Layers::blank(&self.program, grid);
        Ok(())
    }

    fn snapshot(&self) -> Snapshot {
        Box::new(self.state.clone())
    }

    fn restore(&mut self, snapshot: Snapshot) {
        self.state = *snapshot.downcast().expect("a snapshot returns to its own kind of engine");
    }

    fn has_layers_of(&mut self, snapshot: &mut Snapshot) -> Outcome<bool> {
        let then: &Layers = snapshot.downcast_ref().expect("a snapshot returns to its own kind of engine");
        let grid = &self.state.grid;
        Ok(then.grid == *grid
            && self.program.layers().all(|slot| {
                let (a, b) = (&self.state.slots[slot.index()], &then.slots[slot.index()]);
                (a.background == b.background || !grid.shape.is_endless())
                    && grid.frame(&a.rect.hull(&b.rect)).cells().all(|cell| a.get(cell) == b.get(cell))
            }))
    }

    fn fork(&self, _threaded: bool) -> Box<dyn FieldEngine> {
        Box::new(self.clone())
    }
}
