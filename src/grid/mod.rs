//! Cells and where they lie: the shapes of grids, and the sheet in which cells pass between stages.

pub mod array;
pub mod builder;
pub mod geometry;
pub mod number;
pub mod sheet;
pub mod tree;
pub mod window;
