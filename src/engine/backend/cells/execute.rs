//! Carries out register code.

use super::Cells;
use super::code::{Code, Index, Instruction as I, Place, Region, Register, Registers};
use super::code::{IS_IN_STEP, PASS_FUEL, STEP_FUEL, STEPS_LEFT};
use crate::engine::{Cut, Fault, FieldEngine, Pace, Vars, breach, edit_list, locate, narrow};
use crate::grid::geometry::{self, AXES, Point, Rect, reading_order};
use crate::ir::analysis::confine::{line_cells, line_steps};
use crate::ir::{Change, Op, Reduction, SlotId, VarId, random_seed, random_word};

/// A cell takes about as long here as so many do in a kernel.
const CELLS_IN_KERNEL: u64 = 512;
/// A kernel takes about as long to start as so many cells take here; on an endless grid, where it must find its
/// horizon, as the second.
const FEW_CELLS: [u64; 2] = [16, 4096];
/// A longer line is left to a kernel, which at least knows the memory that it needs.
const LONGEST_LINE: i64 = 1 << 22;

/// To ask takes as long as a short pass, so only one in so many does where it may.
const ASK_EVERY: i64 = 1024;

/// One run of some code.
pub struct Run<'a> {
    pub code: &'a Code,
    pub cells: &'a mut Cells,
    pub vars: &'a mut Vars,
    pub pace: Option<&'a dyn Pace>,
    /// The cells that are still to be visited, the next one last, and the writes that wait for the end of the visit.
    pub listed: Vec<Point>,
    pub staged: Vec<(SlotId, Point, i64)>,
    /// How many rounds follow a question to the pace.
    fuel: i64,
}

#[inline(always)]
fn point(registers: &Registers, [x, y, z, w]: Place) -> Point {
    [
        registers[usize::from(x)],
        registers[usize::from(y)],
        registers[usize::from(z)],
        registers[usize::from(w)],
    ]
}

impl<'a> Run<'a> {
    pub fn new(code: &'a Code, cells: &'a mut Cells, vars: &'a mut Vars, pace: Option<&'a dyn Pace>) -> Self {
        let fuel = if pace.is_some_and(|pace| pace.counts()) { 1 } else { ASK_EVERY };
        Self { code, cells, vars, pace, listed: Vec::new(), staged: Vec::new(), fuel }
    }

    /// Has `work` carry out the code, for up to so many steps, and says how many it took.
    #[inline]
    pub fn carry_out(
        &mut self,
        registers: &mut Registers,
        steps: u64,
        work: impl FnOnce(&mut Self, &mut Registers) -> Result<(), Box<Cut>>,
    ) -> Result<u64, Cut> {
        for (register, value) in
            [(PASS_FUEL, self.fuel), (STEP_FUEL, 1), (STEPS_LEFT, steps as i64), (IS_IN_STEP, 0)]
        {
            registers[usize::from(register)] = value;
        }
        self.code.vars.iter().for_each(|&(var, to)| registers[usize::from(to)] = self.vars[var.index()]);
        let outcome = work(self, registers);
        self.write_back(registers);
        outcome.map(|()| steps - registers[usize::from(STEPS_LEFT)] as u64).map_err(|cut| match *cut {
            Cut::Fault(fault) if registers[usize::from(IS_IN_STEP)] != 0 => Cut::FaultInStep(fault),
            cut => cut,
        })
    }

    /// Counts a round, and says whether the pace is to be asked before it.
    #[inline(always)]
    fn is_due(&self, fuel: &mut i64) -> bool {
        let is_due = *fuel <= 1;
        *fuel = if is_due { self.fuel } else { *fuel - 1 };
        is_due
    }

    fn write_back(&mut self, registers: &Registers) {
        self.code.set.iter().for_each(|&(var, from)| self.vars[var.index()] = registers[usize::from(from)]);
    }

