//! Makes lists during the run: from other lists, by a comprehension, by sorting; and looks through them.

use super::form::Form;
use super::{Life, Series};
use crate::ir::{Change, Stmt};
use crate::lang::check::prelude::*;
use crate::lang::syntax::{Binder, Expr};

/// Two lists are compared without a loop if one is known to be no longer than this.
const SHORT: i64 = 16;

impl<'a> Checker<'a> {
    /// Any list or text as one that exists during the run.
    pub fn as_series(&mut self, value: &Value, span: Span) -> Lowered<Series> {
        match value {
            Value::Series(series) => return Ok(series.clone()),
            Value::Text(text) => return Ok(self.fixed_text(text)),
            Value::Cases(cases)
                if value.is_sequence() && cases.iter().all(|case| self.is_constant(&case.1)) =>
            {
                let (positions, lists): (Vec<_>, Vec<_>) = cases
                    .iter()
                    .zip(0..)
                    .map(|((when, list), at)| ((*when, self.nodes.constant(at)), list.clone()))
                    .unzip();
                let (all, position) =
                    (Series::whole(self.fixed_table(&lists, span)?), self.nodes.first_of(&positions));
                let list = self.item(&all, position);
                return self.as_series(&list, span);
            }
            _ if !value.is_sequence() => return Err(self.mismatch("a list", value, span)),
            _ if self.is_constant(value) && !self.needs_loop(value, span)? => {
                let items = self.items(value, span)?;
                return Ok(Series::whole(self.fixed_table(&items, span)?));
            }
            _ => {}
        }
        let form = self.item_form(value, span)?.unwrap_or(Form::Term(Ty::Int));
        self.aside(span, |this| {
            let series = this.series("list", Role::Scratch, form, span);
            this.append(&series, value, span).map(|()| series)
        })
    }

    /// The form of a list's items, unless it is known to have none.
    pub fn item_form(&mut self, list: &Value, span: Span) -> Lowered<Option<Form>> {
        Ok(Some(match list {
            Value::Range(..) => Form::Term(Ty::Int),
            Value::Line(_) | Value::Cells(_) => Form::Point(self.grid.shape.dimensions),
            Value::List(list) if list.items.is_empty() => return Ok(None),
            Value::List(list) if !list.is_flat => Form::Term(Ty::Int),
            Value::List(items) if !self.is_constant(list) => self.common_form(&items.items, span)?,
            Value::Cases(cases) => {
                let forms =
                    cases.iter().map(|case| self.item_form(&case.1, span)).collect::<Lowered<Vec<_>>>()?;
                return Ok(forms.into_iter().flatten().next());
            }
            _ => self.as_series(list, span)?.table.form.clone(),
        }))
    }

    pub fn push(&mut self, series: &Series, item: &Value, span: Span) -> Lowered<()> {
        let parts = self.flatten(item, &series.table.form, "an item of a list", span)?;
        self.push_parts(series, parts, span);
        Ok(())
    }

    fn push_parts(&mut self, series: &Series, parts: Vec<NodeId>, span: Span) {
        let parts = if parts.len() > 1 { self.all_held(&parts) } else { parts };
        for (column, part) in series.table.columns.iter().zip(parts).collect::<Vec<_>>() {
            self.edit(column, Change::Push, [part, NodeId::FALSE], &[], span);
        }
    }

