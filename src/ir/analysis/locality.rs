//! Whether a rule is a cellular automaton: local, deterministic, and the same at every cell and step but for a phase.
//!
//! Such a rule's scalars read no cells, so they are run ahead of the world until they come round again. `step` and
//! the coordinates never come round, and may matter only through a remainder, as in `even(x + step)`.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use crate::base::diagnostic::Span;
use crate::base::recursion::deeper;
use crate::grid::geometry::{self, AXES, ORIGIN, Point};
use crate::ir::semantics::{horizon::is_local, scalar};
use crate::ir::{Action, BatchId, Collision, Interval, List, Node, NodeId, Op, Program, Role, Rule};
use crate::ir::{SlotId, Stmt, VarId, Vars};

/// A [`Locality`] holds for the steps before this one, after which arithmetic on `step` may overflow.
pub const LAST_LOCAL_STEP: i64 = 1 << 60;
const MOST_PHASES: usize = 256;
/// Every period that is recognised divides this.
const SPAN: i64 = 720_720 << 4;

#[derive(Clone, Debug, Default)]
pub struct Locality {
    /// The slots that the rule reads or writes, less its own scratch.
    pub slots: BTreeSet<SlotId>,
    /// No step reads a cell further away than this.
    pub radius: Point,
    /// The rule is the same at cells so far apart on each axis. That is 1 unless it reads a coordinate.
    pub spacing: Point,
    /// What each step does, from the present one on. Their number is the rule's period.
    pub phases: Vec<Phase>,
    /// Whether some cells can make a batch fail.
    pub can_fail: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Phase {
    /// The variables as the step begins.
    pub vars: Vars,
    /// The batches that it carries out, each with the variables that it sees.
    pub batches: Vec<(BatchId, Vars)>,
}

/// Why a rule is no cellular automaton.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Obstacle {
    /// What the statement does, such as "draws on chance".
    pub reason: &'static str,
    pub span: Span,
}

/// The rule as an automaton, in a world with these variables.
pub fn locality(program: &Program, rule: &Rule, vars: &Vars) -> Result<Locality, Obstacle> {
    let (found, slots, scalars) = Default::default();
    let mut walk = Walk { program, vars: vars.clone(), repeats: [SPAN; AXES + 1], found, slots, scalars };
    while walk.found.phases.len() < MOST_PHASES && walk.vars[VarId::STEP.index()] < LAST_LOCAL_STEP {
        walk.found.phases.push(Phase { vars: walk.vars.clone(), batches: Vec::new() });
        (walk.slots, walk.scalars) = Default::default();
        walk.block(&rule.body, rule.span)?;
        walk.vars[VarId::STEP.index()] += 1;
        let is_back = |at: usize| program.vars[at].role == Role::Scratch || walk.vars[at] == vars[at];
        let [spacing @ .., period] = walk.repeats.map(|count| SPAN / count);
        if walk.found.phases.len() as i64 % period == 0 && (VarId::BUILT_IN..vars.len()).all(is_back) {
            return Ok(Locality { spacing, ..walk.found });
        }
    }
    Err(Obstacle { reason: "does not come back to the same phase soon enough", span: rule.span })
}

/// What is known of a value within one step.
#[derive(Clone, Copy)]
struct Known {
    range: Interval,
    /// How far away it reads the world as the step found it.
    reach: Point,
    /// What it gains over a [`SPAN`] along each axis, and last, over as many steps.
    gain: [i64; AXES + 1],
}

impl Known {
    fn within(range: Interval) -> Self {
        Self { range, reach: ORIGIN, gain: [0; AXES + 1] }
    }

    fn counting(range: Interval, axis: usize) -> Self {
        Self { gain: std::array::from_fn(|other| SPAN * i64::from(other == axis)), ..Self::within(range) }
    }

    /// Refuses a value that never comes round.
    fn periodic(self, span: Span) -> Result<Self, Obstacle> {
        let Some(axis) = self.gain.iter().position(|&gain| gain != 0) else { return Ok(self) };
        Err(Obstacle {
            reason: if axis < AXES { "depends on the position" } else { "depends on `step`" },
            span,
        })
    }
}

struct Walk<'a> {
    program: &'a Program,
    vars: Vars,
    /// How often all remainders come round together in a [`SPAN`], along each axis and in time.
    repeats: [i64; AXES + 1],
    found: Locality,
    /// What this step has written.
    slots: FxHashMap<SlotId, Known>,
    scalars: FxHashMap<VarId, Known>,
}

