//! A checked rule file, from which worlds are made.

use std::path::Path;
use std::sync::Arc;

use crate::base::diagnostic::Source;
use crate::base::error::{Error, ErrorKind};
use crate::base::text;
use crate::base::wording::{quote, suggestion};
use crate::ir::{Program, RuleId};

/// A rule file that has been read and checked. Cloning it is cheap.
#[derive(Clone)]
pub struct Rules {
    pub(crate) source: Arc<Source>,
    pub(crate) program: Arc<Program>,
    /// The params that have been set, with their values.
    pub(crate) settings: Vec<(String, String)>,
}

impl Rules {
    /// Checks the text of a rule file.
    pub fn parse(text: &str) -> Result<Self, Error> {
        Self::compile(Source { name: "<rules>".into(), text: text::normalise(text).into_owned() }, Vec::new())
    }

    /// Reads and checks a rule file.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        let name = path.as_ref().to_string_lossy();
        let unreadable =
            |cause| Error::new(ErrorKind::Usage, format!("cannot read {}: {cause}", quote(&name)));
        let bytes = std::fs::read(&path).map_err(unreadable)?;
        Self::compile(
            text::decode(&bytes, &name).map_err(|fault| Error::of(ErrorKind::Rules, fault))?,
            Vec::new(),
        )
    }

    /// The same rules with a `param` set, as `--set` would.
    pub fn with_param(&self, name: &str, value: impl ToString) -> Result<Self, Error> {
        let others = self.settings.iter().filter(|(other, _)| other != name).cloned();
        Self::compile(
            Source::clone(&self.source),
            others.chain([(name.to_owned(), value.to_string())]).collect(),
        )
    }

    /// Checks a rule file with its params set.
    pub(crate) fn compile(source: Source, settings: Vec<(String, String)>) -> Result<Self, Error> {
        Self::check(source, crate::lang::check::Options { settings, ..Default::default() })
    }

    /// The same rules, with or without a note before each statement. Their slots and variables are the same.
    pub(crate) fn traced(&self, trace: bool) -> Result<Self, Error> {
        let options = crate::lang::check::Options { settings: self.settings.clone(), lint: false, trace };
        Self::check(Source::clone(&self.source), options)
    }

    fn check(source: Source, options: crate::lang::check::Options) -> Result<Self, Error> {
        let checked = crate::lang::analyse(&source, &options).checked;
        let program = checked.map_err(|faults| Error::all(ErrorKind::Rules, faults))?.program;
        Ok(Self { source: Arc::new(source), program: Arc::new(program), settings: options.settings })
    }

    /// The named rule, or else the first.
    pub(crate) fn rule(&self, name: Option<&str>) -> Result<RuleId, Error> {
        let rules =
            || self.program.steppable.iter().map(|&id| (id, self.program.rules[id.index()].name.as_str()));
        if let Some((id, _)) = rules().find(|&(_, other)| name.is_none_or(|name| name == other)) {
            return Ok(id);
        }
        let (file, names) = (quote(&self.source.name), || rules().map(|(_, name)| name));
        let (Some(name), Some(_)) = (name, names().next()) else {
            return Err(Error::new(ErrorKind::Usage, format!("{file} has no rule to step")));
        };
        let hint = suggestion(name, names())
            .unwrap_or_else(|| format!("it has {}", names().map(quote).collect::<Vec<_>>().join(", ")));
        Err(Error::new(ErrorKind::Usage, format!("{file} has no rule named {}", quote(name))).with_hint(hint))
    }
}

impl std::fmt::Debug for Rules {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Rules").field("name", &self.source.name).finish_non_exhaustive()
    }
}
