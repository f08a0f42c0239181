//! A world: a rule file's layers and variables, from its input on.

mod arrays;
mod blame;
mod files;
mod start;

use std::fmt;
use std::sync::Arc;

#[cfg(any(test, feature = "playground"))]
pub(crate) use self::files::in_memory;
pub(crate) use self::start::Start;
use crate::api::Rules;
use crate::base::{Budget, Diagnostic, Error, ErrorKind, Remedy, Source};
use crate::formats::grid_text::TextGrid;
use crate::grid::array::Array;
use crate::grid::geometry::{Grid, MAX_COORDINATE, Point, Rect};
use crate::grid::sheet::Sheet;
use crate::grid::tree::{EVERYWHERE, Tree};
use crate::ir::{NodeId, RuleId, SlotId, Stmt, VarId};
use crate::run::cancel::Cancel;
use crate::run::frame::Frame;
use crate::run::measure::Recorder;
use crate::run::value::Value;
use crate::run::{Machine, Moment, Output, Stop, limits::Limits};

/// A grid of cells under some rules. It displays as the rows that `ca run --steps` prints. Cloning it copies no cells.
#[derive(Clone)]
pub struct World {
    pub(crate) rules: Rules,
    pub(super) machine: Machine,
    /// The engine's, which what is made from the world shares, such as a picture.
    pub(crate) budget: Budget,
    /// The rule to step in place of the first, which a save keeps.
    pub(crate) rule: Option<String>,
    input: Input,
    /// The layers to load just before the set-up.
    given: Vec<(String, Array)>,
    /// Around the arrays that were loaded.
    loaded: Rect,
    cancel: Option<Cancel>,
    pub(crate) warnings: Vec<Diagnostic>,
}

pub(crate) type Look<'a> = dyn FnMut(&World) -> Result<(), Error> + 'a;

/// What a world's first cells came from.
#[derive(Clone)]
enum Input {
    None,
    /// A failed `require` points into this.
    Text(Arc<(Arc<Source>, TextGrid)>),
    Pattern,
    Save,
}

impl World {
    /// Steps the file's first rule so many times, or the rule that the world's save names.
    pub fn step(&mut self, steps: u64) -> Result<(), Error> {
        self.advance(None, steps)
    }

    /// Steps the named rule so many times.
    pub fn step_rule(&mut self, rule: &str, steps: u64) -> Result<(), Error> {
        self.advance(Some(rule), steps)
    }

    /// Carries out the rest of the file, from the world as it stands, and returns its reports in order.
    pub fn run(&mut self) -> Result<Vec<(String, Value)>, Error> {
        let mut reports = Vec::new();
        self.run_into(&mut reports).map(|()| reports)
    }

    /// As [`Self::run`], but adds each report to a list, which keeps those that come before a failure.
    pub fn run_into(&mut self, reports: &mut Vec<(String, Value)>) -> Result<(), Error> {
        self.finish(reports)
    }

    /// From now on, ends a call that steps or runs when `is_asked` says so, in place of
    /// [the options' test](crate::Options::cancel_when).
    pub fn cancel_when(&mut self, is_asked: impl Fn() -> bool + Send + Sync + 'static) {
        self.cancel = Some(Cancel(Arc::new(is_asked)));
    }

    /// The rules, with the params that a save has set.
    pub fn rules(&self) -> &Rules {
        &self.rules
    }

    /// Each `measure` of the rule file, in its order, with its value now. An absent one is `None`.
    ///
    /// ```
    /// let rules = cellrule::Rules::parse("layer on\nmeasure share = mean(on)")?;
    /// let (name, value) = rules.world("#...")?.measures()?.remove(0);
    /// assert_eq!((name.as_str(), value.and_then(|value| value.as_f64())), ("share", Some(0.25)));
    /// # Ok::<(), cellrule::Error>(())
    /// ```
    pub fn measures(&self) -> Result<Vec<(String, Option<Value>)>, Error> {
        let names = self.rules.program.measures.iter().map(|measure| measure.name.clone());
        Ok(names.zip(self.conclude(self.machine.fork(true).measures())?).collect())
    }

