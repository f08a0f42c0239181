//! Makes a sweep's runs, on as many threads as there are.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{self, Receiver};

use super::plan::Plan;
use super::table::Outcome;
use crate::api::World;
use crate::api::load::Model;
use crate::base::threads::Threads;
use crate::base::{Claim, Diagnostic, Error};
use crate::formats::cell;
use crate::run::value::Value;
use crate::run::{Discard, Output};

/// Gives the warnings of the model's worlds. It fails if the input suits neither the first run, the last, nor the
/// params as they are, since the fault is then no run's own.
pub fn try_out(model: &Model, plan: &Plan) -> Result<Vec<Diagnostic>, Error> {
    let world = model.world(plan.settings(0)).or_else(|_| model.world(plan.settings(plan.runs() - 1)));
    Ok(world.or_else(|_| model.world(Vec::new()))?.warnings)
}

/// Begins the runs in order, and gives each with its outcome as it ends.
pub fn start(
    mut model: Model,
    plan: Arc<Plan>,
    runs: Vec<usize>,
) -> Result<Receiver<(usize, Outcome)>, Error> {
    let (sender, outcomes) = mpsc::channel();
    let work = move || {
        let (threads, next) = (Threads::new(model.options.threads), AtomicUsize::new(0));
        // Threads that no run would keep busy help the others.
        model.options.threads = Some((threads.count() / runs.len().max(1)).max(1));
        threads.each(vec![(); threads.count().min(runs.len())], |()| {
            let mut runner = Runner::new(&model, &plan);
            while let Some(&run) = runs.get(next.fetch_add(1, Relaxed))
                && sender.send((run, runner.run(run))).is_ok()
            {}
        });
    };
    let thread = std::thread::Builder::new().spawn(work);
    thread.map(|_| outcomes).map_err(|cause| Error::usage(format!("cannot start a thread: {cause}")))
}

pub struct Runner<'a> {
    model: &'a Model,
    plan: &'a Plan,
    /// The latest combination, with its world before the set-up, so that its seeds need no checking and no reading.
    start: Option<(usize, Result<World, Error>)>,
}

impl<'a> Runner<'a> {
    pub fn new(model: &'a Model, plan: &'a Plan) -> Self {
        Self { model, plan, start: None }
    }

    pub fn run(&mut self, run: usize) -> Outcome {
        let (model, plan, combination) = (self.model, self.plan, run / self.plan.seeds);
        self.start.take_if(|start| start.0 != combination);
        let (_, start) = self.start.get_or_insert_with(|| (combination, model.world(plan.settings(run))));
        let mut outcome = Outcome::default();
        let ran = start.clone().and_then(|mut world| {
            world.reseed(plan.seed(run));
            world.limit(model.options.limits.clone());
            let mut reports = Reports { outcome: &mut outcome, claim: world.budget.reserve(), bytes: 0 };
            world.set_up(&mut Discard)?.finish(&mut reports)
        });
        Outcome { error: ran.err().map_or(String::new(), |error| cell::text(&error.brief())), ..outcome }
    }
}

struct Reports<'a> {
    outcome: &'a mut Outcome,
    claim: Claim,
    bytes: u64,
}

impl Output for Reports<'_> {
    fn report(&mut self, name: &str, value: Value) -> Result<(), Error> {
        let cell = match self.outcome.reports.get_mut(name) {
            Some(earlier) => {
                // Several values are a text, which a first one such as `-1` would make a formula.
                if earlier.starts_with('-') {
                    earlier.insert(0, '\'');
                }
                earlier.push(' ');
                earlier
            }
            None => self.outcome.reports.entry(name.into()).or_default(),
        };
        let more = cell::of(Some(&value));
        cell.push_str(&more);
        self.bytes += 2 * (more.len() as u64 + 1);
        Ok(self.claim.grow_to(self.bytes)?)
    }
}
