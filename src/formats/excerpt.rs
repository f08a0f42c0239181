//! A part of a line of a file, kept so that a message can point into it later.

use std::ops::Range;

use crate::base::diagnostic::Place;

#[derive(Clone, Debug)]
pub struct Excerpt {
    pub(super) file: String,
    pub(super) line_number: usize,
    pub(super) line: String,
    pub(super) part: Range<usize>,
}

impl Excerpt {
    /// All of a text that comes from no file, such as an argument.
    pub fn whole(name: &str, text: &str) -> Self {
        Self { file: name.to_owned(), line_number: 1, line: text.to_owned(), part: 0..text.len() }
    }

    /// Another text that stands for this one, on the same line.
    pub fn replaced(&self, text: &str) -> Self {
        Self { line_number: self.line_number, ..Self::whole(&self.file, text) }
    }

    pub fn text(&self) -> &str {
        &self.line[self.part.clone()]
    }

    /// The place of some bytes of [`Self::text`].
    pub fn place(&self, bytes: Range<usize>) -> Place {
        let marked = self.part.start + bytes.start..self.part.start + bytes.end;
        Place::in_line(&self.file, self.line_number, &self.line, marked, "")
    }
}
