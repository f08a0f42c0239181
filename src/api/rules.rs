//! A checked rule file, from which worlds are made.

use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use super::{Options, World, load};
use crate::base::{Budget, Error, Source, quote, suggestion};
use crate::formats::stream::Stream;
use crate::grid::array::Array;
use crate::ir::{Program, RuleId};
use crate::lang::{analyse, check};
use crate::run::Discard;

/// A rule file that has been read and checked. Cloning it is cheap.
///
/// It serialises with its text and its params, so that another process can run it without the file.
#[derive(Clone)]
pub struct Rules {
    pub(crate) source: Arc<Source>,
    /// What the source was generated from, if it was.
    pub(crate) rulestring: Option<String>,
    /// Whether the rules say nothing of a grid, so that they take the one that a pattern names.
    pub(crate) takes_grid: bool,
    pub(crate) program: Arc<Program>,
    /// The params that have been set, with their values.
    pub(crate) settings: Vec<(String, String)>,
}

impl Rules {
    /// Checks the text of a rule file, or of a `.rule` table of Golly's.
    pub fn parse(text: &str) -> Result<Self, Error> {
        load::RuleText::of(Source::of("<rules>", text))?.compile(Vec::new())
    }

    /// Reads and checks a rule file or a table.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        load::read_rules(&mut load::open_file(path.as_ref(), &Budget::default())?)?.compile(Vec::new())
    }

    /// What messages call them: a file's path, a shipped rule's name or a rulestring.
    pub fn name(&self) -> &str {
        self.rulestring.as_deref().unwrap_or(&self.source.name)
    }

    /// The text of the rule file, which for a rulestring or a table is what `ca show` prints.
    pub fn text(&self) -> &str {
        &self.source.text
    }

    /// Each `param`, with the value in force as `--set` would spell it.
    pub fn params(&self) -> &[(String, String)] {
        &self.program.params
    }

    /// The rules that a rulestring states, such as `B36/S23` or `345/2/4:T80,40`.
    pub fn from_rulestring(rulestring: &str) -> Result<Self, Error> {
        load::rulestring(rulestring)?.compile(Vec::new())
    }

    /// The same rules with a `param` set, as `--set` would.
    pub fn with_param(&self, name: &str, value: impl ToString) -> Result<Self, Error> {
        self.with_params(vec![(name.to_owned(), value.to_string())])
    }

    /// The same rules with several params set at once, so that they are checked only together.
    pub fn with_params(&self, params: Vec<(String, String)>) -> Result<Self, Error> {
        let is_kept = |(name, _): &&(String, String)| params.iter().all(|(other, _)| other != name);
        self.with_settings(self.settings.iter().filter(is_kept).chain(&params).cloned().collect())
    }

    /// A world that starts from the text of a grid or a pattern, with the file's set-up carried out. The text of
    /// a [save](World::save) continues where that left off.
    pub fn world(&self, input: &str) -> Result<World, Error> {
        self.world_with(Some(input), &Options::default())
    }

    /// A world with options. Without an input it starts from the file's `input` block, or else blank.
    pub fn world_with(&self, input: Option<&str>, options: &Options) -> Result<World, Error> {
        load::from_text(self, input, options)?.set_up(&mut Discard)
    }

    /// A world from the bytes of a file, which may be gzipped or in UTF-16, a PNG picture or a `.npy` array. A pattern
    /// is read a piece at a time.
    pub fn read_world(&self, input: impl Read, options: &Options) -> Result<World, Error> {
        self.read_world_as("<input>", input, options)
    }

    /// As [`Self::read_world`], for a file of this name, which messages give and whose ending may tell its format.
    pub fn read_world_as(&self, name: &str, input: impl Read, options: &Options) -> Result<World, Error> {
        let stream = Stream::open(input, name, &Budget::new(options.max_memory))?;
        load::from_stream(self, stream, options)?.set_up(&mut Discard)
    }

    /// A world whose input is an array. It fills the first layer, and sizes a grid that has no size.
    pub fn world_from(&self, array: Array, options: &Options) -> Result<World, Error> {
        World::from_array(self, array, options)?.set_up(&mut Discard)
    }

    /// Checks a rule file with its params set.
    pub(crate) fn compile(source: Source, settings: Vec<(String, String)>) -> Result<Self, Error> {
        Self::check(Arc::new(source), check::Options { settings, ..Default::default() })
    }

    pub(crate) fn with_settings(&self, settings: Vec<(String, String)>) -> Result<Self, Error> {
        self.again(check::Options { settings, ..Default::default() })
    }

    /// The same rules, with or without a note before each statement. Their slots and variables are the same.
    pub(crate) fn traced(&self, trace: bool) -> Result<Self, Error> {
        self.again(check::Options { settings: self.settings.clone(), trace, ..Default::default() })
    }

    fn again(&self, options: check::Options) -> Result<Self, Error> {
        Ok(Self {
            rulestring: self.rulestring.clone(),
            takes_grid: self.takes_grid,
            ..Self::check(self.source.clone(), options)?
        })
    }

    fn check(source: Arc<Source>, options: check::Options) -> Result<Self, Error> {
        let program = Arc::new(analyse(&source, &options).checked.map_err(Error::rules)?.program);
        Ok(Self { source, rulestring: None, takes_grid: false, program, settings: options.settings })
    }

    /// The rulestring, or the rule file's name without its folder.
    pub(crate) fn short_name(&self) -> String {
        let file = self.source.name.rsplit(std::path::is_separator).next().unwrap_or_default();
        self.rulestring.as_deref().unwrap_or(file.trim_matches(['<', '>'])).into()
    }

    /// What a series records: the measures, or else the population.
    pub(crate) fn reading_names(&self) -> Vec<String> {
        let names = self.program.measures.iter().map(|measure| measure.name.clone());
        names.chain(self.program.measures.is_empty().then(|| "population".into())).collect()
    }

    /// The named rule, or else the first.
    pub(crate) fn rule(&self, name: Option<&str>) -> Result<RuleId, Error> {
        let rules =
            || self.program.steppable.iter().map(|&id| (id, self.program.rules[id.index()].name.as_str()));
        if let Some((id, _)) = rules().find(|&(_, other)| name.is_none_or(|name| name == other)) {
            return Ok(id);
        }
        let (file, names) = (quote(&self.source.name), || rules().map(|(_, name)| name));
        let (Some(name), Some(_)) = (name, names().next()) else {
            return Err(Error::usage(format!("{file} has no rule to step")));
        };
        let hint = suggestion(name, names())
            .unwrap_or_else(|| format!("it has {}", names().map(quote).collect::<Vec<_>>().join(", ")));
        Err(Error::usage(format!("{file} has no rule named {}", quote(name))).with_hint(hint))
    }
}

/// The source's name and text, the rulestring, whether they take a pattern's grid, and the settings.
type Recipe = (String, String, Option<String>, bool, Vec<(String, String)>);

impl serde::Serialize for Rules {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Source { name, text } = &*self.source;
        (name, text, &self.rulestring, self.takes_grid, &self.settings).serialize(serializer)
    }
}

impl<'de> serde::Deserialize<'de> for Rules {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (name, text, rulestring, takes_grid, settings) = Recipe::deserialize(deserializer)?;
        let rules = Self::compile(Source::of(&name, &text), settings).map_err(serde::de::Error::custom)?;
        Ok(Self { rulestring, takes_grid, ..rules })
    }
}

impl std::fmt::Debug for Rules {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Rules").field("name", &self.source.name).finish_non_exhaustive()
    }
}
