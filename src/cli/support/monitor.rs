//! Looks after a run from outside: its progress on a terminal, its time limit, and Ctrl-C.
//!
//! The run only notes its step. A second thread does the rest, so that a slow step delays none of it. For progress
//! alone, that thread starts once the run has proved slow; a run that needs none of the three has no observer at all.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicI64};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use signal_hook::consts::SIGINT;

use super::arguments::LimitFlags;
use super::terminal;
use crate::api::{Options, World};
use crate::base::{Error, ErrorKind};
use crate::cli::Exit;
use crate::run::Observer;
use crate::run::limits::{self, Limits};

const TICK: Duration = Duration::from_millis(100);
const PROGRESS_AFTER: Duration = Duration::from_secs(1);
/// How long a step may go on after the time limit or Ctrl-C, before the monitor steps in.
const GRACE: Duration = Duration::from_millis(500);

/// Watches until it is stopped or dropped.
pub struct Monitor(Arc<Shared>);

struct Shared {
    this: Weak<Shared>,
    started: Instant,
    limits: LimitFlags,
    shows_progress: bool,
    last_words: Box<dyn Fn(&Error) + Send + Sync>,
    step: AtomicI64,
    /// The step at which the run will end, or 0 if that is not known.
    last_step: AtomicI64,
    has_thread: AtomicBool,
    is_stopped: AtomicBool,
    is_interrupted: Arc<AtomicBool>,
    /// Whether the run ended between two steps because it was interrupted.
    has_yielded: AtomicBool,
}

impl Monitor {
    /// Starts the clock. `last_words` is called if the time limit has to end the process in the middle of a step.
    pub fn start(limits: LimitFlags, last_words: impl Fn(&Error) + Send + Sync + 'static) -> Self {
        let state = Arc::new_cyclic(|this| Shared {
            this: this.clone(),
            started: Instant::now(),
            limits,
            shows_progress: terminal::is_screen(&std::io::stderr()),
            last_words: Box::new(last_words),
            step: AtomicI64::new(0),
            last_step: AtomicI64::new(0),
            has_thread: AtomicBool::new(false),
            is_stopped: AtomicBool::new(false),
            is_interrupted: Arc::default(),
            has_yielded: AtomicBool::new(false),
        });
        if limits.timeout.is_some() {
            state.start_thread();
        }
        Self(state)
    }

    /// The same options, for worlds that are limited and watched.
    pub fn over(&self, options: Options) -> Options {
        let LimitFlags { max_steps, max_passes, timeout } = self.0.limits;
        let observer =
            (self.0.shows_progress || timeout.is_some()).then(|| self.0.clone() as Arc<dyn Observer>);
        Options { limits: Limits { max_steps, max_passes, timeout, observer }, ..options }
    }

    /// Says how many more steps `world` is to take, for the progress line.
    pub fn expect(&self, world: &World, steps: u64) {
        let step = world.steps() as i64;
        self.0.step.store(step, Relaxed);
        self.0.last_step.store(step.saturating_add_unsigned(steps), Relaxed);
    }

    /// From now on, Ctrl-C ends the world's run between two steps rather than end the process.
    pub fn catch_interrupt(&self, world: &mut World, options: &Options) -> Result<(), Error> {
        signal_hook::flag::register(SIGINT, self.0.is_interrupted.clone())
            .map_err(|cause| Error::usage(format!("cannot catch Ctrl-C: {cause}")))?;
        if options.limits.observer.is_none() {
            world.limit(Limits { observer: Some(self.0.clone()), ..options.limits.clone() });
        }
        Ok(())
    }

    /// Whether the error that ended the run was Ctrl-C's, in which case the world is whole.
    pub fn has_yielded(&self) -> bool {
        self.0.has_yielded.load(Relaxed)
    }

    /// Ends the progress line and the time limit.
    pub fn stop(&self) {
        self.0.is_stopped.store(true, Relaxed);
        terminal::erase_status();
    }
}

impl Drop for Monitor {
    fn drop(&mut self) {
        self.stop();
    }
}

impl Observer for Shared {
    fn before_step(&self, step: i64) -> Result<(), Error> {
        if self.is_interrupted.load(Relaxed) {
            self.has_yielded.store(true, Relaxed);
            return Err(Error::new(ErrorKind::Limit, format!("interrupted at step {step}")));
        }
        self.before_pass(step)
    }

    fn allowance(&self, step: i64) -> u64 {
        if !self.is_interrupted.load(Relaxed) && self.before_pass(step).is_ok() { u64::MAX } else { 0 }
    }

    fn before_pass(&self, step: i64) -> Result<(), Error> {
        self.step.store(step, Relaxed);
        if !self.has_thread.load(Relaxed) && self.started.elapsed() > TICK {
            self.start_thread();
        }
        Ok(())
    }
}

impl Shared {
    fn start_thread(&self) {
        if let (false, Some(state)) = (self.has_thread.swap(true, Relaxed), self.this.upgrade()) {
            // Without the thread, the run still obeys its limits and Ctrl-C between steps.
            let _ = std::thread::Builder::new().spawn(move || state.look_on());
        }
    }

    fn look_on(&self) {
        let mut waited = Duration::ZERO;
        let is_running = || !self.is_stopped.load(Relaxed);
        while {
            std::thread::sleep(TICK);
            is_running()
        } {
            let (elapsed, step) = (self.started.elapsed(), self.step.load(Relaxed));
            if let Some(timeout) =
                self.limits.timeout.filter(|timeout| elapsed > timeout.saturating_add(GRACE))
            {
                let error = limits::out_of_time(timeout, step);
                (self.last_words)(&error);
                Exit::with(&error).now();
            }
            if self.is_interrupted.load(Relaxed) {
                waited += TICK;
                if waited == GRACE {
                    self.offer_to_quit(step);
                }
            } else if self.shows_progress && elapsed > PROGRESS_AFTER {
                let last = self.last_step.load(Relaxed);
                let goal = if last > 0 { format!(" of {last}") } else { String::new() };
                terminal::show_status(&format!("step {step}{goal}, {} s", elapsed.as_secs()), is_running);
            }
        }
    }

    /// A step may never end, so there has to be a way out of it.
    fn offer_to_quit(&self, step: i64) {
        let (code, always) = (Exit::Interrupted as i32, Arc::new(AtomicBool::new(true)));
        if signal_hook::flag::register_conditional_shutdown(SIGINT, code, always).is_ok() {
            let step = step.saturating_add(1);
            terminal::note(&format!("finishing step {step}; press Ctrl-C again to quit without writing"));
        }
    }
}
