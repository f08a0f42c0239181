//! What to say of the name under the pointer, in Markdown.

use super::document::Document;
use crate::base::{Span, shorten};
use crate::lang::check::MOST_DESCRIBED;
use crate::lang::resolve::builtin::Builtin;
use crate::lang::resolve::names::{Declaration, Target};

/// How much of the line that declares a name is shown.
const SHOWN_CHARS: usize = 160;

impl Document {
    pub fn hover(&self, at: u32) -> Option<(Span, String)> {
        let names = self.names();
        let (span, target) = self.name_at(&names, at)?;
        let text = match target {
            Target::Declared(id) => self.describe(&names.declarations[id]),
            Target::Builtin(builtin) => meaning(&self.source.text[span.range()], builtin)?,
            Target::Unknown => return None,
        };
        Some((span, text))
    }

    /// The line that declares a name, what kind of name it is, and its values if the file has no error.
    fn describe(&self, declared: &Declaration) -> String {
        let (text, span) = (&self.source.text, declared.name.span);
        let start = text[..span.start as usize].rfind('\n').map_or(0, |end| end + 1);
        let line = shorten(text[start..].lines().next().unwrap_or_default().trim(), SHOWN_CHARS);
        // An indented block needs no fence, which a string or a comment could close.
        let mut words = format!("    {line}\n\n`{}` is {}", declared.name.text, declared.kind.noun());
        let checked = self.analysis().checked.as_ref().ok();
        if let Some(values) = checked.and_then(|checked| checked.descriptions.get(&span)) {
            let more = if values.len() > MOST_DESCRIBED { " or others" } else { "" };
            words += &format!(": {}{more}", values[..values.len().min(MOST_DESCRIBED)].join(" or "));
        }
        words + "."
    }
}

/// What a built-in name means.
pub fn meaning(name: &str, builtin: Builtin) -> Option<String> {
    const FORMS: &str =
        "It runs over the grid, a list, or what `around`, `along`, `per` or `for` names; `where` filters.";
    let text = match name {
        "true" | "false" => "A bool. `true@d` says whether `d` stays on the grid.",
        "x" => "The cell's column, from 0 eastward.",
        "y" => "The cell's row, from 0 southward.",
        "z" | "w" => "The cell's coordinate on the third or the fourth axis.",
        "width" | "height" | "depth" => {
            "The grid's size on this axis. With an argument, that of a rectangle from `bounds`."
        }
        "step" => "The number of completed steps.",
        "border" => "Holds at the first and last cells of each axis that is not endless.",
        "moore" => "The neighbours within a square. `moore(r)` has radius `r`.",
        "cardinal" => "The neighbours along the axes. `cardinal(r)` is a diamond of radius `r`.",
        "hex" => "The neighbours of a hexagon on a sheared grid. `hex(r)` has radius `r`.",
        "count" => "How many hold.",
        "any" => "Whether at least one holds.",
        "all" => "Whether every one holds.",
        "none" => "Whether not one holds.",
        "sum" => "The total.",
        "product" => "The product.",
        "min" => "The least, which is absent if there are none. `min(a, b)` takes several values.",
        "max" => "The greatest, which is absent if there are none. `max(a, b)` takes several values.",
        "mean" => return Some("The average over the grid, a list or a `for`, as a decimal; of a bool, its share. `where` filters.".into()),
        "sqrt" => "`sqrt(v)`: the square root, as a decimal.",
        "exp" => "`exp(v)`: e to that power, as a decimal.",
        "log" => "`log(v)`: the natural logarithm, as a decimal.",
        "round" => "`round(v)`: the nearest whole number. `round(v, places)` is a decimal with so many places.",
        "floor" => "`floor(v)`: the whole number at or below a decimal.",
        "reach" => "`reach(g, start)`: whether a path of the graph leads here from a cell of `start`.",
        "distance" => "`distance(g, start)`: the least cost of a path from `start`, or absent.",
        "route" => {
            "`route(g, start, goal)`: whether the cell lies on a cheapest path from `start` to `goal`."
        }
        "sign" => "`sign(n)`: -1, 0 or 1. Of a point, the single step towards it.",
        "line" => "`line(a, b)`: the cells from one point to another, as a mask or as a list of points.",
        "place" => "`place(mask)`: the mask's first cell in reading order, as a point, or absent.",
        "pick" => "`pick(list)` or `pick(mask)`: one item or one cell by chance, or absent.",
        "values" => "`values(f where mask)`: a list of the field's values there, in reading order.",
        "first" => "The first of a list, of `e for … where …`, or of `f where mask`; or absent.",
        "sorted" => "`sorted(list)` in rising order, or `sorted(list, keys)` by a key for each item.",
        "text" => "`text(a, b, …)`: the values, spelt one after another.",
        "print" => "`print(a, b, …)` writes a line to standard error.",
        "break" => "Leaves the innermost `for`, `while` or `settle`.",
        "regions" => "`regions(g)`: a label shared by the cells that edges connect, taken both ways.",
        "abs" => "`abs(n)`: the magnitude.",
        "odd" | "even" => "The parity of a number, as in `odd(n)`.",
        "known" => "`known(e)`: whether `e` is not absent. `known(e, default)` fills in the gaps.",
        "here" => "`here(f)`: inside `around` or `along`, `f` at the cell that asks.",
        "at" => "`at(column, row)`: holds at that one cell.",
        "sample" => "`sample(f, column, row)`: `f` at that cell, and 0 off the grid.",
        "bounds" => "`bounds(mask)`: the smallest rectangle around a mask.",
        "area" => "`area(rectangle)`: its number of cells.",
        "cells" => "`cells(mask)`: after `for p in`, the cells of a mask in reading order.",
        "chance" => "`chance(p)`: holds with that probability at each cell.",
        "random" => "`random(1..6)`, `random([a, b])`: one of these, drawn at each cell.",
        "turn" => "`turn(d, degrees)`: a direction, or each of a list, turned clockwise.",
        "left" | "right" => "A direction after a quarter turn, as in `left(d)`.",
        "offsets" => "`offsets(list where test)`: the offsets whose `x` and `y` pass the test.",
        "length" => "`length(list)`: its number of items.",
        "int" => "A layer of any 64-bit numbers.",
        "bool" => "A layer of `true` and `false`.",
        "blank" => "In the legend, a cell in which no layer is set.",
        "endless" => "The size of an axis that has no end.",
        "stable" => "`run r until stable`: until a step leaves the layers as it found them.",
        "repeat" => "`run r until repeat`: until the world equals an earlier one.",
        "_" => "In a `match`, any value.",
        _ => "",
    };
    match builtin {
        Builtin::Direction(east, south) => {
            Some(format!("The direction `({east}, {south})`, in cells east and south."))
        }
        Builtin::Reduce(_) => Some(format!("{text} {FORMS}")),
        _ => (!text.is_empty()).then(|| text.into()),
    }
}

#[cfg(test)]
mod tests {
    use crate::lang::resolve::builtin;

    #[test]
    fn every_built_in_has_a_meaning() {
        let is_missing = |name: &&str| super::meaning(name, builtin::named(name).unwrap()).is_none();
        assert_eq!(builtin::names().filter(is_missing).collect::<Vec<_>>(), [""; 0]);
    }
}
