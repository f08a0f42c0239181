//! What kernels and queries work on: the world's state, and the means to make fields and to lay them out afresh.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::state::{State, blank_field, field_of};
use crate::base::memory::{Budget, OutOfMemory};
use crate::base::threads::Threads;
use crate::engine::backend::Tuning;
use crate::engine::backend::sweep::Workers;
use crate::engine::store::dirty::Marks;
use crate::engine::store::field::Field;
use crate::engine::store::layout::Layout;
use crate::engine::store::space::{Needs, Space, fresh_id};
use crate::engine::{Fault, Outcome};
use crate::grid::geometry::{AXES, Point, Rect};
use crate::grid::sheet::Sheet;
use crate::ir::{Interval, Program, Role, SlotId};

pub type Slots = [Option<Arc<Field>>];
pub type Attempt<T = ()> = Result<T, Halt>;

/// Why some work did not finish.
pub enum Halt {
    Fault(Fault),
    /// It can start again once the space provides this.
    Room(Box<Needs>),
}

impl Halt {
    #[cold]
    pub fn needs(needs: Needs) -> Self {
        Self::Room(Box::new(needs))
    }
}

impl<T: Into<Fault>> From<T> for Halt {
    fn from(fault: T) -> Self {
        Self::Fault(fault.into())
    }
}

/// Gives stamps that no other field has. Each board counts through a block of its own.
pub struct Stamper(u64);

impl Stamper {
    #[inline]
    pub fn fresh(&mut self) -> u64 {
        self.0 += 1;
        self.0
    }
}

pub struct Board {
    pub program: Arc<Program>,
    pub budget: Budget,
    pub state: State,
    /// What every layout of this grid has to provide.
    pub standing: Needs,
    pub stamps: Stamper,
    /// By rectangle, and by whether the padding is joined.
    pub masks: FxHashMap<(Rect, bool), Arc<Field>>,
    pub workers: Workers,
    /// The words that the present run computes.
    pub work: Vec<Range<usize>>,
    pub marks: Marks,
    /// The word at which two states last differed.
    hint: usize,
}

impl Board {
    pub fn new(
        program: Arc<Program>,
        state: State,
        budget: Budget,
        tuning: Tuning,
        threads: Option<Threads>,
    ) -> Self {
        let (masks, work, marks, hint) = Default::default();
        let (workers, stamps) = (Workers::new(tuning, threads, budget.clone()), Stamper(fresh_id() << 36));
        Self { program, budget, state, standing: Needs::NONE, stamps, masks, workers, work, marks, hint }
    }

    /// A slot's field, which is made if the slot is blank.
    #[inline]
    pub fn slot(&mut self, slot: SlotId) -> Attempt<&Arc<Field>> {
        Ok(match &mut self.state.slots[slot.index()] {
            Some(field) => field,
            blank => {
                blank.insert(Arc::new(blank_field(self.program.slot(slot), &self.state.space, &self.budget)?))
            }
        })
    }

    /// Overwrites a slot with a sheet that the space has admitted.
    pub fn put(&mut self, slot: SlotId, sheet: &Sheet) -> Outcome {
        let mut field = field_of(self.program.slot(slot), &self.state.space, sheet, &self.budget)?;
        (field.stamp, self.state.occupied) = (self.stamps.fresh(), self.state.occupied.hull(&field.rect));
        self.state.slots[slot.index()] = Some(Arc::new(field));
        Ok(())
    }

    /// Overwrites some tiles of a slot in place, if its field and the space have room for them.
    pub fn patch(&mut self, slot: SlotId, tiles: &Sheet) -> Outcome<bool> {
        let (State { space, slots, .. }, range) = (&mut self.state, self.program.slot(slot).range);
        let Some(field) = slots[slot.index()].as_mut().filter(|field| field.can_hold(tiles, range)) else {
            return Ok(false);
        };
        if !space.admit(tiles) {
            return Ok(false);
        }
        Field::unshare(field, &self.budget)?;
        let field = Arc::get_mut(field).expect("it is not shared");
        (field.since, field.stamp) = (Some(field.stamp), self.stamps.fresh());
        field.patch(space, tiles);
        let rect = field.rect;
        self.state.occupy(&rect);
        Ok(true)
    }

    /// Sets a cell of a finite grid in place, if the slot's field has room for the value.
    pub fn write(&mut self, slot: SlotId, cell: Point, value: i64) -> Outcome<bool> {
        let State { space, slots, .. } = &mut self.state;
        let field = slots[slot.index()].as_mut().filter(|field| field.range.contains(value));
        let Some((field, at)) = field.zip(space.index(cell)).filter(|_| !space.grid.shape.is_endless())
        else {
            return Ok(false);
        };
        Field::unshare(field, &self.budget)?;
        let field = Arc::get_mut(field).expect("it is not shared");
        field.set(at, value);
        field.planes_mut().for_each(|plane| space.join(plane));
        (field.since, field.stamp) = (None, self.stamps.fresh());
        Ok(true)
    }

