//! An input that can be read again. A pipe can be read only once, so it is copied to a temporary file.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::api::world::World;
use crate::base::error::Error;
use crate::base::wording::quote;
use crate::cli::usage;

/// An endless stream must not fill the disk.
const MOST_BYTES: u64 = 1 << 30;

pub struct Spool {
    original: PathBuf,
    copy: Option<NamedTempFile>,
}

impl Spool {
    pub fn of(path: &Path) -> Result<Self, Error> {
        let unreadable = |cause| usage(format!("cannot copy {}: {cause}", quote(&path.to_string_lossy())));
        let copy = is_stream(path).then(|| copy(path)).transpose().map_err(unreadable)?;
        Ok(Self { original: path.to_owned(), copy })
    }

    pub fn path(&self) -> &Path {
        self.copy.as_ref().map_or(&self.original, NamedTempFile::path)
    }

    /// Makes the warnings or the error from opening [`Self::path`] name the pipe, and not its copy.
    pub fn rename(&self, opened: &mut Result<World, Error>) {
        let Some(copy) = self.copy.as_ref().map(|copy| copy.path().to_string_lossy()) else { return };
        let name =
            if self.original == Path::new("-") { "<stdin>".into() } else { self.original.to_string_lossy() };
        for diagnostic in
            opened.as_mut().map_or_else(|error| &mut error.diagnostics, |world| &mut world.warnings)
        {
            diagnostic.message = diagnostic.message.replace(&*copy, &name);
            diagnostic.places.iter_mut().for_each(|place| place.file = place.file.replace(&*copy, &name));
        }
    }
}

/// Whether a path can be read only once.
pub fn is_stream(path: &Path) -> bool {
    path == Path::new("-") || path.metadata().is_ok_and(|found| !found.is_file() && !found.is_dir())
}

fn copy(path: &Path) -> io::Result<NamedTempFile> {
    let mut copy = NamedTempFile::with_prefix("ca-")?;
    let stream: Box<dyn Read> =
        if path == Path::new("-") { Box::new(io::stdin()) } else { Box::new(File::open(path)?) };
    if io::copy(&mut stream.take(MOST_BYTES + 1), &mut copy)? > MOST_BYTES {
        return Err(io::Error::other(format!("a pipe may hold at most {MOST_BYTES} bytes")));
    }
    Ok(copy)
}
