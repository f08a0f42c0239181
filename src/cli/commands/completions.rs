//! `ca completions`.

use clap::CommandFactory;
use clap_complete::Shell;

use crate::base::Error;
use crate::cli::support::terminal;
use crate::cli::{Cli, Exit};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  source <(ca completions bash)
  ca completions fish > ~/.config/fish/completions/ca.fish")]
pub struct Arguments {
    /// The shell that is to read the script
    shell: Shell,
}

pub fn run(arguments: &Arguments) -> Result<Exit, Error> {
    // The generator panics if a write fails, so it writes to memory.
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut Cli::command(), "ca", &mut script);
    terminal::print(|out| out.write_all(&script))?;
    Ok(Exit::Success)
}
