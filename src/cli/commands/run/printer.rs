//! The results of `ca run` on standard output, as text or as one JSON object.
//!
//! Worlds are written as they come, in JSON too, so a long trace takes no more memory than one step does.

use std::io::{self, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use indexmap::IndexMap;
use serde_json::{Value as Json, json};

use super::View;
use crate::api::world::World;
use crate::base::error::{Error, ErrorKind};
use crate::cli::support::terminal;
use crate::grid::geometry::Rect;
use crate::run::Output;
use crate::run::frame::Frame;
use crate::run::value::Value;

/// A longer row is written in pieces.
const PIECE_CELLS: i64 = 1 << 16;

/// Its clones print as one.
#[derive(Clone)]
pub struct Printer(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    /// `None` for text.
    object: Option<Object>,
    has_traced: bool,
    /// Whether a report or a `show` has come.
    has_results: bool,
}

/// A JSON object that is partly written.
#[derive(Default)]
struct Object {
    has_begun: bool,
    /// The key of the array that is still open.
    open_list: Option<&'static str>,
    /// These come last, once they are all known.
    reports: Option<IndexMap<String, Vec<Json>>>,
    has_world: bool,
}

impl Printer {
    pub fn new(is_json: bool) -> Self {
        Self(Arc::new(Mutex::new(State { object: is_json.then(Object::default), ..State::default() })))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn is_json(&self) -> bool {
        self.state().object.is_some()
    }

    pub fn has_results(&self) -> bool {
        self.state().has_results
    }

    /// Prints the world that the steps led to.
    pub fn world(&self, world: &World, view: View) -> Result<(), Error> {
        let Some(object) = &mut self.state().object else {
            return terminal::print(|out| write_world(out, world, view));
        };
        object.has_world = true;
        print_members(world, view, || object.next_member(), "")
    }

    /// Prints one world of a trace.
    pub fn trace(&self, world: &World, view: View) -> Result<(), Error> {
        let mut state = self.state();
        let is_first = !std::mem::replace(&mut state.has_traced, true);
        let Some(object) = &mut state.object else {
            return terminal::print(|out| write_stride(out, world, view, is_first));
        };
        object.has_world = true;
        print_members(world, view, || object.next_item("trace") + "{", "}")
    }

    /// Ends the JSON object, with the error that ended the run if one did.
    pub fn finish(&self, error: Option<&Error>) -> Result<(), Error> {
        let Some(mut object) = self.state().object.take() else { return Ok(()) };
        let mut text = String::new();
        if object.reports.is_some() || !(object.has_world || error.is_some()) {
            let reports = object.reports.take().unwrap_or_default().into_iter().map(|(name, mut values)| {
                (name, if values.len() == 1 { values.remove(0) } else { values.into() })
            });
            text += &format!("{}\"reports\":{}", object.next_member(), Json::Object(reports.collect()));
        }
        if let Some(error) = error {
            let kind = match error.kind() {
                ErrorKind::Usage => "usage",
                ErrorKind::Rules => "rules",
                ErrorKind::Input => "input",
                ErrorKind::Run => "run",
                ErrorKind::Limit => "limit",
            };
            let message =
                error.diagnostics.first().map(|diagnostic| crate::base::wording::escape(&diagnostic.message));
            text +=
                &format!("{}\"error\":{}", object.next_member(), json!({ "kind": kind, "message": message }));
        }
        terminal::print_text(format_args!("{text}{}}}\n", object.close_list()))
    }
}

impl Output for Printer {
    fn report(&mut self, name: &str, value: Value) -> Result<(), Error> {
        self.state().has_results = true;
        let Some(object) = &mut self.state().object else {
            return terminal::print_text(format_args!("{name}: {value}\n"));
        };
        object.reports.get_or_insert_default().entry(name.to_owned()).or_default().push(match value {
            Value::Bool(value) => value.into(),
            Value::Int(value) => value.into(),
            Value::Name(name) => name.into(),
        });
        Ok(())
    }

    fn show(&mut self, frame: &Frame) -> Result<(), Error> {
        let rows = frame.rows(None)?;
        self.state().has_results = true;
        let Some(object) = &mut self.state().object else { return terminal::print_text(rows) };
        let lead = object.next_item("shown");
        terminal::print(|out| {
            write!(out, "{lead}{{")?;
            write_json_rows(out, frame, rows.rect)?;
            write!(out, "}}")
        })
    }
}

impl Object {
    /// The text that goes before another member.
    fn next_member(&mut self) -> String {
        let end = self.close_list();
        format!("{end}{}", if std::mem::replace(&mut self.has_begun, true) { ',' } else { '{' })
    }

    /// The text that goes before another item of the array under `key`.
    fn next_item(&mut self, key: &'static str) -> String {
        if self.open_list == Some(key) {
            return ",".into();
        }
        terminal::begin_long_line();
        let lead = self.next_member();
        self.open_list = Some(key);
        format!("{lead}\"{key}\":[")
    }

    fn close_list(&mut self) -> &'static str {
        if self.open_list.take().is_some() { "]" } else { "" }
    }
}

/// Prints a world as members of a JSON object. `lead` is called only once nothing but a write can fail.
fn print_members(world: &World, view: View, lead: impl FnOnce() -> String, end: &str) -> Result<(), Error> {
    let population = json!(world.population()?);
    let drawn = match view {
        View::Summary => None,
        View::Rows(window) => {
            let frame = world.frame()?;
            Some((frame.rows(window)?.rect, frame))
        }
    };
    let lead = lead();
    terminal::print(|out| {
        write!(out, "{lead}\"step\":{},\"population\":{population}", world.steps())?;
        if let Some((rect, frame)) = drawn {
            write!(out, ",")?;
            write_json_rows(out, &frame, rect)?;
        }
        write!(out, "{end}")
    })
}

fn write_json_rows(out: &mut dyn Write, frame: &Frame, rect: Rect) -> io::Result<()> {
    let axes = frame.grid.shape.dimensions.max(2);
    write!(out, "\"origin\":{},\"size\":{},\"rows\":[", json!(rect.low[..axes]), json!(rect.size()[..axes]))?;
    for start @ [_, y, z, w] in rect.rows() {
        write!(out, "{}\"", if start == rect.low { "" } else { "," })?;
        for left in (rect.low[0]..rect.high[0]).step_by(PIECE_CELLS as usize) {
            let columns = left..rect.high[0].min(left + PIECE_CELLS);
            let piece =
                Json::String(columns.map(|x| frame.glyph([x, y, z, w]).character).collect()).to_string();
            out.write_all(&piece.as_bytes()[1..piece.len() - 1])?;
        }
        write!(out, "\"")?;
    }
    write!(out, "]")
}

/// Writes a world as text.
pub fn write_world(out: &mut dyn Write, world: &World, view: View) -> io::Result<()> {
    match view {
        View::Summary => {
            let population = world.population().map_err(io::Error::other)?;
            let population = population.map_or("infinite".into(), |count| count.to_string());
            writeln!(out, "step: {}\npopulation: {population}", world.steps())
        }
        View::Rows(window) => {
            let frame = world.frame().map_err(io::Error::other)?;
            write!(out, "{}", frame.rows(window).map_err(io::Error::other)?)
        }
    }
}

/// Writes one world of a trace as text. A summary is its own heading.
pub fn write_stride(out: &mut dyn Write, world: &World, view: View, is_first: bool) -> io::Result<()> {
    if let View::Rows(_) = view {
        writeln!(out, "{}== step {} ==", if is_first { "" } else { "\n" }, world.steps())?;
    }
    write_world(out, world, view)
}
