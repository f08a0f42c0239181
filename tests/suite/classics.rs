//! Each classic automaton against a fact from outside: a published figure, a law, or a result from Golly's `bgolly`.

use std::collections::BTreeSet;

use cellrule::{Engine, Options, Rules, Value, World};

use crate::ca::Ca;
use crate::worlds::{ENGINES, cells, noise, picture, shipped};

/// The world that a file makes with no input.
fn own(rules: &Rules, seed: u64) -> World {
    rules.world_with(None, &Options::default().seed(seed)).unwrap()
}

fn after(world: &mut World, steps: u64) -> String {
    world.step(steps).unwrap();
    world.to_string()
}

fn tally(rows: &str, glyph: char) -> usize {
    rows.matches(glyph).count()
}

fn grid(rows: &str) -> Vec<Vec<char>> {
    rows.lines().map(|row| row.chars().collect()).collect()
}

/// The population now and after each further stride.
fn populations<const N: usize>(mut world: World, stride: u64) -> [u64; N] {
    std::array::from_fn(|index| {
        world.step(if index == 0 { 0 } else { stride }).unwrap();
        world.population().unwrap().unwrap()
    })
}

/// The fewest steps after which the rows are as they are now.
fn period(mut world: World) -> Option<u64> {
    let start = world.to_string();
    (1..=200).find(|_| after(&mut world, 1) == start)
}

#[test]
fn every_classic_runs_and_moves_with_no_input() {
    let ca = Ca::new();
    for name in "life brain wireworld bosco hexlife cyclic forest sand critters schelling cave".split(' ') {
        let [start, later] = [0, 3].map(|steps| ca.run(&format!("run {name} --steps {steps}")).succeeds());
        assert_ne!(start, later, "{name}");
        // Life has no reports.
        assert!(name == "life" || !ca.run(&format!("run {name}")).succeeds().is_empty(), "{name}");
    }
}

#[test]
fn the_r_pentomino_has_its_published_116_cells_at_step_1103() {
    assert_eq!(populations(own(&shipped("life", &[]), 0), 1103), [5, 116]);
}

#[test]
fn brians_brain_grows_as_in_golly() {
    assert_eq!(populations(own(&shipped("brain", &[]), 0), 50), [9, 894, 2438, 3939, 5104]);
}

#[test]
fn a_wireworld_clock_ticks_once_a_lap_and_a_diode_passes_one_way() {
    let mut world = own(&shipped("wireworld", &[]), 0);
    let mut arrivals = [Vec::new(), Vec::new()];
    for step in 1..=50 {
        let rows = grid(&after(&mut world, 1));
        for (arrivals, y) in arrivals.iter_mut().zip([1, 5]) {
            arrivals.extend((rows[y].last() == Some(&'@')).then_some(step));
        }
    }
    // The loop has ten cells, and the end of the wire is 17 columns from the first electron.
    assert_eq!(arrivals, [vec![17, 27, 37, 47], vec![]]);
}

#[test]
fn bosco_has_the_published_period_of_166_and_gollys_populations() {
    let world = own(&shipped("bosco", &[]), 0);
    assert_eq!(period(world.clone()), Some(166));
    assert_eq!(populations(world, 20), [57, 225, 70, 64, 70, 120, 70, 72, 69]);
}

#[test]
fn the_hexagonal_snowflake_grows_and_melts_as_in_golly() {
    let mut world = own(&shipped("hexlife", &[]), 0);
    assert_eq!(populations(world.clone(), 36), [30, 126, 294, 168, 42]);
    world.step(144).unwrap();
    assert_eq!(period(world), Some(12));
}

/// Fisch, Gravner and Griffeath showed that a loop through the colours in order, a demon, brings every cell into step.
#[test]
fn one_demon_takes_over_the_cyclic_automaton_with_the_period_of_its_colours() {
    let colour = |x, y| match (x, y) {
        (0..7, 0) => x as u8,
        (0..7, 1) => 13 - x as u8,
        _ => (noise(x, y) % 14) as u8,
    };
    let start = picture(40, 40, |x, y| (b'a' + colour(x, y)).into());
    let mut world = shipped("cyclic", &[("size", "40")]).world(&start).unwrap();
    let (before, next) = (after(&mut world, 1000), after(&mut world, 1));
    assert!(
        before
            .bytes()
            .zip(next.bytes())
            .all(|(old, new)| old == b'\n' || new - b'a' == (old - b'a' + 1) % 14)
    );
    assert_eq!(period(world), Some(14));
}

