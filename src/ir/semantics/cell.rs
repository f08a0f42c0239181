//! A field's value at one cell, from only the cells that it reads there.

use rustc_hash::FxHashMap;

use crate::base::recursion::deeper;
use crate::grid::geometry::{self, Grid, Point};
use crate::ir::{Node, NodeId, Nodes};

/// `whole` gives the value of a load, a scalar, or a field that is no shift or pointwise operation.
pub fn evaluate<E>(
    nodes: &Nodes,
    grid: &Grid,
    (field, cell): (NodeId, Point),
    whole: &mut dyn FnMut(NodeId, Point) -> Result<i64, E>,
) -> Result<i64, E> {
    match nodes[field] {
        _ if !grid.extent().contains(cell) => Ok(0),
        Node::Load(_) => whole(field, cell),
        _ => Reader { nodes, grid, whole, known: FxHashMap::default() }.value(field, cell),
    }
}

struct Reader<'a, E> {
    nodes: &'a Nodes,
    grid: &'a Grid,
    whole: &'a mut dyn FnMut(NodeId, Point) -> Result<i64, E>,
    known: FxHashMap<(NodeId, Point), i64>,
}

impl<E> Reader<'_, E> {
    fn value(&mut self, id: NodeId, cell: Point) -> Result<i64, E> {
        if let Some(&value) = self.known.get(&(id, cell)) {
            return Ok(value);
        }
        let value = match &self.nodes[id] {
            &Node::Coordinate(axis) => cell[axis],
            &Node::Shift(value, offset) => match self.grid.locate(geometry::add(cell, offset)) {
                Some(other) => deeper(|| self.value(value, other))?,
                None => 0,
            },
            node if self.nodes.is_field(id) && node.is_pointwise() => {
                let mut operands = Vec::new();
                node.operands(|operand| operands.push(operand));
                operands
                    .into_iter()
                    .try_for_each(|operand| deeper(|| self.value(operand, cell)).map(drop))?;
                node.pointwise(|operand| self.known[&(operand, cell)]).unwrap_or(0)
            }
            _ => (self.whole)(id, cell)?,
        };
        self.known.insert((id, cell), value);
        Ok(value)
    }
}
