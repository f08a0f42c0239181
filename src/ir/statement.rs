//! The statements of the core program. The script carries out a [`Stmt`]; an engine carries out an [`Action`].

use std::sync::Arc;

use super::{BatchId, Cell, Drawing, List, NodeId, Reduction, RuleId, SlotId, Type, VarId};
use crate::base::diagnostic::Span;
use crate::grid::geometry::{AXES, Point, Shape};

pub type Block = Vec<Stmt>;

/// Every node named here is a scalar, unless it is said to be a field.
#[derive(Clone, Debug)]
pub enum Stmt {
    /// Hands a batch to the engine, which may fuse its actions, so batches are as long as they can be.
    Act(BatchId),
    /// Evaluates every node, then sets every variable.
    Set(Vec<(VarId, NodeId)>),
    Check(Check),
    If {
        condition: NodeId,
        then: Block,
        otherwise: Block,
    },
    Run(Run),
    /// Repeats the body until a pass leaves the layers as it found them. `pass` counts from 0.
    Settle {
        body: Block,
        pass: VarId,
        span: Span,
    },
    Loop(Loop),
    /// Leaves the enclosing [`Loop`] that has this pass.
    Break(VarId),
    /// Sets one cell of a slot, or fails if it is off the grid. An earlier check keeps the value in the slot's range.
    Write {
        slot: SlotId,
        cell: Cell,
        value: NodeId,
        span: Span,
    },
    Rewrite(Arc<super::Rewrite>),
    Edit(Edit),
    /// Sets a list for each axis to the coordinates of a field's cells, in reading order.
    Locate {
        mask: NodeId,
        lists: Vec<VarId>,
        span: Span,
    },
    /// Blanks the layers, and gives the grid the cells of a list from `start` on, as positions in the legend.
    Fill {
        cells: VarId,
        start: NodeId,
    },
    /// Reports a list's text under a name, or without one, prints it.
    Say {
        name: Option<String>,
        text: VarId,
    },
    Trial(Trial),
    /// Restates the grid, keeping the slots' contents. Sizes are positive, and unused axes have size 1.
    Regrid {
        shape: Shape,
        size: [NodeId; AXES],
        span: Span,
    },
    Report {
        name: String,
        value: NodeId,
        ty: Type,
    },
    Show(Drawing),
    /// Changes nothing. Only a traced program has these.
    Note(Arc<super::Note>),
}

