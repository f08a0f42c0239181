//! Encodes a schedule as one function for AVX2 or AVX-512, and gives its values registers.
//!
//! The function takes a table of buffers in `rdi`, a block's bytes in `rsi`, and memory for rings and spills in `rdx`.
//! When registers run out, the value that is next read furthest on gives its up.

use std::collections::BTreeSet;

use asmkit::x86::{self, Assembler, Gpq, InstId as I, imm};
use asmkit::x86::{R8, R9, R10, R11, R12, R13, R14, R15, RAX, RBP, RBX, RCX, RDI, RDX, RSI};
use asmkit::{Arch, CodeBuffer, Environment, Operand, OperandCast};
use memmap2::Mmap;
use rustc_hash::FxHashMap;

use super::schedule::{Pass, Schedule};
use super::vector::{Op, Place, Target, Value};
use crate::engine::backend::assembly::{emit, executable};
use crate::engine::circuit::formula::Logic;

/// The bytes from each buffer's start to the present vector, to the top of its column, and to that of the last column.
const POSITION: Gpq = RCX;
const COLUMN: Gpq = R9;
const LAST_COLUMN: Gpq = R8;
/// The bytes by which the rings have turned.
const TURN: Gpq = R10;
/// These hold the buffers that a loop reads most. All but the first belong to the caller.
const BASES: [Gpq; 7] = [R11, RBX, RBP, R12, R13, R14, R15];
const VECTOR_BYTES: usize = 64;

/// The code, and the words of memory that it needs for rings and spills.
pub fn encode(schedule: &Schedule, target: Target) -> Option<(Mmap, usize)> {
    let mut buffer = CodeBuffer::new(Environment::new(Arch::X64));
    let (assembler, bases) = (Assembler::new(&mut buffer), Vec::new());
    let mut encoder = Encoder { assembler, schedule, target, bases, spills: 0 };
    BASES[1..].iter().for_each(|base| emit!(encoder, I::Push, base));
    schedule.passes.iter().try_for_each(|pass| encoder.pass(pass))?;
    BASES[1..].iter().rev().for_each(|base| emit!(encoder, I::Pop, base));
    encoder.assembler.emit_n(I::Vzeroupper as u32, &[]);
    encoder.assembler.emit_n(I::Ret as u32, &[]);
    let words = (schedule.rings.0 * schedule.rings.1 + encoder.spills) * VECTOR_BYTES / 8;
    Some((executable(buffer.finish().ok()?.data())?, words))
}

struct Encoder<'a> {
    assembler: Assembler<'a>,
    schedule: &'a Schedule,
    target: Target,
    /// The buffer in each of [`BASES`].
    bases: Vec<usize>,
    /// The most values that are spilt at once.
    spills: usize,
}

