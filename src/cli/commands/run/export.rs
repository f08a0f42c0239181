//! `ca run --export`: layers as numbers, in CSV or NumPy files, from the world as the run leaves it.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use flate2::{Compression, write::DeflateEncoder};
use rawzip::{CompressionMethod, ZipArchiveWriter};

use super::{Arguments, Stepping};
use crate::api::World;
use crate::base::{Diagnostic, Error, quote, suggest};
use crate::cli::support::destination::Destination;
use crate::cli::support::terminal;
use crate::formats::numbers::{csv, npy};
use crate::grid::geometry::Rect;
use crate::grid::number::Number;
use crate::grid::window::Window;

/// One `--export`.
#[derive(Clone)]
pub struct Request {
    /// Without one, all layers.
    layer: Option<String>,
    pub path: PathBuf,
    format: Format,
}

#[derive(Clone, Copy, PartialEq)]
enum Format {
    Csv,
    Npy,
    Npz,
}

impl Format {
    fn of(path: &Path) -> Option<Self> {
        match path.extension().unwrap_or_default().to_ascii_lowercase().to_str()? {
            "csv" => Some(Self::Csv),
            "npy" => Some(Self::Npy),
            "npz" => Some(Self::Npz),
            _ => None,
        }
    }
}

/// `NAME=FILE` or `FILE`. What has a folder before its `=` is all a file's name.
pub fn request(text: &str) -> Result<Request, &'static str> {
    let named = text.split_once('=').filter(|(name, _)| !name.contains(std::path::is_separator));
    let path = PathBuf::from(named.map_or(text, |(_, path)| path));
    let format = Format::of(&path).or((path == Path::new("-")).then_some(Format::Csv));
    let format = format.ok_or("give `NAME=FILE.csv`, `NAME=FILE.npy`, or `FILE.npz` for all layers")?;
    Ok(Request { layer: named.map(|(name, _)| name.trim().to_owned()), path, format })
}

pub struct Exports(Vec<(Request, Destination)>);

