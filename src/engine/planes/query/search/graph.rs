//! A graph that lies on the planes: a vertex is a bit, and an edge is a plane and a distance in bits.
//!
//! Where an edge leads anywhere else, as over a wrapping edge of the grid, into another tile or by a jump, it is listed.

use std::collections::hash_map::Entry;
use std::sync::{Arc, Mutex, OnceLock};

use rustc_hash::FxHashMap;

use super::hub::Hub;
use crate::base::diagnostic::Span;
use crate::base::memory::Claim;
use crate::engine::Fault;
use crate::engine::circuit::task::Root;
use crate::engine::planes::board::{Attempt, Board, Halt};
use crate::engine::planes::query::lanes::Values;
use crate::engine::store::atlas::{Atlas, TILE_WORDS, place_of};
use crate::engine::store::field::{Buffer, Field};
use crate::engine::store::layout::{bit, set_bit};
use crate::engine::store::space::{Form, Needs};
use crate::grid::geometry::{self, AXES, Grid, ORIGIN, Point, Rect};
use crate::grid::sheet::{bit_span, set_bits};
use crate::ir::{Interval, Link, Node, NodeId, Nodes, Search};

/// A state, and a cell's bit.
pub type Vertex = (usize, usize);

pub struct Graph {
    pub states: Vec<Exits>,
    /// The words in a plane.
    pub words: usize,
    /// The longest edge on each axis, of those that are no jumps.
    pub radius: Point,
    /// No edge costs more.
    pub dearest: u64,
    /// On an endless grid, covers the cells where an edge or its cost is not as on the background.
    pub occupied: Rect,
    /// Whether no edge is open on the background.
    pub is_finite: bool,
    /// In the order of their sources, and once that is wanted, of their targets.
    crossings: Vec<Crossing>,
    arrivals: OnceLock<Vec<Crossing>>,
    pub hub: Mutex<Hub>,
    _claims: Vec<Claim>,
}

/// The edges out of one state.
#[derive(Default)]
pub struct Exits {
    pub edges: Vec<Edge>,
    /// The cells that have a crossing, if any do.
    pub crossing: Option<Buffer>,
}

pub struct Edge {
    pub to: usize,
    pub distance: isize,
    /// Where the edge is open and its target is `distance` away.
    open: Arc<Field>,
    pub cost: Cost,
}

pub enum Cost {
    Fixed(u64),
    Varying { values: Arc<Values>, is_at_target: bool },
}

#[derive(Clone, Copy, PartialEq)]
pub struct Crossing {
    pub from: Vertex,
    pub to: Vertex,
    pub cost: u64,
}

impl Cost {
    /// Of an edge between two bits.
    #[inline(always)]
    fn between(&self, source: usize, target: usize) -> u64 {
        match self {
            Self::Fixed(cost) => *cost,
            Self::Varying { values, is_at_target } => {
                values.get(if *is_at_target { target } else { source }).max(0) as u64
            }
        }
    }
}

impl Edge {
    #[inline(always)]
    pub fn open(&self) -> &[u64] {
        self.open.plane(0)
    }

    #[inline(always)]
    pub fn cost_from(&self, source: usize) -> u64 {
        self.cost.between(source, source.wrapping_add_signed(self.distance))
    }
}

pub fn bits_of(plane: &[u64]) -> impl Iterator<Item = usize> {
    plane.iter().enumerate().flat_map(|(at, &word)| set_bits(word).map(move |bit| at * 64 + bit))
}

/// The field that has a link's cost, and whether that is read at the target. Edges that enter a cell at its own cost
/// share one field.
fn cost_field(nodes: &Nodes, link: &Link, grid: &Grid) -> (NodeId, bool) {
    match nodes[link.cost] {
        Node::Shift(field, offset)
            if offset == link.step && nodes.is_field(field) && !grid.shape.is_endless() =>
        {
            (field, true)
        }
        _ => (link.cost, false),
    }
}

/// Whether every edge of a grid is a wall, so that a step either goes a fixed number of bits or leads nowhere.
fn is_walled(grid: &Grid) -> bool {
    !grid.shape.is_endless() && !grid.shape.wraps()
}

/// The field that says where a link is open. Within walls its kernel leaves out the cells whose step would meet one.
fn opening(link: &Link, grid: &Grid) -> Root {
    Root { node: link.open, step: if is_walled(grid) { link.step } else { ORIGIN } }
}

/// The fields that make a search's graph, in order.
pub fn operands(nodes: &Nodes, search: &Search, grid: &Grid) -> Vec<Root> {
    let mut roots = Vec::with_capacity(search.links.len());
    for link in &search.links {
        roots.push(opening(link, grid));
        roots.extend(nodes.value(link.cost).is_none().then(|| Root::from(cost_field(nodes, link, grid).0)));
        roots.extend(link.jump.into_iter().flatten().map(Root::from));
    }
    roots.sort_unstable();
    roots.dedup();
    roots
}

