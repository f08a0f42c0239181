//! Searches: lays a graph over the planes, walks it, and turns what was found into fields.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::graph::{Cost, Edge, Graph, Vertex, bits_of};
use super::lanes::{Lanes, packed, packed_window, unpacked};
use crate::base::diagnostic::Span;
use crate::engine::Fault;
use crate::engine::planes::board::{Attempt, Board};
use crate::engine::store::field::{Buffer, Field, is_zero};
use crate::engine::store::layout::Layout;
use crate::grid::geometry::{self, ORIGIN, Rect};
use crate::ir::{Finding, Interval, NodeId, Nodes, Search};

/// The fields that a search gives: for each finding, one for each state.
pub type Findings = [Vec<Arc<Field>>; 5];

/// The fields that a search reads, in order.
pub fn operands(nodes: &Nodes, search: &Search) -> Vec<NodeId> {
    let varying = search.links.iter().map(|link| link.cost).filter(|&id| nodes.value(id).is_none());
    let masks =
        search.links.iter().map(|link| link.open).chain(search.start.iter().copied()).chain(search.goal);
    masks.chain(varying).collect::<BTreeSet<_>>().into_iter().collect()
}

/// What a start takes in the queues of a search, and a vertex in the edges that a route is found among.
const LISTED_BYTES: u64 = 32;

/// `field` gives each of the [`operands`].
pub fn run<'a>(
    board: &mut Board,
    search: &Search,
    field: impl Fn(NodeId) -> &'a Field + Copy,
    span: Span,
) -> Attempt<Findings> {
    let is_endless = board.state.space.grid.shape.is_endless();
    // On an endless grid a search that gets this far from every occupied cell has no end.
    let occupied = operands(&board.program.nodes, search)
        .into_iter()
        .filter(|_| is_endless)
        .map(field)
        .fold(Rect::EMPTY, |rect, field| rect.hull(&field.bounds(&board.state.space, &field.rect)));
    let area = board.state.space.grid.frame(&occupied.grown(search.radius()));
    let layout = board.layout_over(area.grown(search.radius()))?;
    let graph = graph(board, search, &layout, field)?;
    let (words, vertices) = (layout.plane_words, search.states * graph.bits);
    let (cells, mut findings) = (board.mask(layout.window, false)?, Findings::default());

    if search.start.is_empty() {
        if search.links.iter().any(|link| field(link.open).background != 0) {
            return Err(Fault::endless(span).into());
        }
        let (mut labels, _parents) =
            (Lanes::new(vertices, 0, &board.budget)?, board.budget.claim(8 * vertices as u64)?);
        graph.label(cells.plane(0), &mut labels.values);
        let fields =
            labels.values.chunks(graph.bits).map(|labels| packed_window(board, labels, &layout, ORIGIN));
        findings[Finding::Region as usize] = fields.collect::<Attempt<_>>()?;
        return Ok(findings);
    }

    let (mut reached, mut starts) = (Buffer::new(search.states * words, &board.budget)?, Vec::new());
    let (mut lists, count) = (board.budget.reserve(), |plane: &[u64]| {
        plane.iter().map(|word| u64::from(word.count_ones())).sum::<u64>()
    });
    for (state, (&id, reached)) in search.start.iter().zip(reached.chunks_mut(words)).enumerate() {
        reached
            .iter_mut()
            .zip(field(id).plane(0).iter().zip(cells.plane(0)))
            .for_each(|(word, (start, cells))| *word = start & cells);
        lists.grow_to((starts.len() as u64 + count(reached)) * LISTED_BYTES)?;
        starts.extend(bits_of(reached).map(|at| (state, at)));
    }
    let mut distances = Vec::new();
    if !search.measures && search.goal.is_none() {
        board.workers.tuning.level.vectorise(
            #[inline(always)]
            || graph.spread(starts, &mut reached, |_, _| {}),
        );
    } else if search.goal.is_none()
        && search.links.iter().all(|link| link.cost == NodeId::TRUE)
        && u32::try_from(vertices).is_ok()
    {
        distances = match u16::try_from(vertices) {
            Ok(_) => levels(board, &graph, starts, &mut reached, |level| level as u16)?,
            Err(_) => levels(board, &graph, starts, &mut reached, |level| level)?,
        };
    } else {
        let mut lanes = Lanes::new(vertices, 0, &board.budget)?;
        graph.measure(starts, &mut reached, &mut lanes.values);
        if let Some(goal) = search.goal {
            lists.grow_to(count(&reached) * LISTED_BYTES)?;
            findings[Finding::OnRoute as usize] =
                bools(board, &graph.route(&reached, &lanes.values, field(goal)), area)?;
        }
        let mut saturated = Buffer::new(reached.len(), &board.budget)?;
        for (index, distance) in lanes.values.iter_mut().enumerate().filter(|(_, distance)| **distance < 0) {
            saturated[index / 64] |= 1 << (index % 64);
            *distance = i64::MAX;
        }
        findings[Finding::Saturated as usize] = bools(board, &saturated, area)?;
        let range = Interval::new(0, lanes.values.iter().copied().fold(0, i64::max));
        for (lanes, reached) in lanes.values.chunks(graph.bits).zip(reached.chunks(words)) {
            distances.push(packed(board, lanes, reached, range)?);
        }
    }
    if is_endless {
        let within = board.mask(area, false)?;
        let escapes = reached
            .iter()
            .zip(within.plane(0).iter().cycle())
            .any(|(reached, within)| reached & !within != 0);
        if escapes || search.start.iter().any(|&id| field(id).background != 0) {
            return Err(Fault::endless(span).into());
        }
    }
    findings[Finding::Reached as usize] = bools(board, &reached, area)?;
    findings[Finding::Distance as usize] =
        distances.into_iter().map(|field| within(board, field, area)).collect();
    Ok(findings)
}

