//! The code of each procedure, compiled when it is first asked for.

use rustc_hash::FxHashMap;

use super::Cells;
use super::code::{Code, FIRST_FREE, Instruction, Registers};
use super::compile::Compiler;
use super::execute::Run;
#[cfg(target_arch = "x86_64")]
use super::native::Native;
use crate::base::diagnostic::Span;
use crate::engine::backend::Tier;
use crate::engine::{Cut, Pace, Procedure, Vars};
use crate::ir::{BatchId, NodeId, Program, RuleId, Stmt, VarId};

const REGISTERS: usize = size_of::<Registers>() / size_of::<i64>();
/// Making machine code takes as long as interpreting so many instructions, and so many more for each that it has.
const COMPILING_WORK: (u64, u64) = (30_000, 500);

#[derive(Default)]
pub struct Library {
    /// `None` for what is better left to the script and the engine within.
    compiled: FxHashMap<Source, Option<Box<Routine>>>,
    /// Each piece of code has a stretch of its own, before `free`, where its constants stay.
    registers: Option<Box<Registers>>,
    free: usize,
}

/// Code that is interpreted at first, and becomes machine code once it has done enough work.
struct Routine {
    code: Code,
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
            Procedure::Steps { rule, goal, most } => {
                (Source::Steps(rule, goal.map(|goal| (goal.test, goal.span))), most)
            }
        };
        let Some(routine) = self.compiled.get_mut(&source) else {
            let code = self.compile(&cells.program, &procedure);
            self.compiled.insert(source, code.map(|code| Box::new(Routine::new(code, cells.tier))));
            return self.perform(cells, procedure, vars, pace);
        };
        Some(routine.as_mut()?.run(self.registers.as_mut()?, steps, cells, vars, pace))
    }

    #[cold]
    fn compile(&mut self, program: &Program, procedure: &Procedure) -> Option<Code> {
        // An ordinary automaton is spared the registers.
        match *procedure {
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
        compiler.procedure(procedure).filter(|()| compiler.free < REGISTERS)?;
        compiler.emit(Instruction::Return);
        self.free = compiler.free;
        Some(compiler.code)
    }
}

impl Routine {
    fn new(code: Code, tier: Tier) -> Self {
        let patience = match tier {
            Tier::Tape => u64::MAX,
            Tier::Native => 0,
            Tier::Either => COMPILING_WORK.0 + COMPILING_WORK.1 * code.instructions.len() as u64,
        };
        Self {
            code,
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
