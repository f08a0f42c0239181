//! The script: runs, trials, loops and reports, written once above both engines.
//!
//! A [`Machine`] holds a world's variables and an engine that holds its fields, and carries out statements.

pub mod cancel;
pub mod frame;
mod key;
pub mod limits;
pub mod measure;
mod repeat;
mod trial;
pub mod value;

use std::io::Write;
use std::sync::Arc;

use crate::base::recursion::deeper;
use crate::base::threads::Threads;
use crate::base::{Budget, Error, Span};
use crate::engine::reference::rewrite::Plan;
use crate::engine::{Cut, Fault, FieldEngine, Pace, Procedure, Vars, breach, edit_list, locate, sheet_of};
use crate::grid::geometry::{AXES, Grid, MAX_COORDINATE, Rect};
use crate::grid::sheet::Sheet;
use crate::grid::tree::Tree;
use crate::ir::semantics::scalar;
use crate::ir::{Check, Drawing, NodeId, Note, Program, Rewrite, SlotId, Stmt, VarId};
use crate::run::frame::Frame;
use crate::run::value::Value;

/// Where a script's results go, as soon as each is known.
pub trait Output {
    fn report(&mut self, _name: &str, _: Value) -> Result<(), Error> {
        Ok(())
    }
    fn show(&mut self, _: &Frame) -> Result<(), Error> {
        Ok(())
    }
    /// Called before each statement of a traced program, but not within a `run`.
    fn note(&mut self, _: &Note, _: &mut Machine) {}
}

/// An output for statements whose results nobody wants.
pub struct Discard;

impl Output for Discard {}

impl Output for Vec<(String, Value)> {
    fn report(&mut self, name: &str, value: Value) -> Result<(), Error> {
        self.push((name.to_owned(), value));
        Ok(())
    }
}

/// Looks in on a run, from any of its threads, and may end it with an error.
pub trait Observer: Send + Sync {
    /// Called before each step, when `step` steps are complete and the world is whole.
    fn before_step(&self, step: i64) -> Result<(), Error>;
    /// How many steps may be taken with no call before each.
    fn allowance(&self, step: i64) -> u64 {
        if self.before_pass(step).is_ok() { u64::MAX } else { 0 }
    }
    /// Called after so many steps were taken in that way.
    fn after_leap(&self, _steps: u64) {}
    /// Called before each pass of a loop, which may be within a step.
    fn before_pass(&self, step: i64) -> Result<(), Error>;
    /// Whether it must be called before every step and pass, and not just often.
    fn counts(&self) -> bool {
        false
    }
    /// Called with the text of each `print`.
    fn print(&self, text: &str) {
        print_aside(text);
    }
}

/// Writes a line of a user's text to standard error. A run does not end for want of a reader there.
pub fn print_aside(text: &str) {
    _ = writeln!(std::io::stderr(), "{}", crate::base::escape(text));
}

impl Pace for Arc<dyn Observer> {
    fn counts(&self) -> bool {
        (**self).counts()
    }

    fn before_step(&self, step: i64) -> Result<(), Error> {
        (**self).before_step(step)
    }

    fn before_pass(&self, step: i64) -> Result<(), Error> {
        (**self).before_pass(step)
    }
}

/// Why a script ended early.
pub enum Stop {
    Fault {
        fault: Fault,
        moment: Moment,
    },
    /// The output or the observer ended it, perhaps before a pass of this loop.
    Told(Error, Option<Span>),
    /// A `break`, on its way to its loop.
    Break(VarId),
}

/// When a fault happened.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Moment {
    /// With so many steps complete.
    After(i64),
    /// In this step, counted from 1.
    During(i64),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Told(error, None)
    }
}

pub struct Machine {
    pub program: Arc<Program>,
    pub engine: Box<dyn FieldEngine>,
    pub grid: Grid,
    pub vars: Vars,
    pub observer: Option<Arc<dyn Observer>>,
    /// A copy of the machine has none.
    pub recorder: Option<Arc<dyn measure::Recorder>>,
    /// Whether HashLife has been asked for, so that a run which it is not offered is an error.
    pub must_jump: bool,
    threads: Threads,
    /// What the lists may take.
    budget: Budget,
    in_rule: bool,
    /// Whether steps are being taken only to be taken again, so that `print` is silent.
    is_rehearsal: bool,
}

impl Clone for Machine {
    fn clone(&self) -> Self {
        self.fork(true)
    }
}

