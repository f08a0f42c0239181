//! Least costs, by Dijkstra's method, with a queue and a width of number that are chosen from the costs.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::graph::{Cost, Crossing, Edge, Graph, Vertex, bits_of};
use crate::base::memory::{Budget, OutOfMemory};
use crate::engine::planes::query::lanes::{Lanes, Values};
use crate::engine::store::field::Field;
use crate::engine::store::layout::{bit, set_bit};
use crate::grid::sheet::set_bits;

/// The distance of whatever is too far for an `i64`.
pub const SATURATED: u64 = 1 << 63;
/// With dearer edges than this, finding the next bucket could cost more than a heap does.
const MOST_BUCKETS: u64 = 1 << 12;
/// What a vertex may take in a queue that has room to grow.
const QUEUED_BYTES: u64 = 32;

/// A distance with its bits inverted, so that fresh memory holds the greatest.
pub trait Nearness: Copy + Default + Ord {
    fn of(distance: u64) -> Self;
    fn distance(self) -> u64;
}

impl Nearness for u32 {
    fn of(distance: u64) -> Self {
        !distance as u32
    }

    fn distance(self) -> u64 {
        (!self).into()
    }
}

impl Nearness for u64 {
    fn of(distance: u64) -> Self {
        !distance
    }

    fn distance(self) -> u64 {
        !self
    }
}

/// Vertices that wait their turn, each as one number.
enum Queue {
    /// A ring with a bucket for each distance from the present one on, and a bit for each that holds any.
    Buckets {
        ring: Vec<Vec<usize>>,
        filled: Vec<u64>,
    },
    Heap(BinaryHeap<Reverse<(u64, usize)>>),
}

impl Queue {
    fn new(dearest: u64) -> Self {
        if dearest >= MOST_BUCKETS {
            return Self::Heap(BinaryHeap::new());
        }
        let count = (dearest as usize + 1).next_power_of_two();
        Self::Buckets { ring: vec![Vec::new(); count], filled: vec![0; count.div_ceil(64)] }
    }

    /// Adds an item if it `is_wanted`, which is hard to predict and so takes no branch.
    #[inline(always)]
    fn offer(&mut self, distance: u64, item: usize, is_wanted: bool) {
        match self {
            Self::Buckets { ring, filled } => {
                let bucket = distance as usize & (ring.len() - 1);
                let length = ring[bucket].len() + usize::from(is_wanted);
                ring[bucket].push(item);
                ring[bucket].truncate(length);
                filled[bucket / 64] |= u64::from(is_wanted) << (bucket % 64);
            }
            Self::Heap(heap) => heap.extend(is_wanted.then_some(Reverse((distance, item)))),
        }
    }

    /// Trades an empty list for some of the nearest items, and gives their distance. None is nearer than `least`.
    #[inline(always)]
    fn take(&mut self, least: u64, items: &mut Vec<usize>) -> Option<u64> {
        match self {
            Self::Buckets { ring, filled } => {
                let (first, words) = (least as usize & (ring.len() - 1), filled.len());
                let (mut ahead, mut word) = (0, filled[first / 64] & u64::MAX << (first % 64));
                while word == 0 {
                    ahead = Some(ahead + 1).filter(|&ahead| ahead <= words)?;
                    word = filled[(first / 64 + ahead) & (words - 1)];
                }
                let bucket = ((first / 64 + ahead) & (words - 1)) * 64 + word.trailing_zeros() as usize;
                set_bit(filled, bucket, false);
                std::mem::swap(&mut ring[bucket], items);
                Some(least + (bucket.wrapping_sub(first) & (ring.len() - 1)) as u64)
            }
            Self::Heap(heap) => heap.pop().map(|Reverse((distance, item))| {
                items.push(item);
                distance
            }),
        }
    }
}

/// An edge, with all that the inner loop needs of it near at hand.
struct Exit<'a> {
    edge: &'a Edge,
    open: &'a [u64],
    /// Its costs, if they vary and are narrow.
    bytes: &'a [u8],
    /// What it adds, wrapping, to a vertex's index and to its number in the queue.
    indices: usize,
    items: usize,
}

impl<'a> Exit<'a> {
    fn new(edge: &'a Edge, from: usize, bits: usize, shift: u32) -> Self {
        let bytes = match &edge.cost {
            Cost::Varying(values) if let Values::Narrow(lanes) = &**values => &lanes.values[..],
            _ => &[],
        };
        let (states, cells) = (edge.to.wrapping_sub(from), edge.distance as usize);
        let (indices, items) =
            (states.wrapping_mul(bits).wrapping_add(cells), (cells << shift).wrapping_add(states));
        Self { edge, open: &edge.open, bytes, indices, items }
    }
}

