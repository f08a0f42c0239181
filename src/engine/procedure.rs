//! What an engine may carry out in the script's place, and the statements that mean the same whoever carries them out.

use super::{Fault, FieldEngine, Outcome, Vars};
use crate::base::limits::Limit;
use crate::base::{Budget, Error, Span};
use crate::grid::geometry::{ORIGIN, Rect};
use crate::grid::sheet::Sheet;
use crate::ir::semantics::scalar;
use crate::ir::{BatchId, Check, Edit, Loop, NodeId, Nodes, RuleId, Stmt, VarId};

#[derive(Clone, Copy)]
pub enum Procedure<'a> {
    Batch(BatchId),
    Loop(&'a Loop),
    /// The body of a trial, which is known by its first result.
    Trial(VarId, &'a [Stmt]),
    /// Up to `most` steps, which it counts in `step`. It stops before one at which the goal holds.
    Steps {
        rule: RuleId,
        goal: Option<Goal<'a>>,
        most: u64,
    },
}

#[derive(Clone, Copy)]
pub struct Goal<'a> {
    pub prelude: &'a [Stmt],
    pub test: NodeId,
    pub span: Span,
}

/// Is asked before each step and each pass of a loop, and may end the run.
pub trait Pace {
    fn before_step(&self, step: i64) -> Result<(), Error>;
    fn before_pass(&self, step: i64) -> Result<(), Error>;
    /// Whether it must be asked every time, and not just often.
    fn counts(&self) -> bool;
}

/// Why a procedure ended early.
pub enum Cut {
    Fault(Fault),
    /// Within a step that the procedure itself began.
    FaultInStep(Fault),
    /// The pace ended it, perhaps before a pass of this loop.
    Told(Error, Option<Span>),
}

impl From<Fault> for Box<Cut> {
    #[cold]
    fn from(fault: Fault) -> Self {
        Self::new(Cut::Fault(fault))
    }
}

impl From<Error> for Box<Cut> {
    #[cold]
    fn from(error: Error) -> Self {
        Self::new(Cut::Told(error, None))
    }
}

/// The fault of a scalar check that has failed.
#[cold]
pub fn breach(engine: &mut dyn FieldEngine, nodes: &Nodes, check: &Check, vars: &Vars) -> Fault {
    let value = check.value.map(|node| match nodes.is_field(node) {
        // A field whose whole range is wrong fails at every cell, the first included.
        true => engine.read(node, Some(Rect::cell(ORIGIN)), vars).map(|sheet| sheet.get(ORIGIN)),
        false => scalar::evaluate(nodes, node, vars, &mut |id| engine.aggregate(id, vars)),
    });
    let cell = check.value.filter(|&node| nodes.is_field(node)).map(|_| ORIGIN);
    value.transpose().map_or_else(|fault| fault, |value| Fault::failed(check, cell, value))
}

#[cold]
fn overlong(span: Span) -> Fault {
    Fault::new(Limit::Items.passed(None).message, span, None, None)
}

#[inline]
pub fn edit_list(edit: &Edit, operands: [i64; 2], vars: &mut Vars, budget: &Budget) -> Outcome {
    let room = vars.items(edit.list).capacity();
    if vars.edit(edit.list, &edit.change, operands).map_err(|_| overlong(edit.span))? > room {
        budget.allows(vars.list_bytes())?;
    }
    Ok(())
}

/// Sets a list for each axis to the coordinates of a mask's cells.
pub fn locate(mask: &Sheet, lists: &[VarId], span: Span, vars: &mut Vars, budget: &Budget) -> Outcome {
    if mask.background() != 0 {
        return Err(Fault::endless(span));
    } else if mask.count() > Limit::Items.most() as u64 {
        return Err(overlong(span));
    }
    budget.allows(vars.list_bytes() + 8 * mask.count() * lists.len() as u64)?;
    lists.iter().for_each(|&list| vars.items_mut(list).keep(0, 0));
    for (cell, _) in mask.cells() {
        lists.iter().zip(cell).for_each(|(&list, coordinate)| vars.items_mut(list).push(coordinate));
    }
    Ok(())
}
