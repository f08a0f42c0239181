//! What an expression needs done before its statement: checks, and the trials and loops within it.
//!
//! Core operations are total, so each partial one leaves a check here. A guard then narrows whatever its operand
//! left. In `n != 0 and 10 / n > 1` the division leaves `n == 0`, and `and` makes that `n == 0 and n != 0`.

use std::sync::Arc;

use crate::ir::{Action, Check, Problem, Stmt};
use crate::lang::check::prelude::*;

/// The most evaluations of nodes that start-up spends on showing one check to be needless.
const EFFORT: u64 = 1 << 14;

pub enum Pending {
    Check {
        check: Check,
        /// Whether it marks cells of its own, as within a reduction, and not the cell that reads the value.
        is_apart: bool,
    },
    Stmt(Stmt),
}

impl Pending {
    /// A check among these must be a scalar.
    pub fn into_statement(self) -> Stmt {
        match self {
            Self::Check { check, .. } => Stmt::Check(check),
            Self::Stmt(statement) => statement,
        }
    }
}

impl Checker<'_> {
    /// Stops the run where `failing` holds.
    #[inline]
    pub fn forbid(&mut self, failing: NodeId, span: Span, message: &str) {
        if failing != NodeId::FALSE {
            self.forbid_with(failing, None, problem(message.into(), span, None));
        }
    }

    pub fn forbid_with(&mut self, failing: NodeId, value: Option<NodeId>, problem: Problem) {
        if failing != NodeId::FALSE {
            let check = Check { failing, value, problem: Arc::new(problem) };
            self.pending.push(Pending::Check { check, is_apart: false });
        }
    }

    /// The node of a term that may not be absent.
    pub fn present(&mut self, term: Term, span: Span) -> NodeId {
        if term.known != NodeId::TRUE {
            let hint = "a distance is absent where nothing leads, and so is the `min` or `max` of nothing; \
                        `known(value, default)` replaces it";
            let absent = self.nodes.not(term.known);
            self.forbid_with(absent, None, problem("this value is absent".into(), span, Some(hint)));
        }
        term.node
    }

    /// Lowers something that counts only where the condition holds.
    pub fn guarded<T>(
        &mut self,
        condition: NodeId,
        lower: impl FnOnce(&mut Self) -> Lowered<T>,
    ) -> Lowered<T> {
        let (mark, traced) = (self.pending.len(), self.trace_mark());
        let result = lower(self);
        self.guard(mark, condition);
        self.trace_where(traced, &[condition]);
        result
    }

    /// Narrows what has become pending since `mark` to where the condition holds.
    pub fn guard(&mut self, mark: usize, condition: NodeId) {
        if condition == NodeId::TRUE || self.pending.len() == mark {
            return;
        }
        let narrowed = self.pending.split_off(mark);
        if condition == NodeId::FALSE || self.spend(narrowed.len(), Cost::Rebuild, self.nodes.span).is_err() {
            return;
        }
        // A condition that depends on the asking cell has no value for the grid as a whole.
        let has_here = self.nodes.facts(condition).has_here;
        let anywhere = |this: &mut Self| if has_here { NodeId::TRUE } else { this.nodes.anywhere(condition) };
        for entry in narrowed {
            match entry {
                Pending::Check { mut check, is_apart } => {
                    let condition = if is_apart { anywhere(self) } else { condition };
                    check.failing = self.nodes.and(check.failing, condition);
                    self.pending.extend(
                        (check.failing != NodeId::FALSE).then_some(Pending::Check { check, is_apart }),
                    );
                }
                Pending::Stmt(statement) => {
                    let (condition, then) = (anywhere(self), vec![statement]);
                    self.pending.push(Pending::Stmt(Stmt::If { condition, then, otherwise: Vec::new() }));
                }
            }
        }
    }

    /// Moves the field checks since `mark` to the cells that read the values which they are about.
    pub fn carry(
        &mut self,
        mark: usize,
        mut carry: impl FnMut(&mut Self, NodeId) -> Lowered<NodeId>,
    ) -> Lowered<()> {
        self.spend(self.pending.len() - mark, Cost::Rebuild, self.nodes.span)?;
        for mut entry in self.pending.split_off(mark) {
            if let Pending::Check { check, is_apart: false } = &mut entry
                && self.nodes.is_field(check.failing)
            {
                (check.failing, check.value) = (carry(self, check.failing)?, None);
            }
            self.pending.push(entry);
        }
        Ok(())
    }

    /// Narrows the scalar checks since `mark`, which no read at another cell carries, to the cells that make that read.
    pub fn guard_scalars(&mut self, mark: usize, mut readers: impl FnMut(&mut Self) -> NodeId) {
        for mut entry in self.pending.split_off(mark) {
            if let Pending::Check { check, .. } = &mut entry
                && !self.nodes.is_field(check.failing)
            {
                let readers = readers(self);
                check.failing = self.nodes.and(check.failing, readers);
            }
            self.pending.push(entry);
        }
    }

    /// Lowers something that is read over the whole grid, so that its field checks keep their own cells.
    pub fn apart<T>(&mut self, lower: impl FnOnce(&mut Self) -> Lowered<T>) -> Lowered<T> {
        let mark = self.pending.len();
        let result = self.unasked(lower);
        self.set_apart(mark);
        result
    }

    pub fn set_apart(&mut self, mark: usize) {
        self.fuel.burn(self.pending.len() - mark, Cost::Visit);
        for entry in &mut self.pending[mark..] {
            if let Pending::Check { check, is_apart } = entry {
                *is_apart |= self.nodes.is_field(check.failing);
            }
        }
    }

    /// Where one of the checks since `mark` fails for the cell that reads the value.
    pub fn failing_since(&mut self, mark: usize) -> NodeId {
        let failing = self.pending[mark..].iter().filter_map(|entry| match entry {
            Pending::Check { check, is_apart: false } => Some(check.failing),
            _ => None,
        });
        self.nodes.joined(Op::Or, &failing.collect::<Vec<_>>(), NodeId::FALSE)
    }

    /// Emits all that is pending, under the mask of the enclosing `where`. If a field action comes next, scalar
    /// checks join the batch so far in order not to split it.
    pub fn flush(&mut self, is_before_action: bool) {
        if self.pending.is_empty() {
            return;
        }
        let mask = self.mask();
        self.guard(0, mask);
        let mut seen = rustc_hash::FxHashSet::default();
        for entry in std::mem::take(&mut self.pending) {
            match entry {
                Pending::Stmt(statement) => self.out.push(statement),
                Pending::Check { check, .. } => {
                    if !seen.insert(check.failing) || self.is_needless(&check) {
                        continue;
                    }
                    let is_within_batch =
                        is_before_action && matches!(self.out.block.last(), Some(Stmt::Act(_)));
                    if is_within_batch || self.nodes.is_field(check.failing) {
                        self.out.act(Action::Check(check));
                    } else {
                        self.out.push(Stmt::Check(check));
                    }
                }
            }
        }
    }

    /// Whether a field check cannot fail, as in `age = if age < 3 then age + 1 else 0`, which ranges do not show.
    pub fn is_needless(&mut self, check: &Check) -> bool {
        self.nodes.is_field(check.failing)
            && !check.problem.is_requirement
            && !self.can_hold(check.failing, EFFORT)
    }

    /// Lowers part of a declaration, where there is no run to leave anything to.
    pub fn now<T>(&mut self, span: Span, lower: impl FnOnce(&mut Self) -> Lowered<T>) -> Lowered<T> {
        let outer = std::mem::take(&mut self.pending);
        let result = lower(self);
        match (std::mem::replace(&mut self.pending, outer).into_iter().next(), result) {
            (Some(Pending::Check { check, .. }), _) if check.failing == NodeId::TRUE => {
                Err(self.fail(check.problem.span, check.problem.message.clone()))
            }
            (Some(_), Ok(_)) => Err(self.not_constant(span)),
            (_, result) => result,
        }
    }
}

pub fn problem(message: String, span: Span, hint: Option<&str>) -> Problem {
    Problem { message, span, hint: hint.map(str::to_owned), is_requirement: false }
}
