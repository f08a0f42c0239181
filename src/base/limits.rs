//! The limits of a rule file, which keep the time and memory that reading one takes within bounds.

use crate::base::diagnostic::{Code, Diagnostic};

#[derive(Clone, Copy, Debug)]
pub enum Limit {
    Brackets,
    Depth,
    Nodes,
    /// Of a list.
    Entries,
    /// Of a list or a text that the run builds or reads.
    Items,
    /// Of the legend.
    Characters,
    /// Of a graph.
    States,
    /// Of a graph.
    Edges,
    Layers,
    Radius,
    /// Of a named neighbourhood. Only three or four dimensions can reach it.
    Rows,
}

impl Limit {
    pub const fn most(self) -> usize {
        match self {
            Self::Brackets => 200,
            Self::Depth => 2_000,
            Self::Nodes => 1_000_000,
            Self::Entries | Self::Characters | Self::States | Self::Edges | Self::Rows => 65_536,
            Self::Items => 1 << 24,
            Self::Layers => 4_096,
            Self::Radius => 500,
        }
    }

    /// The refusal of a value. Without one, counting stopped at the first past the limit.
    pub fn passed(self, value: Option<u128>) -> Diagnostic {
        let most = self.most() as u128;
        let value = value.map_or_else(|| format!("{} or more", grouped(most + 1)), grouped);
        let fact = match self {
            Self::Brackets => format!("brackets nest {value} deep"),
            Self::Depth => format!("this nests {value} deep"),
            Self::Nodes => format!("the rule file expands to {value} nodes"),
            Self::Entries => format!("this list has {value} entries"),
            Self::Items => format!("this makes a list of {value} items"),
            Self::Characters => format!("this brings the legend to {value} characters"),
            Self::States => format!("this brings the graph to {value} states"),
            Self::Edges => format!("this brings the graph to {value} edges"),
            Self::Layers => format!("this brings the rule file to {value} layers"),
            Self::Radius => format!("this has radius {value}"),
            Self::Rows => format!("this neighbourhood has {value} rows"),
        };
        Diagnostic::error(format!("{fact}; the most is {}", grouped(most))).with_code(Code::Limit)
    }
}

/// A number with commas between its thousands.
fn grouped(number: u128) -> String {
    match number / 1000 {
        0 => number.to_string(),
        thousands => format!("{},{:03}", grouped(thousands), number % 1000),
    }
}
