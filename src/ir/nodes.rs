//! The table of nodes. Adding one folds constants, drops identities, and reuses an equal node if there is one.

use std::hash::BuildHasherDefault;
use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::{FxHashSet, FxHasher};

use super::{Finding, Fold, Interval, List, Node, NodeId, Op, Reduction, SlotId, VarId};
use crate::base::diagnostic::Span;
use crate::base::limits::Limit;
use crate::grid::geometry::{MAX_COORDINATE, ORIGIN, Point, Shape};
use crate::grid::tree::MAX_POSITION;

/// More cells than any grid in memory has.
const MOST_CELLS: i64 = 1 << 42;

#[derive(Clone, Debug)]
pub struct Nodes {
    table: IndexMap<Node, Facts, BuildHasherDefault<FxHasher>>,
    /// The place that the next new nodes are blamed on, should one of them fail.
    pub span: Span,
}

/// What is known of a node before the run.
#[derive(Clone, Copy, Debug)]
pub struct Facts {
    /// Covers the value wherever no check fails.
    pub range: Interval,
    pub is_field: bool,
    /// Whether it has a [`Node::Here`] that no ray has bound yet.
    pub has_here: bool,
    /// The longest chain of operands.
    pub depth: u32,
    pub span: Span,
}

impl NodeId {
    /// Also the number 0.
    pub const FALSE: Self = Self(0);
    /// Also the number 1.
    pub const TRUE: Self = Self(1);
}

impl Default for Nodes {
    fn default() -> Self {
        let table = IndexMap::with_capacity_and_hasher(112, BuildHasherDefault::default());
        let mut nodes = Self { table, span: Span::default() };
        nodes.constant(0);
        nodes.constant(1);
        nodes
    }
}

impl std::ops::Index<NodeId> for Nodes {
    type Output = Node;

    #[inline]
    fn index(&self, id: NodeId) -> &Node {
        self.table.get_index(id.index()).expect("a node id comes from its table").0
    }
}

impl Nodes {
    pub fn count(&self) -> usize {
        self.table.len()
    }

    #[inline]
    pub fn facts(&self, id: NodeId) -> &Facts {
        &self.table[id.index()]
    }

    /// The id of a node, if it has been added.
    pub fn find(&self, node: &Node) -> Option<NodeId> {
        self.table.get_index_of(node).map(|index| NodeId(index as u32))
    }

    pub fn range(&self, id: NodeId) -> Interval {
        self.facts(id).range
    }

    pub fn is_field(&self, node: NodeId) -> bool {
        self.facts(node).is_field
    }

    /// The node's value, if it is a constant.
    pub fn value(&self, id: NodeId) -> Option<i64> {
        self.range(id).value()
    }

    /// The roots and what they read, operands first, without looking inside a node for which `enter` is false.
    pub fn reachable(
        &self,
        roots: impl IntoIterator<Item = NodeId>,
        mut enter: impl FnMut(NodeId) -> bool,
    ) -> Vec<NodeId> {
        let mut seen = FxHashSet::default();
        let mut found: Vec<NodeId> = roots.into_iter().filter(|&root| seen.insert(root)).collect();
        let mut next = 0;
        while let Some(&id) = found.get(next) {
            next += 1;
            if enter(id) {
                self[id].operands(|operand| found.extend(seen.insert(operand).then_some(operand)));
            }
        }
        found.sort_unstable();
        found
    }

    /// The slots and variables that the roots read.
    pub fn reads(&self, roots: impl IntoIterator<Item = NodeId>) -> (Vec<SlotId>, Vec<VarId>) {
        let (mut slots, mut vars) = (Vec::new(), Vec::new());
        for id in self.reachable(roots, |_| true) {
            match self[id] {
                Node::Load(slot) => slots.push(slot),
                Node::Var(var) | Node::Length(var) | Node::Item { list: List::Held(var), .. } => {
                    vars.push(var)
                }
                _ => {}
            }
        }
        (slots, vars)
    }

    pub fn constant(&mut self, value: i64) -> NodeId {
        self.intern(Node::Const(value), Interval::exactly(value))
    }

