//! Runs one example, and lists the expectations that do not hold.

use std::collections::VecDeque;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Example, Report, Step};
use crate::api::{Options, Rules, World};
use crate::base::{Diagnostic, Error, ErrorKind, Place, Source, Span, quote, suggestion};
use crate::run::Output;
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
        outcome.error = ran.err().map(|mut error| {
            let label = format!("in {}", self.name);
            error.diagnostics[0].places.push(Place::of(&rules.source, self.keyword(), &label));
            error
        });
        outcome
    }

    /// Says which expectation does not hold. `rows` is the label for rows that differ.
    pub fn fault(&self, source: &Source, outcome: &Outcome, mismatch: &Mismatch, rows: &str) -> Diagnostic {
        let fault = |what: String, span: Span, label: &str| {
            Diagnostic::error(format!("{} {what}", self.name)).at(source, span, label)
        };
        match mismatch {
            Mismatch::Rows(step, _) => {
                let heading = Span { end: step.picture.span.start + 1, ..step.span };
                fault(format!("differs at step {}", step.number), heading, rows)
            }
            Mismatch::Value(report, found) => {
                let label = format!("expected {}, found {found}", report.value);
                fault(format!("differs in {}", quote(&report.name)), report.value_span, &label)
            }
            Mismatch::Missing(Report { name, span, .. }) => {
                let others = outcome.reports.iter().map(|(other, _)| &**other).filter(|other| other != name);
                let fault = fault(format!("expects {}", quote(name)), *span, "this is never reported");
                suggestion(name, others).into_iter().fold(fault, Diagnostic::with_hint)
            }
        }
    }

    fn start(&self, rules: &Rules, options: &Options) -> Result<World, Error> {
        let mut rules = rules.clone();
        if !self.settings.is_empty() {
            rules = rules.with_settings(self.settings.clone())?;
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
        let (key, value) = (
            key(name),
            if let Value::Text(text) = &value {
                crate::lang::syntax::Text::spell(text)
            } else {
                value.to_string()
            },
        );
        self.outcome.reports.push((name.to_owned(), value.clone()));
        let Some(queue) = self.awaited.get_mut(&key) else { return Ok(()) };
        if let Some(report) = queue.pop_front().filter(|report| report.value != value) {
            self.outcome.mismatches.push(Mismatch::Value(report, value));
        }
        if queue.is_empty() {
            self.awaited.remove(&key);
        }
        self.has_all = self.awaited.is_empty();
        if self.has_all { Err(Error::new(ErrorKind::Run, "no more is expected")) } else { Ok(()) }
    }
}
