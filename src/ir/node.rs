//! The expressions of the core program, and what each means.
//!
//! A node is a field or a scalar; a scalar spreads to every cell where a field is wanted. A node means the same
//! on any grid, and is read on the grid in force.

use std::sync::Arc;

use super::{DecimalOp, Interval, NodeId, SlotId, VarId};
use crate::grid::geometry::{AXES, ORIGIN, Point, farthest, reading_order};

/// A value for each axis: the coordinates of a cell, or an offset.
pub type Cell = [NodeId; AXES];

/// The numbers that a [`Node::Item`] picks from.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum List {
    Fixed(Arc<[i64]>),
    Held(VarId),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Node {
    Const(i64),
    Var(VarId),
    Load(SlotId),
    /// The cell's coordinate on an axis.
    Coordinate(usize),
    /// A number below `2^bits`, for at most 62 bits, whose bits [`random_word`] gives. `key` is a scalar.
    Random {
        key: NodeId,
        bits: u32,
    },
    /// Of a bool.
    Not(NodeId),
    Binary(Op, NodeId, NodeId),
    /// If the first, then the second, else the third.
    Select(NodeId, NodeId, NodeId),
    /// Whether the value lies in one of the intervals, which are sorted and do not touch.
    Member(NodeId, Arc<[Interval]>),
    /// The value at the cell so far away, or 0 beyond a wall.
    Shift(NodeId, Point),
    /// Folds the value over the neighbours that are on the grid. It is no product, and cannot overflow.
    Window {
        reduction: Reduction,
        value: NodeId,
        neighbourhood: Arc<Neighbourhood>,
    },
    /// Folds the value over the cells at each further `step`, up to and including the first where `stop` holds.
    /// The ray also ends at a wall, and before a cell that it has met already, its own included. On an endless
    /// axis it takes in the background endlessly often. With `overflows`, it is instead whether the result
    /// fails to fit.
    Ray {
        reduction: Reduction,
        value: NodeId,
        stop: NodeId,
        step: Point,
        overflows: bool,
    },
    /// Within a ray's value or stop, the operand at the asking cell. Between it and its ray there are only
    /// `Not`, `Binary`, `Select` and `Member`.
    Here(NodeId),
    /// Folds the value over all the cells with this cell's key. `overflows` is as for a ray.
    Per {
        reduction: Reduction,
        value: NodeId,
        key: NodeId,
        overflows: bool,
    },
    /// A field: the value at the given coordinates, which do not wrap; 0 off the grid.
    Sample(NodeId, Cell),
    /// As `Shift`, by scalars, on a grid whose edges neither shift nor twist.
    Slide(NodeId, Cell),
    /// A scalar: the value at the cell that these scalars name, which do not wrap; 0 off the grid.
    Peek(NodeId, Cell),
    /// The item at a position from 0. Beyond the list it is the value of `range` that is nearest 0.
    Item {
        list: List,
        index: NodeId,
        range: Interval,
        /// Whether the index is constant outside some rectangle whenever the slots are, so that this is too.
        is_uniform: bool,
    },
    /// A scalar: how many items a list has.
    Length(VarId),
    /// One result of a search, for one of its graph's states.
    Found(Arc<Search>, Finding, usize),
    /// A scalar: folds the value over the grid. The engine fails if that overflows or has no end.
    Reduce(Reduction, NodeId),
    /// A scalar: one side of the smallest rectangle around a bool's cells, as in a `Rect`; 0 if it has none.
    Bound {
        mask: NodeId,
        axis: usize,
        high: bool,
    },
}

impl Node {
    /// Calls `visit` with each operand.
    pub fn operands(&self, mut visit: impl FnMut(NodeId)) {
        match self {
            Self::Const(_) | Self::Var(_) | Self::Load(_) | Self::Coordinate(_) | Self::Length(_) => {}
            Self::Random { key: a, .. }
            | Self::Not(a)
            | Self::Member(a, _)
            | Self::Shift(a, _)
            | Self::Window { value: a, .. }
            | Self::Here(a)
            | Self::Item { index: a, .. }
            | Self::Reduce(_, a)
            | Self::Bound { mask: a, .. } => visit(*a),
            Self::Binary(_, a, b)
            | Self::Ray { value: a, stop: b, .. }
            | Self::Per { value: a, key: b, .. } => {
                [*a, *b].into_iter().for_each(visit);
            }
            Self::Select(a, b, c) => [*a, *b, *c].into_iter().for_each(visit),
            Self::Sample(value, cell) | Self::Slide(value, cell) | Self::Peek(value, cell) => {
                [*value].into_iter().chain(*cell).for_each(visit)
            }
            Self::Found(search, ..) => search.operands().for_each(visit),
        }
    }

