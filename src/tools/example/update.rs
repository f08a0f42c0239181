//! Rewrites expectations to match what was found. It splices the text, so all else stays byte for byte.

use std::ops::Range;

use super::{Example, Mismatch, Outcome};
use crate::lang::syntax::{Picture, Text};

/// Some bytes of the text, and what replaces them.
type Edit = (Range<usize>, String);

/// The new text, and how many expectations it changes or adds.
pub fn update(text: &str, outcomes: &[(&Example, Outcome)]) -> (String, usize) {
    let (mut edits, mut count) = (Vec::new(), 0);
    for (example, outcome) in outcomes {
        for mismatch in &outcome.mismatches {
            match mismatch {
                Mismatch::Rows(step, rows) => {
                    edits.extend(redraw(text, &step.picture, step.span.range().start, rows))
                }
                Mismatch::Value(report, value) => edits.push((report.value_span.range(), value.clone())),
                Mismatch::Missing(_) => continue,
            }
            count += 1;
        }
        if example.expects_nothing() && !outcome.reports.is_empty() {
            edits.push(add_reports(text, example.span.range(), &outcome.reports));
            count += outcome.reports.len();
        }
    }
    edits.sort_by_key(|(range, _)| range.start);
    let (mut updated, mut done) = (String::new(), 0);
    for (range, replacement) in edits {
        updated.extend([&text[done..range.start], &replacement]);
        done = range.end;
    }
    (updated + &text[done..], count)
}

/// The indentation before a byte, if nothing else is before it on its line.
fn indent_before(text: &str, at: usize) -> Option<&str> {
    let before = text[..at].trim_end_matches([' ', '\t']);
    (before.is_empty() || before.ends_with('\n')).then(|| &text[before.len()..at])
}

fn add_reports(text: &str, example: Range<usize>, reports: &[(String, String)]) -> Edit {
    let (brace, reports) =
        (example.end - 1, reports.iter().map(|(name, value)| format!("report {name} = {value}")));
    if let Some(indent) = indent_before(text, brace) {
        let line = brace - indent.len();
        return (line..line, reports.map(|report| format!("{indent}  {report}\n")).collect());
    }
    let before = text[..brace].trim_end_matches([' ', '\t']);
    let separator = if before.ends_with(['{', ';']) { "" } else { ";" };
    (before.len()..brace, format!("{separator} {} ", reports.collect::<Vec<_>>().join("; ")))
}

/// Puts other rows in the picture of the entry that starts at byte `entry`.
fn redraw(text: &str, picture: &Picture, entry: usize, rows: &[String]) -> Vec<Edit> {
    let rows: Vec<String> = rows.iter().map(|row| Text::spell(row)).collect();
    if rows.len() == picture.rows.len() {
        return picture.rows.iter().map(|old| old.span.range()).zip(rows).collect();
    }
    let (braces, indent) = (picture.span.range(), indent_before(text, entry));
    let is_one_line = !text[braces.clone()].contains('\n');
    let replacement = if is_one_line && rows.is_empty() {
        "{ }".into()
    } else if is_one_line && (indent.is_none() || !picture.rows.is_empty()) {
        format!("{{ {} }}", rows.join(", "))
    } else {
        let outer = indent_before(text, braces.end - 1).or(indent).unwrap_or_default();
        let inner = picture.rows.first().and_then(|row| indent_before(text, row.span.range().start));
        stacked(&rows, &remarks(text, picture), &inner.map_or(format!("{outer}  "), Into::into))
            + "\n"
            + outer
            + "}"
    };
    vec![(braces, replacement)]
}

/// For the opening brace and then each row, the comments that follow it, each with the spaces and line break before it.
fn remarks(text: &str, picture: &Picture) -> Vec<String> {
    let (braces, rows) = (picture.span.range(), picture.rows.iter().map(|row| row.span.range()));
    let starts = [braces.start + 1].into_iter().chain(rows.clone().map(|row| row.end));
    let gaps =
        starts.zip(rows.map(|row| row.start).chain([braces.end - 1])).map(|(start, end)| &text[start..end]);
    let comment = |(index, line): (usize, &str)| {
        let (before, comment) = line.split_once('#')?;
        Some(format!("{}{}#{comment}", if index == 0 { "" } else { "\n" }, before.replace([',', ';'], "")))
    };
    gaps.map(|gap| gap.split('\n').enumerate().filter_map(comment).collect()).collect()
}

/// An opening brace and a row on each line. The comments of rows that are gone come last.
fn stacked(rows: &[String], remarks: &[String], indent: &str) -> String {
    let mut text = format!("{{{}", remarks[0]);
    for (index, row) in rows.iter().enumerate() {
        text.extend(["\n", indent, row, remarks.get(index + 1).map_or("", String::as_str)]);
    }
    for remark in remarks.iter().skip(rows.len() + 1).filter(|remark| !remark.is_empty()) {
        text.extend(["\n", indent, remark.trim_start()]);
    }
    text
}