impl Encoder<'_> {
    /// `None` if an offset is too long for an instruction.
    fn pass(&mut self, pass: &Pass) -> Option<()> {
        let bytes = |words: isize| i32::try_from(8 * words).ok();
        let mut counts = FxHashMap::<usize, usize>::default();
        for place in pass.places() {
            match place {
                Place::Plane { offset, .. } if bytes(offset).is_none() => return None,
                Place::Plane { buffer, .. } | Place::Constant { buffer } => {
                    *counts.entry(buffer).or_default() += 1
                }
                _ => {}
            }
        }
        self.bases = counts.keys().copied().collect();
        self.bases.sort_unstable_by_key(|buffer| (std::cmp::Reverse(counts[buffer]), *buffer));
        self.bases.truncate(BASES.len());
        for (base, buffer) in BASES.into_iter().zip(self.bases.clone()) {
            emit!(self, I::Mov, base, x86::ptr64(RDI, 8 * buffer as i32));
        }

        let (words, columns) = (self.target.words as isize, self.schedule.columns);
        let counter = if columns.is_some() { COLUMN } else { POSITION };
        match columns {
            Some(columns) => {
                emit!(self, I::Mov, LAST_COLUMN, imm(bytes(columns.cell_words as isize - words)?))
            }
            None => emit!(self, I::Lea, LAST_COLUMN, x86::ptr64(RSI, bytes(pass.extra as isize - words)?)),
        }
        emit!(self, I::Xor, counter, counter);
        let (next_column, next_row) = (self.assembler.get_label(), self.assembler.get_label());
        self.assembler.bind_label(next_column);
        if let Some(columns) = columns {
            emit!(self, I::Mov, POSITION, COLUMN);
            emit!(self, I::Xor, TURN, TURN);
            self.straight(&pass.prologue);
            self.assembler.bind_label(next_row);
            self.straight(&pass.body);
            // The CPU does not foresee the next block from loads that go down columns.
            let planes = pass.body.iter().filter_map(Op::place).filter(|_| columns.prefetches);
            let planes =
                planes.filter_map(
                    |place| if let Place::Plane { buffer, .. } = place { Some(buffer) } else { None },
                );
            for buffer in planes.collect::<BTreeSet<_>>() {
                let (base, ahead) = (self.base(buffer), bytes(columns.block_words as isize)?);
                emit!(self, I::Prefetcht1, x86::ptr_index(base, POSITION, 0, ahead, 0));
            }
            if self.schedule.rings.0 > 0 {
                emit!(self, I::Add, TURN, imm(VECTOR_BYTES as i32));
            }
            emit!(self, I::Add, POSITION, imm(bytes(columns.stride as isize)?));
            emit!(self, I::Cmp, POSITION, RSI);
            emit!(self, I::Jb, next_row);
        } else {
            self.assembler.bind_label(next_row);
            self.straight(&pass.body);
        }
        emit!(self, I::Add, counter, imm(bytes(words)?));
        emit!(self, I::Cmp, counter, LAST_COLUMN);
        emit!(self, I::Jbe, next_column);
        // If words are left over, a last vector overlaps the one before.
        emit!(self, I::Lea, RAX, x86::ptr64(LAST_COLUMN, bytes(words)?));
        emit!(self, I::Cmp, counter, RAX);
        emit!(self, I::Mov, counter, LAST_COLUMN);
        emit!(self, I::Jnz, next_column);
        Some(())
    }

    fn register(&self, index: usize) -> Operand {
        if self.target.words == 8 {
            *x86::zmm(index as u32).as_operand()
        } else {
            *x86::ymm(index as u32).as_operand()
        }
    }

    fn base(&mut self, buffer: usize) -> Gpq {
        let Some(index) = self.bases.iter().position(|&other| other == buffer) else {
            emit!(self, I::Mov, RAX, x86::ptr64(RDI, 8 * buffer as i32));
            return RAX;
        };
        BASES[index]
    }

    /// An operand for a place. It may use `rax`, so it serves only until the next is asked for.
    fn address(&mut self, place: Place) -> Operand {
        let (size, (rings, length)) = (8 * self.target.words as u32, self.schedule.rings);
        let memory = match place {
            Place::Carried(index) => return self.register(self.target.registers() - 1 - index),
            Place::Plane { buffer, offset } => {
                x86::ptr_index(self.base(buffer), POSITION, 0, 8 * offset as i32, size)
            }
            Place::Constant { buffer } => x86::ptr(self.base(buffer), 0, size),
            Place::Spill(index) => x86::ptr(RDX, ((rings * length + index) * VECTOR_BYTES) as i32, size),
            Place::Ring { ring, age } => {
                emit!(self, I::Lea, RAX, x86::ptr64(TURN, -((age * VECTOR_BYTES) as i32)));
                emit!(self, I::And, RAX, imm((length * VECTOR_BYTES - 1) as i32));
                x86::ptr_index(RDX, RAX, 0, (ring * length * VECTOR_BYTES) as i32, size)
            }
        };
        *memory.as_operand()
    }

    fn copy(&mut self, to: Operand, from: Operand) {
        emit!(self, if self.target.words == 8 { I::Vmovdqu64 } else { I::Vmovdqu }, to, from);
    }

    /// Code with no branches, which starts with no value in a register but the carried ones.
    fn straight(&mut self, ops: &[Op]) {
        let mut readers = vec![Vec::new(); ops.len()];
        for (index, op) in ops.iter().enumerate().rev() {
            op.operands().iter().for_each(|&value| readers[value].push(index));
        }
        let homes = ops.iter().map(|op| if let Op::Load(place) = *op { Some(place) } else { None }).collect();
        let held = vec![None; self.target.registers() - self.schedule.carried];
        let mut registers =
            Registers { encoder: self, readers, homes, held, spilt: Vec::new(), operands: &[] };
        ops.iter().enumerate().for_each(|(value, op)| registers.emit(value, op));
    }
}