    pub fn is_pointwise(&self) -> bool {
        self.pointwise(|_| 0).is_some()
    }

    /// The value of a node that reads only its operands at the same cell, and `None` for any other.
    #[inline]
    pub fn pointwise(&self, operand: impl Fn(NodeId) -> i64) -> Option<i64> {
        Some(match self {
            Self::Const(value) => *value,
            Self::Not(a) => i64::from(operand(*a) == 0),
            Self::Binary(op, a, b) => op.apply(operand(*a), operand(*b)),
            Self::Select(condition, a, b) => operand(if operand(*condition) != 0 { *a } else { *b }),
            Self::Member(a, set) => Interval::exactly(operand(*a)).within(set).low,
            Self::Item { list: List::Fixed(items), index, range, .. } => {
                items.get(operand(*index) as usize).copied().unwrap_or(range.nearest(0))
            }
            _ => return None,
        })
    }
}

/// An operation on two values. Arithmetic wraps, rounds down, and gives 0 for a division by zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Add,
    Sub,
    Mul,
    Div,
    Mod,
    Min,
    Max,
    Eq,
    Lt,
    /// Of bools.
    And,
    /// Of bools.
    Or,
    AddOverflows,
    SubOverflows,
    MulOverflows,
    /// Hashes two scalars into a key for chance.
    Mix,
    Decimal(DecimalOp),
}

impl Op {
    #[inline]
    pub fn apply(self, a: i64, b: i64) -> i64 {
        let rounds_up = || a.wrapping_rem(b) != 0 && (a < 0) != (b < 0);
        match self {
            Self::Add => a.wrapping_add(b),
            Self::Sub => a.wrapping_sub(b),
            Self::Mul => a.wrapping_mul(b),
            Self::Div | Self::Mod if b == 0 => 0,
            Self::Div => a.wrapping_div(b) - i64::from(rounds_up()),
            Self::Mod => a.wrapping_rem(b) + if rounds_up() { b } else { 0 },
            Self::Min | Self::And => a.min(b),
            Self::Max | Self::Or => a.max(b),
            Self::Eq => (a == b).into(),
            Self::Lt => (a < b).into(),
            Self::AddOverflows => a.checked_add(b).is_none().into(),
            Self::SubOverflows => a.checked_sub(b).is_none().into(),
            Self::MulOverflows => a.checked_mul(b).is_none().into(),
            Self::Mix => mix(a as u64, b as u64) as i64,
            Self::Decimal(op) => op.apply(a, b),
        }
    }
}

const GOLDEN: u64 = 0x9e37_79b9_7f4a_7c15;

