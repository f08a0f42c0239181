//! The shipped worlds give the answers in `tests/cases`, and refuse inputs that break their assumptions.

use std::fs;
use std::path::PathBuf;

use cellrule::{Engine, ErrorKind, Options, Rules, World};

use crate::ca::{Ca, project};

pub const ENGINES: [Engine; 2] = [Engine::Planes, Engine::Reference];

/// A shipped rule with some params set.
#[track_caller]
pub fn shipped(name: &str, params: &[(&str, &str)]) -> Rules {
    let set = |rules: Rules, &(name, value): &(&str, &str)| rules.with_param(name, value).unwrap();
    params.iter().fold(Rules::shipped(name).unwrap(), set)
}

#[track_caller]
pub fn world_on(engine: Engine, rules: &Rules, input: &str) -> World {
    rules.world_with(Some(input), &Options::default().engine(engine)).unwrap()
}

/// Every cell of a rectangle at the origin, in reading order.
pub fn cells(width: i64, height: i64) -> impl Iterator<Item = (i64, i64)> {
    (0..height).flat_map(move |y| (0..width).map(move |x| (x, y)))
}

/// A grid's text, from the character at each cell.
pub fn picture(width: i64, height: i64, mut glyph: impl FnMut(i64, i64) -> char) -> String {
    (0..height).map(|y| (0..width).map(|x| glyph(x, y)).chain(['\n']).collect::<String>()).collect()
}

/// A number below 100 that looks random, and is always the same for one cell.
pub fn noise(x: i64, y: i64) -> u64 {
    let mix = |n: u64| (n ^ n >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    (mix(mix(mix(x as u64 + 1) + y as u64 % 4096)) >> 32) % 100
}

/// The names in a folder of the repository, without their endings.
fn stems(folder: &str, keep: impl Fn(&PathBuf) -> bool) -> Vec<String> {
    let paths = fs::read_dir(project(folder)).unwrap().map(|entry| entry.unwrap().path()).filter(keep);
    let mut stems: Vec<String> =
        paths.map(|path| path.file_stem().unwrap().to_str().unwrap().into()).collect();
    stems.sort();
    stems
}

fn check_cases(world: &str, reference_bytes: usize) {
    let (rules, folder) = (shipped(world, &[]), format!("tests/cases/{world}"));
    let cases = stems(&folder, |path| path.extension().is_some_and(|ending| ending == "txt"));
    assert!(cases.contains(&"large".into()));
    for case in cases {
        let read = |ending: &str| fs::read_to_string(project(&format!("{folder}/{case}.{ending}")));
        let (input, expected) = (read("txt").unwrap(), read("expected").map_err(|_| ErrorKind::Run));
        for engine in ENGINES {
            if engine == Engine::Planes || input.len() <= reference_bytes {
                let reports = world_on(engine, &rules, &input).run().map_err(|error| error.kind());
                let lines =
                    reports.map(|all| all.iter().map(|(name, value)| format!("{name}: {value}\n")).collect());
                assert_eq!(lines, expected, "{case} on {engine:?}");
            }
        }
    }
}

/// A test for each world, with the size in bytes of the largest input that the reference engine is given.
macro_rules! cases {
    ($($world:ident: $reference_bytes:literal,)*) => {
        const WITH_CASES: &[&str] = &[$(stringify!($world),)*];

        mod every_case_has_its_expected_answer {
            $(#[test]
            fn $world() {
                super::check_cases(stringify!($world), $reference_bytes);
            })*
        }
    };
}

cases! {
    ant: 0,
    beams: 120,
    chiton: 120,
    cubes: 12,
    cucumbers: 2000,
    day10: 2000,
    day23: 200,
    day24: 200,
    dish: 110,
    gardens: 2000,
    guard: 200,
    hills: 2000,
    lights: 100,
    lumber: 200,
    octopus: 200,
    reindeer: 2000,
    rolls: 2000,
    rule30: 2,
    sandpile: 100,
    seating: 500,
    traffic: 200,
    treetops: 2000,
}

/// The other worlds are small enough for the reference engine to give their answers.
#[test]
fn the_ant_walks_alike_on_both_engines() {
    let input = fs::read_to_string(project("tests/cases/ant/small1.txt")).unwrap();
    let [planes, reference] = ENGINES.map(|engine| {
        let mut world = world_on(engine, &shipped("ant", &[("steps", "200")]), &input);
        (world.run().unwrap(), world.to_string())
    });
    assert_eq!(planes, reference);
}

#[test]
fn every_folder_of_cases_is_run() {
    assert_eq!(stems("tests/cases", |path| path.is_dir()), WITH_CASES);
}

#[test]
fn no_rule_file_draws_a_warning() {
    let files = stems("rules", |_| true);
    Ca::new().run_with(["check"].into_iter().chain(files.iter().map(String::as_str))).prints("");
}

#[test]
fn worlds_that_are_not_shipped_give_their_published_answers() {
    let outcomes = Ca::new().run_with(["test", &project("tests/unlisted")]).succeeds();
    assert_eq!(outcomes.matches("passed").count(), 8, "{outcomes}");
}

#[test]
fn an_input_that_breaks_an_assumption_is_refused_in_the_words_of_its_world() {
    for (world, input, code, message) in [
        ("ant", ".#", 2, "exactly one ant"),
        ("ant", "^^", 2, "exactly one ant"),
        ("guard", ".#", 2, "exactly one guard"),
        ("guard", ".#.\n#^#\n.#.", 2, "never leaves"),
        ("hills", "Sab", 2, "one S and one E"),
        ("hills", "SbE", 2, "no climb leads"),
        ("reindeer", "S.EE", 2, "one S and one E"),
        ("reindeer", "S#E", 2, "no route leads"),
        ("cucumbers", ">..", 1, "never stop"),
        ("octopus", "05", 1, "never all flash"),
        ("seating", ".LL.\nLLLL\nLLLL\n.LL.", 1, "never settle"),
    ] {
        Ca::new().stdin(input).run(&format!("run {world} -")).fails(code, message);
    }
    Ca::new().run("run critters --set size=7").fails(2, "an even size");
}
