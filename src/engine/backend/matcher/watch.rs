//! Learns what other statements change between rewrites: single cells as they are written, and the cells of a batch
//! by comparing them before and after.

use std::sync::Arc;

use super::Matcher;
use super::journal::Change;
use crate::engine::{Cut, Outcome, Pace, Procedure, Vars};
use crate::grid::geometry::{AXES, Point, Rect};
use crate::ir::analysis::confine::{Confines, confines, line_cells, line_steps};
use crate::ir::analysis::effects::Effects;
use crate::ir::semantics::scalar;
use crate::ir::{Action, BatchId, NodeId, Role, RuleId, SlotId, Stmt, VarId};

/// After so many batches with no rewrite between, it is cheaper to find the matches afresh, if they are ever wanted.
const MOST_BATCHES: usize = 8;

/// The slots that each action of a batch writes, and the cells that it is confined to, if all are.
pub type Confined = Option<Arc<[(Vec<SlotId>, Confines)]>>;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Body {
    Rule(RuleId),
    /// By its pass.
    Loop(VarId),
}

impl Matcher {
    /// Stops following changes, and lets go of all that is kept.
    pub(super) fn close(&mut self) -> Outcome {
        if self.is_open {
            self.journal.shorten(0, &mut *self.inner, &self.program)?;
            self.kept.iter_mut().for_each(Vec::clear);
            self.watched.fill(false);
            self.is_open = false;
        }
        Ok(())
    }

    /// Counts work, in changes, that is about to be spent on following, and says whether to go on with it.
    #[inline]
    fn follows(&mut self, work: usize) -> Outcome<bool> {
        self.debt += work;
        if self.debt > self.journal.room {
            self.close()?;
        } else if self.journal.is_full() {
            self.journal.shorten(self.journal.room, &mut *self.inner, &self.program)?;
            let is_idle = |ways: &&mut Vec<super::Kept>| !ways.iter().any(|way| way.is_recent(&self.journal));
            self.kept.iter_mut().filter(is_idle).for_each(Vec::clear);
        }
        Ok(self.is_open)
    }

    #[inline]
    pub(super) fn write_noting(&mut self, slot: SlotId, cell: Point, new: i64) -> Outcome {
        let (is_followed, old) = (self.follows(1)?, self.inner.cell(slot, cell));
        if old != new {
            self.inner.write(slot, cell, new)?;
            if is_followed {
                self.journal.add(Change { slot, cell, old, new });
            }
        }
        Ok(())
    }

    pub(super) fn act_noting(&mut self, batch: BatchId, vars: &Vars) -> Outcome {
        let mut slots = Vec::new();
        for action in &self.program.batches[batch.index()] {
            slots.extend(if let Action::Drop(slot) = *action { vec![slot] } else { action.writes() });
        }
        if slots.iter().any(|&slot| self.program.slot(slot).role == Role::Declared) {
            self.journal.take_snapshots(u64::MAX, &mut *self.inner, &self.program)?;
        }
        slots.retain(|slot| self.watched[slot.index()]);
        slots.sort_unstable();
        slots.dedup();
        if slots.is_empty() || !self.follows(self.journal.room / MOST_BATCHES)? {
            return self.inner.act(batch, vars);
        }
        let before: Vec<_> = slots.iter().map(|&slot| self.inner.load(slot)).collect::<Outcome<_>>()?;
        let outcome = self.inner.act(batch, vars);
        for (slot, old) in slots.into_iter().zip(before) {
            if !self.inner.load(slot).is_ok_and(|new| self.journal.add_differences(slot, &old, &new)) {
                return outcome.and(self.close());
            }
        }
        outcome
    }

    /// Lets the engine within carry out a batch that writes a few cells.
    pub(super) fn perform_noting(
        &mut self,
        batch: BatchId,
        vars: &mut Vars,
        pace: Option<&dyn Pace>,
    ) -> Option<Result<u64, Cut>> {
        let mut changes = Vec::new();
        for (slots, confines) in self.confined(batch)?.iter() {
            for cell in self.cells_within(confines, vars)? {
                changes.extend(slots.iter().map(|&slot| (slot, cell, self.inner.cell(slot, cell))));
            }
        }
        let is_followed = self.follows(changes.len()).ok()?;
        let outcome = self.inner.perform(Procedure::Batch(batch), vars, pace);
        for (slot, cell, old) in changes.into_iter().filter(|_| is_followed) {
            self.journal.add(Change { slot, cell, old, new: self.inner.cell(slot, cell) });
        }
        outcome
    }

    fn confined(&mut self, batch: BatchId) -> Confined {
        let program = &self.program;
        let writers =
            program.batches[batch.index()].iter().filter(|action| !matches!(action, Action::Check(_)));
        let analyse = || writers.map(|action| Some((action.writes(), confines(program, action)?))).collect();
        self.batches.entry(batch).or_insert_with(analyse).clone()
    }

    /// The cells that an action is confined to, if they are few.
    fn cells_within(&self, confines: &Confines, vars: &Vars) -> Option<Vec<Point>> {
        let value = |id: NodeId| scalar::evaluate(&self.program.nodes, id, vars, &mut |_| Err(())).ok();
        let mut rect: Rect = self.grid.extent();
        for axis in 0..AXES {
            for &(id, gap) in &confines.lows[axis] {
                rect.low[axis] = value(id)?.saturating_add(gap).max(rect.low[axis]).min(rect.high[axis]);
            }
            for &(id, gap) in &confines.highs[axis] {
                rect.high[axis] =
                    value(id)?.saturating_add(gap).clamp(rect.low[axis] - 1, rect.high[axis] - 1) + 1;
            }
        }
        let Some((_, ends)) = confines.line else {
            return (rect.volume() <= self.journal.room as u64).then(|| rect.cells().collect());
        };
        let point = |[x, y, z, w]: [NodeId; AXES]| Some([value(x)?, value(y)?, value(z)?, value(w)?]);
        let ends = [point(ends[0])?, point(ends[1])?];
        (line_steps(ends) < self.journal.room as i64)
            .then(|| line_cells(ends).filter(|&cell| rect.contains(cell)).collect())
    }

    /// Whether the engine within may be offered some statements, whose writes would pass unseen.
    pub(super) fn may_offer(&mut self, body: Body, statements: &[Stmt]) -> bool {
        let mut is_new = false;
        let &mut (rewrites, writes) = self.bodies.entry(body).or_insert_with(|| {
            let effects = Effects::of(&self.program, &[statements], None);
            is_new = true;
            (effects.rewrites, effects.writes)
        });
        match body {
            _ if rewrites => false,
            _ if !writes || !self.is_open => true,
            // The script is offered no loop again once it has begun it, and one that comes only once may be long.
            Body::Loop(_) if is_new => self.close().is_ok(),
            _ => self.follows(1).is_ok_and(|is_followed| !is_followed),
        }
    }

    pub(super) fn may_step(&mut self, rule: RuleId) -> bool {
        self.may_offer(Body::Rule(rule), &self.program.clone().rules[rule.index()].body)
    }
}
