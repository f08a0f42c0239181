//! Where a project comes from: the gallery, a rule file's examples, or a file that is dropped on the page.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Serialize;
use serde_json::{Value, json};

use super::project::{Project, budget, options};
use crate::api::shipped::{self, Shipped};
use crate::api::{World, load};
use crate::base::{Error, Source, quote};
use crate::formats::golly::{self, Format};
use crate::formats::stream::Stream;
use crate::formats::table;
use crate::lang::syntax::Text;
use crate::run::Discard;
use crate::tools::example;

/// A thumbnail shows a world after so many steps, if it starts by itself, and so is no small sample.
const THUMBNAIL_STEPS: u64 = 200;
const SAMPLE_STEPS: u64 = 3;

/// The input and the settings of an `example` block.
#[derive(Default, Serialize)]
pub struct Example {
    name: String,
    input: String,
    params: BTreeMap<String, String>,
    seed: String,
}

pub fn examples(source: &Source) -> Result<Vec<Example>, Error> {
    let plain = |example: example::Example| {
        let rows = example.input.iter().flatten();
        Example {
            input: rows.map(|row| Text::unescape(&source.text[row.span.range()]) + "\n").collect(),
            seed: example.seed.map_or(String::new(), |seed| seed.to_string()),
            params: example.settings.into_iter().collect(),
            name: example.name,
        }
    };
    Ok(example::read(source)?.into_iter().map(plain).collect())
}

/// The shipped rules in their groups.
pub fn gallery() -> Value {
    let heading =
        |rule: &Shipped| shipped::GROUPS.iter().find(|group| group.0 == rule.name).map(|group| group.1);
    let entry = |rule: &Shipped| json!({ "name": rule.name, "description": rule.description() });
    let groups = shipped::ALL.chunk_by(|_, next| heading(next).is_none());
    groups.map(|rules| json!({ "heading": heading(&rules[0]), "rules": rules.iter().map(entry).collect::<Value>() })).collect()
}

/// A shipped rule by itself if its world has something in it after a step, and otherwise with its largest example.
pub fn shipped(name: &str) -> Result<Project, Error> {
    let unknown =
        || shipped::suggest(Error::usage(format!("no shipped rule is named {}", quote(name))), name);
    let source = Shipped::named(name).ok_or_else(unknown)?.source();
    let alone = Project { name: name.into(), rules: source.text.clone(), ..Project::default() };
    let world = alone.start(&alone.rules()?.0, &options(), &mut Discard);
    let is_empty = |world: &World| matches!(world.population(), Ok(Some(0)));
    if world.is_ok_and(|mut world| !is_empty(&world) || (world.step(1).is_ok() && !is_empty(&world))) {
        return Ok(alone);
    }
    let example =
        examples(&source)?.into_iter().max_by_key(|example| example.input.len()).unwrap_or_default();
    Ok(Project {
        input: example.input.as_bytes().into(),
        params: example.params,
        seed: example.seed,
        ..alone
    })
}

pub fn thumbnail(name: &str) -> Result<Vec<u8>, Error> {
    let project = shipped(name)?;
    let mut world = project.start(&project.rules()?.0, &project.options()?, &mut Discard)?;
    let start = world.png(None)?;
    let steps = if project.input.is_empty() { THUMBNAIL_STEPS } else { SAMPLE_STEPS };
    Ok(if world.step(steps).is_ok() { world.png(None)? } else { start })
}

/// Whether a file holds rules, and their text; or else the rules that it names, if it is a pattern that names any.
pub fn recognise(name: &str, bytes: &[u8]) -> Result<Value, Error> {
    let mut stream = Stream::open(bytes, name, &budget())?;
    let ending = Path::new(name).extension().unwrap_or_default().to_ascii_lowercase();
    if ending == "rules" || ending == "rule" || table::is_table(stream.head()) {
        return Ok(json!({ "isInput": false, "rules": load::read_rules(&mut stream)?.source.text }));
    }
    // What is wrong with an input is told when a world is made from it.
    let pattern = Format::of_stream(&stream).and_then(|format| golly::read(stream, format).ok());
    let named = pattern.and_then(|pattern| {
        let rules = load::of_pattern(&pattern, Path::new(name), &budget()).ok()?;
        Some((pattern.rule.as_ref()?.text().to_owned(), rules.source.text))
    });
    let (named, rules) = named.unzip();
    Ok(json!({ "isInput": true, "named": named, "rules": rules }))
}

impl Project {
    /// For one whose input is text.
    pub fn to_json(&self) -> Value {
        let input = String::from_utf8_lossy(&self.input);
        json!({ "rules": self.rules, "input": input, "params": self.params, "seed": self.seed })
    }
}
