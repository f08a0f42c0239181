//! A sheet of states goes in, and a pattern file comes out, in the format that the file's name asks for.

mod macrocell;
mod rows;

use std::io::{self, BufWriter, Write};

use flate2::Compression;
use flate2::write::GzEncoder;

use super::Format;
use crate::base::error::{Error, ErrorKind};
use crate::base::memory::Budget;
use crate::formats::MAX_STATES;
use crate::grid::geometry::Rect;
use crate::grid::sheet::Sheet;
use crate::grid::tree::Tree;

const MAX_PLAINTEXT_BYTES: u64 = 1 << 30;

/// What a pattern file is to hold.
#[derive(Clone, Debug)]
pub struct Contents {
    /// Each cell's state, on a background of 0.
    pub cells: Sheet,
    /// In place of `cells`, for a macrocell file whose `centre` is the origin.
    pub tree: Option<Tree>,
    /// The cell that the file calls (0, 0).
    pub centre: [i64; 2],
    /// The whole grid, where the rule would not say how large it is.
    pub frame: Option<Rect>,
    pub rule: String,
    pub generation: i64,
    /// How many states the rule has.
    pub states: usize,
    /// Whether a macrocell file holds four states in a leaf even if the rule has only two, as Golly needs for some.
    pub has_state_leaves: bool,
}

/// A kind of pattern file that can be written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Writer {
    format: Format,
    is_gzip: bool,
}

impl Writer {
    /// The writer that a file's name asks for, unless the name is not a pattern's.
    pub fn named(name: &str) -> Result<Option<Self>, Error> {
        match Format::of_extension(name) {
            Some(Format::Life | Format::MCell) => {
                Err(Error::new(ErrorKind::Usage, format!("cannot write {name} in that format"))
                    .with_hint("patterns are written as `.rle`, `.cells` or `.mc`"))
            }
            format => {
                Ok(format.map(|format| Self { format, is_gzip: name.to_ascii_lowercase().ends_with(".gz") }))
            }
        }
    }

    pub fn is_macrocell(self) -> bool {
        self.format == Format::Macrocell
    }

    /// Tests, before a run, that the format can tell a rule's states apart.
    pub fn check_states(self, states: usize) -> Result<(), Error> {
        let (format, most, hint) = match self.format {
            Format::Plaintext => ("a `.cells` file", 2, "write `.rle` or `.mc`"),
            _ => ("a pattern file", MAX_STATES, "write plain text or a `.json` save"),
        };
        if states <= most {
            return Ok(());
        }
        let message = format!("the rule has {states} states, and {format} holds at most {most}");
        Err(Error::new(ErrorKind::Usage, message).with_hint(hint))
    }

    /// Tests that the file would be of a sane size. Only plaintext spells out the space between cells.
    pub fn check_size(self, contents: &Contents) -> Result<(), Error> {
        let bytes = if self.format == Format::Plaintext { rows::plaintext_bytes(contents) } else { 0 };
        if bytes <= MAX_PLAINTEXT_BYTES {
            return Ok(());
        }
        let message =
            format!("a `.cells` file would take {bytes} bytes, and the maximum is {MAX_PLAINTEXT_BYTES}");
        Err(Error::new(ErrorKind::Limit, message).with_hint("`.rle` and `.mc` leave out empty space"))
    }

    pub fn write(self, contents: Contents, budget: &Budget, out: &mut dyn Write) -> io::Result<()> {
        if self.is_gzip {
            let mut packer = GzEncoder::new(out, Compression::fast());
            Self { is_gzip: false, ..self }.write(contents, budget, &mut packer)?;
            return packer.try_finish();
        }
        let mut out = BufWriter::with_capacity(64 << 10, out);
        match self.format {
            Format::Plaintext => rows::write_plaintext(&contents, &mut out)?,
            Format::Macrocell => macrocell::write(contents, budget, &mut out)?,
            _ => rows::write_rle(&contents, &mut out)?,
        }
        out.flush()
    }
}

/// Puts a number's digits at the start of `buffer`, and says how many they are.
fn put_digits(mut number: u64, buffer: &mut [u8]) -> usize {
    let digits = number.max(1).ilog10() as usize + 1;
    for digit in buffer[..digits].iter_mut().rev() {
        *digit = b'0' + (number % 10) as u8;
        number /= 10;
    }
    digits
}
