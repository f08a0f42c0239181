//! Bare rows of whole numbers, as spreadsheets, NumPy and pandas save them.

use std::io::{self, Write};

use ::csv::{ReaderBuilder, StringRecord};

use crate::base::{Budget, Diagnostic, Error, ErrorKind, Source, Span, counted, quote};
use crate::grid::array::{Array, Packer};
use crate::grid::number::Number;
use crate::grid::window::Window;

/// A row's fields and its values take up to this much for each byte of its line.
const ROW_BYTES: u64 = 16;
const NUMBER_HINT: &str = "write a number in each cell, with digits and a sign alone";
const HEADER_HINT: &str = "the file must be bare rows of numbers, with no title or header; \
                           in pandas, write it with `header=False, index=False`";

/// Reads the rows. Empty rows and columns around them are left out. A warning may come with the array.
pub fn read(source: &Source, budget: &Budget) -> Result<(Array, Option<Diagnostic>), Error> {
    let table = Table::of(source);
    let text = &source.text[table.start..];
    budget.allows(ROW_BYTES * text.lines().map(str::len).max().unwrap_or(0) as u64)?;
    let mut builder = ReaderBuilder::new();
    let mut reader =
        builder.has_headers(false).flexible(true).delimiter(table.separator).from_reader(text.as_bytes());
    let (mut packer, mut record) = (Packer::new(&source.name, budget.clone()), StringRecord::new());
    let (mut first, mut row, mut height) = (Vec::new(), Vec::new(), 0);
    let (mut margin, mut gap, mut warning) = (None, None, None);
    while reader.read_record(&mut record).map_err(|cause| Error::new(ErrorKind::Input, cause.to_string()))? {
        let start = record.position().map_or(0, |position| position.byte() as usize);
        let fail = |start: usize, field: usize, message: String, hint: &str| {
            let error = Diagnostic::error(message).at(source, table.span(start, field), "");
            Error::of(ErrorKind::Input, error.with_hint(hint))
        };
        let fields = || record.iter().map(str::trim).enumerate();
        let mut filled = fields().filter(|(_, field)| !field.is_empty()).map(|(index, _)| index);
        let Some(left) = filled.next() else {
            // A line of spaces is no row, but one of separators or quotes is.
            let is_row = !text[start..reader.position().byte() as usize].trim().is_empty();
            gap = gap.or((height > 0 && is_row).then_some(start));
            continue;
        };
        if let Some(gap) = gap {
            return Err(fail(gap, 0, format!("row {height} is empty"), NUMBER_HINT));
        }
        let (right, margin) = (filled.last().unwrap_or(left), *margin.get_or_insert(left));
        row.clear();
        for (index, field) in fields().take(right + 1).skip(margin.min(left)) {
            if field.is_empty() && table.separator == b' ' {
                continue;
            }
            row.push(number(field, table.separator).map_err(|(fact, hint)| {
                let hint =
                    if height == 0 && row.is_empty() && hint == NUMBER_HINT { HEADER_HINT } else { hint };
                fail(start, index, format!("cell {},{height} {fact}", row.len()), hint)
            })?);
        }
        if height == 0 {
            first.clone_from(&row);
            warning = (table.separator != b' ' && row.len() < record.len()).then(|| {
                let place = table.span(start, if left > 0 { 0 } else { right + 1 });
                Diagnostic::warning("an empty column beside the numbers is left out").at(source, place, "")
            });
        } else if left < margin && table.separator != b' ' {
            return Err(fail(0, 0, "cell 0,0 is empty".into(), HEADER_HINT));
        } else if row.len() != first.len() {
            let (cells, wanted, x) = (counted(row.len(), "cell"), first.len(), row.len().min(first.len()));
            let fact = if row.len() < wanted { "has no value" } else { "is one too many" };
            let message =
                format!("this row has {cells} and the first has {wanted}, so cell {x},{height} {fact}");
            return Err(fail(start, right, message, "every row needs a number for each column"));
        } else if height == 1 && is_numbering(&first) && row[0] != first[first.len() - 1] + 1 && row != first
        {
            let message = "the first row may be a header that numbers the columns, but is read as cells";
            warning =
                Some(Diagnostic::warning(message).at(source, table.span(0, 0), "").with_hint(HEADER_HINT));
        }
        packer.add([0, height as i64, 0, 0], &row)?;
        height += 1;
    }
    if height == 0 {
        return Err(Error::new(ErrorKind::Input, format!("{} has no numbers", source.name)));
    }
    Ok((packer.finish(Window::flat(0, 0, first.len(), height)?), warning))
}

