//! A rule file's text in, its syntax tree out. Nothing outside this module sees pest.
//!
//! [`scan`] settles what depends on brackets and strings, the grammar in `grammar/rules.pest` finds the structure,
//! [`mistake`] words the errors, and a [`Builder`] makes a tree of the sound statements, for a [`Visitor`] to go over.

mod expression;
mod hints;
mod mistake;
mod rewrite;
mod scan;
mod statement;
pub mod token;
mod tree;
mod walk;

pub use hints::keywords;
use pest::Parser;
pub use tree::*;
pub use walk::Visitor;

use crate::base::limits::Limit;
use crate::base::{Diagnostic, Source, Span, diagnostic::Code, quote};
use crate::lang::faults::Faults;
use grammar::{Grammar, Rule};
use scan::Scanned;

mod grammar {
    #[derive(pest_derive::Parser)]
    #[grammar = "../grammar/rules.pest"]
    pub struct Grammar;
}

/// pest recurses once for each open bracket. Beyond so many it gets a stack of its own.
const SHALLOW_NESTING: usize = 16;
const DEEP_STACK_BYTES: usize = 16 << 20;

type Pair<'a> = pest::iterators::Pair<'a, Rule>;
type Built<T> = Result<T, Box<Diagnostic>>;

/// Parses a text whose lines end in `\n`.
pub fn parse(source: &Source) -> Result<File, Vec<Diagnostic>> {
    parse_after(source, 0)
}

/// As [`parse`], for a text whose names follow those of another, which has so many.
pub fn parse_after(source: &Source, names: u32) -> Result<File, Vec<Diagnostic>> {
    let mut faults = Faults::new(source);
    let file = sound_part(&mut faults, names);
    if faults.is_empty() { Ok(file) } else { Err(faults.sorted()) }
}

/// The statements of the source that parse. Each of the others adds to the faults.
pub(super) fn sound_part(faults: &mut Faults, names: u32) -> File {
    let scanned = scan::scan(faults);
    let parse = || Grammar::parse(Rule::file, &scanned.text);
    let parsed =
        if scanned.nesting <= SHALLOW_NESTING { parse() } else { stacker::grow(DEEP_STACK_BYTES, parse) };
    // The grammar accepts any text, so only pest's own guards can refuse one.
    let give_up = |_| faults.push(Span::default(), Diagnostic::error("the parser gave up on the rule file"));
    let pairs = parsed.map_err(give_up).into_iter().flatten();
    let mut builder =
        Builder { faults, scanned: &scanned, file: File { names, ..File::default() }, height: 0 };
    File { statements: builder.statements(pairs), ..builder.file }
}

/// Turns pairs into the tree.
struct Builder<'b, 'a> {
    faults: &'b mut Faults<'a>,
    scanned: &'b Scanned,
    /// All but its statements.
    file: File,
    /// The height of the tallest tree built since [`Builder::measure`] last began.
    height: usize,
}

/// The parts of a pair, taken from left to right.
struct Parts<'a>(std::iter::Peekable<pest::iterators::Pairs<'a, Rule>>);

impl<'a> Parts<'a> {
    fn of(pair: Pair<'a>) -> Self {
        Self(pair.into_inner().peekable())
    }

    fn take(&mut self) -> Pair<'a> {
        self.0.next().expect("the grammar requires this part")
    }

    fn optional(&mut self, rule: Rule) -> Option<Pair<'a>> {
        self.0.next_if(|pair| pair.as_rule() == rule)
    }
}

impl Builder<'_, '_> {
    /// A pair's place, without the spaces around it.
    fn span(&self, pair: &Pair) -> Span {
        let (start, text) = (pair.as_span().start(), pair.as_str().trim_ascii_end());
        self.scanned.place(start + text.len() - text.trim_ascii_start().len()..start + text.len())
    }

    fn error(&self, span: Span, message: String, label: &str) -> Diagnostic {
        Diagnostic::error(message).with_code(Code::Syntax).at(self.faults.source, span, label)
    }

    /// Builds a subtree, and gives its height too.
    fn measure<T>(&mut self, build: impl FnOnce(&mut Self) -> Built<T>) -> Built<(T, usize)> {
        let outer = std::mem::take(&mut self.height);
        let built = crate::base::recursion::deeper(|| build(self))?;
        let height = self.height;
        self.height = outer.max(height);
        Ok((built, height))
    }

