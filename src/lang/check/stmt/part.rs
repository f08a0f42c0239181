//! Assignments to less or more than a whole layer or a plain `var`: a cell, a point, a record, a list or its item.

use super::assign::{Place, Writes};
use crate::ir::{Cell, Change, Stmt};
use crate::lang::check::emit::pending::Pending;
use crate::lang::check::expr::choice::Arm;
use crate::lang::check::prelude::*;
use crate::lang::check::series::form::Form;
use crate::lang::check::series::{Column, Life, Series};
use crate::lang::resolve::names::Kind;
use crate::lang::syntax::{Assign, Expr, ExprKind, Name, Operator};

/// What an assignment writes.
pub enum Target {
    Whole(Place),
    /// Each member of a family that the index may pick, and where it does.
    Members(Vec<(NodeId, SlotId, Term)>),
    /// One cell of such layers.
    Cell(Vec<(NodeId, SlotId, Term)>, Cell),
    /// The numbers of a value of this form, with the value that they have now.
    Parts(Vec<Part>, Form, Value),
    /// With its declaration.
    List(usize, Series),
}

#[derive(Clone)]
pub enum Part {
    Var(VarId),
    /// With its position, and what it holds now.
    Item(Column, NodeId, NodeId),
}

impl<'a> Checker<'a> {
    /// A variable for each number in a form, and the value that they hold.
    pub fn vars_for(&mut self, name: &str, role: Role, form: &Form) -> (Vec<VarId>, Value) {
        let parts = form.parts(name, &self.declared).into_iter();
        let (vars, reads): (_, Vec<_>) =
            parts.map(|(name, ty, range)| self.var(name, role, ty, range)).unzip();
        (vars, self.assemble(form, &mut reads.into_iter()))
    }

    /// Declares a `var` with its first value.
    pub fn new_var(
        &mut self,
        name: &Name,
        role: Role,
        (first, span): (&Value, Span),
    ) -> Lowered<(Value, Home)> {
        let (text, home) = (self.copied(&name.text), Home::Var(VarId(self.out.vars.len() as u32)));
        if !first.is_sequence() || first.is_term() {
            let form = self.form_of(first, span)?;
            let (parts, home) =
                (self.flatten(first, &form, "a `var`", span)?, Home::Var(VarId(self.out.vars.len() as u32)));
            let (vars, value) = self.vars_for(&text, role, &form);
            self.script.is_stepwise |= !matches!(form, Form::Term(_));
            self.flush(false);
            self.out.push(Stmt::Set(vars.into_iter().zip(parts).collect()));
            return Ok((value, home));
        }
        let id = self.names.declaration(name).unwrap_or_default();
        let stated = self.item_form(first, span)?;
        let form = stated.clone().unwrap_or_else(|| {
            self.guesses.forms.get(&id).cloned().map_or(Form::Term(Ty::Int), |form| self.renewed(&form))
        });
        let mut series = self.series(&text, role, form, span);
        std::rc::Rc::get_mut(&mut series.table).expect("the table is new").life = Life::Var;
        if stated.is_none() {
            self.guesses.open.extend(series.table.columns.first().map(|column| (id, column.list.clone())));
        }
        self.append(&series, first, span)?;
        self.flush(false);
        Ok((Value::Series(series), home))
    }

    pub fn target(&mut self, target: &'a Expr) -> Lowered<Target> {
        match &target.kind {
            ExprKind::Index(base, index) => self.indexed_target(base, index, target.span),
            ExprKind::Member(base, name) => {
                let Target::Parts(parts, form, old) = self.target(base)? else {
                    return Err(self.fail(base.span, "expected a `var` that holds a point or a record"));
                };
                let forms = match &form {
                    Form::Record(members) => members.iter().map(|member| member.1.clone()).collect(),
                    _ => vec![Form::Term(Ty::Int); parts.len()],
                };
                let (new, mut start) = (self.member((&old, base.span), name)?, 0);
                for (form, (own, _)) in forms.into_iter().zip(self.members_of(&old)) {
                    let end = start + form.parts("", &self.declared).len();
                    if *own == name.text {
                        return Ok(Target::Parts(parts[start..end].to_vec(), form, new));
                    }
                    start = end;
                }
                Err(self.fail(name.span, format!("this point keeps no `{}`", name.text)))
            }
            ExprKind::Name(name)
                if let Some(id) = self.names.declaration(name)
                    && matches!(self.names.declarations[id].kind, Kind::Var) =>
            {
                let bound = self.bound(id, name.span)?;
                match (bound.value, bound.home) {
                    (Value::Series(series), _) => Ok(Target::List(id, series)),
                    (old @ (Value::Point(_) | Value::Record(_) | Value::Picture(..)), Home::Var(first)) => {
                        let form = self.form_of(&old, name.span)?;
                        let vars = (first.0..).map(VarId).take(form.parts("", &self.declared).len());
                        Ok(Target::Parts(vars.map(Part::Var).collect(), form, old))
                    }
                    _ => self.place(target).map(Target::Whole),
                }
            }
            _ => self.place(target).map(Target::Whole),
        }
    }

