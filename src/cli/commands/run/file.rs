//! `ca run -o FILE`: the file's format, the flags that go with it, and the run that fills it.

use std::io;
use std::num::NonZero;
use std::path::{Path, PathBuf};

use super::printer;
use super::{Arguments, Stepping, View};
use crate::api::load::{self, PatternWriter};
use crate::api::{Options, World};
use crate::base::{Error, quote};
use crate::cli::support::destination::{Destination, is_same_file};
use crate::cli::support::monitor::Monitor;
use crate::cli::support::terminal;
use crate::formats::picture::{Brush, Diagram, Film};

#[derive(Clone, Copy, PartialEq)]
enum FileFormat {
    Rows,
    Save,
    Pattern(PatternWriter),
    Png,
    Gif,
}

impl FileFormat {
    fn of(path: &Path) -> Result<Self, Error> {
        Ok(match path.extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase().as_str() {
            "json" => Self::Save,
            "png" => Self::Png,
            "gif" => Self::Gif,
            ending @ ("jpg" | "jpeg" | "svg" | "webp" | "bmp" | "mp4") => {
                let hint = "pictures are written as `.png`, and animations as `.gif`";
                return Err(Error::usage(format!("cannot write a `.{ending}` file")).with_hint(hint));
            }
            "rules" => {
                return Err(Error::usage("`-o` writes a world, and will not put one in a `.rules` file"));
            }
            "gz" => Self::Pattern(PatternWriter::for_file(path)?.ok_or_else(|| {
                Error::usage("only a pattern is written gzipped")
                    .with_hint("leave out `.gz`, and gzip the file afterwards")
            })?),
            _ => PatternWriter::for_file(path)?.map_or(Self::Rows, Self::Pattern),
        })
    }
}

pub struct OutputFile {
    /// Quoted, for messages.
    pub name: String,
    format: FileFormat,
    destination: Destination,
    /// Its path, if it is the input too.
    input: Option<PathBuf>,
}

impl OutputFile {
    /// Tests that the flags agree and that the file, if there is one, can be written.
    pub fn open(arguments: &Arguments) -> Result<Option<Self>, Error> {
        let stepping = &arguments.stepping;
        let format = stepping.output.as_deref().map(FileFormat::of).transpose()?;
        test_flags(stepping, format)?;
        let (Some(path), Some(format)) = (&stepping.output, format) else { return Ok(None) };
        let name = quote(&path.to_string_lossy());
        let is_pattern = matches!(format, FileFormat::Pattern(_));
        if !is_pattern && is_same_file(&arguments.rules, path) {
            return Err(Error::usage(format!("{name} holds the rules, and `-o` would overwrite it")));
        }
        let input =
            is_same_file(arguments.input.as_ref().unwrap_or(&arguments.rules), path).then(|| path.clone());
        if input.is_some() && (stepping.trace || matches!(format, FileFormat::Png | FileFormat::Gif)) {
            return Err(irreplaceable(&name, "a trace or a picture cannot be read as one"));
        }
        let destination = Destination::open(path)?;
        Ok((!destination.is_stdout()).then_some(Self { name, format, destination, input }))
    }

    /// Tests, before the run, that the format suits the world. What is to replace the input will be read back first.
    pub fn prepare(&mut self, world: &World, options: &Options) -> Result<(), Error> {
        if let Some(input) = self.input.take().filter(|_| self.format != FileFormat::Save) {
            let (name, rules, options) = (self.name.clone(), world.rules.clone(), options.clone());
            self.destination.test = Some(Box::new(move |draft| {
                load::test_input(&rules, draft, &input, &options).map_err(|error| {
                    let reason = &error.diagnostics[0].message;
                    irreplaceable(&name, &format!("this world could not be read back from it: {reason}"))
                })
            }));
        }
        if let FileFormat::Pattern(writer) = self.format { writer.check(&world.rules) } else { Ok(()) }
    }

