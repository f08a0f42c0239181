//! Cells, rectangles, and how a grid's edges join.
//!
//! Every point has four coordinates: `x` grows east, `y` south, then `z` and `w`. An axis that a grid does not
//! use is a walled one of size 1, so no code needs a case for each number of dimensions.

use std::array::from_fn;

pub const AXES: usize = 4;
pub const AXIS_NAMES: [&str; AXES] = ["x", "y", "z", "w"];
/// No coordinate is larger than this, so `x * x + y * y` cannot overflow.
pub const MAX_COORDINATE: i64 = 2_000_000_000;

/// A cell, or the offset from one cell to another.
pub type Point = [i64; AXES];
pub const ORIGIN: Point = [0; AXES];

pub fn add(a: Point, b: Point) -> Point {
    from_fn(|axis| a[axis] + b[axis])
}

pub fn negate(a: Point) -> Point {
    a.map(|c| -c)
}

/// The greater magnitude on each axis.
pub fn farthest(a: Point, b: Point) -> Point {
    from_fn(|axis| a[axis].abs().max(b[axis].abs()))
}

/// Sorts points as text is read: by `w`, `z`, `y`, then `x`.
pub fn reading_order([x, y, z, w]: Point) -> Point {
    [w, z, y, x]
}

/// The cells from `low` up to, but not including, `high`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Rect {
    pub low: Point,
    pub high: Point,
}

impl Rect {
    pub const EMPTY: Self = Self { low: ORIGIN, high: ORIGIN };

    /// A rectangle in the slice where `z` and `w` are 0.
    pub fn flat(x: i64, y: i64, width: i64, height: i64) -> Self {
        Self { low: [x, y, 0, 0], high: [x + width, y + height, 1, 1] }
    }

    pub fn cell(cell: Point) -> Self {
        Self { low: cell, high: cell.map(|c| c + 1) }
    }

    pub fn is_empty(&self) -> bool {
        (0..AXES).any(|axis| self.low[axis] >= self.high[axis])
    }

    pub fn size(&self) -> Point {
        from_fn(|axis| (self.high[axis] - self.low[axis]).max(0))
    }

    /// The number of cells, saturating.
    pub fn volume(&self) -> u64 {
        self.size().iter().fold(1, |volume, &side| volume.saturating_mul(side as u64))
    }

    pub fn contains(&self, cell: Point) -> bool {
        (0..AXES).all(|axis| self.low[axis] <= cell[axis] && cell[axis] < self.high[axis])
    }

    pub fn covers(&self, other: &Self) -> bool {
        other.is_empty() || (0..AXES).all(|a| self.low[a] <= other.low[a] && other.high[a] <= self.high[a])
    }

    /// The smallest rectangle that covers both.
    pub fn hull(&self, other: &Self) -> Self {
        match (self.is_empty(), other.is_empty()) {
            (true, _) => *other,
            (_, true) => *self,
            _ => Self {
                low: from_fn(|axis| self.low[axis].min(other.low[axis])),
                high: from_fn(|axis| self.high[axis].max(other.high[axis])),
            },
        }
    }

    pub fn intersection(&self, other: &Self) -> Self {
        let both = Self {
            low: from_fn(|axis| self.low[axis].max(other.low[axis])),
            high: from_fn(|axis| self.high[axis].min(other.high[axis])),
        };
        if both.is_empty() { Self::EMPTY } else { both }
    }

    /// Adds `margin` on both sides. An empty rectangle stays empty.
    pub fn grown(&self, margin: Point) -> Self {
        if self.is_empty() {
            return Self::EMPTY;
        }
        Self { low: add(self.low, negate(margin)), high: add(self.high, margin) }
    }

    pub fn moved(&self, offset: Point) -> Self {
        Self { low: add(self.low, offset), high: add(self.high, offset) }
    }

