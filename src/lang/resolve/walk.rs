//! Ties each name in the tree to what it stands for, by the rules of lexical scope.
//!
//! This walk sees every part of the file once, so it finds a misspelt name even in a branch that is never expanded.

use super::builtin::{self, Builtin, Word};
use super::foreign;
use super::names::{Declaration, Kind, Names, Target};
use crate::base::{Diagnostic, diagnostic::Code, nearest, quote, slips};
use crate::lang::faults::Faults;
use crate::lang::syntax::*;

impl<'a> Names<'a> {
    /// Resolves a file. `count` is the number of names in it and in the values of `--set`.
    pub fn of(file: &'a File, count: u32, faults: &mut Faults) -> Self {
        let mut names = Self { targets: vec![Target::Unknown; count as usize], ..Self::default() };
        names.maybe_declared.extend(file.maybe_declared.iter().map(String::as_str));
        let mut walk = Walk::new(&mut names, faults);
        file.statements.iter().for_each(|statement| walk.declare_globals(statement));
        file.statements.iter().for_each(|statement| walk.statement(statement));
        names
    }

    /// Resolves an expression as if it stood at the top of the file.
    pub fn add(&mut self, expr: &'a Expr, faults: &mut Faults) {
        Walk::new(self, faults).expr(expr);
    }
}

/// How many names are compared with a misspelt one, so that a huge file's errors still come quickly.
const MOST_CANDIDATES: usize = 10_000;

/// Where a name stands.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Position {
    Value,
    Called,
    Run,
}

struct Walk<'w, 'a, 's> {
    names: &'w mut Names<'a>,
    faults: &'w mut Faults<'s>,
    /// Whether this is outside every block.
    is_top: bool,
    /// `draw` and a measure may read a `let` that comes after it.
    sees_all: bool,
    /// The def or graph whose body this is.
    owner: Option<usize>,
}

impl<'w, 'a, 's> Walk<'w, 'a, 's> {
    fn new(names: &'w mut Names<'a>, faults: &'w mut Faults<'s>) -> Self {
        Self { names, faults, is_top: true, sees_all: false, owner: None }
    }

    fn declaration(&mut self, name: &'a Name, kind: Kind<'a>, is_global: bool, visible_from: u32) -> usize {
        let (id, is_used, was_expanded) = (self.names.declarations.len(), false, false);
        self.names.declarations.push(Declaration {
            name,
            kind,
            is_global,
            is_used,
            was_expanded,
            visible_from,
        });
        self.names.targets[name.id as usize] = Target::Declared(id);
        id
    }

    fn clash(&mut self, name: &Name, first: usize) {
        let first = self.names.declarations[first].name.span;
        self.faults.clash(format!("{} is declared twice", quote(&name.text)), name.span, first);
    }

    fn global(&mut self, name: &'a Name, kind: Kind<'a>, visible_from: u32) {
        let next = self.names.declarations.len();
        let table = match kind {
            Kind::Rule(_) => &mut self.names.rules,
            Kind::Measure(_) => &mut self.names.measures,
            _ => &mut self.names.scope,
        };
        let id = *table.entry(&name.text).or_insert(next);
        if id == next {
            self.declaration(name, kind, true, visible_from);
        } else if matches!((kind, self.names.declarations[id].kind), (Kind::Variant, Kind::Variant)) {
            self.names.targets[name.id as usize] = Target::Declared(id);
        } else {
            self.clash(name, id);
        }
    }

    fn declare_globals(&mut self, statement: &'a Stmt) {
        match &statement.kind {
            StmtKind::Layer(layers) => {
                for layer in layers {
                    self.global(&layer.name, Kind::Layer(layer), 0);
                    if let LayerValues::Enum(variants) = &layer.values {
                        variants.iter().for_each(|variant| self.global(variant, Kind::Variant, 0));
                    }
                }
            }
            StmtKind::Param(name, value) => self.global(name, Kind::Param(value), 0),
            StmtKind::Order(name, list) => self.global(name, Kind::Order(list), 0),
            StmtKind::Def(def) => self.global(&def.name, Kind::Def(def), 0),
            StmtKind::Measure(def) => self.global(&def.name, Kind::Measure(def), 0),
            StmtKind::Rule(name, body) => self.global(name, Kind::Rule(body), 0),
            StmtKind::Graph(graph) => self.global(&graph.name, Kind::Graph(graph), 0),
            StmtKind::Read(read) => read.name().into_iter().for_each(|name| self.global(name, Kind::Read, 0)),
            StmtKind::Let(name, _) => self.global(name, Kind::Let, statement.span.end),
            StmtKind::Var(name, _) => self.global(name, Kind::Var, statement.span.end),
            _ => {}
        }
    }

