//! A value as a user sees it.

use std::fmt;

use crate::ir::{Decimal, Type};

/// The value of a report or a measure, or of a layer at one cell.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Value {
    /// `true` or `false`.
    Bool(bool),
    /// An integer.
    Int(i64),
    /// One of the names of an enum layer.
    Name(String),
    /// A text; or a point or a list, spelt as a report prints it.
    Text(String),
    /// A number with a fraction.
    Decimal(Decimal),
}

impl Value {
    pub(crate) fn of(ty: &Type, value: i64) -> Self {
        match ty {
            Type::Bool => Self::Bool(value != 0),
            Type::Int | Type::List(_) => Self::Int(value),
            Type::Decimal => Self::Decimal(Decimal(value)),
            Type::Enum(names) => {
                names.get(value as usize).map_or(Self::Int(value), |name| Self::Name(name.clone()))
            }
        }
    }

    /// The integer, if this is one.
    pub fn as_int(&self) -> Option<i64> {
        if let Self::Int(value) = *self { Some(value) } else { None }
    }

    /// The number that arithmetic takes it for, if it is a decimal, an integer or a bool.
    pub fn as_f64(&self) -> Option<f64> {
        match *self {
            Self::Decimal(decimal) => Some(decimal.into()),
            Self::Int(value) => Some(value as f64),
            Self::Bool(value) => Some(value.into()),
            Self::Name(_) | Self::Text(_) => None,
        }
    }

    /// The bool, if this is one.
    pub fn as_bool(&self) -> Option<bool> {
        if let Self::Bool(value) = *self { Some(value) } else { None }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(value) => value.fmt(f),
            Self::Int(value) => value.fmt(f),
            Self::Decimal(decimal) => decimal.fmt(f),
            Self::Name(name) => name.fmt(f),
            Self::Text(text) => text.fmt(f),
        }
    }
}
