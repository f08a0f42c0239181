//! Searches: lays a graph over the planes, walks it, and turns what was found into fields.

use std::sync::Arc;

use super::graph::{Cost, Edge, Graph, Vertex, bits_of};
use crate::base::diagnostic::Span;
use crate::engine::planes::cache::{Kept, Key};
use crate::engine::planes::store::field::{Buffer, Field, Lanes, is_zero};
use crate::engine::planes::store::layout::Layout;
use crate::engine::planes::{Attempt, Planes};
use crate::engine::{Fault, Vars};
use crate::grid::geometry::{self, ORIGIN, Rect};
use crate::ir::{Finding, Interval, NodeId, Search};

/// The fields that a search gives: for each finding, one for each state.
#[derive(Default)]
pub struct Findings([Vec<Arc<Field>>; 4]);

impl Planes {
    pub(super) fn found(
        &mut self,
        id: NodeId,
        search: &Arc<Search>,
        finding: Finding,
        state: usize,
        vars: &Vars,
    ) -> Attempt<Arc<Field>> {
        let (key, span) = (Key::Search(Arc::as_ptr(search) as usize), self.program.nodes.facts(id).span);
        let compute = |engine: &mut Self| {
            engine.search(key, search, span, vars).map(|findings| Kept::Search(Arc::new(findings)))
        };
        let Kept::Search(findings) = self.kept(key, id, vars, compute)? else {
            unreachable!("a search is kept as such")
        };
        Ok(findings.0[finding as usize][state].clone())
    }

    fn search(&mut self, key: Key, search: &Search, span: Span, vars: &Vars) -> Attempt<Findings> {
        let (program, is_endless) = (self.program.clone(), self.state.space.grid.shape.is_endless());
        self.layout_over(Rect::EMPTY)?;
        let varying =
            search.links.iter().map(|link| link.cost).filter(|&id| program.nodes.value(id).is_none());
        let masks =
            search.links.iter().map(|link| link.open).chain(search.start.iter().copied()).chain(search.goal);
        let mut roots: Vec<NodeId> = masks.chain(varying).collect();
        roots.sort_unstable();
        roots.dedup();
        let fields = self.fields(key, Rect::EMPTY, vars, || (roots.clone(), span))?;
        let field = |id: NodeId| &*fields[roots.partition_point(|&root| root < id)];

        // On an endless grid a search that gets this far from every occupied cell has no end.
        let occupied = fields
            .iter()
            .filter(|_| is_endless)
            .fold(Rect::EMPTY, |rect, field| rect.hull(&field.bounds(&self.state.space, &field.rect)));
        let area = self.state.space.grid.frame(&occupied.grown(search.radius()));
        let layout = self.layout_over(area.grown(search.radius()))?;
        let graph = self.graph(search, &layout, field)?;
        let (words, vertices) = (layout.plane_words, search.states * graph.bits);
        let (cells, mut findings) = (self.mask(layout.window, false)?, Findings::default());

        if search.start.is_empty() {
            if search.links.iter().any(|link| field(link.open).background != 0) {
                return Err(Fault::endless(span).into());
            }
            let (mut labels, _parents) =
                (Lanes::new(vertices, 0, &self.budget)?, self.budget.claim(8 * vertices as u64)?);
            graph.label(cells.plane(0), &mut labels.values);
            let fields =
                labels.values.chunks(graph.bits).map(|labels| self.packed_window(labels, &layout, ORIGIN));
            findings.0[Finding::Region as usize] = fields.collect::<Attempt<_>>()?;
            return Ok(findings);
        }

        let (mut reached, mut starts) = (Buffer::new(search.states * words, &self.budget)?, Vec::new());
        for (state, (&id, reached)) in search.start.iter().zip(reached.chunks_mut(words)).enumerate() {
            reached
                .iter_mut()
                .zip(field(id).plane(0).iter().zip(cells.plane(0)))
                .for_each(|(word, (start, cells))| *word = start & cells);
            starts.extend(bits_of(reached).map(|at| (state, at)));
        }
        let mut distances = Vec::new();
        if !search.measures && search.goal.is_none() {
            self.tuning.level.vectorise(
                #[inline(always)]
                || graph.spread(starts, &mut reached, |_, _| {}),
            );
        } else if search.goal.is_none()
            && search.links.iter().all(|link| link.cost == NodeId::TRUE)
            && u32::try_from(vertices).is_ok()
        {
            distances = match u16::try_from(vertices) {
                Ok(_) => self.levels(&graph, starts, &mut reached, |level| level as u16)?,
                Err(_) => self.levels(&graph, starts, &mut reached, |level| level)?,
            };
        } else {
            let mut lanes = Lanes::new(vertices, 0, &self.budget)?;
            graph.measure(starts, &mut reached, &mut lanes.values);
            let range = Interval::new(0, lanes.values.iter().copied().fold(0, i64::max));
            for (lanes, reached) in lanes.values.chunks(graph.bits).zip(reached.chunks(words)) {
                distances.push(self.packed(lanes, reached, range)?);
            }
            if let Some(goal) = search.goal {
                findings.0[Finding::OnRoute as usize] =
                    self.bools(&graph.route(&reached, &lanes.values, field(goal)), area)?;
            }
        }
        if is_endless {
            let within = self.mask(area, false)?;
            let escapes = reached
                .iter()
                .zip(within.plane(0).iter().cycle())
                .any(|(reached, within)| reached & !within != 0);
            if escapes || search.start.iter().any(|&id| field(id).background != 0) {
                return Err(Fault::endless(span).into());
            }
        }
        findings.0[Finding::Reached as usize] = self.bools(&reached, area)?;
        findings.0[Finding::Distance as usize] =
            distances.into_iter().map(|field| self.within(field, area)).collect();
        Ok(findings)
    }

