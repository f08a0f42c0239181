//! Lowers what the script carries out: rules and their runs, loops of the run, trials and reports.

use rustc_hash::FxHashMap;

use crate::ir::*;
use crate::lang::check::decl::grid::KnownGrid;
use crate::lang::check::decl::regrid::Regrids;
use crate::lang::check::emit::pending::Pending;
use crate::lang::check::emit::store::Storing;
use crate::lang::check::expr::chance::Draws;
use crate::lang::check::prelude::*;
use crate::lang::check::scope::{Context, Within};
use crate::lang::resolve::names::Kind;
use crate::lang::syntax::{self, Expr, StmtKind};

/// What the script has done so far.
#[derive(Clone, Default)]
pub struct Script {
    pub expansions: FxHashMap<(usize, KnownGrid, Vec<NodeId>), Expansion>,
    pub reports: FxHashMap<String, Span>,
    pub regrids: Regrids,
    /// Whether the rule being expanded has read `step` or chance.
    pub reads_time: bool,
    /// Whether anything has worked one cell or one item at a time, which no file of the first release did.
    pub is_stepwise: bool,
    /// Whether the latest reduction that became a loop read any cells.
    pub has_read_cells: bool,
    /// Whether any statement has run a rule or reported.
    pub has_begun: bool,
}

/// A rule as expanded for one grid.
#[derive(Clone, Copy)]
pub struct Expansion {
    pub rule: RuleId,
    pub reads_time: bool,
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
    pub fn in_script(&mut self, word: &str, span: Span) -> Lowered<()> {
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

    pub fn report(&mut self, report: &'a syntax::Report, span: Span) -> Lowered<()> {
        self.may_print("report", span)?;
        self.script.has_begun = true;
        let mut name = self.copied(&report.name.text);
        self.in_each_rotation(span, &mut |this| {
            if !report.index.is_empty() {
                let key = this.key(&report.index, None)?;
                name = format!("{}[{}]", report.name.text, this.declared.spell_key(&key));
            }
            let given = this.expr(&report.value)?;
            let is_plain = given.is_term() || given.is_decimal() || matches!(given, Value::Family(_));
            if !is_plain
                || matches!(given, Value::Line(_))
                || (!this.is_constant(&given) && this.vector(&given).is_some())
            {
                return this.say(Some(name.clone()), &[(&given, report.value.span)], span);
            }
            let term = this.as_term(&given, "a bool, a number or an enum", report.value.span)?;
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

    pub fn trial_value(&mut self, written: &'a syntax::Trial, span: Span) -> Lowered<Value> {
        let body = &written.body;
        let [statements @ .., syntax::Stmt { kind: StmtKind::Expr(value), .. }] = &body.statements[..] else {
            self.trial(written, &body.statements, None, span)?;
            let end = Span { start: body.span.end - 1, ..body.span };
            let hint = "end it with an expression, such as `step`";
            return Err(self.advise(end, "this trial ends without a value", hint));
        };
        self.trial(written, statements, Some(value), span)?.ok_or(Stop::Failed)
    }

    pub fn trial(
        &mut self,
        written: &'a syntax::Trial,
        statements: &'a [syntax::Stmt],
        value: Option<&'a Expr>,
        span: Span,
    ) -> Lowered<Option<Value>> {
        self.in_script("trial", span)?;
        let picture = written.on.as_ref().map(|on| Ok((self.expr(on)?, on.span))).transpose()?;
        let seed = written
            .seed
            .as_ref()
            .map(|seed| self.number(seed).and_then(|term| self.scalar(term, "a seed", seed.span)))
            .transpose()?;
        let Context { call, is_conditional, is_parallel, .. } = self.context;
        let context =
            Context { call, is_conditional, is_parallel, can_restate_grid: true, ..Context::default() };
        let (grid, restatements) = (self.grid, self.script.regrids.kept.len());
        let mut trial = Trial { body: Vec::new(), result_vars: Vec::new(), result_slots: Vec::new() };
        let body = |this: &mut Self| {
            this.enter_trial(seed, span)?;
            picture.map_or(Ok(()), |(picture, span)| this.move_to_picture(&picture, span))?;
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
