//! One pass over the bytes, before the grammar sees them.
//!
//! It matches brackets and quotes, so that an error can point at the opener; it enforces the limits that keep the
//! parser's recursion and memory small; and it drops whatever the grammar should not see, which pest would step over
//! a character at a time, and more than once.

use std::ops::Range;

use super::Built;
use crate::base::diagnostic::{Diagnostic, Source, Span};
use crate::base::limits::Limit;
use crate::base::wording::quote;

const ESCAPE: u8 = 0x1b;

pub struct Scanned {
    /// Each string is empty. Each run of spaces, comments and line breaks is one character: `\n` if it has a line
    /// break that is not within `(` or `[`, and otherwise a space.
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

pub fn scan(source: &Source) -> Built<Scanned> {
    let (bytes, room) = (source.text.as_bytes(), source.text.len().min(1 << 16));
    let mut scanned =
        Scanned { text: String::with_capacity(room), origins: Vec::with_capacity(room), nesting: 0 };
    let mut scanner = Scanner { source, bytes, open: Vec::new(), nesting: 0 };
    let (mut at, mut tokens) = (0, 0);
    while let Some(&byte) = bytes.get(at) {
        let mut end = at + 1;
        match byte {
            b' ' | b'\t' | b'\n' | b'#' => {
                let (end, ends_line) = scanner.gap(at);
                scanned.push(if ends_line { "\n" } else { " " }, at);
                at = end;
                continue;
            }
            b'"' => end = scanner.string(at)?,
            b'(' | b'[' | b'{' => scanner.enter(byte, at)?,
            b')' | b']' | b'}' => scanner.leave(byte, at)?,
            b'_' | b'0'..=b'9' | b'a'..=b'z' | b'A'..=b'Z' | 0x80.. => end = scanner.word(at)?,
            ESCAPE => return Err(scanner.terminal_code(at).into()),
            _ => {}
        }
        tokens += usize::from(!matches!(byte, b',' | b')' | b']' | b'}'));
        if tokens > Limit::Nodes.most() {
            return Err(Limit::Nodes.passed(None).at(source, Span::new(at..end), "").into());
        }
        match byte {
            b'"' => [at, end - 1].into_iter().for_each(|quote| scanned.push("\"", quote)),
            _ => scanned.push(&source.text[at..end], at),
        }
        at = end;
    }
    match scanner.innermost() {
        Some((opener, at)) => Err(scanner.unclosed(opener, at).into()),
        None => Ok(Scanned { nesting: scanner.nesting, ..scanned }),
    }
}

/// Stands among the open brackets for an `if`, `match` or `trial` whose head has not ended, as these nest too.
const HEAD: u8 = 0;

struct Scanner<'a> {
    source: &'a Source,
    bytes: &'a [u8],
    open: Vec<(u8, usize)>,
    nesting: usize,
}

fn closer(opener: u8) -> char {
    match opener {
        b'(' => ')',
        b'[' => ']',
        _ => '}',
    }
}

