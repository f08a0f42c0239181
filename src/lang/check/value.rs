//! What an expression comes to while the file is checked, and how one kind of value is had from another.
//!
//! A [`Term`] is left for the run. Every other value is known now, and is used up before the program is complete.

use std::rc::Rc;
use std::sync::Arc;

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;

use super::prelude::*;
use super::series::Series;
use crate::base::diagnostic::Code;
use crate::grid::geometry::Point;
use crate::ir::Cell;
use crate::ir::Neighbourhood;
use crate::lang::resolve::builtin::Reducer;
use crate::lang::syntax::Expr;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Ty {
    Bool,
    Int,
    Decimal,
    /// A position in `Declared::enums`.
    Enum(u32),
}

/// A field or a scalar, which may be a constant.
#[derive(Clone, Copy, Debug)]
pub struct Term {
    pub node: NodeId,
    /// Where the value is not absent.
    pub known: NodeId,
    pub ty: Ty,
}

impl Term {
    pub fn new(node: NodeId, ty: Ty) -> Self {
        Self { node, known: NodeId::TRUE, ty }
    }

    pub fn bool(node: NodeId) -> Self {
        Self::new(node, Ty::Bool)
    }

    pub fn int(node: NodeId) -> Self {
        Self::new(node, Ty::Int)
    }
}

/// A point or a direction that the run decides, or that is too long for a constant direction.
#[derive(Clone, Copy, Debug)]
pub struct Vector {
    pub cell: Cell,
    pub known: NodeId,
}

#[derive(Clone, Debug)]
pub enum Value {
    Term(Term),
    Text(Rc<str>),
    Offset(Point),
    Point(Vector),
    /// Its two ends. It is both a mask and a list of points.
    Line([Cell; 2]),
    /// A list or a text that exists during the run.
    Series(Series),
    Record(Rc<[(Rc<str>, Value)]>),
    /// One of the input's grids: its width, its height, and its start in a list of cells.
    Picture([NodeId; 3], VarId),
    /// The declaration of a name that several enums share, until its use shows which is meant.
    Variant(usize),
    Range(Term, Term),
    List(Rc<List>),
    /// A list of offsets that is kept as runs.
    Area(Arc<Neighbourhood>),
    /// A position in `Declared::orders`.
    Order(usize),
    Family(Rc<Family>),
    /// A declaration, and the state that an index picked.
    Graph(usize, Option<Key>),
    Rule(usize),
    /// The low and the high side on each axis.
    Bounds(Rc<[Term]>),
    /// `cells(mask)`.
    Cells(Term),
    /// Values that are known now, and where the run picks each. Exactly one condition holds at any cell.
    Cases(Rc<[(NodeId, Value)]>),
}

impl From<Term> for Value {
    fn from(term: Term) -> Self {
        Self::Term(term)
    }
}

#[derive(Debug)]
pub struct List {
    /// A range among them stands for its numbers.
    pub items: Vec<Value>,
    /// The entries here and in the lists within.
    pub weight: usize,
    pub height: usize,
    /// Whether no item is a range.
    pub is_flat: bool,
    /// The statement that stored it, if it could be kept as a table too; and that table, if it is.
    pub stored: Option<(Span, Option<Series>)>,
}

/// A constant that can be an index.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Atom {
    Number(Ty, i64),
    Offset(Point),
    Text(Rc<str>),
}

pub type Key = Vec<Atom>;
pub type Keys = IndexSet<Key, FxBuildHasher>;

/// Indexed layers, or the result of a search for each state of a graph.
#[derive(Debug)]
pub struct Family {
    pub keys: Rc<Keys>,
    pub members: Vec<Term>,
    /// How the members become one field when no index is given.
    pub whole: Option<Reducer>,
}

impl Value {
    pub fn is_list(&self) -> bool {
        matches!(self, Self::List(_) | Self::Range(..) | Self::Area(_) | Self::Order(_))
    }

