//! Gosper's algorithm: what the middle of a square becomes is made from what becomes of smaller squares, and kept.
//!
//! ```text
//!   a b c d      nine overlapping squares       their middles, half way on      four squares of those,
//!   e f g h      of two by two, such as         A B C                           such as A B D E, whose
//!   i j k l      a b e f and b c f g            D E F                           middles make the result
//!   m n o p                                     G H I
//! ```

use std::time::Duration;

use rustc_hash::FxHashMap;
use web_time::Instant;

use super::automaton::Automaton;
use super::raster::Raster;
use super::stepper::Stepper;
use super::store::{Id, Store, bits};
use super::stride::{Stride, StrideId, Strides};
use crate::base::memory::{Budget, Claim, OutOfMemory};
use crate::engine::backend::Level;
use crate::grid::tree::{self, Folded, PartId, TILE_LEVEL, TOP_LEVEL, Tree, TreeBuilder};

/// So many results are worked out between two looks at the clock and the memory.
const POLL_EVERY: u32 = 32;
/// A time between two looks is taken for another program's if it is longer than this, and so many times the last.
const PAUSE: (Duration, u32) = (Duration::from_micros(800), 16);
/// With no limit stated, nodes are collected at this size, or at twice what a collection has had to keep.
const USUAL_BYTES: u64 = 2 << 30;
/// Past this size, nodes might run out of numbers.
const MOST_BYTES: u64 = 64 << 30;

/// Why a jump did not finish. The world is as it was, and whatever was worked out is kept.
#[derive(Clone, Copy, Debug)]
pub enum Halt {
    Late,
    /// It says by how much, if the limit is the world's and not a choice.
    Full(Option<OutOfMemory>),
    /// A check fails in one of the steps.
    Fails,
    /// The last step leaves a cell beyond [`tree::MAX_POSITION`].
    TooFar,
}

fn full(shortage: OutOfMemory) -> Halt {
    Halt::Full(Some(shortage))
}

pub struct Universe {
    pub automaton: Automaton,
    pub phase: usize,
    /// How many steps the universe has taken.
    pub age: u64,
    /// Centred as a [`Tree`] is.
    root: Id,
    level: u32,
    store: Store,
    strides: Strides,
    stepper: Stepper,
    kernels: Level,
    budget: Budget,
    /// The size that the store may reach before more is claimed.
    claim: Option<(u64, Claim)>,
    collect_at: u64,
    /// What the last jump was in the middle of, if it did not finish. With these it can go on after a collection.
    unfinished: Vec<(Id, StrideId)>,
    deadline: Instant,
    until_poll: u32,
    /// When the clock was last looked at, and how long that was after the look before.
    last_poll: (Instant, Duration),
    /// How long the last jump seems to have waited for other programs.
    pub paused: Duration,
}

impl Universe {
    /// A universe in the automaton's first phase. Each square of the tree's tiles is a plane of the automaton.
    pub fn new(
        automaton: Automaton,
        stepper: Stepper,
        cells: &Tree,
        kernels: Level,
        budget: &Budget,
    ) -> Result<Self, OutOfMemory> {
        let mut store = Store::new(stepper.leaf_level(), automaton.planes);
        let (mut tile, mut leaf) =
            (Raster::new(TILE_LEVEL, automaton.planes, 0), vec![0; store.leaf_words()]);
        let root = cells.fold(|part| {
            budget.allows(store.bytes())?;
            Ok(match part {
                Folded::Tile(squares) => {
                    tile.clear();
                    squares
                        .iter()
                        .enumerate()
                        .for_each(|(at, square)| tile.plane_mut(at).copy_from_slice(square));
                    tile.cut(&mut store, &mut leaf, 64, [0, 0])
                }
                Folded::Branch(_, children) => store.join(children),
            })
        })?;
        Ok(Self {
            phase: 0,
            age: 0,
            root,
            level: cells.level(),
            store,
            strides: Strides::default(),
            stepper,
            kernels,
            automaton,
            budget: budget.clone(),
            claim: None,
            collect_at: budget.stated_limit().map_or(USUAL_BYTES, |_| u64::MAX),
            unfinished: Vec::new(),
            deadline: Instant::now(),
            until_poll: 0,
            last_poll: (Instant::now(), Duration::ZERO),
            paused: Duration::ZERO,
        })
    }

    /// The cells, as [`Self::new`] takes them.
    pub fn cells(&self, budget: &Budget) -> Result<Tree, OutOfMemory> {
        self.tree_of(self.root, self.level, budget)
    }

