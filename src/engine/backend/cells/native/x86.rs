//! Encodes register code for x86-64, an instruction at a time. Values stay in the registers' memory, so the code can be
//! left and entered at any instruction. It leaves before it has changed anything that the instruction would.

use asmkit::x86::{self, Assembler, Gpq, InstId as X, Mem, imm};
use asmkit::x86::{AL, EAX, R8, R9, R10, RAX, RCX, RDI, RDX, RSI};
use asmkit::{Arch, CodeBuffer, Environment, Label, Operand, OperandCast};
use memmap2::Mmap;

use super::super::code::{Bitwise, Code, Instruction as I, Register};
use crate::engine::backend::assembly::{emit, executable};
use crate::engine::circuit::formula::Logic;
use crate::ir::{Fold, Interval, List, Node, Op, Program};

const REGISTERS: Gpq = RDI;
pub const LISTS: Gpq = RSI;
pub const SLOTS: Gpq = R8;
pub const EXTENT: Gpq = R9;
/// A set of more intervals is searched by the interpreter.
const MOST_INTERVALS: usize = 8;

/// The code, and where each instruction starts.
pub fn encode(code: &Code, program: &Program) -> Option<(Mmap, Vec<usize>)> {
    let mut buffer = CodeBuffer::new(Environment::new(Arch::X64));
    let starts = code.instructions.iter().map(|_| buffer.get_label()).collect();
    let assembler = Assembler::new(&mut buffer);
    let mut encoder = Encoder { assembler, code, program, starts, at: 0, exits: Vec::new() };
    for (at, instruction) in code.instructions.iter().enumerate() {
        encoder.at = at;
        encoder.assembler.bind_label(encoder.starts[at]);
        if encoder.instruction(*instruction).is_none() {
            encoder.leave(at);
        }
    }
    for (at, label) in std::mem::take(&mut encoder.exits) {
        encoder.assembler.bind_label(label);
        encoder.leave(at);
    }
    // Finishing shortens jumps, which moves the labels.
    let (starts, finished) = (encoder.starts, buffer.finish().ok()?);
    let starts = starts.into_iter().map(|label| finished.label_offset(label) as usize).collect();
    Some((executable(finished.data())?, starts))
}

pub struct Encoder<'a> {
    pub assembler: Assembler<'a>,
    pub code: &'a Code,
    pub program: &'a Program,
    pub starts: Vec<Label>,
    /// The present instruction.
    at: usize,
    /// Where each instruction that has a rare case leaves.
    exits: Vec<(usize, Label)>,
}

pub fn memory(register: Register) -> Mem {
    x86::ptr64(REGISTERS, 8 * i32::from(register))
}

