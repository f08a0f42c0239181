//! Walks over a graph that lies on the planes: a vertex is a bit, an edge is a plane and a distance in bits.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;

use super::lanes::Lanes;
use crate::engine::store::field::{Buffer, Field};
use crate::engine::store::layout::{Layout, bit, set_bit};
use crate::grid::geometry::{self, Point};
use crate::grid::sheet::set_bits;
use crate::ir::endless_label;

/// A state, and a cell's bit.
pub type Vertex = (usize, usize);

pub struct Edge {
    pub to: usize,
    pub step: Point,
    pub distance: isize,
    /// Where the edge is open and its target is `distance` away.
    pub open: Buffer,
    /// Where it is open and crosses a wrapping edge of the grid.
    pub crossing: Option<Buffer>,
    pub cost: Cost,
}

pub enum Cost {
    Fixed(i64),
    Varying(Arc<Lanes>),
}

pub struct Graph<'a> {
    pub layout: &'a Layout,
    /// The edges out of each state.
    pub edges: Vec<Vec<Edge>>,
    /// The bits in a plane.
    pub bits: usize,
}

pub fn bits_of(plane: &[u64]) -> impl Iterator<Item = usize> {
    plane.iter().enumerate().flat_map(|(at, &word)| set_bits(word).map(move |bit| at * 64 + bit))
}

impl Graph<'_> {
    /// A vertex's position among all of them.
    fn index(&self, (state, at): Vertex) -> usize {
        state * self.bits + at
    }

    #[inline(always)]
    fn each_edge(&self, (state, at): Vertex, mut visit: impl FnMut(Vertex, i64)) {
        for edge in &self.edges[state] {
            let target = match &edge.crossing {
                _ if bit(&edge.open, at) => at.wrapping_add_signed(edge.distance),
                Some(crossing) if bit(crossing, at) => {
                    match self.layout.grid.locate(geometry::add(self.layout.cell(at), edge.step)) {
                        Some(cell) if self.layout.window.contains(cell) => self.layout.index(cell),
                        _ => continue,
                    }
                }
                _ => continue,
            };
            let cost = match &edge.cost {
                Cost::Fixed(cost) => *cost,
                Cost::Varying(lanes) => lanes.values[at],
            };
            visit((edge.to, target), cost.max(0));
        }
    }

    /// Breadth first. Returns the most edges that any vertex is from a start, and tells `note` each vertex's number.
    #[inline(always)]
    pub fn spread(&self, starts: Vec<Vertex>, reached: &mut [u64], mut note: impl FnMut(usize, u32)) -> u32 {
        if let [edges] = &self.edges[..]
            && edges.iter().all(|edge| edge.crossing.is_none())
        {
            match edges.len() {
                1..=4 => return spread_plainly::<4>(edges, starts, reached, note),
                5..=8 => return spread_plainly::<8>(edges, starts, reached, note),
                _ => {}
            }
        }
        let (mut frontier, mut next, mut level) = (starts, Vec::new(), 0u32);
        while !frontier.is_empty() {
            for vertex in frontier.drain(..) {
                note(self.index(vertex), level);
                self.each_edge(vertex, |target, _| {
                    if !bit(reached, self.index(target)) {
                        set_bit(reached, self.index(target), true);
                        next.push(target);
                    }
                });
            }
            std::mem::swap(&mut frontier, &mut next);
            level = level.wrapping_add(1);
        }
        level
    }

    /// Dijkstra's method. The distances are unsigned: see [`farther`].
    pub fn measure(&self, starts: Vec<Vertex>, reached: &mut [u64], distances: &mut [i64]) {
        let mut queue: BinaryHeap<_> =
            starts.into_iter().map(|vertex| Reverse((0u64, self.index(vertex)))).collect();
        while let Some(Reverse((distance, index))) = queue.pop() {
            if distance > distances[index] as u64 {
                continue;
            }
            self.each_edge((index / self.bits, index % self.bits), |target, cost| {
                let (index, distance) = (self.index(target), farther(distance, cost));
                if !bit(reached, index) || distance < distances[index] as u64 {
                    set_bit(reached, index, true);
                    distances[index] = distance as i64;
                    queue.push(Reverse((distance, index)));
                }
            });
        }
    }

    /// The vertices on a cheapest path to a goal: back from the nearest goals, along edges that lose nothing.
    pub fn route(&self, reached: &[u64], distances: &[i64], goal: &Field) -> Vec<u64> {
        let mut cheapest = Vec::new();
        for from in bits_of(reached) {
            self.each_edge((from / self.bits, from % self.bits), |target, cost| {
                let to = self.index(target);
                cheapest.extend(
                    (farther(distances[from] as u64, cost) == distances[to] as u64).then_some((to, from)),
                );
            });
        }
        cheapest.sort_unstable();
        let goals = || bits_of(reached).filter(|index| goal.value(index % self.bits) != 0);
        let best = goals().map(|index| distances[index]).min_by_key(|&distance| distance as u64);
        let (mut pending, mut route): (Vec<usize>, _) =
            (goals().filter(|&index| Some(distances[index]) == best).collect(), vec![0; reached.len()]);
        while let Some(index) = pending.pop() {
            if !bit(&route, index) {
                set_bit(&mut route, index, true);
                let edges = &cheapest[cheapest.partition_point(|edge| edge.0 < index)..];
                pending.extend(edges.iter().take_while(|edge| edge.0 == index).map(|edge| edge.1));
            }
        }
        route
    }

    /// Sets each vertex's label, by joining sets whose root is always their first vertex in reading order.
    pub fn label(&self, cells: &[u64], labels: &mut [i64]) {
        let (states, grid) = (self.edges.len(), &self.layout.grid);
        let rank = |(state, at): Vertex| at * states + state;
        let mut parents: Vec<usize> = (0..self.bits * states).collect();
        let root = |parents: &mut [usize], mut rank: usize| {
            while parents[rank] != rank {
                parents[rank] = parents[parents[rank]];
                rank = parents[rank];
            }
            rank
        };
        let vertices = || bits_of(cells).flat_map(|at| (0..states).map(move |state| (state, at)));
        for vertex in vertices() {
            self.each_edge(vertex, |target, _| {
                let (a, b) = (root(&mut parents, rank(vertex)), root(&mut parents, rank(target)));
                parents[a.max(b)] = a.min(b);
            });
        }
        for vertex in vertices() {
            let first = root(&mut parents, rank(vertex));
            labels[self.index(vertex)] = match self.layout.cell(vertex.1) {
                _ if first != rank(vertex) => labels[self.index((first % states, first / states))],
                cell if grid.shape.is_endless() => endless_label(cell, grid.shape.dimensions),
                cell => self.layout.window.index(cell) as i64,
            };
        }
    }
}

