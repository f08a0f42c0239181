//! A rule, an input and settings, as the page holds them, and the world that they start.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Deserialize;

use crate::api::load::{self, RuleText};
use crate::api::{Options, Rules, World};
use crate::base::{Budget, Error, Source, quote};
use crate::formats::stream::Stream;
use crate::grid::geometry::Point;
use crate::run::{Discard, Output};

/// For a world's cells. An edit has two worlds for a moment, and a worker has 1 GB for everything.
const MOST_BYTES: u64 = 256 << 20;

#[derive(Clone, Default, Deserialize, PartialEq)]
#[serde(default, rename_all = "camelCase")]
pub struct Project {
    /// The rule file's, without its ending.
    pub name: String,
    pub rules: String,
    /// A file's name may tell its format.
    pub input_name: String,
    /// If it is blank, the world starts from the file's own.
    #[serde(skip)]
    pub input: Arc<[u8]>,
    pub params: BTreeMap<String, String>,
    pub seed: String,
    /// The rule to step, if the file has it.
    pub stepped: String,
    /// In order of their steps.
    pub strokes: Vec<Stroke>,
}

/// Cells that were painted by hand, once the world had reached a step.
#[derive(Clone, Deserialize, PartialEq)]
pub struct Stroke {
    pub step: u64,
    /// One of the legend's, which keeps its meaning when the legend is put in another order.
    pub character: char,
    pub cells: Vec<Point>,
}

pub fn options() -> Options {
    Options::default().threads(1).max_memory(MOST_BYTES)
}

pub fn budget() -> Budget {
    Budget::new(Some(MOST_BYTES))
}

impl Project {
    /// The rules with their params set, and each param's default. An edit may have removed one that is set.
    pub fn rules(&self) -> Result<(Rules, Vec<(String, String)>), Error> {
        let source = Source::of(&format!("{}.rules", self.name), &self.rules);
        let rules = RuleText::of(source)?.compile(Vec::new())?;
        let defaults = rules.program.params.clone();
        let set = |(name, _): &(String, String)| Some((name.clone(), self.params.get(name)?.clone()));
        let settings: Vec<_> = defaults.iter().filter_map(set).collect();
        Ok((if settings.is_empty() { rules } else { rules.with_settings(settings)? }, defaults))
    }

    pub fn options(&self) -> Result<Options, Error> {
        let bad = |_| {
            Error::usage(format!("the seed is {}, and must be from 0 to {}", quote(&self.seed), u64::MAX))
        };
        let seed = Some(self.seed.trim()).filter(|seed| !seed.is_empty());
        Ok(Options { seed: seed.map(str::parse).transpose().map_err(bad)?, ..options() })
    }

    /// The world after its set-up, and after the strokes at its first step. Those count as part of the input, so that
    /// the set-up sees them, unless it would paint over them.
    pub fn start(&self, rules: &Rules, options: &Options, output: &mut dyn Output) -> Result<World, Error> {
        let mut world = match self.input.trim_ascii() {
            [] => load::from_text(rules, None, options)?,
            _ => {
                let name = if self.input_name.is_empty() { "input" } else { &self.input_name };
                load::from_stream(rules, Stream::open(&self.input[..], name, &budget())?, options)?
            }
        };
        if rules.rule(Some(&self.stepped)).is_ok() {
            world.rule = Some(self.stepped.clone());
        }
        if self.strokes.iter().all(|stroke| stroke.step != world.steps()) {
            return world.set_up(output);
        }
        // A set-up that fails may be waiting for these very cells.
        let is_overwritten =
            world.clone().set_up(&mut Discard).is_ok_and(|after| after.states().ok() != world.states().ok());
        if is_overwritten {
            world = world.set_up(output)?;
            self.paint(&mut world).map(|()| world)
        } else {
            self.paint(&mut world).and_then(|()| world.set_up(output))
        }
    }

    /// Applies the strokes of the world's step, as far as the legend and the grid still have their cells.
    pub fn paint(&self, world: &mut World) -> Result<(), Error> {
        let (program, step, extent) = (world.rules.program.clone(), world.steps(), world.grid().extent());
        for stroke in self.strokes.iter().filter(|stroke| stroke.step == step) {
            if let Some(state) =
                program.legend.iter().position(|entry| entry.glyph.character == stroke.character)
            {
                world.paint(stroke.cells.iter().copied().filter(|&cell| extent.contains(cell)), state)?;
            }
        }
        Ok(())
    }
}
