//! Integers that common JSON tools would round, since they hold numbers as doubles, are written as strings.

use std::fmt::Display;
use std::str::FromStr;

use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

pub fn is_wide(number: impl Into<i128>) -> bool {
    number.into().abs() >= 1 << f64::MANTISSA_DIGITS
}

pub fn serialize<T: Copy + Into<i128> + Display + Serialize, S: Serializer>(
    number: &T,
    to: S,
) -> Result<S::Ok, S::Error> {
    if is_wide(*number) { to.collect_str(number) } else { number.serialize(to) }
}

pub fn deserialize<'a, T: FromStr + DeserializeOwned, D: Deserializer<'a>>(from: D) -> Result<T, D::Error> {
    let value = Value::deserialize(from)?;
    let spelled = value.as_str().and_then(|digits| digits.parse().ok());
    spelled.map_or_else(|| T::deserialize(value).map_err(D::Error::custom), Ok)
}