/// Each state's distances where every edge costs 1, kept meanwhile in the narrowest type that holds them.
fn levels<T: Copy + Into<i64>>(
    board: &Board,
    graph: &Graph,
    starts: Vec<Vertex>,
    reached: &mut [u64],
    narrow: impl Fn(u32) -> T,
) -> Attempt<Vec<Field>> {
    let mut levels = Lanes::new(reached.len() * 64, narrow(0), &board.budget)?;
    let note = |index: usize, level: u32| levels.values[index] = narrow(level);
    let most = board.workers.tuning.level.vectorise(
        #[inline(always)]
        || graph.spread(starts, reached, note),
    );
    let states = levels.values.chunks(graph.bits).zip(reached.chunks(graph.bits / 64));
    states.map(|(levels, reached)| packed(board, levels, reached, Interval::new(0, most.into()))).collect()
}

fn graph<'a, 'b>(
    board: &mut Board,
    search: &Search,
    layout: &'a Layout,
    field: impl Fn(NodeId) -> &'b Field,
) -> Attempt<Graph<'a>> {
    let mut edges: Vec<Vec<Edge>> = (0..search.states).map(|_| Vec::new()).collect();
    let (window, mut costs) = (layout.window, Vec::<(NodeId, Arc<Lanes>)>::new());
    for link in &search.links {
        let (all, plain) = (
            board.mask(window, false)?,
            board.mask(window.intersection(&window.moved(geometry::negate(link.step))), false)?,
        );
        let part = |is_plain: bool| -> Attempt<Buffer> {
            let (mut words, open) = (Buffer::new(layout.plane_words, &board.budget)?, field(link.open));
            let (flip, other) =
                ((open.background as u64).wrapping_neg(), u64::from(!is_plain).wrapping_neg());
            let masks = all.plane(0).iter().zip(plain.plane(0)).map(|(all, plain)| all & (plain ^ other));
            words
                .iter_mut()
                .zip(open.plane(0).iter().zip(masks))
                .for_each(|(word, (open, mask))| *word = (open ^ flip) & mask);
            Ok(words)
        };
        let (open, crossing) = (
            part(true)?,
            layout.grid.shape.wraps().then(|| part(false)).transpose()?.filter(|words| !is_zero(words)),
        );
        let cost = match (board.program.nodes.value(link.cost), costs.iter().find(|cost| cost.0 == link.cost))
        {
            (Some(cost), _) => Cost::Fixed(cost),
            (_, Some((_, lanes))) => Cost::Varying(lanes.clone()),
            _ => {
                costs.push((link.cost, Arc::new(unpacked(board, field(link.cost))?)));
                Cost::Varying(costs[costs.len() - 1].1.clone())
            }
        };
        edges[link.from].push(Edge {
            to: link.to,
            step: link.step,
            distance: layout.distance(link.step),
            open,
            crossing,
            cost,
        });
    }
    Ok(Graph { layout, edges, bits: layout.plane_words * 64 })
}

/// A bool field for each plane.
fn bools(board: &mut Board, planes: &[u64], rect: Rect) -> Attempt<Vec<Arc<Field>>> {
    let planes = planes.chunks(board.state.space.plane_words());
    planes
        .map(|words| {
            let mut field = Field::new(&board.state.space, Interval::BOOL, 0, &board.budget)?;
            field.planes_mut().for_each(|plane| plane.copy_from_slice(words));
            Ok(within(board, field, rect))
        })
        .collect()
}

fn within(board: &mut Board, mut field: Field, rect: Rect) -> Arc<Field> {
    field.rect = rect;
    board.finished(field, None)
}
