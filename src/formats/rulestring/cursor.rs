//! Steps through part of a rulestring, past any spaces and without regard to letter case.

use std::ops::{Range, RangeInclusive};

use super::Flaw;
use crate::base::wording::quote;

#[derive(Clone)]
pub struct Cursor<'a> {
    /// The whole rulestring, up to the end of this part.
    text: &'a str,
    /// Where the last thing that was read ends.
    end: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(text: &'a str, part: Range<usize>) -> Self {
        Self { text: &text[..part.end], end: part.start }
    }

    pub fn rest(&self) -> &'a str {
        self.text[self.end..].trim_start()
    }

    /// Where the next thing starts.
    pub fn position(&self) -> usize {
        self.text.len() - self.rest().len()
    }

    pub fn take_if(&mut self, is_wanted: impl FnOnce(char) -> bool) -> Option<char> {
        let character = self.rest().chars().next().filter(|&character| is_wanted(character))?;
        self.end = self.position() + character.len_utf8();
        Some(character)
    }

    /// Takes any one of `characters`, and gives it as it is spelled there.
    pub fn take_any(&mut self, characters: &str) -> Option<char> {
        characters.chars().find(|wanted| self.take_if(|next| next.eq_ignore_ascii_case(wanted)).is_some())
    }

    pub fn take(&mut self, word: &str) -> bool {
        let is_next = self.rest().get(..word.len()).is_some_and(|next| next.eq_ignore_ascii_case(word));
        if is_next {
            self.end = self.position() + word.len();
        }
        is_next
    }

    pub fn is_at_digit(&self) -> bool {
        self.rest().starts_with(|next: char| next.is_ascii_digit())
    }

    pub fn expect(&mut self, word: &str) -> Result<(), Flaw> {
        if self.take(word) { Ok(()) } else { Err(self.expected(&format!("`{word}`"))) }
    }

    pub fn expect_end(&self) -> Result<(), Flaw> {
        if self.rest().is_empty() { Ok(()) } else { Err(self.expected("the end of the rule")) }
    }

    pub fn number(&mut self, what: &str, range: RangeInclusive<i64>) -> Result<i64, Flaw> {
        let (start, rest) = (self.position(), self.rest());
        let digits = &rest[..rest.find(|next: char| !next.is_ascii_digit()).unwrap_or(rest.len())];
        if digits.is_empty() {
            return Err(self.expected(what));
        }
        self.end = start + digits.len();
        digits.parse().ok().filter(|number| range.contains(number)).ok_or_else(|| {
            self.flaw(
                start,
                format!("{what} is {}, but must be from {} to {}", quote(digits), range.start(), range.end()),
            )
        })
    }

    /// A flaw in what was read since `start`.
    pub fn flaw(&self, start: usize, message: impl Into<String>) -> Flaw {
        Flaw { bytes: start..self.end.max(start), message: message.into(), hint: None }
    }

    /// The flaw that `what` does not come next.
    pub fn expected(&self, what: &str) -> Flaw {
        let mut after = self.clone();
        let found = after.take_if(|_| true).map_or("nothing".to_owned(), |next| quote(&next.to_string()));
        after.flaw(self.position(), format!("expected {what}, but found {found}"))
    }
}
