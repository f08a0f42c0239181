//! Every schedule, on every level that this CPU has, against the tape.

use super::*;
use crate::Rules;
use crate::base::memory::Budget;
use crate::engine::backend::{Tier, Tuning};
use crate::engine::circuit::plan::{Given, Plan};
use crate::engine::circuit::task::{Input, Task};
use crate::engine::store::layout::Layout;
use crate::grid::geometry::Grid;
use crate::grid::sheet::bit_span;
use crate::ir::{Interval, Stmt, random_word};

/// The netlist of a rule's first task, with every scalar fed to it.
fn netlist(shape: &str, body: &str, width: i64) -> (Arc<Netlist>, Grid) {
    let text =
        format!("grid {shape}\nlayer a, b, n: 0..200, m: -9..9\nvar k = 0\nrule tick {{ {body}; k = 1 }}");
    let rules = Rules::parse(&text).unwrap();
    let (program, grid) = (&rules.program, rules.grid(Some([width, 21])).unwrap());
    let Stmt::Act(batch) = program.rules[0].body[0] else { panic!("{body} starts with no action") };
    let (task, inputs) = Task::split(program, batch).remove(0);
    let given = inputs.iter().map(|input| match *input {
        Input::Slot(slot) => Given::Field { range: program.slot(slot).range, background: 0 },
        _ => Given::Scalar(Interval::BOOL),
    });
    (Plan::new(program, (grid, false), &task, &inputs, given.collect()).unwrap().netlist, grid)
}

fn outputs(routine: &dyn Routine, tape: &Tape, layout: &Layout) -> Vec<Vec<u64>> {
    let noise =
        |plane: usize| (0..layout.plane_words).map(|word| random_word(plane as u64, word as u32)).collect();
    let inputs: Vec<Vec<u64>> = (0..tape.sources.len()).map(noise).collect();
    let supplies = tape.sources.iter().zip(&inputs).map(|(source, plane)| match source {
        Source::Scalar { .. } => Supply::Constant(true),
        _ => Supply::Plane(plane),
    });
    let mut outputs = vec![vec![7; layout.body.len() + 6]; tape.outputs.len()];
    let mut planes: Vec<&mut [u64]> = outputs.iter_mut().map(Vec::as_mut_slice).collect();
    let stretch = Stretch { from: layout.body.start, to: 3, words: layout.body.len() };
    routine.run(&supplies.collect::<Vec<_>>(), &mut planes, stretch, &mut vec![0; routine.scratch_words()]);
    for row in outputs.iter_mut().flat_map(|plane| plane[3..].chunks_exact_mut(layout.stride()).take(21)) {
        (0..).step_by(64).zip(row).for_each(|(x, word)| *word &= bit_span(0, layout.grid.size[0] - x));
    }
    outputs
}

#[test]
fn each_schedule_agrees_with_the_tape() {
    let mut kinds = [0; 3];
    for (shape, body) in [
        ("torus", "let c = count(a around moore); a = c == 3 or (a and c == 2)"),
        ("torus", "a = count(a around moore(5)) in 34..58"),
        ("box", "move a by first d in [N, SE, W] with not b@d"),
        ("box", "n = (n@N * m@E - n@(3, 2) + k) % 201; m = max(m around moore)"),
        ("torus", "a, b = (a and b@S)@(64, -1) xor (a@E or b)@(-70, 3)@W, k == 1"),
        ("torus", "a = a@E@N; b = (a or b)@W xor (a or b)@(0, 4); n = 7"),
    ] {
        for width in [5, 255, 256, 257, 511, 512, 513, 1100] {
            let (netlist, grid) = netlist(shape, body, width);
            let layout = Arc::new(
                Layout::new(grid, (grid.extent(), netlist.reach), u64::MAX, &Budget::default()).unwrap(),
            );
            for (name, level) in Level::available() {
                let Some(target) = Target::of(level) else { continue };
                let tuning = Tuning {
                    small_words: 0,
                    cache_words: 8,
                    smallest_block_words: 50,
                    ..Tuning::new(level, Tier::Native)
                };
                let tape = Arc::new(Tape::dense(&netlist, &layout, &tuning));
                let expected = outputs(&*tape, &tape, &layout);
                for schedule in Schedule::candidates(&netlist, &tape, target) {
                    let kind =
                        if schedule.columns.is_some() { 2 } else { usize::from(schedule.passes.len() > 1) };
                    let native = Native::from_schedule(&schedule, &tape, target).unwrap();
                    assert!(
                        outputs(&native, &tape, &layout) == expected,
                        "{body}, {width} wide, {name}, kind {kind}"
                    );
                    kinds[kind] += 1;
                }
            }
        }
    }
    let has_none = Level::available().all(|(_, level)| Target::of(level).is_none());
    assert!(has_none || kinds.iter().all(|&count| count > 20), "{kinds:?}");
}

#[test]
fn code_refuses_a_plane_that_is_too_short() {
    let (netlist, grid) = netlist("torus", "a = a@S", 64);
    let layout =
        Arc::new(Layout::new(grid, (grid.extent(), netlist.reach), u64::MAX, &Budget::default()).unwrap());
    for (_, level) in Level::available() {
        let tape = Arc::new(Tape::dense(&netlist, &layout, &Tuning::new(level, Tier::Native)));
        let Some(native) = Native::new(&netlist, &tape) else { continue };
        let run = |length: usize| {
            let (supplies, stretch) =
                ([Supply::Plane(&[0; 64][..length])], Stretch { from: 0, to: 0, words: 16 });
            let run =
                || native.run(&supplies, &mut [&mut [0; 16]], stretch, &mut vec![0; native.scratch_words()]);
            std::panic::catch_unwind(std::panic::AssertUnwindSafe(run)).is_ok()
        };
        assert_eq!([run(16 + layout.stride()), run(15 + layout.stride())], [true, false]);
    }
}
