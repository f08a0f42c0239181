//! An open project's world, at whichever step the page asks for.

use std::path::Path;
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};
use web_time::Instant;

use super::project::{Project, budget};
use super::raster::{View, raster};
use super::trail::Trail;
use super::{Reply, word, worded};
use crate::api::load::PatternWriter;
use crate::api::world::in_memory;
use crate::api::{Options, World};
use crate::base::Error;
use crate::formats::picture::Palette;
use crate::grid::geometry::{Edge, Point};
use crate::ir::{Colour, VarId};
use crate::run::Discard;
use crate::run::value::Value as Shown;
use crate::tools::explain::{Explainer, Question};
use crate::tools::timeline::Timeline;

/// The page counts steps in JavaScript's numbers.
const LAST_STEP: u64 = (1 << 53) - 1;
/// The way to a distant step is measured about this often, for the plot.
const SAMPLES: u64 = 256;

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Export {
    Png,
    Gif { steps: u64, every: u64 },
    Rle,
    Save,
}

pub struct Stage {
    project: Project,
    options: Options,
    defaults: Vec<(String, String)>,
    first_step: u64,
    /// Each of its copies has the strokes of its own step.
    timeline: Timeline,
    /// Only a line has one.
    trail: Option<Trail>,
    /// How many steps are taken between looks at the clock.
    stride: u64,
}

impl Stage {
    pub fn open(project: Project) -> Result<Self, Error> {
        let ((rules, defaults), options) = (project.rules()?, project.options()?);
        let world = project.start(&rules, &options, &mut Discard)?;
        let first_step = world.steps();
        if first_step > LAST_STEP {
            return Err(Error::usage(format!(
                "the input is at step {first_step}, and the playground's last is {LAST_STEP}"
            )));
        }
        // A world that cannot be drawn must not replace one that can.
        world.frame()?;
        let trail = (world.grid().shape.dimensions == 1).then(Trail::default);
        Ok(Self { project, options, defaults, first_step, trail, timeline: Timeline::new(world), stride: 1 })
    }

    /// Takes over a project that differs only in strokes after the first step, and says whether this one does.
    pub fn repaint(&mut self, project: &Project) -> bool {
        let (old, new) = (&self.project.strokes, &project.strokes);
        let same = old.iter().zip(new).take_while(|(old, new)| old == new).count();
        let changed =
            old[same..].iter().chain(&new[same..]).map(|stroke| stroke.step).min().unwrap_or(u64::MAX);
        if changed <= self.first_step
            || (Project { strokes: new.clone(), ..self.project.clone() }) != *project
        {
            return false;
        }
        self.timeline.rewind(changed - 1);
        self.trail.iter_mut().for_each(|trail| trail.forget_from(changed));
        self.project = project.clone();
        true
    }

    /// What stays the same from step to step.
    pub fn describe(&self, is_continued: bool) -> Value {
        let world = self.timeline.now();
        let (program, shape, rule) = (&world.rules.program, world.grid().shape, world.rule_id(None).ok());
        let param = |((name, value), (_, default)): (&(String, String), &(String, String))| json!({ "name": name, "value": value, "default": default });
        let measures: Vec<&str> = program.measures.iter().map(|measure| measure.name.as_str()).collect();
        let warnings = world.warnings.iter().filter(|warning| !program.hazards.contains(warning)).cloned();
        let warnings = warnings.chain(rule.and_then(|rule| world.late_warning(rule)));
        json!({
            "firstStep": self.first_step,
            "isContinued": is_continued,
            "params": program.params.iter().zip(&self.defaults).map(param).collect::<Value>(),
            "seed": (world.vars()[VarId::SEED.index()] as u64).to_string(),
            "rules": program.steppable.iter().map(|id| program.rules[id.index()].name.as_str()).collect::<Value>(),
            "stepped": rule.map(|id| &program.rules[id.index()].name),
            "dimensions": shape.dimensions,
            "isEndless": shape.edges.map(|edge| edge == Edge::Endless),
            "legend": (0..program.legend.len()).map(|state| self.meaning(state)).collect::<Value>(),
            "measures": if measures.is_empty() { vec!["population"] } else { measures },
            "warnings": warnings.map(|warning| warning.render(false, word)).collect::<Value>(),
        })
    }

    /// What an entry of the legend sets, in a few words.
    fn meaning(&self, state: usize) -> String {
        let program = &self.timeline.now().rules.program;
        let words = program.legend[state].values.iter().filter_map(|&(slot, value)| {
            let name = &program.slot(slot).name;
            match Shown::of(&program.slot(slot).ty, value) {
                Shown::Bool(is_set) => is_set.then(|| name.clone()),
                Shown::Name(variant) => Some(variant),
                number => Some(format!("{name} {number}")),
            }
        });
        words.reduce(|all, word| format!("{all}, {word}")).unwrap_or_else(|| "blank".into())
    }