    /// Carries out instructions from `next` on, and counts them off `most`. If that runs out, it says which is next.
    pub fn execute(
        &mut self,
        registers: &mut Registers,
        mut next: usize,
        most: &mut u64,
    ) -> Result<Option<usize>, Box<Cut>> {
        macro_rules! r {
            ($register:expr) => {
                registers[usize::from($register)]
            };
        }
        let (instructions, mut left) = (&self.code.instructions[..], *most);
        while left > 0 {
            left -= 1;
            let instruction = &instructions[next];
            next += 1;
            match *instruction {
                I::Copy(to, a) => r!(to) = r!(a),
                I::CopyTwo([p, q], [a, b]) => (r!(p), r!(q)) = (r!(a), r!(b)),
                I::Not(to, a) => r!(to) = (r!(a) == 0).into(),
                I::Add(to, a, b) => r!(to) = r!(a).wrapping_add(r!(b)),
                I::Sub(to, a, b) => r!(to) = r!(a).wrapping_sub(r!(b)),
                I::Mul(to, a, b) => r!(to) = r!(a).wrapping_mul(r!(b)),
                I::Min(to, a, b) => r!(to) = r!(a).min(r!(b)),
                I::Max(to, a, b) => r!(to) = r!(a).max(r!(b)),
                I::Eq(to, a, b) => r!(to) = (r!(a) == r!(b)).into(),
                I::Lt(to, a, b) => r!(to) = (r!(a) < r!(b)).into(),
                I::Mod(to, a, b) if (0..r!(b)).contains(&r!(a)) => r!(to) = r!(a),
                I::Mod(to, a, b) => r!(to) = Op::Mod.apply(r!(a), r!(b)),
                I::Apply(to, op, a, b) => r!(to) = op.apply(r!(a), r!(b)),
                I::Bitwise(to, op, a, b) => r!(to) = op.apply(r!(a), r!(b)),
                I::Select(to, test, a, b) => {
                    r!(to) = std::hint::select_unpredictable(r!(test) != 0, r!(a), r!(b))
                }
                I::Between(to, a, low, high) => r!(to) = ((r!(low) <= r!(a)) & (r!(a) <= r!(high))).into(),
                I::Item(to, list, index, beyond) => {
                    r!(to) = self.vars.items(list).get(r!(index) as usize).copied().unwrap_or(r!(beyond));
                }
                I::Length(to, list) => r!(to) = self.vars.items(list).len() as i64,
                I::Pointwise(to, id, a) => {
                    r!(to) = self.cells.program.nodes[id].pointwise(|_| r!(a)).unwrap_or(0)
                }
                I::Read(to, slot, place) => r!(to) = self.cells.get(slot, point(registers, place))?,
                I::Write(slot, place, value, span) => {
                    let cell = point(registers, place);
                    if !self.cells.has(cell) {
                        return Err(Fault::off_grid(self.code.spans[span as usize], cell).into());
                    }
                    self.cells.set(slot, cell, r!(value))?;
                }
                I::OnGrid(to, place) => r!(to) = self.cells.has(point(registers, place)).into(),
                I::Edit(index, a, b) => {
                    let edit = &self.code.edits[index as usize];
                    edit_list(edit, [r!(a), r!(b)], self.vars, &self.cells.budget)?;
                    if matches!(edit.change, Change::Extend(_) | Change::Rank(_)) {
                        spend(registers, self.vars.items(edit.list).len() as i64);
                    }
                }
                I::Forbid(failing, _) | I::ForbidAt(failing, ..) if r!(failing) == 0 => {}
                I::AddOrFail(to, a, b, _) if let Some(sum) = r!(a).checked_add(r!(b)) => r!(to) = sum,
                I::SubOrFail(to, a, b, _) if let Some(rest) = r!(a).checked_sub(r!(b)) => r!(to) = rest,
                I::Require(a, low, high, _) if (r!(low)..=r!(high)).contains(&r!(a)) => {}
                I::Forbid(_, check)
                | I::AddOrFail(.., check)
                | I::SubOrFail(.., check)
                | I::Require(.., check) => {
                    return Err(self.failure(registers, check, None));
                }
                I::ForbidAt(_, place, check) => return Err(self.failure(registers, check, Some(place))),
                I::Jump(to) => next = to as usize,
                I::If(test, when, to) if (r!(test) != 0) == when => next = to as usize,
                I::IfEq(a, b, when, to) if (r!(a) == r!(b)) == when => next = to as usize,
                I::IfLt(a, b, when, to) if (r!(a) < r!(b)) == when => next = to as usize,
                I::If(..) | I::IfEq(..) | I::IfLt(..) => {}
                I::Next(pass, count, to) => {
                    r!(pass) += 1;
                    if r!(pass) < r!(count) {
                        if self.is_due(&mut r!(PASS_FUEL)) {
                            self.write_back(registers);
                            self.pace
                                .map_or(Ok(()), |pace| pace.before_pass(self.vars[VarId::STEP.index()]))
                                .map_err(|error| self.code.told_in_loop(error, pass))?;
                        }
                        next = to as usize;
                    }
                }
                I::Join(total, fold, value) => {
                    let sum = Reduction { fold, start: 0 }.join(wide(registers, total), r!(value).into());
                    (r!(total), r!(total + 1)) = (sum as i64, (sum >> 64) as i64);
                }
                I::BeginStep(step) => {
                    if self.is_due(&mut r!(STEP_FUEL)) {
                        self.pace.map_or(Ok(()), |pace| pace.before_step(r!(step)))?;
                    }
                    r!(IS_IN_STEP) = 1;
                }
                I::EndStep(step, to) => {
                    (r!(step), r!(STEPS_LEFT), r!(IS_IN_STEP)) = (r!(step) + 1, r!(STEPS_LEFT) - 1, 0);
                    next = if r!(STEPS_LEFT) > 0 { to as usize } else { next };
                }
                I::IfFew(first, end, to) => {
                    let regions = &self.code.regions[first as usize..end as usize];
                    next = if regions.iter().all(|region| self.is_small(registers, region)) {
                        to as usize
                    } else {
                        next
                    };
                }
                I::Visit(region) => {
                    self.list_cells(registers, &self.code.regions[region as usize]);
                    spend(registers, self.listed.len() as i64);
                }
                I::NextCell(first, _) if let Some(cell) = self.listed.pop() => {
                    (0..AXES).for_each(|axis| r!(first + axis as Register) = cell[axis]);
                }
                I::NextCell(_, to) => {
                    self.staged
                        .drain(..)
                        .try_for_each(|(slot, cell, value)| self.cells.set(slot, cell, value))?;
                    next = to as usize;
                }
                I::Stage(slot, place, value) => self.staged.push((slot, point(registers, place), r!(value))),
                I::Return => {
                    *most = left;
                    return Ok(None);
                }
                _ => self.seldom(instruction, registers)?,
            }
        }
        *most = 0;
        Ok(Some(next))
    }

