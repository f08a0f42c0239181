//! One cell at a time. Loops, walkers and writes to a few cells are compiled to register [`code`], which reads and
//! writes cells in place, so that each costs the same on any grid. So is a long run on a grid of a few [`words`].
//!
//! [`Cells`] wraps another engine. The tiles that the code touches are copied from that engine to a [`slate`], and
//! those that it writes are handed back before the engine next works on whole fields.

mod code;
mod compile;
mod execute;
mod library;
#[cfg(target_arch = "x86_64")]
mod native;
mod slate;
mod value;
mod words;

use std::sync::Arc;

use self::library::Library;
use self::slate::Slate;
use super::Tuning;
use crate::base::memory::Budget;
use crate::engine::{Cut, FieldEngine, Outcome, Pace, Procedure, Snapshot, Vars};
use crate::grid::geometry::{AXES, Grid, Point, Rect};
use crate::grid::sheet::Sheet;
use crate::grid::tree::Tree;
use crate::ir::semantics::{cell, scalar};
use crate::ir::{BatchId, Node, NodeId, Program, RuleId, SlotId, VarId};

/// On a small grid, so many cells after each use of whole fields go straight to the engine within.
const DIRECT_CELLS: u32 = 6;

type Slates = Vec<Option<Box<Slate>>>;

pub struct Cells {
    inner: Box<dyn FieldEngine>,
    program: Arc<Program>,
    budget: Budget,
    tuning: Tuning,
    grid: Grid,
    extent: Rect,
    /// By slot. It is empty if none is borrowed.
    slates: Slates,
    /// How many cells have been wanted of slots with no slate, since whole fields were last used.
    strays: u32,
    library: Option<Box<Library>>,
}

/// A snapshot of the engine within, and slates with all that had been written since that engine last had the cells.
struct Layered(Snapshot, Grid, Slates);

impl Cells {
    /// `inner` must be on `grid`.
    pub fn around(
        inner: Box<dyn FieldEngine>,
        program: Arc<Program>,
        grid: Grid,
        budget: Budget,
        tuning: Tuning,
    ) -> Self {
        Self {
            inner,
            program,
            budget,
            tuning,
            grid,
            extent: grid.extent(),
            slates: Vec::new(),
            strays: 0,
            library: None,
        }
    }

    #[inline(always)]
    fn has(&self, cell: Point) -> bool {
        let Rect { low, high } = &self.extent;
        (0..AXES)
            .fold(true, |has, a| has & ((cell[a].wrapping_sub(low[a]) as u64) < (high[a] - low[a]) as u64))
    }

    fn borrowed(&self, slot: SlotId) -> Option<&Slate> {
        self.slates.get(slot.index())?.as_deref()
    }

    /// Whether a cell is cheaper to reach by itself than with its tile.
    #[inline(never)]
    fn is_stray(&mut self, slot: SlotId) -> bool {
        let is_small =
            || !self.grid.shape.is_endless() && self.extent.volume() <= 64 * self.tuning.small_words as u64;
        let is_stray = self.strays < DIRECT_CELLS && self.borrowed(slot).is_none() && is_small();
        self.strays += u32::from(is_stray);
        is_stray
    }

    /// A slot's slate, with a cell's tile close at hand.
    #[inline(never)]
    fn borrow(&mut self, slot: SlotId, cell: Point) -> Outcome<&mut Slate> {
        self.slates.resize(self.program.slots.len(), None);
        let slate = &mut self.slates[slot.index()];
        if !slate.as_mut().is_some_and(|slate| slate.recall(cell)) {
            let tile = self.inner.load_tile(slot, cell)?;
            slate.get_or_insert_with(|| Box::new(Slate::new(tile.background()))).admit(
                cell,
                &tile,
                &self.budget,
            )?;
        }
        Ok(slate.as_mut().expect("it has a tile"))
    }

    /// 0 off the grid.
    #[inline(always)]
    fn get(&mut self, slot: SlotId, cell: Point) -> Outcome<i64> {
        if !self.has(cell) {
            return Ok(0);
        }
        loop {
            match self.borrowed(slot).and_then(|slate| slate.get(cell)) {
                Some(value) => return Ok(value),
                None if self.is_stray(slot) => return Ok(self.inner.cell(slot, cell)),
                None => self.borrow(slot, cell)?,
            };
        }
    }

