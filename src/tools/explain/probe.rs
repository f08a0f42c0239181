//! Reads nodes at single cells from a machine that has paused before a statement, and quotes the rule file.

use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::base::{Budget, Source, Span, escape, shorten};
use crate::grid::geometry::{Grid, Point, Rect};
use crate::grid::sheet::Sheet;
use crate::ir::note::{Form, Meaning, Part, Reading};
use crate::ir::semantics::pointwise::Pointwise;
use crate::ir::{Node, NodeId, Program};
use crate::lang::syntax::token;
use crate::run::Machine;
use crate::run::value::Value;

/// Fields are read in squares of this side.
const SQUARE: i64 = 64;
/// The most characters that are quoted of an expression or a statement.
const QUOTED_CHARS: usize = 120;
/// The most parts of one statement that are worded.
const MOST_PARTS: usize = 400;

pub struct Probe<'a> {
    pub machine: &'a mut Machine,
    pub program: Arc<Program>,
    pub grid: Grid,
    pub source: &'a Source,
    /// The cell in question.
    pub cell: Point,
    pub budget: Budget,
    /// How many more parts may be worded.
    pub allowance: usize,
    /// Squares by their first cell, and whole fields.
    sheets: FxHashMap<(NodeId, Option<Point>), Option<Sheet>>,
}

/// A cell, and the one that `here` means there.
#[derive(Clone, Copy)]
pub struct At {
    pub cell: Point,
    pub asker: Point,
}

impl From<Point> for At {
    fn from(cell: Point) -> Self {
        Self { cell, asker: cell }
    }
}

impl<'a> Probe<'a> {
    pub fn new(machine: &'a mut Machine, source: &'a Source, cell: Point, budget: Budget) -> Self {
        let (program, grid, sheets) = (machine.program.clone(), machine.grid, Default::default());
        Self { machine, program, grid, source, cell, budget, allowance: MOST_PARTS, sheets }
    }

    /// A node's value, unless the engine fails on it.
    pub fn value(&mut self, node: NodeId, at: impl Into<At>) -> Option<i64> {
        let (at, facts) = (at.into(), self.program.nodes.facts(node));
        if facts.has_here {
            return self.asked_value(node, at);
        }
        if !facts.is_field {
            return self.machine.scalar(node).ok();
        }
        if let Node::Load(slot) = self.program.nodes[node] {
            return Some(self.machine.engine.cell(slot, at.cell));
        }
        if let Some(Some(whole)) = self.sheets.get(&(node, None)) {
            return Some(whole.get(at.cell));
        }
        let [x, y, z, w] = at.cell;
        let low = [x - x.rem_euclid(SQUARE), y - y.rem_euclid(SQUARE), z, w];
        let square = Rect { low, high: [low[0] + SQUARE, low[1] + SQUARE, z + 1, w + 1] };
        self.sheet(node, Some(square)).map(|sheet| sheet.get(at.cell))
    }

    fn asked_value(&mut self, node: NodeId, at: At) -> Option<i64> {
        let program = self.program.clone();
        let has_here = |id| program.nodes.facts(id).has_here;
        let mut formula = Pointwise::new(&program.nodes, &[node], has_here);
        for (&input, value) in formula.inputs.iter().zip(&mut formula.values) {
            *value = match program.nodes[input] {
                Node::Here(asked) => self.value(asked, at.asker)?,
                _ => self.value(Some(input).filter(|&id| !has_here(id))?, at)?,
            };
        }
        Some(formula.run()(0))
    }

    fn sheet(&mut self, node: NodeId, within: Option<Rect>) -> Option<&Sheet> {
        let Machine { engine, vars, .. } = self.machine;
        let entry = self.sheets.entry((node, within.map(|rect| rect.low)));
        entry.or_insert_with(|| engine.read(node, within, vars).ok()).as_ref()
    }

