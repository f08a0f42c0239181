//! A whole file: its declarations, then its statements, then whatever those did not expand.

use super::Checked;
use super::prelude::*;
use super::scope::Context;
use crate::ir::{self, BatchId, Block, Program, Row, RuleId, Storage, Type};
use crate::lang::faults::Faults;
use crate::lang::resolve::names::Kind;
use crate::lang::syntax::{DefBody, File, LayerValues, Stmt, StmtKind};

/// The statements that a file has at most once.
#[derive(Default)]
struct Sections<'a> {
    grid: Option<&'a Stmt>,
    legend: Option<&'a Stmt>,
    draw: Option<&'a Stmt>,
    input: Option<&'a Stmt>,
    known_as: Option<&'a Stmt>,
}

impl<'a> Checker<'a> {
    pub fn file(mut self, file: &'a File) -> Result<Checked, Vec<Diagnostic>> {
        let built_in = ["step", "seed", "width", "height", "depth", "size"];
        let var = |name: &str| Storage {
            name: name.into(),
            role: Role::Scratch,
            ty: Type::Int,
            range: Interval::FULL,
        };
        self.out.vars.extend(built_in.map(var));
        let sections = self.sections(file);
        self.unknown_settings();
        let size = match sections.grid {
            Some(Stmt { kind: StmtKind::Grid(grid), span }) => {
                self.declaring(*span, |this| this.declare_grid(grid, *span))
            }
            _ => Ok(None),
        };
        // Without a grid, nothing else can be trusted.
        let Ok(size) = size else { return Err(self.faults.sorted()) };
        (0..self.bindings.states.len()).for_each(|id| self.declare(id));
        (0..self.bindings.states.len()).for_each(|id| self.describe(id));
        match sections.legend.map(|legend| &legend.kind) {
            Some(StmtKind::Legend(symbols)) if !symbols.is_empty() => self.declare_legend(symbols),
            _ => self.default_legend(),
        }
        if let Some(StmtKind::Draw(entries)) = sections.draw.map(|draw| &draw.kind) {
            self.declared.drawn = entries;
        }
        self.declared.legend_state = self.state();
        let reads = self.declare_reads(file);
        let (setup, main) = self.script(file);
        let (steppable, drawing, occupied) = (self.steppable(), self.drawing(), self.occupied());
        let measures = self.measures();
        let population = self.nodes.add(Node::Reduce(ir::Reduction::SUM, occupied));
        self.check_unused();
        let known_as = sections.known_as.and_then(|statement| self.known_as(statement));
        if !self.faults.is_empty() {
            return Err(self.faults.sorted());
        }
        // Saves of format 1 have no lists, so a file that they may be of gets no tables.
        if self.script.is_stepwise {
            self.guesses.table_lists();
        }
        let (mut warnings, hazards) = (self.warnings(), self.take_hazards(file));
        let input = sections.input.and_then(|input| match &input.kind {
            StmtKind::Input(picture) => {
                Some(picture.rows.iter().map(|row| Row { span: row.inside() }).collect())
            }
            _ => None,
        });
        self.declared.params.sort();
        let mut program = Program {
            nodes: self.nodes,
            slots: self.out.slots,
            vars: self.out.vars,
            batches: self.out.batches,
            rules: self.out.rules,
            rewrites: self.out.rewrites,
            steppable,
            shape: self.grid.shape,
            size,
            grid_span: sections.grid.map_or(Span::default(), |grid| grid.span),
            legend: self.declared.legend,
            input,
            known_as,
            sections: reads,
            lines: self.out.lines,
            params: self.declared.params.into_iter().map(|(_, name, value)| (name, value)).collect(),
            setup,
            main,
            measures,
            drawing,
            state: self.declared.legend_state,
            occupied,
            population,
            hazards: Vec::new(),
        };
        program.hazards = hazards.of(&program, self.faults.source, self.lints.is_some());
        warnings.extend(program.hazards.iter().cloned());
        warnings.sort_by_key(|warning| warning.places[0].span);
        if warnings.iter().any(|warning| !warning.is_warning) {
            return Err(warnings);
        }
        Ok(Checked { program, warnings, descriptions: self.descriptions.unwrap_or_default() })
    }

    /// The first of the names, which must each be able to stand in a pattern's header.
    fn known_as(&mut self, statement: &Stmt) -> Option<(String, Span)> {
        let StmtKind::KnownAs(names) = &statement.kind else { return None };
        let is_bad = |name: &str| {
            name.is_empty() || !name.bytes().all(|byte| byte.is_ascii_graphic() && !b":=".contains(&byte))
        };
        for name in names.iter().filter(|name| is_bad(&name.value)) {
            self.advise(
                name.span,
                "a pattern cannot name a rule like this",
                "write one word of ASCII, with no `=` and no grid",
            );
        }
        names.first().map(|name| (name.value.clone(), name.span))
    }

