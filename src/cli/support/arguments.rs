//! The flags that several commands share, and the readers of their values.

use std::num::{IntErrorKind, NonZero, ParseIntError};
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};

use crate::api::load::Request;
use crate::api::{Engine, Options};
use crate::grid::geometry::{MAX_COORDINATE, Rect};
use crate::grid::tree::MAX_POSITION;

// How a world is made.
#[derive(clap::Args, Clone)]
#[command(next_help_heading = "World")]
pub struct WorldFlags {
    /// Set a `param` of the rules (may be repeated)
    #[arg(long = "set", value_name = "NAME=VALUE", value_parser = setting)]
    pub settings: Vec<(String, String)>,
    /// Load a layer from a .csv or .npy file of numbers, before the set-up (may be repeated)
    #[arg(long = "layer", value_name = "NAME=FILE", value_parser = layer)]
    pub layers: Vec<(String, PathBuf)>,
    /// The seed of chance [default: 0, or a save's own]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    seed: Option<u64>,
    /// Keep to one engine [default: planes, and HashLife where that is faster]
    #[arg(long, value_parser = engine())]
    engine: Option<Engine>,
    /// The most threads to use [default: one for each core]
    #[arg(long, value_name = "N", allow_negative_numbers = true, value_parser = positive::<NonZero<usize>>)]
    threads: Option<NonZero<usize>>,
    /// The most memory to use, such as 64M or 2G [default: half of the machine's]
    #[arg(long, value_name = "SIZE", value_parser = size, allow_negative_numbers = true)]
    max_memory: Option<u64>,
}

fn engine() -> impl TypedValueParser<Value = Engine> {
    PossibleValuesParser::new(["planes", "reference", "hashlife"]).map(|name| match name.as_str() {
        "planes" => Engine::Planes,
        "reference" => Engine::Reference,
        _ => Engine::HashLife,
    })
}

impl WorldFlags {
    pub fn options(&self) -> Options {
        let Self { engine, seed, max_memory, .. } = *self;
        Options { engine, seed, threads: self.threads.map(NonZero::get), max_memory, ..Options::default() }
    }

    /// What to open. `options` are those of [`Self::options`], with any limits added.
    pub fn request<'a>(
        &'a self,
        rules: &'a Path,
        input: Option<&'a Path>,
        options: &'a Options,
    ) -> Request<'a> {
        Request { rules, input, copy: None, settings: &self.settings, layers: &self.layers, options }
    }
}

// When a run is to give up.
#[derive(clap::Args, Clone, Copy, Default)]
#[command(next_help_heading = "Limits")]
pub struct LimitFlags {
    /// Fail rather than compute more than N steps of one world
    #[arg(long, value_name = "N", allow_negative_numbers = true, value_parser = steps)]
    pub max_steps: Option<u64>,
    /// Fail rather than make more than N passes, in all `settle`s and loops together
    #[arg(long, value_name = "N", allow_negative_numbers = true, value_parser = steps)]
    pub max_passes: Option<u64>,
    /// Fail once the run has lasted this long
    #[arg(long, value_name = "SECONDS", value_parser = seconds, allow_negative_numbers = true)]
    pub timeout: Option<Duration>,
}

/// `NAME=VALUE`.
pub fn setting(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').unwrap_or_default();
    if name.trim().is_empty() || value.trim().is_empty() {
        return Err("give a name and a value, as in `rounds=10`");
    }
    Ok((name.trim().to_owned(), value.trim().to_owned()))
}

fn layer(text: &str) -> Result<(String, PathBuf), &'static str> {
    let (name, file) = setting(text).map_err(|_| "give a layer and a file, as in `height=hills.csv`")?;
    Ok((name, file.into()))
}

/// A number of steps, which may hold `_` as in a rule file.
pub fn steps(text: &str) -> Result<u64, String> {
    let steps = text.replace('_', "").parse::<i64>().ok().and_then(|steps| steps.try_into().ok());
    steps.ok_or_else(|| format!("give a whole number from 0 to {}", i64::MAX))
}

/// A number that cannot be 0.
pub fn positive<T: FromStr<Err = ParseIntError>>(text: &str) -> Result<T, &'static str> {
    text.replace('_', "").parse().map_err(|cause: ParseIntError| match cause.kind() {
        IntErrorKind::PosOverflow => "the number is too large",
        _ => "give a whole number, from 1",
    })
}

/// Bytes, with a unit that is a power of 1024.
fn size(text: &str) -> Result<u64, &'static str> {
    const FORM: &str = "give a positive number with K, M, G or T, as in `64M`";
    let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
    let power = match unit.to_ascii_uppercase().as_str() {
        "" | "B" => 0,
        "K" | "KB" | "KIB" => 10,
        "M" | "MB" | "MIB" => 20,
        "G" | "GB" | "GIB" => 30,
        "T" | "TB" | "TIB" => 40,
        _ => return Err(FORM),
    };
    let bytes = number.trim().parse::<f64>().map_err(|_| FORM)? * (1u64 << power) as f64;
    if bytes >= 1.0 { Ok(bytes as u64) } else { Err(FORM) }
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.strip_suffix('s').unwrap_or(text).parse().ok();
    let time = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    time.filter(|time| !time.is_zero()).ok_or("give a positive number of seconds, as in `10` or `0.5`")
}

/// So many coordinates or sizes, separated by commas. `example` shows the form.
pub fn coordinates<const N: usize>(text: &str, example: &str) -> Result<[i64; N], String> {
    numbers(text, example, MAX_COORDINATE)
}

fn numbers<const N: usize>(text: &str, example: &str, most: i64) -> Result<[i64; N], String> {
    let numbers: Option<Vec<i128>> = text.split(',').map(|part| part.trim().parse().ok()).collect();
    let numbers: [i128; N] = numbers
        .and_then(|numbers| numbers.try_into().ok())
        .ok_or_else(|| format!("give {N} whole numbers, as in `{example}`"))?;
    match numbers.iter().find(|number| number.unsigned_abs() > most as u128) {
        Some(number) => Err(format!("{number} is too far from 0; the maximum is {most}")),
        None => Ok(numbers.map(|number| number as i64)),
    }
}

/// `X,Y,W,H`.
pub fn window(text: &str) -> Result<Rect, String> {
    let [x, y, width, height] = numbers(text, "-3,-2,14,12", MAX_POSITION)?;
    if width < 1 || height < 1 {
        return Err("the width and the height must be at least 1".into());
    }
    Ok(Rect::flat(x, y, width, height))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_take_binary_units_in_any_case() {
        let read = ["64M", "64mb", "1.5GiB", "4096", "99999999999T"].map(size);
        assert_eq!(read, [64 << 20, 64 << 20, 3 << 29, 4096, u64::MAX].map(Ok));
        assert!(["", "M", "0", "-1K", "12Q", "1e3", "NaN"].iter().all(|text| size(text).is_err()));
    }
}
