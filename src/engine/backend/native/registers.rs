//! Gives the values of straight-line code their registers. When those run out, the value that is next read furthest
//! on gives its up.

use asmkit::Operand;

use super::machine::Encoder;
use super::vector::{Op, Place, Value};

/// The room for a vector in a ring, or where it is spilt.
pub const VECTOR_BYTES: usize = 64;

/// Encodes code with no branches, which starts with no value in a register but the carried ones.
pub fn straight(encoder: &mut Encoder, ops: &[Op]) {
    let mut readers = vec![Vec::new(); ops.len()];
    for (index, op) in ops.iter().enumerate().rev() {
        op.operands().iter().for_each(|&value| readers[value].push(index));
    }
    let homes = ops.iter().map(|op| if let Op::Load(place) = *op { Some(place) } else { None }).collect();
    let held = vec![None; encoder.target.registers() - encoder.schedule.carried];
    let mut registers = Registers { encoder, readers, homes, held, spilt: Vec::new(), operands: &[] };
    ops.iter().enumerate().for_each(|(value, op)| registers.emit(value, op));
}

pub struct Registers<'a, 'b> {
    pub encoder: &'a mut Encoder<'b>,
    /// For each value, the operations that have yet to read it, the next one last.
    readers: Vec<Vec<usize>>,
    /// Where each value can be found if no register holds it.
    homes: Vec<Option<Place>>,
    /// The value in each register, and in each place for spills.
    held: Vec<Option<Value>>,
    spilt: Vec<Option<Value>>,
    /// Of the present operation, which keep their registers.
    operands: &'a [Value],
}

impl<'a> Registers<'a, '_> {
    fn holder(&self, value: Value) -> Option<usize> {
        self.held.iter().position(|&held| held == Some(value))
    }

    pub fn is_in_memory(&self, value: Value) -> bool {
        self.holder(value).is_none() && !matches!(self.homes[value], Some(Place::Carried(_)))
    }

    /// Empties a register.
    pub fn vacate(&mut self) -> usize {
        let wait = |index: &usize| match self.held[*index] {
            None => usize::MAX,
            Some(value) if self.operands.contains(&value) => 0,
            Some(value) => self.readers[value].last().copied().unwrap_or(usize::MAX),
        };
        let index = (0..self.held.len()).rev().max_by_key(wait).expect("some registers are not carried");
        if let Some(value) = self.held[index].take().filter(|&value| self.homes[value].is_none()) {
            let spill = self.spilt.iter().position(Option::is_none).unwrap_or(self.spilt.len());
            self.spilt.resize(self.spilt.len().max(spill + 1), None);
            (self.spilt[spill], self.homes[value]) = (Some(value), Some(Place::Spill(spill)));
            self.encoder.spills = self.encoder.spills.max(spill + 1);
            let to = self.encoder.address(Place::Spill(spill));
            self.encoder.copy(to, self.encoder.register(index));
        }
        index
    }

    /// A value where it is now.
    pub fn find(&mut self, value: Value) -> Operand {
        match self.holder(value) {
            Some(index) => self.encoder.register(index),
            None => self.encoder.address(self.homes[value].expect("a value is in a register or at home")),
        }
    }

    pub fn load(&mut self, value: Value) -> Operand {
        if self.is_in_memory(value) {
            let (index, from) = (self.vacate(), self.find(value));
            self.encoder.copy(self.encoder.register(index), from);
            self.held[index] = Some(value);
        }
        self.find(value)
    }

    /// The register of an operand that nothing reads again.
    pub fn spent(&self, value: Value) -> Option<usize> {
        self.holder(value).filter(|_| self.readers[value].is_empty())
    }

    pub fn result(&mut self) -> usize {
        self.operands.iter().find_map(|&value| self.spent(value)).unwrap_or_else(|| self.vacate())
    }

    fn emit(&mut self, value: Value, op: &'a Op) {
        self.operands = op.operands();
        self.operands.iter().for_each(|&operand| _ = self.readers[operand].pop());
        for &operand in self.operands {
            if !self.readers[operand].is_empty() && matches!(self.homes[operand], Some(Place::Plane { .. })) {
                self.load(operand);
            }
        }
        if let Op::Store(place, operand) = *op {
            let (from, to) = (self.load(operand), self.encoder.address(place));
            self.encoder.copy(to, from);
        }
        let result = self.compute(op);
        for place in self.held.iter_mut().chain(&mut self.spilt) {
            place.take_if(|value| self.readers[*value].is_empty());
        }
        if let Some(index) = result {
            self.held[index] = Some(value).filter(|_| !self.readers[value].is_empty());
        }
    }
}
