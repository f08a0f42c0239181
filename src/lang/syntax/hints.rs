//! Advice for the slips that other languages teach, and for clauses in the wrong place.

use super::{Rule, token};
use crate::base::diagnostic::{Diagnostic, Span};
use crate::base::wording::{nearest, quote};

const STATEMENTS: &str = "grid layer legend draw input example param order let var def rule graph edge where if \
                          for settle move rotate run report show require trial while read words measure rewrite";
const MOVE_CLAUSES: &str = "where by with into wrapping carrying swapping leaving on";
const OTHER_CLAUSES: &str = "around along until through per where for then else times cost collision shifting flipping and \
     facing ignoring weight";
const CLAUSE_ORDER: &str = "a move's clauses come in this order: where, by, into, wrapping in, carrying, swapping, \
                            leaving, on collision";
const BITS: &str =
    "there are no operators on bits: bit `k` of `n` is `n / 2 ^ k % 2`, and `n * 2 ^ k` shifts";

/// The words of the grammar, some more than once.
pub fn keywords<'a>() -> impl Iterator<Item = &'a str> {
    let lists = [
        STATEMENTS,
        MOVE_CLAUSES,
        OTHER_CLAUSES,
        "first random to seed set shifted lines grids skipping gaining one",
    ];
    lists.into_iter().flat_map(|words| words.split(' ')).chain(super::mistake::RESERVED)
}

/// A token that the grammar did not want, and what surrounds it.
pub struct Slip<'t> {
    pub wanted: Rule,
    pub found: &'t str,
    pub span: Span,
    /// The scanned text on each side of it.
    pub before: &'t str,
    pub after: &'t str,
    pub is_in_move: bool,
    /// The innermost clause that ends just before it.
    pub clause: Option<Rule>,
}

impl Slip<'_> {
    pub fn advise(&self, error: Diagnostic) -> Diagnostic {
        let is_move_clause = self.is_in_move && MOVE_CLAUSES.split(' ').any(|clause| clause == self.found);
        if let Some(text) = self.replacement() {
            error.with_hint(format!("write `{}`", text.trim())).with_fix(self.span, text)
        } else if let Some(hint) = if is_move_clause { Some(CLAUSE_ORDER) } else { self.hint() } {
            error.with_hint(hint)
        } else {
            let clauses = MOVE_CLAUSES.split(' ').filter(|_| self.is_in_move).chain(OTHER_CLAUSES.split(' '));
            let may_be_clause = self.found.len() > 2 && self.wanted != Rule::want_next;
            error.suggesting(
                self.span,
                nearest(self.found, clauses).filter(|&word| may_be_clause && word != self.found),
            )
        }
    }

    /// Whether a number is written on either side, so that a sign is likelier arithmetic than logic.
    fn is_beside_number(&self) -> bool {
        let before = self.before.trim_ascii_end().rsplit(|c| !token::is_letter(c)).next().unwrap_or_default();
        [before, self.after.trim_ascii_start()]
            .iter()
            .any(|text| text.starts_with(|c: char| c.is_ascii_digit()))
    }

    /// What to write in place of the token, where that is all there is to do.
    fn replacement(&self) -> Option<&'static str> {
        let is_in_list = matches!(self.wanted, Rule::want_close | Rule::want_bracket);
        let takes_filter = self.clause != Some(Rule::filter) && (is_in_list || self.wanted == Rule::want_by);
        Some(match (self.found, self.clause) {
            ("where" | "if" | "when", Some(Rule::binder)) if self.is_in_move && !is_in_list => "with",
            ("with" | "when", _) if takes_filter => "where",
            ("if", Some(_)) if takes_filter => "where",
            ("&&", _) => " and ",
            ("||", _) => " or ",
            ("!", _) if self.wanted == Rule::want_value => " not ",
            _ => return None,
        })
    }

    fn hint(&self) -> Option<&'static str> {
        let before = self.before.trim_ascii_end();
        Some(match (self.wanted, self.found) {
            (Rule::want_equals, "==") => "one `=` gives a name its value",
            (Rule::want_value, "=") if before.ends_with('=') => "two signs compare: `==`",
            (Rule::want_value, "*") if before.ends_with('*') => "write a power with `^`",
            (Rule::want_value, "//" | "/*") => "a comment starts with `#`",
            (Rule::want_value, "/") if before.ends_with('/') => {
                "a comment starts with `#`, and `/` already rounds down"
            }
            (Rule::want_value, ">") if before.ends_with('<') => "write `!=`",
            (Rule::want_value, ">") if before.ends_with("\" -") || before.ends_with("\"-") => "write `=>`",
            (Rule::want_value, ">") if before.ends_with('-') => "a case reads `pattern => value`",
            (Rule::want_value, "<" | ">") if before.ends_with(self.found) => BITS,
            (Rule::want_value, "+") if before.ends_with('+') => "write `+= 1`",
            (Rule::want_arrow, _) => "a case reads `pattern => value`, and `[a, b]` matches either",
            (Rule::want_becomes | Rule::want_how_many, _) => {
                "a rewrite reads `rewrite one \"ab\" => \"ba\"`, and may end with `else one …`, `else all …` or `else { … }`"
            }
            (Rule::want_else, _) => "an `if` that gives a value needs both branches: `if c then a else b`",
            (Rule::want_then, "{") => "an `if` that gives a value reads `if c then a else b`",
            (Rule::want_times, _) => {
                "write `run r 10 times`, `run r until stable` or `run r until CONDITION`"
            }
            (_, "&" | "|" | "~") if self.is_beside_number() => BITS,
            (_, "&") => "bools join with `and`; numbers have no operators on bits",
            (_, "|") => "bools join with `or`; numbers have no operators on bits",
            (Rule::want_value, "~") => "the opposite of a bool is `not`",
            (_, "?") => "write `if c then a else b`",
            (_, "'") => "strings take double quotes",
            (Rule::want_string, _) => "characters, rows and messages are quoted, as in `\"#\"`",
            (Rule::want_name, "else") => "`else` is a reserved word",
            (Rule::want_name | Rule::want_value, _) => return None,
            (Rule::want_brace | Rule::want_branch, ":") => "a block goes between `{` and `}`",
            (Rule::want_brace, "(") => "a rule takes no arguments, but a `def` may",
            (_, "=") => "write `==` to compare",
            (_, "(" | "[") if before != self.before => {
                "the `(` of a call and the `[` of an index touch the name"
            }
            (Rule::want_close, ",") => match self.clause? {
                Rule::per => "`per` takes one key, so make one of several, as in `per y * width + x`",
                Rule::around => {
                    "`around` takes one list, as in `around [N, S]` or `around cardinal + [HERE]`"
                }
                Rule::along => {
                    "a ray has one direction; for several, write `sum(count(f along d) for d in [N, S])`"
                }
                Rule::filter => "join conditions with `and`",
                _ => return None,
            },
            (Rule::want_close, "for") if matches!(self.clause, Some(Rule::binder | Rule::filter)) => {
                "several lists share one `for`: `for a in p, b in q`, and `where` comes last"
            }
            (Rule::want_close, "around" | "along" | "per") if self.clause == Some(Rule::filter) => {
                "a reduction reads `count(f around n where c)`, with `where` last"
            }
            (Rule::want_close, "for" | "around" | "along" | "per") if self.clause.is_some() => {
                "a reduction runs over one thing, so nest two, as in `sum(count(f along d) for d in cardinal)`"
            }
            (_, "around" | "along" | "per") => {
                "this goes inside a reduction, as in `any(f around moore)` or `count(f around moore)`"
            }
            (Rule::want_stop, "where") => "to limit a value to some cells, write `if c then a else b`",
            _ => return None,
        })
    }
}

