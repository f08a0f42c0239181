//! The `ca` command: the only part of the crate that touches the terminal or writes files.
//!
//! A command is a module with `Arguments` and `fn run(&Arguments) -> Result<Exit, Error>`, a variant of [`Command`]
//! and an arm in [`main`]. What commands share is in [`support`].

mod commands;
mod support;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use self::commands::{
    check, completions, diff, explain, fmt, lsp, objects, run, shipped, sweep, test, watch,
};
use self::support::terminal;
use crate::base::{Error, ErrorKind, escape, shorten};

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
    Run(Box<run::Arguments>),
    /// Play a world in the terminal, and reload its rules when they are saved
    Watch(watch::Arguments),
    /// Run every combination of some params and seeds, and make a table of the reports
    Sweep(Box<sweep::Arguments>),
    /// List the shipped rules
    #[command(after_help = shipped::LIST_EXAMPLES)]
    List,
    /// Print the source of a shipped rule, or a rulestring as a rule file
    Show(shipped::Show),
    /// Start a rule file from a shipped rule or a rulestring
    New(shipped::New),
    /// Put rule files in the one layout
    Fmt(fmt::Arguments),
    /// Run the examples in rule files
    Test(test::Arguments),
    /// Say why a cell did what it did in one step
    Explain(explain::Arguments),
    /// Show the first step at which two variants part, and how their reports differ
    Diff(diff::Arguments),
    /// Say whether a pattern dies, is still, oscillates or moves
    #[command(after_help = objects::IDENTIFY_EXAMPLES)]
    Identify(objects::Arguments),
    /// Run a pattern until it has settled, and count its objects
    #[command(after_help = objects::CENSUS_EXAMPLES)]
    Census(objects::Arguments),
    /// Print the errors and warnings of rule files, without running them
    Check(check::Arguments),
    /// Serve an editor, as a language server
    Lsp(lsp::Arguments),
    /// Print a script that completes commands and flags in a shell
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
        Self::after(error)
    }

    /// The exit that goes with an error.
    fn after(error: &Error) -> Self {
        if matches!(error.kind(), ErrorKind::Run | ErrorKind::Limit) { Self::Failure } else { Self::Trouble }
    }

    /// Ends the process, from any thread.
    fn now(self) -> ! {
        let _no_more_drafts = support::destination::discard_draft();
        std::process::exit(self as i32)
    }
}

/// Runs the command that this process was started with.
pub fn main() -> ExitCode {
    // Once this is caught, a file that outgrows `ulimit -f` fails as on a full disk, and does not kill the process.
    #[cfg(unix)]
    let _ = signal_hook::flag::register(signal_hook::consts::SIGXFSZ, Default::default());
    let outcome = match Cli::try_parse().map(|cli| cli.command) {
        Ok(Command::Run(arguments)) => run::run(&arguments),
        Ok(Command::Watch(arguments)) => watch::run(&arguments),
        Ok(Command::Sweep(arguments)) => sweep::run(&arguments),
        Ok(Command::List) => shipped::list(),
        Ok(Command::Show(arguments)) => shipped::show(&arguments),
        Ok(Command::New(arguments)) => shipped::new(&arguments),
        Ok(Command::Fmt(arguments)) => fmt::run(&arguments),
        Ok(Command::Test(arguments)) => test::run(&arguments),
        Ok(Command::Explain(arguments)) => explain::run(&arguments),
        Ok(Command::Diff(arguments)) => diff::run(&arguments),
        Ok(Command::Identify(arguments)) => objects::identify(&arguments),
        Ok(Command::Census(arguments)) => objects::census(&arguments),
        Ok(Command::Check(arguments)) => check::run(&arguments),
        Ok(Command::Lsp(arguments)) => lsp::run(&arguments),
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
    let harmless = std::env::args_os().map(|it| escape(&shorten(&it.to_string_lossy(), ECHOED_CHARS)));
    match Cli::try_parse_from(harmless) {
        Err(again) if again.use_stderr() => drop(again.print()),
        _ => refusal.to_string().lines().for_each(terminal::note),
    }
    Ok(Exit::Trouble)
}
