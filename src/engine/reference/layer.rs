//! A field as the reference engine holds it.

use crate::base::memory::{Budget, Claim, OutOfMemory};
use crate::grid::geometry::{Grid, Point, Rect};
use crate::grid::sheet::Sheet;

/// A value for each cell of a rectangle, and one for all the others.
pub struct Layer {
    pub rect: Rect,
    pub background: i64,
    values: Vec<i64>,
    _claim: Option<Claim>,
}

impl Layer {
    pub fn uniform(background: i64) -> Self {
        Self { rect: Rect::EMPTY, background, values: Vec::new(), _claim: None }
    }

    pub fn new(
        budget: &Budget,
        rect: Rect,
        background: i64,
        value: impl FnMut(Point) -> i64,
    ) -> Result<Self, OutOfMemory> {
        let claim = budget.claim(rect.volume().saturating_mul(8))?;
        let mut values = Vec::with_capacity(rect.volume() as usize);
        rect.cells().map(value).for_each(|value| values.push(value));
        Ok(Self { rect, background, values, _claim: Some(claim) })
    }

    pub fn get(&self, cell: Point) -> i64 {
        if self.rect.contains(cell) { self.values[self.rect.index(cell)] } else { self.background }
    }

    /// `cell` must lie in the rectangle.
    pub fn set(&mut self, cell: Point, value: i64) {
        self.values[self.rect.index(cell)] = value;
    }

    /// The smallest rectangle around the cells that are not `background`.
    pub fn bounds(&self, background: i64) -> Rect {
        let differing = self.rect.cells().filter(|&cell| self.get(cell) != background);
        differing.fold(Rect::EMPTY, |bounds, cell| bounds.hull(&Rect::cell(cell)))
    }

    pub fn to_sheet(&self, grid: &Grid) -> Sheet {
        let mut sheet = Sheet::new(if grid.shape.is_endless() { self.background } else { 0 });
        grid.frame(&self.rect).cells().for_each(|cell| sheet.set(cell, self.get(cell)));
        sheet
    }
}