    /// Whether a loop of the run can go through it.
    pub fn is_sequence(&self) -> bool {
        match self {
            Self::Cases(cases) => cases[0].1.is_sequence(),
            _ => {
                self.is_list()
                    || matches!(self, Self::Series(_) | Self::Text(_) | Self::Line(_) | Self::Cells(_))
            }
        }
    }

    /// Whether it is a string, or a choice between strings.
    pub fn is_string(&self) -> bool {
        match self {
            Self::Cases(cases) => cases.iter().all(|(_, case)| case.is_string()),
            _ => matches!(self, Self::Text(_)),
        }
    }

    /// Whether [`Checker::as_term`] takes it.
    pub fn is_term(&self) -> bool {
        match self {
            Self::Family(family) => family.whole.is_some(),
            _ => matches!(self, Self::Term(_) | Self::Bounds(_) | Self::Line(_)) || self.is_untyped(),
        }
    }

    /// Whether it is a name that several enums share, or a choice between such names.
    pub fn is_untyped(&self) -> bool {
        match self {
            Self::Cases(cases) => cases.iter().all(|(_, case)| case.is_untyped()),
            _ => matches!(self, Self::Variant(_)),
        }
    }

    /// Whether the test holds for any node within.
    pub fn any_node(&self, test: &impl Fn(NodeId) -> bool) -> bool {
        let term = |term: &Term| test(term.node) || test(term.known);
        crate::base::recursion::deeper(|| match self {
            Self::Term(one) | Self::Cells(one) => term(one),
            Self::Point(vector) => vector.cell.into_iter().chain([vector.known]).any(test),
            Self::Line(ends) => ends.as_flattened().iter().copied().any(test),
            Self::Series(series) => series
                .table
                .columns
                .iter()
                .map(|column| column.length)
                .chain([series.start, series.length])
                .any(test),
            Self::Record(members) => members.iter().any(|member| member.1.any_node(test)),
            Self::Picture(parts, _) => parts.iter().copied().any(test),
            Self::Range(low, high) => term(low) || term(high),
            Self::List(list) => list.items.iter().any(|item| item.any_node(test)),
            Self::Family(family) => family.members.iter().any(term),
            Self::Bounds(sides) => sides.iter().any(term),
            Self::Cases(cases) => cases.iter().any(|(when, value)| test(*when) || value.any_node(test)),
            _ => false,
        })
    }

    /// The entries within, and how deep lists nest.
    pub fn bulk(&self) -> (usize, usize) {
        match self {
            Self::List(list) => (list.weight, list.height),
            Self::Family(family) => (family.members.len(), 0),
            Self::Cases(cases) => Self::bulk_of(cases.iter().map(|(_, value)| value)),
            _ => (1, 0),
        }
    }

    pub fn bulk_of<'v>(values: impl Iterator<Item = &'v Self>) -> (usize, usize) {
        values
            .map(Self::bulk)
            .fold((0, 1), |(weight, height), item| (weight + item.0.max(1), height.max(item.1 + 1)))
    }
}

impl<'a> Checker<'a> {
    pub fn int(&mut self, value: i64) -> Term {
        Term::int(self.nodes.constant(value))
    }

    pub fn is_constant(&self, value: &Value) -> bool {
        !value.any_node(&|node| self.nodes.value(node).is_none())
    }

    /// A term's value, if it is a constant that is not absent.
    pub fn fixed(&self, term: Term) -> Option<i64> {
        self.nodes.value(term.node).filter(|_| term.known == NodeId::TRUE)
    }

    pub fn noun(&self, value: &Value) -> String {
        let noun = match value {
            Value::Term(term) => return self.declared.type_noun(term.ty),
            Value::Cases(cases) => {
                return format!("{} that is chosen during the run", self.noun(&cases[0].1));
            }
            Value::Text(_) => "a string",
            Value::Offset(_) => "a direction",
            Value::Point(_) => "a point",
            Value::Line(_) => "a line",
            Value::Series(series) if series.is_text() => "a text",
            Value::Series(_) => "a list that the run builds",
            Value::Record(_) => "a record",
            Value::Picture(..) => "a grid",
            Value::Variant(_) => "a value of an enum",
            Value::Range(..) => "a range",
            Value::List(_) | Value::Area(_) => "a list",
            Value::Order(_) => "an order",
            Value::Family(_) => "a family",
            Value::Graph(..) => "a graph",
            Value::Rule(_) => "a rule",
            Value::Bounds(_) => "a rectangle",
            Value::Cells(_) => "the cells of a mask",
        };
        noun.into()
    }

