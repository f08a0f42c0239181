//! What `a[i]` and `a.name` pick: a family's member, a list's item or slice, a cell, or a part of a point or a record.

use super::choice::Arm;
use crate::grid::geometry::{AXES, AXIS_NAMES};
use crate::lang::check::prelude::*;
use crate::lang::check::value::{Atom, Family, Key};
use crate::lang::syntax::{Expr, Name};

/// A longer list of constants is looked up in, if the index can reach all of it; and one longer than the second always.
pub const SHORT_LIST: [usize; 2] = [16, 256];

impl<'a> Checker<'a> {
    pub fn values_of(&mut self, exprs: &'a [Expr]) -> Lowered<Vec<(Value, Span)>> {
        exprs.iter().map(|expr| Ok((self.expr(expr)?, expr.span))).collect()
    }

    /// The constants of an index. A name that several enums share is read as in `like`.
    pub fn key(&mut self, index: &'a [Expr], like: Option<&Key>) -> Lowered<Key> {
        let values = self.values_of(index)?;
        self.as_key(&values, like)
    }

    fn as_key(&mut self, index: &[(Value, Span)], like: Option<&Key>) -> Lowered<Key> {
        let atom = |(at, (value, span)): (usize, &(Value, Span))| {
            self.as_atom_like(value, like.and_then(|key| key.get(at)), *span)
        };
        index.iter().enumerate().map(atom).collect()
    }

    /// The position of each member that an index may pick, and where it does.
    pub fn picks(&mut self, family: &Family, index: &'a [Expr], span: Span) -> Lowered<Vec<(NodeId, usize)>> {
        let index = self.values_of(index)?;
        if index.iter().all(|part| self.is_constant(&part.0)) {
            let key = self.as_key(&index, family.keys.first())?;
            return Ok(vec![(NodeId::TRUE, self.position(&family.keys, &key, span)?)]);
        }
        self.spend(family.keys.len(), Cost::Expression, span)?;
        let mut picks = Vec::new();
        for (position, key) in family.keys.iter().enumerate().filter(|(_, key)| key.len() == index.len()) {
            let mut when = NodeId::TRUE;
            for (atom, (value, place)) in key.iter().zip(&index) {
                let own = match atom {
                    &Atom::Number(ty, number) => Term::new(self.nodes.constant(number), ty).into(),
                    Atom::Offset(offset) => Value::Offset(*offset),
                    Atom::Text(text) => Value::Text(text.clone()),
                };
                if family.whole.is_some() && !matches!(atom, Atom::Offset(_)) && self.vector(value).is_some()
                {
                    let hint = "read a cell of it with `sample(…, p)`";
                    return Err(self.advise(*place, "an index of this search picks one of its states", hint));
                }
                let is_it = self.operate(
                    crate::lang::syntax::Operator::Equal,
                    (&own, *place),
                    (value, *place),
                    span,
                )?;
                let is_it = self.as_condition(&is_it, span)?;
                when = self.nodes.and(when, is_it);
            }
            picks.extend((when != NodeId::FALSE).then_some((when, position)));
        }
        let is_met =
            self.nodes.joined(Op::Or, &picks.iter().map(|pick| pick.0).collect::<Vec<_>>(), NodeId::FALSE);
        let (is_unmet, hint) = (
            self.nodes.not(is_met),
            family.whole.map(|_| "an index picks one of a search's states; `sample(…, p)` reads a cell"),
        );
        self.forbid_with(is_unmet, None, problem("no member has this index".into(), span, hint));
        if picks.is_empty() { Err(self.fail(span, "no member can have this index")) } else { Ok(picks) }
    }

    /// `mark` is where the checks of the indexed value begin.
    pub fn index(
        &mut self,
        (value, of): Operand,
        index: &'a [Expr],
        mark: usize,
        span: Span,
    ) -> Lowered<Value> {
        match (value, index) {
            (Value::Family(family), _) => {
                let picks = self.picks(family, index, span)?;
                self.choose(
                    picks
                        .into_iter()
                        .map(|(when, at)| Arm { when, value: family.members[at].into(), span })
                        .collect(),
                )
            }
            (&Value::Graph(id, None), _) => Ok(Value::Graph(id, Some(self.key(index, None)?))),
            _ if value.is_term() && !value.is_untyped() && !matches!(value, Value::Line(_)) => {
                self.cell_of((value, of), index, mark, span)
            }
            (_, [position]) if value.is_sequence() || self.vector(value).is_some() => {
                let at = self.expr(position)?;
                if let Value::Range(low, high) = at {
                    return self.part_of((value, of), [low, high], position.span);
                }
                let term = self.as_type(&at, Ty::Int, position.span)?;
                self.item_at((value, of), term, position.span)
            }
            _ if value.is_sequence() || self.vector(value).is_some() => {
                Err(self.fail(span, "this takes one index"))
            }
            _ => Err(self.mismatch("a family, a graph, a list or a field before `[`", value, of)),
        }
    }

