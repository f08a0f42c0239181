//! Where the viewer's world comes from, so that it can be made again when a file changes.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use tempfile::TempPath;

use super::Arguments;
use crate::api::load::{self, Request};
use crate::api::{Options, World};
use crate::base::Error;
use crate::cli::support::spool::spool;
use crate::run::{Discard, limits::Limits};

#[derive(Clone)]
pub struct Origin {
    arguments: Arguments,
    /// Of an input that is a pipe.
    copy: Arc<Option<TempPath>>,
    /// The rule files that RULES names, if it is a pattern.
    named: Arc<Mutex<Vec<PathBuf>>>,
}

/// When each file was last changed, and its length.
pub type Stamps = Vec<Option<(SystemTime, u64)>>;

impl Origin {
    pub fn new(arguments: &Arguments) -> Result<Self, Error> {
        let copy = Arc::new(spool(arguments.input.as_deref())?);
        let named = Arc::new(Mutex::new(load::files_named_by(&arguments.rules).unwrap_or_default()));
        Ok(Self { arguments: arguments.clone(), copy, named })
    }

    /// Opens it after a change, which may have made a pattern name other rules.
    pub fn reopen(&self, limits: Limits) -> Result<World, Error> {
        let named = load::files_named_by(&self.arguments.rules).unwrap_or_default();
        *self.named.lock().expect("nothing panics with it") = named;
        self.open(limits)
    }

    pub fn open(&self, limits: Limits) -> Result<World, Error> {
        let Arguments { rules, input, rule, world: flags, .. } = &self.arguments;
        let options = Options { limits, ..flags.options() };
        let request =
            Request { copy: self.copy.as_deref(), ..flags.request(rules, input.as_deref(), &options) };
        let mut world = load::open(&request, &mut Discard)?;
        if rule.is_some() || world.rule.is_some() {
            world.rule_id(rule.as_deref())?;
        }
        world.rule = rule.clone().or(world.rule);
        Ok(world)
    }

    pub fn stamps(&self) -> Stamps {
        let stamp = |path: &PathBuf| {
            let facts = path.metadata().ok().filter(|facts| facts.is_file())?;
            Some((facts.modified().ok()?, facts.len()))
        };
        let named = self.named.lock().expect("nothing panics with it");
        let layers = self.arguments.world.layers.iter().map(|(_, path)| path);
        [&self.arguments.rules]
            .into_iter()
            .chain(&self.arguments.input)
            .chain(layers)
            .chain(&*named)
            .map(stamp)
            .collect()
    }
}
