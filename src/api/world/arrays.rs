//! Many cells of a layer at once, as numbers in and out.

use super::World;
use crate::base::{Error, ErrorKind, quote};
use crate::grid::array::{Array, unpack};
use crate::grid::geometry::{ORIGIN, Point, Rect};
use crate::grid::number::Number;
use crate::grid::sheet::Sheet;
use crate::grid::tree::EVERYWHERE;
use crate::grid::window::Window;
use crate::ir::{SlotId, Type};

impl World {
    /// All of the grid, cut on each endless axis to the cells that differ from the background in some layer.
    pub fn bounds(&self) -> Result<Window, Error> {
        let (grid, mut occupied) = (self.grid(), Rect::EMPTY);
        for slot in self.rules.program.layers().filter(|_| grid.shape.is_endless()) {
            occupied = occupied.hull(&match self.machine.engine.load_tree(slot) {
                Some(tree) => tree.bounds(),
                None => self.sheet(slot)?.bounds(),
            });
        }
        Ok(Window { rect: grid.frame(&occupied), dimensions: grid.shape.dimensions })
    }

    /// The values of a layer or a top-level `let` in a window, in reading order. Cells off the grid are blank.
    /// It fails unless a `T` holds every value of the layer's [range](crate::Layer::range), as an `i64` always does.
    ///
    /// ```
    /// use cellrule::{Array, Options, Rules, Window};
    ///
    /// let blinker = Array::new(Window::flat(0, 0, 3, 1)?, &[true; 3])?;
    /// let mut world = Rules::shipped("life")?.world_from(blinker, &Options::default())?;
    /// world.step(1)?;
    /// assert_eq!(world.bounds()?, Window::flat(1, -1, 1, 3)?);
    /// assert_eq!(world.read::<u8>("alive", Window::flat(0, 0, 3, 2)?)?, [0, 1, 0, 0, 1, 0]);
    /// # Ok::<(), cellrule::Error>(())
    /// ```
    pub fn read<T: Number>(&self, layer: &str, window: Window) -> Result<Vec<T>, Error> {
        let (id, rect) = (self.rules.readable(layer)?, window.rect);
        let slot = self.rules.program.slot(id);
        if !(T::RANGE.contains(&slot.range.low) && T::RANGE.contains(&slot.range.high)) {
            let (layer, ty) = (quote(layer), quote(std::any::type_name::<T>()));
            let message =
                format!("{layer} holds {}..{}, which does not fit in {ty}", slot.range.low, slot.range.high);
            return Err(Error::usage(message));
        }
        let _claim = self.budget.claim(rect.volume().saturating_mul(size_of::<T>() as u64))?;
        let on_grid = rect.intersection(&self.grid().frame(&EVERYWHERE));
        let sheet = match self.machine.engine.load_tree(id) {
            Some(tree) => tree.to_sheet(&on_grid, &self.budget)?,
            None => self.sheet(id)?,
        };
        Ok(unpack(&sheet, &rect, &on_grid, slot.blank()))
    }

    /// Overwrites a layer within an array's window. If a cell is off the grid, or a value is outside the layer's
    /// range, it fails and changes nothing.
    pub fn write(&mut self, layer: &str, array: &Array) -> Result<(), Error> {
        let slot = self.rules.writable(layer)?;
        self.put(slot, array, |world| world.sheet(slot))
    }

    /// Loads the layers that the world's options had for it.
    pub(super) fn load_given(&mut self) -> Result<(), Error> {
        let given = std::mem::take(&mut self.given);
        for (index, (layer, array)) in given.iter().enumerate() {
            if let Some((_, other)) = given[..index].iter().find(|(other, _)| other == layer) {
                let message =
                    format!("{} is given twice: by {} and by {}", quote(layer), other.name, array.name);
                return Err(Error::usage(message));
            }
            self.replace(layer, array)?;
        }
        Ok(())
    }

