//! The runs of a sweep, numbered from 0: the first `--vary` changes slowest, and the seed fastest.

use indexmap::IndexSet;

use crate::api::load::Model;
use crate::base::diagnostic::Code;
use crate::base::{Error, quote};
use crate::formats::cell;
use crate::ir::Decimal;
use crate::lang::syntax::token;

/// Every row is held in memory.
const MOST_RUNS: u64 = 1_000_000;
/// A range's inner values are rounded to so many digits of its larger end, so that 0.3 is not 0.30000000000000004.
const DIGITS: i32 = 15;

pub struct Plan {
    pub axes: Vec<Axis>,
    pub first_seed: u64,
    pub seeds: usize,
}

/// One param that varies.
pub struct Axis {
    pub name: String,
    /// As `--set` takes them.
    pub values: Vec<String>,
    /// The same, as cells of the table.
    pub cells: IndexSet<String>,
}

/// What a param takes.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Whole,
    Decimal,
    Other,
}

impl Plan {
    pub fn new(model: &Model, variations: &[(String, String)], seeds: u64) -> Result<Self, Error> {
        let first_seed = model.options.seed.unwrap_or(0);
        if first_seed.checked_add(seeds - 1).is_none() {
            return Err(Error::usage(format!("the last seed would be more than {}", u64::MAX)));
        }
        let (mut axes, mut runs) = (Vec::<Axis>::new(), within_limit(seeds.into())?);
        for (name, text) in variations {
            let mut taken =
                model.rules.settings.iter().map(|set| &set.0).chain(axes.iter().map(|axis| &axis.name));
            if taken.any(|other| other == name) {
                let hint = "give all its values in one `--vary`, with commas between";
                return Err(Error::usage(format!("{} is given twice", quote(name))).with_hint(hint));
            }
            let axis = Axis::new(model, name, text)?;
            runs = within_limit(u128::from(runs) * axis.values.len() as u128)?;
            axes.push(axis);
        }
        Ok(Self { axes, first_seed, seeds: seeds as usize })
    }

    pub fn combinations(&self) -> usize {
        self.axes.iter().map(|axis| axis.values.len()).product()
    }

    pub fn runs(&self) -> usize {
        self.combinations() * self.seeds
    }

    pub fn seed(&self, run: usize) -> u64 {
        self.first_seed + (run % self.seeds) as u64
    }

    /// Each axis, with the position of its value in a run.
    pub fn positions(&self, run: usize) -> impl Iterator<Item = (&Axis, usize)> {
        self.axes.iter().scan(self.runs(), move |stride, axis| {
            *stride /= axis.values.len();
            Some((axis, run / *stride % axis.values.len()))
        })
    }

    pub fn settings(&self, run: usize) -> Vec<(String, String)> {
        self.positions(run).map(|(axis, at)| (axis.name.clone(), axis.values[at].clone())).collect()
    }

    /// The run whose row starts with these cells.
    pub fn run_of<'a>(&self, mut cells: impl Iterator<Item = &'a str>) -> Option<usize> {
        let combination = self.axes.iter().try_fold(0, |earlier, axis| {
            Some(earlier * axis.values.len() + axis.cells.get_index_of(cells.next()?)?)
        })?;
        let seed = cells.next()?.parse::<u64>().ok()?.checked_sub(self.first_seed)?;
        (seed < self.seeds as u64).then(|| combination * self.seeds + seed as usize)
    }
}

fn within_limit(runs: u128) -> Result<u64, Error> {
    let too_many =
        || Error::usage(format!("the sweep would have at least {runs} runs, and the maximum is {MOST_RUNS}"));
    runs.try_into().ok().filter(|&runs| runs <= MOST_RUNS).ok_or_else(too_many)
}