    /// What was amiss in the input without stopping it from loading, such as cells that the grid cut off.
    pub fn warnings(&self) -> Vec<String> {
        self.warnings.iter().map(Diagnostic::to_string).collect()
    }

    /// The number of completed steps.
    pub fn steps(&self) -> u64 {
        self.machine.step() as u64
    }

    /// The value of a layer or a top-level `let` at a column and a row. A family's member is named as `wind[N]`.
    pub fn get(&self, layer: &str, x: i64, y: i64) -> Result<Value, Error> {
        let id = self.rules.readable(layer)?;
        if !self.machine.grid.frame(&EVERYWHERE).contains([x, y, 0, 0]) {
            return Err(Error::usage(format!("cell {x},{y} is not on the grid")));
        }
        let value = self.machine.engine.load_tree(id).map(|tree| tree.get([x, y, 0, 0]));
        // Without a tree, all is background from just past the last coordinate.
        let [x, y] = [x, y].map(|side| side.clamp(-MAX_COORDINATE - 1, MAX_COORDINATE + 1));
        Ok(Value::of(&self.rules.program.slot(id).ty, value.unwrap_or_else(|| self.cell(id, [x, y, 0, 0]))))
    }

    /// The number of cells that are not blank, or `None` if an endless background is not blank. It fails if the
    /// number does not fit.
    pub fn population(&self) -> Result<Option<u64>, Error> {
        let too_many =
            |count| Error::new(ErrorKind::Limit, format!("the population, {count}, does not fit in 64 bits"));
        self.wide_population()?.map(|count| count.try_into().map_err(|_| too_many(count))).transpose()
    }

    /// The values that [`Rules::reading_names`] names.
    pub(crate) fn readings(&self) -> Result<Vec<Option<Value>>, Error> {
        self.conclude(self.machine.fork(true).readings())
    }

    /// Gives those values to a recorder, from now on. A clone of the world gives none.
    pub(crate) fn record(&mut self, recorder: Arc<dyn Recorder>) {
        self.machine.recorder = Some(recorder);
    }

    /// As [`Self::population`], for any world.
    pub(crate) fn wide_population(&self) -> Result<Option<u128>, Error> {
        let occupied = self.rules.program.occupied;
        let (background, count) = match self.tree(occupied)? {
            Some(tree) => (tree.background(), tree.count()),
            None => self.field(occupied, None).map(|sheet| (sheet.background(), sheet.count().into()))?,
        };
        Ok((background == 0).then_some(count))
    }

    /// Any node of the program as a tree, if the world is held as one.
    pub(crate) fn tree(&self, node: NodeId) -> Result<Option<Tree>, Error> {
        self.conclude(self.machine.fork(true).tree(node))
    }

    pub(crate) fn grid(&self) -> Grid {
        self.machine.grid
    }

    /// The values of the program's variables.
    pub(crate) fn vars(&self) -> &crate::ir::Vars {
        &self.machine.vars
    }

    /// A slot's cells.
    pub(crate) fn sheet(&self, slot: SlotId) -> Result<Sheet, Error> {
        self.conclude(self.machine.engine.load(slot).map_err(|fault| self.machine.stop(fault)))
    }

    /// Gives the world another seed.
    pub(crate) fn reseed(&mut self, seed: u64) {
        self.machine.vars[VarId::SEED.index()] = seed as i64;
    }

    /// Puts the world under other limits, which count from now.
    pub(crate) fn limit(&mut self, limits: Limits) {
        self.machine.observer = limits.start();
    }

    /// A slot's value at a cell of the grid.
    pub(crate) fn cell(&self, slot: SlotId, cell: Point) -> i64 {
        self.machine.engine.cell(slot, cell)
    }

