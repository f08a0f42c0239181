//! Two grids next to each other, and a third that marks where they differ, so that colour is never needed.
//!
//! ```text
//!    expected  found  differences
//! 0  .#.       .#.    ...
//! 1  .#.       ##.    X..
//! ```

use anstyle::{AnsiColor, Style};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

use crate::base::{escape, is_invisible};
use crate::grid::geometry::{AXIS_NAMES, Point, Rect};

/// The most cells across and down. Three grids of this width fit in 100 columns.
const MOST_CELLS: [i64; 2] = [30, 24];
/// The cells that are shown around the differences, in a grid that has to be cut.
const MARGIN: i64 = 4;
/// Reversed red for the left grid, and reversed green for the right.
const STYLES: [Style; 2] = [AnsiColor::Red.on_default().invert(), AnsiColor::Green.on_default().invert()];

pub struct SideBySide<'a> {
    pub titles: [&'a str; 2],
    /// All that there is to see.
    pub whole: Rect,
    /// A cell of the left grid (0) or the right (1).
    pub character: &'a dyn Fn(usize, Point) -> char,
    pub differs: &'a dyn Fn(Point) -> bool,
    /// A cell that differs, which is always shown, and a rectangle around all that do.
    pub first: Point,
    pub spread: Rect,
}

impl SideBySide<'_> {
    pub fn draw(&self) -> String {
        let window = self.window();
        let character = |side: usize, cell: Point| match side {
            2 if (self.differs)(cell) => 'X',
            2 => '.',
            _ => Some((self.character)(side, cell)).filter(|&c| !is_invisible(c)).unwrap_or('\u{fffd}'),
        };
        let width_of = |character: char| character.width().unwrap_or(0);
        let widths = window.cells().flat_map(|cell| [0, 1].map(|side| width_of(character(side, cell))));
        let cell_width = widths.fold(1, usize::max);
        let grid_width = cell_width * window.size()[0] as usize;
        let titles = [escape(self.titles[0]), escape(self.titles[1]), "differences".into()];
        let pad = |side: usize, used: usize| " ".repeat(titles[side].width().max(grid_width) + 2 - used);
        let gutter = window.low[1].to_string().len().max((window.high[1] - 1).to_string().len());

        let heading: String =
            (0..3).map(|side| titles[side].clone() + &pad(side, titles[side].width())).collect();
        let mut text = format!("{:gutter$}  {}\n", "", heading.trim_end());
        for [_, y, z, w] in window.rows() {
            let mut line = format!("{y:gutter$}  ");
            for side in 0..3 {
                for cell in (window.low[0]..window.high[0]).map(|x| [x, y, z, w]) {
                    let character = character(side, cell);
                    let shown = format!("{character}{}", " ".repeat(cell_width - width_of(character)));
                    let style =
                        STYLES.get(side).filter(|_| (self.differs)(cell)).copied().unwrap_or_default();
                    line += &format!("{style}{shown}{style:#}");
                }
                line.push_str(&pad(side, grid_width));
            }
            text.extend([line.trim_end(), "\n"]);
        }
        text + &self.caption(window)
    }

    /// The part to show, which lies in the slice of the first difference.
    fn window(&self) -> Rect {
        let (mut window, whole) = (Rect::cell(self.first), self.whole.hull(&self.spread));
        for (axis, most) in MOST_CELLS.into_iter().enumerate() {
            let (start, end) = (whole.low[axis], whole.high[axis]);
            let near = (start.max(self.spread.low[axis] - MARGIN), end.min(self.spread.high[axis] + MARGIN));
            let (low, high) = if end - start <= most { (start, end) } else { near };
            window.low[axis] = (self.first[axis] - most / 2).min(high - most).max(low);
            window.high[axis] = high.min(window.low[axis] + most);
        }
        window
    }

    /// Says which part is shown, wherever the row numbers do not.
    fn caption(&self, window: Rect) -> String {
        let range = |rect: Rect, axis: usize| match (rect.low[axis], rect.high[axis] - 1) {
            (first, last) if first == last => first.to_string(),
            (first, last) => format!("{first}..{last}"),
        };
        let whole = self.whole.hull(&window);
        let facts = AXIS_NAMES.iter().enumerate().filter_map(|(axis, name)| {
            let (shown, all) = (range(window, axis), range(whole, axis));
            if shown != all {
                return Some(format!("{name} = {shown} of {all}"));
            }
            (axis != 1 && window.low[axis] != 0).then(|| format!("{name} = {shown}"))
        });
        let facts = facts.collect::<Vec<_>>().join(", ");
        if facts.is_empty() { facts } else { format!("showing {facts}\n") }
    }
}
