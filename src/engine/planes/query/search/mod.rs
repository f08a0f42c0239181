//! Searches: walks a graph that lies on the planes, and turns what was found into fields.

mod flood;
mod graph;
mod hub;
mod measure;
mod precedent;
mod queue;
mod regions;

use std::sync::Arc;

use self::graph::bits_of;
pub use self::graph::{Graph, operands};
use self::measure::{Distances, Measures, Nearness, SATURATED};
pub use self::precedent::Precedent;
use super::lanes::{packed, range_for};
use crate::base::diagnostic::Span;
use crate::base::memory::Budget;
use crate::engine::Fault;
use crate::engine::planes::board::{Attempt, Board};
use crate::engine::store::field::{Buffer, Field, is_zero};
use crate::engine::store::layout::{bit, set_bit};
use crate::grid::geometry::Rect;
use crate::grid::sheet::set_bits;
use crate::ir::{Finding, Interval, Search};

/// The fields that a search gives: for each finding, one for each state.
pub type Findings = [Vec<Arc<Field>>; 5];

/// Where a search may end.
#[derive(Clone, Copy)]
pub struct Goal<'a> {
    field: &'a Field,
    plane: &'a [u64],
    flip: u64,
    state: Option<usize>,
}

impl<'a> Goal<'a> {
    pub fn new(field: &'a Field, state: Option<usize>) -> Self {
        Self { field, plane: field.plane(0), flip: (field.background as u64).wrapping_neg(), state }
    }

    fn is_in(&self, state: usize) -> bool {
        self.state.is_none_or(|only| only == state)
    }

    #[inline(always)]
    fn has(&self, (state, at): graph::Vertex) -> bool {
        bit(self.plane, at) != (self.flip != 0) && self.is_in(state)
    }
}

/// What some starts lead to.
pub struct Explored {
    reached: Buffer,
    measures: Option<Measures>,
    /// Covers what is reached.
    area: Rect,
}

/// The findings of a search with no start.
pub fn regions(board: &mut Board, graph: &Graph, span: Span) -> Attempt<Findings> {
    if !graph.is_finite {
        return Err(Fault::endless(span).into());
    }
    let mut findings = Findings::default();
    findings[Finding::Region as usize] = regions::regions(board, graph)?;
    Ok(findings)
}

/// `starts` has a field for each state that has any. With a goal, what lies further than that may be left out.
pub fn explore(
    board: &mut Board,
    (search, graph): (&Search, &Arc<Graph>),
    starts: &[Option<Arc<Field>>],
    (goal, precedent): (Option<Goal>, Option<&mut Precedent>),
    span: Span,
) -> Attempt<Explored> {
    let (space, given) = (&board.state.space, starts.iter().flatten().map(|field| &**field));
    if given.clone().any(|start| start.background != 0) {
        return Err(Fault::endless(span).into());
    }
    // On an endless grid a search that gets beyond this area has no end.
    let given = given.chain(goal.map(|goal| goal.field)).filter(|_| space.grid.shape.is_endless());
    let occupied = given.fold(graph.occupied, |rect, field| rect.hull(&field.bounds(space, &field.rect)));
    let area = space.grid.frame(&occupied.grown(graph.radius));
    graph.find_room(board, &occupied)?;

    let (level, budget) = (board.workers.tuning.level, &board.budget);
    let planes = || {
        let mut planes = Buffer::new(search.states * graph.words, budget)?;
        for (start, plane) in starts.iter().zip(planes.chunks_mut(graph.words)) {
            match start.as_ref().map(|start| start.plane(0)) {
                Some(start) if space.grid.shape.wraps() => {
                    space.each_word(&area, |at, _, mask| plane[at] |= start[at] & mask)
                }
                Some(start) => plane.copy_from_slice(start),
                None => {}
            }
        }
        Ok(planes)
    };
    let (reached, measures) = if search.measures {
        let mut reached = planes()?;
        let measures = graph.measure(&mut reached, goal, level, budget)?;
        (reached, Some(measures))
    } else {
        let reached = level.vectorise(
            #[inline(always)]
            || match precedent.and_then(
                #[inline(always)]
                |precedent| precedent.stage(graph, planes, budget),
            ) {
                Some(stage) => {
                    let mut reached = Buffer::copied(&stage.reached, budget)?;
                    graph.advance(&mut stage.fronts.clone(), &mut reached, usize::MAX);
                    Ok(reached)
                }
                None => {
                    let mut reached = planes()?;
                    graph.flood(&mut reached, budget).map(|()| reached)
                }
            },
        );
        (reached?, None)
    };
    if !graph.is_finite {
        let within = board.mask(area, false)?;
        if reached.iter().zip(within.plane(0).iter().cycle()).any(|(reached, within)| reached & !within != 0)
        {
            return Err(Fault::endless(span).into());
        }
    }
    Ok(Explored { reached, measures, area })
}

/// What a search gives for a goal, as planes.
pub struct Arrival {
    saturated: Buffer,
    /// The goal's nearest vertices, and how far they are.
    ends: Buffer,
    distance: i64,
    route: Option<Buffer>,
    area: Rect,
}

