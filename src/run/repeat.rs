//! `run` and `settle`, and noticing that a world has begun to repeat.
//!
//! Repeats are found by Brent's method: keep one earlier state, and replace it whenever the count has doubled.
//! That needs no history and compares states exactly, but sees a repeat late, so `until repeat` takes a second pass.

use std::cell::LazyCell;

use super::{Machine, Moment, Observer, Output, Stop};
use crate::base::diagnostic::Span;
use crate::engine::{Fault, Goal, LEAP_STEPS, Procedure, Snapshot, Vars};
use crate::ir::analysis::effects::Effects;
use crate::ir::{NodeId, Program, Role, RuleId, Run, Stmt, Until, VarId};

/// Most loops never repeat, so states are compared only this often, which finds a multiple of the period.
const COMPARE_EVERY: u64 = LEAP_STEPS;
/// And not before this many steps, so that short loops pay nothing.
const FIRST_MARK: u64 = 32;

/// A state to compare later ones with.
struct Mark {
    layers: Snapshot,
    vars: Vars,
    count: u64,
}

/// Looks for a repeat among the states of one loop.
struct CycleDetector<F> {
    /// Gives the variables to compare, or `None` if no repeat may be inferred. It is called once, if at all.
    choose: Option<F>,
    compared: Option<Vec<VarId>>,
    mark: Option<Mark>,
    /// How many times the loop has gone round.
    count: u64,
}

impl<F: FnOnce() -> Option<Vec<VarId>>> CycleDetector<F> {
    fn new(choose: F) -> Self {
        Self { choose: Some(choose), compared: None, mark: None, count: 0 }
    }

    /// How many rounds may go by before it is next to be told.
    fn rest(&self) -> u64 {
        let is_idle = self.choose.is_none() && self.compared.is_none();
        if is_idle { u64::MAX } else { COMPARE_EVERY - self.count % COMPARE_EVERY }
    }

    /// Counts more rounds, and gives a multiple of the period if the world has come round again.
    #[inline]
    fn observe(&mut self, machine: &mut Machine, rounds: u64) -> Result<Option<u64>, Stop> {
        self.count += rounds;
        if self.count < FIRST_MARK || !self.count.is_multiple_of(COMPARE_EVERY) {
            Ok(None)
        } else {
            self.compare(machine)
        }
    }

    fn compare(&mut self, machine: &mut Machine) -> Result<Option<u64>, Stop> {
        if let Some(choose) = self.choose.take() {
            self.compared = choose();
        }
        let Some(compared) = &self.compared else { return Ok(None) };
        if let Some(mark) = &mut self.mark
            && machine.is_at(mark, compared)?
        {
            return Ok(Some(self.count - mark.count));
        }
        if self.mark.as_ref().is_none_or(|mark| self.count / 2 >= mark.count) {
            self.mark = Some(machine.mark(self.count));
        }
        Ok(None)
    }

    /// The exact period of a world that is known to repeat.
    fn period(
        &self,
        machine: &mut Machine,
        mut round: impl FnMut(&mut Machine) -> Result<(), Stop>,
    ) -> Result<u64, Stop> {
        let mut mark = machine.mark(0);
        loop {
            round(machine)?;
            mark.count += 1;
            if machine.is_at(&mut mark, self.compared.as_deref().unwrap_or_default())? {
                return Ok(mark.count);
            }
        }
    }
}

/// Every `var` and order.
fn declared(program: &Program) -> Vec<VarId> {
    let vars = (VarId::BUILT_IN as u32..program.vars.len() as u32).map(VarId);
    vars.filter(|var| program.vars[var.index()].role == Role::Declared).collect()
}

fn every(period: u64, unit: &str, units: &str) -> String {
    if period == 1 { format!("every {unit} (period 1)") } else { format!("every {period} {units}") }
}

impl Machine {
    fn mark(&mut self, count: u64) -> Mark {
        Mark { layers: self.engine.snapshot(), vars: self.vars.share(), count }
    }

