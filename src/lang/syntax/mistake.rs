//! Finds the first place where the grammar wanted something else, and says so in the user's terms.

use pest::iterators::Pairs;

use super::scan::Scanned;
use super::{Pair, Rule};
use crate::base::diagnostic::{Code, Diagnostic, Source};
use crate::base::wording::{nearest, quote};

const STATEMENTS: &str = "grid layer legend draw input example param order let var def rule graph edge where if \
                          for settle move rotate run report show require trial";
const MOVE_CLAUSES: &str = "where by with into wrapping carrying swapping leaving on";
const OTHER_CLAUSES: &str =
    "around along until through per where for then else times cost collision shifting flipping and";

fn is_reserved(word: &str) -> bool {
    matches!(
        word,
        "and" | "or" | "xor" | "not" | "in" | "if" | "then" | "else" | "match" | "where" | "for" | "trial"
    )
}

fn wanted(rule: Rule) -> Option<&'static str> {
    Some(match rule {
        Rule::want_arrow => "`=>`",
        Rule::want_body => "`=` and a formula, or a block in `{ }`",
        Rule::want_brace => "`{`",
        Rule::want_bracket => "`,` or `]`",
        Rule::want_branch => "`{` or `then`",
        Rule::want_by => "`by` and a direction",
        Rule::want_close => "`,` or `)`",
        Rule::want_collision => "`collision`",
        Rule::want_dimensions => "`1d`, `2d`, `3d` or `4d`",
        Rule::want_else => "`else`",
        Rule::want_equals => "`=`",
        Rule::want_example => "`set`, `seed`, `input`, `report` or `step`",
        Rule::want_in => "`in`",
        Rule::want_name => "a name",
        Rule::want_next => "`,`, a new line or `}`",
        Rule::want_number => "a number",
        Rule::want_offset => "a direction, as in `@N`, `@-d` or `@(1, -2)`",
        Rule::want_shift => "`by` and a number of cells",
        Rule::want_statement => "a statement",
        Rule::want_stop => "the end of the statement",
        Rule::want_string => "a string in double quotes",
        Rule::want_then => "`then`",
        Rule::want_times => "`times`",
        Rule::want_value => "a value",
        _ => return None,
    })
}

pub fn first(source: &Source, scanned: &Scanned, pairs: Pairs<Rule>) -> Option<Diagnostic> {
    let is_wrong = |pair: &Pair| match pair.as_rule() {
        Rule::name => is_reserved(pair.as_str()),
        rule => wanted(rule).is_some(),
    };
    let wrong = pairs.clone().flatten().find(is_wrong)?;
    Some(describe(source, scanned, pairs, &wrong))
}

/// The word, string or sign that a text starts with.
fn token(text: &str) -> &str {
    let run = |belongs: fn(char) -> bool| &text[..text.find(|c| !belongs(c)).unwrap_or(text.len())];
    match text.chars().next() {
        Some('"') => &text[..2],
        Some(c) if c.is_alphanumeric() || c == '_' => run(|c| c.is_alphanumeric() || c == '_'),
        Some('=' | '&' | '|' | '*' | '/' | '<' | '>' | '.') => run(|c| "=&|*/<>.".contains(c)),
        first => &text[..first.map_or(0, char::len_utf8)],
    }
}

#[cold]
fn describe(source: &Source, scanned: &Scanned, pairs: Pairs<Rule>, wrong: &Pair) -> Diagnostic {
    let (text, at) = (wrong.get_input(), wrong.as_span().start());
    let found = token(&text[at..]);
    let earlier = || pairs.clone().flatten().take_while(|pair| pair != wrong);
    let is_open = |pair: &Pair| pair.as_span().end() >= at;
    let within = |rule: Rule| earlier().filter(is_open).any(|pair| pair.as_rule() == rule);

    // A misspelt keyword reads as a name that starts an assignment, and the word after it is then the surprise.
    let plain = earlier().filter(|pair| pair.as_rule() == Rule::plain && is_open(pair)).last();
    if let Some(start) = plain.map(|pair| pair.as_span().start())
        && let word = token(&text[start..])
        && (start == at || text[start..at].trim_ascii_end() == word)
        && let Some(diagnostic) = stray_word(word, found)
    {
        return diagnostic.at(source, scanned.place(start..start + word.len()), "");
    }

    let (place, shown) = match found {
        "" | "\n" => {
            let end = text[..at].trim_ascii_end().len();
            (
                scanned.place(end..end),
                format!("the end of the {}", if found.is_empty() { "file" } else { "line" }),
            )
        }
        _ => {
            let place = scanned.place(at..at + found.len());
            (place, quote(&source.text[place.range()]))
        }
    };
    let Some(wanted) = wanted(wrong.as_rule()) else {
        let is_value = earlier()
            .last()
            .is_some_and(|pair| matches!(pair.as_rule(), Rule::expr | Rule::infix | Rule::prefix));
        let message = match is_value {
            true => format!("expected a value, found {shown}"),
            false => format!("{shown} is a reserved word, so it cannot be a name"),
        };
        return Diagnostic::error(message).at(source, place, "");
    };
    let mut diagnostic = Diagnostic::error(format!("expected {wanted}, found {shown}"))
        .with_code(Code::Syntax)
        .at(source, place, "");
    let is_move_clause = within(Rule::move_) && MOVE_CLAUSES.split(' ').any(|clause| clause == found);
    let before = text[..at].trim_ascii_end();
    diagnostic.hints.extend(match hint(wrong.as_rule(), found, before, before.len() < at) {
        _ if is_move_clause => Some(CLAUSE_ORDER.into()),
        Some(hint) => Some(hint.into()),
        None => nearest(found, MOVE_CLAUSES.split(' ').chain(OTHER_CLAUSES.split(' ')))
            .filter(|&word| word != found && found.len() > 2)
            .map(|word| format!("did you mean `{word}`?")),
    });
    diagnostic
}

