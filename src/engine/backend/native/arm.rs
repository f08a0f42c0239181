//! Encodes a schedule as one function for NEON.
//!
//! The function takes a table of buffers in `x0`, a block's bytes in `x1`, and memory for rings and spills in `x2`.
//! It uses only registers that a caller does not expect to keep.

use asmkit::aarch64::{self as arm, Assembler, Gp, InstId as I, imm, x};
use asmkit::{Arch, CodeBuffer, CondCode, Environment, Operand, OperandCast};
use memmap2::Mmap;

use super::registers::{Registers, VECTOR_BYTES, straight};
use super::schedule::{Pass, Schedule};
use super::vector::{Op, Place, Target, Value};
use crate::engine::backend::assembly::{emit, executable};
use crate::engine::circuit::formula::Logic;

/// Takes the start of each buffer, the bytes in a block, and memory for rings and spills.
pub type Entry = unsafe extern "C" fn(*const *const u64, usize, *mut u64);

const TABLE: Gp = x(0);
const BYTES: Gp = x(1);
const SPARE: Gp = x(2);
/// The bytes from each buffer's start to the present vector, to the top of its column, and to that of the last column.
const POSITION: Gp = x(3);
const COLUMN: Gp = x(4);
const LAST_COLUMN: Gp = x(5);
/// The bytes by which the rings have turned.
const TURN: Gp = x(6);
/// For working out an address, and for a constant that no instruction holds.
const ADDRESS: Gp = x(7);
const CONSTANT: Gp = x(8);
/// These hold the present position in the buffers that a loop reads most.
const CURSORS: [Gp; 9] = [x(9), x(10), x(11), x(12), x(13), x(14), x(15), x(16), x(17)];

/// The code, and the most values that it spills at once.
pub fn encode(schedule: &Schedule, target: Target) -> Option<(Mmap, usize)> {
    let mut buffer = CodeBuffer::new(Environment::new(Arch::AArch64));
    let (assembler, cursors) = (Assembler::new(&mut buffer), Vec::new());
    let mut encoder = Encoder { assembler, schedule, target, cursors, spills: 0 };
    schedule.passes.iter().try_for_each(|pass| encoder.pass(pass))?;
    emit!(encoder, I::Ret, x(30));
    let spills = encoder.spills;
    Some((executable(buffer.finish().ok()?.data())?, spills))
}

pub struct Encoder<'a> {
    assembler: Assembler<'a>,
    pub schedule: &'a Schedule,
    pub target: Target,
    /// The buffer in each of [`CURSORS`].
    cursors: Vec<usize>,
    /// The most values that are spilt at once.
    pub spills: usize,
}