    fn is_at(&mut self, mark: &mut Mark, compared: &[VarId]) -> Result<bool, Stop> {
        Ok(compared.iter().all(|&var| self.vars.agrees(&mark.vars, var))
            && self.has_layers_of(&mut mark.layers)?)
    }

    fn has_layers_of(&mut self, snapshot: &mut Snapshot) -> Result<bool, Stop> {
        self.engine.has_layers_of(snapshot).map_err(|fault| self.stop(fault))
    }

    /// The most steps that an engine may take by itself. A series needs the world after each.
    #[inline]
    fn headroom(&self) -> u64 {
        if self.recorder.is_some() { 0 } else { i64::MAX.abs_diff(self.step()) }
    }

    /// Carries out one step of a rule.
    #[inline]
    fn tick(&mut self, body: &[Stmt], span: Span) -> Result<(), Stop> {
        if let Some(observer) = &self.observer {
            observer.before_step(self.step())?;
        }
        self.in_rule = true;
        let outcome = self.execute(body, &mut super::Discard);
        self.in_rule = false;
        outcome?;
        self.count_steps(1, span)?;
        self.record()
    }

    /// Lets the engine take up to `most` steps at once, and says how many it took. `count` steps of the loop have
    /// gone before.
    #[inline]
    fn leap(&mut self, rule: RuleId, most: u64, goal: Option<NodeId>, count: u64) -> u64 {
        if !count.is_multiple_of(COMPARE_EVERY) {
            return 0;
        }
        let allowed = self.observer.as_ref().map_or(most, |observer| observer.allowance(self.step()));
        // Where only a repeat can let the run finish, every engine has its states compared at the same steps.
        let most = if allowed < most { allowed.min(COMPARE_EVERY) } else { most }.min(self.headroom());
        let steps = if most > 0 { self.engine.advance(rule, most, goal, &mut self.vars) } else { 0 };
        self.observer.iter().for_each(|observer| observer.after_leap(steps));
        self.vars[VarId::STEP.index()] += steps as i64;
        steps
    }

    /// Offers the engine all the steps that are left, and says how many it has completed if it takes them on.
    #[inline]
    fn jump(&mut self, rule: RuleId, left: u64, count: u64) -> Result<Option<u64>, Stop> {
        let left = left.min(self.headroom());
        // Under a limit of fewer steps, only a repeat can let the run finish, and jumps would hide it.
        let is_allowed = |observer: &dyn Observer| observer.allowance(self.step()) >= left;
        if !count.is_multiple_of(COMPARE_EVERY)
            || left == 0
            || !self.observer.as_deref().is_none_or(is_allowed)
        {
            return Ok(None);
        }
        let outcome = self.engine.jump(rule, left, &mut self.vars);
        let moment = Moment::During(self.step() + 1);
        let jumped = outcome.map_err(|fault| Stop::Fault { fault, moment })?;
        if let Some(steps) = jumped {
            self.observer.iter().for_each(|observer| observer.after_leap(steps));
            self.vars[VarId::STEP.index()] += steps as i64;
        }
        Ok(jumped)
    }

    /// Lets the engine step a rule one cell at a time, and says how many steps it took.
    #[inline]
    fn walk(&mut self, rule: RuleId, most: u64, goal: Option<Goal>) -> Result<Option<u64>, Stop> {
        let most = most.min(self.headroom());
        if most == 0 { Ok(None) } else { self.perform(Procedure::Steps { rule, goal, most }) }
    }

    pub(super) fn step_once(&mut self, id: RuleId) -> Result<(), Stop> {
        if self.walk(id, 1, None)?.is_some() {
            return Ok(());
        }
        let program = self.program.clone();
        self.tick(&program.rules[id.index()].body, program.rules[id.index()].span)
    }

    pub(super) fn count_steps(&mut self, steps: u64, span: Span) -> Result<(), Stop> {
        let overflow =
            || self.stop(Fault::new("the number of steps does not fit in 64 bits", span, None, None));
        self.vars[VarId::STEP.index()] = self.step().checked_add_unsigned(steps).ok_or_else(overflow)?;
        Ok(())
    }

