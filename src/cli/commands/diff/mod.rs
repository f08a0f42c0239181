//! `ca diff`: where two variants of a rule part on one input, and how their reports differ.
//!
//! It makes two comparisons, each from the set-up. First it steps one rule of each side by side, as `--steps` does,
//! until their [`cells`] differ. Then it carries out each file, as `ca run` does, for its [`reports`].

mod cells;
mod open;
mod reports;

use std::path::PathBuf;
use std::time::{Duration, Instant};

use self::cells::{Basis, Difference};
use self::reports::Results;
use crate::api::World;
use crate::base::{Error, ErrorKind, counted, escape};
use crate::cli::Exit;
use crate::cli::support::arguments::{LimitFlags, WorldFlags};
use crate::cli::support::monitor::Monitor;
use crate::cli::support::side_by_side::SideBySide;
use crate::cli::support::{remedy, terminal};
use crate::engine::beyond;
use crate::grid::geometry::Rect;
use crate::run::limits::Limits;

const DEFAULT_STEPS: u64 = 10_000;
/// Steps alone do not bound the work on a large or growing world. So by default, stepping also ends once this much
/// has been compared, which takes about a second and is the same on every machine.
const DEFAULT_BYTES: u64 = 128 << 20;
/// For a step or a `settle` that never ends.
const DEFAULT_TIME: Duration = Duration::from_secs(10);

#[derive(clap::Args)]
#[command(mut_arg("max_steps", |flag| flag.help("The most steps to take each variant [default: 10000]")))]
#[command(mut_arg("timeout", |flag| {
    flag.help("The longest to step both, and to run each [default: 10, or none with --max-steps]")
}))]
#[command(after_help = "Examples:
  ca diff day23 elves.rules input.txt
  ca diff life B36/S23 soup.rle --max-steps 500")]
pub struct Arguments {
    /// A rule file, a shipped rule's name, or a rulestring
    rules_a: PathBuf,
    /// The variant to compare it with
    rules_b: PathBuf,
    /// A grid, a pattern or a save; `-` is standard input
    input: Option<PathBuf>,
    /// The rule to step in both [default: the first of each]
    #[arg(long, value_name = "NAME")]
    rule: Option<String>,
    #[command(flatten)]
    world: WorldFlags,
    #[command(flatten)]
    limits: LimitFlags,
}

pub fn run(arguments: &Arguments) -> Result<Exit, Error> {
    Ok(diff(arguments).unwrap_or_else(|error| failure(&error)))
}

/// Exit 1 says that the variants differ, so no error may give it.
fn failure(error: &Error) -> Exit {
    Exit::with(error).max(Exit::Trouble)
}

fn diff(arguments: &Arguments) -> Result<Exit, Error> {
    let monitor = Monitor::start(LimitFlags::default(), &arguments.world, |error| failure(error).now());
    let LimitFlags { max_steps, max_passes, timeout } = arguments.limits;
    let bytes = if max_steps.is_none() && timeout.is_none() { DEFAULT_BYTES } else { u64::MAX };
    let timeout = timeout.or(max_steps.is_none().then_some(DEFAULT_TIME));
    let steps = max_steps.unwrap_or(DEFAULT_STEPS);
    let mut options = monitor.over(arguments.world.options());
    options.limits = Limits { max_passes, timeout, ..options.limits };
    let worlds = open::worlds(arguments, &options)?;
    let copy = |side: usize, max_steps: Option<u64>| {
        let mut world = worlds[side].clone();
        world.limit(Limits { max_steps, ..options.limits.clone() });
        world
    };
    let names = [&arguments.rules_a, &arguments.rules_b].map(|path| escape(&path.to_string_lossy()));
    let names = names.each_ref().map(String::as_str);

    let (worlds_agree, text) =
        step_both([0, 1].map(|side| copy(side, None)), arguments.rule.as_deref(), (steps, bytes), names)?;
    terminal::print_styled(&text)?;
    let finish = |side: usize| {
        let deadline = timeout.and_then(|timeout| Instant::now().checked_add(timeout));
        Results::of(copy(side, Some(steps)), deadline)
    };
    let results = [finish(0)?, finish(1)?];
    monitor.stop();
    let (verdict, text) = reports::compare(results.each_ref(), names);
    terminal::print_styled(&format!("\n{text}"))?;
    Ok(if worlds_agree { verdict } else { Exit::Failure })
}

