//! The differential test: random rule files and inputs give the same states, reports and errors on both engines.
//!
//! Each case runs on every set of kernels that the CPU has, as a tape and as native code, on one to three threads, and with the plane engine's
//! thresholds shrunk so that small worlds take the paths of large ones. `PROPTEST_CASES` and `PROPTEST_RNG_SEED`
//! make it a longer or another campaign.

mod automata;
mod dice;
mod expression;
mod file;
mod leaps;
mod queries;
mod rewrites;
mod stepwise;
mod trials;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use self::dice::Dice;
use crate::base::diagnostic::Code;
use crate::engine::planes::{Level, Tier, Tuning};
use crate::grid::sheet::Sheet;
use crate::ir::Storage;
use crate::ir::{Role, SlotId, VarId};
use crate::{Engine, Error, ErrorKind, Options, Rules, World};

/// Enough for the third and fourth runs of a kernel, which skip what has not changed.
const STEPS: usize = 7;
/// A world that outgrows this is too slow on the reference engine.
const MEMORY_BYTES: u64 = 12 << 20;

#[derive(Debug, PartialEq)]
enum Seen {
    State(Vec<Sheet>, Vec<Vec<i64>>),
    Reports(String),
    Error(String),
}

fn state(world: &World) -> Seen {
    let (program, machine) = (&world.rules.program, &world.machine);
    let slots = (0..).map(SlotId).zip(&program.slots).filter(|(_, slot)| slot.role != Role::Scratch);
    let vars = program.vars.iter().zip((0..).map(VarId)).filter(|(var, _)| var.role != Role::Scratch);
    let numbers = |(var, id): (&Storage, VarId)| match var.is_list() {
        true => machine.vars.items(id).iter().copied().collect(),
        false => vec![machine.vars[id.index()]],
    };
    Seen::State(
        slots.map(|(slot, _)| machine.engine.load(slot).unwrap()).collect(),
        vars.map(numbers).collect(),
    )
}

/// What a run shows, up to its first error; or up to its end for lack of memory, and then `false`.
fn history(rules: &Rules, input: &str, steps: usize, options: &Options) -> (Vec<Seen>, bool) {
    let mut seen = Vec::new();
    let mut run = || -> Result<(), Error> {
        let mut world = rules.world_with(Some(input), options)?;
        for _ in 0..steps {
            world.step(1)?;
            seen.push(state(&world));
        }
        let reports = world.run()?;
        seen.extend([Seen::Reports(format!("{reports:?}")), state(&world)]);
        Ok(())
    };
    match run() {
        Err(error) if error.kind() == ErrorKind::Limit => return (seen, false),
        // One statement can have several faults of extent, and the engines may come upon them in any order.
        Err(error) if error.diagnostics[0].code == Code::Extent => {
            seen.push(Seen::Error("a fault of extent".into()));
        }
        Err(error) => seen.push(Seen::Error(error.to_string())),
        Ok(()) => {}
    }
    (seen, true)
}

fn variations() -> Vec<Options> {
    let tunings: Vec<Tuning> = Level::available().map(|(_, level)| Tuning::new(level, Tier::Tape)).collect();
    let levels = || tunings.iter().copied();
    let shrunk = levels().cycle().zip([(2, 0), (3, u64::MAX), (1, 0), (1, u64::MAX)]).map(
        |(tuning, (threads, least))| {
            let mut forms = tuning.forms;
            (forms.dense_cells, forms.loose_rows) = (least, least);
            (
                Tuning {
                    cache_words: 8,
                    smallest_block_words: 1,
                    shared_work: 16,
                    small_words: 0,
                    leap_words: 0,
                    long_row_words: threads,
                    forms,
                    sparsity: 0,
                    word_instructions: 0,
                    ..tuning
                },
                threads,
            )
        },
    );
    let tapes = levels().take(1).map(|tuning| (tuning, 1)).chain(shrunk);
    let compiled = tapes.clone().filter(|(tuning, _)| tuning.level.native_vectors().is_some());
    let all =
        tapes.chain(compiled.map(|(tuning, threads)| (Tuning { tier: Tier::Native, ..tuning }, threads)));
    all.map(|(tuning, threads)| Options { tuning: Some(tuning), ..Options::default().threads(threads) })
        .collect()
}

/// Compares the engines, and returns how many steps ran without an error.
fn compare(rules: &Rules, input: &str, steps: usize) -> Result<usize, String> {
    let (expected, is_whole) =
        history(rules, input, steps, &Options::default().engine(Engine::Reference).max_memory(MEMORY_BYTES));
    let completed = expected.iter().take(steps).filter(|seen| matches!(seen, Seen::State(..))).count();
    for options in variations() {
        let (seen, _) = history(
            rules,
            input,
            if is_whole { steps } else { completed },
            &options.clone().max_memory(16 * MEMORY_BYTES),
        );
        let compared = if is_whole { expected.len() } else { completed };
        if let Some(at) = (0..compared).find(|&at| seen.get(at) != expected.get(at)) {
            return Err(format!(
                "after {} steps, with {:?}: {}",
                at + 1,
                options.tuning,
                difference(&expected[at], seen.get(at))
            ));
        }
    }
    Ok(completed)
}

