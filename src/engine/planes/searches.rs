//! Resolves what a search needs, and keeps apart what searches may share: a graph, and what a start leads to.

use std::hash::BuildHasherDefault;
use std::sync::{Arc, OnceLock};

use indexmap::IndexSet;
use rustc_hash::{FxHashMap, FxHasher};

use super::board::Attempt;
use super::kernel::Kernel;
use super::memo::Memo;
use super::query::search::{self, Explored, Findings, Goal, Graph, Precedent};
use super::{Kernels, Planes};
use crate::base::diagnostic::Span;
use crate::engine::Vars;
use crate::engine::circuit::task::Task;
use crate::grid::geometry::Rect;
use crate::ir::{Finding, Node, NodeId, Nodes, Search};

#[derive(Default)]
pub struct Searches {
    /// A search is long to hash, so it is known by its position here. So are the same with no goal, and with no start.
    known: IndexSet<Search, BuildHasherDefault<FxHasher>>,
    /// By the address of each of the program's searches.
    keys: FxHashMap<usize, Keys>,
    findings: Memo<usize, Arc<Findings>>,
    /// It is filled when a second goal is asked for, so that many goals cost two searches.
    explored: Memo<usize, Arc<OnceLock<Explored>>>,
    graphs: Memo<usize, Arc<Graph>>,
    /// Each lasts while the starts do, whatever becomes of the graph.
    precedents: Memo<usize, Precedent>,
}

#[derive(Clone, Copy)]
struct Keys {
    whole: usize,
    without_goal: usize,
    graph: usize,
    /// Whether the program asks for its route.
    has_route: bool,
}

impl Searches {
    #[inline]
    fn keys(&mut self, search: &Arc<Search>, nodes: &Nodes) -> Keys {
        *self.keys.entry(Arc::as_ptr(search).addr()).or_insert_with(|| {
            let start = Search { goal: None, ends_in: None, ..(**search).clone() };
            let graph = Search { start: Vec::new(), measures: false, ..start.clone() };
            let [whole, without_goal, graph] =
                [(**search).clone(), start, graph].map(|search| self.known.insert_full(search).0);
            let has_route = nodes.find(&Node::Found(search.clone(), Finding::OnRoute, 0)).is_some();
            Keys { whole, without_goal, graph, has_route }
        })
    }

    /// What a copy of the world starts with. One that has no threads of its own is there to carry out trials.
    pub fn inherited(&self, threaded: bool) -> Self {
        if threaded {
            return Self::default();
        }
        let (known, keys, precedents) = (self.known.clone(), self.keys.clone(), self.precedents.clone());
        Self { known, keys, precedents, ..Self::default() }
    }

    pub fn forget_findings(&mut self) {
        self.findings.forget();
        self.explored.forget();
    }

    pub fn forget(&mut self) {
        self.forget_findings();
        self.graphs.forget();
        self.precedents.forget();
    }
}

impl Planes {
    pub(super) fn findings(
        &mut self,
        search: &Arc<Search>,
        span: Span,
        vars: &Vars,
    ) -> Attempt<Arc<Findings>> {
        let keys = self.results.searches.keys(search, &self.board.program.nodes);
        let compute = |engine: &mut Self| engine.search(search, keys, span, vars).map(Arc::new);
        self.kept(|results| &mut results.searches.findings, (&keys.whole, search.operands()), vars, compute)
    }

    fn graph(&mut self, search: &Search, key: usize, span: Span, vars: &Vars) -> Attempt<Graph> {
        let (Kernels { all, of_graphs, .. }, board) = (&mut self.kernels, &self.board);
        let kernel = *of_graphs.entry(key).or_insert_with(|| {
            let roots = search::operands(&board.program.nodes, search, &board.state.space.grid);
            all.push(Kernel::new(Task::fields(&board.program.nodes, roots, false, span)));
            all.len() - 1
        });
        let fields = self.run_kernel(kernel, &Rect::EMPTY, vars)?;
        Graph::new(&mut self.board, search, self.kernels.all[kernel].task.roots(), &fields, span)
    }

    /// The place for all that the starts lead to, if they have been searched from before towards another goal.
    fn earlier(&mut self, search: &Search, keys: Keys, vars: &Vars) -> Option<Arc<OnceLock<Explored>>> {
        let (memo, roots) =
            (&mut self.results.searches.explored, search.graph().chain(search.start.iter().copied()));
        let known = memo.get(&keys.without_goal, roots, &self.board, vars);
        known.map_err(|stamps| memo.put(&keys.without_goal, Arc::default(), stamps, &self.board)).ok()
    }

    fn search(&mut self, search: &Search, keys: Keys, span: Span, vars: &Vars) -> Attempt<Findings> {
        let mut field = |id: NodeId| self.uniform(id, span, vars);
        let starts = search.start.iter().map(|&id| (id != NodeId::FALSE).then(|| field(id)).transpose());
        let (starts, goal) = (starts.collect::<Attempt<Vec<_>>>()?, search.goal.map(field).transpose()?);
        let lay = |engine: &mut Self| engine.graph(search, keys.graph, span, vars).map(Arc::new);
        let graph =
            self.kept(|results| &mut results.searches.graphs, (&keys.graph, search.graph()), vars, lay)?;
        if starts.is_empty() {
            return search::regions(&mut self.board, &graph, span);
        }

        let (is_finite, board) = (!self.grid().shape.is_endless(), &mut self.board);
        let Some(goal) = goal.as_deref().map(|goal| Goal::new(goal, search.ends_in)) else {
            let precedent = (!search.measures && is_finite && Precedent::suits(&graph)).then(|| {
                let (memo, roots) = (&mut self.results.searches.precedents, search.start.iter().copied());
                memo.get_or_put(&keys.whole, roots, (board, vars), || Precedent::new(&graph))
            });
            return search::explore(board, (search, &graph), &starts, (None, precedent), span)?
                .findings(board);
        };
        // On an endless grid the goal widens the area that a search may cover.
        let (whole, board) = (is_finite.then(|| self.earlier(search, keys, vars)).flatten(), &mut self.board);
        let mut explore = |goal| search::explore(board, (search, &graph), &starts, (goal, None), span);
        // The distances go before the fields are made, unless they are kept.
        let arrival = match whole {
            None => explore(Some(goal))?.arrival(&graph, goal, keys.has_route, &board.budget)?,
            Some(whole) => {
                if whole.get().is_none() {
                    _ = whole.set(explore(None)?);
                }
                whole.wait().arrival(&graph, goal, keys.has_route, &board.budget)?
            }
        };
        arrival.findings(board)
    }
}
