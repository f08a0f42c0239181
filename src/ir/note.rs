//! What a traced program says about itself: which nodes each part of a statement became.
//!
//! Only `ca explain` asks for notes. Each comes just before its statement, so its nodes read what the statement reads.

use std::sync::Arc;

use super::{Move, Neighbourhood, NodeId, Type};
use crate::base::diagnostic::{Source, Span};
use crate::grid::geometry::Point;

#[derive(Debug)]
pub struct Note {
    /// The rule file.
    pub source: Arc<Source>,
    pub span: Span,
    pub event: Event,
    /// The cells that the enclosing `where` blocks allow.
    pub mask: NodeId,
    /// The pass of each enclosing loop of the run, from 0.
    pub passes: Vec<NodeId>,
    pub parts: Vec<Part>,
}

/// The kind of statement.
#[derive(Debug)]
pub enum Event {
    /// A `let`, a `var` or a `report`.
    Value,
    Assign,
    /// The condition of an `if` block or a `where` block, after this word.
    Test(&'static str),
    /// With the cells that fail it.
    Require(NodeId),
    Move(Box<Move>, Clauses),
    /// With the terms of each of its ways.
    Rewrite(Arc<super::Rewrite>, Vec<Terms>),
}

/// How one way of a rewrite is turned, and the parts of its weight, which are read at its anchor.
#[derive(Clone, Debug)]
pub struct Terms {
    /// Which way its rows run, unless it has only one cell.
    pub heading: Option<Point>,
    /// Which way its columns run, if it has several rows.
    pub down: Option<Point>,
    /// Where `facing` lets it run that way.
    pub faces: NodeId,
    /// Where it would change a cell.
    pub changes: NodeId,
    /// Where the enclosing `where` blocks allow those changes.
    pub is_allowed: NodeId,
    /// Its own `where` and its `weight`, each with its place.
    pub filter: Option<(NodeId, Span)>,
    pub weight: Option<(NodeId, Span)>,
}

/// Where a move's expressions are written.
#[derive(Debug)]
pub struct Clauses {
    pub filter: Option<Span>,
    /// The direction, if the move does not pick one from a list.
    pub given: Option<Span>,
    pub with: Option<Span>,
    pub into: Option<Span>,
    pub is_random: bool,
}

/// One expansion of an expression.
#[derive(Clone, Debug)]
pub struct Part {
    pub span: Span,
    pub form: Form,
    pub meaning: Meaning,
    /// Where it counts towards the part around it, as a branch does where it is taken.
    pub when: NodeId,
    /// In the order that they were lowered.
    pub parts: Vec<Part>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Form {
    /// A constant that a loop or a call has bound to a name, as a file would write it.
    Bound(String),
    Group,
    Not,
    And,
    Or,
    /// Its parts are the offset, then the value.
    Shift,
    /// Its parts are the coordinates, then the value.
    Sample,
    Index,
    /// The last of its parts is the def's body.
    Def,
    /// A query of a graph.
    Search,
    Reduce(Gathering),
    /// What one target of an assignment is given, with the target's name and its old value.
    Write(String, NodeId),
    /// What a list is given, with its name, its old length, and whether it keeps those items.
    Edit(String, NodeId, bool),
    /// A list in brackets.
    List,
    Other,
}

/// A reduction, and where its expressions are written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Gathering {
    pub seeks: Seeks,
    pub over: Over,
    pub value: Span,
    pub filter: Option<Span>,
}

/// Which of a reduction's values decide its result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Seeks {
    /// Any but this one.
    AllBut(i64),
    /// Those that equal the result.
    Extreme,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Over {
    /// The grid, the cells that share a key, or the arguments.
    Cells,
    List,
    /// The first part is the neighbourhood.
    Around,
    /// The first part is the step. A stop comes with whether its cell counts.
    Along(Option<(Span, bool)>),
}

/// What an expression came to.
#[derive(Clone, Debug)]
pub enum Meaning {
    Term(Reading),
    /// Each member of a family, with its index.
    Members(Vec<(String, Reading)>),
    /// Each direction that it may be, and where.
    Direction(Vec<(NodeId, Point)>),
    /// A point that the run decides, and where it is not absent.
    Point(crate::ir::Cell, NodeId),
    Offsets(Arc<Neighbourhood>),
    Items(Items),
    Other,
}

/// A list or a text.
#[derive(Clone, Debug)]
pub struct Items {
    pub length: NodeId,
    /// A text's characters, and where it starts in those.
    pub text: Option<(super::List, NodeId)>,
    pub is_constant: bool,
}

#[derive(Clone, Debug)]
pub struct Reading {
    pub node: NodeId,
    /// Where it is not absent.
    pub known: NodeId,
    pub ty: Type,
}
