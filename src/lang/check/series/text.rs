//! Texts, which during the run are lists of characters, and how any value is spelt into one.

use std::rc::Rc;

use super::form::Form;
use super::{Life, Series, Table};
use crate::ir::Change;
use crate::lang::check::prelude::*;

impl Checker<'_> {
    pub fn fixed_text(&mut self, text: &str) -> Series {
        let columns = vec![self.fixed_column(text.chars().map(|character| character as i64).collect())];
        Series::whole(Rc::new(Table { form: Form::Character, columns, life: Life::Always }))
    }

    /// The characters of every string that is an item of a list. With one table for all, any fits in any such list.
    pub fn strings(&mut self) -> Rc<Table> {
        if let Some(table) = &self.guesses.table {
            return table.clone();
        }
        let all: String =
            self.guesses.strings.keys().take(self.guesses.known_strings).map(|text| &**text).collect();
        // No constant text has this last character, so no other table equals this one.
        let columns =
            vec![self.fixed_column(all.chars().map(|character| character as i64).chain([0xd800]).collect())];
        self.guesses
            .table
            .insert(Rc::new(Table { form: Form::Character, columns, life: Life::Always }))
            .clone()
    }

    /// A string's start and length among those.
    pub fn string(&mut self, text: &Rc<str>) -> [NodeId; 2] {
        let end = self.guesses.strings.last().map_or(0, |(_, [start, length])| start + length);
        let stretch =
            *self.guesses.strings.entry(text.clone()).or_insert_with(|| [end, text.chars().count() as i64]);
        stretch.map(|part| self.nodes.constant(part))
    }

    /// The text of some values, with `between` parting them.
    pub fn text(&mut self, values: &[Operand], between: &str, span: Span) -> Lowered<Series> {
        self.in_run("a list or a text that the run builds", span)?;
        let text = self.series("text", Role::Scratch, Form::Character, span);
        self.spell_all(&text, values, between).map(|()| text)
    }

    fn spell_all(&mut self, text: &Series, values: &[Operand], between: &str) -> Lowered<()> {
        for (position, &(value, span)) in values.iter().enumerate() {
            if position > 0 && !between.is_empty() {
                self.append(text, &Value::Text(between.into()), span)?;
            }
            self.descend(span, |this| this.spell_into(text, value, span))?;
        }
        Ok(())
    }

    fn spell_into(&mut self, text: &Series, value: &Value, span: Span) -> Lowered<()> {
        let all = |this: &mut Self, values: Vec<Value>, between: &str| {
            this.spell_all(text, &values.iter().map(|value| (value, span)).collect::<Vec<_>>(), between)
        };
        match value {
            Value::Text(_) => self.append(text, value, span),
            Value::Series(series) if series.is_text() => self.append(text, value, span),
            _ if self.vector(value).is_some() => {
                let form = self.form_of(value, span)?;
                let parts = self.flatten(value, &form, "a point that is printed", span)?;
                all(self, parts.into_iter().map(|part| Term::int(part).into()).collect(), ",")
            }
            Value::Record(members) => all(self, members.iter().map(|member| member.1.clone()).collect(), " "),
            Value::Cases(cases) if !value.is_untyped() && !value.is_decimal() => {
                cases.iter().try_for_each(|(when, case)| {
                    self.scalar(Term::bool(*when), "a text", span)?;
                    self.guarded(*when, |this| this.spell_into(text, case, span))
                })
            }
            _ if value.is_sequence() => self.aside(span, |this| {
                let passes = this.passes(value, span)?;
                this.each_item(&passes, span, |this, item, position| {
                    let is_simple = matches!(item, Value::Term(_)) && this.vector(&item).is_none();
                    let (is_later, between) = (
                        this.nodes.binary(Op::Lt, NodeId::FALSE, position),
                        if is_simple { "," } else { " " },
                    );
                    this.guarded(is_later, |this| this.append(text, &Value::Text(between.into()), span))?;
                    this.spell_into(text, &item, span)
                })
            }),
            _ => {
                let term = self.as_term(value, "a value that can be printed", span)?;
                let (node, ty) = (self.scalar(term, "a text", span)?, self.declared.shown_type(term.ty));
                self.edit(&text.table.columns[0], Change::Spell(ty), [node, NodeId::FALSE], &[], span);
                Ok(())
            }
        }
    }
}
