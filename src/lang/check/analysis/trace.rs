//! Records what each expression is lowered to, and writes that as a [`Note`] before its statement.
//!
//! Unless `Options::trace` is set there is no record, and each hook here returns at once.

use std::sync::Arc;

use crate::base::diagnostic::Source;
use crate::grid::geometry::Point;
use crate::ir::note::*;
use crate::ir::{List, Move, Neighbourhood, Stmt, Storage, Type};
use crate::lang::check::emit::pending::Pending;
use crate::lang::check::prelude::*;
use crate::lang::check::series::{Column, Series};
use crate::lang::check::spelling::spell_offset;
use crate::lang::check::stmt::assign::Place;
use crate::lang::resolve::builtin::{Builtin, Function, Reducer};
use crate::lang::resolve::names::{Kind, Target};
use crate::lang::syntax::{self, Call, Direction, Expr, ExprKind, Name, Operator};

pub struct Trace {
    /// The copy of the file that the notes share.
    pub source: Arc<Source>,
    /// The parts so far of the expression or the statement being lowered.
    pub parts: Vec<Part>,
}

impl<'a> Checker<'a> {
    fn recorded(&mut self) -> Option<&mut Vec<Part>> {
        self.trace.as_mut().map(|trace| &mut trace.parts)
    }

    /// Lowers an expression, and records it with what is lowered on the way.
    #[inline]
    pub fn traced(&mut self, expr: &Expr, lower: impl FnOnce(&mut Self) -> Lowered<Value>) -> Lowered<Value> {
        let (outer, pending) = (self.recorded().map(std::mem::take), self.pending.len());
        let value = lower(self);
        let inner = outer.zip(self.recorded()).map(|(outer, parts)| std::mem::replace(parts, outer));
        if let (Some(parts), Ok(value)) = (inner, &value) {
            self.record(expr, value, parts, pending);
        }
        value
    }

    #[cold]
    fn record(&mut self, expr: &Expr, value: &Value, mut parts: Vec<Part>, pending: usize) {
        let form = self.form(expr, value);
        // What a trial or a loop over cells read is gone by the time of the note.
        let has_run = self.pending.iter().skip(pending).any(|entry| matches!(entry, Pending::Stmt(_)));
        let is_loop = matches!(form, Form::Reduce(Gathering { over: Over::List, .. })) && has_run;
        if is_loop
            || matches!(expr.kind, ExprKind::Trial(..))
            || (has_run && matches!(expr.kind, ExprKind::ListOf(..)))
        {
            parts.clear();
        }
        let meaning = match self.traced_meaning(value) {
            Meaning::Other => self.traced_items(value).map_or(Meaning::Other, Meaning::Items),
            meaning => meaning,
        };
        let part = Part { span: expr.span, form, meaning, when: NodeId::TRUE, parts };
        if let Some(parts) = self.recorded() {
            parts.push(part)
        }
    }

    #[inline]
    pub fn trace_mark(&self) -> usize {
        self.trace.as_ref().map_or(0, |trace| trace.parts.len())
    }

    /// Says that what was recorded since `mark` counts only where every condition holds.
    #[inline]
    pub fn trace_where(&mut self, mark: usize, conditions: &[NodeId]) {
        for part in self.trace.iter_mut().flat_map(|trace| &mut trace.parts).skip(mark) {
            part.when = conditions.iter().fold(part.when, |when, &also| self.nodes.and(when, also));
        }
    }

    #[inline]
    pub fn forget_trace(&mut self) {
        self.recorded().into_iter().for_each(Vec::clear);
    }

    /// Says that the last expression gives places their new values, each where its condition holds.
    pub fn trace_writes(&mut self, writes: impl IntoIterator<Item = (Place, Term, NodeId)>, span: Span) {
        if self.trace.is_none() {
            return;
        }
        let told = |(place, new, when)| {
            let form = match place {
                Place::Layer(slot, old) => Form::Write(self.out.slots[slot.index()].name.clone(), old.node),
                Place::Var(var, old) => Form::Write(self.out.vars[var.index()].name.clone(), old.node),
                Place::Family(..) => Form::Other,
            };
            (form, Meaning::Term(self.reading(new)), when)
        };
        self.trace_targets(writes.into_iter().map(told).collect(), span);
    }

