//! Curves go in, and a labelled plot comes out, as SVG or as a PNG picture.
//!
//! `plotters` lays it out. Its own fonts need a system's, so a PNG is painted by [`raster`] in one that is built in.

mod axis;
mod raster;

use std::io::{self, Write};
use std::path::Path;

use plotters::coord::Shift;
use plotters::prelude::*;
use plotters::style::text_anchor::{HPos, Pos, VPos};

use self::axis::Axis;
use self::raster::Raster;
use crate::base::{escape, shorten};

/// No more panels are drawn, and a panel has no more curves.
pub const MOST_CURVES: usize = COLOURS.len();
/// Dark enough to show on white.
const COLOURS: [u32; 12] = [
    0x2b6cb0, 0xd9480f, 0x2f9e44, 0x9c36b5, 0xc99700, 0x0c9ba8, 0xd6336c, 0x7c5335, 0x5f6b7a, 0x74a816,
    0x1b2a6b, 0x000000,
];
const WIDTH: u32 = 860;
const TITLE_HEIGHT: u32 = 36;
/// A longer curve is thinned to the extremes of so many stretches, which are narrower than a pixel.
const STRETCHES: usize = 2 * WIDTH as usize;
const FONT: (&str, u32) = ("sans-serif", 16);
/// About as wide as a character.
const CHAR_WIDTH: u32 = 8;
const NAME_CHARS: usize = 32;

#[derive(Clone, Copy, PartialEq)]
pub enum Format {
    Svg,
    Png,
}

impl Format {
    pub fn of(path: &Path) -> Option<Self> {
        match path.extension()?.to_ascii_lowercase().to_str()? {
            "svg" => Some(Self::Svg),
            "png" => Some(Self::Png),
            _ => None,
        }
    }
}

/// Panels one above another, along the same quantity.
#[derive(Default)]
pub struct Plot {
    pub title: String,
    /// What `x` stands for.
    pub across: String,
    /// If there are any, `x` is a position among these.
    pub categories: Vec<String>,
    pub panels: Vec<Panel>,
}

pub struct Panel {
    pub name: String,
    pub curves: Vec<Curve>,
}

#[derive(Default)]
pub struct Curve {
    /// What the key calls it, if anything.
    pub name: String,
    /// In order of `x`. The line has a gap wherever `y` is NaN.
    pub points: Vec<(f64, f64)>,
    /// If there are any, each point is marked, with a bar that reaches so far above and below it.
    pub spreads: Vec<f64>,
}

impl Plot {
    pub fn write(&self, format: Format, out: &mut dyn Write) -> io::Result<()> {
        let panels = self.panels.len().clamp(1, MOST_CURVES) as u32;
        let size = (WIDTH, TITLE_HEIGHT + panels * if panels == 1 { 460 } else { 300 });
        if format == Format::Png {
            let mut pixels = vec![[0; 3]; (size.0 * size.1) as usize];
            self.draw(Raster { pixels: &mut pixels, size }.into_drawing_area()).map_err(io::Error::other)?;
            return out.write_all(&raster::encode(&pixels, size)?);
        }
        let mut text = String::new();
        self.draw(SVGBackend::with_string(&mut text, size).into_drawing_area()).map_err(io::Error::other)?;
        out.write_all(text.as_bytes())
    }

    fn draw<B: DrawingBackend>(&self, whole: DrawingArea<B, Shift>) -> Drawn<B> {
        whole.fill(&WHITE)?;
        let centred = TextStyle::from(FONT).pos(Pos::new(HPos::Center, VPos::Center));
        whole.draw_text(&label(&self.title, 100), &centred, (WIDTH as i32 / 2, TITLE_HEIGHT as i32 / 2))?;
        let panels = &self.panels[..self.panels.len().min(MOST_CURVES)];
        let curves = || panels.iter().flat_map(|panel| &panel.curves);
        let key_chars = curves().map(|curve| label(&curve.name, NAME_CHARS).chars().count()).max();
        let key_width =
            key_chars.filter(|&chars| chars > 0).map_or(24, |chars| 52 + CHAR_WIDTH * chars as u32);
        let across = match self.categories.len() {
            0 => {
                Axis::around(curves().flat_map(|curve| &curve.points).map(|point| point.0), self.has_marks())
            }
            count => Axis::of_categories(count),
        };
        let areas = whole.margin(TITLE_HEIGHT, 0, 0, 0).split_evenly((panels.len().max(1), 1));
        for (panel, area) in panels.iter().zip(areas) {
            let (area, key) = area.split_horizontally(WIDTH - key_width);
            self.draw_panel(panel, across, &area)?;
            draw_key(panel, &key)?;
        }
        whole.present()
    }