    /// Appends the items that a list has now.
    pub fn append(&mut self, series: &Series, more: &Value, span: Span) -> Lowered<()> {
        let form = &series.table.form;
        match more {
            Value::List(list) if !list.is_flat => list.items.iter().try_for_each(|item| match item {
                Value::Range(..) => self.append(series, item, span),
                _ => self.push(series, item, span),
            }),
            Value::List(list)
                if list.items.len() <= usize::from(!matches!(form, Form::List(_)))
                    || !self.is_constant(more) =>
            {
                let rows = list.items.iter().map(|item| self.flatten(item, form, "an item of a list", span));
                let rows = rows.collect::<Lowered<Vec<_>>>()?;
                let rows: Vec<_> =
                    if rows.len() > 1 { rows.iter().map(|row| self.all_held(row)).collect() } else { rows };
                rows.into_iter().for_each(|row| self.push_parts(series, row, span));
                Ok(())
            }
            Value::Cases(cases) => {
                let whens =
                    cases.iter().map(|case| self.scalar(Term::bool(case.0), "a choice of lists", span));
                let whens = whens.collect::<Lowered<Vec<_>>>()?;
                let whens = self.all_held(&whens);
                cases.iter().zip(whens).try_for_each(|(case, when)| {
                    self.guarded(when, |this| this.append(series, &case.1, span))
                })
            }
            Value::Range(..) | Value::Line(_) | Value::Cells(_) => self.append_each(series, more, span),
            _ => {
                let from = self.as_series(more, span)?;
                if from.table.form != *form {
                    return self.append_each(series, &Value::Series(from), span);
                }
                let stretch =
                    [from.start, from.length].map(|node| self.scalar(Term::int(node), "a list", span));
                let stretch = self.held([stretch[0]?, stretch[1]?]);
                for (column, source) in series.table.columns.iter().zip(&from.table.columns) {
                    self.edit(
                        column,
                        Change::Extend(source.list.clone()),
                        stretch,
                        std::slice::from_ref(source),
                        span,
                    );
                }
                Ok(())
            }
        }
    }

    fn append_each(&mut self, series: &Series, more: &Value, span: Span) -> Lowered<()> {
        self.aside(span, |this| {
            let more = this.stable(more, span)?;
            let passes = this.passes(&more, span)?;
            this.each_item(&passes, span, |this, item, _| this.push(series, &item, span))
        })
    }

    /// The declaration of a `var` that started as `[]`, if nothing has yet shown what its items are.
    fn open_list(&self, list: &Value) -> Option<usize> {
        let Value::Series(series) = list else { return None };
        let first = &series.table.columns.first()?.list;
        self.guesses.open.iter().find(|(_, column)| *column == first).map(|(&id, _)| id)
    }

    /// Takes the items of such a `var` to be like those of another list.
    pub fn settle_form(&mut self, id: usize, series: &Series, (like, span): Operand) -> Lowered<()> {
        if let Some(form) = self.item_form(like, span)?
            && self.guesses.open.remove(&id).is_some()
            && form != series.table.form
        {
            self.guesses.is_wrong |= self.guesses.forms.insert(id, form).is_none();
        }
        Ok(())
    }

    /// A new list with the items of some others.
    pub fn copy_of(&mut self, name: &str, role: Role, lists: &[Operand]) -> Lowered<Series> {
        let (span, mut form) = (lists[0].1, None);
        self.in_run("a list or a text that the run builds", span)?;
        if let [a, b] = *lists {
            for (own, other) in [(a.0, b), (b.0, a)] {
                if let (Value::Series(series), Some(id), None) =
                    (own, self.open_list(own), self.open_list(other.0))
                {
                    self.settle_form(id, series, other)?;
                }
            }
        }
        for &(list, span) in lists {
            form = form.or(self.item_form(list, span)?);
        }
        let series = self.series(name, role, form.unwrap_or(Form::Term(Ty::Int)), span);
        lists.iter().try_for_each(|&(list, span)| self.append(&series, list, span)).map(|()| series)
    }

    /// A list as it is now, for a loop whose body may change what it is made from.
    pub fn stable(&mut self, list: &Value, span: Span) -> Lowered<Value> {
        let scalars = |this: &mut Self, nodes: &[NodeId]| {
            nodes
                .iter()
                .try_for_each(|&node| this.scalar(Term::int(node), "a loop's list", span).map(drop))?;
            Ok(this.all_held(nodes))
        };
        Ok(match list {
            Value::Cells(_) => list.clone(),
            &Value::Range(low, high) => {
                let ends = [self.present(low, span), self.present(high, span)];
                let ends = scalars(self, &ends)?;
                Value::Range(Term::int(ends[0]), Term::int(ends[1]))
            }
            Value::Line(ends) => Value::Line(ends.map(|end| self.held(end))),
            _ => match self.as_series(list, span)? {
                series if series.table.life == Life::Var => {
                    Value::Series(self.copy_of("list", Role::Scratch, &[(list, span)])?)
                }
                series => {
                    let stretch = scalars(self, &[series.start, series.length])?;
                    Value::Series(Series { start: stretch[0], length: stretch[1], ..series })
                }
            },
        })
    }