    /// Finds the sections, and gives each enum its type so that any declaration can name its values.
    fn sections(&mut self, file: &'a File) -> Sections<'a> {
        let mut sections = Sections::default();
        for statement in &file.statements {
            let (word, section) = match &statement.kind {
                StmtKind::Grid(_) => ("grid", &mut sections.grid),
                StmtKind::Legend(_) => ("legend", &mut sections.legend),
                StmtKind::Draw(_) => ("draw", &mut sections.draw),
                StmtKind::Input(_) => ("input", &mut sections.input),
                StmtKind::KnownAs(_) => ("known as", &mut sections.known_as),
                StmtKind::Layer(layers) => {
                    for layer in layers {
                        if let LayerValues::Enum(variants) = &layer.values {
                            self.enum_type(variants);
                        }
                    }
                    continue;
                }
                _ => continue,
            };
            let first = section.get_or_insert(statement).span;
            if first != statement.span {
                self.clash(format!("the file has `{word}` twice"), statement.span, first);
            }
        }
        sections
    }

    /// The top-level statements, split before the first that runs or reports.
    fn script(&mut self, file: &'a File) -> (Block, Block) {
        use StmtKind::*;
        let is_declaration = |kind: &StmtKind| {
            matches!(
                kind,
                Grid(_)
                    | Layer(_)
                    | Legend(_)
                    | Draw(_)
                    | Input(_)
                    | KnownAs(_)
                    | Read(_)
                    | Words(_)
                    | Example(_)
                    | Param(..)
                    | Order(..)
                    | Rule(..)
                    | Def(_)
                    | Measure(_)
                    | Graph(_)
            )
        };
        let mut setup = None;
        for statement in file.statements.iter().filter(|statement| !is_declaration(&statement.kind)) {
            let open_batch = match self.out.block.last() {
                Some(&ir::Stmt::Act(batch)) => Some((batch.index(), self.out.batches[batch.index()].len())),
                _ => None,
            };
            let before = self.out.block.len();
            let _ = self.scope(|this| this.statements(std::slice::from_ref(statement)));
            if self.script.has_begun && setup.is_none() {
                let mut main = self.out.block.split_off(before);
                if let Some((batch, length)) =
                    open_batch.filter(|&(batch, length)| self.out.batches[batch].len() > length)
                {
                    main.insert(0, ir::Stmt::Act(BatchId(self.out.batches.len() as u32)));
                    let actions = self.out.batches[batch].split_off(length);
                    self.out.batches.push(actions);
                }
                setup = Some(std::mem::replace(&mut self.out.block, main));
            }
        }
        let rest = std::mem::take(&mut self.out.block);
        match setup {
            Some(setup) => (setup, rest),
            None => (rest, Vec::new()),
        }
    }

    /// Expands every rule for the file's grid. One that a trial ran on another grid need not suit this one.
    fn steppable(&mut self) -> Vec<RuleId> {
        let elsewhere: rustc_hash::FxHashSet<usize> =
            self.script.expansions.keys().filter(|key| key.1 != self.grid).map(|key| key.0).collect();
        let mut steppable = Vec::new();
        for id in 0..self.bindings.states.len() {
            let declaration = self.names.declarations[id];
            if matches!(declaration.kind, Kind::Rule(_)) {
                let muted = elsewhere.contains(&id).then(|| Faults::new(self.faults.source));
                let outer = muted.map(|muted| std::mem::replace(&mut self.faults, muted));
                let expansion = self.rule(id, declaration.name.span).ok();
                steppable
                    .extend(expansion.filter(|_| self.faults.is_empty()).map(|expansion| expansion.rule));
                if let Some(outer) = outer {
                    self.faults = outer;
                }
            }
        }
        steppable
    }

    /// Checks the defs and graphs that nothing leads to, as far as that can be done without their arguments.
    fn check_unused(&mut self) {
        for id in self.names.unreached() {
            let declaration = self.names.declarations[id];
            if declaration.was_expanded {
                continue;
            }
            let (span, grid) = (declaration.name.span, self.grid);
            let is_formula =
                matches!(declaration.kind, Kind::Def(def) if matches!(def.body, DefBody::Formula(_)));
            let context = Context {
                asker: is_formula.into(),
                can_restate_grid: true,
                is_conditional: true,
                ..Context::default()
            };
            let expand = |this: &mut Self| match declaration.kind {
                Kind::Def(def) => this.expanding(id, span, |this| match &def.body {
                    DefBody::Formula(formula) => this.expr(formula).map(drop),
                    DefBody::Block(body) => this.block(body),
                }),
                _ => this.links(id, span).map(drop),
            };
            let _ = self.in_context(context, |this| this.nested(|this| this.scope(expand)));
            self.grid = grid;
            self.script.regrids.kept.clear();
        }
    }
}
