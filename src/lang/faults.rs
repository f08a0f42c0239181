//! The errors found so far in a rule file, one for each place.

use crate::base::diagnostic::{Code, Diagnostic, Source, Span};

/// After so many errors, or so many warnings, more would help nobody.
pub const MOST_FAULTS: usize = 50;

pub struct Faults<'a> {
    pub source: &'a Source,
    found: Vec<(Span, Diagnostic)>,
    /// Whether nothing further is to be checked.
    pub is_halted: bool,
}

impl<'a> Faults<'a> {
    pub fn new(source: &'a Source) -> Self {
        Self { source, found: Vec::new(), is_halted: false }
    }

    pub fn is_empty(&self) -> bool {
        self.found.is_empty()
    }

    /// Records an error at `span`, unless an earlier pass of a loop has put one there. Finding a place's line takes
    /// a pass over the file, so the `related` ones come as spans and labels.
    pub fn add(&mut self, span: Span, diagnostic: Diagnostic, related: &[(Span, &str)]) {
        self.add_labelled((span, ""), diagnostic, related)
    }

    fn add_labelled(&mut self, main: (Span, &str), diagnostic: Diagnostic, related: &[(Span, &str)]) {
        if !self.is_halted && self.found.iter().all(|&(other, _)| other != main.0) {
            let places = [&main].into_iter().chain(related);
            self.push(
                main.0,
                places.fold(diagnostic, |error, &(span, label)| error.at(self.source, span, label)),
            );
        }
    }

    /// Records an error that needs no more places. `order` ranks it among the others.
    pub fn push(&mut self, order: Span, diagnostic: Diagnostic) {
        self.found.push((order, diagnostic));
        self.is_halted |= self.found.len() >= MOST_FAULTS;
    }

    /// Records that something may occur only once.
    pub fn clash(&mut self, message: String, span: Span, first: Span) {
        self.add_labelled(
            (span, "again here"),
            Diagnostic::error(message).with_code(Code::Duplicate),
            &[(first, "first here")],
        )
    }

    /// The errors in the file's order.
    pub fn sorted(mut self) -> Vec<Diagnostic> {
        self.found.sort_by_key(|&(span, _)| span);
        self.found.into_iter().map(|(_, diagnostic)| diagnostic).collect()
    }
}
