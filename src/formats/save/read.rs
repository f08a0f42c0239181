//! Reads a save into a machine. Nothing in the file is trusted: engines rely on every value being in its range.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::{FORMAT, Field, NEWEST_VERSION, Save, SavedGrid, Scalar, cells, tree, type_name};
use crate::base::limits::Limit;
use crate::base::{Budget, Error, ErrorKind, Place, Source, quote};
use crate::grid::geometry::{Grid, MAX_COORDINATE};
use crate::grid::sheet::{Sheet, Square};
use crate::grid::tree::Tree;
use crate::ir::{Interval, Program, Role, SlotId, Storage, Type, VarId};
use crate::run::{Machine, Stop};

/// How many characters of the JSON reader's complaint are shown. It may quote the file.
const COMPLAINT_CHARS: usize = 100;

/// Whether a file that begins with `head` is a save, whole or not.
pub fn is_save(head: &[u8]) -> bool {
    head.trim_ascii_start().starts_with(b"{")
        && String::from_utf8_lossy(head).contains(&format!("\"{FORMAT}\""))
}

pub struct Reader<'a> {
    source: &'a Source,
    budget: Budget,
    /// The name of the rules that wrote the save, quoted.
    writer: String,
    /// Whether the save has a checksum that does not match.
    is_altered: bool,
}

impl<'a> Reader<'a> {
    pub fn open(source: &'a Source, budget: Budget) -> Result<(Self, Save), Error> {
        let reader = Self { source, budget, writer: String::new(), is_altered: false };
        let mut save = reader.parse()?;
        let is_altered = save.checksum.take().is_some_and(|checksum| checksum != save.crc());
        Ok((Self { writer: quote(&save.rules), is_altered, ..reader }, save))
    }

    /// Refuses what was made from an altered save. Another fault may say what was altered, so that comes first.
    pub fn vouch<T>(&self, outcome: Result<T, Error>) -> Result<T, Error> {
        if !self.is_altered {
            return outcome;
        }
        let mismatch = self.damaged("its checksum does not match");
        let mismatch = mismatch.with_hint("if you changed it on purpose, remove its `checksum`");
        let earlier = outcome.err().map_or(Vec::new(), |error| error.diagnostics);
        Err(Error::all(ErrorKind::Input, [earlier, mismatch.diagnostics].concat()))
    }

    /// Gives a blank machine on the save's grid the save's step, variables and fields.
    pub fn restore(&self, save: &Save, machine: &mut Machine) -> Result<(), Stop> {
        let (program, vars) = (machine.program.clone(), &mut machine.vars);
        vars[VarId::STEP.index()] =
            save.step.try_into().map_err(|_| self.damaged("its step is too large"))?;
        for (var, id) in program.vars.iter().zip((0..).map(VarId)).skip(VarId::BUILT_IN) {
            match var.role {
                Role::Scratch => {}
                _ if var.is_list() => *vars.items_mut(id) = self.list(save, var)?.into(),
                Role::Declared => vars[id.index()] = self.scalar(&save.variables, var)?,
                Role::Kept => vars[id.index()] = self.scalar(&save.let_values, var)?,
            }
        }
        for (id, slot) in (0..).map(SlotId).zip(&program.slots).filter(|(_, it)| it.role != Role::Scratch) {
            let fields = if slot.role == Role::Declared { &save.layers } else { &save.let_fields };
            let field = fields.get(&slot.name).ok_or_else(|| self.lacks(&slot.name))?;
            self.test_type(&slot.name, &field.ty, &slot.ty)?;
            if let Some(parts) = field.parts {
                machine.store_tree(id, &self.tree(field, parts, slot, &machine.grid)?, &self.budget)?;
                continue;
            }
            let sheet = self.field(field, slot, &machine.grid)?;
            machine.engine.store(id, &sheet).map_err(|fault| machine.stop(fault))?;
        }
        Ok(())
    }

    fn parse(&self) -> Result<Save, Error> {
        /// All that every version has in common.
        #[derive(Deserialize)]
        struct Header {
            format: String,
            version: u64,
        }

        let header: Header = self.json()?;
        if header.format != FORMAT || header.version == 0 {
            return Err(self.damaged("it does not name its format"));
        }
        if header.version > NEWEST_VERSION {
            let fact =
                format!("is a save of format {}, and the newest known is {NEWEST_VERSION}", header.version);
            return Err(self.refusal(&fact).with_hint("a newer `ca` wrote it; upgrade to read it"));
        }
        self.json()
    }

    fn json<T: serde::de::DeserializeOwned>(&self) -> Result<T, Error> {
        serde_json::from_str(&self.source.text).map_err(|cause| {
            if cause.is_eof() {
                return self.refusal("is a save that has been cut short");
            }
            let complaint = cause.to_string();
            let complaint = complaint.rsplit_once(" at line").map_or(&*complaint, |(complaint, _)| complaint);
            let mut error = self.damaged(&complaint.chars().take(COMPLAINT_CHARS).collect::<String>());
            let line = self.source.text.lines().nth(cause.line().saturating_sub(1)).unwrap_or_default();
            let marked = cause.column().saturating_sub(1)..cause.column();
            let place = Place::in_line(&self.source.name, cause.line(), line, marked, "");
            error.diagnostics[0].places.push(place);
            error
        })
    }

