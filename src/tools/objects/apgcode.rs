//! The names that Adam P. Goucher's Catagolue gives to objects, such as `xq4_153` for the glider.
//!
//! A prefix gives the kind, with the population or the period. The rest is the extended Wechsler format of one
//! phase, turned one way: whichever gives the shortest text, and then the first in ASCII order. The cells are cut
//! into strips of five rows, with `z` between them, and each column of a strip is a digit in base 32:
//!
//! ```text
//!   # # #      1
//!   . . #      2      the top row is the lowest bit, so this is 1, 1 + 4, 1 + 2
//!   . # .      4
//! ```
//!
//! Two blank columns are `w`, three are `x`, and 4 to 39 are `y` and a digit in base 36. Under a rule of more
//! states, each bit of the state's number is a picture of its own, after a `_`.

use super::cells::{Cell, Cells};
use super::identify::Behaviour;
use super::lab::Lab;
use crate::api::World;
use crate::base::{Error, ErrorKind};
use crate::formats::rulestring::Rulestring;
use crate::grid::geometry::{Point, Rect};
use crate::ir::Op;

/// Catagolue's limits, for a phase with a margin of one cell and for its text. Past them an object is `ov_`.
const MOST_AREA: u64 = 40_000;
const MOST_CHARS: usize = 1280;
/// The side of the random cells on which a rule's symmetries are tried.
const SOUP_SIDE: i64 = 48;

/// The rows of a matrix.
type Turn = [[i64; 2]; 2];

const UNTURNED: Turn = [[1, 0], [0, 1]];
/// The turns of a square and of a hexagon, where the neighbours are all but the north-east and the south-west.
const QUARTER_TURN: Turn = [[0, -1], [1, 0]];
const SIXTH_TURN: Turn = [[1, -1], [1, 0]];

fn turned([across, down]: Turn, [x, y, ..]: Point) -> Point {
    [across[0] * x + across[1] * y, down[0] * x + down[1] * y, 0, 0]
}

/// Every repeat of a turn, and their mirror images.
fn with_mirrors(turn: Turn) -> Vec<Turn> {
    let next = |rows: &Turn| Some(turn.map(|[a, b]| [0, 1].map(|at| a * rows[0][at] + b * rows[1][at])));
    let turns = std::iter::successors(Some(UNTURNED), |rows| next(rows).filter(|&rows| rows != UNTURNED));
    turns.flat_map(|[across, down]| [[across, down], [down, across]]).collect()
}

/// Names the objects of one rule.
pub struct Coder {
    /// Those that the rule seems not to notice. There are none off a plane.
    turns: Vec<Turn>,
    /// The number that stands for each entry of the legend.
    numbers: Vec<u64>,
}

impl Coder {
    pub fn new(lab: &mut Lab) -> Result<Self, Error> {
        let rules = lab.world().rules.clone();
        let (program, states) = (&rules.program, rules.program.legend.len() as u64);
        // Catagolue counts a dying cell's steps down, above a bit that says that it is dying.
        let is_fading = rules
            .rulestring
            .as_deref()
            .and_then(|text| Rulestring::parse(text).ok())
            .is_some_and(|rule| rule.is_fading());
        let number = |state: u64| if is_fading && state > 1 { 4 * (states - state) - 2 } else { state };
        let mut coder = Self { turns: Vec::new(), numbers: (0..states).map(number).collect() };
        if !lab.law.is_on_plane() || states == 0 {
            return Ok(coder);
        }
        // It thins out towards the bottom, so that both crowded and sparse neighbourhoods turn up.
        let mut soup = Cells::default();
        for at @ [x, y, ..] in Rect::flat(0, 0, SOUP_SIDE, SOUP_SIDE).cells() {
            let luck = Op::Mix.apply(y, x) as u64;
            if (luck >> 32) % SOUP_SIDE as u64 >= y as u64 {
                for &(slot, value) in
                    &program.legend[(1 + luck % (states - 1).max(1)) as usize % states as usize].values
                {
                    let layer = lab.law.layers.iter().position(|&own| own == slot);
                    soup.0.extend(layer.map(|layer| Cell { layer, at, bits: value ^ lab.background(layer) }));
                }
            }
        }
        soup.0.retain(|cell| cell.bits != 0);
        let [square, hexagon] = [QUARTER_TURN, SIXTH_TURN].map(with_mirrors);
        coder.turns = unnoticed(lab, &square, &soup)?;
        if coder.turns.len() < square.len() {
            let others = unnoticed(lab, &hexagon, &soup)?;
            coder.turns = if others.len() > coder.turns.len() { others } else { coder.turns };
        }
        Ok(coder)
    }

