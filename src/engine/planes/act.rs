//! Carries out batches of actions, fused where they can be, and one by one to find which of them failed.

use std::ops::Range;
use std::sync::Arc;

use super::Planes;
use super::board::Attempt;
use super::kernel::{Fields, Kernel};
use crate::engine::circuit::task::Task;
use crate::engine::store::field::{Field, is_zero};
use crate::engine::{Fault, FieldEngine, Outcome, Vars};
use crate::grid::geometry::{ORIGIN, Rect};
use crate::ir::{Action, BatchId, NodeId, SlotId};

impl Planes {
    #[inline]
    pub(super) fn kernels_of(&mut self, batch: BatchId) -> Range<usize> {
        let (program, all, known) =
            (&self.board.program, &mut self.kernels.all, &mut self.kernels.of_batches);
        known.resize(program.batches.len(), None);
        let split = || {
            let start = all.len();
            all.extend(Task::split(program, batch).into_iter().map(Kernel::new));
            start..all.len()
        };
        known[batch.index()].get_or_insert_with(split).clone()
    }

    #[inline]
    pub(super) fn carry_out(&mut self, batch: BatchId, vars: &Vars) -> Outcome {
        for kernel in self.kernels_of(batch) {
            match self.kernels.all[kernel].task.clone() {
                Task::Findings(pairs) => self.persist(|engine| engine.adopt_findings(&pairs, vars))?,
                _ if self.attempt(kernel, vars).is_ok_and(|failing| failing.is_none()) => {}
                task => {
                    self.kernels.all[kernel].forget();
                    self.singly(&task, vars)?;
                }
            }
        }
        Ok(())
    }

    /// Carries out a kernel's actions, or else gives the cells where a check fails.
    #[inline]
    fn attempt(&mut self, kernel: usize, vars: &Vars) -> Outcome<Option<Arc<Field>>> {
        let mut fields = self.persist(|engine| engine.run_kernel(kernel, &Rect::EMPTY, vars))?;
        let (plan, state) = (self.kernels.all[kernel].plan(), &mut self.board.state);
        if plan.can_fail()
            && let Some(field) = fields.pop()
        {
            // The field that it was written over held no failure.
            let is_clear = match field.since {
                Some(_) => field.patches.iter().all(|patch| is_zero(&field.plane(0)[patch.words.clone()])),
                None => is_zero(&field.plane(0)[state.space.span(&field.rect)]),
            };
            if field.background != 0 || !is_clear {
                return Ok(Some(field));
            }
        }
        plan.dropped.iter().for_each(|slot| state.slots[slot.index()] = None);
        fields.first().inspect(|field| state.occupy(&field.rect));
        let slots = plan.outputs.iter().filter_map(|output| output.slot());
        slots.zip(fields).for_each(|(slot, field)| state.slots[slot.index()] = Some(field));
        Ok(None)
    }

    /// Assigns what searches have found, by sharing their fields.
    fn adopt_findings(&mut self, pairs: &[(SlotId, NodeId)], vars: &Vars) -> Attempt {
        let fields: Fields = pairs.iter().map(|&(_, id)| self.leaf(id, vars)).collect::<Attempt<_>>()?;
        for (&(slot, _), field) in pairs.iter().zip(fields) {
            self.board.state.occupy(&field.rect);
            self.board.state.slots[slot.index()] = Some(field);
        }
        Ok(())
    }

    #[cold]
    fn singly(&mut self, task: &Task, vars: &Vars) -> Outcome {
        let (Task::Actions(batch, range), program) = (task, self.board.program.clone()) else {
            return Ok(());
        };
        for (index, action) in range.clone().zip(task.actions(&program)) {
            let all = &mut self.kernels.all;
            let kernel = *self.kernels.of_actions.entry((*batch, index)).or_insert_with(|| {
                all.push(Kernel::new(Task::single(&program, *batch, index)));
                all.len() - 1
            });
            let failing = self.attempt(kernel, vars);
            self.kernels.all[kernel].forget();
            if let Some(failing) = failing? {
                return Err(self.fault(action, &failing, vars)?);
            }
        }
        Ok(())
    }

    fn fault(&mut self, action: &Action, failing: &Field, vars: &Vars) -> Outcome<Fault> {
        let sheet = failing.to_sheet(&self.board.state.space, &failing.rect, &self.board.budget)?;
        let cell = sheet.cells().next().map(|(cell, _)| cell).filter(|_| failing.background == 0);
        Ok(match action {
            Action::Check(check) => {
                let seen_at = cell
                    .unwrap_or_else(|| crate::engine::beyond(&self.board.state.space.grid, &sheet.bounds()));
                let value =
                    check.value.map(|node| self.read(node, Some(Rect::cell(seen_at)), vars)).transpose()?;
                Fault::failed(
                    check,
                    cell.filter(|_| self.board.program.nodes.facts(check.failing).is_field),
                    value.map(|sheet| sheet.get(seen_at)),
                )
            }
            Action::Move(movement) => Fault::overfull(
                self.board.program.slot(movement.layer),
                movement.span,
                cell.unwrap_or(ORIGIN),
            ),
            Action::Assign(..) | Action::Drop(_) => unreachable!("these have no checks of their own"),
        })
    }
}
