//! `ca test`: runs the `example` blocks of rule files, and shows or rewrites the expectations that do not hold.

use std::path::{Path, PathBuf};

use crate::api::Rules;
use crate::base::{Diagnostic, Error, ErrorKind, Source, counted, escape};
use crate::cli::Exit;
use crate::cli::support::arguments::{LimitFlags, WorldFlags};
use crate::cli::support::monitor::Monitor;
use crate::cli::support::side_by_side::SideBySide;
use crate::cli::support::{remedy, rule_files, terminal};
use crate::grid::geometry::{ORIGIN, Point, Rect};
use crate::tools::example::{self, Example, Mismatch, Outcome, Step};

#[derive(clap::Args)]
#[command(mut_arg("settings", |flag| flag.hide(true)), mut_arg("seed", |flag| flag.hide(true)))]
#[command(mut_arg("layers", |flag| flag.hide(true)))]
#[command(mut_arg("max_steps", |flag| flag.default_value("1000000").help("The most steps that an example may take")))]
#[command(mut_arg("timeout", |flag| flag.default_value("60").help("The longest that an example may take")))]
#[command(after_help = "Examples:
  ca test day23
  ca test rules/ --engine reference
  ca test --update elves.rules")]
pub struct Arguments {
    /// Rule files, folders to search for them, or shipped rules
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Rewrite the expectations to match what the rules do
    #[arg(long)]
    update: bool,
    #[command(flatten)]
    world: WorldFlags,
    #[command(flatten)]
    limits: LimitFlags,
}

pub fn run(arguments: &Arguments) -> Result<Exit, Error> {
    if !arguments.world.layers.is_empty() {
        return Err(Error::usage("an example has its own input, so `ca test` takes no `--layer`"));
    } else if !arguments.world.settings.is_empty() || arguments.world.options().seed.is_some() {
        let error = Error::usage("an example states its own params and seed");
        return Err(error.with_hint("write `set NAME = VALUE` or `seed N` in it"));
    }
    Ok(rule_files::each(&arguments.paths, |path, source| test_file(arguments, path, source)))
}

fn test_file(arguments: &Arguments, path: &Path, source: Source) -> Result<Exit, Error> {
    let rules = Rules::compile(source, Vec::new())?;
    let (source, examples) = (&*rules.source, example::read(&rules.source)?);
    let monitor = |example: &Example| {
        let last_words =
            format!("{}: {} met a limit within a step, so testing ends", source.name, example.name);
        Monitor::start(arguments.limits, &arguments.world, move |_| terminal::note(&last_words))
    };
    let run = |example| {
        let monitor = monitor(example);
        (example, example.run(&rules, &monitor.over(arguments.world.options())))
    };
    let outcomes: Vec<(&Example, Outcome)> = examples.iter().map(run).collect();

    let (mut exit, mut failures) = (Exit::Success, 0);
    for (example, outcome) in &outcomes {
        let verdict = judge(source, example, outcome, arguments.update)?;
        (exit, failures) = (exit.max(verdict), failures + usize::from(verdict != Exit::Success));
    }
    let all = counted(examples.len() as u64, "example");
    let summary = match (examples.len(), failures) {
        (0, _) => "no example".into(),
        (_, 0)
            if arguments.update
                && let (text, count @ 1..) = example::update(&source.text, &outcomes) =>
        {
            let updated = Source { name: source.name.clone(), text };
            example::read(&updated)
                .map_err(|error| error.with_hint("this is the updated text, which was not written"))?;
            rule_files::rewrite(path, source, &updated.text)?;
            format!("{} updated", counted(count as u64, "expectation"))
        }
        (_, 0) => format!("{all} passed"),
        _ if arguments.update => format!("{failures} of {all} failed, so nothing was updated"),
        _ => format!("{failures} of {all} failed"),
    };
    terminal::print_text(format_args!("{}: {summary}\n", escape(&source.name)))?;
    Ok(exit)
}

/// Prints what is wrong with an example, except what an update is about to put right.
fn judge(source: &Source, example: &Example, outcome: &Outcome, is_updating: bool) -> Result<Exit, Error> {
    let mut exit = Exit::Success;
    for mismatch in
        outcome.mismatches.iter().filter(|mismatch| !is_updating || matches!(mismatch, Mismatch::Missing(_)))
    {
        let (label, grids) = match mismatch {
            Mismatch::Rows(step, found) => compare_rows(step, found),
            _ => Default::default(),
        };
        let fault = example.fault(source, outcome, mismatch, &label).render(true, remedy::word);
        terminal::print_styled(&format!("{fault}\n\n{grids}"))?;
        exit = Exit::Failure;
    }
    if let Some(error) = &outcome.error {
        if matches!(error.kind(), ErrorKind::Rules | ErrorKind::Usage) {
            return Ok(Exit::with(error));
        }
        terminal::print_styled(&(error.render(true, remedy::word) + "\n\n"))?;
        return Ok(Exit::Failure);
    }
    if example.expects_nothing() && (!is_updating || outcome.reports.is_empty()) {
        let hint = if outcome.reports.is_empty() {
            "add `step 1 { }`, and `ca test --update` fills in the rows"
        } else {
            "`ca test --update` adds its reports"
        };
        let warning = Diagnostic::warning(format!("{} expects nothing", example.name));
        terminal::explain(&[warning.at(source, example.keyword(), "").with_hint(hint)]);
    }
    Ok(exit)
}

/// A few words on how the rows differ, and both sets side by side. They are lined up at the top left.
fn compare_rows(step: &Step, found: &[String]) -> (String, String) {
    let sides: [Vec<Vec<char>>; 2] = [
        step.picture.rows.iter().map(|row| row.value.chars().collect()).collect(),
        found.iter().map(|row| row.chars().collect()).collect(),
    ];
    let sizes =
        sides.each_ref().map(|rows| (rows.iter().map(Vec::len).max().unwrap_or(0) as i64, rows.len() as i64));
    let whole = Rect::flat(0, 0, sizes[0].0.max(sizes[1].0).max(1), sizes[0].1.max(sizes[1].1));
    let character = |side: usize, [x, y, ..]: Point| {
        sides[side].get(y as usize).and_then(|row| row.get(x as usize)).copied().unwrap_or(' ')
    };
    let differs =
        |cell: Point| character(0, cell) != character(1, cell) || cell[1] >= sizes[0].1.min(sizes[1].1);
    let different = || whole.cells().filter(|&cell| differs(cell));
    let label = match sizes {
        [(_, 0), _] => "no rows are expected; `ca test --update` fills them in".into(),
        [(a, b), (c, d)] if (a, b) != (c, d) => format!("expected {a} by {b} cells, found {c} by {d}"),
        _ => format!("in {}", counted(different().count() as u64, "cell")),
    };
    let grids = SideBySide {
        titles: ["expected", "found"],
        whole,
        character: &character,
        differs: &differs,
        first: different().next().unwrap_or(ORIGIN),
        spread: different().fold(Rect::EMPTY, |spread, cell| spread.hull(&Rect::cell(cell))),
    };
    (label, grids.draw() + "\n")
}
