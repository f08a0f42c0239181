//! Writes a world as a pattern file.

use std::io::{self, Write};
use std::path::Path;

use super::known;
use crate::api::shipped::Shipped;
use crate::api::{Rules, World};
use crate::base::{Budget, Diagnostic, Error, ErrorKind, quote};
use crate::formats::golly::{self, Contents, Writer};
use crate::formats::rulestring::{Leaves, Rulestring};
use crate::grid::sheet::Sheet;
use crate::grid::tree::Tree;
use crate::ir::{Role, VarId};

const SAVE_HINT: &str = "a `.json` save keeps any world";

/// A kind of pattern file that worlds can be written as.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PatternWriter(Writer);

impl PatternWriter {
    /// The writer that a file's name asks for, unless the name is not a pattern's.
    pub fn for_file(path: &Path) -> Result<Option<Self>, Error> {
        Ok(Writer::named(&path.to_string_lossy())?.map(Self))
    }

    /// Tests that the format can hold the worlds of these rules, so that a bad choice is known before the run.
    pub fn check(self, rules: &Rules) -> Result<(), Error> {
        let dimensions = rules.program.shape.dimensions;
        if dimensions > 2 {
            let message = format!("a pattern file is flat, but the grid has {dimensions} dimensions");
            return Err(Error::usage(message).with_hint(SAVE_HINT));
        }
        self.0.check_states(rules.program.legend.len())
    }

    /// A warning, if a run from the pattern would not go on as this world would.
    pub fn loss(self, world: &World) -> Option<Diagnostic> {
        let name = match known::name(world) {
            Ok(known) => known.unwrap_or_else(|| own_name(&world.rules)),
            Err(untrue) => return Some(untrue),
        };
        if self.0.is_macrocell() && leaves(&name, &world.rules).is_none() {
            let message = format!("Golly cannot open a macrocell file under {}", quote(&name));
            return Some(Diagnostic::warning(message).with_hint("`ca` can; for Golly, write `.rle`"));
        }
        let (program, vars) = (&world.rules.program, world.vars());
        let is_drawn =
            |&slot: &_| program.legend.iter().flat_map(|entry| &entry.values).any(|value| value.0 == slot);
        let layer = program.layers().find(|slot| !is_drawn(slot)).map(|slot| &program.slot(slot).name);
        let mut declared = program.vars.iter().skip(VarId::BUILT_IN).filter(|var| var.role == Role::Declared);
        let var = declared.next().filter(|_| world.steps() > 0).map(|var| &var.name);
        let param = world.rules.settings.first().map(|(name, _)| name);
        let seed = (vars[VarId::SEED.index()] != 0).then(|| "the seed".into());
        let lost = layer.or(var).or(param).map(|name| quote(name)).or(seed)?;
        Some(
            Diagnostic::warning(format!("a pattern keeps only the legend's cells, and not {lost}"))
                .with_hint(SAVE_HINT),
        )
    }

    /// If the world cannot be a pattern, nothing is written and the result wraps an [`Error`] that says why.
    pub fn write(self, world: &World, budget: &Budget, out: &mut dyn Write) -> io::Result<()> {
        self.0.write(self.contents(world).map_err(io::Error::other)?, budget, out)
    }

    fn contents(self, world: &World) -> Result<Contents, Error> {
        self.check(&world.rules)?;
        let (program, grid) = (&world.rules.program, world.grid());
        // Any other tree is laid out, to be refused with the place of a cell that has no state.
        let is_drawn = |tree: &Tree| {
            tree.background() == 0
                && tree.total(|state, _| state, i64::max) < Some(program.legend.len() as i64)
        };
        let tree = world
            .tree(program.state)?
            .filter(|tree| self.0.is_macrocell() && tree.is_large() && is_drawn(tree));
        let cells = if tree.is_some() { Sheet::new(0) } else { numbered_states(world)? };
        let takes_input_size = program.size.is_none() && !grid.shape.is_endless();
        let rule = known::name(world).ok().flatten().unwrap_or_else(|| own_name(&world.rules));
        let contents = Contents {
            frame: takes_input_size.then(|| grid.extent()),
            cells,
            tree,
            centre: golly::centre(&grid),
            has_state_leaves: leaves(&rule, &world.rules) == Some(Leaves::States),
            rule,
            generation: world.steps() as i64,
            states: program.legend.len(),
        };
        self.0.check_size(&contents).map(|()| contents)
    }
}

/// Each cell's position in the legend, on a background of 0.
fn numbered_states(world: &World) -> Result<Sheet, Error> {
    let (grid, undrawn) = (world.grid(), world.rules.program.legend.len() as i64);
    let mut states = world.states()?;
    if states.background() != 0 {
        if grid.shape.is_endless() {
            let message = "a pattern's background is the legend's first entry, and this world's is not";
            return Err(Error::new(ErrorKind::Run, message).with_hint(SAVE_HINT));
        }
        states = states.rebased(0, &grid.extent());
    }
    match states.find(undrawn) {
        None => Ok(states),
        Some([x, y, ..]) => {
            let message =
                format!("cell {x},{y} matches no entry of the legend, so a pattern has no state for it");
            Err(Error::new(ErrorKind::Run, message).with_hint(SAVE_HINT))
        }
    }
}

/// The leaves that Golly expects of a macrocell file, if it can open one. It takes any other name for a table's.
fn leaves(name: &str, rules: &Rules) -> Option<Leaves> {
    let unparsed = if rules.rulestring.is_some() || rules.program.known_as.is_some() {
        Leaves::States
    } else {
        Leaves::Pictures
    };
    Rulestring::parse(name).map_or(Some(unparsed), |rulestring| rulestring.leaves())
}

/// A rulestring, or a rule file's stem. The ending stays where the stem alone would name other rules.
fn own_name(rules: &Rules) -> String {
    if let Some(rulestring) = &rules.rulestring {
        return rulestring.to_owned();
    }
    let stem = Path::new(&rules.source.name).file_stem().unwrap_or_default().to_string_lossy();
    let is_taken = match Shipped::named(&stem) {
        Some(shipped) => shipped.source().text != rules.source.text,
        None => Rulestring::parse(&stem).is_ok(),
    };
    stem.replace(|c: char| c.is_control() || c == '=', "_") + if is_taken { ".rules" } else { "" }
}
