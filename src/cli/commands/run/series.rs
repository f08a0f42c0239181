//! `ca run --series`: the measures at each step, as a table or a plot.

use std::io::Write;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::Arguments;
use crate::api::World;
use crate::base::{Claim, Error, quote};
use crate::cli::support::destination::Destination;
use crate::cli::support::terminal;
use crate::formats::cell;
use crate::formats::plot::{self, Curve, MOST_CURVES, Panel, Plot};
use crate::run::measure::Recorder;
use crate::run::value::Value;

/// Measures share a panel unless one is so many times as large as another, which would then look flat.
const MOST_RATIO: f64 = 20.0;

/// Each file, with its format if it is a plot.
pub struct Series(Vec<(Destination, Option<plot::Format>)>);

/// What has been recorded, in the forms that the files need.
pub struct Record(Mutex<Rows>);

struct Rows {
    table: Option<csv::Writer<Vec<u8>>>,
    /// None, or one for each measure.
    curves: Vec<Curve>,
    first: i64,
    every: u64,
    last: Option<i64>,
    claim: Claim,
}

impl Series {
    /// Tests that each file can be written, and is not needed for anything else.
    pub fn open(arguments: &Arguments) -> Result<Self, Error> {
        let stepping = &arguments.stepping;
        let open = |(at, path): (usize, &std::path::PathBuf)| {
            let ending = path.extension().unwrap_or_default().to_ascii_lowercase();
            if let Some(
                ending @ ("gif" | "jpg" | "jpeg" | "pdf" | "json" | "xlsx" | "npy" | "npz" | "gz" | "rules"),
            ) = ending.to_str()
            {
                let hint = "a series is a `.csv` table, or a `.svg` or `.png` plot";
                return Err(
                    Error::usage(format!("cannot write a series as a `.{ending}` file")).with_hint(hint)
                );
            }
            let outputs = stepping.series[..at]
                .iter()
                .chain(&stepping.output)
                .chain(stepping.export.iter().map(|it| &it.path));
            let inputs = [&arguments.rules]
                .into_iter()
                .chain(&arguments.input)
                .chain(arguments.world.layers.iter().map(|it| &it.1));
            let destination = Destination::apart(path, inputs, outputs)?;
            if destination.is_stdout() && (arguments.json || stepping.summary || stepping.trace) {
                return Err(Error::usage(
                    "a series on standard output cannot go with `--json`, `--summary` or `--trace`",
                ));
            }
            Ok((destination, plot::Format::of(path)))
        };
        stepping.series.iter().enumerate().map(open).collect::<Result<_, _>>().map(Self)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn has_stdout(&self) -> bool {
        self.0.iter().any(|(destination, _)| destination.is_stdout())
    }

    /// Has the world's steps recorded from now on, if a series is wanted.
    pub fn start(&self, world: &mut World, every: u64) -> Option<Arc<Record>> {
        let names = (!self.is_empty()).then(|| world.rules.reading_names())?;
        let mut table =
            self.0.iter().any(|file| file.1.is_none()).then(|| csv::Writer::from_writer(Vec::new()));
        table.iter_mut().for_each(|table| write_row(table, ["step".into()].into_iter().chain(names.clone())));
        let is_plotted = self.0.iter().any(|file| file.1.is_some());
        let curves =
            names.into_iter().filter(|_| is_plotted).map(|name| Curve { name, ..Curve::default() }).collect();
        let rows = Rows {
            table,
            curves,
            first: world.steps() as i64,
            every,
            last: None,
            claim: world.budget.reserve(),
        };
        let record = Arc::new(Record(Mutex::new(rows)));
        world.record(record.clone());
        Some(record)
    }

    /// Adds the last step, and writes the files.
    pub fn write(self, record: &Record, world: &World) -> Result<(), Error> {
        if record.rows().last != Some(world.steps() as i64) {
            record.record(world.steps() as i64, &world.readings()?)?;
        }
        let mut rows = record.rows();
        let table = rows.table.take().map_or(Vec::new(), |table| table.into_inner().expect(IN_MEMORY));
        let panels = panels(std::mem::take(&mut rows.curves));
        let plot = Plot { title: world.rules.short_name(), across: "step".into(), panels, ..Plot::default() };
        self.0.into_iter().try_for_each(|(destination, format)| {
            destination.write(|out: &mut dyn Write| match format {
                Some(format) => plot.write(format, out),
                None => out.write_all(&table),
            })
        })
    }
}

const IN_MEMORY: &str = "memory takes every write";

fn write_row(table: &mut csv::Writer<Vec<u8>>, cells: impl Iterator<Item = String>) {
    table.write_record(cells).expect(IN_MEMORY);
}

impl Record {
    fn rows(&self) -> MutexGuard<'_, Rows> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Recorder for Record {
    fn due(&self) -> i64 {
        let Rows { first, every, last, .. } = *self.rows();
        last.map_or(first, |last| last.saturating_add_unsigned(every - last.abs_diff(first) % every))
    }

    fn record(&self, step: i64, readings: &[Option<Value>]) -> Result<(), Error> {
        let Rows { table, curves, last, claim, .. } = &mut *self.rows();
        *last = Some(step);
        if let Some(table) = table {
            write_row(
                table,
                [step.to_string()].into_iter().chain(readings.iter().map(|it| cell::of(it.as_ref()))),
            );
        }
        for (curve, reading) in curves.iter_mut().zip(readings) {
            curve.points.push((step as f64, reading.as_ref().and_then(Value::as_f64).unwrap_or(f64::NAN)));
        }
        let points = curves.iter().map(|curve| curve.points.capacity() * size_of::<(f64, f64)>());
        let bytes = table.iter().map(|table| table.get_ref().capacity()).chain(points).sum::<usize>();
        claim
            .grow_to(bytes as u64)
            .map_err(|shortage| Error::from(shortage).with_hint("a larger `--every` keeps a series short"))
    }
}

/// Puts curves of like size together.
fn panels(curves: Vec<Curve>) -> Vec<Panel> {
    let mut groups: Vec<(f64, Vec<Curve>)> = Vec::new();
    for curve in curves {
        let size = curve.points.iter().map(|point| point.1.abs()).fold(f64::NAN, f64::max);
        let suits = |(other, curves): &(f64, Vec<Curve>)| {
            curves.len() < MOST_CURVES && (size == 0.0 || size.max(*other) <= size.min(*other) * MOST_RATIO)
        };
        match groups.iter().position(suits) {
            _ if size.is_nan() => {
                terminal::note(&format!("{} is never a number, so it is not plotted", quote(&curve.name)))
            }
            Some(at) => groups[at].1.push(curve),
            None if groups.len() < MOST_CURVES => groups.push((size, vec![curve])),
            None => terminal::note(&format!("the plot has no room for {}", quote(&curve.name))),
        }
    }
    let panel = |(_, mut curves): (f64, Vec<Curve>)| {
        let name = if let [only] = &mut curves[..] { std::mem::take(&mut only.name) } else { "value".into() };
        Panel { name, curves }
    };
    groups.into_iter().map(panel).collect()
}
