//! `settle` and `until stable` compare only layers, so they may stop while a `var` still has somewhere to go.
//!
//! Most variables in such loops are tallies, which follow the layers or count the passes. The hazard is one that goes
//! its own way: it is set from earlier values of variables, and from no layer.

use rustc_hash::FxHashSet;

use super::Hazard;
use crate::base::diagnostic::Span;
use crate::base::recursion::deeper;
use crate::base::wording::quote;
use crate::ir::{Action, Node, NodeId, Op, Role, Stmt, VarId};
use crate::lang::check::Checker;

/// What a loop's body does, leaving out the loops within it.
#[derive(Default)]
struct Body {
    sets: Vec<Set>,
    /// The condition of each `if`, and the position of the one around it.
    conditions: Vec<(NodeId, Option<usize>)>,
    /// The outermost `if` around each statement that may change a layer.
    writers: FxHashSet<Option<usize>>,
}

struct Set {
    var: VarId,
    value: NodeId,
    /// The outermost and the innermost `if` around it.
    branch: Option<(usize, usize)>,
}

impl Checker<'_> {
    /// Looks at the body of a loop. Only the first `outer` variables outlive a pass.
    pub fn watch_loop(&mut self, block: &[Stmt], outer: usize, word: &str, span: Span) {
        let mut body = Body::default();
        self.survey(block, None, &mut body);
        let orders: FxHashSet<VarId> = self.declared.orders.iter().map(|order| order.var).collect();
        let is_lasting =
            |var: VarId| var.index() < outer || self.out.vars[var.index()].role == Role::Declared;
        body.sets.retain(|set| is_lasting(set.var) && !orders.contains(&set.var));
        let changed: FxHashSet<VarId> = body.sets.iter().map(|set| set.var).collect();
        let tested =
            (!changed.is_empty()).then(|| self.nodes.reads(body.conditions.iter().map(|test| test.0)).1);
        let mut found = None;
        for &Set { var, value, branch } in &body.sets {
            let around = std::iter::successors(branch.map(|branch| branch.1), |&at| body.conditions[at].1);
            let parts = self.nodes.reachable(around.map(|at| body.conditions[at].0).chain([value]), |_| true);
            if !self.hazards.afford(parts.len()) {
                break;
            }
            let is_carried =
                parts.iter().any(|&id| matches!(self.nodes[id], Node::Var(var) if changed.contains(&var)));
            let follows_layers = parts.iter().any(|&id| match self.nodes[id] {
                Node::Var(var) => !is_lasting(var),
                _ => self.nodes.is_field(id),
            });
            let counts = matches!(self.nodes[value], Node::Binary(Op::Add | Op::Sub, a, b)
                if self.nodes[a] == Node::Var(var) && self.nodes.value(b).is_some());
            // A count that is tested is harmless only as a cap on all that the loop does.
            let is_cap =
                branch.is_some_and(|branch| body.writers.iter().all(|&writer| writer == Some(branch.0)));
            let is_tally =
                follows_layers || (counts && (is_cap || !tested.iter().flatten().any(|&other| other == var)));
            if is_carried && (body.writers.is_empty() || !is_tally) {
                found = Some(var);
                break;
            }
        }
        if let Some(name) = found.map(|var| quote(&self.out.vars[var.index()].name)) {
            let message = format!("`{word}` compares only layers, so it may stop while {name} still changes");
            let hint =
                format!("put the statements in a rule, and run it `until` a condition on {name} holds");
            self.hazards.add(span, Hazard::new(message, hint));
        }
    }

    fn survey(&mut self, block: &[Stmt], branch: Option<(usize, usize)>, body: &mut Body) {
        for statement in block.iter().take(if self.hazards.afford(block.len()) { block.len() } else { 0 }) {
            let is_layer = |action: &Action| {
                action.writes().iter().any(|slot| self.out.slots[slot.index()].role == Role::Declared)
            };
            match statement {
                Stmt::Set(pairs) => {
                    body.sets.extend(pairs.iter().map(|&(var, value)| Set { var, value, branch }))
                }
                Stmt::If { condition, then, otherwise } => {
                    let at = body.conditions.len();
                    body.conditions.push((*condition, branch.map(|branch| branch.1)));
                    let inner = Some((branch.map_or(at, |branch| branch.0), at));
                    deeper(|| {
                        [then, otherwise].into_iter().for_each(|block| self.survey(block, inner, body))
                    });
                }
                Stmt::Act(batch) if !self.out.batches[batch.index()].iter().any(is_layer) => {}
                Stmt::Check(_) | Stmt::Note(_) | Stmt::Report { .. } | Stmt::Show(_) | Stmt::Trial(_) => {}
                _ => _ = body.writers.insert(branch.map(|branch| branch.0)),
            }
        }
    }
}
