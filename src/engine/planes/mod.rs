//! The plane engine: every field is planes of bits, and every rule a circuit over them.
//!
//! The [`board`] holds the slots. A [`kernel`] runs one task's circuit on it, and a [`query`] computes what no circuit
//! can (totals, rays, searches). Neither evaluates a node: [`evaluate`] and [`act`] resolve their inputs for them.
//! Work that finds its space too small halts before it changes anything, the world is laid out afresh, and the work
//! starts again.

mod act;
mod board;
mod evaluate;
mod kernel;
mod memo;
mod query;
mod repeat;
mod searches;
mod state;

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use self::board::{Attempt, Board, Halt};
use self::kernel::Kernel;
use self::memo::Memo;
use self::searches::Searches;
use self::state::State;
pub use super::backend::{Level, Tier, Tuning};
use super::store::field::Field;
use super::store::space::{Needs, Space};
use super::{Fault, FieldEngine, LEAP_STEPS, Outcome, Snapshot, Vars, is_near_edge, rewrite};
use crate::base::memory::{Budget, OutOfMemory};
use crate::base::threads::Threads;
use crate::grid::geometry::{Grid, Point, Rect};
use crate::grid::sheet::{Sheet, tile_of};
use crate::ir::{BatchId, NodeId, Program, Role, RuleId, SlotId, VarId};

const MOST_LEFT_GRIDS: usize = 64;

pub struct Planes {
    board: Board,
    kernels: Kernels,
    results: Results,
    /// Trials may go back and forth between a few small grids, and compiling would take far longer than they do.
    left: FxHashMap<Grid, Left>,
}

/// What was made for a small grid that the world has left.
struct Left {
    space: Space,
    standing: Needs,
    kernels: Kernels,
}

/// Every kernel that has been made for this grid. Elsewhere one is known by its position in `all`.
#[derive(Default)]
struct Kernels {
    all: Vec<Kernel>,
    of_batches: Vec<Option<Range<usize>>>,
    /// For one action by itself.
    of_actions: FxHashMap<(BatchId, usize), usize>,
    /// By its root, and whether that is raw.
    of_fields: FxHashMap<(NodeId, bool), usize>,
    /// For all the fields of a graph, by its key.
    of_graphs: FxHashMap<usize, usize>,
}

/// What queries have given.
#[derive(Default)]
struct Results {
    fields: Memo<NodeId, Arc<Field>>,
    totals: Memo<NodeId, i64>,
    bounds: Memo<NodeId, (Rect, bool)>,
    searches: Searches,
}

impl Planes {
    pub fn new(
        program: Arc<Program>,
        grid: Grid,
        budget: Budget,
        tuning: Tuning,
        threads: Threads,
    ) -> Result<Self, OutOfMemory> {
        let state = State::blank(&program, grid, &tuning, &budget)?;
        Ok(Self::on(Board::new(program, state, budget, tuning, Some(threads))))
    }

    fn on(board: Board) -> Self {
        Self { board, kernels: Kernels::default(), results: Results::default(), left: FxHashMap::default() }
    }

    pub fn forked(&self, threaded: bool) -> Self {
        let Board { program, state, budget, workers, standing, .. } = &self.board;
        let (threads, mut state) = (workers.threads.clone().filter(|_| threaded), state.clone().detached());
        let budget = if threaded { budget.clone() } else { budget.for_thread() };
        if !threaded {
            state.set_apart(&workers.tuning, &budget);
        }
        let mut board =
            Board::new(Program::for_fork(program, threaded), state, budget, workers.tuning, threads);
        board.standing = *standing;
        let mut fork = Self::on(board);
        fork.results.searches = self.results.searches.inherited(threaded);
        fork
    }

    pub fn grid(&self) -> Grid {
        self.board.state.space.grid
    }

    /// Whether cells may be within a few steps of an endless grid's last coordinate.
    #[inline]
    pub fn is_near_edge(&self) -> bool {
        is_near_edge(&self.board.state.occupied) && self.grid().shape.is_endless()
    }

    /// How many words a plane has now.
    pub fn plane_words(&self) -> usize {
        self.board.state.space.plane_words()
    }

