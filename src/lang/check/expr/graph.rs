//! Graphs, which are expanded into links at each query, and the four queries.

use std::rc::Rc;
use std::sync::Arc;

use super::operator::OVERFLOW;
use crate::grid::geometry::ORIGIN;
use crate::ir::Choice;
use crate::ir::{Finding, Link, Search};
use crate::lang::check::prelude::*;
use crate::lang::check::value::Vector;
use crate::lang::check::value::{Atom, Family, Key, Keys};
use crate::lang::resolve::builtin::{Query, Reducer};
use crate::lang::resolve::names::Kind;
use crate::lang::syntax::{Block, Edge, Expr, Graph, Stmt, StmtKind};

impl Query {
    pub fn arity(self) -> usize {
        match self {
            Self::Regions => 1,
            Self::Reach | Self::Distance => 2,
            Self::Route => 3,
        }
    }
}

/// A graph's states, and its links so far.
pub struct Links {
    keys: Keys,
    links: Vec<Link>,
    /// The state whose edges are being listed.
    from: usize,
    has_failed: bool,
}

impl<'a> Checker<'a> {
    pub fn search(&mut self, query: Query, arguments: &'a [Expr], span: Span) -> Lowered<Value> {
        let (search, keys) = self.apart(|this| this.question(query, arguments))?;
        self.shallow(search.operands(), span)?;
        // The node for each state has every link and every state's start among its operands.
        self.spend(search.states * (search.links.len() + search.states), Cost::Glance, span)?;
        if query == Query::Regions {
            self.watch_regions(&search, span);
        }
        let (search, mut members) = (Arc::new(search), Vec::new());
        self.nodes.span = span;
        for state in 0..search.states {
            let mut found = |finding| self.nodes.add(Node::Found(search.clone(), finding, state));
            members.push(match query {
                Query::Reach => Term::bool(found(Finding::Reached)),
                Query::Route => Term::bool(found(Finding::OnRoute)),
                Query::Regions => Term::int(found(Finding::Region)),
                Query::Distance => self.distance(&search, state),
            });
            if matches!(query, Query::Distance | Query::Route) {
                self.forbid_saturation(&search, state, query == Query::Route, span);
            }
        }
        if keys.first().is_some_and(Key::is_empty) {
            return Ok(members[0].into());
        }
        let whole = if matches!(query, Query::Reach | Query::Route) { Reducer::Any } else { Reducer::Min };
        Ok(Value::Family(Rc::new(Family { keys: Rc::new(keys), members, whole: Some(whole) })))
    }

    /// Distances of which only the least at a goal is wanted, from a search that stops there. `None` for any other value.
    pub fn up_to(&mut self, distances: &Value, goal: NodeId) -> Option<Value> {
        let terms = match distances {
            Value::Term(term) => std::slice::from_ref(term),
            Value::Family(family) if family.whole == Some(Reducer::Min) => &family.members[..],
            _ => return None,
        };
        let Node::Found(search, Finding::Distance, first) = self.nodes[terms.first()?.node].clone() else {
            return None;
        };
        let is_plain = |(state, term): (usize, &Term)| {
            let is = |id: NodeId, finding| self.nodes[id] == Node::Found(search.clone(), finding, state);
            is(term.node, Finding::Distance)
                && is(term.known, Finding::Reached)
                && self.nodes.range(term.node).high < i64::MAX
        };
        // On an endless grid a goal has to be uniform, which a filter need not be.
        let is_whole = search.goal.is_none() && goal != NodeId::TRUE && !self.grid.shape.is_endless();
        if !is_whole || ![1, search.states].contains(&terms.len()) || !(first..).zip(terms).all(is_plain) {
            return None;
        }
        let ends_in = (terms.len() < search.states).then_some(first);
        let search = Arc::new(Search { goal: Some(goal), ends_in, ..(*search).clone() });
        let members: Vec<Term> =
            (first..first + terms.len()).map(|state| self.distance(&search, state)).collect();
        Some(match distances {
            Value::Family(family) => {
                Value::Family(Rc::new(Family { keys: family.keys.clone(), members, whole: family.whole }))
            }
            _ => members[0].into(),
        })
    }

    fn distance(&mut self, search: &Arc<Search>, state: usize) -> Term {
        let [node, known] = [Finding::Distance, Finding::Reached]
            .map(|finding| self.nodes.add(Node::Found(search.clone(), finding, state)));
        Term { node, known, ty: Ty::Int }
    }

