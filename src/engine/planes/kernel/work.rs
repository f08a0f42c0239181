//! The cells that one run of a kernel must get right, and the words that it must compute for that.

use std::ops::Range;

use super::{Argument, Record};
use crate::engine::circuit::plan::Plan;
use crate::engine::planes::board::{Attempt, Board, Halt};
use crate::engine::store::atlas::TILE_WORDS;
use crate::engine::store::dirty;
use crate::engine::store::space::{Form, Needs, Space};
use crate::grid::geometry::{self, AXES, ORIGIN, Point, Rect};

pub struct Extent {
    /// Covers the cells where an output may differ from its background.
    rect: Rect,
    /// The cells that are wanted of a raw task.
    within: Rect,
    /// Set if some input is not uniform, so that what is computed outside `rect` means nothing.
    pub slack: Option<Point>,
    /// Whether the outputs need not be uniform.
    pub is_raw: bool,
}

impl Extent {
    /// Halts unless the space holds all that the run reads and writes.
    #[inline]
    pub fn new(
        board: &Board,
        plan: &Plan,
        arguments: &[Argument],
        within: &Rect,
        is_raw: bool,
    ) -> Attempt<Self> {
        let (space, reach) = (&board.state.space, plan.netlist.reach);
        let is_padded =
            space.layout().is_some_and(|layout| (0..AXES).all(|axis| reach[axis] <= layout.pad[axis]));
        if !space.grid.shape.is_endless() {
            let rect = Rect { low: ORIGIN, high: space.grid.size };
            let whole = Self { rect, within: Rect::EMPTY, slack: None, is_raw };
            return if is_padded { Ok(whole) } else { Err(Halt::needs(Needs { reach, ..Needs::NONE })) };
        }

        let filled = plan.rect.hull(within);
        let (mut rect, mut slack) = (filled, plan.netlist.has_masks.then_some(ORIGIN));
        for argument in arguments {
            let Some(field) = argument.field(&board.state.slots) else { continue };
            match (field.slack, argument) {
                (Some(own), _) => slack = Some(geometry::farthest(own, slack.unwrap_or(ORIGIN))),
                (None, Argument::Slot(_)) => {
                    rect = rect.hull(&field.rect.intersection(&board.state.occupied))
                }
                (None, _) => rect = rect.hull(&field.rect),
            }
        }
        let rect = space.grid.frame(&rect.grown(reach));
        let window = slack.map_or(rect, |slack| space.grid.frame(&rect.grown(geometry::add(reach, slack))));
        // Tiles have no edge at which to cut off what a shifted coordinate makes of the tiles that are missing.
        let is_dense =
            plan.netlist.has_masks || (reach != ORIGIN && !plan.rect.is_empty()) || reach[2..] != [0, 0];
        if space.layout().map_or(!is_dense, |layout| is_padded && layout.window.covers(&window)) {
            return Ok(Self { rect, within: *within, slack, is_raw });
        }
        Err(Halt::needs(Needs { window, is_dense, ..filling(plan, within) }))
    }

    /// Whether a second run of a plan can compute only what has changed, and gains by that.
    #[inline]
    pub fn is_worth_tracking(&self, board: &Board, plan: &Plan) -> bool {
        let (layout, small) = (board.state.space.layout(), board.workers.tuning.small_words);
        layout.is_none_or(|layout| layout.body.len() > small && dirty::can_skip(layout))
            && !(self.slack.is_some() || self.is_raw || plan.netlist.is_global)
    }

