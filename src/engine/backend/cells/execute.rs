//! Carries out register code.

use super::Cells;
use super::code::{Code, Index, Instruction as I, Place, Region, Register, Registers};
use crate::engine::{Cut, Fault, FieldEngine, Pace, Vars, breach, edit_list, locate, narrow};
use crate::grid::geometry::{self, AXES, Point, Rect, reading_order};
use crate::ir::analysis::confine::{line_cells, line_steps};
use crate::ir::{Op, Reduction, SlotId, VarId, random_seed, random_word};

/// A cell takes about as long here as so many do in a kernel.
const CELLS_IN_KERNEL: u64 = 512;
/// A kernel takes about as long to start as so many cells take here; on an endless grid, where it must find its
/// horizon, as the second.
const FEW_CELLS: [u64; 2] = [16, 4096];
/// A longer line is left to a kernel, which at least knows the memory that it needs.
const LONGEST_LINE: i64 = 1 << 22;

/// To ask takes as long as a short pass, so only one in so many does where it may. It is a power of two.
const ASK_EVERY: u32 = 256;

/// One run of some code.
pub struct Run<'a> {
    pub code: &'a Code,
    pub cells: &'a mut Cells,
    pub vars: &'a mut Vars,
    pub pace: Option<&'a dyn Pace>,
    pub steps_left: u64,
    pub is_in_step: bool,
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

impl Run<'_> {
    pub fn carry_out(&mut self, registers: &mut Registers) -> Result<(), Cut> {
        self.code.vars.iter().for_each(|&(var, to)| registers[usize::from(to)] = self.vars[var.index()]);
        let outcome = self.execute(registers);
        self.write_back(registers);
        outcome.map_err(|cut| match *cut {
            Cut::Fault(fault) if self.is_in_step => Cut::FaultInStep(fault),
            cut => cut,
        })
    }

    fn write_back(&mut self, registers: &Registers) {
        self.code.set.iter().for_each(|&(var, from)| self.vars[var.index()] = registers[usize::from(from)]);
    }

    fn execute(&mut self, registers: &mut Registers) -> Result<(), Box<Cut>> {
        macro_rules! r {
            ($register:expr) => {
                registers[usize::from($register)]
            };
        }
        let (instructions, mut next) = (&self.code.instructions[..], 0);
        let (mut listed, mut staged) = (Vec::<Point>::new(), Vec::<(SlotId, Point, i64)>::new());
        let is_exact = self.code.is_slow || self.pace.is_some_and(|pace| pace.counts());
        let (skipped, mut rounds, steps) = (if is_exact { 0 } else { ASK_EVERY - 1 }, 0u32, self.steps_left);
        let mut is_due = || {
            rounds = rounds.wrapping_add(1);
            rounds & skipped == 0
        };
        loop {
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
                    edit_list(
                        &self.code.edits[index as usize],
                        [r!(a), r!(b)],
                        self.vars,
                        &self.cells.budget,
                    )?;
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
                        if is_due() {
                            self.pace
                                .map_or(Ok(()), |pace| pace.before_pass(self.vars[VarId::STEP.index()]))?;
                        }
                        next = to as usize;
                    }
                }
                I::Join(total, fold, value) => {
                    let sum = Reduction { fold, start: 0 }.join(wide(registers, total), r!(value).into());
                    (r!(total), r!(total + 1)) = (sum as i64, (sum >> 64) as i64);
                }
                I::BeginStep(step) => {
                    if is_due() || self.steps_left == steps {
                        self.pace.map_or(Ok(()), |pace| pace.before_step(r!(step)))?;
                    }
                    self.is_in_step = true;
                }
                I::EndStep(step, to) => {
                    r!(step) += 1;
                    (self.vars[VarId::STEP.index()], self.steps_left, self.is_in_step) =
                        (r!(step), self.steps_left - 1, false);
                    next = if self.steps_left > 0 { to as usize } else { next };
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
                    self.list_cells(registers, &self.code.regions[region as usize], &mut listed)
                }
                I::NextCell(first, _) if let Some(cell) = listed.pop() => {
                    (0..AXES).for_each(|axis| r!(first + axis as Register) = cell[axis]);
                }
                I::NextCell(_, to) => {
                    staged.drain(..).try_for_each(|(slot, cell, value)| self.cells.set(slot, cell, value))?;
                    next = to as usize;
                }
                I::Stage(slot, place, value) => staged.push((slot, point(registers, place), r!(value))),
                I::Return => return Ok(()),
                _ => self.seldom(instruction, registers)?,
            }
        }
    }

    /// The instructions that take long anyway, which would crowd the loop above.
    #[inline(never)]
    fn seldom(&mut self, instruction: &I, registers: &mut Registers) -> Result<(), Box<Cut>> {
        if matches!(instruction, I::Scalar(..) | I::Field(..) | I::Act(_) | I::Locate(_)) {
            self.write_back(registers);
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
        let high = point(registers, region.high).map(|c| c + 1);
        Rect { low: point(registers, region.low), high }.intersection(&self.cells.extent)
    }

    #[inline(never)]
    fn is_small(&self, registers: &Registers, region: &Region) -> bool {
        let few = match self.cells.grid.shape.is_endless() {
            true => FEW_CELLS[1],
            false => FEW_CELLS[0].max(self.cells.extent.volume() / CELLS_IN_KERNEL),
        };
        match region.line {
            Some(ends) => line_steps(ends.map(|end| point(registers, end))) < LONGEST_LINE,
            None => self.rect(registers, region).volume() <= few.min(LONGEST_LINE as u64),
        }
    }

    /// The last in reading order comes first, so that a check finds the first cell that fails.
    #[inline(never)]
    fn list_cells(&self, registers: &Registers, region: &Region, cells: &mut Vec<Point>) {
        let rect = self.rect(registers, region);
        match region.line {
            Some(ends) => cells.extend(
                line_cells(ends.map(|end| point(registers, end))).filter(|&cell| rect.contains(cell)),
            ),
            None => cells.extend(rect.cells()),
        }
        cells.sort_unstable_by_key(|&cell| std::cmp::Reverse(reading_order(cell)));
    }
}

fn wide(registers: &Registers, total: Register) -> i128 {
    i128::from(registers[usize::from(total)] as u64) | i128::from(registers[usize::from(total) + 1]) << 64
}
