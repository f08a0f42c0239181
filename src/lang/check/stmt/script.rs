//! Lowers what the script carries out: rules and their runs, loops of the run, trials and reports.

use rustc_hash::FxHashMap;

use crate::ir::*;
use crate::lang::check::decl::grid::KnownGrid;
use crate::lang::check::decl::regrid::Regrids;
use crate::lang::check::emit::pending::Pending;
use crate::lang::check::emit::store::Storing;
use crate::lang::check::expr::chance::Draws;
use crate::lang::check::expr::reduce::Part;
use crate::lang::check::prelude::*;
use crate::lang::check::scope::{Context, Within};
use crate::lang::resolve::builtin::{Builtin, Reducer, Word};
use crate::lang::resolve::names::Kind;
use crate::lang::syntax::{self, Binder, Expr, StmtKind};

/// What the script has done so far.
#[derive(Default)]
pub struct Script {
    pub expansions: FxHashMap<(usize, KnownGrid, Vec<NodeId>), Expansion>,
    reports: FxHashMap<String, Span>,
    pub regrids: Regrids,
    /// Whether the rule being expanded has read `step` or chance.
    pub reads_time: bool,
    /// Whether any statement has run a rule or reported.
    pub has_begun: bool,
}

/// A rule as expanded for one grid.
#[derive(Clone, Copy)]
pub struct Expansion {
    pub rule: RuleId,
    reads_time: bool,
}

impl<'a> Checker<'a> {
    pub fn rule(&mut self, id: usize, span: Span) -> Lowered<Expansion> {
        let declaration = self.names.declarations[id];
        let Kind::Rule(body) = declaration.kind else { return Err(Stop::Failed) };
        let key = (id, self.grid, self.script.regrids.key());
        if let Some(&expansion) = self.script.expansions.get(&key) {
            return Ok(expansion);
        }
        let draws = std::mem::replace(&mut self.draws, Draws::of(&declaration.name.text));
        self.script.reads_time = false;
        let context = Context { within: Within::Rule, ..Context::default() };
        let lowered = self.in_context(context, |this| {
            this.expanding(id, span, |this| this.nested(|this| this.block(body)))
        });
        self.draws = draws;
        let expansion =
            Expansion { rule: RuleId(self.out.rules.len() as u32), reads_time: self.script.reads_time };
        self.out.rules.push(Rule {
            name: declaration.name.text.clone(),
            span: declaration.name.span,
            body: lowered?.0,
        });
        self.script.expansions.insert(key, expansion);
        Ok(expansion)
    }

    /// Fails anywhere but in the script.
    fn in_script(&mut self, word: &str, span: Span) -> Lowered<()> {
        let (place, hint) = match self.context.within {
            Within::Script => return Ok(()),
            Within::Rule => (
                "a rule",
                match word {
                    "report" => "keep the value in a top-level `var`, and report that after the `run`",
                    "show" => "show between steps, as in `for k in 1..10 { run r; show }`",
                    "run" => {
                        "a rule is one step; share statements with `def name { … }`, and repeat them with `for` or `settle`"
                    }
                    _ => {
                        "a rule is one step; do this between runs, and keep the result in a top-level `var` or a layer"
                    }
                },
            ),
            Within::Drawing => ("`draw`", "store the result with a top-level `let`, and draw that"),
            Within::Declaration => ("a declaration", "a declaration is settled before the run"),
        };
        Err(self.advise(span, format!("`{word}` is not allowed in {place}"), hint))
    }

    /// The hint for a rule that is used as if it were a def.
    pub fn how_to_run(&self, name: &str) -> String {
        match self.context.within == Within::Script && self.context.masks.is_empty() {
            true => format!("write `run {name}`, as a statement of its own"),
            false => format!(
                "a rule cannot be run here; to use its statements, declare it as `def {name} {{ … }}`"
            ),
        }
    }

