//! A boolean circuit over shifted planes. Adding a gate simplifies it, and reuses an equal one if there is one.
//!
//! A move along `y`, `z` or `w` is free, being only another address, so it is part of a wire. Gates are stored
//! with their operands' common offset taken out, so the sums of the rows above and below a cell are one gate.

use std::hash::BuildHasherDefault;

use indexmap::IndexMap;
use rustc_hash::{FxHashMap, FxHasher};
use smallvec::SmallVec;

use super::truth::{self, A, B, C, MOST_VARIABLES, Table, VARIABLES};
use crate::grid::geometry::{AXES, Edge, Grid, ORIGIN, Point, Rect, Seam};

/// An offset along `y`, `z` and `w`, packed so that offsets add as integers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct RowOffset(pub i64);

impl RowOffset {
    /// Room for the greatest radius at the greatest depth of expression.
    const BITS: u32 = 21;

    fn of([_, y, z, w]: Point) -> Self {
        Self(y + (z << Self::BITS) + (w << (2 * Self::BITS)))
    }

    pub fn offset(self) -> Point {
        let low = |packed: i64| packed << (64 - Self::BITS) >> (64 - Self::BITS);
        let (y, rest) = (low(self.0), (self.0 - low(self.0)) >> Self::BITS);
        [0, y, low(rest), (rest - low(rest)) >> Self::BITS]
    }
}

/// A gate's value at some offset, perhaps inverted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Wire {
    pub gate: u32,
    pub rows: RowOffset,
    pub inverted: bool,
}

impl Wire {
    pub const FALSE: Self = Self::to(0);
    pub const TRUE: Self = Self { inverted: true, ..Self::FALSE };

    pub const fn to(gate: u32) -> Self {
        Self { gate, rows: RowOffset(0), inverted: false }
    }

    pub fn constant(value: bool) -> Self {
        Self::FALSE.flipped(value)
    }

    pub fn value(self) -> Option<bool> {
        (self.gate == 0).then_some(self.inverted)
    }

    pub fn flipped(self, flip: bool) -> Self {
        Self { inverted: self.inverted != flip, ..self }
    }

    pub fn offset_by(self, rows: RowOffset) -> Self {
        if self.gate == 0 { self } else { Self { rows: RowOffset(self.rows.0 + rows.0), ..self } }
    }
}

impl std::ops::Not for Wire {
    type Output = Self;

    fn not(self) -> Self {
        self.flipped(true)
    }
}

pub type Wires = SmallVec<[Wire; 3]>;

/// A plane that a circuit reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Source {
    /// One bit of an input that is a field.
    Field { input: usize, bit: usize },
    /// One bit of an input that is a scalar.
    Scalar { input: usize, bit: usize },
    /// The cells of a rectangle.
    Mask(Rect),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Gate {
    Source(Source),
    /// A function of distinct wires, none inverted or constant.
    Logic(Table, Wires),
    /// The value so many cells to the east.
    Slide(Wire, i64),
    /// The value at any distance, which is right only where that cell is on the grid.
    Far(Wire, Point),
    /// The value, with the cells beyond a wrapping edge copied afresh from those that they stand for.
    Rejoin(Wire),
    /// The value moved by one of the circuit's `shuffles`, forwards or back, and 0 where nothing arrives.
    Shuffle {
        wire: Wire,
        shuffle: usize,
        back: bool,
    },
}

impl Gate {
    pub fn operands(&self) -> &[Wire] {
        match self {
            Self::Source(_) => &[],
            Self::Logic(_, wires) => wires,
            Self::Slide(wire, _) | Self::Far(wire, _) | Self::Rejoin(wire) | Self::Shuffle { wire, .. } => {
                std::slice::from_ref(wire)
            }
        }
    }
}

/// What a gate is known to be off the grid.
#[derive(Clone, Copy, Debug, Default)]
struct Beyond {
    /// Its value beyond a wall, when it is read at this offset.
    walls: Option<(RowOffset, bool)>,
    /// Whether it is wrong beyond a wrapping edge.
    needs_rejoin: bool,
}

/// Pairs of a source cell and its target. No two pairs share either.
pub type Shuffle = Vec<(Point, Point)>;

