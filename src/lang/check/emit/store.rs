//! Takes a value: stores each part of it that the run could change, and leaves the constants as they are.
//!
//! A save holds the parts of a top-level `let` by name, so these names never change. Each follows from where the
//! part lies in the value, whichever other parts turn out to be constant.
//!
//! | Value `v` | Parts |
//! |---|---|
//! | A bool, a number, an enum, or `cells(mask)` | `v`, and `known(v)` if it may be absent |
//! | A family, or a search with states | `v[N]` for each index |
//! | A list | `v[0]` for each entry, a range being one entry |
//! | A range | `v.low` and `v.high` |
//! | A rectangle | `v.x.low` and `v.x.high` for each axis |
//! | A choice between constants | The bool `v is N` for each |
//! | Any other choice | The bool `v is case 0` for each, and the parts of `v.case0` |

use std::rc::Rc;

use indexmap::IndexMap;

use crate::lang::check::value::{Family, List, Term, Ty, Value};
use crate::lang::check::{Checker, Lowered};
use crate::base::diagnostic::Span;
use crate::grid::geometry::AXIS_NAMES;
use crate::ir::{Action, Interval, Node, NodeId, Role, SlotId, Stmt, VarId};

/// What to store a value as.
#[derive(Clone, Copy)]
pub struct Taking<'n> {
    pub name: &'n str,
    pub role: Role,
    /// Whether to copy even what nothing changes, because it is about to go.
    pub copies: bool,
    pub span: Span,
}

impl<'n> Taking<'n> {
    pub fn scratch(name: &'n str, span: Span) -> Self {
        Self { name, role: Role::Scratch, copies: false, span }
    }
}

/// The storage that one value has been given.
struct Stores<'n> {
    taking: Taking<'n>,
    slots: Vec<(SlotId, NodeId)>,
    vars: Vec<(VarId, NodeId)>,
}

impl Stores<'_> {
    /// The name of a part. Only those that are kept need to differ.
    fn part(&self, whole: &str, spell: impl FnOnce() -> String) -> String {
        if self.taking.role == Role::Kept { spell() } else { whole.to_owned() }
    }
}

