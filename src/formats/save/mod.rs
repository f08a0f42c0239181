//! Saves: a whole world as JSON, from which a run continues exactly. `docs/commands.md` describes the format.
//!
//! Everything is kept by name, so a save outlives edits to the rule file that leave its state alone.

mod cells;
mod read;
mod tree;
mod wide;

use std::collections::BTreeMap;
use std::io::{self, Write};

use serde::{Deserialize, Serialize};

pub use self::read::{Reader, is_save};
use self::wide::is_wide;
use crate::base::{Budget, Error};
use crate::grid::geometry::{AXIS_NAMES, Edge, Grid, Seam};
use crate::grid::tree::Tree;
use crate::ir::{Role, SlotId, Type, VarId};
use crate::run::{Machine, Stop};

const FORMAT: &str = "cellrule-save";
const NEWEST_VERSION: u64 = 2;

#[derive(Serialize, Deserialize)]
pub struct Save {
    format: String,
    version: u64,
    /// The rule file's name or the rulestring, for people to read.
    rules: String,
    /// The rule that was being stepped, if one was chosen.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rule: Option<String>,
    #[serde(with = "wide")]
    step: u64,
    #[serde(with = "wide")]
    pub seed: u64,
    grid: SavedGrid,
    pub params: BTreeMap<String, String>,
    /// Each `var`, and how far each order has rotated.
    variables: BTreeMap<String, Scalar>,
    let_values: BTreeMap<String, Scalar>,
    layers: BTreeMap<String, Field>,
    let_fields: BTreeMap<String, Field>,
    /// The items of each `var`, top-level `let` and section of the input that is a list, one list for each part of an item.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    lists: BTreeMap<String, List>,
    /// Of all the rest. A save without one is taken as it is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    checksum: Option<u32>,
}

#[derive(Serialize, Deserialize, PartialEq)]
struct SavedGrid {
    shape: String,
    size: Vec<i64>,
}

#[derive(Serialize, Deserialize)]
struct Scalar {
    #[serde(rename = "type")]
    ty: String,
    #[serde(with = "wide")]
    value: i64,
}

#[derive(Serialize, Deserialize)]
struct List {
    #[serde(rename = "type")]
    ty: String,
    /// Numbers, with a space between each two.
    items: String,
}

#[derive(Serialize, Deserialize)]
struct Field {
    #[serde(rename = "type")]
    ty: String,
    #[serde(with = "wide")]
    background: i64,
    /// How many squares `tiles` unpacks to, so that too many are refused at once.
    squares: u64,
    tiles: String,
    /// For a large world, the number of its tree's parts, which `tiles` then holds in place of squares.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    parts: Option<u64>,
}

