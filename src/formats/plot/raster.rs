//! Paints what `plotters` draws onto pixels, with smooth lines and a built-in font.

use std::convert::Infallible;
use std::io;

use noto_sans_mono_bitmap::{FontWeight, RasterHeight, get_raster, get_raster_width};
use plotters_backend::text_anchor::{HPos, VPos};
use plotters_backend::{
    BackendColor, BackendCoord, BackendStyle, BackendTextStyle, DrawingBackend, DrawingErrorKind,
};

use crate::ir::{Colour, blend};

const HEIGHT: RasterHeight = RasterHeight::Size16;
const ADVANCE: usize = get_raster_width(FontWeight::Regular, HEIGHT);

type Painted<T = ()> = Result<T, DrawingErrorKind<Infallible>>;

pub struct Raster<'a> {
    /// Row by row.
    pub pixels: &'a mut [Colour],
    pub size: (u32, u32),
}

impl Raster<'_> {
    fn tint(&mut self, (x, y): BackendCoord, colour: BackendColor, cover: f64) {
        if (0..self.size.0 as i32).contains(&x) && (0..self.size.1 as i32).contains(&y) {
            let pixel = &mut self.pixels[y as usize * self.size.0 as usize + x as usize];
            *pixel =
                blend(*pixel, colour.rgb.into(), (colour.alpha * cover.clamp(0.0, 1.0) * 255.0) as u64, 255);
        }
    }

    /// Paints whatever lies within `radius` of a straight line.
    fn stroke(&mut self, from: BackendCoord, to: BackendCoord, radius: f64, colour: BackendColor) {
        let near = |a: i32, b: i32| a.min(b) - radius as i32 - 1..=a.max(b) + radius as i32 + 1;
        let (run, rise) = (f64::from(to.0 - from.0), f64::from(to.1 - from.1));
        for (x, y) in near(from.1, to.1).flat_map(|y| near(from.0, to.0).map(move |x| (x, y))) {
            let (east, south) = (f64::from(x - from.0), f64::from(y - from.1));
            let along = ((east * run + south * rise) / (run * run + rise * rise).max(1.0)).clamp(0.0, 1.0);
            let (east, south) = (east - along * run, south - along * rise);
            self.tint((x, y), colour, radius + 0.5 - (east * east + south * south).sqrt());
        }
    }
}

impl DrawingBackend for Raster<'_> {
    type ErrorType = Infallible;

    fn get_size(&self) -> (u32, u32) {
        self.size
    }

    fn ensure_prepared(&mut self) -> Painted {
        Ok(())
    }

    fn present(&mut self) -> Painted {
        Ok(())
    }

    fn draw_pixel(&mut self, point: BackendCoord, colour: BackendColor) -> Painted {
        self.tint(point, colour, 1.0);
        Ok(())
    }

    fn draw_line<S: BackendStyle>(&mut self, from: BackendCoord, to: BackendCoord, style: &S) -> Painted {
        self.stroke(from, to, f64::from(style.stroke_width().max(1)) / 2.0, style.color());
        Ok(())
    }

    fn draw_path<S: BackendStyle, I: IntoIterator<Item = BackendCoord>>(
        &mut self,
        path: I,
        style: &S,
    ) -> Painted {
        path.into_iter()
            .collect::<Vec<_>>()
            .windows(2)
            .try_for_each(|ends| self.draw_line(ends[0], ends[1], style))
    }

    /// A plot has only filled ones.
    fn draw_circle<S: BackendStyle>(
        &mut self,
        centre: BackendCoord,
        radius: u32,
        style: &S,
        _: bool,
    ) -> Painted {
        self.stroke(centre, centre, radius.into(), style.color());
        Ok(())
    }

    fn draw_text<S: BackendTextStyle>(
        &mut self,
        text: &str,
        style: &S,
        (left, top): BackendCoord,
    ) -> Painted {
        let (width, height) = self.estimate_text_size(text, style)?;
        let east = match style.anchor().h_pos {
            HPos::Left => 0,
            HPos::Center => width as i32 / 2,
            HPos::Right => width as i32,
        };
        let south = match style.anchor().v_pos {
            VPos::Top => 0,
            VPos::Center => height as i32 / 2,
            VPos::Bottom => height as i32,
        };
        let glyph = |character| get_raster(character, FontWeight::Regular, HEIGHT);
        let glyphs =
            text.chars().filter_map(|it| glyph(it).or_else(|| glyph(if it == '…' { '~' } else { '?' })));
        for (glyph, start) in glyphs.zip((-east..).step_by(ADVANCE)) {
            for (row, y) in glyph.rows().zip(-south..) {
                for (&cover, x) in row.iter().zip(start..) {
                    let (x, y) = style.transform().transform(x, y);
                    self.tint((left + x, top + y), style.color(), f64::from(cover) / 255.0);
                }
            }
        }
        Ok(())
    }

    fn estimate_text_size<S: BackendTextStyle>(&self, text: &str, _: &S) -> Painted<(u32, u32)> {
        Ok(((ADVANCE * text.chars().count()) as u32, HEIGHT.val() as u32))
    }
}

/// The bytes of a PNG file.
pub fn encode(pixels: &[Colour], (width, height): (u32, u32)) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, width, height);
    encoder.set_color(png::ColorType::Rgb);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(pixels.as_flattened())?;
    writer.finish()?;
    Ok(bytes)
}
