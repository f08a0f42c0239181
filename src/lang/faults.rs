//! The errors found so far in a rule file, one for each place.

use crate::base::diagnostic::{Code, Diagnostic, Source, Span};

/// After so many errors, or so many warnings, more would help nobody.
pub const MOST_FAULTS: usize = 50;

pub struct Faults<'a> {
    pub source: &'a Source,
    found: Vec<(Span, Diagnostic)>,
    broken_lines: Vec<std::ops::Range<usize>>,
    /// Whether nothing further is to be checked.
    pub is_halted: bool,
}

impl<'a> Faults<'a> {
    pub fn new(source: &'a Source) -> Self {
        Self { source, found: Vec::new(), broken_lines: Vec::new(), is_halted: false }
    }

    pub fn is_empty(&self) -> bool {
        self.found.is_empty()
    }

    /// Records an error at `span`, unless an earlier pass of a loop has put one there. Finding a place's line takes
    /// a pass over the file, so the `related` ones come as spans and labels.
    pub fn add(&mut self, span: Span, diagnostic: Diagnostic, related: &[(Span, &str)]) {
        self.add_labelled((span, ""), diagnostic, related)
    }

    /// Records a syntax error, unless its line has one: a second is most often an echo of the first.
    pub fn add_syntax(&mut self, main: (Span, &str), diagnostic: Diagnostic, related: &[(Span, &str)]) {
        let (text, at) = (&self.source.text, main.0.start as usize);
        if !self.is_halted && !self.broken_lines.iter().any(|line| line.contains(&at)) {
            let end = text[at..].find('\n').map_or(text.len(), |length| at + length);
            self.broken_lines.push(text[..at].rfind('\n').map_or(0, |start| start + 1)..end + 1);
            self.add_labelled(main, diagnostic.with_code(Code::Syntax), related);
        }
    }

    /// Records an error after which nothing further is to be checked.
    pub fn halt(&mut self, span: Span, diagnostic: Diagnostic) {
        self.add(span, diagnostic, &[]);
        self.is_halted = true;
    }

    fn add_labelled(&mut self, main: (Span, &str), diagnostic: Diagnostic, related: &[(Span, &str)]) {
        if !self.is_halted && self.found.iter().all(|&(other, _)| other != main.0) {
            let at = |error: Diagnostic, &(span, label): &(Span, &str)| error.at(self.source, span, label);
            self.push(main.0, [&main].into_iter().chain(related).fold(diagnostic, at));
        }
    }

    /// Records an error that needs no more places. `order` ranks it among the others.
    pub fn push(&mut self, order: Span, diagnostic: Diagnostic) {
        self.found.push((order, diagnostic));
        self.is_halted |= self.found.len() >= MOST_FAULTS;
    }

    /// Records that something may occur only once.
    pub fn clash(&mut self, message: String, span: Span, first: Span) {
        let error = Diagnostic::error(message).with_code(Code::Duplicate);
        self.add_labelled((span, "again here"), error, &[(first, "first here")])
    }

    /// The errors in the file's order.
    pub fn sorted(mut self) -> Vec<Diagnostic> {
        self.found.sort_by_key(|&(span, _)| span);
        self.found.into_iter().map(|(_, diagnostic)| diagnostic).collect()
    }
}
