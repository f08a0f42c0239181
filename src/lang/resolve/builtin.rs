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
}

impl Word {
    pub fn home(self) -> &'static str {
        match self {
            Self::Int | Self::Bool => "after the `:` of a layer",
            Self::Blank => "in the legend",
            Self::Endless => "among the sizes of a grid",
            Self::Stable | Self::Repeat => "alone after the `until` of a `run`",
            Self::Anything => "before the `=>` of a `match`",
        }
    }
}

pub fn direction(east: i8, south: i8) -> Point {
    [east.into(), south.into(), 0, 0]
}

macro_rules! builtins {
    ($($name:literal => $builtin:expr,)*) => {
        /// Every name, with a space after each.
        pub const NAMES: &str = concat!($($name, " ",)*);

        pub fn named(name: &str) -> Option<Builtin> {
            use Builtin as B;
            Some(match name {
                $($name => $builtin,)*
                _ => return None,
            })
        }
    };
}

builtins! {
    "true" => B::Truth(true),
    "false" => B::Truth(false),
    "HERE" => B::Direction(0, 0),
    "N" => B::Direction(0, -1),
    "NE" => B::Direction(1, -1),
    "E" => B::Direction(1, 0),
    "SE" => B::Direction(1, 1),
    "S" => B::Direction(0, 1),
    "SW" => B::Direction(-1, 1),
    "W" => B::Direction(-1, 0),
    "NW" => B::Direction(-1, -1),
    "x" => B::Coordinate(0),
    "y" => B::Coordinate(1),
    "z" => B::Coordinate(2),
    "w" => B::Coordinate(3),
    "width" => B::Size(0),
    "height" => B::Size(1),
    "depth" => B::Size(2),
    "step" => B::Step,
    "border" => B::Border,
    "moore" => B::Neighbours(Lattice::Moore),
    "cardinal" => B::Neighbours(Lattice::Cardinal),
    "hex" => B::Neighbours(Lattice::Hex),
    "count" => B::Reduce(Reducer::Count),
    "any" => B::Reduce(Reducer::Any),
    "all" => B::Reduce(Reducer::All),
    "none" => B::Reduce(Reducer::None),
    "sum" => B::Reduce(Reducer::Sum),
    "product" => B::Reduce(Reducer::Product),
    "min" => B::Reduce(Reducer::Min),
    "max" => B::Reduce(Reducer::Max),
    "reach" => B::Query(Query::Reach),
    "distance" => B::Query(Query::Distance),
    "route" => B::Query(Query::Route),
    "regions" => B::Query(Query::Regions),
    "abs" => B::Function(Function::Abs),
    "odd" => B::Function(Function::Odd),
    "even" => B::Function(Function::Even),
    "known" => B::Function(Function::Known),
    "here" => B::Function(Function::Here),
    "at" => B::Function(Function::At),
    "sample" => B::Function(Function::Sample),
    "bounds" => B::Function(Function::Bounds),
    "area" => B::Function(Function::Area),
    "cells" => B::Function(Function::Cells),
    "chance" => B::Function(Function::Chance),
    "random" => B::Function(Function::Random),
    "turn" => B::Function(Function::Turn),
    "left" => B::Function(Function::Left),
    "right" => B::Function(Function::Right),
    "offsets" => B::Function(Function::Offsets),
    "length" => B::Function(Function::Length),
    "int" => B::Word(Word::Int),
    "bool" => B::Word(Word::Bool),
    "blank" => B::Word(Word::Blank),
    "endless" => B::Word(Word::Endless),
    "stable" => B::Word(Word::Stable),
    "repeat" => B::Word(Word::Repeat),
    "_" => B::Word(Word::Anything),
}
