//! The one walk over the tree, for a pass that cares about only some kinds of statement and expression.

use super::tree::*;
use crate::base::recursion::deeper;

/// A pass. It calls [`Self::within_statement`] and [`Self::within_expr`] to go on down.
pub trait Visitor<'a>: Sized {
    fn statement(&mut self, statement: &'a Stmt);

    fn expr(&mut self, expr: &'a Expr);

    /// Visits the binders' lists, and then `within`, which is the reach of their names and of any that it declares.
    fn scope(&mut self, binders: &'a [Binder], within: impl FnOnce(&mut Self)) {
        self.exprs(binders.iter().map(|binder| &binder.list));
        within(self);
    }

    fn exprs(&mut self, exprs: impl IntoIterator<Item = &'a Expr>) {
        exprs.into_iter().for_each(|expr| deeper(|| self.expr(expr)));
    }

    fn block(&mut self, block: &'a Block) {
        deeper(|| self.scope(&[], |this| block.statements.iter().for_each(|inner| this.statement(inner))));
    }

    /// Visits the expressions and blocks of a statement.
    fn within_statement(&mut self, statement: &'a Stmt) {
        match &statement.kind {
            StmtKind::Grid(grid) => {
                self.exprs(&grid.sizes);
                for (option, _) in &grid.options {
                    if let GridOption::Shifting(_, by) = option {
                        self.expr(by);
                    }
                }
            }
            StmtKind::Layer(layers) => {
                for layer in layers {
                    self.exprs(&layer.index);
                    if let LayerValues::Range(range) = &layer.values {
                        self.expr(range);
                    }
                }
            }
            StmtKind::Legend(symbols) => {
                for (layer, value) in symbols.iter().flat_map(|symbol| &symbol.meanings) {
                    self.exprs([layer].into_iter().chain(value));
                }
            }
            StmtKind::Draw(entries) => {
                for Drawn { value, each, filter, .. } in entries {
                    self.scope(each, |this| this.exprs([value].into_iter().chain(filter)));
                }
            }
            StmtKind::Example(example) => {
                for (entry, _) in &example.entries {
                    match entry {
                        ExampleEntry::Set(_, value) => self.expr(value),
                        ExampleEntry::Report(report) => self.exprs(report.expressions()),
                        ExampleEntry::Seed(_) | ExampleEntry::Input(_) | ExampleEntry::Step(..) => {}
                    }
                }
            }
            StmtKind::Words(words) => self.exprs(words.entries.iter().map(|entry| &entry.1)),
            StmtKind::While(test, body) => {
                self.expr(test);
                self.block(body);
            }
            StmtKind::Input(_) | StmtKind::KnownAs(_) | StmtKind::Read(_) | StmtKind::Show => {}
            StmtKind::Param(_, value)
            | StmtKind::Order(_, value)
            | StmtKind::Let(_, value)
            | StmtKind::Var(_, value)
            | StmtKind::Rotate(value)
            | StmtKind::Expr(value) => self.expr(value),
            StmtKind::Def(def) | StmtKind::Measure(def) => match &def.body {
                DefBody::Formula(formula) => self.expr(formula),
                DefBody::Block(body) => self.block(body),
            },
            StmtKind::Rule(_, body) | StmtKind::Settle(body) => self.block(body),
            StmtKind::Graph(graph) => self.scope(&graph.index, |this| this.block(&graph.body)),
            StmtKind::For(binders, body) => self.scope(binders, |this| this.block(body)),
            StmtKind::Edge(edge) => {
                self.exprs([&edge.step].into_iter().chain(&edge.to).chain(&edge.filter).chain(&edge.cost));
            }
            StmtKind::Assign(assign) => self.scope(&assign.each, |this| {
                this.exprs(assign.targets.iter().chain(&assign.values).chain(&assign.filter));
            }),
            StmtKind::Where(mask, body, otherwise) => {
                self.expr(mask);
                [body].into_iter().chain(otherwise).for_each(|block| self.block(block));
            }
            StmtKind::If(arms, otherwise) => {
                self.exprs(arms.iter().map(|(condition, _)| condition));
                arms.iter().map(|(_, body)| body).chain(otherwise).for_each(|block| self.block(block));
            }
            StmtKind::Move(movement) => {
                let Move { layer, filter, by, into, wrapping, carrying, swapping, .. } = &**movement;
                self.exprs([layer].into_iter().chain(filter).chain(into).chain(wrapping));
                self.exprs(carrying.iter().chain(swapping));
                match by {
                    Direction::Given(step) => self.expr(step),
                    Direction::Picked { binder, with, .. } => {
                        self.scope(std::slice::from_ref(binder), |this| this.exprs(with));
                    }
                }
            }
            StmtKind::Rewrite(rewrite) => {
                for alternative in &rewrite.alternatives {
                    for Replacement { from, to, terms, .. } in &alternative.replacements {
                        self.exprs([from, to].into_iter().chain(terms.expressions()));
                    }
                    self.exprs(alternative.shared.iter().flat_map(Terms::expressions));
                }
                rewrite.otherwise.iter().for_each(|(block, _)| self.block(block));
            }
            StmtKind::Run(run) => match &run.until {
                Until::Once => {}
                Until::Times(value) | Until::Goal(value) => self.expr(value),
                Until::RepeatOf(key) => self.exprs(key),
                Until::Skipping { count, key, gains } => {
                    self.exprs([count].into_iter().chain(key).chain(gains))
                }
            },
            StmtKind::Report(report) => self.exprs(report.expressions()),
            StmtKind::Require(require) => self.exprs([&require.condition].into_iter().chain(&require.filter)),
        }
    }

    /// Visits the operands of an expression.
    fn within_expr(&mut self, expr: &'a Expr) {
        match &expr.kind {
            ExprKind::Int(_) | ExprKind::Decimal(_) | ExprKind::Text(_) | ExprKind::Name(_) => {}
            ExprKind::Group(a) | ExprKind::Not(a) | ExprKind::Negate(a) | ExprKind::Member(a, _) => {
                self.exprs([&**a])
            }
            ExprKind::Binary(_, a, b) | ExprKind::Shift(a, b) => self.exprs([&**a, &**b]),
            ExprKind::Offset(items) | ExprKind::List(items) => self.exprs(items),
            ExprKind::ListOf(value, binders, filter) => {
                self.scope(binders, |this| this.exprs([&**value].into_iter().chain(filter.as_deref())));
            }
            ExprKind::Index(value, index) => self.exprs([&**value].into_iter().chain(index)),
            ExprKind::Call(call) => {
                let mut binders = &[][..];
                match &call.over {
                    Over::Unstated => {}
                    Over::Each(each) => binders = each,
                    Over::Around(over) | Over::Per(over) => self.exprs([over]),
                    Over::Along(step, end) => self.exprs(end.iter().map(|end| &end.stop).chain([step])),
                }
                self.scope(binders, |this| this.exprs(call.arguments.iter().chain(&call.filter)));
            }
            ExprKind::If(parts) => self.exprs(&**parts),
            ExprKind::Match(subject, arms) => {
                self.exprs([&**subject]);
                arms.iter().for_each(|(pattern, value)| self.exprs([pattern, value]));
            }
            ExprKind::Trial(trial) => {
                self.exprs(trial.on.iter().chain(&trial.seed));
                self.block(&trial.body);
            }
        }
    }
}
