//! The names that every file may use, unless it declares them itself.

use crate::grid::geometry::Point;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Builtin {
    Truth(bool),
    /// Cells east and south.
    Direction(i8, i8),
    Coordinate(u8),
    Size(u8),
    Step,
    Border,
    Neighbours(Lattice),
    Reduce(Reducer),
    Query(Query),
    Function(Function),
    Word(Word),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lattice {
    Moore,
    Cardinal,
    Hex,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reducer {
    Count,
    Any,
    All,
    None,
    Sum,
    Product,
    Min,
    Max,
    Mean,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Query {
    Reach,
    Distance,
    Route,
    Regions,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Function {
    Abs,
    Odd,
    Even,
    Known,
    Here,
    At,
    Sample,
    Bounds,
    Area,
    Cells,
    Chance,
    Random,
    Turn,
    Left,
    Right,
    Offsets,
    Length,
    Sign,
    Line,
    Place,
    Pick,
    Values,
    First,
    Sorted,
    Text,
    Print,
    Sqrt,
    Exp,
    Log,
    Round,
    Floor,
}

/// A name that has a meaning in one place only.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Word {
    Int,
    Bool,
    Blank,
    Endless,
    Stable,
    Repeat,
    Anything,
    Break,
}

impl Word {
    pub fn home(self) -> &'static str {
        match self {
            Self::Int | Self::Bool => "after the `:` of a layer",
            Self::Blank => "in the legend",
            Self::Endless => "among the sizes of a grid",
            Self::Stable | Self::Repeat => "alone after the `until` of a `run`",
            Self::Break => "as a statement of its own",
            Self::Anything => "before the `=>` of a `match`",
        }
    }
}

pub fn direction(east: i8, south: i8) -> Point {
    [east.into(), south.into(), 0, 0]
}

pub fn names<'a>() -> impl Iterator<Item = &'a str> {
    ALL.iter().map(|&(name, _)| name)
}

pub fn named(name: &str) -> Option<Builtin> {
    ALL.iter().find(|&&(other, _)| other == name).map(|&(_, builtin)| builtin)
}

const ALL: &[(&str, Builtin)] = &[
    ("true", Builtin::Truth(true)),
    ("false", Builtin::Truth(false)),
    ("HERE", Builtin::Direction(0, 0)),
    ("N", Builtin::Direction(0, -1)),
    ("NE", Builtin::Direction(1, -1)),
    ("E", Builtin::Direction(1, 0)),
    ("SE", Builtin::Direction(1, 1)),
    ("S", Builtin::Direction(0, 1)),
    ("SW", Builtin::Direction(-1, 1)),
    ("W", Builtin::Direction(-1, 0)),
    ("NW", Builtin::Direction(-1, -1)),
    ("x", Builtin::Coordinate(0)),
    ("y", Builtin::Coordinate(1)),
    ("z", Builtin::Coordinate(2)),
    ("w", Builtin::Coordinate(3)),
    ("width", Builtin::Size(0)),
    ("height", Builtin::Size(1)),
    ("depth", Builtin::Size(2)),
    ("step", Builtin::Step),
    ("border", Builtin::Border),
    ("moore", Builtin::Neighbours(Lattice::Moore)),
    ("cardinal", Builtin::Neighbours(Lattice::Cardinal)),
    ("hex", Builtin::Neighbours(Lattice::Hex)),
    ("count", Builtin::Reduce(Reducer::Count)),
    ("any", Builtin::Reduce(Reducer::Any)),
    ("all", Builtin::Reduce(Reducer::All)),
    ("none", Builtin::Reduce(Reducer::None)),
    ("sum", Builtin::Reduce(Reducer::Sum)),
    ("product", Builtin::Reduce(Reducer::Product)),
    ("min", Builtin::Reduce(Reducer::Min)),
    ("max", Builtin::Reduce(Reducer::Max)),
    ("mean", Builtin::Reduce(Reducer::Mean)),
    ("reach", Builtin::Query(Query::Reach)),
    ("distance", Builtin::Query(Query::Distance)),
    ("route", Builtin::Query(Query::Route)),
    ("regions", Builtin::Query(Query::Regions)),
    ("abs", Builtin::Function(Function::Abs)),
    ("odd", Builtin::Function(Function::Odd)),
    ("even", Builtin::Function(Function::Even)),
    ("known", Builtin::Function(Function::Known)),
    ("here", Builtin::Function(Function::Here)),
    ("at", Builtin::Function(Function::At)),
    ("sample", Builtin::Function(Function::Sample)),
    ("bounds", Builtin::Function(Function::Bounds)),
    ("area", Builtin::Function(Function::Area)),
    ("cells", Builtin::Function(Function::Cells)),
    ("chance", Builtin::Function(Function::Chance)),
    ("random", Builtin::Function(Function::Random)),
    ("turn", Builtin::Function(Function::Turn)),
    ("left", Builtin::Function(Function::Left)),
    ("right", Builtin::Function(Function::Right)),
    ("offsets", Builtin::Function(Function::Offsets)),
    ("length", Builtin::Function(Function::Length)),
    ("sign", Builtin::Function(Function::Sign)),
    ("line", Builtin::Function(Function::Line)),
    ("place", Builtin::Function(Function::Place)),
    ("pick", Builtin::Function(Function::Pick)),
    ("values", Builtin::Function(Function::Values)),
    ("first", Builtin::Function(Function::First)),
    ("sorted", Builtin::Function(Function::Sorted)),
    ("text", Builtin::Function(Function::Text)),
    ("print", Builtin::Function(Function::Print)),
    ("sqrt", Builtin::Function(Function::Sqrt)),
    ("exp", Builtin::Function(Function::Exp)),
    ("log", Builtin::Function(Function::Log)),
    ("round", Builtin::Function(Function::Round)),
    ("floor", Builtin::Function(Function::Floor)),
    ("break", Builtin::Word(Word::Break)),
    ("int", Builtin::Word(Word::Int)),
    ("bool", Builtin::Word(Word::Bool)),
    ("blank", Builtin::Word(Word::Blank)),
    ("endless", Builtin::Word(Word::Endless)),
    ("stable", Builtin::Word(Word::Stable)),
    ("repeat", Builtin::Word(Word::Repeat)),
    ("_", Builtin::Word(Word::Anything)),
];
