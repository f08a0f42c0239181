//! The `ca` command: the only part of the crate that touches the terminal or writes files.
//!
//! A command is a module with `Arguments` and `fn run(&Arguments) -> Result<Exit, Error>`, a variant of [`Command`]
//! and an arm in [`main`]. Commands share:
//!
//! - [`arguments`]: the flags that open a world, and those that limit a run
//! - [`terminal`]: standard output, messages and colour
//! - [`destination`]: files that are written whole or not at all
//! - [`monitor`]: progress, the time limit and Ctrl-C
//! - [`spool`]: inputs that are read more than once

mod commands;
mod support;

use self::commands::{check, completions, diff, explain, fmt, run, shipped, test, watch};
use self::support::terminal;
use crate::base::wording::escape;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::base::error::{Error, ErrorKind};

/// How many characters of a bad argument are echoed.
const ECHOED_CHARS: usize = 200;

/// Runs grid worlds from rule files
#[derive(Parser)]
#[command(name = "ca", bin_name = "ca", version)]
#[command(after_help = "Examples:
  ca list
  ca run day23 input.txt
  ca watch life glider.rle")]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

// Only the chosen command's arguments are built, which keeps start-up short. A doc comment on a struct of
// arguments would replace the summary given here, so those have plain comments.
#[derive(Subcommand)]
#[command(defer = true)]
enum Command {
    /// Print a rule file's reports, or its world after some steps
    #[command(after_help = run::EXAMPLES)]
    Run(Box<run::Arguments>),
    /// Play a world in the terminal, and reload its rules when they are saved
    #[command(after_help = watch::EXAMPLES)]
    Watch(watch::Arguments),
    /// List the shipped rules
    #[command(after_help = shipped::LIST_EXAMPLES)]
    List,
    /// Print the source of a shipped rule, or a rulestring as a rule file
    #[command(after_help = shipped::SHOW_EXAMPLES)]
    Show(shipped::Show),
    /// Start a rule file from a shipped rule or a rulestring
    #[command(after_help = shipped::NEW_EXAMPLES)]
    New(shipped::New),
    /// Put rule files in the one layout
    #[command(after_help = fmt::EXAMPLES)]
    Fmt(fmt::Arguments),
    /// Run the examples in rule files
    #[command(after_help = test::EXAMPLES)]
    Test(test::Arguments),
    /// Say why a cell did what it did in one step
    #[command(after_help = explain::EXAMPLES)]
    Explain(explain::Arguments),
    /// Show the first step at which two variants part, and how their reports differ
    #[command(after_help = diff::EXAMPLES)]
    Diff(diff::Arguments),
    /// Print the errors and warnings of rule files, without running them
    #[command(after_help = check::EXAMPLES)]
    Check(check::Arguments),
    /// Print a script that completes commands and flags in a shell
    #[command(after_help = completions::EXAMPLES)]
    Completions(completions::Arguments),
}

/// How the process ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Exit {
    Success = 0,
    /// A run failed or met a limit, or a comparison found a difference.
    Failure = 1,
    /// Wrong usage, a bad rule file, a bad input, or an output that cannot be written.
    Trouble = 2,
    Interrupted = 130,
}

impl Exit {
    /// Prints an error, and gives the exit that goes with it.
    fn with(error: &Error) -> Self {
        terminal::explain(&error.diagnostics);
        if matches!(error.kind(), ErrorKind::Run | ErrorKind::Limit) { Self::Failure } else { Self::Trouble }
    }

    /// Ends the process, from any thread.
    fn now(self) -> ! {
        std::process::exit(self as i32)
    }
}

/// Runs the command that this process was started with.
pub fn main() -> ExitCode {
    let outcome = match Cli::try_parse().map(|cli| cli.command) {
        Ok(Command::Run(arguments)) => run::run(&arguments),
        Ok(Command::Watch(arguments)) => watch::run(&arguments),
        Ok(Command::List) => shipped::list(),
        Ok(Command::Show(arguments)) => shipped::show(&arguments),
        Ok(Command::New(arguments)) => shipped::new(&arguments),
        Ok(Command::Fmt(arguments)) => fmt::run(&arguments),
        Ok(Command::Test(arguments)) => test::run(&arguments),
        Ok(Command::Explain(arguments)) => explain::run(&arguments),
        Ok(Command::Diff(arguments)) => diff::run(&arguments),
        Ok(Command::Check(arguments)) => check::run(&arguments),
        Ok(Command::Completions(arguments)) => completions::run(&arguments),
        Err(refusal) => refuse(refusal),
    };
    ExitCode::from(outcome.unwrap_or_else(|error| Exit::with(&error)) as u8)
}

/// Prints the help, the version, or what is wrong with the arguments.
fn refuse(refusal: clap::Error) -> Result<Exit, Error> {
    if !refusal.use_stderr() {
        terminal::print(|_| refusal.print())?;
        return Ok(Exit::Success);
    }
    // clap echoes a bad argument as it is, so it is given harmless ones to refuse in their place.
    let harmless = std::env::args_os().map(|argument| {
        let text = argument.to_string_lossy();
        let cut = text.char_indices().nth(ECHOED_CHARS).map(|(end, _)| format!("{}…", &text[..end]));
        escape(cut.as_deref().unwrap_or(&text))
    });
    match Cli::try_parse_from(harmless) {
        Err(again) if again.use_stderr() => drop(again.print()),
        _ => refusal.to_string().lines().for_each(terminal::note),
    }
    Ok(Exit::Trouble)
}

/// The error for a request that cannot be met.
fn usage(message: impl Into<String>) -> Error {
    Error::new(ErrorKind::Usage, message)
}
