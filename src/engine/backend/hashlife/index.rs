//! A hash table of things that are numbered from 1. It holds only their hashes and their numbers.
//!
//! A search reads one cache line of the table and then the thing that it finds, and growing reads nothing else.

use crate::engine::backend::tape::simd::prefetch;

/// What an entry may cost, just as the table doubles.
pub const ENTRY_BYTES: usize = 40;

pub struct Index {
    /// A hash above a number, or 0. A hash's high bits give its place, so doubling goes through memory in order.
    entries: Vec<u64>,
    count: usize,
}

impl Default for Index {
    fn default() -> Self {
        Self { entries: vec![0; 256], count: 0 }
    }
}

impl Index {
    pub fn bytes(&self) -> usize {
        self.count * ENTRY_BYTES
    }

    /// The number of the thing with this hash that `is_same` knows, or else `next`, which is then entered.
    #[inline(always)]
    pub fn find(&mut self, hash: u32, next: u32, is_same: impl Fn(u32) -> bool) -> u32 {
        let at = self.probe(hash, |entry| (entry >> 32) as u32 == hash && is_same(entry as u32));
        if self.entries[at] != 0 {
            return self.entries[at] as u32;
        }
        self.count += 1;
        self.entries[at] = u64::from(hash) << 32 | u64::from(next);
        if 8 * self.count > 5 * self.entries.len() {
            self.double();
        }
        next
    }

    /// Starts to fetch what a search for this hash will read.
    #[inline(always)]
    pub fn expect(&self, hash: u32) {
        prefetch(&self.entries[self.place(hash)]);
    }

    #[inline(always)]
    fn place(&self, hash: u32) -> usize {
        ((u64::from(hash) * self.entries.len() as u64) >> 32) as usize
    }

    /// The first place from the hash's own that is free or passes a test.
    #[inline(always)]
    fn probe(&self, hash: u32, is_wanted: impl Fn(u64) -> bool) -> usize {
        let mut at = self.place(hash);
        while self.entries[at] != 0 && !is_wanted(self.entries[at]) {
            at = (at + 1) & (self.entries.len() - 1);
        }
        at
    }

    #[cold]
    fn double(&mut self) {
        let larger = vec![0; 2 * self.entries.len()];
        for entry in std::mem::replace(&mut self.entries, larger).into_iter().filter(|&entry| entry != 0) {
            let at = self.probe((entry >> 32) as u32, |_| false);
            self.entries[at] = entry;
        }
    }
}
