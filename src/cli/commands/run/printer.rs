//! The results of `ca run` on standard output, as text or as one JSON object.
//!
//! Worlds are written as they come, in JSON too, so a long trace takes no more memory than one step does.

use std::fmt;
use std::io::{self, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use indexmap::IndexMap;
use serde::{Serialize, Serializer, ser::SerializeSeq};
use serde_json::{Value as Json, json};

use super::View;
use crate::api::World;
use crate::base::{Budget, Claim, Error, escape};
use crate::cli::support::terminal;
use crate::grid::geometry::Rect;
use crate::run::Output;
use crate::run::frame::Frame;
use crate::run::value::Value;

/// A longer row is written in pieces.
const PIECE_CELLS: i64 = 1 << 16;

/// Its clones print as one.
#[derive(Clone)]
pub struct Printer(Arc<Mutex<Printed>>);

#[derive(Default)]
struct Printed {
    /// `None` for text.
    object: Option<Object>,
    has_world: bool,
    /// Whether a report or a `show` has come.
    has_results: bool,
}

/// A JSON object that is partly written.
struct Object {
    has_begun: bool,
    /// The key of the array that is still open.
    open_list: Option<&'static str>,
    /// These come last, once they are all known.
    reports: IndexMap<String, Reported>,
    /// Their size, with room to grow.
    bytes: usize,
    claim: Claim,
}

/// The values under one name, as JSON with commas between, which is far smaller than a list of them.
#[derive(Default)]
struct Reported {
    text: Vec<u8>,
    is_list: bool,
}

impl Printer {
    pub fn new(is_json: bool, budget: Budget) -> Self {
        let (has_begun, open_list, reports, bytes) = Default::default();
        let object =
            is_json.then(|| Object { has_begun, open_list, reports, bytes, claim: budget.reserve() });
        Self(Arc::new(Mutex::new(Printed { object, ..Printed::default() })))
    }

    fn printed(&self) -> MutexGuard<'_, Printed> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn is_json(&self) -> bool {
        self.printed().object.is_some()
    }

    pub fn has_results(&self) -> bool {
        self.printed().has_results
    }

    /// Prints the world that the steps led to, or one of a trace.
    pub fn world(&self, world: &World, view: View, is_traced: bool) -> Result<(), Error> {
        let mut printed = self.printed();
        let is_first = !std::mem::replace(&mut printed.has_world, true);
        let Some(object) = &mut printed.object else {
            return terminal::print(|out| write_world(out, world, view, is_traced.then_some(is_first)));
        };
        let (step, population) = (world.steps(), world.wide_population()?);
        let frame = if let View::Rows(window) = view { Some((world.frame()?, window)) } else { None };
        let drawn = frame.as_ref().map(|(frame, window)| Drawn::of(frame, *window)).transpose()?;
        if is_traced {
            return object.item("trace", &Traced { step, population, drawn });
        }
        object.member("step", &step).and_then(|()| object.member("population", &population))?;
        let Some(Drawn { origin, size, rows }) = drawn else { return Ok(()) };
        object.member("origin", &origin).and_then(|()| object.member("size", &size))?;
        object.member("rows", &rows)
    }

    /// Ends the JSON object, with the error that ended the run if one did.
    pub fn finish(&self, error: Option<&Error>) -> Result<(), Error> {
        let mut printed = self.printed();
        let Some(mut object) = printed.object.take() else { return Ok(()) };
        if !object.reports.is_empty() || !(printed.has_world || error.is_some()) {
            object.print_reports()?;
        }
        if let Some(error) = error {
            let message = error.diagnostics.first().map(|diagnostic| escape(&diagnostic.message));
            object.member("error", &json!({ "kind": error.kind(), "message": message }))?;
        }
        terminal::print_text(if object.open_list.is_some() { "]}\n" } else { "}\n" })
    }
}

impl Output for Printer {
    fn report(&mut self, name: &str, value: Value) -> Result<(), Error> {
        self.printed().has_results = true;
        let Some(object) = &mut self.printed().object else {
            return terminal::print_text(format_args!("{name}: {}\n", escape(&value.to_string())));
        };
        object.report(
            name,
            &match value {
                Value::Bool(value) => value.into(),
                Value::Int(value) => value.into(),
                Value::Decimal(decimal) => f64::from(decimal).into(),
                Value::Name(name) | Value::Text(name) => name.into(),
            },
        )
    }

    fn show(&mut self, frame: &Frame) -> Result<(), Error> {
        self.printed().has_results = true;
        let Some(object) = &mut self.printed().object else { return terminal::print_text(frame.rows(None)?) };
        object.item("shown", &Drawn::of(frame, None)?)
    }
}