impl Exports {
    /// Tests that each file can be written, and is written once.
    pub fn open(arguments: &Arguments) -> Result<Self, Error> {
        let Stepping { export: requests, output, summary, trace, .. } = &arguments.stepping;
        if let Some(path) = output.as_deref().filter(|path| Format::of(path).is_some()) {
            let file = quote(&path.to_string_lossy());
            let warning =
                Diagnostic::warning(format!("`-o` writes rows of characters to {file}, not numbers"));
            terminal::explain(&[warning.with_hint("`--export LAYER=FILE` writes a layer's numbers")]);
        }
        if (arguments.json || *summary || *trace) && requests.iter().any(|it| it.path == Path::new("-")) {
            let message = "an export to standard output cannot go with `--json`, `--summary` or `--trace`";
            return Err(Error::usage(message));
        }
        let mut paths: Vec<PathBuf> = output.iter().flat_map(std::path::absolute).collect();
        let open = |request: &Request| {
            let path = std::path::absolute(&request.path).unwrap_or_default();
            if paths.contains(&path) {
                let message = format!("{} is named for two outputs", quote(&request.path.to_string_lossy()));
                return Err(
                    Error::usage(message).with_hint("`--export FILE.npz` puts all layers in one file")
                );
            }
            paths.push(path);
            Ok((request.clone(), Destination::open(&request.path)?))
        };
        requests.iter().map(open).collect::<Result<_, _>>().map(Self)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn has_stdout(&self) -> bool {
        self.0.iter().any(|(_, destination)| destination.is_stdout())
    }

    /// Tests, before the run, that the world has the layers and that the formats can hold them.
    pub fn prepare(&self, world: &World) -> Result<(), Error> {
        self.0.iter().try_for_each(|(request, _)| request.layers(world).map(drop))
    }

    /// Writes the `window`'s columns and rows, or else the world's bounds grown to hold the arrays that it was given.
    pub fn write(self, world: &World, window: Option<Rect>) -> Result<(), Error> {
        if self.is_empty() {
            return Ok(());
        }
        let mut bounds = world.loaded().iter().fold(world.bounds()?, |bounds, loaded| bounds.hull(loaded));
        if let Some(window) = window {
            bounds.rect = if bounds.rect.is_empty() { window } else { bounds.rect };
            bounds.rect.low[..2].copy_from_slice(&window.low[..2]);
            bounds.rect.high[..2].copy_from_slice(&window.high[..2]);
            bounds.dimensions = bounds.dimensions.max(if window.size()[1] > 1 { 2 } else { 1 });
        } else if bounds.origin().iter().any(|&coordinate| coordinate != 0) {
            terminal::note(&format!("what is exported starts at cell {}", world.cell_name(bounds.rect.low)));
        }
        self.0.into_iter().try_for_each(|(request, destination)| {
            let layers = request.layers(world)?;
            destination.write(|out| match request.format {
                Format::Npz => write_archive(world, &layers, bounds, out),
                format => write_layer(world, &layers[0], bounds, format, out),
            })
        })
    }
}

impl Request {
    fn layers(&self, world: &World) -> Result<Vec<String>, Error> {
        let layers = self
            .layer
            .as_ref()
            .map_or(Ok(world.rules.layers()), |it| world.rules.layer(it).map(|it| vec![it]))?;
        let names: Vec<String> = layers.into_iter().map(|layer| layer.name).collect();
        let (file, dimensions) = (quote(&self.path.to_string_lossy()), world.grid().shape.dimensions);
        if names.is_empty() {
            Err(Error::usage("these rules have no layer to export"))
        } else if names.len() > 1 && self.format != Format::Npz {
            Err(Error::usage(format!("{file} can hold one layer, and the rules have {}", names.len()))
                .with_hint(format!(
                    "write `--export NAME=FILE`; {}",
                    suggest("", names.iter().map(String::as_str))
                )))
        } else if dimensions > 2 && self.format == Format::Csv {
            Err(Error::usage(format!("a CSV file is flat, but the grid has {dimensions} dimensions"))
                .with_hint("a `.npy` file holds any layer"))
        } else {
            Ok(names)
        }
    }
}

fn write_layer(
    world: &World,
    layer: &str,
    window: Window,
    format: Format,
    out: &mut dyn Write,
) -> io::Result<()> {
    fn write<T: Number>(
        values: Result<Vec<T>, Error>,
        window: Window,
        format: Format,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        let hinted =
            |error: Error| error.with_hint(format!("it is {window} cells; `--window` exports a part"));
        let values = values.map_err(hinted).map_err(io::Error::other)?;
        if format == Format::Csv {
            csv::write(window, &values, out)
        } else {
            npy::write(window, &values, out)
        }
    }
    match world.rules.layer(layer).map_err(io::Error::other)?.dtype() {
        "bool" => write::<bool>(world.read(layer, window), window, format, out),
        "int8" => write::<i8>(world.read(layer, window), window, format, out),
        "int16" => write::<i16>(world.read(layer, window), window, format, out),
        "int32" => write::<i32>(world.read(layer, window), window, format, out),
        _ => write::<i64>(world.read(layer, window), window, format, out),
    }
}

/// A zip archive with a `.npy` file for each layer, as `numpy.savez_compressed` writes.
fn write_archive(world: &World, layers: &[String], window: Window, out: &mut dyn Write) -> io::Result<()> {
    let mut archive = ZipArchiveWriter::new(out);
    for layer in layers {
        let name = format!("{layer}.npy");
        let file = archive.new_file(name.as_str()).compression_method(CompressionMethod::DEFLATE);
        let (mut entry, config) = file.start().map_err(io::Error::other)?;
        let mut writer = config.wrap(DeflateEncoder::new(&mut entry, Compression::fast()));
        write_layer(world, layer, window, Format::Npy, &mut writer)?;
        let (encoder, descriptor) = writer.finish().map_err(io::Error::other)?;
        encoder.finish()?;
        entry.finish(descriptor).map_err(io::Error::other)?;
    }
    archive.finish().map(drop).map_err(io::Error::other)
}
