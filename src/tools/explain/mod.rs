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
mod rewrite;
mod statement;

use std::fmt;

use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use self::line::Line;
use self::picture::Vicinity;
use self::probe::Probe;
use crate::api::{Options, Rules, World, load};
use crate::base::{Budget, Error, quote};
use crate::grid::geometry::{AXIS_NAMES, Point};
use crate::ir::analysis::effects::Effects;
use crate::ir::{Note, Program};
use crate::run::value::Value;
use crate::run::{Machine, Output};

/// How many statements are told at the start of a long step, and how many at its end.
const FIRST_TOLD: usize = 24;
const LAST_TOLD: usize = 8;

/// What to [`explain`].
#[derive(Clone, Copy, Debug, Default)]
pub struct Question<'a> {
    /// From 1, or 0 for the top-level statements. Otherwise it is the world's next step.
    pub step: Option<u64>,
    /// Its `x`, `y`, `z` and `w`.
    pub cell: Point,
    /// The rule to step, in place of the first.
    pub rule: Option<&'a str>,
}

/// Says why a cell did what it did in one step, in a world that is made as by [`Rules::world_with`].
pub fn explain(
    rules: &Rules,
    input: Option<&str>,
    question: Question,
    options: &Options,
) -> Result<String, Error> {
    let mut explainer = Explainer::new(question, options);
    let world = load::from_text(&rules.traced(true)?, input, options)?.set_up(&mut explainer)?;
    explainer.follow(world).map(|()| explainer.to_string())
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
        if self.is_about_script(&world.rules.program) { self.script(world) } else { self.step(world, step) }
    }

    fn is_about_script(&self, program: &Program) -> bool {
        match self.question.step {
            Some(0) => true,
            None | Some(1) => program.steppable.is_empty(),
            _ => false,
        }
    }

    /// Explains the top-level statements up to the first that steps a rule.
    fn script(&mut self, mut world: World) -> Result<(), Error> {
        let (program, cell) = (world.rules.program.clone(), self.question.cell);
        let lead = match program.steppable.is_empty() {
            true => "The file has no rule to step, so these are its top-level statements",
            false => "These are the top-level statements before the first step,",
        };
        self.heading = format!("{lead} at cell {}.\n", world.cell_name(cell));
        let runs = |statement| Effects::of(&program, &[std::slice::from_ref(statement)], None).runs();
        let end = program.main.iter().position(runs).unwrap_or(program.main.len());
        let outcome = world.execute(&program.main[..end], self);
        self.heading += &picture::side_by_side(&[("", Vicinity::of(&world, cell)?)]);
        outcome?;
        self.conclude(String::new());
        Ok(())
    }

    fn step(&mut self, mut world: World, step: u64) -> Result<(), Error> {
        let (program, cell) = (world.rules.program.clone(), self.question.cell);
        let rule = &program.rules[world.rule_id(self.question.rule)?.index()];
        let (Some(earlier), Ok(_)) = ((step - 1).checked_sub(world.steps()), i64::try_from(step)) else {
            let (first, last) = (world.steps() + 1, i64::MAX);
            let message =
                format!("step {step} is out of reach: this input's steps run from {first} to {last}");
            return Err(Error::usage(message));
        };
        self.skip(&mut world, earlier)?;
        let (before, layers) = (Vicinity::of(&world, cell)?, layers_at(&world, cell));
        self.heading = format!("Step {step} of {}, at cell {}.\n", quote(&rule.name), world.cell_name(cell));
        self.is_stepping = true;
        if let Err(error) = world.step_noting(&rule.body, self) {
            self.heading += &picture::side_by_side(&[("before", before)]);
            return Err(error);
        }
        self.heading += &picture::side_by_side(&[("before", before), ("after", Vicinity::of(&world, cell)?)]);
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
        let mut plain = World::blank(&world.rules.traced(false)?, world.grid(), self.options)?;
        plain.copy_from(world)?;
        plain.advance(self.question.rule.or(world.rule.as_deref()), steps)?;
        world.copy_from(&plain)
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
    let extent = world.grid().extent();
    let is_off = |&axis: &usize| !(extent.low[axis]..extent.high[axis]).contains(&cell[axis]);
    let Some(axis) = (0..cell.len()).find(is_off) else { return Ok(()) };
    let hint = format!("`{}` runs from {} to {}", AXIS_NAMES[axis], extent.low[axis], extent.high[axis] - 1);
    let message = format!("cell {} is not on the grid", world.cell_name(cell));
    Err(Error::usage(message).with_hint(hint))
}

fn layers_at(world: &World, cell: Point) -> Vec<Value> {
    let program = &world.rules.program;
    program.layers().map(|slot| Value::of(&program.slot(slot).ty, world.cell(slot, cell))).collect()
}

impl Output for Explainer<'_> {
    fn note(&mut self, note: &Note, machine: &mut Machine) {
        let cell = self.question.cell;
        if !(self.is_stepping || self.is_about_script(&machine.program))
            || !machine.grid.extent().contains(cell)
        {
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