    /// Reads a field all at once, for one that is about to be read far and wide.
    pub fn fetch(&mut self, node: NodeId) {
        if self.program.nodes.facts(node).is_field {
            self.sheet(node, None);
        }
    }

    /// The cells where a mask holds, unless they are more than so many.
    pub fn cells(&mut self, mask: NodeId, most: usize) -> Option<Vec<Point>> {
        let grid = self.grid;
        let sheet = self.sheet(mask, None)?;
        let cells: Vec<Point> = match sheet.background() {
            0 => sheet.cells().map(|(cell, _)| cell).take(most + 1).collect(),
            _ => grid.extent().cells().filter(|&cell| sheet.get(cell) != 0).take(most + 1).collect(),
        };
        (cells.len() <= most).then_some(cells)
    }

    pub fn holds(&mut self, node: NodeId, at: impl Into<At>) -> bool {
        self.value(node, at).is_some_and(|value| value != 0)
    }

    /// A term's value, unless it is absent.
    pub fn present(&mut self, reading: &Reading, at: impl Into<At> + Copy) -> Option<i64> {
        self.holds(reading.known, at).then(|| self.value(reading.node, at))?
    }

    /// A part's value, if it is a term that is not absent.
    pub fn number(&mut self, part: &Part, at: impl Into<At> + Copy) -> Option<i64> {
        if let Meaning::Term(reading) = &part.meaning { self.present(reading, at) } else { None }
    }

    pub fn is_true(&mut self, part: &Part, at: impl Into<At> + Copy) -> bool {
        self.number(part, at).is_some_and(|value| value != 0)
    }

    pub fn direction(&mut self, part: &Part, at: At) -> Option<Point> {
        match &part.meaning {
            Meaning::Direction(cases) => cases.iter().find(|case| self.holds(case.0, at)).map(|case| case.1),
            Meaning::Point(cell, known) if self.holds(*known, at) => {
                let [x, y, z, w] = cell.map(|node| self.value(node, at));
                Some([x?, y?, z?, w?])
            }
            _ => None,
        }
    }

    /// A term's value in words.
    pub fn shown(&mut self, reading: &Reading, at: At) -> String {
        match (self.value(reading.known, at), self.value(reading.node, at)) {
            (Some(0), _) => "absent".into(),
            (Some(_), Some(value)) => escape(&Value::of(&reading.ty, value).to_string()),
            _ => "beyond working out".into(),
        }
    }

    pub fn name(&self, cell: Point) -> String {
        cell[..self.grid.shape.dimensions.max(2)].iter().map(i64::to_string).collect::<Vec<_>>().join(",")
    }

    /// A part as it is written, in backticks.
    pub fn quoted(&self, part: &Part) -> String {
        format!("`{}`", self.written(part.span, std::slice::from_ref(part)))
    }

    /// Some of the file on one line, without comments. A name that has one constant value in `parts` gives way to it.
    pub fn written(&self, span: Span, parts: &[Part]) -> String {
        let (mut bound, mut rest) = (BTreeMap::new(), parts.iter().collect::<Vec<_>>());
        while let Some(part) = rest.pop() {
            if span.start <= part.span.start && part.span.end <= span.end {
                if let Form::Bound(value) = &part.form {
                    let only = bound.entry(part.span).or_insert(Some(value));
                    *only = only.filter(|&other| other == value);
                }
                rest.extend(&part.parts);
            }
        }
        let (mut text, mut done) = (String::new(), span.start as usize);
        for (name, value) in bound.into_iter().filter_map(|(name, value)| Some((name.range(), value?))) {
            text.extend([&self.source.text[done..name.start], value]);
            done = name.end;
        }
        text += &self.source.text[done..span.end as usize];
        let code = token::split(&text).filter(|token| !token.is_comment());
        let spaced = code.flat_map(|token| [if token.breaks + token.gap > 0 { " " } else { "" }, token.text]);
        escape(&shorten(spaced.collect::<String>().trim_start(), QUOTED_CHARS))
    }
}
