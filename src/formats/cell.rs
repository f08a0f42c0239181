//! Values as the cells of a table that a spreadsheet may open.

use crate::base::escape;
use crate::run::value::Value;

/// A value, or nothing if it is absent.
pub fn of(value: Option<&Value>) -> String {
    match value {
        Some(Value::Text(words)) => text(words),
        other => other.map(Value::to_string).unwrap_or_default(),
    }
}

/// Some text on one line, after a `'` if it would otherwise start a formula.
pub fn text(text: &str) -> String {
    let is_formula = text.starts_with('\t') || text.trim_start().starts_with(['=', '+', '-', '@']);
    format!("{}{}", if is_formula { "'" } else { "" }, escape(text))
}

/// The number that a cell holds. A bool is 0 or 1.
pub fn number(cell: &str) -> Option<f64> {
    cell.parse::<bool>().map(f64::from).or(cell.parse()).ok().filter(|number| number.is_finite())
}
