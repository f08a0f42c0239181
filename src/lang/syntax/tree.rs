//! The syntax tree. It keeps the file's order and its parentheses, and every part knows its place.

use crate::base::diagnostic::Span;
use crate::ir::Decimal;

#[derive(Default)]
pub struct File {
    pub statements: Vec<Stmt>,
    /// One more than the highest [`Name::id`].
    pub names: u32,
    /// The words that a statement with a syntax error may have declared: those before its `=`.
    pub maybe_declared: rustc_hash::FxHashSet<String>,
}

pub struct Name {
    pub text: String,
    pub span: Span,
    /// Different for each name in the file, even where the text is the same.
    pub id: u32,
}

/// A quoted string.
pub struct Text {
    /// With its escapes resolved.
    pub value: String,
    /// With its quotes.
    pub span: Span,
}

impl Text {
    /// Between the quotes.
    pub fn inside(&self) -> Span {
        Span { start: self.span.start + 1, end: self.span.end - 1 }
    }

    /// The value of a string that has this between its quotes.
    pub fn unescape(inside: &str) -> String {
        let mut characters = inside.chars();
        std::iter::from_fn(|| {
            characters.next().and_then(|c| if c == '\\' { characters.next() } else { Some(c) })
        })
        .collect()
    }

    /// The quoted string that has this value.
    pub fn spell(value: &str) -> String {
        format!("\"{}\"", value.replace('\\', "\\\\").replace('"', "\\\""))
    }
}

pub struct Block {
    pub statements: Vec<Stmt>,
    /// With its braces.
    pub span: Span,
}

pub struct Stmt {
    pub kind: StmtKind,
    pub span: Span,
}

pub enum StmtKind {
    Grid(Box<Grid>),
    Layer(Vec<Layer>),
    Legend(Vec<Symbol>),
    Draw(Vec<Drawn>),
    Input(Picture),
    /// The names that other programs have for the rule.
    KnownAs(Vec<Text>),
    Read(Box<Read>),
    Words(Words),
    Example(Example),
    Param(Name, Expr),
    Order(Name, Expr),
    Let(Name, Expr),
    Var(Name, Expr),
    Def(Box<Def>),
    /// A formula without arguments.
    Measure(Box<Def>),
    Rule(Name, Block),
    Graph(Box<Graph>),
    Edge(Box<Edge>),
    Assign(Box<Assign>),
    /// The mask, the block, and the block after `else`.
    Where(Expr, Block, Option<Block>),
    /// `if` and each `else if`, then the block after `else`.
    If(Vec<(Expr, Block)>, Option<Block>),
    For(Vec<Binder>, Block),
    While(Expr, Block),
    Settle(Block),
    Move(Box<Move>),
    Rewrite(Box<Rewrite>),
    Rotate(Expr),
    Run(Box<Run>),
    Report(Box<Report>),
    Show,
    Require(Box<Require>),
    /// A call, a trial, or the value of the trial that it ends.
    Expr(Expr),
}

pub struct Grid {
    pub kind: Name,
    pub sizes: Vec<Expr>,
    pub options: Vec<(GridOption, Span)>,
}

pub enum GridOption {
    Wrapping(Vec<Name>),
    Shifting(Name, Expr),
    Flipping { axis: Name, shifted: bool },
    Dimensions(usize),
}

pub struct Layer {
    pub name: Name,
    /// The lists that index a family.
    pub index: Vec<Expr>,
    pub values: LayerValues,
}

pub enum LayerValues {
    Unstated,
    /// A range, `int` or `bool`.
    Range(Expr),
    Enum(Vec<Name>),
}

/// One entry of the legend.
pub struct Symbol {
    pub first: Text,
    /// The end of a range of characters.
    pub last: Option<Text>,
    /// A layer, an enum's value or `blank`, each with what follows its `=`.
    pub meanings: Vec<(Expr, Option<Expr>)>,
    pub colours: Vec<Text>,
    pub span: Span,
}

/// One entry of `draw`.
pub struct Drawn {
    pub value: Expr,
    pub colours: Vec<Text>,
    pub each: Vec<Binder>,
    pub filter: Option<Expr>,
    pub span: Span,
}

pub struct Picture {
    pub rows: Vec<Text>,
    /// With its braces.
    pub span: Span,
}

/// What to make of the input's next section.
pub enum Read {
    Grid,
    Grids(Name),
    Text { name: Name, template: Text, is_lines: bool },
}

impl Read {
    pub fn name(&self) -> Option<&Name> {
        match self {
            Self::Grid => None,
            Self::Grids(name) | Self::Text { name, .. } => Some(name),
        }
    }
}

/// A kind of hole, and what each of its words stands for.
pub struct Words {
    pub name: Name,
    pub entries: Vec<(Text, Expr)>,
}

pub struct Example {
    pub title: Option<Text>,
    pub entries: Vec<(ExampleEntry, Span)>,
}

pub enum ExampleEntry {
    Set(Name, Expr),
    Seed(u64),
    Input(Picture),
    Report(Report),
    Step(u64, Picture),
}

pub struct Def {
    pub name: Name,
    pub parameters: Vec<Name>,
    pub body: DefBody,
}