impl Encoder<'_> {
    /// `None` if an offset is too long for an instruction.
    fn pass(&mut self, pass: &Pass) -> Option<()> {
        self.cursors = pass.busiest_buffers(CURSORS.len())?;
        let (vector, columns) = (8 * self.target.words as isize, self.schedule.columns);
        let counter = if columns.is_some() { COLUMN } else { POSITION };
        match columns {
            Some(columns) => {
                emit!(self, I::Mov, LAST_COLUMN, imm(8 * columns.cell_words as i64 - vector as i64))
            }
            None => self.add(LAST_COLUMN, BYTES, 8 * pass.extra as isize - vector),
        }
        emit!(self, I::Mov, counter, imm(0));
        let (next_column, next_row) = (self.assembler.get_label(), self.assembler.get_label());
        self.assembler.bind_label(next_column);
        if columns.is_some() {
            emit!(self, I::Mov, POSITION, COLUMN);
            emit!(self, I::Mov, TURN, imm(0));
            self.block(&pass.prologue);
        }
        self.assembler.bind_label(next_row);
        self.block(&pass.body);
        if let Some(columns) = columns {
            self.add(TURN, TURN, VECTOR_BYTES as isize);
            self.add(POSITION, POSITION, 8 * columns.stride as isize);
            emit!(self, I::Cmp, POSITION, BYTES);
            emit!(self, I::B.with_cc(CondCode::LO), next_row);
        }
        self.add(counter, counter, vector);
        emit!(self, I::Cmp, counter, LAST_COLUMN);
        emit!(self, I::B.with_cc(CondCode::LS), next_column);
        // If words are left over, a last vector overlaps the one before.
        self.add(ADDRESS, LAST_COLUMN, vector);
        emit!(self, I::Cmp, counter, ADDRESS);
        emit!(self, I::Mov, counter, LAST_COLUMN);
        emit!(self, I::B.with_cc(CondCode::NE), next_column);
        Some(())
    }

    /// Code with no branches, at the present position.
    fn block(&mut self, ops: &[Op]) {
        CURSORS.into_iter().zip(self.cursors.clone()).for_each(|(cursor, buffer)| self.point(cursor, buffer));
        straight(self, ops);
    }

    fn add(&mut self, to: Gp, from: Gp, constant: isize) {
        if (0..4096).contains(&constant) {
            return emit!(self, I::Add, to, from, imm(constant as i64));
        }
        emit!(self, I::Mov, CONSTANT, imm(constant as i64));
        emit!(self, I::Add, to, from, CONSTANT);
    }

    fn start_of(&mut self, to: Gp, buffer: usize) {
        if buffer < 4096 {
            return emit!(self, I::Ldr, to, arm::ptr(TABLE, 8 * buffer as i32));
        }
        self.add(to, TABLE, 8 * buffer as isize);
        emit!(self, I::Ldr, to, arm::ptr(to, 0));
    }

    fn point(&mut self, cursor: Gp, buffer: usize) {
        self.start_of(cursor, buffer);
        emit!(self, I::Add, cursor, cursor, POSITION);
    }

    /// The eight from `v8` on belong to the caller.
    pub fn register(&self, index: usize) -> Operand {
        *arm::q(index as u32 + if index < 8 { 0 } else { 8 }).as_operand()
    }

    /// An operand for a place. It may use [`ADDRESS`] and [`CONSTANT`], so it serves only until the next is asked for.
    pub fn address(&mut self, place: Place) -> Operand {
        let (rings, length) = self.schedule.rings;
        let (base, bytes) = match place {
            Place::Carried(index) => return self.register(self.target.registers() - 1 - index),
            Place::Plane { buffer, offset } => match self.cursors.iter().position(|&other| other == buffer) {
                Some(index) => (CURSORS[index], 8 * offset),
                None => {
                    self.point(ADDRESS, buffer);
                    (ADDRESS, 8 * offset)
                }
            },
            Place::Constant { buffer } => {
                self.start_of(ADDRESS, buffer);
                (ADDRESS, 0)
            }
            Place::Spill(index) => (SPARE, ((rings * length + index) * VECTOR_BYTES) as isize),
            Place::Ring { ring, age } => {
                self.add(ADDRESS, TURN, ((length - age) * VECTOR_BYTES) as isize);
                emit!(self, I::And, ADDRESS, ADDRESS, imm((length * VECTOR_BYTES - 1) as i64));
                emit!(self, I::Add, ADDRESS, ADDRESS, SPARE);
                (ADDRESS, (ring * length * VECTOR_BYTES) as isize)
            }
        };
        // An instruction holds a short offset, or a longer one of whole vectors.
        if (-256..256).contains(&bytes) || (bytes % 16 == 0 && (0..1 << 16).contains(&bytes)) {
            return *arm::ptr(base, bytes as i32).as_operand();
        }
        emit!(self, I::Mov, CONSTANT, imm(bytes as i64));
        *arm::ptr_reg(base, CONSTANT).as_operand()
    }

    pub fn copy(&mut self, to: Operand, from: Operand) {
        match (to.is_mem(), from.is_mem()) {
            (true, _) => emit!(self, I::Str_v, from, to),
            (_, true) => emit!(self, I::Ldr_v, to, from),
            _ => emit!(self, I::Mov_v, bytes(to), bytes(from)),
        }
    }
}

fn bytes(register: Operand) -> arm::Vec {
    arm::v(register.id()).b16()
}

fn words(register: Operand) -> arm::Vec {
    arm::v(register.id()).d2()
}

impl Registers<'_, '_> {
    /// Encodes an operation that has a result, and gives that its register.
    pub fn compute(&mut self, op: &Op) -> Option<usize> {
        match *op {
            Op::Load(_) | Op::Store(..) => None,
            Op::Binary(logic, [a, b]) => {
                let (a, b, index) = (self.load(a), self.load(b), self.result());
                let id = match logic {
                    Logic::And => I::And_v,
                    Logic::Or => I::Orr_v,
                    Logic::Xor => I::Eor_v,
                    Logic::AndNot => I::Bic_v,
                };
                emit!(self.encoder, id, bytes(self.encoder.register(index)), bytes(b), bytes(a));
                Some(index)
            }
            Op::Shift(by, operand) => Some(self.shift(by, operand, Self::result)),
            Op::Funnel(by, [low, high]) => {
                // The result is written before the high word is read, so it takes no operand's register.
                let (high, index) = (self.load(high), self.shift(-(by as i8), low, Self::vacate));
                emit!(self.encoder, I::Sli_v, words(self.encoder.register(index)), words(high), imm(64 - by));
                Some(index)
            }
            Op::Ternary(..) => unreachable!("this target has gates of two inputs"),
        }
    }

    fn shift(&mut self, by: i8, operand: Value, result: fn(&mut Self) -> usize) -> usize {
        let (from, index, id) = (self.load(operand), result(self), if by > 0 { I::Shl_v } else { I::Ushr_v });
        emit!(self.encoder, id, words(self.encoder.register(index)), words(from), imm(by.unsigned_abs()));
        index
    }
}
