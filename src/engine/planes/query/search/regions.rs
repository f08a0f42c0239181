//! Regions, by joining sets whose root is always one of their first vertices in reading order.

use std::sync::Arc;

use super::graph::{Graph, bits_of};
use crate::engine::planes::board::{Attempt, Board};
use crate::engine::planes::query::lanes::{Lanes, packed};
use crate::engine::store::field::{Buffer, Field};
use crate::engine::store::layout::word_at;
use crate::grid::geometry::{ORIGIN, Point};
use crate::grid::sheet::set_bits;
use crate::ir::{Interval, endless_label};

/// Each vertex has 1 more than its parent's index, or 0 if it is a root.
#[inline]
fn root(parents: &mut [usize], mut index: usize) -> usize {
    while let Some(parent) = parents[index].checked_sub(1) {
        let Some(grandparent) = parents[parent].checked_sub(1) else { return parent };
        (parents[index], index) = (grandparent + 1, grandparent);
    }
    index
}

/// Each state's labels.
pub fn regions(board: &mut Board, graph: &Graph) -> Attempt<Vec<Arc<Field>>> {
    let (space, bits) = (board.state.space.clone(), 64 * graph.words);
    let (grid, extent) = (space.grid, space.grid.extent());
    let mut parents = Lanes::new(graph.states.len() * bits, 0, &board.budget)?;
    let edges = || {
        graph
            .states
            .iter()
            .enumerate()
            .flat_map(|(state, exits)| exits.edges.iter().map(move |edge| (state, edge)))
    };

    // Runs along a row come first, and need no search. This has the vertices that are joined to the one before.
    let mut runs = Buffer::new(graph.states.len() * graph.words + 1, &board.budget)?;
    for (state, edge) in edges().filter(|&(state, edge)| edge.to == state && edge.distance.abs() == 1) {
        let mut carry = 0;
        for (run, &open) in runs[state * graph.words..].iter_mut().zip(edge.open().iter()) {
            *run |= if edge.distance < 0 { open } else { open << 1 | carry };
            carry = open >> 63;
        }
    }
    for index in bits_of(&runs) {
        parents.values[index] = Some(parents.values[index - 1]).filter(|&first| first != 0).unwrap_or(index);
    }

    let bit_of = |index: usize| if index < bits { index } else { index % bits };
    let is_before = |a: usize, b: usize| match space.layout() {
        Some(_) => bit_of(a) < bit_of(b),
        None => endless_label(space.cell(bit_of(a)), 2) < endless_label(space.cell(bit_of(b)), 2),
    };
    let mut join = |from, to| match (root(&mut parents.values, from), root(&mut parents.values, to)) {
        (a, b) if a == b => {}
        (a, b) if is_before(a, b) => parents.values[b] = a + 1,
        (a, b) => parents.values[a] = b + 1,
    };
    for (state, edge) in edges().filter(|&(state, edge)| edge.to != state || edge.distance.abs() != 1) {
        for (at, &open) in edge.open().iter().enumerate().filter(|(_, open)| **open != 0) {
            let (from, to) = (
                graph.index((state, 64 * at)),
                graph.index((edge.to, 64 * at)).wrapping_add_signed(edge.distance),
            );
            // An edge beside one that joins the same two runs adds nothing.
            let beside =
                if to < 64 * (runs.len() - 1) { open << 1 & runs[from / 64] & word_at(&runs, to) } else { 0 };
            set_bits(open & !beside).for_each(|column| join(from + column, to.wrapping_add(column)));
        }
    }
    graph.crossings().iter().for_each(|crossing| join(graph.index(crossing.from), graph.index(crossing.to)));

    let is_endless = grid.shape.is_endless();
    let label = |cell: Point| {
        if is_endless { endless_label(cell, grid.shape.dimensions) } else { extent.index(cell) as i64 }
    };
    let range = if is_endless { Interval::FULL } else { Interval::new(0, extent.volume() as i64 - 1) };
    let (mut fields, mut last) = (Vec::new(), (usize::MAX, 0));
    for state in 0..graph.states.len() {
        let field = packed(board, range, |(at, mask), labels| {
            let follows = runs[state * graph.words + at] & mask << 1;
            for column in set_bits(mask) {
                if follows >> column & 1 == 0 {
                    last = match root(&mut parents.values, graph.index((state, at * 64 + column))) {
                        root if root == last.0 => last,
                        root => (root, label(space.cell(bit_of(root)))),
                    };
                }
                labels[column] = last.1;
            }
            true
        })?;
        fields.push(board.finished(field, Some(ORIGIN)));
    }
    Ok(fields)
}