impl Machine {
    /// A blank world at step 0. `engine` must be on `grid`.
    pub fn new(
        program: Arc<Program>,
        engine: Box<dyn FieldEngine>,
        grid: Grid,
        seed: u64,
        threads: Threads,
        budget: Budget,
    ) -> Self {
        let mut vars = Vars::new(program.vars.len());
        vars[VarId::SEED.index()] = seed as i64;
        let mut machine = Self {
            program,
            engine,
            grid,
            vars,
            observer: None,
            recorder: None,
            must_jump: false,
            threads,
            budget,
            in_rule: false,
            is_rehearsal: false,
        };
        machine.set_grid(grid);
        machine
    }

    /// The same world, to go on by itself. It starts threads of its own only if `threaded`.
    pub fn fork(&self, threaded: bool) -> Self {
        Self {
            program: Program::for_fork(&self.program, threaded),
            engine: self.engine.fork(threaded),
            vars: self.vars.clone(),
            observer: self.observer.clone(),
            recorder: None,
            threads: if threaded { self.threads.clone() } else { Threads::new(Some(1)) },
            budget: self.budget.clone(),
            ..*self
        }
    }

    /// The number of completed steps.
    pub fn step(&self) -> i64 {
        self.vars[VarId::STEP.index()]
    }

    /// Dates a fault.
    pub fn stop(&self, fault: Fault) -> Stop {
        let moment = if self.in_rule {
            Moment::During(self.step().saturating_add(1))
        } else {
            Moment::After(self.step())
        };
        Stop::Fault { fault, moment }
    }

    #[inline]
    pub fn scalar(&mut self, node: NodeId) -> Result<i64, Stop> {
        let value = scalar::evaluate(&self.program.nodes, node, &self.vars, &mut |id| {
            self.engine.aggregate(id, &self.vars)
        });
        value.map_err(|fault| self.stop(fault))
    }

    pub fn execute(&mut self, block: &[Stmt], output: &mut dyn Output) -> Result<(), Stop> {
        let mut rest = block;
        while let [statement, later @ ..] = rest {
            rest = later;
            match statement {
                Stmt::Act(batch) if self.perform(Procedure::Batch(*batch))?.is_some() => {}
                Stmt::Act(batch) => self.engine.act(*batch, &self.vars).map_err(|fault| self.stop(fault))?,
                Stmt::Set(pairs) => self.set(pairs)?,
                Stmt::Check(check) => self.check(check)?,
                Stmt::Rewrite(rewrite) => self.rewrite(rewrite).map_err(|fault| self.stop(fault))?,
                Stmt::Trial(trial) => {
                    rest = deeper(|| self.unrecorded(|this| this.trials(trial, later, output)))?
                }
                _ => deeper(|| self.compound(statement, output))?,
            }
        }
        Ok(())
    }

    /// Offers a procedure to the engine, and says how many steps it took if it carried that out.
    #[inline]
    fn perform(&mut self, procedure: Procedure) -> Result<Option<u64>, Stop> {
        let pace = self.observer.as_ref().map(|observer| observer as &dyn Pace);
        self.engine.perform(procedure, &mut self.vars, pace).transpose().map_err(|cut| match cut {
            Cut::Fault(fault) => self.stop(fault),
            Cut::FaultInStep(fault) => Stop::Fault { fault, moment: Moment::During(self.step() + 1) },
            Cut::Told(error, span) => Stop::Told(error, span),
        })
    }

