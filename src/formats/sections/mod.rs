//! An input in sections, which blank lines part. Each goes to one of the rule file's `read` statements, in order.

mod spacing;
mod template;
#[cfg(test)]
mod tests;

use std::ops::Range;

use self::template::Matcher;
use super::grid_text::{self, Legend, TextGrid};
use crate::base::limits::Limit;
use crate::base::{Diagnostic, Source, Span, counted};
use crate::ir::section::{Content, Piece, number_lists};
use crate::ir::{Program, VarId, Vars};

/// What an input holds.
pub struct Sections {
    /// That of `read grid`, or else the first of `grids`.
    pub grid: Option<TextGrid>,
    /// The lists have their items, and nothing else is set.
    pub vars: Vars,
}

/// Reads a text that has passed through [`crate::base::text`]. `rules` is the file that `program` came from.
pub fn read(input: &Source, program: &Program, rules: &Source) -> Result<Sections, Diagnostic> {
    take(input, program, rules).map_err(|error| spacing::blame(error, &input.text, &program.sections))
}

fn take(input: &Source, program: &Program, rules: &Source) -> Result<Sections, Diagnostic> {
    let (legend, mut rest) = (Legend::of(program), 0);
    let mut read = Sections { grid: None, vars: Vars::new(program.vars.len()) };
    for (position, section) in program.sections.iter().enumerate() {
        let Some(mut block) = next_block(&input.text, rest) else {
            let (found, wanted) = (counted(position, "section"), program.sections.len());
            let error = Diagnostic::error(format!(
                "{} has {found}, and the rules read {wanted}",
                crate::base::quote(&input.name)
            ));
            return Err(error
                .at(rules, section.span, "nothing is left for this")
                .with_hint("a blank line parts two sections"));
        };
        match &section.content {
            Content::Grid => read.grid = Some(grid_text::read(input, block.clone(), &legend)?),
            &Content::Grids { frames, cells } => {
                let doubt = if program.shape.dimensions > 1 {
                    spacing::single_rows(input, block.start)?
                } else {
                    None
                };
                for own in blocks(&input.text, block.start) {
                    let grid = grid_text::read(input, own.clone(), &legend)
                        .map_err(|error| spacing::blame_grid(error, &input.text[own.clone()]))?;
                    add_grid(&mut read.vars, frames, cells, &grid)
                        .map_err(|error| error.at(input, line_of(&input.text, own.start), ""))?;
                    (read.grid, block) = (read.grid.or(Some(grid)), own);
                }
                read.grid.iter_mut().for_each(|grid| grid.warnings.extend(doubt.clone()));
            }
            Content::Text { pieces, is_lines } => {
                let mut matcher = Matcher {
                    program,
                    input,
                    vars: &mut read.vars,
                    at: block.start,
                    end: block.end,
                    miss: None,
                };
                // A heading need not be followed by a blank line.
                let is_heading = position + 1 < program.sections.len()
                    && !pieces.iter().any(|piece| matches!(piece, Piece::Repeat { .. }));
                let outcome =
                    if *is_lines { matcher.lines(pieces) } else { matcher.whole(pieces, is_heading) };
                block.end = outcome.map_err(|error| error.at(rules, section.span, "it must fit this"))?;
            }
        }
        rest = block.end;
    }
    match next_block(&input.text, rest) {
        None => Ok(read),
        Some(block) => {
            let message = format!(
                "the rules read {}, and this starts another",
                counted(program.sections.len(), "section")
            );
            let error = Diagnostic::error(message).at(input, line_of(&input.text, block.start), "");
            Err(error.with_hint(
                "a blank line parts two sections; if this goes on from the last, take out the blank line",
            ))
        }
    }
}

/// The next lines from a line's start on that are not blank, with their line breaks.
fn next_block(text: &str, from: usize) -> Option<Range<usize>> {
    let run = |from: usize, is_blank: bool| {
        let lines = text[from..].split_inclusive('\n').take_while(|line| line.trim().is_empty() == is_blank);
        from + lines.map(str::len).sum::<usize>()
    };
    let start = run(from, true);
    Some(start..run(start, false)).filter(|block| !block.is_empty())
}

fn blocks(text: &str, from: usize) -> impl Iterator<Item = Range<usize>> {
    std::iter::successors(next_block(text, from), |last| next_block(text, last.end))
}

fn line_of(text: &str, start: usize) -> Span {
    Span::new(start..start + text[start..].lines().next().unwrap_or_default().len())
}

fn add_grid(vars: &mut Vars, frames: [VarId; 3], cells: VarId, grid: &TextGrid) -> Result<(), Diagnostic> {
    let start = vars.items(cells).len() as i64;
    if (start + grid.width * grid.height) as usize > Limit::Items.most() {
        return Err(Limit::Items.passed(None));
    }
    if let Some((_, sheet)) = &grid.numbers {
        let rows = (0..grid.height).flat_map(|y| sheet.row([0, y, 0, 0], grid.width));
        for (position, number) in (start..).zip(rows).filter(|&(_, number)| number != sheet.background()) {
            let lists = number_lists(cells).into_iter();
            lists.zip([position, number]).for_each(|(list, part)| vars.items_mut(list).push(part));
        }
    }
    frames
        .into_iter()
        .zip([grid.width, grid.height, start])
        .for_each(|(list, part)| vars.items_mut(list).push(part));
    vars.items_mut(cells).extend((0..grid.height).flat_map(|y| grid.states.row([0, y, 0, 0], grid.width)));
    Ok(())
}
