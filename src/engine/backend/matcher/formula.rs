//! A weight that reads only the cells near its anchor, made ready to be worked out at one cell after another.

use std::sync::Arc;

use crate::engine::FieldEngine;
use crate::grid::geometry::{Grid, ORIGIN, Point, add, farthest};
use crate::ir::semantics::pointwise::Pointwise;
use crate::ir::{Neighbourhood, Node, NodeId, Nodes, Reduction, SlotId, random_seed, random_word};

/// A field that takes more nodes than this at one cell is read whole.
const MOST_NODES: usize = 4096;
const MOST_NESTING: usize = 32;

pub struct Formula {
    root: Part,
    /// The scalars that it reads, whose values it must be given in this order.
    pub scalars: Vec<NodeId>,
    /// The cells that it reads, from the one where it is worked out.
    pub reads: Vec<(SlotId, Point)>,
    /// The farthest that it looks on each axis.
    pub reach: Point,
}

/// Pointwise nodes, and where each of their inputs comes from.
struct Part(Pointwise, Vec<Input>);

enum Input {
    Constant(i64),
    Scalar(usize),
    Load(SlotId),
    Coordinate(usize),
    /// Its key's position among the scalars, and its bits.
    Random(usize, u32),
    Shift(Part, Point),
    Window(Part, Reduction, Arc<Neighbourhood>),
}

struct Builder<'a> {
    nodes: &'a Nodes,
    scalars: Vec<NodeId>,
    reads: Vec<(SlotId, Point)>,
    reach: Point,
    cost: usize,
}

impl Formula {
    /// `None` for a field that reads far, as a ray or a search does.
    pub fn of(nodes: &Nodes, field: NodeId) -> Option<Self> {
        let mut builder = Builder { nodes, scalars: Vec::new(), reads: Vec::new(), reach: ORIGIN, cost: 0 };
        let root = builder.part(field, &[ORIGIN], 0)?;
        let Builder { scalars, mut reads, reach, .. } = builder;
        reads.sort_unstable();
        reads.dedup();
        Some(Self { root, scalars, reads, reach })
    }

    pub fn at(&mut self, cell: Point, scalars: &[i64], grid: &Grid, cells: &dyn FieldEngine) -> i64 {
        self.root.at(cell, scalars, grid, cells)
    }
}

impl Builder<'_> {
    /// A field that is read at each of these offsets.
    fn part(&mut self, field: NodeId, offsets: &[Point], depth: usize) -> Option<Part> {
        let nodes = self.nodes;
        let pointwise = Pointwise::new(nodes, &[field], |id| nodes.is_field(id));
        self.cost += pointwise.cost() * offsets.len();
        self.reach = offsets.iter().copied().fold(self.reach, farthest);
        if self.cost > MOST_NODES || depth > MOST_NESTING {
            return None;
        }
        let inputs =
            pointwise.inputs.iter().map(|&id| self.input(id, offsets, depth + 1)).collect::<Option<_>>()?;
        Some(Part(pointwise, inputs))
    }

    fn input(&mut self, id: NodeId, offsets: &[Point], depth: usize) -> Option<Input> {
        let moved = |by: Point| offsets.iter().map(move |&offset| add(offset, by));
        Some(match self.nodes[id] {
            Node::Const(value) => Input::Constant(value),
            _ if !self.nodes.is_field(id) => Input::Scalar(self.scalar(id)),
            Node::Load(slot) => {
                self.reads.extend(offsets.iter().map(|&offset| (slot, offset)));
                Input::Load(slot)
            }
            Node::Coordinate(axis) => Input::Coordinate(axis),
            Node::Random { key, bits } => Input::Random(self.scalar(key), bits),
            Node::Shift(value, by) => Input::Shift(self.part(value, &Vec::from_iter(moved(by)), depth)?, by),
            Node::Window { reduction, value, ref neighbourhood }
                if neighbourhood.count() <= (MOST_NODES / offsets.len().max(1)) as i64 =>
            {
                let around: Vec<Point> = neighbourhood.offsets().flat_map(moved).collect();
                Input::Window(self.part(value, &around, depth)?, reduction, neighbourhood.clone())
            }
            _ => return None,
        })
    }

    fn scalar(&mut self, id: NodeId) -> usize {
        self.scalars.push(id);
        self.scalars.len() - 1
    }
}

impl Part {
    fn at(&mut self, cell: Point, scalars: &[i64], grid: &Grid, cells: &dyn FieldEngine) -> i64 {
        let beside = |part: &mut Self, offset: Point| {
            grid.locate(add(cell, offset)).map(|other| part.at(other, scalars, grid, cells))
        };
        for (input, value) in self.1.iter_mut().zip(&mut self.0.values) {
            *value = match input {
                Input::Constant(value) => *value,
                Input::Scalar(at) => scalars[*at],
                Input::Load(slot) => cells.cell(*slot, cell),
                Input::Coordinate(axis) => cell[*axis],
                Input::Random(key, bits) => {
                    let seed = random_seed(scalars[*key], cell);
                    (0..*bits).map(|bit| ((random_word(seed, bit) >> (cell[0] & 63) & 1) << bit) as i64).sum()
                }
                Input::Shift(part, offset) => beside(part, *offset).unwrap_or(0),
                Input::Window(part, reduction, neighbourhood) => {
                    let values = neighbourhood.offsets().filter_map(|offset| beside(part, offset));
                    values.fold(reduction.start.into(), |total, value| reduction.join(total, value.into()))
                        as i64
                }
            };
        }
        self.0.run()(0)
    }
}
