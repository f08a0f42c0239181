//! What decides a world's future under a rule, and a copy of the world in which other cells are tried.

use super::cells::{Cell, Cells};
use crate::api::World;
use crate::base::{Diagnostic, Error, ErrorKind};
use crate::grid::geometry::{self, Edge, ORIGIN, Point, Shape};
use crate::grid::sheet::Sheet;
use crate::ir::analysis::effects::Effects;
use crate::ir::analysis::locality::{Locality, Obstacle, locality};
use crate::ir::{Role, SlotId, VarId};

/// What must come round again for a world to repeat.
pub struct Law {
    pub layers: Vec<SlotId>,
    vars: Vec<VarId>,
    /// Without it, cells in another place may have another future.
    pub local: Result<Locality, Obstacle>,
    shape: Shape,
}

/// All that decides the future besides the cells: the rule's phase, its variables, and the backgrounds.
pub type Setting = Vec<i64>;

/// A world at one step.
#[derive(PartialEq, Eq)]
pub struct Moment {
    pub setting: Setting,
    /// Counted from a corner, so that they are the same wherever the pattern is.
    pub cells: Cells,
}

/// How a pattern comes round again.
#[derive(Clone, Copy)]
pub struct Cycle {
    pub period: u64,
    pub shift: Point,
}

impl Law {
    /// That of the rule that the world steps. `verb` says what is being done, for an error.
    pub fn of(world: &World, verb: &str) -> Result<Self, Error> {
        let program = &*world.rules.program;
        let rule = &program.rules[world.rule_id(None)?.index()];
        let (local, mut vars) = (locality(program, rule, world.vars()), Vec::new());
        let mut layers: Vec<SlotId> = program.layers().collect();
        match &local {
            Ok(local) => {
                layers.extend(local.slots.iter().filter(|&&slot| program.slot(slot).role != Role::Declared))
            }
            Err(obstacle) => {
                vars = Effects::of(program, &[&rule.body], None).influential(program);
                if vars.contains(&VarId::STEP) {
                    return Err(refusal(world, verb, obstacle));
                }
                vars.retain(|var| program.vars[var.index()].role != Role::Scratch);
            }
        }
        Ok(Self { layers, vars, local, shape: world.grid().shape })
    }

    pub fn is_on_plane(&self) -> bool {
        self.shape == Shape::new(2, Edge::Endless)
    }

    /// The cells where they are, and the setting.
    pub fn read(&self, world: &World) -> Result<(Cells, Setting), Error> {
        let phases = self.local.as_ref().map_or(1, |local| local.phases.len() as u64);
        let vars = self.vars.iter().map(|var| world.vars()[var.index()]);
        let mut setting: Setting = vars.chain([(world.steps() % phases) as i64]).collect();
        let mut cells = Vec::new();
        for (layer, &slot) in self.layers.iter().enumerate() {
            let sheet = world.sheet(slot)?;
            world.budget.allows((cells.len() as u64 + sheet.count()) * 4 * size_of::<Cell>() as u64)?;
            sheet
                .cells()
                .for_each(|(at, value)| cells.push(Cell { layer, at, bits: value ^ sheet.background() }));
            setting.push(sheet.background());
        }
        Ok((Cells(cells), setting))
    }

    /// The point that some cells are counted from. Moving them from there changes nothing of their future.
    pub fn corner(&self, cells: &Cells) -> Point {
        let (Ok(local), low) = (&self.local, cells.bounds().low) else { return ORIGIN };
        std::array::from_fn(|axis| match self.shape.edges[axis] {
            Edge::Endless => low[axis] - low[axis].rem_euclid(local.spacing[axis]),
            Edge::Wall | Edge::Wrap => 0,
        })
    }

    /// The world, and its corner.
    pub fn moment(&self, world: &World) -> Result<(Moment, Point), Error> {
        let (cells, setting) = self.read(world)?;
        let corner = self.corner(&cells);
        Ok((Moment { setting, cells: cells.moved(geometry::negate(corner)) }, corner))
    }

    /// Steps a world until it is as it is now, if that takes at most so many steps. `visit` sees the world, its
    /// cells and their corner before each step.
    pub fn cycle(
        &self,
        world: &mut World,
        most: u64,
        mut visit: impl FnMut(&World, &Cells, Point) -> Result<(), Error>,
    ) -> Result<Option<Cycle>, Error> {
        let (first, start) = self.moment(world)?;
        visit(world, &first.cells, start)?;
        for period in 1..=most {
            world.step(1)?;
            let (moment, corner) = self.moment(world)?;
            if moment == first {
                return Ok(Some(Cycle { period, shift: geometry::add(corner, geometry::negate(start)) }));
            } else if moment.cells.0.is_empty() && self.local.is_ok() && !first.cells.0.is_empty() {
                break;
            }
            visit(world, &moment.cells, corner)?;
        }
        Ok(None)
    }
}

pub fn refusal(world: &World, verb: &str, obstacle: &Obstacle) -> Error {
    let message = format!("cannot {verb} under this rule, since this {}", obstacle.reason);
    Error::of(ErrorKind::Rules, Diagnostic::error(message).at(&world.rules.source, obstacle.span, ""))
}

/// A world in the setting of another, with any cells.
pub struct Lab<'a> {
    pub law: &'a Law,
    world: World,
    vars: Vec<i64>,
    backgrounds: Vec<i64>,
}

impl<'a> Lab<'a> {
    pub fn like(world: &World, law: &'a Law, setting: &Setting) -> Self {
        let backgrounds = setting[setting.len() - law.layers.len()..].to_vec();
        Self { law, world: world.clone(), vars: world.vars().to_vec(), backgrounds }
    }

    /// The world as it was at first, but with these cells.
    pub fn with(&mut self, cells: &Cells) -> Result<&mut World, Error> {
        let mut sheets: Vec<Sheet> =
            self.backgrounds.iter().map(|&background| Sheet::new(background)).collect();
        cells
            .0
            .iter()
            .for_each(|cell| sheets[cell.layer].set(cell.at, cell.bits ^ self.backgrounds[cell.layer]));
        self.world.restart(&self.vars, self.law.layers.iter().copied().zip(sheets))?;
        Ok(&mut self.world)
    }

    /// What becomes of some cells in so many steps.
    pub fn after(&mut self, cells: &Cells, steps: u64) -> Result<Cells, Error> {
        let (law, world) = (self.law, self.with(cells)?);
        world.step(steps)?;
        Ok(law.read(world)?.0)
    }

    pub fn world(&self) -> &World {
        &self.world
    }

    pub fn background(&self, layer: usize) -> i64 {
        self.backgrounds[layer]
    }
}
