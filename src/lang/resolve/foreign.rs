//! Names that other languages and tools teach, and what is written here in their place.

use crate::base::diagnostic::{Diagnostic, Span};

/// Adds to the error for an unknown name what to write, if the name is a familiar one.
pub fn advise(name: &str, span: Span, error: Diagnostic) -> Result<Diagnostic, Box<Diagnostic>> {
    let name = name.to_lowercase().replace('_', "");
    match (same_thing(&name), other_way(&name)) {
        (Some(ours), _) => Ok(error.with_hint(format!("write `{ours}`")).with_fix(span, ours)),
        (_, Some(hint)) => Ok(error.with_hint(hint)),
        _ => Err(error.into()),
    }
}

/// What can stand in the name's place.
fn same_thing(name: &str) -> Option<&'static str> {
    Some(match name {
        "north" | "up" | "above" => "N",
        "south" | "down" | "below" => "S",
        "east" => "E",
        "west" => "W",
        "northeast" => "NE",
        "northwest" => "NW",
        "southeast" => "SE",
        "southwest" => "SW",
        "self" | "centre" | "center" => "HERE",
        "vonneumann" | "neumann" | "orthogonal" | "neighbours4" | "neighbors4" => "cardinal",
        "neighbours" | "neighbors" | "neighbourhood" | "neighborhood" | "neighbours8" | "neighbors8" => {
            "moore"
        }
        "diagonal" | "diagonals" => "[NE, SE, SW, NW]",
        "hexagonal" => "hex",
        "column" | "col" => "x",
        "row" => "y",
        "columns" | "cols" => "width",
        "rows" => "height",
        "time" | "generation" => "step",
        "average" | "avg" => "mean",
        "ln" => "log",
        "len" => "length",
        "opposite" | "reverse" => "-",
        _ => return None,
    })
}

fn other_way(name: &str) -> Option<&'static str> {
    Some(match name {
        "range" => "a range includes both its ends, as in `0..n - 1`",
        "pow" => "write a power with `^`",
        "mod" => "write a remainder with `%`",
        "ceil" => "`-floor(-v)` rounds up",
        "float" => "`1.0 * n` is a decimal",
        "rand" | "randint" => "`random(1..6)` draws a number, and `chance(0.5)` a bool",
        "bfs" | "dijkstra" => "`distance(g, start)` searches a `graph`",
        "flood" | "floodfill" => "`reach(g, start)` searches a `graph`",
        "null" | "nil" | "inf" | "infinity" => "`known(value, default)` fills in where a value is absent",
        "continue" | "return" => "put what is to be skipped in an `if` block",
        _ => return None,
    })
}
