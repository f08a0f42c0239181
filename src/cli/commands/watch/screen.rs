//! The viewer's screen: a heading, the world, a side panel, plots of the measures and a line of keys.
//!
//! The areas are worked out here in integers. Ratatui's layout solver would link the maths library into every run.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect as Area;
use ratatui::style::{Color, Modifier, Style, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, Borders, Clear, Padding, Paragraph, Sparkline, Widget};

use super::dots::swatch;
use super::viewer::{KEYS, Viewer};
use crate::base::counted;
use crate::base::escape;
use crate::cli::support::remedy;
use crate::ir::{Role, SlotId, VarId};
use crate::ir::{Storage, Type};
use crate::run::value::Value;

const PANEL_COLUMNS: u16 = 24;
const PLOT_ROWS: u16 = 4;
const LEAST_PLOT_COLUMNS: u16 = 24;
const FOOTER: &str = " space play   . , step   ] [ speed   + - zoom   arrows move   ? keys   q quit";

pub fn draw(viewer: &mut Viewer, buffer: &mut Buffer) {
    let mut world = buffer.area;
    let footer = cut_bottom(&mut world, 1);
    let plot_rows = if world.height >= 4 * PLOT_ROWS { PLOT_ROWS } else { 0 };
    let plot = cut_bottom(&mut world, plot_rows);
    let (mut top, rows) = (world, world.height.saturating_sub(1));
    world = cut_bottom(&mut top, rows);
    let panel_columns = if world.width >= 2 * PANEL_COLUMNS { PANEL_COLUMNS } else { 0 };
    world.width -= panel_columns;
    let panel = Area { x: world.right(), width: panel_columns, ..world };

    viewer.camera.draw(&viewer.scene, viewer.has_colour, world, buffer);
    Paragraph::new(heading(viewer)).reversed().render(top, buffer);
    let border = Block::new().borders(Borders::LEFT).padding(Padding::left(1));
    Paragraph::new(facts(viewer, panel.height.into())).block(border).render(panel, buffer);
    draw_plots(viewer, plot, buffer);
    Paragraph::new(FOOTER).dim().render(footer, buffer);

    let below_heading = world.union(panel).union(plot);
    if viewer.shows_keys {
        let lines = KEYS.map(|(keys, action)| format!("{keys:<17}{action}"));
        draw_notice(" keys ", lines.into(), Style::new(), below_heading, buffer);
    } else if let Some(error) = viewer.load_error.as_ref().or(viewer.step_error.as_ref()) {
        let title = if viewer.load_error.is_some() { " not reloaded " } else { " stopped " };
        let style = if viewer.has_colour { Style::new().fg(Color::Red) } else { Style::new() };
        let lines = error.render(false, remedy::word).lines().map(Into::into).collect();
        draw_notice(title, lines, style, below_heading, buffer);
    }
}

/// Takes rows off the bottom of an area.
fn cut_bottom(area: &mut Area, rows: u16) -> Area {
    let height = rows.min(area.height);
    area.height -= height;
    Area { y: area.bottom(), height, ..*area }
}

fn heading(viewer: &Viewer) -> String {
    let scene = &viewer.scene;
    let zoom = match viewer.camera.side() {
        1 => String::new(),
        side => format!("   1:{side}"),
    };
    format!(
        " {}   step {}   population {}   {}   {}/s{zoom}",
        escape(&scene.world.rules.short_name()),
        scene.world.steps(),
        scene.population.map_or("infinite".into(), |count| count.to_string()),
        viewer.activity(),
        viewer.steps_a_second(),
    )
}

