//! What the script asks of an engine: to hold the fields of a world, change them, and answer for them.
//!
//! The two engines share the meaning of single operations (in [`crate::ir`]), of scalars and of the
//! [`horizon`] of an endless grid. They share no lowering.

mod backend;
mod circuit;
pub mod planes;
mod procedure;
pub mod reference;
mod store;

use std::any::Any;
use std::sync::Arc;

pub use self::backend::cells::Cells;
pub use self::backend::hashlife::Hybrid;
pub use self::backend::matcher::Matcher;
pub use self::procedure::*;
use crate::base::diagnostic::{Code, Span};
use crate::base::memory::{Budget, OutOfMemory};
use crate::grid::geometry::{AXES, Grid, MAX_COORDINATE, ORIGIN, Point, Rect};
use crate::grid::sheet::{Sheet, tile_of};
use crate::grid::tree::Tree;
pub use crate::ir::Vars;
use crate::ir::semantics::horizon::{ENDLESS, NOT_UNIFORM};
use crate::ir::semantics::rewrite::EVERYWHERE;
use crate::ir::{BatchId, Check, NodeId, Problem, Program, Rewrite, RuleId, SlotId, Storage, VarId};

/// How many steps the plane engine takes at once, and how often an engine is asked to advance. It is even.
pub const LEAP_STEPS: u64 = 8;

/// An engine's own record of its grid and slots. Taking one copies no cells.
pub type Snapshot = Box<dyn Any + Send + Sync>;

pub type Outcome<T = ()> = Result<T, Fault>;

pub trait FieldEngine: Send + Sync {
    /// Carries out a batch of actions. After a fault, those before the failing one have taken effect.
    fn act(&mut self, batch: BatchId, vars: &Vars) -> Outcome;

    /// Takes any number of steps of a rule, up to `most`, if it can do so faster than one by one, and says how many.
    /// It stops before a step that would fail or at which the scalar `goal` holds, and soon enough for a time limit
    /// to be noticed. It sets the variables that those steps set, but for `step`.
    ///
    /// It is asked whenever a loop has taken a multiple of [`LEAP_STEPS`], so it does best to take such a multiple.
    fn advance(&mut self, _: RuleId, _most: u64, _goal: Option<NodeId>, _: &mut Vars) -> u64 {
        0
    }

    /// Offers the rest of a run of so many steps to an engine that holds worlds as trees. It declines, or else works
    /// for a moment and says how many steps are complete, which may be none. It sets the variables as `advance` does.
    fn jump(&mut self, _: RuleId, _steps: u64, _: &mut Vars) -> Outcome<Option<u64>> {
        Ok(None)
    }

    /// Carries out a batch up to `most` times, if it can do so faster than one by one, and says how often and whether
    /// the last time left the layers as it found them. It stops then, or before a time that would fail. `pass` is the
    /// variable that counts the times.
    fn settle(&mut self, _: BatchId, _pass: VarId, _most: u64, _: &Vars) -> (u64, bool) {
        (0, false)
    }

    /// Carries out a procedure in the script's place, if it can do so faster, and says how many steps it took.
    fn perform(&mut self, _: Procedure, _: &mut Vars, _: Option<&dyn Pace>) -> Option<Result<u64, Cut>> {
        None
    }

    /// Carries out a rewrite, if it keeps matches from one to the next, and says whether there was one.
    fn rewrite(&mut self, _: &Rewrite, _: &Vars) -> Option<Outcome<bool>> {
        None
    }

    /// The value of a `Reduce`, a `Bound` or a `Peek`.
    fn aggregate(&mut self, node: NodeId, vars: &Vars) -> Outcome<i64>;

    /// A field, whose background is 0 on a finite grid. With `within` the field need not be uniform, and the
    /// sheet holds only those of its cells, on a background of 0.
    fn read(&mut self, node: NodeId, within: Option<Rect>, vars: &Vars) -> Outcome<Sheet>;

