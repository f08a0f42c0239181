//! Encodes the instructions that find, read and write cells.

use std::mem::offset_of;

use asmkit::OperandCast;
use asmkit::x86::{self, EAX, InstId as X, Mem, R10, R10D, R11, RAX, RCX, RDX, imm};

use super::super::code::{Place, Register};
use super::super::slate::Recent;
use super::SlotView;
use super::x86::{EXTENT, Encoder, SLOTS, memory};
use crate::engine::backend::assembly::emit;
use crate::grid::geometry::{AXES, Rect};
use crate::ir::{Interval, SlotId};

/// A field of a slot's view.
macro_rules! slot {
    ($slot:expr, $field:ident) => {
        x86::ptr64(SLOTS, ($slot.index() * size_of::<SlotView>() + offset_of!(SlotView, $field)) as i32)
    };
}

/// The lower and the upper end of an axis.
fn ends(axis: usize) -> [Mem; 2] {
    [offset_of!(Rect, low), offset_of!(Rect, high)].map(|end| x86::ptr64(EXTENT, (end + 8 * axis) as i32))
}

impl Encoder<'_> {
    /// Has `off_grid` make each jump that is taken if `rcx` is beyond an end of an axis.
    fn test_axis(&mut self, axis: usize, mut off_grid: impl FnMut(&mut Self, X)) {
        for (end, jump) in ends(axis).into_iter().zip([X::Jl, X::Jnl]) {
            emit!(self, X::Cmp, RCX, end);
            off_grid(self, jump);
        }
    }

    /// The same for each of a cell's coordinates. Every axis has a 0.
    pub fn test_place(&mut self, place: Place, off_grid: impl Fn(&mut Self, X)) {
        for (axis, register) in place.into_iter().enumerate() {
            if !self.is_zero(register) {
                self.load(RCX, register);
                self.test_axis(axis, &off_grid);
            }
        }
    }

    /// Only a step from one cell of the grid to another, with no edge between.
    pub fn step(&mut self, first: Register, from: Place, offset: Place) {
        self.test_place(from, Self::leave_if);
        for axis in 0..AXES {
            self.load(RCX, from[axis]);
            if !self.is_zero(offset[axis]) {
                emit!(self, X::Add, RCX, memory(offset[axis]));
                self.test_axis(axis, Self::leave_if);
            }
            emit!(self, X::Mov, memory(first + axis as Register), RCX);
        }
        emit!(self, X::Mov, memory(first + AXES as Register), imm(1));
    }

    /// Finds a cell of the grid whose tile is close at hand: its column in `rcx`, its row's words at `rdx`, and their number in `r11`.
    fn find(&mut self, slot: SlotId, place @ [x, y, z, _]: Place, is_write: bool) {
        let recent = |field: usize, size: u32| x86::ptr(RAX, field as i32, size);
        self.load(RCX, x);
        self.load(RDX, y);
        // This follows the slate's own choice of a place.
        emit!(self, X::Mov, RAX, RCX);
        emit!(self, X::Sar, RAX, imm(6));
        emit!(self, X::Mov, R10, RDX);
        emit!(self, X::Sar, R10, imm(6));
        emit!(self, X::Lea, RAX, x86::ptr_index(RAX, R10, 3, 0, 0));
        if !self.is_zero(z) {
            emit!(self, X::Imul, R10, memory(z), imm(5));
            emit!(self, X::Add, RAX, R10);
        }
        emit!(self, X::And, EAX, imm(63));
        emit!(self, X::Shl, EAX, imm(size_of::<Recent>().ilog2()));
        emit!(self, X::Add, RAX, slot!(slot, recent));
        for (axis, register) in place.into_iter().enumerate() {
            self.load(R10, register);
            if axis < 2 {
                emit!(self, X::And, R10, imm(-64));
            }
            emit!(self, X::Cmp, R10D, recent(offset_of!(Recent, corner) + 4 * axis, 4));
            self.leave_if(X::Jnz);
        }
        if is_write {
            emit!(self, X::Cmp, recent(offset_of!(Recent, is_written), 1), imm(0));
            self.leave_if(X::Jz);
        }
        emit!(self, X::Mov, R11, slot!(slot, depth));
        emit!(self, X::And, RDX, imm(63));
        if !self.is_bool(slot) {
            emit!(self, X::Imul, RDX, R11);
        }
        emit!(self, X::Add, RDX, recent(offset_of!(Recent, start), 8));
        emit!(self, X::Lea, R10, x86::ptr_index(RDX, R11, 0, 0, 0));
        emit!(self, X::Cmp, R10, slot!(slot, length));
        self.leave_if(X::Jnbe);
        emit!(self, X::Shl, RDX, imm(3));
        emit!(self, X::Add, RDX, slot!(slot, words));
    }

    /// Its slate has one word to a row.
    fn is_bool(&self, slot: SlotId) -> bool {
        Interval::BOOL.covers(self.program.slot(slot).range)
    }

    /// Repeats the body for each of a row's words, the highest first, at the operand that it is given.
    fn each_word(&mut self, slot: SlotId, body: impl Fn(&mut Self, Mem)) {
        if self.is_bool(slot) {
            return body(self, x86::ptr64(RDX, 0));
        }
        let again = self.assembler.get_label();
        self.assembler.bind_label(again);
        body(self, x86::ptr_index(RDX, R11, 3, -8, 8));
        emit!(self, X::Dec, R11);
        emit!(self, X::Jnz, again);
    }

    /// Into `rax`.
    pub fn read(&mut self, slot: SlotId, place: Place) {
        let done = self.assembler.get_label();
        emit!(self, X::Xor, EAX, EAX);
        self.test_place(place, |encoder, jump| emit!(encoder, jump, done));
        self.find(slot, place, false);
        emit!(self, X::Xor, EAX, EAX);
        self.each_word(slot, |encoder, word| {
            emit!(encoder, X::Mov, R10, word);
            emit!(encoder, X::Bt, R10, RCX);
            emit!(encoder, X::Adc, RAX, RAX);
        });
        emit!(self, X::Xor, RAX, slot!(slot, background));
        self.assembler.bind_label(done);
    }

    /// Where one bit of a row is.
    pub fn word(&mut self, slot: SlotId, place: Place, bit: u8, is_write: bool) -> Mem {
        self.find(slot, place, is_write);
        emit!(self, X::Cmp, R11, imm(bit));
        self.leave_if(X::Jbe);
        x86::ptr64(RDX, 8 * i32::from(bit))
    }

    pub fn write(&mut self, slot: SlotId, place: Place, value: Register) {
        self.test_place(place, Self::leave_if);
        self.find(slot, place, true);
        self.load(RAX, value);
        emit!(self, X::Xor, RAX, slot!(slot, background));
        emit!(self, X::Test, slot!(slot, excess), RAX);
        self.leave_if(X::Jnz);
        emit!(self, X::Xor, R10D, R10D);
        emit!(self, X::Bts, R10, RCX);
        self.each_word(slot, |encoder, word| {
            // `rcx` becomes all ones if the word's bit of the value is set.
            emit!(encoder, X::Lea, RCX, x86::ptr64(R11, -1));
            emit!(encoder, X::Bt, RAX, RCX);
            emit!(encoder, X::Sbb, RCX, RCX);
            emit!(encoder, X::Xor, RCX, word);
            emit!(encoder, X::And, RCX, R10);
            emit!(encoder, X::Xor, word, RCX);
        });
    }
}
