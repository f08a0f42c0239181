//! What kind of value a `var` or a list's item is, and how such a value is taken apart into numbers and put together.

use std::rc::Rc;

use super::{Column, Life, Series, Table};
use crate::grid::geometry::{AXES, AXIS_NAMES};
use crate::ir::List;
use crate::lang::check::decl::declared::Declared;
use crate::lang::check::prelude::*;

/// What a stored point holds. Two such add up, and one turns round, with no test for overflow.
pub const COORDINATES: Interval = Interval::new(-1_000_000_000_000_000_000, 1_000_000_000_000_000_000);
pub const POSITIONS: Interval = Interval::new(0, Limit::Items.most() as i64);
pub const CHARACTERS: Interval = Interval::new(0, char::MAX as i64);

#[derive(Clone, Debug, PartialEq)]
pub enum Form {
    Term(Ty),
    /// An item of a text.
    Character,
    /// With so many coordinates.
    Point(usize),
    Record(Vec<(Rc<str>, Form)>),
    /// A start and a length.
    List(Rc<Table>),
    /// A width, a height, and a start in this list of cells.
    Picture(VarId),
}

impl Form {
    /// The name, the type and the range of each number in a value of this name. Saves hold the names.
    pub fn parts(&self, name: &str, declared: &Declared) -> Vec<(String, Ty, Interval)> {
        let named = |parts: &[&str], range| {
            parts.iter().map(|part| (format!("{name}.{part}"), Ty::Int, range)).collect()
        };
        match self {
            &Self::Term(ty) => vec![(name.into(), ty, declared.range_of(ty))],
            Self::Character => vec![(name.into(), Ty::Int, CHARACTERS)],
            &Self::Point(axes) => named(&AXIS_NAMES[..axes], COORDINATES),
            Self::Record(members) => members
                .iter()
                .flat_map(|(member, form)| form.parts(&format!("{name}.{member}"), declared))
                .collect(),
            Self::List(_) => named(&["start", "length"], POSITIONS),
            Self::Picture(_) => named(&["width", "height", "start"], POSITIONS),
        }
    }
}

