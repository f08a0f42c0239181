//! Carries out batches of actions, fused where they can be, and one by one to find which of them failed.

use super::cache::Key;
use super::kernel::{Fields, Kernel};
use super::store::field::{Field, is_zero};
use super::{Attempt, Planes};
use crate::engine::circuit::plan::Purpose;
use crate::engine::circuit::task::Task;
use crate::engine::{Engine, Fault, Outcome, Vars};
use crate::grid::geometry::{ORIGIN, Rect};
use crate::ir::{Action, BatchId, Interval, Node, NodeId, Reduction, SlotId};

impl Planes {
    #[inline]
    pub(super) fn carry_out(&mut self, batch: BatchId, vars: &Vars) -> Outcome {
        let mut kernels = self
            .cache
            .take_batch(batch)
            .unwrap_or_else(|| Task::split(&self.program, batch).into_iter().map(Kernel::new).collect());
        let outcome = kernels.iter_mut().try_for_each(|kernel| {
            if let Task::Findings(pairs) = &kernel.task {
                return self.persist(|engine| engine.adopt_findings(pairs, vars));
            }
            if self.persist(|engine| engine.attempt(kernel, vars)).unwrap_or(false) {
                return Ok(());
            }
            kernel.forget();
            self.singly(&kernel.task, vars)
        });
        self.cache.put_batch(batch, kernels);
        outcome
    }

    /// As [`Engine::advance`], for a batch that is one kernel, and a goal that a bool hold somewhere or nowhere.
    pub(super) fn take_leap(&mut self, batch: BatchId, goal: Option<NodeId>, vars: &Vars) -> u64 {
        let nodes = &self.program.nodes;
        let goal = goal.map(|id| if let Node::Not(inner) = nodes[id] { (inner, false) } else { (id, true) });
        let goal = match goal.map(|(id, is_wanted)| (&nodes[id], is_wanted)) {
            None => None,
            Some((&Node::Reduce(Reduction::ANY, value), is_wanted))
                if nodes.range(value) == Interval::BOOL =>
            {
                let Some(kernel) = self.cache.kernel(Key::Node(value)).take() else { return 0 };
                Some((value, kernel, is_wanted))
            }
            Some(_) => return 0,
        };
        let mut steps = 0;
        if let Some(mut kernels) = self.cache.take_batch(batch) {
            if let [kernel] = &mut kernels[..] {
                let goal = goal.as_ref().map(|(_, kernel, is_wanted)| (&**kernel, *is_wanted));
                // A single step meets the same trouble, and knows what to make of it.
                steps = kernel.leap(self, goal, vars).unwrap_or(0);
            }
            self.cache.put_batch(batch, kernels);
        }
        if let Some((value, kernel, _)) = goal {
            *self.cache.kernel(Key::Node(value)) = Some(kernel);
        }
        steps
    }

    /// Carries out a kernel's actions, unless a check fails.
    #[inline]
    fn attempt(&mut self, kernel: &mut Kernel, vars: &Vars) -> Attempt<bool> {
        if kernel.act_if_small(self, vars)? {
            return Ok(true);
        }
        let fields = kernel.run(self, Rect::EMPTY, vars)?;
        let passes = self.failing(kernel, &fields).is_none();
        if passes {
            self.commit(kernel, fields);
        }
        Ok(passes)
    }

    /// Assigns what searches have found, by sharing their fields.
    fn adopt_findings(&mut self, pairs: &[(SlotId, NodeId)], vars: &Vars) -> Attempt {
        let fields: Vec<_> = pairs.iter().map(|&(_, id)| self.leaf(id, vars)).collect::<Attempt<_>>()?;
        for (&(slot, _), field) in pairs.iter().zip(fields) {
            self.state.occupy(&field.rect);
            self.state.slots[slot.index()] = Some(field);
        }
        Ok(())
    }

    #[cold]
    fn singly(&mut self, task: &Task, vars: &Vars) -> Outcome {
        let (Task::Actions(batch, range), program) = (task, self.program.clone()) else { return Ok(()) };
        for (index, action) in range.clone().zip(task.actions(&program)) {
            let mut kernel = Kernel::new(Task::single(&program, *batch, index));
            let fields = self.persist(|engine| kernel.run(engine, Rect::EMPTY, vars))?;
            if let Some(failing) = self.failing(&kernel, &fields) {
                return Err(self.fault(action, failing, vars)?);
            }
            self.commit(&kernel, fields);
        }
        Ok(())
    }

    /// The cells where a check failed, if there are any.
    #[inline]
    fn failing<'a>(&self, kernel: &Kernel, fields: &'a Fields) -> Option<&'a Field> {
        let field = fields.last().filter(|_| {
            kernel.plan().outputs.last().is_some_and(|output| output.purpose == Purpose::Failing)
        })?;
        // The field that it was written over held no failure.
        let is_clear = match field.since {
            Some(_) => field.patches.iter().all(|patch| is_zero(&field.plane(0)[patch.words.clone()])),
            None => is_zero(&field.plane(0)[self.state.space.span(&field.rect)]),
        };
        (field.background != 0 || !is_clear).then_some(field)
    }

    #[inline]
    fn commit(&mut self, kernel: &Kernel, fields: Fields) {
        let (plan, state) = (kernel.plan(), &mut self.state);
        plan.dropped.iter().for_each(|slot| state.slots[slot.index()] = None);
        if let Some(field) = fields.first().filter(|_| state.space.grid.shape.is_endless()) {
            state.occupy(&field.rect);
        }
        for (output, field) in plan.outputs.iter().zip(fields) {
            if let Some(slot) = output.slot() {
                state.slots[slot.index()] = Some(field);
            }
        }
    }

    fn fault(&mut self, action: &Action, failing: &Field, vars: &Vars) -> Outcome<Fault> {
        let sheet = failing.to_sheet(&self.state.space, &failing.rect, &self.budget)?;
        let cell = sheet.cells().next().map(|(cell, _)| cell).filter(|_| failing.background == 0);
        Ok(match action {
            Action::Check(check) => {
                let seen_at =
                    cell.unwrap_or_else(|| crate::engine::beyond(&self.state.space.grid, &sheet.bounds()));
                let value =
                    check.value.map(|node| self.read(node, Some(Rect::cell(seen_at)), vars)).transpose()?;
                Fault::failed(
                    check,
                    cell.filter(|_| self.program.nodes.facts(check.failing).is_field),
                    value.map(|sheet| sheet.get(seen_at)),
                )
            }
            Action::Move(movement) => {
                Fault::overfull(self.program.slot(movement.layer), movement.span, cell.unwrap_or(ORIGIN))
            }
            Action::Assign(..) | Action::Drop(_) => unreachable!("these have no checks of their own"),
        })
    }
}
