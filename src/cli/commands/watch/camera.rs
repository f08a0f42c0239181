//! Which cells are on the screen and how large.
//!
//! A *dot* is what shows one cell, or a square of cells when zoomed out: two columns, then one column, with the
//! legend's characters; then half a character, in colour alone.

use ratatui::buffer::Buffer;
use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use ratatui::layout::Rect as Area;
use ratatui::style::Style;

use super::dots::Dots;
use super::player::Scene;
use crate::grid::geometry::{Point, Rect};
use crate::run::frame::Frame;

const WIDE: u32 = 0;
const NARROW: u32 = 1;
/// From here on, each zoom doubles the side of a dot's square.
const HALVES: u32 = 2;
/// As far as the widest screen's coordinates fit in 64 bits.
const FARTHEST: u32 = HALVES + 44;

#[derive(Default)]
pub struct Camera {
    pub cursor: Point,
    centre: [i64; 2],
    zoom: u32,
    /// As last drawn. Without one, the world is fitted to the next.
    area: Option<Area>,
}

impl Camera {
    /// The cells along the side of a dot's square.
    pub fn side(&self) -> i64 {
        1 << self.zoom.saturating_sub(HALVES)
    }

    /// How many dots fit across and down.
    fn dots(&self) -> [i64; 2] {
        let area = self.area.unwrap_or_default();
        let (columns, rows) = (i64::from(area.width), i64::from(area.height));
        match self.zoom {
            WIDE => [columns / 2, rows],
            NARROW => [columns, rows],
            _ => [columns, 2 * rows],
        }
    }

    fn view(&self) -> Rect {
        let (mut view, side) = (Rect::cell(self.cursor), self.side());
        for (axis, dots) in self.dots().into_iter().enumerate() {
            view.low[axis] = (self.centre[axis].div_euclid(side) - dots / 2) * side;
            view.high[axis] = view.low[axis] + dots * side;
        }
        view
    }

    fn fit(&mut self, frame: &Frame) {
        let Rect { low, high } = frame.bounds;
        self.cursor = std::array::from_fn(|axis| low[axis] + (high[axis] - low[axis]) / 2);
        (self.centre, self.zoom) = ([self.cursor[0], self.cursor[1]], WIDE);
        while self.zoom < FARTHEST && !self.view().covers(&self.slice(&frame.bounds)) {
            self.zoom += 1;
        }
    }

    /// The columns and rows of `rect`, in the cursor's slice.
    fn slice(&self, rect: &Rect) -> Rect {
        let [.., z, w] = self.cursor;
        Rect { low: [rect.low[0], rect.low[1], z, w], high: [rect.high[0], rect.high[1], z + 1, w + 1] }
    }

    pub fn press(&mut self, key: KeyEvent, frame: &Frame) {
        let (axis, sign) = match key.code {
            KeyCode::Left | KeyCode::Char('h' | 'H') => (0, -1),
            KeyCode::Right | KeyCode::Char('l' | 'L') => (0, 1),
            KeyCode::Up | KeyCode::Char('k' | 'K') => (1, -1),
            KeyCode::Down | KeyCode::Char('j' | 'J') => (1, 1),
            KeyCode::Char('z') => (2, 1),
            KeyCode::Char('Z') => (2, -1),
            KeyCode::Char('w') => (3, 1),
            KeyCode::Char('W') => (3, -1),
            KeyCode::Char('+' | '=') => return self.zoom_to(self.zoom.saturating_sub(1)),
            KeyCode::Char('-' | '_') => return self.zoom_to((self.zoom + 1).min(FARTHEST)),
            KeyCode::Char('f') => return self.fit(frame),
            _ => return,
        };
        let pans = axis < 2 && key.modifiers.contains(KeyModifiers::SHIFT);
        let dots = if pans { (self.dots()[axis] / 4).max(1) } else { 1 };
        let (extent, from) = (frame.extent(), self.cursor[axis]);
        let to = from + sign * if axis < 2 { dots * self.side() } else { 1 };
        self.cursor[axis] = to.clamp(extent.low[axis], extent.high[axis] - 1);
        if pans {
            self.centre[axis] += self.cursor[axis] - from;
        }
    }

    fn zoom_to(&mut self, zoom: u32) {
        (self.zoom, self.centre) = (zoom, [self.cursor[0], self.cursor[1]]);
    }

    /// Keeps the cursor on the grid, which a reload may change, and the view on the cursor.
    fn follow(&mut self, frame: &Frame) {
        let extent = frame.extent();
        self.cursor =
            std::array::from_fn(|axis| self.cursor[axis].clamp(extent.low[axis], extent.high[axis] - 1));
        let Rect { low, high } = self.view();
        for (axis, centre) in self.centre.iter_mut().enumerate() {
            *centre += (self.cursor[axis] - low[axis]).min(0) + (self.cursor[axis] + 1 - high[axis]).max(0);
        }
    }

    pub fn draw(&mut self, scene: &Scene, has_colour: bool, area: Area, buffer: &mut Buffer) {
        if area.width < 2 || area.is_empty() {
            return;
        }
        if self.area.replace(area).is_none() {
            self.fit(&scene.frame);
        }
        self.follow(&scene.frame);
        let (view, side, [across, _]) = (self.view(), self.side(), self.dots());
        let dots = Dots::new(scene, view, side, has_colour);
        let [cursor_x, cursor_y] = [0, 1].map(|axis| (self.cursor[axis] - view.low[axis]) / side);
        let highlight = if has_colour { Style::new().black().on_yellow() } else { Style::new().reversed() };
        for position in area.positions() {
            let (column, row) = (i64::from(position.x - area.x), i64::from(position.y - area.y));
            let (x, is_padding) =
                if self.zoom == WIDE { (column / 2, column % 2 == 1) } else { (column, false) };
            let (character, style) = match self.zoom {
                _ if x >= across => continue,
                WIDE | NARROW if [x, row] == [cursor_x, cursor_y] => (dots.character(x, row).0, highlight),
                WIDE | NARROW => dots.character(x, row),
                _ if [x, row] == [cursor_x, cursor_y / 2] => ('+', highlight),
                _ => dots.halves(x, 2 * row),
            };
            buffer[position].set_char(if is_padding { ' ' } else { character }).set_style(style);
        }
    }
}
