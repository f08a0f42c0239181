//! Warnings: an unused name, a branch that can never hold, and a `draw` entry that is always hidden.
//!
//! A branch may be expanded many times. It earns a warning only if it is dead every time, and if no param had a
//! part in that.

use std::collections::{BTreeMap, BTreeSet};

use crate::base::diagnostic::Code;
use crate::lang::check::prelude::*;
use crate::lang::faults::MOST_FAULTS;
use crate::lang::resolve::names::Kind;
use crate::lang::syntax::{Expr, ExprKind};

/// The most evaluations of nodes that one condition may cost.
pub const EFFORT: u64 = 1 << 18;
const NEVER: &str = "this can never hold";

#[derive(Clone, Default)]
pub struct Lints {
    /// For each branch, why it has been dead so far; `None` once it has been alive.
    branches: BTreeMap<Span, Option<&'static str>>,
}

impl Checker<'_> {
    /// Notes a branch that is taken where `when` holds among the cells `rest` that earlier branches leave.
    #[inline]
    pub fn observe(&mut self, span: Span, when: NodeId, rest: NodeId) {
        if self.lints.is_some() {
            self.note(span, when, rest, "this branch is never taken, as those before it cover its cases");
        }
    }

    pub fn observe_drawn(&mut self, span: Span, when: NodeId, rest: NodeId) {
        self.note(span, when, rest, "this entry is always hidden by those before it");
    }

    /// Notes one side of an `or`, if it is a test and not just a value.
    pub fn observe_alternative(&mut self, expr: &Expr, when: NodeId) {
        if matches!(expr.kind, ExprKind::Group(_) | ExprKind::Binary(..)) {
            self.observe(expr.span, when, NodeId::TRUE);
        }
    }

    /// Notes why something is dead in this expansion, if it is. `reason` is asked only if that matters.
    pub fn observe_dead(&mut self, span: Span, reason: impl FnOnce(&mut Self) -> Option<&'static str>) {
        if self.lints.as_ref().is_none_or(|lints| lints.branches.get(&span) == Some(&None)) {
            return;
        }
        let reason = if self.bindings.is_tunable { None } else { reason(self) };
        if let Some(lints) = &mut self.lints {
            lints.branches.insert(span, reason);
        }
    }

    fn note(&mut self, span: Span, when: NodeId, rest: NodeId, hidden: &'static str) {
        self.observe_dead(span, |this| {
            if !this.can_hold(when, EFFORT) {
                return Some(NEVER);
            }
            let taken = this.nodes.and(when, rest);
            (taken != when && !this.can_hold(taken, EFFORT)).then_some(hidden)
        });
    }

    pub fn warnings(&self) -> Vec<Diagnostic> {
        let Some(lints) = &self.lints else { return Vec::new() };
        // Any rule can be stepped by name, a loop may only count, and an enum's first value is its blank.
        let is_idle = |kind| !matches!(kind, Kind::Rule(_) | Kind::Measure(_) | Kind::Loop | Kind::Variant);
        // A rewrite uses the legend's layers without naming them.
        let drawn =
            self.declared.legend.iter().flat_map(|entry| &entry.values).filter(|_| self.out.rewrites > 0);
        let rewritten: BTreeSet<&str> =
            drawn.filter_map(|pair| self.out.slots[pair.0.index()].name.split('[').next()).collect();
        let unused = self
            .names
            .declarations
            .iter()
            .filter(|name| !name.is_used && is_idle(name.kind) && !name.name.text.starts_with('_'))
            .filter(|name| {
                !(matches!(name.kind, Kind::Layer(_)) && rewritten.contains(name.name.text.as_str()))
            });
        let mut found: Vec<(Span, String, Code)> = unused
            .map(|unused| {
                (unused.name.span, format!("{} is never used", quote(&unused.name.text)), Code::Unused)
            })
            .collect();
        let mut outer_end = 0;
        for (span, reason) in lints.branches.iter().filter_map(|(span, reason)| Some((*span, (*reason)?))) {
            if span.start >= outer_end && &self.faults.source.text[span.range()] != "false" {
                found.push((span, reason.into(), Code::Unreachable));
                outer_end = span.end;
            }
        }
        found.sort_by_key(|found| found.0);
        found
            .into_iter()
            .take(MOST_FAULTS)
            .map(|(span, message, code)| {
                Diagnostic::warning(message).with_code(code).at(self.faults.source, span, "")
            })
            .collect()
    }
}
