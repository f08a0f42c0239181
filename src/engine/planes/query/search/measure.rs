//! Least costs, by Dijkstra's method, with a queue and a width of number that are chosen from the costs.

use super::Goal;
use super::graph::{Cost, Crossing, Edge, Graph, Vertex, bits_of};
use super::queue::{Heap, MOST_BUCKETS, Queue, Ring};
use crate::base::memory::{Budget, OutOfMemory};
use crate::engine::backend::Level;
use crate::engine::planes::query::lanes::{Lanes, Values};
use crate::engine::store::layout::bit;
use crate::grid::sheet::set_bits;

/// The distance of whatever is too far for an `i64`.
pub const SATURATED: u64 = 1 << 63;
/// What a vertex may take in a queue that has room to grow.
const QUEUED_BYTES: u64 = 32;

/// From so many vertices on, each edge is taken from them all before the next is.
const FEW_VERTICES: usize = 6;

/// A distance with its bits inverted, so that fresh memory holds the greatest.
pub trait Nearness: Copy + Default + Ord {
    fn of(distance: u64) -> Self;
    fn distance(self) -> u64;
    fn farther(distance: u64, cost: u64) -> u64;
}

impl Nearness for u32 {
    fn of(distance: u64) -> Self {
        !distance as u32
    }

    fn distance(self) -> u64 {
        (!self).into()
    }

    fn farther(distance: u64, cost: u64) -> u64 {
        distance + cost
    }
}

impl Nearness for u64 {
    fn of(distance: u64) -> Self {
        !distance
    }

    fn distance(self) -> u64 {
        !self
    }

    fn farther(distance: u64, cost: u64) -> u64 {
        (distance + cost).min(SATURATED)
    }
}

/// For each vertex, by its index.
pub enum Distances {
    Short(Lanes<u32>),
    Long(Lanes<u64>),
}

pub struct Measures {
    pub distances: Distances,
    /// The greatest distance.
    pub farthest: u64,
}

impl Measures {
    pub fn of(&self, index: usize) -> u64 {
        match &self.distances {
            Distances::Short(lanes) => lanes.values[index].distance(),
            Distances::Long(lanes) => lanes.values[index].distance(),
        }
    }
}

/// An edge, with all that the inner loop needs of it near at hand.
struct Exit<'a> {
    edge: &'a Edge,
    open: &'a [u64],
    /// How far from its source a cost that varies is read.
    ahead: usize,
    /// What it adds, wrapping, to a vertex's index and to its number in the queue.
    indices: usize,
    items: usize,
}

impl<'a> Exit<'a> {
    fn new(edge: &'a Edge, from: usize, bits: usize, shift: u32) -> Self {
        let (states, cells) = (edge.to.wrapping_sub(from), edge.distance as usize);
        let ahead = if let Cost::Varying { is_at_target: true, .. } = edge.cost { cells } else { 0 };
        let (indices, items) =
            (states.wrapping_mul(bits).wrapping_add(cells), (cells << shift).wrapping_add(states));
        Self { edge, open: edge.open(), ahead, indices, items }
    }

    /// Takes this edge from some vertices, and queues the targets that it brings nearer.
    ///
    /// Which those are is hard to predict, so they are first found without a branch, and without a store for later loads to wait on.
    #[inline(always)]
    fn take<N: Nearness>(&self, from: &Rank, nearness: &mut [N], queue: &mut impl Queue) {
        match &self.edge.cost {
            &Cost::Fixed(cost) => self.take_at(from, nearness, |_| cost, queue),
            Cost::Varying { values, .. } => match &**values {
                Values::Narrow(Lanes { values, .. }) => {
                    self.take_at(from, nearness, |at| values[at].into(), queue)
                }
                Values::Wide(Lanes { values, .. }) => {
                    self.take_at(from, nearness, |at| values[at].max(0) as u64, queue)
                }
            },
        }
    }

    #[inline(always)]
    fn take_at<N: Nearness>(
        &self,
        from: &Rank,
        nearness: &mut [N],
        cost: impl Fn(usize) -> u64,
        queue: &mut impl Queue,
    ) {
        let Self { open, ahead, indices, items, .. } = *self;
        let mut nearer = 0u64;
        for &item in from.items.iter().rev() {
            // A closed edge leads back to its source.
            let at = item >> from.shift;
            let is_open = usize::from(bit(open, at)).wrapping_neg();
            let distance = N::farther(from.distance, cost(at.wrapping_add(ahead & is_open)));
            let known = nearness[(from.first + at).wrapping_add(indices & is_open)];
            nearer = nearer << 1 | u64::from(N::of(distance) > known);
        }
        for item in set_bits(nearer & from.live).map(|position| from.items[position]) {
            let at = item >> from.shift;
            let distance = N::farther(from.distance, cost(at.wrapping_add(ahead)));
            nearness[(from.first + at).wrapping_add(indices)] = N::of(distance);
            queue.offer(distance, item.wrapping_add(items));
        }
    }
}

/// Up to 64 vertices of one state, as items that were queued at one distance.
struct Rank<'a> {
    items: &'a [usize],
    /// A bit for each that has not been brought nearer since.
    live: u64,
    distance: u64,
    /// An item is a bit shifted so far, and a state. The state's first vertex has this index.
    shift: u32,
    first: usize,
}

