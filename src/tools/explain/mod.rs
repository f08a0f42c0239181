//! Says why a cell did what it did: a traced world and a question in, an account in the rule's own words out.
//!
//! The script carries out the step as it always does, and hands over a [`Note`] before each statement. A [`probe`]
//! reads the note's nodes from the running engine, so an account cannot disagree with the run. [`statement`],
//! [`movement`], [`expression`], [`gathering`] and [`path`] word what it finds as a tree of [`line`]s.

mod expression;
mod gathering;
mod line;
mod movement;
mod path;
mod picture;
mod probe;
mod statement;

use std::fmt;

use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use self::line::Line;
use self::picture::Patch;
use self::probe::Probe;
use crate::api::options::Options;
use crate::api::world::World;
use crate::base::error::{Error, ErrorKind};
use crate::base::memory::Budget;
use crate::base::wording::quote;
use crate::grid::geometry::{AXIS_NAMES, Point};
use crate::ir::analysis::effects::Effects;
use crate::ir::{Note, Role, SlotId, VarId};
use crate::run::frame::Frame;
use crate::run::value::Value;
use crate::run::{Machine, Moment, Output, Stop};

/// How many statements are told at the start of a long step, and how many at its end.
const FIRST_TOLD: usize = 24;
const LAST_TOLD: usize = 8;

#[derive(Clone, Copy)]
pub struct Question<'a> {
    /// From 1, or 0 for the top-level statements. Otherwise it is the world's next step.
    pub step: Option<u64>,
    pub cell: Point,
    pub rule: Option<&'a str>,
}

/// Gathers an account, and displays as much of it as there is. It must be the output of the world's set-up.
pub struct Explainer<'a> {
    question: Question<'a>,
    options: &'a Options,
    is_stepping: bool,
    heading: String,
    told: Vec<Line>,
    /// How many statements were dropped from `told`, after the first few.
    dropped: usize,
    /// The notes that have come up, by address.
    seen: FxHashSet<usize>,
    /// The latest of each statement that a loop has repeated to no effect, in case a later one has some.
    waiting: IndexMap<usize, Line>,
    ending: String,
}

impl<'a> Explainer<'a> {
    pub fn new(question: Question<'a>, options: &'a Options) -> Self {
        let (heading, told, seen, waiting, ending) = Default::default();
        Self { question, options, is_stepping: false, heading, told, dropped: 0, seen, waiting, ending }
    }

    /// Carries on from the set-up of a traced world. After an error, the account goes as far as the run did.
    pub fn follow(&mut self, world: World) -> Result<(), Error> {
        let Question { step, cell, rule } = self.question;
        on_grid(&world, cell)?;
        if rule.is_some() {
            world.rules.rule(rule)?;
        }
        let step = step.unwrap_or(world.steps() + 1);
        if self.is_about_script(&world.machine) { self.script(world) } else { self.step(world, step) }
    }

    fn is_about_script(&self, machine: &Machine) -> bool {
        match self.question.step {
            Some(0) => true,
            None | Some(1) => machine.program.steppable.is_empty(),
            _ => false,
        }
    }

    /// Explains the top-level statements up to the first that steps a rule.
    fn script(&mut self, mut world: World) -> Result<(), Error> {
        let (program, cell) = (world.rules.program.clone(), self.question.cell);
        let name = world.cell_name(cell);
        self.heading = match program.steppable.is_empty() {
            true => format!(
                "The file has no rule to step, so these are its top-level statements at cell {name}.\n"
            ),
            false => format!("These are the top-level statements before the first step, at cell {name}.\n"),
        };
        let runs = |statement| Effects::of(&program, &[std::slice::from_ref(statement)], None).runs();
        let end = program.main.iter().position(runs).unwrap_or(program.main.len());
        let outcome = world.machine.execute(&program.main[..end], self);
        self.heading += &picture::side_by_side(&[("", Patch::of(&world, cell)?)]);
        outcome.map_err(|stop| world.blame(stop))?;
        self.conclude(String::new());
        Ok(())
    }