    /// The error for a value of the wrong kind.
    #[cold]
    pub fn mismatch(&mut self, wanted: &str, value: &Value, span: Span) -> Stop {
        let noun = if wanted == "a number" && value.is_decimal() { "a whole number" } else { wanted };
        let mut error = Diagnostic::error(format!("expected {noun}, found {}", self.noun(value)))
            .with_code(Code::Mismatch);
        error.hints.extend(match (wanted, value) {
            ("a bool", Value::Term(Term { ty: Ty::Int | Ty::Decimal, .. })) => {
                Some("compare it, as in `n > 0`".into())
            }
            ("a bool", &Value::Term(Term { ty: Ty::Enum(id), node, .. })) => {
                let variant = &self.declared.enums[id as usize][self.nodes.value(node).unwrap_or(0) as usize];
                Some(format!("compare the layer with one of its values, as in `… == {variant}`"))
            }
            (_, Value::Family(family)) => family.keys.first().map(|key| {
                format!(
                    "pick one member with an index such as {}",
                    quote(&format!("[{}]", self.declared.spell_key(key)))
                )
            }),
            ("a number", _) if value.is_decimal() => Some(
                "`round(…)` gives a whole number; a `var` holds decimals if it starts as one, such as `0.0`"
                    .into(),
            ),
            (_, Value::Cells(_)) => {
                Some("`cells(mask)` goes after the `in` of a `for` block or a reduction".into())
            }
            (_, Value::Series(_)) if wanted.contains("list") => {
                Some("only a constant list will do here; a `for` block takes any".into())
            }
            (_, Value::Record(members)) => Some(format!("pick a part of it, as with `.{}`", members[0].0)),
            (_, Value::Picture(..)) => Some("`trial on NAME { … }` works on one of the input's grids".into()),
            (_, Value::Rule(_)) => Some("`run` carries out a rule".into()),
            _ => None,
        });
        self.blame(span, error)
    }

    pub fn as_term(&mut self, value: &Value, wanted: &str, span: Span) -> Lowered<Term> {
        match value {
            Value::Term(term) => Ok(*term),
            _ if value.is_untyped() => self.typed(value, None, span),
            _ if value.is_decimal() => self.as_decimal(value, span),
            Value::Line(ends) => Ok(Term::bool(self.on_line(*ends))),
            Value::Bounds(sides) => Ok(Term::bool(self.inside(sides))),
            Value::Family(family) if let Some(reducer) = family.whole => {
                self.fold_terms(reducer, &family.members, span)
            }
            _ => Err(self.mismatch(wanted, value, span)),
        }
    }

    /// An enum's value by its declaration: in the enum `preferred` if that has it, and else in the first that does.
    pub fn variant(&mut self, declaration: usize, preferred: Option<Ty>) -> Term {
        let places = &self.declared.variants[&declaration];
        let &(ty, position) = places.iter().find(|&&(ty, _)| Some(ty) == preferred).unwrap_or(&places[0]);
        Term::new(self.nodes.constant(position), ty)
    }

    /// The value as a term of this type. A bool will do for a number, and either for a decimal.
    pub fn as_type(&mut self, value: &Value, ty: Ty, span: Span) -> Lowered<Term> {
        let term = match value {
            _ if ty == Ty::Decimal => return self.as_decimal(value, span),
            _ if value.is_untyped() => Some(self.typed(value, Some(ty), span)?),
            _ if value.is_term() => Some(self.as_term(value, "", span)?),
            _ => None,
        };
        match term {
            Some(term) if term.ty == ty || (term.ty, ty) == (Ty::Bool, Ty::Int) => Ok(Term { ty, ..term }),
            _ => Err(self.mismatch(
                &self.declared.type_noun(ty),
                &term.map_or_else(|| value.clone(), Value::Term),
                span,
            )),
        }
    }

