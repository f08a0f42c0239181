//! Errors and warnings as data, and the one place where they become text.

use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use super::remedy::Remedy;
use super::wording::{did_you_mean, escape, quote, shorten};

/// How many characters of a long line are shown on each side of a place, and within it.
const CONTEXT_CHARS: usize = 60;

/// A text and the name under which messages show it.
#[derive(Clone, Debug, Default)]
pub struct Source {
    pub name: String,
    pub text: String,
}

impl Source {
    /// A text with any line endings.
    pub fn of(name: &str, text: &str) -> Self {
        Self { name: name.into(), text: super::text::normalise(text).into_owned() }
    }
}

/// Bytes of a source's text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn new(range: Range<usize>) -> Self {
        Self { start: range.start as u32, end: range.end as u32 }
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    /// From the start of this span to the end of `last`.
    pub fn to(self, last: Self) -> Self {
        Self { start: self.start, end: last.end }
    }
}

/// One thing that is wrong, with the lines that show it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub is_warning: bool,
    pub code: Code,
    pub message: String,
    pub places: Vec<Place>,
    pub hints: Vec<String>,
    /// What the caller can do. Each front end words it, as the last hint.
    pub remedy: Option<Remedy>,
    pub fix: Option<Box<Fix>>,
}

/// The kind of a diagnostic, which stays the same when its message is reworded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Code {
    /// None of the others. An error's [`ErrorKind`](crate::ErrorKind) still says which part of a job it is about.
    General,
    Syntax,
    UnknownName,
    /// Something that may occur only once.
    Duplicate,
    /// A value of the wrong kind.
    Mismatch,
    NotConstant,
    /// A limit of the language.
    Limit,
    Unused,
    /// A branch or an entry that is never taken.
    Unreachable,
    /// Code that seldom means what it seems to.
    Hazard,
    /// A run took in cells that have no bounds, or the wrong ones.
    Extent,
}

/// Text to put in place of a span of the main place's source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fix {
    pub span: Span,
    pub text: String,
}

/// A marked part of one line. It owns its excerpt, so a diagnostic outlives its source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    pub file: String,
    /// From 1.
    pub line: usize,
    /// From 1, in characters.
    pub column: usize,
    /// The whole of what is marked, if the source was at hand as one text.
    pub span: Option<Span>,
    excerpt: String,
    marked: Range<usize>,
    pub label: String,
}

impl Place {
    /// The bytes `marked` of `text`, which is line number `line` of `file` and has no line break.
    pub fn in_line(file: &str, line: usize, text: &str, marked: Range<usize>, label: &str) -> Self {
        let (start, end) = (text.floor_char_boundary(marked.start), text.ceil_char_boundary(marked.end));
        let (before, inside, after) = (&text[..start], &text[start..end.max(start)], &text[end.max(start)..]);
        let lead = match before.char_indices().nth_back(2 * CONTEXT_CHARS) {
            Some((cut, _)) => {
                format!("…{}", escape(&before[before.ceil_char_boundary(cut + CONTEXT_CHARS)..]))
            }
            None => escape(before),
        };
        let inside = escape(&shorten(inside, 2 * CONTEXT_CHARS));
        Self {
            file: escape(file),
            line,
            column: before.chars().count() + 1,
            span: None,
            excerpt: format!("{lead}{inside}{}", escape(&shorten(after, CONTEXT_CHARS))),
            marked: lead.len()..lead.len() + inside.len(),
            label: escape(label),
        }
    }

    /// The first line of `span`. Lines end in `\n`.
    pub fn of(source: &Source, span: Span, label: &str) -> Self {
        let text = &source.text;
        let at = text.floor_char_boundary(span.start as usize);
        let start = text[..at].rfind('\n').map_or(0, |newline| newline + 1);
        let end = text[at..].find('\n').map_or(text.len(), |newline| at + newline);
        let line = text[..start].matches('\n').count() + 1;
        let marked = at - start..(span.end as usize).clamp(at, end) - start;
        Self { span: Some(span), ..Self::in_line(&source.name, line, &text[start..end], marked, label) }
    }
}

impl Diagnostic {
    pub fn error(message: impl Into<String>) -> Self {
        let (message, (places, hints, remedy, fix)) = (message.into(), Default::default());
        Self { is_warning: false, code: Code::General, message, places, hints, remedy, fix }
    }

