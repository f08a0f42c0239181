//! The `example` blocks of a rule file: what each expects, and what the rules make of it.
//!
//! [`read`] takes the examples from the syntax tree, [`Example::run`] finds where one is wrong, and [`update`] gives
//! the file's text with the expectations put right.

mod run;
mod update;

pub use self::run::{Mismatch, Outcome};
pub use self::update::update;
use crate::api::{Options, Rules};
use crate::base::{Diagnostic, Error, ErrorKind, Source, Span, quote};
use crate::ir::Row;
use crate::lang::syntax::{self, ExampleEntry, Expr, ExprKind, Picture, StmtKind};

#[derive(Default)]
pub struct Example {
    /// Its title or its number, as a message names it.
    pub name: String,
    pub span: Span,
    pub settings: Vec<(String, String)>,
    pub seed: Option<u64>,
    pub input: Option<Vec<Row>>,
    /// In the order of their numbers.
    steps: Vec<Step>,
    reports: Vec<Report>,
}

/// The rows that are expected after so many steps.
pub struct Step {
    pub number: u64,
    pub picture: Picture,
    pub span: Span,
}

/// A report that is expected. Its name and value are as `ca run` would print them.
pub struct Report {
    pub name: String,
    pub value: String,
    pub span: Span,
    pub value_span: Span,
}

/// Runs the `example` blocks of some rules, and says how many there are. The error has all that does not hold.
pub fn test_examples(rules: &Rules, options: &Options) -> Result<usize, Error> {
    let (examples, mut faults) = (read(&rules.source)?, Vec::new());
    for example in &examples {
        let outcome = example.run(rules, options);
        faults.extend(outcome.mismatches.iter().map(|it| example.fault(&rules.source, &outcome, it, "")));
        faults.extend(outcome.error.into_iter().flat_map(|error| error.diagnostics));
    }
    if faults.is_empty() { Ok(examples.len()) } else { Err(Error::all(ErrorKind::Run, faults)) }
}

/// The text of some rules, with what their examples expect rewritten to match what they do.
pub fn update_examples(rules: &Rules, options: &Options) -> Result<String, Error> {
    let examples = read(&rules.source)?;
    let outcomes: Vec<_> = examples.iter().map(|example| (example, example.run(rules, options))).collect();
    let error = outcomes.iter().find_map(|(_, outcome)| outcome.error.clone());
    error.map_or_else(|| Ok(update(&rules.source.text, &outcomes).0), Err)
}

pub fn read(source: &Source) -> Result<Vec<Example>, Error> {
    let file = syntax::parse(source).map_err(Error::rules)?;
    let mut examples = Vec::new();
    for statement in file.statements {
        let StmtKind::Example(block) = statement.kind else { continue };
        let name = block.title.map_or((examples.len() + 1).to_string(), |title| quote(&title.value));
        let mut example =
            Example { name: format!("example {name}"), span: statement.span, ..Example::default() };
        for (entry, span) in block.entries {
            example.add(source, entry, span).map_err(|fault| Error::of(ErrorKind::Rules, fault))?;
        }
        example.steps.sort_by_key(|step| step.number);
        examples.push(example);
    }
    Ok(examples)
}

impl Example {
    pub fn keyword(&self) -> Span {
        Span { end: self.span.start + "example".len() as u32, ..self.span }
    }

    pub fn expects_nothing(&self) -> bool {
        self.steps.is_empty() && self.reports.is_empty()
    }

    fn add(&mut self, source: &Source, entry: ExampleEntry, span: Span) -> Result<(), Diagnostic> {
        let once = |is_again: bool, what: &str| {
            let twice = || Diagnostic::error(format!("this example gives {what} twice")).at(source, span, "");
            if is_again { Err(twice()) } else { Ok(()) }
        };
        match entry {
            ExampleEntry::Set(name, value) => {
                once(self.settings.iter().any(|(other, _)| *other == name.text), &quote(&name.text))?;
                self.settings.push((name.text, source.text[value.span.range()].to_owned()));
            }
            ExampleEntry::Seed(seed) => once(self.seed.replace(seed).is_some(), "a seed")?,
            ExampleEntry::Input(picture) => {
                if picture.rows.is_empty() {
                    return Err(Diagnostic::error("this input has no rows").at(source, span, ""));
                }
                let rows = picture.rows.into_iter().map(|row| Row { span: row.inside() });
                once(self.input.replace(rows.collect()).is_some(), "an input")?;
            }
            ExampleEntry::Step(number, picture) => self.steps.push(Step { number, picture, span }),
            ExampleEntry::Report(report) => {
                let (value_span, wanted) =
                    (report.value.span, "a number, `true`, `false`, a name or a string");
                let fault =
                    || Diagnostic::error(format!("an example expects {wanted}")).at(source, value_span, "");
                let value = literal(&report.value).ok_or_else(fault)?;
                let written = |entry: &Expr| {
                    literal(entry).unwrap_or_else(|| source.text[entry.span.range()].to_owned())
                };
                let index: Vec<String> = report.index.iter().map(written).collect();
                let index = if index.is_empty() { String::new() } else { format!("[{}]", index.join(", ")) };
                self.reports.push(Report { name: report.name.text + &index, value, span, value_span });
            }
        }
        Ok(())
    }
}

/// A number or a name, as it would be printed; or a string, as it is written.
fn literal(value: &Expr) -> Option<String> {
    match &value.kind {
        ExprKind::Int(number) => Some(number.to_string()),
        ExprKind::Decimal(decimal) => Some(decimal.to_string()),
        ExprKind::Name(name) => Some(name.text.clone()),
        ExprKind::Text(text) => Some(syntax::Text::spell(text)),
        ExprKind::Negate(inner) if let ExprKind::Int(number) = inner.kind => Some((-number).to_string()),
        ExprKind::Negate(inner) if let ExprKind::Decimal(decimal) = inner.kind => {
            Some(crate::ir::Decimal(-decimal.0).to_string())
        }
        _ => None,
    }
}
