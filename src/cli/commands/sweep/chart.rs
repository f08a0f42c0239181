//! A sweep's plot: a panel for each report, along the first param, with a curve for each combination of the others.

use super::plan::Plan;
use super::table::Table;
use crate::base::{Error, quote};
use crate::cli::support::terminal;
use crate::formats::cell;
use crate::formats::plot::{Curve, MOST_CURVES, Panel, Plot};

fn curves(plan: &Plan) -> usize {
    plan.axes.iter().skip(1).map(|axis| axis.values.len()).product()
}

/// Tests, before the runs, that their curves could be told apart.
pub fn test_room(plan: &Plan) -> Result<(), Error> {
    if curves(plan) <= MOST_CURVES {
        return Ok(());
    }
    let message = format!("the plot would have {} curves, and the maximum is {MOST_CURVES}", curves(plan));
    Err(Error::usage(message)
        .with_hint("the first `--vary` goes along the axis, and each combination of the others is a curve"))
}

/// The plot of a whole table, unless no report is a number. Where only the seed varies, each run is a point.
pub fn of(table: &Table, rules: &str) -> Option<Plot> {
    let plan = &table.plan;
    let (across, labels, runs_each) = match plan.axes.first() {
        Some(axis) => (axis.name.clone(), axis.values.clone(), plan.seeds),
        None => ("seed".into(), (0..plan.seeds).map(|run| plan.seed(run).to_string()).collect(), 1),
    };
    let numbers: Option<Vec<f64>> =
        labels.iter().map(|label| label.parse().ok().filter(|number: &f64| number.is_finite())).collect();
    let mut order: Vec<(usize, f64)> =
        (0..labels.len()).map(|at| (at, numbers.as_ref().map_or(at as f64, |it| it[at]))).collect();
    order.sort_by(|a, b| a.1.total_cmp(&b.1));
    let curve = |report: usize, index: usize| {
        let point = |&(at, x): &(usize, f64)| {
            let rows = table.rows[(at * curves(plan) + index) * runs_each..][..runs_each].iter().flatten();
            let (mean, spread) =
                summary(&rows.filter_map(|row| cell::number(row.cell(report))).collect::<Vec<_>>());
            ((x, mean), spread)
        };
        let (points, spreads) = order.iter().map(point).unzip();
        let name: Vec<_> = plan
            .settings(index * runs_each)
            .iter()
            .skip(1)
            .map(|(name, value)| format!("{name} = {value}"))
            .collect();
        Curve { name: name.join(", "), points, spreads }
    };
    let mut panels = Vec::new();
    for (report, name) in table.reports.iter().enumerate() {
        let curves: Vec<Curve> = (0..curves(plan)).map(|index| curve(report, index)).collect();
        match curves.iter().flat_map(|curve| &curve.points).any(|point| !point.1.is_nan()) {
            true if panels.len() < MOST_CURVES => panels.push(Panel { name: name.clone(), curves }),
            true => terminal::note(&format!("the plot has no room for {}", quote(name))),
            false => terminal::note(&format!("{} is never a number, so it is not plotted", quote(name))),
        }
    }
    let title = match runs_each {
        1 => rules.into(),
        seeds => format!("{rules}: mean and standard deviation over {seeds} seeds"),
    };
    let categories = if numbers.is_some() { Vec::new() } else { labels };
    (!panels.is_empty()).then_some(Plot { title, across, categories, panels })
}

/// The mean, which is NaN if there are no values, and the sample's standard deviation.
fn summary(values: &[f64]) -> (f64, f64) {
    let count = values.len() as f64;
    let mean = if values.is_empty() { f64::NAN } else { values.iter().map(|value| value / count).sum() };
    let length = values.iter().fold(0.0, |length, value| libm::hypot(length, value - mean));
    (mean, length / (count - 1.0).max(1.0).sqrt())
}
