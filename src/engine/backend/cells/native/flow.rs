//! Encodes jumps, and the counting of passes and steps.

use asmkit::OperandCast;
use asmkit::x86::{InstId as X, RAX, imm};

use super::super::code::{IS_IN_STEP, Instruction as I, PASS_FUEL, Register, STEP_FUEL, STEPS_LEFT};
use super::x86::{Encoder, memory};
use crate::engine::backend::assembly::emit;

impl Encoder<'_> {
    /// Counts a round towards the next question to the pace, and leaves if that is due.
    fn burn(&mut self, fuel: Register) {
        emit!(self, X::Cmp, memory(fuel), imm(1));
        self.leave_if(X::Jle);
        emit!(self, X::Dec, memory(fuel));
    }

    /// `None` for any other instruction.
    pub fn flow(&mut self, instruction: I) -> Option<()> {
        let either = |when: bool, yes: X, no: X| if when { yes } else { no };
        let (jump, to) = match instruction {
            I::Jump(to) => (X::Jmp, to),
            I::If(test, when, to) => {
                emit!(self, X::Cmp, memory(test), imm(0));
                (either(when, X::Jnz, X::Jz), to)
            }
            I::IfEq(a, b, when, to) => {
                self.pair(X::Cmp, a, b);
                (either(when, X::Jz, X::Jnz), to)
            }
            I::IfLt(a, b, when, to) => {
                self.pair(X::Cmp, a, b);
                (either(when, X::Jl, X::Jnl), to)
            }
            I::Next(pass, count, to) => {
                self.burn(PASS_FUEL);
                self.load(RAX, pass);
                emit!(self, X::Inc, RAX);
                emit!(self, X::Mov, memory(pass), RAX);
                emit!(self, X::Cmp, RAX, memory(count));
                (X::Jl, to)
            }
            I::BeginStep(_) => {
                self.burn(STEP_FUEL);
                emit!(self, X::Mov, memory(IS_IN_STEP), imm(1));
                return Some(());
            }
            I::EndStep(step, to) => {
                emit!(self, X::Inc, memory(step));
                emit!(self, X::Mov, memory(IS_IN_STEP), imm(0));
                emit!(self, X::Dec, memory(STEPS_LEFT));
                (X::Jnz, to)
            }
            _ => return None,
        };
        emit!(self, jump, self.starts[to as usize]);
        Some(())
    }
}