    /// The grid to restore it on, which `grid_for` gives for a width and a height.
    pub fn grid(
        &self,
        save: &Save,
        program: &Program,
        grid_for: impl Fn([i64; 4]) -> Result<Grid, Error>,
    ) -> Result<Grid, Error> {
        let layers: rustc_hash::FxHashSet<&str> =
            program.layers().map(|id| &*program.slot(id).name).collect();
        if let Some(name) = save.layers.keys().find(|name| !layers.contains(name.as_str())) {
            return Err(self.misfit(&format!("it has a layer {}, which they lack", quote(name))));
        }
        let saved = &save.grid;
        if let Some(side) = saved.size.iter().find(|&side| !(1..=MAX_COORDINATE).contains(side)) {
            return Err(self.damaged(&format!("a side of its grid is {side}, outside 1..{MAX_COORDINATE}")));
        }
        let grid = grid_for([0, 1, 2, 3].map(|axis| saved.size.get(axis).copied().unwrap_or(1)))?;
        let wanted = SavedGrid::of(&grid);
        if wanted == *saved {
            return Ok(grid);
        }
        let [saved, wanted] = [saved, &wanted].map(|grid| quote(&format!("{} {:?}", grid.shape, grid.size)));
        Err(self.misfit(&format!("its grid is {saved}, and theirs is {wanted}")))
    }

    fn list(&self, save: &Save, var: &Storage) -> Result<Vec<i64>, Error> {
        let list = save.lists.get(&var.name).ok_or_else(|| self.lacks(&var.name))?;
        self.test_type(&var.name, &list.ty, &var.ty)?;
        let (items, damaged) = (list.items.split_ascii_whitespace(), |fact| {
            self.damaged(&format!("its {} {fact}", quote(&var.name)))
        });
        let count = Some(items.clone().count()).filter(|&count| count <= Limit::Items.most());
        self.budget.allows(8 * count.ok_or_else(|| damaged("has too many items"))? as u64)?;
        let item = |item: &str| {
            let value = item.parse().map_err(|_| damaged("has an item that is no number"))?;
            self.test_value(&var.name, value, var.range).map(|()| value)
        };
        items.map(item).collect()
    }

    fn scalar(&self, saved: &BTreeMap<String, Scalar>, var: &Storage) -> Result<i64, Error> {
        let scalar = saved.get(&var.name).ok_or_else(|| self.lacks(&var.name))?;
        self.test_type(&var.name, &scalar.ty, &var.ty)?;
        // A variable is 0 until the statement that declares it has run.
        if scalar.value != 0 {
            self.test_value(&var.name, scalar.value, var.range)?;
        }
        Ok(scalar.value)
    }

    fn tree(&self, field: &Field, parts: u64, slot: &Storage, grid: &Grid) -> Result<Tree, Error> {
        let damaged = |fact: &str| self.damaged(&format!("the cells of {} {fact}", quote(&slot.name)));
        let tree = tree::unpack(&field.tiles, field.background, parts, &self.budget)
            .ok_or_else(|| damaged("cannot be unpacked"))??;
        if !tree.suits(grid.shape) {
            return Err(damaged("are not all on its grid"));
        }
        let values = tree.total(|value, _| Interval::exactly(value), Interval::hull);
        let mut ends = values.into_iter().flat_map(|range| [range.low, range.high]).chain([field.background]);
        ends.try_for_each(|value| self.test_value(&slot.name, value, slot.range)).map(|()| tree)
    }

    fn field(&self, field: &Field, slot: &Storage, grid: &Grid) -> Result<Sheet, Error> {
        self.budget.allows(field.squares.saturating_mul(size_of::<Square>() as u64))?;
        let damaged = |fact: &str| self.damaged(&format!("the cells of {} {fact}", quote(&slot.name)));
        let sheet = cells::unpack(&field.tiles, field.background, field.squares)
            .filter(|sheet| grid.shape.is_endless() || sheet.background() == 0)
            .ok_or_else(|| damaged("cannot be unpacked"))?;
        if !grid.extent().covers(&sheet.bounds()) {
            return Err(damaged("are not all on its grid"));
        }
        if sheet.count() < grid.extent().volume() {
            self.test_value(&slot.name, sheet.background(), slot.range)?;
        }
        // Most often no value that so few bits can spell is out of range.
        let depth = sheet.tiles().map(|(_, squares)| squares.len()).max().unwrap_or(0);
        let bits = ((1i128 << depth) - 1) as i64;
        if depth == 64
            || !slot.range.contains(field.background & !bits)
            || !slot.range.contains(field.background | bits)
        {
            sheet.cells().try_for_each(|(_, value)| self.test_value(&slot.name, value, slot.range))?;
        }
        Ok(sheet)
    }

    fn test_type(&self, name: &str, saved: &str, ty: &Type) -> Result<(), Error> {
        let wanted = type_name(ty);
        if saved == wanted {
            return Ok(());
        }
        let [name, saved, wanted] = [name, saved, &wanted].map(quote);
        Err(self.misfit(&format!("its {name} is {saved}, and theirs is {wanted}")))
    }

    fn test_value(&self, name: &str, value: i64, range: Interval) -> Result<(), Error> {
        if range.contains(value) {
            return Ok(());
        }
        Err(self.misfit(&format!("its {} holds {value}, outside {}..{}", quote(name), range.low, range.high)))
    }

    fn lacks(&self, name: &str) -> Error {
        self.misfit(&format!("it has no {}", quote(name)))
    }

    fn misfit(&self, fact: &str) -> Error {
        self.refusal(&format!("is a save that does not fit these rules: {fact}"))
            .with_hint(format!("continue it with the rules that wrote it, which were {}", self.writer))
    }

    fn damaged(&self, fact: &str) -> Error {
        self.refusal(&format!("is a damaged save: {fact}"))
    }

    fn refusal(&self, fact: &str) -> Error {
        Error::new(ErrorKind::Input, format!("{} {fact}", quote(&self.source.name)))
    }
}