    fn cell_of(
        &mut self,
        (value, of): Operand,
        index: &'a [Expr],
        mark: usize,
        span: Span,
    ) -> Lowered<Value> {
        let (term, checks) = (self.as_term(value, "", of)?, self.pending.split_off(mark));
        let cell = self.indexed_cell(index, span)?;
        let Some(cell) = cell.filter(|_| !self.nodes.facts(term.node).has_here) else {
            let hint = "one cell is read as `f[p]` with a point, or as `f[column, row]`";
            return Err(self.advise(
                span,
                format!("{} is not a family or a list, so its index must name a cell", self.quoted(of)),
                hint,
            ));
        };
        let mark = self.pending.len();
        self.pending.extend(checks);
        self.nodes.span = span;
        self.read_elsewhere(term, mark, |this, node| this.read_at(node, cell)).map(Value::Term)
    }

    pub fn item_at(&mut self, (list, of): Operand, position: Term, span: Span) -> Lowered<Value> {
        if let Some(vector) = self.vector(list) {
            return self.entry(
                &vector.cell.map(|node| Term { known: vector.known, ..Term::int(node) }.into()),
                position,
                span,
            );
        } else if let Some(item) = self.tabled_item(list, position, span) {
            return Ok(item);
        } else if matches!(list, Value::List(list) if list.is_flat) || !self.needs_loop(list, of)? {
            let items = if let Value::List(list) = list
                && list.is_flat
            {
                &list.items
            } else {
                &self.items(list, of)?
            };
            return if self.is_look_up(items, position) {
                self.look_up(items, position, span)
            } else {
                self.entry(items, position, span)
            };
        }
        let passes = self.passes(list, of)?;
        let position = self.position_in(position, passes.count, span)?;
        Ok(self.item_of(&passes, position))
    }

    /// An item of a stored list from its table, if it has one and the run decides the position.
    fn tabled_item(&mut self, list: &Value, position: Term, span: Span) -> Option<Value> {
        let Value::List(list) = list else { return None };
        let is_scalar = !self.nodes.is_field(position.node) && !self.nodes.is_field(position.known);
        let (origin, table) = list.stored.as_ref().filter(|_| is_scalar && self.fixed(position).is_none())?;
        self.guesses.indexed.insert(*origin);
        let (table, index) = (table.as_ref()?, self.within_list(position, list.items.len(), span));
        let range = |item: &Value| {
            if let Value::Term(term) = item { Some(self.nodes.range(term.node)) } else { None }
        };
        Some(match (list.items.iter().filter_map(range).reduce(Interval::hull), self.item(table, index)) {
            (Some(range), Value::Term(term)) => {
                Term { node: self.nodes.clamped(term.node, range), ..term }.into()
            }
            (_, point) => point,
        })
    }

    /// Whether a look-up gives just what a case for each item would, and is worth more.
    fn is_look_up(&mut self, items: &[Value], position: Term) -> bool {
        let is_whole = self.nodes.range(position.node).covers(Interval::new(0, items.len() as i64 - 1));
        items.len() > SHORT_LIST[usize::from(!is_whole)]
            && self.fixed(position).is_none()
            && items.iter().all(|item| matches!(item, Value::Term(term) if self.fixed(*term).is_some() && term.ty != Ty::Decimal))
            && self.is_uniform(position.node)
    }

    fn look_up(&mut self, items: &[Value], position: Term, span: Span) -> Lowered<Value> {
        self.spend(items.len(), Cost::Glance, span)?;
        let series = crate::lang::check::series::Series::whole(self.fixed_table(items, span)?);
        let index = self.within_list(position, items.len(), span);
        Ok(self.item(&series, index))
    }

    /// The items from one position to another.
    fn part_of(&mut self, (list, of): Operand, ends @ [low, high]: [Term; 2], span: Span) -> Lowered<Value> {
        if let (Some(low), Some(high), true) =
            (self.fixed(low), self.fixed(high), list.is_list() && !self.needs_loop(list, of)?)
        {
            let items = self.items(list, of)?;
            let part = (low..=high).map(|at| {
                let at = self.int(at);
                self.entry(&items, at, span)
            });
            let part = part.collect::<Lowered<_>>()?;
            return self.list(part, span);
        }
        let series = self.as_series(list, of)?;
        self.slice(&series, ends, span).map(Value::Series)
    }

    /// The names of a value's parts, and those parts.
    pub fn members_of(&mut self, value: &Value) -> Vec<(std::rc::Rc<str>, Value)> {
        match (value, self.vector(value)) {
            (Value::Record(members), _) => members.to_vec(),
            (_, Some(vector)) => (0..AXES)
                .map(|axis| {
                    (
                        AXIS_NAMES[axis].into(),
                        Term { known: vector.known, ..Term::int(vector.cell[axis]) }.into(),
                    )
                })
                .collect(),
            _ => Vec::new(),
        }
    }

    pub fn member(&mut self, (value, of): Operand, name: &Name) -> Lowered<Value> {
        let members = self.members_of(value);
        match members.iter().find(|member| *member.0 == name.text) {
            Some(member) => Ok(member.1.clone()),
            None if members.is_empty() => Err(self.mismatch("a point or a record before `.`", value, of)),
            None => {
                let hint = suggest(&name.text, members.iter().map(|member| &*member.0));
                Err(self.advise(name.span, format!("{} has no {}", self.quoted(of), quote(&name.text)), hint))
            }
        }
    }
}