/// A field's values, and a number that none of them exceeds.
fn with_greatest(board: &Board, field: &Field) -> Attempt<(Arc<Values>, u64)> {
    let values = Values::of(board, field)?;
    let greatest = match &values {
        Values::Narrow(_) => (1 << field.depth()) - 1,
        Values::Wide(lanes) => lanes.values.iter().copied().fold(0, i64::max) as u64,
    };
    Ok((Arc::new(values), greatest))
}

/// Where a link is open and its target is a fixed number of bits away.
fn plainly_open(board: &mut Board, link: &Link, field: &Field) -> Attempt<Arc<Field>> {
    let (mut open, step) = (Field::new(&board.state.space, Interval::BOOL, 0, &board.budget)?, link.step);
    let (flip, words) =
        ((field.background as u64).wrapping_neg(), open.plane_mut(0).iter_mut().zip(field.plane(0)));
    match board.state.space.layout().map(|layout| layout.window) {
        _ if link.jump.is_some() => {}
        Some(window) => {
            let plain = board.mask(window.intersection(&window.moved(geometry::negate(step))), false)?;
            words.zip(plain.plane(0)).for_each(|((word, open), plain)| *word = (open ^ flip) & plain);
        }
        None => {
            let plain = |row: usize| {
                if (0..64).contains(&(row as i64 + step[1])) { bit_span(-step[0], 64 - step[0]) } else { 0 }
            };
            words.enumerate().for_each(|(at, (word, open))| *word = open & plain(at % TILE_WORDS));
        }
    }
    Ok(Arc::new(open))
}

impl Graph {
    /// From the [`operands`] and their fields.
    pub fn new(
        board: &mut Board,
        search: &Search,
        roots: &[Root],
        fields: &[Arc<Field>],
        span: Span,
    ) -> Attempt<Self> {
        let (space, grid) = (&board.state.space, board.state.space.grid);
        let find = |root: Root| &fields[roots.partition_point(|&other| other < root)];
        let (field, open_of) = (|id: NodeId| &**find(id.into()), |link: &Link| find(opening(link, &grid)));
        let endless = fields.iter().filter(|_| space.grid.shape.is_endless());
        let mut graph = Self {
            states: (0..search.states).map(|_| Exits::default()).collect(),
            words: space.plane_words(),
            radius: search.radius(),
            dearest: 0,
            occupied: endless.fold(Rect::EMPTY, |rect, field| rect.hull(&field.bounds(space, &field.rect))),
            is_finite: !grid.shape.is_endless()
                || search.links.iter().all(|link| open_of(link).background == 0),
            crossings: Vec::new(),
            arrivals: OnceLock::new(),
            hub: Mutex::default(),
            _claims: Vec::new(),
        };
        for (open, jump) in
            search.links.iter().filter_map(|link| link.jump.map(|jump| (open_of(link), jump.map(field))))
        {
            if open.background != 0 {
                return Err(Fault::endless(span).into());
            }
            space.each_word(&open.rect, |at, first, mask| {
                for column in set_bits(open.plane(0)[at] & mask).filter(|_| space.grid.shape.is_endless()) {
                    let step = space.grid.shortest(jump.map(|part| part.value(at * 64 + column)));
                    let landing = Rect::cell(geometry::add(first, [column as i64, 0, 0, 0])).moved(step);
                    graph.occupied = graph.occupied.hull(&landing);
                }
            });
        }
        graph.find_room(board, &graph.occupied)?;
        let program = board.program.clone();
        // Links often differ only in their states, and share what they are made of.
        let (mut costs, mut opens) = (FxHashMap::default(), FxHashMap::default());
        for link in &search.links {
            let (cost, dearest) =
                match (program.nodes.value(link.cost), cost_field(&program.nodes, link, &grid)) {
                    (Some(cost), _) => (Cost::Fixed(cost.max(0) as u64), cost.max(0) as u64),
                    (None, (id, is_at_target)) => {
                        let (values, dearest) = match costs.entry(id) {
                            Entry::Occupied(known) => known.into_mut(),
                            Entry::Vacant(room) => room.insert(with_greatest(board, field(id))?),
                        };
                        (Cost::Varying { values: values.clone(), is_at_target }, *dearest)
                    }
                };
            graph.dearest = graph.dearest.max(dearest);
            let (open, jump) = (open_of(link), link.jump.map(|jump| jump.map(field)));
            let plain = if is_walled(&grid) && jump.is_none() {
                open.clone()
            } else {
                let plain = match opens.entry((link.open, link.step, jump.is_some())) {
                    Entry::Occupied(known) => known.into_mut(),
                    Entry::Vacant(room) => room.insert(plainly_open(board, link, open)?),
                };
                graph.add_crossings(board, link, [open, plain], jump, &cost)?;
                plain.clone()
            };
            let on_tiles = || (64 * link.step[1] + link.step[0]) as isize;
            let distance =
                board.state.space.layout().map_or_else(on_tiles, |layout| layout.distance(link.step));
            graph.states[link.from].edges.extend(jump.is_none().then_some(Edge {
                to: link.to,
                distance,
                open: plain,
                cost,
            }));
        }
        graph.crossings.sort_unstable_by_key(|crossing| crossing.from);
        Ok(graph)
    }

