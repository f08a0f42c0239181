//! Squares of cells, each stored once, with what is known to become of them.
//!
//! A node of level `k` is a square of side `2^k`. Those of the lowest level are leaves, which hold a plane for each
//! bit of the state. The others are branches. Node 0, at any level, is all background.

use rustc_hash::FxHashMap;

use super::index::{self, Index};
use super::parents::{Key, Parents};
use super::stride::StrideId;
use crate::engine::backend::tape::simd::prefetch;

pub type Id = u32;

/// Leaves and branches are counted apart, and a leaf's number has this bit too.
pub const LEAF: Id = 1 << 31;

/// What an entry of a hash map may cost, just as that doubles.
const MAP_BYTES: usize = 48;

#[derive(Clone, Copy, Default)]
struct Branch {
    /// In reading order.
    children: [Id; 4],
    /// What the middle of the square becomes in that stride, if there is one.
    result: Id,
    stride: Option<StrideId>,
}

pub struct Store {
    pub leaf_level: u32,
    leaf_words: usize,
    leaves: Vec<u64>,
    leaf_count: usize,
    leaf_index: Index,
    branches: Vec<Branch>,
    parents: Parents,
    /// The results for which their branches had no room.
    other_results: FxHashMap<(Id, StrideId), Id>,
}

/// The two halves of a product, joined. Each bit depends on most bits of both factors.
#[inline(always)]
fn scramble(a: u64, b: u64) -> u64 {
    let product = u128::from(a ^ 0x9e37_79b9_7f4a_7c15) * u128::from(b ^ 0xbf58_476d_1ce4_e5b9);
    product as u64 ^ (product >> 64) as u64
}

#[inline(always)]
fn key_of(children: [Id; 4]) -> Key {
    let (north, south) = pairs(children);
    Key::new(children, (scramble(north, south).wrapping_mul(0x94d0_49bb_1331_11eb) >> 32) as u32)
}

/// Four children as two words, which stay in registers.
#[inline(always)]
fn pairs([a, b, c, d]: [Id; 4]) -> (u64, u64) {
    (u64::from(a) | u64::from(b) << 32, u64::from(c) | u64::from(d) << 32)
}

#[inline(always)]
fn hash_words(words: &[u64]) -> u32 {
    let (pairs, odd) = words.as_chunks();
    let mixed = |hash: u64, &[a, b]: &[u64; 2]| (hash.rotate_left(23) ^ scramble(a, b)).wrapping_mul(5);
    (scramble(pairs.iter().fold(0, mixed), odd.first().copied().unwrap_or(0)) >> 32) as u32
}

/// The positions of a word's set bits.
#[inline(always)]
pub fn bits(mut word: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = std::num::NonZero::new(word)?.trailing_zeros();
        word &= word - 1;
        Some(lowest as usize)
    })
}

impl Store {
    pub fn new(leaf_level: u32, planes: usize) -> Self {
        let leaf_words = planes << (2 * leaf_level - 6);
        Self {
            leaf_level,
            leaf_words,
            leaves: vec![0; leaf_words],
            leaf_count: 0,
            leaf_index: Index::default(),
            branches: vec![Branch::default()],
            parents: Parents::default(),
            other_results: FxHashMap::default(),
        }
    }

    pub fn bytes(&self) -> u64 {
        let nodes = size_of_val(&self.leaves[..]) + size_of_val(&self.branches[..]);
        (nodes + self.leaf_index.bytes() + self.parents.bytes() + self.other_results.len() * MAP_BYTES) as u64
    }

    pub fn leaf_words(&self) -> usize {
        self.leaf_words
    }

    #[inline(always)]
    pub fn words(&self, leaf: Id) -> &[u64] {
        &self.leaves[(leaf & !LEAF) as usize * self.leaf_words..][..self.leaf_words]
    }

    #[inline(always)]
    pub fn children(&self, branch: Id) -> [Id; 4] {
        self.branches[branch as usize].children
    }

    #[inline(always)]
    pub fn children_of_each(&self, [a, b, c, d]: [Id; 4]) -> [[Id; 4]; 4] {
        [self.children(a), self.children(b), self.children(c), self.children(d)]
    }