    /// The first cell of each row, in reading order.
    pub fn rows(&self) -> impl Iterator<Item = Point> + use<> {
        let Self { low, high } = *self;
        std::iter::successors((!self.is_empty()).then_some(low), move |&row| {
            let axis = (1..AXES).find(|&axis| row[axis] + 1 < high[axis])?;
            Some(from_fn(|a| if a < axis { low[a] } else { row[a] + i64::from(a == axis) }))
        })
    }

    /// Every cell, in reading order.
    pub fn cells(&self) -> impl Iterator<Item = Point> + use<> {
        let columns = self.low[0]..self.high[0];
        self.rows().flat_map(move |[_, y, z, w]| columns.clone().map(move |x| [x, y, z, w]))
    }

    /// A cell's position in reading order.
    pub fn index(&self, cell: Point) -> usize {
        (0..AXES).rev().fold(0, |index, a| index * (self.high[a] - self.low[a]) + cell[a] - self.low[a])
            as usize
    }

    /// Where `cell` lands if the rectangle's opposite sides are joined.
    pub fn wrap(&self, cell: Point) -> Point {
        from_fn(|a| self.low[a] + (cell[a] - self.low[a]).rem_euclid(self.high[a] - self.low[a]))
    }
}

/// What lies at both ends of an axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Edge {
    Wall,
    Wrap,
    Endless,
}

/// How the edges of a two-dimensional grid are joined, where both axes wrap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Seam {
    /// Straight across. Grids that do not wrap have this too.
    Plain,
    /// Going off the far end of the other axis adds `by` to the coordinate on `axis`; the near end subtracts it.
    Shifted { axis: usize, by: i64 },
    /// Going off the other axis mirrors the coordinate on `axis`, then takes 1 from it if `shifted`.
    Klein { axis: usize, shifted: bool },
    /// Going off either axis mirrors the other coordinate.
    Cross,
    /// The top edge joins the left, and the bottom the right. The grid is square.
    Sphere,
}

/// All that is known of a grid before the run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Shape {
    pub dimensions: usize,
    pub edges: [Edge; AXES],
    pub seam: Seam,
}

impl Shape {
    /// The same edge on each of the first `dimensions` axes.
    pub fn new(dimensions: usize, edge: Edge) -> Self {
        let edges = from_fn(|axis| if axis < dimensions { edge } else { Edge::Wall });
        Self { dimensions, edges, seam: Seam::Plain }
    }

    pub fn is_endless(&self) -> bool {
        self.has(Edge::Endless)
    }

    pub fn wraps(&self) -> bool {
        self.has(Edge::Wrap)
    }

    #[inline]
    fn has(&self, edge: Edge) -> bool {
        self.edges.iter().fold(false, |has, &own| has | (own == edge))
    }

    /// Whether a step of `offset` can lead off the grid.
    pub fn can_leave(&self, offset: Point) -> bool {
        (0..AXES).any(|axis| offset[axis] != 0 && self.edges[axis] == Edge::Wall)
    }
}

/// A shape with its sizes. The size of an endless axis is only what `width` or `height` reports.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Grid {
    pub shape: Shape,
    pub size: Point,
}

impl Grid {
    /// Every cell of the grid. Endless axes stop at [`MAX_COORDINATE`].
    pub fn extent(&self) -> Rect {
        self.frame(&Rect { low: [-MAX_COORDINATE; AXES], high: [MAX_COORDINATE + 1; AXES] })
    }

    /// The whole of each finite axis, and `rect` on the endless ones.
    pub fn frame(&self, rect: &Rect) -> Rect {
        let endless = |axis: usize| self.shape.edges[axis] == Edge::Endless;
        Rect {
            low: from_fn(|axis| if endless(axis) { rect.low[axis] } else { 0 }),
            high: from_fn(|axis| if endless(axis) { rect.high[axis] } else { self.size[axis] }),
        }
    }

    /// The cell that `point` names once edges are joined, or `None` if it lies beyond a wall.
    pub fn locate(&self, point: Point) -> Option<Point> {
        let mut cell = self.cross_seam(point);
        for ((c, size), edge) in cell.iter_mut().zip(self.size).zip(self.shape.edges) {
            match edge {
                _ if (0..size).contains(c) => {}
                Edge::Wall => return None,
                Edge::Wrap => *c = c.rem_euclid(size),
                Edge::Endless => {}
            }
        }
        Some(cell)
    }

