//! Evaluates a node over a rectangle, cell by cell.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::layer::Layer;
use super::{Layers, graph};
use crate::base::diagnostic::Span;
use crate::base::memory::Budget;
use crate::base::recursion::deeper;
use crate::engine::{Fault, Outcome, Vars};
use crate::grid::geometry::{self, Grid, Point, Rect};
use crate::ir::semantics::horizon::{Formula, has_background};
use crate::ir::semantics::ray::RayFormula;
use crate::ir::semantics::{cell, scalar};
use crate::ir::{Cell, Interval, Node, NodeId, Nodes, Program, random_seed, random_word};

/// One state of a world, and what has been worked out from it.
pub struct Evaluator<'a> {
    pub program: &'a Program,
    pub nodes: &'a Nodes,
    pub grid: &'a Grid,
    pub slots: &'a [Arc<Layer>],
    pub budget: &'a Budget,
    vars: &'a Vars,
    fields: FxHashMap<(NodeId, Rect), Arc<Layer>>,
    aggregates: FxHashMap<NodeId, i64>,
    pub searches: graph::Finished,
}

impl<'a> Evaluator<'a> {
    pub fn new(program: &'a Program, state: &'a Layers, vars: &'a Vars, budget: &'a Budget) -> Self {
        let (nodes, grid, slots) = (&program.nodes, &state.grid, &state.slots);
        let (fields, aggregates, searches) = Default::default();
        Self { program, nodes, grid, slots, budget, vars, fields, aggregates, searches }
    }

    pub fn scalar(&mut self, id: NodeId) -> Outcome<i64> {
        scalar::evaluate(self.nodes, id, self.vars, &mut |id| {
            if !self.aggregates.contains_key(&id) {
                let value = deeper(|| self.aggregate(id))?;
                self.aggregates.insert(id, value);
            }
            Ok(self.aggregates[&id])
        })
    }

    fn aggregate(&mut self, id: NodeId) -> Outcome<i64> {
        let span = self.nodes.facts(id).span;
        match self.nodes[id] {
            Node::Reduce(reduction, value) => {
                let layer = self.uniform(value, span)?;
                let mut total = i128::from(reduction.start);
                if self.grid.shape.is_endless() {
                    total = reduction.join(total, reduction.endless(layer.background));
                    i64::try_from(total).map_err(|_| Fault::endless(span))?;
                }
                let values = layer.rect.cells().map(|cell| layer.get(cell).into());
                crate::engine::narrow(values.fold(total, |a, b| reduction.join(a, b)), span)
            }
            Node::Bound { mask, axis, high } => {
                let bounds = self.finite(mask, span)?.bounds(0);
                Ok(if high { bounds.high[axis] } else { bounds.low[axis] })
            }
            Node::Peek(field, cell) => {
                let cell = self.point(cell)?;
                cell::evaluate(self.nodes, self.grid, (field, cell), &mut |id, cell| self.at(id, cell))
            }
            _ => unreachable!("only these scalars read a field"),
        }
    }

    fn point(&mut self, [x, y, z, w]: Cell) -> Outcome<Point> {
        Ok([self.scalar(x)?, self.scalar(y)?, self.scalar(z)?, self.scalar(w)?])
    }

    /// A whole field. On a finite grid its rectangle is the grid; on an endless one it is as small as can be.
    pub fn uniform(&mut self, id: NodeId, span: Span) -> Outcome<Arc<Layer>> {
        if !self.grid.shape.is_endless() {
            let layer = self.field(id, self.grid.extent())?;
            return Ok(Arc::new(Layer::new(self.budget, self.grid.extent(), 0, |cell| layer.get(cell))?));
        }
        let formula = Formula::of(self.nodes, id);
        let (mut given, mut rect) = (FxHashMap::default(), Rect::EMPTY);
        for leaf in formula.leaves() {
            if !self.nodes.facts(leaf).is_field || has_background(&self.nodes[leaf]) {
                let layer = self.field(leaf, Rect::EMPTY)?;
                given.insert(leaf, Interval::exactly(layer.background));
                rect = rect.hull(&layer.rect);
            }
        }
        let horizon =
            formula.horizon(self.grid, |leaf| given[&leaf]).ok_or_else(|| Fault::not_uniform(span))?;
        let layer = self.field(id, self.grid.frame(&rect.hull(&horizon.rect).grown(formula.reach())))?;
        let rect = layer.bounds(horizon.background);
        Ok(Arc::new(Layer::new(self.budget, rect, horizon.background, |cell| layer.get(cell))?))
    }

    /// A whole field that is 0 at all but finitely many cells.
    pub fn finite(&mut self, id: NodeId, span: Span) -> Outcome<Arc<Layer>> {
        Some(self.uniform(id, span)?)
            .filter(|layer| layer.background == 0)
            .ok_or_else(|| Fault::endless(span))
    }

    pub fn at(&mut self, id: NodeId, cell: Point) -> Outcome<i64> {
        Ok(self.field(id, self.grid.frame(&Rect::cell(cell)))?.get(cell))
    }

    /// A layer that is right at least within `rect`, which spans the grid's finite axes.
    pub fn field(&mut self, id: NodeId, rect: Rect) -> Outcome<Arc<Layer>> {
        if !self.fields.contains_key(&(id, rect)) {
            let layer = deeper(|| self.compute(id, rect))?;
            self.fields.insert((id, rect), layer);
        }
        Ok(self.fields[&(id, rect)].clone())
    }

