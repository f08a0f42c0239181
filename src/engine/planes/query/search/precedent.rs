//! Searches from the same starts, of graphs that differ a little, as in trials that each change a cell.
//!
//! One graph is the precedent, and its search is kept at several stages. Another goes the same way until it meets a
//! vertex whose edges differ, so it takes over from the last stage that has none of those.

use std::sync::{Arc, OnceLock};

use smallvec::SmallVec;

use super::flood::{Front, fronts_of};
use super::graph::Graph;
use crate::base::memory::{Budget, OutOfMemory};
use crate::engine::store::field::Buffer;

/// The stages take at most so many words together, and are at most so many.
const STAGE_WORDS: usize = 1 << 19;
const MOST_STAGES: usize = 32;
/// A graph that differs in more words than this is of a world that has moved on.
const MOST_DIFFERENCES: usize = 64;
/// The stages take two searches to make, so they wait for this many that could have used them.
const PATIENCE: usize = 4;

#[derive(Clone)]
pub struct Precedent {
    graph: Arc<Graph>,
    stages: Arc<OnceLock<Vec<Stage>>>,
    /// How many graphs have differed from it only a little.
    followers: usize,
}

/// What has been reached, and which of that has yet to be followed.
pub struct Stage {
    pub reached: Buffer,
    pub fronts: Vec<Front>,
}

impl Precedent {
    /// Whether a graph is small enough for a few stages of its search to be kept.
    pub fn suits(graph: &Graph) -> bool {
        graph.is_finite && 4 * graph.states.len() * graph.words <= STAGE_WORDS
    }

    pub fn new(graph: &Arc<Graph>) -> Self {
        Self { graph: graph.clone(), stages: Arc::default(), followers: 0 }
    }

    /// The latest stage that a search of `graph` shares, once there are stages. `starts` makes the planes of the starts.
    #[inline(always)]
    pub fn stage(
        &mut self,
        graph: &Arc<Graph>,
        starts: impl Fn() -> Result<Buffer, OutOfMemory>,
        budget: &Budget,
    ) -> Option<&Stage> {
        if Arc::ptr_eq(&self.graph, graph) {
            return None;
        }
        let Some(differences) = differences(&self.graph, graph) else {
            *self = Self::new(graph);
            return None;
        };
        self.followers += 1;
        if self.followers < PATIENCE {
            return None;
        }
        let stages = self.stages.get_or_init(|| stages(&self.graph, &starts, budget).unwrap_or_default());
        let is_shared = |stage: &Stage| differences.iter().all(|&(at, bits)| stage.reached[at] & bits == 0);
        stages[..stages.partition_point(is_shared)].last()
    }
}

/// Each word of the vertices whose edges differ, with its bits; or `None` if there are many.
#[inline(always)]
fn differences(old: &Graph, new: &Graph) -> Option<SmallVec<[(usize, u64); MOST_DIFFERENCES]>> {
    let mut found = SmallVec::new();
    if old.crossings() != new.crossings() {
        return None;
    }
    for (state, (old_exits, new_exits)) in old.states.iter().zip(&new.states).enumerate() {
        for (old_edge, new_edge) in old_exits.edges.iter().zip(&new_exits.edges) {
            let chunks = old_edge.open().as_chunks::<8>().0.iter().zip(new_edge.open().as_chunks::<8>().0);
            for (chunk, (a, b)) in chunks.enumerate() {
                if (0..8).fold(0, |any, at| any | a[at] ^ b[at]) == 0 {
                    continue;
                } else if found.len() + 8 > MOST_DIFFERENCES {
                    return None;
                }
                for at in (0..8).filter(|&at| a[at] != b[at]) {
                    found.push((state * new.words + 8 * chunk + at, a[at] ^ b[at]));
                }
            }
        }
    }
    Some(found)
}

/// Evenly spaced, up to the end of the search.
#[cold]
fn stages(
    graph: &Graph,
    starts: &dyn Fn() -> Result<Buffer, OutOfMemory>,
    budget: &Budget,
) -> Result<Vec<Stage>, OutOfMemory> {
    let (mut reached, mut stages) = (starts()?, Vec::new());
    let mut fronts = fronts_of(&reached, graph.words);
    let work = graph.advance(&mut fronts.clone(), &mut starts()?, usize::MAX).0;
    let interval = work.div_ceil(MOST_STAGES.min(STAGE_WORDS / reached.len()));
    while !fronts.is_empty() {
        graph.advance(&mut fronts, &mut reached, interval);
        stages.push(Stage { reached: Buffer::copied(&reached, budget)?, fronts: fronts.clone() });
    }
    Ok(stages)
}
