//! `ca check`: a rule file's errors and warnings, without running it.

use std::path::PathBuf;

use serde_json::json;

use crate::base::Error;
use crate::cli::Exit;
use crate::cli::support::{arguments, remedy, rule_files, terminal};
use crate::lang::{analyse, check};
use crate::tools::check::{to_json, verdict, warnings};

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
    /// Print them as one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments) -> Result<Exit, Error> {
    let options = check::Options { settings: arguments.settings.clone(), lint: true, ..Default::default() };
    let (mut worst, mut all) = (Exit::Success, Vec::new());
    for file in rule_files::sources(&arguments.rules) {
        let (source, mut found, outcome) = match file {
            Ok((_, source)) => {
                let analysis = analyse(&source, &options);
                let outcome = verdict(&source, &analysis, &options.settings);
                (Some(source), warnings(&analysis).to_vec(), outcome)
            }
            Err(error) => (None, Vec::new(), Err(error)),
        };
        if let Err(error) = outcome {
            worst = worst.max(Exit::after(&error));
            found.extend(error.diagnostics);
        }
        match arguments.json {
            true => all.extend(found.iter().map(|found| to_json(found, source.as_ref(), remedy::word))),
            false => terminal::explain(&found),
        }
    }
    if arguments.json {
        terminal::print_text(format_args!("{}\n", json!({ "diagnostics": all })))?;
    }
    Ok(worst)
}
