//! Assignment, and the statements that give a name its value.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::ir::note::Event;
use crate::ir::{Action, Stmt};
use crate::lang::check::emit::store::Storing;
use crate::lang::check::prelude::*;
use crate::lang::check::value::Family;
use crate::lang::resolve::names::{Kind, Target};
use crate::lang::syntax::{Assign, Expr, ExprKind, Name};

/// Something that can be written, with its present value.
#[derive(Clone)]
pub enum Place {
    Layer(SlotId, Term),
    /// The slot of the first member.
    Family(SlotId, Rc<Family>),
    Var(VarId, Term),
}

/// The parts of one simultaneous assignment.
#[derive(Default)]
pub struct Writes {
    pub layers: Vec<(SlotId, NodeId)>,
    pub vars: Vec<(VarId, Term)>,
    /// These write cells and lists, from values that the other parts do not change.
    pub later: Vec<Stmt>,
    /// Where each is named, by its present value. A layer with one value has nothing to clash over.
    named: FxHashMap<NodeId, Span>,
}

impl<'a> Checker<'a> {
    pub fn place(&mut self, target: &'a Expr) -> Lowered<Place> {
        let (base, index) = match &target.kind {
            ExprKind::Index(base, index) => (&**base, Some(index)),
            _ => (target, None),
        };
        let ExprKind::Name(name) = &base.kind else {
            return Err(self.fail(target.span, "expected a layer or a `var`"));
        };
        let id = match self.names.target(name) {
            Target::Declared(id) => id,
            Target::Unknown => return Err(Stop::Failed),
            Target::Builtin(_) => {
                let hint = format!("declare your own with `layer {0}` or `var {0} = 0`", name.text);
                let message = format!("`{}` is built in, so it cannot change", name.text);
                return Err(self.advise(name.span, message, hint));
            }
        };
        let declaration = self.names.declarations[id];
        if !matches!(declaration.kind, Kind::Layer(_) | Kind::Var) {
            let hint = match declaration.kind {
                Kind::Argument => {
                    "an argument is a copy; to let a def write one of several layers, pass an index into a family"
                }
                _ => "only a layer or a `var` can",
            };
            let error = Diagnostic::error(format!(
                "{} is {}, so it cannot change",
                quote(&name.text),
                declaration.kind.noun()
            ));
            let declared = (declaration.name.span, "declared here");
            return Err(self.blame_with(name.span, error.with_hint(hint), &[declared]));
        }
        let bound = self.bound(id, name.span)?;
        match (bound.home, bound.value, index) {
            (Home::Layer(slot), Value::Term(term), None) => Ok(Place::Layer(slot, term)),
            (Home::Var(var), Value::Term(term), None) => Ok(Place::Var(var, term)),
            (Home::Layer(first), Value::Family(family), None) => Ok(Place::Family(first, family)),
            (Home::Layer(first), Value::Family(family), Some(index)) => {
                let key = self.key(index, family.keys.first())?;
                let position = self.position(&family.keys, &key, target.span)?;
                Ok(Place::Layer(SlotId(first.0 + position as u32), family.members[position]))
            }
            _ => {
                Err(self
                    .fail(target.span, format!("{} is not a family, so it has no index", quote(&name.text))))
            }
        }
    }

    pub fn assign(&mut self, assign: &'a Assign, span: Span) -> Lowered<()> {
        if assign.targets.len() != assign.values.len() {
            let (targets, values) =
                (counted(assign.targets.len(), "target"), counted(assign.values.len(), "value"));
            return Err(self.fail(span, format!("this assignment has {targets} but {values}")));
        }
        let mut writes = Writes::default();
        self.each(&assign.each, &mut |this| {
            let mut keep = NodeId::TRUE;
            if let Some(filter) = &assign.filter {
                keep = this.condition(filter)?;
                this.observe(filter.span, keep, NodeId::TRUE);
            }
            let mut pairs = assign.targets.iter().zip(&assign.values).filter(|_| keep != NodeId::FALSE);
            this.guarded(keep, |this| {
                pairs.try_for_each(|pair| this.assign_one(assign, pair, keep, &mut writes))
            })
        })?;
        self.trace_statement(span, Event::Assign);
        self.flush(!writes.layers.is_empty());
        let mut vars = Vec::new();
        for (var, mut term) in writes.vars {
            if !writes.layers.is_empty() {
                let taken = self.store(&term.into(), Storing::scratch("=", span))?;
                term = self.as_term(&taken, "", span)?;
            }
            vars.push((var, term.node));
        }
        if !writes.layers.is_empty() {
            self.write(Action::Assign(writes.layers, span));
        }
        self.out.block.extend((!vars.is_empty()).then_some(Stmt::Set(vars)).into_iter().chain(writes.later));
        Ok(())
    }

