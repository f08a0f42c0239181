//! The core program: what the checker makes of a rule file, and all that the script and the engines see of it.
//!
//! Names, defs and families are gone. Every value is an `i64`: a bool is 0 or 1, an enum is its position, a [`Decimal`] is its code, a point
//! is a value for each axis, and a list of points or records is a list for each of their parts. Every operation is total. Where the language has an absent value the checker builds a second node
//! that says where it is known, and where it has an error the checker puts a [`Check`] before the statement.

pub mod analysis;
mod decimal;
mod interval;
mod items;
mod node;
mod nodes;
pub mod note;
mod rewrite;
pub mod section;
pub mod semantics;
mod shorthand;
mod statement;
mod vars;

pub use decimal::{Decimal, DecimalOp, MOST_PLACES};
pub use interval::Interval;
pub use items::Items;
pub use node::*;
pub use nodes::Nodes;
pub use note::Note;
pub use rewrite::*;
pub use shorthand::balanced;
pub use statement::*;
pub use vars::Vars;

use std::sync::Arc;

use crate::base::diagnostic::{Diagnostic, Span};
use crate::grid::geometry::{AXES, Point, Shape};

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident,)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(pub u32);

        impl $name {
            #[inline]
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}

ids! {
    /// An expression. A node's operands always have lower ids than it has.
    NodeId,
    /// A stored field.
    SlotId,
    /// A stored scalar.
    VarId,
    /// Actions that follow one another.
    BatchId,
    /// A rule, expanded for one shape of grid.
    RuleId,
}

impl VarId {
    /// The number of completed steps.
    pub const STEP: Self = Self(0);
    pub const SEED: Self = Self(1);
    /// The grid's size on each axis.
    pub const SIZE: [Self; AXES] = [Self(2), Self(3), Self(4), Self(5)];
    /// How many variables the script keeps up to date itself. They come first in [`Program::vars`].
    pub const BUILT_IN: usize = 6;
}

#[derive(Clone, Debug)]
pub struct Program {
    pub nodes: Nodes,
    pub slots: Vec<Storage>,
    pub vars: Vec<Storage>,
    pub batches: Vec<Vec<Action>>,
    pub rules: Vec<Rule>,
    /// How many rewrites it has.
    pub rewrites: usize,
    /// The rules that can be stepped on the top-level grid, in the file's order.
    pub steppable: Vec<RuleId>,
    pub shape: Shape,
    /// The size that the file states. Without one the grid takes the input's.
    pub size: Option<Point>,
    /// The file's `grid` statement.
    pub grid_span: Span,
    /// The name that other programs have for the rule.
    pub known_as: Option<(String, Span)>,
    /// Each entry's position is its state number in a pattern file.
    pub legend: Vec<LegendEntry>,
    /// The `input` block.
    pub input: Option<Vec<Row>>,
    /// What each `read` takes of the input. Without any, the input is one grid.
    pub sections: Vec<section::Section>,
    /// The two ends of each mask that is a straight line, so that an engine need visit no other cell.
    pub lines: rustc_hash::FxHashMap<NodeId, [Cell; 2]>,
    /// Each `param`, with the value in force as `--set` would spell it.
    pub params: Vec<(String, String)>,
    /// The top-level statements before the first one that runs or reports.
    pub setup: Block,
    /// The remaining top-level statements.
    pub main: Block,
    /// In the file's order.
    pub measures: Vec<Measure>,
    /// How the top-level grid is drawn.
    pub drawing: Drawing,
    /// The position of the legend entry that draws each cell, whatever `draw` says; `legend.len()` if none does.
    pub state: NodeId,
    /// Where any layer is not blank.
    pub occupied: NodeId,
    /// How many such cells there are.
    pub population: NodeId,
    /// The warnings that every run gives.
    pub hazards: Vec<Diagnostic>,
}

impl Program {
    /// For a copy of a world. One that has no threads of its own is on a thread beside others, and gets a copy of a
    /// small program, so that they do not fight over the count of its owners.
    pub fn for_fork(this: &Arc<Self>, threaded: bool) -> Arc<Self> {
        if threaded || this.nodes.count() > 4096 { this.clone() } else { Arc::new(Self::clone(this)) }
    }

