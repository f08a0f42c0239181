//! A task with its plans: gathers the inputs, picks or builds a plan, and runs it where anything can have changed.
//!
//! A kernel remembers its last two runs and writes over the older one's outputs. If that run had the same plan, and
//! each input says where it differs from what that run read, only cells near those differences are computed. So
//! still lifes and blinkers cost nothing, under any rule.

mod compute;
mod large_leap;
mod leap;
mod small;

use std::sync::{Arc, OnceLock};

use smallvec::SmallVec;

use super::store::field::{Field, depth_of, rounded};
use super::store::space::{Form, Needs};
use super::{Attempt, Halt, Planes};
use crate::engine::Vars;
use crate::engine::backend::tape::link::Tape;
use crate::engine::backend::tape::tiled;
use crate::engine::circuit::circuit::Source;
use crate::engine::circuit::plan::{Given, Plan};
use crate::engine::circuit::task::{Input, Task};
use crate::grid::geometry::{self, AXES, ORIGIN, Point, Rect};
use crate::ir::Interval;

/// After this many plans, a scalar that keeps changing is fed to the tape instead of being built in.
const EXACT_PLANS: usize = 6;
const MOST_PLANS: usize = 64;

pub type Fields = SmallVec<[Arc<Field>; 2]>;

pub struct Kernel {
    pub task: Task,
    inputs: Vec<Input>,
    /// What is known of each input in the present run.
    given: Vec<Given>,
    variants: Vec<Variant>,
    /// The position of the variant that ran last.
    latest: usize,
    has_run: bool,
    /// The run before last, then the last.
    records: [Option<Record>; 2],
    /// The space of the last run, if that was a small one.
    last_small: Option<u64>,
    /// Whether no step changes its inputs other than slots, once that has been asked.
    is_closed: OnceLock<bool>,
    /// On a small endless world, the cells that the last run may have set.
    area: Rect,
    /// On a small world, the field that each output last replaced.
    spares: Vec<Option<Arc<Field>>>,
    /// The space that the spares belong to.
    spares_space: u64,
}

struct Variant {
    id: u64,
    plan: Plan,
    /// Whether it reads any plane that is not uniform on an endless grid.
    has_masks: bool,
    is_global: bool,
    has_long_rows: bool,
    /// Whether it reads a scalar that is not built in.
    has_scalars: bool,
    linked: Option<Linked>,
}

struct Linked {
    space: u64,
    tape: Tape,
    /// One for each of the tape's sources.
    origins: Vec<Origin>,
}

/// Where a tape's source is found.
enum Origin {
    Field { input: usize, bit: usize },
    Scalar { input: usize, bit: usize },
    Mask(Arc<Field>),
}

#[derive(Default)]
struct Record {
    variant: u64,
    space: u64,
    /// Each input's stamp, or value.
    stamps: Vec<u64>,
    outputs: Fields,
}

enum Argument {
    Field(Arc<Field>),
    Scalar(i64),
    Region(Rect),
}

impl Argument {
    #[inline]
    fn given(&self) -> Given {
        match self {
            Self::Field(field) => Given::of(field),
            &Self::Scalar(value) => Given::Scalar(Interval::exactly(value)),
            &Self::Region(rect) => Given::Region(rect),
        }
    }

    #[inline]
    fn stamp(&self) -> u64 {
        match self {
            Self::Field(field) => field.stamp,
            Self::Scalar(value) => *value as u64,
            Self::Region(_) => 0,
        }
    }

    #[inline]
    fn field(&self) -> Option<&Field> {
        if let Self::Field(field) = self { Some(field) } else { None }
    }
}

/// The cells that a run must get right.
struct Extent {
    /// Covers the cells where an output may differ from its background.
    rect: Rect,
    /// The part of that which does not depend on where the inputs are occupied.
    filled: Rect,
    /// Set if some input is not uniform, so that what is computed outside `rect` means nothing.
    slack: Option<Point>,
}

impl Kernel {
    pub fn new((task, inputs): (Task, Vec<Input>)) -> Self {
        Self {
            task,
            inputs,
            given: Vec::new(),
            variants: Vec::new(),
            latest: 0,
            has_run: false,
            records: [None, None],
            last_small: None,
            is_closed: OnceLock::new(),
            area: Rect::EMPTY,
            spares: Vec::new(),
            spares_space: 0,
        }
    }