/// Serde writes a value whole, so what joins the values is written here.
impl Object {
    fn member(&mut self, key: &str, value: &impl Serialize) -> Result<(), Error> {
        print_json(&self.lead(key), value)
    }

    /// Adds to the array under `key`.
    fn item(&mut self, key: &'static str, value: &impl Serialize) -> Result<(), Error> {
        let lead = if self.open_list == Some(key) { ",".into() } else { self.lead(key) + "[" };
        self.open_list = Some(key);
        print_json(&lead, value)
    }

    fn report(&mut self, name: &str, value: &Json) -> Result<(), Error> {
        let (value, is_new) = (value.to_string(), !self.reports.contains_key(name));
        self.bytes +=
            2 * (value.len() + 1 + usize::from(is_new) * (name.len() + size_of::<(String, Reported)>()));
        self.claim.grow_to(self.bytes as u64)?;
        let reported = self.reports.entry(name.to_owned()).or_default();
        reported.is_list = !is_new;
        reported.text.extend(reported.is_list.then_some(b',').into_iter().chain(value.bytes()));
        Ok(())
    }

    fn print_reports(&mut self) -> Result<(), Error> {
        let lead = self.lead("reports");
        terminal::print(|out| {
            write!(out, "{lead}{{")?;
            for (index, (name, reported)) in self.reports.iter().enumerate() {
                let [open, close] = if reported.is_list { ["[", "]"] } else { ["", ""] };
                write!(out, "{}{}:{open}", if index == 0 { "" } else { "," }, json!(name))?;
                out.write_all(&reported.text).and_then(|()| write!(out, "{close}"))?;
            }
            write!(out, "}}")
        })
    }

    fn lead(&mut self, key: &str) -> String {
        terminal::begin_long_line();
        let end = if self.open_list.take().is_some() { "]" } else { "" };
        let joint = if std::mem::replace(&mut self.has_begun, true) { ',' } else { '{' };
        format!("{end}{joint}{}:", json!(key))
    }
}

fn print_json(lead: &str, value: &impl Serialize) -> Result<(), Error> {
    terminal::print(|out| {
        out.write_all(lead.as_bytes()).and_then(|()| Ok(serde_json::to_writer(out, value)?))
    })
}

#[derive(Serialize)]
struct Traced<'a> {
    step: u64,
    population: Option<u128>,
    #[serde(flatten)]
    drawn: Option<Drawn<'a>>,
}

#[derive(Serialize)]
struct Drawn<'a> {
    origin: Vec<i64>,
    size: Vec<i64>,
    rows: Rows<'a>,
}

impl<'a> Drawn<'a> {
    fn of(frame: &'a Frame, window: Option<Rect>) -> Result<Self, Error> {
        let (rect, axes) = (frame.rows(window)?.rect, frame.grid.shape.dimensions.max(2));
        Ok(Self {
            origin: rect.low[..axes].into(),
            size: rect.size()[..axes].into(),
            rows: Rows(frame, rect),
        })
    }
}

/// The rows of a rectangle, none of which is held in memory.
struct Rows<'a>(&'a Frame, Rect);

impl Serialize for Rows<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (Self(frame, rect), mut list) = (self, serializer.serialize_seq(None)?);
        for [_, y, z, w] in rect.rows() {
            let piece = |left: i64| -> String {
                let columns = left..rect.high[0].min(left + PIECE_CELLS);
                columns.map(|x| frame.glyph([x, y, z, w]).character).collect()
            };
            let lefts = || (rect.low[0]..rect.high[0]).step_by(PIECE_CELLS as usize);
            let row = fmt::from_fn(|f| lefts().try_for_each(|left| f.write_str(&piece(left))));
            list.serialize_element(&format_args!("{row}"))?;
        }
        list.end()
    }
}

/// Writes a world as text. In a trace, rows have a heading, and a blank line before it unless they are the first.
pub fn write_world(out: &mut dyn Write, world: &World, view: View, first: Option<bool>) -> io::Result<()> {
    let View::Rows(window) = view else {
        let population = world.wide_population().map_err(io::Error::other)?;
        let population = population.map_or("infinite".into(), |count| count.to_string());
        return writeln!(out, "step: {}\npopulation: {population}", world.steps());
    };
    if let Some(is_first) = first {
        writeln!(out, "{}== step {} ==", if is_first { "" } else { "\n" }, world.steps())?;
    }
    let frame = world.frame().map_err(io::Error::other)?;
    write!(out, "{}", frame.rows(window).map_err(io::Error::other)?)
}
