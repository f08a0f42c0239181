//! The limits on steps, passes and time, as an [`Observer`]. A world without limits has no observer, and pays nothing.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use web_time::Instant;

use crate::base::{Error, ErrorKind, Remedy};
use crate::run::Observer;

#[derive(Clone, Debug, Default)]
pub struct Limits {
    pub max_steps: Option<u64>,
    pub max_passes: Option<u64>,
    pub timeout: Option<Duration>,
    /// Looks in on the world too.
    pub observer: Option<Arc<dyn Observer>>,
}

impl Limits {
    /// What is to look in on a world from now on, if anything is.
    pub fn start(self) -> Option<Arc<dyn Observer>> {
        if self.max_steps.or(self.max_passes).is_none() && self.timeout.is_none() {
            return self.observer;
        }
        let (computed, passes) = Default::default();
        Some(Arc::new(Meter { limits: self, started: Instant::now(), computed, passes }))
    }
}

/// How much of its limits a world has used.
struct Meter {
    limits: Limits,
    started: Instant,
    /// How many steps have been begun, in all trials. It is less than `step` after a jump, or from a save.
    computed: AtomicU64,
    /// How many passes have been begun, in all loops.
    passes: AtomicU64,
}

impl Meter {
    fn test_clock(&self, step: i64) -> Result<(), Error> {
        match self.limits.timeout {
            Some(timeout) if self.started.elapsed() > timeout => Err(out_of_time(timeout, step)),
            _ => Ok(()),
        }
    }
}

impl Observer for Meter {
    fn before_step(&self, step: i64) -> Result<(), Error> {
        if let Some(most) = self.limits.max_steps
            && self.computed.fetch_add(1, Ordering::Relaxed).min(step as u64) >= most
        {
            let message =
                format!("stopped at step {step}: the run needs more steps, and the maximum is {most}");
            return Err(Error::new(ErrorKind::Limit, message).with_remedy(Remedy::RaiseSteps));
        }
        self.test_clock(step)?;
        self.limits.observer.as_ref().map_or(Ok(()), |observer| observer.before_step(step))
    }

    fn allowance(&self, step: i64) -> u64 {
        let taken = self.computed.load(Ordering::Relaxed).min(step as u64);
        let left = self.limits.max_steps.map_or(u64::MAX, |most| most.saturating_sub(taken));
        let allowed = self.limits.observer.as_ref().map_or(left, |observer| observer.allowance(step));
        if self.test_clock(step).is_ok() { left.min(allowed) } else { 0 }
    }

    fn counts(&self) -> bool {
        self.limits.max_steps.or(self.limits.max_passes).is_some()
    }

    fn print(&self, text: &str) {
        self.limits
            .observer
            .as_ref()
            .map_or_else(|| super::print_aside(text), |observer| observer.print(text));
    }

    fn after_leap(&self, steps: u64) {
        self.computed.fetch_add(steps, Ordering::Relaxed);
        self.limits.observer.iter().for_each(|observer| observer.after_leap(steps));
    }

    fn before_pass(&self, step: i64) -> Result<(), Error> {
        if let Some(most) =
            self.limits.max_passes.filter(|&most| self.passes.fetch_add(1, Ordering::Relaxed) >= most)
        {
            let message = format!(
                "stopped at step {step}: the run's loops need more passes, and the maximum is {most}"
            );
            return Err(Error::new(ErrorKind::Limit, message).with_remedy(Remedy::RaisePasses));
        }
        self.test_clock(step)?;
        self.limits.observer.as_ref().map_or(Ok(()), |observer| observer.before_pass(step))
    }
}

/// The error of a run whose time ran out with `step` steps complete.
pub fn out_of_time(timeout: Duration, step: i64) -> Error {
    let message = format!("stopped at step {step}: the run needs more time, and the maximum is {timeout:?}");
    Error::new(ErrorKind::Limit, message).with_remedy(Remedy::RaiseTimeout)
}

impl fmt::Debug for dyn Observer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Observer")
    }
}
