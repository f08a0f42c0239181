//! A space-time diagram: a world of one row at many steps, each below the last, as one frame.

use super::Film;
use crate::base::{Claim, Error, ErrorKind, Remedy};
use crate::grid::geometry::{Edge, Grid, Rect, Shape};
use crate::grid::sheet::{Run, Sheet};
use crate::run::frame::Frame;

/// A picture is no taller.
const MOST_ROWS: u64 = super::canvas::MOST_SIDE_PIXELS;

pub struct Diagram {
    film: Film,
    /// The rows so far.
    frame: Frame,
    /// The columns that each row was drawn in, and the glyph beyond them.
    rows: Vec<(Rect, i64)>,
    last_step: Option<u64>,
    claim: Claim,
}

impl Diagram {
    /// For the start and then every so many of some steps, of a world that looks like `first`.
    pub fn new(film: Film, first: Frame, steps: u64, every: u64) -> Result<Self, Error> {
        let Grid { shape, size } = first.grid;
        let rows = if shape.edges[1] == Edge::Endless && shape.dimensions > 1 { i64::MAX } else { size[1] };
        if shape.dimensions > 2 || film.window.map_or(rows, |window| window.size()[1]) != 1 {
            return Err(Error::usage("a space-time diagram shows one row, and this world has more")
                .with_remedy(Remedy::PickRow));
        }
        let rows = steps.div_ceil(every) + 1;
        if rows > MOST_ROWS {
            let message = format!("the diagram would have {rows} rows, and the maximum is {MOST_ROWS}");
            return Err(Error::new(ErrorKind::Limit, message)
                .with_remedy(Remedy::FilmEvery(steps.div_ceil(MOST_ROWS - 1))));
        }
        let mut flat = Shape::new(2, Edge::Wall);
        flat.edges[0] = shape.edges[0];
        let grid = Grid { shape: flat, size: [size[0], rows as i64, 1, 1] };
        let frame = Frame { grid, cells: Sheet::new(0), tree: None, bounds: Rect::EMPTY, ..first };
        Ok(Self { claim: film.budget.reserve(), film, frame, rows: Vec::new(), last_step: None })
    }

    /// Adds a row, unless its step already has one.
    pub fn add(&mut self, step: u64, frame: Frame) -> Result<(), Error> {
        if self.last_step.replace(step) == Some(step) {
            return Ok(());
        }
        let (shown, y) = (frame.window(self.film.window), self.rows.len() as i64);
        let drawn = Rect::flat(shown.low[0], y, shown.size()[0].max(0), 1);
        self.frame.bounds = self.frame.bounds.hull(&drawn);
        self.film.test_size(&self.down_to(self.frame.grid.size[1]))?;
        let on_grid = shown.intersection(&frame.extent());
        if !on_grid.is_empty() {
            let glyphs: Vec<i64> = frame.row(on_grid.low, on_grid.high[0]).collect();
            glyphs.chunk_by(i64::eq).fold(on_grid.low[0], |x, run| {
                self.frame.cells.fill(Run { start: [x, y, 0, 0], length: run.len() as i64, value: run[0] });
                x + run.len() as i64
            });
        }
        self.rows.push((drawn, frame.cells.background()));
        Ok(self.claim.grow_to(self.frame.cells.bytes())?)
    }

    /// The columns that any row has, in so many rows.
    fn down_to(&self, rows: i64) -> Rect {
        let bounds = if self.frame.bounds.is_empty() { Rect::flat(0, 0, 1, 1) } else { self.frame.bounds };
        Rect::flat(bounds.low[0], 0, bounds.size()[0], rows)
    }

    /// A film whose one frame is the diagram.
    pub fn finish(mut self) -> Result<Film, Error> {
        let bounds = self.down_to(self.rows.len() as i64);
        for (y, &(drawn, value)) in (0..).zip(&self.rows) {
            let [left, right] =
                if drawn.is_empty() { [bounds.low[0]; 2] } else { [drawn.low[0], drawn.high[0]] };
            for (from, to) in
                [(bounds.low[0], left), (right, bounds.high[0])].into_iter().filter(|(from, to)| from < to)
            {
                self.frame.cells.fill(Run { start: [from, y, 0, 0], length: to - from, value });
            }
        }
        drop(self.claim);
        let mut film = Film { window: None, ..self.film };
        film.add(0, Frame { bounds, ..self.frame }).map(|()| film)
    }
}