const CLAUSE_ORDER: &str = "a move's clauses come in this order: where, by, into, wrapping in, carrying, swapping, \
                            leaving, on collision";

/// The error for a word that cannot start a statement.
fn stray_word(word: &str, next: &str) -> Option<Diagnostic> {
    let hint = match word {
        "else" => "`else` follows the block of an `if` or a `where`, a `require`, or a `run … until`".into(),
        _ if MOVE_CLAUSES.split(' ').any(|clause| clause == word) => CLAUSE_ORDER.into(),
        _ if !next.starts_with(|c: char| c.is_alphanumeric() || c == '{' || c == '"') => return None,
        _ => match nearest(word, STATEMENTS.split(' ')).filter(|&keyword| keyword != word) {
            Some(keyword) => format!("did you mean `{keyword}`?"),
            None if is_reserved(next) || !word.starts_with(char::is_alphabetic) => return None,
            None => {
                "a statement is an assignment, or starts with a word such as `let`, `rule` or `report`".into()
            }
        },
    };
    let message = format!("a statement cannot start with {}", quote(word));
    Some(Diagnostic::error(message).with_hint(hint))
}

/// Advice for the slips that other languages teach.
fn hint(wanted: Rule, found: &str, before: &str, is_spaced: bool) -> Option<&'static str> {
    Some(match (wanted, found) {
        (Rule::want_equals, "==") => "one `=` gives a name its value",
        (Rule::want_value, "=") if before.ends_with('=') => "two signs compare: `==`",
        (Rule::want_value, "*") if before.ends_with('*') => "write a power with `^`",
        (Rule::want_value, "//" | "/*") => "a comment starts with `#`",
        (Rule::want_value, "/") if before.ends_with('/') => {
            "a comment starts with `#`, and `/` already rounds down"
        }
        (Rule::want_value, ".") => "write a digit before the point, as in `0.5`",
        (Rule::want_arrow, _) => "a case reads `pattern => value`, and `[a, b]` matches either",
        (Rule::want_else, _) => "an `if` that gives a value needs both branches: `if c then a else b`",
        (Rule::want_then, "{") => "an `if` that gives a value reads `if c then a else b`",
        (Rule::want_times, _) => "write `run r 10 times`, `run r until stable` or `run r until CONDITION`",
        (_, "&&" | "&") => "write `and`",
        (_, "||" | "|") => "write `or`",
        (_, "!" | "~") => "write `not`",
        (_, "?") => "write `if c then a else b`",
        (_, "'") => "strings take double quotes",
        (Rule::want_string, _) => "characters, rows and messages are quoted, as in `\"#\"`",
        (Rule::want_name, "else") => "`else` is a reserved word",
        (Rule::want_name | Rule::want_value, _) => return None,
        (_, "=") => "write `==` to compare",
        (_, "(" | "[") if is_spaced => "the `(` of a call and the `[` of an index touch the name",
        (Rule::want_close, "for") => {
            "several lists share one `for`: `for a in p, b in q`, and `where` comes last"
        }
        (Rule::want_close, "around" | "along" | "per") => {
            "a reduction reads `count(f around n where c)`, with `where` last"
        }
        (Rule::want_stop, "around" | "along" | "per") => {
            "this goes inside a reduction, as in `count(f around moore)`"
        }
        (Rule::want_stop, "where") => "to limit a value to some cells, write `if c then a else b`",
        _ => return None,
    })
}
