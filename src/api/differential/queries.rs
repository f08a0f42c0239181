//! Searches, rays and loops on worlds large enough for the paths that random rule files do not reach.

use super::compare;
use crate::Rules;

/// Compares the reports of a script on a scatter of `a`, `b` and small numbers.
fn agree(grid: &str, [width, height]: [usize; 2], script: &str) {
    let cell =
        |x: usize, y: usize| b"..#.1..2.b...3..."[(x * x * 7 + y * 13 + x * y * 5 + y * y / 3) % 17] as char;
    let input: String = (0..height).flat_map(|y| (0..width).map(move |x| cell(x, y)).chain(['\n'])).collect();
    let legend = r##"legend { "." blank, "#" a, "b" b, "1".."3" n = 1..3 }"##;
    let text = format!("grid {grid}\nlayer a, b, n: 0..3\n{legend}\n{script}");
    let rules = Rules::parse(&text).unwrap();
    rules.world(&input).and_then(|mut world| world.run()).unwrap_or_else(|error| panic!("{text}\n{error}"));
    assert_eq!(compare(&rules, &input, 0), Ok(0), "{text}");
}

#[test]
fn many_searches_of_one_graph_agree() {
    let script = "graph beam[d in cardinal] {
          edge d where not (a or b)
          edge left(d) to left(d) where a or b
          edge right(d) to right(d) where a
        }
        report lit = sum(count(reach(beam[E], p)) * (1 + max(y where p)) for p in cells(x == 0))";
    agree("box", [70, 14], script);
    agree("torus", [20, 14], script);
}

#[test]
fn each_queue_agrees() {
    for cost in ["n", "n@d", "(300 * n)@d", "1000 * n + 1", "5000 * n", "1_000_000_000_000 * n + 1"] {
        let script = format!(
            "graph g {{ for d in cardinal {{ edge d where not a@d cost {cost} }} }}
            report all = sum(distance(g, at(0, 0)))
            report way = sum(x + 100 * y where route(g, at(0, 0), b and x > 30))"
        );
        agree("box", [70, 6], &script);
        agree("torus", [40, 3], &script);
    }
}

/// A `let` holds every distance, so it shows what the searches that stop at their goals must find.
#[test]
fn a_search_that_stops_at_its_goal_finds_the_least_distance() {
    let script = "graph g[d in cardinal] { edge d where not a@d cost n@d + 1; edge HERE to right(d) cost 5 }
        def far = distance(g[E], at(0, 0))
        let all = far
        let south = far[S]
        for k in [3, 11, 40] {
          require known(min(far where b and x > k), -1) == known(min(all where b and x > k), -1)
          require known(min(far[S] where x > k), -1) == known(min(south where x > k), -1)
        }
        report least = known(min(far[W] where y == 4), -1)";
    agree("box", [30, 6], script);
}

#[test]
fn queries_on_tiles_agree() {
    let script = "a = a or at(300, 200) or at(301, 201) or at(300, 3) or at(-70, 3)
        graph g { for d in moore { edge d where a or n > 0 cost n + 1 } }
        report regions = sum(count(a per regions(g)) * (x + 3 * y) where a)
        report far = sum(distance(g, b or at(300, 200)))
        report rays = sum(count(a along S) + 7 * sum(n along W through b) where a)";
    agree("plane", [70, 6], script);
}

#[test]
fn rays_that_ask_their_own_cell_or_cross_a_twist_agree() {
    let script = "let m = (x * y + n) % 21
        report seen = sum((x + 1) * count(m < here(m) along (2, -1) through a))
        report most = sum(max(m - here(n) along W through m >= here(m)))
        report all = sum((y + 1) * sum(n along SE through b))";
    for grid in ["box", "box wrapping x", "torus shifting x by 3"] {
        agree(grid, [66, 5], script);
    }
}

#[test]
fn settling_in_the_engine_agrees() {
    let script = "for d in [E, S, W, N, E] { settle { move a by d into not b } }
        settle { n = min(n + 1, 3) where a@W or n@W == 3 }
        report load = sum(x * y where a) + sum(n * x)";
    agree("box", [70, 5], script);
}

#[test]
fn a_shift_by_many_laps_agrees() {
    agree("box(5, 4) wrapping x", [5, 4], "report r = sum(x + 5 * y where a@(498, 1) or b@(1, 500))");
}

/// Each runs for long enough that, with the usual tuning, a small grid is taken a word at a time.
#[test]
fn small_grids_agree_in_words() {
    for body in [
        "a = a@W xor (a or a@E); total += count(a) * step",
        "let c = count(a around moore); a = c == 3 or (a and c == 2) or x == step % 5; total += any(a and b)",
        "a, b = b@(70, 1) xor a, not a@(-3, 0) and y != 1; total += all(a or b) + count(b)",
        "n = (n@W + a + total % 2) % 4; a = n > 1; total += sum(n)",
        "move a by E into not b; b[step % width, 0] = a[0, 0]; total += count(a where x > 2)",
    ] {
        let script =
            format!("var total = 0\nrule tick {{ {body} }}\nrun tick 70 times\nreport total = total");
        for size in [[97, 1], [64, 2], [5, 3], [1, 4], [130, 1]] {
            ["torus", "box", "box wrapping x"].into_iter().for_each(|grid| agree(grid, size, &script));
        }
    }
}

#[test]
fn trials_that_return_to_a_grid_agree() {
    let script = "def on(side, k) = trial {
          grid torus(side, 3)
          a = a xor b@(k % 2 + 1, 1) xor x == k
          sum(x + y * count(a around moore(2)) where a) + count(reach(g, a))
        }
        graph g { edge E where not b }
        var total = 0
        var k = 0
        while k < 12 { total = 3 * total + on(4 + k % 3, k) + count(a@(2, 0)); k += 1 }
        report total = total";
    agree("box", [9, 4], script);
}

/// Two soups so far apart that the plane is tiles. `m` changes after all else has settled.
#[test]
fn leaps_on_tiles_agree() {
    let script = "layer m: 0..7
        a = a or b or a@(-480, -170)
        rule tick { let c = count(a around moore); a = c == 3 or (a and c == 2); m = (m + a) % 8 where b@S }
        run tick 43 times
        b = b@E
        run tick 26 times
        report sums = sum((3 * x + y) * (a + 2 * m) where a or m > 0)";
    agree("plane", [24, 9], script);
}
