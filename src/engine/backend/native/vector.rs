//! Straight-line code on vectors, in the operations that the CPU has. Adding one reuses an equal one.

use std::hash::BuildHasherDefault;

use indexmap::IndexSet;
use rustc_hash::FxHasher;

use crate::engine::circuit::formula::{Logic, adder, formula};
use crate::engine::circuit::truth::{A, B, C, MAJORITY, PARITY};

/// The buffers that code is given: these three, then the sources, then the outputs.
pub const SCRATCH: usize = 0;
pub const ZEROS: Place = Place::Constant { buffer: 1 };
pub const ONES: Place = Place::Constant { buffer: 2 };
pub const FIRST_SOURCE: usize = 3;

#[derive(Clone, Copy, Debug)]
pub struct Target {
    /// In a vector: 8 for AVX-512, which alone has gates of three inputs, 4 for AVX2 and 2 for NEON.
    pub words: usize,
    /// Whether a shift across two words takes fewer instructions than two shifts and a gate.
    pub has_funnel: bool,
}

impl Target {
    /// How many the code may use.
    pub fn registers(self) -> usize {
        if self.words == 2 { 24 } else { 4 * self.words }
    }

    fn has_ternary(self) -> bool {
        self.words == 8
    }
}

/// Where a vector is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Place {
    /// So many words on from the loop's position in a buffer.
    Plane { buffer: usize, offset: isize },
    /// A buffer of one vector.
    Constant { buffer: usize },
    /// What was put in a ring so many rows ago.
    Ring { ring: usize, age: usize },
    /// A register that keeps its value from one row to the next.
    Carried(usize),
    /// Where a value waits that has lost its register.
    Spill(usize),
}

/// The position of the operation that gives it.
pub type Value = usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Load(Place),
    Store(Place, Value),
    /// Bit `a + 2b + 4c` of the table.
    Ternary(u8, [Value; 3]),
    Binary(Logic, [Value; 2]),
    /// In each word, the bits of the first from this one up, then the low bits of the second.
    Funnel(u8, [Value; 2]),
    /// Each word shifted up, or for a negative count, down.
    Shift(i8, Value),
}

impl Op {
    pub fn operands(&self) -> &[Value] {
        match self {
            Self::Load(_) => &[],
            Self::Store(_, value) | Self::Shift(_, value) => std::slice::from_ref(value),
            Self::Ternary(_, values) => values,
            Self::Binary(_, values) | Self::Funnel(_, values) => values,
        }
    }

    pub fn place(&self) -> Option<Place> {
        if let Self::Load(place) | Self::Store(place, _) = *self { Some(place) } else { None }
    }

    /// In quarters of a cycle, as measured on Ice Lake. A vector of a plane nearly always lies across two cache lines.
    pub fn cost(&self) -> usize {
        match self {
            Self::Load(Place::Carried(_)) => 0,
            Self::Load(Place::Plane { .. }) => 5,
            Self::Store(Place::Plane { .. }, _) => 10,
            Self::Store(Place::Ring { .. }, _) => 4,
            Self::Load(_) | Self::Store(..) => 1,
            _ => 2,
        }
    }
}

pub struct Code {
    target: Target,
    pub ops: IndexSet<Op, BuildHasherDefault<FxHasher>>,
}

impl Code {
    pub fn new(target: Target) -> Self {
        Self { target, ops: IndexSet::default() }
    }

    pub fn add(&mut self, op: Op) -> Value {
        self.ops.insert_full(op).0
    }

    pub fn gate(&mut self, table: u8, inputs: [Value; 3]) -> Value {
        if let Some(input) = [A, B, C].iter().position(|&input| input as u8 == table) {
            return inputs[input];
        }
        let op = match table {
            0 => Op::Load(ZEROS),
            u8::MAX => Op::Load(ONES),
            _ if self.target.has_ternary() => Op::Ternary(table, inputs),
            _ => {
                let (logic, tables) = formula(table).expect("every other table has a formula");
                Op::Binary(logic, tables.map(|table| self.gate(table, inputs)))
            }
        };
        self.add(op)
    }

    /// The sum and the carry. With `borrows`, `c` is inverted for the carry.
    pub fn adder(&mut self, [a, b, c]: [Value; 3], borrows: bool) -> [Value; 2] {
        if self.target.has_ternary() {
            // The carry reads the sum in place of an operand, whose register the sum can then take.
            let sum = self.gate(PARITY as u8, [a, b, c]);
            let (table, inputs) =
                if borrows { (MAJORITY, [a, b, sum]) } else { (A & B | (A ^ B) & !C, [b, c, sum]) };
            return [sum, self.gate(table as u8, inputs)];
        }
        adder([a, b, c], borrows, |logic, a, b| self.add(Op::Binary(logic, [a, b])))
    }

    /// As [`Op::Funnel`], by 1 to 63 bits.
    pub fn slide(&mut self, by: u8, [low, high]: [Value; 2]) -> Value {
        if self.target.has_funnel {
            return self.add(Op::Funnel(by, [low, high]));
        }
        let parts = [self.add(Op::Shift(-(by as i8), low)), self.add(Op::Shift(64 - by as i8, high))];
        self.add(Op::Binary(Logic::Or, parts))
    }
}
