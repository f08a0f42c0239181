//! `ca run`: carries out a rule file, or steps one of its rules and prints or writes the world.

mod export;
mod file;
mod printer;
mod series;

use std::mem::ManuallyDrop;
use std::num::NonZero;
use std::path::PathBuf;

use self::export::Exports;
use self::file::OutputFile;
use self::printer::Printer;
use self::series::Series;
use crate::api::world::Look;
use crate::api::{World, load};
use crate::base::{Budget, Error};
use crate::cli::Exit;
use crate::cli::support::arguments::{self, LimitFlags, WorldFlags};
use crate::cli::support::monitor::Monitor;
use crate::cli::support::terminal;
use crate::grid::geometry::Rect;
use crate::run::{Discard, Output};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  ca run day23 input.txt
  ca run day23 input.txt --steps 10 --window -3,-2,14,12
  ca run life glider.rle --steps 100 -o glider.gif
  ca run sir --series epidemic.png
  ca run life soup.rle --steps 1000 -o save.json")]
pub struct Arguments {
    /// A rule file, a shipped rule's name, or a rulestring
    rules: PathBuf,
    /// A grid, a pattern or a save; `-` is standard input
    input: Option<PathBuf>,
    /// Print the results as one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    stepping: Stepping,
    #[command(flatten)]
    world: WorldFlags,
    #[command(flatten)]
    limits: LimitFlags,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Stepping")]
#[command(group = clap::ArgGroup::new("shows_world").args(["steps", "output", "export"]).multiple(true))]
#[command(group = clap::ArgGroup::new("has_strides").args(["steps", "series"]).multiple(true))]
struct Stepping {
    /// Step one rule N times and print the world, in place of the reports
    #[arg(long, value_name = "N", value_parser = arguments::steps, allow_negative_numbers = true)]
    steps: Option<u64>,
    /// The rule to step [default: the first, or a save's own]
    #[arg(long, value_name = "NAME", requires = "steps")]
    rule: Option<String>,
    /// The rectangle to print; X and Y may be negative
    #[arg(long, value_name = "X,Y,W,H", requires = "shows_world", value_parser = arguments::window)]
    #[arg(allow_hyphen_values = true)]
    window: Option<Rect>,
    /// Print the world after every step
    #[arg(long, requires = "steps")]
    trace: bool,
    /// Print the step and the population in place of the rows
    #[arg(long, requires = "shows_world")]
    summary: bool,
    /// Write the world to a file: .json, .png, .gif, .rle, .cells, .mc, or else rows; without --steps, as the
    /// whole file leaves it
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Write a layer's numbers at the end, to a .csv or .npy file; `FILE.npz` takes all layers (may be repeated)
    #[arg(long, value_name = "NAME=FILE", value_parser = export::request)]
    export: Vec<export::Request>,
    /// Record the measures, or else the population, at each step: as CSV, or as a .svg or .png plot (may be repeated)
    #[arg(long, value_name = "FILE")]
    series: Vec<PathBuf>,
    /// The steps from one row of a series, or one frame of a trace or a picture, to the next [default: 1]
    #[arg(long, value_name = "N", requires = "has_strides", allow_negative_numbers = true)]
    #[arg(value_parser = arguments::positive::<NonZero<u64>>)]
    every: Option<NonZero<u64>>,
    /// How many of the steps come before the first frame of a trace, an animation or a diagram [default: 0]
    #[arg(long, value_name = "N", requires = "steps", value_parser = arguments::steps, allow_negative_numbers = true)]
    from: Option<u64>,
    /// The frames in each second of an animation, at most 50 [default: 10]
    #[arg(long, value_name = "N", value_parser = frame_rate, allow_negative_numbers = true)]
    fps: Option<f64>,
    /// The pixels along a cell's side in a picture [default: up to 16, to fit 800 pixels]
    #[arg(long, value_name = "N", requires = "shows_world", allow_negative_numbers = true)]
    #[arg(value_parser = arguments::positive::<NonZero<u32>>)]
    scale: Option<NonZero<u32>>,
    /// Paint cells as hexagons, each touching its `hex` neighbours
    #[arg(long)]
    hexagons: bool,
    /// Paint a line around each cell
    #[arg(long)]
    grid_lines: bool,
    /// Paint a world of one row at each step, one below another, in a .png
    #[arg(long, requires = "steps")]
    space_time: bool,
}

/// A GIF counts hundredths of a second in 16 bits, and browsers slow a frame of less than two.
fn frame_rate(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|rate| (0.01..=50.0).contains(rate)).ok_or("give a number from 0.01 to 50")
}

pub fn run(arguments: &Arguments) -> Result<Exit, Error> {
    let printer = Printer::new(arguments.json, Budget::new(arguments.world.options().max_memory));
    let outcome = carry_out(arguments, &printer);
    terminal::end_with_reader(false);
    let finished = printer.finish(outcome.as_ref().err());
    outcome.and_then(|exit| finished.map(|()| exit))
}

