//! A rectangle of a scene as a grid of dots, and the character and colours that show each.

use ratatui::style::{Color, Style};

use super::player::Scene;
use crate::base::{Budget, is_invisible};
use crate::formats::picture::strips;
use crate::grid::geometry::Rect;
use crate::grid::sheet::bit_span;
use crate::ir::{Colour, blend};

/// Out of 256, how bright a dot is whose square holds a single cell.
const FAINTEST: u64 = 96;

pub struct Dots<'a> {
    scene: &'a Scene,
    view: Rect,
    side: i64,
    /// The most that a dot can have `marked`.
    area: u128,
    has_colour: bool,
    /// Row by row.
    dots: Vec<Dot>,
}

#[derive(Clone, Copy)]
struct Dot {
    /// How many cells of its square differ from the frame's background.
    marked: u64,
    /// That of the first of them, or else the background's.
    glyph: usize,
}

impl<'a> Dots<'a> {
    /// `side` is a power of two, and the edges of `view` are multiples of it.
    pub fn new(scene: &'a Scene, view: Rect, side: i64, has_colour: bool) -> Self {
        // Of a tree, only a few cells are laid out for each dot.
        let halvings = scene.frame.tree.as_ref().map_or(0, |_| side.ilog2().saturating_sub(2));
        let (whole, [x, y, z, w], size) = (view, view.low, view.size());
        let view = Rect::flat(x >> halvings, y >> halvings, size[0] >> halvings, size[1] >> halvings)
            .moved([0, 0, z, w]);
        let halved = scene
            .frame
            .tree
            .as_ref()
            .and_then(|_| scene.frame.halved(halvings, &view, &Budget::default()).ok());
        let (cells, side) = (halved.as_ref().unwrap_or(&scene.frame.cells), side >> halvings);
        let shift = side.trailing_zeros();
        let [across, down, ..] = view.size().map(|cells| cells >> shift);
        let mut dots = vec![Dot { marked: 0, glyph: cells.background() as usize }; (across * down) as usize];
        for strip in strips(cells, view) {
            let (mut marked, [x, y, ..]) = (strip.marked, strip.start);
            while marked != 0 {
                let column = i64::from(marked.trailing_zeros());
                let index = ((y - view.low[1]) >> shift) * across + ((x + column - view.low[0]) >> shift);
                let (dot, in_square) =
                    (&mut dots[index as usize], marked & bit_span(0, (column & -side) + side));
                if dot.marked == 0 {
                    dot.glyph = strip.glyph(column as usize);
                }
                dot.marked += u64::from(in_square.count_ones());
                marked ^= in_square;
            }
        }
        Self {
            scene,
            view: whole,
            side: side << halvings,
            area: u128::from(side as u64).pow(2),
            has_colour,
            dots,
        }
    }

    /// A dot's character and colour, or `None` beyond the grid.
    fn look(&self, x: i64, y: i64) -> Option<(char, Colour)> {
        let (Scene { frame, palette, .. }, [left, top, z, w]) = (self.scene, self.view.low);
        let dot = self.dots[(y * (self.view.size()[0] / self.side) + x) as usize];
        let filled = u128::from(256 - FAINTEST) * u128::from(dot.marked) / self.area;
        let background = palette.glyphs[frame.cells.background() as usize];
        let colour = blend(background, palette.glyphs[dot.glyph], FAINTEST + filled as u64, 256);
        let is_on_grid = frame.extent().contains([left + x * self.side, top + y * self.side, z, w]);
        is_on_grid.then_some((frame.glyphs[dot.glyph].character, colour))
    }

    /// One dot, as the legend draws it.
    pub fn character(&self, x: i64, y: i64) -> (char, Style) {
        match self.look(x, y) {
            Some((character, colour)) => swatch(character, self.has_colour.then_some(colour), self.scene),
            None => (' ', Style::new()),
        }
    }

    /// A dot and the one below it, as the halves of one character.
    pub fn halves(&self, x: i64, y: i64) -> (char, Style) {
        let is_shown =
            |&(character, _): &_| self.has_colour || character != self.scene.frame.outside.character;
        let [top, bottom] = [y, y + 1].map(|y| self.look(x, y).filter(is_shown));
        let tint = |half: Option<(char, Colour)>| match half {
            Some((_, colour)) if self.has_colour => rgb(colour),
            _ => Color::Reset,
        };
        match (top, bottom) {
            (None, None) => (' ', Style::new()),
            (None, Some(_)) => ('▄', Style::new().fg(tint(bottom))),
            (Some(_), Some(_)) if !self.has_colour => ('█', Style::new()),
            // Many fonts leave a seam around a half block.
            _ if top == bottom => (' ', Style::new().bg(tint(top))),
            (Some(_), _) => ('▀', Style::new().fg(tint(top)).bg(tint(bottom))),
        }
    }
}

/// How a character of the legend is shown. A blank would be lost on its own colour, so it is grey.
pub fn swatch(character: char, colour: Option<Colour>, scene: &Scene) -> (char, Style) {
    let background = scene.palette.background;
    let style = colour.map_or(Style::new(), |colour| {
        let ink = if colour == background { blend(background, [128; 3], 1, 2) } else { colour };
        Style::new().fg(rgb(ink)).bg(rgb(background))
    });
    (if is_invisible(character) { char::REPLACEMENT_CHARACTER } else { character }, style)
}

fn rgb([red, green, blue]: Colour) -> Color {
    Color::Rgb(red, green, blue)
}
