//! A world as a save, a picture or an animation, and from a save.

use std::io;

use super::{Input, World};
use crate::api::{Options, Rules};
use crate::base::{Budget, Error, Remedy, Source};
use crate::formats::picture::{Brush, Film};
use crate::formats::save::{Reader, Save};

impl World {
    /// The whole world as text, as `ca run -o FILE.json` writes it. [`Rules::world`] continues from it exactly.
    pub fn save(&self) -> Result<String, Error> {
        let save = self.to_save()?;
        Ok(String::from_utf8(in_memory(|out| save.write(out))?).expect("JSON is text"))
    }

    /// A PNG picture, with `scale` pixels along a cell's side, or else up to 16 that fit 800 in all.
    pub fn png(&self, scale: Option<u32>) -> Result<Vec<u8>, Error> {
        let mut film = Film::new(None, Brush { scale, ..Brush::default() }, self.budget.clone());
        film.add(self.steps(), self.frame()?)?;
        in_memory(|out| film.write_png(out))
    }

    /// Takes some steps, and gives a GIF with a frame for the start, for `every` so many steps and for the last.
    pub fn gif(&mut self, steps: u64, every: u64, scale: Option<u32>) -> Result<Vec<u8>, Error> {
        let mut film = Film::new(None, Brush { scale, ..Brush::default() }, self.budget.clone())
            .animated(steps, every.max(1))?;
        film.add(self.steps(), self.frame()?)?;
        self.in_strides(steps, every.max(1), &mut |world| film.add(world.steps(), world.frame()?))?;
        in_memory(|out| film.write_gif(None, out))
    }

    pub(crate) fn to_save(&self) -> Result<Save, Error> {
        self.conclude(Save::of(&self.machine, &self.budget, self.rules.short_name(), self.rule.clone()))
    }

    /// A saved world. Params that are set and the options' seed replace the save's own.
    pub(crate) fn from_save(rules: &Rules, text: &Source, options: &Options) -> Result<Self, Error> {
        let (reader, save) = Reader::open(text, Budget::new(options.max_memory))?;
        reader.vouch(Self::restored(&reader, &save, rules, options))
    }

    fn restored(reader: &Reader, save: &Save, rules: &Rules, options: &Options) -> Result<Self, Error> {
        let rules = with_saved_params(rules, save).map_err(|error| error.with_remedy(Remedy::SetParams))?;
        let grid = reader.grid(save, &rules.program, |size| rules.deep_grid(size))?;
        let options = Options { seed: options.seed.or(Some(save.seed)), ..options.clone() };
        let mut world =
            Self { rule: save.rule.clone(), input: Input::Save, ..Self::blank(&rules, grid, &options)? };
        let outcome = reader.restore(save, &mut world.machine);
        world.conclude(outcome).map(|()| world)
    }
}

fn with_saved_params(rules: &Rules, save: &Save) -> Result<Rules, Error> {
    let settings = &rules.settings;
    let unset =
        || rules.program.params.iter().filter(|(name, _)| settings.iter().all(|(set, _)| set != name));
    if unset().all(|(name, value)| save.params.get(name).is_none_or(|saved| saved == value)) {
        return Ok(rules.clone());
    }
    let saved = unset().filter_map(|(name, _)| Some((name.clone(), save.params.get(name)?.clone())));
    rules.with_settings(saved.chain(settings.iter().cloned()).collect())
}

pub fn in_memory(write: impl FnOnce(&mut Vec<u8>) -> io::Result<()>) -> Result<Vec<u8>, Error> {
    let mut bytes = Vec::new();
    write(&mut bytes).map_err(|cause| cause.downcast().unwrap_or_else(|it| Error::usage(it.to_string())))?;
    Ok(bytes)
}
