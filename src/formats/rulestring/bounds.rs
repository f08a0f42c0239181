//! The suffix that puts a rule on a bounded grid, such as `:T80,40`.

use std::fmt;

use super::{Cursor, Flaw};
use crate::grid::geometry::{AXIS_NAMES, Edge, Grid, MAX_COORDINATE, Seam, Shape};

/// It displays as the suffix, without the colon.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Bounds {
    /// What lies at the ends of each axis that has a size.
    edge: Edge,
    pub seam: Seam,
    /// 0 is endless.
    pub size: [i64; 2],
}

/// What is written for one axis, such as `40*+1`.
#[derive(Clone, Copy)]
struct Side {
    start: usize,
    size: i64,
    is_twisted: bool,
    shift: i64,
}

impl Bounds {
    /// The grid that follows a colon in any rule, if one does.
    pub fn of_rule(text: &str) -> Result<Option<Self>, Flaw> {
        text.find(':').map(|colon| Self::read(&mut Cursor::new(text, colon + 1..text.len()))).transpose()
    }

    /// The suffix for a world's grid, if one can state it.
    pub fn of_grid(Grid { shape, size }: &Grid) -> Option<Self> {
        let edge = if shape.wraps() { Edge::Wrap } else { Edge::Wall };
        let size = [0, 1].map(|axis| if shape.edges[axis] == Edge::Endless { 0 } else { size[axis] });
        Some(Self { edge, seam: shape.seam, size }).filter(|bounds| bounds.shape() == *shape)
    }

    fn read(cursor: &mut Cursor) -> Result<Self, Flaw> {
        const KINDS: &str =
            "a grid is `P` (plane), `T` (torus), `K` (Klein bottle), `C` (cross-surface) or `S` (sphere)";
        let kind =
            cursor.take_any("PTKCS").ok_or_else(|| cursor.expected("a kind of grid").with_hint(KINDS))?;
        let least = i64::from(!"PT".contains(kind));
        let width = Side::read(cursor, "the grid's width", least)?;
        let height = match kind != 'S' && cursor.take(",") {
            true => Side::read(cursor, "the grid's height", least)?,
            false => Side { is_twisted: false, shift: 0, ..width },
        };
        cursor
            .expect_end()
            .map_err(|flaw| flaw.with_hint("grids are written as `:T80,40`, `:K40*,20` or `:S30`"))?;
        let sides = [width, height];
        let refuse = |axis: usize, message: &str| Err(cursor.flaw(sides[axis].start, message));
        let (twisted, shifted) =
            (sides.iter().position(|s| s.is_twisted), sides.iter().position(|s| s.shift != 0));
        let seam = match (kind, twisted, shifted) {
            _ if width.is_twisted && height.is_twisted => {
                return refuse(0, "only one pair of edges can have a `*`");
            }
            _ if width.shift != 0 && height.shift != 0 => {
                return refuse(0, "only one pair of edges can be shifted");
            }
            ('K', _, Some(axis)) if twisted != Some(axis) => {
                return refuse(axis, "a Klein bottle's shift follows its `*`");
            }
            ('K', ..) => {
                let axis = twisted.unwrap_or(1);
                let Side { size, shift, .. } = sides[axis];
                Seam::Klein { axis, shifted: shift % size != 0 && size % 2 == 0 }
            }
            (_, Some(axis), _) => return refuse(axis, "only a Klein bottle has a `*`"),
            ('T', _, Some(_)) if width.size == 0 || height.size == 0 => {
                return refuse(0, "an endless torus cannot be shifted");
            }
            ('T', _, Some(axis)) => match sides[axis].shift % sides[axis].size {
                0 => Seam::Plain,
                by => Seam::Shifted { axis, by },
            },
            (_, _, Some(axis)) => return refuse(axis, "only a torus or a Klein bottle can be shifted"),
            ('C', ..) => Seam::Cross,
            ('S', ..) => Seam::Sphere,
            _ => Seam::Plain,
        };
        Ok(Self {
            edge: if kind == 'P' { Edge::Wall } else { Edge::Wrap },
            seam,
            size: sides.map(|side| side.size),
        })
    }

    pub fn is_bounded(&self) -> bool {
        self.size != [0, 0]
    }

    pub fn shape(&self) -> Shape {
        let mut shape = Shape { seam: self.seam, ..Shape::new(2, self.edge) };
        (0..2).filter(|&axis| self.size[axis] == 0).for_each(|axis| shape.edges[axis] = Edge::Endless);
        shape
    }

    /// What follows `grid` in a rule file.
    pub fn statement(&self) -> String {
        let [width, height] =
            self.size.map(|size| if size == 0 { "endless".to_owned() } else { size.to_string() });
        match self.seam {
            Seam::Plain if self.edge == Edge::Wall => format!("box({width}, {height})"),
            Seam::Plain => format!("torus({width}, {height})"),
            Seam::Shifted { axis, by } => {
                format!("torus({width}, {height}) shifting {} by {by}", AXIS_NAMES[axis])
            }
            Seam::Klein { axis, shifted } => {
                let shift = if shifted { " shifted" } else { "" };
                format!("klein({width}, {height}) flipping {}{shift}", AXIS_NAMES[axis])
            }
            Seam::Cross => format!("cross_surface({width}, {height})"),
            Seam::Sphere => format!("sphere({width})"),
        }
    }
}

impl Side {
    fn read(cursor: &mut Cursor, what: &str, least: i64) -> Result<Self, Flaw> {
        let (start, size) = (cursor.position(), cursor.number(what, least..=MAX_COORDINATE)?);
        let is_twisted = cursor.take("*");
        let shift = match cursor.take_any("+-") {
            Some(sign) => cursor.number("the shift", 0..=MAX_COORDINATE)? * if sign == '-' { -1 } else { 1 },
            None => 0,
        };
        Ok(Self { start, size, is_twisted, shift })
    }
}

impl fmt::Display for Bounds {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut sides = self.size.map(|size| size.to_string());
        let kind = match self.seam {
            Seam::Plain if self.edge == Edge::Wall => 'P',
            Seam::Plain => 'T',
            Seam::Shifted { axis, by } => {
                sides[axis] += &format!("{by:+}");
                'T'
            }
            Seam::Klein { axis, shifted } => {
                sides[axis] += if shifted { "*+1" } else { "*" };
                'K'
            }
            Seam::Cross => 'C',
            Seam::Sphere => return write!(f, "S{}", sides[0]),
        };
        write!(f, "{kind}{}", sides.join(","))
    }
}
