//! What names stand for at this point of the expansion, and where in the file's structure that point is.

use super::emit::Mask;
use super::prelude::*;
use crate::lang::resolve::names::{Kind, Target};
use crate::lang::syntax::{Binder, Def, Expr, Name};

pub struct Bindings {
    /// One for each declaration.
    pub states: Vec<Binding>,
    /// What each binding of a local name replaced.
    hidden: Vec<(usize, Binding)>,
    /// Whether this statement has read anything that a param could change.
    pub is_tunable: bool,
}

impl Bindings {
    pub fn new(declarations: usize) -> Self {
        Self { states: vec![Binding::Unset; declarations], hidden: Vec::new(), is_tunable: false }
    }
}

/// The state of one declaration. Defs do not recurse, so it has one value at a time.
#[derive(Clone, Default)]
pub enum Binding {
    #[default]
    Unset,
    /// It is being expanded, so a use now is a cycle.
    Busy,
    Failed,
    Bound(Bound),
}

#[derive(Clone)]
pub struct Bound {
    pub value: Value,
    pub home: Home,
    /// Whether another setting of the params, or another argument, could give another value.
    pub is_tunable: bool,
    /// The `around` or `along` to which a `here` within the value belongs, or 0.
    asker: usize,
}

/// Where a name's value is kept.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Home {
    /// In storage that nothing changes, or nowhere as it is a constant.
    Stored,
    /// Nowhere: it is substituted, so it follows the world.
    Loose,
    /// In a layer, or in a family's consecutive slots.
    Layer(SlotId),
    Var(VarId),
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Within {
    #[default]
    Script,
    Rule,
    Declaration,
    Drawing,
}

/// What encloses the part being lowered. A rule, a trial and a declaration each start a fresh one.
#[derive(Default)]
pub struct Context {
    pub within: Within,
    /// The enclosing `where` blocks.
    pub masks: Vec<Mask>,
    /// The rotation that is assumed for each of these orders.
    pub rotations: Vec<(usize, usize)>,
    /// Tells the innermost `around` or `along` from the others; 0 where `here` has no meaning.
    pub asker: usize,
    /// The outermost call with arguments.
    pub call: Option<Span>,
    pub can_restate_grid: bool,
    /// Set where `break` may stand, with the pass of the loop that it leaves once one has.
    pub exit: Option<Option<VarId>>,
    /// Whether the run decides if this is reached, or how often.
    pub is_conditional: bool,
    /// Whether this is a pass of a reduction over cells, which may run on any thread.
    pub is_parallel: bool,
}