    #[inline(always)]
    fn set(&mut self, slot: SlotId, cell: Point, value: i64) -> Outcome {
        while self.slates.get_mut(slot.index()).and_then(|slate| slate.as_mut()?.set(cell, value)).is_none() {
            if self.is_stray(slot) {
                return self.inner.write(slot, cell, value);
            }
            let budget = self.budget.clone();
            self.borrow(slot, cell)?.ready(cell, value, &budget)?;
        }
        Ok(())
    }

    /// The word that has one bit of a cell.
    fn word(&mut self, slot: SlotId, cell: Point, bit: u8, is_written: bool) -> Outcome<&mut u64> {
        let (budget, bit) = (self.budget.clone(), usize::from(bit));
        self.borrow(slot, cell)?.deepen(bit + 1, &budget)?;
        let slate = self.borrow(slot, cell)?;
        if is_written {
            slate.ready(cell, slate.background, &budget)?;
        }
        Ok(slate.word(cell, bit))
    }

    /// The engine within, once it has all that has been written.
    #[inline]
    fn settled(&mut self) -> Outcome<&mut dyn FieldEngine> {
        self.strays = 0;
        hand_back(&mut self.slates, &mut *self.inner)?;
        Ok(&mut *self.inner)
    }

    /// The slates that a copy of the world needs, and those that cost little to copy.
    fn lasting(&self) -> Slates {
        self.slates
            .iter()
            .map(|slate| slate.as_ref().filter(|slate| slate.is_written() || slate.is_small()).cloned())
            .collect()
    }

    /// Any node at a cell.
    fn peek(&mut self, field: NodeId, cell: Point, vars: &Vars) -> Outcome<i64> {
        let (program, grid) = (self.program.clone(), self.grid);
        cell::evaluate(&program.nodes, &grid, (field, cell), &mut |id, cell| match program.nodes[id] {
            Node::Load(slot) => Ok(self.cell(slot, cell)),
            _ if !program.nodes.is_field(id) => self.scalar(id, vars),
            _ => Ok(self.read(id, Some(Rect::cell(cell)), vars)?.get(cell)),
        })
    }

    fn scalar(&mut self, id: NodeId, vars: &Vars) -> Outcome<i64> {
        if let Some(value) = self.program.nodes.value(id) {
            return Ok(value);
        }
        scalar::evaluate(&self.program.clone().nodes, id, vars, &mut |id| self.aggregate(id, vars))
    }
}

#[inline]
fn hand_back(slates: &mut Slates, engine: &mut dyn FieldEngine) -> Outcome {
    for (slot, slate) in (0..).map(SlotId).zip(slates) {
        if let Some(slate) = slate.as_mut().filter(|slate| slate.is_written()) {
            engine.store_tiles(slot, &slate.changes())?;
            slate.forget_changes();
        }
    }
    Ok(())
}

impl FieldEngine for Cells {
    fn act(&mut self, batch: BatchId, vars: &Vars) -> Outcome {
        if !self.slates.is_empty() {
            self.settled()?;
            for action in &self.program.batches[batch.index()] {
                let dropped = if let crate::ir::Action::Drop(slot) = action { Some(*slot) } else { None };
                action.writes().into_iter().chain(dropped).for_each(|slot| self.slates[slot.index()] = None);
            }
        }
        self.inner.act(batch, vars)
    }

    fn perform(
        &mut self,
        procedure: Procedure,
        vars: &mut Vars,
        pace: Option<&dyn Pace>,
    ) -> Option<Result<u64, Cut>> {
        let mut library = self.library.take().unwrap_or_default();
        let outcome = library.perform(self, procedure, vars, pace);
        self.library = Some(library);
        outcome
    }

    fn advance(&mut self, rule: RuleId, most: u64, goal: Option<NodeId>, vars: &mut Vars) -> u64 {
        // A single step meets the same shortage of memory, and reports it.
        let steps = self.settled().map_or(0, |inner| inner.advance(rule, most, goal, vars));
        if steps > 0 {
            self.slates.clear();
        }
        steps
    }

    fn jump(&mut self, rule: RuleId, steps: u64, vars: &mut Vars) -> Outcome<Option<u64>> {
        let jumped = self.settled()?.jump(rule, steps, vars)?;
        Ok(jumped.inspect(|_| self.slates.clear()))
    }