    /// The plan that ran last.
    pub fn plan(&self) -> &Plan {
        &self.variants[self.latest].plan
    }

    /// Lets go of the fields of earlier runs.
    pub fn forget(&mut self) {
        self.records = [None, None];
        self.spares.clear();
    }

    fn is_raw(&self) -> bool {
        matches!(self.task, Task::Fields { is_raw: true, .. })
    }

    /// The plan's outputs. A raw task's are right at least `within` a rectangle.
    pub fn run(&mut self, engine: &mut Planes, within: Rect, vars: &Vars) -> Attempt<Fields> {
        self.last_small = None;
        let mut arguments = SmallVec::<[Argument; 3]>::new();
        for &input in &self.inputs {
            arguments.push(match input {
                Input::Slot(slot) => Argument::Field(engine.slot(slot)?),
                Input::Leaf(id) => Argument::Field(engine.leaf(id, vars)?),
                Input::Scalar(id) | Input::Rotation(id) => Argument::Scalar(engine.scalar(id, vars)?),
                Input::Region(id, span) => Argument::Region(engine.region(id, span, vars)?),
            });
        }
        self.given.clear();
        self.given.extend(arguments.iter().map(Argument::given));
        self.choose(engine)?;
        let extent = self.find_room(engine, &arguments, within)?;
        let is_current = |record: &&Record| {
            record.variant == self.variants[self.latest].id
                && record.space == engine.state.space.id
                && !self.is_raw()
        };
        let has_same_inputs = |record: &&Record| {
            record.stamps.iter().zip(&arguments).all(|(&stamp, argument)| stamp == argument.stamp())
        };
        if let Some(age) = self
            .records
            .iter()
            .position(|record| record.as_ref().filter(is_current).filter(has_same_inputs).is_some())
        {
            self.records.swap(age, 1);
            return Ok(self.records[1].iter().flat_map(|record| record.outputs.iter().cloned()).collect());
        }

        let is_repeat = self.records[0].as_ref().filter(is_current).is_some();
        let mut record =
            self.records[0].take().filter(|record| record.space == engine.state.space.id).unwrap_or_default();
        self.compute(engine, &arguments, &extent, &mut record, is_repeat)?;
        let mut outputs = Fields::new();
        record.outputs.iter().for_each(|output| outputs.push(output.clone()));
        // Most kernels run once, and should not keep their outputs alive.
        if std::mem::replace(&mut self.has_run, true) {
            (record.variant, record.space) = (self.variants[self.latest].id, engine.state.space.id);
            record.stamps.clear();
            record.stamps.extend(arguments.iter().map(Argument::stamp));
            self.records.swap(0, 1);
            self.records[1] = Some(record);
        }
        Ok(outputs)
    }

    /// Points `latest` at a variant that fits what is `given`.
    #[inline]
    fn choose(&mut self, engine: &mut Planes) -> Attempt {
        let admits = |pair: (&Given, &Given)| match pair {
            (Given::Scalar(range), Given::Scalar(value)) => range.covers(*value),
            (assumed, given) => assumed == given,
        };
        let has_long_rows =
            engine.state.space.layout().is_some_and(|layout| layout.stride() >= engine.tuning.long_row_words);
        let fits = |&index: &usize| {
            let variant = &self.variants[index];
            variant.has_long_rows == has_long_rows && variant.plan.given.iter().zip(&self.given).all(admits)
        };
        match (self.latest..self.variants.len()).chain(0..self.latest).find(fits) {
            Some(index) => self.latest = index,
            None => self.compile(engine, has_long_rows)?,
        }
        Ok(())
    }

