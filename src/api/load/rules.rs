//! Finds the rule file that an argument, or a pattern, names.

use std::path::{Path, PathBuf};

use super::{folder, is_binary, is_stdin, named, open_file, read_text, suggest_file};
use crate::api::Rules;
use crate::api::shipped::{self, Shipped};
use crate::base::{Budget, Error, ErrorKind, Remedy, Source, quote};
use crate::formats::excerpt::Excerpt;
use crate::formats::golly::{self, Format, Pattern};
use crate::formats::rulestring::{Bounds, Rulestring};
use crate::formats::save;
use crate::formats::sniff;
use crate::formats::stream::{HEAD_BYTES, Stream};
use crate::formats::table;

/// No rule file within the limits of the language needs to be longer.
const MOST_RULE_FILE_BYTES: usize = 64 << 20;

/// Rules that are still to be checked.
pub struct RuleText {
    pub source: Source,
    /// The rulestring or the table that the source was generated from, with its grid.
    pub name: Option<String>,
    /// Whether the rules say nothing of a grid, so that they take the one that a pattern names.
    pub takes_grid: bool,
}

impl RuleText {
    pub fn file(source: Source) -> Self {
        Self { source, name: None, takes_grid: false }
    }

    /// A rule file or a table, whichever the text is.
    pub fn of(source: Source) -> Result<Self, Error> {
        if !table::is_table(&source.text.as_bytes()[..source.text.len().min(HEAD_BYTES)]) {
            return Ok(Self::file(source));
        }
        let table = table::read(&source).map_err(|error| Error::of(ErrorKind::Rules, error))?;
        Ok(Self { takes_grid: true, ..Self::generated(table.name, table.text) })
    }

    pub fn generated(name: String, text: String) -> Self {
        Self { source: Source { name: format!("<{name}>"), text }, name: Some(name), takes_grid: false }
    }

    /// Rules for a plane that go by a name, on a bounded grid.
    pub fn on_grid(self, bounds: Option<Bounds>) -> Self {
        let (Some(name), Some(bounds)) = (&self.name, bounds.filter(Bounds::is_bounded)) else { return self };
        let grid = format!("\ngrid {}\n", bounds.statement());
        Self::generated(format!("{name}:{bounds}"), self.source.text.replacen("\ngrid plane\n", &grid, 1))
    }

    pub fn compile(self, settings: Vec<(String, String)>) -> Result<Rules, Error> {
        Ok(Rules {
            rulestring: self.name,
            takes_grid: self.takes_grid,
            ..Rules::compile(self.source, settings)?
        })
    }
}

impl From<Rulestring> for RuleText {
    fn from(rulestring: Rulestring) -> Self {
        Self::generated(rulestring.to_string(), rulestring.rule_file())
    }
}

/// The rule file that RULES names: a file, else a shipped rule, else a rulestring. A pattern gives its own rule.
pub fn rule_source(argument: &Path) -> Result<Source, Error> {
    Ok(find(argument, true, &Budget::default())?.0.source)
}

/// As [`rule_source`], with the pattern if RULES is one. It can be only if it `is_alone`.
pub fn find(path: &Path, is_alone: bool, budget: &Budget) -> Result<(RuleText, Option<Pattern>), Error> {
    let name = path.to_string_lossy();
    let is_file_name = is_stdin(path)
        || has_table_extension(path)
        || has_rules_extension(path)
        || Format::of_extension(&name).is_some();
    if !is_file_name && !path.metadata().is_ok_and(|found| !found.is_dir()) {
        return Ok((without_file(path, budget)?, None));
    }
    let mut stream = open_file(path, budget)?;
    if save::is_save(stream.head()) {
        let message = format!("{} is a save, so it needs the rules that wrote it", quote(&name));
        return Err(Error::usage(message).with_remedy(Remedy::RulesFirst));
    }
    match Format::of_stream(&stream).filter(|_| !has_rules_extension(path) && !table::is_table(stream.head()))
    {
        None => Ok((read_rules(&mut stream)?, None)),
        Some(format) if is_alone => {
            let pattern = golly::read(stream, format)?;
            Ok((named::of_pattern(&pattern, path, budget)?, Some(pattern)))
        }
        Some(_) => Err(Error::usage(format!("{} is a pattern, so it takes no input", quote(&name)))
            .with_remedy(Remedy::RulesFirst)),
    }
}

