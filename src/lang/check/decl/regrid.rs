//! What a `let` holds at the cells that a restated grid adds: 0 or false.
//!
//! Storage alone does not give that. A slot's new cells take a value within its range, and a field that can have only
//! one value has no slot. So such a name, when it is read, is limited to the cells that were there.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::base::recursion::deeper;
use crate::grid::geometry::{Edge, Shape};
use crate::lang::check::emit::store::Storing;
use crate::lang::check::prelude::*;
use crate::lang::check::scope::{Binding, Bound};
use crate::lang::check::value::{Family, List};
use crate::lang::resolve::builtin::{Builtin, Function};
use crate::lang::resolve::names::{Kind, Target};
use crate::lang::syntax::{DefBody, Expr, ExprKind, Name, Operator, Over};

#[derive(Clone, Default)]
pub struct Regrids {
    /// For each restatement in force, the cells that the grid before it had.
    pub kept: Vec<NodeId>,
    /// The names that must be limited, each with how many restatements were in force when it got its value.
    limited: FxHashMap<usize, usize>,
}

impl Regrids {
    /// Tells apart the states in which a rule may read a name differently.
    pub fn key(&self) -> Vec<NodeId> {
        self.kept.iter().copied().filter(|&cells| cells != NodeId::TRUE).collect()
    }
}

impl<'a> Checker<'a> {
    /// Notes the value that has been stored for a name.
    pub fn note_stored(&mut self, id: usize, value: &Value) {
        let lacks_zero =
            |node| matches!(self.nodes[node], Node::Load(_)) && !self.nodes.range(node).contains(0);
        match value.any_node(&lacks_zero) {
            true => self.script.regrids.limited.insert(id, self.script.regrids.kept.len()),
            false => self.script.regrids.limited.remove(&id),
        };
    }

    /// Notes a `let` of a field that has come to a constant.
    pub fn note_let(&mut self, name: &Name, expr: &Expr) {
        if let Some(id) = self.names.declaration(name)
            && let Binding::Bound(Bound { value: Value::Term(term), .. }) = self.bindings.states[id]
            && self.fixed(term).is_some_and(|value| value != 0)
            && self.is_written_as_field(expr, false)
        {
            self.script.regrids.limited.insert(id, self.script.regrids.kept.len());
        }
    }

    /// Notes which cells the grid has, just before it takes a new shape.
    pub fn note_regrid(&mut self, new: Shape, span: Span) -> Lowered<()> {
        let (old, mut cells) = (self.grid.shape, NodeId::TRUE);
        let is_needed = !self.script.regrids.limited.is_empty();
        for axis in (0..new.dimensions).filter(|&axis| is_needed && old.edges[axis] != Edge::Endless) {
            let size = Term::int(self.size(axis)).into();
            let size = self.store(&size, Storing::scratch("size", span))?;
            let (size, coordinate) =
                (self.as_term(&size, "", span)?.node, self.nodes.add(Node::Coordinate(axis)));
            let [is_before, is_within] =
                [NodeId::FALSE, size].map(|end| self.nodes.binary(Op::Lt, coordinate, end));
            let is_between = self.nodes.and_not(is_within, is_before);
            cells = self.nodes.and(cells, is_between);
        }
        self.script.regrids.kept.push(cells);
        Ok(())
    }

    /// A name's value on the grid in force.
    pub fn regridded(&mut self, id: usize, value: Value) -> Value {
        let regrids = &self.script.regrids;
        let later =
            regrids.limited.get(&id).and_then(|&earlier| regrids.kept.get(earlier..)).unwrap_or_default();
        match (self.nodes.joined(Op::And, later, NodeId::TRUE), value) {
            (NodeId::TRUE, value) => value,
            (cells, Value::Term(term)) => {
                Term { node: self.nodes.select(cells, term.node, NodeId::FALSE), ..term }.into()
            }
            (cells, value) => self.fields_limited(&value, cells),
        }
    }

    fn fields_limited(&mut self, value: &Value, cells: NodeId) -> Value {
        let mut limit = |&term: &Term| match self.nodes.is_field(term.node) {
            true => Term { node: self.nodes.select(cells, term.node, NodeId::FALSE), ..term },
            false => term,
        };
        match value {
            Value::Term(term) => limit(term).into(),
            Value::Family(family) => {
                let members = family.members.iter().map(limit).collect();
                Value::Family(Rc::new(Family { keys: family.keys.clone(), members, whole: family.whole }))
            }
            Value::List(list) => {
                let items =
                    list.items.iter().map(|item| deeper(|| self.fields_limited(item, cells))).collect();
                Value::List(Rc::new(List { items, stored: None, ..**list }))
            }
            _ => value.clone(),
        }
    }

    /// Whether an expression is sure to be a field, though its range may have made it a constant, as with `n <= 9` of a
    /// digit. `argument` is the answer for the arguments of the def that it is in.
    fn is_written_as_field(&self, expr: &Expr, argument: bool) -> bool {
        let is_field = |expr: &Expr| deeper(|| self.is_written_as_field(expr, argument));
        match &expr.kind {
            ExprKind::Name(name) => self.names_field(name, argument),
            // What comes after these may never be looked at.
            ExprKind::Binary(Operator::And | Operator::Or, first, _) | ExprKind::Match(first, _) => {
                is_field(first)
            }
            ExprKind::If(parts) => is_field(&parts[0]),
            ExprKind::Group(a) | ExprKind::Not(a) | ExprKind::Negate(a) | ExprKind::Index(a, _) => {
                is_field(a)
            }
            ExprKind::Binary(_, a, b) => is_field(a) || is_field(b),
            ExprKind::Shift(a, _) => is_field(a),
            ExprKind::Call(call) => match (self.names.target(&call.name), &call.over) {
                (_, Over::Around(_) | Over::Along(..) | Over::Per(_)) => true,
                (Target::Builtin(Builtin::Reduce(_)), _) => {
                    call.arguments.len() > 1 && call.arguments.iter().any(is_field)
                }
                (
                    Target::Builtin(Builtin::Function(
                        Function::Abs | Function::Odd | Function::Even | Function::Known,
                    )),
                    _,
                ) => is_field(&call.arguments[0]),
                (Target::Declared(_), _) => self.names_field(&call.name, call.arguments.iter().all(is_field)),
                _ => false,
            },
            _ => false,
        }
    }

    fn names_field(&self, name: &Name, argument: bool) -> bool {
        let id = match self.names.target(name) {
            Target::Declared(id) => id,
            Target::Builtin(Builtin::Coordinate(axis)) => {
                return usize::from(axis) < self.grid.shape.dimensions;
            }
            other => return other == Target::Builtin(Builtin::Border),
        };
        match (self.names.declarations[id].kind, &self.bindings.states[id]) {
            (Kind::Layer(_), _) => true,
            (Kind::Def(def), _) => {
                matches!(&def.body, DefBody::Formula(formula) if self.is_written_as_field(formula, argument))
            }
            (_, Binding::Bound(bound)) => {
                let is_stored = matches!(bound.value, Value::Term(term) if self.nodes.is_field(term.node));
                is_stored || self.script.regrids.limited.contains_key(&id)
            }
            (kind, _) => argument && matches!(kind, Kind::Argument),
        }
    }
}
