//! Two passes over the tokens, before the grammar sees them.
//!
//! The first matches brackets and quotes, so that an error can point at the opener, and enforces the limits that keep
//! the parser's recursion and memory small. The second drops whatever the grammar should not see, which pest would
//! step over a character at a time, and more than once.

use std::ops::Range;

use rustc_hash::FxHashSet;

use super::token::{self, ESCAPE, Token};
use crate::base::limits::Limit;
use crate::base::{Diagnostic, Span, quote};
use crate::lang::faults::Faults;

#[derive(Default)]
pub struct Scanned {
    /// Each string is empty, each refused token is `?`, and the brackets match. Each run of spaces, comments and line
    /// breaks is one character: `\n` if it has a line break that is not within `(` or `[`, and otherwise a space.
    pub text: String,
    /// Where each byte of the text is in the source.
    origins: Vec<u32>,
    /// The most brackets that are open at once.
    pub nesting: usize,
}

impl Scanned {
    /// The place in the source of some bytes of the text. An empty range lies just after the byte before it.
    pub fn place(&self, bytes: Range<usize>) -> Span {
        let end = bytes.end.checked_sub(1).map_or(0, |last| self.origins[last] + 1);
        Span { start: if bytes.is_empty() { end } else { self.origins[bytes.start] }, end }
    }

    fn push(&mut self, text: &str, origin: usize) {
        self.text.push_str(text);
        self.origins.extend(origin as u32..(origin + text.len()) as u32);
    }
}

pub fn scan(faults: &mut Faults) -> Scanned {
    let text = &faults.source.text;
    let tokens = || token::split(text).filter(|token| !token.is_comment());
    let mut matcher = Matcher { faults, open: Vec::new(), refused: FxHashSet::default(), nesting: 0 };
    if matcher.check(tokens()).is_none() {
        return Scanned::default();
    }
    let mut scanned = Scanned { nesting: matcher.nesting, ..Scanned::default() };
    // Each open bracket. A `{` that is never closed has its line's indent, and ends where the text comes back to that.
    let (mut open, mut indent, mut end) = (Vec::<(&str, Option<usize>)>::new(), 0, 0);
    for token in tokens().chain([Token { text: "", start: text.len(), breaks: 1, gap: 0, column: 0 }]) {
        let (gap, is_refused) = (&text[end..token.start], matcher.refused.contains(&token.start));
        let is_closer = token.is_closer() && !is_refused;
        indent = if token.breaks > 0 || end == 0 { token.column } else { indent };
        let is_left = |own: usize| is_closer || (token.breaks > 0 && indent <= own);
        while open.pop_if(|(_, own)| own.is_some_and(is_left)).is_some() {
            scanned.push("}", end - 1);
        }
        if !gap.is_empty() {
            let ends_line = gap.contains('\n') && !matches!(open.last(), Some(("(" | "[", _)));
            scanned.push(if ends_line { "\n" } else { " " }, end);
        }
        end = token.start + token.text.len();
        match token.text {
            text if is_refused && text != "{" => scanned.push("?", token.start),
            text if text.starts_with('"') => {
                [token.start, end - 1].iter().for_each(|&at| scanned.push("\"", at))
            }
            text => {
                open.extend(token.is_opener().then_some((text, is_refused.then_some(indent))));
                open.pop_if(|_| is_closer);
                scanned.push(text, token.start);
            }
        }
    }
    scanned
}

