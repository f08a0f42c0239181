//! `ca check`: a rule file's errors and warnings, without running it.

use std::path::PathBuf;

use crate::api::{Options, Rules, World};
use crate::base::Error;
use crate::cli::Exit;
use crate::cli::support::{arguments, rule_files, terminal};
use crate::lang::{analyse, check};
use crate::tools::example;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  ca check mine.rules
  ca check rules/")]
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
        let checked = analyse(&source, &options).checked.map_err(Error::rules)?;
        terminal::explain(&checked.warnings);
        example::read(&source)?;
        // An `input` block is read only when a world is made from it.
        if checked.program.input.is_some() {
            World::from_grid(&Rules::compile(source, options.settings.clone())?, None, &Options::default())?;
        }
        Ok(Exit::Success)
    }))
}