    /// Begins the name of an object.
    pub fn start(&self, lab: &mut Lab, cells: &Cells) -> Result<Code<'_>, Error> {
        // Random cells of many states seldom meet the cases of a rule that matter.
        let is_sure = self.numbers.len() <= 2 || self.turns.is_empty();
        let turns = if is_sure { self.turns.clone() } else { unnoticed(lab, &self.turns, cells)? };
        Ok(Code { is_drawn: false, numbers: &self.numbers, turns, best: None, population: 0 })
    }
}

/// The turns for which turning some cells and then stepping them is the same as the other way round.
fn unnoticed(lab: &mut Lab, turns: &[Turn], cells: &Cells) -> Result<Vec<Turn>, Error> {
    let steps = lab.law.local.as_ref().map_or(1, |local| local.phases.len() as u64);
    // Cells that break a check of the rule's tell nothing.
    let mut after = |cells: &Cells| match lab.after(cells, steps) {
        Err(error) if error.kind() != ErrorKind::Limit => Ok(None),
        outcome => outcome.map(Some),
    };
    let (plain, mut kept) = (after(cells)?, Vec::new());
    for &turn in turns {
        let turn_all = |cells: &Cells| cells.mapped(|at| turned(turn, at));
        kept.extend((after(&turn_all(cells))? == plain.as_ref().map(turn_all)).then_some(turn));
    }
    Ok(kept)
}

/// A name in the making.
pub struct Code<'a> {
    numbers: &'a [u64],
    turns: Vec<Turn>,
    /// Whether the legend has drawn some phase, on its first entry.
    is_drawn: bool,
    best: Option<String>,
    population: usize,
}

impl Code<'_> {
    /// Takes in one phase: a world, and its cells.
    pub fn see(&mut self, world: &World, cells: &Cells) -> Result<(), Error> {
        if self.turns.is_empty() {
            return Ok(());
        }
        let is_oversized = cells.bounds().grown([1, 1, 0, 0]).volume() > MOST_AREA;
        if is_oversized && self.is_drawn {
            return Ok(());
        }
        let states = world.states()?;
        let numbered = states.cells().map(|(at, state)| Some((at, *self.numbers.get(state as usize)?)));
        let Some(cells) = numbered.collect::<Option<Vec<_>>>().filter(|_| states.background() == 0) else {
            return Ok(());
        };
        (self.is_drawn, self.population) = (true, cells.len());
        let texts = self.turns.iter().filter(|_| !is_oversized).map(|&turn| wechsler(&cells, turn));
        let texts = texts.filter(|text| text.len() <= MOST_CHARS).chain(self.best.take());
        self.best = texts.min_by(|a, b| (a.len(), a).cmp(&(b.len(), b)));
        Ok(())
    }

    pub fn finish(self, behaviour: Behaviour, period: u64) -> Option<String> {
        let kind = match behaviour {
            Behaviour::Dies | Behaviour::Still => format!("s{}", self.population),
            Behaviour::Oscillates => format!("p{period}"),
            Behaviour::Moves => format!("q{period}"),
        };
        self.is_drawn
            .then(|| self.best.map_or_else(|| format!("ov_{kind}"), |text| format!("x{kind}_{text}")))
    }
}

fn wechsler(cells: &[(Point, u64)], turn: Turn) -> String {
    let cells: Vec<_> = cells.iter().map(|&(at, number)| (turned(turn, at), number)).collect();
    let bounds = cells.iter().fold(Rect::EMPTY, |bounds, &(at, _)| bounds.hull(&Rect::cell(at)));
    let [width, height, ..] = bounds.size().map(|side| side.max(1) as usize);
    let picture = |bit: u32| {
        let mut strips = vec![vec![0; width]; height.div_ceil(5)];
        for ([x, y, ..], _) in cells.iter().filter(|&(_, number)| number >> bit & 1 == 1) {
            let (x, y) = ((x - bounds.low[0]) as usize, (y - bounds.low[1]) as usize);
            strips[y / 5][x] |= 1 << (y % 5);
        }
        let text = strips.iter().map(|columns| strip(columns)).collect::<Vec<_>>().join("z");
        Some(text.trim_end_matches('z')).filter(|text| !text.is_empty()).unwrap_or("0").to_owned()
    };
    let bits = cells.iter().fold(1, |all, &(_, number)| all | number).ilog2();
    (0..=bits).map(picture).collect::<Vec<_>>().join("_")
}

fn strip(columns: &[u32]) -> String {
    let digit =
        |value: u32| char::from_digit(value, 36).expect("a column has five bits, and a gap at most 39");
    let (mut text, mut gap) = (String::new(), 0);
    for &column in columns {
        while column != 0 && gap > 0 {
            let part = gap.min(39);
            match part {
                1..=3 => text.push(['0', 'w', 'x'][part as usize - 1]),
                _ => text.extend(['y', digit(part - 4)]),
            }
            gap -= part;
        }
        if column == 0 { gap += 1 } else { text.push(digit(column)) }
    }
    text
}
