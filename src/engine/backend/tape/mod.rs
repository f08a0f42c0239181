//! Runs netlists: link one to a tape for a layout, then sweep the tape over the blocks that need it.

pub mod dense;
pub mod leap;
pub mod link;
pub mod marks;
pub mod simd;
pub mod sweep;
pub mod tiled;
