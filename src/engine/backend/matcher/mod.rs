//! Rewrites that keep their matches, so that each costs what has changed since it was last used.
//!
//! [`Matcher`] wraps another engine, which holds the cells and finds matches afresh. From the first rewrite on, it
//! [`watch`]es every write and keeps a [`journal`]. Each way's [`kept`] matches are a [`tally`], which catches up with
//! the journal when it is next wanted, by way of its [`picture`] and its weight's [`formula`]. When following the
//! changes has cost more than starting afresh would, it drops them all, and is out of the way until the next rewrite.

mod formula;
mod journal;
mod kept;
mod picture;
mod tally;
mod watch;

use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use self::journal::{Checkpoint, Journal};
use self::kept::{Kept, Scene};
use self::watch::{Body, Confined};
use crate::base::memory::Budget;
use crate::engine::{Cut, Fault, FieldEngine, Outcome, Pace, Procedure, Snapshot, Vars};
use crate::grid::geometry::{Grid, Point, Rect};
use crate::grid::sheet::Sheet;
use crate::grid::tree::Tree;
use crate::ir::semantics::rewrite::{MATCH_BYTES, Match, disjoint, ticket};
use crate::ir::{BatchId, NodeId, Program, Rewrite, RuleId, SlotId, VarId};

pub struct Matcher {
    inner: Box<dyn FieldEngine>,
    program: Arc<Program>,
    budget: Budget,
    grid: Grid,
    /// Whether changes are being followed.
    is_open: bool,
    journal: Journal,
    /// What following them has cost since the last rewrite.
    debt: usize,
    /// For each rewrite, all its ways or none.
    kept: Vec<Vec<Kept>>,
    /// By slot, whether any of those reads it.
    watched: Vec<bool>,
    batches: FxHashMap<BatchId, Confined>,
    /// Whether each rewrites, and whether it writes any slot.
    bodies: FxHashMap<Body, (bool, bool)>,
}

/// A snapshot of the engine within.
struct Wrapped(Snapshot, Grid);

impl Matcher {
    /// `inner` must be on `grid`.
    pub fn around(inner: Box<dyn FieldEngine>, program: Arc<Program>, grid: Grid, budget: Budget) -> Self {
        Self {
            inner,
            budget,
            grid,
            is_open: false,
            journal: Journal::new(),
            debt: 0,
            kept: (0..program.rewrites).map(|_| Vec::new()).collect(),
            watched: vec![false; program.slots.len()],
            batches: FxHashMap::default(),
            bodies: FxHashMap::default(),
            program,
        }
    }

    /// The matches that a rewrite takes.
    fn choose(&mut self, rewrite: &Rewrite, vars: &Vars) -> Outcome<SmallVec<[Match; 1]>> {
        if !std::mem::replace(&mut self.is_open, true) {
            self.journal.suit(&self.grid);
        }
        self.debt = 0;
        let (nodes, kept) = (&self.program.nodes, &mut self.kept[rewrite.id]);
        if kept.is_empty() {
            kept.extend(rewrite.ways.iter().map(|way| Kept::new(way, nodes, &self.grid, &self.budget)));
            kept.iter().flat_map(Kept::slots).for_each(|slot| self.watched[slot.index()] = true);
        }
        let mut scene =
            Scene { engine: &mut *self.inner, nodes, grid: &self.grid, journal: &self.journal, vars };
        // Each way that has matches, with its scale.
        let (mut live, mut total) = (SmallVec::<[(usize, u64); 8]>::new(), 0u64);
        for (position, (way, kept)) in rewrite.ways.iter().zip(kept.iter_mut()).enumerate() {
            let scale = scene.scalar(way.scale)? as u64;
            if scale > 0 {
                kept.refresh(way, &mut scene)?;
                live.extend((kept.matches().total() > 0).then_some((position, scale)));
                total += scale * kept.matches().total();
            }
        }
        if total == 0 {
            return Ok(SmallVec::new());
        }
        let key = scene.scalar(rewrite.key)?;
        if rewrite.is_all {
            let mut count = 0;
            live.iter().for_each(|&(way, _)| kept[way].matches().each(&mut |_, _| count += 1));
            self.budget.allows(count * MATCH_BYTES)?;
            let mut matches = Vec::with_capacity(count as usize);
            for (way, scale) in live {
                kept[way]
                    .matches()
                    .each(&mut |anchor, own| matches.push(Match { way, anchor, weight: scale * own }));
            }
            return Ok(disjoint(rewrite, &self.grid, key, matches).into());
        }
        let mut ticket = ticket(key, total);
        let holder = live.into_iter().find_map(|(way, scale)| {
            let Some(rest) = ticket.checked_sub(scale * kept[way].matches().total()) else {
                let (anchor, own) = kept[way].matches().holder(ticket / scale);
                return Some(Match { way, anchor, weight: scale * own });
            };
            ticket = rest;
            None
        });
        Ok(holder.into_iter().collect())
    }

