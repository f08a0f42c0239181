//! A local name hides a top-level one only where it is written: a rule or a def that is used there still reads the other.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Hazard, Hazards};
use crate::base::diagnostic::Span;
use crate::base::wording::quote;
use crate::lang::resolve::names::{Kind, Names};
use crate::lang::syntax::{Binder, Expr, ExprKind, File, Name, Stmt, StmtKind, Visitor};

/// Who reads what, and what is used where a name is hidden. Each number is a declaration.
struct Survey<'s, 'a> {
    names: &'s Names<'a>,
    hazards: &'s mut Hazards,
    /// The top-level rule, def or graph that this is part of.
    owner: Option<usize>,
    readers: FxHashMap<usize, Vec<usize>>,
    /// The local names in scope that hide a top-level value, each with that.
    hiding: Vec<(usize, usize)>,
    /// One of those, and a rule, a def or a graph that is used in its scope.
    uses: Vec<((usize, usize), usize, Span)>,
}

/// The top-level value that a local name hides.
fn hidden_by(names: &Names, local: usize) -> Option<usize> {
    let local = &names.declarations[local];
    let id = *names.scope.get(local.name.text.as_str()).filter(|_| !local.is_global)?;
    matches!(names.declarations[id].kind, Kind::Param(_) | Kind::Let | Kind::Var).then_some(id)
}

impl Hazards {
    pub(super) fn hidden_names<'a>(&mut self, file: &'a File, names: &Names<'a>) {
        if !(0..names.declarations.len()).any(|id| hidden_by(names, id).is_some()) {
            return;
        }
        let (readers, hiding, uses) = Default::default();
        let mut survey = Survey { names, hazards: self, owner: None, readers, hiding, uses };
        file.statements.iter().for_each(|statement| survey.statement(statement));
        let (Survey { readers, uses, .. }, mut reached) = (survey, FxHashMap::default());
        for ((local, global), used, span) in uses {
            let reaches = reached.entry(global).or_insert_with(|| {
                let (mut found, mut next) = (FxHashSet::default(), vec![global]);
                while let Some(readers) = next.pop().map(|id| readers.get(&id).map_or(&[][..], Vec::as_slice))
                    && self.afford(readers.len())
                {
                    next.extend(readers.iter().filter(|&&reader| found.insert(reader)));
                }
                found
            });
            let [local, global, callee] = [local, global, used].map(|id| names.declarations[id]);
            // A local name that is read has a purpose of its own, unless it stands beside a run.
            let is_setting = matches!((callee.kind, local.kind), (Kind::Rule(_), Kind::Let | Kind::Var));
            if reaches.contains(&used) && (is_setting || !local.is_used) {
                let name = quote(&local.name.text);
                let message = format!(
                    "this {name} hides {}, but {} still reads that",
                    global.kind.noun(),
                    quote(&callee.name.text)
                );
                let hint = match global.kind {
                    Kind::Var => format!("assign to {name} without declaring it again, or rename this"),
                    _ => format!(
                        "to vary it, declare {name} as a `var` above the rule, and assign to it here (odds that vary read \
                         `random(1..100) <= percent`); or rename this"
                    ),
                };
                self.add(
                    local.name.span,
                    Hazard { related: Some((span, "used here")), ..Hazard::new(message, hint) },
                );
            }
        }
    }
}

impl Survey<'_, '_> {
    fn declare(&mut self, name: &Name) {
        let hides = |id| Some((id, hidden_by(self.names, id)?));
        self.hiding.extend(self.names.declaration(name).and_then(hides));
    }

    fn read(&mut self, name: &Name) {
        let Some(id) = self.names.declaration(name).filter(|&id| self.names.declarations[id].is_global)
        else {
            return;
        };
        self.readers.entry(id).or_default().extend(self.owner);
        let kind = self.names.declarations[id].kind;
        if (kind.is_expanded() || matches!(kind, Kind::Rule(_))) && self.hazards.afford(self.hiding.len()) {
            self.uses.extend(self.hiding.iter().map(|&pair| (pair, id, name.span)));
        }
    }
}

impl<'a> Visitor<'a> for Survey<'_, 'a> {
    fn statement(&mut self, statement: &'a Stmt) {
        let (name, parameters) = match &statement.kind {
            StmtKind::Rule(name, _) => (Some(name), &[][..]),
            StmtKind::Def(def) => (Some(&def.name), &def.parameters[..]),
            StmtKind::Graph(graph) => (Some(&graph.name), &[][..]),
            _ => (None, &[][..]),
        };
        let outer = self.owner;
        let declared = name.and_then(|name| self.names.declaration(name));
        self.owner = outer.or(declared.filter(|&id| self.names.declarations[id].is_global));
        self.scope(&[], |this| {
            parameters.iter().for_each(|name| this.declare(name));
            this.within_statement(statement);
        });
        self.owner = outer;
        match &statement.kind {
            StmtKind::Let(name, _) | StmtKind::Var(name, _) => self.declare(name),
            StmtKind::Run(run) => self.read(&run.rule),
            _ => {}
        }
    }

    fn expr(&mut self, expr: &'a Expr) {
        match &expr.kind {
            ExprKind::Name(name) => self.read(name),
            ExprKind::Call(call) => self.read(&call.name),
            _ => {}
        }
        self.within_expr(expr);
    }

    fn scope(&mut self, binders: &'a [Binder], within: impl FnOnce(&mut Self)) {
        let outer = self.hiding.len();
        for binder in binders {
            self.exprs([&binder.list]);
            self.declare(&binder.name);
        }
        within(self);
        self.hiding.truncate(outer);
    }
}