/// The finaliser of SplitMix64 (Steele, Lea and Flood), over a key and a counter.
#[inline]
fn mix(key: u64, counter: u64) -> u64 {
    let z = key.wrapping_add(counter.wrapping_add(1).wrapping_mul(GOLDEN));
    let z = (z ^ z >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let z = (z ^ z >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    z ^ z >> 31
}

/// What the 64 cells of a row that share `x >> 6` with `cell` draw from.
#[inline]
pub fn random_seed(key: i64, [x, y, z, w]: Point) -> u64 {
    let pair = |low: i64, high: i64| u64::from(low as u32) | (high as u64) << 32;
    mix(mix(key as u64, pair(z, w)), pair(x >> 6, y))
}

/// One bit of the random numbers of those 64 cells. A cell's is at `x & 63`.
/// Saved worlds and pinned states depend on these functions, so they never change.
#[inline]
pub fn random_word(seed: u64, bit: u32) -> u64 {
    mix(seed, bit.into())
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Fold {
    Sum,
    Product,
    Min,
    Max,
}

/// A fold and its result for no values, which must leave every other result as it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Reduction {
    pub fold: Fold,
    pub start: i64,
}

impl Reduction {
    pub const SUM: Self = Self { fold: Fold::Sum, start: 0 };
    pub const PRODUCT: Self = Self { fold: Fold::Product, start: 1 };
    pub const ANY: Self = Self { fold: Fold::Max, start: 0 };
    pub const ALL: Self = Self { fold: Fold::Min, start: 1 };

    /// Totals are wide and saturate, so whether one fits in 64 bits does not depend on the order of its parts.
    #[inline]
    pub fn join(self, a: i128, b: i128) -> i128 {
        match self.fold {
            Fold::Sum => a.saturating_add(b),
            Fold::Product => a.saturating_mul(b),
            Fold::Min => a.min(b),
            Fold::Max => a.max(b),
        }
    }

    /// The total of endlessly many copies of `value`: one that cannot fit, if it has no limit.
    pub fn endless(self, value: i64) -> i128 {
        match (self.fold, value) {
            (Fold::Min | Fold::Max, _) | (_, 0) | (Fold::Product, 1) => value.into(),
            _ => 1 << 120,
        }
    }
}

/// Offsets, as runs along `x`. An offset that is listed twice counts twice.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Neighbourhood {
    /// The first offset of each run, and its length, in reading order.
    pub runs: Vec<(Point, i64)>,
}

impl Neighbourhood {
    /// Sorts the runs, and joins those that meet end to end.
    pub fn new(runs: impl IntoIterator<Item = (Point, i64)>) -> Self {
        let mut runs: Vec<(Point, i64)> = runs.into_iter().filter(|&(_, length)| length > 0).collect();
        runs.sort_unstable_by_key(|&(start, length)| (reading_order(start), length));
        runs.dedup_by(|(next, more), (start, length)| {
            let joins = next[1..] == start[1..] && next[0] == start[0] + *length;
            *length += if joins { *more } else { 0 };
            joins
        });
        Self { runs }
    }

    pub fn count(&self) -> i64 {
        self.runs.iter().map(|&(_, length)| length).sum()
    }

    pub fn offsets(&self) -> impl Iterator<Item = Point> {
        self.runs.iter().flat_map(|&([x, y, z, w], length)| (x..x + length).map(move |x| [x, y, z, w]))
    }

    /// The farthest offset on each axis.
    pub fn radius(&self) -> Point {
        let ends =
            self.runs.iter().flat_map(|&([x, y, z, w], length)| [[x, y, z, w], [x + length - 1, y, z, w]]);
        ends.fold(ORIGIN, farthest)
    }
}

/// A graph whose vertices are a cell and a state, and what is asked of it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Search {
    pub states: usize,
    pub links: Vec<Link>,
    /// For each state, the cells where the search starts. Empty for [`Finding::Region`].
    pub start: Vec<NodeId>,
    /// Where a route may end. With a goal, only its nearest vertices count as [`Finding::Reached`].
    pub goal: Option<NodeId>,
    /// The state in which a route must end, if that matters.
    pub ends_in: Option<usize>,
    /// Whether anything asks for more than [`Finding::Reached`].
    pub measures: bool,
}

/// An edge out of every cell where `open` holds, unless it leads beyond a wall. `cost` is read at the source.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Link {
    pub from: usize,
    pub to: usize,
    pub step: Point,
    /// Fields that are read at the source, and give the step in its place.
    pub jump: Option<Cell>,
    pub open: NodeId,
    /// Not negative where the edge is open.
    pub cost: NodeId,
}

impl Search {
    /// The fields that make its graph.
    pub fn graph(&self) -> impl Iterator<Item = NodeId> {
        self.links
            .iter()
            .flat_map(|link| [link.open, link.cost].into_iter().chain(link.jump.into_iter().flatten()))
    }

    pub fn operands(&self) -> impl Iterator<Item = NodeId> {
        self.graph().chain(self.start.iter().copied()).chain(self.goal)
    }

    /// The longest edge on each axis, of those that are no jumps.
    pub fn radius(&self) -> Point {
        self.links.iter().map(|link| link.step).fold(ORIGIN, farthest)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Finding {
    Reached,
    /// The least cost from a start, saturating; 0 where the vertex is not reached.
    Distance,
    /// Whether that cost is more than a number can hold.
    Saturated,
    /// Whether the vertex lies on a cheapest path from a start to the goal.
    OnRoute,
    /// The label of the vertex's region, with edges taken both ways: the index of its first cell in reading
    /// order. An endless grid, whose cells have no such index, uses [`endless_label`].
    Region,
}

/// A label for a cell of an endless grid: the coordinates share the 64 bits, so labels keep reading order.
pub fn endless_label(cell: Point, dimensions: usize) -> i64 {
    let bits = (64 / dimensions as u32).min(32);
    cell[..dimensions].iter().rev().fold(0i64, |label, &c| (label << bits).wrapping_add(c))
}
