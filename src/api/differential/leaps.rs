//! Several steps at once, beside the reference engine's single ones.

use super::{compare, state, variations};
use crate::ir::{RuleId, VarId};
use crate::run::Machine;
use crate::{Engine, Options, Rules};

/// Compares the states after each stride of steps, of which the engine must take some as leaps.
fn assert_leaps(text: &str, input: &str, strides: &[u64]) {
    let rules = Rules::parse(text).unwrap();
    let states = |options: &Options| {
        let (mut world, mut has_leapt) = (rules.world_with(Some(input), options).unwrap(), false);
        let stride = |&steps: &u64| {
            let Machine { engine, vars, .. } = &mut world.machine;
            let leapt = engine.advance(RuleId(0), steps, None, vars);
            vars[VarId::STEP.index()] += leapt as i64;
            has_leapt |= leapt > 0;
            world.step(steps - leapt).unwrap();
            state(&world)
        };
        (strides.iter().map(stride).collect::<Vec<_>>(), has_leapt)
    };
    let (expected, _) = states(&Options::default().engine(Engine::Reference));
    let mut leaps = 0;
    for options in variations() {
        let (seen, has_leapt) = states(&options.clone().engine(Engine::Planes));
        assert!(seen == expected, "{text}\n{options:?}");
        leaps += u32::from(has_leapt);
    }
    assert!(leaps >= 2, "{text}");
}

/// Worlds tall enough for two or three threads to leap in, which then settle, spread or stay astir.
#[test]
fn leaps_agree_with_single_steps() {
    let soup = |x: usize, y: usize| b"#..b#.."[(x * x * 7 + y * 13 + x * y * 5 + y * y / 3) % 7] as char;
    let life = "let n = count(a around moore); a = n == 3 or (a and n == 2)";
    let fading = "a, n = not a and n == 0 and count(a around hex) in 1..2, if a then 3 else max(n - 1, 0)";
    let (slower, walled) = (format!("{life} and b@N"), "a = (a@(2, -2) xor a@W) and not b");
    for (grid, width, height, body) in [
        ("torus", 5, 700, life),
        ("torus", 64, 330, fading),
        ("box", 9, 700, &slower),
        ("box wrapping y", 3, 700, walled),
        ("box wrapping x", 7, 500, "move a by first d in [S, E] with not b@d on collision first"),
        ("torus(endless, 700)", 2, 700, life),
        ("plane", 4, 700, life),
        ("torus", 512, 90, life),
        ("box", 576, 90, &slower),
    ] {
        let input: String =
            (0..height).flat_map(|y| (0..width).map(move |x| soup(x, y)).chain(['\n'])).collect();
        let legend = r##"legend { "." blank, "#" a, "b" b }"##;
        let text = format!("grid {grid}\nlayer a, b, n: 0..3\n{legend}\nrule tick {{ {body} }}");
        assert_leaps(&text, &input, &[4, 8, 3, 17]);
    }
}

#[test]
fn a_leap_stops_at_a_goal_and_before_a_failure() {
    for (body, goal) in [
        ("a = a@W", "any(a and b)"),
        ("a = a@W and not b", "none(a)"),
        ("a = a@W", "count(a and b) >= 1"),
        ("a = a@W and not b", "count(a) == 0"),
        ("a = a or a@W", "count(a) > 12"),
        ("a = a@W; n += a@W", "any(a and b)"),
        ("a = a or a@W; n += a", "any(a and b)"),
        ("move a by E wrapping in (x in 0..15)", "any(a and b)"),
        ("move a by E wrapping in bounds(a or b)", "any(a and b@E)"),
        ("a = a@W or step == 12", "any(a and b)"),
    ] {
        let legend = r##"legend { "." blank, "#" a, "b" b }"##;
        let script = format!("run tick until {goal}\nreport steps = step");
        let rules =
            Rules::parse(&format!("layer a, b, n: 0..18\n{legend}\nrule tick {{ {body} }}\n{script}"))
                .unwrap();
        for distance in 14..26 {
            assert_eq!(compare(&rules, &format!("#{}b..", ".".repeat(distance)), 0), Ok(0), "{body}");
        }
    }
}

/// Two patches of soup, far enough apart for tiles: one across a corner of four, and one that fills a tile's width.
#[test]
fn visits_to_tiles_agree_with_single_steps() {
    let soup = |x: usize, y: usize| match (x, y) {
        (56..72, 58..70) | (570..645, 120..126) => {
            b"#..b#.."[(x * x * 7 + y * 13 + x * y * 5 + y * y / 3) % 7] as char
        }
        _ => '.',
    };
    let input: String = (0..126).flat_map(|y| (0..645).map(move |x| soup(x, y)).chain(['\n'])).collect();
    for body in [
        "let c = count(a around moore); a = c == 3 or (a and c == 2)",
        // What `b` has passed blinks, and is skipped, so the step before a visit's last must be right too.
        "a, b, n = n > 0 and not a, b@NW, max(n, b)",
        "a = (a@(4, -3) or a@(-1, 2) and b) and not b@E",
        "a = a@(-13, 0) and not b",
        "a, b = a@(20, -5), b@(-70, 1)",
    ] {
        let legend = r##"legend { "." blank, "#" a, "b" b }"##;
        let text = format!("grid plane\nlayer a, b, n: 0..3\n{legend}\nrule tick {{ {body} }}");
        assert_leaps(&text, &input, &[4, 8, 1, 17]);
    }
}

#[test]
fn scalar_statements_keep_pace_with_a_leap() {
    for body in [
        "t += 2; a = a@W; u = u + t + step",
        "if u == 0 { a = a@W } else { a = a@N }; t += 1",
        "t += 1; if t % 23 == 0 { a = a@N } else { a = a@W }",
    ] {
        let text = format!("grid torus\nlayer a\nvar t = 0\nvar u = 0\nrule tick {{ {body} }}");
        assert_leaps(&text, &"#..#.\n.#...\n.....\n".repeat(7), &[4, 8, 3, 17, 9]);
    }
    for body in [
        "t += 1; a = a@W xor t == 13",
        "a = a@W; t += 1; require t < 21 else \"late\"",
        "a = a@W; t += count(a and x == 0)",
    ] {
        let text = format!(
            "grid torus\nlayer a\nvar t = 0\nrule tick {{ {body} }}\nrun tick 40 times\nreport all = t"
        );
        assert_eq!(compare(&Rules::parse(&text).unwrap(), "#..#.\n.#...", 0), Ok(0), "{body}");
    }
}
