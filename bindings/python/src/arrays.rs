//! Arrays in and out, through the buffer protocol. Values are copied, so Python may change its own meanwhile.

use cellrule::{Array, Number, Window, World};
use pyo3::buffer::{Element, PyBuffer, PyUntypedBuffer};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;

use crate::errors::raise;

/// A window's origin and size, `x` first.
pub type Place = (Vec<i64>, Vec<usize>);

pub fn window((origin, size): &Place) -> PyResult<Window> {
    Window::new(origin, size).map_err(raise)
}

pub fn place(window: Window) -> Place {
    (window.origin().into(), window.size().into_iter().map(|side| side as usize).collect())
}

/// Takes integers or floats in the machine's byte order. The last axis is `x`.
pub fn from_python(array: &Bound<PyAny>, origin: &[i64]) -> PyResult<Array> {
    let (py, buffer) = (array.py(), PyUntypedBuffer::get(array)?);
    let window = window(&(origin.into(), buffer.shape().iter().rev().copied().collect()))?;
    macro_rules! any_of {
        ($($type:ty),*) => {$(
            if let Ok(buffer) = buffer.as_typed::<$type>() {
                let values = buffer.to_vec(py)?;
                return py.detach(|| Array::new(window, &values)).map_err(raise);
            }
        )*};
    }
    any_of!(u8, i8, u16, i16, u32, i32, u64, i64, f32, f64);
    Err(PyTypeError::new_err(format!("a buffer of format {:?} holds no numbers", buffer.format())))
}

/// A layer's cells as a NumPy array of one axis.
pub fn to_python<'py>(
    py: Python<'py>,
    world: &World,
    layer: &str,
    window: Window,
) -> PyResult<Bound<'py, PyAny>> {
    match world.rules().layer(layer).map_err(raise)?.dtype() {
        "bool" => typed::<i8>(py, world, layer, window)?.call_method1("view", ("bool",)),
        "int8" => typed::<i8>(py, world, layer, window),
        "int16" => typed::<i16>(py, world, layer, window),
        "int32" => typed::<i32>(py, world, layer, window),
        _ => typed::<i64>(py, world, layer, window),
    }
}

fn typed<'py, T: Number + Element + Send>(
    py: Python<'py>,
    world: &World,
    layer: &str,
    window: Window,
) -> PyResult<Bound<'py, PyAny>> {
    let values = py.detach(|| world.read::<T>(layer, window)).map_err(raise)?;
    let array = py.import("numpy")?.call_method1("empty", (values.len(), format!("i{}", size_of::<T>())))?;
    PyBuffer::get(&array)?.copy_from_slice(py, &values)?;
    Ok(array)
}