    /// Fails if a slot that lasts has cells beyond that.
    #[cold]
    fn test_extent(&self) -> Outcome {
        let program = &self.board.program;
        for (id, _) in (0..).map(SlotId).zip(&program.slots).filter(|(_, slot)| slot.role != Role::Scratch) {
            if !self.grid().extent().covers(&self.load(id)?.bounds()) {
                return Err(Fault::too_far(program.grid_span));
            }
        }
        Ok(())
    }

    pub fn background(&self, slot: SlotId) -> i64 {
        let field = self.board.state.slots[slot.index()].as_ref();
        field.map_or(self.board.program.slot(slot).blank(), |field| field.background)
    }

    /// Makes some slots blank, and frees the space that they took.
    pub fn release(&mut self, slots: impl IntoIterator<Item = SlotId>) -> Outcome {
        slots.into_iter().for_each(|slot| self.board.state.slots[slot.index()] = None);
        self.leave_space();
        self.board.lay_out(&Needs::NONE, None)
    }

    /// Repeats the work until it has the room that it needs.
    #[inline]
    fn persist<T>(&mut self, mut work: impl FnMut(&mut Self) -> Attempt<T>) -> Outcome<T> {
        let mut met = None;
        loop {
            match work(self) {
                Ok(value) => return Ok(value),
                Err(Halt::Fault(fault)) => return Err(fault),
                Err(Halt::Room(needs)) => self.make_room(*needs, &mut met)?,
            }
        }
    }

    /// Tries the cheapest way to meet the needs. `met` is what this work has already had a new space for.
    #[cold]
    fn make_room(&mut self, mut needs: Needs, met: &mut Option<Needs>) -> Outcome {
        if needs == Needs::NONE {
            return Ok(());
        }
        if self.board.tighten(&mut needs) {
            // Their rectangles may be larger than they need be.
            self.results.fields.forget();
            self.results.searches.forget_findings();
            return Ok(());
        }
        needs.tiles = if met.is_some() { 2 * needs.tiles } else { 0 };
        let needs = *met.insert(met.map_or(needs, |met| met.and(&needs)));
        self.leave_space();
        self.board.lay_out(&needs, None)
    }

    /// Drops all that belongs to the present space, and keeps the plans.
    fn leave_space(&mut self) {
        self.results.fields.forget();
        self.results.searches.forget();
        self.board.masks.clear();
        self.kernels.all.iter_mut().for_each(Kernel::forget);
    }

    /// Readies the kernels for another grid, and gives the space that they were last linked to there.
    fn change_grid(&mut self, grid: Grid) -> Option<Space> {
        let Board { state: State { space, .. }, standing, workers, masks, .. } = &mut self.board;
        let left =
            Left { space: space.clone(), standing: *standing, kernels: std::mem::take(&mut self.kernels) };
        if !space.grid.shape.is_endless() && space.plane_words() <= workers.tuning.small_words {
            if self.left.len() == MOST_LEFT_GRIDS {
                self.left.clear();
            }
            self.left.insert(space.grid, left);
            masks.clear();
        } else {
            self.leave_space();
        }
        self.board.standing = Needs::NONE;
        let Left { space, standing, kernels } = self.left.remove(&grid)?;
        (self.board.standing, self.kernels) = (standing, kernels);
        Some(space)
    }
}

impl FieldEngine for Planes {
    fn act(&mut self, batch: BatchId, vars: &Vars) -> Outcome {
        self.carry_out(batch, vars)?;
        if self.is_near_edge() { self.test_extent() } else { Ok(()) }
    }

    fn advance(&mut self, rule: RuleId, most: u64, goal: Option<NodeId>, vars: &mut Vars) -> u64 {
        // A single step meets the same trouble, and knows what to make of it.
        if most < LEAP_STEPS || self.is_near_edge() {
            0
        } else {
            self.steps(rule, most, goal, vars).unwrap_or(0)
        }
    }

    fn settle(&mut self, batch: BatchId, pass: VarId, most: u64, vars: &Vars) -> (u64, bool) {
        self.repeat(batch, pass, most, vars).unwrap_or_default()
    }