/// Where the rows of a text start, and what stands between their cells.
struct Table<'a> {
    text: &'a str,
    start: usize,
    separator: u8,
}

impl<'a> Table<'a> {
    /// Passes over Excel's `sep=` line and NumPy's comments. The first row shows the separator.
    fn of(source: &'a Source) -> Self {
        let is_preamble =
            |line: &&str| line.trim().is_empty() || ["sep=", "# "].iter().any(|it| line.starts_with(it));
        let start = source.text.split_inclusive('\n').take_while(is_preamble).map(str::len).sum();
        let first = source.text[start..].lines().next().unwrap_or_default();
        let separator = [b';', b'\t', b',', b'|'].into_iter().find(|it| first.trim().as_bytes().contains(it));
        let otherwise = if first.contains('\t') { b'\t' } else { b' ' };
        Self { text: &source.text, start, separator: separator.unwrap_or(otherwise) }
    }

    /// A field of the record that starts at an offset, or after the empty lines there.
    fn span(&self, record: usize, field: usize) -> Span {
        let rest = self.text[self.start + record..].trim_start_matches('\n');
        let mut fields = rest.lines().next().unwrap_or_default().split(char::from(self.separator));
        let before: usize = fields.by_ref().take(field).map(|field| field.len() + 1).sum();
        let start = (self.text.len() - rest.len() + before).min(self.text.len());
        Span::new(start..start + fields.next().map_or(0, str::len))
    }
}

/// Whether a row counts up from 0, as pandas heads the columns of an array.
fn is_numbering(row: &[i64]) -> bool {
    row.len() > 3 && row.iter().copied().eq(0..row.len() as i64)
}

/// A field's value, or else what is wrong with it and a hint.
fn number(field: &str, separator: u8) -> Result<i64, (String, &'static str)> {
    if let Ok(number) = field.parse() {
        return Ok(number);
    }
    let fail = |fact: &str, hint| Err((format!("is {}, which {fact}", quote(field)), hint));
    let plain = field.trim_matches('"').replace('−', "-").replace(',', ".").to_ascii_lowercase();
    let (whole, fraction) = plain.split_once('.').unwrap_or((&plain, ""));
    // Where commas or spaces separate cells, a point is a decimal point. Elsewhere either mark may group thousands.
    let may_group = (field.contains(',') || separator == b';')
        && fraction.len() == 3
        && fraction.bytes().all(|digit| digit.is_ascii_digit())
        && whole.parse::<i64>().is_ok_and(|whole| (1..1000).contains(&whole.unsigned_abs()));
    match (plain.as_str(), plain.parse::<f64>()) {
        ("", _) => Err(("is empty".into(), NUMBER_HINT)),
        ("true", _) => Ok(1),
        ("false", _) => Ok(0),
        _ if may_group => fail("may have thousands or a fraction", "write it with digits alone"),
        (_, Err(_)) => fail("is not a number", NUMBER_HINT),
        (_, Ok(value)) if !value.is_finite() => fail("is not a number", NUMBER_HINT),
        (_, Ok(value)) if value.fract() != 0.0 => {
            fail("is not a whole number", "round or scale the values first")
        }
        (_, Ok(value)) if value.abs() < *f64::RANGE.end() as f64 => Ok(value as i64),
        _ => fail(
            "is too large to be read exactly",
            "a layer holds 64 bits with a sign; write the digits alone",
        ),
    }
}

/// Writes the values of a flat window.
pub fn write<T: Number>(window: Window, values: &[T], out: &mut dyn Write) -> io::Result<()> {
    values.chunks((window.rect.size()[0] as usize).max(1)).try_for_each(|row| {
        write!(out, "{}", row[0].to_i64())?;
        row[1..].iter().try_for_each(|value| write!(out, ",{}", value.to_i64()))?;
        writeln!(out)
    })
}
