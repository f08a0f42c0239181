//! The checker: a syntax tree in, a core program out, or else every independent error.
//!
//! It is a partial evaluator. Whatever is known before the run (directions, lists, params, defs, families) is
//! computed here and disappears, and the rest becomes nodes. Types are found on the way, so a def is checked for
//! the arguments that it is given.
//!
//! Every name is resolved first. A [`Checker`] then settles the declarations ([`decl`]) and lowers the statements
//! ([`stmt`]) and their expressions ([`expr`]) in order. [`emit`] writes the program, [`fuel`] bounds the work, and
//! [`analysis`] finds the warnings. The lists that the run builds are in [`series`].

mod analysis;
mod decl;
mod emit;
mod expr;
mod faults;
mod file;
mod fuel;
mod guess;
mod prelude;
mod scope;
mod series;
mod spelling;
mod stmt;
mod value;

#[cfg(test)]
mod tests;

use std::sync::Arc;

use crate::base::diagnostic::{Diagnostic, Source};
use crate::grid::geometry::{Edge, Shape};
use crate::ir::{Nodes, Program};
use crate::lang::faults::Faults;
use crate::lang::resolve::names::Names;
use crate::lang::syntax;
use analysis::describe::Descriptions;
pub use analysis::describe::MOST_DESCRIBED;
use analysis::trace::Trace;
use decl::Setting;
use decl::declared::Declared;
use decl::grid::KnownGrid;
use emit::emitter::Emitter;
use expr::chance::Draws;
use faults::{Lowered, Stop};
use fuel::Fuel;
use guess::Guesses;
use scope::{Bindings, Context};
pub use spelling::{spell_offset, spell_point};
use stmt::script::Script;

#[derive(Default)]
pub struct Options {
    /// The name and the value of each `--set`.
    pub settings: Vec<(String, String)>,
    /// Whether to look for warnings.
    pub lint: bool,
    /// Whether to put a note before each statement.
    pub trace: bool,
    /// Whether to put each name's values in words.
    pub describe: bool,
}

pub struct Checked {
    pub program: Program,
    pub warnings: Vec<Diagnostic>,
    pub descriptions: Descriptions,
}

pub fn check(source: &Source, file: &syntax::File, options: &Options) -> Result<Checked, Vec<Diagnostic>> {
    let mut guesses = Guesses::default();
    loop {
        let checked = attempt(source, file, options, &mut guesses);
        if !guesses.are_revised() {
            return checked;
        } else if guesses.attempts == guess::MOST_ATTEMPTS {
            let message =
                "too many lists that start as `[]` are filled from one another; start some with an item";
            return checked.and(Err(vec![Diagnostic::error(message).at(source, Default::default(), "")]));
        }
    }
}

fn attempt(
    source: &Source,
    file: &syntax::File,
    options: &Options,
    guesses: &mut Guesses,
) -> Result<Checked, Vec<Diagnostic>> {
    let mut count = file.names;
    let settings: Vec<Setting> =
        options.settings.iter().map(|setting| Setting::parse(setting, &mut count)).collect();
    let mut faults = Faults::new(source);
    let names = Names::of(file, count, &mut faults);
    let checker = Checker {
        faults,
        fuel: Fuel::default(),
        settings: &settings,
        lints: options.lint.then(Default::default),
        descriptions: options.describe.then(Default::default),
        hazards: Default::default(),
        trace: options.trace.then(|| Trace { source: Arc::new(source.clone()), parts: Vec::new() }),
        bindings: Bindings::new(names.declarations.len()),
        names,
        declared: Declared::default(),
        context: Context::default(),
        grid: KnownGrid::of(Shape::new(2, Edge::Wall)),
        draws: Draws::of(""),
        guesses,
        script: Script::default(),
        pending: Vec::new(),
        nodes: Nodes::default(),
        out: Emitter::default(),
    };
    checker.file(file)
}

struct Checker<'a> {
    faults: Faults<'a>,
    fuel: Fuel,
    settings: &'a [Setting<'a>],
    lints: Option<analysis::lint::Lints>,
    descriptions: Option<Descriptions>,
    hazards: analysis::hazard::Hazards,
    trace: Option<Trace>,

    // What the file declares.
    names: Names<'a>,
    bindings: Bindings,
    declared: Declared<'a>,

    // Where the expansion has got to.
    context: Context,
    grid: KnownGrid,
    draws: Draws,
    guesses: &'a mut Guesses,
    script: Script,
    pending: Vec<emit::pending::Pending>,

    // The program so far.
    nodes: Nodes,
    out: Emitter,
}
