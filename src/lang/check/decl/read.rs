//! `read` and `words`: each template becomes the pieces that a line must fit, and the lists that take what it holds.

use std::rc::Rc;

use crate::ir::section::{Content, Filling, Hole, Piece, Section};
use crate::ir::{List, Type};
use crate::lang::check::prelude::*;
use crate::lang::check::series::form::{CHARACTERS, Form, POSITIONS};
use crate::lang::check::series::{Column, Life, Series, Table};
use crate::lang::syntax::{File, Name, Read, StmtKind, Text, Words};

const TYPES: [&str; 5] = ["int", "digit", "point", "cell", "word"];

/// What a hole or a template gives: its form, and the columns that hold it.
type Given = (Form, Vec<Column>);

fn lists(columns: &[Column]) -> Vec<VarId> {
    columns
        .iter()
        .filter_map(|column| if let List::Held(var) = column.list { Some(var) } else { None })
        .collect()
}

fn table((form, columns): Given) -> Rc<Table> {
    Rc::new(Table { form, columns, life: Life::Always })
}

impl<'a> Checker<'a> {
    pub fn declare_reads(&mut self, file: &'a File) -> Vec<Section> {
        let (mut sections, mut tables) = (Vec::<Section>::new(), Vec::<&'a Words>::new());
        for statement in &file.statements {
            let StmtKind::Words(words) = &statement.kind else { continue };
            if let Some(first) = tables.iter().find(|other| other.name.text == words.name.text) {
                self.clash(
                    format!("{} is declared twice", quote(&words.name.text)),
                    words.name.span,
                    first.name.span,
                );
            }
            let _ = self.words(words, "");
            tables.push(words);
        }
        for statement in &file.statements {
            let (StmtKind::Read(read), span) = (&statement.kind, statement.span) else { continue };
            let is_last = |section: &&Section| matches!(section.content, Content::Grids { .. });
            let is_grid =
                |section: &&Section| matches!((&section.content, &**read), (Content::Grid, Read::Grid));
            if let Some(grids) = sections.iter().find(is_last).map(|section| section.span) {
                self.blame_with(
                    span,
                    crate::base::Diagnostic::error("no section is left to read"),
                    &[(grids, "this takes all that remain")],
                );
            } else if let Some(first) = sections.iter().find(is_grid).map(|section| section.span) {
                self.clash("the file has `read grid` twice".into(), span, first);
            }
            let content = match &**read {
                Read::Grid => Some(Content::Grid),
                Read::Grids(name) => Some(self.grids(name)),
                Read::Text { name, template, is_lines } => {
                    let read = self.template(name, template, &tables).ok();
                    let all = read.as_ref().map(|(_, given)| Series::whole(table(given.clone())));
                    let value =
                        all.map(
                            |all| if *is_lines { Value::Series(all) } else { self.item(&all, NodeId::FALSE) },
                        );
                    self.bind(name, value, Home::Stored);
                    read.map(|(pieces, _)| Content::Text { pieces, is_lines: *is_lines })
                }
            };
            sections.extend(content.map(|content| Section { content, span }));
        }
        sections
    }

    fn kept_columns(&mut self, name: &str, form: &Form) -> Vec<Column> {
        self.columns(name, Role::Kept, form)
    }

    fn grids(&mut self, name: &Name) -> Content {
        let states = Interval::new(0, self.declared.legend.len() as i64 - 1);
        let cells = lists(&[self.column(format!("{}.cells", name.text), Role::Kept, Type::Int, states)])[0];
        for part in ["numbered", "numbers"] {
            self.column(format!("{}.{part}", name.text), Role::Kept, Type::Int, Interval::FULL);
        }
        let (form, columns) = (Form::Picture(cells), self.kept_columns(&name.text, &Form::Picture(cells)));
        let frames = lists(&columns).try_into().expect("a picture has three parts");
        self.bind(name, Some(Value::Series(Series::whole(table((form, columns))))), Home::Stored);
        Content::Grids { frames, cells }
    }

    /// A template with one hole gives that hole's value, and one with more a record.
    fn template(
        &mut self,
        name: &Name,
        template: &Text,
        tables: &[&'a Words],
    ) -> Lowered<(Vec<Piece>, Given)> {
        let (mut pieces, mut members, mut columns) = (Vec::new(), Vec::<(Rc<str>, Form)>::new(), Vec::new());
        let (span, mut rest, mut literal) = (template.span, template.value.as_str(), String::new());
        while let Some(first) = rest.chars().next() {
            if let Some(after) = rest.strip_prefix("{{").or(rest.strip_prefix("}}")) {
                (rest, literal) = (after, literal + &first.to_string());
            } else if let Some(after) = rest.strip_prefix("...") {
                let mut holes = Vec::new();
                while let Some(Piece::Hole(hole)) = pieces.pop_if(|piece| matches!(piece, Piece::Hole(_))) {
                    holes.insert(0, hole);
                }
                let group = members.split_off(members.len() - holes.len());
                let (member, item) = match &group[..] {
                    [] => {
                        let hint = "`{n}, ...` repeats a number, with `, ` between";
                        return Err(self.advise(span, "`...` must follow a hole", hint));
                    }
                    [only] => only.clone(),
                    [first, ..] => (first.0.clone(), Form::Record(group.clone())),
                };
                let own = columns
                    .split_off(columns.len() - holes.iter().map(|hole| hole.lists.len()).sum::<usize>());
                members.push((member.clone(), Form::List(table((item, own)))));
                let extent = [".start", ".length"].map(|part| {
                    self.column(format!("{}.{member}..{part}", name.text), Role::Kept, Type::Int, POSITIONS)
                });
                let [start, length] = lists(&extent)[..] else { unreachable!("there are two") };
                pieces.push(Piece::Repeat {
                    holes,
                    separator: std::mem::take(&mut literal),
                    extent: [start, length],
                });
                columns.extend(extent);
                rest = after;
            } else if first == '{' {
                let Some((inside, after)) = rest[1..].split_once('}') else {
                    return Err(self.advise(
                        span,
                        "a hole of this template has no `}`",
                        "write `{{` for a brace itself",
                    ));
                };
                let (member, ty) = inside
                    .split_once(':')
                    .map_or((inside.trim(), "int"), |(member, ty)| (member.trim(), ty.trim()));
                if !member.starts_with(|c: char| !c.is_ascii_digit())
                    || !member.chars().all(|c| c.is_alphanumeric() || c == '_')
                {
                    return Err(self.advise(
                        span,
                        format!("the hole {} needs a name", quote(&format!("{{{inside}}}"))),
                        "write `{n}` for a number, or `{p: point}`",
                    ));
                } else if members.iter().any(|other| *other.0 == *member) {
                    return Err(self.fail(span, format!("this template has {} twice", quote(member))));
                }
                let (filling, (form, own)) =
                    self.hole(&format!("{}.{member}", name.text), ty, tables, span)?;
                pieces.extend((!literal.is_empty()).then(|| Piece::Literal(std::mem::take(&mut literal))));
                pieces.push(Piece::Hole(Hole { filling, lists: lists(&own) }));
                members.push((member.into(), form));
                columns.extend(own);
                rest = after;
            } else {
                literal.push(first);
                rest = &rest[first.len_utf8()..];
            }
        }
        pieces.extend((!literal.is_empty()).then_some(Piece::Literal(literal)));
        match members.len() {
            0 => Err(self.advise(
                span,
                "this template has no hole",
                "write `{n}` for a number, or `{p: point}`",
            )),
            1 => Ok((pieces, (members.remove(0).1, columns))),
            _ => Ok((pieces, (Form::Record(members), columns))),
        }
    }

    fn hole(&mut self, name: &str, ty: &str, tables: &[&'a Words], span: Span) -> Lowered<(Filling, Given)> {
        let mut plain = |filling, form: Form| Ok((filling, (form.clone(), self.kept_columns(name, &form))));
        match ty {
            _ if let Some(words) = tables.iter().find(|words| words.name.text == ty) => {
                self.words(words, name)
            }
            "int" => plain(Filling::Numbers, Form::Term(Ty::Int)),
            "point" => {
                let form = Form::Point(self.grid.shape.dimensions);
                Ok((Filling::Numbers, (form.clone(), self.kept_columns(name, &form))))
            }
            "digit" => Ok(self.choice(
                name,
                "a digit".into(),
                Form::Term(Ty::Int),
                (0..10).map(|n| (n.to_string(), vec![n])).collect(),
            )),
            "word" => {
                let letters = vec![self.column(format!("{name}.letters"), Role::Kept, Type::Int, CHARACTERS)];
                let (filling, form) =
                    (Filling::Word(lists(&letters)[0]), Form::List(table((Form::Character, letters))));
                Ok((filling, (form.clone(), self.kept_columns(name, &form))))
            }
            "cell" => self.cell_hole(name, span),
            _ => {
                let hint =
                    suggest(ty, TYPES.into_iter().chain(tables.iter().map(|words| words.name.text.as_str())));
                Err(self.advise(span, format!("unknown kind of hole {}", quote(ty)), hint))
            }
        }
    }

    /// A character gives its value in the one layer that the legend names, or else a record of them all.
    fn cell_hole(&mut self, name: &str, span: Span) -> Lowered<(Filling, Given)> {
        let (legend, slots) = (&self.declared.legend, &self.out.slots);
        let named: std::collections::BTreeSet<SlotId> =
            legend.iter().flat_map(|entry| &entry.values).map(|pair| pair.0).collect();
        let ty = |ty: &Type| match ty {
            Type::Enum(names) => Ty::Enum(self.declared.enums.get_index_of(names).unwrap_or_default() as u32),
            _ => {
                if *ty == Type::Bool {
                    Ty::Bool
                } else {
                    Ty::Int
                }
            }
        };
        let mut members: Vec<(Rc<str>, Form)> = named
            .iter()
            .map(|slot| &slots[slot.index()])
            .map(|slot| (slot.name.as_str().into(), Form::Term(ty(&slot.ty))))
            .collect();
        let entries = legend.iter().map(|entry| {
            let value = |slot: &SlotId| {
                entry
                    .values
                    .iter()
                    .find(|pair| pair.0 == *slot)
                    .map_or(slots[slot.index()].blank(), |pair| pair.1)
            };
            (entry.glyph.character.to_string(), named.iter().map(value).collect())
        });
        let entries: Vec<(String, Vec<i64>)> = entries.collect();
        let form = match members.len() {
            0 => {
                return Err(
                    self.fail(span, "a `cell` is a character of the legend, and this legend names no layer")
                );
            }
            1 => members.remove(0).1,
            _ => Form::Record(members),
        };
        Ok(self.choice(name, one_of(&entries), form, entries))
    }

    /// With no name, this only checks the table.
    fn words(&mut self, words: &'a Words, name: &str) -> Lowered<(Filling, Given)> {
        let (mut values, mut seen) = (Vec::new(), rustc_hash::FxHashMap::default());
        for (word, value) in &words.entries {
            if word.value.trim().is_empty() {
                return Err(self.fail(word.span, "a word cannot be empty"));
            } else if let Some(first) = seen.insert(&word.value, word.span) {
                return Err(self.clash(
                    format!("the table has {} twice", quote(&word.value)),
                    word.span,
                    first,
                ));
            }
            values.push(self.declaring(value.span, |this| this.settled(value))?);
        }
        if values.is_empty() {
            return Err(self.fail(words.name.span, "this table has no words"));
        }
        let fixed = self.declaring(words.name.span, |this| this.fixed_table(&values, words.name.span))?;
        let row = |at: usize| {
            fixed
                .columns
                .iter()
                .filter_map(
                    |column| if let List::Fixed(items) = &column.list { Some(items[at]) } else { None },
                )
                .collect()
        };
        let entries: Vec<_> =
            words.entries.iter().enumerate().map(|(at, entry)| (entry.0.value.clone(), row(at))).collect();
        match name {
            "" => Ok((Filling::Numbers, (fixed.form.clone(), Vec::new()))),
            _ => Ok(self.choice(name, one_of(&entries), fixed.form.clone(), entries)),
        }
    }

    /// A hole for one of some words. Its lists have just the range of what those give.
    fn choice(
        &mut self,
        name: &str,
        noun: String,
        form: Form,
        mut entries: Vec<(String, Vec<i64>)>,
    ) -> (Filling, Given) {
        let parts = form.parts(name, &self.declared);
        let column = |(at, (name, ty, _)): (usize, (String, Ty, Interval))| {
            let range = entries.iter().map(|entry| Interval::exactly(entry.1[at])).reduce(Interval::hull);
            self.column(name, Role::Kept, self.declared.shown_type(ty), range.unwrap_or(Interval::BOOL))
        };
        let columns = parts.into_iter().enumerate().map(column).collect();
        entries.sort_by_key(|entry| std::cmp::Reverse(entry.0.len()));
        (Filling::Choice(noun, entries), (form, columns))
    }
}

fn one_of(entries: &[(String, Vec<i64>)]) -> String {
    format!("one of {}", listed(entries.iter().map(|entry| quote(&entry.0))))
}
