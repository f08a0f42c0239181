//! Searches: walks a graph that lies on the planes, and turns what was found into fields.

mod flood;
mod graph;
mod measure;

use std::sync::Arc;

use self::graph::bits_of;
pub use self::graph::{Graph, operands};
use self::measure::{Measures, Nearness, SATURATED};
use super::lanes::{Lanes, packed};
use crate::base::diagnostic::Span;
use crate::engine::Fault;
use crate::engine::planes::board::{Attempt, Board};
use crate::engine::store::field::{Buffer, Field};
use crate::grid::geometry::{ORIGIN, Point, Rect};
use crate::grid::sheet::set_bits;
use crate::ir::{Finding, Interval, Search, endless_label};

/// The fields that a search gives: for each finding, one for each state.
pub type Findings = [Vec<Arc<Field>>; 5];

/// `starts` has a field for each state that has any.
pub fn run(
    board: &mut Board,
    (search, graph): (&Search, &Graph),
    starts: &[Option<Arc<Field>>],
    goal: Option<&Field>,
    span: Span,
) -> Attempt<Findings> {
    let (space, mut findings) = (&board.state.space, Findings::default());
    let (given, is_endless) = (starts.iter().flatten().map(|field| &**field), space.grid.shape.is_endless());
    if given.clone().any(|start| start.background != 0) || (starts.is_empty() && !graph.is_finite) {
        return Err(Fault::endless(span).into());
    }
    if starts.is_empty() {
        findings[Finding::Region as usize] = regions(board, graph)?;
        return Ok(findings);
    }
    // On an endless grid a search that gets beyond this area has no end.
    let given = given.chain(goal).filter(|_| is_endless);
    let occupied = given.fold(graph.occupied, |rect, field| rect.hull(&field.bounds(space, &field.rect)));
    let area = space.grid.frame(&occupied.grown(search.radius()));
    graph.find_room(board, &occupied, search.radius())?;

    let mut reached = Buffer::new(search.states * graph.words, &board.budget)?;
    for (start, plane) in starts.iter().zip(reached.chunks_mut(graph.words)) {
        match start.as_ref().map(|start| start.plane(0)) {
            Some(start) if space.grid.shape.wraps() => {
                space.each_word(&area, |at, _, mask| plane[at] = start[at] & mask)
            }
            Some(start) => plane.copy_from_slice(start),
            None => {}
        }
    }
    match (search.measures, graph.is_short()) {
        (false, _) => board.workers.tuning.level.vectorise(
            #[inline(always)]
            || graph.flood(&mut reached, &board.budget),
        )?,
        (true, true) => findings = measured::<u32>(board, graph, &mut reached, goal, area)?,
        (true, false) => findings = measured::<u64>(board, graph, &mut reached, goal, area)?,
    }
    if !graph.is_finite {
        let within = board.mask(area, false)?;
        if reached.iter().zip(within.plane(0).iter().cycle()).any(|(reached, within)| reached & !within != 0)
        {
            return Err(Fault::endless(span).into());
        }
    }
    findings[Finding::Reached as usize] = bools(board, &reached, area)?;
    Ok(findings)
}

/// The findings that need distances.
fn measured<N: Nearness>(
    board: &mut Board,
    graph: &Graph,
    reached: &mut [u64],
    goal: Option<&Field>,
    area: Rect,
) -> Attempt<Findings> {
    // What lies beyond the goal matters only if it can be a fault.
    let end = goal.filter(|_| graph.is_finite && graph.is_short());
    let Measures::<N> { nearness, farthest } = board.workers.tuning.level.vectorise(
        #[inline(always)]
        || graph.measure(reached, end, &board.budget),
    )?;
    let (mut findings, mut marked) = (Findings::default(), Buffer::new(reached.len(), &board.budget)?);
    if farthest == SATURATED {
        let saturated = bits_of(reached).filter(|&index| nearness.values[index].distance() == SATURATED);
        saturated.for_each(|index| marked[index / 64] |= 1 << (index % 64));
    }
    findings[Finding::Saturated as usize] = bools(board, &marked, area)?;
    if let Some(goal) = goal {
        marked.fill(0);
        graph.route(reached, &nearness.values, goal, &mut marked);
        findings[Finding::OnRoute as usize] = bools(board, &marked, area)?;
        return Ok(findings);
    }
    let fitting = |distance: u64| distance.min(SATURATED - 1) as i64;
    for (nearness, reached) in
        nearness.values.as_chunks::<64>().0.chunks(graph.words).zip(reached.chunks(graph.words))
    {
        let field = packed(
            board,
            Interval::new(0, fitting(farthest)),
            #[inline(always)]
            |(at, ..), values| {
                if reached[at] != 0 {
                    let distance = |near: N| if near == N::default() { 0 } else { fitting(near.distance()) };
                    values.iter_mut().zip(&nearness[at]).for_each(|(value, &near)| *value = distance(near));
                }
                reached[at] != 0
            },
        )?;
        findings[Finding::Distance as usize].push(within(board, field, area));
    }
    Ok(findings)
}

