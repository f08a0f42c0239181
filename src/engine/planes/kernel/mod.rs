//! A task with its plans: given the arguments, picks or builds a plan, and runs it where anything can have changed.
//!
//! A kernel remembers its last two runs and writes over the older one's outputs. If that run had the same plan, and
//! each input says where it differs from what that run read, only cells near those differences are computed. So
//! still lifes and blinkers cost nothing, under any rule.

mod leap;
mod plans;
mod small;
mod tiles;
mod work;

use std::sync::Arc;

use smallvec::SmallVec;

pub use self::leap::Until;
use self::plans::{Link, Plans};
use self::work::Extent;
use super::board::{Attempt, Board, Slots};
use crate::engine::backend::Supply;
use crate::engine::backend::sweep::Job;
use crate::engine::circuit::plan::{Given, Plan};
use crate::engine::circuit::task::{Input, Task};
use crate::engine::store::depth::depth_of;
use crate::engine::store::field::Field;
use crate::grid::geometry::{self, ORIGIN, Rect};
use crate::ir::{Interval, SlotId};

pub type Fields = SmallVec<[Arc<Field>; 2]>;
pub type Arguments = SmallVec<[Argument; 6]>;

/// The value of an input.
pub enum Argument {
    /// A slot that has a field.
    Slot(SlotId),
    Leaf(Arc<Field>),
    Scalar(i64),
    Region(Box<Rect>),
}

impl Argument {
    #[inline]
    fn field<'a>(&'a self, slots: &'a Slots) -> Option<&'a Field> {
        match self {
            Self::Slot(slot) => slots[slot.index()].as_deref(),
            Self::Leaf(field) => Some(field),
            Self::Scalar(_) | Self::Region(_) => None,
        }
    }

    #[inline]
    fn given(&self, slots: &Slots) -> Given {
        match (self, self.field(slots)) {
            (_, Some(field)) => Given::Field { range: field.range, background: field.background },
            (Self::Region(rect), _) => Given::Region(**rect),
            _ => Given::Scalar(Interval::exactly(self.stamp(slots) as i64)),
        }
    }

    /// A field's stamp, or a scalar's value.
    #[inline]
    fn stamp(&self, slots: &Slots) -> u64 {
        if let Self::Scalar(value) = *self {
            value as u64
        } else {
            self.field(slots).map_or(0, |field| field.stamp)
        }
    }
}

pub struct Kernel {
    pub task: Task,
    pub inputs: Vec<Input>,
    /// Whether the kernel's own steps change none of its inputs but slots, once that has been asked.
    pub is_closed: Option<bool>,
    plans: Plans,
    has_run: bool,
    /// How many it has taken on a large world.
    leaps: u64,
    /// The run before last, then the last.
    records: [Record; 2],
}

#[derive(Default)]
struct Record {
    /// The id of the link that ran, or 0.
    link: u64,
    stamps: Vec<u64>,
    outputs: Fields,
}

impl Kernel {
    pub fn new((task, inputs): (Task, Vec<Input>)) -> Self {
        let (plans, records) = Default::default();
        Self { task, inputs, is_closed: None, plans, has_run: false, leaps: 0, records }
    }

    /// The plan that ran last.
    pub fn plan(&self) -> &Plan {
        self.plans.latest()
    }

    /// Lets go of all that belongs to the present space.
    pub fn forget(&mut self) {
        self.records = Default::default();
        self.plans.unlink();
    }