    fn local(&mut self, name: &'a Name, kind: Kind<'a>) {
        let id = self.declaration(name, kind, false, 0);
        let hidden = self.names.scope.insert(&name.text, id);
        self.names.hidden.push((&name.text, hidden));
    }

    /// Declares one of several names that must differ. Those from `first` on are its fellows.
    fn distinct(&mut self, name: &'a Name, kind: Kind<'a>, first: usize) {
        if let Some(&fellow) =
            self.names.scope.get(name.text.as_str()).filter(|&&id| id >= first && name.text != "_")
        {
            self.clash(name, fellow);
        }
        self.local(name, kind);
    }

    fn name(&mut self, name: &Name, position: Position) {
        let (names, text) = (&*self.names, name.text.as_str());
        let declared = names.scope.get(text).copied().filter(|&id| self.is_visible(id, name));
        let kind = declared.map(|id| names.declarations[id].kind);
        let value = || declared.map(Target::Declared);
        let rule = || names.rules.get(text).copied().map(Target::Declared);
        // `measure x = mean(x where a)` must not change what `x` means.
        let is_free = || {
            matches!(
                builtin::named(text),
                None | Some(Builtin::Reduce(_) | Builtin::Query(_) | Builtin::Function(_))
            )
        };
        let measure = || names.measures.get(text).copied().filter(|_| is_free()).map(Target::Declared);
        let builtin = || builtin::named(text).map(Target::Builtin);
        let target = match (position, kind) {
            (Position::Called, Some(Kind::Def(_))) | (Position::Run, Some(Kind::Argument | Kind::Loop)) => {
                value()
            }
            (Position::Called, _) => builtin().or_else(value).or_else(rule),
            (Position::Run, _) => rule().or_else(value),
            // A file may declare `_` for a value that it ignores, and still end a `match` with it.
            (Position::Value, _) if text == "_" => builtin(),
            // `step` is too natural a name for a rule to cost a file its count of steps.
            (Position::Value, _) if text == "step" => value().or_else(builtin),
            (Position::Value, _) => value().or_else(measure).or_else(rule).or_else(builtin),
        };
        let Some(target) = target else { return self.unknown(name, position) };
        self.names.targets[name.id as usize] = target;
        if let Target::Declared(id) = target {
            self.names.declarations[id].is_used = true;
            self.names
                .mentions
                .extend(self.names.declarations[id].kind.is_expanded().then_some((self.owner, id)));
        }
    }

    #[cold]
    fn unknown(&mut self, name: &Name, position: Position) {
        if self.faults.is_halted || self.names.maybe_declared.contains(name.text.as_str()) {
            return;
        }
        let (names, shown) = (&*self.names, quote(&name.text));
        if let Some(&later) = names.scope.get(name.text.as_str()) {
            let error = Diagnostic::error(format!("{shown} is used before it is declared"))
                .with_hint("a `let` or a `var` is visible from the next statement on");
            self.faults.add(name.span, error, &[(names.declarations[later].name.span, "declared here")]);
            return;
        }
        let noun = if position == Position::Run { "rule" } else { "name" };
        let error = Diagnostic::error(format!("unknown {noun} {shown}")).with_code(Code::UnknownName);
        // Only what could stand here is offered. A slip in a name of the file's own is likelier than a foreign word.
        let table = if position == Position::Run { &names.rules } else { &names.scope };
        let fits = |&(_, &id): &(_, &usize)| match names.declarations[id].kind {
            Kind::Def(def) => position == Position::Called || def.parameters.is_empty(),
            _ => position != Position::Called && self.is_visible(id, name),
        };
        let own = nearest(&name.text, table.iter().take(MOST_CANDIDATES).filter(fits).map(|(&name, _)| name));
        let builtins = builtin::names().filter(|name| match (position, builtin::named(name)) {
            (Position::Run, _) | (_, Some(Builtin::Word(Word::Break))) => false,
            (_, Some(Builtin::Neighbours(_) | Builtin::Size(_))) => true,
            (_, Some(Builtin::Reduce(_) | Builtin::Query(_) | Builtin::Function(_))) => {
                position == Position::Called
            }
            _ => position == Position::Value,
        });
        let near =
            own.into_iter().chain(nearest(&name.text, builtins)).min_by_key(|near| slips(&name.text, near));
        let suggest = |error: Diagnostic| error.suggesting(name.span, near);
        let error = match position == Position::Run || own.is_some() {
            true => suggest(error),
            false => foreign::advise(&name.text, name.span, error).unwrap_or_else(|error| suggest(*error)),
        };
        self.faults.add(name.span, error, &[]);
    }

