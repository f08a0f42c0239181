//! Reduced decision diagrams: functions from the states of some cells to an outcome, with equal parts shared.
//!
//! A node asks for one cell's state, and leads on to a node that asks about a later cell, or to an outcome. Most
//! states of a node lead the same way, so it holds stretches of them.

use std::ops::RangeInclusive;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::Excess;
use crate::formats::MAX_STATES;

/// Together these keep the reading of any table to about two seconds and 100 MB.
const MOST_STRETCHES: Excess = Excess("branches", 3_000_000);
const MOST_STEPS: Excess = Excess("steps of merging", 30_000_000);

/// An outcome or a node. The outcomes up to [`MAX_STATES`] are next states.
pub type NodeId = u32;
/// The cell stays as it is.
pub const KEEP: NodeId = MAX_STATES as NodeId;
/// No transition matches.
pub const NO_MATCH: NodeId = KEEP + 1;
const FIRST_NODE: NodeId = NO_MATCH + 1;

/// States in rising order.
pub type States = [RangeInclusive<u8>];
/// The last state of a stretch, and where the stretch leads.
type Stretch = (u8, NodeId);

pub struct Diagram {
    last_state: u8,
    /// Each node's cell, and its stretches.
    nodes: IndexSet<(usize, Box<[Stretch]>), FxBuildHasher>,
    stretches: usize,
    steps: usize,
}

impl Diagram {
    pub fn new(states: usize) -> Self {
        Self { last_state: (states - 1) as u8, nodes: IndexSet::default(), stretches: 0, steps: 0 }
    }

    /// The node that asks about `cell`, unless every state would lead the same way.
    pub fn node(&mut self, cell: usize, mut stretches: Vec<Stretch>) -> Result<NodeId, Excess> {
        self.steps += stretches.len();
        stretches.dedup_by(|later, earlier| {
            let is_same = later.1 == earlier.1;
            if is_same {
                earlier.0 = later.0;
            }
            is_same
        });
        let length = stretches.len();
        match () {
            _ if self.steps > MOST_STEPS.1 => Err(MOST_STEPS),
            _ if self.stretches > MOST_STRETCHES.1 => Err(MOST_STRETCHES),
            _ if length == 1 => Ok(stretches[0].1),
            _ => {
                let (index, is_new) = self.nodes.insert_full((cell, stretches.into()));
                self.stretches += if is_new { length } else { 0 };
                Ok(FIRST_NODE + index as NodeId)
            }
        }
    }

    /// `then` where `cell` has one of `states`, and no match elsewhere.
    pub fn test(&mut self, cell: usize, states: &States, then: NodeId) -> Result<NodeId, Excess> {
        let mut stretches = Vec::with_capacity(2 * states.len() + 1);
        for range in states {
            stretches.extend(range.start().checked_sub(1).map(|before| (before, NO_MATCH)));
            stretches.push((*range.end(), then));
        }
        if stretches.last().is_none_or(|&(last, _)| last < self.last_state) {
            stretches.push((self.last_state, NO_MATCH));
        }
        self.node(cell, stretches)
    }

    /// `first` where it matches, and `second` elsewhere.
    pub fn or_else(&mut self, first: NodeId, second: NodeId) -> Result<NodeId, Excess> {
        self.merge(first, second, &mut FxHashMap::default())
    }

    fn merge(
        &mut self,
        a: NodeId,
        b: NodeId,
        done: &mut FxHashMap<[NodeId; 2], NodeId>,
    ) -> Result<NodeId, Excess> {
        if a == NO_MATCH {
            return Ok(b);
        } else if a < FIRST_NODE || b == NO_MATCH || a == b {
            return Ok(a);
        } else if let Some(&merged) = done.get(&[a, b]) {
            return Ok(merged);
        } else if done.len() > MOST_STRETCHES.1 {
            return Err(MOST_STRETCHES);
        }
        let cell = self.cell(a).min(self.cell(b));
        let (mut stretches, mut at) = (Vec::new(), [0, 0]);
        while stretches.last().is_none_or(|&(last, _)| last < self.last_state) {
            let (in_a, in_b) = (self.stretch(a, cell, at[0]), self.stretch(b, cell, at[1]));
            let last = in_a.0.min(in_b.0);
            stretches.push((last, self.merge(in_a.1, in_b.1, done)?));
            at = [at[0] + usize::from(in_a.0 == last), at[1] + usize::from(in_b.0 == last)];
        }
        let merged = self.node(cell, stretches)?;
        done.insert([a, b], merged);
        Ok(merged)
    }

    /// The cell that a node asks about. An outcome comes after every cell.
    pub fn cell(&self, node: NodeId) -> usize {
        node.checked_sub(FIRST_NODE).map_or(usize::MAX, |index| self.nodes[index as usize].0)
    }

    /// A node that does not ask about `cell` is one stretch, which leads to itself.
    fn stretch(&self, node: NodeId, cell: usize, index: usize) -> Stretch {
        match self.cell(node) == cell {
            true => self.nodes[(node - FIRST_NODE) as usize].1[index],
            false => (self.last_state, node),
        }
    }

    /// Where each state of `cell` leads from a node.
    pub fn children(&self, node: NodeId, cell: usize) -> impl Iterator<Item = NodeId> {
        (0..=self.last_state).scan(0, move |index, state| {
            let (last, child) = self.stretch(node, cell, *index);
            *index += usize::from(state == last);
            Some(child)
        })
    }
}
