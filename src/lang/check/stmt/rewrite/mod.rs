//! Lowers `rewrite`. Each pair of [`picture`]s becomes a way for each [`turn`] that differs from the others, and each
//! `else` a branch on whether anything matched.

mod picture;
mod turn;

use std::sync::Arc;

use rustc_hash::FxHashSet;

use self::picture::Pictures;
use self::turn::Turn;
use crate::grid::geometry::{ORIGIN, Point, add, negate};
use crate::ir::note::{self, Event};
use crate::ir::{Action, Check, MOST_WEIGHT, Rewrite, Stmt, Symbol, Test, Way};
use crate::lang::check::emit::pending::Pending;
use crate::lang::check::prelude::*;
use crate::lang::syntax::{self, Alternative, Block, Expr, Replacement};

const WEIGHTS: Interval = Interval::new(0, MOST_WEIGHT);

/// What one alternative has come to so far.
#[derive(Default)]
struct Draft {
    ways: Vec<Way>,
    terms: Vec<note::Terms>,
    /// Each check of a `where` or a `weight`, with a way that matches where it fails.
    checks: Vec<(Check, Way)>,
    layers: Vec<SlotId>,
}

/// A `where` and a `weight`, with the checks that they need at the cell where they are read.
#[derive(Clone, Default)]
struct Conditions {
    filter: Option<(NodeId, Span)>,
    weight: Option<(NodeId, Span)>,
    checks: Vec<Check>,
}

impl<'a> Checker<'a> {
    pub fn rewrite(&mut self, rewrite: &'a syntax::Rewrite) -> Lowered<()> {
        self.script.is_stepwise = true;
        self.alternatives(
            &rewrite.alternatives,
            rewrite.otherwise.as_ref().map(|own| &own.0),
            &mut Vec::new(),
        )
    }

    /// `tried` has the ways that have had no match by the time that these are tried.
    fn alternatives(
        &mut self,
        all: &'a [Alternative],
        last: Option<&'a Block>,
        tried: &mut Vec<Way>,
    ) -> Lowered<()> {
        let [first, later @ ..] = all else { return last.map_or(Ok(()), |block| self.block(block)) };
        let (matched, read) = self.var("matched".into(), Role::Scratch, Ty::Bool, Interval::BOOL);
        let mut ways = Vec::new();
        tolerate(self.in_each_rotation(first.span, &mut |this| {
            this.alternative(first, matched, tried).map(|own| ways.push(own))
        }))?;
        if later.is_empty() && last.is_none() {
            return Ok(());
        } else if let [only] = &mut ways[..] {
            tried.append(only);
        }
        let rest = |this: &mut Self| this.descend(first.span, |this| this.alternatives(later, last, tried));
        let otherwise = self.controlled(rest)?;
        self.out.push(Stmt::If { condition: read, then: Vec::new(), otherwise });
        Ok(())
    }

    fn alternative(&mut self, written: &'a Alternative, matched: VarId, tried: &[Way]) -> Lowered<Vec<Way>> {
        let (mut draft, mut outcome) = (Draft::default(), Ok(()));
        for replacement in &written.replacements {
            let first = draft.ways.len();
            match tolerate(self.replacement(replacement, written.shared.as_ref(), &mut draft))? {
                Some(changes) => self.observe_rewrite(replacement.span, &draft.ways[first..], changes, tried),
                None => outcome = Err(Stop::Failed),
            }
        }
        outcome?;
        let key = self.next_key();
        self.draws.ordinal += 1;
        let rewrite =
            self.numbered(Rewrite { id: 0, ways: draft.ways, is_all: written.is_all, key, matched });
        self.trace_statement(written.span, Event::Rewrite(rewrite.clone(), draft.terms));
        self.flush(false);
        // A check is made of the whole grid only once it is known to fail.
        for (check, way) in draft.checks {
            let probe = self.numbered(Rewrite { id: 0, ways: vec![way], is_all: false, key, matched });
            let (then, _) = self.nested(|this| Ok(this.out.act(Action::Check(check))))?;
            let condition = self.nodes.var(matched, Interval::BOOL);
            self.out
                .block
                .extend([Stmt::Rewrite(probe), Stmt::If { condition, then, otherwise: Vec::new() }]);
        }
        self.before_writing(&draft.layers);
        self.out.push(Stmt::Rewrite(rewrite.clone()));
        Ok(rewrite.ways.clone())
    }

