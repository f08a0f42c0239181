//! Frames go in, and a PNG picture or a GIF animation comes out, in the legend's colours.
//!
//! A world on a plane grows, and an animation has one size, so a [`Film`] keeps its frames until the last is known.

mod canvas;
mod diagram;
mod hexagons;
mod palette;
pub mod read;
mod strip;

use std::io::{self, Write};
use std::ops::Range;

pub use self::canvas::Brush;
use self::canvas::Canvas;
pub use self::diagram::Diagram;
pub use self::palette::Palette;
pub use self::strip::strips;
use crate::base::{Budget, Claim, Error, ErrorKind, Remedy};
use crate::grid::geometry::{Edge, Rect, Shape};
use crate::grid::tree::halved_rect;
use crate::run::frame::Frame;

const MOST_FRAMES: u64 = 10_000;
/// In all the frames together. Encoding this many takes about a minute.
const MOST_FILMED_PIXELS: u64 = 1 << 33;
/// A world that is too large for a picture is halved until it fits this.
const HALVED_SIDE_PIXELS: i64 = 1600;
const FRAMES_A_SECOND: f64 = 10.0;

/// The frames of a picture or an animation.
#[derive(Default)]
pub struct Film {
    window: Option<Rect>,
    brush: Brush,
    budget: Budget,
    frames: Vec<(Frame, Claim)>,
    last_step: Option<u64>,
    /// The cells that any of the frames shows.
    rect: Option<Rect>,
    /// How many frames a GIF is to have. Its encoder takes all of a frame's pixels at once.
    length: Option<u64>,
}

impl Film {
    pub fn new(window: Option<Rect>, brush: Brush, budget: Budget) -> Self {
        Self { window, brush, budget, ..Self::default() }
    }

    /// Makes it a GIF of the start and then of every so many of some steps.
    pub fn animated(self, steps: u64, every: u64) -> Result<Self, Error> {
        let strides = steps.div_ceil(every);
        if strides <= MOST_FRAMES {
            return Ok(Self { length: Some(strides + 1), ..self });
        }
        let message = format!(
            "the animation would have {strides} frames after the first, and the maximum is {MOST_FRAMES}"
        );
        Err(Error::new(ErrorKind::Limit, message).with_remedy(Remedy::FilmEvery(steps.div_ceil(MOST_FRAMES))))
    }

    /// Tests, before a run, that a picture the size of this frame can be painted.
    pub fn test_ahead(&self, frame: &Frame) -> Result<(), Error> {
        self.test_size(&self.shown(frame, &frame.window(self.window)).0)
    }

    /// The pixels that show a rectangle of cells, and how many times it has been halved to fit. Only a line or a
    /// plane is halved, and only if no scale is stated and a pixel for each cell would be too many.
    fn shown(&self, frame: &Frame, rect: &Rect) -> (Rect, u32) {
        let shape = frame.grid.shape;
        let is_flat = shape == Shape::new(shape.dimensions.min(2), Edge::Endless);
        if !is_flat
            || self.brush.scale.is_some()
            || self.brush.has_lines
            || Canvas::measure(rect, self.brush).is_ok()
        {
            return (*rect, 0);
        }
        let fits = |(halved, _): &(Rect, u32)| halved.size().iter().all(|&side| side <= HALVED_SIDE_PIXELS);
        (1..).map(|times| (halved_rect(rect, times), times)).find(fits).expect("halving leads to one cell")
    }

    /// The cells along the side of a pixel.
    pub fn zoom(&self) -> u64 {
        let last = self.frames.last().zip(self.rect);
        last.map_or(1, |((frame, _), rect)| 1 << self.shown(frame, &rect).1)
    }

    /// Each pixel's entry in the canvas's palette.
    fn paint(&self, canvas: &Canvas, frame: &Frame) -> io::Result<Vec<u8>> {
        let (rect, times) = self.shown(frame, &self.rect.unwrap_or(Rect::EMPTY));
        if times == 0 && frame.tree.is_none() {
            return Ok(canvas.paint(frame));
        }
        let cells = frame
            .halved(times, &rect, &self.budget)
            .map_err(|shortage| io::Error::other(Error::from(shortage)))?;
        Ok(canvas.paint(&Frame { cells, tree: None, glyphs: Vec::new(), ..*frame }))
    }

    fn test_size(&self, rect: &Rect) -> Result<(), Error> {
        let [width, height, scale] = Canvas::measure(rect, self.brush)?;
        let pixels = (width * height * scale * scale).saturating_mul(self.length.unwrap_or(1));
        if pixels > MOST_FILMED_PIXELS {
            let message =
                format!("the animation would have {pixels} pixels, and the maximum is {MOST_FILMED_PIXELS}");
            return Err(Error::new(ErrorKind::Limit, message).with_remedy(Remedy::FilmLess));
        }
        Ok(self.budget.allows(width * height * if self.length.is_some() { 2 + scale * scale } else { 1 })?)
    }