    pub fn warning(message: impl Into<String>) -> Self {
        Self { is_warning: true, ..Self::error(message) }
    }

    /// Adds a place. The first is the main one.
    pub fn at(self, source: &Source, span: Span, label: &str) -> Self {
        self.with_place(Place::of(source, span, label))
    }

    pub fn with_place(mut self, place: Place) -> Self {
        self.places.push(place);
        self
    }

    pub fn with_hint(mut self, hint: impl Into<String>) -> Self {
        self.hints.push(hint.into());
        self
    }

    pub fn with_code(self, code: Code) -> Self {
        Self { code, ..self }
    }

    /// Gives the text that mends the error if it is put in place of `span`.
    pub fn with_fix(self, span: Span, text: &str) -> Self {
        Self { fix: Some(Box::new(Fix { span, text: text.into() })), ..self }
    }

    /// Offers `near`, if there is one, in place of the slip at `span`.
    pub fn suggesting(mut self, span: Span, near: Option<&str>) -> Self {
        self.hints.extend(near.map(|near| did_you_mean(&quote(near))));
        Self { fix: near.map(|near| Box::new(Fix { span, text: near.into() })), ..self }
    }

    /// The hints, and then the remedy in a front end's words.
    pub fn advice(&self, word: fn(&Remedy) -> String) -> impl Iterator<Item = String> {
        self.hints.iter().cloned().chain(self.remedy.as_ref().map(word))
    }

    /// The message as it is printed, without a final newline.
    pub fn render(&self, colour: bool, word: fn(&Remedy) -> String) -> String {
        let level = if self.is_warning { Level::WARNING } else { Level::ERROR };
        let renderer = if colour { Renderer::styled() } else { Renderer::plain() }.term_width(400);
        let title = Group::with_title(level.clone().primary_title(escape(&self.message)));
        let hints = self.advice(word).map(|hint| Level::HELP.with_name("hint").message(escape(&hint)));
        // Within one group, a margin would set the hints off from an excerpt that is not there.
        if self.places.is_empty() {
            let hints = hints.map(|hint| Group::with_level(level.clone()).element(hint));
            let lines = [title].into_iter().chain(hints).map(|group| renderer.render(&[group]));
            return lines.collect::<Vec<_>>().join("\n");
        }
        let snippets = self.places.iter().enumerate().map(|(index, place)| {
            let kind = if index == 0 { AnnotationKind::Primary } else { AnnotationKind::Context };
            let label = Some(place.label.as_str()).filter(|label| !label.is_empty());
            let snippet = Snippet::source(&place.excerpt).line_start(place.line).path(&place.file);
            snippet.fold(false).annotation(kind.span(place.marked.clone()).label(label))
        });
        let mut text = renderer.render(&[title.elements(snippets).elements(hints)]);
        // The renderer cannot be told a column. It counts them in the excerpt, which may be cut or escaped.
        for place in &self.places {
            let shown = place.excerpt[..place.marked.start].chars().count() + 1;
            let heading = |column: usize| format!("{}:{}:{column}\n", place.file, place.line);
            text = text.replacen(&heading(shown), &heading(place.column), 1);
        }
        text
    }
}

impl std::fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.render(false, Remedy::to_string))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_line_is_cut_and_escaped_but_keeps_its_column() {
        let text = format!("first\n{}\u{1b}[31m{}", ".".repeat(5000), ".".repeat(5000));
        let source = Source { name: "grid.txt".into(), text };
        let shown = Diagnostic::error("bad").at(&source, Span::new(5006..5007), "here").to_string();
        assert!(shown.contains("grid.txt:2:5001"), "{shown}");
        assert!(shown.contains("\\u{1b}[31m") && !shown.contains('\u{1b}'));
        assert!(shown.len() < 500);
    }

    #[test]
    fn without_a_place_the_hints_follow_the_message() {
        let error = Diagnostic::error("two\nlines").with_hint("one").with_hint("two");
        assert_eq!(error.to_string(), "error: two\\nlines\n = hint: one\n = hint: two");
        assert_eq!(error.render(true, Remedy::to_string).lines().count(), 3);
    }
}
