//! The limits on steps and time, as a [`Watch`]. A world without limits has no watch, and pays nothing.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use crate::api::options::Options;
use crate::base::error::{Error, ErrorKind};
use crate::base::remedy::Remedy;
use crate::engine::LEAP_STEPS;
use crate::run::Watch;

/// What is to look in on a world that is made now, if anything is.
pub fn watch(options: &Options) -> Option<Arc<dyn Watch>> {
    if options.max_steps.is_none() && options.timeout.is_none() {
        return options.watch.clone();
    }
    Some(Arc::new(Limits { options: options.clone(), started: Instant::now(), computed: AtomicU64::new(0) }))
}

struct Limits {
    options: Options,
    started: Instant,
    /// How many steps have been begun, in all trials. It is less than `step` after a jump, or from a save.
    computed: AtomicU64,
}

impl Limits {
    fn test_clock(&self, step: i64) -> Result<(), Error> {
        match self.options.timeout {
            Some(timeout) if self.started.elapsed() > timeout => Err(out_of_time(timeout, step)),
            _ => Ok(()),
        }
    }
}

impl Watch for Limits {
    fn before_step(&self, step: i64) -> Result<(), Error> {
        if let Some(most) = self.options.max_steps
            && self.computed.fetch_add(1, Ordering::Relaxed).min(step as u64) >= most
        {
            let message =
                format!("stopped at step {step}: the run needs more steps, and the maximum is {most}");
            return Err(Error::new(ErrorKind::Limit, message).with_remedy(Remedy::RaiseSteps));
        }
        self.test_clock(step)?;
        self.options.watch.as_ref().map_or(Ok(()), |watch| watch.before_step(step))
    }

    fn allows_leap(&self, step: i64) -> bool {
        let taken = self.computed.load(Ordering::Relaxed).min(step as u64);
        self.options.max_steps.is_none_or(|most| taken + LEAP_STEPS <= most)
            && self.test_clock(step).is_ok()
            && self.options.watch.as_ref().is_none_or(|watch| watch.allows_leap(step))
    }

    fn after_leap(&self, steps: u64) {
        self.computed.fetch_add(steps, Ordering::Relaxed);
        self.options.watch.iter().for_each(|watch| watch.after_leap(steps));
    }

    fn before_pass(&self, step: i64) -> Result<(), Error> {
        self.test_clock(step)?;
        self.options.watch.as_ref().map_or(Ok(()), |watch| watch.before_pass(step))
    }
}

/// The error of a run whose time ran out with `step` steps complete.
pub fn out_of_time(timeout: Duration, step: i64) -> Error {
    let message = format!("stopped at step {step}: the run needs more time, and the maximum is {timeout:?}");
    Error::new(ErrorKind::Limit, message).with_remedy(Remedy::RaiseTimeout)
}

impl fmt::Debug for dyn Watch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Watch")
    }
}
