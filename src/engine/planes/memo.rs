//! Keeps a result for as long as what it was computed from stays the same.

use std::hash::Hash;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::board::Board;
use crate::engine::Vars;
use crate::ir::{NodeId, SlotId, VarId};

/// The stamps of the slots that a node reads, and the values of its variables.
pub type Stamps = SmallVec<[u64; 4]>;

#[derive(Clone)]
pub struct Memo<K, V>(FxHashMap<K, Entry<V>>);

#[derive(Clone)]
struct Entry<V> {
    reads: (Vec<SlotId>, Vec<VarId>),
    kept: Option<Kept<V>>,
}

/// With the stamps and the space's version when it was computed.
type Kept<V> = (V, Stamps, (u64, usize));

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(FxHashMap::default())
    }
}

impl<K: Copy + Eq + Hash, V: Clone> Memo<K, V> {
    /// The place for a result, which is empty if anything that the roots read has changed, and the present stamps.
    #[inline]
    fn place(
        &mut self,
        key: &K,
        roots: impl IntoIterator<Item = NodeId>,
        (board, vars): (&Board, &Vars),
    ) -> (&mut Option<Kept<V>>, Stamps) {
        let new = || Entry { reads: board.program.nodes.reads(roots), kept: None };
        let (Entry { reads, kept }, mut stamps) = (self.0.entry(*key).or_insert_with(new), Stamps::new());
        for slot in &reads.0 {
            stamps.push(board.state.slots[slot.index()].as_ref().map_or(0, |field| field.stamp));
        }
        reads.1.iter().for_each(|var| stamps.push(vars[var.index()] as u64));
        kept.take_if(|(_, then, version)| {
            !then.iter().eq(&stamps) || *version != board.state.space.version()
        });
        (kept, stamps)
    }

    /// The result, if nothing that the roots read has changed; or else the stamps to keep a new one under.
    #[inline]
    pub fn get(
        &mut self,
        key: &K,
        roots: impl IntoIterator<Item = NodeId>,
        board: &Board,
        vars: &Vars,
    ) -> Result<V, Stamps> {
        let (kept, stamps) = self.place(key, roots, (board, vars));
        kept.as_ref().map(|(value, ..)| value.clone()).ok_or(stamps)
    }

    /// The same result, to be changed; or else a new one.
    #[inline]
    pub fn get_or_put(
        &mut self,
        key: &K,
        roots: impl IntoIterator<Item = NodeId>,
        world @ (board, _): (&Board, &Vars),
        new: impl FnOnce() -> V,
    ) -> &mut V {
        let (kept, stamps) = self.place(key, roots, world);
        &mut kept.get_or_insert_with(|| (new(), stamps, board.state.space.version())).0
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
