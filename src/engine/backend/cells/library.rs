//! The code of each procedure, compiled when it is first asked for.

use rustc_hash::FxHashMap;

use super::Cells;
use super::code::{Code, FIRST_FREE, Instruction, Registers};
use super::compile::Compiler;
use super::execute::Run;
#[cfg(target_arch = "x86_64")]
use super::native::Native;
use super::words::SmallGrid;
use crate::base::diagnostic::Span;
use crate::engine::backend::Tier;
use crate::engine::{Cut, Pace, Procedure, Vars};
use crate::grid::geometry::Grid;
use crate::ir::{BatchId, NodeId, Program, RuleId, Stmt, VarId};

const REGISTERS: usize = size_of::<Registers>() / size_of::<i64>();
/// Making machine code takes as long as interpreting so many instructions, and so many more for each that it has.
const COMPILING_WORK: (u64, u64) = (30_000, 500);
/// A rule's steps are offered so many times before it is compiled for a small grid.
const OFFERS_BEFORE_WORDS: u64 = 256;
/// And a trial so many before it is compiled at all, since most are carried out once.
const OFFERS_OF_A_TRIAL: u64 = 8;

#[derive(Default)]
pub struct Library {
    entries: FxHashMap<Source, Entry>,
    /// Each piece of code has a stretch of its own, before `free`, where its constants stay.
    registers: Option<Box<Registers>>,
    free: usize,
}

enum Entry {
    Compiled(Box<Routine>),
    /// It is left to the script and the engine within, and has been offered so many times.
    Declined(u64),
}

/// Code that is interpreted at first, and becomes machine code once it has done enough work.
struct Routine {
    code: Code,
    /// Set if it serves only one.
    grid: Option<Grid>,
    /// The instructions that are yet to be interpreted first.
    patience: u64,
    #[cfg(target_arch = "x86_64")]
    native: Option<Native>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Source {
    Batch(BatchId),
    /// By its pass.
    Loop(VarId),
    Trial(VarId),
    Steps(RuleId, Option<(NodeId, Span)>),
}

impl Library {
    #[inline]
    pub fn perform(
        &mut self,
        cells: &mut Cells,
        procedure: Procedure,
        vars: &mut Vars,
        pace: Option<&dyn Pace>,
    ) -> Option<Result<u64, Cut>> {
        let (source, steps) = match procedure {
            Procedure::Batch(batch) => (Source::Batch(batch), 0),
            Procedure::Loop(each) => (Source::Loop(each.pass), 0),
            Procedure::Trial(result, _) => (Source::Trial(result), 0),
            Procedure::Steps { rule, goal, most } => {
                (Source::Steps(rule, goal.map(|goal| (goal.test, goal.span))), most)
            }
        };
        let offers = match self.entries.entry(source).or_insert(Entry::Declined(0)) {
            Entry::Compiled(routine) if routine.grid.is_some_and(|grid| grid != cells.grid) => return None,
            Entry::Compiled(routine) => {
                return Some(routine.run(self.registers.as_mut()?, steps, cells, vars, pace));
            }
            Entry::Declined(offers) => std::mem::replace(offers, *offers + 1),
        };
        let is_due =
            |usual: u64, eager: u64| offers == if cells.tuning.tier == Tier::Native { eager } else { usual };
        let small = match source {
            Source::Trial(_) if is_due(OFFERS_OF_A_TRIAL, 0) => None,
            Source::Batch(_) | Source::Loop(_) | Source::Steps(..) if offers == 0 => None,
            Source::Steps(..) if is_due(OFFERS_BEFORE_WORDS, 1) && cells.tuning.compiles_registers() => {
                Some(SmallGrid::of(cells.grid, cells.tuning.word_instructions)?)
            }
            _ => return None,
        };
        let code = self.compile(&cells.program, &procedure, small)?;
        let mut routine = Box::new(Routine::new(code, small.map(|small| small.grid), cells.tuning.tier));
        let outcome = routine.run(self.registers.as_mut()?, steps, cells, vars, pace);
        self.entries.insert(source, Entry::Compiled(routine));
        Some(outcome)
    }

    #[cold]
    fn compile(
        &mut self,
        program: &Program,
        procedure: &Procedure,
        small: Option<SmallGrid>,
    ) -> Option<Code> {
        // An ordinary automaton is spared the registers.
        match *procedure {
            _ if small.is_some() => {}
            Procedure::Batch(batch) => _ = Compiler::confined(program, batch)?,
            Procedure::Steps { rule, .. }
                if let [Stmt::Act(batch)] = program.rules[rule.index()].body[..] =>
            {
                Compiler::confined(program, batch)?;
            }
            _ => {}
        }
        let blank = || vec![0; REGISTERS].try_into().expect("these are all the registers");
        let mut compiler =
            Compiler::new(program, self.registers.get_or_insert_with(blank), self.free.max(FIRST_FREE));
        compiler.small = small;
        compiler.procedure(procedure).filter(|()| compiler.free < REGISTERS)?;
        compiler.emit(Instruction::Return);
        self.free = compiler.free;
        Some(compiler.code)
    }
}

impl Routine {
    fn new(code: Code, grid: Option<Grid>, tier: Tier) -> Self {
        let patience = match tier {
            Tier::Tape => u64::MAX,
            Tier::Native => 0,
            Tier::Either => COMPILING_WORK.0 + COMPILING_WORK.1 * code.instructions.len() as u64,
        };
        Self {
            code,
            grid,
            patience,
            #[cfg(target_arch = "x86_64")]
            native: None,
        }
    }

    fn run(
        &mut self,
        registers: &mut Registers,
        steps: u64,
        cells: &mut Cells,
        vars: &mut Vars,
        pace: Option<&dyn Pace>,
    ) -> Result<u64, Cut> {
        Run::new(&self.code, cells, vars, pace).carry_out(registers, steps, |run, registers| {
            let mut at = 0;
            while let Some(next) = run.execute(registers, at, &mut self.patience)? {
                #[cfg(target_arch = "x86_64")]
                {
                    if self.native.is_none() {
                        self.native = Native::new(run.code, &run.cells.program);
                    }
                    if let Some(native) = &mut self.native {
                        return native.carry_on(run, registers, next);
                    }
                }
                (at, self.patience) = (next, u64::MAX);
            }
            Ok(())
        })
    }
}