    /// Readies a query's field, which on an endless grid has this slack or else is uniform within its `rect`.
    pub fn finished(&mut self, mut field: Field, slack: Option<Point>) -> Arc<Field> {
        let space = &self.state.space;
        field.planes_mut().for_each(|plane| space.join(plane));
        if slack.is_some() && space.grid.shape.is_endless() {
            (field.slack, field.rect) = (slack, space.grid.extent());
        }
        field.stamp = self.stamps.fresh();
        Arc::new(field)
    }

    /// The cells of a rectangle, with or without their copies beyond wrapping edges.
    pub fn mask(&mut self, rect: Rect, is_joined: bool) -> Attempt<Arc<Field>> {
        let (space, key) = (&self.state.space, (rect, is_joined && self.state.space.grid.shape.wraps()));
        if !self.masks.contains_key(&key) {
            let mut field = Field::new(space, Interval::BOOL, 0, &self.budget)?;
            for plane in field.planes_mut() {
                space.each_word(&rect, |at, _, mask| plane[at] |= mask);
                if is_joined {
                    space.join(plane);
                }
            }
            // A region that moves would leave a mask behind at every step.
            if self.masks.len() >= 256 {
                self.masks.clear();
            }
            self.masks.insert(key, Arc::new(field));
        }
        Ok(self.masks[&key].clone())
    }

    /// The layout, once the space is dense.
    pub fn dense(&self) -> Attempt<Arc<Layout>> {
        self.layout_over(Rect::EMPTY)
    }

    /// Whether the world is tiles that lie so far apart that going cell by cell in them beats a window around them.
    pub fn is_sparse(&self) -> bool {
        let (space, occupied) = (&self.state.space, &self.state.occupied);
        let cells = 64 * space.span(occupied).len() as u64;
        space.layout().is_none() && occupied.volume() >= self.workers.tuning.sparsity * cells
    }

    /// The layout, once the space is dense and its window covers `rect`.
    pub fn layout_over(&self, rect: Rect) -> Attempt<Arc<Layout>> {
        let window = self.state.space.grid.frame(&rect);
        let layout = self.state.space.layout().filter(|layout| layout.window.covers(&window));
        layout.cloned().ok_or_else(|| Halt::needs(Needs { window, is_dense: true, ..Needs::NONE }))
    }

    /// Notes the lasting part of the needs, and says whether finding the cells that are really occupied meets the rest.
    pub fn tighten(&mut self, needs: &mut Needs) -> bool {
        self.standing =
            self.standing.and(&Needs { reach: needs.reach, is_dense: needs.is_dense, ..Needs::NONE });
        let State { space, slots, occupied, is_tight, .. } = &mut self.state;
        if *is_tight {
            return false;
        }
        // `occupied` has grown by a step's reach at every step, and the cells have seldom kept up.
        *occupied = self.workers.tuning.level.vectorise(
            #[inline(always)]
            || {
                slots
                    .iter()
                    .flatten()
                    .fold(Rect::EMPTY, |rect, field| rect.hull(&field.bounds(space, occupied)))
            },
        );
        (*is_tight, needs.window) = (true, Rect::EMPTY);
        let roomy = space.grid.frame(&occupied.grown(needs.reach.map(|reach| 3 * reach)));
        space.layout().is_some_and(|layout| layout.window.covers(&roomy))
    }

    /// Moves the world to a new space, which also holds `extra`.
    pub fn lay_out(&mut self, needs: &Needs, extra: Option<&Sheet>) -> Outcome {
        let (grid, (sheets, bounds)) = (self.state.space.grid, self.state.sheets(&self.budget)?);
        // A batch is finished before its cells are tested against the grid's extent.
        if !grid.frame(&grid.extent().grown([1 << 24; AXES])).covers(&bounds) {
            return Err(Fault::too_far(self.program.grid_span));
        }
        let all: Vec<&Sheet> = sheets.iter().flatten().chain(extra).collect();
        let (occupied, needs) =
            (bounds.hull(&extra.map_or(Rect::EMPTY, Sheet::bounds)), needs.and(&self.standing));
        let space = Space::new(grid, &all, occupied, &needs, self.workers.tuning.forms, &self.budget)?;
        Ok(self.state.move_to(space, sheets, bounds, &self.budget)?)
    }

    pub fn has_layers_of(&mut self, other: &mut State) -> Result<bool, OutOfMemory> {
        let (program, space) = (&self.program, &self.state.space);
        if other.space.id != space.id {
            // Only layers are compared, so only they have to fit.
            let slots = program.slots.iter().zip(&mut other.slots);
            slots.filter(|(slot, _)| slot.role != Role::Declared).for_each(|(_, field)| *field = None);
            if other.space.grid != space.grid || !other.move_into(space, &self.budget)? {
                return Ok(false);
            }
        }
        for slot in program.layers() {
            let (a, b) = match (&self.state.slots[slot.index()], &other.slots[slot.index()]) {
                (None, None) => continue,
                (Some(a), Some(b)) if Arc::ptr_eq(a, b) => continue,
                (Some(a), Some(b)) => (&**a, &**b),
                (Some(field), None) | (None, Some(field)) => {
                    (&**field, &blank_field(program.slot(slot), space, &self.budget)?)
                }
            };
            if !a.equals(b, space, &mut self.hint) {
                return Ok(false);
            }
        }
        Ok(true)
    }
}