    /// Steps a rule so many times, jumping over whole periods if the world repeats.
    pub fn advance(&mut self, id: RuleId, steps: u64) -> Result<(), Stop> {
        if self.recorder.is_some() {
            return self.advance_recording(id, steps);
        }
        let program = self.program.clone();
        let rule = &program.rules[id.index()];
        let effects = LazyCell::new(|| Effects::of(&program, &[&rule.body], None));
        let counters = LazyCell::new(|| effects.counters(&program));
        let mut detector = CycleDetector::new(|| {
            let may_jump =
                steps >= 4 * FIRST_MARK && !effects.prints && !effects.reads(&program).contains(&VarId::STEP);
            may_jump.then(|| declared(&program).into_iter().filter(|var| !counters.contains(var)).collect())
        });
        let mut left = steps;
        while left > 0 {
            let walked = if self.must_jump { None } else { self.walk(id, left.min(detector.rest()), None)? };
            if walked.is_none()
                && let Some(jumped) = self.jump(id, left, detector.count)?
            {
                // Comparing states would lay a tree out, and HashLife makes short work of a repeat anyway.
                (left, detector.mark, detector.count) = (left - jumped, None, 0);
                continue;
            }
            let leapt = walked.unwrap_or_else(|| self.leap(id, left, None, detector.count));
            if leapt == 0 {
                self.tick(&rule.body, rule.span)?;
            }
            left -= leapt.max(1);
            if let Some(period) = detector.observe(self, leapt.max(1))? {
                for (&var, mark) in counters.iter().zip(detector.mark.iter().cycle()) {
                    self.gain(
                        var,
                        [mark.vars[var.index()], self.vars[var.index()]],
                        left / period,
                        rule.span,
                    )?;
                }
                self.count_steps(left - left % period, rule.span)?;
                left %= period;
            }
        }
        Ok(())
    }

    pub(super) fn run(&mut self, run: &Run, output: &mut dyn Output) -> Result<(), Stop> {
        match &run.until {
            Until::Times(count) => {
                let count = self.scalar(*count)?;
                self.advance(run.rule, count.max(0) as u64)
            }
            _ if self.must_jump => {
                let message = "HashLife cannot take this run, since it looks at the world after each step";
                let hint = "HashLife takes a plain `run … N times`; with no engine named, each run gets one that suits it";
                Err(self.stop(Fault::new(message, run.span, Some(hint), None)))
            }
            Until::Repeat => self.run_until_repeat(run),
            Until::RepeatOf(key) => self.run_until_key(run, key),
            Until::Skipping { count, key, gains } => {
                let count = self.scalar(*count)?;
                self.run_skipping(run, count.max(0) as u64, key, gains)
            }
            Until::Stable => self.run_until(run, &[], None, output),
            Until::Goal { prelude, goal } => self.run_until(run, prelude, Some(*goal), output),
        }
    }

    /// Steps until the goal holds, or without one, until a step leaves the layers as it found them.
    fn run_until(
        &mut self,
        run: &Run,
        prelude: &[Stmt],
        goal: Option<NodeId>,
        output: &mut dyn Output,
    ) -> Result<(), Stop> {
        let program = self.program.clone();
        let body = &program.rules[run.rule.index()].body;
        let mut detector = CycleDetector::new(|| {
            let effects = Effects::of(&program, &[body, prelude], goal);
            (!effects.reads(&program).contains(&VarId::STEP)).then(|| effects.influential(&program))
        });
        loop {
            let is_plain = goal.is_some() && prelude.is_empty();
            // A repeat is an error here, so every engine must have its states compared at the same steps.
            let walked = match goal {
                Some(test) => {
                    self.walk(run.rule, detector.rest(), Some(Goal { prelude, test, span: run.span }))?
                }
                None => None,
            };
            let leap = || if is_plain { self.leap(run.rule, COMPARE_EVERY, goal, detector.count) } else { 0 };
            let leapt = walked.unwrap_or_else(leap);
            match goal {
                _ if leapt > 0 => {}
                Some(goal) => {
                    self.execute(prelude, output)?;
                    if self.scalar(goal)? != 0 {
                        return Ok(());
                    }
                    self.tick(body, run.span)?;
                }
                None => {
                    let mut before = self.engine.checkpoint();
                    self.tick(body, run.span)?;
                    if self.has_layers_of(&mut before)? {
                        return Ok(());
                    }
                }
            }
            if detector.observe(self, leapt.max(1))?.is_some() {
                break;
            }
        }
        let period = detector.period(self, |machine| machine.tick(body, run.span))?;
        let reason = format!("the world repeats {}", every(period, "step", "steps"));
        let never = if goal.is_some() { "never meets this goal" } else { "never becomes stable" };
        Err(self.stop(match &run.otherwise {
            Some(message) => Fault::new(message, run.span, Some(&format!("{reason}, and {never}")), None),
            None => Fault::new(format!("{reason}, and {never}"), run.span, None, None),
        }))
    }

