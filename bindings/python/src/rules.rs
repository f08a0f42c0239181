//! A checked rule file, and the ways to make a world from one.

use std::path::PathBuf;

use cellrule::{Array, tools};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyString;

use crate::arrays;
use crate::errors::{RulesError, raise};
use crate::options::Options;
use crate::signals::Watch;
use crate::world::World;

#[pyclass(frozen, module = "cellrule._native")]
pub struct Rules(pub cellrule::Rules);

/// A layer's name, lowest and highest value, dtype and enum names.
type Layer = (String, i64, i64, &'static str, Vec<String>);

enum Input<'a> {
    Text(Option<&'a str>),
    File(String, PyBackedBytes),
    Array(Array),
}

fn checked(
    py: Python,
    check: impl FnOnce() -> Result<cellrule::Rules, cellrule::Error> + Send,
) -> PyResult<Rules> {
    py.detach(check).map(Rules).map_err(raise)
}

#[pymethods]
impl Rules {
    #[staticmethod]
    fn parse(py: Python, text: &str) -> PyResult<Self> {
        checked(py, || cellrule::Rules::parse(text))
    }

    #[staticmethod]
    fn load(py: Python, path: PathBuf) -> PyResult<Self> {
        checked(py, || cellrule::Rules::load(path))
    }

    #[staticmethod]
    fn shipped(py: Python, name: &str) -> PyResult<Self> {
        checked(py, || cellrule::Rules::shipped(name))
    }

    #[staticmethod]
    fn from_rulestring(py: Python, rulestring: &str) -> PyResult<Self> {
        checked(py, || cellrule::Rules::from_rulestring(rulestring))
    }

    #[staticmethod]
    fn from_json(py: Python, json: &str) -> PyResult<Self> {
        py.detach(|| serde_json::from_str(json))
            .map(Self)
            .map_err(|cause| RulesError::new_err(cause.to_string()))
    }

    fn to_json(&self) -> String {
        serde_json::to_string(&self.0).expect("texts and a bool are JSON")
    }

    fn with_params(&self, py: Python, params: Vec<(String, String)>) -> PyResult<Self> {
        checked(py, || self.0.with_params(params))
    }

    fn name(&self) -> &str {
        self.0.name()
    }

    fn text(&self) -> &str {
        self.0.text()
    }

    fn params(&self) -> Vec<(String, String)> {
        self.0.params().into()
    }

    fn layers(&self) -> Vec<Layer> {
        let layers = self.0.layers().into_iter();
        layers.map(|it| (it.name.clone(), *it.range.start(), *it.range.end(), it.dtype(), it.names)).collect()
    }

    fn world(
        &self,
        input: &Bound<PyAny>,
        layers: Vec<(String, Bound<PyAny>)>,
        options: Options,
        cancel_when: Option<Py<PyAny>>,
    ) -> PyResult<World> {
        let watch = Watch::new(input.py(), cancel_when.as_ref());
        let mut options = options.get()?.cancel_when(watch.is_asked());
        for (name, array) in layers {
            options = options.layer(&name, arrays::from_python(&array, &[])?);
        }
        let (py, rules) = (input.py(), &self.0);
        let input = if input.is_none() {
            Input::Text(None)
        } else if let Ok(text) = input.cast::<PyString>() {
            Input::Text(Some(text.to_str()?))
        } else if let Ok((name, bytes)) = input.extract() {
            Input::File(name, bytes)
        } else {
            Input::Array(arrays::from_python(input, &[])?)
        };
        let world = watch.over(py, || match input {
            Input::Text(text) => rules.world_with(text, &options),
            Input::File(name, bytes) => rules.read_world_as(&name, &bytes[..], &options),
            Input::Array(array) => rules.world_from(array, &options),
        });
        world.map(World::from)
    }

    fn test_examples(&self, py: Python, options: Options) -> PyResult<usize> {
        let watch = Watch::new(py, None);
        let options = options.get()?.cancel_when(watch.is_asked());
        watch.beside(py, || tools::test_examples(&self.0, &options))
    }

    fn explain(
        &self,
        py: Python,
        input: Option<&str>,
        cell: [i64; 4],
        step: Option<u64>,
        rule: Option<&str>,
        options: Options,
    ) -> PyResult<String> {
        let watch = Watch::new(py, None);
        let options = options.get()?.cancel_when(watch.is_asked());
        watch.beside(py, || tools::explain(&self.0, input, tools::Question { step, cell, rule }, &options))
    }
}
