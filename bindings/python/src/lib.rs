//! `cellrule._native`: the library's API in Python's plain types. `python/cellrule` makes it pleasant.

mod arrays;
mod errors;
mod options;
mod rules;
mod signals;
mod world;

#[pyo3::pymodule]
mod _native {
    use pyo3::prelude::*;

    use crate::errors::raise;
    #[pymodule_export]
    use crate::{rules::Rules, world::World};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    #[pyfunction]
    fn format(text: &str) -> PyResult<String> {
        cellrule::tools::format(text).map_err(raise)
    }

    #[pyfunction]
    fn check(text: &str) -> String {
        cellrule::tools::check(text)
    }
}