/// Each state's labels, by joining sets whose root is always one of their first vertices in reading order.
fn regions(board: &mut Board, graph: &Graph) -> Attempt<Vec<Arc<Field>>> {
    let (space, bits) = (board.state.space.clone(), 64 * graph.words);
    let (grid, extent) = (space.grid, space.grid.extent());
    // Each vertex has 1 more than its parent's index, or 0 if it is a root.
    let mut parents = Lanes::new(graph.states.len() * bits, 0, &board.budget)?;
    let root = |parents: &mut [usize], mut index: usize| {
        while let Some(parent) = parents[index].checked_sub(1) {
            let Some(grandparent) = parents[parent].checked_sub(1) else { return parent };
            (parents[index], index) = (grandparent + 1, grandparent);
        }
        index
    };
    let bit_of = |index: usize| if index < bits { index } else { index % bits };
    let is_before = |a: usize, b: usize| match space.layout() {
        Some(_) => bit_of(a) < bit_of(b),
        None => endless_label(space.cell(bit_of(a)), 2) < endless_label(space.cell(bit_of(b)), 2),
    };
    let mut join = |from, to| match (
        root(&mut parents.values, graph.index(from)),
        root(&mut parents.values, graph.index(to)),
    ) {
        (a, b) if a == b => {}
        (a, b) if is_before(a, b) => parents.values[b] = a + 1,
        (a, b) => parents.values[a] = b + 1,
    };
    for (state, exits) in graph.states.iter().enumerate() {
        for edge in &exits.edges {
            bits_of(&edge.open)
                .for_each(|at| join((state, at), (edge.to, at.wrapping_add_signed(edge.distance))));
        }
    }
    graph.crossings().iter().for_each(|crossing| join(crossing.from, crossing.to));

    let is_endless = grid.shape.is_endless();
    let label = |cell: Point| {
        if is_endless { endless_label(cell, grid.shape.dimensions) } else { extent.index(cell) as i64 }
    };
    let range = if is_endless { Interval::FULL } else { Interval::new(0, extent.volume() as i64 - 1) };
    let (mut fields, mut last) = (Vec::new(), (usize::MAX, 0));
    for state in 0..graph.states.len() {
        let field = packed(board, range, |(at, [x, y, z, w], mask), labels| {
            for column in set_bits(mask) {
                let own = graph.index((state, at * 64 + column));
                last = match root(&mut parents.values, own) {
                    root if root == last.0 => last,
                    root if root == own => (root, label([x + column as i64, y, z, w])),
                    root => (root, label(space.cell(bit_of(root)))),
                };
                labels[column] = last.1;
            }
            true
        })?;
        fields.push(board.finished(field, Some(ORIGIN)));
    }
    Ok(fields)
}

/// A bool field for each plane.
fn bools(board: &mut Board, planes: &[u64], rect: Rect) -> Attempt<Vec<Arc<Field>>> {
    let planes = planes.chunks(board.state.space.plane_words());
    planes
        .map(|words| {
            let mut field = Field::new(&board.state.space, Interval::BOOL, 0, &board.budget)?;
            field.plane_mut(0).copy_from_slice(words);
            Ok(within(board, field, rect))
        })
        .collect()
}

fn within(board: &mut Board, mut field: Field, rect: Rect) -> Arc<Field> {
    field.rect = rect;
    board.finished(field, None)
}