    /// An offset that leads to the same cells as this one where the seam is plain, and is too short to overflow.
    pub fn shortest(&self, offset: Point) -> Point {
        from_fn(|axis| match self.shape.edges[axis] {
            Edge::Wrap => offset[axis].rem_euclid(self.size[axis]),
            _ => offset[axis].clamp(-3 * MAX_COORDINATE, 3 * MAX_COORDINATE),
        })
    }

    /// Applies the seam's shift or twist, leaving plain wrapping to be done.
    fn cross_seam(&self, mut point: Point) -> Point {
        if self.shape.seam == Seam::Plain {
            return point;
        }
        let laps = [0, 1].map(|axis| point[axis].div_euclid(self.size[axis]));
        let mirror = |point: Point, axis: usize| self.size[axis] - 1 - point[axis];
        match self.shape.seam {
            Seam::Shifted { axis, by } => point[axis] += by * laps[1 - axis],
            Seam::Klein { axis, shifted } if laps[1 - axis] % 2 != 0 => {
                point[axis] = mirror(point, axis) - i64::from(shifted);
            }
            // Diagonally off a corner, the corner itself is the mirror.
            Seam::Cross | Seam::Sphere if laps[0] != 0 && laps[1] != 0 => {
                for axis in (0..2).filter(|&axis| laps[axis] % 2 != 0) {
                    point[axis] = mirror(point, axis);
                }
            }
            Seam::Cross => {
                for axis in (0..2).filter(|&axis| laps[1 - axis] % 2 != 0) {
                    point[axis] = mirror(point, axis);
                }
            }
            Seam::Sphere => {
                if let Some(axis) = (0..2).find(|&axis| laps[axis] != 0) {
                    (point[axis], point[1 - axis]) = (point[1 - axis], mirror(point, axis));
                }
            }
            Seam::Plain | Seam::Klein { .. } => {}
        }
        point
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(seam: Seam, [width, height]: [i64; 2], [x, y]: [i64; 2]) -> [i64; 2] {
        let grid = Grid { shape: Shape { seam, ..Shape::new(2, Edge::Wrap) }, size: [width, height, 1, 1] };
        let cell = grid.locate([x, y, 0, 0]).unwrap();
        [cell[0], cell[1]]
    }

    #[test]
    fn seams_join_the_edges_they_name() {
        assert_eq!(read(Seam::Plain, [8, 6], [-1, 6]), [7, 0]);
        assert_eq!(read(Seam::Shifted { axis: 0, by: 3 }, [8, 6], [6, 6]), [1, 0]);
        assert_eq!(read(Seam::Shifted { axis: 0, by: 3 }, [8, 6], [6, -1]), [3, 5]);
        assert_eq!(read(Seam::Klein { axis: 0, shifted: false }, [8, 6], [1, 6]), [6, 0]);
        assert_eq!(read(Seam::Klein { axis: 0, shifted: true }, [8, 6], [1, -1]), [5, 5]);
        assert_eq!(read(Seam::Cross, [8, 6], [8, 1]), [0, 4]);
        assert_eq!(read(Seam::Cross, [8, 6], [8, -1]), [7, 0]);
        assert_eq!(read(Seam::Sphere, [6, 6], [2, -1]), [0, 2]);
        assert_eq!(read(Seam::Sphere, [6, 6], [6, 2]), [2, 5]);
        assert_eq!(read(Seam::Sphere, [6, 6], [-1, 6]), [0, 5]);
    }

    #[test]
    fn cells_come_in_the_order_of_their_indices() {
        let rect = Rect { low: [-1, 2, 0, -3], high: [2, 4, 2, -1] };
        let indices: Vec<usize> = rect.cells().map(|cell| rect.index(cell)).collect();
        assert_eq!(indices, (0..24).collect::<Vec<_>>());
    }
}