    fn tree_of(&self, root: Id, level: u32, budget: &Budget) -> Result<Tree, OutOfMemory> {
        let (builder, tile) = (TreeBuilder::new(budget), Raster::new(TILE_LEVEL, self.automaton.planes, 0));
        let mut export = Export { store: &self.store, builder, tile, known: FxHashMap::default() };
        let root = export.part(root, level)?;
        export.builder.finish(root, level, 0)
    }

    pub fn bytes(&self) -> u64 {
        self.store.bytes()
    }

    /// Frees most of the nodes that neither the world nor an unfinished jump has.
    pub fn collect(&mut self) {
        (self.root, self.claim) =
            (self.store.collect(self.root, &std::mem::take(&mut self.unfinished)), None);
        self.collect_at = self.collect_at.max(2 * self.bytes());
    }

    /// Takes so many steps, or none.
    pub fn jump(&mut self, steps: u64, deadline: Instant) -> Result<(), Halt> {
        let (start, end) = (u128::from(self.age), u128::from(self.age) + u128::from(steps));
        let (mut root, mut level) = self.raised(self.root, self.level);
        let span = |universe: &Self, level| universe.automaton.span(level);
        while level < self.automaton.base_level || start / span(self, level) != (end - 1) / span(self, level)
        {
            (root, level) = self.raised(root, level);
        }
        // The cells are now in the middle, and can spread no further than the sides: the middle of one level more.
        (root, level) = self.raised(root, level);
        let first = start % span(self, level);
        let stride = self.strides.of(&self.automaton, level, self.phase, first..first + u128::from(steps));
        self.unfinished.clear();
        (self.deadline, self.until_poll) = (deadline, POLL_EVERY);
        (self.last_poll.0, self.paused) = (Instant::now(), Duration::ZERO);
        (root, level) = (self.result(root, level, stride)?, level - 1);
        while level > TILE_LEVEL + 1
            && let Some(inner) = tree::only_inner(self.store.children_of_each(self.store.children(root)))
        {
            (root, level) = (self.store.join(inner), level - 1);
        }
        if level > TOP_LEVEL
            || (level == TOP_LEVEL
                && !self.tree_of(root, level, &self.budget).map_err(full)?.is_within_reach())
        {
            return Err(Halt::TooFar);
        }
        (self.root, self.level, self.age) = (root, level, self.age.wrapping_add(steps));
        self.phase = self.automaton.phase_after(self.phase, steps.into());
        Ok(())
    }

    /// The node of twice the side that has this one in its middle.
    fn raised(&mut self, node: Id, level: u32) -> (Id, u32) {
        let children = self.store.children(node);
        let quarters = std::array::from_fn(|corner| self.store.join(tree::padded(children[corner], corner)));
        (self.store.join(quarters), level + 1)
    }

    /// What the middle of a branch becomes.
    #[inline(always)]
    fn result(&mut self, node: Id, level: u32, stride: StrideId) -> Result<Id, Halt> {
        if node == 0 {
            return Ok(0);
        }
        self.store.result(node, stride).map_or_else(|| self.work_out(node, level, stride), Ok)
    }

    fn work_out(&mut self, node: Id, level: u32, stride: StrideId) -> Result<Id, Halt> {
        self.until_poll -= 1;
        if self.until_poll == 0 {
            self.poll()?;
        }
        let quarters = self.store.children(node);
        let result = match self.strides[stride] {
            Stride::Base { phase, steps } => self.step(quarters, phase, steps)?,
            Stride::Halves(first, second) => {
                let nine = self.half_way(quarters, level - 1, first)?;
                let square = |at: usize| [nine[at], nine[at + 1], nine[at + 3], nine[at + 4]];
                let four = self.store.join_each([square(0), square(1), square(3), square(4)]);
                let four = self.results(four, level - 1, second).inspect_err(|_| {
                    let done = self.nine(quarters);
                    self.unfinished.extend(first.into_iter().flat_map(|first| done.map(|id| (id, first))));
                })?;
                self.store.join(four)
            }
        };
        self.store.remember(node, stride, result);
        Ok(result)
    }

    /// The children of the nine squares that overlap on four.
    #[inline(always)]
    fn overlapping(&self, quarters: [Id; 4]) -> [[Id; 4]; 9] {
        let [nw @ [_, b, e, f], ne @ [c, _, g, h], sw @ [i, j, _, n], se @ [k, l, o, _]] =
            self.store.children_of_each(quarters);
        [nw, [b, c, f, g], ne, [e, f, i, j], [f, g, j, k], [g, h, k, l], sw, [j, k, n, o], se]
    }