    fn compound(&mut self, statement: &Stmt, output: &mut dyn Output) -> Result<(), Stop> {
        match statement {
            Stmt::If { condition, then, otherwise } => {
                let branch = if self.scalar(*condition)? != 0 { then } else { otherwise };
                self.execute(branch, output)
            }
            Stmt::Run(run) => self.record().and_then(|()| self.run(run, output)).and_then(|()| self.record()),
            Stmt::Settle { body, pass, span } => self.settle(body, *pass, *span, output),
            Stmt::Loop(each) if self.perform(Procedure::Loop(each))?.is_some() => Ok(()),
            Stmt::Loop(each) => self.repeat(each, output),
            Stmt::Break(pass) => Err(Stop::Break(*pass)),
            &Stmt::Write { slot, cell: [x, y, z, w], value, span } => {
                let (cell, value) = (
                    [self.scalar(x)?, self.scalar(y)?, self.scalar(z)?, self.scalar(w)?],
                    self.scalar(value)?,
                );
                let is_there = self.grid.extent().contains(cell);
                if is_there { self.engine.write(slot, cell, value) } else { Err(Fault::off_grid(span, cell)) }
                    .map_err(|fault| self.stop(fault))
            }
            Stmt::Edit(edit) => {
                let operands = [self.scalar(edit.inputs[0])?, self.scalar(edit.inputs[1])?];
                edit_list(edit, operands, &mut self.vars, &self.budget).map_err(|fault| self.stop(fault))
            }
            Stmt::Locate { mask, lists, span } => {
                let mask = self.engine.read(*mask, None, &self.vars);
                let outcome = mask.and_then(|mask| locate(&mask, lists, *span, &mut self.vars, &self.budget));
                outcome.map_err(|fault| self.stop(fault))
            }
            Stmt::Fill { cells, start } => {
                let start = self.scalar(*start)?;
                self.fill_from(*cells, start).map_err(|fault| self.stop(fault))
            }
            Stmt::Say { name: Some(name), text } => {
                Ok(output.report(name, Value::Text(self.vars.text(*text)))?)
            }
            Stmt::Say { name: None, text } => {
                match &self.observer {
                    _ if self.is_rehearsal => {}
                    Some(observer) => observer.print(&self.vars.text(*text)),
                    None => print_aside(&self.vars.text(*text)),
                }
                Ok(())
            }
            Stmt::Regrid { shape, size, span } => {
                let mut grid = Grid { shape: *shape, size: [1; AXES] };
                for (side, &node) in grid.size.iter_mut().zip(size) {
                    *side = self.scalar(node)?;
                }
                self.regrid(grid, *span).map_err(|fault| self.stop(fault))
            }
            Stmt::Report { name, value, ty } => Ok(output.report(name, Value::of(ty, self.scalar(*value)?))?),
            Stmt::Note(note) => {
                output.note(note, self);
                Ok(())
            }
            Stmt::Show(drawing) => Ok(output.show(&self.draw(drawing)?)?),
            Stmt::Act(_) | Stmt::Set(_) | Stmt::Check(_) | Stmt::Rewrite(_) | Stmt::Trial(_) => {
                unreachable!("`execute` has these")
            }
        }
    }

    #[inline]
    fn rewrite(&mut self, rewrite: &Rewrite) -> Result<(), Fault> {
        let (engine, world) = (&mut *self.engine, (&self.program.nodes, &self.grid));
        let has_matched = engine.rewrite(rewrite, &self.vars).unwrap_or_else(|| {
            Plan::of(rewrite, engine, world, &self.vars, &self.budget)?.carry_out(rewrite, engine, &self.grid)
        })?;
        self.vars[rewrite.matched.index()] = has_matched.into();
        Ok(())
    }

    fn set(&mut self, pairs: &[(VarId, NodeId)]) -> Result<(), Stop> {
        if let [(var, node)] = *pairs {
            self.vars[var.index()] = self.scalar(node)?;
            return Ok(());
        }
        let values: Vec<i64> = pairs.iter().map(|&(_, node)| self.scalar(node)).collect::<Result<_, _>>()?;
        pairs.iter().zip(values).for_each(|(&(var, _), value)| self.vars[var.index()] = value);
        Ok(())
    }

    fn check(&mut self, check: &Check) -> Result<(), Stop> {
        if self.scalar(check.failing)? == 0 {
            return Ok(());
        }
        let fault = breach(&mut *self.engine, &self.program.nodes, check, &self.vars);
        Err(self.stop(fault))
    }

    /// A whole field, if the engine has it as a tree.
    pub fn tree(&mut self, node: NodeId) -> Result<Option<Tree>, Stop> {
        self.engine.read_tree(node, &self.vars).map_err(|fault| self.stop(fault))
    }

    /// Overwrites a slot with a tree, which is laid out unless the engine can hold it as it is.
    pub fn store_tree(&mut self, slot: SlotId, tree: &Tree, budget: &Budget) -> Result<(), Stop> {
        let outcome = self.engine.store_tree(slot, tree).and_then(|is_held| match is_held {
            true => Ok(()),
            false => self.engine.store(slot, &sheet_of(tree, &self.grid, &self.program, budget)?),
        });
        outcome.map_err(|fault| self.stop(fault))
    }

