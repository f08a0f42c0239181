//! The items of a list, which grows at its end and shrinks at either, and always lies in one piece.

use std::ops::{Deref, DerefMut, Range};

#[derive(Debug, Default)]
pub struct Items {
    store: Vec<i64>,
    /// The part of the store that is in use.
    span: Range<usize>,
}

impl Items {
    pub const EMPTY: Self = Self { store: Vec::new(), span: 0..0 };

    /// How many numbers it has memory for.
    pub fn capacity(&self) -> usize {
        self.store.len()
    }

    #[inline]
    pub fn push(&mut self, item: i64) {
        if self.span.end == self.store.len() {
            self.make_room();
        }
        self.store[self.span.end] = item;
        self.span.end += 1;
    }

    pub fn append(&mut self, items: &[i64]) {
        while self.span.end + items.len() > self.store.len() {
            self.make_room();
        }
        self.store[self.span.end..][..items.len()].copy_from_slice(items);
        self.span.end += items.len();
    }

    #[cold]
    fn make_room(&mut self) {
        if self.span.start > self.span.len() {
            self.store.copy_within(self.span.clone(), 0);
            self.span = 0..self.span.len();
        } else {
            self.store.resize((2 * self.store.len()).max(8), 0);
        }
    }

    /// Keeps only the items from `first` on, and at most `count` of them.
    #[inline]
    pub fn keep(&mut self, first: usize, count: usize) {
        let start = self.span.start + first.min(self.span.len());
        self.span = start..start + count.min(self.span.end - start);
    }

    /// The items, and the spare room after them.
    pub fn with_room(&mut self) -> &mut [i64] {
        &mut self.store[self.span.start..]
    }

    /// Takes some of [`with_room`](Self::with_room) as the items.
    pub fn claim(&mut self, part: Range<usize>) {
        self.span = self.span.start + part.start..self.span.start + part.end;
    }
}

impl Deref for Items {
    type Target = [i64];

    #[inline]
    fn deref(&self) -> &[i64] {
        &self.store[self.span.clone()]
    }
}

impl DerefMut for Items {
    #[inline]
    fn deref_mut(&mut self) -> &mut [i64] {
        &mut self.store[self.span.clone()]
    }
}

impl From<Vec<i64>> for Items {
    fn from(store: Vec<i64>) -> Self {
        Self { span: 0..store.len(), store }
    }
}

impl Clone for Items {
    fn clone(&self) -> Self {
        self.to_vec().into()
    }
}

impl Extend<i64> for Items {
    fn extend<I: IntoIterator<Item = i64>>(&mut self, items: I) {
        items.into_iter().for_each(|item| self.push(item));
    }
}