    /// Each state's distances where every edge costs 1, kept meanwhile in the narrowest type that holds them.
    fn levels<T: Copy + Into<i64>>(
        &self,
        graph: &Graph,
        starts: Vec<Vertex>,
        reached: &mut [u64],
        narrow: impl Fn(u32) -> T,
    ) -> Attempt<Vec<Field>> {
        let mut levels = Lanes::new(reached.len() * 64, narrow(0), &self.budget)?;
        let note = |index: usize, level: u32| levels.values[index] = narrow(level);
        let most = self.tuning.level.vectorise(
            #[inline(always)]
            || graph.spread(starts, reached, note),
        );
        let states = levels.values.chunks(graph.bits).zip(reached.chunks(graph.bits / 64));
        states.map(|(levels, reached)| self.packed(levels, reached, Interval::new(0, most.into()))).collect()
    }

    fn graph<'a, 'b>(
        &mut self,
        search: &Search,
        layout: &'a Layout,
        field: impl Fn(NodeId) -> &'b Field,
    ) -> Attempt<Graph<'a>> {
        let mut edges: Vec<Vec<Edge>> = (0..search.states).map(|_| Vec::new()).collect();
        let (window, mut costs) = (layout.window, Vec::<(NodeId, Arc<Lanes>)>::new());
        for link in &search.links {
            let (all, plain) = (
                self.mask(window, false)?,
                self.mask(window.intersection(&window.moved(geometry::negate(link.step))), false)?,
            );
            let part = |is_plain: bool| -> Attempt<Buffer> {
                let (mut words, open) = (Buffer::new(layout.plane_words, &self.budget)?, field(link.open));
                let (flip, other) =
                    ((open.background as u64).wrapping_neg(), u64::from(!is_plain).wrapping_neg());
                let masks = all.plane(0).iter().zip(plain.plane(0)).map(|(all, plain)| all & (plain ^ other));
                words
                    .iter_mut()
                    .zip(open.plane(0).iter().zip(masks))
                    .for_each(|(word, (open, mask))| *word = (open ^ flip) & mask);
                Ok(words)
            };
            let (open, crossing) = (
                part(true)?,
                layout.grid.shape.wraps().then(|| part(false)).transpose()?.filter(|words| !is_zero(words)),
            );
            let cost =
                match (self.program.nodes.value(link.cost), costs.iter().find(|cost| cost.0 == link.cost)) {
                    (Some(cost), _) => Cost::Fixed(cost),
                    (_, Some((_, lanes))) => Cost::Varying(lanes.clone()),
                    _ => {
                        costs.push((link.cost, Arc::new(field(link.cost).lanes(&self.budget)?)));
                        Cost::Varying(costs[costs.len() - 1].1.clone())
                    }
                };
            edges[link.from].push(Edge {
                to: link.to,
                step: link.step,
                distance: layout.distance(link.step),
                open,
                crossing,
                cost,
            });
        }
        Ok(Graph { layout, edges, bits: layout.plane_words * 64 })
    }

    /// A bool field for each plane.
    fn bools(&mut self, planes: &[u64], rect: Rect) -> Attempt<Vec<Arc<Field>>> {
        let planes = planes.chunks(self.state.space.plane_words());
        planes
            .map(|words| {
                let mut field = Field::new(&self.state.space, Interval::BOOL, 0, &self.budget)?;
                field.planes_mut().for_each(|plane| plane.copy_from_slice(words));
                Ok(self.within(field, rect))
            })
            .collect()
    }

    fn within(&mut self, mut field: Field, rect: Rect) -> Arc<Field> {
        field.rect = rect;
        self.finished(field, None)
    }
}