    /// Adds a frame, unless its step already has one.
    pub fn add(&mut self, step: u64, mut frame: Frame) -> Result<(), Error> {
        if self.last_step.replace(step) == Some(step) {
            return Ok(());
        }
        let rect = *self.rect.insert(self.rect.unwrap_or(Rect::EMPTY).hull(&frame.window(self.window)));
        self.test_size(&self.shown(&frame, &rect).0)?;
        if self.window.is_some() {
            frame.cells.crop(&rect);
        }
        let claim = self.budget.claim(frame.bytes() + size_of_val(frame.glyphs.as_slice()) as u64)?;
        self.frames.push((frame, claim));
        Ok(())
    }

    fn last(&self) -> io::Result<(&Frame, Canvas)> {
        let ((frame, _), rect) = self.frames.last().zip(self.rect).expect("a film is written with a frame");
        Ok((frame, Canvas::new(frame, self.shown(frame, &rect).0, self.brush).map_err(io::Error::other)?))
    }

    /// Writes the last frame.
    pub fn write_png(&self, out: &mut dyn Write) -> io::Result<()> {
        let (frame, canvas) = self.last()?;
        let [width, height] = [canvas.width, canvas.height].map(|cells| (cells * canvas.scale) as u32);
        // The encoder hides the kind of a failed write, which tells a closed pipe, so it writes to memory.
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, width, height);
        encoder.set_color(png::ColorType::Indexed);
        encoder.set_palette(canvas.colours.as_flattened());
        encoder.set_deflate_compression(png::DeflateCompression::Level(3));
        encoder.set_filter(png::Filter::NoFilter);
        let mut writer = encoder.write_header()?;
        let mut rows = writer.stream_writer_with_size(1 << 16)?;
        for row in self.paint(&canvas, frame)?.chunks(canvas.width) {
            let pixels = canvas.widen(row);
            (0..canvas.scale).try_for_each(|_| rows.write_all(&pixels))?;
        }
        rows.finish()?;
        writer.finish()?;
        out.write_all(&bytes)
    }

    /// Writes every frame, each after the first as the rectangle in which it differs from the one before.
    pub fn write_gif(&self, frames_a_second: Option<f64>, out: &mut dyn Write) -> io::Result<()> {
        let (_, canvas) = self.last()?;
        let pixels = |cells: usize| (cells * canvas.scale) as u16;
        let failed =
            |error| if let gif::EncodingError::Io(cause) = error { cause } else { io::Error::other(error) };
        let palette = canvas.colours.as_flattened();
        let mut encoder =
            gif::Encoder::new(out, pixels(canvas.width), pixels(canvas.height), palette).map_err(failed)?;
        encoder.set_repeat(gif::Repeat::Infinite).map_err(failed)?;
        let mut before = None;
        // A delay is in hundredths of a second, so the times are rounded, which keeps the rate on average.
        let time =
            |frames: usize| (frames as f64 * 100.0 / frames_a_second.unwrap_or(FRAMES_A_SECOND) + 0.5) as u64;
        for (at, (frame, _)) in self.frames.iter().enumerate() {
            let cells = self.paint(&canvas, frame)?;
            let [columns, rows] = match before.as_deref() {
                Some(before) => changed(before, &cells, canvas.width),
                None => [0..canvas.width, 0..canvas.height],
            };
            let mut buffer = Vec::new();
            for row in &cells.chunks(canvas.width).collect::<Vec<_>>()[rows.clone()] {
                buffer.extend(canvas.widen(&row[columns.clone()]).repeat(canvas.scale));
            }
            let patch = gif::Frame {
                delay: (time(at + 1) - time(at)) as u16,
                dispose: gif::DisposalMethod::Keep,
                left: pixels(columns.start),
                top: pixels(rows.start),
                width: pixels(columns.len()),
                height: pixels(rows.len()),
                buffer: buffer.into(),
                ..gif::Frame::default()
            };
            encoder.write_frame(&patch).map_err(failed)?;
            before = Some(cells);
        }
        encoder.into_inner().map(drop).map_err(failed)
    }
}

/// The columns and the rows in which two paintings differ, or the first cell if they are the same.
fn changed(before: &[u8], after: &[u8], width: usize) -> [Range<usize>; 2] {
    let spans = before.chunks(width).zip(after.chunks(width)).enumerate().filter(|(_, (a, b))| a != b);
    let spans = spans.filter_map(|(y, (before, after))| {
        let differs = |&x: &usize| before[x] != after[x];
        Some([(0..width).find(differs)?..(0..width).rfind(differs)? + 1, y..y + 1])
    });
    let hull = spans
        .reduce(|a, b| [0, 1].map(|axis| a[axis].start.min(b[axis].start)..a[axis].end.max(b[axis].end)));
    hull.unwrap_or([0..1, 0..1])
}