    /// The instructions that take long anyway, which would crowd the loop above.
    #[inline(never)]
    fn seldom(&mut self, instruction: &I, registers: &mut Registers) -> Result<(), Box<Cut>> {
        if matches!(instruction, I::Scalar(..) | I::Field(..) | I::Act(_) | I::Locate(_)) {
            self.write_back(registers);
            spend(registers, ASK_EVERY);
        }
        let (cells, vars) = (&mut *self.cells, &mut *self.vars);
        let (to, value) = match *instruction {
            I::Step(first, from, offset) => {
                let (from, offset) = (point(registers, from), point(registers, offset));
                let is_plain = cells.grid.shape.seam == geometry::Seam::Plain;
                let offset = if is_plain { cells.grid.shortest(offset) } else { offset };
                let cell = cells.has(from).then(|| cells.grid.locate(geometry::add(from, offset))).flatten();
                registers[first.into()..][..AXES].copy_from_slice(&cell.unwrap_or(from));
                (first + AXES as Register, cell.is_some().into())
            }
            I::Random(to, key, bits, place) => {
                let cell = point(registers, place);
                let seed = random_seed(registers[usize::from(key)], cell);
                (
                    to,
                    (0..bits)
                        .map(|bit| ((random_word(seed, bit.into()) >> (cell[0] & 63) & 1) << bit) as i64)
                        .sum(),
                )
            }
            I::Narrow(total, span) => {
                (total, narrow(wide(registers, total), self.code.spans[span as usize])?)
            }
            I::ReadWord(to, slot, place, bit) => {
                (to, *cells.word(slot, point(registers, place), bit, false)? as i64)
            }
            I::WriteWord(slot, place, bit, word) => {
                *cells.word(slot, point(registers, place), bit, true)? = registers[usize::from(word)] as u64;
                return Ok(());
            }
            I::Scalar(to, id) => (to, cells.scalar(id, vars)?),
            I::Field(to, id, place) => (to, cells.peek(id, point(registers, place), vars)?),
            I::Act(batch) => return Ok(cells.act(batch, vars)?),
            I::Locate(index) => {
                let (mask, lists, span) = &self.code.locates[index as usize];
                let mask = cells.read(*mask, None, vars)?;
                return Ok(locate(&mask, lists, *span, vars, &cells.budget)?);
            }
            _ => unreachable!("`execute` has the rest"),
        };
        registers[usize::from(to)] = value;
        Ok(())
    }

