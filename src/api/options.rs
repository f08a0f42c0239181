//! How a world is run.

use std::sync::Arc;
use std::time::Duration;

use crate::base::{Error, quote};
use crate::engine::planes::{Level, Tier, Tuning};
use crate::grid::array::Array;
use crate::run::cancel::Cancel;
use crate::run::limits::Limits;

/// Which engine runs a world. All give the same results. If none is chosen, a world goes back and forth between
/// planes and HashLife as it pays.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Engine {
    /// The fast one, on vectorised bit planes.
    #[default]
    Planes,
    /// The plain one, cell by cell.
    Reference,
    /// HashLife, for every run of a stated number of steps. Such a run fails if its rule is not local,
    /// deterministic and the same everywhere, on a line or a plane.
    HashLife,
}

/// Choices for [`Rules::world_with`](crate::Rules::world_with). Only the seed and the layers can change a result.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub(crate) engine: Option<Engine>,
    pub(crate) seed: Option<u64>,
    pub(crate) threads: Option<usize>,
    pub(crate) tuning: Option<Tuning>,
    pub(crate) max_memory: Option<u64>,
    pub(crate) limits: Limits,
    pub(crate) cancel: Option<Cancel>,
    pub(crate) layers: Vec<(String, Array)>,
    /// Whether rules that are opened for the world get a note before each statement.
    pub(crate) is_traced: bool,
}

impl Options {
    /// Chooses the engine.
    pub fn engine(self, engine: Engine) -> Self {
        Self { engine: Some(engine), ..self }
    }

    /// Sets the seed of chance, which is otherwise 0.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed: Some(seed), ..self }
    }

    /// Sets the most threads to use, which is otherwise one for each core.
    pub fn threads(self, threads: usize) -> Self {
        Self { threads: Some(threads), ..self }
    }

    /// Sets the most bytes that cells may take, which is otherwise half of the machine's memory.
    pub fn max_memory(self, bytes: u64) -> Self {
        Self { max_memory: Some(bytes), ..self }
    }

    /// Fails with [`ErrorKind::Limit`](crate::ErrorKind::Limit) rather than take a world more than so many steps.
    /// Steps that are jumped over in a repeat are free.
    pub fn max_steps(self, steps: u64) -> Self {
        Self { limits: Limits { max_steps: Some(steps), ..self.limits }, ..self }
    }

    /// Fails with [`ErrorKind::Limit`](crate::ErrorKind::Limit) rather than make more than so many passes, in all of
    /// a world's `settle`s and loops together.
    pub fn max_passes(self, passes: u64) -> Self {
        Self { limits: Limits { max_passes: Some(passes), ..self.limits }, ..self }
    }

    /// Fails with [`ErrorKind::Limit`](crate::ErrorKind::Limit) at the first step, or pass of a loop, that begins
    /// more than this long after the world was made.
    pub fn timeout(self, time: Duration) -> Self {
        Self { limits: Limits { timeout: Some(time), ..self.limits }, ..self }
    }

    /// Fails with [`ErrorKind::Cancelled`](crate::ErrorKind::Cancelled) once `is_asked` returns true. It is called
    /// very often, between steps and passes of loops, on any of the world's threads.
    ///
    /// The world stays whole. [`World::step`](crate::World::step) keeps the steps that are complete, unless the loops
    /// of one go on for a tenth of a second more. Then it goes back to where the call began, as
    /// [`World::run`](crate::World::run) always does.
    pub fn cancel_when(self, is_asked: impl Fn() -> bool + Send + Sync + 'static) -> Self {
        Self { cancel: Some(Cancel(Arc::new(is_asked))), ..self }
    }

    /// Replaces a layer by an array, after the input is read and before the set-up, as `--layer` does. The array must
    /// have the size of each finite axis.
    ///
    /// Without an input, the first array sizes a grid that has no size, and the file's `input` block is left out if
    /// it would give that grid another.
    pub fn layer(mut self, name: &str, array: Array) -> Self {
        self.layers.push((name.into(), array));
        self
    }

    pub(crate) fn tuning(&self) -> Result<Tuning, Error> {
        let unknown = |name: &str| {
            let mut names: Vec<String> = Level::available().map(|(name, _)| quote(name)).collect();
            names.dedup();
            Error::usage(format!("CA_SIMD is {}, and this CPU has no such kernels", quote(name)))
                .with_hint(format!("it has {}", names.join(", ")))
        };
        let no_tier = |name: String| {
            Error::usage(format!("CA_TIER is {}, and there is no such tier", quote(&name)))
                .with_hint("it may be `tape` or `native`")
        };
        let chosen = || Ok(Tuning::new(Level::chosen().map_err(unknown)?, Tier::chosen().map_err(no_tier)?));
        self.tuning.map_or_else(chosen, Ok)
    }
}
