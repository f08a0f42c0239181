//! The library's error.

use std::fmt;

use crate::base::diagnostic::Diagnostic;
use crate::base::remedy::Remedy;

/// What went wrong. It displays as the message that `ca` prints, with the lines that show the cause.
#[derive(Clone)]
pub struct Error {
    kind: ErrorKind,
    pub(crate) diagnostics: Vec<Diagnostic>,
}

/// Which part of a job failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum ErrorKind {
    /// A request that cannot be met, such as an unknown rule or a file that cannot be read.
    Usage,
    /// A bad rule file or rulestring.
    Rules,
    /// A bad grid, pattern or save, or a failed `require`.
    Input,
    /// A run that failed, such as a value out of range or a goal that is never met.
    Run,
    /// A run that met a limit on memory, steps or time.
    Limit,
    /// A run that its caller [cancelled](crate::Options::cancel_when).
    Cancelled,
}

impl Error {
    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self::of(kind, Diagnostic::error(message))
    }

    /// The error for a request that cannot be met.
    pub(crate) fn usage(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Usage, message)
    }

    /// The faults of a rule file.
    pub(crate) fn rules(faults: Vec<Diagnostic>) -> Self {
        Self::all(ErrorKind::Rules, faults)
    }

    pub(crate) fn of(kind: ErrorKind, diagnostic: Diagnostic) -> Self {
        Self::all(kind, vec![diagnostic])
    }

    pub(crate) fn all(kind: ErrorKind, diagnostics: Vec<Diagnostic>) -> Self {
        Self { kind, diagnostics }
    }

    pub(crate) fn with_hint(mut self, hint: impl Into<String>) -> Self {
        if let Some(last) = self.diagnostics.last_mut() {
            last.hints.push(hint.into());
        }
        self
    }

    pub(crate) fn with_remedy(mut self, remedy: Remedy) -> Self {
        if let Some(last) = self.diagnostics.last_mut() {
            last.remedy = Some(remedy);
        }
        self
    }

    /// Which part of the job failed.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// What the caller can do about it, if that is known.
    pub fn remedy(&self) -> Option<&Remedy> {
        self.diagnostics.last()?.remedy.as_ref()
    }

    /// The first fault and its place, on one line.
    pub fn brief(&self) -> String {
        let Some(Diagnostic { message, places, .. }) = self.diagnostics.first() else { return String::new() };
        let Some(place) = places.first() else { return message.clone() };
        let file = place.file.rsplit(std::path::is_separator).next().unwrap_or_default();
        let label = if place.label.is_empty() { String::new() } else { format!(", {}", place.label) };
        format!("{message} ({file}:{}:{}{label})", place.line, place.column)
    }

    pub(crate) fn render(&self, colour: bool, word: fn(&Remedy) -> String) -> String {
        let parts = self.diagnostics.iter().map(|diagnostic| diagnostic.render(colour, word));
        parts.collect::<Vec<_>>().join("\n\n")
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(false, Remedy::to_string))
    }
}

/// The same text as `Display`, so that `unwrap` and `?` in `main` show a readable message.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}