impl Arrival {
    pub fn findings(&self, board: &mut Board) -> Attempt<Findings> {
        let (Self { saturated, ends, distance, route, area }, mut findings) = (self, Findings::default());
        findings[Finding::Saturated as usize] = bools(board, saturated, *area)?;
        findings[Finding::Reached as usize] = bools(board, ends, *area)?;
        findings[Finding::Distance as usize] = scaled(board, ends, *distance, *area)?;
        if let Some(route) = route {
            findings[Finding::OnRoute as usize] = bools(board, route, *area)?;
        }
        Ok(findings)
    }
}

impl Explored {
    /// Those of a search with no goal.
    pub fn findings(&self, board: &mut Board) -> Attempt<Findings> {
        let mut findings = Findings::default();
        findings[Finding::Reached as usize] = bools(board, &self.reached, self.area)?;
        if let Some(measures) = &self.measures {
            findings[Finding::Saturated as usize] =
                bools(board, &self.saturated(measures, &board.budget)?, self.area)?;
            findings[Finding::Distance as usize] = match &measures.distances {
                Distances::Short(lanes) => self.distances(board, &lanes.values, measures.farthest)?,
                Distances::Long(lanes) => self.distances(board, &lanes.values, measures.farthest)?,
            };
        }
        Ok(findings)
    }

    pub fn arrival(&self, graph: &Graph, goal: Goal, has_route: bool, budget: &Budget) -> Attempt<Arrival> {
        let (reached, measures) =
            (&self.reached, self.measures.as_ref().expect("a search with a goal measures"));
        let (nearest, mut ends) =
            (graph.nearest(reached, measures, goal), Buffer::new(reached.len(), budget)?);
        let distance = nearest.first().map_or(0, |&end| fitting(measures.of(graph.index(end))));
        nearest.iter().for_each(|&end| set_bit(&mut ends, graph.index(end), true));
        let mut route = has_route.then(|| Buffer::new(reached.len(), budget)).transpose()?;
        if let Some(route) = &mut route {
            graph.route(reached, measures, nearest, route);
        }
        Ok(Arrival { saturated: self.saturated(measures, budget)?, ends, distance, route, area: self.area })
    }

    fn saturated(&self, measures: &Measures, budget: &Budget) -> Attempt<Buffer> {
        let mut marked = Buffer::new(self.reached.len(), budget)?;
        if measures.farthest == SATURATED {
            let saturated = bits_of(&self.reached).filter(|&index| measures.of(index) == SATURATED);
            saturated.for_each(|index| set_bit(&mut marked, index, true));
        }
        Ok(marked)
    }

    /// A field for each state.
    fn distances<N: Nearness>(
        &self,
        board: &mut Board,
        nearness: &[N],
        farthest: u64,
    ) -> Attempt<Vec<Arc<Field>>> {
        let words = board.state.space.plane_words();
        let states = nearness.as_chunks::<64>().0.chunks(words).zip(self.reached.chunks(words));
        let field = |(nearness, reached): (&[[N; 64]], &[u64])| {
            let field = packed(
                board,
                Interval::new(0, fitting(farthest)),
                #[inline(always)]
                |(at, ..), values| {
                    if reached[at] != 0 {
                        let distance =
                            |near: N| if near == N::default() { 0 } else { fitting(near.distance()) };
                        values
                            .iter_mut()
                            .zip(&nearness[at])
                            .for_each(|(value, &near)| *value = distance(near));
                    }
                    reached[at] != 0
                },
            )?;
            Ok(within(board, field, self.area))
        };
        states.map(field).collect()
    }
}

fn fitting(distance: u64) -> i64 {
    distance.min(SATURATED - 1) as i64
}

/// A bool field for each plane.
fn bools(board: &mut Board, planes: &[u64], rect: Rect) -> Attempt<Vec<Arc<Field>>> {
    scaled(board, planes, 1, rect)
}

/// For each plane, a field that has a value at its cells and 0 at the others. Empty planes share one.
fn scaled(board: &mut Board, planes: &[u64], value: i64, rect: Rect) -> Attempt<Vec<Arc<Field>>> {
    let words = board.state.space.plane_words();
    let (range, mut empty) = (range_for(Interval::new(0, value)), None::<Arc<Field>>);
    let field = |words: &[u64]| match (is_zero(words), &empty) {
        (true, Some(empty)) => Ok(empty.clone()),
        (is_empty, _) => {
            let field = if value == 1 {
                Field::of_planes(&board.state.space, range, Buffer::copied(words, &board.budget)?)
            } else {
                let mut field = Field::new(&board.state.space, range, 0, &board.budget)?;
                set_bits(value as u64).for_each(|bit| field.plane_mut(bit).copy_from_slice(words));
                field
            };
            let field = within(board, field, rect);
            empty = empty.take().or(is_empty.then(|| field.clone()));
            Ok(field)
        }
    };
    planes.chunks(words).map(field).collect()
}

fn within(board: &mut Board, mut field: Field, rect: Rect) -> Arc<Field> {
    field.rect = rect;
    board.finished(field, None)
}