    fn step(&mut self, mut world: World, step: u64) -> Result<(), Error> {
        let (program, cell) = (world.rules.program.clone(), self.question.cell);
        let rule = &program.rules[world.rule_id(self.question.rule)?.index()];
        let (Some(earlier), Ok(number)) = ((step - 1).checked_sub(world.steps()), i64::try_from(step)) else {
            let (first, last) = (world.steps() + 1, i64::MAX);
            let message =
                format!("step {step} is out of reach: this input's steps run from {first} to {last}");
            return Err(Error::new(ErrorKind::Usage, message));
        };
        self.skip(&mut world, earlier)?;
        let (before, layers) = (Patch::of(&world, cell)?, layers_at(&world, cell));
        self.heading = format!("Step {step} of {}, at cell {}.\n", quote(&rule.name), world.cell_name(cell));
        self.is_stepping = true;
        if let Err(mut stop) = world.machine.execute(&rule.body, self) {
            if let Stop::Fault { moment, .. } = &mut stop {
                *moment = Moment::During(number);
            }
            self.heading += &picture::side_by_side(&[("before", before)]);
            return Err(world.blame(stop));
        }
        world.machine.vars[VarId::STEP.index()] = number;
        self.heading += &picture::side_by_side(&[("before", before), ("after", Patch::of(&world, cell)?)]);
        let changes = program.layers().zip(layers.iter().zip(layers_at(&world, cell)));
        let changes: Vec<String> = changes
            .filter(|(_, (old, new))| *old != new)
            .map(|(slot, (old, new))| format!("{} went from {old} to {new}", quote(&program.slot(slot).name)))
            .collect();
        self.conclude(match changes.is_empty() {
            true => "The cell ends the step as it began.".into(),
            false => format!("In all, {}.", line::listed(changes)),
        });
        Ok(())
    }

    fn conclude(&mut self, ending: String) {
        self.ending = if self.told.is_empty() { "No statement concerns this cell.".into() } else { ending };
    }

    /// Takes the earlier steps without notes, which keep the engine from fusing statements.
    fn skip(&self, world: &mut World, steps: u64) -> Result<(), Error> {
        if steps == 0 {
            return Ok(());
        }
        let mut plain = World::blank(&world.rules.traced(false)?, world.machine.grid, self.options)?;
        copy(world, &mut plain)?;
        plain.advance(self.question.rule.or(world.rule.as_deref()), steps)?;
        copy(&plain, world)
    }

    fn tell(&mut self, line: Line) {
        self.told.push(line);
        if self.told.len() > FIRST_TOLD + LAST_TOLD {
            self.told.remove(FIRST_TOLD);
            self.dropped += 1;
        }
    }
}

fn on_grid(world: &World, cell: Point) -> Result<(), Error> {
    let extent = world.machine.grid.extent();
    let Some(axis) =
        (0..cell.len()).find(|&axis| !(extent.low[axis]..extent.high[axis]).contains(&cell[axis]))
    else {
        return Ok(());
    };
    let hint = format!("`{}` runs from {} to {}", AXIS_NAMES[axis], extent.low[axis], extent.high[axis] - 1);
    let message = format!("cell {} is not on the grid", world.cell_name(cell));
    Err(Error::new(ErrorKind::Usage, message).with_hint(hint))
}

fn layers_at(world: &World, cell: Point) -> Vec<Value> {
    let program = &world.rules.program;
    program.layers().map(|slot| Value::of(&program.slot(slot).ty, world.cell(slot, cell))).collect()
}

/// Copies all that lasts from one step to the next, between worlds of one rule file.
fn copy(from: &World, to: &mut World) -> Result<(), Error> {
    let slots = (0..).map(SlotId).zip(&from.rules.program.slots);
    for (id, _) in slots.filter(|(_, slot)| slot.role != Role::Scratch) {
        let sheet = from.machine.engine.load(id).map_err(|fault| from.blame(from.machine.stop(fault)))?;
        to.store(id, &sheet)?;
    }
    to.machine.vars.clone_from(&from.machine.vars);
    Ok(())
}

impl Output for Explainer<'_> {
    fn report(&mut self, _: &str, _: Value) -> Result<(), Error> {
        Ok(())
    }

    fn show(&mut self, _: &Frame) -> Result<(), Error> {
        Ok(())
    }

    fn note(&mut self, note: &Note, machine: &mut Machine) {
        let cell = self.question.cell;
        if !(self.is_stepping || self.is_about_script(machine)) || !machine.grid.extent().contains(cell) {
            return;
        }
        let mut probe = Probe::new(machine, &note.source, cell, Budget::new(self.options.max_memory));
        let address = std::ptr::from_ref(note) as usize;
        self.waiting.shift_remove(&address);
        let Some(account) = probe.statement(note) else { return };
        if self.seen.insert(address) || account.has_effect {
            std::mem::take(&mut self.waiting).into_values().for_each(|line| self.tell(line));
            self.tell(account.line);
        } else if account.is_context {
            self.waiting.insert(address, account.line);
        }
    }
}

impl fmt::Display for Explainer<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.heading)?;
        for (position, line) in self.told.iter().enumerate() {
            if position == FIRST_TOLD && self.dropped > 0 {
                writeln!(f, "\n… and {} more, before these:", self.dropped)?;
            }
            write!(f, "\n{line}")?;
        }
        if self.ending.is_empty() { Ok(()) } else { writeln!(f, "\n{}", self.ending) }
    }
}