/// The layers of the cell under the cursor, the measures, the variables, and the legend.
fn facts(viewer: &Viewer, rows: usize) -> Vec<Line<'static>> {
    let (scene, cursor) = (&viewer.scene, viewer.camera.cursor);
    let (world, program) = (&scene.world, &scene.world.rules.program);
    let title = |text: String| Line::styled(text, Modifier::BOLD);
    let fact = |name: &str, value: Value| Line::from(escape(&format!("{name}: {value}")));
    let mut lines = vec![title(format!("cell {}", world.cell_name(cursor)))];

    // Where not all fit, the layers that hold something come first.
    let mut layers: Vec<SlotId> = program.layers().collect();
    if layers.len() >= rows {
        layers.sort_by_key(|&id| world.cell(id, cursor) == program.slot(id).blank());
    }
    lines.extend(layers.into_iter().take(rows).map(|id| {
        let slot = program.slot(id);
        fact(&slot.name, Value::of(&slot.ty, world.cell(id, cursor)))
    }));

    if !scene.measures.is_empty() {
        lines.extend([Line::default(), title("measures".into())]);
        lines.extend(scene.measures.iter().take(rows).map(|(name, value)| match value {
            Some(Value::Decimal(decimal)) => fact(name, Value::Text(briefly((*decimal).into()))),
            _ => fact(name, value.clone().unwrap_or(Value::Text("absent".into()))),
        }));
    }

    let vars = program.vars.iter().zip((0..).map(VarId)).skip(VarId::BUILT_IN);
    let mut vars = vars.filter(|(var, _)| var.role == Role::Declared).take(rows).peekable();
    if vars.peek().is_some() {
        lines.extend([Line::default(), title("variables".into())]);
        let value = |var: &Storage, id: VarId| match var.ty {
            Type::List(_) => Value::Text(counted(world.vars().items(id).len(), "item")),
            _ => Value::of(&var.ty, world.vars()[id.index()]),
        };
        lines.extend(vars.map(|(var, id)| fact(&var.name, value(var, id))));
    }

    lines.extend([Line::default(), title("legend".into())]);
    lines.extend(program.legend.iter().zip(&scene.palette.glyphs).take(rows).map(|(entry, &colour)| {
        let values = entry.values.iter().map(|&(id, value)| {
            let slot = program.slot(id);
            match Value::of(&slot.ty, value) {
                Value::Bool(true) => slot.name.clone(),
                value => format!("{} = {value}", slot.name),
            }
        });
        let meaning =
            if entry.values.is_empty() { "blank".into() } else { values.collect::<Vec<_>>().join(" ") };
        let (character, style) = swatch(entry.glyph.character, viewer.has_colour.then_some(colour), scene);
        let glyph = Span::styled(character.to_string(), style);
        Line::from(vec![glyph, format!(" {}", escape(&meaning)).into()])
    }));
    lines
}

/// As many of the readings as there is room for, side by side.
fn draw_plots(viewer: &Viewer, area: Area, buffer: &mut Buffer) {
    let names = viewer.scene.world.rules.reading_names();
    let count = usize::from(area.width / LEAST_PLOT_COLUMNS).clamp(1, names.len()) as u16;
    let (stride, gap) = (area.width / count, u16::from(count > 1));
    for (at, name) in (0..count).zip(&names) {
        draw_plot(
            viewer,
            (at.into(), name),
            Area { x: area.x + at * stride, width: stride - gap, ..area },
            buffer,
        );
    }
}

/// The bars span the range of the values shown, so that small changes can be seen.
fn draw_plot(viewer: &Viewer, (reading, name): (usize, &str), area: Area, buffer: &mut Buffer) {
    let samples = viewer.samples.range(viewer.samples.len().saturating_sub(area.width.into())..);
    let values = samples.clone().map(|(_, readings)| readings[reading]);
    let [least, most] = [f64::min, f64::max].map(|pick| values.clone().flatten().fold(f64::NAN, pick));
    let mut block = Block::new().borders(Borders::TOP);
    if let Some((first, _)) = samples.clone().next().filter(|_| !least.is_nan()) {
        let range = format!(" {} {} to {}", escape(name), briefly(least), briefly(most));
        let whole = format!("{range}, since step {first} ");
        block = block.title(if whole.chars().count() <= area.width.into() { whole } else { range + " " });
    }
    let eighths = 8 * u64::from(PLOT_ROWS - 1);
    let bar = |value: Option<f64>| {
        value.map_or(0, |value| 1 + ((value - least) * (eighths - 1) as f64 / (most - least)) as u64)
    };
    Sparkline::default().block(block).max(eighths).data(values.map(bar)).render(area, buffer);
}

/// A whole number in full, and any other to three digits.
fn briefly(number: f64) -> String {
    if number == number as i64 as f64 {
        return (number as i64).to_string();
    }
    format!("{:?}", format!("{number:.2e}").parse().unwrap_or(number))
}

/// A box at the bottom of an area, over whatever is there.
fn draw_notice(title: &str, lines: Vec<String>, border: Style, mut area: Area, buffer: &mut Buffer) {
    let block = Block::bordered().title(title).border_style(border).padding(Padding::horizontal(1));
    let width = usize::from(block.inner(area).width).max(1);
    let mut folded = Vec::new();
    for line in lines.iter().take(area.height.into()) {
        let characters: Vec<char> = line.chars().collect();
        folded.extend(characters.chunks(width).map(|part| Line::from(String::from_iter(part))));
    }
    let area = cut_bottom(&mut area, u16::try_from(folded.len() + 2).unwrap_or(u16::MAX));
    Clear.render(area, buffer);
    Paragraph::new(folded).block(block).render(area, buffer);
}
