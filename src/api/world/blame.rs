//! Words a fault of a run: its cause, its place in the rule file, its step and its cell.

use super::World;
use crate::base::diagnostic::Diagnostic;
use crate::base::error::{Error, ErrorKind};
use crate::base::remedy::Remedy;
use crate::engine::Fault;
use crate::grid::geometry::Point;
use crate::run::{Moment, Stop};

impl World {
    pub(crate) fn blame(&self, stop: Stop) -> Error {
        let (breach, moment) = match stop {
            Stop::Told(error) => return error,
            Stop::Fault { fault: Fault::Memory(shortage), moment } => {
                let mut error = Error::from(shortage);
                error.diagnostics[0]
                    .message
                    .insert_str(0, &when(moment).map_or(String::new(), |when| when + ", "));
                return error;
            }
            Stop::Fault { fault: Fault::Broken(breach), moment } => (breach, moment),
        };
        let problem = &breach.problem;
        let cell = breach.cell.map(|cell| format!("at cell {}", self.cell_name(cell)));
        let context = [when(moment), cell].into_iter().flatten().collect::<Vec<_>>().join(", ");

        let mut diagnostic = Diagnostic::error(&problem.message);
        if let (true, Some([x, y, 0, 0]), Some(input)) = (problem.is_requirement, breach.cell, &self.input)
            && let Some(span) = input.1.span_of(&input.0, x, y)
        {
            diagnostic =
                diagnostic.at(&input.0, span, &context).at(&self.rules.source, problem.span, "required here");
        } else {
            diagnostic = diagnostic.at(&self.rules.source, problem.span, &context);
        }
        diagnostic.hints.extend(problem.hint.clone());
        if problem.is_requirement
            && self.lacks_input
            && moment == Moment::After(0)
            && self.rules.program.size.is_none()
        {
            diagnostic.remedy = Some(Remedy::TryInput);
        }
        Error::of(if problem.is_requirement { ErrorKind::Input } else { ErrorKind::Run }, diagnostic)
    }

    /// A cell as `--cell` spells it, with `z` and `w` where the grid has them.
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
