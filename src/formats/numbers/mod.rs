//! Files of numbers, one for each cell of a layer: CSV, and NumPy's `.npy`.

pub mod csv;
pub mod npy;

use super::stream::Stream;
use crate::base::{Diagnostic, Error, ErrorKind, text};
use crate::grid::array::Array;

/// Reads either kind, by its content. A warning may come with the array.
pub fn read(mut stream: Stream) -> Result<(Array, Option<Diagnostic>), Error> {
    let (name, budget) = (stream.name.clone(), stream.budget.clone());
    if npy::is_npy(stream.head()) {
        return Ok((npy::read(stream)?, None));
    }
    // The start is enough to refuse a binary file, however long it is.
    let bytes = if stream.head().contains(&0) { stream.head() } else { stream.read_all()? };
    let source = text::decode(bytes, &name).map_err(|fault| {
        let hints = vec!["a layer is read from a `.csv` file in UTF-8, or from a `.npy` file".into()];
        Error::of(ErrorKind::Input, Diagnostic { hints, ..fault })
    })?;
    drop(stream);
    let _claim = budget.claim(source.text.len() as u64)?;
    csv::read(&source, &budget)
}