impl Walk<'_> {
    fn block(&mut self, block: &[Stmt], rule: Span) -> Result<(), Obstacle> {
        let program = self.program;
        for statement in block {
            let refuse = |reason, span| Err(Obstacle { reason, span });
            match statement {
                &Stmt::Act(batch) => {
                    program.batches[batch.index()].iter().try_for_each(|action| self.action(action))?;
                    let phase = self.found.phases.last_mut().expect("a step has begun");
                    phase.batches.push((batch, self.vars.clone()));
                }
                Stmt::Set(pairs) => {
                    let is_state = |var: VarId| program.vars[var.index()].role != Role::Scratch;
                    let values = pairs.iter().map(|&(var, id)| self.scalar(id, is_state(var)));
                    for (&(var, _), (value, known)) in
                        pairs.iter().zip(values.collect::<Result<Vec<_>, _>>()?)
                    {
                        self.vars[var.index()] = value;
                        self.scalars.insert(var, known);
                    }
                }
                Stmt::Check(check) if self.scalar(check.failing, true)?.0 != 0 => {
                    return refuse("is going to fail", check.problem.span);
                }
                Stmt::Check(_) => {}
                Stmt::If { condition, then, otherwise } => {
                    let branch = if self.scalar(*condition, true)?.0 != 0 { then } else { otherwise };
                    deeper(|| self.block(branch, rule))?;
                }
                Stmt::Settle { span, .. } => return refuse("repeats until the whole grid settles", *span),
                Stmt::Loop(each) => return refuse("goes round a loop", each.span),
                Stmt::Write { span, .. } => return refuse("writes one cell", *span),
                _ => return refuse("does more than change cells and variables", rule),
            }
        }
        Ok(())
    }

    fn action(&mut self, action: &Action) -> Result<(), Obstacle> {
        let mut written = Vec::new();
        match action {
            Action::Assign(pairs, span) => {
                for &(slot, id) in pairs {
                    let (known, is_scratch) =
                        (self.known(id, *span)?, self.program.slot(slot).role == Role::Scratch);
                    written.push((slot, if is_scratch { known } else { known.periodic(*span)? }));
                }
            }
            Action::Check(check) => {
                let known = self.known(check.failing, check.problem.span)?.periodic(check.problem.span)?;
                self.found.can_fail |= known.range.value() != Some(0);
            }
            Action::Move(movement) if movement.region.is_some() => {
                return Err(Obstacle { reason: "wraps movers in a region", span: movement.span });
            }
            Action::Move(movement) => {
                let mut reach = ORIGIN;
                for id in action.nodes() {
                    reach = geometry::farthest(
                        reach,
                        self.known(id, movement.span)?.periodic(movement.span)?.reach,
                    );
                }
                reach = action
                    .writes()
                    .iter()
                    .fold(reach, |far, &slot| geometry::farthest(far, self.load(slot).reach));
                // Whether a mover goes depends on its rivals, which are a step away from its target.
                let step = movement.choices.iter().map(|choice| choice.step).fold(ORIGIN, geometry::farthest);
                reach = geometry::add(reach, geometry::add(step, step));
                let range = |slot: SlotId| self.program.slot(slot).range;
                written.extend(
                    action.writes().iter().map(|&slot| (slot, Known { reach, ..Known::within(range(slot)) })),
                );
                self.found.can_fail |=
                    movement.collision == Collision::Merge && range(movement.layer) != Interval::BOOL;
            }
            Action::Drop(_) => {}
        }
        for (slot, known) in written {
            self.found.slots.extend((self.program.slot(slot).role != Role::Scratch).then_some(slot));
            self.found.radius = geometry::farthest(self.found.radius, known.reach);
            self.slots.insert(slot, known);
        }
        Ok(())
    }

    fn load(&mut self, slot: SlotId) -> Known {
        self.slots.get(&slot).copied().unwrap_or_else(|| {
            self.found.slots.insert(slot);
            Known::within(self.program.slot(slot).range)
        })
    }

    /// A scalar's value in this step, and what is known of it in every step.
    fn scalar(&mut self, id: NodeId, must_repeat: bool) -> Result<(i64, Known), Obstacle> {
        let span = self.program.nodes.facts(id).span;
        let known = self.known(id, span)?;
        let value = scalar::evaluate(&self.program.nodes, id, &self.vars, &mut |_| Err(()));
        Ok((value.expect("a total is an obstacle"), if must_repeat { known.periodic(span)? } else { known }))
    }

    fn known(&mut self, root: NodeId, span: Span) -> Result<Known, Obstacle> {
        let nodes = &self.program.nodes;
        let mut all = FxHashMap::<NodeId, Known>::default();
        for id in nodes
            .reachable([root], |id| is_local(nodes, id) || nodes[id].is_pointwise() || !nodes.is_field(id))
        {
            let refuse = |reason| Err(Obstacle { reason, span });
            let known = match nodes[id] {
                Node::Load(slot) => self.load(slot),
                Node::Var(VarId::STEP) => Known::counting(Interval::new(0, LAST_LOCAL_STEP), AXES),
                Node::Var(var) => self.scalars.get(&var).copied().unwrap_or(Known::within(nodes.range(id))),
                Node::Coordinate(axis) => Known::counting(nodes.range(id), axis),
                Node::Random { .. } => return refuse("draws on chance"),
                Node::Reduce(..) | Node::Bound { .. } => return refuse("sums up the whole grid"),
                Node::Peek(..) => return refuse("reads one cell"),
                Node::Length(_) | Node::Item { list: List::Held(_), .. } => return refuse("reads a list"),
                ref node if nodes.is_field(id) && !is_local(nodes, id) && !node.is_pointwise() => {
                    return refuse("reads cells at any distance");
                }
                ref node => self.derived(node, |operand| all[&operand], span)?,
            };
            self.found.radius = geometry::farthest(self.found.radius, known.reach);
            all.insert(id, known);
        }
        Ok(all[&root])
    }

    fn derived(&mut self, node: &Node, of: impl Fn(NodeId) -> Known, span: Span) -> Result<Known, Obstacle> {
        let mut known = Known::within(self.program.nodes.range_from(node, |operand| of(operand).range));
        if known.range.value().is_some() {
            return Ok(known);
        }
        let mut operands = Vec::new();
        node.operands(|operand| operands.push(of(operand)));
        let own = match node {
            Node::Shift(_, offset) => offset.map(i64::abs),
            Node::Window { neighbourhood, .. } => neighbourhood.radius(),
            _ => ORIGIN,
        };
        known.reach = geometry::add(own, operands.iter().map(|a| a.reach).fold(ORIGIN, geometry::farthest));
        for axis in (0..=AXES).filter(|&axis| operands.iter().any(|operand| operand.gain[axis] != 0)) {
            let gain = match (node, &operands[..]) {
                (Node::Binary(Op::Add, ..), [a, b]) => a.gain[axis].checked_add(b.gain[axis]),
                (Node::Binary(Op::Sub, ..), [a, b]) => a.gain[axis].checked_sub(b.gain[axis]),
                (Node::Binary(Op::Mul, ..), [a, b]) => {
                    b.range.value().and_then(|by| a.gain[axis].checked_mul(by))
                }
                (&Node::Binary(op @ (Op::Div | Op::Mod), ..), [a, b]) => {
                    b.range.value().filter(|&by| by > 0 && a.gain[axis] % by == 0).map(|by| {
                        self.repeats[axis] = gcd(self.repeats[axis], a.gain[axis] / by);
                        if op == Op::Div { a.gain[axis] / by } else { 0 }
                    })
                }
                _ => None,
            };
            known.gain[axis] = match gain {
                Some(gain) => gain,
                None => return Known::counting(known.range, axis).periodic(span),
            };
        }
        Ok(known)
    }
}