    /// Writes what `visit` lowers for each combination of the binders' items that passes the filter.
    fn each_passing(
        &mut self,
        binders: &'a [Binder],
        filter: Option<&'a Expr>,
        visit: &mut dyn FnMut(&mut Self) -> Lowered<()>,
    ) -> Lowered<()> {
        self.for_each(binders, &mut |this| {
            let mut keep = NodeId::TRUE;
            if let Some(filter) = filter {
                let holds = this.condition(filter)?;
                keep = this.scalar(Term::bool(holds), "this test", filter.span)?;
            }
            this.flush(false);
            if keep != NodeId::FALSE {
                let then = this.controlled(|this| visit(this).inspect(|()| this.flush(false)))?;
                this.out.push(Stmt::If { condition: keep, then, otherwise: Vec::new() });
            }
            Ok(())
        })
    }

    /// `[value for … where …]`, where the run decides the lists or the filter.
    pub fn comprehension(
        &mut self,
        value: &'a Expr,
        binders: &'a [Binder],
        filter: Option<&'a Expr>,
        span: Span,
    ) -> Lowered<Value> {
        let (mark, mut made) = (self.pending.len(), None::<(Series, Vec<_>)>);
        self.aside(span, |this| {
            this.each_passing(binders, filter, &mut |this| {
                let item = this.expr(value)?;
                if made.is_none() {
                    let (form, mark) = (this.form_of(&item, value.span)?, this.pending.len());
                    made =
                        Some((this.series("list", Role::Scratch, form, span), this.pending.split_off(mark)));
                }
                made.iter().try_for_each(|(series, _)| this.push(series, &item, value.span))
            })
        })?;
        let Some((series, emptying)) = made else { return self.list(Vec::new(), span) };
        self.pending.splice(mark..mark, emptying);
        Ok(Value::Series(series))
    }

    /// `first(value for … where …)`, which is absent if nothing passes.
    pub fn first_passing(
        &mut self,
        value: &'a Expr,
        binders: &'a [Binder],
        filter: Option<&'a Expr>,
        span: Span,
    ) -> Lowered<Value> {
        let ((found, known), mut kept) =
            (self.var("found".into(), Role::Scratch, Ty::Bool, crate::ir::Interval::BOOL), None);
        self.pend(Stmt::Set(vec![(found, NodeId::FALSE)]));
        let visit = &mut |this: &mut Self| {
            let item = this.expr(value)?;
            if kept.is_none() {
                let form = this.form_of(&item, value.span)?;
                kept = Some((this.vars_for("first", Role::Scratch, &form), form));
            }
            let Some(((vars, _), form)) = &kept else { unreachable!("the first item has made them") };
            let parts = this.flatten(&item, form, "`first`", value.span)?;
            this.pend(Stmt::Set(vars.iter().copied().zip(parts).chain([(found, NodeId::TRUE)]).collect()));
            this.exit().into_iter().for_each(|exit| this.pend(exit));
            Ok(())
        };
        self.aside(span, |this| this.breakable(span, |this| this.each_passing(binders, filter, visit)))?;
        let value = kept.map_or(Term::int(NodeId::FALSE).into(), |((_, value), _)| value);
        Ok(self.where_known(value, known, span))
    }

    /// A value that is absent except where `known` holds. One that cannot be absent is an error elsewhere.
    pub fn where_known(&mut self, value: Value, known: NodeId, span: Span) -> Value {
        match value {
            Value::Term(term) => Term { known: self.nodes.and(term.known, known), ..term }.into(),
            _ if let Some(vector) = self.vector(&value) => {
                let known = self.nodes.and(vector.known, known);
                self.point(vector.cell, known)
            }
            _ => {
                self.present(Term { known, ..Term::bool(known) }, span);
                value
            }
        }
    }

