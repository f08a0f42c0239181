//! Lists and ranges: making them, spelling out their items, and testing membership.

use std::rc::Rc;

use rustc_hash::FxHashSet;

use crate::lang::check::prelude::*;
use crate::lang::check::scope::Within;
use crate::lang::check::value::{Atom, Key, Keys, List};
use crate::lang::syntax::{Binder, Expr, Operator};

/// A range whose ends the run decides, or one value as both ends.
type Varying = (Term, Term);

impl<'a> Checker<'a> {
    pub fn list(&mut self, items: Vec<Value>, span: Span) -> Lowered<Value> {
        let (weight, height) = Value::bulk_of(items.iter());
        self.within(Limit::Entries, weight as u128, span)?;
        self.within(Limit::Depth, height as u128, span)?;
        self.spend(weight, Cost::Item, span)?;
        let is_flat = !items.iter().any(|item| matches!(item, Value::Range(..)));
        Ok(Value::List(Rc::new(List { items, weight, height, is_flat, stored: None })))
    }

    pub fn list_of(
        &mut self,
        value: &'a Expr,
        binders: &'a [Binder],
        filter: Option<&'a Expr>,
        span: Span,
    ) -> Lowered<Value> {
        let (mut items, mark, ordinal) = (Vec::new(), self.pending.len(), self.draws.ordinal);
        if self.spell_out(value, binders, filter, &mut items)? {
            return self.list(items, span);
        }
        self.pending.truncate(mark);
        self.draws.ordinal = ordinal;
        self.comprehension(value, binders, filter, span)
    }

