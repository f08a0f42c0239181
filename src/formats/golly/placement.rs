//! Puts a pattern on a grid where Golly would, and says so if cells fall off it.

use super::Pattern;
use crate::base::{Budget, Diagnostic, Error, ErrorKind};
use crate::grid::builder::moved;
use crate::grid::geometry::{Edge, Grid, MAX_COORDINATE, Point, Rect, Shape};
use crate::grid::sheet::Sheet;
use crate::grid::tree::Tree;

/// A pattern in a world's coordinates.
#[derive(Debug)]
pub struct Placed {
    pub states: Sheet,
    pub grid: Grid,
    pub warnings: Vec<Diagnostic>,
}

/// The cell of a world that a pattern calls (0, 0).
pub fn centre(grid: &Grid) -> [i64; 2] {
    [0, 1].map(|axis| if grid.shape.edges[axis] == Edge::Endless { 0 } else { grid.size[axis] / 2 })
}

impl Pattern {
    /// Takes out a large pattern's tree, if a grid of this shape has all of its cells where they are. Otherwise it
    /// lays them out, to be placed as any others.
    pub fn take_tree(&mut self, shape: Shape, budget: &Budget) -> Result<Option<Tree>, Error> {
        let Some(tree) = self.tree.take() else { return Ok(None) };
        let bounds = tree.bounds();
        if tree.suits(shape) {
            let [width, height, ..] = self.frame.hull(&bounds).size().map(|side| side.min(MAX_COORDINATE));
            self.frame = Rect::flat(0, 0, width, height);
            return Ok(Some(tree));
        } else if !tree.fits_sheet(u64::MAX) {
            let message =
                format!("{} has cells past coordinate {MAX_COORDINATE}, which only a plane holds", self.name);
            return Err(Error::new(ErrorKind::Limit, message));
        }
        self.cells = tree.to_sheet(&bounds, budget)?;
        Ok(None)
    }

    /// Places the cells on a grid. One that states no size takes the pattern's, as it would take a picture's.
    pub fn place(self, shape: Shape, size: Option<Point>) -> Result<Placed, Diagnostic> {
        let filled = self.frame.hull(&self.cells.bounds());
        let is_bounded = |axis: usize| shape.edges[axis] != Edge::Endless;
        let [width, height, ..] = filled.size();
        let mut grid = Grid { shape, size: [width, if shape.dimensions > 1 { height } else { 1 }, 1, 1] };
        let offset = match size {
            Some(size) => {
                (0..size.len())
                    .filter(|&axis| is_bounded(axis))
                    .for_each(|axis| grid.size[axis] = size[axis]);
                self.offset_on(&grid)
            }
            None if filled.is_empty() && (0..2).any(is_bounded) => {
                let message = format!("{} is empty, so it gives the grid no size", self.name);
                return Err(Diagnostic::error(message).with_hint("state one, as in `grid box(80, 40)`"));
            }
            None => [0, 1].map(|axis| if is_bounded(axis) { -filled.low[axis] } else { 0 }),
        };
        if let Some(side) =
            (0..2).filter(|&a| is_bounded(a)).map(|a| grid.size[a]).find(|&s| s > MAX_COORDINATE)
        {
            let message = format!(
                "{} needs a grid {side} cells across, and the maximum is {MAX_COORDINATE}",
                self.name
            );
            return Err(Diagnostic::error(message));
        }
        let (mut states, mut warnings) = (moved(self.cells, offset), self.warnings);
        if !grid.extent().covers(&states.bounds()) {
            let before = states.count();
            states.crop(&grid.extent());
            warnings.push(cut_off(&self.name, before - states.count(), before, &grid));
        }
        Ok(Placed { states, grid, warnings })
    }

    /// With no position, a pattern is centred if its stated size fits, and else starts at the grid's top left.
    fn offset_on(&self, grid: &Grid) -> [i64; 2] {
        let is_endless = |axis: usize| grid.shape.edges[axis] == Edge::Endless;
        let stated = self.frame.size();
        let fits = |axis: usize| stated[axis] > 0 && (is_endless(axis) || stated[axis] <= grid.size[axis]);
        if self.is_positioned {
            centre(grid)
        } else if (0..2).all(fits) && !(0..2).all(is_endless) {
            [0, 1].map(|axis| centre(grid)[axis] - stated[axis] / 2)
        } else {
            [0, 0]
        }
    }
}

fn cut_off(name: &str, lost: u64, all: u64, grid: &Grid) -> Diagnostic {
    let [width, height] = [0, 1].map(|axis| match grid.shape.edges[axis] {
        Edge::Endless => "endless".to_owned(),
        Edge::Wall | Edge::Wrap => grid.size[axis].to_string(),
    });
    Diagnostic::warning(format!("the grid cuts off {lost} of the {all} live cells in {name}"))
        .with_hint(format!("the grid is {width} by {height}, and the pattern's (0, 0) is at its centre"))
}
