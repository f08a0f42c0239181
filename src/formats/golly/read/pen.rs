//! Lays runs of cells along rows, a word at a time, within the limits on memory and coordinates.

use crate::base::error::{Error, ErrorKind};
use crate::base::memory::{Budget, OutOfMemory};
use crate::grid::builder::SheetBuilder;
use crate::grid::geometry::MAX_COORDINATE;
use crate::grid::sheet::{Run, Sheet, Square, bit_span, set_bits};
use crate::grid::tree::MAX_POSITION;

/// A few bytes can ask for a run of any length. Runs this long are priced first, and laid only at the end.
const LONG_RUN_CELLS: i64 = 4096;

/// A limit that a pattern has passed.
#[derive(Clone, Copy, Debug)]
pub enum Overflow {
    TooFar(i64),
    TooFarForTree,
    Memory(OutOfMemory),
}

impl From<OutOfMemory> for Overflow {
    fn from(shortage: OutOfMemory) -> Self {
        Self::Memory(shortage)
    }
}

impl From<Overflow> for Error {
    fn from(overflow: Overflow) -> Self {
        match overflow {
            Overflow::Memory(shortage) => shortage.into(),
            Overflow::TooFarForTree => Error::new(
                ErrorKind::Limit,
                format!("a cell lies past coordinate {MAX_POSITION}, the maximum"),
            ),
            Overflow::TooFar(coordinate) => {
                let distance = coordinate.unsigned_abs();
                let message = format!(
                    "a cell lies at least {distance} from the origin, and the maximum is {MAX_COORDINATE}"
                );
                Error::new(ErrorKind::Limit, message)
            }
        }
    }
}

/// Tests the live cells among the 64 that start at `x` and `y`.
pub fn check_reach(x: i64, y: i64, live: u64) -> Result<(), Overflow> {
    let (first, last) = (live.trailing_zeros(), 63 - live.leading_zeros().min(63));
    let ends = [x.saturating_add(first.into()), x.saturating_add(last.into()), y];
    ends.into_iter()
        .find(|end| live != 0 && end.abs() > MAX_COORDINATE)
        .map(Overflow::TooFar)
        .map_or(Ok(()), Err)
}

/// What each byte means to [`Pen::put_simple`].
pub struct Alphabet([ByteMeaning; 256]);

/// The masks are 0 or -1.
#[derive(Clone, Copy)]
struct ByteMeaning {
    digit: u8,
    is_cell: i8,
    is_alive: i8,
}

impl Alphabet {
    pub const fn new(dead: &[u8], alive: &[u8]) -> Self {
        // Any other byte acts as a digit too large for the fast loop.
        let mut meanings = [ByteMeaning { digit: 64, is_cell: 0, is_alive: 0 }; 256];
        let mut index = 0;
        while index < 9 {
            meanings[b'1' as usize + index].digit = 1 + index as u8;
            if index < dead.len() {
                meanings[dead[index] as usize] = ByteMeaning { digit: 0, is_cell: -1, is_alive: 0 };
            }
            if index < alive.len() {
                meanings[alive[index] as usize] = ByteMeaning { digit: 0, is_cell: -1, is_alive: -1 };
            }
            index += 1;
        }
        Self(meanings)
    }
}

#[derive(Default)]
pub struct Pen {
    builder: SheetBuilder,
    budget: Budget,
    /// Where each row starts.
    left: i64,
    /// The first of the 64 cells that `words` holds, and how many of those the pen has passed.
    x: i64,
    y: i64,
    passed: u64,
    words: [u64; 8],
    long_runs: LongRuns,
    /// The count that has been read for the next cell, if any.
    pub count: Option<i64>,
}

impl Pen {
    pub fn new(budget: &Budget, [x, y]: [i64; 2]) -> Self {
        Self { budget: budget.clone(), left: x, x, y, ..Self::default() }
    }

    /// The cell that comes next.
    pub fn position(&self) -> [i64; 2] {
        [self.x.saturating_add(self.passed as i64), self.y]
    }

    /// Starts a block of rows.
    pub fn move_to(&mut self, [x, y]: [i64; 2]) -> Result<(), Overflow> {
        self.flush()?;
        (self.left, self.x, self.y, self.passed) = (x, x, y, 0);
        Ok(())
    }

