//! Finds the places where the grammar wanted something else, and says so in the user's terms.

use super::{Builder, Pair, Rule, token};
use crate::base::recursion::deeper;
use crate::base::{Diagnostic, Span, nearest, quote};

const STATEMENTS: &str = "grid layer legend draw input example param order let var def rule graph edge where if \
                          for settle move rotate run report show require trial";
const MOVE_CLAUSES: &str = "where by with into wrapping carrying swapping leaving on";
const OTHER_CLAUSES: &str =
    "around along until through per where for then else times cost collision shifting flipping and";
const RESERVED: [&str; 12] =
    ["and", "or", "xor", "not", "in", "if", "then", "else", "match", "where", "for", "trial"];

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
        Rule::want_stop => "the end of the statement",
        Rule::want_string => "a string in double quotes",
        Rule::want_then => "`then`",
        Rule::want_times => "`times`",
        Rule::want_value => "a value",
        _ => return None,
    })
}

fn is_mistake(pair: &Pair) -> bool {
    wanted(pair.as_rule()).is_some() || (pair.as_rule() == Rule::name && RESERVED.contains(&pair.as_str()))
}

/// Whether a pair holds a mistake outside its blocks, whose statements stand or fall by themselves.
pub fn is_broken(pair: Pair) -> bool {
    is_mistake(&pair) || (pair.as_rule() != Rule::block && deeper(|| pair.into_inner().any(is_broken)))
}

impl Builder<'_, '_> {
    /// Reports the mistakes in a broken statement.
    #[cold]
    pub(super) fn report_mistakes(&mut self, statement: Pair) {
        let (mut plain, mut move_end, mut previous, mut skipped_to) = (None, 0, Rule::statement, None);
        for pair in statement.into_inner().flatten() {
            let (start, end) = (pair.as_span().start(), pair.as_span().end());
            match pair.as_rule() {
                Rule::plain => plain = Some(start),
                Rule::move_ => move_end = end,
                // Whatever else the statement wanted is missing where the skipped text ends.
                _ if is_mistake(&pair) && skipped_to.replace(end) != Some(start) => {
                    let (span, error) = self.describe(&pair, plain, start <= move_end, previous);
                    self.faults.add_syntax((span, ""), error, &[]);
                }
                _ => {}
            }
            previous = pair.as_rule();
        }
    }

    /// `plain` is where the last statement without a keyword starts, and `previous` is the pair before this one.
    fn describe(
        &self,
        wrong: &Pair,
        plain: Option<usize>,
        is_in_move: bool,
        previous: Rule,
    ) -> (Span, Diagnostic) {
        let (text, at) = (wrong.get_input(), wrong.as_span().start());
        let (found, before) = (token::first(&text[at..]), text[..at].trim_ascii_end());
        // A misspelt keyword reads as a name that starts an assignment, and the word after it is then the surprise.
        if let Some(start) = plain
            && let word = token::first(&text[start..])
            && (start == at || start + word.len() == before.len())
            && let span = self.scanned.place(start..start + word.len())
            && let Some(error) = stray_word(word, span, found)
        {
            return (span, error);
        }
        let is_end = matches!(found, "" | "\n");
        let span = self.scanned.place(if is_end { before.len()..before.len() } else { at..at + found.len() });
        let shown = match found {
            "" => "the end of the file".into(),
            "\n" => "the end of the line".into(),
            "\"\"" => quote(&self.faults.source.text[span.range()]),
            _ => quote(found),
        };
        let is_value = matches!(previous, Rule::expr | Rule::infix | Rule::prefix);
        let Some(wanted) = wanted(wrong.as_rule()).or(is_value.then_some("a value")) else {
            return (span, Diagnostic::error(format!("{shown} is a reserved word, so it cannot be a name")));
        };
        let error = Diagnostic::error(format!("expected {wanted}, found {shown}"));
        let clauses = MOVE_CLAUSES.split(' ').filter(|_| is_in_move).chain(OTHER_CLAUSES.split(' '));
        let near = nearest(found, clauses).filter(|_| wrong.as_rule() != Rule::want_next);
        let error = match hint(wrong.as_rule(), found, before, before.len() < at) {
            _ if wrong.as_rule() == Rule::name => error,
            _ if is_in_move && MOVE_CLAUSES.split(' ').any(|clause| clause == found) => {
                error.with_hint(CLAUSE_ORDER)
            }
            Some(hint) => error.with_hint(hint),
            None => error.suggesting(span, near.filter(|&word| word != found && found.len() > 2)),
        };
        (span, error)
    }
}

const CLAUSE_ORDER: &str = "a move's clauses come in this order: where, by, into, wrapping in, carrying, swapping, \
                            leaving, on collision";

/// The error for a word that cannot start a statement.
fn stray_word(word: &str, span: Span, next: &str) -> Option<Diagnostic> {
    let error = Diagnostic::error(format!("a statement cannot start with {}", quote(word)));
    let hint = match (word, nearest(word, STATEMENTS.split(' ')).filter(|&keyword| keyword != word)) {
        ("else", _) => "`else` follows the block of an `if` or a `where`, a `require`, or a `run … until`",
        _ if MOVE_CLAUSES.split(' ').any(|clause| clause == word) => CLAUSE_ORDER,
        _ if !next.starts_with(|c: char| c.is_alphanumeric() || c == '{' || c == '"') => return None,
        (_, near @ Some(_)) => return Some(error.suggesting(span, near)),
        _ if RESERVED.contains(&next) || !word.starts_with(char::is_alphabetic) => return None,
        _ => "a statement is an assignment, or starts with a word such as `let`, `rule` or `report`",
    };
    Some(error.with_hint(hint))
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
