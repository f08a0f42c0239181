//! Lists that exist during the run. Each is a stretch of a [`Table`], which has a core list for each part of an item.
//!
//! A slice is another stretch of the same table, so it copies nothing. A list within an item is a stretch too, which
//! is why its table must be one that never changes: the input's, or a constant.

pub mod build;
mod fold;
pub mod form;
pub mod passes;
pub mod text;

use std::rc::Rc;

use self::form::Form;
use super::emit::pending::Pending;
use super::prelude::*;
use crate::ir::{Change, Edit, List, Stmt, Storage, Type};

#[derive(Clone, Debug)]
pub struct Series {
    pub table: Rc<Table>,
    pub start: NodeId,
    pub length: NodeId,
}

#[derive(Debug, PartialEq)]
pub struct Table {
    pub form: Form,
    pub columns: Vec<Column>,
    pub life: Life,
}

/// For how long a table keeps its items.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Life {
    Always,
    /// Until the statement that fills it is next carried out.
    Scope,
    /// Until the `var` is assigned to.
    Var,
}

#[derive(Clone, Debug)]
pub struct Column {
    pub list: List,
    pub range: Interval,
    pub length: NodeId,
}

impl PartialEq for Column {
    fn eq(&self, other: &Self) -> bool {
        self.list == other.list
    }
}

impl Table {
    /// The variables of a table that is no constant.
    pub fn lists(&self) -> impl Iterator<Item = VarId> {
        self.columns
            .iter()
            .filter_map(|column| if let List::Held(var) = column.list { Some(var) } else { None })
    }
}

impl Series {
    pub fn whole(table: Rc<Table>) -> Self {
        Self { start: NodeId::FALSE, length: table.columns[0].length, table }
    }

    pub fn is_text(&self) -> bool {
        self.table.form == Form::Character
    }
}

