//! The words that may be typed at a place. The editor narrows them to what has been typed so far.

use indexmap::IndexMap;

use super::document::Document;
use super::hover::meaning;
use crate::base::Span;
use crate::lang::resolve::builtin::{self, Builtin};
use crate::lang::resolve::names::{Kind, Names};
use crate::lang::syntax::{self, Binder, Block, Expr, Name, Stmt, StmtKind, Visitor, token};

pub struct Offer {
    pub word: String,
    pub kind: OfferKind,
    pub detail: Option<String>,
}

/// With the protocol's numbers.
#[derive(Clone, Copy)]
pub enum OfferKind {
    Text = 1,
    Function = 3,
    Field = 5,
    Variable = 6,
    Keyword = 14,
    Constant = 21,
}

/// Goes down the tree towards a place, and collects the local names that are in scope there.
struct Locals<'a> {
    text: &'a str,
    /// The end of the last token before the place.
    at: u32,
    found: Vec<&'a Name>,
}

impl Locals<'_> {
    /// A part that is still being typed ends just at the place, but one that a `}` has closed is over.
    fn is_within(&self, span: Span) -> bool {
        span.start < self.at
            && (self.at < span.end || (self.at == span.end && !self.text[span.range()].ends_with('}')))
    }
}

impl<'a> Visitor<'a> for Locals<'a> {
    fn statement(&mut self, statement: &'a Stmt) {
        if self.is_within(statement.span) {
            if let StmtKind::Def(def) = &statement.kind {
                self.found.extend(&def.parameters);
            }
            self.within_statement(statement);
        }
    }

    fn block(&mut self, block: &'a Block) {
        let statements = if self.is_within(block.span) { &block.statements[..] } else { &[] };
        for statement in statements {
            self.found.extend(match &statement.kind {
                _ if statement.span.end > self.at => None,
                StmtKind::Let(name, _) | StmtKind::Var(name, _) => Some(name),
                StmtKind::Def(def) => Some(&def.name),
                StmtKind::Graph(graph) => Some(&graph.name),
                _ => None,
            });
            crate::base::recursion::deeper(|| self.statement(statement));
        }
    }

    fn expr(&mut self, expr: &'a Expr) {
        if self.is_within(expr.span) {
            self.within_expr(expr);
        }
    }

    fn scope(&mut self, binders: &'a [Binder], within: impl FnOnce(&mut Self)) {
        self.exprs(binders.iter().map(|binder| &binder.list));
        self.found.extend(binders.iter().map(|binder| &binder.name));
        within(self);
    }
}

impl Document {
    pub fn completions(&self, at: u32) -> Vec<Offer> {
        let before = &self.source.text[..at as usize];
        let line = &before[before.rfind('\n').map_or(0, |end| end + 1)..];
        let is_prose = |last: token::Token| {
            let is_closed = last.text.len() > 1 && last.text.ends_with('"');
            last.is_comment() || (last.text.starts_with('"') && !is_closed)
        };
        if token::split(line).last().is_some_and(is_prose) {
            return Vec::new();
        }
        let (names, earlier) = (self.names(), line.trim_end_matches(token::is_letter));
        let mut offers = IndexMap::new();
        let mut offer =
            |word: &str, kind, detail| _ = offers.entry(word.to_owned()).or_insert((kind, detail));
        let is_after_run = token::split(earlier).last().is_some_and(|last| last.text == "run");
        for id in if is_after_run { rules(&names) } else { self.in_scope(&names, at) } {
            let declared = &names.declarations[id];
            let kind = match declared.kind {
                Kind::Def(_) | Kind::Rule(_) | Kind::Graph(_) => OfferKind::Function,
                Kind::Layer(_) => OfferKind::Field,
                Kind::Param(_) | Kind::Variant => OfferKind::Constant,
                _ => OfferKind::Variable,
            };
            offer(&declared.name.text, kind, Some(declared.kind.noun().into()));
        }
        if !is_after_run {
            for (name, builtin) in builtin::names().filter_map(|name| Some((name, builtin::named(name)?))) {
                let is_called =
                    matches!(builtin, Builtin::Reduce(_) | Builtin::Query(_) | Builtin::Function(_));
                offer(
                    name,
                    if is_called { OfferKind::Function } else { OfferKind::Constant },
                    meaning(name, builtin),
                );
            }
            syntax::keywords().for_each(|word| offer(word, OfferKind::Keyword, None));
            // A statement that is half typed is not in the tree, so what it declares is known only as words.
            let words = token::split(earlier).filter(|word| word.text.starts_with(char::is_alphabetic));
            words
                .filter(|word| names.maybe_declared.contains(word.text))
                .for_each(|word| offer(word.text, OfferKind::Text, None));
        }
        offers.into_iter().map(|(word, (kind, detail))| Offer { word, kind, detail }).collect()
    }

    /// The declarations that are visible at a place, from the innermost outwards.
    fn in_scope(&self, names: &Names, at: u32) -> Vec<usize> {
        let text = &self.source.text;
        let code = token::split(&text[..at as usize]).filter(|token| !token.is_comment());
        let end = code.last().map_or(0, |last| last.start + last.text.len());
        let mut locals = Locals { text, at: end as u32, found: Vec::new() };
        self.analysis().file.statements.iter().for_each(|statement| locals.statement(statement));
        let is_visible = |&id: &usize| {
            let declared = &names.declarations[id];
            declared.is_global && declared.visible_from <= at && !matches!(declared.kind, Kind::Rule(_))
        };
        let locals = locals.found.iter().rev().filter_map(|name| names.declaration(name));
        locals.chain((0..names.declarations.len()).filter(is_visible)).collect()
    }
}

fn rules(names: &Names) -> Vec<usize> {
    (0..names.declarations.len()).filter(|&id| matches!(names.declarations[id].kind, Kind::Rule(_))).collect()
}