impl<'a> Checker<'a> {
    pub fn in_context<T>(&mut self, context: Context, lower: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.context, context);
        let result = lower(self);
        self.context = outer;
        result
    }

    fn with_asker<T>(&mut self, asker: usize, lower: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.context.asker, asker);
        let result = lower(self);
        self.context.asker = outer;
        result
    }

    /// Lowers the inside of an `around` or an `along`.
    pub fn asked<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> T {
        self.with_asker(self.fuel.depth + 1, lower)
    }

    /// Lowers something that is read at other cells, where `here` cannot follow.
    pub fn unasked<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> T {
        self.with_asker(0, lower)
    }

    /// Gives a name its value until the enclosing [`Checker::binding`] ends. Without a value its uses fail quietly.
    pub fn bind(&mut self, name: &Name, value: Option<Value>, home: Home) {
        let Some(id) = self.names.declaration(name) else { return };
        let is_argument = matches!(self.names.declarations[id].kind, Kind::Argument);
        let binding = value.map_or(Binding::Failed, |value| {
            let has_here = self.context.asker != 0 && value.any_node(&|node| self.nodes.facts(node).has_here);
            let is_tunable =
                self.bindings.is_tunable || (self.lints.is_some() && is_argument && self.is_constant(&value));
            self.fuel.burn(value.bulk().0, Cost::Visit);
            if home == Home::Stored {
                self.note_stored(id, &value);
            }
            Binding::Bound(Bound {
                value,
                home,
                is_tunable,
                asker: if has_here { self.context.asker } else { 0 },
            })
        });
        let hidden = std::mem::replace(&mut self.bindings.states[id], binding);
        self.describe(id);
        if !self.names.declarations[id].is_global {
            self.bindings.hidden.push((id, hidden));
        }
    }

    /// Undoes afterwards the bindings that `lower` makes.
    pub fn binding<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.bindings.hidden.len();
        let result = lower(self);
        for (id, hidden) in self.bindings.hidden.drain(outer..).rev() {
            self.bindings.states[id] = hidden;
        }
        result
    }

    /// Lowers something with a loop's variable set to one item.
    pub fn with_item<T>(
        &mut self,
        name: &Name,
        item: Value,
        lower: impl FnOnce(&mut Self) -> Lowered<T>,
    ) -> Lowered<T> {
        self.descend(name.span, |this| {
            this.binding(|this| {
                this.bind(name, Some(item), Home::Loose);
                lower(this)
            })
        })
    }

    /// Visits every combination of the binders' items, the first binder changing slowest.
    pub fn each(
        &mut self,
        binders: &'a [Binder],
        visit: &mut dyn FnMut(&mut Self) -> Lowered<()>,
    ) -> Lowered<()> {
        let [binder, rest @ ..] = binders else { return visit(self) };
        let list = self.expr(&binder.list)?;
        for item in self.items(&list, binder.list.span)? {
            self.with_item(&binder.name, item, |this| this.each(rest, visit))?;
        }
        Ok(())
    }

    /// The local names that stand for an expression, and the values that they have now.
    pub fn loose_names(&mut self) -> Vec<(&'a Name, Value)> {
        self.fuel.burn(self.bindings.hidden.len(), Cost::Glance);
        let loose = |&(id, _): &(usize, Binding)| match &self.bindings.states[id] {
            Binding::Bound(Bound { value, home: Home::Loose, asker: 0, .. }) => {
                Some((self.names.declarations[id].name, value.clone()))
            }
            _ => None,
        };
        self.bindings.hidden.iter().filter_map(loose).collect()
    }

    /// The binding of a name that has been declared with a value.
    pub fn bound(&mut self, id: usize, span: Span) -> Lowered<Bound> {
        if matches!(self.bindings.states[id], Binding::Unset) {
            self.declare(id);
        }
        let declaration = self.names.declarations[id];
        let shown = || quote(&declaration.name.text);
        match &self.bindings.states[id] {
            Binding::Bound(bound) if bound.asker == 0 || bound.asker == self.context.asker => {
                self.bindings.is_tunable |= bound.is_tunable;
                let bound = bound.clone();
                Ok(Bound { value: self.regridded(id, bound.value), ..bound })
            }
            Binding::Bound(_) => {
                Err(self.fail(span, format!("{} uses `here`, so it cannot be read at other cells", shown())))
            }
            Binding::Busy => Err(self.fail(span, format!("{} is declared in terms of itself", shown()))),
            Binding::Unset if declaration.is_global => Err(match self.context.within {
                // `show` leaves out a `draw` entry that reads a later `let`.
                Within::Drawing => Stop::Failed,
                Within::Declaration => {
                    let message = format!(
                        "a declaration cannot read {}, which is {}",
                        shown(),
                        declaration.kind.noun()
                    );
                    self.advise(span, message, "make it a `param` or a `def`")
                }
                _ => {
                    let error =
                        Diagnostic::error(format!("{} has no value yet when this is first used", shown()));
                    self.blame_with(span, error, &[(declaration.name.span, "it gets its value here")])
                }
            }),
            Binding::Unset | Binding::Failed => Err(Stop::Failed),
        }
    }

    pub fn name(&mut self, name: &Name) -> Lowered<Value> {
        match self.names.target(name) {
            Target::Unknown => Err(Stop::Failed),
            Target::Builtin(builtin) => self.builtin(builtin, name),
            Target::Declared(id) => match self.names.declarations[id].kind {
                Kind::Def(def) | Kind::Measure(def) => self.formula(id, def, &[], name.span),
                Kind::Rule(_) => Ok(Value::Rule(id)),
                Kind::Graph(_) => Ok(Value::Graph(id, None)),
                Kind::Variant => match self.declared.variants.get(&id).map(Vec::len) {
                    None => Err(Stop::Failed),
                    Some(1) => Ok(self.variant(id, None).into()),
                    Some(_) => Ok(Value::Variant(id)),
                },
                _ => Ok(self.bound(id, name.span)?.value),
            },
        }
    }

    /// Expands a def, a rule or a graph, unless it is being expanded already.
    pub fn expanding<T>(
        &mut self,
        id: usize,
        span: Span,
        expand: impl FnOnce(&mut Self) -> Lowered<T>,
    ) -> Lowered<T> {
        if matches!(self.bindings.states[id], Binding::Busy) {
            let name = self.names.declarations[id].name;
            let error = Diagnostic::error(format!("{} uses itself", quote(&name.text)))
                .with_hint("nothing may recurse; repeat with `for`, `settle` or `run`");
            self.bindings.states[id] = Binding::Failed;
            self.faults.add(span, error, &[(name.span, "declared here")]);
            return Err(Stop::Failed);
        }
        if matches!(self.bindings.states[id], Binding::Failed) {
            return Err(Stop::Failed);
        }
        self.bindings.states[id] = Binding::Busy;
        self.names.declarations[id].was_expanded = true;
        let result = expand(self);
        if matches!(self.bindings.states[id], Binding::Busy) {
            self.bindings.states[id] = Binding::Unset;
        }
        result
    }

    /// The values of a call's arguments. One that has an error is `None`, so that the body is still checked.
    pub fn arguments(&mut self, def: &Def, arguments: &'a [Expr], span: Span) -> Lowered<Vec<Option<Value>>> {
        let wanted = def.parameters.len();
        self.arity(&def.name.text, arguments.len(), wanted..=wanted, span)?;
        arguments.iter().map(|argument| tolerate(self.expr(argument))).collect()
    }

    /// Expands a def's body with its arguments bound.
    pub fn calling<T>(
        &mut self,
        (id, def): (usize, &Def),
        (arguments, home): (Vec<Option<Value>>, Home),
        span: Span,
        body: impl FnOnce(&mut Self) -> Lowered<T>,
    ) -> Lowered<T> {
        let (outer, exit) = (self.context.call, self.context.exit.take());
        self.context.call = outer.or((!arguments.is_empty()).then_some(span));
        let result = self.binding(|this| {
            def.parameters.iter().zip(arguments).for_each(|(name, value)| this.bind(name, value, home));
            this.expanding(id, span, body)
        });
        (self.context.call, self.context.exit) = (outer, exit);
        result
    }
}

/// Carries on past an error that has been reported.
pub fn tolerate<T>(result: Lowered<T>) -> Lowered<Option<T>> {
    match result {
        Err(Stop::Failed) => Ok(None),
        other => other.map(Some),
    }
}