impl Checker<'_> {
    pub fn column(&mut self, name: String, role: Role, ty: Type, range: Interval) -> Column {
        let var = VarId(self.out.vars.len() as u32);
        self.out.vars.push(Storage { name, role, ty: Type::List(Box::new(ty)), range });
        Column { list: List::Held(var), range, length: self.nodes.add(Node::Length(var)) }
    }

    pub fn columns(&mut self, name: &str, role: Role, form: &Form) -> Vec<Column> {
        let parts = form.parts(name, &self.declared).into_iter();
        parts.map(|(name, ty, range)| self.column(name, role, self.declared.shown_type(ty), range)).collect()
    }

    /// A new list, which is emptied when what is pending is carried out.
    pub fn series(&mut self, name: &str, role: Role, form: Form, span: Span) -> Series {
        let columns = self.columns(name, role, &form);
        let life = if role == Role::Declared { Life::Var } else { Life::Scope };
        let series = Series::whole(Rc::new(Table { form, columns, life }));
        self.keep(&series.table, [NodeId::FALSE; 2], span);
        series
    }

    /// Leaves a change to a column pending. `others` are the columns that it reads.
    pub fn edit(
        &mut self,
        column: &Column,
        change: Change,
        operands: [NodeId; 2],
        others: &[Column],
        span: Span,
    ) {
        let List::Held(list) = column.list else { unreachable!("a constant is never changed") };
        let inputs =
            operands.into_iter().chain([column].into_iter().chain(others).map(|column| column.length));
        self.pend(Stmt::Edit(Edit { list, change, inputs: inputs.collect(), span }));
    }

    /// Leaves a statement pending that no earlier release had.
    pub fn pend(&mut self, statement: Stmt) {
        self.script.is_stepwise = true;
        self.pending.push(Pending::Stmt(statement));
    }

    /// The values of some scalars now, whatever the statements that follow change.
    pub fn held<const N: usize>(&mut self, nodes: [NodeId; N]) -> [NodeId; N] {
        self.all_held(&nodes).try_into().expect("there is one for each")
    }

    pub fn all_held(&mut self, nodes: &[NodeId]) -> Vec<NodeId> {
        let mut pairs = Vec::new();
        let mut hold = |&node: &NodeId| {
            if self.nodes.value(node).is_some() || self.out.frozen.contains(&node) {
                return node;
            }
            let (var, read) =
                self.var("held".into(), Role::Scratch, super::value::Ty::Int, self.nodes.range(node));
            pairs.push((var, node));
            self.out.frozen.insert(read);
            read
        };
        let held = nodes.iter().map(&mut hold).collect();
        self.pending.extend((!pairs.is_empty()).then_some(Pending::Stmt(Stmt::Set(pairs))));
        held
    }

    /// Keeps so many items of a table from a start on.
    pub fn keep(&mut self, table: &Table, stretch: [NodeId; 2], span: Span) {
        let stretch = self.held(stretch);
        table.columns.iter().for_each(|column| self.edit(column, Change::Keep, stretch, &[], span));
    }

    /// The item at a position that lies within the list.
    pub fn item(&mut self, series: &Series, position: NodeId) -> Value {
        let index = self.nodes.binary(Op::Add, series.start, position);
        if series.is_text() {
            return Value::Series(Series { start: index, length: NodeId::TRUE, ..series.clone() });
        }
        let parts = self.row(&series.table, index);
        self.assemble(&series.table.form, &mut parts.into_iter())
    }

    /// Each column's item at an index.
    pub fn row(&mut self, table: &Table, index: NodeId) -> Vec<NodeId> {
        let is_uniform = self.is_uniform(index);
        let item = |column: &Column| Node::Item {
            list: column.list.clone(),
            index,
            range: column.range,
            is_uniform,
        };
        table.columns.iter().map(|column| self.nodes.add(item(column))).collect()
    }

    /// Whether a node is sure to be constant outside some rectangle.
    pub fn is_uniform(&self, node: NodeId) -> bool {
        use crate::ir::semantics::horizon::{Formula, has_background};
        let is_plain = |id: NodeId| !self.nodes.is_field(id) || has_background(&self.nodes[id]);
        !self.grid.shape.is_endless() || Formula::of(&self.nodes, node).leaves().all(is_plain)
    }

    /// A position, with a check that it lies within a list of this length.
    pub fn position_in(&mut self, position: Term, length: NodeId, span: Span) -> Lowered<NodeId> {
        let node = self.present(position, span);
        if self.nodes.facts(node).has_here {
            return Err(self.fail(span, "a position in a list that the run builds cannot use `here`"));
        }
        let (is_negative, is_before) =
            (self.nodes.binary(Op::Lt, node, NodeId::FALSE), self.nodes.binary(Op::Lt, node, length));
        let is_past = self.nodes.not(is_before);
        let hint = Some("positions count from 0, so the last is `length(…) - 1`");
        for failing in [is_negative, is_past] {
            self.forbid_with(
                failing,
                Some(node),
                problem("position {} is outside the list".into(), span, hint),
            );
        }
        Ok(node)
    }

    /// The items from one position to another, both included.
    pub fn slice(&mut self, series: &Series, [low, high]: [Term; 2], span: Span) -> Lowered<Series> {
        let (low, high) = (self.scalar(low, "a slice", span)?, self.scalar(high, "a slice", span)?);
        let (mark, is_empty) = (self.pending.len(), self.nodes.binary(Op::Lt, high, low));
        for end in [low, high] {
            self.position_in(Term::int(end), series.length, span)?;
        }
        let has_items = self.nodes.not(is_empty);
        self.guard(mark, has_items);
        let [low, high] = [low, high].map(|end| self.nodes.clamped(end, form::POSITIONS));
        let (first, steps) =
            (self.nodes.binary(Op::Add, series.start, low), self.nodes.binary(Op::Sub, high, low));
        let count = self.nodes.with_constant(Op::Add, steps, 1);
        let [start, length] = [first, count].map(|node| {
            let node = self.nodes.select(has_items, node, NodeId::FALSE);
            self.nodes.clamped(node, form::POSITIONS)
        });
        Ok(Series { start, length, ..series.clone() })
    }
}