    fn numbered(&mut self, rewrite: Rewrite) -> Arc<Rewrite> {
        self.out.rewrites += 1;
        Arc::new(Rewrite { id: self.out.rewrites - 1, ..rewrite })
    }

    /// Adds the ways of a pair of pictures, and says whether those differ.
    fn replacement(
        &mut self,
        written: &'a Replacement,
        shared: Option<&'a syntax::Terms>,
        draft: &mut Draft,
    ) -> Lowered<bool> {
        let clauses = || [&written.terms].into_iter().chain(shared);
        let ignoring = clauses().map(|terms| &terms.ignoring[..]).find(|own| !own.is_empty());
        let flips = clauses().map(|terms| &terms.flipping[..]).find(|own| !own.is_empty());
        let facing = clauses().find_map(|terms| terms.facing.as_ref());
        let filter = clauses().find_map(|terms| terms.filter.as_ref());
        let weight = clauses().find_map(|terms| terms.weight.as_ref());

        let pictures = self.pictures(written, ignoring.unwrap_or_default())?;
        let turns = self.turns(pictures.size, facing, flips.unwrap_or_default())?;
        let (ordinal, mut conditions) = (self.draws.ordinal, self.conditions(filter, weight)?);
        let draws = self.draws.ordinal != ordinal;
        let fields = conditions.filter.iter().chain(&conditions.weight).map(|own| own.0);
        let is_placed = |&id: &NodeId| {
            self.nodes.is_field(id)
                && !matches!(self.nodes[id], Node::Random { .. })
                && !self.nodes[id].is_pointwise()
        };
        // Turns that give the same pictures are one way, unless it matters which cell is their anchor.
        let anchor_matters = self.nodes.reachable(fields, |id| self.nodes.is_field(id)).iter().any(is_placed);
        let anchor = pictures.cells.iter().find(|cell| cell.change().is_some()).map(|cell| cell.place);
        let mut seen = FxHashSet::default();
        for turn in turns {
            self.spend(pictures.cells.len(), Cost::Part, written.span)?;
            let offsets: Vec<Point> = pictures
                .cells
                .iter()
                .map(|cell| turn.of(add(cell.place, negate(anchor.unwrap_or(ORIGIN)))))
                .collect();
            let origin = offsets.iter().copied().min().filter(|_| !anchor_matters).unwrap_or(ORIGIN);
            let cells = offsets.iter().zip(&pictures.cells);
            let mut image: Vec<_> =
                cells.map(|(&offset, cell)| (add(offset, negate(origin)), cell.spelling())).collect();
            image.sort_unstable();
            if seen.insert((image, turn.when)) {
                if draws && seen.len() > 1 {
                    conditions = self.conditions(filter, weight)?;
                }
                self.nodes.span = written.span;
                self.way((&pictures, &offsets, turn), &conditions, written.span, draft)?;
            }
        }
        draft.layers.extend(pictures.layers);
        Ok(anchor.is_some())
    }

