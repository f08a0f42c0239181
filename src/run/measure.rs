//! A world's measures, and the series of them that a run can leave.
//!
//! Only the world's own steps are recorded, and not those of its trials.

use super::value::Value;
use super::{Discard, Machine, Stop};
use crate::base::Error;
use crate::engine::Fault;
use crate::ir::{Decimal, RuleId};

/// Takes down a series.
pub trait Recorder: Send + Sync {
    /// The next step that it wants.
    fn due(&self) -> i64;
    /// Called with [`Machine::readings`] once the world is at or past that step.
    fn record(&self, step: i64, readings: &[Option<Value>]) -> Result<(), Error>;
}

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

    /// The measures, or if there are none the population, which is absent if it is infinite.
    pub fn readings(&mut self) -> Result<Vec<Option<Value>>, Stop> {
        if !self.program.measures.is_empty() {
            return self.measures();
        }
        Ok(vec![match self.scalar(self.program.population) {
            Err(Stop::Fault { fault: Fault::Broken(_), .. }) => {
                let too_many = self.tree(self.program.occupied)?.filter(|tree| tree.background() == 0);
                too_many.and_then(|tree| Decimal::new(tree.count() as f64)).map(Value::Decimal)
            }
            population => Some(Value::Int(population?)),
        }])
    }

    /// Gives the recorder, if there is one, what it is due.
    #[inline]
    pub(super) fn record(&mut self) -> Result<(), Stop> {
        match &self.recorder {
            Some(recorder) if !self.is_rehearsal && recorder.due() <= self.step() => {
                Ok(recorder.clone().record(self.step(), &self.readings()?)?)
            }
            _ => Ok(()),
        }
    }

    /// Does some work whose steps are not recorded.
    #[inline]
    pub(super) fn unrecorded<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let recorder = self.recorder.take();
        let result = work(self);
        self.recorder = recorder;
        result
    }

    /// Steps a rule so many times, as fast as ever from each step that is recorded to the next.
    pub(super) fn advance_recording(&mut self, rule: RuleId, mut left: u64) -> Result<(), Stop> {
        self.record()?;
        while let (Some(recorder), 1..) = (&self.recorder, left) {
            let stride = recorder.due().abs_diff(self.step()).clamp(1, left);
            self.unrecorded(|machine| machine.advance(rule, stride))?;
            self.record()?;
            left -= stride;
        }
        Ok(())
    }
}
