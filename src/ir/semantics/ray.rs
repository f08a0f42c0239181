//! A ray's value and stop, split into what is read at the other cell and what at the asking one, and
//! the walk that defines a ray.

use rustc_hash::FxHashSet;

use crate::grid::geometry::{self, AXES, Edge, Grid, ORIGIN, Point, Rect, Seam};
use crate::ir::{Fold, Interval, Node, NodeId, Nodes, Reduction};

pub struct RayFormula {
    /// The fields that are read at the other cell.
    pub there: Vec<NodeId>,
    /// The fields that are read at the asking cell.
    pub here: Vec<NodeId>,
    /// The operations on them, whose operands are positions in `values`.
    steps: Vec<Node>,
    /// The values of `there`, then of `here`, then of `steps`.
    values: Vec<i64>,
    results: [usize; 2],
    range: Interval,
}

impl RayFormula {
    pub fn new(nodes: &Nodes, value: NodeId, stop: NodeId) -> Self {
        let stage = |id: NodeId| match nodes[id] {
            _ if !nodes.facts(id).has_here => 0,
            Node::Here(_) => 1,
            _ => 2,
        };
        let mut parts = nodes.reachable([value, stop], |id| stage(id) == 2);
        parts.sort_by_key(|&id| stage(id));
        let at =
            |id: NodeId| NodeId(parts.partition_point(|&part| (stage(part), part) < (stage(id), id)) as u32);
        let (mut there, mut here, mut steps) = (Vec::new(), Vec::new(), Vec::new());
        for &id in &parts {
            match nodes[id] {
                _ if stage(id) == 0 => there.push(id),
                Node::Here(field) => here.push(field),
                Node::Not(a) => steps.push(Node::Not(at(a))),
                Node::Binary(op, a, b) => steps.push(Node::Binary(op, at(a), at(b))),
                Node::Select(a, b, c) => steps.push(Node::Select(at(a), at(b), at(c))),
                Node::Member(a, ref set) => steps.push(Node::Member(at(a), set.clone())),
                _ => unreachable!("the checker keeps `here` under pointwise operations"),
            }
        }
        Self {
            there,
            here,
            steps,
            values: vec![0; parts.len()],
            results: [value, stop].map(|id| at(id).index()),
            range: nodes.range(value),
        }
    }

    /// Moves to another asking cell, given the value there of each of `here`, by position.
    pub fn ask_at(&mut self, field: impl Fn(usize) -> i64) {
        (0..self.here.len()).for_each(|index| self.values[self.there.len() + index] = field(index));
    }

    /// The value and the stop at another cell, given the value there of each of `there`, by position.
    #[inline]
    fn read(&mut self, field: impl Fn(usize) -> i64) -> (i64, bool) {
        (0..self.there.len()).for_each(|index| self.values[index] = field(index));
        for (step, index) in self.steps.iter().zip(self.there.len() + self.here.len()..) {
            self.values[index] = step.pointwise(|operand| self.values[operand.index()]).unwrap_or(0);
        }
        (self.values[self.results[0]], self.values[self.results[1]] != 0)
    }

    /// The total along one ray from the asking cell. Beyond `occupied`, each of `there` is its background.
    #[inline]
    pub fn walk(
        &mut self,
        grid: &Grid,
        reduction: Reduction,
        (start, step): (Point, Point),
        occupied: &Rect,
        field: impl Fn(usize, Point) -> i64,
    ) -> i128 {
        let is_endless = grid.shape.is_endless() && !grid.shape.can_leave(step);
        let never_returns = |cell: Point| {
            let past = |a: usize| {
                (step[a] > 0 && cell[a] >= occupied.high[a]) || (step[a] < 0 && cell[a] < occupied.low[a])
            };
            is_endless && (0..AXES).any(|axis| grid.shape.edges[axis] == Edge::Endless && past(axis))
        };
        let unbeatable = match reduction.fold {
            Fold::Min => Some(self.range.low.into()),
            Fold::Max => Some(self.range.high.into()),
            Fold::Sum | Fold::Product => None,
        };
        let (mut total, mut cell, mut met) = (i128::from(reduction.start), start, FxHashSet::default());
        while let Some(next) = grid.locate(geometry::add(cell, step)) {
            if step == ORIGIN || next == start || (grid.shape.seam != Seam::Plain && !met.insert(next)) {
                break;
            }
            cell = next;
            let (value, stops) = self.read(|index| field(index, cell));
            if !stops && never_returns(cell) {
                return reduction.join(total, reduction.endless(value));
            }
            total = reduction.join(total, value.into());
            if stops || Some(total) == unbeatable {
                break;
            }
        }
        total
    }
}
