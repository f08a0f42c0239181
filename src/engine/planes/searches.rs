//! Resolves what a search needs, and keeps apart what searches may share: a graph, and what a start leads to.

use std::hash::BuildHasherDefault;
use std::sync::{Arc, OnceLock};

use indexmap::IndexSet;
use rustc_hash::{FxHashMap, FxHasher};

use super::Planes;
use super::board::Attempt;
use super::memo::Memo;
use super::query::search::{self, Explored, Findings, Goal, Graph};
use crate::base::diagnostic::Span;
use crate::engine::Vars;
use crate::grid::geometry::Rect;
use crate::ir::{Finding, Node, NodeId, Search};

#[derive(Default)]
pub struct Searches {
    /// A search is long to hash, so it is known by its position here. So are the same with no goal, and with no start.
    known: IndexSet<Search, BuildHasherDefault<FxHasher>>,
    /// Those three positions, by the address of each of the program's searches.
    keys: FxHashMap<usize, [usize; 3]>,
    findings: Memo<usize, Arc<Findings>>,
    /// It is filled when a second goal is asked for, so that many goals cost two searches.
    explored: Memo<usize, Arc<OnceLock<Explored>>>,
    graphs: Memo<usize, Arc<Graph>>,
}

impl Searches {
    fn keys(&mut self, search: &Arc<Search>) -> [usize; 3] {
        *self.keys.entry(Arc::as_ptr(search).addr()).or_insert_with(|| {
            let start = Search { goal: None, ends_in: None, ..(**search).clone() };
            let graph = Search { start: Vec::new(), measures: false, ..start.clone() };
            [(**search).clone(), start, graph].map(|search| self.known.insert_full(search).0)
        })
    }

    pub fn forget_findings(&mut self) {
        self.findings.forget();
        self.explored.forget();
    }

    pub fn forget(&mut self) {
        self.forget_findings();
        self.graphs.forget();
    }
}

impl Planes {
    pub(super) fn findings(
        &mut self,
        search: &Arc<Search>,
        span: Span,
        vars: &Vars,
    ) -> Attempt<Arc<Findings>> {
        let keys = self.results.searches.keys(search);
        let compute = |engine: &mut Self| engine.search(search, keys, span, vars).map(Arc::new);
        self.kept(|results| &mut results.searches.findings, (&keys[0], search.operands()), vars, compute)
    }

    fn search(
        &mut self,
        search: &Arc<Search>,
        keys: [usize; 3],
        span: Span,
        vars: &Vars,
    ) -> Attempt<Findings> {
        let mut field = |id: NodeId| self.uniform(id, span, vars);
        let starts = search.start.iter().map(|&id| (id != NodeId::FALSE).then(|| field(id)).transpose());
        let (starts, goal) = (starts.collect::<Attempt<Vec<_>>>()?, search.goal.map(field).transpose()?);
        let lay = |engine: &mut Self| {
            let grid = engine.grid();
            let ids = search::operands(&engine.board.program.nodes, search, &grid);
            let kernel = engine.kernel_for(&ids, false, span);
            let fields = engine.run_kernel(kernel, &Rect::EMPTY, vars)?;
            Graph::new(&mut engine.board, search, &ids, &fields, span).map(Arc::new)
        };
        let graph =
            self.kept(|results| &mut results.searches.graphs, (&keys[2], search.graph()), vars, lay)?;
        if starts.is_empty() {
            return search::regions(&mut self.board, &graph, span);
        }

        let (goal, mut is_first) = (goal.as_deref().map(|goal| Goal::new(goal, search.ends_in)), true);
        let has_route = goal.is_some()
            && self.board.program.nodes.find(&Node::Found(search.clone(), Finding::OnRoute, 0)).is_some();
        let mut whole = Arc::<OnceLock<Explored>>::default();
        // On an endless grid the goal widens the area that a search may cover.
        if goal.is_some() && !self.grid().shape.is_endless() {
            let roots = search.graph().chain(search.start.iter().copied());
            is_first = false;
            whole = self.kept(
                |results| &mut results.searches.explored,
                (&keys[1], roots),
                vars,
                |_| {
                    is_first = true;
                    Ok(Arc::default())
                },
            )?;
        }
        if let Some(explored) = whole.get() {
            return explored.findings(&mut self.board, &graph, goal, has_route);
        }
        let explored =
            search::explore(&mut self.board, (search, &graph), &starts, goal.filter(|_| is_first), span)?;
        let explored = if is_first { &explored } else { whole.get_or_init(|| explored) };
        explored.findings(&mut self.board, &graph, goal, has_route)
    }
}
