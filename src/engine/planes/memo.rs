//! Keeps a result for as long as what it was computed from stays the same.

use std::hash::Hash;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::board::Board;
use crate::engine::Vars;
use crate::ir::{NodeId, SlotId, VarId};

/// The stamps of the slots that a node reads, and the values of its variables.
pub type Stamps = SmallVec<[u64; 4]>;

pub struct Memo<K, V>(FxHashMap<K, Entry<V>>);

struct Entry<V> {
    reads: (Vec<SlotId>, Vec<VarId>),
    /// With the space's version when it was computed.
    kept: Option<(V, Stamps, (u64, usize))>,
}

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(FxHashMap::default())
    }
}

impl<K: Clone + Eq + Hash, V: Clone> Memo<K, V> {
    /// The result, if nothing that the roots read has changed; or else the stamps to keep a new one under.
    #[inline]
    pub fn get(
        &mut self,
        key: &K,
        roots: impl IntoIterator<Item = NodeId>,
        board: &Board,
        vars: &Vars,
    ) -> Result<V, Stamps> {
        let Entry { reads, kept } = match self.0.get_mut(key) {
            Some(entry) => entry,
            None => self
                .0
                .entry(key.clone())
                .or_insert(Entry { reads: board.program.nodes.reads(roots), kept: None }),
        };
        let slots = reads
            .0
            .iter()
            .map(|slot| board.state.slots[slot.index()].as_ref().map_or(0, |field| field.stamp));
        let stamps: Stamps = slots.chain(reads.1.iter().map(|var| vars[var.index()] as u64)).collect();
        kept.take_if(|(_, then, version)| *then != stamps || *version != board.state.space.version());
        kept.as_ref().map(|(value, ..)| value.clone()).ok_or(stamps)
    }

    pub fn put(&mut self, key: &K, value: V, stamps: Stamps, board: &Board) {
        if let Some(entry) = self.0.get_mut(key) {
            entry.kept = Some((value, stamps, board.state.space.version()));
        }
    }

    pub fn forget(&mut self) {
        self.0.values_mut().for_each(|entry| entry.kept = None);
    }
}