    fn carry_out(&mut self, rewrite: &Rewrite, vars: &Vars) -> Outcome<bool> {
        let (taken, grid) = (self.choose(rewrite, vars)?, self.grid);
        for found in &taken {
            for (cell, symbol) in found.writes(rewrite, &grid) {
                Fault::unless_within(&grid, cell, rewrite.ways[found.way].span)?;
                symbol.values.iter().try_for_each(|&(slot, value)| self.write_noting(slot, cell, value))?;
            }
        }
        Ok(!taken.is_empty())
    }
}

impl FieldEngine for Matcher {
    fn rewrite(&mut self, rewrite: &Rewrite, vars: &Vars) -> Option<Outcome<bool>> {
        Some(self.carry_out(rewrite, vars))
    }

    fn act(&mut self, batch: BatchId, vars: &Vars) -> Outcome {
        if self.is_open { self.act_noting(batch, vars) } else { self.inner.act(batch, vars) }
    }

    fn write(&mut self, slot: SlotId, cell: Point, value: i64) -> Outcome {
        if self.is_open { self.write_noting(slot, cell, value) } else { self.inner.write(slot, cell, value) }
    }

    fn perform(
        &mut self,
        procedure: Procedure,
        vars: &mut Vars,
        pace: Option<&dyn Pace>,
    ) -> Option<Result<u64, Cut>> {
        let may_offer = match procedure {
            Procedure::Batch(batch) if self.is_open => return self.perform_noting(batch, vars, pace),
            Procedure::Batch(_) => true,
            Procedure::Loop(each) => self.may_offer(Body::Loop(each.pass), &each.body),
            Procedure::Trial(..) => false,
            Procedure::Steps { rule, .. } => self.may_step(rule),
        };
        may_offer.then(|| self.inner.perform(procedure, vars, pace))?
    }

    fn advance(&mut self, rule: RuleId, most: u64, goal: Option<NodeId>, vars: &mut Vars) -> u64 {
        if self.may_step(rule) { self.inner.advance(rule, most, goal, vars) } else { 0 }
    }

    fn jump(&mut self, rule: RuleId, steps: u64, vars: &mut Vars) -> Outcome<Option<u64>> {
        if self.may_step(rule) { self.inner.jump(rule, steps, vars) } else { Ok(None) }
    }

    fn settle(&mut self, batch: BatchId, pass: VarId, most: u64, vars: &Vars) -> (u64, bool) {
        if self.close().is_ok() { self.inner.settle(batch, pass, most, vars) } else { (0, false) }
    }

    fn aggregate(&mut self, node: NodeId, vars: &Vars) -> Outcome<i64> {
        self.inner.aggregate(node, vars)
    }

    fn read(&mut self, node: NodeId, within: Option<Rect>, vars: &Vars) -> Outcome<Sheet> {
        self.inner.read(node, within, vars)
    }

    fn load(&self, slot: SlotId) -> Outcome<Sheet> {
        self.inner.load(slot)
    }

    fn read_tree(&mut self, node: NodeId, vars: &Vars) -> Outcome<Option<Tree>> {
        self.inner.read_tree(node, vars)
    }

    fn load_tree(&self, slot: SlotId) -> Option<Tree> {
        self.inner.load_tree(slot)
    }

    fn cell(&self, slot: SlotId, cell: Point) -> i64 {
        self.inner.cell(slot, cell)
    }

    fn store(&mut self, slot: SlotId, sheet: &Sheet) -> Outcome {
        self.close().and_then(|()| self.inner.store(slot, sheet))
    }

    fn store_tree(&mut self, slot: SlotId, tree: &Tree) -> Outcome<bool> {
        self.close().and_then(|()| self.inner.store_tree(slot, tree))
    }

    fn reset(&mut self, grid: Grid) -> Outcome {
        self.close()?;
        self.grid = grid;
        self.inner.reset(grid)
    }

    fn snapshot(&self) -> Snapshot {
        Box::new(Wrapped(self.inner.snapshot(), self.grid))
    }

    fn checkpoint(&mut self) -> Snapshot {
        if self.is_open { Box::new(self.journal.checkpoint()) } else { self.snapshot() }
    }

    fn restore(&mut self, snapshot: Snapshot) {
        let Wrapped(inner, grid) =
            *snapshot.downcast().expect("a snapshot returns to its own kind of engine");
        while let Err(fault) = self.close() {
            self.journal.lose_checkpoints(fault);
        }
        self.grid = grid;
        self.inner.restore(inner);
    }

    fn has_layers_of(&mut self, snapshot: &mut Snapshot) -> Outcome<bool> {
        if let Some(then) = snapshot.downcast_ref::<Checkpoint>() {
            return self.journal.is_at(then, &mut *self.inner, &self.program);
        }
        let Wrapped(then, _) = snapshot.downcast_mut().expect("a snapshot returns to its own kind of engine");
        self.inner.has_layers_of(then)
    }

    fn fork(&self, threaded: bool) -> Box<dyn FieldEngine> {
        Box::new(Self::around(
            self.inner.fork(threaded),
            self.program.clone(),
            self.grid,
            self.budget.clone(),
        ))
    }
}