fn difference(expected: &Seen, seen: Option<&Seen>) -> String {
    let brief = |seen: &Seen| match seen {
        Seen::State(_, vars) => format!("a state with variables {vars:?}"),
        Seen::Reports(text) | Seen::Error(text) => text.clone(),
    };
    if let (Seen::State(a, _), Some(Seen::State(b, _))) = (expected, seen)
        && let Some((slot, (a, b))) = a.iter().zip(b).enumerate().find(|(_, (a, b))| a != b)
    {
        let cell = a.cells().chain(b.cells()).map(|(cell, _)| cell).find(|&cell| a.get(cell) != b.get(cell));
        let value = |sheet: &Sheet| cell.map_or(sheet.background(), |cell| sheet.get(cell));
        return format!("slot {slot} at {cell:?} should be {} and is {}", value(a), value(b));
    }
    format!("expected\n{}\nand saw\n{}", brief(expected), seen.map_or("nothing".into(), brief))
}

#[test]
fn random_rules_agree_on_both_engines() {
    for_random_cases(file::case, |rules, input| Ok(compare(rules, input, STEPS)? == STEPS));
}

#[test]
fn random_rewrites_agree_on_both_engines() {
    for_random_cases(rewrites::case, |rules, input| Ok(compare(rules, input, STEPS)? == STEPS));
}

/// Tests the rule files and inputs that `case` writes. `test` says whether one ran every step, as most must.
fn for_random_cases(case: fn(Dice) -> (String, String), test: impl Fn(&Rules, &str) -> Result<bool, String>) {
    let mut config = Config { failure_persistence: None, max_shrink_iters: 600, ..Config::default() };
    if std::env::var_os("PROPTEST_CASES").is_none() {
        config.cases = 100;
    }
    if config.rng_seed == RngSeed::Random {
        config.rng_seed = RngSeed::Fixed(23);
    }
    let (cases, finished) = (config.cases, std::cell::Cell::new(0));
    let outcome = TestRunner::new(config).run(&prop::collection::vec(any::<u16>(), 0..400), |rolls| {
        let (text, input) = case(Dice(rolls.iter()));
        let fail = |why: String| TestCaseError::fail(format!("{why}\n{text}\n{input}"));
        let rules = Rules::parse(&text).map_err(|error| fail(error.to_string()))?;
        let compared = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| test(&rules, &input)));
        let is_whole = compared.unwrap_or_else(|_| Err("it panicked".into())).map_err(fail)?;
        finished.set(finished.get() + u32::from(is_whole));
        Ok(())
    });
    if let Err(
        proptest::test_runner::TestError::Fail(reason, _) | proptest::test_runner::TestError::Abort(reason),
    ) = outcome
    {
        panic!("{reason}");
    }
    assert!(finished.get() > cases / 2, "only {} of {cases} cases ran every step", finished.get());
}

#[test]
fn soups_agree_while_they_settle_and_spread() {
    let soup = |x: usize, y: usize| {
        if (x * x * 7 + y * 13 + x * y * 5) % 11 < 4 && (x + 8) % 64 < 16 && y < 12 { '#' } else { '.' }
    };
    let input: String = (0..20).flat_map(|y| (0..130).map(move |x| soup(x, y)).chain(['\n'])).collect();
    for grid in ["plane", "torus", "box"] {
        let text = format!(
            "grid {grid}\nlayer a\nlegend {{ \".\" blank, \"#\" a }}\n\
             rule tick {{ let n = count(a around moore); a = n == 3 or (a and n == 2) }}"
        );
        assert_eq!(compare(&Rules::parse(&text).unwrap(), &input, 150), Ok(150), "{grid}");
    }
}

#[test]
fn tall_boxes_and_the_bounds_of_narrow_grids_agree() {
    let soup =
        |x: usize, y: usize| if (x * x * 7 + y * 13 + y * y / 3) % 11 < 3 && y > 9 { '#' } else { '.' };
    let input: String = (0..90).flat_map(|y| (0..6).map(move |x| soup(x, y)).chain(['\n'])).collect();
    let tall = "offsets(moore(41) where x in 0..1 and y > -38)";
    for grid in ["box", "torus"] {
        for body in [
            format!("n = count(a around {tall}); a = odd(n)"),
            format!("n = max(n + y * a around {tall}) % 200"),
            "a = a@SE; n = n + bounds(a and y < 70)".into(),
        ] {
            let text = format!(
                "grid {grid}\nlayer a, n: 0..200\nlegend {{ \".\" blank, \"#\" a }}\nrule tick {{ {body} }}"
            );
            assert_eq!(compare(&Rules::parse(&text).unwrap(), &input, 3), Ok(3), "{text}");
        }
    }
}

/// A range holds at the cells of the grid, and the same wires a row further on may lie beyond a wall.
#[test]
fn a_sum_that_is_out_of_range_beyond_a_wall_agrees() {
    let text = "layer p, q, n: 1..3, m: 0..3\nrule tick { p, q = n@S + m@SE == 0, n + m@E == 1 }";
    assert_eq!(compare(&Rules::parse(text).unwrap(), "....\n....", 1), Ok(1));
}