    fn run_until_repeat(&mut self, run: &Run) -> Result<(), Stop> {
        let program = self.program.clone();
        let (body, compared) = (&program.rules[run.rule.index()].body, declared(&program));
        let was_rehearsal = std::mem::replace(&mut self.is_rehearsal, true);
        let mut behind = self.fork(true);
        let start = self.mark(0);
        let mut detector = CycleDetector::new(|| Some(compared.clone()));
        while {
            self.tick(body, run.span)?;
            detector.observe(self, 1)?.is_none()
        } {}
        let period = detector.period(self, |machine| machine.tick(body, run.span))?;

        // Two copies, a period apart, first agree at the first repeat.
        self.engine.restore(start.layers);
        (self.vars, self.is_rehearsal) = (start.vars, was_rehearsal);
        (0..period).try_for_each(|_| self.tick(body, run.span))?;
        while !self.is_at(&mut behind.mark(0), &compared)? {
            self.tick(body, run.span)?;
            behind.tick(body, run.span)?;
        }
        Ok(())
    }

    pub(super) fn settle(
        &mut self,
        body: &[Stmt],
        pass: VarId,
        span: Span,
        output: &mut dyn Output,
    ) -> Result<(), Stop> {
        let program = self.program.clone();
        // Chance reads `pass`, which never repeats.
        let mut detector =
            CycleDetector::new(|| Some(Effects::of(&program, &[body], None).influential(&program)));
        let mut round = |machine: &mut Self| {
            machine.before_pass(span)?;
            machine.execute(body, output)?;
            machine.vars[pass.index()] += 1;
            Ok(())
        };
        self.vars[pass.index()] = 0;
        loop {
            let mut before = self.engine.checkpoint();
            round(self)?;
            if self.has_layers_of(&mut before)? {
                return Ok(());
            }
            drop(before);
            // The engine may take the passes up to the next at which states are compared.
            let (done, mut passes) = (detector.count + 1, 1);
            if let ([Stmt::Act(batch)], most @ 1..) =
                (body, done.next_multiple_of(COMPARE_EVERY).max(FIRST_MARK) - done)
            {
                let (more, is_settled) = self.engine.settle(*batch, pass, most, &self.vars);
                (0..more).try_for_each(|_| self.before_pass(span))?;
                self.vars[pass.index()] += more as i64;
                passes += more;
                if is_settled {
                    return Ok(());
                }
            }
            if detector.observe(self, passes)?.is_some() {
                let period = every(detector.period(self, round)?, "pass", "passes");
                return Err(self.stop(Fault::new(
                    format!("the world repeats {period}, and never settles"),
                    span,
                    None,
                    None,
                )));
            }
        }
    }

    pub(super) fn before_pass(&self, span: Span) -> Result<(), Stop> {
        let outcome = self.observer.as_ref().map_or(Ok(()), |observer| observer.before_pass(self.step()));
        outcome.map_err(|error| Stop::Told(error, Some(span)))
    }
}