    /// Any node of the program as a field: all of it, or else the part `within` a rectangle.
    pub(crate) fn field(&self, node: NodeId, within: Option<Rect>) -> Result<Sheet, Error> {
        let sheet = self.machine.engine.fork(true).read(node, within, &self.machine.vars);
        sheet.map_err(|fault| self.blame(self.machine.stop(fault)))
    }

    /// Each cell's position in the legend, or the legend's length where no entry draws it.
    pub(crate) fn states(&self) -> Result<Sheet, Error> {
        self.field(self.rules.program.state, None)
    }

    pub(crate) fn frame(&self) -> Result<Frame, Error> {
        self.machine.fork(true).draw(&self.rules.program.drawing).map_err(|stop| self.blame(stop))
    }

    /// Carries out the statements before the first one that runs or reports, unless a save has them behind it.
    pub(crate) fn set_up(mut self, output: &mut dyn Output) -> Result<Self, Error> {
        let program = self.rules.program.clone();
        self.load_given()?;
        self.execute(if let Input::Save = self.input { &[] } else { &program.setup }, output).map(|()| self)
    }

    /// Carries out the statements after the set-up.
    pub(crate) fn finish(&mut self, output: &mut dyn Output) -> Result<(), Error> {
        self.execute(&self.rules.program.clone().main, output)
    }

    pub(crate) fn execute(&mut self, block: &[Stmt], output: &mut dyn Output) -> Result<(), Error> {
        let outcome =
            self.machine.cancellably(self.cancel.as_ref(), false, |machine| machine.execute(block, output));
        self.conclude(outcome)
    }

    /// Takes one step, whose notes go to `output`. The step's number must fit.
    pub(crate) fn step_noting(&mut self, body: &[Stmt], output: &mut dyn Output) -> Result<(), Error> {
        let (number, mut outcome) = (self.machine.step() + 1, self.machine.execute(body, output));
        if let Err(Stop::Fault { moment, .. }) = &mut outcome {
            *moment = Moment::During(number);
        }
        self.conclude(outcome).map(|()| self.machine.vars[VarId::STEP.index()] = number)
    }

    /// Takes steps `every` so many at a time, and looks at the world after each stride. No steps are one stride.
    pub(crate) fn in_strides(&mut self, steps: u64, every: u64, look: &mut Look) -> Result<(), Error> {
        (0..steps.div_ceil(every).max(1)).try_for_each(|strides| {
            self.step(every.min(steps - strides * every))?;
            look(self)
        })
    }

    /// The named rule, or else the one that [`Self::step`] steps.
    pub(crate) fn rule_id(&self, name: Option<&str>) -> Result<RuleId, Error> {
        self.rules.rule(name.or(self.rule.as_deref())).map_err(|error| match (name, &self.rule) {
            (None, Some(_)) => error.with_remedy(Remedy::ChooseRule),
            _ => error,
        })
    }

    /// Steps the named rule, or else the usual one. No steps need no rule.
    pub(crate) fn advance(&mut self, rule: Option<&str>, steps: u64) -> Result<(), Error> {
        if steps == 0 && rule.is_none() {
            return Ok(());
        }
        let rule = self.rule_id(rule)?;
        let outcome =
            self.machine.cancellably(self.cancel.as_ref(), true, |machine| machine.advance(rule, steps));
        self.conclude(outcome)
    }

    fn conclude<T>(&self, outcome: Result<T, Stop>) -> Result<T, Error> {
        outcome.map_err(|stop| self.blame(stop))
    }
}

/// The rows, or the error that says why there are none to print.
impl fmt::Display for World {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rows = self.frame().and_then(|frame| Ok(frame.rows(None)?.fmt(f)));
        rows.unwrap_or_else(|error| writeln!(f, "{error}"))
    }
}

impl fmt::Debug for World {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("World");
        fields.field("rules", &self.rules).field("steps", &self.steps()).finish_non_exhaustive()
    }
}
