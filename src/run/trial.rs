//! Trials and loops. Independent ones share the threads once they have proved slow enough.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use smallvec::SmallVec;
use web_time::Instant;

use super::{Discard, Machine, Output, Stop};
use crate::engine::Procedure;
use crate::ir::analysis::effects::Effects;
use crate::ir::{Loop, Stmt, Trial, VarId};

/// Starting threads and warming their engines takes about half a millisecond.
const WORTH_SHARING: Duration = Duration::from_millis(2);
/// So many jobs tell how long all will take.
const TELLING_JOBS: usize = 32;
const MOST_JOBS: usize = 1 << 16;

/// The results of one job.
type Values = SmallVec<[i64; 2]>;

/// Times the jobs that one thread does.
struct Clock {
    started: Instant,
    /// When the latest job began, and how long the one before took.
    latest: (Duration, Duration),
}

impl Clock {
    fn new() -> Self {
        Self { started: Instant::now(), latest: (Duration::ZERO, Duration::MAX) }
    }

    /// Asked before each job. The first ones also compile, and lay graphs out, so the quicker of the last two is the guide.
    fn is_worth_sharing(&mut self, done: usize, left: usize) -> bool {
        if done == 0 {
            return false;
        }
        let (spent, (began, earlier)) = (self.started.elapsed(), self.latest);
        self.latest = (spent, spent - began);
        (spent > WORTH_SHARING || done >= TELLING_JOBS)
            && earlier.min(spent - began) * left as u32 > 2 * WORTH_SHARING
    }
}

