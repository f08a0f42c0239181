//! A rewrite: small pictures that replace small pictures, with every turn and mirror spelt out.

use std::sync::Arc;

use super::{NodeId, SlotId, VarId};
use crate::base::diagnostic::Span;
use crate::grid::geometry::Point;

/// The greatest weight. Totals of such weights fit in 64 bits on any grid that memory holds.
pub const MOST_WEIGHT: i64 = 1_000_000_000;

/// Finds the matches of its ways, and carries out those that [`super::semantics::rewrite`] chooses.
#[derive(Debug)]
pub struct Rewrite {
    /// No other rewrite has it. It is below [`super::Program::rewrites`].
    pub id: usize,
    pub ways: Vec<Way>,
    /// Whether it takes as many matches as do not overlap, or else one.
    pub is_all: bool,
    /// A scalar: the key of its draw.
    pub key: NodeId,
    /// Is set to whether there was a match.
    pub matched: VarId,
}

/// A pair of pictures in one position. Its fields are read at its *anchor*, which its offsets start from.
#[derive(Clone, Debug)]
pub struct Way {
    /// Each cell of the first picture, in the order that they are written.
    pub tests: Vec<Test>,
    pub writes: Vec<(Point, Arc<Symbol>)>,
    /// Where every test passes.
    pub fits: NodeId,
    /// A field, or 1. It is 0 where a condition fails.
    pub weight: NodeId,
    /// `weight` where the picture fits, and 0 elsewhere.
    pub matches: NodeId,
    /// A scalar that multiplies every weight. Either this or `weight` is a bool.
    pub scale: NodeId,
    pub span: Span,
}

/// A cell that must be on the grid, and have the values of one of the symbols if there are any.
#[derive(Clone, Debug)]
pub struct Test {
    pub offset: Point,
    pub symbols: Arc<[Arc<Symbol>]>,
}

/// A character of the legend, as a value for each layer that its rewrite concerns.
#[derive(Debug)]
pub struct Symbol {
    pub character: char,
    pub values: Vec<(SlotId, i64)>,
}

impl Test {
    /// Whether a cell of the grid passes, given its value in any layer.
    #[inline]
    pub fn passes(&self, mut value: impl FnMut(SlotId) -> i64) -> bool {
        let mut holds = |symbol: &Symbol| symbol.values.iter().all(|&(slot, wanted)| value(slot) == wanted);
        self.symbols.is_empty() || self.symbols.iter().any(|symbol| holds(symbol))
    }
}
