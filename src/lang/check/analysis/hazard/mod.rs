//! Warnings of code that runs, but seldom means what it seems to. Unlike the lints, every run looks for these.
//!
//! Each module finds one kind. Each stays silent unless it has evidence, and gives up on a file that would cost much.

mod edge;
mod endless;
mod hiding;
mod loops;
mod moves;
mod regions;

use std::collections::BTreeMap;

use crate::base::diagnostic::{Code, Diagnostic, Source, Span};
use crate::ir::Program;
use crate::lang::check::Checker;
use crate::lang::faults::MOST_FAULTS;
use crate::lang::syntax::File;

/// About how many nodes the search for a file's hazards may visit.
const MOST_EFFORT: usize = 1 << 22;

#[derive(Default)]
pub struct Hazards {
    /// `None` marks a place that one of its expansions has shown to be sound.
    found: BTreeMap<Span, Option<Hazard>>,
    edge: edge::Suspects,
    effort: usize,
}

struct Hazard {
    message: String,
    hint: String,
    /// A second place, with its label.
    related: Option<(Span, &'static str)>,
    /// Whether every run of the whole file fails here.
    is_fatal: bool,
}

impl Hazard {
    fn new(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self { message: message.into(), hint: hint.into(), related: None, is_fatal: false }
    }
}

impl Hazards {
    fn add(&mut self, span: Span, hazard: Hazard) {
        self.found.entry(span).or_insert(Some(hazard));
    }

    /// Counts work, and says whether there was room for it.
    fn afford(&mut self, effort: usize) -> bool {
        self.effort += effort;
        self.effort <= MOST_EFFORT
    }

    /// Adds the hazards that only the whole program shows, and gives them all. If `is_strict`, those that are sure to
    /// stop a run are errors.
    pub fn of(mut self, program: &Program, source: &Source, is_strict: bool) -> Vec<Diagnostic> {
        self.reads_beyond_edges(program);
        self.endless_fields(program);
        let found = self.found.into_iter().filter_map(|(span, hazard)| Some((span, hazard?)));
        let diagnostic = |(span, Hazard { message, hint, related, is_fatal })| {
            let warning = Diagnostic { is_warning: !(is_fatal && is_strict), ..Diagnostic::error(message) };
            let warning = warning.with_code(Code::Hazard).at(source, span, "").with_hint(hint);
            related.into_iter().fold(warning, |warning, (span, label)| warning.at(source, span, label))
        };
        found.take(MOST_FAULTS).map(diagnostic).collect()
    }
}

impl<'a> Checker<'a> {
    /// The hazards that were met while the file was lowered, and those that its names show.
    pub fn take_hazards(&mut self, file: &'a File) -> Hazards {
        self.hazards.hidden_names(file, &self.names);
        std::mem::take(&mut self.hazards)
    }
}