struct Registers<'a, 'b> {
    encoder: &'a mut Encoder<'b>,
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

    fn is_in_memory(&self, value: Value) -> bool {
        self.holder(value).is_none() && !matches!(self.homes[value], Some(Place::Carried(_)))
    }

    /// Empties a register.
    fn vacate(&mut self) -> usize {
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
    fn find(&mut self, value: Value) -> Operand {
        match self.holder(value) {
            Some(index) => self.encoder.register(index),
            None => self.encoder.address(self.homes[value].expect("a value is in a register or at home")),
        }
    }

    fn load(&mut self, value: Value) -> Operand {
        if self.is_in_memory(value) {
            let (index, from) = (self.vacate(), self.find(value));
            self.encoder.copy(self.encoder.register(index), from);
            self.held[index] = Some(value);
        }
        self.find(value)
    }

    /// The register of an operand that nothing reads again.
    fn spent(&self, value: Value) -> Option<usize> {
        self.holder(value).filter(|_| self.readers[value].is_empty())
    }

    fn result(&mut self) -> usize {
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
        let is_wide = self.encoder.target.words == 8;
        // Only the last operand of an instruction may be in memory.
        let mut binary = |id: I, [a, b]: [Value; 2], by: Option<u8>| {
            let (a, index, b) = (self.load(a), self.result(), self.find(b));
            match (self.encoder.register(index), by) {
                (to, Some(by)) => emit!(self.encoder, id, to, a, b, imm(by)),
                (to, None) => emit!(self.encoder, id, to, a, b),
            }
            Some(index)
        };
        let result = match *op {
            Op::Load(_) => None,
            Op::Binary(logic, values) => {
                let ids = match logic {
                    Logic::And => [I::Vpand, I::Vpandq],
                    Logic::Or => [I::Vpor, I::Vporq],
                    Logic::Xor => [I::Vpxor, I::Vpxorq],
                    Logic::AndNot => [I::Vpandn, I::Vpandnq],
                };
                binary(ids[usize::from(is_wide)], values, None)
            }
            Op::Funnel(by, [low, high]) if by > 32 => binary(I::Vpshldq, [high, low], Some(64 - by)),
            Op::Funnel(by, values) => binary(I::Vpshrdq, values, Some(by)),
            Op::Shift(by, operand) => {
                let (from, index) = (self.load(operand), self.result());
                let id = if by > 0 { I::Vpsllq } else { I::Vpsrlq };
                emit!(self.encoder, id, self.encoder.register(index), from, imm(by.unsigned_abs()));
                Some(index)
            }
            Op::Ternary(table, values) => Some(self.ternary(table, values)),
            Op::Store(place, operand) => {
                let (from, to) = (self.load(operand), self.encoder.address(place));
                self.encoder.copy(to, from);
                None
            }
        };
        for place in self.held.iter_mut().chain(&mut self.spilt) {
            place.take_if(|value| self.readers[*value].is_empty());
        }
        if let Some(index) = result {
            self.held[index] = Some(value).filter(|_| !self.readers[value].is_empty());
        }
    }

    /// The instruction overwrites its first operand, which had best be spent, or else is a copy.
    fn ternary(&mut self, table: u8, values: [Value; 3]) -> usize {
        let mut order = [0, 1, 2];
        order.sort_by_key(|&at| (self.spent(values[at]).is_none(), !self.is_in_memory(values[at])));
        order[1..].sort_by_key(|&at| self.is_in_memory(values[at]));
        let [first, second, third] = order.map(|at| values[at]);
        let second = self.load(second);
        let index = self.spent(first).unwrap_or_else(|| {
            let (index, from) = (self.vacate(), self.find(first));
            self.encoder.copy(self.encoder.register(index), from);
            index
        });
        let row = |bits: u8| (bits >> 2) << order[0] | (bits >> 1 & 1) << order[1] | (bits & 1) << order[2];
        let (table, third) =
            ((0..8).fold(0, |all, bits| all | (table >> row(bits) & 1) << bits), self.find(third));
        emit!(self.encoder, I::Vpternlogq, self.encoder.register(index), second, third, imm(table));
        index
    }
}
