//! The names that nearly every part of the checker uses.

pub(super) use super::emit::pending::problem;
pub(super) use super::expr::operator::Operand;
pub(super) use super::scope::{Home, tolerate};
pub(super) use super::value::{Term, Ty, Value};
pub(super) use super::{Checker, Lowered, Stop, fuel::Cost};
pub use crate::base::{Diagnostic, Span, counted, limits::Limit, listed, quote, suggest};
pub use crate::ir::{Interval, Node, NodeId, Op, Role, SlotId, VarId};