    /// Says that the last expression gives new numbers to the item of a list that is written at `place`.
    pub fn trace_put(
        &mut self,
        parts: impl Iterator<Item = (Column, NodeId, NodeId)>,
        place: Span,
        span: Span,
    ) {
        if self.trace.is_none() {
            return;
        }
        let told = |(column, old, node): (Column, _, _)| {
            let List::Held(var) = column.list else { return None };
            let Storage { name, ty: Type::List(ty), .. } = &self.out.vars[var.index()] else { return None };
            let written = &self.faults.source.text[place.range()];
            let member = name.find('.').map_or("", |dot| &name[dot..]);
            let name = if written.ends_with(']') { format!("{written}{member}") } else { written.into() };
            Some((
                Form::Write(name, old),
                Meaning::Term(Reading { node, known: NodeId::TRUE, ty: (**ty).clone() }),
                NodeId::TRUE,
            ))
        };
        self.trace_targets(parts.filter_map(told).collect(), span);
    }

    /// Says that the last expression gives a list more items, or others.
    pub fn trace_edit(&mut self, (list, place): (&Series, Span), new: &Value, appends: bool) {
        if self.trace.is_some() {
            let form = Form::Edit(self.faults.source.text[place.range()].into(), list.length, appends);
            let meaning = self.traced_items(new).map_or(Meaning::Other, Meaning::Items);
            self.trace_targets(vec![(form, meaning, NodeId::TRUE)], place);
        }
    }

    fn trace_targets(&mut self, targets: Vec<(Form, Meaning, NodeId)>, span: Span) {
        let Some((source, parts)) = self.recorded().and_then(|parts| Some((parts.pop()?, parts))) else {
            return;
        };
        let part = |(form, meaning, when)| Part { span, form, meaning, when, parts: vec![source.clone()] };
        parts.extend(targets.into_iter().map(part));
    }

    /// Writes the note for a statement whose expressions have been lowered. It comes before the statement's checks,
    /// so that a failure can be explained, unless the statement needs a trial or a loop to have run.
    pub fn trace_statement(&mut self, span: Span, event: Event) {
        let Some(trace) = &mut self.trace else { return };
        let (source, mut parts) = (trace.source.clone(), std::mem::take(&mut trace.parts));
        parts.retain(|part| span.start <= part.span.start && part.span.end <= span.end);
        if self.pending.iter().any(|entry| matches!(entry, Pending::Stmt(_))) {
            self.flush(true);
        }
        let note = Note { source, span, event, mask: self.mask(), passes: self.draws.passes.clone(), parts };
        self.out.push(Stmt::Note(Arc::new(note)));
    }

    pub fn trace_move(&mut self, written: &syntax::Move, movement: &Move) {
        if self.trace.is_none() {
            return;
        }
        let span = |expr: &Option<Expr>| expr.as_ref().map(|expr| expr.span);
        let (given, with, is_random) = match &written.by {
            Direction::Given(step) => (Some(step.span), None, false),
            Direction::Picked { is_random, with, .. } => (None, span(with), *is_random),
        };
        let clauses =
            Clauses { filter: span(&written.filter), given, with, into: span(&written.into), is_random };
        self.trace_statement(movement.span, Event::Move(Box::new(movement.clone()), clauses));
    }