    #[inline(always)]
    pub fn leaf(&mut self, words: &[u64]) -> Id {
        if words.iter().fold(0, |any, word| any | word) == 0 {
            return 0;
        }
        let leaves = &self.leaves;
        let is_same = |id: Id| {
            let known = &leaves[id as usize * words.len()..][..words.len()];
            (0..words.len()).fold(0, |differing, at| differing | known[at] ^ words[at]) == 0
        };
        let next = self.leaf_count as Id + 1;
        let id = self.leaf_index.find(hash_words(words), next, is_same);
        if id == next {
            self.leaves.extend_from_slice(words);
            self.leaf_count += 1;
            self.parents.admit(id | LEAF);
        }
        id | LEAF
    }

    /// Joins several fours. Each waits for memory twice, and this way all wait together.
    #[inline(always)]
    pub fn join_each<const N: usize>(&mut self, squares: [[Id; 4]; N]) -> [Id; N] {
        let (mut keys, mut ids, mut wrong) = ([Key::default(); N], [0; N], 0u32);
        for at in 0..N {
            keys[at] = key_of(squares[at]);
            ids[at] = if pairs(squares[at]) == (0, 0) { 0 } else { self.parents.guess(keys[at]) };
        }
        for at in 0..N {
            wrong |= u32::from(!self.has_children(ids[at], pairs(squares[at]))) << at;
        }
        for at in bits(wrong) {
            ids[at] = self.find(pairs(squares[at]), keys[at]);
        }
        ids
    }

    #[inline(always)]
    pub fn join(&mut self, children: [Id; 4]) -> Id {
        if pairs(children) == (0, 0) { 0 } else { self.find(pairs(children), key_of(children)) }
    }

    #[inline(always)]
    fn has_children(&self, branch: Id, (north, south): (u64, u64)) -> bool {
        let own = pairs(self.children(branch));
        (own.0 ^ north) | (own.1 ^ south) == 0
    }

    /// The branch with these children, of which some are not 0.
    #[inline(never)]
    fn find(&mut self, (north, south): (u64, u64), key: Key) -> Id {
        let next = self.branches.len() as Id;
        let id =
            self.parents.find(key, next, |id| pairs(self.branches[id as usize].children) == (north, south));
        if id == next {
            let children = [north as Id, (north >> 32) as Id, south as Id, (south >> 32) as Id];
            self.parents.admit(id);
            self.branches.push(Branch { children, ..Branch::default() });
        }
        id
    }

    /// The results that some branches hold themselves, and a bit for each that holds none for this stride.
    #[inline(always)]
    pub fn own_results<const N: usize>(&self, branches: &[Id; N], stride: StrideId) -> ([Id; N], u32) {
        let (mut results, mut missing) = ([0; N], 0);
        for at in 0..N {
            let known = &self.branches[branches[at] as usize];
            results[at] = known.result;
            missing |= u32::from((known.stride != Some(stride)) & (branches[at] != 0)) << at;
        }
        (results, missing)
    }

    /// Starts to fetch the children of a branch that is soon to be worked out.
    #[inline(always)]
    pub fn expect(&self, branch: Id) {
        let children = self.children(branch);
        if children.iter().fold(0, |any, child| any | child) < LEAF {
            children.iter().for_each(|&child| prefetch(&self.branches[child as usize]));
        } else {
            for child in children {
                let words = self.words(child);
                [0, words.len() / 2, words.len() - 1].iter().for_each(|&at| prefetch(&words[at]));
            }
        }
    }

    #[inline(always)]
    pub fn result(&self, branch: Id, stride: StrideId) -> Option<Id> {
        let known = &self.branches[branch as usize];
        match known.stride? {
            own if own == stride => Some(known.result),
            own if stride.is_longest() && !own.is_longest() => None,
            _ => self.other_results.get(&(branch, stride)).copied(),
        }
    }

