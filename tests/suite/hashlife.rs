//! Long runs, and worlds that only a tree can hold.

use cellrule::{Engine, ErrorKind, Options, Rules, Value};

use crate::ca::Ca;

const GLIDER: &str = ".#.\n..#\n###\n";
/// Bill Gosper's gun, which adds a glider of five cells every 30 steps.
pub const GUN: &str = "x = 36, y = 9\n24bo$22bobo$12b2o6b2o12b2o$11bo3bo4b2o12b2o$2o8bo5bo3b2o$2o8bo3bob2o4bobo$\
                   10bo5bo7bo$11bo3bo$12b2o!\n";
/// Each cell spreads to its eight neighbours, so one becomes a square of side `2 * step + 1`.
const SPREAD: &str = "grid plane\nlayer a\nlegend { \".\" blank, \"#\" a }\ninput { \"#\" }\nparam steps = 0\n\
                      rule tick { a = a or any(a around moore) }\nrun tick steps times\n\
                      report side = width(bounds(a))\nreport is_vast = count(a) > 10 ^ 15\n";

fn summary(step: u64, population: u128) -> String {
    format!("step: {step}\npopulation: {population}\n")
}

fn gun_after(step: u64) -> String {
    summary(step, 36 + u128::from(step) / 30 * 5)
}

#[test]
fn a_gun_runs_for_trillions_of_steps_with_nothing_set() {
    let ca = Ca::new().file("gun.rle", GUN);
    ca.run("run gun.rle --steps 3_000_000_000_000 --summary").prints(&gun_after(3_000_000_000_000));
}

#[test]
fn a_far_window_shows_the_glider_that_has_flown_there() {
    let ca = Ca::new().stdin(GLIDER);
    let far = 1u64 << 60;
    ca.run(&format!("run life - --steps {} --window {far},{far},3,3", 4 * far)).prints(GLIDER);
    ca.run(&format!("run life - --steps {}", 4 * far)).prints(GLIDER);
    let mut world = Rules::shipped("life").unwrap().world(GLIDER).unwrap();
    world.step(4 * far).unwrap();
    let cells = [0, 1].map(|x| world.get("alive", far as i64 + x, far as i64).unwrap());
    assert_eq!(cells, [Value::Bool(false), Value::Bool(true)]);
}

#[test]
fn counts_and_bounds_are_exact_or_refused() {
    let ca = Ca::new().file("spread.rules", SPREAD);
    ca.run("run spread.rules --set steps=1000000000").prints("side: 2000000001\nis_vast: true\n");
    ca.run("run spread.rules --set steps=5000000000").fails(1, "does not fit in 64 bits");
    let steps = 1 << 40;
    ca.run(&format!("run spread.rules --steps {steps} --summary"))
        .prints(&summary(steps, (2 * u128::from(steps) + 1).pow(2)));
    let mut world = Rules::parse(SPREAD).unwrap().world_with(None, &Options::default()).unwrap();
    world.step(steps).unwrap();
    assert_eq!(world.population().unwrap_err().kind(), ErrorKind::Limit);
}

#[test]
fn a_tree_ends_at_its_last_position() {
    let (ca, last) = (Ca::new().file("spread.rules", SPREAD), (1u64 << 62) - 1);
    ca.run(&format!("run spread.rules --steps {last} --summary"))
        .prints(&summary(last, (2 * u128::from(last) + 1).pow(2)));
    let ran = ca.run(&format!("run spread.rules --steps {} --summary", i64::MAX));
    ran.fails(1, &format!("past coordinate {last}")).fails(1, &format!("step {}", last + 1));
}

#[test]
fn a_large_world_goes_on_from_a_macrocell_file_or_a_save() {
    let (ca, steps) = (Ca::new().file("gun.rle", GUN), 30 << 36);
    for file in ["far.mc", "far.json"] {
        ca.run(&format!("run life gun.rle --steps {steps} -o {file}")).prints("");
        assert!(ca.read(file).len() < 200_000);
        ca.run(&format!("run life {file} --steps 60 --summary")).prints(&gun_after(steps + 60));
        let window = "--steps 0 --window 0,0,60,40";
        ca.run(&format!("run life {file} {window}"))
            .prints(&ca.run(&format!("run life gun.rle {}", window.replace("s 0", "s 600"))).succeeds());
        for refused in ["-o far.rle", "--engine planes", "--engine reference"] {
            ca.run(&format!("run life {file} --steps 0 {refused}")).fails(1, "past coordinate 2000000000");
        }
    }
    ca.run("run B3/S23:T9,9 far.mc --steps 0").fails(1, "only a plane holds");
    let save = ca.read("far.json");
    assert!(save.contains("\"version\": 2"));
    ca.write("bad.json", save.replace("\"parts\": ", "\"parts\": 1"));
    ca.run("run life bad.json --steps 0").fails(2, "cannot be unpacked");
}

