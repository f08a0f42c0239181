//! The checker: a syntax tree in, a core program out, or else every independent error.
//!
//! It is a partial evaluator. Whatever is known before the run (directions, lists, params, defs, families) is
//! computed here and disappears, and the rest becomes nodes. Types are found on the way, so a def is checked for
//! the arguments that it is given.
//!
//! [`resolve`] resolves every name first. One [`Checker`] then settles the declarations and lowers the statements in
//! order; each other file of this module gives it one part of the language. [`value`], [`scope`], [`build`],
//! [`pending`], [`emit`] and [`take`] hold what those parts share.

mod analysis;
mod build;
mod decl;
mod emit;
mod expr;
mod faults;
mod file;
mod scope;
mod spelling;
mod stmt;
mod value;

#[cfg(test)]
mod tests;

use std::sync::Arc;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::base::diagnostic::{Diagnostic, Source, Span};
use crate::grid::geometry::{Edge, Shape};
use crate::ir::{Action, Block, LegendEntry, NodeId, Nodes, Program, Rule, Slot, SlotId, Var};
use crate::lang::faults::Faults;
use crate::lang::resolve::names::Names;
use crate::lang::syntax::{self, Drawn};
use expr::chance::Draws;
use decl::{Order, Setting};
use faults::{Lowered, Stop};
use decl::grid::KnownGrid;
use scope::{Binding, Context};
#[cfg(feature = "cli")]
pub use spelling::spell_offset;

#[derive(Default)]
pub struct Options {
    /// The name and the value of each `--set`.
    pub settings: Vec<(String, String)>,
    /// Whether to look for warnings.
    pub lint: bool,
    /// Whether to put a note before each statement.
    pub trace: bool,
}

pub struct Checked {
    pub program: Program,
    pub warnings: Vec<Diagnostic>,
}

pub fn check(source: &Source, file: &syntax::File, options: &Options) -> Result<Checked, Vec<Diagnostic>> {
    let mut count = file.names;
    let settings: Vec<Setting> =
        options.settings.iter().map(|setting| Setting::parse(setting, &mut count)).collect();
    let mut faults = Faults::new(source);
    let names = Names::of(file, count, &mut faults);
    let checker = Checker {
        faults,
        settings: &settings,
        lints: options.lint.then(analysis::lint::Lints::default),
        trace: options.trace.then(Vec::new),
        traced_source: None,
        work: 0,
        effort: 0,
        depth: 0,
        bindings: vec![Binding::Unset; names.declarations.len()],
        names,
        hidden: Vec::new(),
        enums: IndexSet::default(),
        variants: FxHashMap::default(),
        holders: FxHashMap::default(),
        orders: Vec::new(),
        layers: 0,
        drawn: &[],
        context: Context::default(),
        grid: KnownGrid::of(Shape::new(2, Edge::Wall)),
        restatements: 0,
        draws: Draws::of(""),
        reads_time: false,
        is_tunable: false,
        has_begun: false,
        pending: Vec::new(),
        out: Vec::new(),
        scratch: Vec::new(),
        taken: FxHashSet::default(),
        expansions: FxHashMap::default(),
        reports: FxHashMap::default(),
        nodes: Nodes::default(),
        slots: Vec::new(),
        vars: Vec::new(),
        batches: Vec::new(),
        rules: Vec::new(),
        legend: Vec::new(),
        legend_state: NodeId::FALSE,
        params: Vec::new(),
    };
    checker.file(file)
}

struct Checker<'a> {
    faults: Faults<'a>,
    settings: &'a [Setting<'a>],
    lints: Option<analysis::lint::Lints>,
    /// The parts so far of the expression or the statement being lowered, if notes are wanted.
    trace: Option<Vec<crate::ir::note::Part>>,
    /// The copy of the file that the notes share.
    traced_source: Option<Arc<Source>>,
    /// Measured against the limit on nodes.
    work: usize,
    /// Spent on trying values, which stops when it has cost too much.
    effort: u64,
    depth: usize,

    // What the file declares.
    names: Names<'a>,
    /// One for each declaration.
    bindings: Vec<Binding>,
    /// What each binding of a local name replaced.
    hidden: Vec<(usize, Binding)>,
    enums: IndexSet<Arc<[String]>, FxBuildHasher>,
    /// For each declaration of an enum's value, the enums that have it and its position there.
    variants: FxHashMap<usize, Vec<(value::Ty, i64)>>,
    /// The layers of each enum.
    holders: FxHashMap<value::Ty, Vec<SlotId>>,
    orders: Vec<Order>,
    layers: usize,
    drawn: &'a [Drawn],

    // Where the expansion has got to.
    context: Context,
    grid: KnownGrid,
    /// How often the enclosing trials have restated the grid.
    restatements: usize,
    draws: Draws,
    /// Whether the rule being expanded has read `step` or chance.
    reads_time: bool,
    /// Whether this statement has read anything that a param could change.
    is_tunable: bool,
    /// Whether any statement has run a rule or reported.
    has_begun: bool,
    pending: Vec<emit::pending::Pending>,
    /// The block being written.
    out: Block,
    /// The scratch slots that enclosing scopes have yet to drop.
    scratch: Vec<SlotId>,
    /// The nodes that read storage which is written only once.
    taken: FxHashSet<NodeId>,
    expansions: FxHashMap<(usize, KnownGrid), stmt::script::Expansion>,
    reports: FxHashMap<String, Span>,

    // The parts of the program.
    nodes: Nodes,
    slots: Vec<Slot>,
    vars: Vec<Var>,
    batches: Vec<Vec<Action>>,
    rules: Vec<Rule>,
    legend: Vec<LegendEntry>,
    legend_state: NodeId,
    /// Where each is declared, its name and its value.
    params: Vec<(Span, String, String)>,
}
