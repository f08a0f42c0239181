//! What can be reached, found a word of vertices at a time, with straight runs taken in one go.
//!
//! A graph that is searched again and again gets a hub: a vertex that much leads to, and that leads to much. A search
//! that starts anywhere before the hub takes in all that lies after it at once.

use super::graph::{Edge, Exits, Graph, Vertex};
use crate::base::memory::{Budget, OutOfMemory};
use crate::engine::store::field::{Buffer, is_zero};
use crate::engine::store::layout::set_bit;
use crate::grid::sheet::set_bits;

/// A state, a word of its plane, and some bits of that word.
type Front = (usize, usize, u64);

#[derive(Default)]
pub struct Hub {
    /// The vertices that lead to it, and those that it leads to.
    sides: Option<[Buffer; 2]>,
    /// The product of their numbers.
    worth: u64,
    /// How many fronts searches have taken, and how many they had taken when a hub was last tried.
    work: usize,
    tried: usize,
}

impl Graph {
    /// Adds to the starts in `reached` all that they lead to.
    #[inline(always)]
    pub fn flood(&self, reached: &mut [u64], budget: &Budget) -> Result<(), OutOfMemory> {
        let mut hub = self.hub.lock().expect("no search panics");
        let mut starts = Vec::<Front>::new();
        for (state, plane) in reached.chunks(self.words).enumerate() {
            for (first, words) in (0..).step_by(32).zip(plane.chunks(32)) {
                if !is_zero(words) {
                    starts.extend(
                        (first..).zip(words).filter(|word| *word.1 != 0).map(|(at, &bits)| (state, at, bits)),
                    );
                }
            }
        }
        if let Some([before, after]) = &hub.sides
            && starts.iter().any(|&(state, at, bits)| before[state * self.words + at] & bits != 0)
        {
            reached.iter_mut().zip(after.iter()).for_each(|(word, after)| *word |= after);
        }
        let (work, late) = self.advance(starts, reached);
        let is_due = hub.work > 2 * hub.tried + reached.len();
        hub.work += work;
        if let Some(vertex) = late.filter(|_| is_due && work > reached.len() / 16) {
            self.try_hub(&mut hub, vertex, budget)?;
        }
        Ok(())
    }

    #[cold]
    fn try_hub(
        &self,
        hub: &mut Hub,
        vertex @ (state, at): Vertex,
        budget: &Budget,
    ) -> Result<(), OutOfMemory> {
        let words = self.states.len() * self.words;
        let (mut before, mut after) = (Buffer::new(words, budget)?, Buffer::new(words, budget)?);
        self.trace_back(vec![vertex], &mut before, |_, _, _| true);
        set_bit(&mut after, self.index(vertex), true);
        self.advance(vec![(state, at / 64, 1 << (at % 64))], &mut after);
        let count = |plane: &[u64]| plane.iter().map(|word| u64::from(word.count_ones())).sum::<u64>();
        let worth = count(&before).saturating_mul(count(&after));
        if worth > hub.worth {
            (hub.sides, hub.worth) = (Some([before, after]), worth);
        }
        hub.tried = hub.work;
        Ok(())
    }

    /// Follows the fronts, which have been reached. Gives how many it took, and a vertex from the later half.
    #[inline(always)]
    fn advance(&self, mut fronts: Vec<Front>, reached: &mut [u64]) -> (usize, Option<Vertex>) {
        let (mut work, mut late) = (0usize, None);
        'fronts: while let Some((state, mut at, mut bits)) = fronts.pop() {
            work += 1;
            if work.is_power_of_two() {
                late = Some((state, at * 64 + bits.trailing_zeros() as usize));
            }
            let (Exits { edges, crossing }, own) =
                (&self.states[state], &mut reached[state * self.words..][..self.words]);
            if let Some((straight, others)) = straight(state, edges).filter(|_| crossing.is_none()) {
                let (open, others) = (&**straight.open, [open_of(others[0]), open_of(others[1])]);
                while bits & others.iter().flatten().fold(open[at], |only, other| only & !other[at]) == bits {
                    at = at.wrapping_add_signed(straight.distance >> 6);
                    bits &= !own[at];
                    own[at] |= bits;
                    if bits == 0 {
                        continue 'fronts;
                    }
                }
            }
            for edge in edges.iter().filter(|edge| edge.to == state && edge.distance.abs() == 1) {
                bits |= along_row(bits, edge.open[at], edge.distance > 0) & !own[at];
                own[at] |= bits;
            }
            let mut visit = |state: usize, at: usize, bits: u64| {
                let word = &mut reached[state * self.words + at];
                if bits & !*word != 0 {
                    fronts.push((state, at, bits & !*word));
                    *word |= bits;
                }
            };
            for edge in edges {
                let moved = u128::from(bits & edge.open[at]) << (edge.distance & 63);
                let to = at.wrapping_add_signed(edge.distance >> 6);
                if moved as u64 != 0 {
                    visit(edge.to, to, moved as u64);
                }
                if moved >> 64 != 0 {
                    visit(edge.to, to.wrapping_add(1), (moved >> 64) as u64);
                }
            }
            for column in set_bits(crossing.as_ref().map_or(0, |crossing| crossing[at] & bits)) {
                for (state, at) in self.crossings_from((state, at * 64 + column)).map(|crossing| crossing.to)
                {
                    visit(state, at / 64, 1 << (at % 64));
                }
            }
        }
        (work, late)
    }
}

#[inline(always)]
fn open_of(edge: Option<&Edge>) -> Option<&[u64]> {
    edge.map(|edge| &**edge.open)
}

/// Of a state with few edges, one that keeps to the state and the column, and the others.
#[inline(always)]
fn straight(state: usize, edges: &[Edge]) -> Option<(&Edge, [Option<&Edge>; 2])> {
    let is_straight = |edge: &Edge| edge.to == state && edge.distance & 63 == 0;
    let index = edges.iter().position(is_straight).filter(|_| edges.len() <= 3)?;
    Some((&edges[index], [edges.get(usize::from(index < 1)), edges.get(1 + usize::from(index < 2))]))
}

/// The bits of a word that some lead to, by steps to the next bit up or down from each that is `open`.
#[inline(always)]
fn along_row(mut bits: u64, mut open: u64, is_up: bool) -> u64 {
    if is_up {
        // A carry runs to the end of each run.
        return open.wrapping_add(bits & open) ^ open;
    }
    for round in 0..6 {
        bits |= (bits & open) >> (1 << round);
        open &= open << (1 << round);
    }
    bits
}
