//! Leaves that read no cells: masks, coordinates and chance. Also where every leaf is dispatched.

use std::sync::Arc;

use crate::engine::Vars;
use crate::engine::circuit::task::{Shortcut, shortcut};
use crate::engine::planes::cache::{Kept, Key};
use crate::engine::planes::store::field::{Field, rounded};
use crate::engine::planes::store::layout::Layout;
use crate::engine::planes::store::space::Needs;
use crate::engine::planes::{Attempt, Halt, Planes};
use crate::grid::geometry::{ORIGIN, Point, Rect};
use crate::ir::{Interval, Node, NodeId, random_seed, random_word};

/// Each of the low six bits of `x`, across a word that starts at a multiple of 64.
const COLUMN_BITS: [u64; 6] = [
    0xaaaa_aaaa_aaaa_aaaa,
    0xcccc_cccc_cccc_cccc,
    0xf0f0_f0f0_f0f0_f0f0,
    0xff00_ff00_ff00_ff00,
    0xffff_0000_ffff_0000,
    0xffff_ffff_0000_0000,
];

impl Planes {
    /// A field that no circuit computes.
    pub fn leaf(&mut self, id: NodeId, vars: &Vars) -> Attempt<Arc<Field>> {
        let program = self.program.clone();
        let (node, span) = (&program.nodes[id], program.nodes.facts(id).span);
        match (node, shortcut(&program.nodes, id)) {
            // Chance is drawn afresh at every step, and so is not kept.
            (&Node::Random { key, bits }, _) => {
                let key = self.scalar(key, vars)?;
                self.generated(Interval::new(0, (1 << bits) - 1), |cell, bit| {
                    random_word(random_seed(key, cell), bit as u32)
                })
            }
            (_, Some(Shortcut::Chance { key, bits, below })) => {
                let key = self.scalar(key, vars)?;
                self.generated(Interval::BOOL, |cell, _| chance(random_seed(key, cell), bits, below))
            }
            (Node::Found(search, finding, state), _) => self.found(id, search, *finding, *state, vars),
            (_, shortcut) => {
                let compute = |engine: &mut Self| match (node, shortcut) {
                    (_, Some(Shortcut::Parity(ray))) => engine.ray(ray, true, vars),
                    (&Node::Coordinate(axis), _) => engine.coordinate(axis),
                    (Node::Ray { .. }, _) => engine.ray(id, false, vars),
                    (&Node::Per { reduction, value, key, overflows }, _) => {
                        engine.per(reduction, [value, key], overflows, span, vars)
                    }
                    (&Node::Sample(value, cell), _) => engine.sample(value, cell, span, vars),
                    _ => unreachable!("every other field is wired"),
                };
                let Kept::Field(field) =
                    self.kept(Key::Node(id), id, vars, |engine| compute(engine).map(Kept::Field))?
                else {
                    unreachable!("a leaf is a field")
                };
                Ok(field)
            }
        }
    }

    fn coordinate(&mut self, axis: usize) -> Attempt<Arc<Field>> {
        let space = &self.state.space;
        let cells = space.layout().map_or_else(|| space.grid.extent(), |layout| layout.window);
        let range = Interval::new(cells.low[axis].min(0), (cells.high[axis] - 1).max(0));
        let range = if space.grid.shape.is_endless() { rounded(range) } else { range };
        self.generated(range, |cell, bit| match COLUMN_BITS.get(bit) {
            Some(&word) if axis == 0 => word,
            _ => ((cell[axis] >> bit & 1) as u64).wrapping_neg(),
        })
    }

    /// A field from each of its bits' words, for the 64 cells from a multiple of 64 on.
    fn generated(&mut self, range: Interval, word: impl Fn(Point, usize) -> u64) -> Attempt<Arc<Field>> {
        let space = &self.state.space;
        let mut field = Field::new(space, range, 0, &self.budget)?;
        for (bit, plane) in field.planes_mut().enumerate() {
            let mut last = None;
            space.each_word(&space.grid.extent(), |at, [x, y, z, w], mask| {
                let (first, skew) = ([x & !63, y, z, w], x & 63);
                let low = last
                    .filter(|&(cell, _)| cell == first)
                    .map_or_else(|| word(first, bit), |(_, word)| word);
                let second = [first[0] + 64, y, z, w];
                last = (skew != 0).then(|| (second, word(second, bit)));
                plane[at] = mask & last.map_or(low, |(_, high)| low >> skew | high << (64 - skew));
            });
        }
        Ok(self.finished(field, Some(ORIGIN)))
    }