impl Axis {
    fn new(model: &Model, name: &str, text: &str) -> Result<Self, Error> {
        let Some((_, default)) = model.rules.program.params.iter().find(|param| param.0 == name) else {
            let unknown = model.rules.with_param(name, text).expect_err("no param has this name");
            return Err(if name == "seed" {
                unknown.with_hint("`--seeds N` runs each combination with N seeds")
            } else {
                unknown
            });
        };
        let kind = [Kind::Whole, Kind::Decimal]
            .into_iter()
            .find(|kind| kind.spell(default).is_some())
            .unwrap_or(Kind::Other);
        let refusal = |reason: String| Error::usage(format!("cannot vary {}: {reason}", quote(name)));
        let mut axis = Self { name: name.into(), values: Vec::new(), cells: IndexSet::new() };
        for item in items(text) {
            let values = match (item.split_once("..").filter(|_| kind != Kind::Other), kind.spell(item)) {
                _ if item.is_empty() => return Err(refusal("a value is missing beside a comma".into())),
                (Some(range), _) => {
                    kind.expand(range, |reason| refusal(format!("{} {reason}", quote(item))))?
                }
                (None, Some(number)) => vec![number],
                _ if kind == Kind::Decimal && item.contains('/') && !item.contains('.') => {
                    let hint = "make one side a decimal, as in `1.0/3`";
                    return Err(refusal(format!("{} would round down", quote(item))).with_hint(hint));
                }
                // Any other fault of the rules is that of some runs, and so is in their rows.
                (None, None) => match model.rules.with_param(name, item) {
                    Err(error) if error.diagnostics[0].code == Code::Mismatch => return Err(error),
                    _ => vec![item.into()],
                },
            };
            within_limit((axis.values.len() + values.len()) as u128)?;
            for value in values {
                if !axis.cells.insert(if kind.spell(&value).is_some() {
                    value.clone()
                } else {
                    cell::text(&value)
                }) {
                    return Err(refusal(format!("it would be {} twice", quote(&value))));
                }
                axis.values.push(value);
            }
        }
        Ok(axis)
    }
}

/// The parts between commas that are outside brackets and quotes.
fn items(text: &str) -> Vec<&str> {
    let (mut items, mut start, mut depth) = (Vec::new(), 0, 0);
    // A `#` starts no comment here.
    for token in token::split(&text.replace('#', "_")) {
        depth += i32::from(token.is_opener()) - i32::from(token.is_closer());
        if token.text == "," && depth <= 0 {
            items.push(text[std::mem::replace(&mut start, token.start + 1)..token.start].trim());
        }
    }
    items.push(text[start..].trim());
    items
}

fn whole(text: &str) -> Option<i64> {
    text.trim().replace('_', "").parse().ok()
}

fn decimal(text: &str) -> Option<Decimal> {
    Decimal::new(text.trim().replace('_', "").parse().ok()?)
}

impl Kind {
    /// The one spelling of a plain number of this kind.
    fn spell(self, text: &str) -> Option<String> {
        match self {
            Self::Whole => whole(text).map(|number| number.to_string()),
            Self::Decimal => decimal(text).map(|number| number.to_string()),
            Self::Other => None,
        }
    }

    /// The values of `first..last` or `first..last/count`.
    fn expand(
        self,
        (first, rest): (&str, &str),
        refusal: impl Fn(&str) -> Error,
    ) -> Result<Vec<String>, Error> {
        let (last, count) = rest.split_once('/').map_or((rest, None), |(last, count)| (last, Some(count)));
        let count = count.map(|count| whole(count).filter(|&count| count >= 2).map(i128::from));
        let count = count
            .map(|count| count.ok_or_else(|| refusal("needs a count of at least 2 after the `/`")))
            .transpose()?;
        let [Some(from), Some(to)] = [first, last].map(decimal) else {
            return Err(refusal("is no range").with_hint("write `1..8`, or `0.5..0.7/9` for nine values"));
        };
        let ends = whole(first).zip(whole(last)).map(|(first, last)| (i128::from(first), i128::from(last)));
        let Some(count) = count.or(ends.map(|(first, last)| (last - first).abs() + 1)) else {
            return Err(
                refusal("does not say how many values it has").with_hint("add the count, as in `0.5..0.7/9`")
            );
        };
        within_limit(count as u128)?;
        let gaps = (count - 1).max(1);
        match ends.filter(|(first, last)| (last - first) % gaps == 0) {
            Some((first, last)) => Ok((0..count)
                .flat_map(|at| self.spell(&(first + (last - first) / gaps * at).to_string()))
                .collect()),
            None if self == Self::Decimal => {
                Ok((0..count).map(|at| between(from, to, at as f64 / gaps as f64).to_string()).collect())
            }
            None => Err(refusal("has values that are not whole numbers")
                .with_hint("a param takes decimals if it starts as one, such as `2.0`")),
        }
    }
}

/// The number that is a part of the way from one to another.
fn between(from: Decimal, to: Decimal, part: f64) -> Decimal {
    let [first, last] = [from, to].map(f64::from);
    let (number, size) = (first * (1.0 - part) + last * part, first.abs().max(last.abs()));
    let places = (DIGITS - 1).saturating_sub(libm::floor(libm::log10(size)) as i32).clamp(0, 340) as usize;
    match part {
        0.0 => from,
        1.0 => to,
        _ => decimal(&format!("{number:.places$}")).unwrap_or(to),
    }
}
