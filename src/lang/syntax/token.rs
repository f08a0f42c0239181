//! Splits any text into its tokens, comments among them.

pub const ESCAPE: u8 = 0x1b;
/// The last four are other languages' signs, which an error should quote whole.
const PAIRS: [&str; 15] =
    ["==", "!=", "<=", ">=", "=>", "+=", "-=", "*=", "/=", "%=", "..", "&&", "||", "//", "/*"];

pub struct Token<'a> {
    /// A comment's is without trailing spaces.
    pub text: &'a str,
    /// In bytes.
    pub start: usize,
    /// The line breaks since the token before.
    pub breaks: usize,
    /// The spaces and tabs since the token or the line break before.
    pub gap: usize,
    /// The characters before it on its line.
    pub column: usize,
}

impl Token<'_> {
    pub fn is_comment(&self) -> bool {
        self.text.starts_with('#')
    }

    pub fn is_opener(&self) -> bool {
        matches!(self.text, "(" | "[" | "{")
    }

    pub fn is_closer(&self) -> bool {
        matches!(self.text, ")" | "]" | "}")
    }
}

pub fn split(text: &str) -> impl Iterator<Item = Token<'_>> {
    let (mut start, mut column) = (0, 0);
    std::iter::from_fn(move || {
        let (mut breaks, mut gap) = (0, 0);
        while let byte @ (b'\n' | b' ' | b'\t') = text.as_bytes().get(start)? {
            (breaks, gap, column) =
                if *byte == b'\n' { (breaks + 1, 0, 0) } else { (breaks, gap + 1, column + 1) };
            start += 1;
        }
        let token = Token { text: first(&text[start..]), start, breaks, gap, column };
        (start, column) = (start + token.text.len(), column + token.text.chars().count());
        Some(token)
    })
}

pub fn is_letter(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// The token that a text starts with.
pub fn first(text: &str) -> &str {
    let word_end = |from: usize| text.len() - text[from..].trim_start_matches(is_letter).len();
    let line = || text.split('\n').next().unwrap_or(text);
    let end = match text.as_bytes() {
        [b'#', ..] => line().trim_end_matches([' ', '\t']).len(),
        bytes @ [b'"', ..] => {
            let mut end = 1;
            while let Some(&byte) = bytes.get(end).filter(|byte| !b"\"\n".contains(byte)) {
                end += if byte == b'\\' && bytes.get(end + 1) != Some(&b'\n') { 2 } else { 1 };
            }
            // A string that is never closed leaves the brackets that end its line.
            let unclosed = || line().trim_end_matches([' ', ')', ']', '{', '}']).len();
            if bytes.get(end) == Some(&b'"') { end + 1 } else { unclosed() }
        }
        bytes @ ([b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..]) => {
            let end = match (word_end(0), &bytes[word_end(0)..]) {
                (point, [b'.', b'0'..=b'9', ..]) => word_end(point + 1),
                (end, _) => end,
            };
            if let [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] = bytes[end - 1..] {
                word_end(end + 1)
            } else {
                end
            }
        }
        // A terminal's code, which comes with text that is copied from a program's coloured output.
        [ESCAPE, b'[', rest @ ..] => {
            let numbers = rest.iter().take_while(|byte| (b'0'..=b'?').contains(byte)).count();
            2 + numbers + usize::from(rest.get(numbers).is_some_and(u8::is_ascii_alphabetic))
        }
        _ if word_end(0) > 0 => word_end(0),
        _ if PAIRS.iter().any(|pair| text.starts_with(pair)) => 2,
        _ => text.ceil_char_boundary(1),
    };
    &text[..end]
}