    /// Goes towards a step for about `patience` milliseconds, and shows the world that it has reached.
    pub fn seek(&mut self, step: u64, patience: u64, view: &View) -> Result<Reply, Error> {
        let (mut samples, wanted) = (Vec::new(), step.clamp(self.first_step, LAST_STEP));
        let failure = self.approach(wanted, Duration::from_millis(patience), &mut samples).err();
        let world = self.timeline.now();
        let mut frame = world.frame()?;
        let weight = frame.bytes().saturating_mul(world.rules.program.layers().count() as u64);
        self.trail.iter().for_each(|trail| trail.draw_above(&mut frame, world.steps()));
        let (palette, Reply { json: raster, bytes }) =
            (Palette::of(&frame), raster(&frame, view, &world.budget)?);
        let packed = |[red, green, blue]: Colour| u32::from_be_bytes([0, red, green, blue]);
        let json = json!({
            "step": world.steps(),
            "failure": failure.as_ref().map(worded),
            "samples": samples,
            "bounds": { "low": frame.bounds.low, "high": frame.bounds.high },
            "characters": frame.glyphs.iter().map(|glyph| glyph.character).collect::<String>(),
            "colours": palette.glyphs.into_iter().map(packed).collect::<Value>(),
            "isColoured": frame.glyphs.iter().map(|glyph| glyph.colour.is_some()).collect::<Value>(),
            "background": frame.cells.background(),
            "raster": raster,
        });
        self.timeline.weigh(weight);
        Ok(Reply { json, bytes })
    }

    fn approach(
        &mut self,
        mut wanted: u64,
        patience: Duration,
        samples: &mut Vec<Value>,
    ) -> Result<(), Error> {
        // From this step on, each is taken by itself and drawn.
        let trail_start = self.trail.as_ref().map(|_| Trail::start(wanted).max(self.first_step));
        let gap = self.trail.as_ref().zip(trail_start).and_then(|(trail, start)| trail.gap(start..wanted));
        self.timeline.rewind(gap.unwrap_or(wanted));
        // The page keeps its samples from before the first of these.
        if self.timeline.now().steps() == self.first_step || self.timeline.now().steps() == wanted {
            samples.push(self.sample()?);
        }
        let (began, mut outcome) = (Instant::now(), Ok(()));
        let longest = ((wanted - self.first_step) / SAMPLES).max(1);
        while let step = self.timeline.now().steps()
            && step < wanted
        {
            let is_trailing = trail_start.is_some_and(|start| step >= start);
            if let Some(trail) = self.trail.as_mut().filter(|_| is_trailing) {
                trail.add(self.timeline.now())?;
            }
            let stops = self.project.strokes.iter().map(|stroke| stroke.step).chain(trail_start);
            let room =
                if is_trailing { 1 } else { stops.filter(|&at| at > step).fold(wanted, u64::min) - step };
            let (steps, before) = (room.min(self.stride).min(longest), began.elapsed());
            if let Err((error, reached)) = self.timeline.advance(steps) {
                (wanted, outcome) = (reached.min(step + steps - 1), Err(error));
                continue;
            }
            self.project.paint(self.timeline.now_mut())?;
            samples.push(self.sample()?);
            let is_quick = began.elapsed() - before < patience / 2;
            self.stride = if is_quick { self.stride.max(2 * steps) } else { steps.div_ceil(2) };
            if began.elapsed() >= patience && !is_trailing {
                break;
            }
        }
        outcome
    }

    /// The step, and then each measure, or the population if there are none.
    fn sample(&self) -> Result<Value, Error> {
        let world = self.timeline.now();
        let mut values: Vec<_> = world.measures()?.into_iter().map(|(_, value)| value?.as_f64()).collect();
        if values.is_empty() {
            values.push(world.wide_population()?.map(|population| population as f64));
        }
        Ok([Some(world.steps() as f64)].into_iter().chain(values).collect())
    }

    /// What a cell does in the next step or, if there is no rule to step, in the top-level statements.
    pub fn explain(&self, cell: Point) -> Result<Value, Error> {
        let (world, options) = (self.timeline.now(), &self.options);
        let (rules, mut explainer) =
            (world.rules.traced(true)?, Explainer::new(Question { cell, ..Default::default() }, options));
        let traced = match rules.program.steppable[..] {
            [] => self.project.start(&rules, options, &mut explainer),
            _ => World::blank(&rules, world.grid(), options).and_then(|mut traced| {
                traced.rule.clone_from(&world.rule);
                traced.copy_from(world).map(|()| traced)
            }),
        };
        let failure = traced.and_then(|traced| explainer.follow(traced)).err();
        Ok(json!(
            format!(
                "{explainer}{}",
                failure.as_ref().map_or(String::new(), |error| format!("\n{}", worded(error)))
            )
            .trim()
        ))
    }

    /// The file, with a warning if it loses something.
    pub fn export(&self, format: Export) -> Result<Reply, Error> {
        let (world, mut warning) = (self.timeline.now(), None);
        let bytes = match format {
            Export::Png => world.png(None)?,
            Export::Gif { steps, every } => world.clone().gif(steps, every, None)?,
            Export::Save => world.save()?.into_bytes(),
            Export::Rle => {
                let writer =
                    PatternWriter::for_file(Path::new("world.rle"))?.expect("RLE is a kind of pattern");
                warning = writer.loss(world).map(|loss| loss.render(false, word));
                in_memory(|out| writer.write(world, &budget(), out))?
            }
        };
        Ok(Reply { json: json!({ "warning": warning }), bytes })
    }
}
