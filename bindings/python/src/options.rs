//! How a world is run, from a dictionary that has every option, or `None` for it.

use std::time::Duration;

use cellrule::Engine;
use pyo3::prelude::*;

use crate::errors::UsageError;

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Options {
    seed: Option<u64>,
    engine: Option<String>,
    threads: Option<usize>,
    max_memory: Option<u64>,
    max_steps: Option<u64>,
    max_passes: Option<u64>,
    timeout: Option<f64>,
}

impl Options {
    pub fn get(self) -> PyResult<cellrule::Options> {
        use cellrule::Options as Own;
        let engine = self.engine.map(|name| match name.as_str() {
            "planes" => Ok(Engine::Planes),
            "reference" => Ok(Engine::Reference),
            "hashlife" => Ok(Engine::HashLife),
            _ => Err(UsageError::new_err(format!("`engine` is planes, reference or hashlife, not {name:?}"))),
        });
        let timeout = self.timeout.map(Duration::try_from_secs_f64).transpose();
        let timeout =
            timeout.map_err(|cause| UsageError::new_err(format!("`timeout` is in seconds: {cause}")))?;
        let mut options = engine.transpose()?.into_iter().fold(Own::default(), Own::engine);
        options = self.seed.into_iter().fold(options, Own::seed);
        options = self.threads.into_iter().fold(options, Own::threads);
        options = self.max_memory.into_iter().fold(options, Own::max_memory);
        options = self.max_steps.into_iter().fold(options, Own::max_steps);
        options = self.max_passes.into_iter().fold(options, Own::max_passes);
        Ok(timeout.into_iter().fold(options, Own::timeout))
    }
}
