//! A world's measures.

use super::value::Value;
use super::{Discard, Machine, Stop};

impl Machine {
    /// The value of each measure, or `None` where it is absent. Only scratch storage changes.
    pub fn measures(&mut self) -> Result<Vec<Option<Value>>, Stop> {
        let program = self.program.clone();
        let values = program.measures.iter().map(|measure| {
            self.execute(&measure.prelude, &mut Discard)?;
            let value = (self.scalar(measure.known)? != 0).then(|| self.scalar(measure.value)).transpose()?;
            Ok(value.map(|value| Value::of(&measure.ty, value)))
        });
        values.collect()
    }
}