    /// Sets the board's `work` to the words in which the record's outputs may be wrong.
    #[inline]
    pub fn list_work(
        &self,
        board: &mut Board,
        plan: &Plan,
        arguments: &[Argument],
        record: &Record,
        is_tracked: bool,
    ) -> Attempt {
        let Board { state, work, marks, workers, .. } = board;
        let (slots, reach) = (&state.slots, plan.netlist.reach);
        let changed = || {
            let all = arguments.iter().zip(&record.stamps);
            all.filter(|(new, old)| new.stamp(slots) != **old).map(|(new, &old)| (new.field(slots), old))
        };
        let is_known =
            is_tracked && changed().all(|(field, old)| field.is_some_and(|field| field.since == Some(old)));
        let patches = changed().filter_map(|(field, _)| field).flat_map(|field| &field.patches);
        work.clear();
        let atlas = match &mut state.space.form {
            Form::Tiled(atlas) => atlas,
            Form::Dense(layout) => {
                let span = if self.is_raw || plan.netlist.is_global || !layout.grid.shape.is_endless() {
                    layout.body.clone()
                } else {
                    layout
                        .span(&record.outputs.iter().fold(self.rect, |rect, output| rect.hull(&output.rect)))
                };
                if is_known {
                    dirty::rows(layout, patches, reach, span, work)
                } else {
                    work.push(span)
                }
                return Ok(());
            }
        };

        let count = atlas.count();
        let marked = if is_known {
            marks.strips(atlas, patches, reach, [], work)
        } else {
            let inputs = arguments.iter().filter_map(|argument| argument.field(slots));
            let fields = inputs
                .filter(|field| field.slack.is_none())
                .chain(record.outputs.iter().map(|field| &**field));
            let mut contents = Vec::new();
            workers.tuning.level.vectorise(
                #[inline(always)]
                || fields.for_each(|field| dirty::contents(atlas, field, &mut contents)),
            );
            // What is generated for each cell must be there for as far as the changed cells read.
            let reach = if self.slack.is_some() { geometry::add(reach, reach) } else { reach };
            if self.is_raw && self.within.is_empty() && reach == ORIGIN {
                // No cells in particular are wanted, so all that the space has are.
                contents.extend((1..count).map(|tile| dirty::patch(tile * TILE_WORDS, u64::MAX, u64::MAX)));
            }
            let filled =
                plan.pieces.iter().chain([&self.within]).map(|piece| piece.grown(plan.netlist.reach));
            let marked = marks.strips(atlas, contents.iter(), reach, filled, work);
            if self.is_raw || self.slack.is_some() {
                marks.widen(work);
            }
            marked
        };
        match marked {
            Err(dirty::Full) => {
                Err(Halt::needs(Needs { tiles: atlas.capacity + 1, ..filling(plan, &self.within) }))
            }
            Ok(()) if self.slack.is_some() && atlas.count() != count => Err(Halt::needs(Needs::NONE)),
            Ok(()) => Ok(()),
        }
    }

    /// Clears what a run has computed that means nothing, and gives a rectangle around what is left.
    #[inline]
    pub fn finish(
        &self,
        space: &Space,
        work: &[Range<usize>],
        planes: &mut [&mut [u64]],
        is_small: bool,
    ) -> Rect {
        let (shape, mut rect) = (space.grid.shape, self.rect);
        let Some(layout) = space.layout().filter(|_| shape.is_endless() && !self.is_raw) else { return rect };
        if self.slack.is_some() {
            planes.iter_mut().for_each(|plane| layout.clear_outside(plane, work[0].clone(), &rect));
        }
        if is_small && shape.dimensions == 2 && !shape.wraps() {
            // The rows that hold anything are cheap to find, and no more need be computed next.
            let (span, is_set) = (layout.span(&rect), |&word: &u64| word != 0);
            let planes = planes.iter().map(|plane| &plane[span.clone()]);
            let ends =
                planes.filter_map(|plane| plane.iter().position(is_set).zip(plane.iter().rposition(is_set)));
            let row = |word: usize| self.rect.low[1] + i64::from(word as u32 / layout.stride() as u32);
            match ends.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))) {
                Some((first, last)) => (rect.low[1], rect.high[1]) = (row(first), row(last) + 1),
                None => rect = space.grid.frame(&Rect::EMPTY),
            }
        }
        rect
    }
}

/// What a plan needs for the cells that it fills wherever its inputs are occupied.
#[cold]
fn filling(plan: &Plan, within: &Rect) -> Needs {
    let tiles = plan.pieces.iter().chain([within]).map(|piece| piece.grown([32, 32, 0, 0]).volume() / 4096);
    let filled_tiles = tiles.fold(0, u64::saturating_add);
    Needs { reach: plan.netlist.reach, filled: plan.rect.hull(within), filled_tiles, ..Needs::NONE }
}
