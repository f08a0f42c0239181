//! What a file's `read` statements expect of its input. Whatever is read goes into lists, an item for each line.

use super::VarId;
use crate::base::diagnostic::Span;

/// One `read`, which takes the lines up to a blank one.
#[derive(Clone, Debug)]
pub struct Section {
    pub content: Content,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Content {
    /// The world's own cells.
    Grid,
    /// All the remaining sections. Each adds its width, its height and where its cells start to `frames`, and each
    /// cell's position in the legend to `cells`, in reading order. [`number_lists`] take the rest.
    Grids { frames: [VarId; 3], cells: VarId },
    /// Text that fits a template: line by line, or else all as one.
    Text { pieces: Vec<Piece>, is_lines: bool },
}

#[derive(Clone, Debug)]
pub enum Piece {
    Literal(String),
    Hole(Hole),
    /// One or more of some holes in a row. `extent` is told where they start in their lists, and how many they are.
    Repeat {
        holes: Vec<Hole>,
        separator: String,
        extent: [VarId; 2],
    },
}

#[derive(Clone, Debug)]
pub struct Hole {
    pub filling: Filling,
    /// Each takes one of the numbers that the hole gives.
    pub lists: Vec<VarId>,
}

#[derive(Clone, Debug)]
pub enum Filling {
    /// A whole number for each list, with commas between them.
    Numbers,
    /// The longest of these words that fits, with its numbers. The first part says what they are, for an error.
    Choice(String, Vec<(String, Vec<i64>)>),
    /// Letters, digits and `_`, which go into this list. It gives where they start, and how many they are.
    Word(VarId),
}

/// For the cells of several grids that are written as numbers: their positions in `cells`, and those numbers. Each is
/// the value of the one layer that the cell's entry in the legend sets, or else of the first.
pub fn number_lists(cells: VarId) -> [VarId; 2] {
    [VarId(cells.0 + 1), VarId(cells.0 + 2)]
}