pub struct Circuit {
    pub grid: Grid,
    /// Whether the circuit is for a layout of which a block holds only a few rows. It is right for any.
    pub has_long_rows: bool,
    pub shuffles: Vec<Shuffle>,
    gates: IndexMap<Gate, Beyond, BuildHasherDefault<FxHasher>>,
    /// For some sets of wires, the settings that they never have.
    unmet: FxHashMap<Wires, Table>,
}

impl Circuit {
    pub fn new(grid: Grid) -> Self {
        let mut circuit = Self {
            grid,
            has_long_rows: false,
            unmet: FxHashMap::default(),
            shuffles: Vec::new(),
            gates: IndexMap::with_capacity_and_hasher(56, BuildHasherDefault::default()),
        };
        circuit.add(Gate::Logic(0, Wires::new()), Beyond::default());
        circuit
    }

    pub fn gate(&self, gate: u32) -> &Gate {
        self.gates.get_index(gate as usize).expect("a wire comes from its circuit").0
    }

    pub fn gate_count(&self) -> usize {
        self.gates.len()
    }

    fn add(&mut self, gate: Gate, beyond: Beyond) -> Wire {
        let entry = self.gates.entry(gate);
        let wire = Wire::to(entry.index() as u32);
        let known = entry.or_insert(beyond);
        known.walls = beyond.walls.or(known.walls);
        wire
    }

    pub fn source(&mut self, source: Source) -> Wire {
        let walls = (!matches!(source, Source::Scalar { .. })).then_some((RowOffset(0), false));
        self.add(Gate::Source(source), Beyond { walls, needs_rejoin: false })
    }

    pub fn and(&mut self, a: Wire, b: Wire) -> Wire {
        self.logic(A & B, &[a, b])
    }

    pub fn or(&mut self, a: Wire, b: Wire) -> Wire {
        self.logic(A | B, &[a, b])
    }

    pub fn xor(&mut self, a: Wire, b: Wire) -> Wire {
        self.logic(A ^ B, &[a, b])
    }

    pub fn choose(&mut self, condition: Wire, yes: Wire, no: Wire) -> Wire {
        self.logic(truth::choose(A, B, C), &[condition, yes, no])
    }

    pub fn any(&mut self, wires: impl IntoIterator<Item = Wire>) -> Wire {
        wires.into_iter().fold(Wire::FALSE, |any, wire| self.or(any, wire))
    }

    /// Any function of up to five wires.
    ///
    /// An operand that is itself a function of four or five wires is merged in if the result needs no others. So
    /// all the tests of one count become one table, which is then built as a whole.
    pub fn logic(&mut self, table: Table, wires: &[Wire]) -> Wire {
        let wide = |wire: &Wire| matches!(self.gate(wire.gate), Gate::Logic(_, wires) if wires.len() > 3);
        let widest =
            wires.iter().filter(|wire| wide(wire)).map(|wire| self.gate(wire.gate).operands().len()).max();
        let merged =
            widest.and_then(|most| self.flatten(table, wires, wide).filter(|(_, wires)| wires.len() <= most));
        match merged {
            Some((table, wires)) => self.plain_logic(table, &wires),
            None => self.plain_logic(table, wires),
        }
    }

    /// Any function of up to five wires, with nothing merged in.
    pub fn plain_logic(&mut self, table: Table, wires: &[Wire]) -> Wire {
        let (table, wires) = flatten(table, wires, |_| None).expect("there are at most five wires");
        match *wires {
            [] => Wire::constant(table != 0),
            [wire] => wire.flipped(table != A),
            _ => self.canonical(table, wires),
        }
    }

    /// Notes that a function of some wires never holds: anywhere, whatever the sources hold. The note applies to
    /// every gate over those wires at any offset, so what is true only of the values in range will not do.
    pub fn rule_out(&mut self, table: Table, wires: &[Wire]) {
        let never = self.plain_logic(table, wires);
        if let Gate::Logic(table, wires) = self.gate(never.gate).clone() {
            self.unmet.insert(wires, if never.inverted { !table } else { table });
        }
    }

    /// The settings of a gate's wires for which its result is of no account.
    pub fn unmet_settings(&self, gate: u32) -> Table {
        self.unmet.get(self.gate(gate).operands()).copied().unwrap_or(0)
    }

