//! Carries out two rule files to their ends, and sets out the results in which they differ.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Instant;

use indexmap::IndexMap;
use unicode_width::UnicodeWidthStr;

use crate::api::World;
use crate::base::{Error, ErrorKind};
use crate::cli::Exit;
use crate::run::Output;
use crate::run::frame::Frame;
use crate::run::value::Value;

/// What a rule file printed, and what stopped it if it did not finish.
#[derive(Default)]
pub struct Results {
    /// The values that were reported under each name.
    reports: IndexMap<String, Vec<Value>>,
    /// Takes in whatever `show` prints.
    shown: DefaultHasher,
    error: Option<Error>,
    /// Whether the clock stopped it. A slower variant is not a different one.
    is_late: bool,
}

impl Results {
    /// A failed run is a result, but a bad input is an error.
    pub fn of(mut world: World, deadline: Option<Instant>) -> Result<Self, Error> {
        let mut results = Self::default();
        match world.finish(&mut results) {
            Err(error) if !matches!(error.kind(), ErrorKind::Run | ErrorKind::Limit) => Err(error),
            outcome => {
                results.error = outcome.err();
                let is_late =
                    results.is_cut_short() && deadline.is_some_and(|deadline| Instant::now() >= deadline);
                Ok(Self { is_late, ..results })
            }
        }
    }

    fn value(&self, name: &str, index: usize) -> Option<&Value> {
        self.reports.get(name)?.get(index)
    }

    fn is_cut_short(&self) -> bool {
        self.error.as_ref().is_some_and(|error| error.kind() == ErrorKind::Limit)
    }
}

impl Output for Results {
    fn report(&mut self, name: &str, value: Value) -> Result<(), Error> {
        self.reports.entry(name.to_owned()).or_default().push(value);
        Ok(())
    }

    fn show(&mut self, frame: &Frame) -> Result<(), Error> {
        frame.rows(None)?.to_string().hash(&mut self.shown);
        Ok(())
    }
}

/// The verdict on the results, and the text that says so. `names` are escaped.
pub fn compare(both: [&Results; 2], names: [&str; 2]) -> (Exit, String) {
    let [a, b] = both;
    let mut counts: IndexMap<&str, usize> = IndexMap::new();
    for (name, values) in a.reports.iter().chain(&b.reports) {
        let count = counts.entry(name).or_default();
        *count = values.len().max(*count);
    }
    let are_cut_short = a.is_cut_short() && b.is_cut_short();
    let mut table = vec![[String::new(), names[0].into(), names[1].into()]];
    for (name, index) in counts.iter().flat_map(|(name, &count)| (0..count).map(move |index| (*name, index)))
    {
        let is_unknown =
            both.iter().any(|side| side.value(name, index).is_none() && (side.is_late || are_cut_short));
        if a.value(name, index) != b.value(name, index) && !is_unknown {
            let [left, right] = both.map(|side| side.value(name, index).map_or("-".into(), Value::to_string));
            table.push([name.into(), left, right]);
        }
    }
    let has_stopped = a.error.is_some() || b.error.is_some();
    let mut agree = table.len() == 1;
    let mut text = match (agree, counts.is_empty(), has_stopped) {
        (false, ..) => format!("The reports differ:\n\n{}", columns(&table)),
        (_, true, false) => "Neither makes a report.\n".into(),
        (_, true, true) => "Neither has made a report.\n".into(),
        (_, false, false) => "The reports agree.\n".into(),
        (_, false, true) => "The reports agree as far as both got.\n".into(),
    };
    if !has_stopped && a.shown.finish() != b.shown.finish() {
        agree = false;
        text += "What `show` prints differs.\n";
    }
    if has_stopped {
        let errors = both.map(|side| side.error.as_ref());
        text += &format!("\n{}", super::endings(errors, names));
        if agree && !are_cut_short && (a.is_late || b.is_late) {
            return (Exit::Trouble, text);
        }
        agree &= super::end_alike(errors);
    }
    (if agree { Exit::Success } else { Exit::Failure }, text)
}

fn columns(table: &[[String; 3]]) -> String {
    let widths = [0, 1].map(|column| table.iter().map(|row| row[column].width()).max().unwrap_or(0));
    let padded = |row: &[String; 3], column: usize| {
        row[column].clone() + &" ".repeat(widths[column] - row[column].width())
    };
    table.iter().map(|row| format!("{}  {}  {}\n", padded(row, 0), padded(row, 1), row[2])).collect()
}