impl Checker<'_> {
    /// Gives the value as it is stored.
    pub fn take(&mut self, value: &Value, taking: Taking) -> Lowered<Value> {
        let mut stores = Stores { taking, slots: Vec::new(), vars: Vec::new() };
        let taken = self.take_value(value, taking.name, &mut stores)?;
        if !stores.slots.is_empty() {
            self.flush(true);
            if taking.role == Role::Scratch && !taking.copies {
                self.scratch.extend(stores.slots.iter().map(|&(slot, _)| slot));
            }
            self.act(Action::Assign(stores.slots, taking.span));
        }
        self.flush(stores.vars.is_empty());
        if !stores.vars.is_empty() {
            self.out.push(Stmt::Set(stores.vars));
        }
        Ok(taken)
    }

    fn take_value(&mut self, value: &Value, name: &str, stores: &mut Stores) -> Lowered<Value> {
        let span = stores.taking.span;
        self.spend(value.bulk().0 / 16, span)?;
        if self.is_constant(value) {
            return Ok(value.clone());
        }
        Ok(match value {
            Value::Term(term) => Value::Term(self.take_term(*term, name, stores)),
            Value::Cells(mask) => Value::Cells(self.take_term(*mask, name, stores)),
            Value::Range(low, high) => {
                let [low, high] = self.take_ends([*low, *high], name, stores);
                Value::Range(low, high)
            }
            Value::Bounds(sides) => {
                let take = |(&ends, axis)| {
                    self.take_ends(ends, &stores.part(name, || format!("{name}.{axis}")), stores)
                };
                Value::Bounds(sides.as_chunks().0.iter().zip(AXIS_NAMES).flat_map(take).collect())
            }
            Value::Family(family) => {
                let take = |(&member, key)| {
                    let name = stores.part(name, || format!("{name}[{}]", self.spell_key(key)));
                    self.take_term(member, &name, stores)
                };
                let members = family.members.iter().zip(family.keys.iter()).map(take).collect();
                Value::Family(Rc::new(Family { keys: family.keys.clone(), members, whole: family.whole }))
            }
            Value::List(list) => {
                let take = |(position, item)| {
                    let name = stores.part(name, || format!("{name}[{position}]"));
                    self.descend(span, |this| this.take_value(item, &name, stores))
                };
                let items = list.items.iter().enumerate().map(take).collect::<Lowered<_>>()?;
                Value::List(Rc::new(List { items, ..**list }))
            }
            Value::Cases(cases) => self.take_cases(cases, name, stores)?,
            _ => value.clone(),
        })
    }

    fn take_ends(&mut self, [low, high]: [Term; 2], name: &str, stores: &mut Stores) -> [Term; 2] {
        [(low, "low"), (high, "high")]
            .map(|(term, end)| self.take_term(term, &stores.part(name, || format!("{name}.{end}")), stores))
    }

    /// If they are kept, cases with equal values become one, which that value names.
    fn take_cases(&mut self, cases: &[(NodeId, Value)], name: &str, stores: &mut Stores) -> Lowered<Value> {
        let mut distinct = IndexMap::<String, _, rustc_hash::FxBuildHasher>::default();
        for (position, (when, case)) in cases.iter().enumerate() {
            let spelling = (stores.taking.role == Role::Kept).then(|| self.spell(case)).flatten();
            let label = spelling.unwrap_or_else(|| format!("case {position}"));
            let (anywhere, ..) = distinct.entry(label).or_insert((NodeId::FALSE, position, case));
            *anywhere = self.nodes.or(*anywhere, *when);
        }
        let take = |(label, (when, position, case))| {
            let when =
                self.take_node(when, Ty::Bool, &stores.part(name, || format!("{name} is {label}")), stores);
            Ok((
                when,
                self.take_value(case, &stores.part(name, || format!("{name}.case{position}")), stores)?,
            ))
        };
        distinct.into_iter().map(take).collect::<Lowered<_>>().map(Value::Cases)
    }

    fn take_term(&mut self, Term { mut node, known, ty }: Term, name: &str, stores: &mut Stores) -> Term {
        if known == NodeId::TRUE {
            return Term::new(self.take_node(node, ty, name, stores), ty);
        }
        // Nothing checks the arithmetic on an absent value, so it may have left its range.
        if matches!(self.nodes[node], Node::Binary(..) | Node::Select(..)) {
            let Interval { low, high } = self.nodes.range(node);
            let filler = self.nodes.constant(0.clamp(low, high));
            node = self.nodes.select(known, node, filler);
        }
        let known = self.take_node(known, Ty::Bool, &stores.part(name, || format!("known({name})")), stores);
        Term { node: self.take_node(node, ty, name, stores), known, ty }
    }

    fn take_node(&mut self, node: NodeId, ty: Ty, name: &str, stores: &mut Stores) -> NodeId {
        let Taking { role, copies, .. } = stores.taking;
        // What is kept is found by its name, so it needs storage of its own even if it equals an earlier `let`.
        let may_share = role == Role::Scratch && !copies && self.taken.contains(&node);
        if may_share || self.nodes.value(node).is_some() {
            return node;
        }
        let (name, range) = (self.copied(name), self.nodes.range(node));
        let stored = if self.is_field(node) {
            let (slot, load) = self.slot(name, role, ty, range);
            stores.slots.push((slot, node));
            load
        } else {
            // `draw` and `--steps` may read a kept variable while it still holds its first 0.
            let held = if role == Role::Kept { range.hull(Interval::exactly(0)) } else { range };
            let (var, read) = self.var(name, role, ty, held);
            stores.vars.push((var, node));
            self.clamped(read, range)
        };
        self.taken.insert(stored);
        stored
    }
}