    /// The plan's outputs. A raw task's are right at least `within` a rectangle.
    #[inline]
    pub fn run(&mut self, board: &mut Board, arguments: &[Argument], within: &Rect) -> Attempt<Fields> {
        let is_raw = matches!(self.task, Task::Fields { is_raw: true, .. });
        let variant = self.plans.choose(board, (&self.task, &self.inputs), arguments)?;
        let extent = Extent::new(board, &variant.plan, arguments, within, is_raw)?;
        let (plan, link) = variant.link(board)?;
        let stamps = || arguments.iter().map(|argument| argument.stamp(&board.state.slots));
        let is_same = |record: &Record| {
            record.link == link.id && stamps().zip(&record.stamps).all(|(new, &old)| new == old)
        };
        let age = self.records.iter().position(is_same).filter(|_| !is_raw);
        let [older, last] = &mut self.records;
        if age.is_none() {
            // Where nothing is skipped, the planes that were written last are the likeliest to be in the cache.
            let is_free = |field: &Arc<Field>| Arc::strong_count(field) == 1;
            let is_spare = matches!(self.task, Task::Fields { .. }) && older.outputs.is_empty();
            if is_spare && !extent.is_worth_tracking(board, plan) && last.outputs.iter().all(is_free) {
                std::mem::swap(older, last);
            }
            older.rerun(board, (plan, link), arguments, &extent)?;
        }
        if age != Some(1) {
            std::mem::swap(older, last);
        }
        // Most kernels run once, and should not keep their outputs alive.
        let has_run = std::mem::replace(&mut self.has_run, true);
        Ok(if has_run { last.outputs.clone() } else { std::mem::take(last).outputs })
    }
}

impl Record {
    /// Brings the outputs up to date, and notes where they changed.
    #[inline]
    fn rerun(
        &mut self,
        board: &mut Board,
        (plan, link): (&Plan, &Link),
        arguments: &[Argument],
        extent: &Extent,
    ) -> Attempt {
        let is_tracked = std::mem::take(&mut self.link) == link.id && extent.is_worth_tracking(board, plan);
        self.own_outputs(board, plan, is_tracked)?;
        extent.list_work(board, plan, arguments, self, is_tracked)?;

        let Board { state, workers, work, marks, stamps, .. } = board;
        let (space, slots) = (&state.space, &state.slots);
        let (mut supplies, mut outputs) = (SmallVec::<[Supply; 16]>::new(), SmallVec::<[_; 4]>::new());
        link.supplies(arguments, slots).for_each(|supply| supplies.push(supply));
        self.outputs.iter_mut().for_each(|output| outputs.push(own(output)));
        let mut planes = SmallVec::<[&mut [u64]; 8]>::new();
        outputs.iter_mut().for_each(|output| output.planes_mut().for_each(|plane| planes.push(plane)));
        let (linked, form, columns) = (&link.linked, &space.form, marks.columns());
        let job = Job { linked, form, supplies: &supplies, is_tracked, columns, streams: None };
        let is_small = space.layout().is_some_and(|layout| layout.body.len() <= workers.tuning.small_words);
        let patches = workers.run(job, work, &mut planes)?;
        let rect = extent.finish(space, work, &mut planes, is_small);
        drop(planes);

        for (field, output) in outputs.into_iter().zip(&plan.outputs) {
            (field.range, field.background, field.rect) = (output.range, output.background, rect);
            if !is_tracked || !patches.is_empty() {
                (field.since, field.stamp) = (is_tracked.then_some(field.stamp), stamps.fresh());
                patches.clone_into(&mut field.patches);
            }
            if extent.is_raw && space.grid.shape.is_endless() {
                field.slack = Some(geometry::add(plan.netlist.reach, extent.slack.unwrap_or(ORIGIN)));
                field.rect = space.grid.extent();
            }
            if output.is_trimmed {
                field.trim(space.span(&field.rect));
            }
        }
        self.link = link.id;
        self.stamps.clear();
        self.stamps.extend(arguments.iter().map(|argument| argument.stamp(slots)));
        Ok(())
    }

    /// Makes the outputs the plan's, each with no other owner. They keep their cells if asked to.
    #[inline]
    fn own_outputs(&mut self, board: &Board, plan: &Plan, keeps_cells: bool) -> Attempt {
        let fields = &mut self.outputs;
        fields.truncate(plan.outputs.len());
        for (index, output) in plan.outputs.iter().enumerate() {
            let new = match fields.get(index).filter(|field| field.capacity == depth_of(output.range)) {
                Some(field) if Arc::strong_count(field) == 1 => continue,
                Some(field) if keeps_cells => field.copy(&board.budget)?,
                _ => Field::new(&board.state.space, output.range, output.background, &board.budget)?,
            };
            if index < fields.len() { fields[index] = Arc::new(new) } else { fields.push(Arc::new(new)) }
        }
        Ok(())
    }
}

fn own(field: &mut Arc<Field>) -> &mut Field {
    Arc::get_mut(field).expect("shared fields have been replaced")
}
