//! The plane engine: every field is planes of bits, and every rule a circuit over them.
//!
//! ```text
//!  actions ─▶ task ─▶ circuit ─▶ netlist ─▶ tape ─▶ sweep over a dense window, or over tiles
//!             └────────── compile ───────┘  └─────────────── exec ──────────────┘
//! ```
//!
//! A [`kernel`] ties those stages together for one task. What no circuit can compute (totals, rays, searches) is a
//! [`query`], whose result is another input. Work that finds its space too small halts before it changes anything,
//! the world is laid out afresh, and the work starts again.

mod act;
mod cache;
mod kernel;
mod query;
mod state;
pub(super) mod store;
mod tuning;

use std::ops::Range;
use std::sync::Arc;

use self::cache::Cache;
use self::state::State;
use self::store::space::{Needs, fresh_id};
pub use self::tuning::Tuning;
use super::backend::tape::marks::Marks;
pub use super::backend::tape::simd::Level;
use super::backend::tape::sweep::Scratch;
use super::{Engine, Fault, LEAP_STEPS, Outcome, Snapshot, Vars};
use crate::base::memory::{Budget, OutOfMemory};
use crate::base::threads::Threads;
use crate::grid::geometry::{Grid, Point, Rect};
use crate::grid::sheet::Sheet;
use crate::ir::{BatchId, NodeId, Program, RuleId, SlotId, Stmt};

pub struct Planes {
    program: Arc<Program>,
    budget: Budget,
    tuning: Tuning,
    /// The threads that a step may use, if any.
    threads: Option<Threads>,
    state: State,
    /// What every layout of this grid has to provide.
    standing: Needs,
    cache: Cache,
    next_stamp: u64,
    /// The word at which two states last differed.
    hint: usize,
    scratches: Vec<Scratch>,
    work: Vec<Range<usize>>,
    marks: Marks,
}

/// Why some work did not finish.
pub enum Halt {
    Fault(Fault),
    /// It can start again once the space provides this.
    Room(Box<Needs>),
}

type Attempt<T = ()> = Result<T, Halt>;

impl Halt {
    #[cold]
    fn needs(needs: Needs) -> Self {
        Self::Room(Box::new(needs))
    }
}

impl From<Fault> for Halt {
    fn from(fault: Fault) -> Self {
        Self::Fault(fault)
    }
}

impl From<OutOfMemory> for Halt {
    fn from(shortage: OutOfMemory) -> Self {
        Self::Fault(shortage.into())
    }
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
        Ok(Self::with_state(program, state, budget, tuning, Some(threads)))
    }

    fn with_state(
        program: Arc<Program>,
        state: State,
        budget: Budget,
        tuning: Tuning,
        threads: Option<Threads>,
    ) -> Self {
        let (cache, work, marks) = Default::default();
        let scratches = vec![Scratch::default()];
        let next_stamp = fresh_id() << 36;
        Self {
            program,
            budget,
            tuning,
            threads,
            state,
            standing: Needs::NONE,
            cache,
            next_stamp,
            hint: 0,
            scratches,
            work,
            marks,
        }
    }

    /// A stamp that no other field has. Each engine counts through a block of its own.
    #[inline]
    fn stamp(&mut self) -> u64 {
        self.next_stamp += 1;
        self.next_stamp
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
}

impl Engine for Planes {
    fn act(&mut self, batch: BatchId, vars: &Vars) -> Outcome {
        self.carry_out(batch, vars)
    }

    fn advance(&mut self, rule: RuleId, most: u64, goal: Option<NodeId>, vars: &mut Vars) -> u64 {
        match self.program.rules[rule.index()].body[..] {
            [Stmt::Act(batch)] if most >= LEAP_STEPS => self.take_leap(batch, goal, vars),
            _ => 0,
        }
    }

    fn aggregate(&mut self, node: NodeId, vars: &Vars) -> Outcome<i64> {
        self.persist(|engine| engine.total(node, vars))
    }

    fn read(&mut self, node: NodeId, within: Option<Rect>, vars: &Vars) -> Outcome<Sheet> {
        let (extent, span) = (self.state.space.grid.extent(), self.program.nodes.facts(node).span);
        let within = within.map(|rect| rect.intersection(&extent));
        let field = self.persist(|engine| match within {
            Some(rect) => engine.raw(node, rect, vars),
            None => engine.uniform(node, span, vars),
        })?;
        Ok(field.to_sheet(&self.state.space, &within.unwrap_or(extent), &self.budget)?)
    }

    fn load(&self, slot: SlotId) -> Outcome<Sheet> {
        Ok(self.state.sheet(&self.program, slot, &self.budget)?)
    }

    fn cell(&self, slot: SlotId, cell: Point) -> i64 {
        let Some(field) = &self.state.slots[slot.index()] else { return self.program.slot(slot).blank() };
        self.state.space.index(cell).map_or(field.background, |index| field.value(index))
    }

    fn store(&mut self, slot: SlotId, sheet: &Sheet) -> Outcome {
        self.put(slot, sheet)
    }

    fn reset(&mut self, grid: Grid) -> Outcome {
        (self.cache, self.standing) = (Cache::default(), Needs::NONE);
        self.state = State::blank(&self.program, grid, &self.tuning, &self.budget)?;
        Ok(())
    }

    fn snapshot(&self) -> Snapshot {
        Box::new(self.state.clone())
    }

    fn restore(&mut self, snapshot: Snapshot) {
        self.return_to(*snapshot.downcast().expect("a snapshot returns to its own kind of engine"));
    }

    fn has_layers_of(&mut self, snapshot: &mut Snapshot) -> Outcome<bool> {
        Ok(self.matches(snapshot.downcast_mut().expect("a snapshot returns to its own kind of engine"))?)
    }

    fn fork(&self, threaded: bool) -> Box<dyn Engine> {
        let (state, threads) = (self.state.clone().detached(), self.threads.clone().filter(|_| threaded));
        Box::new(Self {
            standing: self.standing,
            ..Self::with_state(self.program.clone(), state, self.budget.clone(), self.tuning, threads)
        })
    }
}
