//! A syntax tree in, and out the tokens that each of its statements, entries and expressions covers.

use crate::base::diagnostic::Span;
use crate::lang::syntax::token::Token;
use crate::lang::syntax::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Extent {
    pub kind: Construct,
    /// The positions of its first and last tokens.
    pub first: usize,
    pub last: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Construct {
    /// A statement, or an entry between braces.
    Item,
    /// An item of the legend.
    Symbol,
    Expression,
}

pub fn of(file: &File, tokens: &[Token]) -> Vec<Extent> {
    let mut outline = Outline { tokens, extents: Vec::new() };
    file.statements.iter().for_each(|statement| outline.statement(statement));
    outline.extents
}

struct Outline<'a> {
    tokens: &'a [Token<'a>],
    extents: Vec<Extent>,
}

impl Outline<'_> {
    fn add(&mut self, kind: Construct, span: Span) {
        let before = |byte: u32| self.tokens.partition_point(|token| token.start < byte as usize);
        self.extents.push(Extent { kind, first: before(span.start), last: before(span.end) - 1 });
    }

    fn items(&mut self, spans: impl Iterator<Item = Span>) {
        spans.for_each(|span| self.add(Construct::Item, span));
    }

    fn picture(&mut self, picture: &Picture) {
        self.items(picture.rows.iter().map(|row| row.span));
    }
}

impl<'a> Visitor<'a> for Outline<'_> {
    fn statement(&mut self, statement: &'a Stmt) {
        self.add(Construct::Item, statement.span);
        match &statement.kind {
            StmtKind::Layer(layers) => {
                for layer in layers {
                    if let LayerValues::Enum(names) = &layer.values {
                        self.items(names.iter().map(|name| name.span));
                    }
                }
            }
            StmtKind::Legend(symbols) => {
                symbols.iter().for_each(|symbol| self.add(Construct::Symbol, symbol.span))
            }
            StmtKind::Words(words) => words
                .entries
                .iter()
                .for_each(|(word, value)| self.add(Construct::Symbol, word.span.to(value.span))),
            StmtKind::Rewrite(rewrite) => {
                for alternative in &rewrite.alternatives {
                    let entries = alternative.replacements.iter().filter(|_| alternative.shared.is_some());
                    self.items(entries.map(|entry| entry.span).chain([alternative.span]));
                }
                self.items(rewrite.otherwise.iter().map(|otherwise| otherwise.1));
            }
            StmtKind::Draw(entries) => self.items(entries.iter().map(|entry| entry.span)),
            StmtKind::Input(picture) => self.picture(picture),
            StmtKind::Example(example) => {
                for (entry, span) in &example.entries {
                    self.add(Construct::Item, *span);
                    if let ExampleEntry::Input(picture) | ExampleEntry::Step(_, picture) = entry {
                        self.picture(picture);
                    }
                }
            }
            _ => {}
        }
        self.within_statement(statement);
    }

    fn expr(&mut self, expr: &'a Expr) {
        self.add(Construct::Expression, expr.span);
        if let ExprKind::Match(_, arms) = &expr.kind {
            self.items(arms.iter().map(|(pattern, value)| pattern.span.to(value.span)));
        }
        self.within_expr(expr);
    }
}
