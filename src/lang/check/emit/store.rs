//! Stores each part of a value that the run could change, and leaves the constants as they are.
//!
//! A save holds the parts of a top-level `let` by name, so these names never change. Each follows from where the
//! part lies in the value, whichever other parts turn out to be constant.
//!
//! | Value `v` | Parts |
//! |---|---|
//! | A bool, a number, an enum, or `cells(mask)` | `v`, and `known(v)` if it may be absent |
//! | A family, or a search with states | `v[N]` for each index |
//! | A list | `v[0]` for each entry, a range being one entry; and if it is kept as a table too, those of a list that the run builds |
//! | A range | `v.low` and `v.high` |
//! | A point | `v.x` for each axis, and `known(v)` if it may be absent |
//! | A record, a line or a grid | `v.name` for each member; `v.from.x` and `v.to.x`; `v.width`, `v.height` and `v.start` |
//! | A list that the run builds | A list for each part of an item; or of the input's, `v.start` and `v.length` |
//! | A rectangle | `v.x.low` and `v.x.high` for each axis |
//! | A choice between constants | The bool `v is N` for each |
//! | Any other choice | The bool `v is case 0` for each, and the parts of `v.case0` |

use std::rc::Rc;

use indexmap::IndexMap;

use crate::grid::geometry::AXIS_NAMES;
use crate::ir::{Action, Stmt};
use crate::lang::check::expr::index::SHORT_LIST;
use crate::lang::check::prelude::*;
use crate::lang::check::scope::Within;
use crate::lang::check::series::{Life, Series};
use crate::lang::check::value::Vector;
use crate::lang::check::value::{Family, List};

/// What to store a value as.
#[derive(Clone, Copy)]
pub struct Storing<'n> {
    pub name: &'n str,
    pub role: Role,
    /// Whether to copy even what nothing changes, because it is about to go.
    pub copies: bool,
    pub span: Span,
}

impl<'n> Storing<'n> {
    pub fn scratch(name: &'n str, span: Span) -> Self {
        Self { name, role: Role::Scratch, copies: false, span }
    }
}

/// The storage that one value has been given.
struct Stores<'n> {
    storing: Storing<'n>,
    slots: Vec<(SlotId, NodeId)>,
    vars: Vec<(VarId, NodeId)>,
}

impl Stores<'_> {
    /// The name of a part. Only those that are kept need to differ.
    fn part(&self, whole: &str, spell: impl FnOnce() -> String) -> String {
        if self.storing.role == Role::Kept { spell() } else { whole.to_owned() }
    }
}

