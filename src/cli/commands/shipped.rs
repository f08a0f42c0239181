//! `ca list`, `ca show` and `ca new`: the shipped rules, and variants that start from them.

use std::io::IsTerminal;
use std::path::PathBuf;

use crate::api::{load, shipped};
use crate::base::{Error, escape, quote};
use crate::cli::Exit;
use crate::cli::support::{destination, terminal};

pub const LIST_EXAMPLES: &str = "Examples:
  ca list
  ca list | grep -i elves";

#[derive(clap::Args)]
#[command(after_help = "Examples:
  ca show day23
  ca show B36/S23")]
pub struct Show {
    /// A shipped rule's name, or a rulestring
    name: PathBuf,
}

#[derive(clap::Args)]
#[command(after_help = "Examples:
  ca new elves.rules --from day23
  ca new highlife.rules --from B36/S23")]
pub struct New {
    /// The rule file to create, which must not exist
    file: PathBuf,
    /// The shipped rule, rulestring or rule file to start from
    #[arg(long, value_name = "NAME", default_value = "life")]
    from: PathBuf,
}

pub fn list() -> Result<Exit, Error> {
    let width = shipped::ALL.iter().map(|rule| rule.name.len()).max().unwrap_or_default();
    terminal::print(|out| {
        shipped::ALL.iter().try_for_each(|rule| {
            // A script gets one line for each rule, and nothing else.
            let group = shipped::GROUPS.iter().position(|group| group.0 == rule.name);
            if let Some(group) = group.filter(|_| std::io::stdout().is_terminal()) {
                writeln!(out, "{}{}:", if group == 0 { "" } else { "\n" }, shipped::GROUPS[group].1)?;
            }
            writeln!(out, "{:width$}  {}", rule.name, rule.description())
        })
    })?;
    Ok(Exit::Success)
}

pub fn show(arguments: &Show) -> Result<Exit, Error> {
    let text = load::rule_source(&arguments.name)?.text;
    terminal::print_text(text.split('\n').map(escape).collect::<Vec<_>>().join("\n"))?;
    Ok(Exit::Success)
}

pub fn new(arguments: &New) -> Result<Exit, Error> {
    if arguments.file.as_os_str() == "-" {
        return Err(Error::usage("`ca new` needs a file's name")
            .with_hint("`ca show NAME` prints to standard output"));
    }
    // A variant does not go by the names of its original.
    let original = load::rule_source(&arguments.from)?.text;
    let text: String = original.split_inclusive('\n').filter(|line| !line.starts_with("known as ")).collect();
    destination::create(&arguments.file, text.as_bytes())?;
    if terminal::is_screen(&std::io::stderr()) {
        let name = quote(&arguments.file.to_string_lossy());
        terminal::note(&format!("wrote {name}; `ca watch` shows each change as you save it"));
    }
    Ok(Exit::Success)
}
