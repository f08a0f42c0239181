//! The names that a rule reads but that get their values after the set-up, which stepping alone leaves blank.

use super::World;
use crate::base::diagnostic::Diagnostic;
use crate::base::wording::quote;
use crate::ir::analysis::effects::Effects;
use crate::ir::{Action, Program, Role, RuleId, SlotId, Stmt, VarId};

impl World {
    /// A warning, if stepping the rule from the set-up would differ for that reason from running the file.
    pub(crate) fn late_names(&self, rule: RuleId) -> Option<Diagnostic> {
        let program = &*self.rules.program;
        let [early, late] = [&program.setup, &program.main].map(|block| declared(program, block));
        if late == Default::default() {
            return None;
        }
        let rule = &program.rules[rule.index()];
        let (slots, vars) = Effects::of(program, &[&rule.body], None).inputs(program);
        let slots = slots.iter().filter(|slot| late.0.contains(slot) && !early.0.contains(slot));
        let vars = vars.iter().filter(|var| late.1.contains(var) && !early.1.contains(var));
        let mut names = slots
            .map(|&slot| &program.slot(slot).name)
            .chain(vars.map(|var| &program.vars[var.index()].name));
        let message =
            format!("{} gets its value after the set-up, so it is blank here", quote(names.next()?));
        let hint = "declare it before the first statement that runs or reports";
        Some(
            Diagnostic::warning(message)
                .at(&self.rules.source, rule.span, "this rule reads it")
                .with_hint(hint),
        )
    }
}

/// The `let`s and `var`s that a block's own statements set, other than from their earlier values.
fn declared(program: &Program, block: &[Stmt]) -> (Vec<SlotId>, Vec<VarId>) {
    let (mut slots, mut vars) = (Vec::new(), Vec::new());
    for statement in block {
        match statement {
            Stmt::Act(batch) => slots.extend(program.batches[batch.index()].iter().flat_map(Action::writes)),
            Stmt::Set(pairs) => {
                let is_fresh = |&&(var, node): &&(VarId, _)| !program.nodes.reads([node]).1.contains(&var);
                vars.extend(pairs.iter().filter(is_fresh).map(|&(var, _)| var));
            }
            _ => {}
        }
    }
    slots.retain(|&slot| program.slot(slot).role == Role::Kept);
    vars.retain(|var| program.vars[var.index()].role != Role::Scratch);
    (slots, vars)
}