impl Checker<'_> {
    /// Gives the value as it is stored.
    pub fn store(&mut self, value: &Value, storing: Storing) -> Lowered<Value> {
        let mut stores = Stores { storing, slots: Vec::new(), vars: Vec::new() };
        let stored = self.store_value(value, storing.name, &mut stores)?;
        if !stores.slots.is_empty() {
            self.flush(true);
            if storing.role == Role::Scratch && !storing.copies {
                self.out.scratch.extend(stores.slots.iter().map(|&(slot, _)| slot));
            }
            self.out.act(Action::Assign(stores.slots, storing.span));
        }
        self.flush(stores.vars.is_empty());
        if !stores.vars.is_empty() {
            self.out.push(Stmt::Set(stores.vars));
        }
        match stored {
            Value::List(list) if self.suits_table(&list) => {
                let mut table = None;
                // At the top level a table is made only once, which costs less than finding out whether it is needed.
                if storing.role == Role::Kept && self.script.is_stepwise {
                    self.guesses.tabled.insert(storing.span);
                }
                if self.guesses.tabled.contains(&storing.span) {
                    table = Some(self.copy_of(
                        storing.name,
                        storing.role,
                        &[(&Value::List(list.clone()), storing.span)],
                    )?);
                    self.flush(false);
                }
                Ok(Value::List(Rc::new(List {
                    items: list.items.clone(),
                    stored: Some((storing.span, table)),
                    ..*list
                })))
            }
            _ => Ok(stored),
        }
    }

    /// Whether a list is long, and of scalars of one kind that are never absent and that the run decides.
    fn suits_table(&self, list: &List) -> bool {
        let is_alike = |item: &Value| match (item, &list.items[0]) {
            (Value::Term(term), Value::Term(first)) => term.ty == first.ty && term.known == NodeId::TRUE,
            (Value::Point(vector), Value::Point(_) | Value::Offset(_)) => vector.known == NodeId::TRUE,
            (Value::Offset(_), Value::Point(_) | Value::Offset(_)) => true,
            _ => false,
        };
        list.items.len() > SHORT_LIST[0]
            && matches!(self.context.within, Within::Script | Within::Rule)
            && list
                .items
                .iter()
                .all(|item| is_alike(item) && !item.any_node(&|node| self.nodes.is_field(node)))
            && !list.items.iter().all(|item| self.is_constant(item))
    }

    fn store_value(&mut self, value: &Value, name: &str, stores: &mut Stores) -> Lowered<Value> {
        let span = stores.storing.span;
        self.spend(value.bulk().0, Cost::Visit, span)?;
        if self.is_constant(value) {
            return Ok(value.clone());
        }
        Ok(match value {
            Value::Term(term) => Value::Term(self.store_term(*term, name, stores)),
            Value::Cells(mask) => Value::Cells(self.store_term(*mask, name, stores)),
            Value::Range(low, high) => {
                let [low, high] = self.store_ends([*low, *high], name, stores);
                Value::Range(low, high)
            }
            Value::Bounds(sides) => {
                let store = |(&ends, axis)| {
                    self.store_ends(ends, &stores.part(name, || format!("{name}.{axis}")), stores)
                };
                Value::Bounds(sides.as_chunks().0.iter().zip(AXIS_NAMES).flat_map(store).collect())
            }
            Value::Family(family) => {
                let store = |(&member, key)| {
                    let name = stores.part(name, || format!("{name}[{}]", self.declared.spell_key(key)));
                    self.store_term(member, &name, stores)
                };
                let members = family.members.iter().zip(family.keys.iter()).map(store).collect();
                Value::Family(Rc::new(Family { keys: family.keys.clone(), members, whole: family.whole }))
            }
            Value::List(list) => {
                let store = |(position, item)| {
                    let name = stores.part(name, || format!("{name}[{position}]"));
                    self.descend(span, |this| this.store_value(item, &name, stores))
                };
                let items = list.items.iter().enumerate().map(store).collect::<Lowered<_>>()?;
                Value::List(Rc::new(List { items, stored: None, ..**list }))
            }
            &Value::Point(Vector { cell, known }) => {
                let known =
                    self.store_node(known, Ty::Bool, &stores.part(name, || format!("known({name})")), stores);
                Value::Point(Vector { cell: self.store_parts(cell, AXIS_NAMES, name, stores), known })
            }
            Value::Line([from, to]) => Value::Line([(from, "from"), (to, "to")].map(|(&cell, end)| {
                self.store_parts(cell, AXIS_NAMES, &stores.part(name, || format!("{name}.{end}")), stores)
            })),
            &Value::Picture(parts, cells) => {
                Value::Picture(self.store_parts(parts, ["width", "height", "start"], name, stores), cells)
            }
            Value::Record(members) => {
                let store = |(member, value): &(Rc<str>, Value)| {
                    Ok((
                        member.clone(),
                        self.store_value(value, &stores.part(name, || format!("{name}.{member}")), stores)?,
                    ))
                };
                Value::Record(members.iter().map(store).collect::<Lowered<_>>()?)
            }
            Value::Series(series) => {
                let Storing { role, copies, .. } = stores.storing;
                if series.table.life == Life::Always
                    || (series.table.life, role, copies) == (Life::Scope, Role::Scratch, false)
                {
                    let [start, length] =
                        self.store_parts([series.start, series.length], ["start", "length"], name, stores);
                    Value::Series(Series { start, length, ..series.clone() })
                } else {
                    Value::Series(self.copy_of(name, role, &[(value, span)])?)
                }
            }
            Value::Cases(cases) => self.store_cases(cases, name, stores)?,
            _ => value.clone(),
        })
    }

    fn store_parts<const N: usize>(
        &mut self,
        nodes: [NodeId; N],
        parts: [&str; N],
        name: &str,
        stores: &mut Stores,
    ) -> [NodeId; N] {
        std::array::from_fn(|at| {
            self.store_node(
                nodes[at],
                Ty::Int,
                &stores.part(name, || format!("{name}.{}", parts[at])),
                stores,
            )
        })
    }

    fn store_ends(&mut self, [low, high]: [Term; 2], name: &str, stores: &mut Stores) -> [Term; 2] {
        [(low, "low"), (high, "high")]
            .map(|(term, end)| self.store_term(term, &stores.part(name, || format!("{name}.{end}")), stores))
    }

    /// If they are kept, cases with equal values become one, which that value names.
    fn store_cases(&mut self, cases: &[(NodeId, Value)], name: &str, stores: &mut Stores) -> Lowered<Value> {
        let mut distinct = IndexMap::<String, _, rustc_hash::FxBuildHasher>::default();
        for (position, (when, case)) in cases.iter().enumerate() {
            let spelling = (stores.storing.role == Role::Kept).then(|| self.literal(case)).flatten();
            let label = spelling.unwrap_or_else(|| format!("case {position}"));
            let (anywhere, ..) = distinct.entry(label).or_insert((NodeId::FALSE, position, case));
            *anywhere = self.nodes.or(*anywhere, *when);
        }
        let store = |(label, (when, position, case))| {
            let when =
                self.store_node(when, Ty::Bool, &stores.part(name, || format!("{name} is {label}")), stores);
            Ok((
                when,
                self.store_value(case, &stores.part(name, || format!("{name}.case{position}")), stores)?,
            ))
        };
        distinct.into_iter().map(store).collect::<Lowered<_>>().map(Value::Cases)
    }

    fn store_term(&mut self, Term { mut node, known, ty }: Term, name: &str, stores: &mut Stores) -> Term {
        if known == NodeId::TRUE {
            return Term::new(self.store_node(node, ty, name, stores), ty);
        }
        // Nothing checks the arithmetic on an absent value, so it may have left its range.
        if matches!(self.nodes[node], Node::Binary(..) | Node::Select(..)) {
            let Interval { low, high } = self.nodes.range(node);
            let filler = self.nodes.constant(0.clamp(low, high));
            node = self.nodes.select(known, node, filler);
        }
        let known = self.store_node(known, Ty::Bool, &stores.part(name, || format!("known({name})")), stores);
        Term { node: self.store_node(node, ty, name, stores), known, ty }
    }

    fn store_node(&mut self, node: NodeId, ty: Ty, name: &str, stores: &mut Stores) -> NodeId {
        let Storing { role, copies, .. } = stores.storing;
        // What is kept is found by its name, so it needs storage of its own even if it equals an earlier `let`.
        let may_share = role == Role::Scratch && !copies && self.out.frozen.contains(&node);
        if may_share || self.nodes.value(node).is_some() {
            return node;
        }
        let (name, range) = (self.copied(name), self.nodes.range(node));
        let stored = if self.nodes.is_field(node) {
            let (slot, load) = self.slot(name, role, ty, range);
            stores.slots.push((slot, node));
            self.watch_stored(load, node);
            load
        } else {
            // `draw` and `--steps` may read a kept variable while it still holds its first 0.
            let held = if role == Role::Kept { range.hull(Interval::exactly(0)) } else { range };
            let (var, read) = self.var(name, role, ty, held);
            stores.vars.push((var, node));
            self.nodes.clamped(read, range)
        };
        self.out.frozen.insert(stored);
        stored
    }
}