    /// A list in rising order, of its own items or else of another list's.
    pub fn sorted(&mut self, (list, span): Operand, keys: Option<Operand>) -> Lowered<Value> {
        let items = self.as_series(list, span)?;
        let keys = keys.unwrap_or((list, span));
        let ranked = self.copy_of("keys", Role::Scratch, &[keys])?;
        let mut read = ranked.table.columns.clone();
        let change = match &ranked.table.form {
            // The last coordinate counts most, which is reading order.
            Form::Term(_) | Form::Character | Form::Point(_) => {
                Change::Rank(read.iter().rev().map(|column| column.list.clone()).collect())
            }
            Form::List(inner) if matches!(inner.form, Form::Term(_) | Form::Character) => {
                read.push(inner.columns[0].clone());
                Change::RankStretches(Box::new([0, 1, 2].map(|at| read[at].list.clone())))
            }
            form => {
                let message = format!("{} has no order to sort by", self.form_noun(form));
                let hint = "give a key for each item, as in `sorted(list, [v.size for v in list])`";
                return Err(self.advise(keys.1, message, hint));
            }
        };
        let is_matched = self.nodes.binary(Op::Eq, ranked.length, items.length);
        let is_unmatched = self.nodes.not(is_matched);
        self.forbid(is_unmatched, keys.1, "there must be one key for each item");
        let (order, sorted) = (
            self.series("order", Role::Scratch, Form::Term(Ty::Int), span),
            self.series("sorted", Role::Scratch, items.table.form.clone(), span),
        );
        self.edit(&order.table.columns[0], change, [ranked.length, NodeId::FALSE], &read, span);
        self.aside(span, |this| {
            let passes = this.passes(&Value::Series(order.clone()), span)?;
            this.each_item(&passes, span, |this, _, pass| {
                let position = this.row(&order.table, pass)[0];
                let index = this.nodes.binary(Op::Add, items.start, position);
                let parts = this.row(&items.table, index);
                this.push_parts(&sorted, parts, span);
                Ok(())
            })
        })?;
        Ok(Value::Series(sorted))
    }

    /// Whether a test holds for some item of a list, which is given with its position.
    pub fn any_item(
        &mut self,
        (list, span): Operand,
        test: impl FnOnce(&mut Self, Value, NodeId) -> Lowered<NodeId>,
    ) -> Lowered<NodeId> {
        let (found, read) = self.var("found".into(), Role::Scratch, Ty::Bool, crate::ir::Interval::BOOL);
        self.pend(Stmt::Set(vec![(found, NodeId::FALSE)]));
        let search = |this: &mut Self| {
            let passes = this.passes(list, span)?;
            this.each_item(&passes, span, |this, item, position| {
                let holds = test(this, item, position)?;
                let condition =
                    this.scalar(Term::bool(holds), "a search of a list that the run builds", span)?;
                let then = [Stmt::Set(vec![(found, NodeId::TRUE)])].into_iter().chain(this.exit()).collect();
                this.pend(Stmt::If { condition, then, otherwise: Vec::new() });
                Ok(())
            })
        };
        self.aside(span, |this| this.breakable(span, search)).map(|()| read)
    }

    /// Whether two lists or two texts have the same items.
    pub fn same_items(&mut self, a: Operand, b: Operand) -> Lowered<NodeId> {
        let (p, q) = (self.as_series(a.0, a.1)?, self.as_series(b.0, b.1)?);
        let is_as_long = self.nodes.binary(Op::Eq, p.length, q.length);
        let same = |this: &mut Self, position: NodeId| {
            let [p, q] = [&p, &q].map(|series| match this.item(series, position) {
                Value::Series(one) if p.is_text() && q.is_text() => {
                    Term::int(this.row(&one.table, one.start)[0]).into()
                }
                item => item,
            });
            this.descend(a.1, |this| this.equal(true, (&p, a.1), (&q, b.1)))
        };
        if p.is_text() != q.is_text() {
            return Err(self.mismatch(&self.noun(a.0), b.0, b.1));
        } else if let Some(length @ ..=SHORT) = self.nodes.value(p.length).or(self.nodes.value(q.length)) {
            return (0..length).try_fold(is_as_long, |all, position| {
                let position = self.nodes.constant(position);
                same(self, position).map(|same| self.nodes.and(all, same))
            });
        }
        let differs = |this: &mut Self, _, position| same(this, position).map(|same| this.nodes.not(same));
        let differ =
            self.guarded(is_as_long, |this| this.any_item((&Value::Series(p.clone()), a.1), differs))?;
        Ok(self.nodes.and_not(is_as_long, differ))
    }
}
