//! Turns the first fault in a grid into a message about its likely cause.
//!
//! A web page also has a character outside the legend, but saying so would not help. So the text as a whole is
//! judged first, then its first lines, and only then the fault itself.

use super::layout::{RowLayout, Spelling, indent, most_common};
use super::legend::Legend;
use super::{GridFault, pack};
use crate::base::Remedy;
use crate::base::diagnostic::{Diagnostic, Source, Span};
use crate::base::wording::{counted, did_you_mean, quote};
use crate::formats::sniff;

/// How many rows at the top may be a title, and how many are searched for signs of another kind of file.
const TITLE_ROWS: usize = 8;
const SEARCHED_ROWS: usize = 200;

pub(super) fn file(source: &Source, layout: &RowLayout, legend: &Legend, first: GridFault) -> Diagnostic {
    other_kind_of_file(source, layout)
        .or_else(|| title(source, layout, legend))
        .unwrap_or_else(|| fault(source, layout, legend, first))
}

fn other_kind_of_file(source: &Source, layout: &RowLayout) -> Option<Diagnostic> {
    layout.rows.iter().take(SEARCHED_ROWS).find_map(|&row| {
        let line = source.text[row.range()].to_ascii_lowercase();
        let mut words = line.split([' ', '\t', '(', '{']).filter(|word| !word.is_empty());
        let is_statement = match (words.next(), words.next()) {
            (Some("grid"), Some("plane" | "box" | "torus")) => true,
            (Some("legend" | "rule"), _) => line.contains('{'),
            _ => false,
        };
        let fault =
            |kind| Diagnostic::error(format!("{} is {kind}, not a grid", source.name)).at(source, row, "");
        match sniff::recognise(&line, "grid") {
            Some((kind, hint)) => Some(fault(kind).with_hint(hint)),
            None => {
                is_statement.then(|| Diagnostic { remedy: Some(Remedy::RulesFirst), ..fault("a rule file") })
            }
        }
    })
}

/// A title is text at the top that is nothing like a row, with a good grid below it.
fn title(source: &Source, layout: &RowLayout, legend: &Legend) -> Option<Diagnostic> {
    let text = &source.text;
    let counts = |row: Span| {
        let cells = text[row.range()].chars().filter(|&c| legend.has(c)).count();
        (cells, text[row.range()].chars().count() - cells)
    };
    let (usual_cells, usual_others) = counts(layout.rows[layout.rows.len().checked_sub(1)?]);
    let is_title = |row: Span| {
        let (cells, others) = counts(row);
        let is_damaged_row = cells == usual_cells || cells + others == usual_cells + usual_others;
        let has_words = text[row.range()].chars().any(|c| !legend.has(c) && !" \t,;".contains(c));
        let is_foreign = has_words || (others > 0 && usual_others == 0);
        row.start == row.end || (is_foreign && (!is_damaged_row || others > cells + usual_others))
    };
    let rows = layout.rows.iter().take(TITLE_ROWS).take_while(|&&row| is_title(row)).count();
    let below = *layout.rows.get(rows).filter(|_| rows > 0)?;
    pack(text, &RowLayout::find(text, indent(text, below).start as usize, legend), legend).ok()?;
    let error = Diagnostic::error("there is a title above the grid")
        .at(source, layout.rows[0], "this is not a row of cells")
        .at(source, below, "the grid starts here");
    Some(error.with_hint("delete what stands above the grid"))
}

pub(super) fn fault(source: &Source, layout: &RowLayout, legend: &Legend, fault: GridFault) -> Diagnostic {
    match fault {
        GridFault::Empty if layout.spelling == Spelling::Quoted => {
            let error = Diagnostic::error("this picture has no cells");
            let error = layout.rows.iter().take(1).fold(error, |error, &row| error.at(source, row, ""));
            error.with_hint("write each row in quotes, with a character for each cell")
        }
        GridFault::Empty => Diagnostic::error(format!("{} is empty", source.name))
            .with_hint("a grid has a line for each row, and a character for each cell"),
        GridFault::NotInLegend(range) => {
            let spelled = source.text[range.clone()].chars().next_back().unwrap_or_default();
            not_in_legend(spelled, legend).at(source, Span::new(range), "")
        }
        GridFault::BlankRow(row) if layout.spelling != Spelling::Quoted => {
            Diagnostic::error("there is a blank line inside the grid")
                .at(source, layout.rows[row], "")
                .with_hint("delete the line; if the file holds more than one grid, keep only one")
        }
        GridFault::BlankRow(_) | GridFault::Ragged => ragged(source, layout),
        GridFault::Indent(row) => {
            let row = layout.rows[row];
            Diagnostic::error("this row is not indented as the others are")
                .at(source, indent(&source.text, row).to(Span { end: row.start + 1, ..row }), "")
                .with_hint("start every row in the same column, and write a character for each empty cell")
        }
        GridFault::Gap(range) if range.is_empty() => {
            Diagnostic::error("two cells have no separator between them")
                .at(source, Span::new(range.start - 1..range.end + 1), "")
                .with_hint("each cell is one character; separate all of the cells, or none")
        }
        GridFault::Gap(range) => Diagnostic::error("these cells are not separated as the others are")
            .at(source, Span::new(range), "is a cell missing here?")
            .with_hint("write a character for each cell, and one separator after it")
            .with_hint(legend.listing()),
        GridFault::TooLarge(shortage) => {
            Diagnostic::error(format!("{} is too large: {shortage}", source.name))
                .with_hint("every row is padded with spaces to the length of the longest")
        }
    }
}

fn not_in_legend(character: char, legend: &Legend) -> Diagnostic {
    let name = |character: char| match character {
        ' ' => "a space".to_owned(),
        '\t' => "a tab".to_owned(),
        _ if character.is_ascii() => quote(&character.to_string()),
        _ => format!("{} (U+{:04X})", quote(&character.to_string()), character as u32),
    };
    let mut error = Diagnostic::error(format!("{} is not in the legend", name(character)));
    error.hints.extend(legend.nearest(character).map(|near| did_you_mean(&name(near))));
    error.with_hint(legend.listing())
}

fn ragged(source: &Source, layout: &RowLayout) -> Diagnostic {
    let widths: Vec<usize> = layout.rows.iter().map(|&row| layout.cells(&source.text, row).count()).collect();
    let usual = most_common(widths.iter().copied()).unwrap_or_default();
    let odd = widths.iter().position(|&width| width != usual).unwrap_or_default();
    let model = widths.iter().position(|&width| width == usual).unwrap_or_default();
    let cells = |count: usize| counted(count, "cell");
    let row = layout.rows[odd];
    let (kind, place) = match layout.cells(&source.text, row).nth(usual) {
        Some((extra, _)) => ("long", Span::new(extra).to(row)),
        None => ("short", Span { start: row.end, ..row }),
    };
    let hint = match odd {
        _ if layout.spelling == Spelling::Quoted => "every row needs the same number of cells",
        0 => "every row needs the same number of cells; if this line is a title, delete it",
        _ if odd + 1 == widths.len() && kind == "short" => {
            "every row needs the same number of cells; was the file cut off?"
        }
        _ => "every row needs the same number of cells",
    };
    let message = format!("row {} is too {kind}: it has {}, not {usual}", odd + 1, cells(widths[odd]));
    Diagnostic::error(message)
        .at(source, place, "")
        .at(source, layout.rows[model], &format!("this row has {}", cells(usual)))
        .with_hint(hint)
}
