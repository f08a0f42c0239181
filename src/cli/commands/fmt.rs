//! `ca fmt`: puts rule files in the one layout.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};

use crate::base::{Error, Source, escape};
use crate::cli::Exit;
use crate::cli::support::{rule_files, terminal};
use crate::lang::fmt::format;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  ca fmt elves.rules
  ca fmt --check rules/
  ca fmt - < elves.rules")]
pub struct Arguments {
    /// Rule files, or folders to search for them; `-` formats standard input to standard output
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Write nothing, name each file that would change, and exit 1 if there is one
    #[arg(long)]
    check: bool,
}

pub fn run(arguments: &Arguments) -> Result<Exit, Error> {
    Ok(rule_files::each(&arguments.files, |path, source| format_file(path, &source, arguments.check)))
}

fn format_file(path: &Path, source: &Source, only_checks: bool) -> Result<Exit, Error> {
    let text = format(source).map_err(Error::rules)?;
    if only_checks && text != source.text {
        let same = text.split('\n').zip(source.text.split('\n')).take_while(|(new, old)| new == old).count();
        let line = (same + 1).min(source.text.lines().count());
        terminal::print_text(format_args!("{}:{line}: not formatted\n", escape(&source.name)))?;
        return Ok(Exit::Failure);
    }
    if path == Path::new("-") && !only_checks {
        // An editor needs every character back, but a terminal must not be steered by one.
        let shown = || text.split('\n').map(escape).collect::<Vec<_>>().join("\n");
        terminal::print_text(if std::io::stdout().is_terminal() { shown() } else { text })?;
    } else if text != source.text {
        rule_files::rewrite(path, source, &text)?;
    }
    Ok(Exit::Success)
}
