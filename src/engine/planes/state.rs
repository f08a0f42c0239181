//! The slots of a world with their space, which is all that a snapshot holds.

use std::borrow::Cow;
use std::sync::Arc;

use crate::base::memory::{Budget, OutOfMemory};
use crate::engine::backend::Tuning;
use crate::engine::store::depth::{range_of, stored_range};
use crate::engine::store::field::Field;
use crate::engine::store::space::{Form, Needs, Space, fresh_id};
use crate::grid::geometry::{Grid, Point, Rect};
use crate::grid::sheet::Sheet;
use crate::ir::{Interval, Program, SlotId, Storage};

#[derive(Clone)]
pub struct State {
    pub space: Space,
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
        Ok(Self::on(program, Space::new(grid, &[], Rect::EMPTY, &Needs::NONE, tuning.forms, budget)?))
    }

    /// A blank state in a space that exists.
    pub fn on(program: &Program, space: Space) -> Self {
        Self {
            space,
            slots: vec![None; program.slots.len()],
            occupied: Rect::EMPTY,
            is_tight: true,
            misfit: None,
        }
    }

    /// The same state, free to add tiles that its other copies know nothing of.
    pub fn detached(mut self) -> Self {
        if self.space.layout().is_none() {
            self.space.id = fresh_id();
        }
        self
    }

    /// Takes copies of what is small, so that two threads do not fight over counts of owners.
    pub fn set_apart(&mut self, tuning: &Tuning, budget: &Budget) {
        if let Form::Dense(layout) = &mut self.space.form
            && layout.body.len() <= tuning.small_words
        {
            Arc::make_mut(layout);
            // A field that there is no room to copy stays shared.
            self.slots.iter_mut().flatten().for_each(|field| _ = Field::unshare(field, budget));
        }
    }

    /// Notes that any cell of `rect` may now differ from its background.
    #[inline]
    pub fn occupy(&mut self, rect: &Rect) {
        if self.space.grid.shape.is_endless() {
            (self.occupied, self.is_tight) = (self.occupied.hull(rect), false);
        }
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
    pub fn sheets(&self, budget: &Budget) -> Result<(Vec<Option<Sheet>>, Rect), OutOfMemory> {
        let sheet = |field: &Arc<Field>| field.to_sheet(&self.space, &field.rect, budget);
        let sheets: Vec<_> =
            self.slots.iter().map(|slot| slot.as_ref().map(sheet).transpose()).collect::<Result<_, _>>()?;
        let bounds = sheets.iter().flatten().fold(Rect::EMPTY, |bounds, sheet| bounds.hull(&sheet.bounds()));
        Ok((sheets, bounds))
    }

    /// Moves into another space of its grid, if its cells fit there.
    pub fn move_into(&mut self, space: &Space, budget: &Budget) -> Result<bool, OutOfMemory> {
        if self.misfit.is_some_and(|(id, cell)| id == space.id && !space.has(cell)) {
            return Ok(false);
        }
        let (sheets, bounds) = self.sheets(budget)?;
        let lacking = sheets.iter().flatten().find_map(|sheet| space.lacks(sheet, &bounds));
        self.misfit = lacking.map(|cell| (space.id, cell));
        if lacking.is_none() {
            self.move_to(space.clone(), sheets, bounds, budget)?;
        }
        Ok(lacking.is_none())
    }

    /// Moves to another space, which holds all of the sheets.
    pub fn move_to(
        &mut self,
        space: Space,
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
pub fn on_grid<'a>(grid: &Grid, sheet: &'a Sheet, budget: &Budget) -> Result<Cow<'a, Sheet>, OutOfMemory> {
    if grid.shape.is_endless() || sheet.background() == 0 {
        return Ok(Cow::Borrowed(sheet));
    }
    budget.allows(grid.extent().volume() / 8 * u64::from(64 - sheet.background().leading_zeros()))?;
    Ok(Cow::Owned(sheet.rebased(0, &grid.extent())))
}

/// A slot's field, from a sheet that is [`on_grid`] and whose cells have bits in the space.
pub fn field_of(slot: &Storage, space: &Space, sheet: &Sheet, budget: &Budget) -> Result<Field, OutOfMemory> {
    let deepest = sheet.tiles().map(|(_, squares)| squares.len()).max().unwrap_or(0);
    let background = Interval::exactly(sheet.background());
    let is_signed = deepest == 64 || background.low < 0;
    let values = range_of((deepest + usize::from(is_signed)).min(64), is_signed).hull(background);
    let (range, is_trimmed) = stored_range(slot, values);
    let bounds = if space.grid.shape.is_endless() { sheet.bounds() } else { Rect::EMPTY };
    let mut field = Field::from_sheet(space, sheet, bounds, range, budget)?;
    if is_trimmed {
        field.trim(space.span(&field.rect));
    }
    Ok(field)
}

pub fn blank_field(slot: &Storage, space: &Space, budget: &Budget) -> Result<Field, OutOfMemory> {
    field_of(slot, space, &*on_grid(&space.grid, &Sheet::new(slot.blank()), budget)?, budget)
}
