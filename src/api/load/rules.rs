//! Finds the rule file that an argument, or a pattern, names.

use std::path::{Path, PathBuf};

use super::{folder, is_binary, is_stdin, open_file, read_text, suggest_file};
use crate::api::Rules;
use crate::api::shipped::{self, Shipped};
use crate::base::{Budget, Diagnostic, Error, ErrorKind, Remedy, Source, quote};
use crate::formats::excerpt::Excerpt;
use crate::formats::golly::{self, Format, Pattern};
use crate::formats::rulestring::Rulestring;
use crate::formats::save;
use crate::formats::sniff;
use crate::formats::stream::Stream;

/// No rule file within the limits of the language needs to be longer.
const MOST_RULE_FILE_BYTES: usize = 64 << 20;
/// The rule of a pattern that names none.
const DEFAULT_RULE: &str = "B3/S23";
/// Endings by which Golly adds states to a rulestring, to mark where cells have been.
const MARKER_ENDINGS: [&str; 3] = ["History", "Super", "Investigator"];

/// Rules that are still to be checked.
pub enum RuleText {
    File(Source),
    Rulestring(Box<Rulestring>),
}

impl RuleText {
    pub fn source(self) -> Source {
        match self {
            Self::File(source) => source,
            Self::Rulestring(rulestring) => rulestring.source(),
        }
    }

    pub fn compile(self, settings: Vec<(String, String)>) -> Result<Rules, Error> {
        let rulestring = if let Self::Rulestring(it) = &self { Some(it.to_string()) } else { None };
        Ok(Rules { rulestring, ..Rules::compile(self.source(), settings)? })
    }
}

/// The rule file that RULES names: a file, else a shipped rule, else a rulestring. A pattern gives its own rule.
pub fn rule_source(argument: &Path) -> Result<Source, Error> {
    Ok(find(argument, true, &Budget::default())?.0.source())
}

pub fn rulestring(text: &str) -> Result<RuleText, Error> {
    parse(&Excerpt::whole("rulestring", text), ErrorKind::Rules)
}

/// As [`rule_source`], with the pattern if RULES is one. It can be only if it `is_alone`.
pub fn find(path: &Path, is_alone: bool, budget: &Budget) -> Result<(RuleText, Option<Pattern>), Error> {
    let name = path.to_string_lossy();
    let is_file_name = is_stdin(path) || has_rules_extension(path) || Format::of_extension(&name).is_some();
    if !is_file_name && !path.metadata().is_ok_and(|found| !found.is_dir()) {
        return Ok((without_file(path)?, None));
    }
    let mut stream = open_file(path, budget)?;
    if save::is_save(stream.head()) {
        let message = format!("{} is a save, so it needs the rules that wrote it", quote(&name));
        return Err(Error::usage(message).with_remedy(Remedy::RulesFirst));
    }
    match Format::of_stream(&stream).filter(|_| !has_rules_extension(path)) {
        None => Ok((RuleText::File(read_rules(&mut stream)?), None)),
        Some(format) if is_alone => {
            let pattern = golly::read(stream, format)?;
            Ok((named_by(&pattern, path, budget)?, Some(pattern)))
        }
        Some(_) => Err(Error::usage(format!("{} is a pattern, so it takes no input", quote(&name)))
            .with_remedy(Remedy::RulesFirst)),
    }
}

pub fn read_rules(stream: &mut Stream) -> Result<Source, Error> {
    let name = stream.name.clone();
    if !is_binary(stream) && stream.is_longer_than(MOST_RULE_FILE_BYTES)? {
        let message =
            format!("{name} has more than {MOST_RULE_FILE_BYTES} bytes, the maximum for a rule file");
        return Err(Error::new(ErrorKind::Rules, message));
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
        _ => Ok(source),
    }
}

/// Whether an argument is plainly meant as RULES.
pub(super) fn names_rules(argument: &Path) -> bool {
    has_rules_extension(argument) || (!argument.exists() && without_file(argument).is_ok())
}

