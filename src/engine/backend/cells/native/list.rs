//! Encodes the instructions that read and change lists.

use std::mem::offset_of;

use asmkit::x86::{self, InstId as X, RAX, RCX, RDX, imm};
use asmkit::{Operand, OperandCast};

use super::super::code::Register;
use super::ListView;
use super::x86::{Encoder, LISTS, memory};
use crate::engine::backend::assembly::emit;
use crate::grid::geometry::AXES;
use crate::ir::{Change, VarId};

/// A field of a list's view.
macro_rules! list {
    ($list:expr, $field:ident) => {
        x86::ptr64(LISTS, ($list.index() * size_of::<ListView>() + offset_of!(ListView, $field)) as i32)
    };
}

impl Encoder<'_> {
    /// Into `rax`.
    pub fn length(&mut self, list: VarId) {
        emit!(self, X::Mov, RAX, list!(list, length));
    }

    /// Into `rax`.
    pub fn held_item(&mut self, list: VarId, index: Register, beyond: Register) {
        self.load(RAX, beyond);
        emit!(self, X::Mov, RDX, list!(list, first));
        self.item(index, *list!(list, length).as_operand());
    }

    /// Replaces `rax` by an item of those that start at `rdx`, if there is one.
    pub fn item(&mut self, index: Register, length: Operand) {
        let done = self.assembler.get_label();
        self.load(RCX, index);
        emit!(self, X::Cmp, RCX, length);
        emit!(self, X::Jnb, done);
        emit!(self, X::Mov, RAX, x86::ptr_index(RDX, RCX, 3, 0, 8));
        self.assembler.bind_label(done);
    }

    pub fn edit(&mut self, index: usize, a: Register, b: Register) -> Option<()> {
        let (list, item) = (self.code.edits[index].list, x86::ptr_index(RCX, RAX, 3, 0, 8));
        match self.code.edits[index].change {
            Change::Push => {
                emit!(self, X::Mov, RAX, list!(list, length));
                emit!(self, X::Cmp, RAX, list!(list, room));
                self.leave_if(X::Jnb);
                emit!(self, X::Inc, list!(list, length));
                self.load(RDX, a);
            }
            Change::Put => {
                self.position(list, a, X::Jnb);
                self.load(RDX, b);
            }
            Change::Keep => {
                self.position(list, a, X::Jnbe);
                emit!(self, X::Sub, list!(list, room), RAX);
                emit!(self, X::Mov, RCX, list!(list, length));
                emit!(self, X::Sub, RCX, RAX);
                emit!(self, X::Cmp, RCX, memory(b));
                emit!(self, X::Cmovnbe, RCX, memory(b));
                emit!(self, X::Mov, list!(list, length), RCX);
                emit!(self, X::Shl, RAX, imm(3));
                emit!(self, X::Add, list!(list, first), RAX);
                return Some(());
            }
            _ => return None,
        }
        emit!(self, X::Mov, RCX, list!(list, first));
        emit!(self, X::Mov, item, RDX);
        Some(())
    }

    /// Loads a position in an open list into `rax`, and leaves if it is `beyond` the length.
    fn position(&mut self, list: VarId, position: Register, beyond: X) {
        emit!(self, X::Cmp, list!(list, opened_at), imm(0));
        self.leave_if(X::Jz);
        self.load(RAX, position);
        emit!(self, X::Cmp, RAX, list!(list, length));
        self.leave_if(beyond);
    }

    /// Takes the last of the cells that are being visited.
    pub fn next_cell(&mut self, first: Register) {
        let visited = VarId(self.program.vars.len() as u32);
        emit!(self, X::Mov, RAX, list!(visited, length));
        emit!(self, X::Sub, RAX, imm(1));
        self.leave_if(X::Jb);
        emit!(self, X::Mov, list!(visited, length), RAX);
        emit!(self, X::Shl, RAX, imm((8 * AXES).ilog2()));
        emit!(self, X::Add, RAX, list!(visited, first));
        for axis in 0..AXES as Register {
            emit!(self, X::Mov, RCX, x86::ptr64(RAX, 8 * i32::from(axis)));
            emit!(self, X::Mov, memory(first + axis), RCX);
        }
    }
}