    /// Goes down, and back to the left.
    pub fn end_rows(&mut self, rows: i64) -> Result<(), Overflow> {
        self.move_to([self.left, self.y.saturating_add(rows)])
    }

    /// Lays counts and cells of states 0 and 1 for as long as they stay within a word, and gives the rest.
    ///
    /// In a soup, no processor can guess whether the next byte is a digit. So every byte takes the same steps,
    /// and masks decide which of them have an effect.
    pub fn put_simple<'t>(&mut self, text: &'t [u8], alphabet: &Alphabet) -> &'t [u8] {
        if self.count.is_some_and(|count| !(1..64).contains(&count)) {
            return text;
        }
        let (mut count, mut passed, mut word) = (self.count.unwrap_or(0) as u64, self.passed, self.words[0]);
        let mut rest = text;
        while let [byte, after @ ..] = rest {
            let ByteMeaning { digit, is_cell, is_alive } = alphabet.0[usize::from(*byte)];
            let end = passed + (count.max(1) & is_cell as u64);
            let next_count = (count * 10 + u64::from(digit)) & !(is_cell as u64);
            if (end | next_count) >= 64 {
                break;
            }
            word |= ((1 << end) - (1 << passed)) & is_alive as u64;
            (count, passed, rest) = (next_count, end, after);
        }
        (self.count, self.passed, self.words[0]) = ((count > 0).then_some(count as i64), passed, word);
        rest
    }

    /// Lays as many cells as the count says, or one.
    pub fn put(&mut self, state: u8) -> Result<(), Overflow> {
        let length = self.count.take().unwrap_or(1);
        if length >= LONG_RUN_CELLS && state != 0 {
            let [x, y] = self.position();
            self.long_runs.push(Run { start: [x, y, 0, 0], length, value: state.into() });
            self.budget.allows(self.long_runs.least_bytes)?;
            check_reach(x.saturating_add(length - 1), y, 1)?;
            return self.lay(length, 0);
        }
        self.lay(length, state)
    }

    fn lay(&mut self, length: i64, state: u8) -> Result<(), Overflow> {
        let mut end = length.saturating_add(self.passed as i64);
        loop {
            let cells = bit_span(self.passed as i64, end);
            set_bits(state.into()).for_each(|bit| self.words[bit] |= cells);
            if end < 64 {
                self.passed = end as u64;
                return Ok(());
            }
            self.flush()?;
            let stride = if state == 0 { end & !63 } else { 64 };
            (self.x, self.passed, end) = (self.x.saturating_add(stride), 0, end - stride);
        }
    }

    fn flush(&mut self) -> Result<(), Overflow> {
        let live = self.words.iter().fold(0, |live, word| live | word);
        if live != 0 {
            check_reach(self.x, self.y, live)?;
            self.builder.add(self.x, self.y, &std::mem::take(&mut self.words));
            self.budget.allows(self.builder.bytes())?;
        }
        Ok(())
    }

    pub fn finish(mut self) -> Result<Sheet, Overflow> {
        for Run { start: [x, y, ..], length, value } in std::mem::take(&mut self.long_runs.runs) {
            self.move_to([x, y])?;
            self.lay(length, value as u8)?;
        }
        self.flush()?;
        Ok(self.builder.finish())
    }
}

/// Runs that wait to be laid, and the least memory that they will take.
#[derive(Default)]
struct LongRuns {
    runs: Vec<Run>,
    least_bytes: u64,
    /// Rows in one band of tiles may share those tiles, so a band costs as much as its dearest row.
    row_bytes: u64,
    band_bytes: u64,
}

impl LongRuns {
    fn push(&mut self, run: Run) {
        let (y, last_y) = (run.start[1], self.runs.last().map_or(run.start[1], |last| last.start[1]));
        self.row_bytes *= u64::from(y == last_y);
        self.band_bytes *= u64::from(y >> 6 == last_y >> 6);
        let tile_bytes = u64::from(run.value.ilog2() + 1) * size_of::<Square>() as u64;
        self.row_bytes = self.row_bytes.saturating_add(tile_bytes.saturating_mul(run.length as u64 / 64));
        let added = self.row_bytes.saturating_sub(self.band_bytes).saturating_add(size_of::<Run>() as u64);
        self.least_bytes = self.least_bytes.saturating_add(added);
        self.band_bytes = self.band_bytes.max(self.row_bytes);
        self.runs.push(run);
    }
}
