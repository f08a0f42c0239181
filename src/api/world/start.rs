//! Makes a world from its first cells.

use std::sync::Arc;

use super::{Input, World};
use crate::api::{Engine, Options, Rules};
use crate::base::threads::Threads;
use crate::base::{Budget, Diagnostic, Error, ErrorKind, Remedy, Source, quote};
use crate::engine::Cells;
use crate::engine::Hybrid;
use crate::engine::planes::Planes;
use crate::engine::reference::Reference;
use crate::formats::grid_text::{self, TextGrid};
use crate::formats::sections;
use crate::grid::array::Array;
use crate::grid::geometry::{AXES, Edge, Grid, MAX_COORDINATE, Point, Rect, Seam};
use crate::grid::sheet::Sheet;
use crate::grid::tree::Tree;
use crate::ir::{Role, SlotId, VarId};
use crate::lang::syntax::Text;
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
        let (program, legend) = (&rules.program, grid_text::Legend::of(&rules.program));
        let kind = if text.is_some() { ErrorKind::Input } else { ErrorKind::Rules };
        let (source, picture) = match (text, &program.input) {
            (text, _) if !program.sections.is_empty() => {
                return Self::from_sections(rules, text, kind, options);
            }
            (Some(text), _) => {
                let picture = grid_text::read(&text, 0..text.text.len(), &legend);
                (Arc::new(text), picture)
            }
            (None, Some(rows)) => (rules.source.clone(), grid_text::read_rows(&rules.source, rows, &legend)),
            (None, None) => return Self::from_layers(rules, options),
        };
        let picture = picture.map_err(|fault| Error::of(kind, fault))?;
        if let (ErrorKind::Rules, Some(grid)) = (kind, rules.grid_for_layers(options)?)
            && grid != rules.grid(Some([picture.width, picture.height]))?
        {
            return Self::blank(rules, grid, options);
        }
        Self::from_picture(rules, source, picture, options)
    }

    /// A world whose first layer is to be an array. The set-up is still to run.
    pub(crate) fn from_array(rules: &Rules, array: Array, options: &Options) -> Result<Self, Error> {
        if let Some(section) = rules.program.sections.first() {
            let error = Diagnostic::error("these rules read a text, so an array cannot be their input");
            return Err(Error::of(ErrorKind::Usage, error.at(&rules.source, section.span, "this reads it")));
        }
        let no_layer =
            || Error::usage(format!("{} has no layer for an array to fill", quote(&rules.source.name)));
        let first = rules.program.slot(rules.program.layers().next().ok_or_else(no_layer)?);
        let mut options = options.clone();
        options.layers.insert(0, (first.name.clone(), array));
        Self::from_layers(rules, &options)
    }

    /// A world from each cell's position in the legend. The set-up is still to run.
    pub(crate) fn from_pixels(rules: &Rules, pixels: Array, options: &Options) -> Result<Self, Error> {
        let [width, height, ..] = pixels.window.rect.size();
        Self::from_framed(rules, Arc::unwrap_or_clone(pixels.cells), None, [width, height], options)
    }

    /// A blank world, of the size of the first array that the options have for it.
    fn from_layers(rules: &Rules, options: &Options) -> Result<Self, Error> {
        match rules.grid_for_layers(options)? {
            Some(grid) => Self::blank(rules, grid, options),
            None => Self::from_states(rules, None, options),
        }
    }

    /// As [`Self::from_grid`], for rules that `read`. Without a grid to read, one of no stated size has one cell.
    fn from_sections(
        rules: &Rules,
        text: Option<Source>,
        kind: ErrorKind,
        options: &Options,
    ) -> Result<Self, Error> {
        let program = &rules.program;
        let own = program.input.as_ref().map(|rows| {
            let lines = rows.iter().map(|row| Text::unescape(&rules.source.text[row.span.range()]) + "\n");
            Source { name: format!("the `input` of {}", rules.source.name), text: lines.collect() }
        });
        let text = text.or(own).ok_or_else(|| rules.needs_text())?;
        let read = sections::read(&text, program, &rules.source).map_err(|fault| Error::of(kind, fault))?;
        let mut world = match read.grid {
            Some(picture) => Self::from_picture(rules, Arc::new(text), picture, options)?,
            None => {
                let grid = rules.grid_for_layers(options)?.map_or_else(|| rules.grid(Some([1, 1])), Ok)?;
                Self::blank(rules, grid, options)?
            }
        };
        world.budget.allows(read.vars.list_bytes())?;
        let blank = std::mem::replace(&mut world.machine.vars, read.vars);
        world.machine.vars[..VarId::BUILT_IN].copy_from_slice(&blank[..VarId::BUILT_IN]);
        Ok(world)
    }

    fn from_picture(
        rules: &Rules,
        source: Arc<Source>,
        mut picture: TextGrid,
        options: &Options,
    ) -> Result<Self, Error> {
        let (states, numbers) = (std::mem::take(&mut picture.states), picture.numbers.take());
        let mut world = Self::from_framed(rules, states, numbers, [picture.width, picture.height], options)?;
        world.warnings.append(&mut picture.warnings);
        Ok(Self { input: Input::Text(Arc::new((source, picture))), ..world })
    }

    fn from_framed(
        rules: &Rules,
        states: Sheet,
        numbers: Option<(SlotId, Sheet)>,
        size: [i64; 2],
        options: &Options,
    ) -> Result<Self, Error> {
        if !rules.grid(Some(size))?.extent().covers(&Rect::flat(0, 0, size[0], size[1])) {
            let message =
                format!("the input is {} by {} cells, which is more than the grid holds", size[0], size[1]);
            return Err(rules.about_grid(ErrorKind::Input, message));
        }
        let start = Start { states, tree: None, numbers, size, is_framed: true, step: 0 };
        Self::from_states(rules, Some(start), options)
    }

    /// A world from a sheet of states, or else blank. The set-up is still to run.
    pub(crate) fn from_states(rules: &Rules, start: Option<Start>, options: &Options) -> Result<Self, Error> {
        let mut world = Self::blank(rules, rules.grid(start.as_ref().map(|start| start.size))?, options)?;
        let Some(mut start) = start else { return Ok(Self { input: Input::None, ..world }) };
        let extent = world.machine.grid.extent();
        world.machine.vars[VarId::STEP.index()] = start.step;
        if !start.is_framed {
            start.states.crop(&extent);
        }
        if let Some(states) = &start.tree {
            for (slot, table) in rules.program.legend_values(false) {
                let tree =
                    Tree::map(std::slice::from_ref(states), &world.budget, |state| table[state[0] as usize])?;
                let outcome = world.machine.store_tree(slot, &tree, &world.budget);
                world.conclude(outcome)?;
            }
            return Ok(world);
        }
        let frame = start.is_framed.then(|| Rect::flat(0, 0, start.size[0], start.size[1]));
        let outcome = world.machine.fill(&start.states, frame.as_ref(), false);
        outcome.map_err(|fault| world.blame(world.machine.stop(fault)))?;
        if let Some((slot, numbers)) = start.numbers {
            let mut sheet = world.sheet(slot)?;
            numbers.cells().for_each(|(cell, value)| sheet.set(cell, value));
            world.store(slot, &sheet)?;
        }
        Ok(world)
    }

    /// A blank world at step 0.
    pub(crate) fn blank(rules: &Rules, grid: Grid, options: &Options) -> Result<Self, Error> {
        let (program, budget) = (rules.program.clone(), Budget::new(options.max_memory));
        let threads = Threads::new(options.threads);
        let engine: Box<dyn crate::engine::FieldEngine> = match options.engine {
            None | Some(Engine::Planes | Engine::HashLife) => {
                let (tuning, is_forced) = (options.tuning()?, options.engine == Some(Engine::HashLife));
                let planes = Planes::new(program.clone(), grid, budget.clone(), tuning, threads.clone())?;
                let inner: Box<dyn crate::engine::FieldEngine> =
                    if is_forced || (options.engine.is_none() && grid.shape.is_endless()) {
                        Box::new(Hybrid::new(program.clone(), planes, budget.clone(), tuning, is_forced))
                    } else {
                        Box::new(planes)
                    };
                let cells = Box::new(Cells::around(inner, program.clone(), grid, budget.clone(), tuning));
                match program.rewrites {
                    0 => cells,
                    _ => {
                        Box::new(crate::engine::Matcher::around(cells, program.clone(), grid, budget.clone()))
                    }
                }
            }
            Some(Engine::Reference) => Box::new(Reference::new(program.clone(), grid, budget.clone())),
        };
        let mut machine =
            Machine::new(program, engine, grid, options.seed.unwrap_or(0), threads, budget.clone());
        machine.observer = options.limits.clone().start();
        machine.must_jump = options.engine == Some(Engine::HashLife);
        let (rules, warnings) = (rules.clone(), rules.program.hazards.clone());
        let (given, cancel) = (options.layers.clone(), options.cancel.clone());
        Ok(Self {
            rules,
            machine,
            budget,
            rule: None,
            input: Input::Pattern,
            given,
            loaded: Rect::EMPTY,
            cancel,
            warnings,
        })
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

    /// Gives some cells of the grid what an entry of the legend would, in an input.
    #[cfg(any(test, feature = "playground"))]
    pub(crate) fn paint(
        &mut self,
        cells: impl Iterator<Item = crate::grid::geometry::Point> + Clone,
        state: usize,
    ) -> Result<(), Error> {
        self.rules.program.clone().legend_values(false).try_for_each(|(slot, values)| {
            let mut sheet = self.sheet(slot)?;
            cells.clone().for_each(|cell| sheet.set(cell, values[state]));
            self.store(slot, &sheet)
        })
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

    pub(super) fn store(&mut self, slot: SlotId, sheet: &Sheet) -> Result<(), Error> {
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

    /// As [`Self::grid`], for an input that has a size on every axis.
    pub(super) fn deep_grid(&self, size: Point) -> Result<Grid, Error> {
        let mut grid = self.grid(Some([size[0], size[1]]))?;
        for axis in (2..grid.shape.dimensions).filter(|_| self.program.size.is_none()) {
            if grid.shape.edges[axis] != Edge::Endless {
                grid.size[axis] = size[axis].max(1);
            }
        }
        Ok(grid)
    }

    /// The grid for the first array of the options, if they have one.
    fn grid_for_layers(&self, options: &Options) -> Result<Option<Grid>, Error> {
        let Some((_, array)) = options.layers.first() else { return Ok(None) };
        let array = array.along(self.program.shape.dimensions, &Budget::new(options.max_memory))?;
        self.deep_grid(array.window.rect.size().map(|side| side.min(MAX_COORDINATE))).map(Some)
    }

    /// The error for rules that `read`, and have nothing to read.
    fn needs_text(&self) -> Error {
        let error = Diagnostic::error("these rules need an input");
        Error::of(ErrorKind::Usage, error.at(&self.source, self.program.sections[0].span, "this reads it"))
            .with_remedy(Remedy::GiveInput)
    }

    fn about_grid(&self, kind: ErrorKind, message: String) -> Error {
        let (diagnostic, span) = (Diagnostic::error(message), self.program.grid_span);
        let is_stated = !span.range().is_empty();
        Error::of(kind, if is_stated { diagnostic.at(&self.source, span, "") } else { diagnostic })
    }
}
