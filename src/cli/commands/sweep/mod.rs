//! `ca sweep`: carries out a rule file for every combination of some params and seeds, and makes a table of its reports.
//!
//! The [`plan`] numbers the runs, the [`crew`] makes them on every thread, and this thread puts their rows in the
//! [`table`], which the [`journal`] keeps on disk as it grows.

mod chart;
mod crew;
mod journal;
mod plan;
mod table;

use std::collections::{BTreeMap, VecDeque};
use std::num::NonZero;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use self::journal::Journal;
use self::plan::Plan;
use self::table::{Outcome, Table};
use crate::api::Options;
use crate::api::load::Model;
use crate::base::{Error, counted, quote};
use crate::cli::Exit;
use crate::cli::support::arguments::{self, LimitFlags, WorldFlags};
use crate::cli::support::destination::Destination;
use crate::cli::support::{monitor, terminal};
use crate::formats::plot;
use crate::run::limits::Limits;

/// How often the progress bar is drawn, and Ctrl-C is looked for.
const TICK: Duration = Duration::from_millis(100);
const BAR_CHARS: usize = 24;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  ca sweep percolation --vary p=0.5..0.7/9 --vary size=64,128 --seeds 20 -o out.csv
  ca sweep ising --vary T=1.5..3/16 --seeds 4 -o ising.csv --plot ising.png")]
#[command(mut_arg("seed", |it| it.help("The first seed [default: 0]")))]
pub struct Arguments {
    /// A rule file, a shipped rule's name, or a rulestring
    rules: PathBuf,
    /// A grid, a pattern or a save; `-` is standard input
    input: Option<PathBuf>,
    /// The values of a `param`: `64,128`, `1..8`, or `0.5..0.7/9` for nine with both ends (may be repeated)
    #[arg(long, value_name = "NAME=VALUES", value_parser = variation)]
    vary: Vec<(String, String)>,
    /// How many seeds each combination is run with
    #[arg(long, value_name = "N", default_value = "1", allow_negative_numbers = true)]
    #[arg(value_parser = arguments::positive::<NonZero<u64>>)]
    seeds: NonZero<u64>,
    /// The CSV file to write. If it has rows of this sweep, only the other runs are made
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    /// Replace that file, whatever it holds
    #[arg(long)]
    overwrite: bool,
    /// Draw each report's mean and standard deviation against the first --vary, as .svg or .png
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
    #[command(flatten)]
    world: WorldFlags,
    #[command(flatten)]
    limits: LimitFlags,
}

fn variation(text: &str) -> Result<(String, String), &'static str> {
    arguments::setting(text).map_err(|_| "give a name and its values, as in `size=64,128` or `p=0.5..0.7/9`")
}

pub fn run(arguments: &Arguments) -> Result<Exit, Error> {
    let (destination, picture) = arguments.destinations()?;
    let LimitFlags { max_steps, max_passes, timeout } = arguments.limits;
    let options = Options {
        limits: Limits { max_steps, max_passes, timeout, observer: None },
        ..arguments.world.options()
    };
    let model =
        Model::read(&arguments.world.request(&arguments.rules, arguments.input.as_deref(), &options))?;
    let plan = Arc::new(Plan::new(&model, &arguments.vary, arguments.seeds.get())?);
    picture.iter().try_for_each(|_| chart::test_room(&plan))?;
    terminal::explain(&[&model.warnings[..], &crew::try_out(&model, &plan)?].concat());

    let mut table = Table::new(plan.clone());
    let open = |path| Journal::open((&arguments.output, path), arguments.overwrite, &model, &mut table);
    let mut journal = destination.file().map(open).transpose()?;
    let missing: VecDeque<usize> = table.missing().collect();
    if let kept @ 1.. = plan.runs() - missing.len() {
        let name = quote(&arguments.output.to_string_lossy());
        terminal::note(&format!("{name} already has {kept} of {}", counted(plan.runs(), "run")));
    }
    let (title, interrupted) = (model.rules.short_name(), Arc::new(AtomicBool::new(false)));
    let flag = interrupted.clone();
    monitor::on_interrupt(move || flag.store(true, Relaxed))?;
    let outcomes = crew::start(model, plan.clone(), missing.iter().copied().collect())?;
    let collected = collect(&outcomes, missing, &interrupted, &mut table, journal.as_mut());
    terminal::erase_status();
    collected?;
    match journal {
        Some(journal) => journal.finish(&table),
        None => destination.write(|out| table.write(out)),
    }?;

    if let left @ 1.. = table.missing().count() {
        let advice = if arguments.output.is_file() { "; the same command makes the rest" } else { "" };
        terminal::note(&format!(
            "interrupted with {} of {}{advice}",
            plan.runs() - left,
            counted(plan.runs(), "run")
        ));
        return Ok(Exit::Interrupted);
    }
    let failures = table.errors().count();
    if let Some(first) = table.errors().next() {
        terminal::note(&format!(
            "{failures} of {} failed; the first with: {first}",
            counted(plan.runs(), "run")
        ));
    } else if table.reports.is_empty() {
        terminal::note(
            "these rules report nothing, so the table has no results; add a line such as `report cells = count(…)`",
        );
    }
    if let Some((destination, format)) = picture {
        match chart::of(&table, &title) {
            Some(plot) => destination.write(|out| plot.write(format, out))?,
            None if failures > 0 => terminal::note("there is nothing to plot"),
            None => return Err(Error::usage("no report is a number or a bool, so there is nothing to plot")),
        }
    }
    Ok(if failures > 0 { Exit::Failure } else { Exit::Success })
}

