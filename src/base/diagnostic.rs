//! Errors and warnings as data, and the one place where they become text.

use std::fmt::Write;
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

/// How many characters of a long line are shown on each side of a place, and within it.
const CONTEXT_CHARS: usize = 60;
/// How many characters of a user's text are quoted in a sentence.
const QUOTED_CHARS: usize = 60;
/// A longer name gets no suggestion: comparing two takes the product of their lengths.
const COMPARED_CHARS: usize = 64;

/// A text and the name under which messages show it.
#[derive(Clone, Debug, Default)]
pub struct Source {
    pub name: String,
    pub text: String,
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
    pub message: String,
    pub places: Vec<Place>,
    pub hints: Vec<String>,
}

/// A marked part of one line. It owns its excerpt, so a diagnostic outlives its source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    pub file: String,
    /// From 1.
    pub line: usize,
    /// From 1, in characters.
    pub column: usize,
    excerpt: String,
    marked: Range<usize>,
    label: String,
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
        Self::in_line(&source.name, line, &text[start..end], marked, label)
    }
}

impl Diagnostic {
    pub fn error(message: impl Into<String>) -> Self {
        Self { is_warning: false, message: message.into(), places: Vec::new(), hints: Vec::new() }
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

    /// The message as it is printed, without a final newline.
    pub fn render(&self, colour: bool) -> String {
        let level = if self.is_warning { Level::WARNING } else { Level::ERROR };
        let mut group = Group::with_title(level.primary_title(escape(&self.message)));
        for (index, place) in self.places.iter().enumerate() {
            let kind = if index == 0 { AnnotationKind::Primary } else { AnnotationKind::Context };
            let label = Some(place.label.as_str()).filter(|label| !label.is_empty());
            let snippet =
                Snippet::source(&place.excerpt).line_start(place.line).path(&place.file).fold(false);
            group = group.element(snippet.annotation(kind.span(place.marked.clone()).label(label)));
        }
        for hint in &self.hints {
            group = group.element(Level::HELP.with_name("hint").message(escape(hint)));
        }
        let renderer = if colour { Renderer::styled() } else { Renderer::plain() };
        let mut text = renderer.term_width(400).render(&[group]);
        // The renderer rules a margin above the hints, even where there is no excerpt to set them off from.
        if self.places.is_empty()
            && let [title, _margin, hints] = text.splitn(3, '\n').collect::<Vec<_>>()[..]
        {
            return format!("{title}\n{hints}");
        }
        // The renderer counts columns in the excerpt, which may be cut or escaped.
        for place in &self.places {
            let shown = place.excerpt[..place.marked.start].chars().count() + 1;
            let heading = |column: usize| format!("{}:{}:{column}\n", place.file, place.line);
            text = text.replacen(&heading(shown), &heading(place.column), 1);
        }
        text
    }
}

/// A user's text with control and invisible characters spelled out, so that it cannot steer a terminal.
pub fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        if is_invisible(character) && character != '\t' {
            let _ = write!(escaped, "{}", character.escape_default());
        } else {
            escaped.push(character);
        }
    }
    escaped
}

/// Whether a character is a control, has no width, or changes the direction of text.
pub fn is_invisible(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{200b}'..='\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{2069}' | '\u{feff}')
}

/// A user's text in backticks, escaped and cut to fit in a sentence.
pub fn quote(text: &str) -> String {
    format!("`{}`", escape(&shorten(text, QUOTED_CHARS)).replace('\t', "\\t"))
}

/// At most so many characters, and then `…` if there were more.
pub fn shorten(text: &str, chars: usize) -> String {
    match text.char_indices().nth(chars) {
        Some((cut, _)) => format!("{}…", &text[..cut]),
        None => text.to_owned(),
    }
}

/// The candidate that `name` is most likely a slip for, if any is close.
pub fn nearest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let (name, length) = (name.to_lowercase(), name.chars().count());
    if length > COMPARED_CHARS {
        return None;
    }
    let most = length.div_ceil(3).min(3).min(length.saturating_sub(1));
    let plausible = candidates.into_iter().filter(|candidate| candidate.len().abs_diff(name.len()) <= most);
    let scored =
        plausible.map(|candidate| (strsim::osa_distance(&name, &candidate.to_lowercase()), candidate));
    scored.filter(|&(distance, _)| distance <= most).min().map(|(_, candidate)| candidate)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_line_is_cut_and_escaped_but_keeps_its_column() {
        let text = format!("first\n{}\u{1b}[31m{}", ".".repeat(5000), ".".repeat(5000));
        let source = Source { name: "grid.txt".into(), text };
        let shown = Diagnostic::error("bad").at(&source, Span::new(5006..5007), "here").render(false);
        assert!(shown.contains("grid.txt:2:5001"), "{shown}");
        assert!(shown.contains("\\u{1b}[31m") && !shown.contains('\u{1b}'));
        assert!(shown.len() < 500);
    }

    #[test]
    fn without_a_place_the_hints_follow_the_message() {
        let error = Diagnostic::error("two\nlines").with_hint("one").with_hint("two");
        assert_eq!(error.render(false), "error: two\\nlines\n = hint: one\n = hint: two");
        assert_eq!(error.render(true).lines().count(), 3);
    }

    #[test]
    fn only_a_name_of_a_likely_length_gets_a_suggestion() {
        let is_suggested = |length: usize| nearest(&"a".repeat(length), [&*"a".repeat(length + 1)]).is_some();
        assert_eq!([COMPARED_CHARS, COMPARED_CHARS + 1].map(is_suggested), [true, false]);
    }
}
