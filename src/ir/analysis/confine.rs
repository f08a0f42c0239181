//! The few cells to which an action is confined, where its mask states them: a rectangle, or a line.

use crate::grid::geometry::{AXES, Point};
use crate::ir::{Action, Cell, Node, NodeId, Nodes, Op, Program, SlotId};

/// Covers the cells where a mask holds. Its scalars read no cells.
#[derive(Clone, Default, PartialEq)]
pub struct Confines {
    /// On each axis, a coordinate is at least each of these scalars plus its number.
    pub lows: [Vec<(NodeId, i64)>; AXES],
    /// And at most each of these.
    pub highs: [Vec<(NodeId, i64)>; AXES],
    /// A part of the mask that is a line, with its ends.
    pub line: Option<(NodeId, [Cell; 2])>,
}

/// The cells outside which an assignment changes nothing, or a check cannot fail.
pub fn confines(program: &Program, action: &Action) -> Option<Confines> {
    match action {
        Action::Check(check) => of_mask(program, check.failing),
        Action::Assign(pairs, _) => {
            let mut all =
                pairs.iter().map(|&(slot, value)| of_mask(program, changed(&program.nodes, slot, value)?));
            let first = all.next()??;
            all.all(|other| other.as_ref() == Some(&first)).then_some(first)
        }
        Action::Move(_) | Action::Drop(_) => None,
    }
}

/// A mask outside which the value is the slot's own.
fn changed(nodes: &Nodes, slot: SlotId, value: NodeId) -> Option<NodeId> {
    let beside_own = |a: NodeId, b: NodeId| {
        [(a, b), (b, a)].into_iter().find(|pair| nodes[pair.0] == Node::Load(slot)).map(|pair| pair.1)
    };
    match nodes[value] {
        Node::Select(mask, _, old) if nodes[old] == Node::Load(slot) => Some(mask),
        Node::Binary(Op::Or | Op::Add, a, b) => beside_own(a, b),
        Node::Binary(Op::And, a, b) if let Node::Not(mask) = nodes[beside_own(a, b)?] => Some(mask),
        _ => None,
    }
}

fn of_mask(program: &Program, mask: NodeId) -> Option<Confines> {
    let (nodes, mut confines) = (&program.nodes, Confines::default());
    let axis = |id: NodeId| if let Node::Coordinate(axis) = nodes[id] { Some(axis) } else { None };
    let is_fixed = |id: NodeId| !nodes.is_field(id) && nodes.reads([id]).0.is_empty();
    for part in nodes.reachable([mask], |id| matches!(nodes[id], Node::Binary(Op::And, ..))) {
        if let Some(&ends) =
            program.lines.get(&part).filter(|ends| ends.as_flattened().iter().all(|&id| is_fixed(id)))
        {
            confines.line = Some((part, ends));
        }
        // Each pair is in order, with at least this gap between them.
        let pairs = match nodes[part] {
            Node::Binary(Op::Eq, a, b) => vec![(a, b, 0), (b, a, 0)],
            Node::Binary(Op::Lt, a, b) => vec![(a, b, 1)],
            Node::Not(test) if let Node::Binary(Op::Lt, a, b) = nodes[test] => vec![(b, a, 0)],
            Node::Member(a, ref set)
                if let (Some(axis), [first, ..], [.., last]) = (axis(a), &set[..], &set[..]) =>
            {
                confines.lows[axis].push((NodeId::FALSE, first.low));
                confines.highs[axis].push((NodeId::FALSE, last.high));
                continue;
            }
            _ => continue,
        };
        for (low, high, gap) in pairs {
            match (axis(low), axis(high)) {
                (Some(axis), _) if is_fixed(high) => confines.highs[axis].push((high, -gap)),
                (_, Some(axis)) if is_fixed(low) => confines.lows[axis].push((low, gap)),
                _ => {}
            }
        }
    }
    (0..AXES)
        .any(|axis| !confines.lows[axis].is_empty() && !confines.highs[axis].is_empty())
        .then_some(confines)
}

/// How many steps a line takes from one end to the other.
pub fn line_steps([from, to]: [Point; 2]) -> i64 {
    (0..AXES).map(|axis| (to[axis] - from[axis]).abs()).fold(0, i64::max)
}

/// The cells of a line: on each axis, the nearest to the straight one, and of two as near the greater.
pub fn line_cells(ends @ [from, to]: [Point; 2]) -> impl Iterator<Item = Point> {
    let (steps, mut cell) = (line_steps(ends), from);
    let mut errors = [steps; AXES];
    (0..=steps).map(move |_| {
        let here = cell;
        for (axis, error) in errors.iter_mut().enumerate() {
            *error += 2 * (to[axis] - from[axis]);
            let carry = i64::from(*error >= 2 * steps) - i64::from(*error < 0);
            (cell[axis], *error) = (cell[axis] + carry, *error - 2 * steps * carry);
        }
        here
    })
}