    /// A slot's value. `range` is the slot's own.
    pub fn load(&mut self, slot: SlotId, range: Interval) -> NodeId {
        self.unless_constant(Node::Load(slot), range)
    }

    /// A variable's value. `range` is the variable's own.
    pub fn var(&mut self, var: VarId, range: Interval) -> NodeId {
        self.unless_constant(Node::Var(var), range)
    }

    pub fn not(&mut self, a: NodeId) -> NodeId {
        match self[a] {
            Node::Not(inner) => inner,
            _ => self.add(Node::Not(a)),
        }
    }

    pub fn and(&mut self, a: NodeId, b: NodeId) -> NodeId {
        self.binary(Op::And, a, b)
    }

    pub fn or(&mut self, a: NodeId, b: NodeId) -> NodeId {
        self.binary(Op::Or, a, b)
    }

    pub fn binary(&mut self, op: Op, a: NodeId, b: NodeId) -> NodeId {
        let commutes = matches!(op, Op::Add | Op::Mul | Op::Min | Op::Max | Op::Eq | Op::And | Op::Or);
        let rank = |id: NodeId| (self.value(id).is_some(), id);
        let (a, b) = if commutes && rank(b) < rank(a) { (b, a) } else { (a, b) };
        let is_bool = Interval::BOOL.covers(self.range(a));
        match (op, self.value(b)) {
            (Op::Add | Op::Sub | Op::Or, Some(0)) | (Op::Mul | Op::Div | Op::And, Some(1)) => a,
            (Op::Eq, Some(1)) if is_bool => a,
            (Op::Eq, Some(0)) if is_bool => self.not(a),
            (Op::And | Op::Or | Op::Min | Op::Max, _) if a == b => a,
            (Op::Eq, _) if a == b => NodeId::TRUE,
            (Op::Lt | Op::Sub, _) if a == b => NodeId::FALSE,
            (Op::And | Op::Or, _) if self[b] == Node::Not(a) => self.constant((op == Op::Or).into()),
            _ => self.add(Node::Binary(op, a, b)),
        }
    }

    pub fn select(&mut self, condition: NodeId, a: NodeId, b: NodeId) -> NodeId {
        let is_bool = |id: NodeId| Interval::BOOL.covers(self.range(id));
        match self.value(condition) {
            Some(0) => b,
            Some(_) => a,
            None if a == b => a,
            None if b == NodeId::FALSE && is_bool(a) => self.and(condition, a),
            None if a == NodeId::TRUE && is_bool(b) => self.or(condition, b),
            None => self.add(Node::Select(condition, a, b)),
        }
    }

    /// Whether the value lies in any of the intervals, which may come in any order.
    pub fn member(&mut self, value: NodeId, set: impl IntoIterator<Item = Interval>) -> NodeId {
        let mut set: Vec<Interval> = set.into_iter().filter(|part| part.low <= part.high).collect();
        set.sort_unstable();
        set.dedup_by(|next, last| {
            let touches = next.low <= last.high.saturating_add(1);
            last.high = if touches { last.high.max(next.high) } else { last.high };
            touches
        });
        self.add(Node::Member(value, Arc::from(set)))
    }

    /// The value at the cell `offset` away, on a grid of this shape.
    pub fn shift(&mut self, value: NodeId, offset: Point, shape: &Shape) -> NodeId {
        let unchanged = offset == ORIGIN || !(self.facts(value).is_field || shape.can_leave(offset));
        if unchanged { value } else { self.add(Node::Shift(value, offset)) }
    }

    /// Adds any node but a constant, a load or a variable. The methods above simplify more.
    pub fn add(&mut self, node: Node) -> NodeId {
        let range = self.range_from(&node, |operand| self.range(operand));
        self.unless_constant(node, range)
    }

