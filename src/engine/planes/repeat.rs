//! Decides which rules and `settle`s a kernel can repeat by itself, and sees to their scalars meanwhile.

use smallvec::SmallVec;

use super::Planes;
use super::board::Attempt;
use super::kernel::{Kernel, Until};
use crate::base::diagnostic::Span;
use crate::base::recursion::deeper;
use crate::engine::circuit::task::{Input, Task};
use crate::engine::{LEAP_STEPS, Vars};
use crate::ir::analysis::effects::Effects;
use crate::ir::semantics::scalar;
use crate::ir::{Action, BatchId, Interval, Node, NodeId, Nodes, Program, Reduction, RuleId, Stmt, VarId};

impl Planes {
    /// As [`FieldEngine::advance`](crate::engine::FieldEngine::advance), for steps that each come to the same one
    /// batch, among scalar statements that read no cells and change nothing that the batch reads.
    pub(super) fn steps(
        &mut self,
        rule: RuleId,
        most: u64,
        goal: Option<NodeId>,
        vars: &mut Vars,
    ) -> Option<u64> {
        let changing = |program: &Program| {
            let effects = Effects::of(program, &[&program.rules[rule.index()].body], None);
            effects.sets().chain([VarId::STEP]).collect()
        };
        if let [Stmt::Act(batch)] = self.board.program.rules[rule.index()].body[..] {
            let kernel = self.closed_kernel(batch, changing)?;
            return self.leap(kernel, most, goal, vars).ok();
        }
        let (program, before) = (self.board.program.clone(), SmallVec::<[i64; 32]>::from_slice(vars));
        let step = |vars: &mut Vars| {
            let mut batch = None;
            rehearse(&program.nodes, &program.rules[rule.index()].body, vars, &mut batch)?;
            vars[VarId::STEP.index()] += 1;
            batch
        };
        let kernel = step(vars).and_then(|batch| {
            self.closed_kernel(batch, changing).filter(|_| (1..LEAP_STEPS).all(|_| step(vars) == Some(batch)))
        });
        vars.copy_from_slice(&before);
        let steps = self.leap(kernel?, LEAP_STEPS, goal, vars).ok()?;
        (0..steps).for_each(|_| _ = step(vars));
        vars[VarId::STEP.index()] = before[VarId::STEP.index()];
        Some(steps)
    }

    /// For a closed kernel, and a goal that a bool hold somewhere or nowhere.
    fn leap(&mut self, step: usize, most: u64, goal: Option<NodeId>, vars: &Vars) -> Attempt<u64> {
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

    /// As [`FieldEngine::settle`](crate::engine::FieldEngine::settle).
    pub(super) fn repeat(
        &mut self,
        batch: BatchId,
        pass: VarId,
        most: u64,
        vars: &Vars,
    ) -> Attempt<(u64, bool)> {
        let Some(kernel) = self.closed_kernel(batch, |_| vec![pass]) else { return Ok((0, false)) };
        let arguments = self.arguments(kernel, vars)?;
        self.kernels.all[kernel].leap(&mut self.board, &arguments, most, Until::Stable)
    }

    /// A batch's one kernel, if what is worked out for it, besides its slots, is the same each time round its loop, in
    /// which some variables are `changing`.
    fn closed_kernel(
        &mut self,
        batch: BatchId,
        changing: impl FnOnce(&Program) -> Vec<VarId>,
    ) -> Option<usize> {
        let kernel = Some(self.kernels_of(batch)).filter(|kernels| kernels.len() == 1)?.start;
        let (Kernel { task, inputs, is_closed, .. }, program) =
            (&mut self.kernels.all[kernel], &self.board.program);
        let ask = || {
            let (slots, vars) = program.nodes.reads(inputs.iter().copied().filter_map(Input::node));
            let mut written = task.actions(program).iter().flat_map(Action::writes);
            matches!(task, Task::Actions(..))
                && !changing(program).iter().any(|var| vars.contains(var))
                && !written.any(|slot| slots.contains(&slot))
        };
        is_closed.get_or_insert_with(ask).then_some(kernel)
    }
}

/// Carries out the scalar statements of a step, and notes its batch. `None` at a second batch, at a check that fails,
/// and at anything else that needs the engine or the script.
fn rehearse(nodes: &Nodes, block: &[Stmt], vars: &mut Vars, batch: &mut Option<BatchId>) -> Option<()> {
    let value = |id: NodeId, vars: &Vars| scalar::evaluate(nodes, id, vars, &mut |_| Err(())).ok();
    block.iter().try_for_each(|statement| match statement {
        Stmt::Act(own) => batch.replace(*own).is_none().then_some(()),
        Stmt::Check(check) => (value(check.failing, vars)? == 0).then_some(()),
        Stmt::Set(pairs) => {
            let values: SmallVec<[i64; 4]> =
                pairs.iter().map(|pair| value(pair.1, vars)).collect::<Option<_>>()?;
            pairs.iter().zip(values).for_each(|(pair, value)| vars[pair.0.index()] = value);
            Some(())
        }
        Stmt::If { condition, then, otherwise } => {
            let branch = if value(*condition, vars)? != 0 { then } else { otherwise };
            deeper(|| rehearse(nodes, branch, vars, batch))
        }
        _ => None,
    })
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