    /// A branch keeps the result of its longest stride, which is the one most asked for.
    #[inline]
    pub fn remember(&mut self, branch: Id, mut stride: StrideId, mut result: Id) {
        let known = &mut self.branches[branch as usize];
        if known.stride.is_none_or(|own| stride.is_longest() && !own.is_longest()) {
            std::mem::swap(&mut known.result, &mut result);
            let Some(own) = known.stride.replace(stride) else { return };
            stride = own;
        }
        self.other_results.insert((branch, stride), result);
    }

    /// Keeps a root, and some nodes with their results for a stride. While less than a third is kept, it also keeps
    /// what those become. It drops the rest, and returns the root's new number.
    pub fn collect(&mut self, root: Id, pinned: &[(Id, StrideId)]) -> Id {
        let counts = [self.branches.len() - 1, self.leaf_count];
        let results: Vec<_> =
            pinned.iter().filter_map(|&(id, stride)| Some((id, stride, self.result(id, stride)?))).collect();
        let room = self.bytes() / 3;
        (self.leaf_index, self.parents, self.other_results, self.leaf_count) = Default::default();
        let mut kept = Kept { numbers: counts.map(|count| vec![0; count + 1]), bytes: 0 };
        let needed = pinned.iter().map(|pin| pin.0).chain(results.iter().map(|known| known.2));
        needed.chain([root]).for_each(|id| kept.mark(self, id));
        for (id, branch) in self.branches.iter().enumerate() {
            if kept.numbers[0][id] != 0 && kept.bytes < room {
                kept.mark(self, branch.result);
            }
        }
        for numbers in &mut kept.numbers {
            numbers.iter_mut().filter(|mark| **mark != 0).zip(1..).for_each(|(mark, number)| *mark = number);
        }
        for (old, new) in kept.moves(LEAF) {
            let words = self.leaf_words;
            self.leaves.copy_within(old * words..(old + 1) * words, new * words);
            self.leaf_index.find(hash_words(&self.leaves[new * words..][..words]), new as Id, |_| false);
            self.parents.admit(new as Id | LEAF);
            self.leaf_count = new;
        }
        for (old, new) in kept.moves(0) {
            let Branch { children, result, stride } = self.branches[old];
            let (children, survivor) = (children.map(|id| kept.renumbered(id)), kept.renumbered(result));
            self.branches[new] = Branch {
                children,
                result: survivor,
                stride: stride.filter(|_| survivor != 0 || result == 0),
            };
            self.parents.find(key_of(children), new as Id, |_| false);
            self.parents.admit(new as Id);
        }
        self.leaves.truncate((self.leaf_count + 1) * self.leaf_words);
        self.branches.truncate(kept.moves(0).count() + 1);
        self.leaves.shrink_to_fit();
        self.branches.shrink_to_fit();
        for (id, stride, result) in results {
            if self.result(kept.renumbered(id), stride).is_none() {
                self.remember(kept.renumbered(id), stride, kept.renumbered(result));
            }
        }
        kept.renumbered(root)
    }
}

/// The nodes that a collection keeps.
struct Kept {
    /// For each branch and each leaf, 0 unless it is kept, and in the end its new position.
    numbers: [Vec<Id>; 2],
    bytes: u64,
}

impl Kept {
    /// Keeps a node and those below it.
    fn mark(&mut self, store: &Store, id: Id) {
        if id == 0 || std::mem::replace(&mut self.numbers[(id / LEAF) as usize][(id % LEAF) as usize], 1) != 0
        {
            return;
        }
        self.bytes +=
            (index::ENTRY_BYTES + if id < LEAF { size_of::<Branch>() } else { 8 * store.leaf_words }) as u64;
        if id < LEAF {
            store.children(id).into_iter().for_each(|child| self.mark(store, child));
        }
    }

    /// The old and the new position of each node of one kind.
    fn moves(&self, kind: Id) -> impl Iterator<Item = (usize, usize)> {
        let numbers = self.numbers[(kind / LEAF) as usize].iter().enumerate();
        numbers.filter(|&(_, &new)| new != 0).map(|(old, &new)| (old, new as usize))
    }

    /// A node's new number, or 0 if it is gone.
    fn renumbered(&self, id: Id) -> Id {
        let new = self.numbers[(id / LEAF) as usize][(id % LEAF) as usize];
        if new == 0 { 0 } else { new | id & LEAF }
    }
}
