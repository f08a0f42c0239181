//! What a field is far from everything, on an endless grid.
//!
//! A field is *uniform* if it is constant outside some rectangle. That is decided by evaluating it over ranges:
//! stored fields are their background, chance and rays are anything, and a coordinate covers a half of the grid.
//! `alive and x > 0` comes out false everywhere; `x == 3 and y < 2 and y > 0` comes out false in each half
//! beyond the cell, so a search finds the nearest such halves.

use std::collections::VecDeque;

use crate::grid::geometry::{self, AXES, Edge, Grid, MAX_COORDINATE, ORIGIN, Point, Rect};
use crate::ir::{Finding, Fold, Interval, List, Node, NodeId, Nodes, Op};

/// Over how many cells a field must be constant, just before the grid's end or else just after it. Any field is
/// constant over one.
const MARGIN: i64 = 1_000_000;

/// A look-up in a longer list of constants is a field of its own, since fetching each item beats a circuit there.
const LONGEST_LOCAL_LIST: usize = 1024;

/// The message and the hint for a field that is not uniform.
pub const NOT_UNIFORM: [&str; 2] = [
    "on an endless grid, this must be constant outside some rectangle",
    "limit it to some cells, as in `alive and …` or `if alive then … else 0`; a `def` in place of a `let` is not stored; \
     or use a `box` or a `torus`",
];
/// The same for a total, a move or a search that takes in the background.
pub const ENDLESS: [&str; 2] = [
    "this takes in endlessly many cells",
    "it holds on the background too; limit it to some cells, or use a `box` or a `torus`",
];

/// Cutting a rectangle into pieces ends after so many cuts times parts of the formula, or with so many still to cut.
const MOST_CUTS: usize = 1 << 20;
const MOST_PIECES: usize = 256;

/// A uniform field is `background` wherever it reads no cell of `rect`, and none that is not a background's.
#[derive(Clone, Copy, Debug)]
pub struct Horizon {
    pub background: i64,
    pub rect: Rect,
}

/// Whether a node is a field that reads its operands only a fixed distance away.
pub fn is_local(nodes: &Nodes, id: NodeId) -> bool {
    use Node::{Binary, Member, Not, Select, Shift, Window};
    nodes.facts(id).is_field
        && (matches!(nodes[id], Not(_) | Binary(..) | Select(..) | Member(..) | Shift(..) | Window { .. })
            || is_short_look_up(&nodes[id]))
}

fn is_short_look_up(node: &Node) -> bool {
    matches!(node, Node::Item { list: List::Fixed(items), .. } if items.len() <= LONGEST_LOCAL_LIST)
}

/// Whether a node that is not local has a background, as stored fields and most searches do.
pub fn has_background(node: &Node) -> bool {
    match node {
        Node::Found(_, finding, _) => *finding != Finding::Region,
        Node::Item { is_uniform, .. } => *is_uniform && !is_short_look_up(node),
        _ => matches!(node, Node::Load(_) | Node::Slide(..)),
    }
}

/// The local part of a field, operands first, down to and including its leaves.
pub struct Formula<'a> {
    nodes: &'a Nodes,
    pub parts: Vec<NodeId>,
}

impl<'a> Formula<'a> {
    pub fn of(nodes: &'a Nodes, root: NodeId) -> Self {
        Self { nodes, parts: nodes.reachable([root], |id| is_local(nodes, id)) }
    }

    pub fn leaves(&self) -> impl Iterator<Item = NodeId> {
        self.parts.iter().copied().filter(|&id| !is_local(self.nodes, id))
    }

    /// How far from a cell the field reads its leaves.
    pub fn reach(&self) -> Point {
        self.fold(|id, reach_of| {
            let mut reach = ORIGIN;
            if is_local(self.nodes, id) {
                self.nodes[id].operands(|operand| reach = geometry::farthest(reach, reach_of(operand)));
            }
            match &self.nodes[id] {
                Node::Shift(_, offset) => geometry::add(reach, offset.map(i64::abs)),
                Node::Window { neighbourhood, .. } => geometry::add(reach, neighbourhood.radius()),
                _ => reach,
            }
        })
    }