impl Save {
    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        serde_json::to_writer_pretty(&mut *out, self)?;
        writeln!(out)
    }

    pub fn of(machine: &Machine, budget: &Budget, rules: String, rule: Option<String>) -> Result<Self, Stop> {
        let program = &machine.program;
        let scalars = |role| {
            let vars = program.vars.iter().zip(machine.vars.iter()).skip(VarId::BUILT_IN);
            vars.filter(|(var, _)| var.role == role && !var.is_list())
                .map(|(var, &value)| (var.name.clone(), Scalar { ty: type_name(&var.ty), value }))
                .collect()
        };
        budget.allows(3 * machine.vars.list_bytes()).map_err(Error::from)?;
        let lists =
            (0..).map(VarId).zip(&program.vars).filter(|(_, var)| var.role != Role::Scratch && var.is_list());
        let lists = lists.map(|(id, var)| {
            let items: String = machine.vars.items(id).iter().map(|item| format!(" {item}")).collect();
            (var.name.clone(), List { ty: type_name(&var.ty), items: items.trim_start().into() })
        });
        let (mut claim, mut bytes) = (budget.reserve(), 0);
        let mut fields = |role| -> Result<_, Stop> {
            let slots = (0..).map(SlotId).zip(&program.slots).filter(|(_, slot)| slot.role == role);
            slots
                .map(|(id, slot)| {
                    if let Some(tree) = machine.engine.load_tree(id).filter(Tree::is_large) {
                        let ((parts, tiles), ty) = (tree::pack(&tree), type_name(&slot.ty));
                        let field = Field {
                            ty,
                            background: tree.background(),
                            squares: 0,
                            tiles,
                            parts: Some(parts),
                        };
                        return Ok((slot.name.clone(), field));
                    }
                    let sheet = machine.engine.load(id).map_err(|fault| machine.stop(fault))?;
                    let ((squares, tiles), ty) = (cells::pack(&sheet), type_name(&slot.ty));
                    bytes += tiles.len() as u64;
                    claim.grow_to(bytes).and_then(|()| budget.allows(sheet.bytes())).map_err(Error::from)?;
                    Ok((
                        slot.name.clone(),
                        Field { ty, background: sheet.background(), squares, tiles, parts: None },
                    ))
                })
                .collect()
        };
        let mut save = Self {
            format: FORMAT.into(),
            version: 1,
            rules,
            rule,
            step: machine.step() as u64,
            seed: machine.vars[VarId::SEED.index()] as u64,
            grid: SavedGrid::of(&machine.grid),
            params: program.params.iter().cloned().collect(),
            variables: scalars(Role::Declared),
            let_values: scalars(Role::Kept),
            layers: fields(Role::Declared)?,
            let_fields: fields(Role::Kept)?,
            lists: lists.collect(),
            checksum: None,
        };
        save.version = save.least_version();
        Ok(Self { checksum: Some(save.crc()), ..save })
    }

    /// The oldest format that can hold it, so that as many releases as possible open it.
    fn least_version(&self) -> u64 {
        let values = self.variables.values().chain(self.let_values.values()).map(|scalar| scalar.value);
        let backgrounds = self.layers.values().chain(self.let_fields.values()).map(|field| field.background);
        let has_wide = is_wide(self.step.max(self.seed)) || values.chain(backgrounds).any(is_wide);
        let has_tree =
            self.layers.values().chain(self.let_fields.values()).any(|field| field.parts.is_some());
        if has_wide || has_tree || !self.lists.is_empty() { 2 } else { 1 }
    }

    /// The CRC of what it means, whatever a tool has done to its spacing and its order.
    fn crc(&self) -> u32 {
        let mut sum = flate2::CrcWriter::new(io::sink());
        serde_json::to_writer(&mut sum, self).expect("a sink takes every write");
        sum.crc().sum()
    }
}

impl SavedGrid {
    fn of(Grid { shape, size }: &Grid) -> Self {
        let edges = shape.edges[..shape.dimensions].iter().map(|edge| match edge {
            Edge::Wall => "wall",
            Edge::Wrap => "wrap",
            Edge::Endless => "endless",
        });
        let seam = match shape.seam {
            Seam::Plain => String::new(),
            Seam::Shifted { axis, by } => format!(" shifted {} {by}", AXIS_NAMES[axis]),
            Seam::Klein { axis, shifted } => format!(" klein {} {}", AXIS_NAMES[axis], u8::from(shifted)),
            Seam::Cross => " cross".into(),
            Seam::Sphere => " sphere".into(),
        };
        Self { shape: edges.collect::<Vec<_>>().join(" ") + &seam, size: size[..shape.dimensions].to_vec() }
    }
}

/// An enum's values are saved as positions, so its names are part of its type.
fn type_name(ty: &Type) -> String {
    match ty {
        Type::Bool => "bool".into(),
        Type::Int => "int".into(),
        Type::Decimal => "decimal".into(),
        Type::List(item) => format!("[{}]", type_name(item)),
        Type::Enum(names) => format!("{{ {} }}", names.join(", ")),
    }
}