    /// Records a tree's height. The limit lets later stages, and dropping the tree, recurse over it.
    fn reach(&mut self, height: usize, span: Span) -> Built<()> {
        self.height = self.height.max(height);
        if height > Limit::Depth.most() {
            return Err(Limit::Depth.passed(None).at(self.faults.source, span, "").into());
        }
        Ok(())
    }

    fn name(&mut self, pair: Pair) -> Name {
        self.file.names += 1;
        Name { text: pair.as_str().to_owned(), span: self.span(&pair), id: self.file.names - 1 }
    }

    fn text(&self, pair: Pair) -> Text {
        let text = Text { value: String::new(), span: self.span(&pair) };
        Text { value: Text::unescape(&self.faults.source.text[text.inside().range()]), ..text }
    }

    /// Reads a number that has no fraction.
    fn whole<T: std::str::FromStr>(&self, pair: &Pair, most: u64) -> Built<T> {
        let digits = pair.as_str().replace('_', "");
        digits.parse().map_err(|_| {
            let shown = quote(pair.as_str());
            Box::new(if digits.bytes().all(|byte| byte.is_ascii_digit()) {
                self.error(self.span(pair), format!("{shown} is too large"), &format!("the most is {most}"))
            } else {
                self.error(self.span(pair), format!("{shown} is not a whole number"), "")
                    .with_hint("write digits, as in `1_000_000`; a name cannot start with one")
            })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn statements(text: &str) -> Vec<&str> {
        let file = parse(&Source { name: "test".into(), text: text.into() });
        let file = file.unwrap_or_else(|errors| panic!("{}", errors[0]));
        file.statements.iter().map(|statement| &text[statement.span.range()]).collect()
    }

    #[test]
    fn a_statement_spans_neither_its_comment_nor_the_spaces_around_it() {
        let text = "  legend { \"#\" a }  # one\n\tf(a) ; run r until a else \"; #\"\n\n";
        assert_eq!(statements(text), ["legend { \"#\" a }", "f(a)", "run r until a else \"; #\""]);
    }

    #[test]
    fn the_grammar_sees_one_character_for_each_gap_and_nothing_of_a_string() {
        let source = Source { name: "test".into(), text: "a  =\t[ # b\n\"é#\"] # c\n\n  d".into() };
        let scanned = scan::scan(&mut Faults::new(&source));
        assert_eq!(scanned.text, "a = [ \"\"]\nd");
        assert_eq!([6..8, 10..11].map(|bytes| &source.text[scanned.place(bytes).range()]), ["\"é#\"", "d"]);
    }

    #[test]
    fn a_clause_continues_a_line_unless_its_word_is_assigned_to() {
        assert_eq!(statements("move a by N # north\n  on collision first").len(), 1);
        assert_eq!(statements("move a by N # north\non = a"), ["move a by N", "on = a"]);
        assert_eq!(statements("move a by N\ninto[N], rule = a, a").len(), 2);
    }

    #[test]
    fn where_and_for_continue_a_line_unless_they_open_a_block() {
        assert_eq!(statements("a[d] = b\n  for d in cardinal\n  where c").len(), 1);
        assert_eq!(
            statements("a = b\nfor d in cardinal { a = b }\nrequire a\nwhere b and\n  c { a = b }").len(),
            4
        );
    }

    #[test]
    fn a_block_is_told_from_a_clause_whatever_its_heading_holds() {
        let blocks = [
            "where c\n{ }",
            "where c\n  and d { }",
            "for d in e,\n  f in g { }",
            "where if c\n  then\n d else\n e { }",
            "where match c { _ => d } { }",
        ];
        for block in blocks {
            assert_eq!(statements(&format!("a = b\n{block}")), ["a = b", block]);
        }
        for text in ["a = b\n  where match c {\n _ => trial { d }\n}", "if c { a = b\n  where d } else { }"] {
            assert_eq!(statements(text), [text]);
        }
    }

    #[test]
    fn a_brace_restores_line_ends_within_parentheses() {
        assert_eq!(statements("let a = sum(\n  trial {\n    b = c\n    d\n  }\n  for k in 1..2)").len(), 1);
    }
}
