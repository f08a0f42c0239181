//! The rule files that `fmt` and `test` are given: finding them in folders, and saving them as they were saved.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use super::destination::Destination;
use crate::api::load;
use crate::base::text::{self, ByteOrder};
use crate::base::{Budget, Error, Source, quote};
use crate::cli::Exit;
use crate::formats::table::is_table;

/// Does a job for each rule file that the arguments name, whatever becomes of the others. The worst exit counts.
pub fn each(arguments: &[PathBuf], mut job: impl FnMut(&Path, Source) -> Result<Exit, Error>) -> Exit {
    let outcomes = sources(arguments).map(|file| file.and_then(|(path, source)| job(&path, source)));
    outcomes.map(|outcome| outcome.unwrap_or_else(|error| Exit::with(&error))).fold(Exit::Success, Exit::max)
}

/// Reads the rule files that the arguments name, one at a time.
pub fn sources(arguments: &[PathBuf]) -> impl Iterator<Item = Result<(PathBuf, Source), Error>> {
    let paths =
        arguments.iter().flat_map(|it| if it.is_dir() { in_folder(it) } else { vec![Ok(it.clone())] });
    paths.map(|path| path.and_then(|path| read(&path).map(|source| (path, source))))
}

fn read(path: &Path) -> Result<Source, Error> {
    match load::find(path, true, &Budget::default())? {
        (_, Some(_)) if path != Path::new("-") && path.is_file() => {
            Err(Error::usage(format!("{} is a pattern, not a rule file", quote(&path.to_string_lossy()))))
        }
        (text, _) => Ok(text.source),
    }
}

/// The `.rules` files at any depth, in order. Hidden entries and links to folders are passed over.
fn in_folder(top: &Path) -> Vec<Result<PathBuf, Error>> {
    let entries = walkdir::WalkDir::new(top).sort_by_file_name().into_iter();
    let is_wanted = |entry: &walkdir::DirEntry| {
        let is_rules = entry.path().extension().is_some_and(|ending| ending.eq_ignore_ascii_case("rules"));
        is_rules && entry.path().is_file()
    };
    let unreadable = |cause: walkdir::Error| {
        let reason = cause.io_error().map_or(io::ErrorKind::Other, io::Error::kind);
        let name = quote(&cause.path().unwrap_or(top).to_string_lossy());
        Error::usage(format!("cannot read {name}: {reason}"))
    };
    let found: Vec<_> = entries
        .filter_entry(|entry| entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b"."))
        .filter(|entry| entry.as_ref().map_or(true, is_wanted))
        .map(|entry| entry.map(walkdir::DirEntry::into_path).map_err(unreadable))
        .collect();
    if found.is_empty() {
        return vec![Err(Error::usage(format!(
            "there is no `.rules` file in {}",
            quote(&top.to_string_lossy())
        )))];
    }
    found
}

/// Replaces the file that `old` was read from. It keeps its encoding, byte-order mark and line ending.
pub fn rewrite(path: &Path, old: &Source, new: &str) -> Result<(), Error> {
    let refusal = |reason: &str| Error::usage(format!("cannot rewrite {}: {reason}", quote(&old.name)));
    if !path.is_file() || path == Path::new("-") {
        return Err(refusal("it is not a file").with_hint("`ca new FILE --from NAME` makes one"));
    }
    let bytes = fs::read(path).map_err(|cause| refusal(&cause.kind().to_string()))?;
    match text::decode(&bytes, &old.name) {
        Ok(now) if now.text == old.text => {
            Destination::open(path)?.write(|out| out.write_all(&encode(new, &bytes)))
        }
        Ok(now) if is_table(now.text.as_bytes()) => Err(refusal("it is a table, and not a rule file")),
        Ok(_) => Err(refusal("it has changed since it was read")),
        Err(_) => Err(refusal("it is not plain text")),
    }
}

/// A text in the form of the file `like`, whose first line's ending stands for all.
fn encode(text: &str, like: &[u8]) -> Vec<u8> {
    let order = ByteOrder::of_utf16(like);
    let old = match order {
        Some(order) => String::from_utf16_lossy(&order.units(like).collect::<Vec<_>>()),
        None => String::from_utf8_lossy(like).into_owned(),
    };
    let ending = match old.find(['\r', '\n']).map(|at| &old[at..]) {
        Some(rest) if rest.starts_with('\r') && rest.trim_start_matches('\r').starts_with('\n') => "\r\n",
        Some(rest) => &rest[..1],
        None => "\n",
    };
    let mark = if old.starts_with('\u{feff}') { "\u{feff}" } else { "" };
    let text = format!("{mark}{}", text.replace('\n', ending));
    match order {
        Some(ByteOrder::Little) => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        Some(ByteOrder::Big) => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        None => text.into_bytes(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_that_was_edited_meanwhile_is_not_overwritten() {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, "# one\n").unwrap();
        let old = read(file.path()).unwrap();
        fs::write(&file, "# two\n").unwrap();
        assert!(rewrite(file.path(), &old, "# three\n").unwrap_err().to_string().contains("has changed"));
        assert_eq!(fs::read_to_string(&file).unwrap(), "# two\n");
    }
}