    fn form(&self, expr: &Expr, value: &Value) -> Form {
        let declaration = |name: &Name| self.names.declaration(name).map(|id| self.names.declarations[id]);
        let is_def = |name| {
            declaration(name).is_some_and(|found| matches!(found.kind, Kind::Def(_) | Kind::Measure(_)))
        };
        match &expr.kind {
            ExprKind::Name(name) if is_def(name) => Form::Def,
            ExprKind::Name(name) if declaration(name).is_some_and(|found| !found.is_global) => match *value {
                Value::Offset(offset) => Form::Bound(spell_offset(offset)),
                Value::Term(term) if let Some(number) = self.fixed(term) => {
                    Form::Bound(self.declared.spell_number(term.ty, number))
                }
                _ => Form::Other,
            },
            ExprKind::Group(_) => Form::Group,
            ExprKind::List(_) => Form::List,
            ExprKind::Not(_) => Form::Not,
            ExprKind::Binary(Operator::And, ..) => Form::And,
            ExprKind::Binary(Operator::Or, ..) => Form::Or,
            ExprKind::Shift(..) => Form::Shift,
            ExprKind::Index(..) => Form::Index,
            ExprKind::Call(call) => match self.names.target(&call.name) {
                Target::Builtin(Builtin::Reduce(reducer)) => Form::Reduce(gathering(reducer, call)),
                Target::Builtin(Builtin::Query(_)) => Form::Search,
                Target::Builtin(Builtin::Function(Function::Sample)) => Form::Sample,
                _ if is_def(&call.name) => Form::Def,
                _ => Form::Other,
            },
            _ => Form::Other,
        }
    }

    fn reading(&self, Term { node, known, ty }: Term) -> Reading {
        Reading { node, known, ty: self.declared.shown_type(ty) }
    }

    fn traced_items(&mut self, value: &Value) -> Option<Items> {
        let (length, text) = match value {
            Value::Series(series) => (
                series.length,
                series.is_text().then(|| (series.table.columns[0].list.clone(), series.start)),
            ),
            Value::Text(text) => (self.nodes.constant(text.chars().count() as i64), None),
            Value::List(list) if list.is_flat => (self.nodes.constant(list.items.len() as i64), None),
            _ => return None,
        };
        Some(Items { length, text, is_constant: self.is_constant(value) })
    }

    fn traced_meaning(&self, value: &Value) -> Meaning {
        let offset = |value: &Value| if let Value::Offset(offset) = *value { Some(offset) } else { None };
        let offsets = |items: &[Value]| {
            let runs: Option<Vec<(Point, i64)>> = items.iter().map(|item| Some((offset(item)?, 1))).collect();
            runs.map_or(Meaning::Other, |runs| Meaning::Offsets(Arc::new(Neighbourhood::new(runs))))
        };
        match value {
            Value::Term(term) => Meaning::Term(self.reading(*term)),
            Value::Family(family) => {
                let members = family.keys.iter().zip(&family.members);
                Meaning::Members(
                    members.map(|(key, &term)| (self.declared.spell_key(key), self.reading(term))).collect(),
                )
            }
            Value::Offset(offset) => Meaning::Direction(vec![(NodeId::TRUE, *offset)]),
            Value::Point(vector) => Meaning::Point(vector.cell, vector.known),
            Value::Cases(cases) => {
                let steps: Option<_> =
                    cases.iter().map(|(when, case)| Some((*when, offset(case)?))).collect();
                steps.map_or(Meaning::Other, Meaning::Direction)
            }
            Value::Area(area) => Meaning::Offsets(area.clone()),
            Value::List(list) => offsets(&list.items),
            Value::Order(order) => offsets(&self.declared.orders[*order].items),
            _ => Meaning::Other,
        }
    }
}

fn gathering(reducer: Reducer, call: &Call) -> Gathering {
    let seeks = match reducer {
        Reducer::Min | Reducer::Max => Seeks::Extreme,
        Reducer::All | Reducer::Product => Seeks::AllBut(1),
        _ => Seeks::AllBut(0),
    };
    let over = match &call.over {
        syntax::Over::Unstated | syntax::Over::Per(_) => Over::Cells,
        syntax::Over::Each(_) => Over::List,
        syntax::Over::Around(_) => Over::Around,
        syntax::Over::Along(_, end) => Over::Along(end.as_ref().map(|end| (end.stop.span, end.is_included))),
    };
    let filter = call.filter.as_ref().map(|filter| filter.span);
    Gathering { seeks, over, value: call.arguments[0].span, filter }
}
