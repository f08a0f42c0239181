//! Which word holds which cells.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use rustc_hash::FxHashSet;

use super::atlas::{Atlas, TILE_WORDS, place_of};
use super::layout::Layout;
use crate::base::memory::{Budget, OutOfMemory};
use crate::grid::geometry::{AXES, Edge, Grid, ORIGIN, Point, Rect, Shape};
use crate::grid::sheet::{Sheet, bit_span};

#[derive(Clone, Debug)]
pub struct Space {
    /// Fields from spaces with the same id have the same cells in the same words.
    pub id: u64,
    pub grid: Grid,
    pub form: Form,
}

#[derive(Clone, Debug)]
pub enum Form {
    Dense(Arc<Layout>),
    Tiled(Arc<Atlas>),
}

impl Form {
    #[inline]
    pub fn layout(&self) -> Option<&Arc<Layout>> {
        if let Self::Dense(layout) = self { Some(layout) } else { None }
    }
}

/// The sizes at which a space takes another form.
#[derive(Clone, Copy, Debug)]
pub struct Thresholds {
    /// A plane whose window has no more cells than this is never cut into tiles.
    pub dense_cells: u64,
    /// A narrow grid with no more rows than this is never packed.
    pub loose_rows: u64,
}

/// What a space must provide.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Needs {
    /// How far a netlist reads.
    pub reach: Point,
    /// Cells that a dense window must hold.
    pub window: Rect,
    /// Cells that are about to be filled, and so count as occupied.
    pub filled: Rect,
    /// About how many tiles those take, which may be far fewer than their rectangle has.
    pub filled_tiles: u64,
    pub is_dense: bool,
    /// The least room for tiles.
    pub tiles: usize,
}

impl Needs {
    pub const NONE: Self = Self {
        reach: ORIGIN,
        window: Rect::EMPTY,
        filled: Rect::EMPTY,
        filled_tiles: 0,
        is_dense: false,
        tiles: 0,
    };

    pub fn and(&self, other: &Self) -> Self {
        Self {
            reach: crate::grid::geometry::farthest(self.reach, other.reach),
            window: self.window.hull(&other.window),
            filled: self.filled.hull(&other.filled),
            filled_tiles: self.filled_tiles.max(other.filled_tiles),
            is_dense: self.is_dense || other.is_dense,
            tiles: self.tiles.max(other.tiles),
        }
    }
}

/// A number that nothing else has.
pub fn fresh_id() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

impl Space {
    /// A space for these sheets, whose cells lie within `occupied`, with room to grow.
    pub fn new(
        grid: Grid,
        sheets: &[&Sheet],
        occupied: Rect,
        needs: &Needs,
        Thresholds { dense_cells, loose_rows }: Thresholds,
        budget: &Budget,
    ) -> Result<Self, OutOfMemory> {
        let reach: Point =
            std::array::from_fn(|axis| needs.reach[axis].max((axis < grid.shape.dimensions).into()));
        let wanted = occupied.hull(&needs.window).hull(&needs.filled);
        let wanted = if wanted.is_empty() { Rect::cell(ORIGIN) } else { wanted };
        // Every step computes whole rows, and only the rows that it needs.
        let share = |axis: usize| wanted.size()[axis] / if axis == 0 { 32 } else { 16 };
        let margin = std::array::from_fn(|axis| reach[axis] + (5 * reach[axis]).min(32).max(share(axis)));
        let mut window = grid.frame(&wanted.grown(margin));
        if grid.shape.edges[0] == Edge::Endless {
            // Long rows are whole cache lines, so that no vector of cells lies across two.
            let spare = -window.size()[0] & if window.size()[0] > 1536 { 511 } else { 63 };
            (window.low[0], window.high[0]) = (window.low[0] - spare / 2, window.high[0] + spare - spare / 2);
        }

        if grid.shape == Shape::new(2, Edge::Endless) && !needs.is_dense && window.volume() > dense_cells {
            let places: FxHashSet<_> =
                sheets.iter().flat_map(|sheet| sheet.tiles()).map(|(corner, _)| place_of(corner)).collect();
            let tiles = (places.len() as u64).saturating_add(needs.filled_tiles);
            // A tile that is all active costs about twice what its cells cost in a window.
            // It also takes in all the cells around it that it reads.
            let read =
                ((1 + 2 * (reach[0] as u64).div_ceil(64)) * (64 + 2 * reach[1] as u64) / (3 * 66)).max(1);
            if tiles.saturating_mul(2 * 4096 * read) < window.volume() {
                let capacity = (tiles + tiles / 2 + 128).max(needs.tiles as u64);
                budget.allows(capacity.saturating_mul(8 * TILE_WORDS as u64))?;
                let mut atlas = Atlas::new(capacity as usize);
                let mut places: Vec<_> = places.into_iter().collect();
                places.sort_unstable_by_key(|&[column, row]| (row, column));
                for place in places {
                    atlas.add(place);
                }
                return Ok(Self { id: fresh_id(), grid, form: Form::Tiled(Arc::new(atlas)) });
            }
        }
        // Rows of padding around an endless window cost next to nothing, and spare laying it out again.
        let is_free = |axis: usize| {
            grid.shape.edges[axis] == Edge::Endless
                && (axis == 0 || axis + 1 == grid.shape.dimensions && axis < 2)
        };
        let pad: [i64; AXES] =
            std::array::from_fn(|axis| if is_free(axis) { reach[axis].max(4) } else { reach[axis] });
        Ok(Self {
            id: fresh_id(),
            grid,
            form: Form::Dense(Arc::new(Layout::new(grid, (window, pad), loose_rows, budget)?)),
        })
    }

