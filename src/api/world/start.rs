//! Makes a world from its first cells.

use std::sync::Arc;

use super::{Input, World};
use crate::api::{Engine, Options, Rules};
use crate::base::threads::Threads;
use crate::base::{Budget, Diagnostic, Error, ErrorKind, Remedy, Source};
use crate::engine::Hybrid;
use crate::engine::planes::Planes;
use crate::engine::reference::Reference;
use crate::formats::grid_text;
use crate::grid::geometry::{AXES, Edge, Grid, Rect, Seam};
use crate::grid::sheet::Sheet;
use crate::grid::tree::Tree;
use crate::ir::{Role, SlotId, VarId};
use crate::run::Machine;

/// The cells that a world starts from.
pub struct Start {
    /// Each cell's position in the legend. Cells off the grid are dropped.
    pub states: Sheet,
    /// Values for one layer. Those that differ from this sheet's background replace the legend's.
    pub numbers: Option<(SlotId, Sheet)>,
    /// In place of `states`, on a line or a plane.
    pub tree: Option<Tree>,
    /// The input's width and height, which a grid takes unless the file states its own.
    pub size: [i64; 2],
    /// Whether the cells beyond `size` are blank, as around a grid's text. Around a pattern they have state 0.
    pub is_framed: bool,
    pub step: i64,
}

impl World {
    /// A world from a grid's text, or else from the file's `input` block, or else blank. The set-up is still to run.
    pub(crate) fn from_grid(rules: &Rules, text: Option<Source>, options: &Options) -> Result<Self, Error> {
        let legend = grid_text::Legend::of(&rules.program);
        let (source, mut picture) = match (text, &rules.program.input) {
            (Some(text), _) => {
                let picture = grid_text::read(&text, 0..text.text.len(), &legend)
                    .map_err(|fault| Error::of(ErrorKind::Input, fault))?;
                (Arc::new(text), picture)
            }
            (None, Some(rows)) => {
                let picture = grid_text::read_rows(&rules.source, rows, &legend);
                (rules.source.clone(), picture.map_err(|fault| Error::of(ErrorKind::Rules, fault))?)
            }
            (None, None) => return Self::from_states(rules, None, options),
        };
        let size = [picture.width, picture.height];
        let grid = rules.grid(Some(size))?;
        if !grid.extent().covers(&Rect::flat(0, 0, size[0], size[1])) {
            let message =
                format!("the input is {} by {} cells, which is more than the grid holds", size[0], size[1]);
            return Err(rules.about_grid(ErrorKind::Input, message));
        }
        let (states, numbers) = (std::mem::take(&mut picture.states), picture.numbers.take());
        let start = Start { states, tree: None, numbers, size, is_framed: true, step: 0 };
        let mut world = Self::from_states(rules, Some(start), options)?;
        world.warnings.append(&mut picture.warnings);
        Ok(Self { input: Input::Text(Arc::new((source, picture))), ..world })
    }

    /// A world from a sheet of states, or else blank. The set-up is still to run.
    pub(crate) fn from_states(rules: &Rules, start: Option<Start>, options: &Options) -> Result<Self, Error> {
        let mut world = Self::blank(rules, rules.grid(start.as_ref().map(|start| start.size))?, options)?;
        let Some(mut start) = start else { return Ok(Self { input: Input::None, ..world }) };
        let (program, extent) = (&rules.program, world.machine.grid.extent());
        world.machine.vars[VarId::STEP.index()] = start.step;
        if !start.is_framed {
            start.states.crop(&extent);
        }
        let mut named: Vec<SlotId> =
            program.legend.iter().flat_map(|entry| &entry.values).map(|&(slot, _)| slot).collect();
        named.extend(start.numbers.as_ref().map(|(slot, _)| *slot));
        named.sort_unstable();
        named.dedup();
        for slot in named {
            let blank = program.slot(slot).blank();
            let value = |values: &[(SlotId, i64)]| {
                values.iter().find(|pair| pair.0 == slot).map_or(blank, |pair| pair.1)
            };
            let table: Vec<i64> = program.legend.iter().map(|entry| value(&entry.values)).collect();
            if let Some(states) = &start.tree {
                let tree =
                    Tree::map(std::slice::from_ref(states), &world.budget, |state| table[state[0] as usize])?;
                let outcome = world.machine.store_tree(slot, &tree, &world.budget);
                world.conclude(outcome)?;
                continue;
            }
            let mut sheet = start.states.translated(&table);
            if start.is_framed && sheet.background() != blank {
                sheet = sheet.rebased(blank, &Rect::flat(0, 0, start.size[0], start.size[1]));
            }
            if let Some((_, numbers)) = start.numbers.take_if(|(numbered, _)| *numbered == slot) {
                numbers.cells().for_each(|(cell, value)| sheet.set(cell, value));
            }
            world.store(slot, &sheet)?;
        }
        Ok(world)
    }

