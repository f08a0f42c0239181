//! `ca check`: a rule file's errors and warnings, without running it.

use std::path::PathBuf;

use crate::api::options::Options;
use crate::api::rules::Rules;
use crate::api::world::World;
use crate::base::error::{Error, ErrorKind};
use crate::cli::Exit;
use crate::cli::support::arguments;
use crate::cli::support::rule_files;
use crate::cli::support::terminal;
use crate::lang::{analyse, check};
use crate::tools::example;

pub const EXAMPLES: &str = "Examples:
  ca check mine.rules
  ca check rules/";

#[derive(clap::Args)]
pub struct Arguments {
    /// Rule files, folders of them, shipped rules' names, or rulestrings
    #[arg(required = true)]
    rules: Vec<PathBuf>,
    /// Set a `param` of the rules (may be repeated)
    #[arg(long = "set", value_name = "NAME=VALUE", value_parser = arguments::setting)]
    settings: Vec<(String, String)>,
}

pub fn run(arguments: &Arguments) -> Result<Exit, Error> {
    let options = check::Options { settings: arguments.settings.clone(), lint: true, ..Default::default() };
    Ok(rule_files::each(&arguments.rules, |_, source| {
        let checked = analyse(&source, &options).checked;
        let checked = checked.map_err(|faults| Error::all(ErrorKind::Rules, faults))?;
        terminal::explain(&checked.warnings);
        example::read(&source)?;
        // An `input` block is read only when a world is made from it.
        if checked.program.input.is_some() {
            World::from_grid(&Rules::compile(source, options.settings.clone())?, None, &Options::default())?;
        }
        Ok(Exit::Success)
    }))
}
