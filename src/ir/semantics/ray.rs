//! A ray's value and stop, split into what is read at the other cell and what at the asking one, and
//! the walk that defines a ray.

use rustc_hash::FxHashSet;

use super::pointwise::Pointwise;
use crate::grid::geometry::{self, AXES, Edge, Grid, ORIGIN, Point, Rect, Seam};
use crate::ir::{Fold, Interval, Node, NodeId, Nodes, Reduction};

pub struct RayFormula {
    /// The fields that are read at the other cell.
    pub there: Vec<NodeId>,
    /// The fields that are read at the asking cell.
    pub here: Vec<NodeId>,
    /// Gives the value and the stop from `there`, then `here`.
    formula: Pointwise,
    range: Interval,
}

impl RayFormula {
    pub fn new(nodes: &Nodes, value: NodeId, stop: NodeId) -> Self {
        let formula = Pointwise::new(nodes, &[value, stop], |id| nodes.facts(id).has_here);
        let asked = |&id: &NodeId| if let Node::Here(field) = nodes[id] { Some(field) } else { None };
        let here: Vec<NodeId> = formula.inputs.iter().filter_map(asked).collect();
        let there = formula.inputs[..formula.inputs.len() - here.len()].to_vec();
        Self { there, here, formula, range: nodes.range(value) }
    }

    /// Moves to another asking cell, given the value there of each of `here`, by position.
    pub fn ask_at(&mut self, field: impl Fn(usize) -> i64) {
        (0..self.here.len()).for_each(|index| self.formula.values[self.there.len() + index] = field(index));
    }

    /// The value and the stop at another cell, given the value there of each of `there`, by position.
    #[inline]
    pub fn read(&mut self, field: impl Fn(usize) -> i64) -> (i64, bool) {
        (0..self.there.len()).for_each(|index| self.formula.values[index] = field(index));
        let root = self.formula.run();
        (root(0), root(1) != 0)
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