    /// Takes the steps, or as many as there are before Ctrl-C, and writes the file.
    pub fn run(self, world: &mut World, stepping: &Stepping, monitor: &Monitor) -> Result<(), Error> {
        let conclude = |outcome: Result<(), Error>| {
            monitor.stop();
            monitor.excuse(outcome)
        };
        let (rows, file) = (View::Rows(stepping.window), self.destination);
        let (steps, every, budget) = (stepping.shown_steps(), stepping.stride(), world.budget.clone());
        let (scale, has_hexagons, has_lines) =
            (stepping.scale.map(NonZero::get), stepping.hexagons, stepping.grid_lines);
        let mut film = Film::new(stepping.window, Brush { scale, has_hexagons, has_lines }, budget.clone());
        match self.format {
            FileFormat::Rows if stepping.trace => file.write(|out| {
                let mut shown = None;
                let mut show = |world: &World| match shown.replace(world.steps()) {
                    Some(step) if step == world.steps() => Ok(()),
                    before => printer::write_world(out, world, rows, Some(before.is_none()))
                        .map_err(|cause| terminal::unwritable(&self.name, cause)),
                };
                let outcome = conclude(stepping.in_strides(world, false, &mut show));
                outcome.and_then(|()| show(world)).map_err(io::Error::other)
            }),
            FileFormat::Rows => {
                conclude(stepping.at_once(world))?;
                file.write(|out| printer::write_world(out, world, rows, None))
            }
            FileFormat::Save => {
                conclude(stepping.at_once(world))?;
                let save = world.to_save()?;
                file.write(|out| save.write(out))
            }
            FileFormat::Pattern(writer) => {
                conclude(stepping.at_once(world))?;
                terminal::explain(writer.loss(world).as_slice());
                file.write(|out| writer.write(world, &budget, out))
            }
            FileFormat::Png if stepping.space_time => {
                let mut diagram = Diagram::new(film, world.frame()?, steps, every)?;
                let mut shoot = |world: &World| diagram.add(world.steps(), world.frame()?);
                conclude(stepping.in_strides(world, true, &mut shoot))?;
                shoot(world)?;
                film = diagram.finish()?;
                file.write(|out| film.write_png(out))
            }
            FileFormat::Png => {
                if stepping.window.is_some() || !world.grid().shape.is_endless() {
                    film.test_ahead(&world.frame()?)?;
                }
                conclude(stepping.at_once(world))?;
                film.add(world.steps(), world.frame()?)?;
                file.write(|out| film.write_png(out))
            }
            FileFormat::Gif => {
                film = film.animated(steps, every)?;
                let mut shoot = |world: &World| film.add(world.steps(), world.frame()?);
                conclude(stepping.in_strides(world, true, &mut shoot))?;
                shoot(world)?;
                file.write(|out| film.write_gif(stepping.fps, out))
            }
        }?;
        if let side @ 2.. = film.zoom() {
            terminal::note(&format!("each pixel of {} shows {side} by {side} cells", self.name));
        }
        Ok(())
    }
}

fn irreplaceable(name: &str, reason: &str) -> Error {
    Error::usage(format!("{name} is the input, and {reason}"))
        .with_hint("it is as it was; give `-o` another name")
}

/// Refuses a flag that would have no effect.
fn test_flags(stepping: &Stepping, format: Option<FileFormat>) -> Result<(), Error> {
    let is_text = matches!(format, None | Some(FileFormat::Rows));
    let is_picture = matches!(format, Some(FileFormat::Png | FileFormat::Gif));
    let Stepping { trace, summary, space_time, grid_lines, .. } = *stepping;
    let has_frames = trace || space_time || format == Some(FileFormat::Gif);
    let [window, every] = [stepping.window.is_some() && stepping.export.is_empty(), stepping.every.is_some()];
    let refusals = [
        (trace && !is_text, "a save, a pattern or a picture cannot go with `--trace`"),
        (
            window && !is_text && !is_picture,
            "a save or a pattern holds the whole world, so it cannot go with `--window`",
        ),
        (
            window && summary && format.is_none(),
            "`--summary` counts the whole world, so it cannot go with `--window`",
        ),
        (space_time && format != Some(FileFormat::Png), "`--space-time` needs `-o FILE.png`"),
        (
            every && !has_frames && stepping.series.is_empty(),
            "`--every` needs `--trace`, `--series`, `--space-time` or `-o FILE.gif`",
        ),
        (stepping.from.is_some() && !has_frames, "`--from` needs `--trace`, `--space-time` or `-o FILE.gif`"),
        (stepping.from > stepping.steps, "`--from` is more than `--steps`, so there would be no frame"),
        (stepping.fps.is_some() && format != Some(FileFormat::Gif), "`--fps` needs `-o FILE.gif`"),
        (grid_lines && !is_picture, "`--grid-lines` needs `-o FILE.png` or `-o FILE.gif`"),
        (
            grid_lines && stepping.scale == Some(NonZero::<u32>::MIN),
            "`--grid-lines` would hide the cells at `--scale 1`",
        ),
        (stepping.scale.is_some() && !is_picture, "`--scale` needs `-o FILE.png` or `-o FILE.gif`"),
        (stepping.hexagons && !is_picture, "`--hexagons` needs `-o FILE.png` or `-o FILE.gif`"),
    ];
    let refusal = refusals.into_iter().find(|&(applies, _)| applies);
    refusal.map_or(Ok(()), |(_, message)| Err(Error::usage(message)))
}