    #[inline(always)]
    fn nine(&mut self, quarters @ [nw, ne, sw, se]: [Id; 4]) -> [Id; 9] {
        let [_, north, _, west, middle, east, _, south, _] = self.overlapping(quarters);
        let [north, west, middle, east, south] = self.store.join_each([north, west, middle, east, south]);
        [nw, north, ne, west, middle, east, sw, south, se]
    }

    /// The middles of those nine, which are of this level, after a stride or else as they are.
    #[inline(always)]
    fn half_way(&mut self, quarters: [Id; 4], level: u32, stride: Option<StrideId>) -> Result<[Id; 9], Halt> {
        let Some(stride) = stride else {
            let (squares, mut nine) = (self.overlapping(quarters), [0; 9]);
            (0..9).for_each(|at| nine[at] = self.middle(squares[at], level));
            return Ok(nine);
        };
        let nine = self.nine(quarters);
        self.results(nine, level, stride)
    }

    #[inline(always)]
    fn results<const N: usize>(
        &mut self,
        nodes: [Id; N],
        level: u32,
        stride: StrideId,
    ) -> Result<[Id; N], Halt> {
        let (mut results, missing) = self.store.own_results(&nodes, stride);
        for at in bits(missing & missing.wrapping_sub(1)) {
            self.store.expect(nodes[at]);
        }
        for at in bits(missing) {
            results[at] = self
                .result(nodes[at], level, stride)
                .inspect_err(|_| self.unfinished.extend(nodes.map(|id| (id, stride))))?;
        }
        Ok(results)
    }

    /// The middle of a square of this level, as it is now.
    fn middle(&mut self, quarters: [Id; 4], level: u32) -> Id {
        if quarters == [0; 4] {
            0
        } else if level == self.store.leaf_level + 1 {
            self.step(quarters, 0, 0).expect("only a step can fail")
        } else {
            let [[.., nw], [_, _, ne, _], [_, sw, ..], [se, ..]] = self.store.children_of_each(quarters);
            self.store.join([nw, ne, sw, se])
        }
    }

    /// The middle of a square of the base level after so many steps of the rule itself.
    fn step(&mut self, quarters: [Id; 4], phase: usize, steps: usize) -> Result<Id, Halt> {
        let Self { automaton, store, stepper, kernels, .. } = self;
        kernels
            .vectorise(
                #[inline(always)]
                || stepper.step(automaton, store, quarters, phase, steps),
            )
            .ok_or(Halt::Fails)
    }

    #[cold]
    fn poll(&mut self) -> Result<(), Halt> {
        self.until_poll = POLL_EVERY;
        let bytes = self.bytes();
        if bytes > self.collect_at {
            return Err(Halt::Full(None));
        } else if self.claim.as_ref().is_none_or(|&(most, _)| bytes > most) {
            // A collection needs an eighth more.
            let most = bytes + bytes / 16;
            self.claim = None;
            Budget::new(Some(MOST_BYTES)).allows(most).map_err(full)?;
            let claim = self.budget.claim(most + most / 8).map_err(full)?;
            self.claim = Some((most, claim));
        }
        let (now, (then, usual)) = (Instant::now(), self.last_poll);
        if now - then > PAUSE.0.max(usual * PAUSE.1) {
            self.paused += now - then;
        }
        self.last_poll = (now, now - then);
        if now > self.deadline { Err(Halt::Late) } else { Ok(()) }
    }
}

/// Copies nodes into a tree.
struct Export<'a> {
    store: &'a Store,
    builder: TreeBuilder<'a>,
    tile: Raster,
    known: FxHashMap<Id, PartId>,
}

impl Export<'_> {
    fn part(&mut self, node: Id, level: u32) -> Result<PartId, OutOfMemory> {
        if let Some(&part) = self.known.get(&node).or((node == 0).then_some(&0)) {
            return Ok(part);
        }
        let quarters = self.store.children(node);
        let part = if level == TILE_LEVEL {
            self.tile.paint(self.store, quarters);
            self.builder.tile(self.tile.squares())?
        } else {
            let [a, b, c, d] = quarters.map(|child| self.part(child, level - 1));
            self.builder.branch(level, [a?, b?, c?, d?])?
        };
        self.known.insert(node, part);
        Ok(part)
    }
}