    fn assign_one(
        &mut self,
        assign: &Assign,
        (target, source): (&'a Expr, &'a Expr),
        keep: NodeId,
        writes: &mut Writes,
    ) -> Lowered<()> {
        let place = match self.target(target) {
            Ok(super::part::Target::Whole(place)) => Ok(place),
            Ok(part) => return self.assign_part(assign, part, (target.span, source), keep, writes),
            Err(stop) => Err(stop),
        };
        let value = self.expr(source);
        let (place, mut value) = (place?, value?);
        let old = match place {
            Place::Layer(_, old) | Place::Var(_, old) => old,
            Place::Family(..) => {
                let hint = "assign to its members, as in `wind[d] = … for d in cardinal`";
                return Err(self.advise(target.span, "a whole family cannot take one value", hint));
            }
        };
        let span = target.span.to(source.span);
        if let Some(operator) = assign.operator {
            value = self.operate(operator, (&old.into(), target.span), (&value, source.span), span)?;
        }
        let new = self.as_type(&value, old.ty, source.span)?;
        self.trace_writes([(place.clone(), new, NodeId::TRUE)], span);
        let may_clash = assign.targets.len() > 1 || !assign.each.is_empty();
        if let Some(first) = may_clash.then(|| writes.named.insert(old.node, target.span)).flatten()
            && self.nodes.value(old.node).is_none()
        {
            let message = format!("this assignment writes {} twice", self.quoted(target.span));
            return Err(match first == target.span {
                true => self.advise(
                    first,
                    message,
                    "its parts happen at once; use a `for` block to write one after another",
                ),
                false => self.clash(message, target.span, first),
            });
        }
        match place {
            Place::Var(var, _) => {
                self.unmasked("a `var` cannot change", target.span)?;
                if let Some(filter) = &assign.filter {
                    self.scalar(Term::bool(keep), "the `where` of a `var`", filter.span)?;
                }
                let node = self.scalar(new, "a `var`", source.span)?;
                writes.vars.push((var, Term::new(self.nodes.select(keep, node, old.node), old.ty)));
            }
            Place::Layer(slot, _) | Place::Family(slot, _) => {
                let node = self.storable(slot, new, span, source.span);
                let mask = self.mask();
                let mask = self.nodes.and(mask, keep);
                writes.layers.push((slot, self.nodes.select(mask, node, old.node)));
            }
        }
        Ok(())
    }

    /// Checks that a term is present and within a layer's range.
    pub fn storable(&mut self, slot: SlotId, term: Term, span: Span, source: Span) -> NodeId {
        let (node, range) = (self.present(term, source), self.out.slots[slot.index()].range);
        let is_outside = self.nodes.outside(node, range);
        if is_outside != NodeId::FALSE {
            // A member's name may hold a string, and the message's one `{}` is for the value.
            let name = quote(&self.out.slots[slot.index()].name.replace("{}", "{ }"));
            let message = format!("{name} cannot hold {{}}, as its range is {}..{}", range.low, range.high);
            self.forbid_with(is_outside, Some(node), problem(message, span, None));
        }
        node
    }

    /// Fails inside a `where` block, which can limit only what is written to cells.
    pub fn unmasked(&mut self, objection: &str, span: Span) -> Lowered<()> {
        if self.context.masks.is_empty() {
            return Ok(());
        }
        Err(self.advise(
            span,
            format!("{objection} inside a `where` block"),
            "a mask limits only cells; put this outside the block",
        ))
    }

    /// Binds a name to what `lower` gives, or makes its uses fail quietly.
    fn define(
        &mut self,
        name: &Name,
        lower: impl FnOnce(&mut Self, bool) -> Lowered<(Value, Home)>,
    ) -> Lowered<()> {
        let is_global = self.names.declaration(name).is_some_and(|id| self.names.declarations[id].is_global);
        match tolerate(lower(self, is_global))? {
            Some((value, home)) => self.bind(name, Some(value), home),
            None => self.bind(name, None, Home::Stored),
        }
        Ok(())
    }

    pub fn let_statement(&mut self, name: &Name, value: &'a Expr, span: Span) -> Lowered<()> {
        self.define(name, |this, is_global| {
            let value = this.for_any_rotation(value.span, &mut |this| this.unchanging(value))?;
            let role = if is_global { Role::Kept } else { Role::Scratch };
            let value = this.absent_where_failing(value);
            this.trace_statement(span, Event::Value);
            Ok((this.store(&value, Storing { role, ..Storing::scratch(&name.text, span) })?, Home::Stored))
        })?;
        self.note_let(name, value);
        Ok(())
    }

    /// The value of an expression, in which an order gives way to its items as they are rotated now.
    fn unchanging(&mut self, expr: &'a Expr) -> Lowered<Value> {
        let value = self.expr(expr)?;
        self.without_orders(&value, expr.span)
    }

    fn without_orders(&mut self, value: &Value, span: Span) -> Lowered<Value> {
        match value {
            Value::Order(_) => self.items(value, span).and_then(|items| self.list(items, span)),
            Value::Cases(cases) if cases.iter().any(|(_, case)| matches!(case, Value::Order(_))) => {
                self.cases(value, span, &mut |this, case| this.without_orders(case, span))
            }
            _ => Ok(value.clone()),
        }
    }

    /// A `where` block excuses errors outside its mask, but a stored field can still be read there with `@`.
    pub fn absent_where_failing(&mut self, value: Value) -> Value {
        match value {
            Value::Term(term) if !self.context.masks.is_empty() => {
                let failing = self.failing_since(0);
                Term { known: self.nodes.and_not(term.known, failing), ..term }.into()
            }
            _ => value,
        }
    }

    pub fn var_statement(&mut self, name: &Name, value: &'a Expr) -> Lowered<()> {
        self.define(name, |this, is_global| {
            let first = this.head(value)?;
            this.new_var(name, if is_global { Role::Declared } else { Role::Scratch }, (&first, value.span))
        })
    }
}