/// The error for a word that cannot start a statement, if that is likelier than a slip in the `next` token.
pub fn stray_word(word: &str, span: Span, next: &str) -> Option<Diagnostic> {
    let error = Diagnostic::error(format!("a statement cannot start with {}", quote(word)));
    let hint = match (word, nearest(word, STATEMENTS.split(' ')).filter(|&keyword| keyword != word)) {
        ("print", _) => "write `print(a, b)`",
        ("else", _) => {
            "`else` follows the block of an `if` or a `where`, a `require`, a `rewrite`, or a `run … until`"
        }
        _ if MOVE_CLAUSES.split(' ').any(|clause| clause == word) => CLAUSE_ORDER,
        _ if !next.starts_with(|c: char| c.is_alphanumeric() || c == '{' || c == '"') => return None,
        ("fn" | "func" | "function", _) => "`def` names a formula or a block, and `rule` names a step",
        ("const" | "constant", _) => "`param` or `let` names a value",
        ("int" | "bool", _) => "`var n = 0` declares a variable, and `layer n: int` a value at every cell",
        ("return", _) => "a def that gives a value is one formula, as in `def twice(n) = 2 * n`",
        ("loop" | "repeat" | "do" | "foreach", _) => {
            "repeat a block with `for k in 1..10 { … }`, `while k < 10 { … }` or `settle { … }`"
        }
        ("elif" | "elsif" | "elseif", _) => "write `else if`",
        ("switch" | "case", _) => "`match n { 0 => a, _ => b }` gives a value, and `if` chooses a block",
        (_, near @ Some(_)) => return Some(error.suggesting(span, near)),
        _ if super::mistake::RESERVED.contains(&next) || !word.starts_with(char::is_alphabetic) => {
            return None;
        }
        _ if OTHER_CLAUSES.split(' ').any(|clause| clause == next) => return None,
        _ => "a statement is an assignment, or starts with a word such as `let`, `rule` or `report`",
    };
    Some(error.with_hint(hint))
}