    #[cold]
    fn failure(&mut self, registers: &Registers, check: Index, place: Option<Place>) -> Box<Cut> {
        self.write_back(registers);
        let (check, program) = (&self.code.checks[check as usize], self.cells.program.clone());
        let Some(cell) = place.map(|place| point(registers, place)) else {
            return breach(self.cells, &program.nodes, check, self.vars).into();
        };
        let value = check.value.map(|id| self.cells.peek(id, cell, self.vars)).transpose();
        value.map_or_else(|fault| fault, |value| Fault::failed(check, Some(cell), value)).into()
    }

    fn rect(&self, registers: &Registers, region: &Region) -> Rect {
        let high = geometry::add(point(registers, region.high), [1; AXES]);
        Rect { low: point(registers, region.low), high }.intersection(&self.cells.extent)
    }

    #[inline(never)]
    fn is_small(&self, registers: &Registers, region: &Region) -> bool {
        let few = match self.cells.grid.shape.is_endless() {
            true => FEW_CELLS[1],
            false => FEW_CELLS[0].max(self.cells.extent.volume() / CELLS_IN_KERNEL),
        };
        match region.line {
            Some([from, to]) => line_steps([point(registers, from), point(registers, to)]) < LONGEST_LINE,
            None => self.rect(registers, region).volume() <= few.min(LONGEST_LINE as u64),
        }
    }

    #[inline(never)]
    fn list_cells(&mut self, registers: &Registers, region: &Region) {
        let (rect, cells) = (self.rect(registers, region), &mut self.listed);
        match region.line {
            Some([from, to]) => line_cells([point(registers, from), point(registers, to)]).for_each(|cell| {
                if rect.contains(cell) {
                    cells.push(cell)
                }
            }),
            None => cells.extend(rect.cells()),
        }
        if region.is_ordered {
            cells.sort_unstable_by_key(|&cell| std::cmp::Reverse(reading_order(cell)));
        }
    }
}

/// Notes work that took as long as so many passes.
fn spend(registers: &mut Registers, passes: i64) {
    for fuel in [PASS_FUEL, STEP_FUEL] {
        registers[usize::from(fuel)] = (registers[usize::from(fuel)] - passes).max(1);
    }
}

fn wide(registers: &Registers, total: Register) -> i128 {
    i128::from(registers[usize::from(total)] as u64) | i128::from(registers[usize::from(total) + 1]) << 64
}