    /// The same function over sorted, distinct wires that all matter, with the operands that pass `open` replaced
    /// by their own operands. `None` if that takes more than five.
    pub fn flatten(
        &self,
        table: Table,
        wires: &[Wire],
        open: impl Fn(&Wire) -> bool,
    ) -> Option<(Table, Wires)> {
        flatten(table, wires, |wire| match self.gate(wire.gate) {
            Gate::Logic(table, wires) if open(wire) => Some((*table, wires.as_slice())),
            _ => None,
        })
    }

    /// Stores a function with its wires' middle offset taken out, and inverted if it is true of all false wires.
    fn canonical(&mut self, table: Table, mut wires: Wires) -> Wire {
        let inverted = table & 1 == 1;
        let table = if inverted { !table } else { table };
        let (mut at_walls, mut offsets, count) = (VARIABLES, [RowOffset(0); MOST_VARIABLES], wires.len());
        for ((wire, at_walls), offset) in wires.iter().zip(&mut at_walls).zip(&mut offsets) {
            self.beyond_walls(*wire).inspect(|&value| *at_walls = Table::from(value).wrapping_neg());
            *offset = wire.rows;
        }
        offsets[..count].sort_unstable();
        let rows = offsets[count / 2];
        let walls = Some(truth::apply(table, &at_walls[..count]))
            .filter(|&t| t == 0 || t == !0)
            .map(|t| (rows, t != 0));
        let needs_rejoin = wires.iter().any(|wire| self.gates[wire.gate as usize].needs_rejoin);
        wires.iter_mut().for_each(|wire| wire.rows.0 -= rows.0);
        self.add(Gate::Logic(table, wires), Beyond { walls, needs_rejoin }).offset_by(rows).flipped(inverted)
    }

    fn beyond_walls(&self, wire: Wire) -> Option<bool> {
        let known = self.gates[wire.gate as usize].walls.filter(|&(rows, _)| rows == wire.rows);
        wire.value().or(known.map(|(_, value)| value != wire.inverted))
    }

    /// The wire, made false beyond the walls.
    pub fn clip(&mut self, wire: Wire) -> Wire {
        if self.beyond_walls(wire) == Some(false) {
            return wire;
        }
        let inside = self.source(Source::Mask(self.grid.extent()));
        self.and(wire, inside)
    }

    /// The wire, made right off the grid for reading within `radius`: false beyond walls, and a copy beyond seams.
    pub fn extend(&mut self, wire: Wire, radius: Point) -> Wire {
        let shape = self.grid.shape;
        let wire = if shape.can_leave(radius) { self.clip(wire) } else { wire };
        // Across a twist, a neighbour's neighbour is not the cell at the sum of the two offsets.
        let is_stored =
            wire.rows == RowOffset(0) && matches!(self.gate(wire.gate), Gate::Source(_) | Gate::Rejoin(_));
        let needs_rejoin =
            if shape.seam == Seam::Plain { self.gates[wire.gate as usize].needs_rejoin } else { !is_stored };
        if !needs_rejoin || !shape.wraps() || wire.value().is_some() {
            return wire;
        }
        let walls = self.beyond_walls(wire).map(|value| (RowOffset(0), value != wire.inverted));
        self.add(Gate::Rejoin(Wire { inverted: false, ..wire }), Beyond { walls, needs_rejoin: false })
            .flipped(wire.inverted)
    }

    /// The value `offset` away in memory. That is the grid's neighbour once the wire has been extended.
    pub fn displace(&mut self, wire: Wire, offset: Point) -> Wire {
        let (gate, distance) = match *self.gate(wire.gate) {
            Gate::Slide(inner, distance) => (inner.gate, distance + offset[0]),
            _ => (wire.gate, offset[0]),
        };
        let beyond = Beyond { walls: None, needs_rejoin: self.gates[gate as usize].needs_rejoin };
        let slid = if distance == 0 || gate == 0 {
            Wire::to(gate)
        } else {
            self.add(Gate::Slide(Wire::to(gate), distance), beyond)
        };
        Wire { gate: slid.gate, ..wire }.offset_by(RowOffset::of(offset))
    }

