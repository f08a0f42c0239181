//! The slots of a world with their space, and laying them out afresh when the space no longer serves.

use std::borrow::Cow;
use std::sync::Arc;

use super::cache::Cache;
use super::store::atlas::place_of;
use super::store::field::{Field, range_of};
use super::store::space::{Form, Needs, Space, fresh_id};
use super::{Attempt, Planes, Tuning};
use crate::base::memory::{Budget, OutOfMemory};
use crate::engine::backend::tape::marks;
use crate::engine::circuit::plan::stored_range;
use crate::engine::{Fault, Outcome};
use crate::grid::geometry::{Grid, Point, Rect};
use crate::grid::sheet::Sheet;
use crate::ir::{Interval, Program, SlotId};

#[derive(Clone)]
pub struct State {
    pub space: Arc<Space>,
    /// `None` is blank.
    pub slots: Vec<Option<Arc<Field>>>,
    /// On an endless grid, covers the cells where any slot differs from its background.
    pub occupied: Rect,
    /// Whether `occupied` is as small as it can be.
    pub is_tight: bool,
    /// Another space's id, and a cell that it must gain before this state can fit it.
    misfit: Option<(u64, Point)>,
}

impl State {
    pub fn blank(
        program: &Program,
        grid: Grid,
        tuning: &Tuning,
        budget: &Budget,
    ) -> Result<Self, OutOfMemory> {
        let space = Arc::new(Space::new(grid, &[], Rect::EMPTY, &Needs::NONE, tuning.dense_cells, budget)?);
        Ok(Self {
            space,
            slots: vec![None; program.slots.len()],
            occupied: Rect::EMPTY,
            is_tight: true,
            misfit: None,
        })
    }

    /// The same state, free to add tiles that its other copies know nothing of.
    pub fn detached(mut self) -> Self {
        if self.space.layout().is_none() {
            Arc::make_mut(&mut self.space).id = fresh_id();
        }
        self
    }

    /// Notes that any cell of `rect` may now differ from its background.
    #[inline]
    pub fn occupy(&mut self, rect: &Rect) {
        (self.occupied, self.is_tight) = (self.occupied.hull(rect), false);
    }

    pub fn sheet(&self, program: &Program, slot: SlotId, budget: &Budget) -> Result<Sheet, OutOfMemory> {
        let grid = &self.space.grid;
        match &self.slots[slot.index()] {
            Some(field) => field.to_sheet(&self.space, &field.rect, budget),
            None => {
                on_grid(grid, &Sheet::new(program.slot(slot).blank()), budget).map(|sheet| sheet.into_owned())
            }
        }
    }

    /// The cells of each slot that has a field, and a rectangle around them all.
    fn sheets(&self, budget: &Budget) -> Result<(Vec<Option<Sheet>>, Rect), OutOfMemory> {
        let sheet = |field: &Arc<Field>| field.to_sheet(&self.space, &field.rect, budget);
        let sheets: Vec<_> =
            self.slots.iter().map(|slot| slot.as_ref().map(sheet).transpose()).collect::<Result<_, _>>()?;
        let bounds = sheets.iter().flatten().fold(Rect::EMPTY, |bounds, sheet| bounds.hull(&sheet.bounds()));
        Ok((sheets, bounds))
    }

    /// Moves to another space, which holds all of the sheets.
    fn move_to(
        &mut self,
        space: Arc<Space>,
        sheets: Vec<Option<Sheet>>,
        bounds: Rect,
        budget: &Budget,
    ) -> Result<(), OutOfMemory> {
        let mut slots = Vec::with_capacity(sheets.len());
        for (old, sheet) in self.slots.iter().zip(sheets) {
            let field = old.as_ref().zip(sheet).map(|(old, sheet)| {
                let mut field = Field::from_sheet(&space, &sheet, bounds, old.range, budget)?;
                field.stamp = old.stamp;
                Ok(Arc::new(field))
            });
            slots.push(field.transpose()?);
        }
        *self = Self { space, slots, occupied: bounds, is_tight: true, misfit: None };
        Ok(())
    }
}