    fn compute(&mut self, id: NodeId, rect: Rect) -> Outcome<Arc<Layer>> {
        let (grid, budget, span) = (self.grid, self.budget, self.nodes.facts(id).span);
        let each_cell =
            |value: &mut dyn FnMut(Point) -> i64| Ok(Arc::new(Layer::new(budget, rect, 0, value)?));
        match &self.nodes[id] {
            _ if !self.nodes.facts(id).is_field => Ok(Arc::new(Layer::uniform(self.scalar(id)?))),
            Node::Load(slot) => Ok(self.slots[slot.index()].clone()),
            &Node::Coordinate(axis) => each_cell(&mut |cell| cell[axis]),
            &Node::Random { key, bits } => {
                let key = self.scalar(key)?;
                each_cell(&mut |cell| {
                    let seed = random_seed(key, cell);
                    (0..bits).map(|bit| ((random_word(seed, bit) >> (cell[0] & 63) & 1) << bit) as i64).sum()
                })
            }
            &Node::Shift(value, offset) => {
                let value = self.field(value, grid.frame(&rect.grown(offset.map(i64::abs))))?;
                each_cell(&mut |cell| {
                    grid.locate(geometry::add(cell, offset)).map_or(0, |other| value.get(other))
                })
            }
            Node::Window { reduction, value, neighbourhood } => {
                let value = self.field(*value, grid.frame(&rect.grown(neighbourhood.radius())))?;
                each_cell(&mut |cell| {
                    let others =
                        neighbourhood.offsets().filter_map(|offset| grid.locate(geometry::add(cell, offset)));
                    others.fold(reduction.start.into(), |total, other| {
                        reduction.join(total, value.get(other).into())
                    }) as i64
                })
            }
            &Node::Ray { reduction, value, stop, step, overflows } => {
                let mut formula = RayFormula::new(self.nodes, value, stop);
                let there: Vec<_> =
                    formula.there.iter().map(|&id| self.uniform(id, span)).collect::<Outcome<_>>()?;
                let here: Vec<_> =
                    formula.here.iter().map(|&id| self.field(id, rect)).collect::<Outcome<_>>()?;
                let occupied = there.iter().fold(Rect::EMPTY, |rect, layer| rect.hull(&layer.rect));
                each_cell(&mut |cell| {
                    formula.ask_at(|index| here[index].get(cell));
                    scalar::folded(
                        formula.walk(grid, reduction, (cell, step), &occupied, |index, cell| {
                            there[index].get(cell)
                        }),
                        overflows,
                    )
                })
            }
            &Node::Per { reduction, value, key, overflows } => {
                let value = self.uniform(value, span)?;
                if grid.shape.is_endless() && value.background != reduction.start {
                    return Err(Fault::endless(span));
                }
                let key = self.field(key, grid.frame(&rect.hull(&value.rect)))?;
                let mut totals: FxHashMap<i64, i128> = FxHashMap::default();
                for cell in value.rect.cells() {
                    let total = totals.entry(key.get(cell)).or_insert(reduction.start.into());
                    *total = reduction.join(*total, value.get(cell).into());
                }
                each_cell(&mut |cell| {
                    scalar::folded(*totals.get(&key.get(cell)).unwrap_or(&reduction.start.into()), overflows)
                })
            }
            &Node::Sample(value, coordinates) => {
                let value = self.uniform(value, span)?;
                let coordinates: Vec<_> =
                    coordinates.iter().map(|&id| self.field(id, rect)).collect::<Outcome<_>>()?;
                each_cell(&mut |cell| {
                    let other = std::array::from_fn(|axis| coordinates[axis].get(cell));
                    if grid.extent().contains(other) { value.get(other) } else { 0 }
                })
            }
            &Node::Slide(value, offset) => {
                let (value, offset) = (self.uniform(value, span)?, grid.shortest(self.point(offset)?));
                let moved = grid.frame(&value.rect.moved(geometry::negate(offset)));
                let at = |cell| grid.locate(geometry::add(cell, offset)).map_or(0, |other| value.get(other));
                Fault::unless_slidable(grid, value.background, offset, span)?;
                Ok(Arc::new(Layer::new(budget, moved, value.background, at)?))
            }
            &Node::Item { ref list, index, range, is_uniform } => {
                let index = if is_uniform { self.uniform(index, span)? } else { self.field(index, rect)? };
                let item = |index: i64| self.vars.item(list, index).unwrap_or(range.nearest(0));
                let rect = if is_uniform { index.rect } else { rect };
                Ok(Arc::new(Layer::new(budget, rect, item(index.background), |cell| item(index.get(cell)))?))
            }
            Node::Found(search, finding, state) => graph::find(self, search, *finding, *state, rect, span),
            node => {
                let mut ids = Vec::new();
                node.operands(|operand| ids.push(operand));
                let operands: Vec<_> =
                    ids.iter().map(|&id| Ok((id, self.field(id, rect)?))).collect::<Outcome<_>>()?;
                let value = |id: NodeId, cell: Point| {
                    operands.iter().find(|operand| operand.0 == id).map_or(0, |operand| operand.1.get(cell))
                };
                each_cell(&mut |cell| node.pointwise(|id| value(id, cell)).expect("the rest are pointwise"))
            }
        }
    }
}
