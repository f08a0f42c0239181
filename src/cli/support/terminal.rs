//! Standard output and standard error: results, messages, colour, and a status line that makes way for both.

use std::io::{self, BufWriter, ErrorKind::BrokenPipe, IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::remedy;
use crate::base::{Diagnostic, Error, escape};
use crate::cli::Exit;

/// Goes to the start of the line, and erases it.
const ERASE_LINE: &str = "\r\x1b[K";

/// What the terminal's last line holds. Whoever writes holds the lock.
static LAST_LINE: Mutex<LastLine> = Mutex::new(LastLine::Empty);

#[derive(PartialEq)]
enum LastLine {
    Empty,
    Status,
    /// Results that a status would erase.
    Unfinished,
}

/// Whether printing is all that the command does, so that it may as well end when its reader goes.
static ENDS_WITH_READER: AtomicBool = AtomicBool::new(false);

/// Says whether a closed pipe is to end the process quietly, with success. Otherwise the command finishes its work
/// and keeps its verdict.
pub fn end_with_reader(is_wanted: bool) {
    ENDS_WITH_READER.store(is_wanted, Ordering::Relaxed);
}

/// Writes to standard output, and flushes it.
pub fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Error> {
    let _line = without_status();
    let mut out = BufWriter::new(io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(cause) if cause.kind() == BrokenPipe && !ENDS_WITH_READER.load(Ordering::Relaxed) => Ok(()),
        outcome => outcome.map_err(|cause| unwritable("standard output", cause)),
    }
}

/// Prints some text as it is.
pub fn print_text(text: impl std::fmt::Display) -> Result<(), Error> {
    print(|out| write!(out, "{text}"))
}

/// Prints text with colours, which are left out where they are not wanted. Users' text in it must be escaped.
pub fn print_styled(text: &str) -> Result<(), Error> {
    if has_colour(&io::stdout()) { print_text(text) } else { print_text(anstream::adapter::strip_str(text)) }
}

/// The error for a failed write. A writer may wrap an [`Error`] of its own in `io::Error::other`, to pass it through.
pub fn unwritable(name: &str, cause: io::Error) -> Error {
    if cause.kind() == BrokenPipe {
        Exit::Success.now();
    }
    cause.downcast().unwrap_or_else(|cause| {
        let cause = cause.to_string();
        Error::usage(format!("cannot write {name}: {}", cause.split(" (os error").next().unwrap_or_default()))
    })
}

/// Prints errors or warnings on standard error, with a blank line before each but the process's first.
pub fn explain(diagnostics: &[Diagnostic]) {
    static HAS_EXPLAINED: AtomicBool = AtomicBool::new(false);
    for diagnostic in diagnostics {
        let gap = if HAS_EXPLAINED.swap(true, Ordering::Relaxed) { "\n" } else { "" };
        tell(&format!("{gap}{}\n", diagnostic.render(has_colour(&io::stderr()), remedy::word)));
    }
}

/// Prints a line on standard error, escaped.
pub fn note(line: &str) {
    tell(&format!("{}\n", escape(line)));
}

/// If standard error cannot be written, there is nowhere to say so.
fn tell(text: &str) {
    let _line = without_status();
    let _ = io::stderr().write_all(text.as_bytes());
}

/// Whether a stream is a terminal that takes control sequences.
pub fn is_screen(stream: &impl IsTerminal) -> bool {
    stream.is_terminal() && std::env::var_os("TERM").is_none_or(|name| name != "dumb")
}

/// Whether to write in colour to a stream.
pub fn has_colour(stream: &impl anstream::stream::RawStream) -> bool {
    anstream::AutoStream::choice(stream) != anstream::ColorChoice::Never
}

/// Shows a short line on standard error, until something else is written. It is left out unless `is_wanted`, which
/// is asked once nothing else can write.
pub fn show_status(status: &str, is_wanted: impl FnOnce() -> bool) {
    let mut line = LAST_LINE.lock().unwrap_or_else(PoisonError::into_inner);
    if *line != LastLine::Unfinished && is_wanted() {
        let _ = io::stderr().write_all(format!("{ERASE_LINE}{status}").as_bytes());
        *line = LastLine::Status;
    }
}

pub fn erase_status() {
    drop(without_status());
}

/// Shows no status from now on if it would erase results, which are about to be printed in parts.
pub fn begin_long_line() {
    if io::stdout().is_terminal() {
        *without_status() = LastLine::Unfinished;
    }
}

fn without_status() -> MutexGuard<'static, LastLine> {
    let mut line = LAST_LINE.lock().unwrap_or_else(PoisonError::into_inner);
    if *line == LastLine::Status {
        let _ = io::stderr().write_all(ERASE_LINE.as_bytes());
        *line = LastLine::Empty;
    }
    line
}
