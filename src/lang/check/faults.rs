//! The errors found so far, one for each place, and the limits that end checking early.

use super::Checker;
use crate::base::diagnostic::{Diagnostic, Source, Span, nearest, quote};
use crate::base::limits::Limit;

/// After so many errors, or so many warnings, more would help nobody.
pub const MOST_FAULTS: usize = 50;

/// Why an expression has no value.
#[derive(Clone, Copy, Debug)]
pub enum Stop {
    /// The cause is among the faults already.
    Failed,
    /// It reads this order as a list, so it must be lowered once for each rotation.
    Rotation(usize),
}

pub type Lowered<T> = Result<T, Stop>;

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
    pub fn add(&mut self, span: Span, diagnostic: Diagnostic, related: &[(Span, &str)]) -> Stop {
        self.add_labelled((span, ""), diagnostic, related)
    }

    fn add_labelled(&mut self, main: (Span, &str), diagnostic: Diagnostic, related: &[(Span, &str)]) -> Stop {
        if !self.is_halted && self.found.iter().all(|&(other, _)| other != main.0) {
            let places = [&main].into_iter().chain(related);
            self.push(
                main.0,
                places.fold(diagnostic, |error, &(span, label)| error.at(self.source, span, label)),
            );
        }
        Stop::Failed
    }

    /// Records an error that needs no more places. `order` ranks it among the others.
    pub fn push(&mut self, order: Span, diagnostic: Diagnostic) {
        self.found.push((order, diagnostic));
        self.is_halted |= self.found.len() >= MOST_FAULTS;
    }

    /// Records that something may occur only once.
    pub fn clash(&mut self, message: String, span: Span, first: Span) -> Stop {
        self.add_labelled((span, "again here"), Diagnostic::error(message), &[(first, "first here")])
    }

    /// The errors in the file's order.
    pub fn sorted(mut self) -> Vec<Diagnostic> {
        self.found.sort_by_key(|&(span, _)| span);
        self.found.into_iter().map(|(_, diagnostic)| diagnostic).collect()
    }
}

/// A hint that names the candidate nearest to `name`, or else all of them.
pub fn suggest<'a>(name: &str, candidates: impl Iterator<Item = &'a str> + Clone) -> String {
    match nearest(name, candidates.clone()) {
        Some(near) => format!("did you mean {}?", quote(near)),
        None => format!("the choices are {}", listed(candidates.map(quote))),
    }
}

/// The first few items, with commas.
pub fn listed(mut items: impl Iterator<Item = String>) -> String {
    let shown = items.by_ref().take(12).collect::<Vec<_>>().join(", ");
    if items.next().is_some() { shown + ", …" } else { shown }
}

/// A count with its noun, as in "1 value" and "2 values".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

impl Checker<'_> {
    #[cold]
    pub fn fail(&mut self, span: Span, message: impl Into<String>) -> Stop {
        self.blame(span, Diagnostic::error(message))
    }

    #[cold]
    pub fn advise(&mut self, span: Span, message: impl Into<String>, hint: impl Into<String>) -> Stop {
        self.blame(span, Diagnostic::error(message).with_hint(hint))
    }

    #[cold]
    pub fn blame(&mut self, span: Span, diagnostic: Diagnostic) -> Stop {
        self.blame_with(span, diagnostic, &[])
    }

    /// Records an error. Within a def that takes arguments, it also shows the call that gave them.
    #[cold]
    pub fn blame_with(&mut self, span: Span, diagnostic: Diagnostic, related: &[(Span, &str)]) -> Stop {
        let call = self.context.call.map(|call| (call, "in this call"));
        self.faults.add(span, diagnostic, &[related, call.as_slice()].concat())
    }

    /// Fails if `value` is past the limit.
    pub fn within(&mut self, limit: Limit, value: u128, span: Span) -> Lowered<()> {
        if value <= limit.most() as u128 { Ok(()) } else { Err(self.blame(span, limit.passed(Some(value)))) }
    }

    /// As [`Self::within`], for a count of the whole file, which each further declaration would pass again.
    pub fn within_or_halt(&mut self, limit: Limit, value: usize, span: Span) -> Lowered<()> {
        self.within(limit, value as u128, span).inspect_err(|_| self.faults.is_halted = true)
    }

    #[cold]
    pub fn halt(&mut self, limit: Limit, span: Span) -> Stop {
        self.faults.add(span, limit.passed(None), &[]);
        self.faults.is_halted = true;
        Stop::Failed
    }

    /// Counts work against the limit on nodes, in units of about one expression, whether or not it makes any.
    #[inline]
    pub fn spend(&mut self, work: usize, span: Span) -> Lowered<()> {
        self.work += work;
        if self.faults.is_halted || self.work.max(self.nodes.count()) > Limit::Nodes.most() {
            return Err(self.halt(Limit::Nodes, span));
        }
        Ok(())
    }

    /// A copy of a name or a string, which counts as work if it is long.
    pub fn copied(&mut self, text: &str) -> String {
        self.work += text.len() / 64;
        text.to_owned()
    }

    /// Goes one level down the expanded file.
    #[inline]
    pub fn descend<T>(&mut self, span: Span, level: impl FnOnce(&mut Self) -> Lowered<T>) -> Lowered<T> {
        self.spend(1, span)?;
        if self.depth >= Limit::Depth.most() {
            return Err(self.halt(Limit::Depth, span));
        }
        self.depth += 1;
        let result = crate::base::recursion::deeper(|| level(self));
        self.depth -= 1;
        result
    }

    /// The text at a place, quoted.
    pub fn quoted(&self, span: Span) -> String {
        quote(
            self.faults
                .source
                .text
                .get(span.range())
                .and_then(|text| text.lines().next())
                .unwrap_or_default(),
        )
    }
}
