//! Keeps a sweep's table in its file as it grows, and takes up the rows that are there already.
//!
//! A row is appended as soon as those before it are. To add a column or to put rows in order, the file is replaced
//! whole. So whenever the process ends, the file is a sound table, but for a last line that may be cut short.
//!
//! A table cannot say which rules made it, so a *tag* beside it does: `.NAME.sweep`, which is also the lock.

use std::fs::{self, File, TryLockError};
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};

use super::crew::Runner;
use super::table::Table;
use crate::api::load::Model;
use crate::base::{Budget, Error, quote};
use crate::cli::support::destination::Destination;
use crate::cli::support::terminal::unwritable;

/// A heading is within so many bytes of a table's start.
const HEAD_BYTES: u64 = 1 << 16;

pub struct Journal {
    /// As the user gave it.
    path: PathBuf,
    file: File,
    /// How many reports the file has columns for.
    reports: usize,
    /// The runs of the file's rows, unless they are out of order: how many there are, and the last.
    written: Option<(usize, Option<usize>)>,
    _tag: File,
}

impl Journal {
    /// Fills the table from the file, unless that is to be overwritten. `target` is where its path leads.
    pub fn open(
        (path, target): (&Path, &Path),
        overwrite: bool,
        model: &Model,
        table: &mut Table,
    ) -> Result<Self, Error> {
        let name = quote(&path.to_string_lossy());
        let failed = |cause| unwritable(&name, cause);
        let refusal = |reason: String| {
            Error::usage(format!("{name} is not from this sweep: {reason}"))
                .with_hint("it is as it was; give `-o` another name, or add `--overwrite`")
        };
        let old = if overwrite {
            Vec::new()
        } else {
            whole_lines(target, &Budget::new(model.options.max_memory)).map_err(failed)?
        };
        if !old.is_empty() {
            table.read(&old).map_err(refusal)?;
        }
        let tag_name = format!(".{}.sweep", target.file_name().unwrap_or_default().to_string_lossy());
        let mut options = File::options();
        let mut tag = options
            .read(true)
            .write(true)
            .create(true)
            .open(target.with_file_name(tag_name))
            .map_err(failed)?;
        // Not every file system has locks.
        if let Err(TryLockError::WouldBlock) = tag.try_lock() {
            return Err(Error::usage(format!("another sweep is writing {name}")));
        }
        let limits = &model.options.limits;
        let [checksum, limits] = [
            format!("model {:08x}", model.checksum()),
            format!(
                "limits {:?}",
                (limits.max_steps, limits.max_passes, limits.timeout, model.options.max_memory)
            ),
        ];
        let before = io::read_to_string(&tag).map_err(failed)?;
        let is_same = match before.lines().next() {
            Some(line) => line == checksum || table.missing().count() == table.rows.len(),
            None => reproduces(table, model),
        };
        if !is_same {
            return Err(refusal("its rows come from other rules, another input or another `--set`".into()));
        }
        if before.lines().nth(1) != Some(&limits) {
            table.rows.iter_mut().for_each(|row| drop(row.take_if(|row| !row.error.is_empty())));
        }
        if table.missing().count() == table.rows.len() {
            table.reports.clear();
        }
        // The old rows go before the tag vouches for the file.
        let file = replace(path, table)?;
        tag.set_len(0)
            .and_then(|()| tag.rewind())
            .and_then(|()| writeln!(tag, "{checksum}\n{limits}"))
            .map_err(failed)?;
        Ok(Self {
            path: path.into(),
            file,
            reports: table.reports.len(),
            written: Some(extent(table)),
            _tag: tag,
        })
    }

    /// Writes the row that the table has just gained.
    pub fn add(&mut self, table: &Table, run: usize) -> Result<(), Error> {
        if table.reports.len() != self.reports {
            (self.file, self.reports, self.written) =
                (replace(&self.path, table)?, table.reports.len(), Some(extent(table)));
            return Ok(());
        }
        self.written =
            self.written.filter(|&(_, last)| last < Some(run)).map(|(count, _)| (count + 1, Some(run)));
        let mut writer = csv::Writer::from_writer(&self.file);
        let written =
            table.write_row(run, &mut writer).map_err(io::Error::from).and_then(|()| writer.flush());
        written.map_err(|cause| unwritable(&quote(&self.path.to_string_lossy()), cause))
    }

    /// Leaves the file with all the table's rows, in order.
    pub fn finish(self, table: &Table) -> Result<(), Error> {
        if self.written == Some(extent(table)) { Ok(()) } else { replace(&self.path, table).map(drop) }
    }
}

/// How many rows a table has, and the run of the last.
fn extent(table: &Table) -> (usize, Option<usize>) {
    (table.rows.iter().flatten().count(), table.rows.iter().rposition(Option::is_some))
}

/// Makes a file hold the table, and opens it for more rows.
fn replace(path: &Path, table: &Table) -> Result<File, Error> {
    Destination::open(path)?.write(|out| table.write(out))?;
    File::options()
        .append(true)
        .open(path)
        .map_err(|cause| unwritable(&quote(&path.to_string_lossy()), cause))
}

/// A file without any last line that was cut short. Of what is plainly no table, there is only the start.
fn whole_lines(path: &Path, budget: &Budget) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut file = match File::open(path) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(bytes),
        file => file?,
    };
    (&file).take(HEAD_BYTES).read_to_end(&mut bytes)?;
    if memchr::memmem::find(&bytes, b"seed").is_some() {
        budget
            .allows(fs::metadata(path)?.len())
            .map_err(|shortage| io::Error::other(Error::from(shortage)))?;
        file.read_to_end(&mut bytes)?;
    }
    bytes.truncate(memchr::memrchr(b'\n', &bytes).map_or(bytes.len(), |end| end + 1));
    Ok(bytes)
}

/// For a file without a tag: whether its first and its last sound run come out the same again.
fn reproduces(table: &Table, model: &Model) -> bool {
    let mut sound =
        (0..table.rows.len()).filter(|&run| table.rows[run].as_ref().is_some_and(|row| row.error.is_empty()));
    let mut runner = Runner::new(model, &table.plan);
    [sound.next(), sound.next_back()].into_iter().flatten().all(|run| table.has(run, &runner.run(run)))
}