    /// A distance that does not fit is an error where it is read, and for a route at the goal.
    fn forbid_saturation(&mut self, search: &Arc<Search>, state: usize, is_route: bool, span: Span) {
        let distance = Node::Found(search.clone(), Finding::Distance, state);
        if self.nodes.range_from(&distance, |operand| self.nodes.range(operand)).high == i64::MAX {
            let mark = self.pending.len();
            let is_saturated = self.nodes.add(Node::Found(search.clone(), Finding::Saturated, state));
            let failing = self.nodes.and(is_saturated, search.goal.unwrap_or(NodeId::TRUE));
            self.forbid(failing, span, OVERFLOW);
            if is_route {
                self.set_apart(mark);
            }
        }
    }

    fn question(&mut self, query: Query, arguments: &'a [Expr]) -> Lowered<(Search, Keys)> {
        let span = arguments[0].span;
        let (id, key) = match self.expr(&arguments[0])? {
            Value::Graph(id, key) => (id, key),
            other => return Err(self.mismatch("a graph", &other, span)),
        };
        let Links { keys, links, .. } = self.links(id, span)?;
        let only = key.map(|key| self.position(&keys, &key, span)).transpose()?;
        let mut start = Vec::new();
        if let Some(from) = arguments.get(1) {
            let cells = self.expr(from)?;
            for (state, key) in keys.iter().enumerate() {
                start.push(match &cells {
                    _ if only.is_some_and(|only| only != state) => NodeId::FALSE,
                    Value::Family(family) if family.whole.is_none() && !key.is_empty() => {
                        let member = family.members[self.position(&family.keys, key, from.span)?];
                        self.as_condition(&member.into(), from.span)?
                    }
                    _ => self.as_condition(&cells, from.span)?,
                });
            }
        } else if only.is_some() {
            return Err(self.advise(
                span,
                "`regions` takes a whole graph",
                "index its result: `regions(g)[d]`",
            ));
        }
        let goal = arguments.get(2).map(|goal| self.condition(goal)).transpose()?;
        Ok((
            Search { states: keys.len(), links, start, goal, ends_in: None, measures: query != Query::Reach },
            keys,
        ))
    }

    pub fn links(&mut self, id: usize, span: Span) -> Lowered<Links> {
        let Kind::Graph(graph) = self.names.declarations[id].kind else { return Err(Stop::Failed) };
        let call = self.context.call.take();
        let links = self.expanding(id, span, |this| this.expand_graph(graph));
        self.context.call = call;
        links
    }

    fn expand_graph(&mut self, graph: &'a Graph) -> Lowered<Links> {
        let mut links = Links { keys: Keys::default(), links: Vec::new(), from: 0, has_failed: false };
        self.each(&graph.index, &mut |this| {
            let atom = |binder: &crate::lang::syntax::Binder| {
                let value = this.name(&binder.name)?;
                this.as_atom(&value, binder.list.span)
            };
            let key = graph.index.iter().map(atom).collect::<Lowered<Key>>()?;
            this.add_key(&mut links.keys, key, graph.name.span)?;
            this.within(Limit::States, links.keys.len() as u128, graph.name.span)
        })?;
        if links.keys.is_empty() {
            return Err(self.fail(graph.name.span, "this graph's index is an empty list"));
        }
        self.each(&graph.index, &mut |this| {
            this.edges(&graph.body, NodeId::TRUE, &mut links)?;
            links.from += 1;
            Ok(())
        })?;
        if links.has_failed { Err(Stop::Failed) } else { Ok(links) }
    }

    pub fn add_key(&mut self, keys: &mut Keys, key: Key, span: Span) -> Lowered<()> {
        match keys.replace(key) {
            Some(key) => Err(self.fail(
                span,
                format!(
                    "the index has {} twice",
                    crate::base::wording::quote(&self.declared.spell_key(&key))
                ),
            )),
            None => Ok(()),
        }
    }

    /// Adds a block's edges, which are open only where `open` holds.
    fn edges(&mut self, block: &'a Block, open: NodeId, links: &mut Links) -> Lowered<()> {
        if open == NodeId::FALSE {
            return Ok(());
        }
        self.binding(|this| {
            for statement in &block.statements {
                let result =
                    this.descend(statement.span, |this| this.graph_statement(statement, open, links));
                links.has_failed |= tolerate(result)?.is_none();
            }
            Ok(())
        })
    }

