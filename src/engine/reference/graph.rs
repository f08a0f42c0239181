//! Searches, on a list of every edge.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::field::Evaluator;
use super::layer::Layer;
use crate::base::diagnostic::Span;
use crate::engine::{Fault, Outcome};
use crate::grid::geometry::{self, Point, Rect};
use crate::ir::{Finding, Link, Search, endless_label};

type Vertex = (Point, usize);
/// The edges out of each vertex, with their costs.
type Edges = FxHashMap<Vertex, Vec<(Vertex, i64)>>;
/// The searches that have been done, with the cells that each covered and the value at each vertex that has one.
pub type Finished = FxHashMap<(Arc<Search>, Finding), (Rect, FxHashMap<Vertex, i64>)>;

/// About what a vertex and each edge take in the maps here.
const ENTRY_BYTES: u64 = 128;

pub fn find(
    evaluator: &mut Evaluator,
    search: &Arc<Search>,
    finding: Finding,
    state: usize,
    rect: Rect,
    span: Span,
) -> Outcome<Arc<Layer>> {
    let key = (search.clone(), finding);
    if !evaluator.searches.contains_key(&key) {
        let values = solve(evaluator, search, finding, span)?;
        evaluator.searches.insert(key.clone(), values);
    }
    let (area, values) = &evaluator.searches[&key];
    let value = |cell: Point| values.get(&(cell, state)).copied();
    let dimensions = evaluator.grid.shape.dimensions;
    Ok(Arc::new(match finding {
        Finding::Region => Layer::new(evaluator.budget, rect, 0, |cell| {
            value(cell).unwrap_or_else(|| endless_label(cell, dimensions))
        })?,
        _ => Layer::new(evaluator.budget, *area, 0, |cell| value(cell).unwrap_or(0))?,
    }))
}

fn solve(
    evaluator: &mut Evaluator,
    search: &Search,
    finding: Finding,
    span: Span,
) -> Outcome<(Rect, FxHashMap<Vertex, i64>)> {
    let grid = evaluator.grid;
    let fields: FxHashMap<_, _> =
        search.operands().map(|id| Ok((id, evaluator.uniform(id, span)?))).collect::<Outcome<_>>()?;
    let occupied = fields.values().fold(Rect::EMPTY, |rect, layer| rect.hull(&layer.rect));
    let step = |link: &Link, cell: Point| {
        link.jump.map_or(link.step, |jump| grid.shortest(jump.map(|id| fields[&id].get(cell))))
    };
    if search.links.iter().any(|link| link.jump.is_some() && fields[&link.open].background != 0) {
        return Err(Fault::endless(span));
    }
    let jumps = search.links.iter().filter(|link| link.jump.is_some()).flat_map(|link| {
        let sources = occupied.cells().filter(|&cell| fields[&link.open].get(cell) != 0);
        sources.map(|cell| Rect::cell(geometry::add(cell, step(link, cell))))
    });
    let area = grid.frame(&jumps.fold(occupied, |area, end| area.hull(&end)).grown(search.radius()));
    let _claim = evaluator
        .budget
        .claim(area.volume().saturating_mul(ENTRY_BYTES * (search.states + search.links.len()) as u64))?;

    let mut edges = Edges::default();
    for link in &search.links {
        for cell in area.cells().filter(|&cell| fields[&link.open].get(cell) != 0) {
            if let Some(target) = grid.locate(geometry::add(cell, step(link, cell))) {
                edges
                    .entry((cell, link.from))
                    .or_default()
                    .push(((target, link.to), fields[&link.cost].get(cell).max(0)));
            }
        }
    }
    let vertices = || area.cells().flat_map(|cell| (0..search.states).map(move |state| (cell, state)));

    if finding == Finding::Region {
        if search.links.iter().any(|link| fields[&link.open].background != 0) {
            return Err(Fault::endless(span));
        }
        for (target, sources) in reversed(&edges, |_, _, _| true) {
            edges.entry(target).or_default().extend(sources);
        }
        let mut labels = FxHashMap::default();
        for first @ (cell, _) in vertices() {
            if !labels.contains_key(&first) {
                let endless = grid.shape.is_endless();
                let label = if endless {
                    endless_label(cell, grid.shape.dimensions)
                } else {
                    area.index(cell) as i64
                };
                labels.extend(distances(&edges, [first]).into_keys().map(|vertex| (vertex, label)));
            }
        }
        return Ok((area, labels));
    }

    let mut found =
        distances(&edges, vertices().filter(|&(cell, state)| fields[&search.start[state]].get(cell) != 0));
    if search.start.iter().any(|id| fields[id].background != 0)
        || found.keys().any(|&(cell, _)| !area.contains(cell))
    {
        return Err(Fault::endless(span));
    }
    if let Some(goal) = search.goal.filter(|_| finding != Finding::Saturated) {
        let is_goal =
            |(cell, state)| fields[&goal].get(cell) != 0 && search.ends_in.is_none_or(|only| only == state);
        let goals = || found.iter().filter(|&(&vertex, _)| is_goal(vertex));
        let best = goals().map(|(_, &distance)| distance).min();
        let ends = goals()
            .filter(|&(_, &distance)| Some(distance) == best)
            .map(|(&vertex, &distance)| (vertex, distance));
        let cheapest = reversed(&edges, |from, to, cost| {
            found.get(&from).is_some_and(|d| d + i128::from(cost) == found[&to])
        });
        found = if finding == Finding::OnRoute {
            distances(&cheapest, ends.map(|end| end.0))
        } else {
            ends.collect()
        };
    }
    let value = |distance: i128| match finding {
        Finding::Distance => i64::try_from(distance).unwrap_or(i64::MAX),
        Finding::Saturated => i64::try_from(distance).is_err().into(),
        _ => 1,
    };
    Ok((area, found.into_iter().map(|(vertex, distance)| (vertex, value(distance))).collect()))
}

/// The edges that pass the test, turned round.
fn reversed(edges: &Edges, keep: impl Fn(Vertex, Vertex, i64) -> bool) -> Edges {
    let mut back = Edges::default();
    for (&from, targets) in edges {
        for &(to, cost) in targets.iter().filter(|&&(to, cost)| keep(from, to, cost)) {
            back.entry(to).or_default().push((from, cost));
        }
    }
    back
}

/// Dijkstra's method.
fn distances(edges: &Edges, starts: impl IntoIterator<Item = Vertex>) -> FxHashMap<Vertex, i128> {
    let mut queue: BinaryHeap<_> = starts.into_iter().map(|vertex| Reverse((0i128, vertex))).collect();
    let mut found = FxHashMap::default();
    while let Some(Reverse((distance, vertex))) = queue.pop() {
        if let Entry::Vacant(entry) = found.entry(vertex) {
            entry.insert(distance);
            let onward = edges.get(&vertex).into_iter().flatten();
            queue.extend(onward.map(|&(next, cost)| Reverse((distance + i128::from(cost), next))));
        }
    }
    found
}
