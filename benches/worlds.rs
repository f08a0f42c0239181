//! Times the shipped worlds, and parsing and lowering. Every benchmark checks its answer.
#![allow(missing_docs)]

use std::fs;
use std::path::Path;
use std::time::Duration;

use cellrule::{Options, Rules};
use criterion::{Criterion, Throughput, criterion_group, criterion_main};

fn options() -> Options {
    Options::default().threads(1)
}

fn reports(rules: &Rules, input: &str) -> String {
    let reports = rules.world_with(Some(input), &options()).unwrap().run().unwrap();
    reports.iter().map(|(name, value)| format!("{name}: {value}\n")).collect()
}

/// Each puzzle on an input of its original size, from the grid's text to the last report.
fn puzzles(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("large");
    let cases = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases")).unwrap();
    let mut folders: Vec<_> = cases.map(|entry| entry.unwrap().path()).filter(|path| path.is_dir()).collect();
    folders.sort();
    for folder in folders {
        let name = folder.file_name().unwrap().to_str().unwrap();
        let read = |file: &str| fs::read_to_string(folder.join(file)).unwrap();
        let (rules, input, expected) =
            (Rules::shipped(name).unwrap(), read("large.txt"), read("large.expected"));
        group.bench_function(name, |bencher| bencher.iter(|| assert_eq!(reports(&rules, &input), expected)));
    }
}

/// The classics from their own start, against the reference engine's rows.
fn classics(criterion: &mut Criterion) {
    const STEPS: u64 = 50;
    let mut group = criterion.benchmark_group("classic");
    for name in [
        "life",
        "brain",
        "wireworld",
        "bosco",
        "hexlife",
        "cyclic",
        "forest",
        "sand",
        "critters",
        "schelling",
        "cave",
    ] {
        let rules = Rules::shipped(name).unwrap();
        let population = |options: &Options| {
            let mut world = rules.world_with(None, options).unwrap();
            world.step(STEPS).unwrap();
            world.population().unwrap()
        };
        let expected = population(&options().engine(cellrule::Engine::Reference));
        group.bench_function(name, |bencher| bencher.iter(|| assert_eq!(population(&options()), expected)));
    }
}

/// Langton's ant as a lone walker, in steps a second.
fn walker(criterion: &mut Criterion) {
    const STEPS: u64 = 10_000_000;
    let rules = Rules::parse(include_str!("walker.rules")).unwrap();
    let mut group = criterion.benchmark_group("walker");
    group.throughput(Throughput::Elements(STEPS));
    group.bench_function("ant", |bencher| {
        bencher.iter(|| {
            assert_eq!(
                rules.world_with(None, &options()).unwrap().run().unwrap()[0].1.as_int(),
                Some(1_153_412)
            )
        })
    });
}

/// Both mazes at two sizes, of which the second has ten times the cells, in cells a second.
fn mazes(criterion: &mut Criterion) {
    for name in ["maze", "thicket"] {
        let mut group = criterion.benchmark_group(name);
        for size in [317u64, 1001] {
            let rules = Rules::shipped(name).unwrap().with_param("size", size.to_string()).unwrap();
            group.throughput(Throughput::Elements(size * size));
            group.bench_function(size.to_string(), |bencher| {
                bencher.iter(|| {
                    let mut world = rules.world_with(None, &options()).unwrap();
                    world.run().unwrap();
                    // A spanning tree has every room, and one passage fewer.
                    assert_eq!(world.population().unwrap(), Some(2 * (size / 2).pow(2) - 1));
                })
            });
        }
    }
}

/// A lively soup on tori of growing size, in cells a second.
fn scale(criterion: &mut Criterion) {
    const STEPS: u64 = 100;
    let mut group = criterion.benchmark_group("life-torus");
    for side in [256u64, 1024, 4096] {
        // A 64-cell square repeats across the torus, so the reference engine can check the answer on one copy.
        let text = |side: u64| {
            format!(
                "grid torus({side}, {side})\nlayer alive\nalive = (x % 64 * (y % 64 + 7) + (y % 64) ^ 2) % 67 < 25\n\
                 rule tick {{ let n = count(alive around moore); alive = n == 3 or (alive and n == 2) }}"
            )
        };
        let start = |side: u64, options: Options| {
            Rules::parse(&text(side)).unwrap().world_with(None, &options).unwrap()
        };
        let population = |mut world: cellrule::World| {
            world.step(STEPS).unwrap();
            world.population().unwrap().unwrap()
        };
        let expected =
            population(start(64, options().engine(cellrule::Engine::Reference))) * (side / 64).pow(2);
        let world = start(side, options());
        group.throughput(Throughput::Elements(side * side * STEPS));
        group.bench_function(side.to_string(), |bencher| {
            bencher.iter(|| assert_eq!(population(world.clone()), expected))
        });
    }
}

/// From text to a checked program; and from there through lowering to the end of one step on a tiny grid.
fn start_up(criterion: &mut Criterion) {
    let samples = [
        ("life", include_str!("../rules/life.rules"), "###\n", 3),
        ("day23", include_str!("../rules/day23.rules"), "##\n#.\n", 3),
        ("day24", include_str!("../rules/day24.rules"), "#.##\n#.>#\n##.#\n", 10),
    ];
    for (name, text, input, population) in samples {
        criterion
            .bench_function(&format!("parse/{name}"), |bencher| bencher.iter(|| Rules::parse(text).unwrap()));
        let rules = Rules::parse(text).unwrap();
        criterion.bench_function(&format!("lower/{name}"), |bencher| {
            bencher.iter(|| {
                let mut world = rules.world_with(Some(input), &options()).unwrap();
                world.step(1).unwrap();
                assert_eq!(world.population().unwrap(), Some(population));
            });
        });
    }
}

/// All that an editor is told of the longest shipped file.
fn diagnostics(criterion: &mut Criterion) {
    let files = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("rules")).unwrap();
    let texts = files.map(|entry| fs::read_to_string(entry.unwrap().path()).unwrap());
    let text = texts.max_by_key(String::len).unwrap();
    criterion.bench_function("diagnose/largest", |bencher| {
        bencher.iter(|| assert_eq!(cellrule::tools::check(&text), r#"{"diagnostics":[]}"#));
    });
}

criterion_group! {
    name = benches;
    config = Criterion::default().sample_size(10).warm_up_time(Duration::from_millis(200)).measurement_time(Duration::from_secs(1));
    targets = puzzles, classics, walker, mazes, scale, start_up, diagnostics
}
criterion_main!(benches);
