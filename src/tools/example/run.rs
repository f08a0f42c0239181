//! Runs one example, and lists the expectations that do not hold.

use std::collections::VecDeque;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Example, Report, Step};
use crate::api::options::Options;
use crate::api::rules::Rules;
use crate::api::world::World;
use crate::base::error::{Error, ErrorKind};
use crate::run::Output;
use crate::run::frame::Frame;
use crate::run::value::Value;

#[derive(Default)]
pub struct Outcome<'a> {
    pub mismatches: Vec<Mismatch<'a>>,
    /// Each report that was made, with its value.
    pub reports: Vec<(String, String)>,
    /// What ended the example early.
    pub error: Option<Error>,
}

pub enum Mismatch<'a> {
    /// With the rows that were found.
    Rows(&'a Step, Vec<String>),
    /// With the value that was found.
    Value(&'a Report, String),
    /// The file ended without making this report.
    Missing(&'a Report),
}

impl Example {
    /// Steps and reports each start from the set-up, as `ca run` does with and without `--steps`.
    pub fn run(&self, rules: &Rules, options: &Options) -> Outcome<'_> {
        let mut outcome = Outcome::default();
        let ran = self.start(rules, options).and_then(|world| {
            self.check_steps(world.clone(), &mut outcome)?;
            if self.reports.is_empty() && !self.steps.is_empty() {
                return Ok(());
            }
            self.check_reports(world, &mut outcome)
        });
        Outcome { error: ran.err(), ..outcome }
    }

    fn start(&self, rules: &Rules, options: &Options) -> Result<World, Error> {
        let mut rules = rules.clone();
        if !self.settings.is_empty() {
            rules = Rules::compile((*rules.source).clone(), self.settings.clone())?;
        }
        if self.input.is_some() {
            Arc::make_mut(&mut rules.program).input = self.input.clone();
        } else if rules.program.input.is_none() && rules.grid(None).is_err() {
            let error =
                Error::new(ErrorKind::Rules, "the example needs an input, which gives the grid its size");
            return Err(error.with_hint("add the rows, as in `input { \"#.\", \".#\" }`"));
        }
        rules.world_with(None, &Options { seed: self.seed, ..options.clone() })
    }

    fn check_steps<'a>(&'a self, mut world: World, outcome: &mut Outcome<'a>) -> Result<(), Error> {
        for step in &self.steps {
            world.step(step.number - world.steps())?;
            let found: Vec<String> = world.frame()?.rows(None)?.to_string().lines().map(Into::into).collect();
            // Where a space is a cell, a row may stop short, as in an input.
            let expected = step.picture.rows.iter().map(|row| row.value.trim_end_matches(' '));
            if !expected.eq(found.iter().map(|row| row.trim_end_matches(' '))) {
                outcome.mismatches.push(Mismatch::Rows(step, found));
            }
        }
        Ok(())
    }

    fn check_reports<'a>(&'a self, mut world: World, outcome: &mut Outcome<'a>) -> Result<(), Error> {
        let mut judge = Judge { awaited: FxHashMap::default(), has_all: false, outcome };
        self.reports
            .iter()
            .for_each(|report| judge.awaited.entry(key(&report.name)).or_default().push_back(report));
        world.finish(&mut judge).or_else(|error| if judge.has_all { Ok(()) } else { Err(error) })?;
        let mut missing: Vec<&Report> = judge.awaited.into_values().flatten().collect();
        missing.sort_by_key(|report| report.span);
        outcome.mismatches.extend(missing.into_iter().map(Mismatch::Missing));
        Ok(())
    }
}

/// Compares each report as it is made. Once it has seen all that are expected it ends the run, since a later part
/// of a puzzle may be slow or impossible on an input that was made for an earlier one.
struct Judge<'a, 'b> {
    /// The expectations that are still to be met, in order for each name.
    awaited: FxHashMap<String, VecDeque<&'a Report>>,
    has_all: bool,
    outcome: &'b mut Outcome<'a>,
}

fn key(name: &str) -> String {
    name.replace(' ', "")
}

impl Output for Judge<'_, '_> {
    fn report(&mut self, name: &str, value: Value) -> Result<(), Error> {
        let (key, value) = (key(name), value.to_string());
        self.outcome.reports.push((name.to_owned(), value.clone()));
        let Some(queue) = self.awaited.get_mut(&key) else { return Ok(()) };
        if let Some(report) = queue.pop_front().filter(|report| report.value != value) {
            self.outcome.mismatches.push(Mismatch::Value(report, value));
        }
        if queue.is_empty() {
            self.awaited.remove(&key);
        }
        self.has_all = self.awaited.is_empty();
        if self.has_all {
            Err(Error::new(ErrorKind::Run, "every expected report has been made"))
        } else {
            Ok(())
        }
    }

    fn show(&mut self, _: &Frame) -> Result<(), Error> {
        Ok(())
    }
}