    /// Readies a query's field, which on an endless grid has this slack or else is uniform within its `rect`.
    pub(super) fn finished(&mut self, mut field: Field, slack: Option<Point>) -> Arc<Field> {
        let space = &self.state.space;
        field.planes_mut().for_each(|plane| space.join(plane));
        if slack.is_some() && space.grid.shape.is_endless() {
            (field.slack, field.rect) = (slack, space.grid.extent());
        }
        field.stamp = self.stamp();
        Arc::new(field)
    }

    /// The cells of a rectangle, with or without their copies beyond wrapping edges.
    pub fn mask(&mut self, rect: Rect, is_joined: bool) -> Attempt<Arc<Field>> {
        let (space, key) = (&self.state.space, (rect, is_joined && self.state.space.grid.shape.wraps()));
        if !self.cache.masks.contains_key(&key) {
            let mut field = Field::new(space, Interval::BOOL, 0, &self.budget)?;
            for plane in field.planes_mut() {
                space.each_word(&rect, |at, _, mask| plane[at] = mask);
                if is_joined {
                    space.join(plane);
                }
            }
            // A region that moves would leave a mask behind at every step.
            if self.cache.masks.len() >= 256 {
                self.cache.masks.clear();
            }
            self.cache.masks.insert(key, Arc::new(field));
        }
        Ok(self.cache.masks[&key].clone())
    }

    /// The layout, once the space is dense and its window covers `rect`.
    pub(super) fn layout_over(&self, rect: Rect) -> Attempt<Layout> {
        let window = self.state.space.grid.frame(&rect);
        let layout = self.state.space.layout().filter(|layout| layout.window.covers(&window));
        layout.cloned().ok_or_else(|| Halt::needs(Needs { window, is_dense: true, ..Needs::NONE }))
    }

    /// A field with these values at the bits of `cells`, and 0 elsewhere. `range` covers them all.
    pub(super) fn packed<T: Copy + Into<i64>>(
        &self,
        values: &[T],
        cells: &[u64],
        range: Interval,
    ) -> Attempt<Field> {
        let range = if Interval::BOOL.covers(range) {
            Interval::BOOL
        } else {
            rounded(range.hull(Interval::exactly(0)))
        };
        let mut field = Field::new(&self.state.space, range, 0, &self.budget)?;
        let mut planes: Vec<&mut [u64]> = field.planes_mut().collect();
        self.tuning.level.vectorise(
            #[inline(always)]
            || {
                for (at, (values, &mask)) in values
                    .as_chunks::<64>()
                    .0
                    .iter()
                    .zip(cells)
                    .enumerate()
                    .filter(|(_, (_, mask))| **mask != 0)
                {
                    for (group, planes) in planes.chunks_mut(8).enumerate() {
                        let bytes = values.map(|value| (value.into() >> (8 * group)) as u8);
                        let eights: [u64; 8] =
                            std::array::from_fn(|index| u64::from_le_bytes(bytes.as_chunks().0[index]));
                        for (bit, plane) in planes.iter_mut().enumerate() {
                            // The product gathers the lowest bit of each byte into its highest byte.
                            let gathered = eights.map(|eight| {
                                ((eight >> bit & 0x0101_0101_0101_0101).wrapping_mul(0x0102_0408_1020_4080)
                                    >> 56) as u8
                            });
                            plane[at] = u64::from_le_bytes(gathered) & mask;
                        }
                    }
                }
            },
        );
        Ok(field)
    }

    /// As `packed`, for every cell of a dense window.
    pub(super) fn packed_window(
        &mut self,
        values: &[i64],
        layout: &Layout,
        slack: Point,
    ) -> Attempt<Arc<Field>> {
        let (low, high) = values.iter().fold((0, 0), |(low, high), &value| (value.min(low), value.max(high)));
        let cells = self.mask(layout.window, false)?;
        let field = self.packed(values, cells.plane(0), Interval::new(low, high))?;
        Ok(self.finished(field, Some(slack)))
    }
}

/// The cells whose random number is below a bound. It is compared from its highest bit until all are decided.
#[inline]
fn chance(seed: u64, bits: u32, below: i64) -> u64 {
    let (mut less, mut undecided) = (0, u64::MAX);
    for bit in (below.trailing_zeros()..bits).rev() {
        let (word, bound) = (random_word(seed, bit), ((below >> bit & 1) as u64).wrapping_neg());
        less |= undecided & bound & !word;
        undecided &= !(word ^ bound);
        if undecided == 0 {
            break;
        }
    }
    less
}
