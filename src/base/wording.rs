//! The small parts of messages: a user's text made safe, counts, lists and suggestions.

use std::fmt::Write;

/// How many characters of a user's text are quoted in a sentence.
const QUOTED_CHARS: usize = 60;
/// A longer name gets no suggestion: comparing two takes the product of their lengths.
const COMPARED_CHARS: usize = 64;
/// How many items of a list are shown.
const LISTED_ITEMS: usize = 12;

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
    let most = (length / 3).clamp(1, 3).min(length.saturating_sub(1));
    let plausible = candidates.into_iter().filter(|candidate| candidate.len().abs_diff(name.len()) <= most);
    let scored = plausible.map(|candidate| (slips(&name, candidate), candidate));
    scored.filter(|&(distance, _)| distance <= most).min().map(|(_, candidate)| candidate)
}

/// How many slips of the hand turn one name into another, case aside.
pub fn slips(name: &str, other: &str) -> usize {
    strsim::osa_distance(&name.to_lowercase(), &other.to_lowercase())
}

/// The hint for a likely slip.
pub fn did_you_mean(shown: &str) -> String {
    format!("did you mean {shown}?")
}

/// The hint that names the candidate nearest to `name`, if any is close.
pub fn suggestion<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<String> {
    nearest(name, candidates).map(|near| did_you_mean(&quote(near)))
}

/// A hint that names the candidate nearest to `name`, or else all of them.
pub fn suggest<'a>(name: &str, candidates: impl Iterator<Item = &'a str> + Clone) -> String {
    suggestion(name, candidates.clone())
        .unwrap_or_else(|| format!("the choices are {}", listed(candidates.map(quote))))
}

/// The first few items, with commas.
pub fn listed(mut items: impl Iterator<Item = String>) -> String {
    let shown = items.by_ref().take(LISTED_ITEMS).collect::<Vec<_>>().join(", ");
    if items.next().is_some() { shown + ", …" } else { shown }
}

/// A count with its noun, as in "1 value" and "2 values".
pub fn counted<N: std::fmt::Display + PartialEq + From<u8>>(count: N, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1.into() { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_name_of_a_likely_length_gets_a_suggestion() {
        let is_suggested = |length: usize| nearest(&"a".repeat(length), [&*"a".repeat(length + 1)]).is_some();
        assert_eq!([COMPARED_CHARS, COMPARED_CHARS + 1].map(is_suggested), [true, false]);
    }
}
