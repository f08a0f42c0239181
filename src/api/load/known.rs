//! The name that a rule file's `known as` statement gives it in a pattern.
//!
//! People copy a shipped file and change its rule, and the statement is then untrue. So where the name has a meaning
//! of its own, both rules are tried on a soup first.

use std::path::Path;

use super::rules::RuleText;
use super::{input, named};
use crate::api::shipped::Shipped;
use crate::api::{Options, Rules, World};
use crate::base::{Diagnostic, Error, quote};
use crate::formats::golly::Pattern;
use crate::formats::rulestring::{Bounds, Rulestring};
use crate::grid::geometry::{Grid, Rect};
use crate::run::Discard;

const SOUP_SIDE: i64 = 96;

/// The name, with the world's grid after it, unless there is none or Golly has no such grid.
pub fn name(world: &World) -> Result<Option<String>, Diagnostic> {
    let rules = &world.rules;
    let Some((name, span)) = &rules.program.known_as else { return Ok(None) };
    let Some(full_name) = with_grid(name, &world.grid()) else { return Ok(None) };
    let is_shipped =
        Shipped::named(&rules.source.name).is_some_and(|shipped| shipped.source().text == rules.source.text);
    if is_shipped || agrees(rules, name).unwrap_or(false) {
        return Ok(Some(full_name));
    }
    let message = format!("these rules do not step as {} does, so the pattern names their file", quote(name));
    Err(Diagnostic::warning(message)
        .at(&rules.source, *span, "")
        .with_hint("correct this name, or delete it"))
}

fn with_grid(name: &str, grid: &Grid) -> Option<String> {
    let (bounds, name) = (Bounds::of_grid(grid)?, named::without_grid(name));
    Some(if bounds.is_bounded() { format!("{name}:{bounds}") } else { name.to_owned() })
}

fn agrees(rules: &Rules, name: &str) -> Result<bool, Error> {
    let options = Options::default().threads(1);
    let start = |rules: &Rules| input::from_pattern(rules, soup(rules.program.legend.len() as i64), &options);
    let mut ours = start(rules)?.set_up(&mut Discard)?;
    let Some(meant) = meaning(name, &ours.grid()) else { return Ok(true) };
    let mut theirs = start(&meant.compile(Vec::new())?)?;
    ours.step(2)?;
    theirs.step(2)?;
    Ok(ours.states()? == theirs.states()?)
}

fn meaning(name: &str, grid: &Grid) -> Option<RuleText> {
    match Rulestring::parse(&with_grid(name, grid)?) {
        Ok(rulestring) => Some(rulestring.into()),
        Err(_) => Some(named::well_known(named::without_grid(name))?.on_grid(Bounds::of_grid(grid))),
    }
}

/// Noise in which the share of live cells rises from none at the top to all at the bottom.
fn soup(states: i64) -> Pattern {
    let mut pattern = Pattern::default();
    pattern.frame = Rect::flat(0, 0, SOUP_SIDE, SOUP_SIDE);
    let mut noise = 1u64;
    for cell in pattern.frame.cells() {
        // Knuth's linear congruential generator.
        noise = noise.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        let [draw, state] = [48, 32].map(|shift| i64::from((noise >> shift) as u16));
        let state = if draw % SOUP_SIDE < cell[1] { 1 } else { state % states * i64::from(states > 2) };
        pattern.cells.set(cell, state);
    }
    pattern
}

/// Whether a rule file has a `known as` statement with this name. It is not parsed, since most files have none.
pub fn is_in(text: &str, name: &str) -> bool {
    let statements = text.lines().filter(|line| line.trim_start().starts_with("known as "));
    statements
        .flat_map(|line| line.split('"').skip(1).step_by(2))
        .any(|known| known.eq_ignore_ascii_case(name))
}

/// The first rule file in a folder that is known by this name.
pub fn file_in(folder: &Path, name: &str) -> Option<RuleText> {
    let files = std::fs::read_dir(Path::new(".").join(folder))
        .ok()?
        .flatten()
        .map(|entry| folder.join(entry.file_name()));
    let mut files: Vec<_> =
        files.filter(|file| super::rules::has_rules_extension(file) && file.is_file()).collect();
    files.sort();
    let read = |file: &Path| super::read_rules(&mut super::open_file(file, &Default::default()).ok()?).ok();
    files.iter().filter_map(|file| read(file)).find(|rules| is_in(&rules.source.text, name))
}
