//! A sweep's rows, as CSV: the params that vary, `seed`, each report, and `error`.

use std::io::{self, Write};
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};

use super::plan::Plan;
use crate::base::quote;

const SEED: &str = "seed";
const ERROR: &str = "error";
/// These go before a name that another column has. No name of a rule file has a dot.
const PARAM: &str = "param.";
const REPORT: &str = "report.";

/// What a run came to, as cells.
#[derive(Default)]
pub struct Outcome {
    pub reports: IndexMap<String, String>,
    /// Empty unless it failed.
    pub error: String,
}

#[derive(Clone)]
pub struct Row {
    /// In the order of [`Table::reports`], as far as the run's last.
    cells: Box<[String]>,
    pub error: Box<str>,
}

impl Row {
    pub fn cell(&self, report: usize) -> &str {
        self.cells.get(report).map_or("", String::as_str)
    }
}

pub struct Table {
    pub plan: Arc<Plan>,
    /// In the order that they were first made.
    pub reports: IndexSet<String>,
    /// One for each run.
    pub rows: Vec<Option<Row>>,
}

impl Table {
    pub fn new(plan: Arc<Plan>) -> Self {
        Self { rows: vec![None; plan.runs()], reports: IndexSet::new(), plan }
    }

    pub fn add(&mut self, run: usize, Outcome { reports, error }: Outcome) {
        let mut cells = Vec::new();
        for (name, cell) in reports {
            let (column, _) = self.reports.insert_full(name);
            cells.resize(cells.len().max(column + 1), String::new());
            cells[column] = cell;
        }
        self.rows[run] = Some(Row { cells: cells.into(), error: error.into() });
    }

    /// Whether a run has a row, which says just this.
    pub fn has(&self, run: usize, outcome: &Outcome) -> bool {
        let made = |name: &String| outcome.reports.get(name).map_or("", String::as_str);
        self.rows[run].as_ref().is_some_and(|row| {
            *row.error == outcome.error
                && outcome.reports.keys().all(|name| self.reports.contains(name))
                && self.reports.iter().enumerate().all(|(column, name)| row.cell(column) == made(name))
        })
    }

    pub fn missing(&self) -> impl Iterator<Item = usize> {
        (0..self.rows.len()).filter(|&run| self.rows[run].is_none())
    }

    pub fn errors(&self) -> impl Iterator<Item = &str> {
        self.rows.iter().flatten().map(|row| &*row.error).filter(|error| !error.is_empty())
    }

    /// The headings of the columns that tell one run from another.
    pub fn keys(&self) -> Vec<String> {
        let heading = |name: &String| {
            if name == SEED || name == ERROR { PARAM.to_owned() + name } else { name.clone() }
        };
        self.plan.axes.iter().map(|axis| heading(&axis.name)).chain([SEED.into()]).collect()
    }

    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let keys = self.keys();
        let heading = |name: &String| {
            if keys.contains(name) || name == ERROR { REPORT.to_owned() + name } else { name.clone() }
        };
        let mut headings = keys.iter().cloned().chain(self.reports.iter().map(heading)).chain([ERROR.into()]);
        // The writer hides the kind of a failed write, which tells a closed pipe, so it writes to memory.
        let mut writer = csv::Writer::from_writer(Vec::new());
        writer.write_record(&mut headings)?;
        (0..self.rows.len()).try_for_each(|run| self.write_row(run, &mut writer))?;
        writer.flush()?;
        out.write_all(writer.get_ref())
    }

    /// Writes a run's row, if it has one.
    pub fn write_row(&self, run: usize, writer: &mut csv::Writer<impl Write>) -> csv::Result<()> {
        let (Some(row), seed) = (&self.rows[run], self.plan.seed(run).to_string()) else { return Ok(()) };
        let keys = self.plan.positions(run).map(|(axis, at)| axis.cells[at].as_str()).chain([seed.as_str()]);
        writer.write_record(
            keys.chain((0..self.reports.len()).map(|column| row.cell(column))).chain([&*row.error]),
        )
    }

    /// Takes in the rows of a file, or says why they are not all runs of the plan.
    pub fn read(&mut self, bytes: &[u8]) -> Result<(), String> {
        let (keys, mut reader) = (self.keys(), csv::ReaderBuilder::new().flexible(true).from_reader(bytes));
        let headings: Vec<String> = reader.headers().into_iter().flatten().map(Into::into).collect();
        let Some(reports) =
            headings.strip_prefix(&keys[..]).and_then(|rest| rest.strip_suffix(&[ERROR.into()]))
        else {
            return Err(format!(
                "its columns are not {}, some reports and `{ERROR}`",
                quote(&keys.join(","))
            ));
        };
        self.reports.extend(reports.iter().map(|name| name.strip_prefix(REPORT).unwrap_or(name).to_owned()));
        for (record, line) in reader.records().zip(2..) {
            let record = record.ok().filter(|record| record.len() == keys.len() + self.reports.len() + 1);
            let record = record.ok_or_else(|| format!("its row {line} is damaged"))?;
            let run =
                self.plan.run_of(record.iter()).filter(|&run| self.rows[run].is_none()).ok_or_else(|| {
                    let key = record.iter().take(keys.len()).collect::<Vec<_>>().join(",");
                    format!("this sweep has no place for its row {line}, which starts {}", quote(&key))
                })?;
            let cells = record.iter().skip(keys.len()).take(reports.len()).map(Into::into).collect();
            self.rows[run] = Some(Row { cells, error: record[record.len() - 1].into() });
        }
        Ok(())
    }
}
