//! Tokens and their outline in, text out: this module chooses every space and blank line.

use super::outline::{Construct, Extent};
use crate::lang::syntax::token::Token;

/// The spaces in one level of indentation.
const INDENT: usize = 2;
/// The fewest spaces between code and a comment.
const COMMENT_GAP: usize = 2;

pub fn lay_out(tokens: &[Token], extents: &[Extent]) -> String {
    let roles = roles(tokens, extents);
    let mut writer =
        Writer { tokens, roles, open: Vec::new(), top: Bracket::default(), level: 0, lines: Vec::new() };
    (0..tokens.len()).for_each(|at| writer.write(at));
    let mut text = String::new();
    let are_aligned = |above: &Line, below: &Line| {
        !below.follows_blank && above.comment.zip(below.comment).is_some_and(|(a, b)| a.column == b.column)
    };
    let mut lines = writer.lines.as_slice();
    while let [first, ..] = lines {
        let below =
            lines.windows(2).take_while(|pair| !first.code.is_empty() && are_aligned(&pair[0], &pair[1]));
        let (group, rest) = lines.split_at(1 + below.count());
        print(group, &mut text);
        lines = rest;
    }
    text
}

/// Prints lines whose comments the author lined up. The nearest keeps its distance from the code.
fn print(group: &[Line], text: &mut String) {
    let width = |line: &Line| line.level * INDENT + line.code.chars().count();
    let with_code = || group.iter().filter(|line| !line.code.is_empty());
    let gap = with_code().filter_map(|line| line.comment).map(|comment| comment.gap.max(COMMENT_GAP)).min();
    let column = with_code().map(width).max().zip(gap).map(|(width, gap)| width + gap);
    for line in group {
        text.extend(line.follows_blank.then_some('\n'));
        let indent = column.filter(|_| line.code.is_empty()).unwrap_or(line.level * INDENT);
        text.extend(std::iter::repeat_n(' ', indent));
        text.push_str(&line.code);
        if let Some(comment) = line.comment {
            let gap = column.filter(|_| !line.code.is_empty()).map_or(0, |column| column - width(line));
            text.extend(std::iter::repeat_n(' ', gap));
            text.push_str(comment.text);
        }
        text.push('\n');
    }
}

/// What the outline says of a token.
#[derive(Clone, Copy, Default)]
struct Role {
    starts_item: bool,
    starts_symbol: bool,
    /// This tells a sign from a subtraction, and a group or a list from a call or an index.
    starts_expression: bool,
    /// Whether it is a brace of a statement, as against one of a `match` or a `trial`.
    is_body_brace: bool,
}

fn roles(tokens: &[Token], extents: &[Extent]) -> Vec<Role> {
    let (mut roles, mut ends_expression) = (vec![Role::default(); tokens.len()], vec![false; tokens.len()]);
    for extent in extents {
        let role = &mut roles[extent.first];
        role.starts_item |= extent.kind != Construct::Expression;
        role.starts_symbol |= extent.kind == Construct::Symbol;
        role.starts_expression |= extent.kind == Construct::Expression;
        ends_expression[extent.last] |= extent.kind == Construct::Expression;
    }
    let mut braces = Vec::new();
    for (at, token) in tokens.iter().enumerate() {
        if token.text == "{" {
            braces.push(at);
        } else if token.text == "}"
            && let Some(opener) = braces.pop()
        {
            [opener, at].into_iter().for_each(|brace| roles[brace].is_body_brace = !ends_expression[at]);
        }
    }
    roles
}

struct Line<'a> {
    follows_blank: bool,
    level: usize,
    code: String,
    comment: Option<&'a Token<'a>>,
}

/// An open bracket, or the file itself.
#[derive(Clone, Copy, Default)]
struct Bracket {
    /// The level of the lines within it.
    inside: usize,
    /// The level of the line where its latest item began.
    item: usize,
    /// Whether it is `(` or `[`, where no line counts as continued.
    is_flat: bool,
    ends_line: bool,
}

struct Writer<'a> {
    tokens: &'a [Token<'a>],
    roles: Vec<Role>,
    /// The innermost bracket, and those around it.
    top: Bracket,
    open: Vec<Bracket>,
    /// The level at which a bracket that opens now will close.
    level: usize,
    lines: Vec<Line<'a>>,
}

impl Writer<'_> {
    fn write(&mut self, at: usize) {
        let (token, role) = (&self.tokens[at], self.roles[at]);
        let starts_line = at == 0 || token.breaks > 0;
        if starts_line {
            self.start_line(at);
        }
        let space = if starts_line { "" } else { self.space_before(at) };
        let line = self.lines.last_mut().expect("the first token starts a line");
        if token.is_comment() {
            line.comment = Some(token);
            return;
        }
        line.code.extend([space, token.text]);
        if role.starts_item {
            self.top.item = self.level;
        }
        if token.is_opener() {
            let level = if role.is_body_brace { self.top.item } else { self.level };
            let ends_line = self.tokens.get(at + 1).is_some_and(|next| next.breaks > 0 || next.is_comment());
            let bracket =
                Bracket { inside: level + 1, item: level + 1, is_flat: token.text != "{", ends_line };
            self.open.push(std::mem::replace(&mut self.top, bracket));
        } else if token.is_closer() {
            self.level = self.top.inside - 1;
            self.top = self.open.pop().unwrap_or_default();
        }
    }

    fn start_line(&mut self, at: usize) {
        let token = &self.tokens[at];
        let code_before = || self.tokens[..at].iter().rposition(|token| !token.is_comment());
        let follows_body = || code_before().is_some_and(|at| self.roles[at].is_body_brace);
        let inner =
            if token.is_comment() || token.is_closer() || self.roles[at].starts_item || self.top.is_flat {
                self.top.inside
            } else if self.roles[at].is_body_brace || (token.text == "else" && follows_body()) {
                self.top.item
            } else {
                self.top.inside + 1
            };
        if !token.is_comment() {
            // Comments on lines of their own go with the code below them.
            let above = self.lines.iter_mut().rev().take_while(|line| line.code.is_empty());
            above.for_each(|line| line.level = inner);
        }
        self.level = inner - usize::from(token.is_closer());
        let may_follow_blank = self.lines.last().is_some_and(|line| !line.code.ends_with(['(', '[', '{']));
        let follows_blank = token.breaks > 1 && may_follow_blank && !token.is_closer();
        self.lines.push(Line { follows_blank, level: self.level, code: String::new(), comment: None });
    }

    fn space_before(&self, at: usize) -> &'static str {
        match (self.tokens[at - 1].text, self.tokens[at].text) {
            ("(" | "[" | "@" | "." | "..", _) | (_, ")" | "]" | "@" | "." | ".." | "," | ";" | ":") => "",
            ("-", _) if self.roles[at - 1].starts_expression => "",
            (_, "(" | "[") if !self.roles[at].starts_expression => "",
            // A legend's entries have spaces within them, so in a table they stand further apart.
            _ if self.roles[at].starts_symbol && self.top.ends_line => "  ",
            _ => " ",
        }
    }
}