    /// Fails where output would be limited by a mask or would have no order.
    fn may_print(&mut self, word: &str, span: Span) -> Lowered<()> {
        self.in_script(word, span)?;
        self.unmasked(&format!("`{word}` is not allowed"), span)?;
        if self.context.is_parallel {
            let hint = "use a `for p in cells(mask) { … }` block, whose passes run in order";
            let message = format!("`{word}` is not allowed in a reduction over cells");
            return Err(self.advise(span, message, hint));
        }
        Ok(())
    }

    pub fn run(&mut self, run: &'a syntax::Run, span: Span) -> Lowered<()> {
        self.in_script("run", span)?;
        self.unmasked("`run` is not allowed", span)?;
        self.script.has_begun = true;
        let expansion = self.name(&run.rule).and_then(|rule| match rule {
            Value::Rule(id) => self.rule(id, run.rule.span),
            other => Err(self.mismatch("a rule", &other, run.rule.span)),
        });
        let until = match &run.until {
            syntax::Until::Once => Until::Times(NodeId::TRUE),
            syntax::Until::Goal(word) if self.names.is(word, Builtin::Word(Word::Stable)) => {
                let rule = expansion?.rule.index();
                let body = std::mem::take(&mut self.out.rules[rule].body);
                self.watch_loop(&body, 0, "until stable", span);
                self.out.rules[rule].body = body;
                Until::Stable
            }
            syntax::Until::Goal(word) if self.names.is(word, Builtin::Word(Word::Repeat)) => {
                if expansion?.reads_time {
                    let message =
                        format!("{} reads `step` or chance, so it has no repeat", quote(&run.rule.text));
                    let hint = "keep a phase in a `var`, or run it a number of `times`";
                    return Err(self.advise(span, message, hint));
                }
                Until::Repeat
            }
            syntax::Until::Times(count) => {
                let times = self.head(count)?;
                let times = self.as_type(&times, Ty::Int, count.span)?;
                let times = self.scalar(times, "a number of steps", count.span)?;
                let is_negative = self.nodes.binary(Op::Lt, times, NodeId::FALSE);
                self.forbid(is_negative, count.span, "the number of steps is negative");
                Until::Times(times)
            }
            syntax::Until::Goal(test) => {
                let (prelude, goal) = self.nested(|this| {
                    let goal = this.head(test)?;
                    let goal = this.as_condition(&goal, test.span)?;
                    this.flush(false);
                    this.scalar(Term::bool(goal), "`until`", test.span)
                })?;
                Until::Goal { prelude, goal }
            }
        };
        let otherwise = run.otherwise.as_ref().map(|text| self.copied(&text.value));
        self.flush(false);
        self.out.push(Stmt::Run(Run { rule: expansion?.rule, until, otherwise, span }));
        Ok(())
    }

    pub fn report(&mut self, report: &'a syntax::Report, span: Span) -> Lowered<()> {
        self.may_print("report", span)?;
        self.script.has_begun = true;
        let mut name = self.copied(&report.name.text);
        self.in_each_rotation(span, &mut |this| {
            if !report.index.is_empty() {
                let key = this.key(&report.index, None)?;
                name = format!("{}[{}]", report.name.text, this.declared.spell_key(&key));
            }
            let term = this.term(&report.value)?;
            let value = this.scalar(term, "a report", report.value.span)?;
            this.trace_statement(span, note::Event::Value);
            this.flush(false);
            this.out.push(Stmt::Report { name: name.clone(), value, ty: this.declared.shown_type(term.ty) });
            Ok(())
        })?;
        let Some(first) = (!self.context.is_conditional)
            .then(|| self.script.reports.insert(name.clone(), report.name.span))
            .flatten()
        else {
            return Ok(());
        };
        let message = format!("{} is reported twice", quote(&name));
        Err(match first == report.name.span {
            true => self.advise(
                first,
                message,
                format!("give each report an index, as in `report {}[k] = …`", report.name.text),
            ),
            false => self.clash(message, report.name.span, first),
        })
    }

    pub fn show(&mut self, span: Span) -> Lowered<()> {
        self.may_print("show", span)?;
        let drawing = self.drawing();
        self.spend(drawing.glyphs.len(), Cost::Item, span)?;
        self.out.push(Stmt::Show(drawing));
        Ok(())
    }