/// Site percolation on the square lattice sets in at a density of 0.5927.
#[test]
fn one_fire_sweeps_a_forest_only_above_the_percolation_threshold() {
    let rules = shipped("forest", &[("growth", "0.0"), ("lightning", "0.0")]);
    let percent_burnt = |density: u64| {
        let land = |x, y| {
            if y == 0 {
                '*'
            } else if noise(x, y) < density {
                'T'
            } else {
                '.'
            }
        };
        let forest = picture(128, 128, land);
        100 - 100 * tally(&after(&mut rules.world(&forest).unwrap(), 1000), 'T') / tally(&forest, 'T')
    };
    assert!(percent_burnt(52) < 25, "{}", percent_burnt(52));
    assert!(percent_burnt(67) > 85, "{}", percent_burnt(67));
}

/// In the steady state the fires at each step equal the growth rate times the bare cells.
#[test]
fn a_forest_burns_as_fast_as_it_grows() {
    let mut world = own(&shipped("forest", &[]), 0);
    world.step(500).unwrap();
    let samples: Vec<String> = (0..150).map(|_| after(&mut world, 20)).collect();
    let [fires, bare] = ['*', '.'].map(|glyph| tally(&samples.concat(), glyph) as f64);
    assert!((fires / (0.01 * bare) - 1.0).abs() < 0.05, "{fires} fires and {bare} bare cells");
}

#[test]
fn sand_and_water_are_conserved_and_the_sand_comes_to_rest_below() {
    let mut world = own(&shipped("sand", &[]), 0);
    let amounts = |rows: &str| ['o', '~', '#'].map(|glyph| tally(rows, glyph));
    let start = amounts(&world.to_string());
    for _ in 0..300 {
        assert_eq!(amounts(&after(&mut world, 1)), start);
    }
    let rows = grid(&world.to_string());
    for pair in rows.windows(2) {
        for x in (1..pair[0].len() - 1).filter(|&x| pair[0][x] == 'o') {
            assert!(pair[1][x - 1..=x + 1].iter().all(|below| "o#".contains(*below)), "{world}");
        }
    }
}

#[test]
fn a_column_of_water_finds_its_level() {
    let mut world = shipped("sand", &[]).world(&"~.....\n".repeat(12)).unwrap();
    assert_eq!(after(&mut world, 1000), "......\n".repeat(10) + &"~~~~~~\n".repeat(2));
}

/// The table is the one that Golly lists for Critters, with the cells of a block weighing 1, 2, 4 and 8.
#[test]
fn critters_follows_its_published_table() {
    const TABLE: [i64; 16] = [15, 14, 13, 3, 11, 5, 6, 1, 7, 9, 10, 2, 12, 4, 8, 0];
    let blocks = |block: fn(i64) -> i64| {
        picture(8, 8, |x, y| if block(x / 2 + y / 2 * 4) >> (x % 2 + y % 2 * 2) & 1 == 1 { '#' } else { '.' })
    };
    let mut world = shipped("critters", &[("size", "8")]).world(&blocks(|index| index)).unwrap();
    assert_eq!(after(&mut world, 1), blocks(|index| TABLE[index as usize]));
}

#[test]
fn critters_keeps_its_population_and_runs_backwards_to_its_start() {
    let mut world = own(&shipped("critters", &[]), 0);
    let (start, later) = (world.to_string(), after(&mut world, 1000));
    assert!(later != start && tally(&later, '#') == tally(&start, '#'));
    // Only blocks that shift between steps let anything out of the patch.
    assert!(later.lines().take(24).any(|row| row.contains('#')));
    world.step_rule("backward", 1000).unwrap();
    assert_eq!(world.to_string(), start);
}

