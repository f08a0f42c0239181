//! Where the vertices of a search wait their turn, each as one number.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::engine::store::layout::set_bit;

/// With dearer edges than this, finding the next bucket could cost more than a heap does.
pub const MOST_BUCKETS: u64 = 1 << 12;

pub trait Queue {
    /// Adds an item if it `is_wanted`, which is hard to predict.
    fn offer(&mut self, distance: u64, item: usize, is_wanted: bool);

    /// Trades a spent bucket for some of the nearest items, and gives their distance. None is nearer than `least`.
    fn take(&mut self, least: u64, bucket: &mut Bucket) -> Option<u64>;
}

#[derive(Clone, Default)]
pub struct Bucket {
    store: Vec<usize>,
    count: usize,
}

impl Bucket {
    pub fn items(&self) -> &[usize] {
        &self.store[..self.count]
    }

    #[cold]
    fn grow(&mut self) {
        self.store.resize(2 * self.store.len() + 4, 0);
    }
}

/// A bucket for each distance from the present one on, and a bit for each that may hold any item.
pub struct Ring {
    buckets: Vec<Bucket>,
    filled: Vec<u64>,
}

impl Ring {
    pub fn new(dearest: u64) -> Self {
        let count = (dearest as usize + 1).next_power_of_two();
        Self { buckets: vec![Bucket::default(); count], filled: vec![0; count.div_ceil(64)] }
    }
}

impl Queue for Ring {
    #[inline(always)]
    fn offer(&mut self, distance: u64, item: usize, is_wanted: bool) {
        let position = distance as usize & (self.buckets.len() - 1);
        let bucket = &mut self.buckets[position];
        if bucket.count == 0 {
            self.filled[position / 64] |= u64::from(is_wanted) << (position % 64);
        }
        if bucket.count >= bucket.store.len() {
            bucket.grow();
        }
        bucket.store[bucket.count] = item;
        bucket.count += usize::from(is_wanted);
    }

    #[inline(always)]
    fn take(&mut self, least: u64, bucket: &mut Bucket) -> Option<u64> {
        let Self { buckets, filled } = self;
        let (first, words) = (least as usize & (buckets.len() - 1), filled.len());
        let (mut ahead, mut word) = (0, filled[first / 64] & u64::MAX << (first % 64));
        while word == 0 {
            ahead = Some(ahead + 1).filter(|&ahead| ahead <= words)?;
            word = filled[(first / 64 + ahead) & (words - 1)];
        }
        let position = ((first / 64 + ahead) & (words - 1)) * 64 + word.trailing_zeros() as usize;
        set_bit(filled, position, false);
        bucket.count = 0;
        std::mem::swap(&mut buckets[position], bucket);
        Some(least + (position.wrapping_sub(first) & (buckets.len() - 1)) as u64)
    }
}

pub type Heap = BinaryHeap<Reverse<(u64, usize)>>;

impl Queue for Heap {
    #[inline(always)]
    fn offer(&mut self, distance: u64, item: usize, is_wanted: bool) {
        if is_wanted {
            self.push(Reverse((distance, item)));
        }
    }

    fn take(&mut self, _: u64, bucket: &mut Bucket) -> Option<u64> {
        let Reverse((distance, item)) = self.pop()?;
        bucket.store.splice(.., [item]);
        bucket.count = 1;
        Some(distance)
    }
}
