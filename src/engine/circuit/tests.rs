//! The netlists of a few rules, so that a change which costs instructions is seen.

use super::gates::{Source, Wire};
use super::netlist::{Netlist, Operation, Operator};
use super::plan::{Given, Plan};
use super::task::{Input, Task};
use crate::Rules;
use crate::grid::geometry::{ORIGIN, Rect};
use crate::ir::{Interval, Stmt};

/// One line for each operation, such as `v9 = Gate(0x96) v4@-1 v4 v7`, where `@-1` is the row above.
impl std::fmt::Display for Netlist {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let name = |wire: &Wire| match wire.rows.offset() {
            ORIGIN => format!(" v{}", wire.gate),
            [_, y, 0, 0] => format!(" v{}@{y:+}", wire.gate),
            [_, y, z, w] => format!(" v{}@({y}, {z}, {w})", wire.gate),
        };
        for Operation { operator, operands, results: [first, second] } in &self.operations {
            let second = if first == second { String::new() } else { format!(", v{second}") };
            let operator = match operator {
                Operator::Gate(table) => format!("Gate({table:#04x})"),
                Operator::Source(Source::Mask(Rect { low, high })) => {
                    format!("Mask({:?}..{:?})", &low[..2], &high[..2])
                }
                _ => format!("{operator:?}"),
            };
            writeln!(f, "v{first}{second} = {operator}{}", operands.iter().map(name).collect::<String>())?;
        }
        writeln!(f, "outputs{}", self.outputs.iter().map(name).collect::<String>())
    }
}

/// The netlist of the first batch of a file's first rule, with every scalar 0.
fn netlist(rules: &Rules, has_long_rows: bool) -> String {
    let program = &rules.program;
    let Stmt::Act(batch) = program.rules[0].body[0] else { panic!("the rule starts with no action") };
    let (task, inputs) = Task::split(program, batch).remove(0);
    let given = inputs.iter().map(|input| match *input {
        Input::Slot(slot) => Given::Field { range: program.slot(slot).range, background: 0 },
        _ => Given::Scalar(Interval::exactly(0)),
    });
    let grid = rules.grid(Some([100, 100])).unwrap();
    Plan::new(program, (grid, has_long_rows), &task, &inputs, given.collect()).unwrap().netlist.to_string()
}

#[test]
fn small_rules_take_few_instructions() {
    let cases = [("life", false), ("life", true), ("brain", false), ("day23", false)];
    let shown = cases.map(|(name, has_long_rows)| {
        let note = if has_long_rows { ", on long rows" } else { "" };
        format!("{name}{note}\n{}", netlist(&Rules::shipped(name).unwrap(), has_long_rows))
    });
    insta::assert_snapshot!(shown.join("\n"));
}