pub fn read_rules(stream: &mut Stream) -> Result<RuleText, Error> {
    let name = stream.name.clone();
    if !is_binary(stream) && stream.is_longer_than(MOST_RULE_FILE_BYTES)? {
        let message =
            format!("{name} has more than {MOST_RULE_FILE_BYTES} bytes, the maximum for a rule file");
        return Err(Error::new(ErrorKind::Rules, message));
    }
    // The comments of old tables are in all sorts of encodings.
    if table::is_table(stream.head()) {
        return RuleText::of(Source::of(&name, &String::from_utf8_lossy(stream.read_all()?)));
    }
    let source = read_text(stream, ErrorKind::Rules)?;
    if source.text.trim().is_empty() {
        let error = Error::new(ErrorKind::Rules, format!("{name} is empty"));
        return Err(error.with_remedy(Remedy::StartFromShipped));
    }
    let first = source.text.trim_start().lines().next().filter(|line| !line.starts_with('#'));
    match first.and_then(|line| sniff::recognise(line, "rule file")) {
        Some((kind, hint)) if crate::lang::syntax::parse(&source).is_err() => {
            Err(Error::new(ErrorKind::Rules, format!("{name} is {kind}, not a rule file")).with_hint(hint))
        }
        _ => Ok(RuleText::file(source)),
    }
}

/// Whether an argument is plainly meant as RULES.
pub(super) fn names_rules(argument: &Path) -> bool {
    has_rules_extension(argument)
        || has_table_extension(argument)
        || (!argument.exists() && without_file(argument, &Budget::default()).is_ok())
}

fn has_table_extension(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("rule"))
}

pub(super) fn has_rules_extension(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("rules"))
}

/// A shipped rule, a rulestring, a table's file with a grid after it, or another name for rules.
fn without_file(argument: &Path, budget: &Budget) -> Result<RuleText, Error> {
    let text = argument.to_string_lossy();
    let error = match (Shipped::named(&text), named::rulestring(&text)) {
        (Some(shipped), _) => return Ok(RuleText::file(shipped.source())),
        (None, Ok(rulestring)) => return Ok(rulestring),
        (None, Err(error)) => error,
    };
    let (rule, name) = (Excerpt::whole("rulestring", &text), named::without_grid(&text));
    if has_table_extension(Path::new(name)) {
        let table = read_rules(&mut open_file(Path::new(name), budget)?)?;
        return named::on_named_grid(table, &rule, ErrorKind::Rules);
    }
    named::elsewhere(&rule, Path::new(""), ErrorKind::Rules, budget)?.ok_or_else(|| {
        let ending = argument.extension().map(|ending| ending.as_encoded_bytes());
        let has_extension = ending.is_some_and(|ending| ending.iter().all(u8::is_ascii_alphabetic));
        let mut unknown =
            Error::usage(format!("{} is not a file, a shipped rule or a rulestring", quote(&text)));
        // Golly's rules have capitals, and the shipped ones do not.
        if !has_extension && name.starts_with(char::is_uppercase) {
            unknown = unknown.with_hint(named::search_hint(name, "here"));
        }
        match folder(argument) {
            Some(folder) => folder,
            None if !has_extension && named::is_slip(&text) => error,
            None => shipped::suggest(suggest_file(unknown, argument), &text),
        }
    })
}

/// The rule files and the table that RULES would name if they existed, if it is a pattern's file.
pub fn files_named_by(path: &Path) -> Option<Vec<PathBuf>> {
    let stream =
        open_file(Some(path).filter(|path| path.is_file() && !is_stdin(path))?, &Budget::default()).ok()?;
    let format = Format::of_stream(&stream).filter(|_| !has_rules_extension(path))?;
    let pattern = golly::read(stream, format).ok()?;
    let tables = named::tables(named::without_grid(pattern.rule.as_ref()?.text()), path);
    Some(named::files_beside(&pattern, path).chain(tables).collect())
}
