//! Many searches of one graph. It gets a hub: a vertex that much leads to, and that leads to much. A search that
//! starts anywhere before the hub takes in all that lies after it at once.

use super::flood::fronts_of;
use super::graph::{Graph, Vertex};
use crate::base::memory::{Budget, OutOfMemory};
use crate::engine::store::field::Buffer;
use crate::engine::store::layout::{bit, set_bit};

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
        let (mut hub, mut starts) =
            (self.hub.lock().expect("no search panics"), fronts_of(reached, self.words));
        if let Some([before, after]) = &hub.sides
            && starts.iter().any(|&(state, at, bits)| before[state * self.words + at] & bits != 0)
        {
            reached.iter_mut().zip(after.iter()).for_each(|(word, after)| *word |= after);
        }
        let (work, late) = self.advance(&mut starts, reached, usize::MAX);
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
        hub.tried = hub.work;
        // A vertex on both sides of the hub would make the same one.
        if hub.sides.as_ref().is_some_and(|sides| sides.iter().all(|side| bit(side, self.index(vertex)))) {
            return Ok(());
        }
        let words = self.states.len() * self.words;
        let (mut before, mut after) = (Buffer::new(words, budget)?, Buffer::new(words, budget)?);
        self.trace_back(vec![vertex], &mut before, |_, _, _| true);
        set_bit(&mut after, self.index(vertex), true);
        self.advance(&mut vec![(state, at / 64, 1 << (at % 64))], &mut after, usize::MAX);
        let count = |plane: &[u64]| plane.iter().map(|word| u64::from(word.count_ones())).sum::<u64>();
        let worth = count(&before).saturating_mul(count(&after));
        if worth > hub.worth {
            (hub.sides, hub.worth) = (Some([before, after]), worth);
        }
        Ok(())
    }
}