    pub fn slot(&self, slot: SlotId) -> &Storage {
        &self.slots[slot.index()]
    }

    /// Each layer that the legend names, or else `all`, with its value for each of the legend's entries.
    pub fn legend_values(&self, all: bool) -> impl Iterator<Item = (SlotId, Vec<i64>)> {
        let named: rustc_hash::FxHashSet<SlotId> =
            self.legend.iter().flat_map(|entry| &entry.values).map(|pair| pair.0).collect();
        self.layers().filter(move |slot| all || named.contains(slot)).map(|slot| {
            let value =
                |entry: &LegendEntry| entry.values.iter().find(|pair| pair.0 == slot).map(|pair| pair.1);
            (slot, self.legend.iter().map(|entry| value(entry).unwrap_or(self.slot(slot).blank())).collect())
        })
    }

    pub fn layers(&self) -> impl Iterator<Item = SlotId> {
        (0..self.slots.len() as u32).map(SlotId).filter(|&slot| self.slot(slot).role == Role::Declared)
    }
}

/// How a value is shown to the user.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Type {
    Bool,
    Int,
    Decimal,
    Enum(std::sync::Arc<[String]>),
    /// Only a variable can be one. Its range is that of its items.
    List(Box<Type>),
}

/// Why a slot or a variable exists.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// A layer, a `var` or an order's rotation: the state that a repeat compares.
    Declared,
    /// A top-level `let`, which a save keeps.
    Kept,
    /// Anything else. It is written before it is read, within one top-level statement.
    Scratch,
}

/// A slot, which stores a field and starts blank, or a variable, which stores a scalar and starts at 0.
#[derive(Clone, Debug)]
pub struct Storage {
    /// As the user would write it, such as `wind[N]`. No two `Declared` or `Kept` slots share one, nor two such variables.
    pub name: String,
    pub role: Role,
    pub ty: Type,
    pub range: Interval,
}

impl Storage {
    pub fn is_list(&self) -> bool {
        matches!(self.ty, Type::List(_))
    }

    /// The value of an empty cell: 0, or the lowest value of a range without 0.
    pub fn blank(&self) -> i64 {
        if self.range.contains(0) { 0 } else { self.range.low }
    }
}

#[derive(Clone, Debug)]
pub struct Rule {
    pub name: String,
    pub span: Span,
    pub body: Block,
}

/// A scalar that is worked out between steps, after `prelude` has been carried out.
#[derive(Clone, Debug)]
pub struct Measure {
    pub name: String,
    pub span: Span,
    pub prelude: Block,
    pub value: NodeId,
    /// Whether the value is not absent.
    pub known: NodeId,
    pub ty: Type,
}

/// Red, green and blue.
pub type Colour = [u8; 3];

/// The colour that is `part / whole` of the way from one to another, rounded towards the first.
pub fn blend(from: Colour, to: Colour, part: u64, whole: u64) -> Colour {
    let between = |from: i64, to: i64| from + (to - from) * part as i64 / whole as i64;
    [0, 1, 2].map(|channel| between(from[channel].into(), to[channel].into()) as u8)
}

/// A character, with the colour that the file gives it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Glyph {
    pub character: char,
    pub colour: Option<Colour>,
}

/// One character of the legend. Reading it leaves blank the layers that it does not name.
#[derive(Clone, Debug)]
pub struct LegendEntry {
    pub glyph: Glyph,
    pub values: Vec<(SlotId, i64)>,
}

/// One quoted row of a picture in a rule file.
#[derive(Clone, Debug)]
pub struct Row {
    /// Between the quotes.
    pub span: Span,
}

/// The legend and the `draw` block as one field. Evaluating it cannot fail a check.
#[derive(Clone, Debug)]
pub struct Drawing {
    /// Each cell's position in `glyphs`.
    pub glyph: NodeId,
    /// The legend's glyphs in its order, then `?`, then those that `draw` adds.
    pub glyphs: Vec<Glyph>,
}
