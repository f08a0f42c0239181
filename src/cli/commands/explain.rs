//! `ca explain`: why one cell did what it did in one step.

use std::path::PathBuf;

use crate::api::{Options, load};
use crate::base::Error;
use crate::cli::Exit;
use crate::cli::support::arguments::{LimitFlags, WorldFlags, coordinates, steps};
use crate::cli::support::monitor::Monitor;
use crate::cli::support::terminal;
use crate::grid::geometry::Point;
use crate::tools::explain::{Explainer, Question};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  ca explain day23 input.txt --step 1 --cell 2,2
  ca explain life glider.rle --step 4 --cell -1,2
  ca explain day10 input.txt --step 0 --cell 3,1")]
pub struct Arguments {
    /// A rule file, a shipped rule's name, or a rulestring
    rules: PathBuf,
    /// A grid, a pattern or a save; `-` is standard input
    input: Option<PathBuf>,
    /// The step to explain, from 1; 0 is the top-level statements before any step [default: the next]
    #[arg(long, value_name = "N", value_parser = steps, allow_negative_numbers = true)]
    step: Option<u64>,
    /// The cell's column and row, which may be negative, then its z and w if it has them
    #[arg(long, value_name = "X,Y", value_parser = cell, allow_hyphen_values = true)]
    cell: Point,
    /// The rule to step [default: the first, or a save's own]
    #[arg(long, value_name = "NAME")]
    rule: Option<String>,
    #[command(flatten)]
    world: WorldFlags,
    #[command(flatten)]
    limits: LimitFlags,
}

fn cell(text: &str) -> Result<Point, String> {
    match text.split(',').count() {
        4 => coordinates(text, "3,-2,0,1"),
        3 => coordinates(text, "3,-2,1").map(|[x, y, z]| [x, y, z, 0]),
        _ => coordinates(text, "3,-2").map(|[x, y]| [x, y, 0, 0]),
    }
}

pub fn run(arguments: &Arguments) -> Result<Exit, Error> {
    let monitor = Monitor::start(arguments.limits, &arguments.world, |_| ());
    let options = Options { is_traced: true, ..monitor.over(arguments.world.options()) };
    let question = Question { step: arguments.step, cell: arguments.cell, rule: arguments.rule.as_deref() };
    let mut explainer = Explainer::new(question, &options);
    let request = arguments.world.request(&arguments.rules, arguments.input.as_deref(), &options);
    let outcome = load::open(&request, &mut explainer).and_then(|world| {
        terminal::explain(&world.warnings);
        explainer.follow(world)
    });
    monitor.stop();
    terminal::print_text(explainer)?;
    outcome.map(|()| Exit::Success)
}
