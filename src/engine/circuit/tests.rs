//! The netlists of a few rules, so that a change which costs instructions is seen.

use super::plan::{Given, Plan};
use super::task::{Input, Task};
use crate::Rules;
use crate::ir::{Interval, Stmt};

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