impl Arguments {
    /// Tests that the table and the plot can be written.
    fn destinations(&self) -> Result<(Destination, Option<(Destination, plot::Format)>), Error> {
        let inputs =
            || [&self.rules].into_iter().chain(&self.input).chain(self.world.layers.iter().map(|it| &it.1));
        let ending = self.output.extension().unwrap_or_default().to_ascii_lowercase();
        if let Some(ending @ ("svg" | "png" | "json" | "xlsx" | "gz" | "rules")) = ending.to_str() {
            let error = Error::usage(format!("`-o` writes a CSV table, and not a `.{ending}` file"));
            return Err(error.with_hint("`-o FILE.csv` writes the rows, and `--plot FILE.png` draws them"));
        }
        let picture = self.plot.as_ref().map(|path| {
            let format = plot::Format::of(path)
                .ok_or_else(|| Error::usage("`--plot` writes a `.svg` or a `.png` file"))?;
            Ok::<_, Error>((Destination::apart(path, inputs(), [&self.output])?, format))
        });
        Ok((Destination::apart(&self.output, inputs(), [])?, picture.transpose()?))
    }
}

/// Takes in the runs until none is `awaited`, or until Ctrl-C. They join the table in the plan's order, so that its
/// columns do not depend on which thread is quickest.
fn collect(
    outcomes: &Receiver<(usize, Outcome)>,
    mut awaited: VecDeque<usize>,
    interrupted: &AtomicBool,
    table: &mut Table,
    mut journal: Option<&mut Journal>,
) -> Result<(), Error> {
    let (started, wanted, shows_progress) =
        (Instant::now(), awaited.len(), terminal::is_screen(&std::io::stderr()));
    let (mut early, mut shown) = (BTreeMap::new(), started);
    while !awaited.is_empty() && !interrupted.load(Relaxed) {
        match outcomes.recv_timeout(TICK) {
            Err(RecvTimeoutError::Disconnected) => panic!("the sweep's threads ended early"),
            outcome => early.extend(outcome),
        }
        while let Some((run, outcome)) = awaited.front().and_then(|run| early.remove_entry(run)) {
            awaited.pop_front();
            table.add(run, outcome);
            journal.iter_mut().try_for_each(|journal| journal.add(table, run))?;
        }
        if shows_progress && shown.elapsed() >= TICK {
            let left = awaited.len() - early.len();
            terminal::show_status(
                &progress(table.plan.runs(), left, wanted - left, started.elapsed()),
                || true,
            );
            shown = Instant::now();
        }
    }
    early.extend(outcomes.try_iter());
    early.into_iter().for_each(|(run, outcome)| table.add(run, outcome));
    Ok(())
}

/// A bar, for a sweep that has `made` some runs in this much time.
fn progress(runs: usize, left: usize, made: usize, elapsed: Duration) -> String {
    let bar = "#".repeat(BAR_CHARS * (runs - left) / runs);
    let estimate = match (elapsed.as_secs_f64() * left as f64 / made as f64) as u64 {
        _ if made == 0 => String::new(),
        seconds @ ..120 => format!(", {seconds} s left"),
        seconds => format!(", {} min left", seconds / 60),
    };
    format!("[{bar:-<BAR_CHARS$}] {} of {runs} runs{estimate}", runs - left)
}
