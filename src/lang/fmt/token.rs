//! Splits a text that is known to parse into its tokens, comments among them.

const PAIRS: [&str; 11] = ["==", "!=", "<=", ">=", "=>", "+=", "-=", "*=", "/=", "%=", ".."];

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

pub fn split(text: &str) -> Vec<Token<'_>> {
    let (mut tokens, mut start, mut breaks, mut gap, mut column) = (Vec::new(), 0, 0, 0, 0);
    while let Some(&byte) = text.as_bytes().get(start) {
        match byte {
            b'\n' => (start, breaks, gap, column) = (start + 1, breaks + 1, 0, 0),
            b' ' | b'\t' => (start, gap, column) = (start + 1, gap + 1, column + 1),
            _ => {
                let text = first_token(&text[start..]);
                tokens.push(Token { text, start, breaks, gap, column });
                (start, breaks, gap, column) = (start + text.len(), 0, 0, column + text.chars().count());
            }
        }
    }
    tokens
}

fn first_token(text: &str) -> &str {
    let bytes = text.as_bytes();
    let word_end = |from: usize| {
        let is_letter = |byte: &&u8| byte.is_ascii_alphanumeric() || **byte == b'_' || !byte.is_ascii();
        from + bytes[from..].iter().take_while(is_letter).count()
    };
    let end = match bytes[0] {
        b'#' => text.split('\n').next().unwrap_or(text).trim_end_matches([' ', '\t']).len(),
        b'"' => {
            let mut end = 1;
            while bytes[end] != b'"' {
                end += if bytes[end] == b'\\' { 2 } else { 1 };
            }
            end + 1
        }
        b'0'..=b'9' => match (word_end(0), &bytes[word_end(0)..]) {
            (point, [b'.', b'0'..=b'9', ..]) => word_end(point + 1),
            (end, _) => end,
        },
        _ if PAIRS.iter().any(|pair| text.starts_with(pair)) => 2,
        _ => word_end(0).max(1),
    };
    &text[..end]
}