    /// Where a bool holds. An absent one does not.
    pub fn as_condition(&mut self, value: &Value, span: Span) -> Lowered<NodeId> {
        let term = self.as_type(value, Ty::Bool, span)?;
        Ok(self.nodes.and(term.node, term.known))
    }

    pub fn as_constant(&mut self, value: &Value, span: Span) -> Lowered<i64> {
        let term = self.as_type(value, Ty::Int, span)?;
        self.fixed(term).ok_or_else(|| self.not_constant(span))
    }

    #[cold]
    pub fn not_constant(&mut self, span: Span) -> Stop {
        let error = Diagnostic::error("this must be known before the run").with_code(Code::NotConstant);
        self.blame(span, error.with_hint("build it from numbers, directions, lists and params"))
    }

    pub fn as_offset(&mut self, value: &Value, span: Span) -> Lowered<Point> {
        match *value {
            Value::Offset(offset) => Ok(offset),
            Value::Point(Vector { cell, .. }) => {
                let far = cell.iter().filter_map(|&id| self.nodes.value(id)).map(i64::unsigned_abs).max();
                self.within(Limit::Radius, far.unwrap_or(0).into(), span)?;
                Err(self.not_constant(span))
            }
            _ => Err(self.mismatch("a direction", value, span)),
        }
    }

    pub fn as_atom(&mut self, value: &Value, span: Span) -> Lowered<Atom> {
        match value {
            Value::Offset(offset) => Ok(Atom::Offset(*offset)),
            Value::Text(text) => Ok(Atom::Text(text.clone())),
            _ => {
                let term = self.as_term(value, "a direction, a number or a name", span)?;
                self.fixed(term)
                    .map(|number| Atom::Number(term.ty, number))
                    .ok_or_else(|| self.not_constant(span))
            }
        }
    }

    /// As [`Self::as_atom`], where a name that several enums share is of the same one as `like`.
    pub fn as_atom_like(&mut self, value: &Value, like: Option<&Atom>, span: Span) -> Lowered<Atom> {
        if let (&Value::Variant(id), Some(&Atom::Number(ty, _))) = (value, like) {
            let term = self.variant(id, Some(ty));
            return self.as_atom(&term.into(), span);
        }
        self.as_atom(value, span)
    }

    pub fn term(&mut self, expr: &'a Expr) -> Lowered<Term> {
        let value = self.expr(expr)?;
        self.as_term(&value, "a bool, a number or an enum", expr.span)
    }

    pub fn number(&mut self, expr: &'a Expr) -> Lowered<Term> {
        let value = self.expr(expr)?;
        self.as_type(&value, Ty::Int, expr.span)
    }

    pub fn condition(&mut self, expr: &'a Expr) -> Lowered<NodeId> {
        let value = self.expr(expr)?;
        self.as_condition(&value, expr.span)
    }

    pub fn constant(&mut self, expr: &'a Expr) -> Lowered<i64> {
        let value = self.expr(expr)?;
        self.as_constant(&value, expr.span)
    }

    /// The node of a term that must be one value for the whole grid, and not absent.
    pub fn scalar(&mut self, term: Term, what: &str, span: Span) -> Lowered<NodeId> {
        if self.nodes.is_field(term.node) || self.nodes.is_field(term.known) {
            let hint = match term.ty {
                Ty::Bool => "reduce it with `any(…)`, `all(…)` or `count(…)`",
                _ => "reduce it with `sum(…)` or `max(…)`, or read one cell with `sample(…, column, row)`",
            };
            let message = format!("{what} needs one value, but this has one at every cell");
            return Err(self.advise(span, message, self.points_hint(term.node).unwrap_or(hint)));
        }
        Ok(self.present(term, span))
    }
}