    fn indexed_target(&mut self, base: &'a Expr, index: &'a [Expr], span: Span) -> Lowered<Target> {
        let layers = match (self.target(base)?, index) {
            (Target::Whole(Place::Family(first, family)), _) => {
                let member =
                    |(when, at): (NodeId, usize)| (when, SlotId(first.0 + at as u32), family.members[at]);
                return Ok(match self.picks(&family, index, span)?[..] {
                    [(NodeId::TRUE, at)] => {
                        Target::Whole(Place::Layer(member((NodeId::TRUE, at)).1, family.members[at]))
                    }
                    ref picks => Target::Members(picks.iter().copied().map(member).collect()),
                });
            }
            (Target::List(_, series), [position]) => {
                let term = self.number(position)?;
                self.scalar(term, "the position of an item that is assigned", position.span)?;
                let at = self.position_in(term, series.length, position.span)?;
                let olds = series.table.columns.iter().zip(self.row(&series.table, at));
                let parts = olds.map(|(column, old)| Part::Item(column.clone(), at, old));
                return Ok(Target::Parts(parts.collect(), series.table.form.clone(), self.item(&series, at)));
            }
            (Target::Whole(Place::Layer(slot, term)), _) => vec![(NodeId::TRUE, slot, term)],
            (Target::Members(members), _) => members,
            _ => Vec::new(),
        };
        let cell = self.indexed_cell(index, span)?;
        let Some(cell) = cell.filter(|_| !layers.is_empty()) else {
            let hint = "a layer takes a point or a number for each axis, a list one position, and a point has `.x` and `.y`";
            return Err(self.advise(span, format!("{} has no such index", self.quoted(base.span)), hint));
        };
        cell.iter().try_for_each(|&node| {
            self.scalar(Term::int(node), "the cell that is assigned", span).map(drop)
        })?;
        Ok(Target::Cell(layers, cell))
    }