    fn has_marks(&self) -> bool {
        self.panels.iter().flat_map(|panel| &panel.curves).any(|curve| !curve.spreads.is_empty())
    }

    fn draw_panel<B: DrawingBackend>(
        &self,
        panel: &Panel,
        across: Axis,
        area: &DrawingArea<B, Shift>,
    ) -> Drawn<B> {
        let heights = panel.curves.iter().flat_map(|curve| {
            let ends = curve.bars().flat_map(|[low, _, high]| [low.1, high.1]);
            curve.points.iter().map(|point| point.1).chain(ends)
        });
        let up = Axis::around(heights, true);
        let name_of = |&x: &f64| match self.categories.get(x as usize) {
            Some(name) => label(name, (80 / self.categories.len()).max(8)),
            None => across.spell(x),
        };
        let mut chart = ChartBuilder::on(area)
            .margin(8)
            .x_label_area_size(48)
            .y_label_area_size(92)
            .build_cartesian_2d(across, up)?;
        chart
            .configure_mesh()
            .x_desc(label(&self.across, NAME_CHARS))
            .y_desc(label(&panel.name, NAME_CHARS))
            .x_label_formatter(&name_of)
            .y_label_formatter(&|&y| up.spell(y))
            .label_style(FONT)
            .axis_desc_style(FONT)
            .bold_line_style(RGBColor(225, 225, 225))
            .draw()?;
        for (curve, colour) in panel.curves.iter().zip(COLOURS.map(colour)) {
            for line in thinned(&curve.points).split(|point| point.1.is_nan()) {
                let dot = (line.len() == 1).then(|| Circle::new(line[0], 2, colour.filled()));
                chart.draw_series(dot)?;
                chart
                    .draw_series((line.len() > 1).then(|| PathElement::new(line, colour.stroke_width(2))))?;
            }
            chart.draw_series(curve.bars().map(|bar| PathElement::new(bar, colour.mix(0.55))))?;
            chart.draw_series(curve.bars().map(|[_, middle, _]| Circle::new(middle, 3, colour.filled())))?;
        }
        Ok(())
    }
}

type Drawn<B> = Result<(), DrawingAreaErrorKind<<B as DrawingBackend>::ErrorType>>;

impl Curve {
    /// The bottom, the middle and the top of each bar.
    fn bars(&self) -> impl Iterator<Item = [(f64, f64); 3]> {
        let points = self.points.iter().zip(&self.spreads).filter(|(point, _)| !point.1.is_nan());
        points.map(|(&(x, y), spread)| [y - spread, y, y + spread].map(|y| (x, y.clamp(f64::MIN, f64::MAX))))
    }
}

fn draw_key<B: DrawingBackend>(panel: &Panel, area: &DrawingArea<B, Shift>) -> Drawn<B> {
    let style = TextStyle::from(FONT).pos(Pos::new(HPos::Left, VPos::Center));
    for ((curve, colour), y) in panel.curves.iter().zip(COLOURS.map(colour)).zip((20..).step_by(20)) {
        if !curve.name.is_empty() {
            area.draw(&PathElement::new([(8, y), (28, y)], colour.stroke_width(3)))?;
            area.draw_text(&label(&curve.name, NAME_CHARS), &style, (36, y))?;
        }
    }
    Ok(())
}

fn colour(rgb: u32) -> RGBColor {
    let [_, red, green, blue] = rgb.to_be_bytes();
    RGBColor(red, green, blue)
}

/// A user's text, without the characters that XML cannot hold. `plotters` escapes the markup.
fn label(text: &str, chars: usize) -> String {
    shorten(&escape(text), chars).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}

/// Points that draw the same line as these.
fn thinned(points: &[(f64, f64)]) -> Vec<(f64, f64)> {
    let stretches = points.chunks(points.len().div_ceil(STRETCHES).max(1));
    let extremes = stretches.flat_map(|stretch| {
        let known = || stretch.iter().copied().filter(|point| !point.1.is_nan());
        let ends = [known().min_by(|a, b| a.1.total_cmp(&b.1)), known().max_by(|a, b| a.1.total_cmp(&b.1))];
        let [low, high] = ends.map(|end| end.unwrap_or(stretch[0]));
        let (first, second) = if low.0 <= high.0 { (low, high) } else { (high, low) };
        [first].into_iter().chain((second != first).then_some(second))
    });
    extremes.collect()
}