    /// On each endless axis, the stretch of the arrays that the world started from or that have replaced a layer.
    /// `--export` writes the [hull](Window::hull) of this and the bounds.
    pub fn loaded(&self) -> Option<Window> {
        let (grid, is_any) = (self.grid(), !self.loaded.is_empty());
        is_any.then(|| Window { rect: grid.frame(&self.loaded), dimensions: grid.shape.dimensions })
    }

    /// Replaces a whole layer. The array must have the size of each finite axis, and beyond it the layer is blank.
    pub fn replace(&mut self, layer: &str, array: &Array) -> Result<(), Error> {
        let (slot, grid) = (self.rules.writable(layer)?, self.grid());
        let array = &array.along(grid.shape.dimensions, &self.budget)?;
        let wanted = Window { rect: grid.frame(&array.window.rect), dimensions: grid.shape.dimensions };
        if wanted.rect != array.window.rect {
            let fault = match (
                outside(&array.window.rect, &wanted.rect),
                outside(&wanted.rect, &array.window.rect),
            ) {
                (Some(cell), _) => format!("cell {} is not on the grid", self.cell_name(cell)),
                (_, cell) => format!("cell {} has no value", self.cell_name(cell.unwrap_or(ORIGIN))),
            };
            let message =
                format!("{} is {} cells and the grid is {wanted}, so {fault}", array.name, array.window);
            return Err(Error::new(ErrorKind::Input, message).with_hint(SIZE_HINT));
        }
        self.put(slot, array, |world| Ok(Sheet::new(world.rules.program.slot(slot).blank())))?;
        self.loaded = self.loaded.hull(&wanted.rect);
        Ok(())
    }

    /// Stores an array's cells, and `around` it those of a sheet.
    fn put(
        &mut self,
        slot: SlotId,
        array: &Array,
        around: impl FnOnce(&Self) -> Result<Sheet, Error>,
    ) -> Result<(), Error> {
        let extent = self.grid().extent();
        if let Some(cell) = outside(&array.window.rect, &extent) {
            let message =
                format!("{} has cell {}, which is not on the grid", array.name, self.cell_name(cell));
            return Err(Error::new(ErrorKind::Input, message).with_hint(SIZE_HINT));
        }
        self.test_values(slot, array)?;
        let _claim = self.budget.claim(array.cells.bytes())?;
        if array.window.rect == extent {
            return self.store(slot, &array.cells);
        }
        let mut sheet = around(self)?;
        array.paste(&mut sheet, &self.budget)?;
        self.store(slot, &sheet)
    }

    fn test_values(&self, slot: SlotId, array: &Array) -> Result<(), Error> {
        let slot = self.rules.program.slot(slot);
        let (low, high) = (slot.range.low, slot.range.high);
        let Some((cell, value)) = array.stray(low..=high) else { return Ok(()) };
        let holds = match &slot.ty {
            Type::Bool => "0 or 1".into(),
            Type::Enum(names) => {
                format!("0 for {} to {high} for {}", quote(&names[0]), quote(&names[high as usize]))
            }
            _ => format!("{low}..{high}"),
        };
        let (cell, layer) = (self.cell_name(cell), quote(&slot.name));
        let message = format!("{} has {value} at cell {cell}, and {layer} holds {holds}", array.name);
        Err(Error::new(ErrorKind::Input, message).with_hint(CELL_HINT))
    }
}

const CELL_HINT: &str = "a cell is its column and its row, from 0";
const SIZE_HINT: &str = "a size is columns by rows, and a cell is its column and its row, from 0";

/// Some cell of `rect` that is not in `bounds`: the first, if the two start together.
fn outside(rect: &Rect, bounds: &Rect) -> Option<Point> {
    if bounds.covers(rect) {
        return None;
    }
    let mut cell = rect.low;
    if bounds.contains(cell) {
        let axis = (0..cell.len()).find(|&axis| rect.high[axis] > bounds.high[axis])?;
        cell[axis] = bounds.high[axis];
    }
    Some(cell)
}