    /// A slot's cells, on a background as for `read`.
    fn load(&self, slot: SlotId) -> Outcome<Sheet>;

    /// A whole field, if the engine has it as a tree, which may be far too large for a sheet.
    fn read_tree(&mut self, _: NodeId, _: &Vars) -> Outcome<Option<Tree>> {
        Ok(None)
    }

    /// A slot's cells, if the engine has them as a tree.
    fn load_tree(&self, _: SlotId) -> Option<Tree> {
        None
    }

    /// Overwrites a slot of a line or a plane with a tree, if the engine can hold one, and says whether it did.
    fn store_tree(&mut self, _: SlotId, _: &Tree) -> Outcome<bool> {
        Ok(false)
    }

    /// A slot's value at a cell of the grid.
    fn cell(&self, slot: SlotId, cell: Point) -> i64;

    /// Overwrites a slot with a sheet, whose other cells than its background's lie on the grid.
    fn store(&mut self, slot: SlotId, sheet: &Sheet) -> Outcome;

    /// As `load`, for only the tile that holds a cell of the grid.
    fn load_tile(&self, slot: SlotId, cell: Point) -> Outcome<Sheet> {
        let mut sheet = self.load(slot)?;
        sheet.crop(&tile_of(cell));
        Ok(sheet)
    }

    /// Overwrites the tiles that a sheet has, on the slot's own background.
    fn store_tiles(&mut self, slot: SlotId, tiles: &Sheet) -> Outcome {
        rewrite(self, slot, |sheet| sheet.overlay(tiles))
    }

    /// Sets a slot at a cell of the grid.
    fn write(&mut self, slot: SlotId, cell: Point, value: i64) -> Outcome {
        rewrite(self, slot, |sheet| sheet.set(cell, value))
    }

    /// Changes to another grid, where every slot is blank.
    fn reset(&mut self, grid: Grid) -> Outcome;

    fn snapshot(&self) -> Snapshot;

    /// As a snapshot, but only for this engine's [`Self::has_layers_of`], so it may cost less.
    fn checkpoint(&mut self) -> Snapshot {
        self.snapshot()
    }

    fn restore(&mut self, snapshot: Snapshot);

    /// Whether the layers are as they were. The engine may rearrange the snapshot to compare it faster next time.
    fn has_layers_of(&mut self, snapshot: &mut Snapshot) -> Outcome<bool>;

    /// Another engine with the same world, which uses threads of its own only if `threaded`.
    fn fork(&self, threaded: bool) -> Box<dyn FieldEngine>;
}

/// Changes a slot by way of a sheet of all its cells.
fn rewrite(
    engine: &mut (impl FieldEngine + ?Sized),
    slot: SlotId,
    change: impl FnOnce(&mut Sheet),
) -> Outcome {
    let mut sheet = engine.load(slot)?;
    change(&mut sheet);
    engine.store(slot, &sheet)
}

/// Whether cells there could pass the last coordinate of an endless grid within a leap.
#[inline]
fn is_near_edge(rect: &Rect) -> bool {
    const NEAR: i64 = MAX_COORDINATE - (1 << 16);
    (0..AXES).fold(false, |is_near, axis| is_near | (rect.low[axis] < -NEAR) | (rect.high[axis] > NEAR))
}

/// A tree's cells, unless they lie beyond the coordinates or the memory that a sheet may have.
pub fn sheet_of(tree: &Tree, grid: &Grid, program: &Program, budget: &Budget) -> Outcome<Sheet> {
    if !grid.extent().covers(&tree.bounds()) {
        return Err(Fault::too_far(program.grid_span));
    }
    Ok(tree.to_sheet(&grid.extent(), budget)?)
}

/// A cell outside `bounds`, at which to look at a background.
pub fn beyond(grid: &Grid, bounds: &Rect) -> Point {
    grid.frame(&bounds.hull(&Rect::cell(ORIGIN)).grown([1; AXES])).low
}

/// A total as a value, if it fits.
pub fn narrow(total: i128, span: Span) -> Outcome<i64> {
    total.try_into().map_err(|_| Fault::overflow(span))
}