/// As [`Graph::spread`], for one state with at most `N` edges, none of which crosses an edge of the grid.
///
/// Which edges are open, and which lead somewhere new, is hard to predict. So neither takes a branch.
#[inline(always)]
fn spread_plainly<const N: usize>(
    edges: &[Edge],
    starts: Vec<Vertex>,
    reached: &mut [u64],
    mut note: impl FnMut(usize, u32),
) -> u32 {
    let words = reached.len();
    let edge = |index: usize| &edges[index % edges.len()];
    let planes: [&[u64]; N] = std::array::from_fn(|index| &edge(index).open[..words]);
    let distances: [isize; N] = std::array::from_fn(|index| edge(index).distance);
    let mut frontier: Vec<usize> = starts.into_iter().map(|(_, at)| at).collect();
    let (mut count, mut next, mut level) = (frontier.len(), Vec::new(), 0u32);
    while count > 0 {
        let mut found = 0;
        for &at in &frontier[..count] {
            note(at, level);
            if next.len() < found + N {
                next.resize(2 * (found + N), 0);
            }
            let open =
                (0..N).fold(0, |open, index| open | (planes[index][at / 64] >> (at % 64) & 1) << index);
            for index in set_bits(open) {
                let target = at.wrapping_add_signed(distances[index % N]);
                let word = &mut reached[target / 64];
                next[found] = target;
                found += (!*word >> (target % 64) & 1) as usize;
                *word |= 1 << (target % 64);
            }
        }
        std::mem::swap(&mut frontier, &mut next);
        (count, level) = (found, level.wrapping_add(1));
    }
    level
}

/// A distance and a cost. Whatever is too large for an `i64` becomes the first such number, which reads as negative.
fn farther(distance: u64, cost: i64) -> u64 {
    (distance + cost.max(0) as u64).min(1 << 63)
}
