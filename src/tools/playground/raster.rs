//! The part of a frame that is in view, as a glyph for each pixel. The page scales it and gives it its colours.

use serde::Deserialize;
use serde_json::json;

use super::Reply;
use crate::base::{Budget, Error};
use crate::formats::picture::strips;
use crate::grid::geometry::Rect;
use crate::grid::sheet::{Sheet, set_bits};
use crate::grid::tree::{EVERYWHERE, halved_rect};
use crate::run::frame::Frame;

const MOST_SIDE_PIXELS: i64 = 2048;

#[derive(Deserialize)]
pub struct View {
    /// The left, top, right and bottom of the cells in view. Without it, all are.
    cells: Option<[f64; 4]>,
    /// The screen's width and height. A raster is halved until it has no more pixels than that.
    pixels: [i64; 2],
    /// `z` and `w`.
    slice: [i64; 2],
}

/// The bytes are a little-endian `u32` for each pixel, row by row.
pub fn raster(frame: &Frame, view: &View, budget: &Budget) -> Result<Reply, Error> {
    let [z, w] = view.slice.map(|at| at.clamp(i32::MIN.into(), i32::MAX.into()));
    let wanted = view.cells.map_or(EVERYWHERE, |sides| {
        let [left, top, right, bottom] = sides.map(|side| side as i64);
        Rect { low: [left, top, z, w], high: [right, bottom, z + 1, w + 1] }
    });
    let slice = Rect { low: [i64::MIN, i64::MIN, z, w], high: [i64::MAX, i64::MAX, z + 1, w + 1] };
    let rect = frame.bounds.intersection(&wanted).intersection(&slice);
    if rect.is_empty() {
        return Ok(json!(null).into());
    }
    let fits =
        |halved: Rect| (0..2).all(|axis| halved.size()[axis] <= view.pixels[axis].clamp(2, MOST_SIDE_PIXELS));
    let times =
        (0..).find(|&times| fits(halved_rect(&rect, times))).expect("halving leads to two cells a side");
    let halved = halved_rect(&rect, times);
    let glyphs = match frame.tree {
        Some(_) => paint(&frame.halved(times, &halved, budget)?, halved, 0),
        None => paint(&frame.cells, rect, times),
    };
    // Halving rounds columns down and rows up.
    let ([left, top, ..], [width, height, ..], side) = (halved.low, halved.size(), 1i64 << times);
    Ok(Reply {
        json: json!({ "left": left * side, "top": (top - 1) * side + 1, "width": width, "height": height, "side": side }),
        bytes: glyphs.into_flattened(),
    })
}

/// A pixel has the background only if all of its cells do.
fn paint(cells: &Sheet, rect: Rect, times: u32) -> Vec<[u8; 4]> {
    let halved = halved_rect(&rect, times);
    let mut glyphs = vec![(cells.background() as u32).to_le_bytes(); halved.volume() as usize];
    for strip in strips(cells, rect) {
        let row = halved_rect(&Rect::cell(strip.start), times).low[1] - halved.low[1];
        let start = row * halved.size()[0] - halved.low[0];
        for column in set_bits(strip.marked) {
            let at = start + ((strip.start[0] + column as i64) >> times);
            glyphs[at as usize] = (strip.glyph(column) as u32).to_le_bytes();
        }
    }
    glyphs
}