    fn conditions(&mut self, filter: Option<&'a Expr>, weight: Option<&'a Expr>) -> Lowered<Conditions> {
        let mark = self.pending.len();
        let filter = filter.map(|filter| Ok((self.condition(filter)?, filter.span))).transpose()?;
        let weigh = |this: &mut Self, weight: &'a Expr| {
            let term = this.number(weight)?;
            let node = this.present(term, weight.span);
            let is_outside = this.nodes.outside(node, WEIGHTS);
            let message = format!("a weight lies in 0..{MOST_WEIGHT}, and this is {{}}");
            if let Some(value) = this.nodes.value(node).filter(|_| is_outside == NodeId::TRUE) {
                return Err(this.fail(weight.span, message.replace("{}", &value.to_string())));
            }
            this.forbid_with(is_outside, Some(node), problem(message, weight.span, None));
            Ok((this.nodes.clamped(node, WEIGHTS), weight.span))
        };
        let holds = filter.map_or(NodeId::TRUE, |filter| filter.0);
        let weight = weight.map(|weight| self.guarded(holds, |this| weigh(this, weight))).transpose()?;
        let mut checks = Vec::new();
        for entry in self.pending.split_off(mark) {
            match entry {
                Pending::Check { check, is_apart: false } if self.is_needless(&check) => {}
                Pending::Check { check, is_apart: false } => checks.push(check),
                other => self.pending.push(other),
            }
        }
        Ok(Conditions { filter, weight, checks })
    }

    fn way(
        &mut self,
        (pictures, offsets, turn): (&Pictures, &[Point], Turn),
        conditions: &Conditions,
        span: Span,
        draft: &mut Draft,
    ) -> Lowered<()> {
        let (mask, cells) = (self.mask(), || offsets.iter().copied().zip(&pictures.cells));
        let (mut fits, mut changes, mut allowed) = (Vec::new(), Vec::new(), Vec::new());
        for (offset, cell) in cells() {
            self.spend(cell.from.len() * pictures.layers.len(), Cost::Part, span)?;
            let options: Vec<NodeId> = cell.from.iter().map(|symbol| self.is_symbol(symbol)).collect();
            let passes = self.nodes.joined(Op::Or, &options, NodeId::TRUE);
            fits.push(self.shift(passes, offset));
            if let Some(to) = cell.change() {
                let may_be_there =
                    cell.from.is_empty() || cell.from.iter().any(|from| from.values == to.values);
                let is_there = if may_be_there { self.is_symbol(to) } else { NodeId::FALSE };
                let is_there = self.shift(is_there, offset);
                changes.push(self.nodes.not(is_there));
                let is_inside = if self.nodes.is_field(mask) { self.shift(mask, offset) } else { mask };
                allowed.push(self.nodes.or(is_inside, is_there));
            }
        }
        let terms = note::Terms {
            heading: (pictures.size[0] > 1).then_some(turn.axes[0]),
            down: (pictures.size[1] > 1).then_some(turn.axes[1]),
            faces: turn.when,
            changes: self.nodes.joined(Op::Or, &changes, NodeId::FALSE),
            is_allowed: self.nodes.joined(Op::And, &allowed, NodeId::TRUE),
            filter: conditions.filter,
            weight: conditions.weight,
        };
        let (fits, zero) = (self.nodes.joined(Op::And, &fits, NodeId::TRUE), NodeId::FALSE);
        let tests = cells().map(|(offset, cell)| Test { offset, symbols: cell.from.clone() }).collect();
        let mut way = Way { tests, writes: Vec::new(), fits, weight: zero, matches: zero, scale: zero, span };
        let counts = self.nodes.joined(Op::And, &[terms.faces, terms.changes, terms.is_allowed], zero);
        for check in &conditions.checks {
            let failing = self.nodes.and(counts, check.failing);
            let check = Check { failing: self.nodes.and(fits, failing), ..check.clone() };
            draft.checks.push((check, self.weighed(way.clone(), failing, NodeId::TRUE)));
        }
        way.writes = cells().filter_map(|(offset, cell)| Some((offset, cell.to.clone()?))).collect();
        let [filter, weight] = [terms.filter, terms.weight].map(|own| own.map_or(NodeId::TRUE, |own| own.0));
        let holds = self.nodes.and(counts, filter);
        draft.ways.push(self.weighed(way, holds, weight));
        draft.terms.push(terms);
        Ok(())
    }

    fn is_symbol(&mut self, symbol: &Symbol) -> NodeId {
        self.holding(symbol.values.iter().copied())
    }

    /// Gives a way its weight where a condition holds. Scalars are set apart, so that their changes lose no matches.
    fn weighed(&mut self, way: Way, holds: NodeId, weight: NodeId) -> Way {
        let nodes = &mut self.nodes;
        let is_joint = |id: NodeId| nodes.is_field(id) && matches!(nodes[id], Node::Binary(Op::And, ..));
        let parts = nodes.reachable([holds], is_joint).into_iter().filter(|&id| !is_joint(id));
        let (fields, scalars): (Vec<_>, Vec<_>) = parts.partition(|&id| nodes.is_field(id));
        let [scale, weight] = [(scalars, false), (fields, true)].map(|(parts, is_field)| {
            let holds = nodes.joined(Op::And, &parts, NodeId::TRUE);
            let own = if nodes.is_field(weight) == is_field { weight } else { NodeId::TRUE };
            nodes.select(holds, own, NodeId::FALSE)
        });
        Way { weight, scale, matches: nodes.select(way.fits, weight, NodeId::FALSE), ..way }
    }
}
