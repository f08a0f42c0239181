//! What the headers and comments of every format may state: a rule and a generation.

use super::lines::{Lines, words};
use crate::base::diagnostic::Diagnostic;
use crate::base::error::Error;
use crate::formats::golly::Pattern;
use crate::formats::rulestring::Rulestring;

impl Pattern {
    /// Keeps a warning, unless it has been given already.
    pub(super) fn warn(&mut self, warning: Diagnostic) {
        if self.warnings.iter().all(|earlier| earlier.message != warning.message) {
            self.warnings.push(warning);
        }
    }

    /// Takes the rule from the rest of a line, which may go on with other words.
    pub(super) fn read_rule(&mut self, lines: &Lines, rest: &[u8]) {
        let rest = rest.trim_ascii();
        let rule = &rest[..rule_length(rest)];
        let [short, long] = [rule, rest].map(String::from_utf8_lossy);
        if Rulestring::parse(&long).is_ok_and(|other| Rulestring::parse(&short).ok() != Some(other)) {
            let warning =
                lines.warning(rest[rule.len()..].trim_ascii(), "this is not taken as part of the rule");
            self.warn(warning.with_hint("as in Golly, a space ends the rule"));
        }
        self.rule = (!rule.is_empty()).then(|| lines.excerpt(rule));
        self.rule_and_words = long.into_owned();
    }

    /// A generation's digits may be grouped by commas. As in Golly, anything else counts as 0.
    pub(super) fn read_generation(&mut self, lines: &Lines, rest: &[u8]) -> Result<(), Error> {
        let word = words(rest).next().unwrap_or(rest);
        let digits = String::from_utf8_lossy(word).replace(',', "");
        if digits.is_empty() || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
            self.warn(
                lines.warning(word, "this is not a generation of 0 or more, so the pattern starts at 0"),
            );
            return Ok(());
        }
        let too_late = |_| lines.error(word, format!("this generation is past the maximum of {}", i64::MAX));
        self.generation = digits.parse().map_err(too_late)?;
        Ok(())
    }
}

/// Whether what follows a `#R` or a `#r` is a rule, and not the rest of a word that starts a comment.
pub fn is_rule(rest: &[u8]) -> bool {
    let is_name = words(rest).count() == 1 && rest[0].is_ascii_uppercase();
    rest.first().is_some_and(u8::is_ascii_whitespace)
        || is_name
        || Rulestring::is_meant(&String::from_utf8_lossy(rest))
}

/// A rule ends at the first blank, unless that stands between two of its parts, as in `B36 / S23` or `R5, C0`.
fn rule_length(text: &[u8]) -> usize {
    let end = |word: &[u8]| word.as_ptr().addr() - text.as_ptr().addr() + word.len();
    let is_part = |word: &[u8]| match word {
        [b'B' | b'S' | b'C' | b'G' | b'M' | b'b' | b's' | b'c' | b'g' | b'm', b'0'..=b'9' | b',', ..] => true,
        _ => matches!(word, [b'B' | b'S' | b'H' | b'V']),
    };
    let is_joined = |(before, after): &(&[u8], &[u8])| match (before, after) {
        ([.., b'/' | b':' | b'_'], _) | (_, [b'/' | b':' | b'_' | b',', ..]) => true,
        ([.., b','], [b'0'..=b'9', ..] | [b'N' | b'n', _] | [b'N' | b'n', _, b':' | b',', ..]) => true,
        ([b'B' | b'S'] | [.., b'/', b'B' | b'S'], [b'0'..=b'9', ..]) => true,
        _ => is_part(after) && before.iter().any(u8::is_ascii_digit),
    };
    let last = words(text).zip(words(text).skip(1)).take_while(is_joined).last().map(|(_, after)| after);
    let length = last.or(words(text).next()).map_or(0, end);
    length - usize::from(text[..length].ends_with(b",") || text[..length].ends_with(b";"))
}