/// A finite grid stores no background, so there a sheet's is written out.
fn on_grid<'a>(grid: &Grid, sheet: &'a Sheet, budget: &Budget) -> Result<Cow<'a, Sheet>, OutOfMemory> {
    if grid.shape.is_endless() || sheet.background() == 0 {
        return Ok(Cow::Borrowed(sheet));
    }
    budget.allows(grid.extent().volume() / 8 * u64::from(64 - sheet.background().leading_zeros()))?;
    Ok(Cow::Owned(sheet.rebased(0, &grid.extent())))
}

/// A slot's field, from a sheet whose cells have bits in the space.
fn field_of(
    program: &Program,
    slot: SlotId,
    space: &Space,
    sheet: &Sheet,
    bounds: Rect,
    budget: &Budget,
) -> Result<Field, OutOfMemory> {
    let deepest = sheet.tiles().map(|(_, squares)| squares.len()).max().unwrap_or(0);
    let background = Interval::exactly(sheet.background());
    let is_signed = deepest == 64 || background.low < 0;
    let (range, is_trimmed) = stored_range(
        program,
        slot,
        range_of((deepest + usize::from(is_signed)).min(64), is_signed).hull(background),
    );
    let mut field = Field::from_sheet(space, sheet, bounds, range, budget)?;
    if is_trimmed {
        field.trim(space.span(&field.rect));
    }
    Ok(field)
}

fn blank_field(
    program: &Program,
    slot: SlotId,
    space: &Space,
    budget: &Budget,
) -> Result<Field, OutOfMemory> {
    let sheet = Sheet::new(program.slot(slot).blank());
    field_of(program, slot, space, &*on_grid(&space.grid, &sheet, budget)?, Rect::EMPTY, budget)
}

impl Planes {
    #[inline]
    pub(super) fn slot(&mut self, slot: SlotId) -> Attempt<Arc<Field>> {
        match &self.state.slots[slot.index()] {
            Some(field) => Ok(field.clone()),
            None => {
                let field = Arc::new(blank_field(&self.program, slot, &self.state.space, &self.budget)?);
                Ok(self.state.slots[slot.index()].insert(field).clone())
            }
        }
    }

    pub(super) fn put(&mut self, slot: SlotId, sheet: &Sheet) -> Outcome {
        let grid = self.state.space.grid;
        let sheet = on_grid(&grid, sheet, &self.budget)?;
        let bounds = if grid.shape.is_endless() { sheet.bounds() } else { grid.extent() };
        self.state.slots[slot.index()] = None;
        let adds = |space: &mut Arc<Space>| {
            let missing = |&place: &_| matches!(&space.form, Form::Tiled(atlas) if atlas.find(place) == 0);
            let places: Vec<_> = sheet.tiles().map(|(corner, _)| place_of(corner)).filter(missing).collect();
            space.layout().is_none() && places.into_iter().all(|place| marks::add(space, place).is_ok())
        };
        if self.state.space.lacks(&sheet, &bounds).is_some() && !adds(&mut self.state.space) {
            self.lay_out(&Needs::NONE, Some(&sheet))?;
        }
        let mut field = field_of(&self.program, slot, &self.state.space, &sheet, bounds, &self.budget)?;
        field.stamp = self.stamp();
        self.state.slots[slot.index()] = Some(Arc::new(field));
        self.state.occupied = self.state.occupied.hull(&bounds);
        Ok(())
    }

