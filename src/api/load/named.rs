//! Finds the rules that go by a name, in a pattern or on the command line, where the name is no file's.

use std::path::{Path, PathBuf};

use super::rules::{RuleText, has_rules_extension, read_rules};
use super::{known, open_file};
use crate::api::shipped::{self, Shipped};
use crate::base::{Budget, Diagnostic, Error, ErrorKind, Remedy, quote};
use crate::formats::excerpt::Excerpt;
use crate::formats::golly::Pattern;
use crate::formats::rulestring::{Bounds, Flaw, Rulestring};

/// The rule of a pattern that names none.
const DEFAULT_RULE: &str = "B3/S23";
/// The variable that lists the folders of Golly's `.rule` files.
const RULE_PATH: &str = "CA_RULE_PATH";
/// Endings by which Golly adds states to a rulestring, and which are not supported.
const OTHER_ENDINGS: [&str; 2] = ["Super", "Investigator"];

pub fn rulestring(text: &str) -> Result<RuleText, Error> {
    let flawed = |flaw: Flaw| flaw.within(&Excerpt::whole("rulestring", text));
    Ok(Rulestring::parse(text).map_err(|flaw| Error::of(ErrorKind::Rules, flawed(flaw)))?.into())
}

/// The rule that the pattern in the file `path` names: a table within it, a rule file beside it, a rulestring, a
/// shipped rule, or what [`elsewhere`] finds.
pub fn of_pattern(pattern: &Pattern, path: &Path, budget: &Budget) -> Result<RuleText, Error> {
    let bad_input = |error| Error::of(ErrorKind::Input, error);
    if let Some(error) = &pattern.rule_error {
        return Err(bad_input(error.clone()));
    }
    let Some(rule) = &pattern.rule else { return rulestring(DEFAULT_RULE) };
    let (text, name) = (rule.text(), without_grid(rule.text()));
    if let Some(table) = &pattern.table {
        let found = RuleText::of(table.clone())?;
        if found.name.as_deref() == Some(name) {
            return on_named_grid(found, rule, ErrorKind::Input);
        }
    }
    if let Some(beside) = files_beside(pattern, path).find(|file| file.is_file()) {
        return read_rules(&mut open_file(&beside, budget)?);
    }
    let flaw = match (Rulestring::parse(text), Shipped::named(name)) {
        (Ok(rulestring), _) => return Ok(rulestring.into()),
        (_, Some(shipped)) => return Ok(RuleText::file(shipped.source())),
        (Err(flaw), None) => flaw,
    };
    elsewhere(rule, path, ErrorKind::Input, budget)?
        .ok_or_else(|| bad_input(if is_slip(text) { flaw.within(rule) } else { missing(rule) }))
}

/// The rule files beside the file `path` that its pattern may name.
pub fn files_beside(pattern: &Pattern, path: &Path) -> impl Iterator<Item = PathBuf> {
    let rule = pattern.rule.as_ref().map_or("", Excerpt::text);
    let stems = [&pattern.rule_and_words, rule, without_grid(rule)].into_iter();
    stems.filter(|stem| !stem.contains(['/', '\\'])).map(|stem| path.with_file_name(rule_file_name(stem)))
}

/// Where a table may be, in the order in which it is looked for.
pub fn tables(name: &str, near: &Path) -> Vec<PathBuf> {
    let file = format!("{}.rule", name.replace(['/', '\\'], "_"));
    [near.with_file_name(&file)]
        .into_iter()
        .chain(rule_path().iter().map(|folder| folder.join(&file)))
        .collect()
}

/// The table `NAME.rule` beside the file `near` or in a folder of `CA_RULE_PATH`, or else the rules that are known
/// by the name. They run on the grid that follows the name, if one does.
pub fn elsewhere(
    rule: &Excerpt,
    near: &Path,
    kind: ErrorKind,
    budget: &Budget,
) -> Result<Option<RuleText>, Error> {
    let name = without_grid(rule.text());
    let found = match tables(name, near).into_iter().find(|table| table.is_file()) {
        Some(table) => {
            let found = read_rules(&mut open_file(&table, budget)?)?;
            Some(RuleText { name: found.name.is_some().then(|| name.to_owned()), ..found })
        }
        None => well_known(name).or_else(|| known::file_in(near.parent().unwrap_or(Path::new("")), name)),
    };
    found.map(|found| on_named_grid(found, rule, kind)).transpose()
}

/// The shipped rule or the rulestring that is known by this name.
pub fn well_known(name: &str) -> Option<RuleText> {
    match shipped::ALL.iter().find(|shipped| known::is_in(shipped.text, name)) {
        Some(shipped) => Some(RuleText::generated(name.to_owned(), shipped.source().text)),
        None => Some(Rulestring::named(name)?.into()),
    }
}

pub fn on_named_grid(found: RuleText, rule: &Excerpt, kind: ErrorKind) -> Result<RuleText, Error> {
    let bounds = Bounds::of_rule(rule.text()).map_err(|flaw| Error::of(kind, flaw.within(rule)))?;
    Ok(found.on_grid(bounds))
}

fn rule_path() -> Vec<PathBuf> {
    std::env::var_os(RULE_PATH).map_or(Vec::new(), |folders| std::env::split_paths(&folders).collect())
}

/// Whether a text that names nothing is more likely a mistyped rulestring than a name.
pub fn is_slip(text: &str) -> bool {
    let name = without_grid(text);
    name.is_empty()
        || (Rulestring::is_meant(text) && !has_other_ending(name) && !has_rules_extension(Path::new(name)))
}

fn has_other_ending(name: &str) -> bool {
    OTHER_ENDINGS.iter().any(|ending| name.ends_with(ending))
}

fn missing(rule: &Excerpt) -> Diagnostic {
    let name = without_grid(rule.text());
    let message = format!("{} is not a rulestring or a shipped rule, and no file states it", quote(name));
    let error = Diagnostic::error(message).with_place(rule.place(0..rule.text().len()));
    let error = error.with_hint(search_hint(name, "beside the pattern"));
    Diagnostic { remedy: Some(Remedy::NameRules(rule_file_name(name).into())), ..error }
}

/// Says where the table of this name was looked for.
pub fn search_hint(name: &str, first_place: &str) -> String {
    let table = quote(&format!("{name}.rule"));
    match rule_path().is_empty() {
        _ if has_other_ending(name) => "the endings `Super` and `Investigator` are not supported".to_owned(),
        true => {
            format!("there is no table {table} {first_place}, and `{RULE_PATH}` names no folders to look in")
        }
        false => format!("there is no table {table} {first_place} or in the folders of `{RULE_PATH}`"),
    }
}

fn rule_file_name(name: &str) -> String {
    if has_rules_extension(Path::new(name)) { name.to_owned() } else { format!("{name}.rules") }
}

pub fn without_grid(rule: &str) -> &str {
    rule.split(':').next().unwrap_or(rule).trim()
}
