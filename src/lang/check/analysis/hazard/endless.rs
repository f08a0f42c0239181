//! On a plane, a field that is stored or reduced must be uniform. This finds those that cannot be, before the run.
//!
//! It follows the script once through, knowing only the backgrounds. They start blank; once a layer's may have
//! changed, none is known any more.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Hazard, Hazards};
use crate::base::diagnostic::Span;
use crate::base::recursion::deeper;
use crate::grid::geometry::{Edge, Grid, Shape};
use crate::ir::semantics::horizon::{ENDLESS, Formula, NOT_UNIFORM, has_background};
use crate::ir::*;

struct Walk<'w> {
    program: &'w Program,
    hazards: &'w mut Hazards,
    shape: Shape,
    backgrounds: FxHashMap<SlotId, i64>,
    rules: FxHashSet<RuleId>,
}

impl Hazards {
    pub(super) fn endless_fields(&mut self, program: &Program) {
        let backgrounds = program.layers().map(|slot| (slot, program.slot(slot).blank())).collect();
        let mut walk =
            Walk { program, hazards: self, shape: program.shape, backgrounds, rules: FxHashSet::default() };
        walk.block(&program.setup, true);
        walk.block(&program.main, true);
        // A rule that the script runs on some other grid need not suit this one.
        let run: FxHashSet<Span> = walk.rules.iter().map(|rule| program.rules[rule.index()].span).collect();
        let others = program.steppable.iter().map(|rule| &program.rules[rule.index()]);
        others.filter(|rule| !run.contains(&rule.span)).for_each(|rule| walk.block(&rule.body, false));
    }
}

impl Walk<'_> {
    /// `is_sure` says that every run gets here, unless it fails sooner.
    fn block(&mut self, block: &[Stmt], is_sure: bool) {
        block.iter().for_each(|statement| deeper(|| self.statement(statement, is_sure)));
    }

    fn statement(&mut self, statement: &Stmt, is_sure: bool) {
        let program = self.program;
        match statement {
            Stmt::Act(batch) => {
                for action in &program.batches[batch.index()] {
                    if let Action::Assign(pairs, span) = action {
                        self.assign(pairs, *span, is_sure);
                    }
                }
            }
            Stmt::Set(pairs) => pairs.iter().for_each(|&(_, node)| self.scalar(node, is_sure)),
            Stmt::Report { value, .. } => self.scalar(*value, is_sure),
            Stmt::If { condition, then, otherwise } => {
                self.scalar(*condition, is_sure);
                [then, otherwise].into_iter().for_each(|block| self.block(block, false));
            }
            Stmt::Run(run) if self.rules.insert(run.rule) => {
                let steps = match run.until {
                    Until::Times(count) => program.nodes.range(count).low > 0,
                    ref until => matches!(until, Until::Stable | Until::Repeat),
                };
                self.block(&program.rules[run.rule.index()].body, is_sure && steps);
            }
            Stmt::Settle { body, .. } => self.block(body, is_sure),
            Stmt::Loop(each) => self.block(&each.body, false),
            Stmt::Rewrite(rewrite) if self.shape.is_endless() => {
                for way in rewrite.ways.iter().filter(|way| !way.writes.is_empty()) {
                    let is_sure = is_sure && program.nodes.range(way.scale).low > 0;
                    if self.background(way.matches, way.span, is_sure).is_some_and(|weight| weight != 0) {
                        self.warn(way.span, semantics::rewrite::EVERYWHERE, is_sure);
                    }
                }
            }
            Stmt::Fill { .. } => self.backgrounds.clear(),
            Stmt::Trial(trial) => {
                let shape = self.shape;
                self.block(&trial.body, is_sure);
                self.shape = shape;
            }
            Stmt::Regrid { shape, .. } => {
                self.backgrounds.retain(|&slot, background| *background == program.slot(slot).blank());
                self.shape = *shape;
            }
            _ => {}
        }
    }

    fn assign(&mut self, pairs: &[(SlotId, NodeId)], span: Span, is_sure: bool) {
        if !self.shape.is_endless() {
            return;
        }
        let new: Vec<_> =
            pairs.iter().map(|&(slot, node)| (slot, self.background(node, span, is_sure))).collect();
        for (slot, background) in new {
            let old = self.backgrounds.remove(&slot);
            if self.program.slot(slot).role != Role::Declared && old.is_none() || old == background {
                self.backgrounds.extend(background.map(|background| (slot, background)));
            } else if self.program.slot(slot).role == Role::Declared {
                self.backgrounds.clear();
            }
        }
    }

    /// Looks at the reductions that a scalar is sure to need.
    fn scalar(&mut self, root: NodeId, is_sure: bool) {
        let nodes = &self.program.nodes;
        if !self.shape.is_endless() {
            return;
        }
        let guards = |id| matches!(nodes[id], Node::Select(..) | Node::Binary(Op::And | Op::Or, ..));
        for id in nodes.reachable([root], |id| !nodes.is_field(id) && !guards(id) && self.hazards.afford(1)) {
            if let (&Node::Reduce(reduction, value), span) = (&nodes[id], nodes.facts(id).span)
                && let Some(background) = self.background(value, span, is_sure)
                && i64::try_from(reduction.endless(background)).is_err()
            {
                self.warn(span, ENDLESS, is_sure);
            }
        }
    }

    /// A field's background, if it is known. It warns if there is none.
    fn background(&mut self, root: NodeId, span: Span, is_sure: bool) -> Option<i64> {
        let (nodes, shape) = (&self.program.nodes, self.shape);
        let is_plane = shape.edges == Shape::new(shape.dimensions, Edge::Endless).edges;
        let formula = (is_plane && self.hazards.afford(0)).then(|| Formula::of(nodes, root))?;
        let given = |leaf: NodeId| match nodes[leaf] {
            Node::Load(slot) => {
                self.backgrounds.get(&slot).map_or(nodes.range(leaf), |&value| Interval::exactly(value))
            }
            Node::Found(..) => Interval::exactly(0),
            _ => nodes.range(leaf),
        };
        let is_given = |&leaf: &NodeId| has_background(&nodes[leaf]) || !nodes.is_field(leaf);
        let is_exact = formula.leaves().filter(is_given).all(|leaf| given(leaf).value().is_some());
        let horizon = formula.horizon(&Grid { shape, size: [1; 4] }, given);
        // To find a rectangle takes a search on each side.
        let passes =
            if horizon.is_some_and(|horizon| !horizon.rect.is_empty()) { 64 * shape.dimensions } else { 4 };
        self.hazards.afford(formula.parts.len() * passes);
        if horizon.is_none() && is_exact {
            self.warn(span, NOT_UNIFORM, is_sure);
        }
        horizon.map(|horizon| horizon.background)
    }

    fn warn(&mut self, span: Span, [message, hint]: [&str; 2], is_fatal: bool) {
        self.hazards.add(span, Hazard { is_fatal, ..Hazard::new(message, hint) });
    }
}
