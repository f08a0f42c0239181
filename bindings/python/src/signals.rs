//! Long work without the GIL, which still answers Ctrl-C.
//!
//! Python runs a signal's handler only on its main thread, with the GIL. So the thread that called takes the GIL ten
//! times a second, and if a handler raises, the work is cancelled and that exception is raised in its place.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock, mpsc};
use std::thread::{self, ThreadId};
use std::time::{Duration, Instant};

use cellrule::Error;
use pyo3::prelude::*;

use crate::errors::raise;

const INTERVAL: Duration = Duration::from_millis(100);
/// As much as a main thread has.
const STACK_BYTES: usize = 8 << 20;

/// Watches over one call.
pub struct Watch {
    caller: ThreadId,
    started: Instant,
    /// When to look next, in milliseconds from the start.
    due: AtomicU64,
    /// The user's own test of whether to cancel.
    test: Option<Py<PyAny>>,
    /// Set once the work is to end, with the exception that ended it if one did.
    reason: OnceLock<Option<PyErr>>,
}

impl Watch {
    pub fn new(py: Python, test: Option<&Py<PyAny>>) -> Arc<Self> {
        let watch = Arc::new(Self {
            caller: thread::current().id(),
            started: Instant::now(),
            due: AtomicU64::new(0),
            test: test.map(|test| test.clone_ref(py)),
            reason: OnceLock::new(),
        });
        watch.look(py);
        watch
    }

    /// The test for the library to call.
    pub fn is_asked(self: &Arc<Self>) -> impl Fn() -> bool + Send + Sync + 'static {
        let watch = Arc::downgrade(self);
        move || watch.upgrade().is_some_and(|watch| watch.poll())
    }

    /// Does the work on this thread.
    pub fn over<T: Send>(&self, py: Python, work: impl FnOnce() -> Result<T, Error> + Send) -> PyResult<T> {
        let outcome = py.detach(work);
        match self.reason.get() {
            Some(Some(exception)) => Err(exception.clone_ref(py)),
            _ => outcome.map_err(raise),
        }
    }

    /// Does the work on another thread. A run shares out its trials, and its own thread may wait long for the last.
    pub fn beside<T: Send>(&self, py: Python, work: impl FnOnce() -> Result<T, Error> + Send) -> PyResult<T> {
        self.over(py, || {
            let (sender, receiver) = mpsc::channel::<()>();
            thread::scope(|scope| {
                let worker = thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, move || {
                    let _until_done = sender;
                    work()
                });
                while receiver.recv_timeout(INTERVAL) == Err(mpsc::RecvTimeoutError::Timeout) {
                    self.poll();
                }
                let outcome = worker.expect("the system has no thread to spare").join();
                outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            })
        })
    }

    fn poll(&self) -> bool {
        let is_due = || self.started.elapsed().as_millis() as u64 >= self.due.load(Relaxed);
        if self.reason.get().is_none() && is_due() && thread::current().id() == self.caller {
            Python::try_attach(|py| self.look(py));
        }
        self.reason.get().is_some()
    }

    fn look(&self, py: Python) {
        let ask = |()| self.test.as_ref().map_or(Ok(false), |test| test.bind(py).call0()?.is_truthy());
        match py.check_signals().and_then(ask) {
            Ok(false) => self.due.store((self.started.elapsed() + INTERVAL).as_millis() as u64, Relaxed),
            outcome => _ = self.reason.set(outcome.err()),
        }
    }
}
