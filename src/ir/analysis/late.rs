//! The names that a rule reads but that get their values after the set-up, which stepping alone leaves blank.

use crate::ir::analysis::effects::Effects;
use crate::ir::{Action, NodeId, Program, Role, SlotId, Stmt, VarId};

/// One such name, if a block or the node after it reads one.
pub fn late_name<'p>(program: &'p Program, block: &[Stmt], node: Option<NodeId>) -> Option<&'p str> {
    let [early, late] = [&program.setup, &program.main].map(|block| declared(program, block));
    if late == Default::default() {
        return None;
    }
    let (slots, vars) = Effects::of(program, &[block], node).inputs(program);
    let slot = slots.iter().find(|slot| late.0.contains(slot) && !early.0.contains(slot));
    let var = vars.iter().find(|var| late.1.contains(var) && !early.1.contains(var));
    slot.map(|&slot| &*program.slot(slot).name).or(var.map(|var| &*program.vars[var.index()].name))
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
