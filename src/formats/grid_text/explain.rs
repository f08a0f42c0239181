//! Turns the first fault in a grid into a message about its likely cause.
//!
//! A web page also has a character outside the legend, but saying so would not help. So the text as a whole is
//! judged first, then its first lines, and only then the fault itself.

use std::ops::Range;

use super::layout::{RowLayout, Spelling, indent, most_common};
use super::legend::Legend;
use super::{GridFault, number, pack};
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
        if let Spelling::Separated(_) = layout.spelling {
            let cells = || layout.cells(text, row).map(|cell| &text[cell]).filter(|cell| !cell.is_empty());
            let is_cell = |cell: &&str| number(cell).is_some() || cell.chars().all(|c| legend.has(c));
            return 2 * cells().filter(is_cell).count() < cells().count().max(1);
        }
        let (cells, others) = counts(row);
        let is_damaged_row = cells == usual_cells || cells + others == usual_cells + usual_others;
        let has_words = text[row.range()].chars().any(|c| !legend.has(c) && !" \t,;".contains(c));
        let is_foreign = has_words || (others > 0 && usual_others == 0);
        row.start == row.end || (is_foreign && (!is_damaged_row || others > cells + usual_others))
    };
    let rows = layout.rows.iter().take(TITLE_ROWS).take_while(|&&row| is_title(row)).count();
    let below = *layout.rows.get(rows).filter(|_| rows > 0)?;
    let end = layout.rows.last()?.end as usize;
    let end = text[end..].find('\n').map_or(text.len(), |newline| end + newline);
    pack(text, &RowLayout::find(text, indent(text, below).start as usize..end, legend), legend).ok()?;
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
        GridFault::BadCell(cell) => {
            bad_cell(&source.text[cell.clone()], layout, legend).at(source, Span::new(cell), "")
        }
        GridFault::Numbered => Diagnostic::error("this row and the first column number the cells")
            .at(source, layout.rows[0], "")
            .with_hint("save the table without its header and its index"),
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
        GridFault::Gap(range) => {
            Diagnostic::error("these spaces may separate two cells, or stand for blank ones")
                .at(source, Span::new(range), "is a cell missing here?")
                .with_hint("write a character for each cell, and one separator after it")
                .with_hint(legend.listing())
        }
        GridFault::TooLarge(shortage) => {
            Diagnostic::error(format!("{} is too large: {shortage}", source.name))
                .with_hint("every row is padded with spaces to the length of the longest")
        }
    }
}

/// Warnings for what was read in the likelier of two ways.
pub(super) fn doubts(
    source: &Source,
    layout: &RowLayout,
    gap: Option<Range<usize>>,
    [width, height]: [i64; 2],
) -> Vec<Diagnostic> {
    let doubt = |reading: &str, span: Span| {
        Diagnostic::warning(format!("{reading}, so the grid is {width} by {height}"))
            .at(source, span, "")
            .with_hint("to keep a blank cell, write the legend's character for it")
    };
    let gap = gap.map(|gap| doubt("spaces are taken to separate cells", Span::new(gap)));
    let margin = layout.cut_margin.map(|row| doubt("the empty cells around the others are left out", row));
    let line = layout.skipped_line.map(|line| doubt("an empty line is not a row", line));
    gap.into_iter().chain(margin).chain(line).collect()
}

fn bad_cell(cell: &str, layout: &RowLayout, legend: &Legend) -> Diagnostic {
    let Spelling::Separated(separators) = &layout.spelling else {
        return not_in_legend(cell.chars().next().unwrap_or_default(), legend);
    };
    let error = |message: String, hint: &str| Diagnostic::error(message).with_hint(hint);
    let is_numeral = cell.contains(|c: char| c.is_ascii_digit()) && !cell.contains(char::is_alphabetic);
    match (cell.chars().find(|&c| !legend.has(c)), &legend.numbers) {
        _ if cell.is_empty() => {
            error("this cell is empty, and the legend has no blank".into(), &legend.listing())
        }
        (_, Some(layer)) if number(cell).is_some() => error(
            format!(
                "{} is outside {}..{}, the range of {}",
                quote(cell),
                layer.range.low,
                layer.range.high,
                quote(&layer.name)
            ),
            "widen the layer's range; or, if each digit is a cell, separate all of them",
        ),
        _ if cell.contains(|c| separators.has(c)) => error(
            format!("the row has two kinds of separator, so {} may be one cell or more", quote(cell)),
            "separate all of the cells in one way, and write numbers with no fraction and no grouping",
        ),
        (Some(_), Some(_)) if is_numeral => error(
            format!("{} is not a whole number", quote(cell)),
            "write numbers with no fraction and no grouping",
        ),
        (Some(stranger), _) => not_in_legend(stranger, legend),
        (None, _) => error(
            "two cells have no separator between them".into(),
            "each cell is one character; separate all of the cells, or none",
        ),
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
        Some(extra) => ("long", Span::new(extra).to(row)),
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