impl Checker<'_> {
    /// The form that would hold a value.
    pub fn form_of(&mut self, value: &Value, span: Span) -> Lowered<Form> {
        if let Some(vector) = self.vector(value).filter(|_| !matches!(value, Value::Term(_))) {
            let axes = vector.cell.iter().rposition(|&c| c != NodeId::FALSE).map_or(0, |last| last + 1);
            return Ok(Form::Point(axes.max(self.grid.shape.dimensions)));
        }
        Ok(match value {
            Value::Term(_) if self.vector(value).is_some() => Form::Point(self.grid.shape.dimensions),
            Value::Record(members) => {
                let form = |(name, value): &(Rc<str>, Value)| Ok((name.clone(), self.form_of(value, span)?));
                Form::Record(members.iter().map(form).collect::<Lowered<_>>()?)
            }
            Value::Series(series) if series.table.life == Life::Always => Form::List(series.table.clone()),
            _ if value.is_string() => Form::List(self.strings()),
            Value::Picture(_, cells) => Form::Picture(*cells),
            _ if value.is_sequence() && !value.is_term() => return Err(self.unnestable(span)),
            _ => Form::Term(self.as_term(value, "a bool, a number, an enum, a point or a list", span)?.ty),
        })
    }

    fn unnestable(&mut self, span: Span) -> crate::lang::check::Stop {
        let hint = "keep the parts in lists of their own, or one list of all the items and another of where each part starts";
        self.advise(
            span,
            "lists and texts within a list must all be strings, or all come from one constant list or one hole of the input",
            hint,
        )
    }

    pub fn form_noun(&self, form: &Form) -> String {
        match form {
            Form::Term(ty) => self.declared.type_noun(*ty),
            Form::Character => "a character".into(),
            Form::Point(_) => "a point".into(),
            Form::Record(members) => {
                format!("a record of {}", listed(members.iter().map(|member| quote(&member.0))))
            }
            Form::List(table) if table.form == Form::Character => "a text".into(),
            Form::List(_) => "a list".into(),
            Form::Picture(_) => "a grid".into(),
        }
    }

    /// A value's numbers, which are scalars that are not absent and fit the form.
    pub fn flatten(&mut self, value: &Value, form: &Form, what: &str, span: Span) -> Lowered<Vec<NodeId>> {
        match (form, value) {
            (&Form::Term(ty), _) => {
                let term = self.as_type(value, ty, span)?;
                Ok(vec![self.scalar(term, what, span)?])
            }
            (Form::Character, Value::Series(text)) if text.is_text() && text.length == NodeId::TRUE => {
                Ok(self.row(&text.table, text.start))
            }
            (Form::Character, Value::Text(text)) if let [only] = text.chars().collect::<Vec<_>>()[..] => {
                Ok(vec![self.nodes.constant(only as i64)])
            }
            (&Form::Point(axes), _) if let Some(vector) = self.vector(value) => {
                if vector.cell[axes..] != [NodeId::FALSE; AXES][axes..] {
                    return Err(self.fail(
                        span,
                        format!("this point has more than the {axes} coordinates that are kept here"),
                    ));
                }
                let coordinate = |&node: &NodeId| {
                    let node = self.scalar(Term { known: vector.known, ..Term::int(node) }, what, span)?;
                    let is_far = self.nodes.outside(node, COORDINATES);
                    self.forbid_with(
                        is_far,
                        Some(node),
                        problem(
                            "a point cannot keep the coordinate {}; the most is 10^18".into(),
                            span,
                            None,
                        ),
                    );
                    Ok(node)
                };
                vector.cell[..axes].iter().map(coordinate).collect()
            }
            (Form::Record(forms), Value::Record(members))
                if forms.iter().map(|form| &form.0).eq(members.iter().map(|member| &member.0)) =>
            {
                let parts = forms
                    .iter()
                    .zip(&**members)
                    .map(|(form, member)| self.flatten(&member.1, &form.1, what, span));
                Ok(parts.collect::<Lowered<Vec<_>>>()?.concat())
            }
            (Form::List(table), Value::Series(series)) if *table == series.table => {
                Ok(vec![series.start, series.length])
            }
            (Form::List(table), Value::Text(text)) if *table == self.strings() => {
                Ok(self.string(text).into())
            }
            (Form::List(_), Value::Cases(_)) if value.is_string() => {
                let chosen = Value::Series(self.as_series(value, span)?);
                self.flatten(&chosen, form, what, span)
            }
            (Form::List(_), _) if value.is_sequence() => Err(self.unnestable(span)),
            (Form::Picture(cells), Value::Picture(parts, own)) if cells == own => Ok(parts.to_vec()),
            _ => Err(self.mismatch(&self.form_noun(form), value, span)),
        }
    }

    /// The value that has these numbers. A character comes out as its code.
    pub fn assemble(&mut self, form: &Form, parts: &mut dyn Iterator<Item = NodeId>) -> Value {
        let mut next = || parts.next().expect("the form says how many there are");
        match form {
            &Form::Term(ty) => Term::new(next(), ty).into(),
            Form::Character => Term::int(next()).into(),
            &Form::Point(axes) => self.point(
                std::array::from_fn(|axis| if axis < axes { next() } else { NodeId::FALSE }),
                NodeId::TRUE,
            ),
            Form::Record(members) => Value::Record(
                members.iter().map(|(name, form)| (name.clone(), self.assemble(form, parts))).collect(),
            ),
            Form::List(table) => {
                Value::Series(Series { table: table.clone(), start: next(), length: next() })
            }
            &Form::Picture(cells) => Value::Picture([next(), next(), next()], cells),
        }
    }

    /// A form that holds all of some values, of which there is at least one.
    pub fn common_form(&mut self, items: &[Value], span: Span) -> Lowered<Form> {
        let mut form =
            self.form_of(items.iter().find(|item| !item.is_untyped()).unwrap_or(&items[0]), span)?;
        for item in items.iter().filter(|item| !item.is_untyped()) {
            form = match (form, self.form_of(item, span)?) {
                (Form::Point(axes), Form::Point(more)) => Form::Point(axes.max(more)),
                (Form::Term(Ty::Bool), other @ Form::Term(Ty::Int)) => other,
                (Form::Term(Ty::Bool | Ty::Int), other @ Form::Term(Ty::Decimal)) => other,
                (form, _) => form,
            };
        }
        Ok(form)
    }

    /// The table of some constants.
    pub fn fixed_table(&mut self, items: &[Value], span: Span) -> Lowered<Rc<Table>> {
        let (form, rows): (Form, Vec<Vec<i64>>) = match items.first() {
            None => (Form::Term(Ty::Int), Vec::new()),
            Some(first) if first.is_list() => {
                let lists: Vec<Vec<Value>> =
                    items.iter().map(|item| self.items(item, span)).collect::<Lowered<_>>()?;
                (
                    Form::List(self.descend(span, |this| this.fixed_table(&lists.concat(), span))?),
                    stretches(lists.iter().map(Vec::len)),
                )
            }
            Some(_) => {
                let form = self.common_form(items, span)?;
                let row = |item: &Value| {
                    let parts = self.flatten(item, &form, "a list", span)?;
                    parts.into_iter().map(|part| self.as_constant(&Term::int(part).into(), span)).collect()
                };
                let rows = items.iter().map(row).collect::<Lowered<_>>()?;
                (form, rows)
            }
        };
        let column = |at: usize| self.fixed_column(rows.iter().map(|row| row[at]).collect());
        let columns = (0..rows.first().map_or(1, Vec::len)).map(column).collect();
        Ok(Rc::new(Table { form, columns, life: Life::Always }))
    }

    /// A form from an earlier attempt at the file, as this attempt has it.
    pub fn renewed(&mut self, form: &Form) -> Form {
        match form {
            Form::List(table) if self.guesses.earlier_strings.contains(table) => Form::List(self.strings()),
            Form::List(table) => {
                let column = |column: &Column| match &column.list {
                    List::Fixed(items) => self.fixed_column(items.clone()),
                    &List::Held(var) => {
                        Column { length: self.nodes.add(crate::ir::Node::Length(var)), ..column.clone() }
                    }
                };
                let columns = table.columns.iter().map(column).collect();
                Form::List(Rc::new(Table { form: self.renewed(&table.form), columns, life: table.life }))
            }
            Form::Record(members) => {
                Form::Record(members.iter().map(|(name, form)| (name.clone(), self.renewed(form))).collect())
            }
            _ => form.clone(),
        }
    }

    pub fn fixed_column(&mut self, items: std::sync::Arc<[i64]>) -> Column {
        let range = items
            .iter()
            .map(|&item| Interval::exactly(item))
            .reduce(Interval::hull)
            .unwrap_or(Interval::BOOL);
        Column { length: self.nodes.constant(items.len() as i64), list: List::Fixed(items), range }
    }
}

/// The start and the length of each of some lists that lie end to end.
fn stretches(lengths: impl Iterator<Item = usize>) -> Vec<Vec<i64>> {
    let stretch =
        |end: &mut i64, length| Some(vec![std::mem::replace(end, *end + length as i64), length as i64]);
    lengths.scan(0, stretch).collect()
}
