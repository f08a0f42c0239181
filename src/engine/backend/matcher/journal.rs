//! The latest changes to single cells, which kept matches catch up with, and which tell whether a step changed anything.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::engine::{Fault, FieldEngine, Outcome, Snapshot};
use crate::grid::geometry::{Grid, Point};
use crate::grid::sheet::{Sheet, Square, set_bits};
use crate::ir::{Program, Role, SlotId};

/// Catching up with a change takes about as long as finding the matches afresh among so many cells.
const CELLS_FOR_A_CHANGE: u64 = 64;
/// The fewest changes that a journal has room for, and the most.
const ROOM: [u64; 2] = if cfg!(test) { [24, 48] } else { [4096, 1 << 16] };

#[derive(Clone, Copy)]
pub struct Change {
    pub slot: SlotId,
    pub cell: Point,
    pub old: i64,
    pub new: i64,
}

/// A position counts the changes that came before it.
pub struct Journal {
    changes: Vec<Change>,
    /// The position of the first that it still has.
    start: u64,
    /// It always has at least the latest so many.
    pub room: usize,
    /// Each checkpoint's position, and its snapshot once the journal can no longer speak for it.
    checkpoints: Vec<(Arc<u64>, Option<Snapshot>)>,
    /// Why the checkpoints were lost, until one is asked for.
    loss: Option<Fault>,
}

/// Stands for the layers as they were, for as long as anything holds it.
pub struct Checkpoint(Arc<u64>);

impl Journal {
    pub fn new() -> Self {
        Self { changes: Vec::new(), start: 0, room: 0, checkpoints: Vec::new(), loss: None }
    }

    pub fn suit(&mut self, grid: &Grid) {
        self.room = (grid.extent().volume() / CELLS_FOR_A_CHANGE).clamp(ROOM[0], ROOM[1]) as usize;
    }

    #[inline]
    pub fn end(&self) -> u64 {
        self.start + self.changes.len() as u64
    }

    #[inline]
    pub fn since(&self, position: u64) -> Option<&[Change]> {
        self.changes.get(position.checked_sub(self.start)? as usize..)
    }

    #[inline]
    pub fn add(&mut self, change: Change) {
        if change.old != change.new {
            self.changes.push(change);
        }
    }

    #[inline]
    pub fn is_full(&self) -> bool {
        self.changes.len() >= 2 * self.room
    }

    /// Forgets all but the latest so many changes.
    pub fn shorten(&mut self, kept: usize, engine: &mut dyn FieldEngine, program: &Program) -> Outcome {
        let start = self.end() - kept.min(self.changes.len()) as u64;
        self.take_snapshots(if kept == 0 { u64::MAX } else { start }, engine, program)?;
        self.changes.drain(..(start - self.start) as usize);
        self.start = start;
        Ok(())
    }

    /// Adds the cells in which a slot differs from what it was, unless they are too many. It says whether it did.
    pub fn add_differences(&mut self, slot: SlotId, old: &Sheet, new: &Sheet) -> bool {
        let mut tiles: FxHashMap<Point, [&[Square]; 2]> = FxHashMap::default();
        for (side, sheet) in [old, new].into_iter().enumerate() {
            sheet.tiles().for_each(|(corner, squares)| tiles.entry(corner).or_default()[side] = squares);
        }
        let most = self.changes.len() + self.room;
        let mut changed = tiles.into_iter().filter(|(_, [a, b])| a != b);
        old.background() == new.background()
            && changed.all(|([x, y, z, w], [a, b])| {
                for row in 0..64 {
                    let word = |squares: &[Square], bit: usize| squares.get(bit).map_or(0, |own| own[row]);
                    let bits = (0..a.len().max(b.len())).map(|bit| word(a, bit) ^ word(b, bit));
                    for column in set_bits(bits.fold(0, |all, word| all | word)) {
                        let cell = [x + column as i64, y + row as i64, z, w];
                        self.add(Change { slot, cell, old: old.get(cell), new: new.get(cell) });
                    }
                }
                self.changes.len() <= most
            })
    }

    pub fn checkpoint(&mut self) -> Checkpoint {
        self.checkpoints.retain(|(position, _)| Arc::strong_count(position) > 1);
        let position = Arc::new(self.end());
        self.checkpoints.push((position.clone(), None));
        Checkpoint(position)
    }

    /// Gives a snapshot to each checkpoint before a position, by undoing the changes since and making them again.
    pub fn take_snapshots(
        &mut self,
        before: u64,
        engine: &mut dyn FieldEngine,
        program: &Program,
    ) -> Outcome {
        for (position, snapshot) in &mut self.checkpoints {
            if **position < before && snapshot.is_none() && Arc::strong_count(position) > 1 {
                let changes = || of_layers(&self.changes[(**position - self.start) as usize..], program);
                changes().rev().try_for_each(|change| engine.write(change.slot, change.cell, change.old))?;
                *snapshot = Some(engine.snapshot());
                changes().try_for_each(|change| engine.write(change.slot, change.cell, change.new))?;
            }
        }
        Ok(())
    }

    /// For a shortage of memory that is met where nothing can report it.
    pub fn lose_checkpoints(&mut self, fault: Fault) {
        (self.checkpoints, self.loss) = (Vec::new(), Some(fault));
    }

    /// Whether the layers are as they were at a checkpoint.
    pub fn is_at(
        &mut self,
        then: &Checkpoint,
        engine: &mut dyn FieldEngine,
        program: &Program,
    ) -> Outcome<bool> {
        self.loss.take().map_or(Ok(()), Err)?;
        let own = self.checkpoints.iter_mut().find(|own| Arc::ptr_eq(&own.0, &then.0));
        if let Some((_, Some(snapshot))) = own {
            return engine.has_layers_of(snapshot);
        }
        // Only a cell's first change says what it was.
        let (changes, mut back) = (&self.changes[(*then.0 - self.start) as usize..], FxHashSet::default());
        Ok(of_layers(changes, program).all(|&Change { slot, cell, old, .. }| {
            back.contains(&(slot, cell)) || (engine.cell(slot, cell) == old && back.insert((slot, cell)))
        }))
    }
}

fn of_layers<'a>(changes: &'a [Change], program: &Program) -> impl DoubleEndedIterator<Item = &'a Change> {
    changes.iter().filter(|change| program.slot(change.slot).role == Role::Declared)
}