    /// Tries the cheapest way to meet the needs. `met` is what this work has already had a new space for.
    #[cold]
    pub(super) fn make_room(&mut self, mut needs: Needs, met: &mut Option<Needs>) -> Outcome {
        if needs == Needs::NONE {
            return Ok(());
        }
        self.standing =
            self.standing.and(&Needs { reach: needs.reach, is_dense: needs.is_dense, ..Needs::NONE });
        let State { space, slots, occupied, is_tight, .. } = &mut self.state;
        if !*is_tight && space.grid.shape.is_endless() {
            // `occupied` has grown by a step's reach at every step, and the cells have seldom kept up.
            let fields = slots.iter().flatten();
            *occupied = self.tuning.level.vectorise(
                #[inline(always)]
                || fields.fold(Rect::EMPTY, |rect, field| rect.hull(&field.bounds(space, occupied))),
            );
            *is_tight = true;
            let roomy = space.grid.frame(&occupied.grown(needs.reach.map(|reach| 3 * reach)));
            if space.layout().is_some_and(|layout| layout.window.covers(&roomy)) {
                self.cache.forget_results();
                return Ok(());
            }
            needs.window = Rect::EMPTY;
        }
        needs.tiles = if met.is_some() { 2 * needs.tiles } else { 0 };
        let needs = *met.insert(met.map_or(needs, |met| met.and(&needs)));
        self.lay_out(&needs, None)
    }

    /// Moves the world to a new space, which also holds `extra`.
    fn lay_out(&mut self, needs: &Needs, extra: Option<&Sheet>) -> Outcome {
        self.cache.forget_fields();
        let (grid, (sheets, bounds)) = (self.state.space.grid, self.state.sheets(&self.budget)?);
        if !grid.extent().covers(&bounds) {
            return Err(Fault::too_far(self.program.grid_span));
        }
        let all: Vec<&Sheet> = sheets.iter().flatten().chain(extra).collect();
        let occupied = bounds.hull(&extra.map_or(Rect::EMPTY, Sheet::bounds));
        let space = Space::new(
            grid,
            &all,
            occupied,
            &needs.and(&self.standing),
            self.tuning.dense_cells,
            &self.budget,
        )?;
        Ok(self.state.move_to(Arc::new(space), sheets, bounds, &self.budget)?)
    }

    pub(super) fn return_to(&mut self, mut state: State) {
        let space = self.state.space.clone();
        if state.space.id == space.id {
            // It has the same tiles, and perhaps more.
            state.space = space;
        } else if state.space.grid != space.grid {
            (self.cache, self.standing, state) = (Cache::default(), Needs::NONE, state.detached());
        } else if !self.adopt(&mut state).unwrap_or(false) {
            self.cache.forget_fields();
            state = state.detached();
        }
        self.state = state;
    }

    /// Moves an earlier state of this grid into the present space, if its cells fit there.
    fn adopt(&self, state: &mut State) -> Result<bool, OutOfMemory> {
        let space = &self.state.space;
        if state.misfit.is_some_and(|(id, cell)| id == space.id && !space.has(cell)) {
            return Ok(false);
        }
        let (sheets, bounds) = state.sheets(&self.budget)?;
        state.misfit = sheets
            .iter()
            .flatten()
            .find_map(|sheet| space.lacks(sheet, &bounds))
            .map(|cell| (space.id, cell));
        if state.misfit.is_some() {
            return Ok(false);
        }
        state.move_to(space.clone(), sheets, bounds, &self.budget).map(|()| true)
    }

    pub(super) fn matches(&mut self, other: &mut State) -> Result<bool, OutOfMemory> {
        let (program, space) = (&self.program, &self.state.space);
        if other.space.id != space.id {
            // Only layers are compared, so only they have to fit.
            let layers: Vec<SlotId> = program.layers().collect();
            (0..)
                .map(SlotId)
                .zip(&mut other.slots)
                .filter(|(slot, _)| layers.binary_search(slot).is_err())
                .for_each(|(_, field)| *field = None);
            if other.space.grid != space.grid || !self.adopt(other)? {
                return Ok(false);
            }
        }
        for slot in program.layers() {
            let blank;
            let (a, b) = match (&self.state.slots[slot.index()], &other.slots[slot.index()]) {
                (None, None) => continue,
                (Some(a), Some(b)) if Arc::ptr_eq(a, b) => continue,
                (Some(a), Some(b)) => (&**a, &**b),
                (Some(field), None) | (None, Some(field)) => {
                    blank = blank_field(program, slot, space, &self.budget)?;
                    (&**field, &blank)
                }
            };
            if !a.equals(b, space, &mut self.hint) {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