/// Of a positive number and any other.
fn gcd(a: i64, b: i64) -> i64 {
    if b % a == 0 { a } else { gcd(b.rem_euclid(a), a) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Rules;

    /// The radius and spacing along `x`, the period, the number of slots and whether it can fail; or the obstacle.
    fn of(body: &str) -> Result<(i64, i64, usize, usize, bool), String> {
        let text = format!(
            "grid plane\nlayer a, b, n: 0..3\nvar turn = 0\norder ways = [N, S, W, E]\nrule tick {{ {body} }}"
        );
        let program = Rules::parse(&text).unwrap().program;
        match locality(&program, &program.rules[0], &Vars::new(program.vars.len())) {
            Ok(it) => Ok((it.radius[0], it.spacing[0], it.phases.len(), it.slots.len(), it.can_fail)),
            Err(Obstacle { reason, span }) => Err(format!("{reason}: {}", &text[span.range()])),
        }
    }

    #[test]
    fn automata_have_a_radius_and_phases() {
        for (body, expected) in [
            ("let c = count(a around moore); a = c == 3 or (a and c == 2)", (1, 1, 1, 1, false)),
            ("a = a@E; b = a@(2, 0)", (3, 1, 1, 2, false)),
            ("if even(step) { a = a@E } else { a = a@(-2, 0) }", (2, 1, 2, 1, false)),
            ("a = a@E and (step + 1) / 2 % 3 == 0", (1, 1, 6, 1, false)),
            ("move a by first d in ways with not b@d; rotate ways", (3, 1, 4, 2, false)),
            ("a = if even(x + step) then a@E else a@W", (1, 2, 2, 1, false)),
            ("turn = (turn + 1) % 3; a = a@E and turn == 0", (1, 1, 3, 1, false)),
            ("n += a@E", (1, 1, 1, 2, true)),
        ] {
            assert_eq!(of(body), Ok(expected), "{body}");
        }
    }

    #[test]
    fn an_obstacle_names_its_statement() {
        for (body, reason, place) in [
            ("b = a; a = a and chance(0.5)", "draws on chance", "a = a and chance(0.5)"),
            ("a = a and x > 3", "depends on the position", "a = a and x > 3"),
            ("a = a and step < 300", "depends on `step`", "a = a and step < 300"),
            ("a = a and count(b) > 3", "sums up the whole grid", "count(b) > 3"),
            ("turn += 1", "does not come back", "tick"),
        ] {
            let error = of(body).unwrap_err();
            assert!(error.starts_with(reason) && error.contains(place), "{body}: {error}");
        }
    }
}