    /// `None` if the field is not uniform. `given` has the range of each scalar leaf and each background.
    pub fn horizon(&self, grid: &Grid, given: impl Fn(NodeId) -> Interval) -> Option<Horizon> {
        let whole = grid.extent();
        let value_in = |region: Rect| self.range_in(grid, &region, &given).value();
        if let Some(background) = value_in(whole) {
            return Some(Horizon { background, rect: Rect::EMPTY });
        }
        let (mut rect, mut background) = (whole, None);
        for axis in (0..AXES).filter(|&axis| grid.shape.edges[axis] == Edge::Endless) {
            for sign in [1, -1] {
                let beyond = |distance: i64| {
                    let (mut half, end) = (whole, MAX_COORDINATE.max(distance + MARGIN));
                    (half.low[axis], half.high[axis]) =
                        if sign > 0 { (distance, end + 1) } else { (-end, 1 - distance) };
                    value_in(half)
                };
                let latest = [MAX_COORDINATE - MARGIN, MAX_COORDINATE + 1];
                let (mut far, value) =
                    latest.into_iter().find_map(|distance| Some((distance, beyond(distance)?)))?;
                if *background.get_or_insert(value) != value {
                    return None;
                }
                let mut near = -MAX_COORDINATE;
                while near < far {
                    let middle = near + (far - near) / 2;
                    if beyond(middle) == Some(value) { far = middle } else { near = middle + 1 }
                }
                if sign > 0 { rect.high[axis] = far } else { rect.low[axis] = 1 - far }
            }
        }
        // Shifts can bring together tests of coordinates that no one cell passes.
        let rect = Rect {
            low: std::array::from_fn(|a| rect.low[a].min(rect.high[a] - 1)),
            high: std::array::from_fn(|a| rect.high[a].max(rect.low[a] + 1)),
        };
        Some(Horizon { background: background?, rect })
    }

    /// Parts of a horizon's rectangle that serve as well as the whole, and may be far smaller.
    pub fn pieces(&self, grid: &Grid, given: impl Fn(NodeId) -> Interval, horizon: Horizon) -> Vec<Rect> {
        let mut pieces = VecDeque::from_iter(Some(horizon.rect).filter(|rect| !rect.is_empty()));
        let (mut small, is_pointwise) = (Vec::new(), !pieces.is_empty() && self.reach() == ORIGIN);
        for _ in (0..MOST_CUTS / self.parts.len()).filter(|_| is_pointwise) {
            let Some(piece) = pieces.pop_front() else { break };
            let axis = (0..AXES).max_by_key(|&axis| piece.size()[axis]).unwrap_or(0);
            if piece.size()[axis] <= 64 {
                small.push(piece);
                continue;
            }
            let (mut halves, middle) = ([piece; 2], piece.low[axis].midpoint(piece.high[axis]));
            (halves[0].high[axis], halves[1].low[axis]) = (middle, middle);
            let is_background =
                |half: &Rect| self.range_in(grid, half, &given).value() == Some(horizon.background);
            pieces.extend(halves.into_iter().filter(|half| !is_background(half)));
            if pieces.len() > MOST_PIECES {
                break;
            }
        }
        small.into_iter().chain(pieces).collect()
    }

    fn range_in(&self, grid: &Grid, region: &Rect, given: &impl Fn(NodeId) -> Interval) -> Interval {
        self.fold(|id, range_of| match &self.nodes[id] {
            Node::Const(value) => Interval::exactly(*value),
            &Node::Coordinate(axis) => Interval::new(region.low[axis], region.high[axis] - 1),
            node if has_background(node) || !self.nodes.facts(id).is_field => given(id),
            &Node::Shift(value, offset) if !grid.shape.can_leave(offset) => range_of(value),
            Node::Window { reduction, value, neighbourhood }
                if !grid.shape.can_leave(neighbourhood.radius()) =>
            {
                match (reduction.fold, neighbourhood.count()) {
                    (_, 0) => Interval::exactly(reduction.start),
                    (Fold::Sum, count) => range_of(*value).apply(Op::Mul, Interval::exactly(count)),
                    _ => range_of(*value),
                }
            }
            node if is_local(self.nodes, id) => self.nodes.range_from(node, range_of),
            _ => self.nodes.range(id),
        })
    }

    /// Gives each part a value from its operands', and returns the root's.
    fn fold<T: Copy>(&self, value: impl Fn(NodeId, &dyn Fn(NodeId) -> T) -> T) -> T {
        let mut values: Vec<T> = Vec::with_capacity(self.parts.len());
        for &id in &self.parts {
            let next = value(id, &|operand| values[self.parts.partition_point(|&part| part < operand)]);
            values.push(next);
        }
        values[values.len() - 1]
    }
}
