//! A `.rule` file of Golly's goes in, and a rule file comes out.
//!
//! `transitions` reads a `@TABLE` and `tree` a `@TREE`. Both come down to one form, a decision `diagram` that asks
//! for the state of one cell after another, and `rule_file` states that in the rule language. The engines never
//! learn that there was a table.

mod diagram;
mod rule_file;
mod symmetry;
#[cfg(test)]
mod tests;
mod transitions;
mod tree;

use std::ops::RangeInclusive;
use std::path::Path;

use crate::base::{Diagnostic, Source, Span, quote};
use crate::ir::Colour;
use diagram::{Diagram, NodeId};

/// A table as a rule file, on a plane.
pub struct RuleTable {
    /// What patterns call the rule.
    pub name: String,
    pub text: String,
}

/// The next state for all states of some cells.
struct Automaton {
    states: usize,
    /// The directions of the cells, in the order in which the diagram asks for them.
    cells: &'static [&'static str],
    diagram: Diagram,
    root: NodeId,
}

/// Whether a text that begins with `head` is a table. One with no sections is of the kind that came before `.rule`.
pub fn is_table(head: &[u8]) -> bool {
    let head = String::from_utf8_lossy(head);
    let lines = head.split(['\r', '\n']).map(str::trim);
    let first = lines.clone().find(|line| !line.is_empty() && !line.starts_with('#')).unwrap_or_default();
    let has_line = |start: &str| lines.clone().any(|line| line.starts_with(start));
    section_name(first).is_some_and(|name| ["RULE", "TABLE", "TREE"].contains(&name) || has_line("@RULE"))
        || ["n_states:", "neighborhood:"].iter().any(|key| first.starts_with(key))
        || (first.starts_with("num_states=") && has_line("num_nodes="))
}

/// Reads the table in `source`.
pub fn read(source: &Source) -> Result<RuleTable, Diagnostic> {
    let file = Section { source, text: &source.text };
    let automaton = match file.sections().find(|(name, _)| ["TABLE", "TREE"].contains(name)) {
        Some(("TABLE", section)) => transitions::read(section)?,
        Some((_, section)) => tree::read(section)?,
        None if file.sections().next().is_some() => {
            let error = file
                .error(file.lines().next().unwrap_or(file.text), "this rule has no `@TABLE` and no `@TREE`");
            return Err(error.with_hint("a file of colours and icons does not say how cells change"));
        }
        None if file.text.contains("num_nodes") => tree::read(file)?,
        None => transitions::read(file)?,
    };
    let stated = file.lines().find_map(|line| line.strip_prefix("@RULE")?.split_whitespace().next());
    let stem = Path::new(&source.name).file_stem().unwrap_or_default().to_string_lossy();
    let name = stated.unwrap_or(&stem).replace(|c: char| c.is_control() || ":=".contains(c), "_");
    let colours = file.sections().find(|(name, _)| *name == "COLORS").map(|(_, section)| section);
    let colours = read_colours(colours.iter().flat_map(|section| section.lines()), automaton.states);
    let text = rule_file::write(&name, &automaton, &colours)
        .map_err(|excess| excess.of(file, file.lines().next().unwrap_or(file.text)))?;
    Ok(RuleTable { name, text })
}

/// Four numbers are a state and its colour, and six a gradient over the live states. Golly ignores other lines.
fn read_colours<'a>(lines: impl Iterator<Item = &'a str>, states: usize) -> Vec<Option<Colour>> {
    let mut colours = vec![None; states];
    for line in lines {
        match line.split_whitespace().map_while(|word| word.parse().ok()).take(6).collect::<Vec<u8>>()[..] {
            [r, g, b, to_r, to_g, to_b] => {
                let last = (states - 2).max(1);
                for (part, colour) in colours[1..].iter_mut().enumerate() {
                    let mix = |(from, to)| {
                        ((usize::from(from) * (last - part) + usize::from(to) * part) / last) as u8
                    };
                    *colour = Some([(r, to_r), (g, to_g), (b, to_b)].map(mix));
                }
            }
            [state, r, g, b, ..] if usize::from(state) < states => {
                colours[usize::from(state)] = Some([r, g, b])
            }
            _ => {}
        }
    }
    colours
}

fn section_name(line: &str) -> Option<&str> {
    line.strip_prefix('@')?.split([' ', '\t', '#']).next().filter(|name| name.starts_with(char::is_uppercase))
}

/// Some lines of a file. Any slice of them can be the place of an error.
#[derive(Clone, Copy)]
struct Section<'a> {
    source: &'a Source,
    text: &'a str,
}

impl<'a> Section<'a> {
    /// The lines that say something, without their comments.
    fn lines(self) -> impl Iterator<Item = &'a str> {
        self.text
            .lines()
            .map(|line| line.split('#').next().unwrap_or(line).trim())
            .filter(|line| !line.is_empty())
    }

    /// The name of each section within this one, and what lies between its heading and the next.
    fn sections(self) -> impl Iterator<Item = (&'a str, Self)> {
        let mut headings =
            self.lines().filter_map(move |line| Some((section_name(line)?, self.span(line)))).peekable();
        std::iter::from_fn(move || {
            let (name, heading) = headings.next()?;
            let end = headings.peek().map_or(self.span(self.text).end, |(_, next)| next.start);
            Some((name, Self { text: &self.source.text[heading.end as usize..end as usize], ..self }))
        })
    }

    fn span(self, part: &str) -> Span {
        let start = part.as_ptr().addr() - self.source.text.as_ptr().addr();
        Span::new(start..start + part.len())
    }

    fn error(self, part: &str, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(message).at(self.source, self.span(part), "")
    }

    fn number(self, word: &str, what: &str, range: RangeInclusive<usize>) -> Result<usize, Diagnostic> {
        word.parse().ok().filter(|number| range.contains(number)).ok_or_else(|| {
            let (low, high) = range.into_inner();
            self.error(word, format!("{what} is from {low} to {high}, but this is {}", quote(word)))
        })
    }
}

/// A limit that a table has passed: what there would be more of, and the maximum.
#[derive(Clone, Copy, Debug)]
struct Excess(&'static str, usize);

impl Excess {
    fn of(self, section: Section, line: &str) -> Diagnostic {
        let Self(what, most) = self;
        section.error(line, format!("the table expands to more than the maximum of {most} {what}"))
    }
}
