//! The cells around the one in question, drawn side by side with their coordinates.

use std::fmt::Write;

use crate::api::World;
use crate::base::{Error, escape};
use crate::grid::geometry::{Point, Rect};

const RADIUS: Point = [3, 2, 0, 0];

/// Rows of glyphs with the cell in brackets, under the number of its column.
pub struct Vicinity {
    top: i64,
    rows: Vec<String>,
}

impl Vicinity {
    pub fn of(world: &World, cell: Point) -> Result<Self, Error> {
        let rect = Rect::cell(cell).grown(RADIUS).intersection(&world.grid().extent());
        let drawing = &world.rules.program.drawing;
        let glyphs = world.field(drawing.glyph, Some(rect))?;
        let mut rows = vec![format!("{}x={}", "  ".repeat((cell[0] - rect.low[0]) as usize), cell[0])];
        for [_, y, z, w] in rect.rows() {
            let mut row = String::new();
            for x in rect.low[0]..=rect.high[0] {
                row.push(match (x - cell[0], y == cell[1]) {
                    (0, true) => '[',
                    (1, true) => ']',
                    _ => ' ',
                });
                if x < rect.high[0] {
                    row.push(drawing.glyphs[glyphs.get([x, y, z, w]) as usize].character);
                }
            }
            rows.push(escape(&row));
        }
        Ok(Self { top: rect.low[1], rows })
    }
}

/// Views of one rectangle under their titles, after a blank line.
pub fn side_by_side(patches: &[(&str, Vicinity)]) -> String {
    let first = &patches[0].1;
    let labels: Vec<String> = (first.top..).take(first.rows.len() - 1).map(|y| format!("y={y}")).collect();
    let margin = labels.iter().map(String::len).max().unwrap_or(0);
    let width = first.rows.iter().map(|row| row.chars().count()).fold(8, usize::max) + 3;
    let mut text = String::from("\n");
    let mut write = |label: &str, cells: Vec<String>| {
        let row = cells.iter().fold(format!("  {label:margin$} "), |row, cell| format!("{row}{cell:width$}"));
        if !row.trim().is_empty() {
            let _ = writeln!(text, "{}", row.trim_end());
        }
    };
    write("", patches.iter().map(|(title, _)| format!(" {title}")).collect());
    for (row, label) in [""].into_iter().chain(labels.iter().map(String::as_str)).enumerate() {
        write(label, patches.iter().map(|(_, patch)| patch.rows[row].clone()).collect());
    }
    text
}
