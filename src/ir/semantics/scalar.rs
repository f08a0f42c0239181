//! Evaluates a scalar node, asking an engine for whatever sums up a field.

use rustc_hash::FxHashMap;

use crate::base::recursion::deeper;
use crate::ir::{Node, NodeId, Nodes, Op, Vars};

/// Below this depth, evaluating a shared operand again is cheaper than remembering it.
const REMEMBERED_DEPTH: u32 = 8;

/// The value of `id`. `aggregate` gives that of a `Reduce`, a `Bound` or a `Peek`, whose failure `and`, `or` and `if` guard.
#[inline]
pub fn evaluate<E>(
    nodes: &Nodes,
    id: NodeId,
    vars: &Vars,
    aggregate: &mut dyn FnMut(NodeId) -> Result<i64, E>,
) -> Result<i64, E> {
    match nodes[id] {
        Node::Const(value) => Ok(value),
        Node::Var(var) => Ok(vars[var.index()]),
        Node::Reduce(..) | Node::Bound { .. } => aggregate(id),
        _ => Scalars { nodes, vars, aggregate, remembered: FxHashMap::default() }.value(id),
    }
}

/// What a ray or a `per` gives for a total: its low bits, or else whether it `overflows`.
pub fn folded(total: i128, overflows: bool) -> i64 {
    if overflows { i64::try_from(total).is_err().into() } else { total as i64 }
}

struct Scalars<'a, E> {
    nodes: &'a Nodes,
    vars: &'a Vars,
    aggregate: &'a mut dyn FnMut(NodeId) -> Result<i64, E>,
    remembered: FxHashMap<NodeId, i64>,
}

impl<E> Scalars<'_, E> {
    fn value(&mut self, id: NodeId) -> Result<i64, E> {
        if self.nodes.facts(id).depth < REMEMBERED_DEPTH {
            return self.compute(id);
        }
        if let Some(&value) = self.remembered.get(&id) {
            return Ok(value);
        }
        let value = deeper(|| self.compute(id))?;
        self.remembered.insert(id, value);
        Ok(value)
    }

    fn compute(&mut self, id: NodeId) -> Result<i64, E> {
        Ok(match self.nodes[id] {
            Node::Const(value) => value,
            Node::Var(var) => self.vars[var.index()],
            Node::Select(condition, a, b) => {
                let chosen = if self.value(condition)? != 0 { a } else { b };
                self.value(chosen)?
            }
            // The operands are sorted, so either may be the guard.
            Node::Binary(op @ (Op::And | Op::Or), a, b) => {
                let decisive = i64::from(op == Op::Or);
                match self.value(a) {
                    Ok(value) if value == decisive => value,
                    Ok(_) => self.value(b)?,
                    Err(fault) => self.value(b).ok().filter(|&value| value == decisive).ok_or(fault)?,
                }
            }
            Node::Binary(op, a, b) => op.apply(self.value(a)?, self.value(b)?),
            ref node @ (Node::Not(a) | Node::Member(a, _)) => {
                let a = self.value(a)?;
                node.pointwise(|_| a).expect("these read only their operand")
            }
            Node::Item { ref list, index, range, .. } => {
                self.vars.item(list, self.value(index)?).unwrap_or(range.nearest(0))
            }
            Node::Length(list) => self.vars.items(list).len() as i64,
            _ => (self.aggregate)(id)?,
        })
    }
}