    fn is_visible(&self, id: usize, name: &Name) -> bool {
        self.sees_all || self.names.declarations[id].visible_from <= name.span.start
    }

    /// Walks a def or a graph. A local one is in scope in its own body, so that recursion is reported as such.
    fn body_of(&mut self, statement: &'a Stmt, name: &'a Name, kind: Kind<'a>, parameters: &'a [Name]) {
        if !self.is_top {
            self.local(name, kind);
        }
        let outer = std::mem::replace(&mut self.owner, self.names.declaration(name));
        self.scope(&[], |this| {
            let first = this.names.declarations.len();
            parameters.iter().for_each(|name| this.distinct(name, Kind::Argument, first));
            this.within_statement(statement);
        });
        self.owner = outer;
    }

    /// Declares the names of a statement within a block. One that belongs at the top level is refused later.
    fn declare_locals(&mut self, statement: &'a Stmt) {
        match &statement.kind {
            StmtKind::Var(name, _) => self.local(name, Kind::Var),
            StmtKind::Let(name, _) | StmtKind::Param(name, _) | StmtKind::Order(name, _) => {
                self.local(name, Kind::Let);
            }
            StmtKind::Read(read) => read.name().into_iter().for_each(|name| self.local(name, Kind::Let)),
            StmtKind::Layer(layers) => layers.iter().for_each(|layer| self.local(&layer.name, Kind::Let)),
            _ => {}
        }
    }
}

impl<'a> Visitor<'a> for Walk<'_, 'a, '_> {
    fn statement(&mut self, statement: &'a Stmt) {
        match &statement.kind {
            // Its values are settings and expected reports, which `ca test` reads.
            StmtKind::Example(_) => {}
            StmtKind::Def(def) => self.body_of(statement, &def.name, Kind::Def(def), &def.parameters),
            StmtKind::Graph(graph) => self.body_of(statement, &graph.name, Kind::Graph(graph), &[]),
            StmtKind::Draw(_) | StmtKind::Measure(_) => {
                self.sees_all = true;
                self.within_statement(statement);
                self.sees_all = false;
            }
            StmtKind::Run(run) => {
                self.name(&run.rule, Position::Run);
                self.within_statement(statement);
            }
            _ => self.within_statement(statement),
        }
        if !self.is_top {
            self.declare_locals(statement);
        }
    }

    fn expr(&mut self, expr: &'a Expr) {
        match &expr.kind {
            ExprKind::Name(name) => self.name(name, Position::Value),
            ExprKind::Call(call) => self.name(&call.name, Position::Called),
            _ => {}
        }
        self.within_expr(expr);
    }

    fn scope(&mut self, binders: &'a [Binder], within: impl FnOnce(&mut Self)) {
        let (outer, first) = (self.names.hidden.len(), self.names.declarations.len());
        let was_top = std::mem::replace(&mut self.is_top, false);
        for binder in binders {
            self.exprs([&binder.list]);
            self.distinct(&binder.name, Kind::Loop, first);
        }
        within(self);
        self.is_top = was_top;
        for (text, hidden) in self.names.hidden.drain(outer..).rev() {
            match hidden {
                Some(id) => self.names.scope.insert(text, id),
                None => self.names.scope.remove(text),
            };
        }
    }
}