    /// The world as `drawing` shows it.
    pub fn draw(&mut self, drawing: &Drawing) -> Result<Frame, Stop> {
        if let Some(tree) = self.tree(drawing.glyph)?
            && let Some(occupied) = self.tree(self.program.occupied)?
            && (tree.is_large() || occupied.is_large())
        {
            let (cells, bounds) = (Sheet::new(tree.background()), occupied.bounds().hull(&tree.bounds()));
            return Ok(Frame {
                tree: Some(tree),
                ..Frame::new(&self.program, drawing, self.grid, cells, bounds)
            });
        }
        let mut read = |node: NodeId| self.engine.read(node, None, &self.vars);
        let frame = read(drawing.glyph).and_then(|cells| {
            let occupied = if self.grid.shape.is_endless() {
                read(self.program.occupied)?.bounds()
            } else {
                Rect::EMPTY
            };
            Ok(Frame::new(&self.program, drawing, self.grid, cells, occupied))
        });
        frame.map_err(|fault| self.stop(fault))
    }

    /// Sets the layers from each cell's position in the legend. Beyond a `frame` they are blank, and those that the
    /// legend does not name are too if it `clears` them.
    pub fn fill(&mut self, states: &Sheet, frame: Option<&Rect>, clears: bool) -> Result<(), Fault> {
        let program = self.program.clone();
        for (slot, table) in program.legend_values(clears) {
            let blank = program.slot(slot).blank();
            let mut sheet = states.translated(&table);
            if let Some(frame) = frame.filter(|_| sheet.background() != blank) {
                sheet = sheet.rebased(blank, frame);
            }
            self.engine.store(slot, &sheet)?;
        }
        Ok(())
    }

    /// Gives the grid one of the input's several, which starts here in their list of cells.
    fn fill_from(&mut self, cells: VarId, start: i64) -> Result<(), Fault> {
        let (rect, mut states) = (Rect::flat(0, 0, self.grid.size[0], self.grid.size[1]), Sheet::new(0));
        let items = self.vars.items(cells).iter().skip(start as usize);
        rect.cells().zip(items).for_each(|(cell, &state)| states.set(cell, state));
        self.fill(&states, Some(&rect), true)?;

        let [positions, numbers] = crate::ir::section::number_lists(cells).map(|list| self.vars.items(list));
        let own = positions
            .iter()
            .zip(numbers.iter())
            .skip(positions.partition_point(|&position| position < start));
        let mut layer = None;
        for (position, &number) in own.take_while(|&(position, _)| position.abs_diff(start) < rect.volume()) {
            let cell = [(position - start) % self.grid.size[0], (position - start) / self.grid.size[0], 0, 0];
            if layer.is_none() {
                let set = self.program.legend[states.get(cell) as usize].values.first();
                let slot = set.map_or(SlotId(0), |&(slot, _)| slot);
                layer = Some((slot, self.engine.load(slot)?));
            }
            layer
                .iter_mut()
                .for_each(|(slot, sheet)| sheet.set(cell, self.program.slot(*slot).range.nearest(number)));
        }
        layer.map_or(Ok(()), |(slot, sheet)| self.engine.store(slot, &sheet))
    }

    fn set_grid(&mut self, grid: Grid) {
        self.grid = grid;
        VarId::SIZE.iter().zip(grid.size).for_each(|(var, side)| self.vars[var.index()] = side);
    }

    /// Moves to another grid. Cells that both grids have keep their values, and the others are blank.
    fn regrid(&mut self, grid: Grid, span: Span) -> Result<(), Fault> {
        if let Some(side) = grid.size.into_iter().find(|&side| side > MAX_COORDINATE) {
            return Err(Fault::new(
                format!("a grid's side is {side}, and the maximum is {MAX_COORDINATE}"),
                span,
                None,
                None,
            ));
        }
        let slots = (0..self.program.slots.len() as u32).map(SlotId);
        let sheets: Vec<_> = slots.clone().map(|slot| self.engine.load(slot)).collect::<Result<_, _>>()?;
        let common = self.grid.extent().intersection(&grid.extent());
        let common_is_endless = common.low != [0; AXES];
        self.engine.reset(grid)?;
        for (slot, mut sheet) in slots.zip(sheets) {
            let blank = self.program.slot(slot).blank();
            if common == grid.extent() {
                sheet.crop(&common);
            } else if common_is_endless && sheet.background() != blank {
                return Err(Fault::not_uniform(span));
            } else {
                sheet = sheet.rebased(blank, &common);
            }
            self.engine.store(slot, &sheet)?;
        }
        self.set_grid(grid);
        Ok(())
    }
}