struct Matcher<'m, 'a> {
    faults: &'m mut Faults<'a>,
    /// Where each open bracket is, and what closes it. An `if`, a `match` or a `trial` whose head has not ended nests
    /// too, and has no closer.
    open: Vec<(usize, Option<&'static str>)>,
    /// Where each token starts that has an error.
    refused: FxHashSet<usize>,
    nesting: usize,
}

impl Matcher<'_, '_> {
    /// Gives nothing if the text is not to be parsed at all.
    fn check<'t>(&mut self, tokens: impl Iterator<Item = Token<'t>>) -> Option<()> {
        let mut nodes = 0;
        for token @ Token { text, start, .. } in tokens {
            if matches!(text, "{" | "else") {
                self.open.pop_if(|(_, closer)| closer.is_none());
            }
            match text {
                "(" => self.open.push((start, Some(")"))),
                "[" => self.open.push((start, Some("]"))),
                "{" => self.open.push((start, Some("}"))),
                "if" | "match" | "trial" => self.open.push((start, None)),
                ")" | "]" | "}" => self.close(text, start),
                _ => {
                    if let Some((bytes, label, error)) = flaw(text) {
                        self.refuse(start, (start + bytes.start..start + bytes.end, label), error, &[]);
                    }
                }
            }
            self.nesting = self.nesting.max(self.open.len());
            nodes += usize::from(text != "," && !token.is_closer());
            if self.nesting > Limit::Brackets.most() {
                // How much deeper the brackets go before this one closes.
                let depths = token::split(&self.faults.source.text[start + 1..]).scan(0, |depth, token| {
                    *depth += i64::from(token.is_opener()) - i64::from(token.is_closer());
                    u128::try_from(*depth).ok()
                });
                let deepest = token.is_opener().then(|| self.nesting as u128 + depths.max().unwrap_or(0));
                self.faults.halt(Span::new(start..start + 1), Limit::Brackets.passed(deepest));
            } else if nodes > Limit::Nodes.most() {
                self.faults.halt(Span::new(start..start + text.len()), Limit::Nodes.passed(None));
            }
            (!self.faults.is_halted).then_some(())?;
        }
        while let Some(bracket) = self.open.pop() {
            self.unclosed(bracket, &[]);
        }
        Some(())
    }

    fn refuse(
        &mut self,
        token: usize,
        at: (Range<usize>, &str),
        error: Diagnostic,
        related: &[(Span, &str)],
    ) {
        self.refused.insert(token);
        self.faults.add_syntax((Span::new(at.0), at.1), error, related);
    }

    fn unclosed(&mut self, (at, closer): (usize, Option<&str>), related: &[(Span, &str)]) {
        let Some(closer) = closer else { return };
        let message = format!("this `{}` is never closed", &self.faults.source.text[at..=at]);
        self.refuse(at, (at..at + 1, &format!("it needs a `{closer}`")), Diagnostic::error(message), related);
    }

    fn close(&mut self, found: &str, at: usize) {
        let is_matched = self.open.iter().any(|&(_, closer)| closer == Some(found));
        while let Some(bracket) = self.open.pop_if(|(_, closer)| is_matched || *closer != Some("}")) {
            if bracket.1 == Some(found) {
                return;
            }
            self.unclosed(bracket, &[(Span::new(at..at + 1), &format!("this `{found}` comes first"))]);
        }
        self.refuse(at, (at..at + 1, ""), Diagnostic::error(format!("this `{found}` closes nothing")), &[]);
    }
}

/// What is wrong with a token by itself: which of its bytes, their label, and the error.
fn flaw(text: &str) -> Option<(Range<usize>, &'static str, Diagnostic)> {
    const BACKSLASH: &str = "write a backslash as `\\\\`";
    if let Some(at) = text.bytes().position(|byte| byte == ESCAPE) {
        let code = token::first(&text[at..]);
        let kind = if code.ends_with('m') { "colour" } else { "control" };
        let error = Diagnostic::error(format!(
            "{} is a terminal's {kind} code, not part of a rule file",
            quote(code)
        ));
        let hint = "remove each such code, or copy the text again with colours turned off";
        return Some((at..at + code.len(), "", error.with_hint(hint)));
    }
    let mut characters = text.char_indices();
    let (_, first) = characters.next()?;
    if first == '"' {
        while let Some((at, character)) = characters.next() {
            (character != '"').then_some(())?;
            if character == '\\' && !matches!(characters.next(), Some((_, '\\' | '"'))) {
                let error = Diagnostic::error("a string has only two escapes, `\\\\` and `\\\"`");
                return Some((at..at + 1, "", error.with_hint(BACKSLASH)));
            }
        }
        let mut error = Diagnostic::error("this string is never closed");
        error.hints.extend(text.contains("\\\"").then(|| BACKSLASH.into()));
        return Some((0..1, "it needs a `\"` on this line", error));
    }
    (!first.is_ascii() && !token::is_letter(first)).then(|| {
        let message = format!("{} (U+{:04X}) has no meaning outside a string", quote(text), u32::from(first));
        let mut error = Diagnostic::error(message);
        error.hints.extend(match first {
            '“' | '”' | '‘' | '’' => Some("strings take straight quotes: `\"`".into()),
            '−' | '–' | '—' => Some("a minus is `-`".into()),
            _ => first.is_whitespace().then(|| "write a plain space".into()),
        });
        (0..1, "", error)
    })
}
