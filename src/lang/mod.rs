//! The rule language: text in, a core program out, or else every independent error.

pub mod check;
mod faults;
pub mod fmt;
pub mod resolve;
pub mod syntax;

use crate::base::diagnostic::{Diagnostic, Source};
use faults::Faults;
use resolve::names::Names;

/// All that can be known of a rule file without running it.
pub struct Analysis {
    /// The statements that parse.
    pub file: syntax::File,
    /// The program and its warnings, or else the errors.
    pub checked: Result<check::Checked, Vec<Diagnostic>>,
}

/// Reads a text whose lines end in `\n`. If it has syntax errors, the rest of it is checked only for its names.
pub fn analyse(source: &Source, options: &check::Options) -> Analysis {
    let mut faults = Faults::new(source);
    let file = syntax::sound_part(&mut faults, 0);
    let checked = if faults.is_empty() {
        check::check(source, &file, options)
    } else {
        Names::of(&file, file.names, &mut faults);
        Err(faults.sorted())
    };
    Analysis { file, checked }
}

impl Analysis {
    /// What each name in the tree stands for.
    pub fn names(&self, source: &Source) -> Names<'_> {
        Names::of(&self.file, self.file.names, &mut Faults::new(source))
    }
}
