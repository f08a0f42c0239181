//! Files that are written whole or not at all.
//!
//! The bytes go to a new file in the same folder, which then takes the old one's place and permissions, so a kill or
//! a full disk leaves the old file. A symbolic link stays, and its target is replaced. A pipe or a device cannot be
//! replaced, and is written directly.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf, absolute};
use std::sync::{Mutex, MutexGuard, PoisonError};

use same_file::Handle;
use tempfile::{Builder, NamedTempFile};

use super::terminal::{self, unwritable};
use crate::base::{Error, quote};

/// As many symbolic links as Linux follows.
const MOST_LINKS: usize = 40;

/// The latest draft, which is gone if it was finished.
static DRAFT: Mutex<PathBuf> = Mutex::new(PathBuf::new());

/// For a process that is about to end without unwinding. No other draft is begun while the result is held.
pub fn discard_draft() -> MutexGuard<'static, PathBuf> {
    let draft = DRAFT.lock().unwrap_or_else(PoisonError::into_inner);
    let _ = fs::remove_file(&*draft);
    draft
}

type Test = Box<dyn FnOnce(&Path) -> Result<(), Error>>;

/// A place that has been found to be writable.
pub struct Destination {
    /// Quoted, for messages.
    name: String,
    target: Target,
    /// What a draft must pass before it replaces a file.
    pub test: Option<Test>,
}

enum Target {
    Stdout,
    Stream(File),
    /// A regular file, which need not exist yet. The path does not end in a link.
    Replace(PathBuf),
}

impl Destination {
    /// Tests that `path` can be written, and changes nothing. `-` is standard output.
    pub fn open(path: &Path) -> Result<Self, Error> {
        let name = quote(&path.to_string_lossy());
        Ok(Self { target: Target::of(path).map_err(|cause| unwritable(&name, cause))?, name, test: None })
    }

    /// As [`Self::open`], for a file that must be none of the command's inputs or other outputs.
    pub fn apart<'a>(
        path: &Path,
        inputs: impl IntoIterator<Item = &'a PathBuf>,
        outputs: impl IntoIterator<Item = &'a PathBuf>,
    ) -> Result<Self, Error> {
        let is_twin =
            |other: &PathBuf| is_same_file(other, path) || absolute(other).ok() == absolute(path).ok();
        let fact = match inputs.into_iter().any(|input| is_same_file(input, path)) {
            true => "is read by this command, which will not overwrite it",
            false if outputs.into_iter().any(is_twin) => "is named for two outputs",
            false => return Self::open(path),
        };
        Err(Error::usage(format!("{} {fact}", quote(&path.to_string_lossy()))))
    }

    /// The regular file that it would replace or make, unless it is a stream.
    pub fn file(&self) -> Option<&Path> {
        if let Target::Replace(path) = &self.target { Some(path) } else { None }
    }

    pub fn is_stdout(&self) -> bool {
        matches!(self.target, Target::Stdout)
    }

    /// Makes the file hold what `write` writes, unless that fails.
    pub fn write(self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Error> {
        let outcome = match self.target {
            Target::Stdout => return terminal::print(write),
            Target::Stream(file) => fill(&file, write),
            Target::Replace(path) => draft(&path, write).and_then(|draft| {
                self.test.map_or(Ok(()), |test| test(draft.path())).map_err(io::Error::other)?;
                Ok(draft.persist(&path).map(drop)?)
            }),
        };
        outcome.map_err(|cause| unwritable(&self.name, cause))
    }
}

/// Whether an argument, which may be `-`, stands for the regular file `output`. Opening a pipe would wait for its writer.
pub fn is_same_file(argument: &Path, output: &Path) -> bool {
    let handle = |path: &Path| path.is_file().then(|| Handle::from_path(path).ok())?;
    let read = if argument == Path::new("-") { Handle::stdin().ok() } else { handle(argument) };
    output != Path::new("-") && read.is_some() && read == handle(output)
}

/// Makes a file that holds `bytes`, unless something already has its name.
pub fn create(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    let name = quote(&path.to_string_lossy());
    if path.symlink_metadata().is_ok() {
        let error = Error::usage(format!("{name} already exists"));
        return Err(error.with_hint("choose another name, or remove it first"));
    }
    let made = draft(path, |out| out.write_all(bytes)).and_then(|draft| Ok(draft.persist_noclobber(path)?));
    made.map(drop).map_err(|cause| unwritable(&name, cause))
}

impl Target {
    fn of(path: &Path) -> io::Result<Self> {
        if ["-", "/dev/stdout", "/dev/fd/1"].iter().any(|name| path == Path::new(name)) {
            return Ok(Self::Stdout);
        }
        let existing = match fs::metadata(path) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => None,
            found => Some(found?),
        };
        if existing.as_ref().is_some_and(fs::Metadata::is_dir)
            || path.to_string_lossy().ends_with(std::path::is_separator)
        {
            return Err(io::Error::other("it is a folder"));
        }
        let opened = existing.as_ref().map(|_| File::options().append(true).open(path)).transpose()?;
        match (final_target(path), opened) {
            (Some(target), _) if existing.is_none_or(|existing| existing.is_file()) => {
                beside(&target)?;
                Ok(Self::Replace(target))
            }
            (_, Some(stream)) => Ok(Self::Stream(stream)),
            (_, None) => Err(io::ErrorKind::NotFound.into()),
        }
    }
}

/// Follows links, to a file that may not exist. `None` if one of them stands for a file that is already open.
fn final_target(path: &Path) -> Option<PathBuf> {
    let mut path = path.to_owned();
    for _ in 0..MOST_LINKS {
        let real = folder(&path).canonicalize();
        if real.is_ok_and(|real| real.starts_with("/proc") || real == Path::new("/dev/fd")) {
            return None;
        }
        let Ok(target) = fs::read_link(&path) else { break };
        path = folder(&path).join(target);
    }
    Some(path)
}

fn folder(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// An empty file in the folder of `path`, which is deleted when it is dropped.
fn beside(path: &Path) -> io::Result<NamedTempFile> {
    let mut latest = DRAFT.lock().unwrap_or_else(PoisonError::into_inner);
    let draft = Builder::new().prefix(".ca-").suffix(".tmp").make_in(folder(path), |it| File::create_new(it));
    draft.inspect(|draft| *latest = draft.path().into())
}

/// A finished file that is ready to take the place of `path`.
fn draft(path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<NamedTempFile> {
    let draft = beside(path)?;
    if let Ok(old) = fs::metadata(path) {
        // Not every user may give a file away, and not every file system has permissions.
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            let _ = fchown(&draft, Some(old.uid()), Some(old.gid()))
                .or_else(|_| fchown(&draft, None, Some(old.gid())));
        }
        let _ = draft.as_file().set_permissions(old.permissions());
    }
    fill(draft.as_file(), write)?;
    draft.as_file().sync_all()?;
    Ok(draft)
}

fn fill(file: &File, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, file);
    write(&mut out)?;
    out.flush()
}
