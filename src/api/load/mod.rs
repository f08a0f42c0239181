//! Turns the RULES and INPUT arguments of a command into a world, and a world into a pattern file.
//!
//! `rules` decides what RULES names: a file, a shipped rule, a rulestring, or a pattern that names its own
//! rule, which `named` finds. `input` decides whether INPUT is a grid or a pattern. Nothing here prints.

mod input;
mod known;
mod model;
mod named;
mod output;
mod rules;

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use crate::api::{Options, Rules, World};
use crate::base::{Budget, Diagnostic, Error, ErrorKind, Remedy, Source, did_you_mean, nearest, quote, text};
use crate::formats::golly::Pattern;
use crate::formats::numbers;
use crate::formats::stream::Stream;
use crate::grid::array::Array;
use crate::run::Output;
#[cfg(any(test, feature = "playground"))]
pub use named::of_pattern;
pub use {
    input::from_stream, input::from_text, model::Model, named::rulestring, output::PatternWriter, rules::*,
};

pub struct Request<'a> {
    pub rules: &'a Path,
    pub input: Option<&'a Path>,
    /// A file to read in place of `input`, which is a pipe that has been read already.
    pub copy: Option<&'a Path>,
    /// The params to set.
    pub settings: &'a [(String, String)],
    /// The layers to load, each from a file of numbers.
    pub layers: &'a [(String, PathBuf)],
    pub options: &'a Options,
}

/// The world after its set-up. `output` takes whatever that shows.
pub fn open(request: &Request, output: &mut dyn Output) -> Result<World, Error> {
    let Request { options, input, copy, .. } = *request;
    let budget = Budget::new(options.max_memory);
    let (rules, pattern) = find_rules(request, &budget)?;
    let rules = if options.is_traced { rules.traced(true)? } else { rules };
    let (options, mut warnings) = with_layers(request, &rules)?;
    let options = &options;
    let mut world = match (pattern, input) {
        (Some(pattern), _) => input::from_pattern(&rules, pattern, options),
        (None, Some(path)) => from_stream(&rules, open_as(copy.unwrap_or(path), path, &budget)?, options),
        (None, None) => from_text(&rules, None, options),
    }?;
    world.warnings.append(&mut warnings);
    world.set_up(output)
}

/// The request's rules with its params set, and the pattern that named them if one did.
fn find_rules(request: &Request, budget: &Budget) -> Result<(Rules, Option<Pattern>), Error> {
    if is_stdin(request.rules) && request.input.is_some_and(is_stdin) {
        return Err(Error::usage("standard input cannot hold both the rules and their input"));
    }
    let found = rules::find(request.rules, request.input.is_none(), budget)
        .and_then(|(text, pattern)| Ok((text.compile(request.settings.to_vec())?, pattern)));
    found.map_err(|error| wrong_order(request).unwrap_or(error))
}

/// The request's options with its layers read, and any warnings about their files.
pub fn with_layers(request: &Request, rules: &Rules) -> Result<(Options, Vec<Diagnostic>), Error> {
    let paths = request.layers.iter().map(|(_, path)| path.as_path());
    if paths.chain([request.rules]).chain(request.input).filter(|path| is_stdin(path)).count() > 1 {
        return Err(Error::usage("standard input can stand for only one of the files"));
    }
    let (mut options, mut warnings) = (request.options.clone(), Vec::new());
    let (budget, mut claims) = (Budget::new(options.max_memory), Vec::new());
    for (name, path) in request.layers {
        rules.writable(name)?;
        let (array, warning) = numbers::read(open_file(path, &budget)?)?;
        claims.push(budget.claim(array.cells.bytes())?);
        options.layers.push((name.clone(), array));
        warnings.extend(warning);
    }
    Ok((options, warnings))
}

impl Array {
    /// Reads a `.csv` or `.npy` file, as `--layer` does.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        Ok(numbers::read(open_file(path.as_ref(), &Budget::default())?)?.0)
    }
}

/// Tests that the file `copy` could be these rules' input, if it were named `name`.
pub fn test_input(rules: &Rules, copy: &Path, name: &Path, options: &Options) -> Result<(), Error> {
    from_stream(rules, open_as(copy, name, &Budget::new(options.max_memory))?, options).map(drop)
}

/// The error for arguments that would make sense the other way round.
fn wrong_order(request: &Request) -> Option<Error> {
    let second =
        request.input.filter(|&second| rules::names_rules(second) && !rules::names_rules(request.rules))?;
    let [first, second] = [request.rules, second].map(|path| quote(&path.to_string_lossy()));
    let message = format!("the arguments are in the wrong order: {second} must come before {first}");
    Some(Error::usage(message).with_remedy(Remedy::RulesFirst))
}

fn is_stdin(path: &Path) -> bool {
    path.as_os_str() == "-"
}

pub fn open_file(path: &Path, budget: &Budget) -> Result<Stream<'static>, Error> {
    open_as(path, path, budget)
}

fn open_as(path: &Path, name: &Path, budget: &Budget) -> Result<Stream<'static>, Error> {
    let name = if is_stdin(name) { "<stdin>".into() } else { name.to_string_lossy() };
    if is_stdin(path) {
        return Stream::open(io::stdin(), &name, budget);
    }
    let file = File::open(path).map_err(|cause| unreadable(path, &cause))?;
    Stream::open(file, &name, budget).map_err(|error| folder(path).unwrap_or(error))
}

fn folder(path: &Path) -> Option<Error> {
    let message = format!("{} is a folder, not a file", quote(&path.to_string_lossy()));
    path.is_dir().then(|| Error::usage(message).with_hint("name a file inside it"))
}

fn unreadable(path: &Path, cause: &io::Error) -> Error {
    let name = quote(&path.to_string_lossy());
    if cause.kind() == io::ErrorKind::NotFound {
        return suggest_file(Error::usage(format!("there is no file {name}")), path);
    }
    folder(path).unwrap_or_else(|| Error::usage(format!("cannot read {name}: {cause}")))
}

/// Adds a hint if a file has nearly the name that `path` ends in.
fn suggest_file(error: Error, path: &Path) -> Error {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    let names: Vec<String> = entries.filter_map(|entry| entry.file_name().into_string().ok()).collect();
    let wanted = path.file_name().unwrap_or_default().to_string_lossy();
    let split = |name| str::split_once(name, '.').unwrap_or((name, ""));
    let (stem, ending) = split(&wanted);
    let alike = || names.iter().filter(|name| split(name).0 == stem || split(name).1 == ending);
    let near_stem = nearest(stem, alike().map(|name| split(name).0));
    match alike().filter(|name| Some(split(name).0) == near_stem).min() {
        Some(near) => error.with_hint(did_you_mean(&quote(&path.with_file_name(near).to_string_lossy()))),
        None => error,
    }
}

/// The start is enough to refuse a binary file, however long it is.
fn is_binary(stream: &Stream) -> bool {
    memchr::memchr(0, stream.head()).is_some()
}

fn read_text(stream: &mut Stream, kind: ErrorKind) -> Result<Source, Error> {
    let name = stream.name.clone();
    let bytes = if is_binary(stream) { stream.head() } else { stream.read_all()? };
    text::decode(bytes, &name).map_err(|fault| Error::of(kind, fault))
}
