//! Finds the places where the grammar wanted something else, and says so in the user's terms.

use super::hints::{Slip, stray_word};
use super::{Builder, Pair, Rule, token};
use crate::base::recursion::deeper;
use crate::base::{Diagnostic, Span, quote};

pub const RESERVED: [&str; 12] =
    ["and", "or", "xor", "not", "in", "if", "then", "else", "match", "where", "for", "trial"];

fn wanted(rule: Rule) -> Option<&'static str> {
    Some(match rule {
        Rule::want_arrow | Rule::want_becomes => "`=>`",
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
        Rule::want_how_many => "`one` or `all`",
        Rule::want_in => "`in`",
        Rule::want_name => "a name",
        Rule::want_next => "`,`, a new line or `}`",
        Rule::want_number => "a number",
        Rule::want_offset => "a direction, as in `@N`, `@-d` or `@(1, -2)`",
        Rule::want_repeats => "`repeats of` and a key",
        Rule::want_template => "a template in double quotes, `lines` and a template, or `grids`",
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
        let mut clauses = Vec::new();
        for pair in statement.into_inner().flatten() {
            let (start, end) = (pair.as_span().start(), pair.as_span().end());
            match pair.as_rule() {
                Rule::plain => plain = Some(start),
                Rule::move_ => move_end = end,
                rule @ (Rule::binder | Rule::filter | Rule::around | Rule::along | Rule::per) => {
                    clauses.push((end, rule))
                }
                // Whatever else the statement wanted is missing where the skipped text ends.
                _ if is_mistake(&pair) && skipped_to.replace(end) != Some(start) => {
                    let clause = clauses.drain(..).rfind(|clause| clause.0 == start).map(|clause| clause.1);
                    let (span, error) = self.describe(&pair, plain, start <= move_end, (previous, clause));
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
        (previous, clause): (Rule, Option<Rule>),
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
        // A clause ends a call's arguments, so there a comma is not among the choices.
        let wanted = if (wrong.as_rule(), found) == (Rule::want_close, ",") { "`)`" } else { wanted };
        let error = Diagnostic::error(format!("expected {wanted}, found {shown}"));
        let (before, after) = (&text[..at], &text[at + found.len()..]);
        let slip = Slip { wanted: wrong.as_rule(), found, span, before, after, is_in_move, clause };
        (span, if wrong.as_rule() == Rule::name { error } else { slip.advise(error) })
    }
}
