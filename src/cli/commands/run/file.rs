//! `ca run --steps N -o FILE`: the file's format, the flags that go with it, and the run that fills it.

use std::io;
use std::num::NonZero;
use std::path::Path;

use super::printer::{self, Printer};
use super::{Arguments, Stepping, View};
use crate::api::load::PatternWriter;
use crate::api::world::World;
use crate::base::error::{Error, ErrorKind};
use crate::base::memory::Budget;
use crate::base::wording::quote;
use crate::cli::support::destination::Destination;
use crate::cli::support::monitor::Monitor;
use crate::cli::support::terminal;
use crate::cli::{Exit, usage};
use crate::formats::picture::{Film, MOST_FRAMES};
use crate::formats::save::Save;

#[derive(Clone, Copy, PartialEq)]
enum Format {
    Rows,
    Save,
    Pattern(PatternWriter),
    Png,
    Gif,
}

impl Format {
    fn of(path: &Path) -> Result<Self, Error> {
        Ok(match path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase().as_str() {
            "json" => Self::Save,
            "png" => Self::Png,
            "gif" => Self::Gif,
            ending @ ("jpg" | "jpeg" | "svg" | "webp" | "bmp" | "mp4") => {
                let hint = "pictures are written as `.png`, and animations as `.gif`";
                return Err(usage(format!("cannot write a `.{ending}` file")).with_hint(hint));
            }
            "rules" => return Err(usage("`-o` writes a world, and will not put one in a `.rules` file")),
            "gz" => Self::Pattern(PatternWriter::for_file(path)?.ok_or_else(|| {
                usage("only a pattern is written gzipped")
                    .with_hint("leave out `.gz`, and gzip the file afterwards")
            })?),
            _ => PatternWriter::for_file(path)?.map_or(Self::Rows, Self::Pattern),
        })
    }
}

pub struct OutputFile {
    /// Quoted, for messages.
    name: String,
    format: Format,
    destination: Destination,
}

impl OutputFile {
    /// Tests that the flags agree and that the file, if there is one, can be written.
    pub fn open(arguments: &Arguments) -> Result<Option<Self>, Error> {
        let stepping = &arguments.stepping;
        let format = stepping.output.as_deref().map(Format::of).transpose()?;
        test_flags(stepping, format)?;
        let (Some(path), Some(format)) = (&stepping.output, format) else { return Ok(None) };
        let name = quote(&path.to_string_lossy());
        let real = path.canonicalize().ok().filter(|real| real.is_file());
        if format == Format::Rows && real.is_some() && real == arguments.rules.canonicalize().ok() {
            return Err(usage(format!("{name} holds the rules, and `-o` would overwrite it")));
        }
        let destination = Destination::open(path)?;
        Ok((!destination.is_stdout()).then_some(Self { name, format, destination }))
    }

    /// Takes the steps, or as many as there are before Ctrl-C, and writes the file.
    pub fn run(
        self,
        world: &mut World,
        stepping: &Stepping,
        budget: Budget,
        monitor: &Monitor,
        printer: &Printer,
    ) -> Result<Exit, Error> {
        let conclude = |outcome: Result<(), Error>| {
            monitor.stop();
            if monitor.has_yielded() { Ok(()) } else { outcome }
        };
        let (rows, file) = (View::Rows(stepping.window), self.destination);
        let mut film = Film::new(stepping.window, stepping.scale.map(NonZero::get), budget.clone());
        match self.format {
            Format::Rows if stepping.trace => file.write(|out| {
                let mut shown = None;
                let mut show = |world: &World| match shown.replace(world.steps()) {
                    Some(step) if step == world.steps() => Ok(()),
                    before => printer::write_stride(out, world, rows, before.is_none())
                        .map_err(|cause| terminal::unwritable(&self.name, cause)),
                };
                let outcome = conclude(stepping.in_strides(world, &mut show));
                outcome.and_then(|()| show(world)).map_err(io::Error::other)
            }),
            Format::Rows => {
                conclude(stepping.at_once(world))?;
                file.write(|out| printer::write_world(out, world, rows))
            }
            Format::Save => {
                conclude(stepping.at_once(world))?;
                let save = Save::of(world)?;
                file.write(|out| save.write(out))
            }
            Format::Pattern(writer) => {
                writer.check(&world.rules)?;
                conclude(stepping.at_once(world))?;
                terminal::explain(writer.loss(world).as_slice());
                file.write(|out| writer.write(world, &budget, out))
            }
            Format::Png => {
                if stepping.window.is_some() || !world.machine.grid.shape.is_endless() {
                    film.test_ahead(&world.frame()?)?;
                }
                conclude(stepping.at_once(world))?;
                film.add(world, 1)?;
                file.write(|out| film.write_png(out))
            }
            Format::Gif => {
                let frames = frames(stepping)?;
                film.animate();
                film.add(world, frames)?;
                conclude(stepping.in_strides(world, |world| film.add(world, frames)))?;
                film.add(world, frames)?;
                file.write(|out| film.write_gif(out))
            }
        }?;
        if stepping.summary || printer.is_json() {
            printer.world(world, View::Summary)?;
        }
        if !monitor.has_yielded() {
            return Ok(Exit::Success);
        }
        terminal::note(&format!("interrupted at step {}, and wrote {}", world.steps(), self.name));
        Ok(Exit::Interrupted)
    }
}

/// How many frames an animation has, the start included.
fn frames(stepping: &Stepping) -> Result<u64, Error> {
    let steps = stepping.steps.unwrap_or_default();
    let strides = steps.div_ceil(stepping.stride());
    if strides <= MOST_FRAMES {
        return Ok(strides + 1);
    }
    let message = format!(
        "the animation would have {strides} frames after the first, and the maximum is {MOST_FRAMES}"
    );
    let hint = format!("`--every {}` would fit", steps.div_ceil(MOST_FRAMES));
    Err(Error::new(ErrorKind::Limit, message).with_hint(hint))
}

/// Refuses a flag that would have no effect.
fn test_flags(stepping: &Stepping, format: Option<Format>) -> Result<(), Error> {
    let is_text = matches!(format, None | Some(Format::Rows));
    let is_picture = matches!(format, Some(Format::Png | Format::Gif));
    let refusals = [
        (stepping.trace && !is_text, "a save, a pattern or a picture cannot go with `--trace`"),
        (
            stepping.window.is_some() && !is_text && !is_picture,
            "a save or a pattern holds the whole world, so it cannot go with `--window`",
        ),
        (
            stepping.window.is_some() && stepping.summary && format.is_none(),
            "`--summary` counts the whole world, so it cannot go with `--window`",
        ),
        (
            stepping.every.is_some() && !stepping.trace && format != Some(Format::Gif),
            "`--every` needs `--trace` or `-o FILE.gif`",
        ),
        (stepping.scale.is_some() && !is_picture, "`--scale` needs `-o FILE.png` or `-o FILE.gif`"),
    ];
    refusals.into_iter().find(|&(applies, _)| applies).map_or(Ok(()), |(_, message)| Err(usage(message)))
}