impl Scanner<'_> {
    fn error(&self, message: String, at: usize, label: &str) -> Diagnostic {
        Diagnostic::error(message).at(self.source, Span::new(at..at + 1), label)
    }

    fn innermost(&self) -> Option<(u8, usize)> {
        self.open.iter().rfind(|(opener, _)| *opener != HEAD).copied()
    }

    /// The end of the spaces, comments and line breaks at `start`, and whether the grammar is to see a line end.
    fn gap(&self, start: usize) -> (usize, bool) {
        let (mut at, mut has_break) = (start, false);
        loop {
            match self.bytes.get(at) {
                Some(b' ' | b'\t') => at += 1,
                Some(b'\n') => (at, has_break) = (at + 1, true),
                Some(b'#') => at += self.source.text[at..].find('\n').unwrap_or(self.bytes.len() - at),
                _ => return (at, has_break && !matches!(self.innermost(), Some((b'(' | b'[', _)))),
            }
        }
    }

    /// The error for an escape sequence, which comes with text that is copied from a program's coloured output.
    #[cold]
    fn terminal_code(&self, start: usize) -> Diagnostic {
        let length = match &self.bytes[start + 1..] {
            [b'[', rest @ ..] => {
                let numbers = rest.iter().take_while(|byte| (b'0'..=b'?').contains(byte)).count();
                2 + numbers + usize::from(rest.get(numbers).is_some_and(u8::is_ascii_alphabetic))
            }
            _ => 1,
        };
        let code = &self.source.text[start..start + length];
        let kind = if code.ends_with('m') { "colour" } else { "control" };
        Diagnostic::error(format!("{} is a terminal's {kind} code, not part of a rule file", quote(code)))
            .at(self.source, Span::new(start..start + length), "")
            .with_hint("remove each such code, or copy the text again with colours turned off")
    }

    fn unclosed(&self, opener: u8, at: usize) -> Diagnostic {
        let label = format!("it needs a `{}`", closer(opener));
        self.error(format!("this `{}` is never closed", char::from(opener)), at, &label)
    }

    fn end_head(&mut self) {
        self.open.pop_if(|(opener, _)| *opener == HEAD);
    }

    fn enter(&mut self, opener: u8, at: usize) -> Built<()> {
        if opener == b'{' {
            self.end_head();
        }
        self.open.push((opener, at));
        self.nesting = self.nesting.max(self.open.len());
        if self.nesting > Limit::Brackets.most() {
            // How much deeper the brackets go before this one closes.
            let change = |byte: &u8| i64::from(b"([{".contains(byte)) - i64::from(b")]}".contains(byte));
            let depths = self.bytes[at + 1..].iter().scan(0, |depth, byte| {
                *depth += change(byte);
                u128::try_from(*depth).ok()
            });
            let deepest = (opener != HEAD).then(|| self.nesting as u128 + depths.max().unwrap_or(0));
            return Err(Limit::Brackets.passed(deepest).at(self.source, Span::new(at..at + 1), "").into());
        }
        Ok(())
    }

    fn leave(&mut self, byte: u8, at: usize) -> Built<()> {
        while self.open.pop_if(|(opener, _)| *opener == HEAD).is_some() {}
        let found = char::from(byte);
        match self.open.pop() {
            Some((opener, _)) if closer(opener) == found => Ok(()),
            Some((opener, start))
                if opener != b'{'
                    || self.open.iter().any(|&(outer, _)| outer != HEAD && closer(outer) == found) =>
            {
                let label = format!("this `{found}` comes first");
                Err(self.unclosed(opener, start).at(self.source, Span::new(at..at + 1), &label).into())
            }
            _ => Err(self.error(format!("this `{found}` closes nothing"), at, "").into()),
        }
    }

    /// Gives the end of the string at `start`.
    fn string(&self, start: usize) -> Built<usize> {
        let (mut at, mut has_escaped_quote) = (start + 1, false);
        loop {
            match (self.bytes.get(at), self.bytes.get(at + 1)) {
                (Some(b'"'), _) => return Ok(at + 1),
                (Some(&ESCAPE), _) => return Err(self.terminal_code(at).into()),
                (Some(b'\\'), Some(&escaped @ (b'\\' | b'"'))) => {
                    has_escaped_quote |= escaped == b'"';
                    at += 2;
                }
                (Some(b'\\'), _) => {
                    let error = self.error("a string has only two escapes, `\\\\` and `\\\"`".into(), at, "");
                    return Err(error.with_hint("write a backslash as `\\\\`").into());
                }
                (None | Some(b'\n'), _) => {
                    let mut error = self.error(
                        "this string is never closed".into(),
                        start,
                        "it needs a `\"` on this line",
                    );
                    error.hints.extend(has_escaped_quote.then(|| "write a backslash as `\\\\`".into()));
                    return Err(error.into());
                }
                _ => at += 1,
            }
        }
    }

    /// Gives the end of the word at `start`.
    fn word(&mut self, start: usize) -> Built<usize> {
        let rest = &self.source.text[start..];
        let word = &rest[..rest.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(rest.len())];
        match word {
            "if" | "match" | "trial" => self.enter(HEAD, start)?,
            "else" => self.end_head(),
            "" => {
                let stray = rest.chars().next().unwrap_or_default();
                let shown = quote(&stray.to_string());
                let message = format!("{shown} (U+{:04X}) has no meaning outside a string", u32::from(stray));
                let mut error = self.error(message, start, "");
                error.hints.extend(match stray {
                    '“' | '”' | '‘' | '’' => Some("strings take straight quotes: `\"`".into()),
                    '−' | '–' | '—' => Some("a minus is `-`".into()),
                    _ if stray.is_whitespace() => Some("write a plain space".into()),
                    _ => None,
                });
                return Err(error.into());
            }
            _ => {}
        }
        Ok(start + word.len())
    }
}
