//! Ends a run when its caller asks, between two steps if it can.

use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use web_time::Instant;

use crate::base::{Error, ErrorKind};
use crate::run::{Machine, Observer, Stop, print_aside};

/// How long loops may go on once the caller has asked, in the hope that their step will end.
const GRACE: Duration = Duration::from_millis(100);

/// Says whether the caller wants the run ended.
#[derive(Clone)]
pub struct Cancel(pub Arc<dyn Fn() -> bool + Send + Sync>);

impl Machine {
    /// Does some work that may be cancelled. If it is, the world goes back to how it is now, unless it `keeps_steps`
    /// and stopped between two of them.
    pub fn cancellably(
        &mut self,
        cancel: Option<&Cancel>,
        keeps_steps: bool,
        work: impl FnOnce(&mut Self) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        let Some(cancel) = cancel.cloned() else { return work(self) };
        let (layers, vars, grid) = (self.engine.snapshot(), self.vars.share(), self.grid);
        let (inner, (asked, is_abrupt)) = (self.observer.clone(), Default::default());
        let canceller = Arc::new(Canceller { cancel, inner, asked, is_abrupt });
        let observer = self.observer.replace(canceller.clone());
        let outcome = work(self);
        self.observer = observer;
        let is_cancelled =
            matches!(&outcome, Err(Stop::Told(error, _)) if error.kind() == ErrorKind::Cancelled);
        if is_cancelled && (!keeps_steps || canceller.is_abrupt.load(Ordering::Relaxed)) {
            self.engine.restore(layers);
            (self.vars, self.grid, self.is_rehearsal) = (vars, grid, false);
        }
        outcome
    }
}

struct Canceller {
    cancel: Cancel,
    /// The world's own limits.
    inner: Option<Arc<dyn Observer>>,
    /// When the caller was first seen to ask.
    asked: OnceLock<Instant>,
    /// Whether it ended a loop, which may have been within a step.
    is_abrupt: AtomicBool,
}

impl Canceller {
    fn asked(&self) -> Option<&Instant> {
        self.asked.get().or_else(|| self.cancel.0().then(|| self.asked.get_or_init(Instant::now)))
    }
}

fn cancelled(step: i64) -> Error {
    Error::new(ErrorKind::Cancelled, format!("cancelled at step {step}"))
}

impl Observer for Canceller {
    fn before_step(&self, step: i64) -> Result<(), Error> {
        match self.asked() {
            Some(_) => Err(cancelled(step)),
            None => self.inner.as_ref().map_or(Ok(()), |inner| inner.before_step(step)),
        }
    }

    fn allowance(&self, step: i64) -> u64 {
        self.asked()
            .map_or_else(|| self.inner.as_ref().map_or(u64::MAX, |inner| inner.allowance(step)), |_| 0)
    }

    fn after_leap(&self, steps: u64) {
        self.inner.iter().for_each(|inner| inner.after_leap(steps));
    }

    fn before_pass(&self, step: i64) -> Result<(), Error> {
        if self.asked().is_some_and(|asked| asked.elapsed() > GRACE) {
            self.is_abrupt.store(true, Ordering::Relaxed);
            return Err(cancelled(step));
        }
        self.inner.as_ref().map_or(Ok(()), |inner| inner.before_pass(step))
    }

    fn counts(&self) -> bool {
        self.inner.as_ref().is_some_and(|inner| inner.counts())
    }

    fn print(&self, text: &str) {
        self.inner.as_ref().map_or_else(|| print_aside(text), |inner| inner.print(text));
    }
}

impl fmt::Debug for Cancel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Cancel")
    }
}
