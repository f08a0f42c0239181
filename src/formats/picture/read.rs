//! A PNG as an input: each pixel is a cell, of the legend's entry with the nearest colour.

use std::io::Cursor;

use rustc_hash::FxHashMap;

use super::Palette;
use super::canvas::{MOST_PIXELS, MOST_SIDE_PIXELS};
use crate::base::{Budget, Error, ErrorKind};
use crate::formats::stream::Stream;
use crate::grid::array::{Array, Packer};
use crate::grid::geometry::{AXES, Grid, Rect};
use crate::grid::sheet::Sheet;
use crate::grid::window::Window;
use crate::ir::{Colour, Program};
use crate::run::frame::Frame;

/// So many colours have their entry remembered.
const MOST_KNOWN: usize = 1 << 16;

pub fn is_png(head: &[u8]) -> bool {
    head.starts_with(b"\x89PNG\r\n\x1a\n")
}

/// Each cell's position in the legend.
pub fn read_png(mut stream: Stream, program: &Program) -> Result<Array, Error> {
    let (name, budget) = (stream.name.clone(), stream.budget.clone());
    let damaged = |cause: png::DecodingError| {
        Error::new(ErrorKind::Input, format!("cannot read the picture {name}: {cause}"))
            .with_hint("the file is damaged, or was cut off")
    };
    let mut decoder = png::Decoder::new(Cursor::new(stream.read_all()?));
    decoder.set_transformations(png::Transformations::normalize_to_color8());
    decoder.set_ignore_text_chunk(true);
    decoder.set_ignore_iccp_chunk(true);
    let (width, height) = decoder.read_header_info().map_err(damaged)?.size();
    test_size(&name, width, height, &budget)?;
    let mut reader = decoder.read_info().map_err(damaged)?;
    let samples = reader.output_color_type().0.samples();
    let (mut packer, mut legend, mut row) =
        (Packer::new(&name, budget.clone()), Legend::of(program), Vec::new());
    let mut add = |y: usize, pixels: &[u8]| {
        row.clear();
        row.extend(pixels.chunks(samples).map(|pixel| legend.entry(pixel)));
        packer.add([0, y as i64, 0, 0], &row)
    };
    if reader.info().interlaced {
        let bytes = reader.output_buffer_size().unwrap_or(usize::MAX);
        let (_claim, mut pixels) = (budget.claim(bytes as u64)?, vec![0; bytes]);
        let line = reader.next_frame(&mut pixels).map_err(damaged)?.line_size;
        pixels.chunks(line).enumerate().try_for_each(|(y, pixels)| add(y, pixels))?;
    } else {
        for y in 0.. {
            let Some(pixels) = reader.next_row().map_err(damaged)? else { break };
            add(y, pixels.data())?;
        }
    }
    Ok(packer.finish(Window::flat(0, 0, width as usize, height as usize)?))
}

fn test_size(name: &str, width: u32, height: u32, budget: &Budget) -> Result<(), Error> {
    let pixels = u64::from(width) * u64::from(height);
    if u64::from(width.max(height)) <= MOST_SIDE_PIXELS && pixels <= MOST_PIXELS {
        return Ok(budget.allows(pixels / 8)?);
    }
    let most = format!("the maximum is {MOST_SIDE_PIXELS} a side and {MOST_PIXELS} in all");
    Err(Error::new(ErrorKind::Limit, format!("{name} is {width} by {height} pixels, and {most}")))
}

/// The colours in which pictures show the legend's entries.
struct Legend {
    colours: Vec<Colour>,
    blank: u32,
    known: FxHashMap<Colour, u32>,
    last: Option<(Colour, u32)>,
}

impl Legend {
    fn of(program: &Program) -> Self {
        let grid = Grid { shape: program.shape, size: [1; AXES] };
        let frame = Frame::new(program, &program.drawing, grid, Sheet::new(0), Rect::EMPTY);
        let mut colours = Palette::of(&frame).glyphs;
        colours.truncate(program.legend.len());
        let blank = program.legend.iter().position(|entry| entry.glyph == frame.outside).unwrap_or(0);
        Self { colours, blank: blank as u32, known: FxHashMap::default(), last: None }
    }

    /// For a grey or a colour, with or without opacity. A pixel that is more than half clear is blank.
    fn entry(&mut self, pixel: &[u8]) -> u32 {
        let colour = match *pixel {
            [_, ..128] | [_, _, _, ..128] => return self.blank,
            [red, green, blue, ..] => [red, green, blue],
            _ => [pixel[0]; 3],
        };
        if let Some((_, entry)) = self.last.filter(|last| last.0 == colour) {
            return entry;
        }
        let entry = self.known.get(&colour).copied().unwrap_or_else(|| {
            let distance = |other: &Colour| -> u32 {
                other.iter().zip(colour).map(|(&a, b)| u32::from(a.abs_diff(b)).pow(2)).sum()
            };
            let entry =
                (0..).zip(&self.colours).min_by_key(|(_, other)| distance(other)).map_or(0, |it| it.0);
            self.known.extend((self.known.len() < MOST_KNOWN).then_some((colour, entry)));
            entry
        });
        self.last.insert((colour, entry)).1
    }
}
