//! Finds a branch by its children.
//!
//! A hash table would read memory at random, and waiting for that is most of HashLife's time. But nodes that are made
//! together are mostly wanted together, so a branch is filed under the number of its newest child, where its
//! neighbours are too. Only those that find their drawer full go to a hash table.

use super::index::Index;
use super::store::{Id, LEAF};
use crate::engine::backend::tape::simd::equal_bytes;

const ROOM: usize = 12;

/// Some branches, each with a byte of its hash that is not 0. It is the size of a cache line.
#[derive(Clone, Copy, Default)]
#[repr(C)]
struct Drawer {
    tags: [u8; 16],
    ids: [Id; ROOM],
}

impl Drawer {
    /// The positions of the branches that may have this hash, as bits.
    #[inline(always)]
    fn matches(&self, hash: u32) -> u32 {
        equal_bytes(self.tags, tag(hash))
    }

    #[inline(always)]
    fn is_full(&self) -> bool {
        self.tags[ROOM - 1] != 0
    }
}

#[inline(always)]
fn tag(hash: u32) -> u8 {
    (hash as u8).max(1)
}

/// Where some children's parent is filed.
#[derive(Clone, Copy, Default)]
pub struct Key {
    hash: u32,
    newest: Id,
}

impl Key {
    #[inline(always)]
    pub fn new([a, b, c, d]: [Id; 4], hash: u32) -> Self {
        Self { hash, newest: a.max(b).max(c.max(d)) }
    }

    /// The kind of drawer, and its position. Leaves have more parents, so only branches share drawers.
    #[inline(always)]
    fn place(self) -> (usize, usize) {
        let kind = self.newest / LEAF;
        (kind as usize, ((self.newest % LEAF) >> (1 - kind)) as usize)
    }
}

pub struct Parents {
    /// Under branches, and under leaves.
    drawers: [Vec<Drawer>; 2],
    rest: Index,
}

impl Default for Parents {
    fn default() -> Self {
        Self { drawers: [(); 2].map(|()| vec![Drawer::default()]), rest: Index::default() }
    }
}

impl Parents {
    pub fn bytes(&self) -> usize {
        self.drawers.iter().map(|drawers| size_of_val(&drawers[..])).sum::<usize>() + self.rest.bytes()
    }

    /// Makes room for the parents of a new node. Nodes of each kind come in order.
    #[inline(always)]
    pub fn admit(&mut self, node: Id) {
        let (kind, drawer) = Key::new([node; 4], 0).place();
        if drawer == self.drawers[kind].len() {
            self.drawers[kind].push(Drawer::default());
        }
    }

    /// The branch that a search most likely finds, or any other. It starts to fetch the rest of what that will read.
    #[inline(always)]
    pub fn guess(&self, key: Key) -> Id {
        let (kind, at) = key.place();
        let drawer = &self.drawers[kind][at];
        let found = drawer.matches(key.hash).trailing_zeros() as usize;
        self.rest.expect(if found >= ROOM && drawer.is_full() { key.hash } else { 0 });
        drawer.ids[found.min(ROOM - 1)]
    }

    /// The branch with this key that `is_same` knows, or else `next`, which is then filed.
    #[inline(always)]
    pub fn find(&mut self, key: Key, next: Id, is_same: impl Fn(Id) -> bool) -> Id {
        let (kind, at) = key.place();
        let drawer = &mut self.drawers[kind][at];
        let mut matches = drawer.matches(key.hash);
        while let Some(&id) = drawer.ids.get(matches.trailing_zeros() as usize) {
            if is_same(id) {
                return id;
            }
            matches &= matches - 1;
        }
        if drawer.is_full() {
            return self.rest.find(key.hash, next, is_same);
        }
        let free = equal_bytes(drawer.tags, 0).trailing_zeros() as usize;
        (drawer.tags[free], drawer.ids[free]) = (tag(key.hash), next);
        next
    }
}
