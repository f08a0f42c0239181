//! Paints cells as hexagons. Each row lies half a cell further west than the one above, so that a cell touches
//! exactly its `hex` neighbours:
//!
//! ```text
//!    NW  N
//!  W  cell  E
//!     S  SE
//! ```

/// From one row's centres to the next, in widths of a cell.
const PITCH: f64 = 0.866_025_403_784_438_6;
/// From a hexagon's centre to its top.
const RADIUS: f64 = 0.5 / PITCH;

#[derive(Clone, Copy)]
pub struct Hexagons {
    /// The columns and the rows.
    pub cells: [u64; 2],
    /// The pixels from one side of a hexagon to the other.
    pub scale: u64,
}

impl Hexagons {
    /// The picture's width and height.
    pub fn pixels(self) -> [u64; 2] {
        let [columns, rows] = self.cells.map(|cells| cells as f64);
        let sides = [columns + (rows - 1.0) / 2.0, (rows - 1.0) * PITCH + 2.0 * RADIUS];
        sides.map(|side| (side * self.scale as f64).ceil() as u64)
    }

    /// The position in reading order of the cell whose centre is nearest a pixel, if that is one of the cells.
    pub fn cell_at(self, x: usize, y: usize) -> Option<usize> {
        let [columns, rows] = self.cells.map(|cells| cells as f64);
        let [across, down] = [x, y].map(|pixel| (pixel as f64 + 0.5) / self.scale as f64);
        let above = ((down - RADIUS) / PITCH).floor();
        let [upper, lower] = [above, above + 1.0].map(|y| {
            let along = across - (rows - 1.0 - y) / 2.0;
            let (x, rise) = (along.floor(), down - RADIUS - y * PITCH);
            ((along - x - 0.5).powi(2) + rise * rise, x, y)
        });
        let (_, x, y) = if upper.0 <= lower.0 { upper } else { lower };
        ((0.0..columns).contains(&x) && (0.0..rows).contains(&y)).then_some((y * columns + x) as usize)
    }
}
