//! The three headline puzzles, state by state, and the constructs behind them against plain models.
//!
//! The snapshots are the states that Advent of Code publishes, except that the valley marks every cell that the
//! expedition could be in.

use std::collections::{BTreeMap, BTreeSet};

use cellrule::{Rules, Value};

use crate::ca::{Ca, project};
use crate::worlds::{ENGINES, cells, noise, picture, world_on};

type Cell = (i64, i64);

fn source(name: &str) -> String {
    std::fs::read_to_string(project(&format!("rules/{name}.rules"))).unwrap()
}

/// What both engines print for one of the cases after each of these numbers of steps.
fn states(rules: &str, case: &str, flags: &str, steps: impl IntoIterator<Item = u32>) -> String {
    let input = format!("tests/cases/{case}.txt");
    let ca = Ca::new().file("a.rules", rules).copy(&input);
    let state = |step: u32| {
        let line = format!("run a.rules {input} {flags} --steps {step}");
        let rows = ca.run(&line).succeeds();
        ca.run(&format!("{line} --engine reference")).prints(&rows);
        format!("== step {step} ==\n{rows}")
    };
    steps.into_iter().map(state).collect()
}

#[test]
fn the_elves_spread_as_published() {
    let rules = source("day23");
    let steps = [0, 1, 2, 3, 4, 5, 10, 20];
    insta::assert_snapshot!("day23-example", states(&rules, "day23/example", "--window -3,-2,14,12", steps));
    insta::assert_snapshot!("day23-small", states(&rules, "day23/example-small", "--window 0,0,5,6", 0..=3));
}

#[test]
fn the_blizzards_blow_as_published() {
    let rules = source("day24");
    insta::assert_snapshot!("day24-example", states(&rules, "day24/example", "", 0..=18));
    insta::assert_snapshot!("day24-simple", states(&rules, "day24/example-simple", "", 0..=5));
}

#[test]
fn a_draw_block_shows_the_published_distances_along_the_pipes() {
    let rules = source("day10") + "draw { far where loop, \".\" }\n";
    insta::assert_snapshot!("day10-square", states(&rules, "day10/example-square-junk", "", [0]));
    insta::assert_snapshot!("day10-complex", states(&rules, "day10/example-junk", "", [0]));
}

#[test]
fn the_samples_give_the_published_answers() {
    for (day, part1, part2) in [("day23", 110, 20), ("day24", 18, 54), ("day10", 80, 10)] {
        let sample = format!("samples/{day}.txt");
        Ca::new()
            .copy(&sample)
            .run(&format!("run {day} {sample}"))
            .prints(&format!("part1: {part1}\npart2: {part2}\n"));
    }
}

const N: Cell = (0, -1);
const E: Cell = (1, 0);
const S: Cell = (0, 1);
const W: Cell = (-1, 0);

/// The rules of the elves, with each thing that an edit changes.
#[derive(Clone, Copy)]
struct Elves {
    look: [Cell; 4],
    rotates: bool,
    first_wins: bool,
    wraps: bool,
}

impl Elves {
    const PUZZLE: Self = Self { look: [N, S, W, E], rotates: true, first_wins: false, wraps: false };
    const SIZE: Cell = (67, 9);

    fn round(&mut self, elves: &BTreeSet<Cell>) -> BTreeSet<Cell> {
        let go = |(x, y): Cell, (dx, dy): Cell| match self.wraps {
            true => ((x + dx).rem_euclid(Self::SIZE.0), (y + dy).rem_euclid(Self::SIZE.1)),
            false => (x + dx, y + dy),
        };
        let is_clear = |elf: Cell, (dx, dy): Cell| {
            (-1..=1).all(|side| !elves.contains(&go(elf, (dx + side * dy, dy + side * dx))))
        };
        let mut proposals = BTreeMap::<Cell, Vec<(usize, Cell)>>::new();
        for &elf in elves.iter().filter(|&&elf| !self.look.iter().all(|&way| is_clear(elf, way))) {
            if let Some(rank) = self.look.iter().position(|&way| is_clear(elf, way)) {
                proposals.entry(go(elf, self.look[rank])).or_default().push((rank, elf));
            }
        }
        let mut next = elves.clone();
        for (target, rivals) in proposals {
            if rivals.len() == 1 || self.first_wins {
                next.remove(&rivals.iter().min().unwrap().1);
                next.insert(target);
            }
        }
        self.look.rotate_left(self.rotates.into());
        next
    }

    /// The rows after each of 12 rounds.
    fn history(mut self, start: &BTreeSet<Cell>) -> Vec<String> {
        let mut elves = start.clone();
        let rows = |_| {
            elves = self.round(&elves);
            let span = |axis: fn(&Cell) -> i64| match self.wraps {
                true => (0, axis(&Self::SIZE)),
                false => (elves.iter().map(axis).min().unwrap(), elves.iter().map(axis).max().unwrap() + 1),
            };
            let ((left, right), (top, bottom)) = (span(|cell| cell.0), span(|cell| cell.1));
            picture(
                right - left,
                bottom - top,
                |x, y| if elves.contains(&(left + x, top + y)) { '#' } else { '.' },
            )
        };
        (0..12).map(rows).collect()
    }

