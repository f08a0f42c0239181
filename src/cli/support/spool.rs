//! An input that can be read again. A pipe can be read only once, so it is copied to a temporary file.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use tempfile::{NamedTempFile, TempPath};

use crate::base::{Error, quote};

/// An endless stream must not fill the disk.
const MOST_BYTES: u64 = 1 << 30;

/// A copy of an input, if it can be read only once.
pub fn spool(path: Option<&Path>) -> Result<Option<TempPath>, Error> {
    let Some(path) = path.filter(|path| is_stream(path)) else { return Ok(None) };
    let unreadable = |cause| Error::usage(format!("cannot copy {}: {cause}", quote(&path.to_string_lossy())));
    Ok(Some(copy(path).map_err(unreadable)?.into_temp_path()))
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
