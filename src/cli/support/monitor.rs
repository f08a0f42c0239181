//! Looks after a run from outside: its progress on a terminal, its time limit, its memory, and Ctrl-C.
//!
//! The run only notes its step. A second thread does the rest, so that a slow step delays none of it. For progress
//! alone, that thread starts once the run has proved slow; a run that needs none of these has no observer at all.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicI64};
use std::sync::{Arc, OnceLock, Weak};
use std::time::{Duration, Instant};

use super::arguments::{LimitFlags, WorldFlags};
use super::terminal;
use crate::api::{Options, World};
use crate::base::memory::Gauge;
use crate::base::{Error, ErrorKind};
use crate::cli::Exit;
use crate::run::Observer;
use crate::run::limits::{self, Limits};

const TICK: Duration = Duration::from_millis(100);
const PROGRESS_AFTER: Duration = Duration::from_secs(1);
/// How long a step may go on after the time limit or Ctrl-C, before the monitor steps in.
const GRACE: Duration = Duration::from_millis(500);

/// A program that passes Ctrl-C on to its children can make one press arrive twice, within this long.
const ECHO: Duration = Duration::from_millis(100);

/// Watches until it is dropped.
pub struct Monitor(Arc<Shared>);

struct Shared {
    this: Weak<Shared>,
    started: Instant,
    limits: LimitFlags,
    max_memory: Option<u64>,
    shows_progress: bool,
    last_words: Box<dyn Fn(&Error) + Send + Sync>,
    step: AtomicI64,
    /// The step at which the run will end, or 0 if that is not known.
    last_step: AtomicI64,
    has_thread: AtomicBool,
    /// Whether the steps are over, and only the results are left to write.
    is_stopped: AtomicBool,
    is_dropped: AtomicBool,
    /// When Ctrl-C was first pressed.
    interrupted: OnceLock<Instant>,
    /// Whether the run ended between two steps because it was interrupted.
    has_yielded: AtomicBool,
}

impl Monitor {
    /// Starts the clock. `last_words` is called if a limit has to end the process in the middle of a step.
    pub fn start(
        limits: LimitFlags,
        world: &WorldFlags,
        last_words: impl Fn(&Error) + Send + Sync + 'static,
    ) -> Self {
        let state = Arc::new_cyclic(|this| Shared {
            this: this.clone(),
            started: Instant::now(),
            limits,
            max_memory: world.options().max_memory,
            shows_progress: terminal::is_screen(&std::io::stderr()),
            last_words: Box::new(last_words),
            step: AtomicI64::new(0),
            last_step: AtomicI64::new(0),
            has_thread: AtomicBool::new(false),
            is_stopped: AtomicBool::new(false),
            is_dropped: AtomicBool::new(false),
            interrupted: OnceLock::new(),
            has_yielded: AtomicBool::new(false),
        });
        if limits.timeout.is_some() || state.max_memory.is_some() {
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

    /// From now on, Ctrl-C ends the world's run between two steps rather than end the process. If the process
    /// was started with Ctrl-C ignored, it stays so.
    pub fn catch_interrupt(&self, world: &mut World, options: &Options) -> Result<(), Error> {
        let shared = self.0.clone();
        let is_caught = on_interrupt(move || shared.interrupt())?;
        if is_caught && options.limits.observer.is_none() {
            world.limit(Limits { observer: Some(self.0.clone()), ..options.limits.clone() });
        }
        Ok(())
    }

    pub fn is_interrupted(&self) -> bool {
        self.0.interrupted.get().is_some()
    }

    /// How a run ended, but for Ctrl-C's error, which leaves the world whole.
    pub fn excuse(&self, outcome: Result<(), Error>) -> Result<(), Error> {
        if self.0.has_yielded.load(Relaxed) { Ok(()) } else { outcome }
    }

    /// Ends the progress line and the time limit.
    pub fn stop(&self) {
        self.0.is_stopped.store(true, Relaxed);
        terminal::erase_status();
    }
}

/// Has Ctrl-C call `handler` on another thread, and says whether it will: not if it is ignored, or is caught already.
pub fn on_interrupt(handler: impl FnMut() + Send + 'static) -> Result<bool, Error> {
    match ctrlc::try_set_handler(handler) {
        Err(ctrlc::Error::MultipleHandlers) => Ok(false),
        outcome => {
            outcome.map(|()| true).map_err(|cause| Error::usage(format!("cannot catch Ctrl-C: {cause}")))
        }
    }
}

impl Drop for Monitor {
    fn drop(&mut self) {
        self.0.is_dropped.store(true, Relaxed);
        self.stop();
    }
}

impl Observer for Shared {
    fn print(&self, text: &str) {
        terminal::erase_status();
        crate::run::print_aside(text);
    }

    fn before_step(&self, step: i64) -> Result<(), Error> {
        if self.interrupted.get().is_some() {
            self.has_yielded.store(true, Relaxed);
            return Err(Error::new(ErrorKind::Limit, format!("interrupted at step {step}")));
        }
        self.before_pass(step)
    }

    fn allowance(&self, step: i64) -> u64 {
        if self.interrupted.get().is_none() && self.before_pass(step).is_ok() { u64::MAX } else { 0 }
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

    /// A step may never end, and writing may take long, so a second Ctrl-C is a way out of either.
    fn interrupt(&self) {
        if self.interrupted.get_or_init(Instant::now).elapsed() > ECHO {
            terminal::erase_status();
            Exit::Interrupted.now();
        }
        self.start_thread();
    }

    fn look_on(&self) {
        let (mut gauge, mut has_offered) = (self.max_memory.and_then(Gauge::new), false);
        let is_running = || !self.is_stopped.load(Relaxed);
        let mut shown = None;
        while !self.is_dropped.load(Relaxed) {
            let (elapsed, step) = (self.started.elapsed(), self.step.load(Relaxed));
            let is_overdue = |timeout: &Duration| is_running() && elapsed > timeout.saturating_add(GRACE);
            if let Some(timeout) = self.limits.timeout.filter(is_overdue) {
                self.give_up(&limits::out_of_time(timeout, step));
            }
            if let Some(interrupted) = self.interrupted.get() {
                if interrupted.elapsed() > GRACE && !std::mem::replace(&mut has_offered, true) {
                    let step = step.saturating_add(1);
                    let work = if is_running() { format!("step {step}") } else { "the file".into() };
                    terminal::note(&format!("finishing {work}; press Ctrl-C again to quit without writing"));
                }
            } else if self.shows_progress && elapsed > shown.map_or(PROGRESS_AFTER, |last| last + TICK) {
                let last = self.last_step.load(Relaxed);
                let goal = if last > 0 { format!(" of {last}") } else { String::new() };
                terminal::show_status(&format!("step {step}{goal}, {} s", elapsed.as_secs()), is_running);
                shown = Some(elapsed);
            }
            let safe = gauge.as_mut().map_or(Ok(TICK), Gauge::read);
            std::thread::sleep(safe.unwrap_or_else(|shortage| self.give_up(&shortage.into())).min(TICK));
        }
    }

    fn give_up(&self, error: &Error) -> ! {
        (self.last_words)(error);
        Exit::with(error).now()
    }
}
