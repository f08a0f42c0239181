//! Where the viewer's world comes from, so that it can be made again when a file changes.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use super::Arguments;
use crate::api::options::Options;
use crate::api::world::World;
use crate::base::error::Error;
use crate::cli::support::arguments::WorldFlags;
use crate::cli::support::spool::Spool;
use crate::run::{Discard, Observer};

#[derive(Clone)]
pub struct Origin {
    rules: PathBuf,
    input: Option<Arc<Spool>>,
    pub rule: Option<String>,
    flags: WorldFlags,
}

/// When each file was last changed, and its length.
pub type Stamps = Vec<Option<(SystemTime, u64)>>;

impl Origin {
    pub fn new(arguments: &Arguments) -> Result<Self, Error> {
        let Arguments { rules, input, rule, world, .. } = arguments;
        let input = input.as_deref().map(Spool::of).transpose()?.map(Arc::new);
        Ok(Self { rules: rules.clone(), input, rule: rule.clone(), flags: world.clone() })
    }

    pub fn open(&self, observer: Arc<dyn Observer>) -> Result<World, Error> {
        let options = Options { observer: Some(observer), ..self.flags.options() };
        let mut opened =
            self.flags.open(&self.rules, self.input.as_deref().map(Spool::path), &options, &mut Discard);
        self.input.iter().for_each(|input| input.rename(&mut opened));
        let world = opened?;
        if self.rule.is_some() || world.rule.is_some() {
            world.rule_id(self.rule.as_deref())?;
        }
        Ok(world)
    }

    pub fn stamps(&self) -> Stamps {
        let stamp = |path: &Path| {
            let facts = path.metadata().ok().filter(|facts| facts.is_file())?;
            Some((facts.modified().ok()?, facts.len()))
        };
        [&*self.rules].into_iter().chain(self.input.as_deref().map(Spool::path)).map(stamp).collect()
    }
}