    fn aggregate(&mut self, node: NodeId, vars: &Vars) -> Outcome<i64> {
        self.persist(|engine| engine.scalar(node, vars))
    }

    fn read(&mut self, node: NodeId, within: Option<Rect>, vars: &Vars) -> Outcome<Sheet> {
        let (extent, span) =
            (self.board.state.space.grid.extent(), self.board.program.nodes.facts(node).span);
        let within = within.map(|rect| rect.intersection(&extent));
        let field = self.persist(|engine| match within {
            Some(rect) => engine.raw(node, &rect, vars),
            None => engine.uniform(node, span, vars),
        })?;
        Ok(field.to_sheet(&self.board.state.space, &within.unwrap_or(extent), &self.board.budget)?)
    }

    fn load(&self, slot: SlotId) -> Outcome<Sheet> {
        Ok(self.board.state.sheet(&self.board.program, slot, &self.board.budget)?)
    }

    fn cell(&self, slot: SlotId, cell: Point) -> i64 {
        let Board { state, program, .. } = &self.board;
        let Some(field) = &state.slots[slot.index()] else { return program.slot(slot).blank() };
        state.space.index(cell).map_or(field.background, |index| field.value(index))
    }

    fn store(&mut self, slot: SlotId, sheet: &Sheet) -> Outcome {
        let sheet = state::on_grid(&self.board.state.space.grid, sheet, &self.board.budget)?;
        self.board.state.slots[slot.index()] = None;
        if !self.board.state.space.admit(&sheet) {
            self.leave_space();
            self.board.lay_out(&Needs::NONE, Some(&sheet))?;
        }
        self.board.put(slot, &sheet)
    }

    fn load_tile(&self, slot: SlotId, cell: Point) -> Outcome<Sheet> {
        let Board { state, program, budget, .. } = &self.board;
        let (grid, blank) = (&state.space.grid, Sheet::new(program.slot(slot).blank()));
        Ok(match &state.slots[slot.index()] {
            Some(field) => field.to_sheet(&state.space, &tile_of(cell), budget)?,
            None if grid.shape.is_endless() => blank,
            None => blank.rebased(0, &tile_of(cell).intersection(&grid.extent())),
        })
    }

    fn store_tiles(&mut self, slot: SlotId, tiles: &Sheet) -> Outcome {
        if self.board.patch(slot, tiles)? {
            Ok(())
        } else {
            rewrite(self, slot, |sheet| sheet.overlay(tiles))
        }
    }

    fn write(&mut self, slot: SlotId, cell: Point, value: i64) -> Outcome {
        if self.board.write(slot, cell, value)? {
            Ok(())
        } else {
            rewrite(self, slot, |sheet| sheet.set(cell, value))
        }
    }

    fn reset(&mut self, grid: Grid) -> Outcome {
        let (space, board) = (self.change_grid(grid), &mut self.board);
        board.state = match space {
            Some(space) => State::on(&board.program, space),
            None => State::blank(&board.program, grid, &board.workers.tuning, &board.budget)?,
        };
        Ok(())
    }

    fn snapshot(&self) -> Snapshot {
        Box::new(self.board.state.clone())
    }

    fn restore(&mut self, snapshot: Snapshot) {
        let mut state: State = *snapshot.downcast().expect("a snapshot returns to its own kind of engine");
        let space = match &self.board.state.space {
            space if space.grid == state.space.grid => Some(space.clone()),
            _ => self.change_grid(state.space.grid),
        };
        match space {
            // It has the same tiles, and perhaps more.
            Some(space) if state.space.id == space.id => state.space = space,
            Some(space) if state.move_into(&space, &self.board.budget).unwrap_or(false) => {}
            _ => {
                self.leave_space();
                state = state.detached();
            }
        }
        self.board.state = state;
    }

    fn has_layers_of(&mut self, snapshot: &mut Snapshot) -> Outcome<bool> {
        Ok(self
            .board
            .has_layers_of(snapshot.downcast_mut().expect("a snapshot returns to its own kind of engine"))?)
    }

    fn fork(&self, threaded: bool) -> Box<dyn FieldEngine> {
        Box::new(self.forked(threaded))
    }
}