fn carry_out(arguments: &Arguments, printer: &Printer) -> Result<Exit, Error> {
    let stepping = &arguments.stepping;
    let mut file = OutputFile::open(arguments)?;
    let exports = Exports::open(arguments)?;
    let series = Series::open(arguments)?;
    let has_files = file.is_some() || !exports.is_empty() || !series.is_empty();
    terminal::end_with_reader(!has_files);
    // With `-o -`, the world takes the place of what the file prints.
    let prints_only_world = stepping.steps.is_none() && stepping.output.is_some() && file.is_none();
    let output: &mut dyn Output = if prints_only_world || exports.has_stdout() || series.has_stdout() {
        &mut Discard
    } else {
        &mut printer.clone()
    };
    let twin = printer.clone();
    let monitor = Monitor::start(arguments.limits, &arguments.world, move |error| {
        terminal::end_with_reader(false);
        drop(twin.finish(Some(error)));
    });
    let options = monitor.over(arguments.world.options());
    let request = arguments.world.request(&arguments.rules, arguments.input.as_deref(), &options);
    let opened = load::open(&request, output)?;
    terminal::explain(&opened.warnings);
    // The process is about to end, which frees memory faster than destructors do.
    let world: &mut World = &mut ManuallyDrop::new(opened);

    file.iter_mut().try_for_each(|file| file.prepare(world, &options))?;
    exports.prepare(world)?;
    let record = series.start(world, stepping.stride());
    if stepping.steps.is_none() {
        // A series is worth having however far it got.
        if record.is_some() {
            monitor.catch_interrupt(world, &options)?;
        }
        monitor.excuse(world.finish(output))?;
    }
    if stepping.steps.is_none() && stepping.output.is_none() && !has_files {
        if !printer.has_results() && !printer.is_json() && !world.rules.program.steppable.is_empty() {
            terminal::note("these rules report nothing; `--steps N` prints the world after N steps");
        }
        return Ok(Exit::Success);
    }
    let steps = stepping.steps.unwrap_or_default();
    if steps > 0 || stepping.rule.is_some() {
        terminal::explain(world.late_warning(world.rule_id(stepping.rule.as_deref())?).as_slice());
        terminal::explain(record.as_ref().and_then(|_| world.late_measure_warning()).as_slice());
    }
    world.rule = stepping.rule.clone().or(world.rule.take());
    monitor.expect(world, steps);
    if has_files {
        monitor.catch_interrupt(world, &options)?;
    }
    let (view, is_written) = (stepping.view(), file.is_some());
    let wrote = file.as_ref().map_or("its files".into(), |file| file.name.clone());
    match file {
        Some(file) => file.run(world, stepping, &monitor)?,
        None if stepping.trace => monitor
            .excuse(stepping.in_strides(world, false, &mut |world| printer.world(world, view, true)))?,
        None => monitor.excuse(stepping.at_once(world))?,
    }
    monitor.stop();
    // A file takes the place of the rows.
    let has_world = stepping.steps.is_some() || stepping.output.is_some() || !exports.is_empty();
    if !is_written && !stepping.trace && (stepping.output.is_some() || !has_files) {
        printer.world(world, view, false)?;
    } else if has_world && (is_written || !stepping.trace) && (stepping.summary || printer.is_json()) {
        printer.world(world, View::Summary, false)?;
    }
    exports.write(world, stepping.window)?;
    if let Some(record) = record {
        // The measures of the last step are still to be worked out.
        world.limit(Default::default());
        series.write(&record, world)?;
    }
    if !monitor.is_interrupted() {
        return Ok(Exit::Success);
    }
    terminal::note(&format!("interrupted at step {}, and wrote {wrote}", world.steps()));
    Ok(Exit::Interrupted)
}

/// How much of a world is printed.
#[derive(Clone, Copy)]
enum View {
    Summary,
    Rows(Option<Rect>),
}

impl Stepping {
    fn view(&self) -> View {
        if self.summary { View::Summary } else { View::Rows(self.window) }
    }

    fn at_once(&self, world: &mut World) -> Result<(), Error> {
        let outcome = world.step(self.steps.unwrap_or_default());
        // A copy shares the cells, and leaves behind the planes that were kept for the next step.
        *world = world.clone();
        outcome
    }

    /// Takes the steps, and looks at the world after each stride from the first frame on. That is at the start only
    /// if it `has_start`.
    fn in_strides(&self, world: &mut World, has_start: bool, look: &mut Look) -> Result<(), Error> {
        world.step(self.from.unwrap_or_default())?;
        let looks_first = has_start || self.from > Some(0);
        if looks_first {
            look(world)?;
        }
        if looks_first && self.shown_steps() == 0 {
            Ok(())
        } else {
            world.in_strides(self.shown_steps(), self.stride(), look)
        }
    }

    /// The steps after the first frame.
    fn shown_steps(&self) -> u64 {
        self.steps.unwrap_or_default() - self.from.unwrap_or_default()
    }

    fn stride(&self) -> u64 {
        self.every.map_or(1, NonZero::get)
    }
}