    /// Lowers the body of a loop of the run, whose pass is part of each draw's key.
    fn passes<T>(&mut self, lower: impl FnOnce(&mut Self) -> Lowered<T>) -> Lowered<(VarId, T)> {
        let (pass, read) = self.var("pass".into(), Role::Scratch, Ty::Int, Interval::new(0, i64::MAX));
        self.draws.passes.push(read);
        let result = lower(self);
        self.draws.passes.pop();
        Ok((pass, result?))
    }

    pub fn settle(&mut self, body: &'a syntax::Block, span: Span) -> Lowered<()> {
        let outer = self.out.vars.len();
        let (pass, body) = self.passes(|this| this.controlled(|this| this.block(body)))?;
        self.watch_loop(&body, outer, "settle", span);
        self.out.push(Stmt::Settle { body, pass, span });
        Ok(())
    }

    /// The slot that holds a loop's one cell.
    fn one_cell(&mut self, binder: &Binder) -> (SlotId, Value) {
        let (cell, load) = self.slot(binder.name.text.clone(), Role::Scratch, Ty::Bool, Interval::BOOL);
        self.out.frozen.insert(load);
        self.out.scratch.push(cell);
        (cell, Term::bool(load).into())
    }

    pub fn each_cell(
        &mut self,
        binder: &Binder,
        mask: NodeId,
        body: impl FnOnce(&mut Self) -> Lowered<()>,
    ) -> Lowered<()> {
        self.flush(false);
        let (cell, item) = self.one_cell(binder);
        let (pass, body) =
            self.passes(|this| this.controlled(|this| this.with_item(&binder.name, item, body)))?;
        self.out.push(Stmt::Each(Each {
            mask,
            cell,
            pass,
            body,
            totals: Vec::new(),
            span: binder.list.span,
        }));
        Ok(())
    }

    /// Folds a part over the cells of a mask: a scalar into a total, and a field into a slot.
    pub fn fold_cells(
        &mut self,
        reducer: Reducer,
        binder: &Binder,
        mask: NodeId,
        part: impl FnOnce(&mut Self) -> Lowered<Part>,
    ) -> Lowered<Part> {
        let span = binder.list.span;
        if matches!(self.context.within, Within::Drawing) {
            self.in_script("cells", span)?;
        }
        let (cell, item) = self.one_cell(binder);
        let (mut totals, mut starts) = (Vec::new(), Vec::new());
        let body = |this: &mut Self| {
            let part = this.with_item(&binder.name, item, part)?;
            let (mut steps, is_field) =
                (Vec::new(), this.nodes.is_field(part.value) || this.nodes.is_field(part.keep));
            let mut fold = |this: &mut Self, reducer: Reducer, part: Part| {
                let reduction = reducer.reduction(this.nodes.range(part.value));
                let value = this.neutral(part, reduction);
                let range = this
                    .nodes
                    .range_from(&Node::Reduce(reduction, value), |operand| this.nodes.range(operand));
                if !is_field {
                    let (into, read) = this.var("total".into(), Role::Scratch, Ty::Int, range);
                    totals.push(Total { reduction, value, into });
                    return read;
                }
                let (slot, load) = this.slot("total".into(), Role::Scratch, Ty::Int, range);
                this.out.scratch.push(slot);
                starts.push((slot, this.nodes.constant(reduction.start)));
                steps.push((slot, this.checked(reducer.op(), load, value, span)));
                load
            };
            let value = fold(this, reducer, part);
            let keep = if reducer.needs_one() {
                fold(this, Reducer::Any, Part { value: part.keep, keep: NodeId::TRUE })
            } else {
                NodeId::TRUE
            };
            this.flush(is_field);
            if is_field {
                this.out.act(Action::Assign(steps, span));
            }
            Ok(Part { value, keep })
        };
        let (pass, (body, total)) = self.passes(|this| this.nested(body))?;
        let (block, ()) = self.nested(|this| {
            if !starts.is_empty() {
                this.out.act(Action::Assign(starts, span));
            }
            this.out.push(Stmt::Each(Each { mask, cell, pass, body, totals, span }));
            Ok(())
        })?;
        self.pending.extend(block.into_iter().map(Pending::Stmt));
        Ok(total)
    }

