//! Makes a world from an input. What fits the legend is a grid; the rest is a pattern only if it is marked as one.

use super::{RuleText, read_text};
use crate::api::world::{Start, World};
use crate::api::{Options, Rules};
use crate::base::{Budget, Diagnostic, Error, ErrorKind};
use crate::formats::golly::{self, Format, Pattern, Placed};
use crate::formats::grid_text;
use crate::formats::numbers::npy;
use crate::formats::picture::read::{is_png, read_png};
use crate::formats::rulestring::Bounds;
use crate::formats::save;
use crate::formats::stream::Stream;
use crate::grid::geometry::Grid;

/// As [`from_stream`]. Without a text, the world starts from the file's `input` block, or else blank.
pub fn from_text(rules: &Rules, text: Option<&str>, options: &Options) -> Result<World, Error> {
    let Some(text) = text else { return World::from_grid(rules, None, options) };
    from_stream(rules, Stream::open(text.as_bytes(), "<input>", &Budget::new(options.max_memory))?, options)
}

/// The set-up is still to run.
pub fn from_stream(rules: &Rules, mut stream: Stream, options: &Options) -> Result<World, Error> {
    if npy::is_npy(stream.head()) {
        return World::from_array(rules, npy::read(stream)?, options);
    } else if rules.program.sections.is_empty() && is_png(stream.head()) {
        return World::from_pixels(rules, read_png(stream, &rules.program)?, options);
    }
    let is_save = save::is_save(stream.head());
    if !is_save
        && rules.program.sections.is_empty()
        && let Some(format) = Format::of_stream(&stream)
        && !fits_legend(rules, &mut stream)
    {
        return from_pattern(rules, golly::read(stream, format)?, options);
    }
    let text = read_text(&mut stream, ErrorKind::Input)?;
    drop(stream);
    let rows = memchr::memchr_iter(b'\n', text.text.as_bytes()).count();
    Budget::new(options.max_memory).allows(text.text.len() as u64 + rows as u64 * grid_text::ROW_BYTES)?;
    if is_save {
        World::from_save(rules, &text, options)
    } else {
        World::from_grid(rules, Some(text), options)
    }
}

/// The start of the text nearly always settles this, so a huge pattern is not read into memory.
fn fits_legend(rules: &Rules, stream: &mut Stream) -> bool {
    let legend = grid_text::Legend::of(&rules.program);
    let could_fit =
        |character: char| character.is_whitespace() || ",;\"".contains(character) || legend.has(character);
    stream.head().utf8_chunks().all(|chunk| chunk.valid().chars().all(could_fit))
        && read_text(stream, ErrorKind::Input)
            .is_ok_and(|text| grid_text::read(&text, 0..text.text.len(), &legend).is_ok())
}

/// The set-up is still to run.
pub fn from_pattern(rules: &Rules, mut pattern: Pattern, options: &Options) -> Result<World, Error> {
    let bounds = pattern.rule.as_ref().and_then(|rule| Bounds::of_rule(rule.text()).ok()?);
    if rules.takes_grid && bounds.is_some_and(|bounds| bounds.is_bounded()) {
        let table = RuleText::generated(rules.short_name(), rules.source.text.clone());
        let rules = table.on_grid(bounds).compile(Vec::new())?;
        return from_pattern(&if options.is_traced { rules.traced(true)? } else { rules }, pattern, options);
    }
    let (program, bad_input) = (&rules.program, |fault| Error::of(ErrorKind::Input, fault));
    pattern.check_states(program.legend.len()).map_err(bad_input)?;
    let (step, named) = (pattern.generation, pattern.rule.clone());
    let tree = pattern.take_tree(program.shape, &Budget::new(options.max_memory))?;
    let Placed { states, grid, mut warnings } =
        pattern.place(program.shape, program.size).map_err(bad_input)?;
    if let Some(named) =
        named.filter(|named| rules.rulestring.is_none() && names_other_grid(named.text(), &grid))
    {
        let suffix = named.text().find(':').unwrap_or(0)..named.text().len();
        let warning = Diagnostic::warning("the pattern names a bounded grid, but runs on the rule file's")
            .with_place(named.place(suffix))
            .at(&rules.source, program.grid_span, "this grid is used");
        warnings.insert(0, warning);
    }
    let start =
        Start { states, tree, numbers: None, size: [grid.size[0], grid.size[1]], is_framed: false, step };
    let mut world = World::from_states(rules, Some(start), options)?;
    world.warnings.append(&mut warnings);
    Ok(world)
}

fn names_other_grid(rule: &str, grid: &Grid) -> bool {
    Bounds::of_rule(rule).ok().flatten().filter(Bounds::is_bounded).is_some_and(|bounds| {
        bounds.shape() != grid.shape || (0..2).any(|axis| ![0, grid.size[axis]].contains(&bounds.size[axis]))
    })
}