impl Graph {
    /// Adds to the starts in `reached` all that they lead to. With a goal it may leave out what is further than that.
    pub fn measure(
        &self,
        reached: &mut [u64],
        goal: Option<Goal>,
        level: Level,
        budget: &Budget,
    ) -> Result<Measures, OutOfMemory> {
        let _starts =
            budget.claim(reached.iter().map(|word| u64::from(word.count_ones()) * QUEUED_BYTES).sum())?;
        let (vertices, bound) = (64 * reached.len(), self.dearest.saturating_mul(64 * reached.len() as u64));
        // What lies beyond the goal matters if it can be a fault.
        let goal = goal.filter(|_| self.is_finite && bound < SATURATED);
        if self.dearest >= MOST_BUCKETS || bound >= u64::from(u32::MAX) {
            let mut lanes = Lanes::new(vertices, 0u64, budget)?;
            let farthest = match self.dearest {
                ..MOST_BUCKETS => self.relax(reached, &mut lanes.values, Ring::new(self.dearest), goal),
                _ => self.relax(reached, &mut lanes.values, Heap::new(), goal),
            };
            return Ok(Measures { distances: Distances::Long(lanes), farthest });
        }
        let mut lanes = Lanes::new(vertices, 0u32, budget)?;
        let farthest = level.vectorise(
            #[inline(always)]
            || self.relax(reached, &mut lanes.values, Ring::new(self.dearest), goal),
        );
        Ok(Measures { distances: Distances::Short(lanes), farthest })
    }

    /// Gives the greatest distance.
    #[inline(always)]
    fn relax<N: Nearness>(
        &self,
        reached: &mut [u64],
        nearness: &mut [N],
        mut queue: impl Queue,
        goal: Option<Goal>,
    ) -> u64 {
        let shift = self.states.len().next_power_of_two().ilog2();
        for (state, plane) in reached.chunks_mut(self.words).enumerate() {
            for at in bits_of(plane) {
                nearness[self.index((state, at))] = N::of(0);
                queue.offer(0, at << shift | state);
            }
        }
        let exits = self.states.iter().enumerate().map(|(state, exits)| {
            let edges = exits.edges.iter().map(|edge| Exit::new(edge, state, 64 * self.words, shift));
            (edges.collect(), exits.crossing.as_deref().unwrap_or_default())
        });
        let (exits, bits): (Vec<(Vec<Exit>, &[u64])>, _) = (exits.collect(), 64 * self.words);
        let (mut farthest, mut least, mut most, mut bucket) = (0, 0, u64::MAX, Vec::new());
        let state_of = |item: usize| item & ((1 << shift) - 1);
        while let Some(distance) = queue.take(least, &mut bucket).filter(|&distance| distance <= most) {
            least = distance;
            let mut rest = &bucket[..];
            while let Some(state) = rest.first().map(|&item| state_of(item)) {
                let (first, (exits, crossing), items) =
                    (state * bits, &exits[state], &rest[..rest.len().min(64)]);
                let (mut count, mut live) = (0, 0);
                while let Some(item) = items.get(count).filter(|&&item| state_of(item) == state) {
                    live |= u64::from(nearness[first + (item >> shift)] == N::of(distance)) << count;
                    count += 1;
                }
                let rank = Rank { items: &items[..count], live, distance, shift, first };
                rest = &rest[count..];
                if live == 0 {
                    continue;
                }
                farthest = distance;
                let is_few = count < FEW_VERTICES;
                for item in set_bits(live).map(|position| items[position]) {
                    let at = item >> shift;
                    reached[(first + at) / 64] |= 1 << (at % 64);
                    if goal.is_some_and(|goal| goal.has((state, at))) {
                        most = distance;
                    }
                    let mut offer = |index: usize, item: usize, cost: u64| {
                        let distance = N::farther(distance, cost);
                        if N::of(distance) > nearness[index] {
                            nearness[index] = N::of(distance);
                            queue.offer(distance, item);
                        }
                    };
                    if is_few {
                        for exit in exits.iter().filter(|exit| bit(exit.open, at)) {
                            let (index, cost) =
                                ((first + at).wrapping_add(exit.indices), exit.edge.cost_from(at));
                            offer(index, item.wrapping_add(exit.items), cost);
                        }
                    }
                    if !crossing.is_empty() && bit(crossing, at) {
                        for &Crossing { to, cost, .. } in self.crossings_from((state, at)) {
                            offer(self.index(to), to.1 << shift | to.0, cost);
                        }
                    }
                }
                if !is_few {
                    for exit in exits {
                        exit.take(&rank, nearness, &mut queue);
                    }
                }
            }
        }
        farthest
    }

    /// The goal's vertices that are nearest a start.
    pub fn nearest(&self, reached: &[u64], measures: &Measures, goal: Goal) -> Vec<Vertex> {
        let mut ends = Vec::new();
        for (state, plane) in reached.chunks(self.words).enumerate().filter(|(state, _)| goal.is_in(*state)) {
            let goals: Vec<u64> =
                plane.iter().zip(goal.plane).map(|(reached, word)| reached & (word ^ goal.flip)).collect();
            ends.extend(bits_of(&goals).map(|at| (state, at)));
        }
        let best = ends.iter().map(|&end| measures.of(self.index(end))).min();
        ends.retain(|&end| Some(measures.of(self.index(end))) == best);
        ends
    }

    /// Sets the vertices on a cheapest path to the ends: back from those, along edges that lose nothing.
    pub fn route(&self, reached: &[u64], measures: &Measures, ends: Vec<Vertex>, route: &mut [u64]) {
        self.trace_back(ends, route, |from, to, cost| {
            let (from, to) = (self.index(from), self.index(to));
            bit(reached, from) && u64::farther(measures.of(from), cost) == measures.of(to)
        });
    }
}