fn has_rules_extension(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("rules"))
}

fn without_file(argument: &Path) -> Result<RuleText, Error> {
    let text = argument.to_string_lossy();
    if let Some(shipped) = Shipped::named(&text) {
        return Ok(RuleText::File(shipped.source()));
    }
    rulestring(&text).map_err(|error| {
        let ending = argument.extension().map(|ending| ending.as_encoded_bytes());
        let has_extension = ending.is_some_and(|ending| ending.iter().all(u8::is_ascii_alphabetic));
        let message = format!("{} is not a file, a shipped rule or a rulestring", quote(&text));
        match folder(argument) {
            Some(folder) => folder,
            None if !has_extension && (Rulestring::is_meant(&text) || has_marker(&text)) => error,
            None => shipped::suggest(suggest_file(Error::usage(message), argument), &text),
        }
    })
}

/// The rule that the pattern in the file `path` names: a rule file beside it, else a rulestring, else a
/// shipped rule.
fn named_by(pattern: &Pattern, path: &Path, budget: &Budget) -> Result<RuleText, Error> {
    let Some(rule) = &pattern.rule else { return rulestring(DEFAULT_RULE) };
    if let Some(beside) = files_beside(rule.text(), path).into_iter().find(|file| file.is_file()) {
        return read_rules(&mut open_file(&beside, budget)?).map(RuleText::File);
    }
    let shipped = || Shipped::named(without_grid(rule.text())).map(|it| RuleText::File(it.source()));
    parse(rule, ErrorKind::Input).or_else(|error| shipped().ok_or(error))
}

/// The rule files that RULES would name if they existed, if it is a pattern's file.
pub fn files_named_by(path: &Path) -> Option<Vec<PathBuf>> {
    let stream =
        open_file(Some(path).filter(|path| path.is_file() && !is_stdin(path))?, &Budget::default()).ok()?;
    let format = Format::of_stream(&stream).filter(|_| !has_rules_extension(path))?;
    Some(files_beside(golly::read(stream, format).ok()?.rule?.text(), path))
}

fn files_beside(rule: &str, pattern: &Path) -> Vec<PathBuf> {
    let stems = [rule, without_grid(rule)].into_iter().filter(|stem| !stem.contains(['/', '\\']));
    stems.map(|stem| pattern.with_file_name(rule_file_name(stem))).collect()
}

fn rule_file_name(name: &str) -> String {
    if has_rules_extension(Path::new(name)) { name.to_owned() } else { format!("{name}.rules") }
}

fn without_grid(rule: &str) -> &str {
    rule.split(':').next().unwrap_or(rule).trim()
}

fn has_marker(rule: &str) -> bool {
    MARKER_ENDINGS.iter().any(|ending| without_grid(rule).ends_with(ending))
}

fn parse(rule: &Excerpt, kind: ErrorKind) -> Result<RuleText, Error> {
    let (text, name) = (rule.text(), without_grid(rule.text()));
    let is_meant = Rulestring::is_meant(text) && !has_marker(text) && !has_rules_extension(Path::new(name));
    let error = match Rulestring::parse(text) {
        Ok(rulestring) => return Ok(RuleText::Rulestring(rulestring.into())),
        Err(flaw) if name.is_empty() || is_meant => flaw.within(rule),
        Err(_) => {
            let message =
                format!("{} is not a rulestring, and Golly's `.rule` tables are not supported", quote(name));
            let error = Diagnostic::error(message).with_place(rule.place(0..text.len()));
            match kind {
                ErrorKind::Input => {
                    Diagnostic { remedy: Some(Remedy::NameRules(rule_file_name(name).into())), ..error }
                }
                _ => error.with_hint("write the rule as a rule file, or use a rulestring such as `B3/S23`"),
            }
        }
    };
    Err(Error::of(kind, error))
}
