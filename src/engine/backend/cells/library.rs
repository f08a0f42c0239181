//! The code of each procedure, compiled when it is first asked for.

use rustc_hash::FxHashMap;

use super::Cells;
use super::code::{Code, Instruction, Registers};
use super::compile::Compiler;
use super::execute::Run;
use crate::base::diagnostic::Span;
use crate::engine::{Cut, Pace, Procedure, Vars};
use crate::ir::{BatchId, NodeId, Program, RuleId, Stmt, VarId};

const REGISTERS: usize = size_of::<Registers>() / size_of::<i64>();

#[derive(Default)]
pub struct Library {
    /// `None` for what is better left to the script and the engine within.
    compiled: FxHashMap<Source, Option<Code>>,
    /// Each piece of code has a stretch of its own, before `free`, where its constants stay.
    registers: Option<Box<Registers>>,
    free: usize,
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
        let Some(code) = self.compiled.get(&source) else {
            let code = self.compile(&cells.program, &procedure);
            self.compiled.insert(source, code);
            return self.perform(cells, procedure, vars, pace);
        };
        let mut run = Run { code: code.as_ref()?, cells, vars, pace, steps_left: steps, is_in_step: false };
        Some(run.carry_out(self.registers.as_mut()?).map(|()| steps - run.steps_left))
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
        let mut compiler = Compiler::new(program, self.registers.get_or_insert_with(blank), self.free);
        compiler.procedure(procedure).filter(|()| compiler.free < REGISTERS)?;
        compiler.emit(Instruction::Return);
        self.free = compiler.free;
        let visits = !compiler.code.regions.is_empty();
        Some(Code { is_slow: compiler.is_heavy || visits, ..compiler.code })
    }
}