    fn settle(&mut self, batch: BatchId, pass: VarId, most: u64, vars: &Vars) -> (u64, bool) {
        let outcome = self.settled().map_or((0, false), |inner| inner.settle(batch, pass, most, vars));
        if outcome.0 > 0 {
            self.slates.clear();
        }
        outcome
    }

    fn read_tree(&mut self, node: NodeId, vars: &Vars) -> Outcome<Option<Tree>> {
        self.settled()?.read_tree(node, vars)
    }

    fn load_tree(&self, slot: SlotId) -> Option<Tree> {
        self.inner.load_tree(slot).filter(|_| self.borrowed(slot).is_none_or(|slate| !slate.is_written()))
    }

    fn store_tree(&mut self, slot: SlotId, tree: &Tree) -> Outcome<bool> {
        self.slates.get_mut(slot.index()).map(Option::take);
        self.inner.store_tree(slot, tree)
    }

    fn aggregate(&mut self, node: NodeId, vars: &Vars) -> Outcome<i64> {
        let Node::Peek(field, [x, y, z, w]) = self.program.nodes[node] else {
            return self.settled()?.aggregate(node, vars);
        };
        let cell =
            [self.scalar(x, vars)?, self.scalar(y, vars)?, self.scalar(z, vars)?, self.scalar(w, vars)?];
        self.peek(field, cell, vars)
    }

    fn read(&mut self, node: NodeId, within: Option<Rect>, vars: &Vars) -> Outcome<Sheet> {
        self.settled()?.read(node, within, vars)
    }

    fn load(&self, slot: SlotId) -> Outcome<Sheet> {
        let mut sheet = self.inner.load(slot)?;
        self.borrowed(slot).inspect(|slate| sheet.overlay(&slate.changes()));
        Ok(sheet)
    }

    fn cell(&self, slot: SlotId, cell: Point) -> i64 {
        self.borrowed(slot)
            .and_then(|slate| slate.get(cell).or_else(|| slate.look(cell)))
            .unwrap_or_else(|| self.inner.cell(slot, cell))
    }

    fn store(&mut self, slot: SlotId, sheet: &Sheet) -> Outcome {
        self.slates.get_mut(slot.index()).map(Option::take);
        self.inner.store(slot, sheet)
    }

    fn write(&mut self, slot: SlotId, cell: Point, value: i64) -> Outcome {
        self.set(slot, cell, value)
    }

    fn reset(&mut self, grid: Grid) -> Outcome {
        (self.grid, self.extent, self.slates) = (grid, grid.extent(), Vec::new());
        self.inner.reset(grid)
    }

    fn snapshot(&self) -> Snapshot {
        Box::new(Layered(self.inner.snapshot(), self.grid, self.lasting()))
    }

    fn restore(&mut self, snapshot: Snapshot) {
        let Layered(inner, grid, slates) =
            *snapshot.downcast().expect("a snapshot returns to its own kind of engine");
        (self.grid, self.extent, self.slates) = (grid, grid.extent(), slates);
        self.inner.restore(inner);
    }

    fn has_layers_of(&mut self, snapshot: &mut Snapshot) -> Outcome<bool> {
        let Layered(then, grid, slates) =
            snapshot.downcast_mut().expect("a snapshot returns to its own kind of engine");
        let is_changed = |slot: SlotId| {
            let then = slates.get(slot.index()).and_then(Option::as_deref);
            then.zip(self.borrowed(slot)).is_some_and(|(then, now)| then.contradicts(now))
        };
        if !slates.is_empty() && *grid == self.grid && self.program.layers().any(is_changed) {
            return Ok(false);
        }
        let inner = self.settled()?;
        if slates.iter().flatten().any(|slate| slate.is_written()) {
            let now = inner.snapshot();
            inner.restore(std::mem::replace(then, Box::new(())));
            let outcome = hand_back(slates, inner);
            *then = inner.snapshot();
            inner.restore(now);
            outcome?;
        }
        inner.has_layers_of(then)
    }

    fn fork(&self, threaded: bool) -> Box<dyn FieldEngine> {
        let fork = Self::around(
            self.inner.fork(threaded),
            Program::for_fork(&self.program, threaded),
            self.grid,
            self.budget.clone(),
            self.tuning,
        );
        Box::new(Self { slates: self.lasting(), ..fork })
    }
}
