//! A syntax tree in, and out the tokens that each of its statements, entries and expressions covers.

use super::token::Token;
use crate::base::diagnostic::Span;
use crate::lang::syntax::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Part {
    pub kind: Kind,
    /// The positions of its first and last tokens.
    pub first: usize,
    pub last: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// A statement, or an entry between braces.
    Item,
    /// An item of the legend.
    Symbol,
    Expression,
}

pub fn of(file: &File, tokens: &[Token]) -> Vec<Part> {
    let mut outline = Outline { tokens, parts: Vec::new() };
    file.statements.iter().for_each(|statement| outline.statement(statement));
    outline.parts
}

struct Outline<'a> {
    tokens: &'a [Token<'a>],
    parts: Vec<Part>,
}

impl Outline<'_> {
    fn add(&mut self, kind: Kind, span: Span) {
        let before = |byte: u32| self.tokens.partition_point(|token| token.start < byte as usize);
        self.parts.push(Part { kind, first: before(span.start), last: before(span.end) - 1 });
    }

    fn items(&mut self, spans: impl Iterator<Item = Span>) {
        spans.for_each(|span| self.add(Kind::Item, span));
    }

    fn picture(&mut self, picture: &Picture) {
        self.items(picture.rows.iter().map(|row| row.span));
    }
}

impl<'a> Visitor<'a> for Outline<'_> {
    fn statement(&mut self, statement: &'a Stmt) {
        self.add(Kind::Item, statement.span);
        match &statement.kind {
            StmtKind::Layer(layers) => {
                for layer in layers {
                    if let LayerValues::Enum(names) = &layer.values {
                        self.items(names.iter().map(|name| name.span));
                    }
                }
            }
            StmtKind::Legend(symbols) => {
                symbols.iter().for_each(|symbol| self.add(Kind::Symbol, symbol.span))
            }
            StmtKind::Draw(entries) => self.items(entries.iter().map(|entry| entry.span)),
            StmtKind::Input(picture) => self.picture(picture),
            StmtKind::Example(example) => {
                for (entry, span) in &example.entries {
                    self.add(Kind::Item, *span);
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
        self.add(Kind::Expression, expr.span);
        if let ExprKind::Match(_, arms) = &expr.kind {
            self.items(arms.iter().map(|(pattern, value)| pattern.span.to(value.span)));
        }
        self.within_expr(expr);
    }
}