pub enum DefBody {
    Formula(Expr),
    Block(Block),
}

pub struct Graph {
    pub name: Name,
    pub index: Vec<Binder>,
    pub body: Block,
}

pub struct Edge {
    pub step: Expr,
    pub to: Vec<Expr>,
    pub filter: Option<Expr>,
    pub cost: Option<Expr>,
}

pub struct Assign {
    pub targets: Vec<Expr>,
    /// The operator of `+=` and its like.
    pub operator: Option<Operator>,
    pub values: Vec<Expr>,
    pub each: Vec<Binder>,
    pub filter: Option<Expr>,
}

pub struct Move {
    pub layer: Expr,
    pub filter: Option<Expr>,
    pub by: Direction,
    pub into: Option<Expr>,
    pub wrapping: Option<Expr>,
    pub carrying: Vec<Expr>,
    pub swapping: Vec<Expr>,
    pub leaving: Option<Span>,
    pub collision: Option<Name>,
}

pub enum Direction {
    Given(Expr),
    /// `first d in list with test`, or `random` in place of `first`.
    Picked {
        is_random: bool,
        binder: Binder,
        with: Option<Expr>,
    },
}

pub struct Rewrite {
    /// Each is tried only if nothing before it has matched.
    pub alternatives: Vec<Alternative>,
    /// The block after the last `else`, with its place from that word on.
    pub otherwise: Option<(Block, Span)>,
}

pub struct Alternative {
    /// `all`, as against `one`.
    pub is_all: bool,
    pub replacements: Vec<Replacement>,
    /// The clauses after its braces, if it has braces.
    pub shared: Option<Terms>,
    /// From its `rewrite` or its `else`.
    pub span: Span,
}

pub struct Replacement {
    pub from: Expr,
    pub to: Expr,
    pub terms: Terms,
    pub span: Span,
}

/// The clauses of a rewrite.
#[derive(Default)]
pub struct Terms {
    pub facing: Option<Expr>,
    pub flipping: Vec<Name>,
    pub ignoring: Vec<Expr>,
    pub filter: Option<Expr>,
    pub weight: Option<Expr>,
}

impl Terms {
    pub fn expressions(&self) -> impl Iterator<Item = &Expr> {
        self.facing.iter().chain(&self.ignoring).chain(&self.filter).chain(&self.weight)
    }
}

pub struct Run {
    pub rule: Name,
    pub until: Until,
    pub otherwise: Option<Text>,
}

pub enum Until {
    Once,
    Times(Expr),
    /// A condition, or the name `stable` or `repeat`.
    Goal(Expr),
    RepeatOf(Vec<Expr>),
    Skipping {
        count: Expr,
        key: Vec<Expr>,
        gains: Vec<Expr>,
    },
}

pub struct Report {
    pub name: Name,
    /// As in `report total[k] = …`.
    pub index: Vec<Expr>,
    pub value: Expr,
}

impl Report {
    pub fn expressions(&self) -> impl Iterator<Item = &Expr> {
        self.index.iter().chain([&self.value])
    }
}

pub struct Require {
    pub condition: Expr,
    pub filter: Option<Expr>,
    pub message: Option<Text>,
}

/// `name in list`.
pub struct Binder {
    pub name: Name,
    pub list: Expr,
}

pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

pub enum ExprKind {
    Int(i64),
    Decimal(Decimal),
    Text(String),
    Name(Name),
    /// In parentheses.
    Group(Box<Expr>),
    /// Two or more coordinates in parentheses.
    Offset(Vec<Expr>),
    List(Vec<Expr>),
    /// `[value for name in list where test]`.
    ListOf(Box<Expr>, Vec<Binder>, Option<Box<Expr>>),
    Not(Box<Expr>),
    Negate(Box<Expr>),
    Binary(Operator, Box<Expr>, Box<Expr>),
    /// `value@offset`.
    Shift(Box<Expr>, Box<Expr>),
    Index(Box<Expr>, Vec<Expr>),
    /// `value.name`, whose name is no declaration's.
    Member(Box<Expr>, Name),
    Call(Box<Call>),
    /// The condition, then each branch.
    If(Box<[Expr; 3]>),
    /// The subject, then each pattern with its value. The pattern `_` is a name.
    Match(Box<Expr>, Vec<(Expr, Expr)>),
    Trial(Box<Trial>),
}

pub struct Trial {
    /// One of the input's grids.
    pub on: Option<Expr>,
    pub seed: Option<Expr>,
    pub body: Block,
}

pub struct Call {
    pub name: Name,
    pub arguments: Vec<Expr>,
    pub over: Over,
    pub filter: Option<Expr>,
}

/// What a reduction runs over.
pub enum Over {
    Unstated,
    Around(Expr),
    /// The step, and where the ray ends.
    Along(Expr, Option<RayEnd>),
    Each(Vec<Binder>),
    Per(Expr),
}

pub struct RayEnd {
    pub stop: Expr,
    /// `through`, as against `until`.
    pub is_included: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Or,
    Xor,
    And,
    Equal,
    Unequal,
    Less,
    AtMost,
    Greater,
    AtLeast,
    In,
    NotIn,
    Range,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Power,
}
