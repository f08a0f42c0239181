//! Words a fault of a run: its cause, its place in the rule file, its step and its cell.

use super::{Input, World};
use crate::base::{Diagnostic, Error, ErrorKind, Remedy, Span, quote};
use crate::engine::Fault;
use crate::grid::geometry::Point;
use crate::ir::{NodeId, RuleId, Stmt, analysis::late::late_name};
use crate::run::{Moment, Stop};

impl World {
    pub(super) fn blame(&self, stop: Stop) -> Error {
        let (breach, moment) = match stop {
            Stop::Told(mut error, Some(span)) if error.remedy() == Some(&Remedy::RaisePasses) => {
                let last = error.diagnostics.pop();
                error.diagnostics.extend(last.map(|last| last.at(&self.rules.source, span, "in this loop")));
                return error;
            }
            Stop::Told(error, _) => return error,
            Stop::Break(_) => unreachable!("the checker keeps each `break` within a loop"),
            Stop::Fault { fault: Fault::Memory(shortage), moment } => {
                let message = when(moment).map_or(String::new(), |when| when + ", ") + &shortage.to_string();
                return Error::new(ErrorKind::Limit, message).with_remedy(Remedy::RaiseMemory);
            }
            Stop::Fault { fault: Fault::Broken(breach), moment } => (breach, moment),
        };
        let problem = &breach.problem;
        let cell = breach.cell.map(|cell| format!("at cell {}", self.cell_name(cell)));
        let context = [when(moment), cell].into_iter().flatten().collect::<Vec<_>>().join(", ");

        let mut diagnostic = Diagnostic::error(&problem.message).with_code(breach.code);
        if let (true, Some([x, y, 0, 0]), Input::Text(input)) =
            (problem.is_requirement, breach.cell, &self.input)
            && let Some(span) = input.1.span_of(&input.0, x, y)
        {
            diagnostic =
                diagnostic.at(&input.0, span, &context).at(&self.rules.source, problem.span, "required here");
        } else {
            diagnostic = diagnostic.at(&self.rules.source, problem.span, &context);
        }
        diagnostic.hints.extend(problem.hint.clone());
        let lacks_input =
            matches!((&self.input, moment, self.rules.program.size), (Input::None, Moment::After(0), None));
        diagnostic.remedy = (problem.is_requirement && lacks_input).then_some(Remedy::TryInput);
        Error::of(if problem.is_requirement { ErrorKind::Input } else { ErrorKind::Run }, diagnostic)
    }

    /// A warning, if the rule reads a name that stepping alone leaves blank.
    pub(crate) fn late_warning(&self, rule: RuleId) -> Option<Diagnostic> {
        let rule = &self.rules.program.rules[rule.index()];
        self.reads_late(&rule.body, None, (rule.span, "this rule reads it"))
    }

    /// The same, if a measure does.
    pub(crate) fn late_measure_warning(&self) -> Option<Diagnostic> {
        let mut measures = self.rules.program.measures.iter();
        measures
            .find_map(|it| self.reads_late(&it.prelude, Some(it.value), (it.span, "this measure reads it")))
    }

    fn reads_late(
        &self,
        block: &[Stmt],
        value: Option<NodeId>,
        (span, label): (Span, &str),
    ) -> Option<Diagnostic> {
        let name = quote(late_name(&self.rules.program, block, value)?);
        let message = format!("{name} gets its value after the set-up, so it is blank here");
        let warning = Diagnostic::warning(message).at(&self.rules.source, span, label);
        Some(warning.with_hint("declare it before the first statement that runs or reports"))
    }

    /// A cell's coordinates, with `z` and `w` where the grid has them.
    pub(crate) fn cell_name(&self, cell: Point) -> String {
        let used = cell.iter().rposition(|&c| c != 0).map_or(0, |axis| axis + 1);
        let shown = used.max(self.machine.grid.shape.dimensions).max(2);
        cell[..shown].iter().map(i64::to_string).collect::<Vec<_>>().join(",")
    }
}

fn when(moment: Moment) -> Option<String> {
    match moment {
        Moment::After(0) => None,
        Moment::After(step) => Some(format!("after step {step}")),
        Moment::During(step) => Some(format!("in step {step}")),
    }
}