/// Whether the worlds agree for so many steps or bytes, and the text that says so. One without a rule stays as it is.
fn step_both(
    mut worlds: [World; 2],
    rule: Option<&str>,
    (steps, most_bytes): (u64, u64),
    names: [&str; 2],
) -> Result<(bool, String), Error> {
    if rule.is_some() {
        worlds.iter().try_for_each(|world| world.rules.rule(rule).map(drop))?;
    }
    let has_rule = |world: &World| !world.rules.program.steppable.is_empty();
    let basis = Basis::of(worlds.each_ref())?;
    let (mut step, mut bytes) = (worlds[0].steps(), 0);
    let last = step.saturating_add(steps);
    loop {
        if let Some(difference) = basis.compare(worlds.each_ref(), &mut bytes)? {
            let place = parting(&worlds, &difference, names)?;
            return Ok((false, format!("The worlds part at step {step}, {place}")));
        }
        if !worlds.iter().any(has_rule) {
            return Ok((true, "The worlds agree after the set-up, and neither has a rule to step.\n".into()));
        }
        let so_far = || format!("The worlds agree up to step {step}");
        if step == last || bytes > most_bytes {
            let advice = "`--max-steps` sets how many are";
            return Ok((true, format!("{}. Later steps were not compared; {advice}.\n", so_far())));
        }
        let errors = worlds.each_mut().map(|world| world.advance(rule, u64::from(has_rule(world))).err());
        let errors = errors.each_ref().map(Option::as_ref);
        if let Some(limit) = errors.into_iter().flatten().find(|error| error.kind() == ErrorKind::Limit) {
            return Ok((true, format!("{}. Later steps were not compared: {}\n", so_far(), reason(limit))));
        }
        if errors.iter().any(Option::is_some) {
            let agree = end_alike(errors);
            let heading = if agree {
                format!("{}, and then both fail", so_far())
            } else {
                format!("The worlds part at step {}", step + 1)
            };
            return Ok((agree, format!("{heading}.\n\n{}", endings(errors, names))));
        }
        step += 1;
    }
}

/// Says where two worlds differ, as the end of a sentence and a picture.
fn parting(worlds: &[World; 2], difference: &Difference, names: [&str; 2]) -> Result<String, Error> {
    let frames = [worlds[0].frame()?, worlds[1].frame()?];
    let whole = frames[0].bounds.hull(&frames[1].bounds);
    let (extent, first, spread) = match difference.cells() {
        Some(cells) => {
            let (first, _) = cells.cells().next().expect("unequal sheets on one background differ in a cell");
            (counted(cells.count(), "cell"), first, cells.bounds())
        }
        None => {
            let endless = worlds.iter().map(|world| world.grid()).max_by_key(|grid| grid.shape.is_endless());
            let first = beyond(&endless.expect("there are two worlds"), &difference.bounds());
            ("the background".into(), first, whole.hull(&Rect::cell(first)))
        }
    };
    let mut text = format!("in {extent}.\n");
    if let Some((what, [a, b])) = difference.at(first, &worlds[0].rules.program) {
        let cell = worlds[0].cell_name(first);
        text += &format!("At {cell}, {what} is {a} in {} and {b} in {}.\n", names[0], names[1]);
    }
    let character = |side: usize, cell| {
        if frames[side].grid.extent().contains(cell) { frames[side].glyph(cell).character } else { ' ' }
    };
    let (character, differs) = (&character, &|cell| difference.holds_at(cell));
    let grids = SideBySide { titles: names, whole, character, differs, first, spread };
    Ok(format!("{text}\n{}", grids.draw()))
}

/// Whether two runs both finished, both met a limit, or both failed for one reason.
fn end_alike(errors: [Option<&Error>; 2]) -> bool {
    let [a, b] = errors.map(|error| {
        error.map(|error| (error.kind() != ErrorKind::Limit).then(|| &error.diagnostics[0].message))
    });
    a == b
}

/// Says how each run ended, unless it finished.
fn endings(errors: [Option<&Error>; 2], names: [&str; 2]) -> String {
    let ending = |(error, name): (Option<&Error>, &str)| match error? {
        limit if limit.kind() == ErrorKind::Limit => {
            Some(format!("{name} did not finish: {}\n", reason(limit)))
        }
        error => Some(format!("{name} fails:\n{}\n", error.render(true, remedy::word))),
    };
    errors.into_iter().zip(names).filter_map(ending).collect()
}

/// A limit's message and hints, on one line.
fn reason(limit: &Error) -> String {
    let diagnostic = &limit.diagnostics[0];
    let hints = diagnostic.advice(remedy::word);
    escape(&hints.fold(diagnostic.message.clone(), |text, hint| format!("{text} ({hint})")))
}