/// Why an engine could not go on.
#[derive(Debug)]
pub enum Fault {
    Broken(Box<Breach>),
    Memory(OutOfMemory),
}

/// A rule of the language that the run broke.
#[derive(Debug)]
pub struct Breach {
    pub problem: Arc<Problem>,
    pub code: Code,
    /// The first cell that broke it, if one did.
    pub cell: Option<Point>,
}

impl From<OutOfMemory> for Fault {
    fn from(shortage: OutOfMemory) -> Self {
        Self::Memory(shortage)
    }
}

impl Fault {
    pub fn new(message: impl Into<String>, span: Span, hint: Option<&str>, cell: Option<Point>) -> Self {
        let problem =
            Problem { message: message.into(), span, hint: hint.map(Into::into), is_requirement: false };
        Self::Broken(Box::new(Breach { problem: Arc::new(problem), code: Code::General, cell }))
    }

    /// A failed check, with the value that it objects to.
    pub fn failed(check: &Check, cell: Option<Point>, value: Option<i64>) -> Self {
        let mut problem = check.problem.clone();
        if let Some(value) = value {
            Arc::make_mut(&mut problem).message = problem.message.replacen("{}", &value.to_string(), 1);
        }
        Self::Broken(Box::new(Breach { problem, code: Code::General, cell }))
    }

    fn of_extent(mut self) -> Self {
        if let Self::Broken(breach) = &mut self {
            breach.code = Code::Extent;
        }
        self
    }

    pub fn not_uniform(span: Span) -> Self {
        Self::new(NOT_UNIFORM[0], span, Some(NOT_UNIFORM[1]), None).of_extent()
    }

    pub fn endless(span: Span) -> Self {
        Self::new(ENDLESS[0], span, Some(ENDLESS[1]), None).of_extent()
    }

    pub fn matches_everywhere(span: Span) -> Self {
        Self::new(EVERYWHERE[0], span, Some(EVERYWHERE[1]), None).of_extent()
    }

    /// An endless grid has a last coordinate, which a rewrite may reach past.
    #[inline]
    pub fn unless_within(grid: &Grid, cell: Point, span: Span) -> Outcome {
        let is_far = grid.shape.is_endless() && cell.iter().any(|c| c.abs() > MAX_COORDINATE);
        if is_far { Err(Self::too_far(span)) } else { Ok(()) }
    }

    /// Beyond a wall a field is 0, so sliding another background away from one would leave an endless strip.
    pub fn unless_slidable(grid: &Grid, background: i64, offset: Point, span: Span) -> Outcome {
        if background != 0 && grid.shape.can_leave(offset) { Err(Self::not_uniform(span)) } else { Ok(()) }
    }

    #[cold]
    pub fn off_grid(span: Span, cell: Point) -> Self {
        let hint =
            "`f = value where at(p)` writes only if the cell is there, and `true[p]` says whether it is";
        Self::new("this writes a cell that is not on the grid", span, Some(hint), Some(cell))
    }

    pub fn overflow(span: Span) -> Self {
        Self::new("this total does not fit in 64 bits", span, None, None)
    }

    pub fn not_rectangle(span: Span) -> Self {
        Self::new("the region that movers wrap in is not a rectangle", span, None, None).of_extent()
    }

    /// Merged movers added up to more than their layer holds.
    pub fn overfull(slot: &Storage, span: Span, cell: Point) -> Self {
        let (name, low, high) = (&slot.name, slot.range.low, slot.range.high);
        let message = format!("merged movers add up to a value outside `{name}`'s range, {low}..{high}");
        Self::new(message, span, None, Some(cell))
    }

    pub fn too_far(span: Span) -> Self {
        Self::past(MAX_COORDINATE, span)
    }

    pub fn past(most: i64, span: Span) -> Self {
        Self::new(format!("the world has spread past coordinate {most}, the maximum"), span, None, None)
    }
}