impl Machine {
    /// Carries out a trial and those that directly follow it, and returns the statements after them.
    pub(super) fn trials<'a>(
        &mut self,
        first: &'a Trial,
        later: &'a [Stmt],
        output: &mut dyn Output,
    ) -> Result<&'a [Stmt], Stop> {
        let following = later
            .iter()
            .map_while(|statement| if let Stmt::Trial(trial) = statement { Some(trial) } else { None });
        let trials: SmallVec<[&Trial; 4]> = [first].into_iter().chain(following).collect();
        let program = self.program.clone();
        let independent = || {
            let bodies: Vec<&[Stmt]> = trials.iter().map(|trial| trial.body.as_slice()).collect();
            let effects = Effects::of(&program, &bodies, None);
            let mut read = effects.reads(&program);
            read.sort_unstable();
            let feeds_another =
                |trial: &&Trial| trial.result_vars.iter().any(|var| read.binary_search(var).is_ok());
            let is_list = |var: &VarId| program.vars[var.index()].is_list();
            !effects.prints
                && !trials.iter().any(|trial| trial.result_vars.iter().any(is_list))
                && !trials.iter().any(|trial| !trial.result_slots.is_empty() || feeds_another(trial))
        };
        let job =
            |machine: &mut Self, index: usize, output: &mut dyn Output| machine.trial(trials[index], output);
        self.jobs(trials.len(), independent, job, output, |machine, index, values| {
            trials[index]
                .result_vars
                .iter()
                .zip(values)
                .for_each(|(var, value)| machine.vars[var.index()] = value);
        })?;
        Ok(&later[trials.len() - 1..])
    }

    /// Returns the values of the trial's result variables, and leaves its result slots and lists set.
    fn trial(&mut self, trial: &Trial, output: &mut dyn Output) -> Result<Values, Stop> {
        let (snapshot, vars, grid) = (self.engine.snapshot(), self.vars.share(), self.grid);
        let results = self.trial_body(trial, output).and_then(|()| {
            let sheets =
                trial.result_slots.iter().map(|&slot| self.engine.load(slot)).collect::<Result<Vec<_>, _>>();
            Ok((
                trial.result_vars.iter().map(|var| self.vars[var.index()]).collect(),
                sheets.map_err(|fault| self.stop(fault))?,
            ))
        });
        self.engine.restore(snapshot);
        let mut inner = std::mem::replace(&mut self.vars, vars);
        self.grid = grid;
        for &list in trial.result_vars.iter().filter(|var| self.program.vars[var.index()].is_list()) {
            *self.vars.items_mut(list) = std::mem::take(inner.items_mut(list));
        }
        let (values, sheets) = results?;
        for (&slot, sheet) in trial.result_slots.iter().zip(&sheets) {
            self.engine.store(slot, sheet).map_err(|fault| self.stop(fault))?;
        }
        Ok(values)
    }

    fn trial_body(
        &mut self,
        Trial { body, result_vars, .. }: &Trial,
        output: &mut dyn Output,
    ) -> Result<(), Stop> {
        match result_vars.first() {
            Some(&result) if self.perform(Procedure::Trial(result, body))?.is_some() => Ok(()),
            _ => self.execute(body, output),
        }
    }

    pub(super) fn repeat(&mut self, each: &Loop, output: &mut dyn Output) -> Result<(), Stop> {
        let (program, count) = (self.program.clone(), self.scalar(each.count)?.max(0));
        let independent = || !each.totals.is_empty() && !Effects::of(&program, &[&each.body], None).prints;
        let mut totals: Vec<i128> = each.totals.iter().map(|total| total.reduction.start.into()).collect();
        // Threads hand in their results together, so those of every pass could take far more memory than the world.
        for first in (0..count).step_by(MOST_JOBS) {
            let job = |machine: &mut Self, index: usize, output: &mut dyn Output| {
                machine.before_pass(each.span)?;
                machine.vars[each.pass.index()] = first + index as i64;
                machine.execute(&each.body, output)?;
                each.totals.iter().map(|total| machine.scalar(total.value)).collect()
            };
            let outcome = self.jobs(
                MOST_JOBS.min((count - first) as usize),
                independent,
                job,
                output,
                |_, _, values| {
                    for ((sum, total), value) in totals.iter_mut().zip(&each.totals).zip(values) {
                        *sum = total.reduction.join(*sum, value.into());
                    }
                },
            );
            match outcome {
                Err(Stop::Break(pass)) if pass == each.pass => break,
                outcome => outcome?,
            }
        }
        for (total, sum) in each.totals.iter().zip(totals) {
            self.vars[total.into.index()] =
                crate::engine::narrow(sum, each.span).map_err(|fault| self.stop(fault))?;
        }
        Ok(())
    }

    /// Does `count` jobs, and hands their results to `finish` in order. The first failure in that order ends them.
    fn jobs(
        &mut self,
        count: usize,
        independent: impl Fn() -> bool,
        job: impl Fn(&mut Self, usize, &mut dyn Output) -> Result<Values, Stop> + Sync,
        output: &mut dyn Output,
        mut finish: impl FnMut(&mut Self, usize, Values),
    ) -> Result<(), Stop> {
        let mut clock = (count > 2).then(Clock::new);
        for index in 0..count {
            let slow = clock.take_if(|clock| clock.is_worth_sharing(index, count - index)).is_some();
            if slow && count - index > 1 && self.threads.count() > 1 && independent() {
                for (index, result) in self.share(index..count, &job) {
                    finish(self, index, result?);
                }
                break;
            }
            let values = job(self, index, output)?;
            finish(self, index, values);
        }
        Ok(())
    }

    /// The results of the jobs in order, at least as far as the first that fails.
    fn share<T: Send>(
        &self,
        jobs: std::ops::Range<usize>,
        job: &(impl Fn(&mut Self, usize, &mut dyn Output) -> Result<T, Stop> + Sync),
    ) -> Vec<(usize, Result<T, Stop>)> {
        let (next, results) = (AtomicUsize::new(jobs.start), Mutex::new(Vec::new()));
        self.threads.each(vec![(); self.threads.count().min(jobs.len())], |()| {
            let (mut machine, mut own) = (self.fork(false), Vec::new());
            while let index = next.fetch_add(1, Ordering::Relaxed)
                && index < jobs.end
            {
                let result = job(&mut machine, index, &mut Discard);
                if result.is_err() {
                    next.fetch_max(jobs.end, Ordering::Relaxed);
                }
                own.push((index, result));
            }
            results.lock().expect("no job panics").append(&mut own);
        });
        let mut results = results.into_inner().expect("no job panics");
        results.sort_by_key(|&(index, _)| index);
        results
    }
}
