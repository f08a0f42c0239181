//! An open file: its analysis, made when it is first needed, and the way between its bytes and an editor's positions.

use std::cell::OnceCell;

use serde::{Deserialize, Serialize};

use crate::base::{Diagnostic, Place, Source, Span};
use crate::lang::resolve::names::Names;
use crate::lang::{Analysis, analyse, check, fmt};

/// From 0. A character is one unit of UTF-16.
#[derive(Clone, Copy, Deserialize, Serialize)]
pub struct Position {
    pub line: usize,
    pub character: usize,
}

#[derive(Clone, Copy, Deserialize, Serialize)]
pub struct Range {
    pub start: Position,
    pub end: Position,
}

pub struct Document {
    pub source: Source,
    /// Where each line starts.
    lines: Vec<usize>,
    has_crlf: bool,
    analysis: OnceCell<Analysis>,
    diagnostics: OnceCell<Vec<Diagnostic>>,
}

impl Document {
    pub fn new(text: &str) -> Self {
        // Lines and columns must stay as the editor counts them, so a byte-order mark keeps its place.
        let (mark, rest) = text.strip_prefix('\u{feff}').map_or(("", text), |rest| (" ", rest));
        let source = Source {
            name: "<rules>".into(),
            text: format!("{mark}{}", rest.replace("\r\n", "\n").replace('\r', "\n")),
        };
        let lines = [0].into_iter().chain(source.text.match_indices('\n').map(|(at, _)| at + 1)).collect();
        Self {
            source,
            lines,
            has_crlf: text.contains("\r\n"),
            analysis: OnceCell::new(),
            diagnostics: OnceCell::new(),
        }
    }

    pub fn analysis(&self) -> &Analysis {
        let options = check::Options { lint: true, describe: true, ..Default::default() };
        self.analysis.get_or_init(|| analyse(&self.source, &options))
    }

    pub fn names(&self) -> Names<'_> {
        self.analysis().names(&self.source)
    }

    pub fn diagnostics(&self) -> &[Diagnostic] {
        self.diagnostics.get_or_init(|| crate::tools::check::all(&self.source, self.analysis()))
    }

    /// What to put in place of the whole text, unless that is laid out already or does not parse.
    pub fn formatted(&self) -> Option<(Span, String)> {
        let text = fmt::format(&self.source).ok().filter(|text| *text != self.source.text)?;
        Some((
            Span::new(0..self.source.text.len()),
            if self.has_crlf { text.replace('\n', "\r\n") } else { text },
        ))
    }

    /// Where a line starts, and its text. Past the last line is the end of the file.
    fn line(&self, line: usize) -> (usize, &str) {
        let start = self.lines.get(line).copied().unwrap_or(self.source.text.len());
        (start, self.source.text[start..].split('\n').next().unwrap_or_default())
    }

    /// The byte at a position. One that is past its line's end stands for that end.
    pub fn offset(&self, Position { line, character }: Position) -> u32 {
        let ((start, text), mut units) = (self.line(line), 0);
        let is_past = |found: char| {
            units += found.len_utf16();
            units > character
        };
        (start + text.find(is_past).unwrap_or(text.len())) as u32
    }

    pub fn range(&self, span: Span) -> Range {
        let position = |byte: usize| {
            let line = self.lines.partition_point(|&start| start <= byte) - 1;
            Position { line, character: self.source.text[self.lines[line]..byte].encode_utf16().count() }
        };
        let (text, bytes) = (&self.source.text, span.range());
        Range {
            start: position(text.floor_char_boundary(bytes.start)),
            end: position(text.ceil_char_boundary(bytes.end)),
        }
    }

    /// What a place marks. One that has only a line and a column, as in a picture, marks a character.
    pub fn span(&self, place: &Place) -> Span {
        place.span.unwrap_or_else(|| {
            let (start, text) = self.line(place.line - 1);
            let [from, to] = [place.column - 1, place.column]
                .map(|at| text.char_indices().nth(at).map_or(text.len(), |found| found.0));
            Span::new(start + from..start + to)
        })
    }
}
