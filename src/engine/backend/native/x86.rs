//! Encodes a schedule as one function for AVX2 or AVX-512.
//!
//! The function takes a table of buffers in `rdi`, a block's bytes in `rsi`, and memory for rings and spills in `rdx`.

use std::collections::BTreeSet;

use asmkit::x86::{self, Assembler, Gpq, InstId as I, imm};
use asmkit::x86::{R8, R9, R10, R11, R12, R13, R14, R15, RAX, RBP, RBX, RCX, RDI, RDX, RSI};
use asmkit::{Arch, CodeBuffer, Environment, Operand, OperandCast};
use memmap2::Mmap;

use super::registers::{Registers, VECTOR_BYTES, straight};
use super::schedule::{Pass, Schedule};
use super::vector::{Op, Place, Target, Value};
use crate::engine::backend::assembly::{emit, executable};
use crate::engine::circuit::formula::Logic;

/// Takes the start of each buffer, the bytes in a block, and memory for rings and spills.
pub type Entry = unsafe extern "sysv64" fn(*const *const u64, usize, *mut u64);

/// The bytes from each buffer's start to the present vector, to the top of its column, and to that of the last column.
const POSITION: Gpq = RCX;
const COLUMN: Gpq = R9;
const LAST_COLUMN: Gpq = R8;
/// The bytes by which the rings have turned.
const TURN: Gpq = R10;
/// These hold the buffers that a loop reads most. All but the first belong to the caller.
const BASES: [Gpq; 7] = [R11, RBX, RBP, R12, R13, R14, R15];

/// The code, and the most values that it spills at once.
pub fn encode(schedule: &Schedule, target: Target) -> Option<(Mmap, usize)> {
    let mut buffer = CodeBuffer::new(Environment::new(Arch::X64));
    let (assembler, bases) = (Assembler::new(&mut buffer), Vec::new());
    let mut encoder = Encoder { assembler, schedule, target, bases, spills: 0 };
    BASES[1..].iter().for_each(|base| emit!(encoder, I::Push, base));
    schedule.passes.iter().try_for_each(|pass| encoder.pass(pass))?;
    BASES[1..].iter().rev().for_each(|base| emit!(encoder, I::Pop, base));
    encoder.assembler.emit_n(I::Vzeroupper as u32, &[]);
    encoder.assembler.emit_n(I::Ret as u32, &[]);
    let spills = encoder.spills;
    Some((executable(buffer.finish().ok()?.data())?, spills))
}

pub struct Encoder<'a> {
    assembler: Assembler<'a>,
    pub schedule: &'a Schedule,
    pub target: Target,
    /// The buffer in each of [`BASES`].
    bases: Vec<usize>,
    /// The most values that are spilt at once.
    pub spills: usize,
}

impl Encoder<'_> {
    /// `None` if an offset is too long for an instruction.
    fn pass(&mut self, pass: &Pass) -> Option<()> {
        let bytes = |words: isize| i32::try_from(8 * words).ok();
        self.bases = pass.busiest_buffers(BASES.len())?;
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
            straight(self, &pass.prologue);
            self.assembler.bind_label(next_row);
            straight(self, &pass.body);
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
            straight(self, &pass.body);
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

    pub fn register(&self, index: usize) -> Operand {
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
    pub fn address(&mut self, place: Place) -> Operand {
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

    pub fn copy(&mut self, to: Operand, from: Operand) {
        emit!(self, if self.target.words == 8 { I::Vmovdqu64 } else { I::Vmovdqu }, to, from);
    }
}

impl Registers<'_, '_> {
    /// Encodes an operation that has a result, and gives that its register.
    pub fn compute(&mut self, op: &Op) -> Option<usize> {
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
        match *op {
            Op::Load(_) | Op::Store(..) => None,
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
