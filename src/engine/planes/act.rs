//! Carries out batches of actions, fused where they can be, and one by one to find which of them failed.

use std::ops::Range;
use std::sync::Arc;

use smallvec::SmallVec;

use super::Planes;
use super::board::Attempt;
use super::kernel::{Fields, Kernel, Until};
use crate::base::diagnostic::Span;
use crate::engine::circuit::task::{Input, Task};
use crate::engine::store::field::{Field, is_zero};
use crate::engine::{Fault, FieldEngine, LEAP_STEPS, Outcome, Vars};
use crate::grid::geometry::{ORIGIN, Rect};
use crate::ir::{Action, BatchId, Interval, Node, NodeId, Nodes, Reduction, SlotId, VarId};

impl Planes {
    #[inline]
    fn kernels_of(&mut self, batch: BatchId) -> Range<usize> {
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

    /// As [`FieldEngine::advance`], for a batch that is one kernel, and a goal that a bool hold somewhere or nowhere.
    pub(super) fn leap(
        &mut self,
        batch: BatchId,
        most: u64,
        goal: Option<NodeId>,
        vars: &Vars,
    ) -> Attempt<u64> {
        let Some(step) = self.closed_kernel(batch, VarId::STEP) else { return Ok(0) };
        let goal = match goal.map(|goal| presence(&self.board.program.nodes, goal)) {
            None => None,
            Some(Some((value, span, is_wanted))) => Some((self.kernel_for(value, false, span), is_wanted)),
            Some(None) => return Ok(0),
        };
        let is_plain = |(test, _): (usize, bool)| {
            self.kernels.all[test].inputs.iter().all(|input| input.slot().is_some())
        };
        if !goal.is_none_or(is_plain) {
            return Ok(0);
        }
        let arguments = self.arguments(step, vars)?;
        let Some((test, is_wanted)) = goal else {
            return self.kernels.all[step]
                .leap(&mut self.board, &arguments, most, Until::Done)
                .map(|leap| leap.0);
        };
        let tested = self.arguments(test, vars)?;
        let [step, kernel] = self.kernels.all.get_disjoint_mut([step, test]).expect("a goal is not a batch");
        let until = Until::Goal { kernel, arguments: &tested, is_wanted };
        step.leap(&mut self.board, &arguments, LEAP_STEPS, until).map(|leap| leap.0)
    }

    /// As [`FieldEngine::settle`].
    pub(super) fn repeat(
        &mut self,
        batch: BatchId,
        pass: VarId,
        most: u64,
        vars: &Vars,
    ) -> Attempt<(u64, bool)> {
        let Some(kernel) = self.closed_kernel(batch, pass) else { return Ok((0, false)) };
        let arguments = self.arguments(kernel, vars)?;
        self.kernels.all[kernel].leap(&mut self.board, &arguments, most, Until::Stable)
    }

    /// A batch's one kernel, if what is worked out for it, besides its slots, is the same each time round its loop.
    fn closed_kernel(&mut self, batch: BatchId, counter: VarId) -> Option<usize> {
        let kernel = Some(self.kernels_of(batch)).filter(|kernels| kernels.len() == 1)?.start;
        let (Kernel { task, inputs, is_closed, .. }, program) =
            (&mut self.kernels.all[kernel], &self.board.program);
        let ask = || {
            let (slots, vars) = program.nodes.reads(inputs.iter().copied().filter_map(Input::node));
            let mut written = task.actions(program).iter().flat_map(Action::writes);
            matches!(task, Task::Actions(..))
                && !vars.contains(&counter)
                && !written.any(|slot| slots.contains(&slot))
        };
        is_closed.get_or_insert_with(ask).then_some(kernel)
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

/// The bool that a goal tests, if all that counts is whether that holds anywhere, and whether the goal is that it do.
fn presence(nodes: &Nodes, goal: NodeId) -> Option<(NodeId, Span, bool)> {
    let mut parts = SmallVec::<[NodeId; 4]>::new();
    let (mut id, mut varying) = (goal, SmallVec::<[NodeId; 3]>::new());
    let value = loop {
        match nodes[id] {
            Node::Reduce(Reduction::ANY | Reduction::SUM, value) if nodes.range(value) == Interval::BOOL => {
                break value;
            }
            Node::Not(_) | Node::Binary(..) | Node::Member(..) => parts.push(id),
            _ => return None,
        }
        nodes[id].operands(|operand| varying.extend(nodes.value(operand).is_none().then_some(operand)));
        id = varying.pop().filter(|_| varying.is_empty())?;
    };
    let verdict = |total: Interval| {
        let outer = |inner: Interval, &part: &NodeId| {
            nodes.range_from(&nodes[part], |operand| nodes.value(operand).map_or(inner, Interval::exactly))
        };
        parts.iter().rev().fold(total, outer).value()
    };
    let (absent, present) =
        (verdict(Interval::exactly(0))?, verdict(Interval::new(1, nodes.range(id).high))?);
    (absent != present).then_some((value, nodes.facts(id).span, present != 0))
}