impl Encoder<'_> {
    fn leave(&mut self, at: usize) {
        emit!(self, X::Mov, EAX, imm(at as i32));
        self.assembler.emit_n(X::Ret as u32, &[]);
    }

    /// Leaves the instruction to the interpreter, if a jump of this kind is taken.
    pub fn leave_if(&mut self, jump: X) {
        if self.exits.last().is_none_or(|exit| exit.0 != self.at) {
            self.exits.push((self.at, self.assembler.get_label()));
        }
        emit!(self, jump, self.exits[self.exits.len() - 1].1);
    }

    fn operand(&self, register: Register) -> Operand {
        match self.code.constants.get(&register).and_then(|&value| i32::try_from(value).ok()) {
            Some(value) => *imm(value).as_operand(),
            None => *memory(register).as_operand(),
        }
    }

    pub fn is_zero(&self, register: Register) -> bool {
        self.code.constants.get(&register) == Some(&0)
    }

    pub fn load(&mut self, to: Gpq, register: Register) {
        emit!(self, X::Mov, to, self.operand(register));
    }

    /// Loads `a` into `rax`, and applies an instruction to that and `b`.
    pub fn pair(&mut self, id: X, a: Register, b: Register) {
        self.load(RAX, a);
        match id {
            X::Imul => emit!(self, id, RAX, memory(b)),
            _ => emit!(self, id, RAX, self.operand(b)),
        }
    }

    /// Sets `rax` to a flag.
    fn flag(&mut self, set: X) {
        emit!(self, set, AL);
        emit!(self, X::Movzx, EAX, AL);
    }

    /// `None` if all of it is left to the interpreter.
    fn instruction(&mut self, instruction: I) -> Option<()> {
        match instruction {
            I::CopyTwo([p, q], [a, b]) => {
                self.load(RAX, a);
                self.load(RCX, b);
                emit!(self, X::Mov, memory(p), RAX);
                emit!(self, X::Mov, memory(q), RCX);
            }
            I::Write(slot, place, value, _) => self.write(slot, place, value),
            I::WriteWord(slot, place, bit, word) => {
                let to = self.word(slot, place, bit, true);
                self.load(RAX, word);
                emit!(self, X::Mov, to, RAX);
            }
            I::NextCell(first, _) => self.next_cell(first),
            I::Step(first, from, offset) => self.step(first, from, offset),
            I::Edit(index, a, b) => self.edit(index as usize, a, b)?,
            I::Join(total, fold, value) => self.join(total, fold, value)?,
            I::Forbid(failing, _) | I::ForbidAt(failing, ..) => {
                emit!(self, X::Cmp, memory(failing), imm(0));
                self.leave_if(X::Jnz);
            }
            I::Require(a, low, high, _) => {
                self.pair(X::Cmp, a, low);
                self.leave_if(X::Jl);
                emit!(self, X::Cmp, RAX, self.operand(high));
                self.leave_if(X::Jnle);
            }
            I::Narrow(total, _) => {
                self.load(RAX, total);
                emit!(self, X::Sar, RAX, imm(63));
                emit!(self, X::Cmp, RAX, memory(total + 1));
                self.leave_if(X::Jnz);
            }
            _ => match self.value(instruction) {
                Some(to) => emit!(self, X::Mov, memory(to), RAX),
                None => self.flow(instruction)?,
            },
        }
        Some(())
    }

    /// Computes an instruction's one result in `rax`, and gives its register.
    fn value(&mut self, instruction: I) -> Option<Register> {
        let mut apply = |to: Register, op: Op, a: Register, b: Register| self.apply(op, a, b).map(|()| to);
        match instruction {
            I::Add(to, a, b) => apply(to, Op::Add, a, b),
            I::Sub(to, a, b) => apply(to, Op::Sub, a, b),
            I::Mul(to, a, b) => apply(to, Op::Mul, a, b),
            I::Min(to, a, b) => apply(to, Op::Min, a, b),
            I::Max(to, a, b) => apply(to, Op::Max, a, b),
            I::Eq(to, a, b) => apply(to, Op::Eq, a, b),
            I::Lt(to, a, b) => apply(to, Op::Lt, a, b),
            I::Mod(to, a, b) => apply(to, Op::Mod, a, b),
            I::Apply(to, op, a, b) => apply(to, op, a, b),
            I::AddOrFail(to, a, b, _) | I::SubOrFail(to, a, b, _) => {
                self.pair(if matches!(instruction, I::AddOrFail(..)) { X::Add } else { X::Sub }, a, b);
                self.leave_if(X::Jo);
                Some(to)
            }
            I::Copy(to, a) => {
                self.load(RAX, a);
                Some(to)
            }
            I::Not(to, a) => {
                emit!(self, X::Cmp, memory(a), imm(0));
                self.flag(X::Setz);
                Some(to)
            }
            I::Select(to, test, a, b) => {
                self.load(RAX, a);
                emit!(self, X::Cmp, memory(test), imm(0));
                emit!(self, X::Cmovz, RAX, memory(b));
                Some(to)
            }
            I::Between(to, a, low, high) => {
                emit!(self, X::Xor, RDX, RDX);
                self.pair(X::Cmp, a, low);
                emit!(self, X::Setnl, x86::DL);
                emit!(self, X::Cmp, RAX, self.operand(high));
                self.flag(X::Setle);
                emit!(self, X::And, RAX, RDX);
                Some(to)
            }
            I::Pointwise(to, id, a) => self.pointwise(&self.program.nodes[id], a).map(|()| to),
            I::Item(to, list, index, beyond) => {
                self.held_item(list, index, beyond);
                Some(to)
            }
            I::Length(to, list) => {
                self.length(list);
                Some(to)
            }
            I::Read(to, slot, place) => {
                self.read(slot, place);
                Some(to)
            }
            I::ReadWord(to, slot, place, bit) => {
                let from = self.word(slot, place, bit, false);
                emit!(self, X::Mov, RAX, from);
                Some(to)
            }
            I::Bitwise(to, op, a, b) => {
                self.bitwise(op, a, b);
                Some(to)
            }
            I::OnGrid(to, place) => {
                let done = self.assembler.get_label();
                emit!(self, X::Xor, EAX, EAX);
                self.test_place(place, |encoder, jump| emit!(encoder, jump, done));
                emit!(self, X::Inc, EAX);
                self.assembler.bind_label(done);
                Some(to)
            }
            _ => None,
        }
    }

    fn apply(&mut self, op: Op, a: Register, b: Register) -> Option<()> {
        let (id, then) = match op {
            Op::Add => (X::Add, None),
            Op::Sub => (X::Sub, None),
            Op::Mul => (X::Imul, None),
            Op::Eq => (X::Cmp, Some(X::Setz)),
            Op::Lt => (X::Cmp, Some(X::Setl)),
            Op::AddOverflows => (X::Add, Some(X::Seto)),
            Op::SubOverflows => (X::Sub, Some(X::Seto)),
            Op::MulOverflows => (X::Imul, Some(X::Seto)),
            Op::Min | Op::Max => {
                self.pair(X::Cmp, a, b);
                emit!(self, if op == Op::Min { X::Cmovnle } else { X::Cmovl }, RAX, memory(b));
                return Some(());
            }
            Op::Div | Op::Mod => {
                self.divide(op, a, b);
                return Some(());
            }
            _ => return None,
        };
        self.pair(id, a, b);
        then.into_iter().for_each(|set| self.flag(set));
        Some(())
    }

    fn bitwise(&mut self, op: Bitwise, a: Register, b: Register) {
        match op {
            Bitwise::Logic(Logic::And) => self.pair(X::And, a, b),
            Bitwise::Logic(Logic::Or) => self.pair(X::Or, a, b),
            Bitwise::Logic(Logic::Xor) => self.pair(X::Xor, a, b),
            Bitwise::Logic(Logic::AndNot) => {
                self.load(RAX, a);
                emit!(self, X::Not, RAX);
                emit!(self, X::And, RAX, self.operand(b));
            }
            Bitwise::Up => self.pair(X::Shl, a, b),
            Bitwise::Down => self.pair(X::Shr, a, b),
            // Words are compiled only for a level that has this.
            Bitwise::Count => emit!(self, X::Popcnt, RAX, memory(a)),
        }
    }

    /// By a positive number, rounding down.
    fn divide(&mut self, op: Op, a: Register, b: Register) {
        let done = self.assembler.get_label();
        self.load(RAX, a);
        self.load(RCX, b);
        emit!(self, X::Test, RCX, RCX);
        self.leave_if(X::Jle);
        if op == Op::Mod {
            emit!(self, X::Cmp, RAX, RCX);
            emit!(self, X::Jb, done);
        }
        emit!(self, X::Cqo, RDX, RAX);
        emit!(self, X::Idiv, RDX, RAX, RCX);
        if op == Op::Mod {
            emit!(self, X::Mov, RAX, RDX);
        }
        emit!(self, X::Sar, RDX, imm(63));
        if op == Op::Mod {
            emit!(self, X::And, RDX, RCX);
        }
        emit!(self, X::Add, RAX, RDX);
        self.assembler.bind_label(done);
    }

    fn pointwise(&mut self, node: &Node, a: Register) -> Option<()> {
        match node {
            Node::Item { list: List::Fixed(items), range, .. } => {
                emit!(self, X::Mov, RAX, imm(range.nearest(0)));
                emit!(self, X::Mov, RDX, imm(items.as_ptr().expose_provenance() as i64));
                emit!(self, X::Mov, R10, imm(items.len() as i64));
                self.item(a, *R10.as_operand());
            }
            Node::Member(_, set) if set.len() <= MOST_INTERVALS => {
                emit!(self, X::Xor, EAX, EAX);
                for &Interval { low, high } in set.iter() {
                    // The intervals do not touch, so at most one adds 1.
                    emit!(self, X::Mov, RCX, imm(low.wrapping_neg()));
                    emit!(self, X::Add, RCX, memory(a));
                    emit!(self, X::Mov, RDX, imm(high.wrapping_sub(low)));
                    emit!(self, X::Cmp, RDX, RCX);
                    emit!(self, X::Sbb, RAX, imm(-1));
                }
            }
            _ => return None,
        }
        Some(())
    }

    fn join(&mut self, total: Register, fold: Fold, value: Register) -> Option<()> {
        match fold {
            Fold::Sum => self.load(RAX, value),
            Fold::Min => self.apply(Op::Min, value, total)?,
            Fold::Max => self.apply(Op::Max, value, total)?,
            Fold::Product => return None,
        }
        let [low, high] = if fold == Fold::Sum { [X::Add, X::Adc] } else { [X::Mov; 2] };
        emit!(self, X::Cqo, RDX, RAX);
        emit!(self, low, memory(total), RAX);
        emit!(self, high, memory(total + 1), RDX);
        Some(())
    }
}
