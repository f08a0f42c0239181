//! Where the vertices of a search wait their turn, each as one number.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::engine::store::layout::set_bit;

/// With dearer edges than this, finding the next bucket could cost more than a heap does.
pub const MOST_BUCKETS: u64 = 1 << 12;

pub trait Queue {
    fn offer(&mut self, distance: u64, item: usize);

    /// Trades a spent bucket for some of the nearest items, and gives their distance. None is nearer than `least`.
    fn take(&mut self, least: u64, bucket: &mut Vec<usize>) -> Option<u64>;
}

/// A bucket for each distance from the present one on, and a bit for each that may hold any item.
pub struct Ring {
    buckets: Vec<Vec<usize>>,
    filled: Vec<u64>,
}

impl Ring {
    pub fn new(dearest: u64) -> Self {
        let count = (dearest as usize + 1).next_power_of_two();
        Self { buckets: vec![Vec::new(); count], filled: vec![0; count.div_ceil(64)] }
    }
}

impl Queue for Ring {
    #[inline(always)]
    fn offer(&mut self, distance: u64, item: usize) {
        let position = distance as usize & (self.buckets.len() - 1);
        let items = &mut self.buckets[position];
        if items.is_empty() {
            self.filled[position / 64] |= 1 << (position % 64);
        }
        items.push(item);
    }

    #[inline(always)]
    fn take(&mut self, least: u64, bucket: &mut Vec<usize>) -> Option<u64> {
        let Self { buckets, filled } = self;
        let (first, words) = (least as usize & (buckets.len() - 1), filled.len());
        let (mut ahead, mut word) = (0, filled[first / 64] & u64::MAX << (first % 64));
        while word == 0 {
            ahead = Some(ahead + 1).filter(|&ahead| ahead <= words)?;
            word = filled[(first / 64 + ahead) & (words - 1)];
        }
        let position = ((first / 64 + ahead) & (words - 1)) * 64 + word.trailing_zeros() as usize;
        set_bit(filled, position, false);
        bucket.clear();
        std::mem::swap(&mut buckets[position], bucket);
        Some(least + (position.wrapping_sub(first) & (buckets.len() - 1)) as u64)
    }
}

pub type Heap = BinaryHeap<Reverse<(u64, usize)>>;

impl Queue for Heap {
    #[inline(always)]
    fn offer(&mut self, distance: u64, item: usize) {
        self.push(Reverse((distance, item)));
    }

    fn take(&mut self, _: u64, bucket: &mut Vec<usize>) -> Option<u64> {
        let Reverse((distance, item)) = self.pop()?;
        bucket.clear();
        bucket.push(item);
        Some(distance)
    }
}