pub struct Measures<N> {
    pub nearness: Lanes<N>,
    /// The greatest distance.
    pub farthest: u64,
}

impl Graph {
    /// Whether every distance fits in 32 bits.
    pub fn is_short(&self) -> bool {
        self.dearest.saturating_mul(self.index((self.states.len(), 1)) as u64) < u64::from(u32::MAX)
    }

    /// Adds to the starts in `reached` all that they lead to, or with a goal, all that is no further than it.
    #[inline(always)]
    pub fn measure<N: Nearness>(
        &self,
        reached: &mut [u64],
        goal: Option<&Field>,
        budget: &Budget,
    ) -> Result<Measures<N>, OutOfMemory> {
        let (mut lanes, mut queue) =
            (Lanes::new(reached.len() * 64, N::default(), budget)?, Queue::new(self.dearest));
        let _starts =
            budget.claim(reached.iter().map(|word| u64::from(word.count_ones()) * QUEUED_BYTES).sum())?;
        let (nearness, shift) = (&mut lanes.values[..], self.states.len().next_power_of_two().ilog2());
        for (state, plane) in reached.chunks_mut(self.words).enumerate() {
            for at in bits_of(plane) {
                nearness[self.index((state, at))] = N::of(0);
                queue.offer(0, at << shift | state, true);
            }
        }
        let exits = self.states.iter().enumerate().map(|(state, exits)| {
            exits.edges.iter().map(|edge| Exit::new(edge, state, 64 * self.words, shift)).collect()
        });
        let exits: Vec<Vec<Exit>> = exits.collect();
        let (mut farthest, mut least, mut most, mut items) = (0, 0, u64::MAX, Vec::new());
        while let Some(distance) = queue.take(least, &mut items).filter(|&distance| distance <= most) {
            least = distance;
            for &item in &items {
                let vertex @ (state, at) = (item & ((1 << shift) - 1), item >> shift);
                let index = self.index(vertex);
                if nearness[index] != N::of(distance) {
                    continue;
                }
                reached[index / 64] |= 1 << (index % 64);
                farthest = distance;
                if goal.is_some_and(|goal| bit(goal.plane(0), at) != (goal.background != 0)) {
                    most = distance;
                }
                for exits in exits[state].chunks(64) {
                    // Which edges are open is hard to predict too.
                    let mut open = 0;
                    for exit in exits.iter().rev() {
                        open = open << 1 | u64::from(bit(exit.open, at));
                    }
                    for exit in set_bits(open).map(|position| &exits[position]) {
                        let cost =
                            exit.bytes.get(at).map_or_else(|| exit.edge.cost.at(at), |&cost| cost.into());
                        let (known, distance) =
                            (&mut nearness[index.wrapping_add(exit.indices)], farther(distance, cost));
                        queue.offer(distance, item.wrapping_add(exit.items), N::of(distance) > *known);
                        *known = N::of(distance).max(*known);
                    }
                }
                if self.states[state].crossing.as_ref().is_some_and(|crossing| bit(crossing, at)) {
                    for &Crossing { to, cost, .. } in self.crossings_from(vertex) {
                        let (known, distance) = (&mut nearness[self.index(to)], farther(distance, cost));
                        queue.offer(distance, to.1 << shift | to.0, N::of(distance) > *known);
                        *known = N::of(distance).max(*known);
                    }
                }
            }
            items.clear();
        }
        Ok(Measures { nearness: lanes, farthest })
    }

    /// Sets the vertices on a cheapest path to a goal: back from the nearest goals, along edges that lose nothing.
    pub fn route<N: Nearness>(&self, reached: &[u64], nearness: &[N], goal: &Field, route: &mut [u64]) {
        let (distance, flip) = (
            |vertex: Vertex| nearness[self.index(vertex)].distance(),
            (goal.background as u64).wrapping_neg(),
        );
        let mut ends = Vec::new();
        for (state, plane) in reached.chunks(self.words).enumerate() {
            let goals: Vec<u64> =
                plane.iter().zip(goal.plane(0)).map(|(reached, goal)| reached & (goal ^ flip)).collect();
            ends.extend(bits_of(&goals).map(|at| (state, at)));
        }
        let best = ends.iter().map(|&end| distance(end)).min();
        ends.retain(|&end| Some(distance(end)) == best);
        self.trace_back(ends, route, |from, to, cost| {
            bit(reached, self.index(from)) && farther(distance(from), cost) == distance(to)
        });
    }
}

#[inline(always)]
fn farther(distance: u64, cost: u64) -> u64 {
    (distance + cost).min(SATURATED)
}
