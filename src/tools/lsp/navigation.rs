//! Where a name is declared and used, whether it can be renamed, and a file's outline.

use super::document::Document;
use crate::base::{Span, quote};
use crate::lang::resolve::names::{Kind, Names, Target};
use crate::lang::syntax::{
    self, ExampleEntry, Expr, ExprKind, LayerValues, Name, Stmt, StmtKind, Visitor, token,
};

/// The places of one declared name.
pub struct Uses {
    /// The one that was asked about.
    pub here: Span,
    pub declaration: Span,
    /// In the file's order, with the declaration.
    pub all: Vec<Span>,
}

/// Collects the names that stand for something.
struct Mentions<'n, 'a> {
    names: &'n Names<'a>,
    found: Vec<(Span, Target)>,
    is_in_example: bool,
}

impl Mentions<'_, '_> {
    fn add(&mut self, name: &Name) {
        // An example's names are not resolved with the rest. They are params and the values of enums.
        let global = self.names.scope.get(name.text.as_str()).filter(|_| self.is_in_example);
        self.found.push((name.span, global.map_or(self.names.target(name), |&id| Target::Declared(id))));
    }
}

impl<'a> Visitor<'a> for Mentions<'_, 'a> {
    fn statement(&mut self, statement: &'a Stmt) {
        self.is_in_example = matches!(statement.kind, StmtKind::Example(_));
        match &statement.kind {
            StmtKind::Run(run) => self.add(&run.rule),
            StmtKind::Layer(layers) => {
                for layer in layers {
                    if let LayerValues::Enum(variants) = &layer.values {
                        variants.iter().for_each(|variant| self.add(variant));
                    }
                }
            }
            StmtKind::Example(example) => {
                for (entry, _) in &example.entries {
                    if let ExampleEntry::Set(param, _) = entry {
                        self.add(param);
                    }
                }
            }
            _ => {}
        }
        self.within_statement(statement);
    }

    fn expr(&mut self, expr: &'a Expr) {
        match &expr.kind {
            ExprKind::Name(name) => self.add(name),
            ExprKind::Call(call) => self.add(&call.name),
            _ => {}
        }
        self.within_expr(expr);
    }
}

impl Document {
    /// Every name in the statements that parse, in order, with what it stands for.
    pub fn mentions(&self, names: &Names) -> Vec<(Span, Target)> {
        let declared = names
            .declarations
            .iter()
            .enumerate()
            .map(|(id, declared)| (declared.name.span, Target::Declared(id)));
        let mut mentions = Mentions { names, found: declared.collect(), is_in_example: false };
        self.analysis().file.statements.iter().for_each(|statement| mentions.statement(statement));
        mentions.found.sort_by_key(|mention| mention.0);
        mentions.found.dedup();
        mentions.found
    }

    /// The name that a byte is in, or just after.
    pub fn name_at(&self, names: &Names, at: u32) -> Option<(Span, Target)> {
        self.mentions(names).into_iter().find(|(span, _)| (span.start..=span.end).contains(&at))
    }

    pub fn uses(&self, at: u32) -> Option<Uses> {
        let names = self.names();
        let (here, target @ Target::Declared(id)) = self.name_at(&names, at)? else { return None };
        let all =
            self.mentions(&names).into_iter().filter(|mention| mention.1 == target).map(|mention| mention.0);
        Some(Uses { here, declaration: names.declarations[id].name.span, all: all.collect() })
    }

    /// The places at which to write a new name. It is refused if any name in the file would change its meaning.
    pub fn rename(&self, at: u32, new: &str) -> Result<Vec<Span>, String> {
        let spans = self.uses(at).ok_or("only a name that this file declares can be renamed")?.all;
        if syntax::parse(&self.source).is_err() {
            return Err("a statement with a syntax error may use the name; mend that first".into());
        }
        let (mut text, mut done) = (String::new(), 0);
        for span in &spans {
            text.extend([&self.source.text[done..span.start as usize], new]);
            done = span.end as usize;
        }
        let renamed = Self::new(&(text + &self.source.text[done..]));
        let is_word =
            new.chars().all(token::is_letter) && new.starts_with(|first: char| !first.is_ascii_digit());
        if !is_word || syntax::parse(&renamed.source).is_err() {
            return Err(format!("{} cannot be a name here", quote(new)));
        }
        let meanings = |document: &Self| {
            document.mentions(&document.names()).into_iter().map(|mention| mention.1).collect::<Vec<_>>()
        };
        if meanings(&renamed) != meanings(self) {
            return Err(format!("{} would clash with another name, or hide it", quote(new)));
        }
        Ok(spans)
    }

    /// The top-level names in order, each with its statement.
    pub fn symbols(&self) -> Vec<(&Name, Kind<'_>, Span)> {
        let globals = self.names().declarations.into_iter().filter(|declared| declared.is_global);
        globals
            .map(|declared| (declared.name, declared.kind, self.top_statement(declared.name.span)))
            .collect()
    }

    /// The top-level statement that a name is in.
    pub fn top_statement(&self, name: Span) -> Span {
        let statements = &self.analysis().file.statements;
        statements[statements.partition_point(|statement| statement.span.end < name.end)].span
    }
}