    /// Leaves the checks of an assignment pending, and adds what it writes to `writes`.
    pub fn assign_part(
        &mut self,
        assign: &Assign,
        target: Target,
        (place, source): (Span, &'a Expr),
        keep: NodeId,
        writes: &mut Writes,
    ) -> Lowered<()> {
        let (span, is_alone) = (place.to(source.span), assign.targets.len() == 1 && assign.each.is_empty());
        let new = |this: &mut Self, old: Value| {
            let value = this.expr(source)?;
            assign.operator.map_or(Ok(value.clone()), |operator| {
                this.operate(operator, (&old, place), (&value, source.span), span)
            })
        };
        let hold = |this: &mut Self, nodes: Vec<NodeId>, is_last: bool| {
            if is_alone && is_last { nodes } else { this.all_held(&nodes) }
        };
        if !matches!(target, Target::Members(_) | Target::Cell(..)) {
            self.unmasked("a `var` cannot change", place)?;
            self.scalar(
                Term::bool(keep),
                "the `where` of a `var`",
                assign.filter.as_ref().map_or(place, |filter| filter.span),
            )?;
        }
        let first = match target {
            Target::Members(members) => {
                let old = self.choose(
                    members.iter().map(|&(when, _, old)| Arm { when, value: old.into(), span }).collect(),
                )?;
                let (value, mut told) = (new(self, old)?, Vec::new());
                for (when, slot, old) in members {
                    let (term, mask) = (self.as_type(&value, old.ty, source.span)?, self.mask());
                    let node = self.guarded(when, |this| Ok(this.storable(slot, term, span, source.span)))?;
                    let mask = self.nodes.joined(crate::ir::Op::And, &[mask, keep, when], NodeId::TRUE);
                    writes.layers.push((slot, self.nodes.select(mask, node, old.node)));
                    told.push((Place::Layer(slot, old), term, when));
                }
                self.trace_writes(told, span);
                return Ok(());
            }
            Target::Cell(layers, cell) => {
                let old = |&(when, _, old): &(NodeId, SlotId, Term)| Arm {
                    when,
                    value: Term { node: self.read_at(old.node, cell), ..old }.into(),
                    span,
                };
                let (olds, mark, mask) = (layers.iter().map(old).collect(), self.pending.len(), self.mask());
                let value = self.choose(olds).and_then(|old| new(self, old))?;
                let term = self.as_type(&value, layers[0].2.ty, source.span)?;
                // A field on the right, and any mask, is read at the cell.
                let at = |this: &mut Self, node| {
                    if this.nodes.is_field(node) { this.read_at(node, cell) } else { node }
                };
                let (term, allowed) = (self.read_elsewhere(term, mark, at)?, self.nodes.and(mask, keep));
                if self.trace.is_some() {
                    let here = self.at(cell);
                    let told =
                        |&(when, slot, old): &_| (Place::Layer(slot, old), term, self.nodes.and(when, here));
                    let told: Vec<_> = layers.iter().map(told).collect();
                    self.trace_writes(told, span);
                }
                let mut statements = Vec::new();
                for &(when, slot, _) in &layers {
                    let when = self.nodes.and(when, allowed);
                    let when = at(self, when);
                    let value =
                        self.guarded(when, |this| Ok(this.storable(slot, term, span, source.span)))?;
                    let held = hold(self, [&cell[..], &[value, when]].concat(), layers.len() == 1);
                    let write =
                        Stmt::Write { slot, cell: [0, 1, 2, 3].map(|axis| held[axis]), value: held[4], span };
                    statements.extend(only_if(held[5], vec![write]));
                }
                self.before_writing(&layers.iter().map(|layer| layer.1).collect::<Vec<_>>());
                writes.later.extend(statements);
                return Ok(());
            }
            Target::Parts(parts, form, old) => {
                let value = new(self, old)?;
                let nodes = self.flatten(&value, &form, "a `var`", source.span)?;
                if let [Part::Item(_, at, _), ..] = parts[..] {
                    let told = parts.iter().zip(&nodes).filter_map(|(part, &new)| match part {
                        Part::Item(column, _, old) => Some((column.clone(), *old, new)),
                        Part::Var(_) => None,
                    });
                    self.trace_put(told, place, span);
                    let held = hold(self, [&[at][..], &nodes].concat(), nodes.len() == 1);
                    let first = self.pending.len();
                    for (part, &node) in parts.iter().zip(&held[1..]) {
                        let Part::Item(column, ..) = part else { continue };
                        self.edit(column, Change::Put, [held[0], node], &[], span);
                    }
                    first
                } else {
                    let mut told = Vec::new();
                    for (part, node) in parts.into_iter().zip(nodes) {
                        let Part::Var(var) = part else { continue };
                        let old = self.nodes.var(var, self.out.vars[var.index()].range);
                        writes.vars.push((var, Term::int(self.nodes.select(keep, node, old))));
                        told.push((Place::Var(var, Term::int(old)), Term::int(node), NodeId::TRUE));
                    }
                    self.trace_writes(told, span);
                    return Ok(());
                }
            }
            Target::List(id, series) => self.assign_list(assign, (id, &series), (place, source), is_alone)?,
            Target::Whole(_) => unreachable!("`assign_one` has these"),
        };
        // What is pending from `first` on changes the list, and must wait until all else has been read.
        let edits = self.pending.split_off(first).into_iter().map(Pending::into_statement).collect();
        let keep = if is_alone { keep } else { self.held([keep])[0] };
        writes.later.extend(only_if(keep, edits));
        Ok(())
    }

    /// Leaves the changes to a list pending, and says where they begin.
    fn assign_list(
        &mut self,
        assign: &Assign,
        (id, series): (usize, &Series),
        (place, mut source): (Span, &'a Expr),
        is_alone: bool,
    ) -> Lowered<usize> {
        let mut appends = assign.operator == Some(Operator::Add);
        if let (None, ExprKind::Binary(Operator::Add, own, more)) = (assign.operator, &source.kind)
            && self.names.declared(own) == Some(id)
        {
            (appends, source) = (true, more);
        }
        let (mut value, span) = (self.expr(source)?, source.span);
        if assign.operator.is_some() && !appends {
            return Err(self.advise(
                span,
                "a list takes only `=` and `+=`",
                "to drop items, filter it: `[v for v in list where …]`",
            ));
        } else if !value.is_sequence() {
            let hint = if series.is_text() {
                "`text(…)` spells any value"
            } else {
                "one item goes in brackets, as in `list += [item]`"
            };
            return Err(self.advise(
                span,
                format!(
                    "expected {}, found {}",
                    self.noun(&Value::Series(series.clone())),
                    self.noun(&value)
                ),
                hint,
            ));
        }
        self.settle_form(id, series, (&value, span))?;
        self.trace_edit((series, place), &value, appends);
        let reads_own = value.any_node(&|node| {
            self.nodes.reads([node]).1.iter().any(|var| series.table.lists().any(|own| own == *var))
        });
        if let (Value::Series(part), false, true) = (&value, appends, is_alone)
            && part.table == series.table
        {
            let first = self.pending.len();
            self.keep(&series.table, [part.start, part.length], span);
            return Ok(first);
        } else if !is_alone || (reads_own && !appends) {
            value = Value::Series(self.copy_of("list", Role::Scratch, &[(&value, span)])?);
        }
        let first = self.pending.len();
        if !appends {
            self.keep(&series.table, [NodeId::FALSE; 2], span);
        }
        self.append(series, &value, span).map(|()| first)
    }
}

fn only_if(condition: NodeId, then: Vec<Stmt>) -> Vec<Stmt> {
    if condition == NodeId::TRUE { then } else { vec![Stmt::If { condition, then, otherwise: Vec::new() }] }
}
