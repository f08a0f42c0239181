//! Fits text to a template, from left to right. Nothing is tried more than twice, so the time follows the text.

use smallvec::SmallVec;

use crate::base::limits::Limit;
use crate::base::{Diagnostic, Source, Span, quote};
use crate::grid::geometry::AXES;
use crate::ir::section::{Filling, Hole, Piece};
use crate::ir::{Program, VarId, Vars};

pub struct Matcher<'a> {
    pub program: &'a Program,
    pub input: &'a Source,
    pub vars: &'a mut Vars,
    pub at: usize,
    /// Of the line or the section.
    pub end: usize,
    /// The furthest place at which something else was wanted, and what.
    pub miss: Option<(usize, Wanted<'a>)>,
}

#[derive(Clone, Copy)]
pub enum Wanted<'a> {
    Text(&'a str),
    Kind(&'a str),
}

/// `Ok(false)` if the text does not fit here, and an error if it fits but cannot be kept.
type Fit = Result<bool, Diagnostic>;

impl<'a> Matcher<'a> {
    /// Fits each line, and says where they end.
    pub fn lines(&mut self, pieces: &'a [Piece]) -> Result<usize, Diagnostic> {
        let (input, mut start) = (self.input, self.at);
        for line in input.text[self.at..self.end].split_inclusive('\n') {
            (self.at, self.end, self.miss) = (start, start + line.len(), None);
            self.whole(pieces, false)?;
            start += line.len();
        }
        Ok(start)
    }

    /// Fits all the text, or of a heading its first lines, and says where that ends.
    pub fn whole(&mut self, pieces: &'a [Piece], is_heading: bool) -> Result<usize, Diagnostic> {
        let end = self.end;
        self.end = self.at + self.rest().trim_end().len();
        self.skip_spaces();
        for piece in pieces {
            if !self.piece(piece)? {
                return Err(self.mistake());
            }
        }
        match self.rest().split_once('\n') {
            _ if self.at == self.end => Ok(end),
            Some((tail, _)) if is_heading && tail.trim().is_empty() => Ok(self.at + tail.len() + 1),
            _ => {
                self.skip_spaces();
                self.lacks(Wanted::Kind("nothing more"));
                Err(self.mistake())
            }
        }
    }

    fn rest(&self) -> &'a str {
        &self.input.text[self.at..self.end]
    }

    fn skip_spaces(&mut self) -> bool {
        let gap = self.rest().len() - self.rest().trim_start().len();
        self.at += gap;
        gap > 0
    }

    fn lacks(&mut self, wanted: Wanted<'a>) -> bool {
        if self.miss.is_none_or(|(at, _)| at < self.at) {
            self.miss = Some((self.at, wanted));
        }
        false
    }

    #[cold]
    fn mistake(&self) -> Diagnostic {
        let (at, wanted) = self.miss.unwrap_or((self.at, Wanted::Kind("something else")));
        let rest = self.input.text[at..self.end].lines().next().unwrap_or_default();
        let word =
            rest.find(|c: char| !c.is_alphanumeric()).unwrap_or(rest.len()).max(rest.ceil_char_boundary(1));
        let wanted = match wanted {
            Wanted::Text(text) => quote(text),
            Wanted::Kind(kind) => kind.into(),
        };
        let found = if rest.is_empty() { "the end of the line".into() } else { quote(&rest[..word]) };
        Diagnostic::error(format!("expected {wanted}, found {found}")).at(
            self.input,
            Span::new(at..at + word),
            "",
        )
    }

    fn piece(&mut self, piece: &'a Piece) -> Fit {
        let (holes, separator, extent) = match piece {
            Piece::Literal(text) => return Ok(self.literal(text)),
            Piece::Hole(hole) => return self.hole(hole),
            Piece::Repeat { holes, separator, extent } => (holes, separator, extent),
        };
        let (start, mut count, mut last) = (self.vars.items(holes[0].lists[0]).len() as i64, 0, self.at);
        'items: while count == 0 || self.literal(separator) {
            for hole in holes {
                if !self.hole(hole)? {
                    break 'items;
                }
            }
            (count, last) = (count + 1, self.at);
        }
        // The first holes of an item may have fitted, and the rest not.
        for &list in holes.iter().flat_map(|hole| &hole.lists) {
            self.vars.items_mut(list).keep(0, (start + count) as usize);
        }
        self.at = last;
        self.keep(extent, &[start, count], last).map(|()| count > 0)
    }

    /// A run of spaces fits any other, and at either end of the text, none.
    fn literal(&mut self, text: &'a str) -> bool {
        let mut rest = text;
        while !rest.is_empty() {
            let word = &rest[..rest.find(char::is_whitespace).unwrap_or(rest.len())];
            if word.is_empty() {
                let follows_space = self.input.text[..self.at].ends_with(char::is_whitespace) || self.at == 0;
                if !(self.skip_spaces() || follows_space || self.at == self.end) {
                    return self.lacks(Wanted::Kind("a space"));
                }
                rest = rest.trim_start();
            } else if self.rest().starts_with(word) {
                (self.at, rest) = (self.at + word.len(), &rest[word.len()..]);
            } else {
                return self.lacks(Wanted::Text(word));
            }
        }
        true
    }

    fn hole(&mut self, Hole { filling, lists }: &'a Hole) -> Fit {
        // Numbers are often padded, and any hole may start a line.
        let gap = &self.rest()[..self.rest().len() - self.rest().trim_start().len()];
        if !gap.is_empty() && (matches!(filling, Filling::Numbers) || gap.contains('\n')) {
            self.at += gap.len();
        }
        let start = self.at;
        match filling {
            Filling::Numbers => {
                let mut numbers = SmallVec::<[i64; AXES]>::new();
                while numbers.len() < lists.len() {
                    if !numbers.is_empty() && !self.literal(",") {
                        return Ok(false);
                    }
                    let Some(number) = self.number(lists[numbers.len()])? else {
                        return Ok(self.lacks(Wanted::Kind("a number")));
                    };
                    numbers.push(number);
                }
                self.keep(lists, &numbers, start)?;
            }
            Filling::Choice(noun, words) => {
                let rest = self.rest().as_bytes();
                let fits = |(word, _): &&(String, Vec<i64>)| {
                    rest.first() == word.as_bytes().first()
                        && (word.len() == 1 || rest.starts_with(word.as_bytes()))
                };
                let Some((word, numbers)) = words.iter().find(fits) else {
                    return Ok(self.lacks(Wanted::Kind(noun)));
                };
                self.at += word.len();
                self.keep(lists, numbers, start)?;
            }
            &Filling::Word(letters) => {
                let first = self.vars.items(letters).len() as i64;
                for letter in self.rest().chars().take_while(|&c| c.is_alphanumeric() || c == '_') {
                    self.keep(&[letters], &[letter as i64], start)?;
                    self.at += letter.len_utf8();
                }
                if self.at == start {
                    return Ok(self.lacks(Wanted::Kind("a word")));
                }
                self.keep(lists, &[first, self.vars.items(letters).len() as i64 - first], start)?;
            }
        }
        Ok(true)
    }

    fn number(&mut self, list: VarId) -> Result<Option<i64>, Diagnostic> {
        self.at += self.rest().bytes().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
        let (rest, range) = (self.rest(), self.program.vars[list.index()].range);
        let sign = usize::from(rest.starts_with(['-', '+']));
        let text = &rest[..sign + rest[sign..].bytes().take_while(u8::is_ascii_digit).count()];
        if text.len() == sign {
            return Ok(None);
        }
        let Some(number) = text.parse().ok().filter(|&number| range.contains(number)) else {
            let error =
                Diagnostic::error(format!("{} is outside {}..{}", quote(text), range.low, range.high));
            return Err(error.at(self.input, Span::new(self.at..self.at + text.len()), ""));
        };
        self.at += text.len();
        Ok(Some(number))
    }

    /// Adds a number to each list. They were read from `start` on.
    fn keep(&mut self, lists: &[VarId], numbers: &[i64], start: usize) -> Result<(), Diagnostic> {
        for (&list, &number) in lists.iter().zip(numbers) {
            let items = self.vars.items_mut(list);
            if items.len() == Limit::Items.most() {
                return Err(Limit::Items.passed(None).at(self.input, Span::new(start..self.at), ""));
            }
            items.push(number);
        }
        Ok(())
    }
}
