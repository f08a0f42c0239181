//! How a number of steps is shared out among the levels of a tree.
//!
//! A node can take its middle as many steps ahead as its margin allows: its span. It does so in two halves, each
//! a stride of the level below, so a stride of any length is one pass over the tree. The halves are cut at multiples
//! of their spans, so that a world with a period of a power of two meets the same nodes from one jump to the next.

use std::hash::BuildHasherDefault;
use std::num::NonZero;
use std::ops::Range;

use indexmap::IndexSet;
use rustc_hash::{FxHashMap, FxHasher};

use super::automaton::Automaton;

/// A position among the strides, and in the lowest bit, whether the stride is its level's whole span.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct StrideId(NonZero<u32>);

impl StrideId {
    #[inline(always)]
    pub fn is_longest(self) -> bool {
        self.0.get() & 1 == 1
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Stride {
    /// At the lowest level that steps: so many steps of the rule itself.
    Base { phase: usize, steps: usize },
    /// Two strides of the level below, or only one.
    Halves(Option<StrideId>, StrideId),
}

#[derive(Default)]
pub struct Strides {
    all: IndexSet<Stride, BuildHasherDefault<FxHasher>>,
    /// By level and phase.
    longest: FxHashMap<(u32, usize), StrideId>,
}

impl std::ops::Index<StrideId> for Strides {
    type Output = Stride;

    #[inline(always)]
    fn index(&self, id: StrideId) -> &Stride {
        &self.all[id.0.get() as usize / 2 - 1]
    }
}

impl Strides {
    /// The stride that takes these steps of a level's span, the first of which is in `phase`.
    pub fn of(&mut self, automaton: &Automaton, level: u32, phase: usize, steps: Range<u128>) -> StrideId {
        let (Range { start, end }, span) = (steps, automaton.span(level));
        let is_longest = end - start == span;
        if is_longest && let Some(&id) = self.longest.get(&(level, phase)) {
            return id;
        }
        let half = span / 2;
        let mut below = |phase, steps| self.of(automaton, level - 1, phase, steps);
        let stride = if level == automaton.base_level {
            Stride::Base { phase, steps: (end - start) as usize }
        } else if end <= half {
            Stride::Halves(None, below(phase, start..end))
        } else if start >= half {
            Stride::Halves(None, below(phase, start - half..end - half))
        } else {
            let later = automaton.phase_after(phase, half - start);
            Stride::Halves(Some(below(phase, start..half)), below(later, 0..end - half))
        };
        let number = 2 * (self.all.insert_full(stride).0 as u32 + 1) + u32::from(is_longest);
        let id = StrideId(NonZero::new(number).expect("positions count from 1"));
        self.longest.extend(is_longest.then_some(((level, phase), id)));
        id
    }
}