    /// Halts unless a search from the `occupied` cells can be followed until it is seen to have no end.
    pub fn find_room(&self, board: &Board, occupied: &Rect) -> Attempt {
        let space = &board.state.space;
        if !space.grid.shape.is_endless() {
            return Ok(());
        }
        let window = space.grid.frame(&occupied.grown(geometry::add(self.radius, self.radius)));
        if space.layout().map_or(self.is_finite, |layout| layout.window.covers(&window)) {
            return Ok(());
        }
        Err(Halt::needs(Needs { window, is_dense: !self.is_finite, ..Needs::NONE }))
    }

    /// Lists where a link is open but not plainly so. `jump` is the step from each cell, if that varies.
    fn add_crossings(
        &mut self,
        board: &mut Board,
        link: &Link,
        [field, plain]: [&Field; 2],
        jump: Option<[&Field; AXES]>,
        cost: &Cost,
    ) -> Attempt {
        let (flip, plane, step) = ((field.background as u64).wrapping_neg(), field.plane(0), link.step);
        let (grid, space, open) = (board.state.space.grid, &mut board.state.space, plain.plane(0));
        if jump.is_some() || grid.shape.wraps() || space.layout().is_none() {
            let mut words = Vec::new();
            space.each_word(&grid.extent(), |at, first, mask| {
                let others = (plane[at] ^ flip) & mask & !open[at];
                words.extend((others != 0).then_some((at, first, others)));
            });
            let count: usize = words.iter().map(|word| word.2.count_ones() as usize).sum();
            self._claims.push(board.budget.claim((3 * count * size_of::<Crossing>()) as u64)?);
            let exits = &mut self.states[link.from];
            if count > 0 && exits.crossing.is_none() {
                exits.crossing = Some(Buffer::new(self.words, &board.budget)?);
            }
            for (at, first, column) in words
                .into_iter()
                .flat_map(|(at, first, bits)| set_bits(bits).map(move |bit| (at * 64 + bit, first, bit)))
            {
                let step = jump.map_or(step, |jump| grid.shortest(jump.map(|part| part.value(at))));
                let Some(cell) =
                    grid.locate(geometry::add(geometry::add(first, [column as i64, 0, 0, 0]), step))
                else {
                    continue;
                };
                if let Form::Tiled(atlas) = &mut space.form
                    && Atlas::tile_at(atlas, place_of(cell)).is_none()
                {
                    return Err(Halt::needs(Needs { tiles: atlas.capacity + 1, ..Needs::NONE }));
                }
                if let (Some(to), Some(crossing)) = (space.index(cell), &mut exits.crossing) {
                    set_bit(crossing, at, true);
                    self.crossings.push(Crossing {
                        from: (link.from, at),
                        to: (link.to, to),
                        cost: cost.between(at, to),
                    });
                }
            }
        }
        Ok(())
    }

    /// A vertex's position among all of them.
    #[inline(always)]
    pub fn index(&self, (state, at): Vertex) -> usize {
        state * 64 * self.words + at
    }

    pub fn crossings(&self) -> &[Crossing] {
        &self.crossings
    }

    pub fn crossings_from(&self, from: Vertex) -> impl Iterator<Item = &Crossing> {
        let later = &self.crossings[self.crossings.partition_point(|crossing| crossing.from < from)..];
        later.iter().take_while(move |crossing| crossing.from == from)
    }

    /// Adds to `found` the `ends`, and all that leads to them along edges whose source, target and cost pass the test.
    pub fn trace_back(
        &self,
        mut ends: Vec<Vertex>,
        found: &mut [u64],
        test: impl Fn(Vertex, Vertex, u64) -> bool,
    ) {
        let arrivals = self.arrivals.get_or_init(|| {
            let mut arrivals = self.crossings.clone();
            arrivals.sort_unstable_by_key(|crossing| crossing.to);
            arrivals
        });
        let mut entries = vec![Vec::new(); self.states.len()];
        for (state, exits) in self.states.iter().enumerate() {
            exits.edges.iter().for_each(|edge| entries[edge.to].push((state, edge)));
        }
        ends.iter().for_each(|&end| set_bit(found, self.index(end), true));
        while let Some(to @ (state, at)) = ends.pop() {
            let mut visit = |from: Vertex, cost: u64| {
                if !bit(found, self.index(from)) && test(from, to, cost) {
                    set_bit(found, self.index(from), true);
                    ends.push(from);
                }
            };
            for &(state, edge) in &entries[state] {
                let source = at.wrapping_add_signed(-edge.distance);
                if source < 64 * self.words && bit(edge.open(), source) {
                    visit((state, source), edge.cost_from(source));
                }
            }
            let later = &arrivals[arrivals.partition_point(|crossing| crossing.to < to)..];
            later
                .iter()
                .take_while(|crossing| crossing.to == to)
                .for_each(|crossing| visit(crossing.from, crossing.cost));
        }
    }
}