    /// The value at the cell `offset` away, or false beyond a wall.
    pub fn shift(&mut self, wire: Wire, offset: Point) -> Wire {
        let (Grid { shape, size }, mut offset) = (self.grid, offset);
        // Whole laps would only widen the padding.
        for axis in (0..AXES).filter(|_| shape.seam == Seam::Plain) {
            match shape.edges[axis] {
                Edge::Wall if offset[axis].abs() > size[axis] => return Wire::FALSE,
                Edge::Wrap if offset[axis].abs() > size[axis] => offset[axis] %= size[axis],
                _ => {}
            }
        }
        if offset == ORIGIN {
            return wire;
        }
        let wire = self.extend(wire, offset);
        self.displace(wire, offset)
    }

    /// For the cells of `rect`, the value at the cell `offset` away, which must be on the grid. False elsewhere.
    pub fn fetch(&mut self, wire: Wire, offset: Point, rect: Rect) -> Wire {
        let fetched = if offset.iter().all(|c| c.abs() <= 1) || wire.value().is_some() {
            self.displace(wire, offset)
        } else {
            self.add(Gate::Far(Wire { inverted: false, ..wire }, offset), Beyond::default())
                .flipped(wire.inverted)
        };
        let mask = self.source(Source::Mask(rect));
        let result = self.and(fetched, mask);
        self.gates[result.gate as usize].needs_rejoin |= result.gate != 0 && result.gate != mask.gate;
        result
    }

    pub fn shuffle(&mut self, wire: Wire, shuffle: usize, back: bool) -> Wire {
        if wire == Wire::FALSE {
            return wire;
        }
        self.add(Gate::Shuffle { wire, shuffle, back }, Beyond { walls: None, needs_rejoin: true })
    }
}

/// As [`Circuit::flatten`], where `inside` gives the function of each operand that is to be opened.
pub fn flatten<'a>(
    table: Table,
    wires: &[Wire],
    inside: impl Fn(&Wire) -> Option<(Table, &'a [Wire])>,
) -> Option<(Table, Wires)> {
    let plain = |wire: Wire| Wire { inverted: false, ..wire };
    // Sorted, and built by hand, since this is most of the time that lowering takes.
    let (mut distinct, mut count) = ([Wire::FALSE; MOST_VARIABLES], 0);
    let mut add = |wire: Wire| {
        let at = distinct[..count].iter().take_while(|&&other| other < wire).count();
        if at == count || distinct[at] != wire {
            count += 1;
            *distinct.get_mut(count - 1)? = wire;
            (at..count - 1).rev().for_each(|later| distinct.swap(later, later + 1));
        }
        Some(())
    };
    let mut insides = [None; MOST_VARIABLES];
    for (wire, own) in wires.iter().zip(&mut insides).filter(|(wire, _)| wire.gate != 0) {
        *own = inside(wire);
        match *own {
            Some((_, inner)) => inner.iter().try_for_each(|inner| add(inner.offset_by(wire.rows)))?,
            None => add(plain(*wire))?,
        }
    }
    let distinct = &distinct[..count];
    let variable =
        |wire: Wire| distinct.iter().position(|&other| other == wire).map_or(0, |index| VARIABLES[index]);
    let mut operands = [0; MOST_VARIABLES];
    for ((operand, wire), own) in operands.iter_mut().zip(wires).zip(insides) {
        *operand = Table::from(wire.inverted).wrapping_neg()
            ^ match own {
                Some((table, inner)) => {
                    let mut tables = [0; MOST_VARIABLES];
                    tables
                        .iter_mut()
                        .zip(inner)
                        .for_each(|(table, inner)| *table = variable(inner.offset_by(wire.rows)));
                    truth::apply(table, &tables[..inner.len()])
                }
                None => variable(plain(*wire)),
            };
    }
    let table = truth::apply(table, &operands[..wires.len()]);
    let (mut kept, mut renumbered) = (Wires::new(), [0; MOST_VARIABLES]);
    for old in (0..count).filter(|&variable| truth::depends(table, variable)) {
        renumbered[old] = VARIABLES[kept.len()];
        kept.push(distinct[old]);
    }
    Some((if kept.len() == count { table } else { truth::apply(table, &renumbered[..count]) }, kept))
}