    /// A blank world at step 0.
    pub(crate) fn blank(rules: &Rules, grid: Grid, options: &Options) -> Result<Self, Error> {
        let (program, budget) = (rules.program.clone(), Budget::new(options.max_memory));
        let (threads, share) = (Threads::new(options.threads), budget.clone());
        let engine: Box<dyn crate::engine::FieldEngine> = match options.engine {
            None | Some(Engine::Planes | Engine::HashLife) => {
                let (tuning, is_forced) = (options.tuning()?, options.engine == Some(Engine::HashLife));
                let planes = Planes::new(program.clone(), grid, budget.clone(), tuning, threads.clone())?;
                if is_forced || (options.engine.is_none() && grid.shape.is_endless()) {
                    Box::new(Hybrid::new(program.clone(), planes, share, tuning, is_forced))
                } else {
                    Box::new(planes)
                }
            }
            Some(Engine::Reference) => Box::new(Reference::new(program.clone(), grid, share)),
        };
        let mut machine = Machine::new(program, engine, grid, options.seed.unwrap_or(0), threads);
        machine.observer = options.limits.clone().start();
        let (rules, warnings) = (rules.clone(), rules.program.hazards.clone());
        Ok(Self { rules, machine, budget, rule: None, input: Input::Pattern, warnings })
    }

    /// Takes over all that lasts from one step to the next, from a world of the same rule file.
    pub(crate) fn copy_from(&mut self, other: &Self) -> Result<(), Error> {
        let slots = (0..).map(SlotId).zip(&other.rules.program.slots);
        for (id, _) in slots.filter(|(_, slot)| slot.role != Role::Scratch) {
            self.store(id, &other.sheet(id)?)?;
        }
        self.machine.vars.clone_from(&other.machine.vars);
        Ok(())
    }

    /// Overwrites the variables and some slots.
    pub(crate) fn restart(
        &mut self,
        vars: &[i64],
        mut sheets: impl Iterator<Item = (SlotId, Sheet)>,
    ) -> Result<(), Error> {
        self.machine.vars.copy_from_slice(vars);
        sheets.try_for_each(|(slot, sheet)| self.store(slot, &sheet))
    }

    fn store(&mut self, slot: SlotId, sheet: &Sheet) -> Result<(), Error> {
        self.machine.engine.store(slot, sheet).map_err(|fault| self.blame(self.machine.stop(fault)))
    }
}

impl Rules {
    /// The top-level grid, for an input of this width and height or for none.
    pub(crate) fn grid(&self, input: Option<[i64; 2]>) -> Result<Grid, Error> {
        let shape = self.program.shape;
        let mut size = self.program.size.unwrap_or([1; AXES]);
        for axis in 0..shape.dimensions.min(2) {
            let is_endless = shape.edges[axis] == Edge::Endless;
            match input {
                _ if self.program.size.is_some() && !is_endless => {}
                Some(input) => size[axis] = input[axis].max(1),
                None if is_endless => size[axis] = 1,
                None => {
                    let message = "these rules need an input, which gives the grid its size".into();
                    return Err(self.about_grid(ErrorKind::Usage, message).with_remedy(Remedy::GiveInput));
                }
            }
        }
        if shape.seam == Seam::Sphere && size[0] != size[1] {
            let message = format!("a sphere is square, but the input is {} by {} cells", size[0], size[1]);
            return Err(self.about_grid(ErrorKind::Input, message));
        }
        Ok(Grid { shape, size })
    }

    fn about_grid(&self, kind: ErrorKind, message: String) -> Error {
        let (diagnostic, span) = (Diagnostic::error(message), self.program.grid_span);
        let is_stated = !span.range().is_empty();
        Error::of(kind, if is_stated { diagnostic.at(&self.source, span, "") } else { diagnostic })
    }
}