    /// A node's range, given its operands'.
    pub fn range_from(&self, node: &Node, of: impl Fn(NodeId) -> Interval) -> Interval {
        let with_zero = |id: NodeId| of(id).hull(Interval::exactly(0));
        let folded = |reduction: Reduction, id: NodeId, most: i64| match reduction.fold {
            Fold::Sum => with_zero(id).apply(Op::Mul, Interval::new(0, most)),
            Fold::Product if !Interval::BOOL.covers(of(id)) => Interval::FULL,
            _ => of(id).hull(Interval::exactly(reduction.start)),
        };
        match *node {
            Node::Const(value) => Interval::exactly(value),
            Node::Var(_) | Node::Load(_) => Interval::FULL,
            Node::Coordinate(_) => Interval::new(-MAX_COORDINATE, MAX_COORDINATE),
            Node::Bound { .. } => Interval::new(-MAX_POSITION, MAX_POSITION + 1),
            Node::Random { bits, .. } => Interval::new(0, (1 << bits) - 1),
            Node::Not(a) => Interval::truth(!of(a).contains(0), of(a) == Interval::exactly(0)),
            Node::Binary(Op::Mul, a, b) if a == b => {
                let square = of(a).apply(Op::Mul, of(a));
                Interval::new(square.low.max(0), square.high)
            }
            Node::Binary(op, a, b) => of(a).apply(op, of(b)),
            Node::Select(condition, a, b) => match of(condition).value() {
                Some(holds) => of(if holds != 0 { a } else { b }),
                None => of(a).hull(of(b)),
            },
            Node::Member(a, ref set) => of(a).within(set),
            Node::Here(a) => of(a),
            Node::Shift(a, _) | Node::Sample(a, _) | Node::Slide(a, _) | Node::Peek(a, _) => with_zero(a),
            Node::Item { index, range, .. } => {
                let fixed = of(index).value().and_then(|index| node.pointwise(|_| index));
                fixed.map_or(range, Interval::exactly)
            }
            Node::Length(_) => Interval::new(0, Limit::Items.most() as i64),
            Node::Window { reduction, value, ref neighbourhood } => {
                folded(reduction, value, neighbourhood.count())
            }
            Node::Ray { overflows: true, .. } | Node::Per { overflows: true, .. } => Interval::BOOL,
            Node::Ray { reduction, value, .. } | Node::Per { reduction, value, .. } => {
                folded(reduction, value, MOST_CELLS)
            }
            // A tree may hold any number of cells.
            Node::Reduce(reduction, value) => folded(reduction, value, i64::MAX),
            Node::Found(_, Finding::Reached | Finding::Saturated | Finding::OnRoute, _) => Interval::BOOL,
            Node::Found(_, Finding::Region, _) => Interval::FULL,
            Node::Found(ref search, Finding::Distance, _) => {
                let dearest = search.links.iter().map(|link| of(link.cost).high).fold(0, i64::max);
                Interval::new(0, dearest.saturating_mul(MOST_CELLS))
            }
        }
    }

    fn unless_constant(&mut self, node: Node, range: Interval) -> NodeId {
        match range.value() {
            Some(value) => self.constant(value),
            None => self.intern(node, range),
        }
    }

    fn intern(&mut self, node: Node, range: Interval) -> NodeId {
        let mut facts = Facts { range, is_field: false, has_here: false, depth: 0, span: self.span };
        node.operands(|operand| {
            let operand = self.facts(operand);
            facts.is_field |= operand.is_field;
            facts.has_here |= operand.has_here;
            facts.depth = facts.depth.max(operand.depth + 1);
        });
        match node {
            Node::Const(_)
            | Node::Var(_)
            | Node::Not(_)
            | Node::Binary(..)
            | Node::Select(..)
            | Node::Member(..)
            | Node::Item { .. }
            | Node::Length(_) => {}
            Node::Reduce(..) | Node::Bound { .. } | Node::Peek(..) => facts.is_field = false,
            Node::Here(_) => (facts.is_field, facts.has_here) = (true, true),
            Node::Ray { .. } => (facts.is_field, facts.has_here) = (true, false),
            _ => facts.is_field = true,
        }
        let entry = self.table.entry(node);
        let id = NodeId(entry.index() as u32);
        entry.or_insert(facts);
        id
    }
}
