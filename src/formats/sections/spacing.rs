//! Names the cause where an input has too many blank lines, or too few.

use std::ops::Range;

use super::{blocks, line_of};
use crate::base::{Diagnostic, Source, counted};
use crate::ir::section::{Content, Piece, Section};

const DOUBLE_SPACED: &str =
    "a blank line follows every line; take those out, and leave one between two sections";

fn is_one_line(text: &str, block: &Range<usize>) -> bool {
    text[block.clone()].lines().nth(1).is_none()
}

/// Puts a hint first on an error, if the blank lines cannot be those that the sections need.
#[cold]
pub fn blame(mut error: Diagnostic, text: &str, sections: &[Section]) -> Diagnostic {
    let is_heading = |section: &&Section| match &section.content {
        Content::Text { pieces, is_lines: false } => {
            !pieces.iter().any(|piece| matches!(piece, Piece::Repeat { .. }))
        }
        _ => false,
    };
    // A heading that has other lines after it needs no blank one.
    let mut rest = blocks(text, 0).peekable();
    let is_lacking = sections.iter().any(|section| {
        let is_shared = is_heading(&section) && rest.peek().is_some_and(|block| !is_one_line(text, block));
        !is_shared && rest.next().is_none()
    });
    let (found, has_grids) = (
        blocks(text, 0).count(),
        sections.last().is_some_and(|last| matches!(last.content, Content::Grids { .. })),
    );
    if found > sections.len().max(2)
        && (!has_grids || sections.len() > 1)
        && blocks(text, 0).all(|block| is_one_line(text, &block))
    {
        error.hints = vec![DOUBLE_SPACED.into()];
    } else if is_lacking && found > 0 {
        let (found, wanted) = (counted(found, "section"), sections.len());
        error.hints = vec![format!(
            "a blank line may be missing: those here part {found}, and the rules read {wanted}"
        )];
    }
    error
}

/// The same for one of several grids, whose rows may be those of two.
#[cold]
pub fn blame_grid(error: Diagnostic, rows: &str) -> Diagnostic {
    let widths: Vec<usize> = rows.lines().map(|row| row.trim().chars().count()).collect();
    let runs: Vec<&[usize]> = widths.chunk_by(|a, b| a == b).collect();
    if runs.len() > 1 && runs.iter().all(|run| run.len() > 1) {
        return error.with_hint("if another grid starts where the width changes, put a blank line before it");
    }
    error
}

/// Looks at several grids that all have one row. Where wider gaps part them into groups, those are the grids, and it
/// is an error. Otherwise they may be meant, and it is a warning.
pub fn single_rows(input: &Source, from: usize) -> Result<Option<Diagnostic>, Diagnostic> {
    let text = &input.text;
    if blocks(text, from).nth(1).is_none() || !blocks(text, from).all(|block| is_one_line(text, &block)) {
        return Ok(None);
    }
    let mut gaps =
        blocks(text, from).zip(blocks(text, from).skip(1)).map(|(a, b)| text[a.end..b.start].lines().count());
    let first = gaps.next();
    let is_grouped = gaps.any(|gap| Some(gap) != first);
    let message = format!("each of these {} grids has only one row", blocks(text, from).count());
    let found = if is_grouped { Diagnostic::error(message) } else { Diagnostic::warning(message) };
    let found = found.at(input, line_of(text, from), "").with_hint(DOUBLE_SPACED);
    if is_grouped { Err(found) } else { Ok(Some(found)) }
}