    /// Asserts that `day23.rules` behaves as this model once `old` is replaced, and not as it did before.
    fn follow_from_edit(self, old: &str, new: &str) {
        let (width, height) = Self::SIZE;
        let start: BTreeSet<Cell> = cells(width, height).filter(|&(x, y)| noise(x, y) < 35).collect();
        let input = picture(width, height, |x, y| if start.contains(&(x, y)) { '#' } else { '.' });
        let (rules, history) =
            (Rules::parse(&source("day23").replacen(old, new, 1)).unwrap(), self.history(&start));
        assert_ne!(history, Self::PUZZLE.history(&start));
        for engine in ENGINES {
            let mut world = world_on(engine, &rules, &input);
            for rows in &history {
                world.step(1).unwrap();
                assert_eq!(world.to_string(), *rows, "step {} on {engine:?}", world.steps());
            }
        }
    }
}

#[test]
fn the_elves_can_look_in_another_order() {
    Elves { look: [E, N, W, S], ..Elves::PUZZLE }.follow_from_edit("[N, S, W, E]", "[E, N, W, S]");
}

#[test]
fn the_elves_keep_their_order_without_rotate() {
    Elves { rotates: false, ..Elves::PUZZLE }.follow_from_edit("rotate look", "");
}

#[test]
fn the_elf_with_the_earliest_direction_can_win_a_collision() {
    Elves { first_wins: true, ..Elves::PUZZLE }.follow_from_edit("on collision stay", "on collision first");
}

#[test]
fn the_elves_can_live_on_a_torus() {
    Elves { wraps: true, ..Elves::PUZZLE }.follow_from_edit("grid plane", "grid torus");
}

#[test]
fn a_diagonal_mover_wraps_within_an_off_centre_region() {
    let rules = r##"
        grid box
        layer mote
        legend { "." blank, "#" mote }
        rule drift { move mote by NE wrapping in x in 58..68 and y in 1..4 on collision merge }"##;
    let after = |steps: i64| {
        picture(75, 9, |x, y| {
            let is_inside = (58..=68).contains(&x) && (1..=4).contains(&y);
            let (x, y) = if is_inside {
                (58 + (x - 58 - steps).rem_euclid(11), 1 + (y - 1 + steps) % 4)
            } else {
                (x, y)
            };
            if noise(x, y) < 30 { '#' } else { '.' }
        })
    };
    assert_ne!(after(1), after(0));
    for engine in ENGINES {
        let mut world = world_on(engine, &Rules::parse(rules).unwrap(), &after(0));
        for step in 1..=44 {
            world.step(1).unwrap();
            assert_eq!(world.to_string(), after(step), "step {step} on {engine:?}");
        }
    }
}

#[test]
fn reach_follows_one_way_edges_only_forwards() {
    let rules = r#"
        grid box
        layer barred[cardinal]
        legend { "^" barred[N], ">" barred[E], "v" barred[S], "<" barred[W], "J" barred[S] barred[E] }
        graph streets { for d in cardinal { edge d where not barred[d] } }
        let reached = reach(streets, at(62, 5))"#;
    let (width, height) = (70, 12);
    let sign = |x, y| *['^', '>', 'v', '<'].get(noise(x, y) as usize / 12).unwrap_or(&'J');
    let is_open = |(x, y): Cell, way: Cell| {
        !matches!((sign(x, y), way), ('^', N) | ('>' | 'J', E) | ('v' | 'J', S) | ('<', W))
    };
    let flood = |is_open: &dyn Fn(Cell, Cell) -> bool| {
        let (mut seen, mut pending) = (BTreeSet::new(), vec![(62, 5)]);
        while let Some(cell @ (x, y)) = pending.pop() {
            if (0..width).contains(&x) && (0..height).contains(&y) && seen.insert(cell) {
                pending.extend(
                    [N, E, S, W]
                        .into_iter()
                        .filter(|&way| is_open(cell, way))
                        .map(|(dx, dy)| (x + dx, y + dy)),
                );
            }
        }
        seen
    };
    let forwards = flood(&is_open);
    let backwards = flood(&|(x, y), (dx, dy)| x + dx >= 0 && is_open((x + dx, y + dy), (-dx, -dy)));
    assert!(forwards.len() > 50 && !forwards.is_subset(&backwards) && !backwards.is_subset(&forwards));
    for engine in ENGINES {
        let world = world_on(engine, &Rules::parse(rules).unwrap(), &picture(width, height, sign));
        let reached =
            cells(width, height).filter(|&(x, y)| world.get("reached", x, y).unwrap() == Value::Bool(true));
        assert_eq!(reached.collect::<BTreeSet<_>>(), forwards, "on {engine:?}");
    }
}

#[test]
fn a_valley_that_is_cut_short_is_refused() {
    for input in ["#.###\n", "#.###\n#>..#\n#.###\n#>###\n"] {
        crate::ca::Ca::new().stdin(input).run("run day24 -").fails(2, "a wall above it and a wall below");
    }
}