    pub fn trial_value(
        &mut self,
        seed: Option<&'a Expr>,
        body: &'a syntax::Block,
        span: Span,
    ) -> Lowered<Value> {
        let [statements @ .., syntax::Stmt { kind: StmtKind::Expr(value), .. }] = &body.statements[..] else {
            self.trial(seed, &body.statements, None, span)?;
            let end = Span { start: body.span.end - 1, ..body.span };
            let hint = "end it with an expression, such as `step`";
            return Err(self.advise(end, "this trial ends without a value", hint));
        };
        self.trial(seed, statements, Some(value), span)?.ok_or(Stop::Failed)
    }

    pub fn trial(
        &mut self,
        seed: Option<&'a Expr>,
        statements: &'a [syntax::Stmt],
        value: Option<&'a Expr>,
        span: Span,
    ) -> Lowered<Option<Value>> {
        self.in_script("trial", span)?;
        let seed = seed
            .map(|seed| self.number(seed).and_then(|term| self.scalar(term, "a seed", seed.span)))
            .transpose()?;
        let Context { call, is_conditional, is_parallel, .. } = self.context;
        let context =
            Context { call, is_conditional, is_parallel, can_restate_grid: true, ..Context::default() };
        let (grid, restatements) = (self.grid, self.script.regrids.kept.len());
        let mut trial = Trial { body: Vec::new(), result_vars: Vec::new(), result_slots: Vec::new() };
        let body = |this: &mut Self| {
            this.enter_trial(seed, span)?;
            this.statements(statements)?;
            value.map(|value| this.trial_result(value, &mut trial, restatements)).transpose()
        };
        let lowered = self.in_context(context, |this| this.nested(|this| this.scope(body)));
        self.grid = grid;
        self.script.regrids.kept.truncate(restatements);
        let (body, value) = lowered?;
        self.out.scratch.extend(&trial.result_slots);
        self.pending.push(Pending::Stmt(Stmt::Trial(Trial { body, ..trial })));
        Ok(value)
    }

    /// Takes the arguments of enclosing formulas, which must not follow the trial's changes, and sets the seed.
    fn enter_trial(&mut self, seed: Option<NodeId>, span: Span) -> Lowered<()> {
        for (name, value) in self.loose_names() {
            let reads_world =
                |node| self.nodes.value(node).is_none() && self.nodes.reads([node]) != (vec![], vec![]);
            if value.any_node(&reads_world) {
                self.bindings.is_tunable = true;
                let value = self.store(&value, Storing::scratch(&name.text, span))?;
                self.bind(name, Some(value), Home::Stored);
            }
        }
        if let Some(seed) = seed {
            let outer = self.nodes.var(VarId::SEED, Interval::FULL);
            self.out.push(Stmt::Set(vec![(VarId::SEED, self.nodes.binary(Op::Mix, outer, seed))]));
        }
        Ok(())
    }

    fn trial_result(&mut self, value: &'a Expr, trial: &mut Trial, restatements: usize) -> Lowered<Value> {
        let result = self.head(value)?;
        let (slots, vars) = (self.out.slots.len() as u32, self.out.vars.len() as u32);
        let result =
            self.store(&result, Storing { copies: true, ..Storing::scratch("trial", value.span) })?;
        trial.result_slots = (slots..self.out.slots.len() as u32).map(SlotId).collect();
        trial.result_vars = (vars..self.out.vars.len() as u32).map(VarId).collect();
        if self.script.regrids.kept.len() != restatements && !trial.result_slots.is_empty() {
            let hint = "reduce it to one value, as with `count(…)`";
            let message = "a trial that restates the grid cannot give a value at every cell";
            return Err(self.advise(value.span, message, hint));
        }
        Ok(result)
    }
}