#[derive(Clone, Debug)]
pub struct Run {
    pub rule: RuleId,
    pub until: Until,
    /// What to say if the world repeats without meeting its goal.
    pub otherwise: Option<String>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Until {
    /// So many steps, which is not negative.
    Times(NodeId),
    Stable,
    Repeat,
    /// The first step after which the key is as it has been before.
    RepeatOf(Key),
    /// So many steps, less the whole periods after the key repeats. At the end each of `gains` has what those would
    /// have added to it; or if there are none, the layers move as far as they would have.
    Skipping {
        count: NodeId,
        key: Key,
        gains: Vec<VarId>,
    },
    /// Before each step, carries out `prelude` (the goal's checks and trials) and tests `goal`.
    Goal {
        prelude: Block,
        goal: NodeId,
    },
}

/// What is compared between steps, after `prelude` has been carried out.
#[derive(Clone, Debug, Default)]
pub struct Key {
    pub prelude: Block,
    pub scalars: Vec<NodeId>,
    pub lists: Vec<VarId>,
    /// What only `fields` need, which are read more seldom.
    pub before_fields: Block,
    /// These are the same if one shift of them all makes them so.
    pub fields: Vec<NodeId>,
}

/// Repeats the body until it breaks, or has had `count` passes. `count` is taken on entry.
#[derive(Clone, Debug)]
pub struct Loop {
    pub count: NodeId,
    /// Counts from 0. No other loop has it.
    pub pass: VarId,
    pub body: Block,
    /// If there are any, the body does not break, it changes only scratch slots and variables that nothing reads after
    /// the loop, and no pass reads what another wrote, so passes may run on any thread.
    pub totals: Vec<Total>,
    pub span: Span,
}

/// Changes a list. Earlier checks keep its positions within the list.
#[derive(Clone, Debug)]
pub struct Edit {
    pub list: VarId,
    pub change: Change,
    /// The two operands, then the length of each list that the change reads, its own included.
    pub inputs: Vec<NodeId>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum Change {
    /// Appends the first operand.
    Push,
    /// Sets the item at the first operand to the second.
    Put,
    /// Keeps only the items from the first operand on, as many as the second.
    Keep,
    /// Appends such a stretch of another list.
    Extend(List),
    /// Appends the characters that spell the first operand.
    Spell(Type),
    /// Appends the positions below the first operand, in the order that sorts these lists. Ties keep their order.
    Rank(Vec<List>),
    /// The same, for stretches in a dictionary's order. The lists have their starts, their lengths and their items.
    RankStretches(Box<[List; 3]>),
}

/// Folds `value`, taken after each pass, and sets `into` when the loop ends. The script reports an overflow.
#[derive(Clone, Debug)]
pub struct Total {
    pub reduction: Reduction,
    pub value: NodeId,
    pub into: VarId,
}

/// Runs the body, then puts back the grid, the step and every slot and variable but the results.
#[derive(Clone, Debug)]
pub struct Trial {
    pub body: Block,
    pub result_vars: Vec<VarId>,
    /// Empty if the body restates the grid.
    pub result_slots: Vec<SlotId>,
}

/// A change to fields. Each reads the world as the one before left it.
#[derive(Clone, Debug)]
pub enum Action {
    /// Evaluates every node, then sets every slot. An earlier check keeps each value in its slot's range.
    Assign(Vec<(SlotId, NodeId)>, Span),
    Move(Box<Move>),
    Check(Check),
    /// Nothing reads this scratch slot again before it is next assigned.
    Drop(SlotId),
}

/// Stops the run if `failing` holds anywhere.
#[derive(Clone, Debug)]
pub struct Check {
    pub failing: NodeId,
    /// The offending value, which replaces `{}` in the message.
    pub value: Option<NodeId>,
    pub problem: Arc<Problem>,
}

/// What to tell the user. The script adds the step and the cell.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    pub message: String,
    pub span: Span,
    pub hint: Option<String>,
    /// Whether this is a `require`, which blames the input.
    pub is_requirement: bool,
}

/// Each mover proposes the target of its first choice that holds, and stays if that target will not do.
#[derive(Clone, Debug)]
pub struct Move {
    pub layer: SlotId,
    /// The movers. It is false wherever the layer is blank.
    pub movers: NodeId,
    pub choices: Vec<Choice>,
    /// The position of the choice that comes first, from which the others follow round. A scalar.
    pub rotation: NodeId,
    /// Read at the target.
    pub into: NodeId,
    /// A mask that targets wrap within. Movers outside it stay. The engine fails unless it is a rectangle or empty.
    pub region: Option<NodeId>,
    /// These overwrite the target and leave a blank. Of movers that merge, the earliest choice's value is kept.
    pub carrying: Vec<SlotId>,
    /// These trade their values at the mover's cell and its target. Empty under `Merge`.
    pub swapping: Vec<SlotId>,
    /// Whether a mover whose target is beyond a wall vanishes, with what it carries.
    pub leaving: bool,
    pub collision: Collision,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Choice {
    pub step: Point,
    /// Read at the mover's cell.
    pub when: NodeId,
}

/// Who moves when proposals meet. Except under `Merge`, the layer must be blank at the target before the move.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Collision {
    Stay,
    /// The earliest choice, as rotated; between movers that made the same choice, the first in reading order.
    First,
    /// Of `n` rivals in that order, the one at `luck * n >> LUCK_BITS`. The luck is read at the target.
    Random {
        luck: NodeId,
    },
    /// All of them: bools join and integers add. The layer's blank is 0. The engine fails if a sum is out of range.
    Merge,
}

/// The width of the random number in [`Collision::Random`].
pub const LUCK_BITS: u32 = 16;

impl Move {
    /// The nodes that are read at a mover's cell or at its target.
    pub fn fields(&self) -> impl Iterator<Item = NodeId> {
        let luck = if let Collision::Random { luck } = self.collision { Some(luck) } else { None };
        [self.movers, self.into].into_iter().chain(self.choices.iter().map(|choice| choice.when)).chain(luck)
    }

    /// The choices in the order that they are tried.
    pub fn rotated(&self, rotation: i64) -> impl Iterator<Item = &Choice> {
        self.choices.iter().cycle().skip(rotation as usize).take(self.choices.len())
    }
}

impl Action {
    /// The nodes that the action evaluates.
    pub fn nodes(&self) -> Vec<NodeId> {
        match self {
            Self::Assign(pairs, _) => pairs.iter().map(|&(_, node)| node).collect(),
            Self::Move(movement) => {
                movement.fields().chain([movement.rotation]).chain(movement.region).collect()
            }
            Self::Check(check) => vec![check.failing],
            Self::Drop(_) => Vec::new(),
        }
    }

    /// The slots that the action sets. A move also reads them.
    pub fn writes(&self) -> Vec<SlotId> {
        match self {
            Self::Assign(pairs, _) => pairs.iter().map(|&(slot, _)| slot).collect(),
            Self::Move(movement) => [&[movement.layer][..], &movement.carrying, &movement.swapping].concat(),
            Self::Check(_) | Self::Drop(_) => Vec::new(),
        }
    }
}
