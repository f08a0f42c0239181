//! A rule file's text in, the same file in the one layout out.
//!
//! Where lines break is the author's choice, so the work is done on [`token`]s and not on the tree: nothing can be
//! dropped or reordered. The tree gives only an [`outline`] of where statements and expressions lie, which tells
//! [`layout`] a continued line from a new one, and a sign from a subtraction.

mod layout;
mod outline;
#[cfg(test)]
mod tests;

use self::outline::Extent;
use crate::base::{Diagnostic, Source, quote};
use crate::lang::syntax::{self, token, token::Token};

/// Lays out a text whose lines end in `\n`. It fails if the text does not parse.
pub fn format(source: &Source) -> Result<String, Vec<Diagnostic>> {
    let before = Reading::of(source)?;
    let text = layout::lay_out(&before.tokens, &before.extents);
    let formatted = Source { name: source.name.clone(), text };
    if formatted.text != source.text && !Reading::of(&formatted).is_ok_and(|after| after.is_like(&before)) {
        let message = format!("formatting would change the meaning of {}", quote(&source.name));
        return Err(vec![
            Diagnostic::error(message).with_hint("this is a bug in the formatter; the file is as it was"),
        ]);
    }
    Ok(formatted.text)
}

/// How the parser understands a text.
struct Reading<'a> {
    tokens: Vec<Token<'a>>,
    extents: Vec<Extent>,
}

impl<'a> Reading<'a> {
    fn of(source: &'a Source) -> Result<Self, Vec<Diagnostic>> {
        let file = syntax::parse(source)?;
        let tokens: Vec<_> = token::split(&source.text).collect();
        Ok(Self { extents: outline::of(&file, &tokens), tokens })
    }

    /// Whether both have the same tokens, comments included, grouped in the same way.
    fn is_like(&self, other: &Self) -> bool {
        let texts = |reading: &Self| reading.tokens.iter().map(|token| token.text).collect::<Vec<_>>();
        texts(self) == texts(other) && self.extents == other.extents
    }
}