#[test]
fn segregation_rises_far_beyond_what_anyone_asks_and_nobody_is_lost() {
    let percent_alike = |rows: &str| {
        let homes = grid(rows);
        let beside = homes.iter().flat_map(|row| row.windows(2)).map(|pair| (pair[0], pair[1]));
        let above = homes.windows(2).flat_map(|pair| pair[0].iter().copied().zip(pair[1].iter().copied()));
        let pairs: Vec<_> = beside.chain(above).filter(|&(a, b)| a != '.' && b != '.').collect();
        100 * pairs.iter().filter(|(a, b)| a == b).count() / pairs.len()
    };
    let mut world = own(&shipped("schelling", &[]), 0);
    let history = [0, 3, 100].map(|steps| after(&mut world, steps));
    let [start, soon, end] = history.each_ref().map(|rows| percent_alike(rows));
    assert!((47..=53).contains(&start) && start < soon && soon < end && end > 75, "{start} {soon} {end}");
    assert_eq!(
        ['X', 'O'].map(|group| tally(&history[2], group)),
        ['X', 'O'].map(|group| tally(&history[0], group))
    );
}

/// The article's first wording: rock stays with four rock neighbours of eight, and forms with five.
#[test]
fn a_cave_is_the_largest_chamber_that_the_four_five_rule_leaves() {
    for seed in 0..4 {
        let mut world = own(&shipped("cave", &[]), seed);
        let noise = grid(&world.to_string());
        let mut floor: BTreeSet<_> =
            cells(78, 36).filter(|&(x, y)| noise[y as usize][x as usize] == '.').collect();
        for _ in 0..5 {
            let stays_open = |&(x, y): &(i64, i64)| {
                let neighbours = cells(3, 3).filter(|&cell| cell != (1, 1));
                let rocks = neighbours.filter(|(dx, dy)| !floor.contains(&(x + dx - 1, y + dy - 1))).count();
                rocks < if floor.contains(&(x, y)) { 5 } else { 4 }
            };
            floor = cells(76, 34).map(|(x, y)| (x + 1, y + 1)).filter(stays_open).collect();
        }
        let mut chambers = Vec::new();
        while let Some(&first) = floor.first() {
            let (mut chamber, mut pending) = (BTreeSet::new(), vec![first]);
            while let Some(cell @ (x, y)) = pending.pop() {
                if floor.remove(&cell) {
                    chamber.insert(cell);
                    pending.extend([(x - 1, y), (x + 1, y), (x, y - 1), (x, y + 1)]);
                }
            }
            chambers.push(chamber);
        }
        let largest = chambers.iter().max_by_key(|chamber| chamber.len()).unwrap();
        assert_eq!(world.run().unwrap(), [("floor".into(), Value::Int(largest.len() as i64))]);
        assert_eq!(
            world.to_string(),
            picture(78, 36, |x, y| if largest.contains(&(x, y)) { '.' } else { '#' })
        );
    }
}

#[test]
fn one_seed_gives_one_world_on_both_engines_and_another_seed_another() {
    for name in ["forest", "schelling", "cave", "sand"] {
        let rules = shipped(name, &[]);
        let rows = |engine: Engine, seed: u64| {
            after(&mut rules.world_with(None, &Options::default().engine(engine).seed(seed)).unwrap(), 5)
        };
        let [planes, reference] = ENGINES.map(|engine| rows(engine, 7));
        assert_eq!(planes, reference, "{name}");
        assert_ne!(planes, rows(Engine::Planes, 8), "{name}");
    }
}

#[test]
fn a_heap_of_water_levels_and_none_is_lost() {
    let heap = picture(90, 40, |x, _| if (60..78).contains(&x) { '~' } else { '.' });
    let mut world = shipped("water", &[]).world(&heap).unwrap();
    let level = picture(90, 40, |_, y| if y >= 32 { '~' } else { '.' });
    assert_eq!(after(&mut world, 600), level);

    let mut world = own(&shipped("water", &[]), 0);
    let amounts = |rows: &str| ['o', '~', '#'].map(|glyph| tally(rows, glyph));
    let start = amounts(&world.to_string());
    (0..100).for_each(|_| assert_eq!(amounts(&after(&mut world, 1)), start));
}