    fn graph_statement(&mut self, statement: &'a Stmt, open: NodeId, links: &mut Links) -> Lowered<()> {
        let mut branches = |this: &mut Self,
                            arms: &mut dyn Iterator<Item = (&'a Expr, &'a Block)>,
                            otherwise: &'a Option<Block>| {
            let mut rest = open;
            for (condition, body) in arms {
                let holds = this.guarded(rest, |this| this.condition(condition))?;
                let inner = this.nodes.and(rest, holds);
                this.edges(body, inner, links)?;
                rest = this.nodes.and_not(rest, holds);
            }
            otherwise.iter().try_for_each(|body| this.edges(body, rest, links))
        };
        match &statement.kind {
            StmtKind::If(arms, otherwise) => {
                branches(self, &mut arms.iter().map(|(condition, body)| (condition, body)), otherwise)
            }
            StmtKind::Where(mask, body, otherwise) => {
                branches(self, &mut [(mask, body)].into_iter(), otherwise)
            }
            StmtKind::Edge(edge) => self.edge(edge, open, links),
            StmtKind::For(binders, body) => self.each(binders, &mut |this| this.edges(body, open, links)),
            StmtKind::Let(name, value) => {
                let value = tolerate(self.guarded(open, |this| this.expr(value)))?;
                self.bind(name, value, Home::Loose);
                Ok(())
            }
            StmtKind::Def(_) => Ok(()),
            _ => {
                Err(self
                    .fail(statement.span, "a graph holds only `edge`, `for`, `if`, `where`, `let` and `def`"))
            }
        }
    }

    fn edge(&mut self, edge: &'a Edge, mut open: NodeId, links: &mut Links) -> Lowered<()> {
        if let Some(filter) = &edge.filter {
            let holds = self.guarded(open, |this| this.condition(filter))?;
            self.observe(filter.span, holds, NodeId::TRUE);
            open = self.nodes.and(open, holds);
        }
        if open == NodeId::FALSE {
            return Ok(());
        }
        let targets = self.targets(&edge.to, links)?;
        let (steps, span) = (self.expr(&edge.step)?, edge.step.span);
        let (listed, mut steps) =
            (if steps.is_list() { self.items(&steps, span)? } else { vec![steps] }, Vec::new());
        for step in listed {
            match step {
                // An edge that would lead nowhere new is left out, so that a plane's background has none.
                Value::Point(Vector { cell, known }) => {
                    let stays: Vec<NodeId> = cell.map(|id| self.nodes.with_constant(Op::Eq, id, 0)).into();
                    let stays = if targets == [links.from] {
                        self.nodes.joined(Op::And, &stays, NodeId::TRUE)
                    } else {
                        NodeId::FALSE
                    };
                    steps.push((Choice { step: ORIGIN, when: self.nodes.and_not(known, stays) }, Some(cell)));
                }
                _ => steps.extend(self.steps(&step, span)?.into_iter().map(|choice| (choice, None))),
            }
        }
        self.within(
            Limit::Edges,
            links.links.len() as u128 + steps.len() as u128 * targets.len() as u128,
            span,
        )?;
        for (choice, jump) in steps {
            let (open, mark) = (self.nodes.and(open, choice.when), self.pending.len());
            let cost = edge.cost.as_ref().map_or(Ok(NodeId::TRUE), |cost| self.cost(cost))?;
            if self.pending.len() > mark {
                let is_on_grid = self.shift(NodeId::TRUE, choice.step);
                let is_edge = self.nodes.and(open, is_on_grid);
                self.guard(mark, is_edge);
            }
            let from = links.from;
            links.links.extend(targets.iter().map(|&to| Link {
                from,
                to,
                step: choice.step,
                jump,
                open,
                cost,
            }));
        }
        Ok(())
    }

    /// The states that an edge's `to` names: every combination, if some of its indices are lists.
    fn targets(&mut self, index: &'a [Expr], links: &Links) -> Lowered<Vec<usize>> {
        let Some((first, last)) = index.first().zip(index.last()) else { return Ok(vec![links.from]) };
        let (mut keys, span) = (vec![Key::new()], first.span.to(last.span));
        for (position, part) in index.iter().enumerate() {
            let value = self.expr(part)?;
            let items = if value.is_list() { self.items(&value, part.span)? } else { vec![value] };
            let like = links.keys.first().and_then(|key| key.get(position));
            let atoms = items.iter().map(|item| self.as_atom_like(item, like, part.span));
            let atoms = atoms.collect::<Lowered<Vec<_>>>()?;
            let count = keys.len() as u128 * atoms.len() as u128;
            self.within(Limit::Edges, links.links.len() as u128 + count, span)?;
            self.spend(count as usize * position, Cost::Item, span)?;
            let longer = |key: &Key, atom: &Atom| [key, std::slice::from_ref(atom)].concat();
            keys = keys.iter().flat_map(|key| atoms.iter().map(move |atom| longer(key, atom))).collect();
        }
        keys.iter().map(|key| self.position(&links.keys, key, span)).collect()
    }

    fn cost(&mut self, cost: &'a Expr) -> Lowered<NodeId> {
        let term = self.number(cost)?;
        let node = self.present(term, cost.span);
        let is_negative = self.nodes.binary(Op::Lt, node, NodeId::FALSE);
        if is_negative != NodeId::FALSE {
            self.forbid_with(
                is_negative,
                Some(node),
                problem("an edge costs {}, which is negative".into(), cost.span, None),
            );
        }
        Ok(node)
    }
}