    #[inline]
    pub fn layout(&self) -> Option<&Arc<Layout>> {
        self.form.layout()
    }

    pub fn plane_words(&self) -> usize {
        match &self.form {
            Form::Dense(layout) => layout.plane_words,
            Form::Tiled(atlas) => atlas.capacity * TILE_WORDS,
        }
    }

    /// Changes whenever the space holds more cells or other ones.
    pub fn version(&self) -> (u64, usize) {
        (self.id, if let Form::Tiled(atlas) = &self.form { atlas.count() } else { 0 })
    }

    /// Words that include all the cells of `rect`.
    pub fn span(&self, rect: &Rect) -> Range<usize> {
        match &self.form {
            Form::Dense(layout) => layout.span(rect),
            Form::Tiled(atlas) => TILE_WORDS..atlas.count() * TILE_WORDS,
        }
    }

    /// The bit that holds a cell, if one does.
    pub fn index(&self, cell: Point) -> Option<usize> {
        match &self.form {
            Form::Dense(layout) => layout.window.contains(cell).then(|| layout.index(cell)),
            Form::Tiled(atlas) => Some(
                (atlas.find(place_of(cell)) * TILE_WORDS + (cell[1] & 63) as usize) * 64
                    + (cell[0] & 63) as usize,
            ),
        }
    }

    /// The cell that a bit holds.
    pub fn cell(&self, index: usize) -> Point {
        match &self.form {
            Form::Dense(layout) => layout.cell(index),
            Form::Tiled(atlas) => {
                let [x, y, ..] = atlas.corner(index / 64 / TILE_WORDS);
                [x + (index % 64) as i64, y + (index / 64 % TILE_WORDS) as i64, 0, 0]
            }
        }
    }

    /// Whether a cell has a bit of its own.
    pub fn has(&self, cell: Point) -> bool {
        match &self.form {
            Form::Dense(layout) => layout.window.contains(cell),
            Form::Tiled(atlas) => atlas.find(place_of(cell)) != 0,
        }
    }

    /// A cell with no bit, if there is one among those that the sheet has a tile for, within `bounds`.
    pub fn lacks(&self, sheet: &Sheet, bounds: &Rect) -> Option<Point> {
        match &self.form {
            Form::Dense(_) if bounds.is_empty() => None,
            Form::Dense(_) => {
                [bounds.low, bounds.high.map(|c| c - 1)].into_iter().find(|&cell| !self.has(cell))
            }
            Form::Tiled(_) => sheet.tiles().map(|(corner, _)| corner).find(|&cell| !self.has(cell)),
        }
    }

    /// Whether the sheet's cells all have bits, once what tiles there is room for have been added.
    pub fn admit(&mut self, sheet: &Sheet) -> bool {
        match &mut self.form {
            Form::Dense(_) => !self.grid.shape.is_endless() || self.lacks(sheet, &sheet.bounds()).is_none(),
            Form::Tiled(atlas) => {
                sheet.tiles().all(|(corner, _)| Atlas::tile_at(atlas, place_of(corner)).is_some())
            }
        }
    }

    /// Visits once each word that holds cells of `rect`, with the bits that do.
    #[inline(always)]
    pub fn each_mask(&self, rect: &Rect, mut visit: impl FnMut(usize, u64)) {
        let Some(layout) = self.layout().filter(|layout| layout.is_packed()) else {
            return self.each_word(
                rect,
                #[inline(always)]
                |at, _, mask| visit(at, mask),
            );
        };
        for (at, mask) in layout.span(rect).zip(layout.masks(rect)).filter(|&(_, mask)| mask != 0) {
            visit(at, mask);
        }
    }

    /// As [`Layout::each_word`].
    #[inline(always)]
    pub fn each_word(&self, rect: &Rect, mut visit: impl FnMut(usize, Point, u64)) {
        match &self.form {
            Form::Dense(layout) => layout.each_word(rect, visit),
            Form::Tiled(atlas) => {
                for tile in 1..atlas.count() {
                    let [x, top, ..] = atlas.corner(tile);
                    let columns = bit_span(rect.low[0] - x, rect.high[0] - x);
                    for y in (top.max(rect.low[1])..(top + 64).min(rect.high[1])).filter(|_| columns != 0) {
                        visit(tile * TILE_WORDS + (y - top) as usize, [x, y, 0, 0], columns);
                    }
                }
            }
        }
    }

    /// Fills in the padding beyond every wrapping edge.
    pub fn join(&self, plane: &mut [u64]) {
        self.layout().inspect(|layout| layout.join(plane));
    }
}
