//! How the checker records an error, and the limits that end checking early.

use super::prelude::*;

/// Why an expression has no value.
#[derive(Clone, Copy, Debug)]
pub enum Stop {
    /// The cause is among the faults already.
    Failed,
    /// It reads this order as a list, so it must be lowered once for each rotation.
    Rotation(usize),
}

pub type Lowered<T> = Result<T, Stop>;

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
        self.faults.add(span, diagnostic, &[related, call.as_slice()].concat());
        Stop::Failed
    }

    /// Records that something may occur only once.
    pub fn clash(&mut self, message: String, span: Span, first: Span) -> Stop {
        self.faults.clash(message, span, first);
        Stop::Failed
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
        let hint = "a def is spelt out at each call, and a `for` for each constant item; a range that ends in a `var` is not";
        let error = limit.passed(None);
        self.faults.add(span, if matches!(limit, Limit::Nodes) { error.with_hint(hint) } else { error }, &[]);
        self.faults.is_halted = true;
        Stop::Failed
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
