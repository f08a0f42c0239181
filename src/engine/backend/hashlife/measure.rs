//! The totals and the bounds that a program asks for, from a tree.

use crate::base::diagnostic::Span;
use crate::engine::{Fault, Outcome, narrow};
use crate::grid::tree::Tree;
use crate::ir::{Fold, Node, NodeId, Nodes, Reduction};

/// The value of a `Reduce` or a `Bound`, given the tree of its operand.
pub fn aggregate(nodes: &Nodes, node: NodeId, tree: &Tree) -> Outcome<i64> {
    let span = nodes.facts(node).span;
    match nodes[node] {
        Node::Reduce(reduction, _) => total(reduction, tree, span),
        Node::Bound { .. } if tree.background() != 0 => Err(Fault::endless(span)),
        Node::Bound { axis, high, .. } => Ok(if high { tree.bounds().high } else { tree.bounds().low }[axis]),
        _ => unreachable!("only these scalars read a field"),
    }
}

fn total(reduction: Reduction, tree: &Tree, span: Span) -> Outcome<i64> {
    let far = reduction.join(reduction.start.into(), reduction.endless(tree.background()));
    i64::try_from(far).map_err(|_| Fault::endless(span))?;
    let repeated = |value: i64, count: u32| {
        Some(match reduction.fold {
            Fold::Sum => i128::from(value) * i128::from(count),
            Fold::Product => i128::from(value).saturating_pow(count),
            Fold::Min | Fold::Max => value.into(),
        })
    };
    // A tree has so many cells that a sum can pass 128 bits and come back.
    let join = |a: Option<i128>, b: Option<i128>| match reduction.fold {
        Fold::Sum => a?.checked_add(b?),
        _ => Some(reduction.join(a?, b?)),
    };
    let total = tree.total(repeated, join).map_or(Some(far), |near| join(Some(far), near));
    narrow(total.unwrap_or(i128::MAX), span)
}