#[test]
fn a_world_too_large_for_a_picture_is_painted_zoomed_out() {
    let ca = Ca::new().file("spread.rules", SPREAD);
    let ran = ca.run("run spread.rules --steps 1_000_000_000_000 -o far.png");
    ran.fails(0, "each pixel of `far.png` shows 2147483648 by 2147483648 cells");
    let file = std::io::BufReader::new(std::fs::File::open(ca.path("far.png")).unwrap());
    let mut picture = png::Decoder::new(file).read_info().unwrap();
    let mut pixels = vec![0; picture.output_buffer_size().unwrap()];
    picture.next_frame(&mut pixels).unwrap();
    assert_eq!(picture.info().size(), (932, 932));
    assert!(pixels[0] != 0 && pixels.iter().all(|&pixel| pixel == pixels[0]));
    ca.run("run spread.rules --steps 1_000_000 --every 500_000 -o far.gif").fails(0, "2048 by 2048");
    ca.run("run spread.rules --steps 1_000_000 --scale 1 -o far.png").fails(1, "the picture would be");
}

#[test]
fn the_other_engines_stop_alike_at_the_last_coordinate() {
    let ca = Ca::new().file("edge.rle", "#CXRLE Pos=1999999980,0\nx = 3, y = 3\nbo$2bo$3o!\n");
    let [planes, reference] = ["planes", "reference"].map(|engine| {
        ca.run(&format!("run life edge.rle --steps 100 --engine {engine}")).fails(1, "step 75")
    });
    assert_eq!(planes.to_string(), reference.to_string());
    ca.run("run life edge.rle --steps 100").prints(GLIDER);
}

#[test]
fn forcing_hashlife_names_the_line_that_prevents_it() {
    for (grid, body, message, line) in [
        ("plane", "a = a and chance(0.5)", "draws on chance", "3:"),
        ("plane", "a = a and x > 2", "depends on the position", "3:"),
        ("plane", "a = a and count(a) > 2", "sums up the whole grid", "3:"),
        ("torus(8, 8)", "a = a@E", "has edges", "1:"),
    ] {
        let ca = Ca::new().file("a.rules", format!("grid {grid}\nlayer a\nrule tick {{ {body} }}\n"));
        ca.run("run a.rules --steps 1 --engine hashlife")
            .fails(1, message)
            .fails(1, &format!("a.rules:{line}"));
    }
}

#[test]
fn a_check_fails_at_its_own_step_and_cell_far_into_a_run() {
    let text = "grid plane\nlayer a, b\nlegend { \".\" blank, \"#\" a, \"b\" b }\n\
                rule tick { a = a@W; require not b where a else \"a crash\" }";
    let rules = Rules::parse(text).unwrap();
    let error = |engine| {
        let mut world =
            rules.world_with(Some("x = 0, y = 0\nA4999.B!"), &Options::default().engine(engine)).unwrap();
        (world.step(1 << 40).unwrap_err().to_string(), world.steps())
    };
    assert_eq!(error(Engine::HashLife), error(Engine::Planes));
    assert_eq!(error(Engine::HashLife).1, 4999);
}

#[test]
fn nodes_are_collected_at_the_memory_limit() {
    let run = |flags: &str| Ca::new().run(&format!("run life --steps 1200 --summary {flags}"));
    run("--engine hashlife --max-memory 60K").prints(&summary(1200, 116));
    run("--engine hashlife --max-memory 12K").fails(1, "memory");
}

#[test]
fn a_time_limit_ends_a_jump() {
    let ran = Ca::new()
        .stdin("##\n#.\n.#\n")
        .run("run B2/S - --steps 1_000_000_000 --engine hashlife --timeout 0.3");
    ran.fails(1, "the run needs more time");
}

#[test]
fn trials_and_goals_go_on_from_a_tree() {
    let text = Rules::shipped("life").map(|_| Ca::new().run("show life").succeeds()).unwrap()
        + "let start = alive\nreport far = trial { run tick 10 ^ 12 times; count(alive) }\n\
           report kept = none(alive xor start)\nrun tick 10 ^ 8 times\n\
           run tick until count(alive) == 116 and step % 7 == 0\nreport settled = step\n";
    let ca = Ca::new().file("a.rules", text);
    ca.run("run a.rules").prints("far: 116\nkept: true\nsettled: 100000005\n");
}

#[test]
fn a_run_that_it_is_not_offered_says_why() {
    let head = "layer a\ninput { \"#..\" }\nvar me = HERE\n";
    for (rest, reason, place) in [
        (
            "grid plane\nrule r { a = false }\nrun r until stable",
            "looks at the world after each step",
            ":6:1",
        ),
        ("grid plane\nrule r { a[me] = true }\nrun r 9 times", "writes one cell", ":5:10"),
        ("grid torus\nrule r { a = a@E }\nrun r 9 times", "has edges", ":4:1"),
    ] {
        let ca = Ca::new().file("a.rules", format!("{head}{rest}"));
        ca.run("run a.rules --engine hashlife").fails(1, reason).fails(1, place);
    }
}

#[test]
fn a_wide_pattern_that_is_looked_at_before_its_first_step_keeps_its_cells() {
    let blinkers = format!("x = 70000, y = 1\n{}!\n", "3o47b".repeat(1400));
    let ca = Ca::new().file("row.rle", blinkers);
    ca.run("run row.rle --steps 20001 --summary").prints(&summary(20001, 4200));
    ca.run("run row.rle --steps 20001 --window 69950,-1,3,3").prints(".#.\n.#.\n.#.\n");
}
