//! Register code: what a loop or a rule is compiled to when it works one cell at a time.

use rustc_hash::FxHashMap;

use crate::base::diagnostic::Span;
use crate::engine::circuit::formula::Logic;
use crate::grid::geometry::AXES;
use crate::ir::{BatchId, Check, Edit, Fold, NodeId, Op, SlotId, VarId};

/// Every number of this type is a register, so reading one needs no test of bounds.
pub type Register = u16;
pub type Registers = [i64; 1 << Register::BITS];
/// The registers that hold a cell's coordinates.
pub type Place = [Register; AXES];
/// A position in the instructions, or in one of a procedure's tables.
pub type Index = u32;

/// How many passes, and how many steps, may begin until the pace is asked before one.
pub const PASS_FUEL: Register = 0;
pub const STEP_FUEL: Register = 1;
pub const STEPS_LEFT: Register = 2;
pub const IS_IN_STEP: Register = 3;
/// The registers before this one are those four.
pub const FIRST_FREE: usize = 4;

#[derive(Default)]
pub struct Code {
    pub instructions: Vec<Instruction>,
    /// The variables that it reads or sets. Their registers are loaded on entry.
    pub vars: Vec<(VarId, Register)>,
    /// Those that it sets, which are written back before anything else looks at the variables.
    pub set: Vec<(VarId, Register)>,
    /// The registers that never change, with their values.
    pub constants: FxHashMap<Register, i64>,
    pub checks: Vec<Check>,
    pub edits: Vec<Edit>,
    pub regions: Vec<Region>,
    pub spans: Vec<Span>,
    /// Each loop, by the register of its pass.
    pub loops: Vec<(Register, Span)>,
    pub locates: Vec<(NodeId, Vec<VarId>, Span)>,
}

/// The cells that an action is confined to.
pub struct Region {
    pub low: Place,
    /// Included.
    pub high: Place,
    pub line: Option<[Place; 2]>,
    /// Whether they are visited in reading order, as a check needs to find the first that fails.
    pub is_ordered: bool,
}

/// An operation on the bits of two words.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Bitwise {
    Logic(Logic),
    /// Shifts of the first by a constant, which is below 64.
    Up,
    Down,
    /// How many bits of the first are set.
    Count,
}

impl From<Logic> for Bitwise {
    fn from(logic: Logic) -> Self {
        Self::Logic(logic)
    }
}

impl Bitwise {
    pub fn apply(self, a: i64, b: i64) -> i64 {
        match self {
            Self::Logic(Logic::And) => a & b,
            Self::Logic(Logic::Or) => a | b,
            Self::Logic(Logic::Xor) => a ^ b,
            Self::Logic(Logic::AndNot) => !a & b,
            Self::Up => a << b,
            Self::Down => (a as u64 >> b) as i64,
            Self::Count => a.count_ones().into(),
        }
    }
}

/// A result's register comes first.
#[derive(Clone, Copy, Debug)]
pub enum Instruction {
    Copy(Register, Register),
    /// Both at once, as a point needs.
    CopyTwo([Register; 2], [Register; 2]),
    Not(Register, Register),
    Add(Register, Register, Register),
    Sub(Register, Register, Register),
    Mul(Register, Register, Register),
    Min(Register, Register, Register),
    Max(Register, Register, Register),
    Eq(Register, Register, Register),
    Lt(Register, Register, Register),
    Mod(Register, Register, Register),
    Apply(Register, Op, Register, Register),
    Bitwise(Register, Bitwise, Register, Register),
    Select(Register, Register, Register, Register),
    /// Whether the first lies from the second to the third.
    Between(Register, Register, Register, Register),
    /// A pointwise node of one operand.
    Pointwise(Register, NodeId, Register),
    /// An item of a variable, or else the last register.
    Item(Register, VarId, Register, Register),
    Length(Register, VarId),
    Random(Register, Register, u8, Place),

    /// A slot at a cell, or 0 off the grid.
    Read(Register, SlotId, Place),
    /// Fails off the grid, with this span.
    Write(SlotId, Place, Register, Index),
    /// One bit of the 64 cells from a cell of a finite grid on, whose `x` is a multiple of 64.
    ReadWord(Register, SlotId, Place, u8),
    WriteWord(SlotId, Place, u8, Register),
    /// A cell moved by an offset, in four registers, and in a fifth whether it is on the grid.
    Step(Register, Place, Place),
    OnGrid(Register, Place),
    Edit(Index, Register, Register),

    /// These four are left to the engine within.
    Scalar(Register, NodeId),
    Field(Register, NodeId, Place),
    Act(BatchId),
    Locate(Index),

    /// Each of these fails with a check: if the register is not 0, if the sum or the difference overflows, or if the
    /// first is not from the second to the third.
    Forbid(Register, Index),
    AddOrFail(Register, Register, Register, Index),
    SubOrFail(Register, Register, Register, Index),
    Require(Register, Register, Register, Index),
    ForbidAt(Register, Place, Index),

    Jump(Index),
    /// Each of these jumps if its test comes out as the bool says.
    If(Register, bool, Index),
    IfEq(Register, Register, bool, Index),
    IfLt(Register, Register, bool, Index),
    /// Adds 1 to a pass, and jumps while it is below a count.
    Next(Register, Register, Index),
    /// Folds a value into a total, which fills two registers.
    Join(Register, Fold, Register),
    /// Fails with this span unless the total fits in its first register.
    Narrow(Register, Index),
    BeginStep(Register),
    /// Counts a step, and jumps if more are wanted.
    EndStep(Register, Index),

    /// Jumps if the cells of the regions from the first up to the second are few enough to take one by one.
    IfFew(Index, Index, Index),
    /// Lists a region's cells.
    Visit(Index),
    /// Takes the next of those, or else carries out the staged writes and jumps.
    NextCell(Register, Index),
    Stage(SlotId, Place, Register),
    Return,
}

impl Code {
    /// The end of a run before a pass of the loop that counts in this register.
    #[cold]
    pub fn told_in_loop(&self, error: crate::base::Error, pass: Register) -> Box<crate::engine::Cut> {
        let span = self.loops.iter().find(|each| each.0 == pass).map(|each| each.1);
        Box::new(crate::engine::Cut::Told(error, span))
    }
}
