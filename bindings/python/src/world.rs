//! A world: its steps, its results and its cells.

use std::sync::Arc;

use cellrule::{Value, Window};
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::PyList;

use crate::arrays::{self, Place};
use crate::errors::raise;
use crate::rules::Rules;
use crate::signals::Watch;

#[pyclass(module = "cellrule._native")]
pub struct World {
    world: cellrule::World,
    /// What the world had [loaded](cellrule::World::loaded) before it was pickled, which a save does not keep.
    loaded: Option<Window>,
}

impl From<cellrule::World> for World {
    fn from(world: cellrule::World) -> Self {
        Self { world, loaded: None }
    }
}

pub fn to_python(py: Python, value: &Value) -> PyResult<Py<PyAny>> {
    match (value, value.as_f64()) {
        (Value::Bool(value), _) => value.into_py_any(py),
        (Value::Int(value), _) => value.into_py_any(py),
        (_, Some(decimal)) => decimal.into_py_any(py),
        _ => value.to_string().into_py_any(py),
    }
}

impl World {
    fn watch(&mut self, py: Python, cancel_when: Option<Py<PyAny>>) -> Arc<Watch> {
        let watch = Watch::new(py, cancel_when.as_ref());
        self.world.cancel_when(watch.is_asked());
        watch
    }

    fn all_loaded(&self) -> Option<Window> {
        self.loaded.into_iter().chain(self.world.loaded()).reduce(|a, b| a.hull(&b))
    }
}

#[pymethods]
impl World {
    fn step(
        &mut self,
        py: Python,
        steps: u64,
        rule: Option<&str>,
        cancel_when: Option<Py<PyAny>>,
    ) -> PyResult<()> {
        self.watch(py, cancel_when).over(py, || match rule {
            Some(rule) => self.world.step_rule(rule, steps),
            None => self.world.step(steps),
        })
    }

    /// Adds each report's name, value and spelling to a list, also if the run then fails.
    fn run(&mut self, reports: &Bound<PyList>, cancel_when: Option<Py<PyAny>>) -> PyResult<()> {
        let (py, mut made) = (reports.py(), Vec::new());
        let outcome = self.watch(py, cancel_when).beside(py, || self.world.run_into(&mut made));
        for (name, value) in made {
            reports.append((name, to_python(py, &value)?, value.to_string()))?;
        }
        outcome
    }

    fn measures(&mut self, py: Python) -> PyResult<Vec<(String, Option<Py<PyAny>>)>> {
        let measures = self.watch(py, None).over(py, || self.world.measures())?.into_iter();
        measures.map(|(name, value)| Ok((name, value.map(|it| to_python(py, &it)).transpose()?))).collect()
    }

    fn rules(&self) -> Rules {
        Rules(self.world.rules().clone())
    }

    fn warnings(&self) -> Vec<String> {
        self.world.warnings()
    }

    fn steps(&self) -> u64 {
        self.world.steps()
    }

    fn population(&self, py: Python) -> PyResult<Option<u64>> {
        py.detach(|| self.world.population()).map_err(raise)
    }

    fn get(&self, py: Python, layer: &str, x: i64, y: i64) -> PyResult<Py<PyAny>> {
        to_python(py, &self.world.get(layer, x, y).map_err(raise)?)
    }

    fn bounds(&self, py: Python) -> PyResult<Place> {
        py.detach(|| self.world.bounds()).map(arrays::place).map_err(raise)
    }

    fn window(&self, py: Python) -> PyResult<Place> {
        let bounds = py.detach(|| self.world.bounds()).map_err(raise)?;
        Ok(arrays::place(self.all_loaded().map_or(bounds, |loaded| bounds.hull(&loaded))))
    }

    fn loaded(&self) -> Option<Place> {
        self.all_loaded().map(arrays::place)
    }

    fn set_loaded(&mut self, window: Place) -> PyResult<()> {
        arrays::window(&window).map(|window| self.loaded = Some(window))
    }

    fn read<'py>(&self, py: Python<'py>, layer: &str, window: Place) -> PyResult<Bound<'py, PyAny>> {
        arrays::to_python(py, &self.world, layer, arrays::window(&window)?)
    }

    fn write(&mut self, layer: &str, array: &Bound<PyAny>, origin: Vec<i64>) -> PyResult<()> {
        let (py, array) = (array.py(), arrays::from_python(array, &origin)?);
        py.detach(|| self.world.write(layer, &array)).map_err(raise)
    }

    fn replace(&mut self, layer: &str, array: &Bound<PyAny>) -> PyResult<()> {
        let (py, array) = (array.py(), arrays::from_python(array, &[])?);
        py.detach(|| self.world.replace(layer, &array)).map_err(raise)
    }

    fn copy(&self) -> Self {
        Self { world: self.world.clone(), loaded: self.loaded }
    }

    fn rows(&self, py: Python) -> String {
        py.detach(|| self.world.to_string())
    }

    fn save(&self, py: Python) -> PyResult<String> {
        py.detach(|| self.world.save()).map_err(raise)
    }

    fn png(&self, py: Python, scale: Option<u32>) -> PyResult<Vec<u8>> {
        py.detach(|| self.world.png(scale)).map_err(raise)
    }

    fn gif(
        &mut self,
        py: Python,
        steps: u64,
        every: u64,
        scale: Option<u32>,
        cancel_when: Option<Py<PyAny>>,
    ) -> PyResult<Vec<u8>> {
        self.watch(py, cancel_when).over(py, || self.world.gif(steps, every, scale))
    }
}
