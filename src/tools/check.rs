//! All that is wrong with a rule file short of running it, for `ca check` and for editors.

use serde_json::{Value, json};

use super::example;
use crate::api::{Options, Rules, World};
use crate::base::{Diagnostic, Error, Place, Remedy, Source};
use crate::lang::{Analysis, analyse, check};

/// The errors and warnings of a rule file's text, as the JSON that `ca check --json` prints.
///
/// ```
/// assert!(cellrule::tools::check("layer a\na = b").contains(r#""code":"unknown-name""#));
/// ```
pub fn check(text: &str) -> String {
    let (source, options) =
        (Source::of("<rules>", text), check::Options { lint: true, ..Default::default() });
    let found = all(&source, &analyse(&source, &options));
    let found: Vec<Value> =
        found.iter().map(|found| to_json(found, Some(&source), Remedy::to_string)).collect();
    json!({ "diagnostics": found }).to_string()
}

/// The warnings and the errors together, with no param set.
pub(crate) fn all(source: &Source, analysis: &Analysis) -> Vec<Diagnostic> {
    let errors = verdict(source, analysis, &[]).err().map(|error| error.diagnostics);
    warnings(analysis).iter().cloned().chain(errors.into_iter().flatten()).collect()
}

pub(crate) fn warnings(analysis: &Analysis) -> &[Diagnostic] {
    analysis.checked.as_ref().map_or(&[], |checked| &checked.warnings)
}

/// Fails if the analysis has errors, or else if the examples or the `input` block do.
pub(crate) fn verdict(
    source: &Source,
    analysis: &Analysis,
    settings: &[(String, String)],
) -> Result<(), Error> {
    let checked = analysis.checked.as_ref().map_err(|errors| Error::rules(errors.clone()))?;
    example::read(source)?;
    // An `input` block is read only when a world is made from it.
    if checked.program.input.is_some() {
        World::from_grid(&Rules::compile(source.clone(), settings.to_vec())?, None, &Options::default())?;
    }
    Ok(())
}

/// `source` is the file that it is about, if that could be read. `word` words a remedy.
pub(crate) fn to_json(
    diagnostic: &Diagnostic,
    source: Option<&Source>,
    word: fn(&Remedy) -> String,
) -> Value {
    let point = |place: Place| json!({ "line": place.line, "column": place.column });
    let at = |byte: u32| {
        source.map(|source| point(Place::of(source, crate::base::Span { start: byte, end: byte }, "")))
    };
    let place = |place: &Place| {
        let end = place.span.and_then(|span| at(span.end));
        json!({ "file": place.file, "start": point(place.clone()), "end": end, "label": place.label })
    };
    let fix = diagnostic
        .fix
        .as_ref()
        .map(|fix| json!({ "start": at(fix.span.start), "end": at(fix.span.end), "text": fix.text }));
    json!({
        "severity": if diagnostic.is_warning { "warning" } else { "error" },
        "code": diagnostic.code,
        "message": diagnostic.message,
        "places": diagnostic.places.iter().map(place).collect::<Vec<_>>(),
        "hints": diagnostic.advice(word).collect::<Vec<_>>(),
        "fix": fix,
    })
}