    /// Adds a comprehension's items, unless it turns out that the run decides which there are.
    fn spell_out(
        &mut self,
        value: &'a Expr,
        binders: &'a [Binder],
        filter: Option<&'a Expr>,
        items: &mut Vec<Value>,
    ) -> Lowered<bool> {
        let [binder, rest @ ..] = binders else {
            let is_kept = filter.map_or(Ok(NodeId::TRUE), |filter| self.condition(filter))?;
            if is_kept == NodeId::TRUE {
                items.push(self.expr(value)?);
            }
            return Ok(self.nodes.value(is_kept).is_some());
        };
        let (list, span) = (self.expr(&binder.list)?, binder.list.span);
        if self.context.within != Within::Declaration && self.needs_loop(&list, span)? {
            return Ok(false);
        }
        for item in self.items(&list, span)? {
            if !self.with_item(&binder.name, item, |this| this.spell_out(value, rest, filter, items))? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// The two ends of a constant range.
    pub fn ends(&mut self, low: Term, high: Term, span: Span) -> Lowered<Interval> {
        Ok(Interval::new(self.as_constant(&low.into(), span)?, self.as_constant(&high.into(), span)?))
    }

    /// How many items a list has, without spelling them out.
    pub fn length(&mut self, list: &Value, span: Span) -> Lowered<u128> {
        Ok(match list {
            &Value::Range(low, high) => {
                let range = self.ends(low, high, span)?;
                (i128::from(range.high) - i128::from(range.low) + 1).max(0) as u128
            }
            Value::List(list) if list.is_flat => list.items.len() as u128,
            Value::List(list) => {
                self.spend(list.items.len(), Cost::Item, span)?;
                let length =
                    |item: &Value| if let Value::Range(..) = item { self.length(item, span) } else { Ok(1) };
                list.items.iter().map(length).sum::<Lowered<u128>>()?
            }
            Value::Area(area) => area.count() as u128,
            &Value::Order(order) => self.declared.orders[order].items.len() as u128,
            _ => return Err(self.mismatch("a list", list, span)),
        })
    }

    /// Every item of a list.
    pub fn items(&mut self, list: &Value, span: Span) -> Lowered<Vec<Value>> {
        let length = self.length(list, span)?;
        self.within(Limit::Entries, length, span)?;
        self.spend(length as usize, Cost::Item, span)?;
        let mut items = Vec::with_capacity(length as usize);
        match list {
            Value::Area(area) => items.extend(area.offsets().map(Value::Offset)),
            &Value::Order(order) => {
                let assumed = self.context.rotations.iter().find(|pair| pair.0 == order).map(|pair| pair.1);
                let is_unrotated = self.context.within == Within::Declaration;
                items.extend_from_slice(&self.declared.orders[order].items);
                items.rotate_left(assumed.or(is_unrotated.then_some(0)).ok_or(Stop::Rotation(order))?);
            }
            _ => {
                for item in
                    if let Value::List(list) = list { &list.items[..] } else { std::slice::from_ref(list) }
                {
                    if let &Value::Range(low, high) = item {
                        let range = self.ends(low, high, span)?;
                        items.extend((range.low..=range.high).map(|number| Value::Term(self.int(number))));
                    } else {
                        items.push(item.clone());
                    }
                }
            }
        }
        Ok(items)
    }

    /// The items of a list, but with its ranges kept whole.
    fn parts(&mut self, (list, span): Operand) -> Lowered<Vec<Value>> {
        match list {
            Value::List(list) => self.spend(list.items.len(), Cost::Item, span).map(|()| list.items.clone()),
            Value::Range(..) => Ok(vec![list.clone()]),
            _ => self.items(list, span),
        }
    }

    /// `a + b` or `a - b`.
    pub fn combine(&mut self, is_sum: bool, a: Operand, b: Operand, span: Span) -> Lowered<Value> {
        if matches!(a.0, Value::Area(_)) || (is_sum && matches!(b.0, Value::Area(_))) {
            return self.combine_areas(is_sum, a, b, span);
        }
        if is_sum {
            let items = [self.parts(a)?, self.parts(b)?].concat();
            return self.list(items, span);
        }
        let removed = self.items(b.0, b.1)?;
        let removed: FxHashSet<Atom> =
            removed.iter().map(|item| self.as_atom(item, b.1)).collect::<Lowered<_>>()?;
        let mut kept = Vec::new();
        for item in self.items(a.0, a.1)? {
            kept.extend((!removed.contains(&self.as_atom(&item, a.1)?)).then_some(item));
        }
        self.list(kept, span)
    }

    /// A list's constants as intervals, and its other items.
    pub fn members(&mut self, ty: Ty, list: Operand) -> Lowered<(Vec<Interval>, Vec<Varying>)> {
        let (mut fixed, mut varying) = (Vec::new(), Vec::new());
        for part in self.parts(list)? {
            let (low, high) = match (&part, ty) {
                (&Value::Range(low, high), Ty::Bool | Ty::Int) => (low, high),
                (Value::Range(..), Ty::Decimal) => return Err(self.decimal_range(list.1)),
                _ => self
                    .as_type(&part, if ty == Ty::Bool { Ty::Int } else { ty }, list.1)
                    .map(|term| (term, term))?,
            };
            match (self.fixed(low), self.fixed(high)) {
                (Some(low), Some(high)) => fixed.extend((low <= high).then_some(Interval::new(low, high))),
                _ => varying.push((low, high)),
            }
        }
        Ok((fixed, varying))
    }

    /// Where a value is one of a list's items.
    pub fn contains(&mut self, value: Operand, list: Operand) -> Lowered<NodeId> {
        let mut tests = Vec::new();
        match (value.0, list.0) {
            (Value::Offset(offset), Value::Area(area)) => {
                self.spend(area.runs.len(), Cost::Glance, list.1)?;
                let is_in = area.runs.iter().any(|(start, length)| {
                    start[1..] == offset[1..] && (start[0]..start[0] + length).contains(&offset[0])
                });
                tests.extend(is_in.then_some(NodeId::TRUE));
            }
            (_, Value::Series(_) | Value::Text(_) | Value::Line(_) | Value::Cells(_)) => {
                return self.any_item(list, |this, item, _| this.equal(true, (&item, list.1), value));
            }
            (
                Value::Offset(_) | Value::Text(_) | Value::Point(_) | Value::Series(_) | Value::Record(_),
                _,
            ) => {
                for item in self.parts(list)? {
                    tests.push(self.equal(true, value, (&item, list.1))?);
                }
            }
            _ => {
                let term = self.as_term(value.0, "a value that can be compared", value.1)?;
                let (fixed, varying) = self.members(term.ty, list)?;
                let is_in = match fixed[..] {
                    [only] if only.low == only.high => self.nodes.with_constant(Op::Eq, term.node, only.low),
                    _ => self.nodes.member(term.node, fixed),
                };
                tests.push(self.nodes.and(is_in, term.known));
                for (low, high) in varying {
                    tests.push(if low.node == high.node {
                        self.equal(true, (&term.into(), value.1), (&low.into(), list.1))?
                    } else {
                        let from = self.numbers(Operator::AtLeast, term, low, list.1).node;
                        let to = self.numbers(Operator::AtMost, term, high, list.1).node;
                        self.nodes.and(from, to)
                    });
                }
            }
        }
        Ok(self.nodes.joined(Op::Or, &tests, NodeId::FALSE))
    }

    /// Where a key is among those of a family or a graph.
    pub fn position(&mut self, keys: &Keys, key: &Key, span: Span) -> Lowered<usize> {
        keys.get_index_of(key).ok_or_else(|| {
            let spell = |key: &Key| quote(&format!("[{}]", self.declared.spell_key(key)));
            let hint = match keys.first() {
                Some(first) if !first.is_empty() => {
                    format!("the indices are {}", listed(keys.iter().map(spell)))
                }
                _ => "it has no index".into(),
            };
            self.advise(span, format!("there is no index {}", spell(key)), hint)
        })
    }
}