    #[cold]
    fn compile(&mut self, engine: &mut Planes, has_long_rows: bool) -> Attempt {
        let plan = |widens: bool| {
            let given = self.given.iter().zip(&self.inputs).enumerate().map(|(index, pair)| match pair {
                (&exact @ Given::Scalar(value), &Input::Scalar(id))
                    if widens && self.variants.iter().any(|variant| variant.plan.given[index] != exact) =>
                {
                    let (all, near) =
                        (engine.program.nodes.range(id), rounded(value.hull(Interval::exactly(0))));
                    Given::Scalar(if depth_of(all) <= depth_of(near) { all.hull(value) } else { near })
                }
                (&given, _) => given,
            });
            Plan::new(
                &engine.program,
                (engine.state.space.grid, has_long_rows),
                &self.task,
                &self.inputs,
                given.collect(),
            )
        };
        // A background may depend on a scalar's exact value.
        let widened = (self.variants.len() >= EXACT_PLANS).then(|| plan(true).ok()).flatten();
        let plan = widened.map_or_else(|| plan(false), Ok)?;
        if self.variants.len() == MOST_PLANS {
            self.variants.remove(0);
        }
        let has_masks = plan.netlist.sources().any(|source| matches!(source, Source::Mask(_)));
        let has_scalars = plan.netlist.sources().any(|source| matches!(source, Source::Scalar { .. }));
        self.latest = self.variants.len();
        self.variants.push(Variant {
            id: engine.stamp(),
            has_masks,
            has_scalars,
            has_long_rows,
            is_global: plan.netlist.is_global(),
            plan,
            linked: None,
        });
        Ok(())
    }

    /// Makes sure that the space holds all that the run reads and writes.
    #[inline]
    fn find_room(&self, engine: &Planes, arguments: &[Argument], within: Rect) -> Attempt<Extent> {
        let (variant, space) = (&self.variants[self.latest], &engine.state.space);
        let (reach, filled) = (variant.plan.netlist.reach, variant.plan.rect.hull(&within));
        let is_padded =
            space.layout().is_some_and(|layout| (0..AXES).all(|axis| reach[axis] <= layout.pad[axis]));
        if !space.grid.shape.is_endless() {
            let whole = Extent { rect: Rect { low: ORIGIN, high: space.grid.size }, filled, slack: None };
            return if is_padded { Ok(whole) } else { Err(Halt::needs(Needs { reach, ..Needs::NONE })) };
        }

        let (mut rect, mut slack) = (filled, variant.has_masks.then_some(ORIGIN));
        for (argument, input) in arguments.iter().zip(&self.inputs) {
            match argument.field().map(|field| (field.slack, field.rect)) {
                Some((Some(own), _)) => slack = Some(geometry::farthest(own, slack.unwrap_or(ORIGIN))),
                Some((None, own)) if matches!(input, Input::Slot(_)) => {
                    rect = rect.hull(&own.intersection(&engine.state.occupied))
                }
                Some((None, own)) => rect = rect.hull(&own),
                None => {}
            }
        }
        let rect = space.grid.frame(&rect.grown(reach));
        let window = slack.map_or(rect, |slack| space.grid.frame(&rect.grown(geometry::add(reach, slack))));
        // Tiles have no edge at which to cut off what a shifted coordinate makes of the tiles that are missing.
        let is_dense =
            variant.has_masks || (reach != ORIGIN && !variant.plan.rect.is_empty()) || reach[2..] != [0, 0];
        match &space.form {
            Form::Dense(layout) if is_padded && layout.window.covers(&window) => {
                Ok(Extent { rect, filled, slack })
            }
            Form::Tiled(_) if !is_dense => Ok(Extent { rect, filled, slack }),
            _ => Err(Halt::needs(Needs { reach, window, filled, is_dense, tiles: 0 })),
        }
    }
}

impl Variant {
    /// Links the plan to the present space, unless that has been done.
    #[inline]
    fn link(&mut self, engine: &mut Planes) -> Attempt {
        if self.linked.as_ref().is_none_or(|linked| linked.space != engine.state.space.id) {
            self.linked = Some(link(engine, &self.plan)?);
        }
        Ok(())
    }
}

#[cold]
fn link(engine: &mut Planes, plan: &Plan) -> Attempt<Linked> {
    let tape = match engine.state.space.layout() {
        Some(layout) => Tape::dense(&plan.netlist, layout, &engine.tuning),
        None => Tape::tiled(&plan.netlist, tiled::column_words(plan.netlist.reach[1] as usize)),
    };
    let origin = |&source: &Source| match source {
        Source::Field { input, bit } => Ok(Origin::Field { input, bit }),
        Source::Scalar { input, bit } => Ok(Origin::Scalar { input, bit }),
        Source::Mask(rect) => engine.mask(rect, true).map(Origin::Mask),
    };
    let origins = tape.sources.iter().map(origin).collect::<Attempt<_>>()?;
    Ok(Linked { space: engine.state.space.id, tape, origins })
}
